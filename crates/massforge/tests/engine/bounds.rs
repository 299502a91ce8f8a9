//! The promise: whatever the rules say, every call ends, and says where it cut something short.

use massforge::{Action, Detail, EventKind, Number, Time, Warning};

use crate::game::Game;

fn warnings(game: &mut Game) -> Vec<Warning> {
    let warnings = game.drain_events().map(|event| match *event.detail() {
        Detail::Warning { warning, .. } => warning,
        _ => panic!("{event:?}"),
    });
    warnings.collect()
}

#[test]
fn rules_that_branch_into_themselves_stop_at_chain_actions() {
    let mut game = Game::new(
        r#"limits = { chain_depth = 200, chain_actions = 100 }
           effects.hydra.on_apply = [{ heal = 1 }, { apply = "hydra" }, { apply = "hydra" }]"#,
    );
    let [unit] = game.units();
    game.record_events(EventKind::Warning);
    game.apply("hydra", unit);
    assert_eq!((game.health(unit), warnings(&mut game)), (150, vec![Warning::ChainActions]));
}

#[test]
fn the_deepest_chain_allowed_fits_a_threads_stack() {
    let mut game = Game::new(
        r#"limits.chain_depth = 256
           effects.bomb = { duration = "infinite", triggers = [{ event = "died", actions = [{ damage = 100, on = "area:next" }] }] }
           templates.keg.effects = ["bomb"]"#,
    );
    let kegs = game.crowd("keg", 300);
    let first = kegs[0];
    game.set_areas(move |context, _, members| {
        members.push(kegs[context.owner().unwrap().index() as usize + 1])
    });
    game.record_events(EventKind::Warning);
    game.act(Action::damage(100).on(first));
    assert_eq!(
        (game.event_count(EventKind::Died), warnings(&mut game)),
        (257, vec![Warning::ChainDepth])
    );
}

#[test]
fn thresholds_that_undo_each_other_are_left_with_a_warning() {
    let mut game = Game::new(
        r#"attributes.mood = { formula = "10 * tag(owner, 'sad')", thresholds = [{ below = 5, tags = ["sad"] }] }"#,
    );
    game.record_events(EventKind::Warning);
    game.make("unit");
    assert_eq!(warnings(&mut game), [Warning::UnstableThresholds]);
}

#[test]
fn a_whole_crowd_can_die_in_one_frame() {
    let mut game = Game::new(
        r#"effects.plague = { duration = "1s", pulses = 1, on_pulse = [{ damage = 100 }] }
           templates.rat = { on_death = "despawn", effects = ["plague"] }"#,
    );
    // A million are too slow for a debug build.
    let count = if cfg!(debug_assertions) { 10_000 } else { 1_000_000 };
    game.crowd("rat", count);
    assert!(!game.advance(Time::from_secs(1)).unwrap().out_of_budget);
    assert_eq!((game.event_count(EventKind::Died), game.entity_count()), (count as u64, 0));
    assert!(game.statistics().heap_entries <= 64);
}

#[test]
fn a_ten_year_delta_costs_only_the_budget() {
    const DECADE: Time = Time::from_secs(10 * 365 * 86_400);
    let mut game = Game::new(
        r#"limits.advance_budget = 1000
           effects.buzz = { duration = "infinite", period = "1ms" }
           templates.tree.regen = [{ attribute = "health", per_second = 1 }]"#,
    );
    let tree = game.make("tree");
    assert!(!game.advance(DECADE).unwrap().out_of_budget);
    assert_eq!(game.value(tree, "health"), DECADE.as_secs_number() + Number::from(100));

    game.apply("buzz", tree);
    assert!(game.advance(DECADE).unwrap().out_of_budget);
    assert_eq!(game.event_count(EventKind::Pulse), 1000);
    game.tick(DECADE).unwrap();
    assert_eq!(game.event_count(EventKind::Pulse), 1064);
}

#[test]
fn the_longest_times_and_largest_numbers_saturate() {
    let mut game = Game::new(
        r#"effects.vast = { duration = 9000000000000, period = 9000000000000, on_pulse = [{ damage = 1 }], stacking = { duration = "extend", limit = 9 } }
           templates.sun.regen = [{ attribute = "health", per_second = 9000000000000 }]"#,
    );
    let sun = game.make("sun");
    game.apply("vast", sun);
    game.apply("vast", sun);
    game.act(Action::extend(game.effect("vast"), Number::MAX).on(sun));
    game.advance(Time::from_flicks(i64::MAX - 2)).unwrap();
    assert_eq!((game.value(sun, "health"), game.event_count(EventKind::Pulse)), (Number::MAX, 0));
    assert!(game.effects(sun).next().unwrap().duration.is_some());
}

#[test]
fn a_threshold_that_was_left_unstable_does_not_stop_degeneration_from_killing() {
    let mut game = Game::bare(
        r#"attributes.capacity.formula = "100 + tag(owner, 'low')"
           attributes.health = { default = 80, lethal = true, max = "capacity", on_max_change = "keep_ratio", thresholds = [{ below = 40, tags = ["low"] }] }
           templates.knight.regen = [{ attribute = "health", per_second = -10 }]"#,
    );
    game.record_events(EventKind::Warning);
    let knight = game.make("knight");
    game.wait("7s");
    assert_eq!(
        (game.is_alive(knight), warnings(&mut game)),
        (true, vec![Warning::UnstableThresholds])
    );
    game.wait("2s");
    assert!(!game.is_alive(knight));
}

#[test]
fn the_default_chain_actions_bounds_loops_and_not_crowds() {
    let mut game = Game::new(
        "effects.quake.on_apply = [{ damage = 1, on = 'area:all', times = 50 }, { damage = 1, on = 'area:all' }]",
    );
    // More than the million actions of the default.
    let crowd = game.crowd("unit", 21_000);
    let members = crowd.clone();
    game.set_areas(move |_, _, found| found.extend(&members));
    game.apply("quake", crowd[0]);
    assert!(crowd.iter().all(|&unit| game.health(unit) == 49));
    assert_eq!(game.event_count(massforge::EventKind::Warning), 0);
}
