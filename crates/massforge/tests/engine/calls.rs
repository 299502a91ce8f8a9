//! The promise: a call that cannot be meant is refused by name, and changes nothing.

use massforge::{
    Action, Entity, EventKind, HostKey, Name, Number, Origin, Refusal, Spawn, Tag, Use,
};

use crate::game::Game;

#[test]
fn a_handle_from_another_world_never_aliases() {
    let (mut here, mut there) = (Game::new(""), Game::new(""));
    let ([native], [stranger]) = (here.units(), there.units());
    assert_eq!(here.perform(&Action::damage(1).on(stranger)), Err(Refusal::Stale));
    assert_eq!(
        (here.despawn(stranger), here.attribute(stranger, here.attr("health"))),
        (Err(Refusal::Stale), None)
    );
    assert_eq!(here.health(native), 100);
    assert_eq!((Entity::from_bits(native.to_bits()), Entity::from_bits(0)), (Some(native), None));
}

#[test]
fn ids_and_formulas_of_other_rules_are_refused() {
    let mut other = Game::new(
        "attributes.mana = {}\neffects.hex = {}\nabilities.blink = {}\ntemplates.mage = {}",
    );
    let mut game = Game::new("");
    let [unit] = game.units();
    let formula = other.compile_formula("target.mana", &mut ()).unwrap();
    for action in [
        Action::add(other.attr("mana"), 1),
        Action::apply(other.effect("hex")),
        Action::remove(other.effect("hex")),
        Action::grant(other.ability("blink")),
        Action::add_tag(Tag::from_bits(9999)),
        Action::damage(formula.clone()),
    ] {
        assert_eq!(game.perform(&action.clone().on(unit)), Err(Refusal::UnknownId), "{action:?}");
        assert_eq!(game.queue(action.on(unit)), Err(Refusal::UnknownId));
    }
    assert_eq!(game.use_ability(&Use::new(other.ability("blink"), unit)), Err(Refusal::UnknownId));
    assert_eq!(game.spawn(other.rules().template("mage").unwrap()), Err(Refusal::UnknownId));
    assert_eq!(game.evaluate(&formula, Some(unit), None), Err(Refusal::UnknownId));
    assert_eq!(
        (game.attribute(unit, other.attr("mana")), game.charges(unit, other.ability("blink"))),
        (None, 0)
    );
}

#[test]
fn actions_that_cannot_be_meant_name_their_fault() {
    let mut game = Game::new("attributes.double.formula = \"health * 2\"\neffects.hex = {}");
    let [unit] = game.units();
    let level = game.intern("level").unwrap();
    for (action, reason) in [
        (Action::heal(1).count(2), Refusal::BadOption),
        (Action::set(game.attr("double"), 1), Refusal::NotWritable),
        (Action::apply(game.effect("hex")).input(level, 2), Refusal::UnknownInput),
    ] {
        assert_eq!(game.perform(&action.on(unit)), Err(reason));
    }
    assert_eq!(game.perform(&Action::damage(1)), Err(Refusal::Stale));
}

#[test]
fn host_keys_map_both_ways_until_the_despawn() {
    let mut game = Game::new("");
    let keyed = Spawn::new(game.rules().template("unit").unwrap()).key(HostKey(7));
    let (first, [second]) = (game.spawn(keyed.clone()).unwrap(), game.units());
    assert_eq!(
        (game.key_of(first), game.entity_with_key(HostKey(7))),
        (Some(HostKey(7)), Some(first))
    );
    assert_eq!(
        (game.spawn(keyed), game.set_key(second, HostKey(7))),
        (Err(Refusal::KeyTaken), Err(Refusal::KeyTaken))
    );
    game.set_key(first, HostKey(8)).unwrap();
    game.set_key(second, HostKey(7)).unwrap();
    game.despawn(first).unwrap();
    let [third] = game.units();
    assert_eq!((game.entity_with_key(HostKey(8)), game.key_of(third)), (None, None));
    assert_eq!(game.entity_with_key(HostKey(7)), Some(second));
    game.set_key(third, HostKey(9)).unwrap();
    assert_eq!((game.key_of(first), game.key_of(third)), (None, Some(HostKey(9))));
    let mut twin = Game::new("");
    let [_, stranger] = twin.units();
    assert_eq!(game.key_of(stranger), None);
}

#[test]
fn a_batch_reaches_everyone_and_reports_the_first_refusal() {
    let mut game = Game::new("");
    let crowd = game.crowd("unit", 4);
    game.act(Action::damage(100).on(crowd[1]));
    game.despawn(crowd[2]).unwrap();
    assert_eq!(game.perform_batch(&Action::damage(10), &crowd), Err(Refusal::Dead));
    let health =
        game.attribute_batch(&crowd, game.attr("health")).map(|value| value.map(Number::to_int));
    assert_eq!(Vec::from_iter(health), [Some(90), Some(0), None, Some(90)]);
}

#[test]
fn a_crowd_past_the_limit_is_refused_at_once() {
    let mut game = Game::new("");
    let (unit, [_]) = (game.rules().template("unit").unwrap(), game.units());
    for count in [game.entity_limit(), usize::MAX] {
        assert_eq!(game.spawn_batch(unit, count), Err(Refusal::EntityLimit));
    }
    assert_eq!(game.entity_count(), 1);
}

#[test]
fn a_spawn_or_a_revival_fits_its_pool_under_the_templates_buffs() {
    let mut game = Game::bare(
        r#"attributes.max_health.default = 100
           attributes.health = { max = "max_health", lethal = true, start_full = true, on_max_change = "keep_ratio" }
           effects.hardy = { duration = "infinite", modifiers = [{ attribute = "max_health", add = 50 }] }
           templates.troll = { attributes = { health = 140 }, effects = ["hardy"] }
           templates.elder.effects = ["hardy"]"#,
    );
    let (troll, elder) = (game.make("troll"), game.make("elder"));
    assert_eq!((game.health(troll), game.health(elder)), (140, 150));
    game.act(Action::damage(140).on(troll));
    game.act(Action::revive(130).on(troll));
    assert_eq!(game.health(troll), 130);
}

#[test]
fn an_outcome_has_the_whole_change_of_a_write_or_a_loop() {
    let mut game = Game::new("");
    let [unit] = game.units();
    for (action, amount) in
        [("{ set = 'health', amount = 60 }", -40), ("{ damage = 5, times = 3 }", 15)]
    {
        let action = game.parse(action).on(unit);
        assert_eq!(game.act(action).amount.to_int(), amount);
    }
}

#[test]
fn a_refusal_or_a_removal_names_what_it_is_about() {
    let mut game = Game::new(
        r#"effects = { focus.duration = "infinite", gated.requires = ["key"] }
        abilities.try = { while_active = ["focus"], on_execute = [{ apply = "gated", on = "owner" }] }
        templates.monk.abilities = ["try"]"#,
    );
    let monk = game.make("monk");
    game.record_events(EventKind::Refused | EventKind::Removed);
    game.begin("try", monk, None);
    let origins = ["gated", "focus"].map(|name| Some(Origin::Effect(game.effect(name))));
    assert_eq!(Vec::from_iter(game.drain_events().map(|event| event.origin())), origins);
}
