//! The page works in a real browser. `CHROMIUM` names the program, if it is not `chromium`.

use std::env;
use std::process::Command;

use super::{DUEL, Page, SKIRMISH};
use crate::support::Project;

const HARNESS: &str = include_str!("harness.js");
const OFFLINE: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update";

/// Chromium will not start its sandbox as root, and a new folder belongs to whoever made it.
fn is_root(project: &Project) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::uid(&project.path().metadata().unwrap()) == 0;
    #[cfg(not(unix))]
    return false;
}

/// Opens the report with one suite of the harness in it, and gives that suite's verdict.
fn verdict(project: &Project, page: &Page, suite: &str) -> String {
    verdict_of(project, &page.html, HARNESS, suite)
}

pub fn verdict_of(project: &Project, html: &str, harness: &str, suite: &str) -> String {
    let harness = format!(r#"<head><script data-suite="{suite}">{harness}</script>"#);
    project.write("test.html", html.replacen("<head>", &harness, 1));
    let output = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args(OFFLINE.split_whitespace())
        .args(is_root(project).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", project.path().join("profile").display()))
        .args(["--window-size=1200,900", "--dump-dom"])
        .arg(project.path().join("test.html"))
        .output()
        .expect("Chromium should be installed");
    let dom = String::from_utf8_lossy(&output.stdout);
    let found = dom.split_once(r#"data-verdict=""#).and_then(|(_, rest)| rest.split_once('"'));
    found.map_or_else(|| String::from_utf8_lossy(&output.stderr).into(), |it| it.0.to_owned())
}

#[test]
#[ignore = "needs Chromium"]
fn a_reader_can_zoom_pan_filter_and_follow_causes() {
    let project = Project::new(DUEL);
    assert_eq!(verdict(&project, &Page::of(&project, 1), "duel"), "ok");
}

#[test]
#[ignore = "needs Chromium"]
fn odd_plays_draw_without_error() {
    let crowd = r#"{ spawn = "orc", as = "horde", count = 300 }, { apply = "poison", on = "horde" },
        { checkpoint = "c" }, { advance = "168h" }, { rollback = "c" }, { travel = true }"#;
    for steps in ["", r#"{ spawn = "orc" }"#, crowd] {
        let project = Project::with_steps(steps);
        assert_eq!(verdict(&project, &Page::of(&project, 0), "any"), "ok", "{steps}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn teams_refusals_and_counts_read_well() {
    let project = Project::new(&SKIRMISH.replace("count = 40", "count = 11"));
    assert_eq!(verdict(&project, &Page::of(&project, 0), "skirmish"), "ok");
}

#[test]
#[ignore = "needs Chromium"]
fn effects_that_touch_differ_in_colour() {
    let effects: String =
        (0..21).map(|it| format!("effects.e{it}.duration = {}\n", 30 - it)).collect();
    let project = Project::new(&format!(
        r#"{effects}templates.a.effects = ["e0", "e10", "e20"]
        templates.b.effects = ["e1", "e2", "e3", "e4", "e5", "e6", "e7", "e8", "e9"]
        templates.c.effects = ["e11", "e12", "e13", "e14", "e15", "e16", "e17", "e18", "e19"]
        scenario.steps = [{{ spawn = "a" }}, {{ spawn = "b" }}, {{ spawn = "c" }}, {{ advance = 40 }}]"#
    ));
    assert_eq!(verdict(&project, &Page::of(&project, 0), "colours"), "ok");
}
