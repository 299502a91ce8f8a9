//! The promise: a pass visits only what is due, in one order, and stale entries never run gameplay.

use massforge::{Action, Detail, EventKind, Time};

use crate::game::{Game, Shared, time};

const BURN: &str =
    r#"effects.burn = { duration = "2s", period = "750ms", on_pulse = [{ damage = 5 }] }"#;

#[test]
fn one_effect_among_512_entities_costs_one_check() {
    let mut game = Game::new(BURN);
    game.crowd("unit", 512);
    let [burning] = game.units();
    let asked = Shared::default();
    let log = asked.clone();
    game.set_liveness_probe(move |entity, _| {
        log.push(entity);
        true
    });
    game.apply("burn", burning);
    game.step("250ms");
    assert_eq!(asked.take(), [burning]);
    let stats = game.statistics();
    assert_eq!(
        (stats.validity_checks_last_tick, stats.due_last_tick, stats.heap_entries),
        (1, 0, 1)
    );

    let left = game.effects(burning).next().unwrap().duration.unwrap().remaining;
    assert_eq!(
        (left, game.statistics()),
        (time("1750ms"), stats),
        "a query leaves the schedule alone"
    );

    game.act(Action::refresh(game.effect("burn")).on(burning));
    let stats = game.statistics();
    assert_eq!((stats.active_effects, stats.scheduled_effects, stats.heap_entries), (1, 1, 2));
    game.step("500ms");
    let stats = game.statistics();
    assert_eq!((stats.due_last_tick, stats.stale_entries_last_tick, stats.heap_entries), (1, 1, 1));
    assert_eq!(game.health(burning), 95, "the stale entry ran no pulse");

    game.act(Action::remove(game.effect("burn")).on(burning));
    assert_eq!((game.statistics().scheduled_effects, game.statistics().heap_entries), (0, 1));
    game.step("10s");
    let stats = game.statistics();
    assert_eq!(
        (stats.stale_entries_last_tick, stats.heap_entries, stats.validity_checks_last_tick),
        (1, 0, 0)
    );
    assert_eq!(game.health(burning), 95);
}

#[test]
fn due_instances_publish_by_entity_then_age_with_pulses_before_expiry() {
    let mut game = Game::new(
        r#"effects.slow = { duration = "2s", pulses = 2 }
           effects.quick = { duration = "1s", pulses = 1 }"#,
    );
    let [first, second] = game.units();
    for (effect, on) in [("quick", second), ("slow", first), ("quick", first)] {
        game.apply(effect, on);
    }
    game.record_events(EventKind::Pulse | EventKind::Expired);
    game.step("5s");
    let seen = game.events().into_iter().map(|event| match *event.detail() {
        Detail::Pulse { effect, number, .. } => (event.entity().unwrap(), effect, Some(number)),
        Detail::Expired { effect, .. } => (event.entity().unwrap(), effect, None),
        _ => panic!("{event:?}"),
    });
    let (slow, quick) = (game.effect("slow"), game.effect("quick"));
    let on_first =
        [(slow, Some(1)), (slow, Some(2)), (slow, None), (quick, Some(1)), (quick, None)];
    let expected = on_first.map(|(effect, number)| (first, effect, number));
    let expected = expected.into_iter().chain([(second, quick, Some(1)), (second, quick, None)]);
    assert_eq!(Vec::from_iter(seen), Vec::from_iter(expected));
}

#[test]
fn a_listener_that_removes_a_later_instance_suppresses_it() {
    let mut game = Game::new(BURN);
    let [first, second] = game.units();
    game.apply("burn", first);
    let later = game.apply("burn", second).instance.unwrap();
    game.set_listener(EventKind::Pulse, move |world, _| _ = world.remove_instance(second, later));
    game.step("2s");
    assert_eq!((game.health(first), game.health(second)), (90, 100));
    assert_eq!(game.event_count(EventKind::Expired), 1);
}

#[test]
fn an_instance_that_takes_a_removed_ones_slot_does_not_inherit_its_turn() {
    let mut game = Game::new(BURN);
    let [unit] = game.units();
    let burn = game.effect("burn");
    game.apply("burn", unit);
    game.set_listener(EventKind::Pulse, move |world, _| {
        world.perform(&Action::remove(burn).on(unit)).unwrap();
        world.perform(&Action::apply(burn).on(unit)).unwrap();
    });
    game.step("2s");
    assert_eq!(game.health(unit), 95);
    assert_eq!(game.effects(unit).next().unwrap().next_pulse, Some(time("750ms")));
}

#[test]
fn an_instance_refreshed_earlier_in_the_pass_keeps_its_pulse_and_its_turn() {
    let mut game = Game::new(&format!(
        r#"{BURN}
        effects.fan = {{ duration = "infinite", period = "750ms", on_pulse = [{{ refresh = "burn" }}] }}"#
    ));
    let [unit] = game.units();
    game.apply("fan", unit);
    game.apply("burn", unit);
    game.step("750ms");
    assert_eq!(game.health(unit), 95);
}

#[test]
fn the_heap_stays_within_its_bound_after_every_call() {
    let mut game = Game::new(r#"effects.buff = { duration = "1h" }"#);
    let crowd = game.crowd("unit", 300);
    let within_bound = |game: &Game| {
        let stats = game.statistics();
        assert!(stats.heap_entries <= 2 * stats.scheduled_effects + 64, "{stats:?}");
    };
    for &unit in crowd.iter().cycle().take(2000) {
        game.apply("buff", unit);
        game.tick(Time::from_millis(1)).unwrap();
        within_bound(&game);
    }
    for &unit in &crowd[1..] {
        game.despawn(unit).unwrap();
        within_bound(&game);
    }
    game.wait("1h");
    assert_eq!(game.event_count(EventKind::Expired), 1);
}

#[test]
fn each_deadline_is_visited_once_and_no_frame_before_it_visits_any() {
    let mut game = Game::new(r#"effects.fuse = { duration = "random(100, 200)" }"#);
    for unit in game.crowd("unit", 2000) {
        game.apply("fuse", unit);
    }
    let mut visits = Vec::new();
    for _ in 0..200 {
        game.wait("1s");
        let stats = game.statistics();
        assert_eq!(stats.stale_entries_last_tick, 0);
        visits.push(stats.due_last_tick);
        assert_eq!(visits.iter().sum::<u64>(), game.event_count(EventKind::Expired));
    }
    assert_eq!((visits[..99].iter().sum::<u64>(), visits.iter().sum::<u64>()), (0, 2000));
}
