//! The promise: a HUD or an AI can ask about abilities without changing anything.

use massforge::{Action, CastPhase, Countdown, EventKind, Number, Refusal, Time, Use};

use crate::game::{Game, number, time};

#[test]
fn asking_draws_no_random_number_and_raises_no_event() {
    let rolls = |asks: bool| {
        let mut game = Game::new(
            r#"abilities.gamble = { usable_when = "chance(1) and 1 / (owner.health - 100) == 0", cost = { health = "random(200, 300)" } }
               effects.roll.on_apply = [{ damage = "random(1, 50)" }]
               templates.mage.abilities = ["gamble"]"#,
        );
        let mage = game.make("mage");
        let usage = Use::new(game.ability("gamble"), mage);
        if asks {
            assert_eq!(game.can_use(&usage), Err(Refusal::Cost));
            assert_eq!(
                game.event_count(EventKind::Refused) + game.event_count(EventKind::Warning),
                0
            );
        }
        assert_eq!(game.use_ability(&usage), Err(Refusal::Cost));
        game.apply("roll", mage);
        game.value(mage, "health")
    };
    assert_eq!(rolls(true), rolls(false));
}

#[test]
fn cooldowns_and_recharges_give_their_fractions() {
    let mut game = Game::new(
        r#"cooldown_groups.global = "2s"
           abilities.dash = { cooldown = "4s", groups = ["global"], charges = 1, recharge = "10s" }
           templates.mage.abilities = ["dash"]"#,
    );
    let (mage, dash, global) =
        (game.make("mage"), game.ability("dash"), game.rules().cooldown_group("global").unwrap());
    assert_eq!(
        (game.ready_in(mage, dash), game.cooldown(mage, dash).fraction_left()),
        (Time::ZERO, Number::ZERO)
    );
    game.begin("dash", mage, None);
    game.wait("1s");
    // With no charge left, the wait for one outlasts the cooldown.
    let waits =
        [game.cooldown(mage, dash), game.group_cooldown(mage, global), game.recharge(mage, dash)];
    assert_eq!(waits.map(Countdown::fraction_left), ["0.9", "0.5", "0.9"].map(number));
    assert_eq!((game.charges(mage, dash), game.ready_in(mage, dash)), (0, time("9s")));
    game.wait("9s");
    assert!(game.recharge(mage, dash).is_over() && game.can_use(&Use::new(dash, mage)).is_ok());
}

#[test]
fn cast_progress_follows_the_phase() {
    let mut game = Game::new(
        r#"abilities.beam = { cast = "2s", channel = "4s", pulses = 4 }
           templates.mage.abilities = ["beam"]"#,
    );
    let mage = game.make("mage");
    game.begin("beam", mage, None);
    let mut after = |span| {
        game.wait(span);
        game.cast(mage).map(|cast| {
            (cast.phase, cast.progress.fraction_left(), cast.committed, cast.pulses_done)
        })
    };
    assert_eq!(after("500ms"), Some((CastPhase::Cast, number("0.75"), false, 0)));
    assert_eq!(after("4500ms"), Some((CastPhase::Channel, number("0.25"), true, 3)));
    assert_eq!(after("1s"), None);
}

#[test]
fn required_effects_count_each_others_slots() {
    let mut game = Game::new(
        r#"limits.effect_slots = 2
           effects = { one.duration = "9s", two.duration = "9s", three.duration = "9s" }
           abilities.pair.on_execute = [{ apply = "one", required = true }, { apply = "one", required = true }, { apply = "two", required = true }]
           templates.mage.abilities = ["pair"]"#,
    );
    let (mages, pair) = (game.crowd("mage", 2), game.ability("pair"));
    game.apply("three", mages[0]);
    assert_eq!(game.use_ability(&Use::new(pair, mages[0])), Err(Refusal::RolledBack));
    game.begin("pair", mages[1], None);
    assert_eq!((game.effects(mages[0]).count(), game.effects(mages[1]).count()), (1, 2));
}

