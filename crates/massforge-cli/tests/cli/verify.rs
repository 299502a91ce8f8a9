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
        assert_eq!(Vec::from_iter(skips), [&expected[..], &[""]].concat(), "{text}");
        let log = project.run(&["--verify"]).stdout;
        let tried = expected.iter().filter(|skip| skip.is_empty()).count();
        assert_eq!(
            ["agrees", "is skipped: "].map(|it| log.matches(it).count()),
            [tried + 1, 3 - tried]
        );
    }
}

#[test]
fn bandwidth_is_that_of_the_entities_in_sight_and_their_hits() {
    let steps = r#"{ spawn = "orc", as = "all", count = 40 }, { apply = "poison", on = "all" }, { advance = "4s" }"#;
    let project = Project::new(&scenario(steps));
    let [few, many] = ["4", "400"].map(|seen| {
        project.run(&["--json", "--bandwidth", seen]).exits(0).lines("bandwidth")[0]["bandwidth"].clone()
    });
    assert_eq!([&few["entities"], &many["entities"], &few["packets"]], [4, 40, 80]);
    assert!(few["events"].as_u64() > Some(0));
    assert_eq!(many["events"].as_u64(), few["events"].as_u64().map(|events| 10 * events));
    assert!(few["bytes_per_second"].as_f64() < many["bytes_per_second"].as_f64());
    project.run(&["--bandwidth", "4"]).exits(0).says("a client that sees 4 of the entities");
    project.run(&["--bandwidth", "0"]).exits(2);
}
