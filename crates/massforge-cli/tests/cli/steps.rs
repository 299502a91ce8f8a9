//! What steps and scenario formulas mean, where the cases do not show it.

use crate::support::Project;

#[track_caller]
fn holds(steps: &str) {
    Project::with_steps(steps).run(&["--verify"]).exits(0).says("✓");
}

#[test]
fn a_crowd_takes_its_turns_and_answers_with_the_first_refusal() {
    holds(
        r#"
        { spawn = "orc", as = "pack", count = 3 }, { spawn = "orc", as = "a" },
        { use = "bolt", by = "pack", on = "a", inputs = { level = "living(pack) + 1" }, outcome = "ok" },
        { expect = "a.health", is = 88 },
        { damage = 100, on = "pack", when = "events(damaged) == 3" },
        { damage = 1, on = "pack", outcome = "dead" },
        { damage = 1, on = "area:pack", outcome = "ok" },
        { expect = "events(refused)", is = 3 },
        { expect = "events(died, pack) - events(died, a)", is = 3 },
        "#,
    );
}

#[test]
fn a_scenario_needs_no_declaration_for_its_tags() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { add_tag = "mood.sour", on = "a", count = 2 }, { cue = "fx.boo" },
        { expect = "tag(a, 'mood') + events(cue)", is = 3 },
        { expect = "events(tag_changed)", is = 2 },
        "#,
    );
}

#[test]
fn event_counts_outlive_reloads_rollbacks_and_travel() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { damage = 1, on = "a" }, { reload = true },
        { checkpoint = "c" }, { damage = 1, on = "a" }, { rollback = "c" }, { damage = 1, on = "a" },
        { expect = "a.health", is = 98 },
        { travel = true }, { spawn = "orc", as = "b" }, { reload = true },
        { expect = "events(damaged) * 10 + events(damaged, a)", is = 33 },
        { expect = "exists(a) + events(damaged, b)", is = 0 },
        "#,
    );
}

#[test]
fn names_follow_a_rollback_to_before_a_reload_or_travel() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { checkpoint = "c" }, { damage = 1, on = "a" }, { reload = true },
        { spawn = "orc", as = "late" }, { rollback = "c" },
        { expect = "a.health + exists(late)", is = 100 },
        { damage = 5, on = "a" }, { expect = "events(damaged, a)", is = 2 },
        { reload = true }, { travel = true }, { spawn = "orc", as = "abroad" }, { rollback = "c" },
        { damage = 2, on = "a", outcome = "ok" }, { expect = "a.health + exists(abroad)", is = 98 },
        "#,
    );
}

#[test]
fn a_stale_name_stays_stale_through_a_reload() {
    holds(
        r#"
        { spawn = "orc", as = "old" }, { spawn = "orc", as = "b" }, { apply = "poison", on = "b", by = "old" },
        { despawn = "old" }, { spawn = "orc", as = "new" }, { reload = true }, { advance = 3 },
        { damage = 1, on = "old", outcome = "stale" }, { expect = "new.health", is = 100 },
        "#,
    );
}

#[test]
fn names_follow_rollbacks_to_and_fro_across_a_reload() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { checkpoint = "first" }, { spawn = "orc", as = "b" },
        { checkpoint = "second" }, { reload = true }, { checkpoint = "reloaded" },
        { rollback = "first" }, { expect = "exists(a) * 10 + exists(b)", is = 10 },
        { rollback = "reloaded" }, { expect = "exists(a) * 10 + exists(b)", is = 11 },
        { rollback = "first" }, { rollback = "second" }, { expect = "exists(a) * 10 + exists(b)", is = 11 },
        "#,
    );
}

#[test]
fn a_rollback_undoes_a_fight() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { spawn = "orc", as = "b" }, { checkpoint = "peace" },
        { fight = { x = "a", y = "b" }, limit = "3s" }, { checkpoint = "truce" },
        { damage = 100, on = "b" }, { fight = { p = "a", q = "b" } }, { expect = "won(p)" },
        { rollback = "truce" }, { expect = "fight_time + won(x)", is = 3 },
        { rollback = "peace" }, { expect = "fight_time", is = 0 },
        "#,
    );
}

#[test]
fn a_name_given_after_a_checkpoint_is_stale_after_the_rollback() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { checkpoint = "c" },
        { spawn = "orc", as = "late" }, { spawn = "orc", as = "a" }, { damage = 1, on = "late" },
        { rollback = "c" }, { spawn = "orc", as = "new", count = 2 },
        { expect = "exists(late) + exists(a) + events(damaged, new)", is = 0 },
        { damage = 5, on = "late", outcome = "stale" },
        { expect = "sum(new.health) + events(damaged, late)", is = 201 },
        "#,
    );
}

#[test]
fn time_that_a_hold_banked_is_no_part_of_a_fight() {
    holds(
        r#"
        { spawn = "orc", as = "a" }, { spawn = "orc", as = "b" },
        { hold = true }, { advance = 100 }, { hold = false },
        { fight = { x = "a", y = "b" }, limit = "3s" },
        { expect = "fight_time", is = 3 }, { expect = "time", is = 103 },
        "#,
    );
}

#[test]
fn a_reload_takes_other_rules_and_retunes_only_if_it_is_asked_to() {
    let project = Project::new("");
    let rules = |speed| format!("attributes.speed.default = {speed}\ntemplates.orc = {{}}\n");
    project.write("v2.toml", rules(7));
    let play = |step: &str, speed: u32| {
        let steps = format!(
            "{{ spawn = 'orc', as = 'a' }}, {{ checkpoint = 'c' }}, {{ reload = true, {step} }},
            {{ expect = 'a.speed', is = {speed} }}, {{ rollback = 'c' }}, {{ expect = 'a.speed', is = 5 }}"
        );
        project.write("v1.toml", format!("{}scenario.steps = [{steps}]", rules(5)));
        project.massforge(&["run", "v1.toml", "--verify"])
    };
    play("rules = 'v2.toml'", 5).exits(0);
    play("rules = 'v2.toml', retune = true", 7).exits(0);
    play("edits = ['attributes.speed.max=3']", 3).exits(0).says("dropped or clipped");
    play("retune = true", 5).exits(2).says("one of `rules` and `edits`");
    play("edits = ['attributes.sped.max=3']", 5).exits(2).says("unknown key `sped`");
    play("edits = ['attributes.speed.default=fast']", 5).exits(2).says("with these edits");
}
