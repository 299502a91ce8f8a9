//! What a play prints, and how it exits.

use std::process::Stdio;

use serde_json::json;

use crate::support::{CRATE, Project, command, scenario};

const POISONING: &str = r#"
{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" },
{ apply = "poison", on = "b", by = "a", outcome = "ok" },
{ advance = "2.5s", fps = 30 },
{ expect = "b.health", is = 80 },
"#;

#[test]
fn json_has_a_line_for_each_check_and_ends_with_the_summary() {
    let printed = Project::with_steps(POISONING).run(&["--json"]).exits(0);
    let expected = format!(
        r#"{{"check": "apply poison", "value": "ok", "expected": "ok", "ok": true}}
{{"check": "b.health", "value": 80, "expected": 80, "ok": true}}
{{"summary": {{"time": 2.5, "checks": 2, "failed": 0, "hash": "{}"}}}}
"#,
        printed.hash()
    );
    assert_eq!((printed.stdout, printed.stderr), (expected, String::new()));
}

#[test]
fn json_keeps_every_digit() {
    let project = Project::with_steps(r#"{ expect = "9000000000000 + 0.000001" }"#);
    project.run(&["--json"]).exits(0).says(r#""value": 9000000000000.000001,"#);
}

#[test]
fn a_failed_check_is_shown_at_its_line_and_the_play_goes_on() {
    let project =
        Project::with_steps("{ expect = \"1 + 1\", is = 3 },\n{ expect = \"time == 0\" }");
    let printed = project.run(&[]).exits(1).says("`1 + 1` is 2, not 3").says("main.toml:9:12");
    printed.says("✓ time == 0").says("1 of 2 checks failed");
    assert_eq!(project.run(&["--json"]).exits(1).lines("summary")[0]["summary"]["failed"], 1);
}

#[test]
fn events_name_their_parties_and_none_is_lost_to_the_buffer() {
    let project = Project::new(&format!("limits.event_capacity = 1{}", scenario(POISONING)));
    let events = project.run(&["--json", "--events", "--timings"]).exits(0).lines("event");
    let hits: Vec<_> = events.into_iter().filter(|line| line["event"] == "damaged").collect();
    let hit = |time: f64| {
        json!({"event": "damaged", "time": time, "entity": "b", "other": "a", "effect": "poison",
            "amount": 10, "absorbed": 0, "overkill": 0})
    };
    assert_eq!(hits, [hit(1.0), hit(2.0)]);
}

#[test]
fn a_timing_counts_a_short_last_frame() {
    let project = Project::with_steps(
        r#"{ tick = "1010ms", fps = 60, times = 2 }, { advance = 0, fps = 60 }"#,
    );
    let timings = project.run(&["--json", "--timings"]).exits(0).says("2.02").lines("timing");
    assert_eq!(timings.iter().map(|line| &line["timing"]["frames"]).collect::<Vec<_>>(), [122, 1]);
}

#[test]
fn the_seed_decides_the_hash_and_watching_does_not() {
    let project =
        Project::with_steps(&format!("{POISONING}{{ damage = \"random(0, 50)\", on = \"a\" }}"));
    let hash = |options: &[&str]| project.run(&[&["--json"], options].concat()).exits(0).hash();
    assert_eq!(hash(&[]), hash(&["--seed", "0", "--events", "--timings"]));
    assert_ne!(hash(&[]), hash(&["--seed", "1"]));
    project.run(&["--events"]).exits(0).says(&hash(&[]));
}

#[test]
fn the_log_says_who_took_how_much_and_what_is_left() {
    let printed = Project::with_steps(POISONING).run(&[]).exits(0);
    printed
        .says("2.000s  b            takes 10 damage from a's poison → health 80")
        .says("vigour 180 → 160");
}

#[test]
fn the_log_sums_a_crowd() {
    let steps = r#"{ spawn = "orc", as = "horde", count = 2000 }, { apply = "poison", on = "horde" }, { advance = 9 }"#;
    let printed = Project::with_steps(steps).run(&[]).exits(0);
    let printed = printed
        .says("2,000 hits for 20,000 from poison")
        .says("2,000 of 2,000 alive, 140,000 health");
    assert!(printed.stdout.lines().count() < 15, "{}", printed.stdout);
}

#[test]
fn the_log_of_a_long_loop_is_bounded() {
    let turn = r#"{ damage = 1, on = "a" }, { heal = 1, on = "a" }, { tick = 1 }, { expect = 1 }, { pause = false }"#;
    let project = Project::with_steps(&format!(
        r#"{{ spawn = "orc", as = "a" }}, {{ repeat = 3000, steps = [{turn}] }}"#
    ));
    let printed = project.run(&[]).exits(0).says("3,000 checks held");
    assert!(printed.stdout.lines().count() < 600, "{}", printed.stdout);
}

#[test]
fn a_check_that_fails_on_every_turn_is_counted_but_not_shown_for_ever() {
    let printed =
        Project::with_steps("{ repeat = 3000, steps = [{ expect = 0 }] }").run(&[]).exits(1);
    assert!(
        printed.says("3,000 of 3,000 checks failed").stdout.matches("check failed").count() <= 400
    );
}

#[test]
fn many_changes_at_one_instant_are_summed() {
    let steps = r#"{ spawn = "orc", as = "a" }, { repeat = 50, steps = [{ add = "health", amount = 1, on = "a" }] }"#;
    Project::with_steps(steps).run(&[]).exits(0).says("health 100 → 101").says("health +49");
}

#[test]
fn running_out_of_budget_is_noted_on_standard_error() {
    let project = Project::new(&format!(
        "limits.advance_budget = 1{}",
        scenario(&POISONING.replace(", fps = 30", ""))
    ));
    assert!(project.run(&["--json"]).stderr.contains("ran out of budget"));
}

#[test]
fn a_name_is_never_a_control_sequence() {
    let name = r#""a\u001b[2J\u009b\u202e""#;
    let steps = format!(
        r#"{{ spawn = "orc", as = {name} }}, {{ damage = 1, on = {name}, outcome = "dead" }}"#
    );
    let project = Project::with_steps(&steps);
    for options in [&[][..], &["--events"], &["--json", "--events"]] {
        let printed = project.run(options).exits(1).says("[2J");
        assert!(!(printed.stdout + &printed.stderr).contains(['\u{1b}', '\u{9b}', '\u{202e}']));
    }
}

#[test]
fn a_bom_and_crlf_read_as_a_clean_file_does() {
    let windows = Project::new(&format!("\u{feff}{}", scenario(POISONING).replace('\n', "\r\n")));
    assert_eq!(windows.run(&[]).exits(0).stdout, Project::with_steps(POISONING).run(&[]).stdout);
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_standard_error() {
    let project = Project::with_steps(POISONING);
    for arguments in
        [&["run", "main.toml"][..], &["run", "main.toml", "--json"], &["completions", "bash"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            command(project.path(), arguments).stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn every_command_has_help_with_an_example() {
    let project = Project::new("");
    let help = project.massforge(&["--help"]).exits(0).says("Example").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"run"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        project.massforge(&[command, "--help"]).exits(0).says("Example");
    }
    project.massforge(&["completions", "fish"]).exits(0).says("timings");
}

#[test]
fn the_demo_prints_a_file_that_plays_the_same() {
    let project = Project::new("");
    project.write("main.toml", project.massforge(&["demo", "--source"]).stdout);
    assert_eq!(project.run(&[]).exits(0).stdout, project.massforge(&["demo"]).stdout);
}

#[test]
fn the_docs_name_every_kind_of_event_and_every_reason() {
    use massforge::{CancelReason, EventKind, Refusal, RemovalReason, Warning};
    let docs = std::fs::read_to_string(format!("{CRATE}/../../docs/cli.md")).unwrap();
    let names = (EventKind::ALL.iter().map(|it| it.name()))
        .chain(Refusal::ALL.iter().map(|it| it.name()))
        .chain(RemovalReason::ALL.iter().map(|it| it.name()))
        .chain(CancelReason::ALL.iter().map(|it| it.name()))
        .chain(Warning::ALL.iter().map(|it| it.name()));
    let missing: Vec<_> = names.filter(|name| !docs.contains(&format!("`{name}`"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn json_has_changes_of_attributes_and_tags() {
    let steps = r#"{ spawn = "orc", as = "a" }, { damage = 0.5, on = "a" }, { add_tag = "wet", on = "a" },
        { cue = "splash", inputs = { size = 2 } }"#;
    let events = Project::with_steps(steps).run(&["--json", "--events"]).exits(0).lines("event");
    for line in [
        json!({"event": "attribute_changed", "time": 0.0, "entity": "a", "attribute": "health", "before": 100, "after": 99.5}),
        json!({"event": "tag_changed", "time": 0.0, "entity": "a", "tag": "wet", "before": 0, "after": 1}),
        json!({"event": "cue", "time": 0.0, "cue": "splash", "inputs": {"size": 2}}),
    ] {
        assert!(events.contains(&line), "no {line} in {events:?}");
    }
}

#[test]
fn an_output_file_has_what_would_be_printed_and_replaces_only_its_own_kind() {
    let project = Project::with_steps(POISONING);
    project.run(&["--save", "a.save"]).exits(0);
    let commands = [&["schema"][..], &["inspect", "a.save", "--json"], &["demo", "--source"]];
    for (command, again) in commands.into_iter().zip([0, 0, 2]) {
        let to = |file| project.massforge(&[command, &["--output", file]].concat());
        assert_eq!(to(command[0]).exits(0).stdout, "");
        let written = std::fs::read_to_string(project.path().join(command[0])).unwrap();
        assert_eq!(written.trim_end(), project.massforge(command).stdout.trim_end());
        to(command[0]).exits(again);
        to("main.toml").exits(2).says("it exists");
    }
}

#[test]
fn a_source_that_left_long_ago_keeps_its_name() {
    let project = Project::with_steps(
        r#"{ spawn = "orc", as = "a" }, { spawn = "orc", as = "witch" }, { apply = "poison", on = "a", by = "witch" },
        { despawn = "witch" }, { spawn = "orc", as = "witch" },
        { repeat = 13000, steps = [{ spawn = "orc", as = "x" }, { despawn = "x" }] }, { advance = 1 }"#,
    );
    project.run(&[]).exits(0).says("from witch's poison");
}
