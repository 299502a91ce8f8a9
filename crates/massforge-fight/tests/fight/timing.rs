//! A fighter acts as soon as it can, and no sooner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use massforge::{Action, EventKind, Number, OnMisfit, Time, TimeError};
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

/// The flicks at which a hero's `zap`, which has these keys and this line, is used.
fn zaps(keys: &str, regen: &str, line: &str) -> Vec<i64> {
    let mut arena = Arena::new(&format!(
        r#"
        abilities.zap = {{ {keys} }}
        templates.hero.abilities = ["zap"]
        templates.hero.regen = [{{ attribute = "mana", {regen} }}]
        templates.hero.rotation = [{{ use = "zap", {line} }}]
        "#
    ));
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 1)];
    let (mut fight, mut times) = (arena.begin(&teams), Vec::new());
    arena.world.record_events(EventKind::Activated);
    fight
        .advance(&mut arena.world, Time::from_secs(10), |event| times.push(event.time().flicks()))
        .unwrap();
    times
}

#[test]
fn a_cost_is_paid_at_the_first_flick_at_which_regeneration_covers_it() {
    const SECOND: i64 = Time::FLICKS_PER_SECOND;
    let nth = |n: i64| (n * 47 * SECOND + 10) / 11;
    assert_eq!(zaps("cost = { mana = 47 }", "per_second = 11", ""), [nth(1), nth(2)]);
    let by_intervals = zaps("cost = { mana = 5 }", "amount = 2, interval = '1500ms'", "");
    assert_eq!(by_intervals, [SECOND * 9 / 2, SECOND * 15 / 2]);
    let by_input = "inputs = { level = 1 }, cost = { mana = 'input.level' }";
    assert_eq!(zaps(by_input, "per_second = 1", "inputs = { level = 6 }"), [6 * SECOND]);
    let fast = zaps("cost = { mana = 1 }", "per_second = 50", "");
    assert_eq!(fast, Vec::from_iter((1..500).map(|n| n * SECOND / 50)));
}

#[test]
fn a_condition_that_time_alone_meets_is_met_at_its_first_flick() {
    for when in [
        "owner.mana >= 3",
        "owner.mana == 3",
        "owner.mana >= 3 and owner.mana < 3.001",
        "abs(owner.mana - 3.001) <= 0.001",
        "not (owner.mana < 3 or owner.mana > 3.001)",
        "owner.mana * owner.mana >= 9",
    ] {
        let (line, keys) =
            (format!("when = '{when}'"), format!("cooldown = '1h', usable_when = '{when}'"));
        assert_eq!(
            zaps("cooldown = '1h'", "per_second = 1", &line),
            [3 * Time::FLICKS_PER_SECOND],
            "{when}"
        );
        assert_eq!(zaps(&keys, "per_second = 1", ""), [3 * Time::FLICKS_PER_SECOND], "{when}");
    }
}

/// How many of twenty casts of 400 ms land, against rogues that watch for them.
fn landed(cooldown: &str, reaction: &str, when: &str, bystanders: usize) -> u64 {
    let mut arena = Arena::new(&format!(
        r#"
        abilities.zap = {{ cast = "400ms", cooldown = "{cooldown}", commit = "start", on_execute = [{{ cue = "zap" }}] }}
        abilities.kick = {{ targeting = "other", cooldown = "1s", on_execute = [{{ interrupt = true }}] }}
        templates.mage = {{ abilities = ["zap"], rotation = [{{ use = "zap" }}] }}
        templates.rogue = {{ abilities = ["kick"], reaction = "{reaction}", rotation = [{{ use = "kick", when = "{when}" }}] }}
        "#
    ));
    let teams = [
        [arena.spawn("dummy", bystanders), arena.spawn("mage", 1)].concat(),
        arena.spawn("rogue", 1),
    ];
    let mut fight = arena.begin(&teams);
    assert_eq!(arena.uses(&mut fight, 99_000).iter().filter(|it| it.ability == "zap").count(), 20);
    arena.world.event_count(EventKind::Cue)
}

#[test]
fn no_cast_escapes_a_fighter_that_watches_for_it() {
    for (cooldown, bystanders) in [("5s", 0), ("5.05s", 0), ("5.13s", 3), ("5.05s", 1000)] {
        for when in ["casting(target) > 0", "casting(target) > 0 and casting(target) < 1ms"] {
            assert_eq!(landed(cooldown, "0s", when, bystanders), 0, "{cooldown} {when}");
        }
    }
    assert_eq!(
        landed("5.05s", "0s", "casting(target) > 0 and casting(target) < owner.health / 100000", 3),
        0
    );
}

#[test]
fn a_reaction_time_comes_between_being_able_and_acting() {
    assert_eq!(landed("5.05s", "399ms", "casting(target) > 0", 0), 0);
    assert_eq!(landed("5.05s", "401ms", "casting(target) > 0", 0), 20);
    let mut arena = Arena::new(&STRIKER.replace("rotation", "reaction = 0.25, rotation"));
    assert_eq!(arena.script("dummy", 3000), "strike@250 strike@1500 strike@2750");
}

