//! A fighter acts as soon as it can, and no sooner.

use massforge::{Action, EventKind, Number, Time, TimeError};
use massforge_fight::FightError;

use crate::support::Arena;

const STRIKER: &str = r#"
abilities.strike = { targeting = "other", cooldown = "1s", on_execute = [{ damage = 10 }] }
templates.hero = { abilities = ["strike"], rotation = [{ use = "strike" }] }
"#;

#[test]
fn the_first_usable_line_wins_and_cooldowns_are_waited_out_exactly() {
    let mut arena = Arena::new(
        r#"
        cooldown_groups.global = "750ms"
        abilities.big = { targeting = "other", groups = ["global"], cooldown = "2s" }
        abilities.small = { targeting = "other", groups = ["global"], cast = "1130ms" }
        abilities.shout = { cooldown = "1700ms", while_busy = true }
        templates.hero.abilities = ["big", "small", "shout"]
        templates.hero.rotation = [{ use = "big" }, { use = "small" }, { use = "shout" }]
        "#,
    );
    let expected = "big@0 shout@0 small@750 shout@1700 small@1880 big@3010 shout@3400";
    assert_eq!(arena.script("dummy", 3500), expected);
    assert_eq!(arena.world.event_count(EventKind::Refused), 0);
}

#[test]
fn the_clock_stops_at_the_last_death() {
    let mut arena = Arena::new(
        r#"
        effects.doom = { duration = "1234ms", on_expire = [{ damage = 100 }] }
        abilities.curse = { targeting = "other", cooldown = "1h", on_execute = [{ apply = "doom" }] }
        templates.hero = { abilities = ["curse"], rotation = [{ use = "curse" }] }
        "#,
    );
    arena.script("dummy", 60_000);
    assert_eq!(arena.world.time().as_secs_number(), Number::from_millionths(1_234_000));
}

#[test]
fn a_free_ability_is_used_ten_times_a_second() {
    let mut arena = Arena::new(
        r#"
        effects.flicker = { duration = "7ms", tags = ["lit"] }
        abilities.poke = { on_execute = [{ apply = "flicker" }] }
        templates.hero = { abilities = ["poke"], rotation = [{ use = "poke" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 300), "poke@0 poke@100 poke@200");
}

#[test]
fn abilities_that_reset_each_other_do_not_spin() {
    let mut arena = Arena::new(
        r#"
        abilities.a = { cooldown = "1h", on_execute = [{ reduce_cooldown = "b", amount = "1h" }] }
        abilities.b = { cooldown = "1h", on_execute = [{ reduce_cooldown = "a", amount = "1h" }] }
        templates.hero = { abilities = ["a", "b"], rotation = [{ use = "a" }, { use = "b" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 2), "a@0 b@0 a@1 b@1");
}

#[test]
fn a_fighter_acts_at_the_instant_that_a_stun_ends() {
    let mut arena = Arena::new(
        r#"
        effects.daze = { duration = "4321ms", tags = ["stunned"] }
        abilities.jab = { cooldown = "1h", blocked_by = ["stunned"] }
        templates.hero = { abilities = ["jab"], effects = ["daze"], rotation = [{ use = "jab" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 9000), "jab@4321");
}

#[test]
fn an_interrupted_fighter_starts_again_at_once() {
    let mut arena = Arena::new(
        r#"
        abilities.long = { cast = "1min" }
        abilities.kick = { targeting = "other", cast = "333ms", cooldown = "1h", on_execute = [{ interrupt = true }] }
        templates.hero = { abilities = ["long"], rotation = [{ use = "long" }] }
        templates.rogue = { abilities = ["kick"], rotation = [{ use = "kick" }] }
        "#,
    );
    assert!(arena.script("rogue", 9000).ends_with("@0 long@333"));
}

#[test]
fn a_cost_is_retried_soon_and_then_less_often() {
    let script = |cost: f32| {
        let mut arena = Arena::new(&format!(
            r#"
            abilities.zap = {{ cost = {{ mana = {cost} }}, cooldown = "1h" }}
            templates.hero.abilities = ["zap"]
            templates.hero.regen = [{{ attribute = "mana", per_second = 1 }}]
            templates.hero.rotation = [{{ use = "zap" }}]
            "#
        ));
        arena.script("dummy", 9000)
    };
    assert_eq!([script(0.25), script(5.25)], ["zap@300", "zap@5500"]);
}

#[test]
fn a_cooldown_that_a_pulse_shortens_is_noticed() {
    let mut arena = Arena::new(
        r#"
        effects.focus = { duration = "950ms", on_expire = [{ reduce_cooldown = "nova", amount = "1h" }] }
        abilities.nova = { cooldown = "1h" }
        templates.hero = { abilities = ["nova"], effects = ["focus"], rotation = [{ use = "nova" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 9000), "nova@0 nova@1000");
}

#[test]
fn fighters_on_cooldown_cost_nothing() {
    let mut arena = Arena::new(
        r#"
        limits.advance_budget = 1000
        abilities.nap = { cooldown = "24h" }
        templates.hero = { abilities = ["nap"], rotation = [{ use = "nap" }] }
        "#,
    );
    assert_eq!(arena.script("dummy", 48 * 3_600_000), "nap@0 nap@86400000");
}

#[test]
fn what_the_host_does_between_frames_is_noticed() {
    let mut arena = Arena::new(STRIKER);
    let teams = [arena.spawn("hero", 2), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    arena.kill(teams[0][0]);
    assert_eq!((arena.uses(&mut fight, 500).len(), fight.living(0)), (1, 1));
    arena.world.perform(&Action::revive(1).on(teams[0][0])).unwrap();
    assert_eq!((arena.uses(&mut fight, 100).len(), fight.living(0)), (1, 2));
    arena.world.despawn(teams[1][0]).unwrap();
    assert_eq!((arena.uses(&mut fight, 5000).len(), fight.winner()), (0, Some(0)));
}

#[test]
fn a_full_event_buffer_hides_no_death() {
    let mut arena = Arena::new(&format!("limits.event_capacity = 1{STRIKER}"));
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 2)];
    let mut fight = arena.begin(&teams);
    arena.uses(&mut fight, 60_000);
    assert_eq!((fight.winner(), arena.world.time().as_secs_number()), (Some(0), 19.into()));
}

#[test]
fn the_worlds_settings_are_respected_and_left_as_they_were() {
    let mut arena = Arena::new(STRIKER);
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    arena.world.set_dilation(Number::ZERO).unwrap();
    assert_eq!(arena.uses(&mut fight, 2000).len(), 2);
    assert_eq!(arena.world.dilation(), Number::ZERO);
    assert_eq!(arena.world.recorded_events(), EventKind::Activated.into());

    let backwards = fight.advance(&mut arena.world, Time::from_secs(-1), drop);
    assert_eq!(backwards, Err(FightError::Time(TimeError::Negative)));
    arena.world.set_paused(true);
    assert_eq!(fight.advance(&mut arena.world, Time::from_secs(1), drop), Err(FightError::Stopped));
}
