//! The questions, against cases whose answers are known by arithmetic.

use serde_json::{Value, json};

use super::{DUEL, assert_covers, figure, findings, sim, variants, words};
use crate::support::Project;

/// There is no fight. The mean of the gold is `3 × skill + tools / 2 + 5`.
const MINE: &str = r#"
attributes = { gold = {}, skill = { default = 4 }, tools = {}, charm = {} }
templates.miner.attributes = { tools = 10 }
[scenario]
steps = [
  { spawn = "miner", as = "a" }, { spawn = "miner", as = "crew", count = 2 },
  { add = "gold", amount = "3 * a.skill + a.tools / 2 + random(0, 10)", on = "a" },
]"#;

/// Only the first two can fight.
const ROSTER: &str = r#"
attributes = { health = { default = 100, max = 100, lethal = true }, speed = { default = 1 } }
effects.quick = { duration = "infinite", modifiers = [{ attribute = "speed", add = 1 }] }
abilities.hit = { targeting = "other", cast = "1 / source.speed", on_execute = [{ damage = 50 }] }
templates.champion = { attributes = { speed = 100 }, abilities = ["hit"], rotation = [{ use = "hit" }] }
templates.soldier = { abilities = ["hit"], rotation = [{ use = "hit" }] }
templates.a = {}
templates.b = {}
templates.c = {}
templates.d = {}
templates.e = {}
templates.f = {}
"#;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn a_measure_joins_the_figures() {
    let options = "--runs 300 --measure gold=a.gold --measure debt=-a.gold";
    let found = &variants(&Project::new(MINE), &words(options))[0];
    assert_covers(figure(found, None, "gold"), 22.0, 0.7);
    assert_covers(figure(found, None, "debt"), -22.0, 0.7);
    assert!(sim(&Project::new(MINE), &words(options)).contains("to -21."));
}

#[test]
fn solve_finds_the_value_that_meets_a_target() {
    let options =
        "--runs 200 --measure gold=a.gold --solve attributes.skill.default=0..50 --for gold=40";
    let solution = &findings(&Project::new(MINE), &words(options))["solution"];
    assert_covers(solution, 10.0, 0.35);
    assert!((number(&solution["reached"]["mean"]) - 40.0).abs() < 1e-4, "{solution}");
    let options = "--runs 100 --solve attributes.luck.default=0..1 --for blue=25%";
    assert_covers(&findings(&Project::new(DUEL), &words(options))["solution"], 0.75, 0.25);
    let options =
        "--runs 2 --measure n=living(crew)*3 --solve scenario.steps[1].count=1..40 --for n=20";
    assert_eq!(findings(&Project::new(MINE), &words(options))["solution"]["value"], 7.0);
}

#[test]
fn a_range_that_misses_the_target_shows_both_ends() {
    let project = Project::new(MINE);
    let command = "sim main.toml --runs 2 --measure s=a.skill --solve attributes.skill.default=1..3 --for s=9";
    project
        .massforge(&words(command))
        .exits(1)
        .says("does not bracket the target: s is below 9.00 at both ends");
    let found: Value =
        project.massforge(&words(&format!("{command} --json"))).exits(1).stdout.parse().unwrap();
    let ends = [0, 1].map(|end| number(&found["solution"]["ends"][end]["mean"]));
    assert_eq!((&found["solution"]["value"], ends), (&Value::Null, [1.0, 3.0]));
}

#[test]
fn weights_are_ranked_and_share_their_seeds() {
    let options = "--runs 20 --measure gold=a.gold --for gold --weights templates.miner.attributes.charm=+1 \
        --weights templates.miner.attributes.tools=-4 --weights templates.miner.attributes.skill=+2";
    let found = findings(&Project::new(MINE), &words(options));
    let weights =
        found["weights"].as_array().unwrap().iter().map(|it| [&it["per_unit"], &it["interval"]]);
    assert_eq!(
        json!(Vec::from_iter(weights)),
        json!([[3.0, [3.0, 3.0]], [0.5, [0.5, 0.5]], [0.0, [0.0, 0.0]]])
    );
    let options = "--runs 300 --for red --weights attributes.luck.default=+0.2";
    assert_covers(&findings(&Project::new(DUEL), &words(options))["weights"][0], 1.0, 0.5);
}

