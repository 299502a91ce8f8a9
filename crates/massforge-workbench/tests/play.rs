//! A play needs no disk, and its memory does not grow with its length.

use std::fmt::Display;
use std::sync::mpsc::{Sender, channel};

use massforge::Sources;
use massforge_workbench::{Output, Play, Progress, Project};

struct Discard;

impl Output for Discard {
    fn line(&mut self, _: &dyn Display) {}
}

#[test]
fn a_scenario_travels_to_rules_among_its_sources() {
    let steps = r#"scenario.steps = [{ travel = true, rules = "../v2.toml" },
        { spawn = "elf", as = "a" }, { expect = "a.grace", is = 3 }]"#;
    let mut sources = Sources::new("plays/main.toml", steps);
    let play = |sources: &Sources| Play::default().run(&Project::from_sources(sources.clone())?);
    assert!(play(&sources).unwrap_err().to_string().contains("v2.toml"));
    sources.insert("v2.toml", "attributes.grace.default = 3\ntemplates.elf = {}");
    let played = serde_json::to_value(play(&sources).unwrap()).unwrap();
    assert_eq!([&played["summary"]["checks"], &played["summary"]["failed"]], [1, 0]);
}

struct Replays(Sender<()>);

impl Progress for Replays {
    fn replaying(&mut self) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn a_host_hears_each_frame_of_the_replays_that_verify_a_play() {
    let steps = "scenario.steps = [{ tick = 1, fps = 50 }]";
    let project = Project::from_sources(Sources::new("main.toml", steps)).unwrap();
    let beats = [false, true].map(|verify| {
        let ((sender, heard), mut play) = (channel(), Play::default());
        play.verify = verify;
        play.progress = Some(Box::new(Replays(sender)));
        play.run(&project).unwrap();
        heard.iter().count()
    });
    assert_eq!(beats, [0, 4 * 51]);
}

fn peak_bytes(turn: &str, turns: u32) -> u64 {
    let text = format!(
        r#"attributes.health = {{ default = 100, lethal = true }}
        effects.glow.duration = 1
        templates.unit.effects = ["glow"]
        scenario.steps = [{{ repeat = {turns}, steps = [{turn}] }}, {{ expect = "events(spawned, x)" }}]"#
    );
    let project = Project::from_sources(Sources::new("main.toml", text)).unwrap();
    let mut play = Play::default();
    play.output = Some(Box::new(Discard));
    play.report = Some(String::new());
    allocation_counter::measure(|| assert!(play.run(&project).unwrap().summary.passed())).bytes_max
}

#[test]
fn the_log_and_the_report_stop_growing() {
    for turn in [
        r#"{ spawn = "unit", as = "x" }, { advance = "100ms" }, { despawn = "x" }"#,
        r#"{ checkpoint = "c" }, { spawn = "unit", as = "x" }, { rollback = "c" }"#,
    ] {
        let [short, long] = [9_000, 27_000].map(|turns| peak_bytes(turn, turns));
        assert!(long < short + 200_000, "{short} bytes, and then {long}: {turn}");
    }
}
