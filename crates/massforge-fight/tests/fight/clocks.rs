//! Waking is in world time, whatever a fighter's own clocks do.

use crate::support::Arena;

/// The uses in nine seconds of a hero whose `zap` has these keys, and to whom something is done at 1 s.
fn script(zap: &str, when: &str, action: &str) -> String {
    let mut arena = Arena::new(&format!(
        r#"
        attributes.pace = {{ default = 1 }}
        clocks = {{ default = {{ rate = "pace" }}, turns = {{ rate = 0 }} }}
        effects.timer = {{ duration = "1s", clock = "world", on_expire = [{action}] }}
        abilities.zap = {{ {zap} }}
        [templates.hero]
        abilities = ["zap"]
        effects = ["timer"]
        regen = [{{ attribute = "mana", per_second = 1 }}]
        rotation = [{{ use = "zap", when = "{when}" }}]
        "#
    ));
    arena.script("dummy", 9000).replace("zap@", "")
}

#[test]
fn a_change_of_pace_moves_what_a_fighter_waits_for() {
    let [haste, slow, stop] =
        ["2", "0.5", "0"].map(|pace| format!("{{ set = 'pace', amount = {pace} }}"));
    assert_eq!(script("cooldown = '5s'", "1", &haste), "0 3000 5500 8000");
    assert_eq!(script("cooldown = '3s'", "1", &slow), "0 5000");
    assert_eq!(script("cooldown = '3s'", "1", &stop), "0");
    assert_eq!(script("cast = '5s'", "1", &haste), "0 3000 5500 8000");
    assert_eq!(script("charges = 1, recharge = '5s'", "1", &haste), "0 3000 5500 8000");
    assert_eq!(script("cost = { mana = 8 }", "1", &haste), "4500 8500");
    assert_eq!(script("cooldown = '1h'", "owner.mana >= 8", &haste), "4500");
}

#[test]
fn a_clock_that_moves_by_turns_wakes_a_fighter_when_it_is_advanced() {
    let zap = "cooldown = 1, cooldown_clock = 'turns'";
    assert_eq!(script(zap, "1", "{ advance_clock = 'turns' }"), "0 1000");
    assert_eq!(script(zap, "1", "{ advance_clock = 'turns', amount = 0.5 }"), "0");
}

#[test]
fn control_of_casts_and_cooldowns_moves_the_next_use() {
    assert_eq!(script("cooldown = '4s'", "1", "{ start_cooldown = 'zap' }"), "0 5000");
    assert_eq!(script("cast = '4s'", "1", "{ delay_cast = 0.5 }"), "0 4500 8500");
    assert_eq!(script("cast = '6s'", "1", "{ finish_cast = true }"), "0 1000 7000");
    assert_eq!(
        script("charges = 'pace', recharge = '1h'", "1", "{ set = 'pace', amount = 2 }"),
        "0 1000"
    );
}

#[test]
fn a_missed_chance_lasts_as_long_as_the_cooldown_would_on_its_clock() {
    let mut arena = Arena::new(
        r#"
        clocks.default.rate = 3
        abilities.zap = { cooldown = "3s" }
        templates.hero = { abilities = ["zap"], rotation = [{ use = "zap", chance = 0.25 }] }
        "#,
    );
    let uses = arena.script("dummy", 2_000_000).matches("zap").count();
    assert!((430..570).contains(&uses), "{uses}");
}

#[test]
fn a_missed_chance_on_a_clock_of_turns_is_rolled_again_on_the_next_turn() {
    let mut arena = Arena::new(
        r#"
        clocks.turns.rate = 0
        effects.round = { duration = "infinite", period = "1s", on_pulse = [{ advance_clock = "turns" }] }
        abilities.zap = { cooldown = 1, cooldown_clock = "turns" }
        templates.hero = { abilities = ["zap"], effects = ["round"], rotation = [{ use = "zap", chance = 0.25 }] }
        "#,
    );
    let uses = arena.script("dummy", 2_000_000).matches("zap").count();
    assert!((430..570).contains(&uses), "{uses}");
}

#[test]
fn a_condition_follows_an_effect_that_runs_on_its_sources_clock() {
    let mut arena = Arena::new(
        r#"
        attributes.pace = { default = 1 }
        clocks.hasted.rate = "pace"
        effects.curse = { duration = "9s", clock = "source.hasted" }
        effects.timer = { duration = "1s", on_expire = [{ set = "pace", amount = 4 }] }
        abilities.hex = { targeting = "other", cooldown = "10ms", on_execute = [{ apply = "curse" }] }
        templates.hero = { abilities = ["hex"], effects = ["timer"], rotation = [{ use = "hex", when = "remaining(target, curse) < 3.9" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 3000), "hex@0 hex@2025");
}
