//! `massforge sim`, against fights whose answers can be worked out.

mod figures;
mod page;
mod questions;

use serde_json::{Value, json};

use crate::support::{CRATE, Project};

/// Red's one shot kills after 1 to 3 seconds, with the chance `luck`. Otherwise blue's kills at 10 seconds.
const DUEL: &str = r#"
attributes.health = { default = 100, lethal = true }
attributes.luck = { default = 0.3 }
attributes.unused = {}
abilities.shoot = { targeting = "other", cast = "random(1, 3)", cooldown = "1h", on_execute = [{ damage = 100, when = "chance(source.luck)" }] }
abilities.smite = { targeting = "other", cast = "10s", on_execute = [{ damage = 100 }] }
templates.gunner = { abilities = ["shoot"], rotation = [{ use = "shoot" }] }
templates.cleric = { abilities = ["smite"], rotation = [{ use = "smite" }] }
[scenario]
seed = 5
steps = [
  { spawn = "gunner", as = "a" }, { spawn = "cleric", as = "b" },
  { fight = { red = "a", blue = "b" } },
]"#;

fn sim(project: &Project, options: &[&str]) -> String {
    project.massforge(&[&["sim", "main.toml"], options].concat()).exits(0).stdout
}

fn findings(project: &Project, options: &[&str]) -> Value {
    sim(project, &[&["--json"], options].concat()).parse().unwrap()
}

/// Splits options that have no spaces in them.
fn words(options: &str) -> Vec<&str> {
    options.split_whitespace().collect()
}

fn variants(project: &Project, options: &[&str]) -> Vec<Value> {
    findings(project, options)["variants"].as_array().unwrap().clone()
}

fn figure<'a>(variant: &'a Value, team: Option<&str>, measure: &str) -> &'a Value {
    let mut figures = variant["figures"].as_array().unwrap().iter();
    figures.find(|it| it["team"].as_str() == team && it["measure"] == measure).unwrap()
}

#[track_caller]
fn assert_covers(figure: &Value, truth: f64, widest: f64) {
    let [low, high] = [0, 1].map(|end| figure["interval"][end].as_f64().unwrap());
    assert!(low < truth && truth < high && high - low < widest, "{figure}");
}

#[test]
fn intervals_cover_the_true_values() {
    let found = &variants(&Project::new(DUEL), &["--runs", "1500"])[0];
    assert_covers(figure(found, Some("red"), "win_rate"), 0.3, 0.05);
    assert_covers(figure(found, Some("red"), "time_to_kill"), 2.0, 0.12);
    assert_covers(figure(found, Some("red"), "damage_per_second"), 15.0 * 3_f64.ln(), 3.0);
    assert_eq!(figure(found, Some("blue"), "time_to_kill")["interval"], json!([10.0, 10.0]));
    let counts = figure(found, None, "length")["histogram"]["counts"].as_array().unwrap();
    assert_eq!(counts.iter().filter_map(Value::as_u64).sum::<u64>(), 1500);
}

#[test]
fn the_thread_count_changes_no_byte() {
    let project = Project::new(DUEL);
    for question in [
        "--runs 200 --vary attributes.luck.default=0.02,0.5",
        "--precision 0.15",
        "--runs 20 --solve attributes.luck.default=0..1 --for red=0.5",
        "--runs 30 --round-robin gunner,cleric",
    ] {
        let [one, three] = [1, 3].map(|threads| {
            sim(&project, &words(&format!("{question} --json --threads {threads}")))
        });
        assert_eq!(one, three);
    }
}

#[test]
fn an_extreme_seed_replays_with_run() {
    let (project, key) = (Project::new(DUEL), "abilities.shoot.cast");
    let found = variants(&project, &["--runs", "50", "--vary", &format!("{key}=2s,random(4, 6)")]);
    for end in ["lowest", "highest"] {
        let run = &figure(&found[1], Some("red"), "time_to_kill")[end];
        let (seed, setting) = (run["seed"].to_string(), format!("{key}=random(4, 6)"));
        let fight = &project.run(&["--json", "--seed", &seed, "--set", &setting]).lines("fight")[0];
        let length = fight["fight"]["length"].as_f64().unwrap();
        assert!((length - run["value"].as_f64().unwrap()).abs() < 0.001, "{fight} {run}");
    }
    sim(&project, &["--runs", "1"]).find("massforge run main.toml --seed N").unwrap();
}

