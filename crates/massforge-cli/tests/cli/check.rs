//! `check` tells errors from warnings, and `schema` describes the files that load.

use std::path::Path;

use serde_json::Value;

use crate::support::{CRATE, Printed, Project, massforge, scenario};

fn check(text: &str, options: &[&str]) -> Printed {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("r.toml"), text).unwrap();
    massforge(folder.path(), &[&["check", "r.toml"], options].concat())
}

#[test]
fn sound_rules_pass_with_or_without_a_scenario() {
    let scenario = "[effects.a]\n[templates.t]\n[scenario]\nsteps = [{ spawn = 't', as = 'x' }, { apply = 'a', on = 'x' }, { expect = 0 }]";
    for text in ["[templates.t]", scenario] {
        let printed = check(text, &["--strict"]);
        assert_eq!(
            (printed.status, &*printed.stdout),
            (Some(0), "r.toml: no errors, 0 warnings\n"),
            "{printed:?}"
        );
    }
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let text = "host.uses = ['a']\n[effects.a]\nduration = 1\nperiod = 2";
    let printed = check(text, &[]);
    assert!(
        printed.stdout.contains("longer than the duration of 1s\n --> r.toml:4:1"),
        "{printed:?}"
    );
    assert!(printed.stdout.ends_with("no errors, 1 warning\n"));
    assert_eq!((printed.status, check(text, &["--strict"]).status), (Some(0), Some(1)));
}

#[test]
fn what_changed_since_0_1_is_pointed_at_and_explained_on_request() {
    let text = "host.uses = ['a']\n[abilities.a]\nusable_when = 'chance(0.5)'";
    check(text, &["--strict"]).exits(0).says("r.toml:3: can play differently than in release 0.1");
    let printed = check(text, &["--upgrade"]);
    assert!(printed.stdout.contains("was repeated\n --> r.toml:3:1"), "{printed:?}");
}

#[test]
fn mistakes_in_the_rules_and_the_scenario_come_together() {
    let printed = check("[effects.a]\ndurration = 1\n[scenario]\nsteps = [{ advanse = 1 }]", &[]);
    assert_eq!(printed.status, Some(2));
    assert!(
        printed.stderr.contains("`duration`?") && printed.stderr.contains("`advance`?"),
        "{printed:?}"
    );
}

#[test]
fn the_schema_covers_rules_and_scenarios_and_is_whole() {
    let text = massforge(Path::new(CRATE), &["schema"]).stdout;
    let schema: Value = serde_json::from_str(&text).unwrap();
    for pointer in [
        "/definitions/EffectSpec/properties/duration/description",
        "/definitions/ActionSpec/properties/as",
        "/definitions/Step/properties/advance",
        "/properties/scenario/properties/seed",
    ] {
        assert!(schema.pointer(pointer).is_some(), "{pointer}");
    }
    assert_eq!(schema["definitions"]["EffectSpec"]["additionalProperties"], false);
    for rest in text.split("\"$ref\": \"#").skip(1) {
        assert!(schema.pointer(rest.split('"').next().unwrap()).is_some(), "{rest:.40}");
    }
    assert!(!text.contains("null"));
}

#[test]
fn json_has_a_line_for_each_warning_or_mistake() {
    let text = "host.uses = ['a']\n[effects.a]\nduration = 1\nperiod = 2";
    let printed = check(text, &["--json", "--strict"]).exits(1);
    assert_eq!(printed.lines("warning")[0]["warning"]["line"], 4);
    assert_eq!(printed.lines("summary")[0]["summary"]["warnings"], 1);
    let printed = check("[effects.a]\ndurration = 1", &["--json"]).exits(2);
    assert_eq!(printed.lines("error")[0]["error"]["help"], "did you mean `duration`?");
    assert!(printed.lines("summary").is_empty());
}

#[test]
fn a_fighter_with_abilities_and_no_rotation_is_warned_of_once() {
    let steps = r#"{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }"#;
    let fight = scenario(&format!(r#"{steps}, {{ fight = {{ x = "a", y = "b" }} }}"#));
    let warnings = |text: &str| {
        let printed = Project::new(text).massforge(&["check", "main.toml"]).exits(0);
        printed.stdout.matches(r#"rotation = [{ use = "bolt" }]"#).count()
    };
    assert_eq!(warnings(&fight), 1);
    assert_eq!(warnings(&fight.replace(r#"["bolt"]"#, r#"["bolt"], rotation = []"#)), 0);
    assert_eq!(warnings(&scenario(steps)), 0);
}
