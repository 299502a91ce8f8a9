//! Summons get entities, auras get their areas, and an entity's own clocks and vars can be read.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::areas::{Position, neighbours, place};
use crate::game::{Game, Health, rules};

const RULES: &str = r#"
    clocks = { hasted = { rate = "1 + haste" }, turns = { rate = 0 } }
    attributes = { health = { default = 100, lethal = true }, haste = { default = 0 } }

    [effects]
    inspired = { duration = "infinite", modifiers = [{ attribute = "haste", add = 1 }] }
    banner = { duration = "infinite", aura = { effect = "inspired", area = "near" } }
    pact = { duration = "2s", on_apply = [{ summon = "totem", linked = "self" }] }
    burst = { on_apply = [{ damage = 5, on = "area:burst" }, { dismiss = true }] }
    smoulder = { duration = "2s", clock = "turns", vars = { bank = 3 } }

    [templates]
    orc = {}
    totem = { effects = ["banner"] }
    spark = { effects = ["burst"] }
"#;

/// Each summon appears two steps from its summoner.
fn game(rules_text: &str) -> Game {
    let place = |summoned: On<Summoned>, all: Query<&Position>, mut commands: Commands| {
        let at = all.get(summoned.summoner.unwrap()).unwrap().0 + 2;
        commands.entity(summoned.entity).insert((Position(at), Health(0)));
    };
    let mut game = Game::with(App::new(), MassforgePlugin::new(rules(rules_text)));
    game.keep::<Summoned>();
    game.0.add_area("near", neighbours).add_observer(place);
    game
}

fn haste(game: &Game, entity: Entity) -> i64 {
    game.gameplay().clock_rate(entity, "hasted").unwrap().to_int() - 1
}

#[test]
fn a_summon_has_an_entity_and_its_aura_until_it_is_dismissed() {
    let mut game = game(RULES);
    let (shaman, ally) = (place(&mut game, "orc", 0), place(&mut game, "orc", 3));
    game.apply(shaman, Application::new("pact").by(shaman));
    game.play(1);
    let &[Summoned { entity: totem, summoner, .. }] = game.kept() else { panic!("no one summon") };
    assert_eq!((summoner, game.gameplay().summoner(totem)), (Some(shaman), Some(shaman)));
    assert_eq!(Vec::from_iter(game.gameplay().summons(shaman)), [totem]);
    assert_eq!(game.world().get::<Combatant>(totem).unwrap().template, "totem");
    assert_eq!((game.health(totem), haste(&game, shaman), haste(&game, ally)), (100, 0, 1));

    game.play(2);
    assert!(!game.exists(totem));
    assert_eq!((haste(&game, ally), game.gameplay().engine().entity_count()), (0, 2));
}

#[test]
fn a_summon_that_is_gone_within_the_step_is_still_credited() {
    let mut game = game(RULES);
    game.keep::<Damaged>();
    game.0.add_area("burst", |In(area): In<AreaRequest>| Vec::from_iter(area.summoner));
    let shaman = place(&mut game, "orc", 0);
    let mut gameplay = game.world().resource_mut::<Gameplay>();
    let spark = gameplay.compile(ActionText::new("{ summon = 'spark' }").by(shaman)).unwrap();
    gameplay.queue(shaman, spark).unwrap();
    game.play(1);
    let &[Summoned { entity: spark, .. }] = game.kept() else { panic!("no one summon") };
    assert!(matches!(game.kept(), &[Damaged { source, .. }] if source == Some(spark)));
    assert!(!game.exists(spark));
    assert_eq!((game.health(shaman), game.gameplay().engine().entity_count()), (95, 1));
}

#[test]
fn summons_get_entities_even_if_the_rules_drop_events() {
    let mut game = game(&format!("{RULES}\n[limits]\nevent_capacity = 2"));
    let shaman = place(&mut game, "orc", 0);
    let call = ActionText::new("{ summon = 'orc', count = 5 }").by(shaman);
    game.order(shaman, |shaman| _ = shaman.act(call));
    let pets: Vec<_> = game.gameplay().summons(shaman).collect();
    assert_eq!(Vec::from_iter(pets.iter().map(|&pet| game.health(pet))), [100; 5]);
}

#[test]
fn a_summon_is_reconnected_by_a_load() {
    let mut game = game(RULES);
    let shaman = place(&mut game, "orc", 0);
    game.apply(shaman, Application::new("pact").by(shaman));
    let save = game.gameplay().engine().save().unwrap();
    let totem = game.gameplay().summons(shaman).next().unwrap();
    game.play(3);
    let now = game.world().load_gameplay(&save, OnMisfit::Refuse, Some).unwrap().entities;
    assert_eq!(game.gameplay().summoner(now[&totem]), Some(shaman));
    game.play(3);
    assert!(!game.exists(now[&totem]));
}

#[test]
fn an_aura_follows_positions_when_it_is_refreshed() {
    let mut game = game(RULES);
    let (near, far) = (place(&mut game, "orc", 1), place(&mut game, "orc", 5));
    let totem = place(&mut game, "totem", 0);
    assert_eq!([near, far].map(|orc| haste(&game, orc)), [1, 0]);
    game.order(totem, |totem| _ = totem.insert(Position(4)).refresh_auras());
    assert_eq!([near, far].map(|orc| haste(&game, orc)), [0, 1]);
}

#[test]
fn turns_pass_only_when_the_game_says() {
    let mut game = game(RULES);
    let orc = game.spawn("orc");
    game.apply(orc, "smoulder");
    for bank in [Some(3.into()), None] {
        game.order(orc, |orc| _ = orc.act("{ advance_clock = 'turns' }"));
        game.play(3);
        assert_eq!(game.gameplay().var(orc, "smoulder", "bank"), Ok(bank));
    }
}

#[test]
fn a_summon_that_the_game_turns_down_leaves_the_engine_too() {
    let mut game = Game::with(App::new(), MassforgePlugin::new(rules(RULES)));
    game.0.add_observer(|summoned: On<Summoned>, mut commands: Commands| {
        commands.entity(summoned.entity).despawn();
    });
    let shaman = game.spawn("orc");
    game.apply(shaman, Application::new("pact").by(shaman));
    assert_eq!(game.gameplay().engine().entity_count(), 1);
}
