import html
import pickle
import shutil
from datetime import timedelta
from pathlib import Path

import numpy
import pytest

import massforge as mf

DUEL = """
attributes.health = { default = 100, lethal = true }
effects.burn = { duration = 3, period = 1, on_pulse = [{ damage = 5 }] }
templates."<b>" = { meta = { icon = "b.png", sizes = [1, 2.5] } }
scenario.steps = [
  { spawn = "<b>", as = "a" },
  { apply = "burn", on = "a", outcome = "ok" },
  { advance = "1min" },
  { expect = "a.health", is = 85 },
]
"""


def test_a_mistake_has_its_place_and_pickles() -> None:
    with pytest.raises(mf.RulesError, match="did you mean `health`") as caught:
        mf.Rules.from_toml(
            'attributes.health = {}\neffects.e.on_apply = [{ add = "helth", amount = 1 }]'
        )
    [mistake] = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (mistake.line, mistake.code) == (2, "unknown")


def test_a_missing_file_is_named(tmp_path: Path) -> None:
    with pytest.raises(mf.RulesError, match=r"nowhere\.toml"):
        mf.Rules.load(tmp_path / "nowhere.toml")


def test_pickled_rules_need_none_of_their_files(tmp_path: Path) -> None:
    files = {
        "game/main.toml": """include = ["../base.toml"]
            template_tables = ["units.csv"]
            scenario.steps = [
              { spawn = "orc", as = "a" }, { expect = "a.health", is = 70 },
              { travel = true, rules = "next.toml" }, { spawn = "elf", as = "b" },
            ]""",
        "game/units.csv": "\ufeffname,health\r\norc,70\r\n",
        "game/next.toml": "templates.elf = {}",
        "base.toml": "attributes.health.lethal = true",
    }
    (tmp_path / "all" / "game").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "all" / name).write_bytes(text.encode())
    pickled = pickle.dumps(mf.Rules.load(tmp_path / "all" / "game" / "main.toml"))
    shutil.rmtree(tmp_path / "all")
    assert mf.run(pickle.loads(pickled)).passed


def test_definitions_are_listed_and_shown() -> None:
    rules = mf.Rules.from_toml('include = ["duel.toml"]', {"duel.toml": DUEL})
    assert (rules.attributes, rules.effects, rules.abilities) == (["health"], ["burn"], [])
    assert rules.meta("templates.<b>") == {"icon": "b.png", "sizes": [1, 2.5]}
    assert rules.meta("effects.burn") is None
    assert "duration = 3" in rules.show("burn")
    with pytest.raises(ValueError, match="do not define `burn`"):
        rules.meta("burn")


@pytest.mark.parametrize(
    ("key", "value", "health"),
    [
        ("duration", numpy.int64(2), 90),
        ("duration", timedelta(seconds=4), 80),
        ("duration", "1 + 0.5", 95),
        ("pulse_on_apply", True, 80),
        ("on_pulse[0].damage", 0.1 + 0.2, 99.1),
        ("on_pulse[0].damage", 1e-6, 99.999997),
        ("on_pulse", [{"damage": "2 * stacks", "labels": ["hot"]}], 94),
    ],
)
def test_a_value_is_replaced(key: str, value: str, health: float) -> None:
    rules = mf.Rules.from_toml(DUEL).with_values({f"effects.burn.{key}": value})
    play = mf.run(pickle.loads(pickle.dumps(rules)))
    assert not play.passed
    assert list(play.checks["value"]) == ["ok", health]


def test_a_play_gives_frames_a_log_and_a_report() -> None:
    play = pickle.loads(pickle.dumps(mf.run(mf.Rules.from_toml(DUEL), events=True, verify=True)))
    assert (play.passed, play.time, set(play.replays["ok"])) == (True, 60, {True})
    assert play.events.to_pandas().query("event == 'damaged'").time.tolist() == [1, 2, 3]
    assert play.events.to_polars()["amount"].sum() == 15
    assert play.checks.to_polars().height == 2
    assert f"{play.state_hash:016x}" in play.log()
    shown = play._repr_html_()
    assert shown.count("<") == 2
    assert html.escape(play.html()) in shown


def test_frames_are_made_of_every_kind_of_row(grove: mf.Rules) -> None:
    play = mf.run(grove, events=True)
    for table in (play.checks, play.fights, play.events):
        assert table.to_polars().shape == table.to_pandas().shape
    assert play.fights["ending"] == ["won"]