#[test]
fn each_line_has_its_own_reaction_time() {
    let mut arena = Arena::new(
        r#"
        abilities = { late = { cooldown = "1h" }, early = { cooldown = "1h" } }
        [templates.hero]
        abilities = ["late", "early"]
        reaction = "300ms"
        regen = [{ attribute = "mana", per_second = 10 }]
        rotation = [{ use = "late", when = "owner.mana >= 2" }, { use = "early" }]
        "#,
    );
    assert_eq!(arena.script("dummy", 3000), "early@300 late@500");
}

#[test]
fn one_wound_is_healed_once_by_an_army_of_idle_healers() {
    let mut arena = Arena::new(
        r#"
        limits.advance_budget = 20
        effects.bomb = { duration = "1234ms", on_expire = [{ damage = 30 }] }
        abilities.mend = { targeting = "any", cooldown = "1h", on_execute = [{ heal = 10 }] }
        templates.hero = { abilities = ["mend"], rotation = [{ use = "mend", on = "weakest_ally", when = "target.health < 100" }] }
        templates.victim.effects = ["bomb"]
        "#,
    );
    let teams =
        [[arena.spawn("hero", 2000), arena.spawn("victim", 1)].concat(), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    let times: Vec<_> = arena.uses(&mut fight, 600_000).iter().map(|used| used.millis).collect();
    assert_eq!(times, [1234; 3]);
}

#[test]
fn each_line_of_a_long_rotation_keeps_its_own_cooldown() {
    let abilities = (0..100)
        .map(|n| format!("abilities.a{n} = {{ cooldown = '{}ms' }}\n", 1000 + n * 37 % 100));
    let lines: Vec<_> = (0..100).map(|n| format!("{{ use = 'a{n}' }}")).collect();
    let names: Vec<_> = (0..100).map(|n| format!("a{n}")).collect();
    let mut arena = Arena::new(&format!(
        "{}effects.focus = {{ duration = '500ms', on_expire = [{{ reduce_cooldown = 'a77', amount = '1h' }}] }}
        templates.hero = {{ abilities = {names:?}, effects = ['focus'], rotation = [{}] }}",
        abilities.collect::<String>(),
        lines.join(", ")
    ));
    let script = arena.script("dummy", 1500);
    let later =
        script.split(' ').filter_map(|used| used.split_once('@')?.1.parse::<i32>().ok()).skip(100);
    assert!(
        later.eq([500].into_iter().chain(1000..1100).filter(|&millis| millis != 1049)),
        "{script}"
    );
}

#[test]
fn a_granted_ability_is_used_at_once() {
    for gift in [r#"{ grant = "nova" }"#, r#"{ apply = "gift" }"#] {
        let mut arena = Arena::new(&format!(
            r#"
            effects.gift = {{ duration = "1h", abilities = ["nova"] }}
            effects.study = {{ duration = "777ms", on_expire = [{gift}] }}
            abilities.nova = {{ cooldown = "1h" }}
            templates.hero = {{ effects = ["study"], rotation = [{{ use = "nova" }}] }}
            "#
        ));
        assert_eq!(arena.script("dummy", 9000), "nova@777");
    }
}

#[test]
fn a_condition_that_asks_the_host_is_retried() {
    let mut arena = Arena::new(
        r#"
        host.functions = { in_range = 0 }
        abilities.shoot = { cooldown = "1h" }
        templates.hero = { abilities = ["shoot"], rotation = [{ use = "shoot", when = "in_range()" }] }
        "#,
    );
    let is_near = Arc::new(AtomicBool::new(false));
    let answer = Arc::clone(&is_near);
    arena
        .world
        .define_function("in_range", move |_, _| answer.load(Ordering::Relaxed).into())
        .unwrap();
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    assert_eq!(arena.uses(&mut fight, 5050), []);
    is_near.store(true, Ordering::Relaxed);
    assert_eq!(arena.uses(&mut fight, 1000)[0].millis, 5100);
}

#[test]
fn a_fight_goes_on_under_rules_that_were_reloaded() {
    let mut arena = Arena::new(STRIKER);
    let teams = [arena.spawn("hero", 1), arena.spawn("dummy", 1)];
    let mut fight = arena.begin(&teams);
    assert_eq!(arena.uses(&mut fight, 500).len(), 1);
    arena.rules = Arena::new(&format!("abilities.new = {{}}{}", STRIKER.replace("1s", "2s"))).rules;
    arena.world.reload_rules(&arena.rules, OnMisfit::Refuse).unwrap();
    arena.rules = arena.world.rules().clone();
    let times: Vec<_> = arena.uses(&mut fight, 5000).iter().map(|used| used.millis).collect();
    assert_eq!(times, [1000, 3000, 5000]);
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
    assert_eq!(arena.script("dummy", 9000), "nova@0 nova@950");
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
