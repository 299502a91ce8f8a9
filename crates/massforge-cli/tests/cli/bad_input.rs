//! A mistake is named at its place, along with all the others, and nothing runs.

use serde_json::json;

use crate::support::{Project, RULES, scenario};

const NAMES: &str =
    r#"{ spawn = "orc", as = "grunt" }, { spawn = "orc", as = "horde", count = 3 },"#;

/// A step, and what must be said of it.
const MISTAKES: &[(&str, &str)] = &[
    (r#"{ spwan = "orc" }"#, "did you mean `spawn`?"),
    ("{}", "the step is empty"),
    (r#""advance""#, "a step is a table"),
    (r#"{ tick = "1s", advance = "1s" }"#, "cannot be in one step"),
    (r#"{ spawn = "ork" }"#, "did you mean `orc`?"),
    (r#"{ spawn = "orc", cont = 2 }"#, "did you mean `count`?"),
    (r#"{ spawn = "orc", count = -1 }"#, "`count`"),
    (r#"{ spawn = "orc", count = 4000000000 }"#, "at most 16777216 entities"),
    (r#"{ spawn = "orc", attributes = { helth = 1 } }"#, "did you mean `health`?"),
    (r#"{ spawn = "orc", attributes = { vigour = 1 } }"#, "is derived"),
    (r#"{ spawn = "orc", as = "area:x" }"#, "start with `area:`"),
    (r#"{ despawn = "grunts" }"#, "did you mean `grunt`?"),
    (r#"{ vanish = "nobody" }"#, "with `as`"),
    ("{ damage = 1 }", "`on` is missing"),
    (r#"{ damage = 1, on = "area:hord" }"#, "did you mean `horde`?"),
    (r#"{ damage = 1, on = "grunt", by = "horde" }"#, "is a crowd of 3"),
    (r#"{ damage = 1, on = "grunt", outcome = "stail" }"#, "did you mean `stale`?"),
    (r#"{ damage = 1, on = "grunt", qeued = true }"#, "did you mean `queued`?"),
    (r#"{ add = "health", amout = 1, on = "grunt" }"#, "did you mean `amount`?"),
    (r#"{ apply = "poisn", on = "grunt" }"#, "did you mean `poison`?"),
    (r#"{ use = "bolt" }"#, "`by` is missing"),
    (r#"{ use = "blot", by = "grunt" }"#, "did you mean `bolt`?"),
    (r#"{ use = "bolt", by = "grunt", inputs = { levle = 1 } }"#, "did you mean `level`?"),
    (r#"{ advance = "soon" }"#, "expected a time"),
    (r#"{ advance = "-1s" }"#, "cannot be negative"),
    ("{ advance = nan }", "NaN"),
    (r#"{ advance = "9999999h" }"#, "overflows"),
    (r#"{ tick = "1s", fps = 0 }"#, "`fps` must be 1 to"),
    (r#"{ tick = "1000h", fps = 1000 }"#, "at most 100000000"),
    (r#"{ tick = "1s", outcome = "ok" }"#, "unknown key `outcome`"),
    ("{ dilation = -1 }", "cannot be negative"),
    ("{ flush = false }", "can only be `true`"),
    ("{ repeat = 2 }", "is missing"),
    ("{ repeat = 99999, steps = [{ repeat = 99999, steps = [] }] }", "at most 100000000"),
    (r#"{ expect = "grunt.helth" }"#, "did you mean `health`?"),
    (r#"{ expect = "horde.health" }"#, "is a crowd of 3"),
    (r#"{ expect = "1 +" }"#, "main.toml:10:"),
    (r#"{ expect = "livng(horde)" }"#, "did you mean `living`?"),
    (r#"{ expect = "living" }"#, "is written `living(crowd)`"),
    (r#"{ expect = "sum(horde.health * 2)" }"#, "is written `sum(crowd.attribute)`"),
    (r#"{ expect = "sum(horde.helth)" }"#, "did you mean `health`?"),
    (r#"{ expect = "events(damage)" }"#, "did you mean `damaged`?"),
    (r#"{ expect = "stat(heap_entry)" }"#, "did you mean `heap_entries`?"),
    (r#"{ travel = true, rules = "absent.toml" }"#, "absent.toml"),
    (r#"{ save = "horde", as = "s" }"#, "is a crowd of 3"),
    (r#"{ save = "grunt", as = "s", format = 6 }"#, "`format` must be 1 to 5"),
    (r#"{ restore = "s", on = "grunt" }"#, "unknown snapshot `s`"),
    (r#"{ rollback = "c" }"#, "unknown checkpoint `c`"),
];

#[test]
fn each_mistake_is_reported_once_at_its_line() {
    for (step, words) in MISTAKES {
        let printed =
            Project::with_steps(&format!("{NAMES}\n{step}")).run(&["--json"]).exits(2).says(words);
        let lines: Vec<_> =
            printed.lines("error").iter().map(|it| it["error"]["line"].clone()).collect();
        assert_eq!(
            (lines, printed.stdout.lines().count()),
            (vec![json!(10)], 1),
            "{step}\n{}",
            printed.stderr
        );
    }
}

#[test]
fn mistakes_in_the_rules_do_not_hide_those_in_the_steps() {
    let steps = r#"{ spawn = "ork", as = "a", cont = 1 }, { apply = "poisn", on = "a" }, { expect = "a.health" }"#;
    let printed =
        Project::new(&scenario(steps).replace("period", "perod")).run(&["--json"]).exits(2);
    let advice: Vec<_> =
        printed.lines("error").iter().map(|it| it["error"]["help"].clone()).collect();
    assert_eq!(
        advice,
        ["period", "orc", "count", "poison"].map(|it| format!("did you mean `{it}`?"))
    );
}

#[test]
fn a_second_turn_is_checked_against_the_rules_that_the_first_travelled_to() {
    let steps =
        r#"{ repeat = 2, steps = [{ spawn = "orc" }, { travel = true, rules = "next.toml" }] }"#;
    let project = Project::with_steps(steps);
    project.write("next.toml", "templates.elf = { colour = 1 }");
    project.run(&[]).exits(2).says("unknown template `orc`").says("next.toml:1:19");
    project.write("next.toml", "templates.elf = {}");
    project.write("main.toml", scenario(&steps.replace("= 2", "= 1")));
    project.run(&[]).exits(0);
}

#[test]
fn a_loop_that_never_runs_binds_no_name() {
    let steps = r#"{ repeat = 0, steps = [{ spawn = "orc", as = "a" }] }, { despawn = "a" }"#;
    Project::with_steps(steps).run(&[]).exits(2).says("unknown entity `a`");
}

#[test]
fn loops_nest_only_so_deep() {
    let steps = "{ repeat = 1, steps = [".repeat(9) + &"] }".repeat(9);
    Project::with_steps(&steps).run(&[]).exits(2).says("at most 8 deep");
}

#[test]
fn a_clock_overflow_stops_the_play_at_its_step() {
    let project = Project::with_steps(r#"{ advance = "3000000h", times = 2 }"#);
    project.run(&[]).exits(2).says("overflows the clock").says("main.toml:9:1");
}

#[test]
fn a_file_that_is_no_scenario_is_refused() {
    let project = Project::new(RULES);
    project.run(&[]).exits(2).says("has no `[scenario]`");
    project.massforge(&["run", "absent.toml"]).exits(2).says("absent.toml");
    project.massforge(&["run", "."]).exits(2).says("not a regular file");
    for text in [
        &b"\xff\x00\x80"[..],
        b"scenario = 1",
        b"[scenario]\nsteps = 1",
        b"[scenario]",
        b"[scenario",
    ] {
        project.write("main.toml", text);
        project.run(&[]).exits(2).says("main.toml");
    }
}

#[test]
fn a_name_with_no_near_match_is_answered_with_the_choices() {
    for (step, choice) in [
        ("{ zzzzzz = 1 }", "`advance`, "),
        ("{ cue = 'x', outcome = 'zzzzzz' }", "`cooldown`, "),
        ("{ expect = 'events(zzzzzz)' }", "`damaged`, "),
        ("{ expect = 'stat(zzzzzz)' }", "`heap_entries`, "),
    ] {
        Project::with_steps(step).run(&[]).exits(2).says("the choices are").says(choice);
    }
}

#[test]
fn rules_with_no_scenario_point_to_the_file_that_includes_them() {
    Project::new("[templates.orc]").run(&[]).exits(2).says("or run the file that includes it");
}

#[cfg(target_os = "linux")]
#[test]
fn a_crowd_that_memory_cannot_hold_is_an_error() {
    let project = Project::new(
        r#"effects.might.duration = "10min"
        templates.unit.effects = ["might"]
        scenario.steps = [{ spawn = "unit", as = "all", count = 16000000 }]"#,
    );
    for (kilobytes, option) in
        [("1000000", "--json"), ("1000000", "--events"), ("300000", "--events")]
    {
        let script = r#"ulimit -v "$1" && exec "$0" run main.toml "$2""#;
        let output = std::process::Command::new("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_massforge"), kilobytes, option])
            .current_dir(project.path())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains("memory"), "{stderr}");
    }
}
