//! The page, in a real browser.

use super::{DUEL, sim, words};
use crate::report::browser::verdict_of;
use crate::support::Project;

const HARNESS: &str = include_str!("harness.js");

#[test]
#[ignore = "needs Chromium"]
fn each_question_is_drawn() {
    let rules = DUEL
        .replace(r#"red = "a", blue = "b""#, r#""<img/src=x>" = "b", red = "a""#)
        .replace("templates.gunner = {", r#"templates.gunner = { effects = ["calm", "keen"],"#);
    let project =
        Project::new(&format!("effects.calm.duration = 1\neffects.keen.duration = 2\n{rules}"));
    sim(&project, &words("--runs 40 --json --output old.json"));
    for (suite, options) in [
        ("sides", "--set attributes.luck.default=0.4"),
        ("heat", "--vary attributes.luck.default=0,1 --vary abilities.smite.cast=8,9"),
        ("heat", "--round-robin gunner,cleric"),
        ("curve", "--solve attributes.luck.default=0..1 --for red=0.5"),
        ("whiskers", "--weights attributes.luck.default=+0.5 --for red"),
        ("whiskers", "--round-robin gunner,cleric,gunner+calm --team-size 2"),
        ("moved", "--baseline old.json --set abilities.smite.cast=9"),
    ] {
        sim(&project, &words(&format!("--runs 40 --report out.html {options}")));
        let html = std::fs::read_to_string(project.path().join("out.html")).unwrap();
        assert_eq!(verdict_of(&project, &html, HARNESS, suite), "ok", "{options}");
    }
}