#[test]
fn a_death_cancels_every_cast_aimed_at_it_in_caster_order() {
    let mut game = Game::new(
        r#"abilities.bolt = { targeting = "other", cast = "2s" }
           templates.mage.abilities = ["bolt"]"#,
    );
    let (mages, [foe]) = (game.crowd("mage", 4), game.units());
    [2, 0, 3, 1].into_iter().for_each(|at| _ = game.begin("bolt", mages[at], foe));
    game.act(Action::interrupt().on(mages[3]));
    game.record_events(EventKind::Cancelled);
    game.act(Action::damage(100).on(foe));
    assert_eq!(Vec::from_iter(game.drain_events().filter_map(|event| event.entity())), mages[..3]);
}

#[test]
fn a_required_effect_that_an_earlier_one_would_bar_rolls_the_use_back() {
    for (gives, result) in [
        (r#"tags = ["state.warded"]"#, Err(Refusal::RolledBack)),
        (r#"immunity = ["magic"]"#, Err(Refusal::RolledBack)),
        (r#"immunity = ["magic"], suspended_by = ["race"]"#, Ok(2)),
        (r#"tags = ["other"]"#, Ok(2)),
    ] {
        let mut game = Game::new(&format!(
            r#"effects.one = {{ duration = "9s", {gives} }}
               effects.two = {{ duration = "9s", labels = ["magic.fire"], blocked_by = ["state"] }}
               abilities.pair.on_execute = [{{ apply = "one", required = true }}, {{ apply = "two", required = true }}]
               templates.mage = {{ abilities = ["pair"], tags = ["race.elf"] }}"#
        ));
        let (mage, pair) = (game.make("mage"), game.ability("pair"));
        let used = game.use_ability(&Use::new(pair, mage));
        assert_eq!(used.map(|_| game.effects(mage).count()), result, "{gives}");
    }
}

#[test]
fn a_cast_ends_only_the_instances_that_it_made() {
    let mut game = Game::new(
        r#"effects.haste = { duration = "60s" }
           abilities.sprint = { cast = "1s", while_active = ["haste"] }
           templates.mage.abilities = ["sprint"]"#,
    );
    let mages = game.crowd("mage", 2);
    game.apply("haste", mages[0]);
    mages.iter().for_each(|&mage| _ = game.begin("sprint", mage, None));
    game.wait("1s");
    assert_eq!([0, 1].map(|at| game.stacks(mages[at], game.effect("haste"))), [1, 0]);
}

#[test]
fn a_kill_completes_the_use_if_the_execution_made_it_and_cancels_it_if_a_pulse_did() {
    use EventKind::{Cancelled, ChannelPulse, Completed};
    for (cast, list, expected) in [
        ("1s", "on_execute", &[Completed][..]),
        ("0s", "on_execute", &[Completed]),
        ("1s", "on_pulse", &[ChannelPulse, Cancelled]),
    ] {
        let mut game = Game::new(&format!(
            r#"abilities.doom = {{ targeting = "other", cast = "{cast}", channel = "2s", pulses = 2, {list} = [{{ damage = 100 }}] }}
               templates.mage.abilities = ["doom"]"#
        ));
        let (mage, [foe]) = (game.make("mage"), game.units());
        game.record_events(Cancelled | ChannelPulse | Completed);
        game.begin("doom", mage, foe);
        game.wait("2s");
        assert_eq!((&game.kinds()[..], game.cast(mage)), (expected, None), "{cast} {list}");
    }
}

#[test]
fn with_no_charge_left_the_cooldown_shows_the_wait_for_one() {
    let mut game = Game::new(
        "abilities.dash = { charges = 2, recharge = 4 }\ntemplates.rogue.abilities = ['dash']",
    );
    let (rogue, dash) = (game.make("rogue"), game.ability("dash"));
    game.begin("dash", rogue, None);
    game.wait("1s");
    assert!(game.cooldown(rogue, dash).is_over());
    game.begin("dash", rogue, None);
    assert_eq!(game.cooldown(rogue, dash).fraction_left(), number("0.75"));
}
