//! The promise: no stacking policy loses a pulse, a stack or time that it should keep.

use massforge::{Action, EffectId, Entity, EventKind, Origin, Time};

use crate::game::{Game, time};

#[test]
fn an_instant_effect_knows_its_stacks_and_is_credited() {
    let mut game = Game::new(r#"effects.jab.on_apply = [{ damage = "5 * stacks" }]"#);
    let ([unit], jab) = (game.units(), game.effect("jab"));
    game.record_events(EventKind::Damaged);
    game.act(Action::apply(jab).count(3).on(unit));
    assert_eq!((game.health(unit), game.events()[0].origin()), (85, Some(Origin::Effect(jab))));
}

/// Pulses of one second for three, so that a tick can leave the instance overdue.
fn rot(stacking: &str, more: &str) -> (Game, Entity, EffectId) {
    let mut game = Game::new(&format!(
        r#"effects.rot = {{ duration = "3s", period = "1s", on_pulse = [{{ damage = 1 }}], stacking = {{ {stacking} }} }}
           effects.first = {{ duration = "10500ms", on_expire = [{more}] }}"#
    ));
    let ([unit], rot) = (game.units(), game.effect("rot"));
    // It is older, so in one long tick it acts on `rot` before that has had its turn.
    game.apply("first", unit);
    (game, unit, rot)
}

fn time_left(game: &Game, unit: Entity) -> Option<(Time, Option<Time>)> {
    let status = game.effects(unit).next()?;
    Some((status.duration?.remaining, status.next_pulse))
}

#[test]
fn a_refresh_of_an_overdue_instance_keeps_its_pulses_and_its_grid() {
    let (mut game, unit, _) = rot("", r#"{ refresh = "rot" }"#);
    game.apply("rot", unit);
    game.step("10500ms");
    assert_eq!(game.health(unit), 97, "nothing is earned between the expiry and the refresh");
    assert_eq!(time_left(&game, unit), Some((time("3s"), Some(time("500ms")))));
}

#[test]
fn an_overdue_instance_has_dropped_the_stacks_that_it_outlived() {
    // Stacks end at 3, 6, 9, 12 and 15 s. One whose end is exactly now is saved by the refresh.
    for (until, stacks, pulses) in
        [("10500ms", 2, 10), ("12s", 2, 12), ("12001ms", 1, 12), ("20s", 1, 15)]
    {
        let (mut game, unit, rot) = rot(r#"limit = 5, expiry = "one""#, r#"{ refresh = "rot" }"#);
        game.act(Action::apply(rot).count(5).on(unit));
        game.step(until);
        assert_eq!((game.stacks(unit, rot), 100 - game.health(unit)), (stacks, pulses), "{until}");
    }
}

#[test]
fn overdue_stacks_with_their_own_timers_leave_only_the_last() {
    let (mut game, unit, rot) =
        rot(r#"limit = 5, expiry = "each""#, r#"{ extend = "rot", amount = 2 }"#);
    game.apply("rot", unit);
    game.step("1s");
    game.apply("rot", unit);
    game.step("9500ms");
    assert_eq!((game.stacks(unit, rot), game.health(unit)), (1, 96));
    assert_eq!(time_left(&game, unit), Some((time("2s"), Some(time("500ms")))));
}

#[test]
fn removing_stacks_takes_the_oldest_timers_and_leaves_a_due_instance_its_turn() {
    let (mut game, unit, rot) =
        rot(r#"limit = 5, expiry = "each""#, r#"{ remove = "rot", stacks = 1 }"#);
    game.step("9s");
    for _ in 0..3 {
        game.apply("rot", unit);
        game.step("250ms");
    }
    game.step("750ms");
    assert_eq!((game.stacks(unit, rot), game.health(unit)), (2, 99));
    game.step("1750ms");
    assert_eq!(game.stacks(unit, rot), 1);
}

#[test]
fn removing_as_many_stacks_as_the_oldest_instance_has_leaves_the_next_alone() {
    let mut game = Game::new(r#"effects.mark = { duration = "9s", stacking.by = "none" }"#);
    let ([unit], mark) = (game.units(), game.effect("mark"));
    (0..2).for_each(|_| _ = game.apply("mark", unit));
    game.record_events(EventKind::Removed | EventKind::StacksDropped);
    game.act(Action::remove(mark).count(1).on(unit));
    assert_eq!((game.stacks(unit, mark), game.kinds()), (1, vec![EventKind::Removed]));
}

#[test]
fn what_an_expiry_changes_is_credited_to_its_effect() {
    let mut game = Game::new(r#"effects.mark = { duration = "1s", tags = ["marked"] }"#);
    let [unit] = game.units();
    game.apply("mark", unit);
    game.record_events(EventKind::TagChanged);
    game.wait("1s");
    assert_eq!(game.events()[0].origin(), Some(Origin::Effect(game.effect("mark"))));
}

#[test]
fn a_refresh_at_the_very_end_keeps_every_stack_and_adds_none() {
    for expiry in ["one", "each"] {
        let (mut game, unit, rot) =
            rot(&format!(r#"limit = 5, expiry = "{expiry}""#), r#"{ refresh = "rot" }"#);
        game.step("7500ms");
        game.act(Action::apply(rot).count(2).on(unit));
        game.step("3s");
        assert_eq!((game.stacks(unit, rot), game.health(unit)), (2, 97), "{expiry}");
    }
}

#[test]
fn an_overdue_instance_with_no_period_gains_no_pulse_from_a_refresh() {
    let mut game = Game::new(
        r#"effects.first = { duration = "2s", on_expire = [{ refresh = "mark" }] }
           effects.mark.duration = "1s""#,
    );
    let [unit] = game.units();
    game.apply("first", unit);
    game.apply("mark", unit);
    game.step("2s");
    assert_eq!(time_left(&game, unit), Some((time("1s"), None)));
}

#[test]
fn a_refresh_at_the_end_of_the_last_timer_keeps_only_that_stack() {
    let (mut game, unit, rot) = rot(r#"limit = 5, expiry = "each""#, r#"{ refresh = "rot" }"#);
    for wait in ["7s", "500ms"] {
        game.step(wait);
        game.apply("rot", unit);
    }
    game.step("3s");
    assert_eq!((game.stacks(unit, rot), game.health(unit)), (1, 97));
}
