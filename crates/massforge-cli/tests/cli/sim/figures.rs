//! The figures of fights, units and effects, against fights whose answers can be worked out.

use serde_json::{Value, json};

use super::{figure, sim, variants, words};
use crate::support::Project;

/// Some keys of each item of a list, as a line for each.
fn lines(list: &Value, keys: &str) -> Vec<String> {
    let line = |item: &Value| {
        let cell = |key| {
            let figures = item["figures"].as_array().into_iter().flatten();
            let value = figures
                .into_iter()
                .find(|it| it["measure"] == key)
                .map_or(&item[key], |it| &it["mean"]);
            // Fighters that act together are a fraction of a microsecond apart.
            value.as_f64().map_or(value.to_string().replace('"', ""), |it| {
                ((it * 1e3).round() / 1e3).to_string()
            })
        };
        Vec::from_iter(keys.split(' ').map(cell)).join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

fn only_variant(rules: &str) -> Value {
    variants(&Project::new(rules), &["--runs", "2"]).remove(0)
}

#[test]
fn every_loss_and_gain_is_in_one_share() {
    let found = only_variant(
        r#"
        attributes.health = { default = 100, max = "limit", lethal = true }
        attributes.limit = { default = 100 }
        effects.wither = { duration = "1h", modifiers = [{ attribute = "limit", add = -50 }] }
        abilities.drain = { targeting = "other", cooldown = "1h", on_execute = [{ add = "health", amount = -30 }, { damage = 30 }, { add = "health", amount = -7, on = "owner" }] }
        abilities.tease = { targeting = "other", cast = "5s", cooldown = "1h", on_execute = [{ heal = 2 }, { apply = "wither" }] }
        templates.troll = { regen = [{ attribute = "health", per_second = 3 }] }
        templates.witch = { regen = [{ attribute = "health", per_second = -1 }], abilities = ["drain", "tease"], rotation = [{ use = "drain" }, { use = "tease" }] }
        scenario.steps = [{ spawn = "troll", as = "t" }, { spawn = "witch", as = "w" }, { fight = { trolls = "t", witches = "w" }, limit = "10s" }]"#,
    );
    // The troll goes from 100 to 40, regains 15, is given 2, and is cut down to its new maximum.
    let expected = [
        "trolls regeneration null 0 15 0 0",
        "trolls ability tease 0 0 0 2",
        "witches ability drain 60 0 7 0",
        "witches ability tease 7 0 0 0",
        "witches regeneration null 0 0 10 0",
    ];
    assert_eq!(
        lines(&found["shares"], "team kind name damage healing other_losses other_gains"),
        expected
    );
    assert_eq!(
        lines(&found["units"], "name damage_dealt damage_taken healing_taken"),
        ["t 0 67 17", "w 67 17 0"]
    );
}

#[test]
fn units_and_effects_have_figures_of_their_own() {
    let rules = r#"
        attributes.health = { default = 100, max = 100, lethal = true }
        effects.ward = { duration = "1h", shield = { amount = 30 } }
        effects.bark = { duration = "1h", shield = { amount = 25 } }
        effects.daze = { duration = "1.5s" }
        abilities.club = { targeting = "other", cast = "2s", on_execute = [{ damage = 40 }, { apply = "daze" }] }
        templates.ogre = { abilities = ["club"], rotation = [{ use = "club", on = "first_enemy" }] }
        templates.elf = { effects = ["ward", "bark"] }
        [scenario]
        steps = [
          { spawn = "ogre", as = "Grok" }, { spawn = "elf", as = "scout" }, { spawn = "elf", as = "pair", count = 2 },
          { fight = { ogres = "Grok", elves = ["scout", "pair"] }, limit = "11s" },
        ]"#;
    let found = only_variant(rules);
    let units = ["Grok ogre 1 195 0 1 null", "scout elf 1 0 155 0 8", "pair elf 2 0 40 1 null"];
    let keys = "name template members damage_dealt damage_taken survival time_of_death";
    assert_eq!(lines(&found["units"], keys), units);
    assert_eq!(found["units"][0]["attributes"], json!({ "health": 100.0 }));
    let effects = [
        "scout bark 0.5 25",
        "scout daze 0.563 0",
        "scout ward 0.25 30",
        "pair bark 1 10",
        "pair daze 0.045 0",
        "pair ward 0.955 30",
    ];
    let found = lines(&found["effects"], "unit name uptime absorbed");
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.replace("0.562", "0.563"))), effects);
    let by_template = &variants(&Project::new(rules), &words("--runs 2 --units template"))[0];
    assert_eq!(lines(&by_template["units"], keys)[1], "elf elf 3 0 195 0.667 8");
}

#[test]
fn each_fight_has_its_figures_and_its_count_of_runs() {
    let project = Project::new(
        r#"
        attributes.health = { default = 100, lethal = true }
        abilities.gamble = { targeting = "other", cast = "1s", on_execute = [{ damage = 100, when = "chance(0.4)" }] }
        abilities.hit = { targeting = "other", cast = "1.5s", on_execute = [{ damage = 100 }] }
        templates.hero = { abilities = ["gamble"], rotation = [{ use = "gamble" }] }
        templates.orc = { abilities = ["hit"], rotation = [{ use = "hit" }] }
        [scenario]
        steps = [
          { spawn = "hero", as = "h" },
          { repeat = 2, steps = [{ spawn = "orc", as = "o" }, { fight = { hero = "h", room = "o" } }] },
        ]"#,
    );
    let last = &variants(&project, &["--runs", "200"])[0];
    let first = &last["earlier_fights"][0];
    let wins = figure(first, Some("hero"), "time_to_kill")["runs"].as_u64().unwrap();
    assert!((60..100).contains(&wins) && first["fought"] == 200 && last["fought"] == wins);
    assert_eq!(figure(last, Some("room"), "win_rate")["runs"], wins);
    assert_eq!(figure(last, Some("room"), "time_to_kill")["lowest"]["value"], 1.5);
    assert_eq!(figure(last, None, "warning_rate")["runs"], 200);
    assert!(sim(&project, &["--runs", "200"]).contains(&format!("fought in {wins} of 200 runs")));
}

