import html
import pickle
from typing import Any

import numpy
import pytest

import massforge as mf

POWER = "templates.orc.attributes.power"

# Its mean is 3 * gain + 2 * bonus.
MINE = mf.Rules.from_toml("""
params = { gain = 1, bonus = 0 }
attributes.gold = {}
templates.miner = {}
scenario.steps = [
  { spawn = "miner", as = "a" },
  { add = "gold", amount = "param.gain * random(2, 4) + 2 * param.bonus", on = "a" },
]
""")


def mine(rules: mf.Rules = MINE, **options: Any) -> mf.Findings:
    return mf.sim(rules, measures={"gold": "a.gold"}, **options)


def test_a_sweep_becomes_a_frame() -> None:
    seed = 2**60 + 1
    found = mine(vary={"params.gain": numpy.linspace(0, 1, 3)}, set={"params.bonus": -1}, seed=seed)
    rows = found.to_pandas().query("measure == 'gold'")
    assert rows["params.gain"].tolist() == [0, 0.5, 1]
    assert rows["mean"].tolist() == pytest.approx([-2, -0.5, 1], abs=0.1)
    assert rows["lowest_seed"].iloc[0] == seed
    assert found.to_polars().filter(measure="gold")["exceeds_noise"].to_list() == [None, True, True]


def test_text_comes_back_as_it_was_given(grove: mf.Rules) -> None:
    found = mf.sim(grove, runs=2, measures={"=1": "time"}, vary={POWER: ["-1 + 9", "2 * 5"]})
    frame = found.to_polars().filter(measure="=1")
    assert frame[POWER].to_list() == ["-1 + 9", "2 * 5"]
    assert found.to_pandas().shape == found.to_polars().shape


def test_solve_and_weights_find_what_arithmetic_does() -> None:
    solved = mine(solve={"params.gain": (0, 10)}, focus="gold", target=12, runs=100)
    assert solved["solution"]["value"] == pytest.approx(4, abs=0.3)
    assert mine(solve={"params.gain": (0, 1)}, focus="gold", target=12)["solution"]["value"] is None
    weights = mine(weights={"params.bonus": 5, "params.gain": 0.5}, focus="gold")["weights"]
    assert [(it["key"], round(it["per_unit"])) for it in weights] == [
        ("params.gain", 3),
        ("params.bonus", 2),
    ]


def test_precision_plays_on_and_tells_its_progress() -> None:
    heard: list[int] = []
    found = mine(precision="5%", progress=lambda done, _: heard.append(done))
    assert found["precision"]["is_met"]
    assert heard == sorted(set(heard))
    assert heard[-1] == found["runs"] > 1000


def test_a_baseline_is_rules_or_findings() -> None:
    before, richer = mine(), MINE.with_values({"params.bonus": 1})
    for baseline in (MINE, before, before.json):
        assert mine(richer, baseline=baseline).has_moved
        assert not mine(baseline=baseline).has_moved


def test_a_round_robin_ranks_its_entrants(grove: mf.Rules) -> None:
    entrants = ["druid", "orc", "priest"]
    duels = mf.sim(grove, runs=4, round_robin=entrants, set={"scenario.steps[2].limit": "1min"})
    assert duels["round_robin"]["ranking"][-1]["members"] == ["priest"]
    teams = mf.sim(grove, runs=2, round_robin=entrants, team_size=2)
    assert teams.to_polars().filter(measure="effect").height == 3


def test_findings_pickle_print_and_show(grove: mf.Rules) -> None:
    found = mf.sim(grove, runs=20, units="template")
    assert (
        pickle.loads(pickle.dumps(found))
        == found
        == mf.sim(grove, runs=20, units="template", workers=3)
    )
    assert "win rate" in str(found)
    assert html.escape(found.html) in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"params.gian.x": [1]}}, "did you mean `gain`"),
        ({"vary": {"params.gain": []}}, "0 combinations"),
        ({"vary": {"params.gain": [1]}, "weights": {}}, "one of"),
        ({"weights": {"params.gain": "5%"}, "focus": "gold"}, "not a percentage"),
        ({"solve": {"params.gain": (0, 1)}}, "needs a figure"),
        ({"target": 1}, "needs a `focus`"),
        ({"team_size": 2}, "needs a `round_robin`"),
        ({"precision": "fine"}, "not a number"),
        ({"runs": 0}, "at least 1"),
        ({"workers": 0}, "at least 1"),
        ({"baseline": "{}"}, "not a result"),
    ],
)
def test_a_wrong_study_is_explained(options: dict[str, Any], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        mine(**options)