#[test]
fn two_keys_give_a_heat_map() {
    let options = "--runs 2 --measure m=a.skill*a.tools --vary attributes.skill.default=1..3 \
        --vary templates.miner.attributes.tools=[10,20]";
    let map = &findings(&Project::new(MINE), &words(options))["heat_maps"][0];
    assert_eq!(
        (&map["columns"]["values"], &map["cells"][2][1]["mean"]),
        (&json!(["10", "20"]), &json!(60.0))
    );
    assert!(sim(&Project::new(MINE), &words(options)).ends_with("3  30.00  60.00\n"));
}

#[test]
fn a_round_robin_gives_a_matrix() {
    let found = findings(&Project::new(DUEL), &words("--runs 300 --round-robin gunner,cleric"));
    assert_covers(&found["round_robin"]["win_rates"][0][1], 0.3, 0.11);
    let found = findings(
        &Project::new(ROSTER),
        &words("--runs 2 --round-robin soldier,soldier+quick,champion"),
    );
    let (rates, ranking) = (&found["round_robin"]["win_rates"], &found["round_robin"]["ranking"]);
    assert_eq!(
        [0, 1, 2].map(|other| rates[1][other]["mean"].as_f64()),
        [Some(1.0), None, Some(0.0)]
    );
    assert_eq!(
        (&ranking[1]["members"], number(&ranking[1]["win_rate"]["mean"])),
        (&json!(["soldier+quick"]), 0.5)
    );
}

/// A team with the champion beats one without, and all else is even. That makes its effect a half,
/// and the effects of a roster sum to nothing.
#[test]
fn line_ups_give_each_units_effect() {
    let project = Project::new(&format!(
        r#"{ROSTER}
        scenario.steps = [{{ spawn = "a", as = "a" }}, {{ spawn = "b", as = "b" }}, {{ fight = {{ a = "a", b = "b" }}, limit = "0.1s" }}]"#
    ));
    let found = findings(&project, &words("--runs 30 --round-robin a,b,champion --team-size 2"));
    let effects = &found["round_robin"]["effects"];
    assert_eq!(
        (&effects[0]["name"], number(&effects[0]["effect"]["mean"])),
        (&json!("champion"), 0.5)
    );
    assert_covers(&effects[1]["effect"], -0.25, 0.25);
    let found =
        findings(&project, &words("--runs 4 --round-robin a,b,c,d,e,f,champion --team-size 2"));
    assert_eq!(found["round_robin"]["is_sample"], true);
    assert_covers(&found["round_robin"]["effects"][0]["effect"], 0.5, 0.4);
}

#[test]
fn a_precision_is_met_or_said_to_be_missed() {
    let project = Project::new(MINE);
    // The deviation is 10 / √12, so a width of 0.5 takes 512 runs.
    let found = findings(&project, &words("--measure gold=a.gold --precision 0.5"));
    assert_covers(figure(&found["variants"][0], None, "gold"), 22.0, 0.5);
    assert!((400.0..700.0).contains(&number(&found["runs"])), "{}", found["runs"]);
    let table = sim(&project, &words("--measure gold=a.gold --precision 0.5 --runs 150"));
    assert!(table.contains("was not reached in 150 runs"), "{table}");
    let options = "--measure gold=a.gold --solve attributes.skill.default=9..11 --for gold=40 --precision 0.3";
    assert_covers(&findings(&project, &words(options))["solution"], 10.0, 0.3);
}

#[test]
fn a_comparison_fails_a_job_only_if_something_moved() {
    let project = Project::new(DUEL);
    project.write("old.toml", DUEL);
    project.write("rules.toml", DUEL.split("[scenario]").next().unwrap());
    sim(&project, &words("--runs 100 --json --output old.json"));
    let json = std::fs::read_to_string(project.path().join("old.json")).unwrap();
    let utf16 = format!("\u{feff}{json}");
    project.write("wide.json", Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)));
    let compare = |baseline: &str, more: &str| {
        project.massforge(&words(&format!("sim main.toml --runs 100 --baseline {baseline} {more}")))
    };
    let baselines = ["old.toml", "rules.toml", "old.json", "wide.json"];
    for baseline in baselines {
        compare(baseline, "--fail-if-moved").exits(0).says("None of");
    }
    compare("old.json", "--fail-if-moved --seed 1000").exits(0);
    compare("old.json", "--measure luck=a.luck").exits(2).says("only one of the two has luck");
    project.write("main.toml", DUEL.replace(r#"cast = "10s""#, r#"cast = "9s""#));
    for baseline in baselines {
        let printed = compare(baseline, "--fail-if-moved").exits(1).says("time to kill of blue");
        assert!(!printed.stdout.contains("win rate of"), "{}", printed.stdout);
    }
    compare("old.toml", "").exits(0);
}
