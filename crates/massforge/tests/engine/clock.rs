//! The promise: only the deltas that the host gives move the clock, and a bad one changes nothing.

use massforge::{Action, EventKind, EventKinds, Number, Time, TimeError, Use};

use crate::game::{Game, Shared, number, time};

#[test]
fn bad_deltas_and_dilations_change_nothing() {
    let mut game = Game::new("");
    let [unit] = game.units();
    game.wait("1s");
    game.queue(Action::damage(1).on(unit)).unwrap();
    assert_eq!(game.advance(time("-1ms")), Err(TimeError::Negative));
    assert_eq!(game.tick(Time::from_flicks(i64::MAX - 9)), Err(TimeError::Overflow));
    assert_eq!(game.set_dilation(-Number::ONE), Err(TimeError::Negative));
    game.set_dilation(Number::MAX).unwrap();
    assert_eq!(game.advance(time("1h")), Err(TimeError::Overflow));
    assert_eq!((game.time(), game.health(unit)), (time("1s"), 100));
    assert_eq!(game.advance(Time::ZERO).unwrap().elapsed, Time::ZERO);
}

#[test]
fn dilation_carries_what_it_rounds_off() {
    let mut game = Game::new("");
    game.set_dilation(number("0.3")).unwrap();
    (0..1000).for_each(|_| _ = game.advance(Time::from_flicks(1)).unwrap());
    assert_eq!(game.time().flicks(), 300);
}

#[test]
fn past_its_budget_advance_banks_the_rest_and_resumes() {
    let mut game = Game::new(
        r#"limits.advance_budget = 10
           effects.beat = { duration = "infinite", period = "1s" }"#,
    );
    let [unit] = game.units();
    game.apply("beat", unit);
    let progress = game.advance(time("15500ms")).unwrap();
    assert_eq!(
        (progress.out_of_budget, progress.elapsed, progress.banked),
        (true, time("10s"), time("5500ms"))
    );
    game.flush();
    assert_eq!(game.time(), time("10s"), "a flush leaves banked time");
    let progress = game.advance(Time::ZERO).unwrap();
    assert_eq!((progress.out_of_budget, game.time()), (false, time("15500ms")));
    assert_eq!(game.event_count(EventKind::Pulse), 15);
}

#[test]
fn a_held_world_runs_no_pass() {
    let mut game = Game::new("");
    let [unit] = game.units();
    game.set_held(true);
    game.queue(Action::damage(1).on(unit)).unwrap();
    game.flush();
    assert_eq!(game.tick(time("1s")).unwrap().banked, time("1s"));
    assert_eq!(game.health(unit), 100);
    game.set_held(false);
    assert_eq!(game.tick(Time::ZERO).unwrap().elapsed, time("1s"));
    assert_eq!(game.health(unit), 99);
}

#[test]
fn dropping_a_world_calls_nothing_and_frees_every_callback() {
    let mut game = Game::new(
        r#"abilities.ritual = { cast = "5s" }
           effects.bomb = { duration = "5s", on_remove = [{ cue = "fizzle" }] }
           templates.mage = { abilities = ["ritual"], effects = ["bomb"] }"#,
    );
    let (mage, ritual) = (game.make("mage"), game.ability("ritual"));
    let lifecycle = game.begin("ritual", mage, None);
    let ticket = game.queue_use(&Use::new(ritual, mage)).unwrap();
    let (heard, observed) = (game.overhear(EventKinds::ALL), Shared::default());
    let sink = observed.clone();
    game.observe(lifecycle, move |event| sink.push(event.kind())).unwrap();
    let rules = game.rules().clone();
    drop(game);
    assert!(heard.take().is_empty() && observed.take().is_empty());
    assert!(heard.is_released() && observed.is_released());

    let mut next = Game(massforge::World::new(&rules, 1));
    let twin = next.make("mage");
    next.begin("ritual", twin, None);
    next.queue_use(&Use::new(ritual, twin)).unwrap();
    assert_eq!((twin.index(), twin.serial()), (mage.index(), mage.serial()));
    assert!(
        !next.exists(mage) && next.lifecycle(lifecycle).is_none() && next.ticket(ticket).is_none()
    );
}

#[test]
fn a_stale_deadline_is_no_reason_to_stop_at_the_budget() {
    let mut game = Game::new(
        r#"limits.advance_budget = 2
           effects = { beat = { duration = "infinite", period = "1s" }, gone.duration = "2200ms" }"#,
    );
    let [unit] = game.units();
    game.apply("beat", unit);
    game.apply("gone", unit);
    game.act(Action::remove(game.effect("gone")).on(unit));
    let progress = game.advance(time("2500ms")).unwrap();
    assert_eq!((progress.out_of_budget, game.time()), (false, time("2500ms")));
}
