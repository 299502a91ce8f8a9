import copy
import pickle
import re
from datetime import timedelta

import numpy
import pytest
from conftest import ROOT

import massforge as mf

RULES = mf.Rules.from_toml("""
attributes = { health = { default = 100, max = 100, lethal = true }, power = { default = 2 } }
damage.fire.formula = "amount * 2"
templates.unit.abilities = ["nova"]

[effects.burn]
labels = ["hot"]
inputs.heat = 1
duration = 4
period = 1
on_pulse = [{ damage = "input.heat * random(0, 2)" }]

[abilities.nova]
cooldown = 5
inputs.size = 1
text = "Deals {owner.power}."
on_execute = [{ damage = "owner.power * input.size", on = "area:near" }]
""")


def test_the_fight_ends_in_the_golden_hash() -> None:
    source = ROOT / "determinism" / "src"
    golden = re.search(r"const GOLDEN: u64 = (0x\w+);", (source / "main.rs").read_text())
    assert golden
    rules = mf.Rules.load(source / "rules.toml")
    abilities, fighters, frames = rules.abilities, 24, 600 * 24
    world = mf.World(rules, seed=2026)
    world.dilation = 1.000003
    for frame in range(frames):
        world.spawn("duelist", max(fighters - len(world), 0))
        crowd = world.entities()
        caster, target = crowd[frame % fighters], crowd[frame * 7 // 5 % fighters]
        world.use(abilities[frame // 11 % len(abilities)], caster, target, queued=True)
        if frame == frames // 2:
            world = pickle.loads(pickle.dumps(world))
        world.set_area("party", world.entities()[:6])
        (world.tick if frame % 5 == 0 else world.advance)(1 / 24)
    assert world.state_hash() == int(golden[1], 16)


def test_crowds_and_amounts_broadcast() -> None:
    world = mf.World(RULES)
    crowd = world.spawn("unit", 4, {"health": [10, 20, 30, 40], "power": 3})
    assert world.damage([1, 2, 3, 20], crowd, kind="fire").tolist() == ["ok"] * 4
    assert world.heal(0.5, crowd[::-1]).tolist() == ["dead", "ok", "ok", "ok"]
    world.add("health", [[1], [2]], crowd[:2])
    world.set("power", 7, crowd[0])
    assert world.attribute("health", crowd.reshape(2, 2)).tolist() == [[11.5, 19.5], [24.5, 0]]
    assert world.evaluate("owner.power - target.power", crowd[0], crowd).tolist() == [0, 4, 4, 4]
    assert world.despawn([crowd[1], crowd[1]]).tolist() == ["ok", "stale"]
    assert world.alive(crowd).tolist() == [True, False, True, False]
    assert numpy.isnan(world.attribute("health", crowd[1]))
    assert world.heal(1, []).shape == (0,)

    frame = world.table(crowd).to_polars()
    assert frame["template"].to_list() == ["unit", None, "unit", "unit"]
    assert world.table().to_pandas().health.tolist() == [11.5, 24.5, 0]


def test_one_entity_gives_scalars() -> None:
    world = mf.World(RULES)
    hero, crowd = world.spawn("unit"), world.spawn("unit", 2)
    world.set_area("near", crowd)
    assert [world.use("nova", int(hero), inputs={"size": 5}) for _ in "12"] == ["ok", "cooldown"]
    assert isinstance(world.attribute("health", hero), float)
    assert world.attribute("health", crowd).tolist() == [90, 90]
    assert world.tooltip("abilities.nova", hero) == "Deals 2."


def test_any_action_is_written_as_in_the_rules() -> None:
    world = mf.World(RULES)
    crowd = world.spawn("unit", 3)
    world.apply("burn", crowd)
    world.perform({"dispel": "hot", "count": numpy.int64(1)}, crowd[:2], queued=True)
    assert world.evaluate("stacks(owner, burn)", crowd).tolist() == [1, 1, 1]
    world.advance(timedelta(milliseconds=1))
    assert world.evaluate("stacks(owner, burn)", crowd).tolist() == [0, 0, 1]
    world.perform({"damage": "source.power", "times": 3}, crowd[0], by=crowd[1])
    assert world.attribute("health", crowd[0]) == 94


def test_bad_input_changes_nothing() -> None:
    world = mf.World(RULES)
    crowd = world.spawn("unit", 3)
    before = world.state_hash()
    for error, words, call in [
        (ValueError, "finite|NaN|number", lambda: world.damage([1, 2, numpy.nan], crowd)),
        (ValueError, "broadcast", lambda: world.damage([1, 2], crowd)),
        (ValueError, "did you mean `burn`", lambda: world.apply("brun", crowd)),
        (ValueError, "7 is not the ID", lambda: world.damage(1, [int(crowd[0]), 7])),
        (ValueError, "negative", lambda: world.damage(1, -1)),
        (ValueError, "negative", lambda: world.advance(-1)),
        (ValueError, "negative", lambda: world.advance("-1s")),
        (ValueError, "entities", lambda: world.spawn("unit", 10**12)),
        (ValueError, "did you mean `died`", lambda: world.record_events("dead")),
        (ValueError, "save", lambda: mf.World.load(RULES, b"not one")),
        (TypeError, "whole numbers", lambda: world.damage(1, crowd.astype(float))),
        (TypeError, "whole numbers", lambda: world.damage(1, world.alive(crowd))),
        (mf.RulesError, "powr", lambda: world.perform({"damage": "source.powr"}, crowd)),
    ]:
        with pytest.raises(error, match=words):
            call()  # type: ignore[no-untyped-call]
    assert world.state_hash() == before


def test_events_become_a_frame() -> None:
    world = mf.World(RULES)
    hero, foe = world.spawn("unit", 2)
    world.record_events(["damaged", "died", "applied"])
    world.apply("burn", hero, inputs={"heat": 0})
    world.damage(60, foe, by=hero, kind="fire")
    events = world.drain_events()
    assert events["event"] == ["applied", "damaged", "died"]
    assert (events["other"], events["kind"]) == ([0, hero, hero], [None, "fire", None])
    assert events.to_pandas().overkill.sum() == events.to_polars()["overkill"].sum() == 20
    assert world.drain_events().to_pandas().empty


def test_a_copy_goes_on_alike_until_it_is_reseeded() -> None:
    world = mf.World(RULES, seed=3)
    crowd = world.spawn("unit", 50)
    world.set_area("near", crowd[1:])
    world.record_events()
    world.apply("burn", crowd, inputs={"heat": numpy.arange(50)})
    world.advance(1.5)
    world.drain_events()
    twin, other = pickle.loads(pickle.dumps(world)), copy.deepcopy(world)
    other.reseed(4)
    for each in (world, twin, other):
        each.use("nova", crowd[0])
        each.advance("1h")
    assert world.time == 3601.5
    assert twin.state_hash() == world.state_hash() != other.state_hash()
    assert dict(twin.drain_events()) == dict(world.drain_events())


def test_work_that_takes_no_time_cannot_go_on_for_ever() -> None:
    rules = mf.Rules.from_toml("""
        limits.advance_budget = 100
        clocks.turns.rate = 0
        templates.unit.effects = ["loop"]
        effects.loop = { duration = 1, clock = "turns", on_apply = [{ advance_clock = "turns" }], on_expire = [{ apply = "loop" }] }
    """)  # noqa: E501
    world = mf.World(rules)
    world.spawn("unit")
    with pytest.raises(RuntimeError, match="never ends"):
        world.advance(1)


def test_a_recording_replays_under_its_own_rules_and_others() -> None:
    world = mf.World(RULES)
    hero, crowd = world.spawn("unit"), world.spawn("unit", 3)
    world.set_area("near", crowd)
    world.start_recording()
    world.advance(1)
    world.use("nova", hero)
    world.advance(2)
    recording = world.stop_recording()

    same = pickle.loads(pickle.dumps(mf.replay(recording)))
    assert (same.passed, same.time, same.state_hash) == (True, 3, world.state_hash())
    assert "nova" in same.log()
    assert "nova" in same._repr_html_()
    assert mf.replay(recording, until="500ms").time == 0.5
    stronger = RULES.with_values({"abilities.nova.inputs.size": 10})
    assert (
        mf.replay(recording, rules=stronger, events=True).events.to_polars()["amount"].sum() == 60
    )
    with pytest.raises(ValueError, match="recording"):
        mf.replay(b"not one")


def test_a_payload_lands_after_its_flight_with_its_labels() -> None:
    rules = mf.Rules.from_toml("""
        attributes.health = { default = 100, lethal = true }
        effects.arrow.on_apply = [{ damage = 7, labels = ["ranged"] }, { damage = 1 }]
        templates.unit = {}
    """)
    world = pickle.loads(pickle.dumps(mf.World(rules)))
    archer, foe = world.spawn("unit", 2)
    world.record_events("damaged")
    world.perform({"launch": "arrow", "flight": 2}, on=foe, by=archer)
    world.advance(3)
    hits = world.drain_events().to_polars().select("time", "amount", "labels")
    assert hits.rows() == [(2, 7, ["ranged"]), (2, 1, None)]
