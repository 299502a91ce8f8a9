//! Rotations and the `fight` step.

use serde_json::json;

use crate::support::Project;

const RULES: &str = r#"
attributes.health = { default = 100, lethal = true }
abilities.strike = { targeting = "other", cooldown = "1s", on_execute = [{ damage = 10 }] }
abilities.nova = { cooldown = "1s", on_execute = [{ damage = 100, on = "area:enemies" }, { damage = 100, on = "area:bombs" }] }
templates.orc = { abilities = ["strike"], rotation = [{ use = "strike" }] }
templates.bomb = { abilities = ["nova"], rotation = [{ use = "nova" }] }
templates.dummy = {}
"#;

fn project(steps: &str) -> Project {
    let spawns = r#"{ spawn = "orc", as = "a" }, { spawn = "dummy", as = "posts", count = 2 }"#;
    Project::new(&format!("{RULES}[scenario]\nsteps = [\n{spawns},\n{steps}\n]"))
}

#[test]
fn checks_can_ask_who_won_and_how_long_it_took() {
    let project = project(
        r#"
        { advance = "5s" },
        { fight = { orcs = "a", targets = ["posts"] }, limit = "3s", fps = 60 },
        { expect = "won(orcs) + won(targets)", is = 0 }, { expect = "fight_time", is = 3 },
        { expect = "sum(posts.health)", is = 170 },
        { fight = { targets = "posts", orcs = "a" } },
        { expect = "won(orcs) and not won(targets)" }, { expect = "fight_time", is = 16 },
        { expect = "time", is = 24 },
        "#,
    );
    project.run(&["--verify"]).exits(0).says("time ran out after 3.000s").says("won with 1 alive");
    let living = json!({ "targets": 0, "orcs": 1 });
    let fight = json!({ "ending": "won", "winner": "orcs", "length": 16.0, "living": living });
    assert_eq!(project.run(&["--json"]).lines("fight")[1]["fight"], fight);
    assert_eq!(project.run(&["--json", "--timings"]).lines("timing")[1]["timing"]["frames"], 180);
}

#[test]
fn relative_areas_and_crowds_both_work_and_can_end_in_a_draw() {
    let steps =
        r#"{ spawn = "bomb", as = "bombs" }, { fight = { x = "bombs", y = ["a", "posts"] } }"#;
    project(steps).run(&[]).exits(0).says("nobody was left after 0.000s");
}

#[test]
fn the_seed_decides_a_fight_and_the_frame_rate_does_not() {
    let hash = |seed, keys| {
        let steps = format!(
            r#"{{ spawn = "orc", as = "x", count = 9 }}, {{ spawn = "orc", as = "y", count = 9 }},
            {{ fight = {{ x = "x", y = "y" }}{keys} }}"#
        );
        project(&steps).run(&["--json", "--verify", "--seed", seed]).exits(0).hash()
    };
    assert_eq!(hash("1", ""), hash("1", ", fps = 144"));
    assert_ne!(hash("1", ""), hash("2", ""));
}

#[test]
fn rotations_follow_the_rules_through_travel_and_rollback() {
    let project = project(
        r#"
        { checkpoint = "home" }, { travel = true, rules = "peace.toml" },
        { spawn = "orc", as = "b" }, { spawn = "orc", as = "c" },
        { fight = { b = "b", c = "c" } }, { expect = "events(damaged)", is = 0 },
        { rollback = "home" }, { fight = { a = "a", posts = "posts" } }, { expect = "won(a)" },
        "#,
    );
    project.write("peace.toml", "templates.orc = {}");
    project.run(&[]).exits(0);
}

#[test]
fn a_mistaken_fight_is_refused_with_its_cause() {
    for (steps, cause) in [
        (r#"{ fight = ["a", "posts"] }"#, "a table of 2 to 100 teams"),
        (r#"{ fight = { x = "a" } }"#, "a table of 2 to 100 teams"),
        (r#"{ fight = { x = "a", y = "post" } }"#, "`posts`"),
        (r#"{ fight = { x = "a", y = [] } }"#, "needs a member"),
        (r#"{ fight = { x = "a", y = ["posts", "a"] } }"#, "in this fight already"),
        (r#"{ fight = { x = "a", y = "posts" }, limit = 0 }"#, "above zero"),
        (r#"{ fight = { x = "a", y = "posts" }, fps = 0 }"#, "`fps` must be"),
        (r#"{ fight = { x = "a", y = "posts" }, limt = 5 }"#, "`limit`"),
        (r#"{ pause = true }, { fight = { x = "a", y = "posts" } }"#, "paused or held"),
        (r#"{ expect = "fight_time < 5" }"#, "no `fight` step comes before"),
        (r#"{ fight = { orcs = "a", y = "posts" } }, { expect = "won(orc)" }"#, "`orcs`"),
    ] {
        project(steps).run(&[]).exits(2).says(cause).says("main.toml:11:");
    }
}

#[test]
fn check_finds_a_mistake_in_a_rotation() {
    let project = Project::new(&RULES.replace(r#"use = "strike""#, r#"use = "strik""#));
    project.massforge(&["check", "main.toml"]).exits(2).says("main.toml:5:").says("`strike`");
}

#[test]
fn a_mirror_match_is_even_in_sim_whichever_was_spawned_first() {
    let project = Project::new(
        r#"
        attributes.health = { default = 100, lethal = true }
        effects.aura = { duration = "infinite", period = "1s", on_pulse = [{ damage = 30, on = "area:enemies" }] }
        templates.unit.effects = ["aura"]
        scenario.steps = [{ spawn = "unit", as = "a" }, { spawn = "unit", as = "b" }, { fight = { red = "a", blue = "b" } }]
        "#,
    );
    let result = project.massforge(&["sim", "main.toml", "--json", "--runs", "400"]).exits(0);
    let result: serde_json::Value = serde_json::from_str(&result.stdout).unwrap();
    let figures = result["variants"][0]["figures"].as_array().unwrap();
    let rates =
        figures.iter().filter(|it| it["measure"] == "win_rate").map(|it| it["mean"].as_f64());
    assert_eq!(rates.filter(|rate| (0.4..0.6).contains(&rate.unwrap())).count(), 2);
}
