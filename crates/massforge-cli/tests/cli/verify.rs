//! `--verify` claims only what it has tried, and slices only what slicing cannot change.

use crate::support::{Project, scenario};

/// The aura puts an effect on `b` after it has vanished, so each further call would find it gone.
const VANISHING: &str = r#"
attributes.health = { default = 100, lethal = true }
templates.orc = {}
effects.aura = { duration = "infinite", period = "1s", on_pulse = [{ apply = "dot", on = "area:b" }] }
effects.dot = { duration = "5s", period = "1s", on_pulse = [{ damage = 1 }] }
[scenario]
host_owns_entities = true
steps = [
  { spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }, { apply = "aura", on = "a" },
  { vanish = "b" }, { advance = "4s" }, { expect = "b.health", is = 97 }, { expect = "exists(b)" },
]"#;

const POISONING: &str =
    r#"{ spawn = "orc", as = "a" }, { apply = "poison", on = "a" }, { advance = "3s" }"#;

#[test]
fn a_report_does_not_change_when_a_vanished_entity_is_found() {
    let project = Project::new(VANISHING);
    let hash = |options: &[&str]| project.run(options).exits(0).hash();
    assert_eq!(hash(&["--json", "--report", "out.html"]), hash(&["--json"]));
}

#[test]
fn a_skipped_replay_says_why() {
    for (text, expected) in [
        (scenario(POISONING), ["", "", ""]),
        (VANISHING.replace(r#"{ vanish = "b" },"#, ""), ["", "", ""]),
        (VANISHING.to_owned(), ["", "", "vanish"]),
        (format!("limits.advance_budget = 1{}", scenario(POISONING)), ["", "", "budget"]),
        (scenario(&format!("{{ checkpoint = 'c' }}, {POISONING}")), ["checkpoint", "", ""]),
        (scenario("{ tick = 1 }"), ["", "", "no_step"]),
        (scenario(""), ["no_step"; 3]),
    ] {
        let project = Project::new(&text);
        let replays = project.run(&["--json", "--verify"]).exits(0).lines("verify");
        assert!(replays.iter().all(|line| line["ok"] == true));
        let skips = replays.iter().map(|line| line["skipped"].as_str().unwrap_or_default());
        assert_eq!(Vec::from_iter(skips), expected, "{text}");
        let log = project.run(&["--verify"]).stdout;
        let tried = expected.iter().filter(|skip| skip.is_empty()).count();
        assert_eq!(
            ["agrees", "is skipped: "].map(|it| log.matches(it).count()),
            [tried, 3 - tried]
        );
    }
}