#[test]
fn sweeps_combine_and_tell_differences_from_noise() {
    let sweeps = [
        "--vary",
        "attributes.luck.default=0.3,0.305,0.36",
        "--vary",
        "attributes.unused.default=1,2",
    ];
    let project = Project::new(DUEL);
    let found = variants(&project, &[&["--runs", "300"], &sweeps[..]].concat());
    assert_eq!(
        found[3]["settings"][0],
        json!({ "key": "attributes.luck.default", "value": "0.305" })
    );
    let wins: Vec<_> = found.iter().map(|it| figure(it, Some("red"), "win_rate")).collect();
    let verdicts: Vec<_> = wins.iter().map(|it| it["change"]["exceeds_noise"].as_bool()).collect();
    assert_eq!(verdicts, [None, Some(false), Some(false), Some(false), Some(true), Some(true)]);
    assert_eq!(wins[1]["change"]["interval"], json!([0.0, 0.0]));
    // The two intervals overlap, so only the pairing can have shown the difference.
    assert!(wins[4]["interval"][0].as_f64() < wins[0]["interval"][1].as_f64());
    let table = sim(&project, &[&["--runs", "300"], &sweeps[..]].concat());
    assert!(
        ["0.36, 2", " higher", " same", "within noise"].iter().all(|it| table.contains(it)),
        "{table}"
    );
}

#[test]
fn an_ability_is_credited_with_the_effects_that_it_applied() {
    let project = Project::new(
        r#"
        attributes.health = { default = 1000, max = 1000, lethal = true }
        effects.poison = { duration = "3s", period = "1s", on_pulse = [{ damage = 5 }], on_expire = [{ apply = "burst" }] }
        effects.burst = { on_apply = [{ damage = 20 }] }
        effects.spikes = { duration = "1h", triggers = [{ event = "damaged", cooldown = "1h", actions = [{ damage = 7, on = "other" }] }] }
        effects.ward = { duration = "1h", shield = { amount = 30 } }
        effects.mending = { duration = "5.5s", period = "5.5s", on_pulse = [{ heal = 50 }] }
        abilities.sting = { targeting = "other", cooldown = "1h", on_execute = [{ apply = "poison", required = true }, { damage = 10 }, { damage = 1, on = "owner" }] }
        abilities.spit = { targeting = "other", cast = "4s", cooldown = "1h", on_execute = [{ apply = "poison" }] }
        abilities.bristle = { cooldown = "1h", on_execute = [{ apply = "spikes" }] }
        templates.wasp = { abilities = ["sting", "spit"], rotation = [{ use = "sting" }, { use = "spit" }] }
        templates.urchin = { abilities = ["bristle"], effects = ["ward", "mending"] }
        [scenario]
        steps = [
          { spawn = "wasp", as = "a" }, { spawn = "urchin", as = "b" },
          { damage = 1, on = "b", by = "a" }, { use = "bristle", by = "b" },
          { fight = { wasps = "a", urchins = "b" }, limit = "10s" },
          { expect = "won(wasps)" },
        ]"#,
    );
    let found = &variants(&project, &["--runs", "3"])[0];
    let shares = found["shares"].as_array().unwrap().iter().map(|it| {
        ["team", "name", "uses", "damage", "damage_share", "healing"]
            .map(|key| it[key].to_string())
            .join(" ")
    });
    let expected = [
        r#""wasps" "sting" 1.0 45.0 0.5625 0.0"#,
        r#""wasps" "spit" 1.0 35.0 0.4375 0.0"#,
        r#""urchins" "bristle" 0.0 7.0 1.0 0.0"#,
        r#""urchins" "mending" 0.0 0.0 0.0 21.0"#,
    ];
    assert_eq!(Vec::from_iter(shares), expected);
    assert_eq!(figure(found, Some("wasps"), "damage_per_second")["mean"], 8.0);
    assert_eq!(figure(found, None, "timeout_rate")["mean"], 1.0);
    assert_eq!(figure(found, Some("wasps"), "time_to_kill")["runs"], 0);
    sim(&project, &["--runs", "3"])
        .find("In 100.0% of the runs a check failed, first with --seed 0")
        .unwrap();
}

