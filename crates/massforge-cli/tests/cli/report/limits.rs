//! However large or long the play, the page is small, its totals are exact, and it says what it lacks.

use serde_json::json;

use super::Page;
use crate::support::Project;

const MOST_BYTES: usize = 5_000_000;

#[track_caller]
fn is_small_and_admits(page: &Page, omissions: &[&str]) {
    assert!(page.html.len() < MOST_BYTES, "{} bytes", page.html.len());
    for omission in omissions {
        assert!(page.html.contains(omission), "no word of {omission:?}");
    }
}

#[test]
fn a_crowd_is_one_lane() {
    let project = Project::with_steps(
        r#"{ spawn = "orc", as = "horde", count = 5000 }, { apply = "poison", on = "horde" },
        { advance = "4s" }, { damage = 100, on = "horde" }, { despawn = "horde" }"#,
    );
    let page = Page::of(&project, 0);
    is_small_and_admits(&page, &["A crowd is one lane", "even sample", "The log has"]);
    assert_eq!((page.list("lanes").len(), &page.data["deaths"]), (3, &json!(5000)));
    let living = json!([[0.0, 0.0], [0.0, 5000.0], [4.0, 5000.0], [4.0, 0.0]]);
    assert_eq!(page.lane("horde")["living"], living);
    assert!(page.curve("horde", "health").as_array().unwrap().contains(&json!([2.0, 80.0])));
    assert_eq!(page.find("damage", "origin", "poison")["amount"], 150_000.0);
    assert_eq!(page.find("uptime", "effect", "poison")["share"], 0.75);
}

#[test]
fn a_week_that_overflows_every_part_still_fits() {
    let spawn = |number| format!(r#"{{ spawn = "unit", as = "{number}{}" }},"#, "<".repeat(30));
    let spawns: String = (0..60).map(spawn).collect();
    let project = Project::new(&format!(
        r#"attributes.health = {{ default = 1000000000, lethal = true }}
        templates.unit = {{ effects = ["curse"] }}
        [effects.curse]
        duration = "random(1000, 3000)"
        pulses = 1
        on_pulse = [{{ damage = "random(1, 1000)" }}]
        on_expire = [{{ apply = "curse" }}]
        [scenario]
        steps = [{spawns} {{ repeat = 1008, steps = [{{ advance = "10min" }}, {{ expect = "time" }}] }},
            {{ expect = "time", is = 0 }}]"#
    ));
    let page = Page::of(&project, 1);
    let omissions = ["effects only up to", "the log has only", "(others)", "301 of 1,009 checks"];
    is_small_and_admits(&page, &omissions);
    assert_eq!(page.data["duration"], 604_800.0);
    assert_eq!(page.list("checks").last().unwrap()["ok"], false);
}
