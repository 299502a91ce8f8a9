//! A line's `chance` is rolled once for each opportunity.

use crate::support::Arena;

/// Asserts that a line is used about a quarter as often with `chance = 0.25` as without.
fn assert_quartered(ability: &str, line: &str, opportunities: usize) {
    let mut arena = Arena::new(&format!(
        r#"
        cooldown_groups.global = "1500ms"
        effects.din = {{ duration = "infinite", period = "1170ms", on_pulse = [{{ add_tag = "noise" }}, {{ reduce_cooldown = "idle", amount = 1 }}] }}
        abilities = {{ idle = {{}}, act = {{ {ability} }} }}
        [templates.hero]
        abilities = ["act"]
        effects = ["din"]
        regen = [{{ attribute = "gauge", per_second = 50 }}]
        rotation = [{{ use = "act", {line} }}]
        [attributes.gauge]
        max = 100
        "#
    ));
    let (uses, expected) =
        (arena.script("dummy", 3_000_000).matches("act").count(), opportunities / 4);
    // Four standard deviations.
    assert!(
        uses.abs_diff(expected).pow(2) < 3 * opportunities,
        "{ability}: {uses}, not {expected}"
    );
}

#[test]
fn a_miss_lasts_as_long_as_the_use_would_have_kept_the_line_waiting() {
    for (ability, opportunities) in [
        ("cooldown = '3s'", 1000),
        ("groups = ['global']", 2000),
        ("cast = '2s', channel = '1s'", 1000),
        ("cast = '2s', cooldown = '3s'", 600),
        ("cast = '2s', cooldown = '3s', commit = 'start'", 1000),
        // A use leaves a second charge, which is an opportunity too.
        ("charges = 2, recharge = '3s'", 1333),
        ("cost = { gauge = 100 }", 1500),
        ("", 30_000),
    ] {
        assert_quartered(ability, "chance = 0.25", opportunities);
    }
}

#[test]
fn an_abilitys_own_roll_is_made_once_for_each_opportunity_too() {
    assert_quartered("cooldown = '3s', usable_when = 'chance(0.25)'", "", 1000);
    assert_quartered("cooldown = '3s', usable_when = 'chance(0.5)'", "chance = 0.5", 1000);
}

#[test]
fn a_miss_leaves_the_turn_to_the_next_line() {
    let mut arena = Arena::new(
        r#"
        cooldown_groups.global = "1s"
        abilities = { rare = { groups = ["global"] }, usual = { groups = ["global"] } }
        templates.hero.abilities = ["rare", "usual"]
        templates.hero.rotation = [{ use = "rare", chance = 0.25 }, { use = "usual" }]
        "#,
    );
    let script = arena.script("dummy", 2_000_000);
    let [rare, usual] = ["rare", "usual"].map(|name| script.matches(name).count());
    assert!((430..570).contains(&rare) && rare + usual == 2000, "{rare} {usual}");
}

#[test]
fn there_is_no_roll_until_the_line_could_be_used() {
    let mut arena = Arena::new(
        r#"
        effects.daze = { duration = "777ms", tags = ["stunned"] }
        abilities.jab = { cooldown = "1h", blocked_by = ["stunned"] }
        templates.hero = { abilities = ["jab"], effects = ["daze"], rotation = [{ use = "jab", chance = 0.5 }] }
        "#,
    );
    let teams = [arena.spawn("hero", 1000), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    let uses = arena.uses(&mut fight, 60_000);
    assert!((430..570).contains(&uses.len()) && uses.iter().all(|used| used.millis == 777));
}
