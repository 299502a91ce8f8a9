//! `run --record` and `replay`.

use std::fs;
use std::path::Path;

use massforge::{Action, Recorder, Rules, Time, World};
use serde_json::Value;

use crate::cases::is_crowded;
use crate::support::{CRATE, Printed, Project, RULES, scenarios_in};

const STEPS: &str = r#"
    { spawn = "orc", as = "grok" }, { spawn = "orc", as = "horde", count = 20 },
    { apply = "poison", on = "grok" }, { advance = 1 },
    { use = "bolt", by = "grok", on = "horde" }, { advance = 4 },"#;

fn recorded(options: &[&str]) -> (Project, Printed) {
    let project = Project::with_steps(STEPS);
    let played = project.run(&[&["--json", "--record", "a.rec"], options].concat()).exits(0);
    (project, played)
}

fn replay(project: &Project, options: &[&str]) -> Printed {
    project.massforge(&[&["replay", "a.rec"], options].concat())
}

fn findings(printed: &Printed) -> Value {
    printed.lines("replay").remove(0)["replay"].take()
}

#[test]
fn every_case_replays_with_the_same_events_and_names() {
    let project = Project::new("");
    let folders = ["tests/cases", "../../examples"].map(|folder| Path::new(CRATE).join(folder));
    let mut faults = Vec::new();
    for case in folders.iter().flat_map(|folder| scenarios_in(folder)) {
        let text = fs::read_to_string(&case).unwrap();
        if text.starts_with("# error:") || is_crowded(&text) {
            continue;
        }
        let file = case.to_str().unwrap();
        let played = project.massforge(&["run", file, "--json", "--events", "--record", "a.rec"]);
        let again = replay(&project, &["--json", "--events"]);
        let events = |printed: &Printed| -> Vec<String> {
            let lines = printed.stdout.lines().filter(|line| line.starts_with(r#"{"event""#));
            lines.map(str::to_owned).collect()
        };
        let (ours, theirs) = (events(&played), events(&again));
        if again.status != Some(0) || again.hash() != played.hash() || ours != theirs {
            let first = ours.iter().zip(&theirs).find(|(one, other)| one != other);
            faults.push(format!("{file}: {first:?} {}", again.stderr));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_log_and_the_report_know_the_scenarios_names() {
    let (project, played) = recorded(&[]);
    fs::remove_file(project.path().join("main.toml")).unwrap();
    replay(&project, &["--report", "a.html"])
        .exits(0)
        .says("enters (20 × orc)")
        .says("grok         takes 10 damage from poison")
        .says("20 of 20 alive")
        .says("commands replayed to 5s, and 4 hashes agreed")
        .says(&played.hash());
    let page = fs::read_to_string(project.path().join("a.html")).unwrap();
    assert!(page.contains("massforge replay") && page.contains("grok"));
}

#[test]
fn until_saves_the_world_of_that_moment_for_a_play_to_go_on_from() {
    let (project, played) = recorded(&[]);
    let stopped = replay(&project, &["--json", "--until", "2.5s", "--save", "a.save"]).exits(0);
    assert_eq!(findings(&stopped)["time"], 2.5);
    let rest = r#"{ expect = "grok.health", is = 80 }, { advance = 2.5 }"#;
    project.write("main.toml", crate::support::scenario(rest));
    assert_eq!(project.run(&["--json", "--load", "a.save"]).exits(0).hash(), played.hash());
    project.run(&["--load", "a.save", "--record", "a.rec"]).exits(0);
    replay(&project, &[]).exits(0).says("grok         takes 10");
    replay(&project, &["--until", "1s"]).exits(2).says("the recording starts at 2.5s");
}

#[test]
fn other_rules_play_the_same_commands_and_say_what_that_means() {
    let (project, _) = recorded(&[]);
    project.write("new.toml", RULES.replace(r#"abilities = ["bolt"]"#, ""));
    let rules = ["--rules", "new.toml", "--set", "effects.poison.duration=1"];
    replay(&project, &rules)
        .exits(0)
        .says("dice fall differently")
        .says("commands that are now refused: 20")
        .says("callbacks with no recorded answer: 0")
        .says("alive, 90 health");
    let found = findings(&replay(&project, &["--json", "--rules", "new.toml"]));
    assert_eq!([&found["newly_refused"], &found["hashes"]], [20, 0]);
}

/// Changes some text in the first block of a recording, and mends that block's checksum.
fn forge(file: &mut [u8], from: &str, to: &str) {
    let at = file.windows(from.len()).position(|it| it == from.as_bytes()).unwrap();
    file[at..][..to.len()].copy_from_slice(to.as_bytes());
    let length = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    let (entries, rest) = file[20..].split_at_mut(length);
    rest[..8].copy_from_slice(&xxhash_rust::xxh3::xxh3_64(entries).to_le_bytes());
}

#[test]
fn a_difference_is_placed_and_another_release_is_named() {
    for (options, place) in [
        (&[][..], "between 0s and 1s, in: attributes."),
        (&["--hash-each"], "after command 4 (`advance`), in: attributes."),
    ] {
        let (project, _) = recorded(options);
        // As if the release that made it had worked the same rules out differently.
        let mut file = fs::read(project.path().join("a.rec")).unwrap();
        forge(&mut file, r#""damage":10"#, r#""damage":11"#);
        forge(&mut file, env!("CARGO_PKG_VERSION"), "0.0");
        project.write("a.rec", file);
        replay(&project, &[]).exits(1).says(place).says("recorded by release 0.0");
        let found = findings(&replay(&project, &["--json"]).exits(1));
        assert_eq!(found["divergence"]["sections"][0], "attributes");
    }
}

#[test]
fn a_file_that_is_cut_short_plays_and_one_that_is_damaged_says_so() {
    let (project, _) = recorded(&[]);
    let mut file = fs::read(project.path().join("a.rec")).unwrap();
    let late = file.len() - 120;
    project.write("a.rec", &file[..late]);
    replay(&project, &[]).exits(0).says("replayed to 1s").says("cut short");
    file[late] ^= 1;
    project.write("a.rec", &file);
    replay(&project, &[]).exits(2).says("replayed to 1s").says("damaged after 1s");
    project
        .massforge(&["replay", "main.toml", "--json"])
        .exits(2)
        .says("not a massforge recording");
    project.massforge(&["run", "a.rec"]).exits(2).says("is a recording, not a rules file");
}

#[test]
fn only_a_recording_is_replaced_and_only_by_a_play_that_starts() {
    let (project, _) = recorded(&[]);
    project.run(&["--record", "main.toml"]).exits(2).says("only a massforge recording is replaced");
    project.run(&["--record", "b", "--save", "b"]).exits(2).says("name the same file");
    replay(&project, &["--save", "a.rec"]).exits(2).says("only a massforge save is replaced");
    project.write("main.toml", "[scenario]\nsteps = [{ spawn = 'nobody' }]");
    project.run(&["--record", "a.rec"]).exits(2);
    replay(&project, &[]).exits(0).says("replayed to 5s");
}

#[test]
fn a_games_entities_go_by_their_templates_and_its_notes_stay_text() {
    let rules = Rules::from_toml(&format!("{RULES}templates.boss = {{}}")).unwrap();
    let mut world = World::new(&rules, 0);
    let boss = world.spawn(rules.template("boss").unwrap()).unwrap();
    world.start_recording(Recorder::in_memory()).unwrap();
    let orcs = [(); 30].map(|()| world.spawn(rules.template("orc").unwrap()).unwrap());
    world.note("<script>\u{1b}[2Jthe boss wakes");
    world.perform(&Action::damage(7).on(boss)).unwrap();
    world.perform_batch(&Action::apply(rules.effect("poison").unwrap()), &orcs).unwrap();
    world.tick(Time::from_secs(3600)).unwrap();
    let project = Project::new("");
    project.write("a.rec", world.stop_recording().unwrap());
    let log = replay(&project, &["--report", "a.html"]).exits(0).says("boss         takes 7");
    assert!(!log.says("the boss wakes").says("30 of 30 alive").stdout.contains('\u{1b}'));
    let page = fs::read_to_string(project.path().join("a.html")).unwrap();
    assert!(page.contains("the boss wakes") && !page.contains("<script>\\u001b"));
    replay(&project, &["--json", "--events"]).says(r#""entity": "orc[30]""#);
}
