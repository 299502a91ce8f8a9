//! `--report` records what happened, stays small, and never changes the play.

pub mod browser;
mod limits;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{CRATE, Project, massforge, scenarios_in};

const DUEL: &str = include_str!("duel.toml");

struct Page {
    html: String,
    data: Value,
}

impl Page {
    fn of(project: &Project, status: i32) -> Self {
        project.run(&["--json", "--report", "out.html"]).exits(status);
        Self::read(&project.path().join("out.html"))
    }

    fn read(path: &Path) -> Self {
        let html = fs::read_to_string(path).unwrap();
        let (_, rest) = html.split_once(r#"type="application/json">"#).unwrap();
        let data = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
        Self { html, data }
    }

    fn list(&self, key: &str) -> &[Value] {
        self.data[key].as_array().unwrap()
    }

    fn text(&self, index: &Value) -> &str {
        index.as_u64().map_or("", |index| self.data["names"][index as usize].as_str().unwrap())
    }

    fn find(&self, list: &str, key: &str, name: &str) -> &Value {
        let found = self.list(list).iter().find(|item| self.text(&item[key]) == name);
        found.unwrap_or_else(|| panic!("no {name} in {list}"))
    }

    fn lane(&self, name: &str) -> &Value {
        self.find("lanes", "name", name)
    }

    fn curve(&self, lane: &str, attribute: &str) -> &Value {
        let mut curves = self.lane(lane)["curves"].as_array().unwrap().iter();
        &curves.find(|curve| self.text(&curve[0]) == attribute).unwrap()[1]
    }

    /// The start and end of each of a lane's casts, effects or deaths.
    fn spans(&self, lane: &str, kind: &str) -> Value {
        let spans = self.lane(lane)[kind].as_array().unwrap().iter();
        spans.map(|span| json!([span["start"], span["end"]])).collect()
    }
}

#[test]
fn lanes_hold_casts_stacks_pulses_and_deaths() {
    let page = Page::of(&Project::new(DUEL), 1);
    assert_eq!(page.spans("mira", "casts"), json!([[0.0, 0.0], [0.0, 1.0], [1.0, 2.0]]));
    assert_eq!(page.spans("orc", "effects"), json!([[1.0, 5.0]]));
    assert_eq!(page.spans("orc", "deaths"), json!([[5.0, 20.0]]));
    let poison = &page.lane("orc")["effects"][0];
    assert_eq!(poison["stacks"], json!([[1.0, 1], [2.0, 2]]));
    assert_eq!((&poison["pulses"], &poison["ending"]), (&json!([3.0, 5.0]), &json!("died")));
    assert!(page.html.contains("1 of 2 checks failed") && !page.html.contains("leaves out</h2>"));
}

#[test]
fn totals_are_exact_and_credit_the_ability_behind_an_instant_effect() {
    let page = Page::of(&Project::new(DUEL), 1);
    for (origin, amount) in [("bolt", 80.0), ("poison", 20.0), ("", 10.0)] {
        assert_eq!(page.find("damage", "origin", origin)["amount"], amount, "{origin}");
    }
    let mend = page.find("healing", "origin", "mend");
    assert_eq!((&mend["amount"], &mend["excess"]), (&json!(10.0), &json!(20.0)));
    let uptime = page.find("uptime", "effect", "poison");
    assert_eq!((&uptime["share"], &uptime["stacks"]), (&json!(0.8), &json!(1.75)));
}

#[test]
fn a_fight_has_figures_of_its_own() {
    let project = Project::new(
        r#"attributes.health = { default = 100, lethal = true }
        effects.glow = { duration = "12s" }
        abilities.hit = { targeting = "other", cooldown = "1s", on_execute = [{ damage = 20 }] }
        templates.orc = { abilities = ["hit"], rotation = [{ use = "hit" }] }
        templates.post = { attributes = { health = 120 }, effects = ["glow"] }
        [scenario]
        steps = [{ spawn = "orc", as = "a" }, { spawn = "post", as = "b" },
            { use = "hit", by = "a", on = "b" }, { advance = "10s" }, { fight = { x = "a", y = "b" } }]"#,
    );
    let page = Page::of(&project, 0);
    let figures = |list, key| {
        page.list(list).iter().map(|row| json!([row["fights"], row[key]])).collect::<Value>()
    };
    assert_eq!(page.data["fight"], json!([10.0, 14.0]));
    assert_eq!(figures("damage", "amount"), json!([[true, 100.0], [false, 20.0]]));
    assert_eq!(figures("uptime", "share")[1], json!([true, 0.5]));
}

#[test]
fn a_curve_follows_regeneration_through_one_long_advance() {
    let page = Page::of(&Project::new(DUEL), 1);
    let points = page.curve("mira", "mana").as_array().unwrap();
    for point in [[1.0, 50.0], [1.0, 30.0], [2.0, 35.0], [2.0, 15.0], [9.0, 50.0], [20.0, 50.0]] {
        assert!(points.contains(&json!(point)), "no {point:?} in {points:?}");
    }
}

#[test]
fn an_advance_that_runs_out_of_budget_is_not_cut() {
    let project = Project::new(&format!("limits.advance_budget = 2\n{DUEL}"));
    let plain = project.run(&["--json"]).says("ran out of budget");
    assert_eq!(project.run(&["--json", "--report", "out.html"]).stdout, plain.stdout);
    assert!(Page::of(&project, 1).html.contains("regeneration is a straight line"));
}

#[test]
fn no_case_plays_differently_with_a_report() {
    let project = Project::new("");
    for case in scenarios_in(&Path::new(CRATE).join("tests/cases")) {
        let run = ["run", case.to_str().unwrap(), "--json"];
        let plain = project.massforge(&run);
        let reported = project.massforge(&[&run[..], &["--report", "out.html"]].concat());
        assert_eq!((plain.status, plain.stdout), (reported.status, reported.stdout), "{case:?}");
    }
}

#[test]
fn lanes_go_on_through_a_reload_a_rollback_and_a_travel() {
    let project = Project::with_steps(
        r#"{ spawn = "orc", as = "a" }, { apply = "poison", on = "a" }, { advance = "1s" },
        { reload = true }, { checkpoint = "c" }, { save = "a", as = "s" }, { advance = "1s" },
        { damage = 500, on = "a" }, { advance = "1s" }, { rollback = "c" }, { advance = "3s" },
        { travel = true }, { advance = "1s" }, { spawn = "orc", as = "a" },
        { restore = "s", on = "a" }, { advance = "3s" }"#,
    );
    let page = Page::of(&project, 0);
    assert_eq!((page.list("lanes").len(), page.list("marks").len()), (1, 3));
    assert_eq!(page.spans("a", "effects"), json!([[0.0, 2.0], [3.0, 5.0], [7.0, 9.0]]));
    assert_eq!(page.spans("a", "deaths"), json!([[2.0, 3.0]]));
    let health = page.curve("a", "health").as_array().unwrap();
    for point in [json!([3.0, 90.0]), json!([6.0, null]), json!([7.0, 90.0]), json!([10.0, 70.0])] {
        assert!(health.contains(&point), "no {point} in {health:?}");
    }
}

#[test]
fn a_loaded_world_is_reported_from_where_it_stood() {
    let project = Project::with_steps(
        r#"{ spawn = "orc", as = "a" }, { apply = "poison", on = "a" }, { advance = "1s" }"#,
    );
    project.run(&["--save", "a.save"]).exits(0);
    project.write("main.toml", crate::support::scenario(r#"{ advance = "5s" }"#));
    project.run(&["--load", "a.save", "--report", "out.html"]).exits(0);
    let page = Page::read(&project.path().join("out.html"));
    assert_eq!(page.spans("a", "effects"), json!([[0.0, 2.0]]));
}

#[test]
fn names_stay_text() {
    let page = Page::of(&Project::new(DUEL), 1);
    page.lane("<!--<script>'\\&amp;");
    let count = |text| page.html.matches(text).count();
    assert_eq!(["<script", "</script", "<!--", "<img"].map(count), [2, 2, 0, 0]);
}

#[cfg(unix)]
#[test]
fn a_file_name_stays_text() {
    let project = Project::new("");
    project.write("<img>.toml", DUEL);
    project.massforge(&["run", "<img>.toml", "--report", "out.html"]).exits(1);
    let html = Page::read(&project.path().join("out.html")).html;
    assert!(html.contains("<title>&lt;img&gt;.toml") && !html.contains("<img"));
}

#[test]
fn a_bad_destination_is_refused_before_the_play() {
    let project = Project::new(DUEL);
    project.write("index.html", "<!DOCTYPE html><html><title>Notes on massforge</title>");
    for (path, cause) in [
        ("main.toml", "it exists"),
        ("index.html", "only a massforge report"),
        ("no/a.html", "its folder"),
        (".", "a folder"),
    ] {
        let printed = massforge(project.path(), &["run", "main.toml", "--report", path]);
        assert_eq!(printed.exits(2).says(cause).stdout, "");
    }
    assert_eq!(fs::read_to_string(project.path().join("main.toml")).unwrap(), DUEL);
}

const SKIRMISH: &str = r#"
attributes = { health = { default = 1000, lethal = true }, power = {}, unused = {} }
effects.poison = { duration = "1min", stacking = { limit = 2, at_limit = "deny" } }
abilities.spray = { targeting = "other", cooldown = "1s", on_execute = [{ apply = "poison" }] }
templates.hero = { abilities = ["spray"], rotation = [{ use = "spray" }] }
templates.post.attributes = { power = 3 }
[scenario]
steps = [{ spawn = "hero", as = "a" }, { spawn = "post", as = "b" }, { spawn = "post", as = "crowd", count = 40 },
    { use = "spray", by = "b", on = "a" }, { fight = { blue = "b", "<red>" = ["a", "crowd"] }, limit = "4.5s" }]"#;

#[test]
fn refusals_are_counted_by_their_reasons() {
    let page = Page::of(&Project::new(SKIRMISH), 0);
    let figures = |origin| {
        let row = page.find("refusals", "origin", origin);
        json!([page.text(&row["party"]), row["fights"], row["accepted"], row["refused"]])
    };
    assert_eq!(figures("poison"), json!(["b", true, 2, {"stack_limit": 3}]));
    assert_eq!(figures("spray"), json!(["b", false, 0, {"not_granted": 1}]));
}

#[test]
fn teams_are_shown_with_their_values_and_colours_under_the_settings() {
    let project = Project::new(SKIRMISH);
    project.run(&["--report", "out.html", "--set", "templates.post.attributes.power=7.5"]).exits(0);
    let page = Page::read(&project.path().join("out.html"));
    let (_, teams) = page.html.split_once(r#"id="teams""#).unwrap();
    let (teams, _) = teams.split_once("</section>").unwrap();
    for text in ["&lt;red&gt;</b> had 41 alive", " ×40 post", ">7.5<", ">1,000<", ">spray<"] {
        assert!(teams.contains(text), "no {text} in {teams}");
    }
    assert!(!teams.contains("unused"));
    assert!(page.html.contains("<code>templates.post.attributes.power=7.5</code>"));
    assert_eq!(["a", "crowd", "b"].map(|name| &page.lane(name)["team"]), ["c8", "c8", "c0"]);
}
