//! Loops, triggered uses, auras and summons as steps, and in the log and the report.

use crate::support::Project;

const RULES: &str = r#"
attributes.health = { default = 100, lethal = true }
clocks.turns.rate = 0
abilities.jab = { targeting = "other", charges = 2, recharge = "1min", on_execute = [{ damage = 10 }] }
abilities.nova = { targeting = "other", cast = "3s", on_execute = [{ damage = 1 }] }
effects.cheer.duration = "infinite"
effects.song = { duration = "infinite", aura = { effect = "cheer", area = "choir" } }
effects.bond = { duration = "infinite", on_apply = [{ summon = "wolf", by = "owner" }] }
templates = { orc.abilities = ["jab"], wolf = {}, ranger.effects = ["bond"] }
"#;

fn project(steps: &str) -> Project {
    Project::new(&format!("{RULES}[scenario]\nsteps = [{steps}]"))
}

#[track_caller]
fn holds(steps: &str) {
    project(steps).run(&["--verify"]).exits(0).says("✓");
}

#[test]
fn a_repeated_step_answers_with_its_first_refusal() {
    holds(
        r#"{ spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }, { spawn = "orc", as = "pack", count = 3 },
        { use = "jab", by = "a", on = "b", times = 3, outcome = "no_charges" }, { expect = "b.health", is = 80 },
        { use = "nova", by = "pack", on = "b", triggered = true, outcome = "ok" }, { expect = "b.health", is = 77 },
        { damage = "index + 1", on = "a", times = 4, outcome = "ok" }, { expect = "a.health", is = 90 },
        { damage = 50, on = "a", times = 3, outcome = "dead" }"#,
    );
}

#[test]
fn lists_and_areas_are_steps() {
    holds(
        r#"{ spawn = "orc", as = "a" }, { spawn = "orc", as = "pack", count = 3 },
        { do = [{ damage = 1 }, { damage = 2, on = "a" }], on = "pack" }, { expect = "a.health", is = 94 },
        { pick = [{ actions = [{ damage = 4, on = "a" }] }], queued = true }, { flush = true },
        { damage = 10, on = "area:pack", take = 2, order = "random" },
        { expect = "a.health + sum(pack.health)", is = 367 }"#,
    );
}

#[test]
fn an_aura_reads_its_members_when_it_is_refreshed() {
    holds(
        r#"{ spawn = "orc", as = "bard" }, { apply = "song", on = "bard" }, { spawn = "orc", as = "choir" },
        { expect = "stacks(choir, cheer)", is = 0 }, { refresh_auras = "bard", outcome = "ok" },
        { expect = "stacks(choir, cheer)", is = 1 },
        { despawn = "bard" }, { refresh_auras = "bard", outcome = "stale" }"#,
    );
}

#[test]
fn a_name_for_summons_lasts_through_a_rollback_that_they_outlive() {
    holds(
        r#"{ spawn = "orc", as = "a" }, { summon = "wolf", by = "a", count = 2 }, { checkpoint = "c" },
        { summon = "wolf", by = "a" }, { summons_of = "a", as = "pets" },
        { damage = 5, on = "summons", by = "a" }, { expect = "sum(pets.health)", is = 285 },
        { rollback = "c" }, { spawn = "orc" }, { expect = "living(pets)", is = 2 }"#,
    );
}

#[test]
fn summons_are_named_for_their_owners() {
    let project = project(
        r#"{ spawn = "ranger", as = "pair", count = 2 }, { spawn = "orc", as = "a" },
        { summon = "wolf", by = "a", count = 2 }, { damage = 5, on = "summons", by = "a" },
        { dismiss = true, on = "summons", by = "a", take = 1 }, { flush = true }, { damage = 1, on = "pair" },
        { fight = { red = "a", blue = "pair" }, limit = 1 }"#,
    );
    let printed = project.run(&["--report", "out.html"]).exits(0);
    let printed = printed.says("pair's wolf[2] is summoned by pair[2]").says("a's wolf     leaves");
    printed.says("a's wolf[2]  takes 5").says("pair[2]      takes 1");
    let page = std::fs::read_to_string(project.path().join("out.html")).unwrap();
    assert!(page.contains("a's wolf[2]"));
    assert_eq!([r#""team":"c8""#, r#""team":"c0""#].map(|it| page.matches(it).count()), [3, 4]);
}

#[test]
fn a_step_that_cannot_mean_anything_is_refused() {
    for (step, cause) in [
        (r#"{ damage = 1, on = "a", take = 1 }"#, r#"write `on = "area:a"`"#),
        (r#"{ summon = "wolf" }"#, "`by` is missing"),
        (r#"{ cancel = true, on = "a" }"#, "`cancel`"),
        (r#"{ do = [{ damage = 1, on = "nobody" }] }"#, "`nobody`"),
        (r#"{ summons_of = "b", as = "pets" }"#, "unknown entity `b`"),
    ] {
        project(&format!(r#"{{ spawn = "orc", as = "a" }}, {step}"#)).run(&[]).exits(2).says(cause);
    }
}

#[test]
fn a_clock_is_known_to_the_steps_of_a_file_with_another_mistake() {
    let steps = r#"{ spawn = "orc", as = "a" }, { advance_clock = "turns", on = "a" }"#;
    let broken =
        Project::new(&format!("{RULES}effects.bad.duration = 'x +'\nscenario.steps = [{steps}]"));
    assert_eq!(broken.run(&["--json"]).exits(2).lines("error").len(), 1);
}
