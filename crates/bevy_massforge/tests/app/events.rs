//! Events arrive as messages and as entity events.

use bevy_app::{App, FixedUpdate, PostUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_massforge::observed;
use bevy_massforge::prelude::*;

use crate::game::{Game, Health, plugin};

#[derive(Resource, Default)]
struct Heard(Vec<(Entity, Option<Entity>, i64)>);

#[test]
fn messages_keep_the_engines_order_and_outlive_their_entity() {
    use EventKind::{Applied, Damaged as Hit, Despawned, Died as Death, Removed};
    let mut game = Game::new();
    game.keep::<Damaged>();
    game.keep::<Died>();
    let (mage, imp) = (game.spawn("mage"), game.spawn("imp"));
    game.apply(imp, Application::new("poison").by(mage).stacks(5));
    game.play(3);

    assert_eq!(game.kinds(), [Applied, Hit, Hit, Death, Removed, Despawned]);
    assert!(game.kept::<GameplayEvent>().iter().all(|told| told.entity == imp));
    let hits = game.kept::<Damaged>().iter().map(|hit| (hit.entity, hit.source, hit.amount));
    assert_eq!(hits.collect::<Vec<_>>(), [(imp, Some(mage), 50.into()); 2]);
    assert!(matches!(game.kept(), &[Died { killer, .. }] if killer == Some(mage)));
}

#[test]
fn an_entitys_observer_hears_only_its_own_and_finds_it_whole() {
    let mut game = Game::new();
    let (mage, imp, other) = (game.spawn("mage"), game.spawn("imp"), game.spawn("imp"));
    game.0.init_resource::<Heard>().world_mut().entity_mut(imp).observe(
        |died: On<Died>, healths: Query<&Health>, mut heard: ResMut<Heard>| {
            heard.0.push((died.entity, died.killer, healths.get(died.entity).unwrap().0));
        },
    );
    for victim in [other, imp] {
        game.apply(victim, Application::new("poison").by(mage).stacks(5));
    }
    game.play(2);
    assert_eq!(game.world().resource::<Heard>().0, [(imp, Some(mage), 0)]);
    assert!(!game.exists(imp));
}

#[test]
fn an_observers_commands_act_in_the_same_frame_and_in_order() {
    let mut game = Game::new();
    game.keep::<Healed>();
    let orc = game.spawn("orc");
    game.0.add_observer(|hit: On<Damaged>, mut commands: Commands| {
        commands.entity(hit.entity).perform(|_| Ok(Action::heal(4)));
    });
    game.apply(orc, "poison");
    game.play(1);
    assert_eq!(game.health(orc), 94);
    assert_eq!(game.kinds(), [EventKind::Applied, EventKind::Damaged, EventKind::Healed]);
    assert!(matches!(game.kept(), &[Healed { amount, .. }] if amount == 4.into()));
}

#[test]
fn only_the_chosen_kinds_are_published() {
    let mut game = Game::with(App::new(), plugin().with_events(EventKind::Pulse));
    game.keep::<Damaged>();
    game.0.init_resource::<Heard>().add_observer(
        |on: On<GameplayEvent>, mut heard: ResMut<Heard>| {
            heard.0.push((on.entity, on.other, on.event.time().as_secs_number().to_int()));
        },
    );
    let imp = game.spawn("imp");
    game.apply(imp, Application::new("poison").stacks(5));
    game.play(2);
    assert_eq!(game.kinds(), [EventKind::Pulse; 2]);
    assert_eq!(game.world().resource::<Heard>().0, [(imp, None, 1), (imp, None, 2)]);
    assert!(game.kept::<Damaged>().is_empty() && !game.exists(imp));
}

#[test]
fn readers_find_the_components_of_whoever_a_blow_despawned() {
    let read =
        |mut hits: MessageReader<Damaged>, healths: Query<&Health>, mut heard: ResMut<Heard>| {
            for hit in hits.read() {
                heard.0.push((hit.entity, hit.source, healths.get(hit.entity).unwrap().0));
            }
        };
    for plugin in [plugin(), plugin().in_schedule(FixedUpdate)] {
        let mut game = Game::with(App::new(), plugin);
        game.0.init_resource::<Heard>().add_systems(Update, read.in_set(GameplaySystems::Read));
        let (mage, poisoned, struck) = (game.spawn("mage"), game.spawn("imp"), game.spawn("imp"));
        game.apply(poisoned, Application::new("poison").by(mage).input("level", 10));
        game.play(2);
        // This blow lands after the frame's readers have run.
        let strike = move |mut commands: Commands| {
            commands.entity(struck).perform(|_| Ok(Action::damage(100)));
        };
        game.0.add_systems(PostUpdate, strike.run_if(run_once));
        game.play(1);
        assert_eq!(
            game.world().resource::<Heard>().0,
            [(poisoned, Some(mage), 0), (struck, None, 0)]
        );
        assert!(!game.exists(poisoned) && !game.exists(struck));
    }
}

#[test]
fn observing_a_kinds_own_event_is_all_it_takes() {
    let mut game = Game::with(App::new(), plugin().with_events(EventKind::Died));
    let (mage, orc, other) = (game.spawn("mage"), game.spawn("orc"), game.spawn("orc"));
    game.apply(other, "poison");
    game.0
        .init_resource::<Heard>()
        .world_mut()
        .entity_mut(orc)
        .observe(|on: On<observed::Applied>, mut heard: ResMut<Heard>| {
            heard.0.push((on.entity, on.source, on.stacks.into()));
        })
        .observe(|on: On<observed::AttributeChanged>, mut heard: ResMut<Heard>| {
            heard.0.push((on.entity, None, on.after.to_int()));
        });
    game.apply(orc, Application::new("poison").by(mage).stacks(2));
    game.order(orc, |orc| _ = orc.act("{ set = 'mana', amount = 7 }"));
    game.play(1);
    let heard = [(orc, Some(mage), 2), (orc, None, 7), (orc, None, 80)];
    assert_eq!(game.world().resource::<Heard>().0, heard);
    assert_eq!(game.kinds(), []);
}

#[test]
fn a_typed_kind_has_its_own_message_and_observers_and_no_general_one() {
    for is_observed in [false, true] {
        let plugin = crate::game::plugin().with_typed_events(EventKind::Damaged | EventKind::Died);
        let mut game = Game::with(bevy_app::App::new(), plugin);
        game.keep::<Damaged>();
        game.keep::<Died>();
        let orc = game.spawn("orc");
        if is_observed {
            game.0.add_observer(|hit: On<Damaged>, mut commands: Commands| {
                commands.entity(hit.entity).insert(Name::new("hit"));
            });
        }
        game.apply(orc, Application::new("poison").input("level", 6));
        game.play(3);
        let amounts = Vec::from_iter(game.kept::<Damaged>().iter().map(|hit| hit.amount.to_int()));
        assert_eq!((amounts, game.kept::<Died>().len(), game.health(orc)), (vec![60, 40], 1, 0));
        assert_eq!(game.kinds(), [EventKind::Applied, EventKind::Removed]);
        assert_eq!(game.world().get::<Name>(orc).is_some(), is_observed);
    }
}