#[test]
fn names_stay_text_in_every_format() {
    let teams = r#""=1+1" = "a", "<script>\u001b[2J\u009b" = "b""#;
    let project = Project::new(&DUEL.replace(r#"red = "a", blue = "b""#, teams));
    let options = ["--runs", "20", "--vary", "attributes.unused.default=-1,2"];
    let [table, json, csv] = ["--report=out.html", "--json", "--csv"]
        .map(|format| sim(&project, &[&options[..], &[format]].concat()));
    assert!([&table, &json, &csv].iter().all(|text| !text.contains(['\u{1b}', '\u{9b}'])));
    assert!(csv.contains("\n-1,\"'=1+1\",\"win_rate\",\"\",\"\",20,"), "{csv}");
    assert!(csv.lines().all(|line| line.split(',').count() == 18));
    assert!(
        csv.contains(r#","measure","kind","name","runs","mean","interval_low","interval_high","#)
    );
    assert!(csv.contains(r#","uses","ability","shoot",20,"#), "{csv}");
    let page = std::fs::read_to_string(project.path().join("out.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(
        page.contains("Histogram of 20 runs") && !page.contains("NaN") && !page.contains("://")
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = Project::new(DUEL);
    let many = format!("attributes.luck.default={}", ["1"; 257].join(","));
    for (options, cause) in [
        (&["--runs", "0"][..], "--runs"),
        (&["--threads", "0"], "--threads"),
        (&["--vary", "attributes.luck.default"], "`=`"),
        (&["--vary", "attributes.luck.default=1,,2"], "a value is empty"),
        (&["--vary", "attributes.luk.default=1"], "`luck`"),
        (&["--vary", "attributes.luck.defalt=1"], "`default`"),
        (&["--vary", "abilities.smite.on_execute[1].damage=1"], "a list of 1"),
        (&["--vary", "abilities.smite.cast.x=1"], "is not a table"),
        (&["--vary", "abilities.smite.cast=1,soon"], "in `--vary abilities.smite.cast=soon`"),
        (&["--vary", "scenario.seed=1,2"], "`--seed`"),
        (
            &["--vary", "scenario.steps.0.count=1", "--vary", "scenario.steps[0].count=2"],
            "varied twice",
        ),
        (&["--vary", "attributes.luck.default=1..x"], "in `1..x`"),
        (&["--vary", "attributes.luck.default=0..1:0.001"], "1001 values"),
        (&["--measure", "luck=a.luk"], "in `--measure luck=a.luk`"),
        (&["--measure", "a.luck>=1"], "needs a name"),
        (&["--measure", "length=1"], "built-in"),
        (&["--solve", "attributes.luck.default=0..1"], "needs a figure and its target"),
        (&["--solve", "attributes.luck.default=1..0", "--for", "red=0.5"], "must rise"),
        (&["--solve", "attributes.luck.default=0..1", "--for", "redd=0.5"], "`red`"),
        (
            &["--solve", "attributes.luck.default=0..1", "--for", "red.time_to_kill=2"],
            "no run gives",
        ),
        (&["--weights", "attributes.luck.default=+0", "--for", "red"], "cannot be 0"),
        (&["--weights", "attributes.luck.max=+1", "--for", "red"], "no number to add to"),
        (&["--round-robin", "gunner,clerc"], "`cleric`"),
        (&["--round-robin", "gunner,cleric", "--team-size", "2"], "must be 1 to 1"),
        (&["--precision", "0"], "above 0"),
        (&["--json", "--output", "main.toml"], "only a result"),
        (&["--vary", &many], "257 combinations"),
        (&["--report", "main.toml"], "only a massforge report"),
    ] {
        project.massforge(&[&["sim", "main.toml"], options].concat()).exits(2).says(cause);
    }
    Project::with_steps("").massforge(&["sim", "main.toml"]).exits(2).says("no `fight` step");
}

#[test]
fn a_run_that_fails_names_the_first_seed_that_does() {
    let project = Project::new(&DUEL.replace("  { fight", "{ pause = true }, { fight"));
    let printed =
        project.massforge(&["sim", "main.toml", "--threads", "4", "--runs", "1000000000"]);
    printed.exits(2).says("With --seed 5:").says("paused or held");
}

#[test]
fn the_guides_commands_run() {
    let guide = std::fs::read_to_string(format!("{CRATE}/../../docs/balance.md")).unwrap();
    let example = guide.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    let project = Project::new(example);
    project.massforge(&["check", "main.toml", "--strict"]).exits(0);
    project.run(&["--verify"]).exits(0);
    let commands =
        Vec::from_iter(guide.lines().filter_map(|it| it.strip_prefix("massforge sim grove.toml")));
    assert!(commands.len() > 8);
    for command in commands {
        let command = command.replace("--runs 2000", "").replace('"', "") + " --runs 2";
        sim(&project, &words(&command));
    }
    let sweep =
        variants(&project, &words("--runs 20 --vary templates.orc.attributes.max_health=70,110"));
    assert_eq!(figure(&sweep[1], Some("orcs"), "win_rate")["change"]["exceeds_noise"], true);
}
