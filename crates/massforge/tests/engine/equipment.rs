//! The promise: an item's key finds its instances anywhere, and a swap costs nothing.

use massforge::{Action, Entity, EventKind, ItemKey, Number, Refusal, Restore};

use crate::game::Game;

const RULES: &str = r#"
    templates.unit = {}
    [attributes]
    max_health = { default = 100, thresholds = [{ above = 150, on_enter = [{ cue = "mighty" }], on_exit = [{ cue = "frail" }] }] }
    health = { max = "max_health", start_full = true, lethal = true }
    mana = { max = "max_health", default = 25, on_max_change = "keep_ratio" }
    rage = { max = "max_health", default = 25, on_max_change = "keep_missing" }

    [effects]
    ring = { duration = "infinite", inputs.life = 0, modifiers = [{ attribute = "max_health", add = "input.life" }] }
    glow = { duration = "infinite", tags = ["lit"] }
    charge = { duration = "infinite", stacking.limit = "max_health / 50" }
    spark = {}
"#;

fn ring(game: &Game, key: u64, life: i32) -> Action {
    let input = game.rules().input("life").unwrap();
    Action::apply(game.effect("ring")).input(input, life).item(ItemKey(key))
}

/// At full health of 200, with the ring 1.
fn hero() -> (Game, Entity) {
    let mut game = Game::bare(RULES);
    let [hero] = game.units();
    let wear = Action::all([ring(&game, 1, 100), Action::heal(100)]).on(hero);
    game.act(wear);
    (game, hero)
}

/// Each instance's item and first input.
fn worn(game: &Game, hero: Entity) -> Vec<(Option<u64>, Option<i64>)> {
    let first_input = |it| game.inputs(hero, it).next().map(|(_, value)| value.to_int());
    game.effects(hero).map(|it| (it.item.map(|item| item.0), first_input(it.instance))).collect()
}

#[test]
fn an_application_stacks_only_with_its_own_items_instances() {
    let (mut game, hero) = hero();
    let glow = Action::apply(game.effect("glow")).item(ItemKey(1));
    let all = Action::all([ring(&game, 0, 7), glow, ring(&game, 1, 90)]).on(hero);
    game.act(all);
    game.apply("ring", hero);
    let expected = [(Some(1), Some(90)), (Some(0), Some(7)), (Some(1), None), (None, Some(0))];
    assert_eq!(worn(&game, hero), expected);
    game.act(Action::remove_item(ItemKey(1)).on(hero));
    assert_eq!(worn(&game, hero), [expected[1], expected[3]]);
    let instant = Action::apply(game.effect("spark")).item(ItemKey(3)).on(hero);
    assert_eq!(game.perform(&instant), Err(Refusal::BadOption));
}

#[test]
fn a_key_survives_a_load_a_restore_and_a_queue() {
    let (mut game, hero) = hero();
    let second = ring(&game, u64::MAX, 30).on(hero);
    game.act(second);
    let snapshot = game.snapshot(hero).unwrap();
    let swap = Action::together([Action::remove_item(ItemKey(1)), ring(&game, 2, 120)]).on(hero);
    game.queue(swap).unwrap();
    let loaded = game.reopened();
    let (mut game, hero) = (Game(loaded.world), loaded.handles.entity(hero).unwrap());
    game.flush();
    assert_eq!(worn(&game, hero), [(Some(u64::MAX), Some(30)), (Some(2), Some(120))]);
    assert_eq!(game.health(hero), 200);

    let mut elsewhere = Game::bare(RULES);
    let [double] = elsewhere.units();
    elsewhere.restore(&Restore::state(&snapshot, double)).unwrap();
    elsewhere.act(Action::remove_item(ItemKey(u64::MAX)).on(double));
    assert_eq!(worn(&elsewhere, double), [(Some(1), Some(100))]);
}

#[test]
fn the_hash_tells_items_apart() {
    let [one, two] = [1, 2].map(|key| {
        let (mut game, hero) = hero();
        let wear = ring(&game, key + 1, 5).on(hero);
        game.act(wear);
        game.state_hash()
    });
    assert_ne!(one, two);
}

#[test]
fn a_swap_in_either_order_loses_nothing_and_crosses_nothing() {
    for removes_first in [true, false] {
        let (mut game, hero) = hero();
        let charge = game.effect("charge");
        game.act(Action::apply(charge).count(4).on(hero));
        game.record_events(EventKind::Crossed);
        let mut swap = [Action::remove_item(ItemKey(1)), ring(&game, 2, 120)];
        swap.rotate_left(usize::from(!removes_first));
        game.act(Action::together(swap).on(hero));
        let values = ["max_health", "health", "mana", "rage"].map(|name| game.value(hero, name));
        assert_eq!(values, [220, 200, 55, 145].map(Number::from));
        assert_eq!((game.stacks(hero, charge), game.kinds()), (4, Vec::new()));
    }
}

#[test]
fn what_is_still_narrower_at_the_end_narrows_then() {
    let (mut game, hero) = hero();
    let charge = game.effect("charge");
    game.act(Action::apply(charge).count(4).on(hero));
    game.record_events(EventKind::Crossed | EventKind::Cue);
    let inner = Action::together([Action::remove_item(ItemKey(1))]);
    let swap = Action::together([inner, Action::damage(10), ring(&game, 2, 20)]).on(hero);
    game.act(swap);
    assert_eq!((game.health(hero), game.stacks(hero, charge)), (120, 2));
    assert_eq!(game.kinds(), [EventKind::Crossed, EventKind::Cue]);
}

#[test]
fn only_those_who_meet_the_death_rule_at_the_end_die() {
    let (mut game, hero) = hero();
    let ([victim], health) = (game.units(), game.attr("health"));
    game.record_events(EventKind::Damaged | EventKind::Died);
    let both = [Action::damage(500).on(victim), Action::damage(500), Action::set(health, 5)];
    game.act(Action::together(both).on(hero).by(hero));
    let [_, _, died] = game.events().try_into().unwrap();
    assert_eq!((died.entity(), died.other()), (Some(victim), Some(hero)));
    assert_eq!(game.health(hero), 5);
}

#[test]
fn a_follower_loses_nothing_by_its_sources_swap() {
    let mut game = Game::bare(
        r#"
        attributes = { vigour = {}, max_health.default = 10, health = { max = "max_health", lethal = true, start_full = true } }
        effects.ring = { duration = "infinite", inputs.life = 0, modifiers = [{ attribute = "vigour", add = "input.life" }] }
        effects.bond = { duration = "infinite", modifiers = [{ attribute = "max_health", add = "live(source.vigour)", live = true }] }
        templates.unit = {}
        "#,
    );
    let [hero, pet] = game.units();
    let (wear, bond) = (ring(&game, 1, 100).on(hero), Action::apply(game.effect("bond")));
    game.act(wear);
    game.act(Action::all([bond, Action::heal(100)]).on(pet).by(hero));
    let swap = Action::together([Action::remove_item(ItemKey(1)), ring(&game, 2, 80)]).on(hero);
    game.act(swap);
    assert_eq!(game.health(pet), 90);
}
