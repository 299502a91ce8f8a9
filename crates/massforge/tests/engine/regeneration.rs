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

#[test]
fn a_modifier_on_its_own_regenerating_base_is_followed_or_refused() {
    let rules = |modifier: &str| {
        format!(
            r#"attributes.mana = {{ thresholds = [{{ above = 50, tags = ["full"] }}] }}
               effects.gift = {{ duration = "infinite", modifiers = [{{ attribute = "mana", live = true, {modifier} }}] }}
               templates.mage = {{ effects = ["gift"], regen = [{{ attribute = "mana", per_second = 10 }}] }}"#
        )
    };
    let mut game = Game::new(&rules(r#"add = "2 * -(5 - base(owner, mana)) / 2 + 5""#));
    let (mage, full) = (game.make("mage"), game.rules().tag("full").unwrap());
    game.wait("2500ms");
    assert!(!game.has_tag(mage, full));
    game.wait("1ms");
    assert!(game.has_tag(mage, full));

    for turns_back in [
        r#"override = "if(base(owner, mana) > 20 and base(owner, mana) < 30, 100, 0)""#,
        r#"add = "base(owner, mana) * (9 - base(owner, mana))""#,
        r#"add = "100 / base(owner, mana)""#,
        r#"percent = "100 - base(owner, mana)""#,
    ] {
        let error = massforge::Rules::from_toml(&rules(turns_back)).unwrap_err();
        assert!(error.to_string().contains("only add a multiple of its base"), "{error}");
    }
}
