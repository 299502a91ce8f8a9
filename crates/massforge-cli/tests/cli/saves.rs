//! `--save`, `--load` and `inspect`.

use crate::support::{Project, scenario};

const OPENING: &str = r#"
{ spawn = "orc", as = "lost" }, { travel = true },
{ spawn = "orc", as = "chief" }, { spawn = "orc", as = "horde", count = 30 },
{ apply = "poison", on = "horde", by = "chief" }, { advance = "1.5s" },
"#;

const ENDING: &str = r#"
{ advance = "5s" }, { damage = "random(0, 9)", on = "chief" },
{ expect = "sum(horde.health) + exists(lost)", is = 2100 },
"#;

fn saved(file: &str) -> Project {
    let project = Project::with_steps(OPENING);
    project.run(&["--save", file]).exits(0);
    project.write("main.toml", scenario(ENDING));
    project
}

#[test]
fn a_loaded_play_ends_as_if_it_had_never_stopped() {
    let unbroken = Project::with_steps(&format!("{OPENING}{ENDING}")).run(&["--json"]).exits(0);
    for (file, is_json) in [("half.save", false), ("half.json", true)] {
        let project = saved(file);
        assert_eq!(std::fs::read(project.path().join(file)).unwrap().starts_with(b"{"), is_json);
        assert_eq!(
            project.run(&["--load", file, "--json", "--verify"]).exits(0).hash(),
            unbroken.hash()
        );
        project.run(&["--load", file]).exits(0).says("horde        30 hits for 300");
    }
}

#[test]
fn a_removed_definition_is_refused_by_name_unless_it_may_be_dropped() {
    let project = saved("half.save");
    project.write(
        "main.toml",
        scenario(r#"{ expect = "stat(active_effects)", is = 0 }"#).replace("poison", "venom"),
    );
    project.run(&["--load", "half.save"]).exits(2).says("poison");
    project.run(&["--load", "half.save", "--drop-misfits"]).exits(0).says("poison");
}

#[test]
fn inspect_reads_both_encodings() {
    for file in ["half.save", "half.json"] {
        let project = saved(file);
        let printed =
            project.massforge(&["inspect", file]).exits(0).says("31 entities").says("1.5s");
        printed.says("horde").says("poison").says("more");
        let json = project.massforge(&["inspect", file, "--json"]).exits(0).stdout;
        project.write("copy.json", json);
        project.run(&["--load", "copy.json"]).exits(0);
    }
}

#[test]
fn a_damaged_or_absent_save_is_refused() {
    let project = saved("half.save");
    let bytes = std::fs::read(project.path().join("half.save")).unwrap();
    project.write("cut.save", &bytes[..bytes.len() / 2]);
    for file in ["cut.save", "absent.save", "main.toml"] {
        project.run(&["--load", file]).exits(2).says(file);
        project.massforge(&["inspect", file]).exits(2).says(file);
    }
}

#[test]
fn a_save_that_cannot_be_written_is_refused_before_the_play() {
    let project = Project::with_steps(OPENING);
    for (options, cause) in [
        (&["--save", "absent/half.save"][..], "`absent/half.save`: its folder does not exist"),
        (&["--save", "."], "it is a folder"),
        (&["--save", "out.html", "--report", "./out.html"], "the same file"),
    ] {
        assert_eq!(project.run(options).exits(2).says(cause).stdout, "");
    }
}

#[test]
fn a_save_replaces_only_a_save() {
    let project = saved("half.save");
    let read = |name| std::fs::read(project.path().join(name)).unwrap();
    project.write("main.toml", scenario(OPENING));
    project.write("package.json", r#"{"name": "world_save"}"#);
    project.write("cut.json", r#"{"name": "#);
    project.write("picture.png", b"\x89PNG\r\n");
    for file in ["main.toml", "package.json", "cut.json", "picture.png"] {
        let before = read(file);
        project.run(&["--save", file]).exits(2).says("only a massforge save");
        assert_eq!(read(file), before);
    }
    project.write("cut.save", &read("half.save")[..30]);
    project.write("newer.json", r#"{ "world_save": { "format": 99 } }"#);
    project.write("torn.json", r#"{ "world_save": { "form"#);
    project.write("empty", "");
    for file in ["half.save", "cut.save", "newer.json", "torn.json", "empty"] {
        project.run(&["--save", file]).exits(0);
        project.massforge(&["inspect", file]).exits(0);
    }
}

#[test]
fn a_file_error_names_the_file_once() {
    let project = Project::with_steps("");
    let long = "x".repeat(300);
    for option in ["--save", "--report", "--load"] {
        assert_eq!(project.run(&[option, &long]).exits(2).stderr.matches("cannot").count(), 1);
    }
    assert_eq!(project.massforge(&["inspect", "absent"]).stderr.matches("absent").count(), 1);
}

#[test]
fn a_save_given_as_rules_points_to_what_reads_it() {
    for file in ["half.save", "half.json"] {
        let project = saved(file);
        for command in ["run", "sim", "check"] {
            project.massforge(&[command, file]).exits(2).says("--load").says("inspect");
        }
    }
}

#[test]
fn a_restore_says_what_it_skipped() {
    for queued in [false, true] {
        let project = Project::with_steps(&format!(
            r#"{{ spawn = "orc", as = "a" }}, {{ save_attributes = "a", as = "s" }},
            {{ travel = true, rules = "v2.toml" }}, {{ spawn = "orc", as = "b" }},
            {{ restore = "s", on = "b", queued = {queued} }}, {{ flush = true }}"#
        ));
        project.write("v2.toml", crate::support::RULES.replace("health", "life"));
        let warnings = project.run(&["--json"]).exits(0).lines("warning");
        assert!(warnings[0]["warning"]["message"].as_str().unwrap().contains("`health`"));
        project.run(&[]).says("was skipped").says("`health`");
    }
}

#[test]
fn a_load_says_what_new_bounds_clipped_and_whom_they_killed() {
    let project = saved("half.save");
    let bounded =
        |bounds| scenario("").replace("lethal = true", &format!("lethal = true, {bounds}"));
    project.write("main.toml", bounded("max = 95"));
    let printed = project.run(&["--load", "half.save"]).exits(0).says("clipped").says("`health`");
    assert!(!printed.stderr.contains("killed"));
    project.write("main.toml", bounded("min = 90"));
    project.run(&["--load", "half.save", "--json"]).exits(0).says("in the load: 30 of horde");
}

#[test]
fn an_edited_save_loads_only_without_its_checksum() {
    let project = saved("half.json");
    let json = std::fs::read_to_string(project.path().join("half.json")).unwrap();
    let edited = json.replacen(": 90", ": 95", 1);
    assert_ne!(edited, json);
    project.write("half.json", &edited);
    project.run(&["--load", "half.json"]).exits(2).says("checksum");
    let lines = edited.lines().filter(|line| !line.contains("\"checksum\""));
    project.write("half.json", lines.collect::<String>());
    project.run(&["--load", "half.json"]).exits(1).says("is 2105, not 2100");
}
