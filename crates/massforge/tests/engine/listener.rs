//! The promise: the listener sees complete state, may call back, and cannot run away.

use massforge::{Action, Detail, EventKind, Refusal, Time, Warning};

use crate::game::{Game, Shared, time};

#[test]
fn it_runs_after_the_whole_cause() {
    let mut game = Game::new("effects.double = { on_apply = [{ damage = 10 }, { damage = 20 }] }");
    let [unit] = game.units();
    let (health, seen) = (game.attr("health"), Shared::default());
    let sink = seen.clone();
    game.set_listener(EventKind::Damaged, move |world, _| {
        sink.push(world.attribute(unit, health).unwrap().to_int())
    });
    game.apply("double", unit);
    assert_eq!(seen.take(), [70, 70]);
}

#[test]
fn the_events_that_it_causes_are_appended() {
    let mut game = Game::new("effects.double = { on_apply = [{ damage = 1 }, { damage = 1 }] }");
    let [unit] = game.units();
    let order = Shared::default();
    let sink = order.clone();
    game.record_events(EventKind::Damaged | EventKind::Healed);
    game.set_listener(EventKind::Damaged | EventKind::Healed, move |world, event| {
        if event.kind() == EventKind::Damaged {
            world.perform(&Action::heal(1).on(unit)).unwrap();
        }
        sink.push(event.clone());
    });
    game.apply("double", unit);
    let heard = order.take();
    assert_eq!(heard, game.events());
    let kinds = Vec::from_iter(heard.iter().map(|event| event.kind()));
    assert_eq!(
        kinds,
        [EventKind::Damaged, EventKind::Damaged, EventKind::Healed, EventKind::Healed]
    );
    assert_eq!(heard[3].cause(), Some(heard[1].id()));
}

#[test]
fn time_that_it_passes_is_banked_for_the_next_call() {
    let mut game = Game::new(r#"effects.fuse = { duration = "1s" }"#);
    let [unit] = game.units();
    game.apply("fuse", unit);
    game.set_listener(EventKind::Expired, |world, _| {
        assert_eq!(world.advance(time("5s")).unwrap().elapsed, Time::ZERO);
    });
    assert_eq!(game.advance(time("2s")).unwrap().banked, time("5s"));
    assert_eq!(game.time(), time("2s"));
    game.wait("0s");
    assert_eq!(game.time(), time("7s"));
}

fn runaway(limits: &str, calls: usize) -> (u64, Vec<Warning>, Vec<Refusal>) {
    let mut game = Game::new(limits);
    let [unit] = game.units();
    let refusals = Shared::default();
    let sink = refusals.clone();
    game.record_events(EventKind::Warning);
    game.set_listener(EventKind::Healed | EventKind::Warning, move |world, _| {
        (0..calls)
            .filter_map(|_| world.perform(&Action::heal(1).on(unit)).err())
            .for_each(|reason| sink.push(reason));
    });
    game.act(Action::heal(1).on(unit));
    let warnings = game.events().into_iter().map(|event| match *event.detail() {
        Detail::Warning { warning, .. } => warning,
        _ => panic!("{event:?}"),
    });
    let mut refusals = refusals.take();
    refusals.dedup();
    (game.event_count(EventKind::Healed), warnings.collect(), refusals)
}

#[test]
fn a_listener_that_feeds_itself_is_cut_with_one_warning() {
    assert_eq!(
        runaway("limits.chain_depth = 5", 1),
        (6, vec![Warning::ChainDepth], vec![Refusal::ChainCut])
    );
    assert_eq!(
        runaway("limits.chain_actions = 100", 3),
        (101, vec![Warning::ChainActions], vec![Refusal::ChainCut])
    );
}

#[test]
fn a_request_added_during_its_queues_turn_waits_a_pass() {
    let mut game = Game::new("");
    let [unit] = game.units();
    game.set_listener(EventKind::Damaged, move |world, _| {
        _ = world.queue(Action::damage(1).on(unit))
    });
    game.queue(Action::damage(1).on(unit)).unwrap();
    game.flush();
    assert_eq!((game.health(unit), game.statistics().pending_requests), (99, 1));
}

#[test]
fn it_may_clear_itself_or_despawn_the_entity_whose_turn_it_is() {
    let mut game = Game::new(r#"effects.beat = { duration = "9s", period = "1s" }"#);
    let [first, second] = game.units();
    game.apply("beat", first);
    game.apply("beat", second);
    game.set_listener(EventKind::Pulse, |world, event| {
        world.despawn(event.entity().unwrap()).unwrap();
        world.clear_listener();
    });
    game.step("3s");
    assert_eq!((game.exists(first), game.exists(second)), (false, true));
    assert_eq!(game.event_count(EventKind::Pulse), 4);
}
