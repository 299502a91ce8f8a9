//! The promise: regeneration is computed on demand, yet acts at the exact flick.

use massforge::{Action, EventKind, Time};

use crate::game::{Game, number, time};

#[test]
fn a_crossing_changes_the_rate_at_its_own_time_even_in_a_long_tick() {
    let rules = r#"
        attributes.food = { default = 10, min = 0, thresholds = [{ below = 5, tags = ["hungry"] }] }
        templates.settler.regen = [
          { attribute = "food", amount = -1, interval = "1s" },
          { attribute = "health", per_second = "-2 * tag(owner, 'hungry')" },
        ]"#;
    for pass in [Game::wait, Game::step] {
        let mut game = Game::new(rules);
        let settler = game.make("settler");
        pass(&mut game, "16s");
        assert_eq!(game.health(settler), 80);
    }
}

#[test]
fn degeneration_kills_at_the_first_flick_and_stops_the_rest() {
    let rules = r#"
        attributes.age = {}
        effects.frail = { duration = "infinite", modifiers = [{ attribute = "health", add = -70 }] }
        templates.ghost = { effects = ["frail"], regen = [{ attribute = "health", per_second = -3 }, { attribute = "age", per_second = 1 }] }"#;
    let mut game = Game::new(rules);
    let ghost = game.make("ghost");
    game.advance(time("10s") - Time::from_flicks(1)).unwrap();
    assert!(game.is_alive(ghost));
    game.advance(Time::from_flicks(1)).unwrap();
    assert!(!game.is_alive(ghost));

    let late = game.make("ghost");
    game.step("1h");
    assert_eq!([ghost, late].map(|corpse| game.value(corpse, "age")), [number("10"); 2]);
}

#[test]
fn derived_values_follow_it_with_no_event() {
    let mut game = Game::new(
        r#"attributes.rage = { max = 10 }
           attributes.power.formula = "rage * 3"
           templates.brute.regen = [{ attribute = "rage", per_second = 2 }]"#,
    );
    let (brute, power, rage) = (game.make("brute"), game.attr("power"), game.attr("rage"));
    game.record_events(EventKind::AttributeChanged);
    game.wait("2s");
    assert_eq!(
        (game.value(brute, "power"), game.is_regenerating(brute, power)),
        (number("12"), true)
    );
    let unrelated = game.intern("noted").unwrap();
    game.act(Action::add_tag(unrelated).on(brute));
    assert_eq!(game.kinds(), []);
    game.wait("1h");
    assert_eq!(
        (game.value(brute, "power"), game.is_regenerating(brute, rage)),
        (number("30"), false)
    );
}
