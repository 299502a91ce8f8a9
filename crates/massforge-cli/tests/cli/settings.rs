//! `--set`, and the values that it and `--vary` take.

use serde_json::{Value, json};

use crate::support::{Printed, Project};

const DUEL: &str = r#"
{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" },
{ pause = false }, { fight = { x = "a", y = "b" }, limit = "1s" }, { spawn = "orc", as = "extra" },
"#;

fn sim(project: &Project, options: &[&str]) -> Printed {
    project.massforge(&[&["sim", "main.toml", "--runs", "2"], options].concat())
}

#[test]
fn a_value_may_be_a_flag_or_a_quoted_string() {
    let project = Project::with_steps("{ pause = true }, { advance = 1 }, { expect = 'time' }");
    project.run(&[]).exits(1);
    project.run(&["--set", "scenario.steps[0].pause=false"]).exits(0);
    for (value, name) in [(r#""tr\u0075e""#, "true"), ("'12'", "12"), ("Bo's", "Bo's")] {
        let setting = format!("scenario.steps[4].as={value}");
        let printed = Project::with_steps(DUEL).run(&["--json", "--events", "--set", &setting]);
        assert_eq!(printed.exits(0).lines("event").last().unwrap()["entity"], name);
    }
}

#[test]
fn a_comma_in_a_quoted_string_does_not_split_a_sweep() {
    let sweep = r#"scenario.steps[4].as="a\",b", 'c,(d',Bo's,e"#;
    let printed = sim(&Project::with_steps(DUEL), &["--json", "--vary", sweep]).exits(0);
    let findings: Value = printed.stdout.parse().unwrap();
    let values = findings["variants"].as_array().unwrap().iter();
    let values: Vec<_> = values.map(|variant| &variant["settings"][0]["value"]).collect();
    assert_eq!(values, [r#""a\",b""#, "'c,(d'", "Bo's", "e"]);
}

#[test]
fn a_mistake_under_a_setting_names_it() {
    let project = Project::with_steps(DUEL);
    for setting in ["effects.poison.duration=soon", "scenario.steps.2.pause=true"] {
        project.run(&["--set", setting]).exits(2).says(&format!("With --set {setting}:"));
        sim(&project, &["--set", setting]).exits(2).says(&format!(" --set {setting}:"));
    }
}

#[test]
fn sim_sets_a_value_in_every_variant() {
    let project = Project::with_steps(DUEL);
    let options = ["--set", "scenario.steps.3.limit=7", "--vary", "effects.poison.duration=1,2"];
    sim(&project, &options)
        .exits(0)
        .says("--set scenario.steps.3.limit=7 --set effects.poison.duration=2");
    let findings: Value =
        sim(&project, &[&options[..], &["--json"]].concat()).stdout.parse().unwrap();
    assert_eq!(findings["set"], json!([{"key": "scenario.steps.3.limit", "value": "7"}]));
    for variant in findings["variants"].as_array().unwrap() {
        let mut figures = variant["figures"].as_array().unwrap().iter();
        assert_eq!(figures.find(|it| it["measure"] == "length").unwrap()["mean"], 7.0);
    }
    let both = ["--set", "effects.poison.duration=1", "--vary", "effects.poison.duration=1,2"];
    sim(&project, &both).exits(2).says("both set and varied");
}