#[test]
fn refusals_are_counted_by_reason() {
    let project = Project::new(
        r#"
        attributes.health = { default = 100, lethal = true }
        effects.stun = { duration = "2.5s", tags = ["stunned"], blocked_by = ["stunned"] }
        abilities.bash = { targeting = "other", cooldown = "1s", on_execute = [{ apply = "stun" }] }
        templates.hero = { abilities = ["bash"], rotation = [{ use = "bash" }] }
        [scenario]
        steps = [
          { spawn = "hero", as = "a" }, { spawn = "dummy", as = "b" },
          { fight = { red = "a", blue = "b" }, limit = "8.5s" },
          { use = "bash", by = "a", on = "b" }, { use = "bash", by = "a", on = "b", outcome = "cooldown" },
        ]
        [templates.dummy]"#,
    );
    let found = &variants(&project, &["--runs", "2"])[0];
    assert_eq!(
        lines(&found["refusals"], "name reason per_run share"),
        ["stun blocked 6 0.667", "bash cooldown 1 null"]
    );
    assert!(sim(&project, &["--runs", "2"]).contains("66.7%"));
}

/// More luck adds slow wins, while more haste speeds up those that both variants have.
#[test]
fn a_verdict_agrees_with_the_means_beside_it() {
    let project = Project::new(
        r#"
        attributes = { health = { default = 100, lethal = true }, edge = {} }
        abilities.shoot = { targeting = "other", cast = "random(2, 12) - source.edge / 10", on_execute = [{ damage = 100 }] }
        abilities.smite = { targeting = "other", cast = "5 + source.edge", on_execute = [{ damage = 100 }] }
        templates.gunner = { abilities = ["shoot"], rotation = [{ use = "shoot" }] }
        templates.cleric = { abilities = ["smite"], rotation = [{ use = "smite" }] }
        scenario.steps = [{ spawn = "gunner", as = "a" }, { spawn = "cleric", as = "b" }, { fight = { red = "a", blue = "b" } }]"#,
    );
    let found = variants(&project, &words("--runs 150 --vary attributes.edge.default=0,5"));
    let [before, after] = [0, 1].map(|it| figure(&found[it], Some("red"), "time_to_kill"));
    let [before, now, change] =
        [before, after, &after["change"]].map(|it| it["mean"].as_f64().unwrap());
    assert!(
        change > 1.0
            && (now - before - change).abs() < 1e-5
            && after["change"]["exceeds_noise"] == true
    );
}

#[test]
fn summons_count_for_their_team_and_their_template() {
    let found = only_variant(
        r#"
        attributes.health = { default = 100, lethal = true }
        effects.burn = { duration = "infinite", period = "1s", on_pulse = [{ damage = 2, on = "area:enemies" }] }
        abilities.call = { cast = "2.5s", on_execute = [{ summon = "imp", count = 2 }] }
        templates.imp = { effects = ["burn"] }
        templates.warlock = { abilities = ["call"], rotation = [{ use = "call" }] }
        templates.dummy = {}
        scenario.steps = [{ spawn = "warlock", as = "w" }, { spawn = "dummy", as = "d" }, { fight = { red = "w", blue = "d" }, limit = "6.2s" }]"#,
    );
    // The first two imps burn three times each, and the next two once.
    let units = ["red w 1 0 0", "red imp 4 16 0", "blue d 1 0 16"];
    assert_eq!(lines(&found["units"], "team name members damage_dealt damage_taken"), units);
    assert_eq!(lines(&found["effects"], "unit name uptime"), ["imp burn 1"]);
    assert_eq!(figure(&found, Some("red"), "damage_per_second")["mean"], 2.580645);
}

#[test]
fn settings_reach_params_and_take_lists() {
    let project = Project::new(
        r#"
        params.toll = 1
        attributes.health = { default = 100, lethal = true }
        effects.tax = { params = { rate = 2 }, duration = 9, on_apply = [{ damage = "param.toll * param.rate" }] }
        effects.levy = { extends = "tax" }
        templates.serf = { effects = ["tax"] }
        scenario.steps = [{ spawn = "serf", as = "a" }]"#,
    );
    let options = r#"--runs 2 --measure lost=(100-a.health)/param.toll --set params.toll=5
        --vary templates.serf.effects=[],["tax","levy"] --vary effects.levy.params.rate=3,4"#;
    let found = variants(&project, &words(options));
    assert_eq!(
        json!(Vec::from_iter(found.iter().map(|it| &figure(it, None, "lost")["mean"]))),
        json!([0.0, 0.0, 5.0, 6.0])
    );
    let options = r#"--runs 2 --measure left=a.health --set templates.serf.effects=["levy"] --for left --weights effects.levy.params.rate=+2"#;
    assert_eq!(super::findings(&project, &words(options))["weights"][0]["per_unit"], -1.0);
}
