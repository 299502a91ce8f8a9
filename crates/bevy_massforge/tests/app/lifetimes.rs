//! Ending an entity on either side ends it on the other.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_massforge::prelude::*;

use crate::game::{Game, Health, RULES, rules};

#[test]
fn a_bevy_despawn_retires_the_effects_at_once() {
    let mut game = Game::new();
    let orc = game.spawn("orc");
    game.apply(orc, "poison");
    game.world().despawn(orc);
    let engine = game.gameplay().engine();
    assert_eq!((engine.entity_count(), engine.statistics().active_effects), (0, 0));
    game.0.update();
    assert_eq!(game.kinds(), [EventKind::Applied, EventKind::Removed, EventKind::Despawned]);
}

#[test]
fn an_engine_despawn_takes_the_bevy_entity_but_a_kept_corpse_stays() {
    let mut game = Game::new();
    let (imp, orc, banished) = (game.spawn("imp"), game.spawn("orc"), game.spawn("orc"));
    let handle = game.gameplay().handle(banished).unwrap();
    game.world().with_engine(|engine| engine.despawn(handle)).unwrap();
    game.hit(imp, 100);
    game.hit(orc, 100);
    game.0.update();
    assert!(!game.exists(banished) && !game.exists(imp));
    assert!(game.exists(orc) && !game.gameplay().is_alive(orc));
}

#[test]
fn removing_the_component_keeps_the_entity_and_replacing_it_starts_afresh() {
    let mut game = Game::new();
    let (retired, reborn) = (game.spawn("orc"), game.spawn("orc"));
    game.hit(reborn, 30);
    game.order(retired, |entity| _ = entity.remove::<Combatant>());
    game.order(reborn, |entity| _ = entity.insert(Combatant::new("mage")));
    game.0.update();
    assert!(game.exists(retired) && !game.gameplay().is_alive(retired));
    assert_eq!((game.health(reborn), game.gameplay().can_use(reborn, "bolt")), (100, Ok(())));
    assert_eq!(game.gameplay().engine().entity_count(), 1);
}

#[test]
fn a_batch_of_combatants_is_paired_too() {
    let mut game = Game::new();
    let batch = (0..100).map(|_| (Combatant::new("orc"), Health(0)));
    let orcs: Vec<_> = game.world().spawn_batch(batch).collect();
    game.0.update();
    assert!(orcs.iter().all(|&orc| game.health(orc) == 100));
}

#[test]
fn a_full_event_buffer_leaves_no_ghost_and_no_stale_mirror() {
    let plugin = MassforgePlugin::new(rules(&format!("{RULES}\n[limits]\nevent_capacity = 8")));
    let mut game = Game::with(App::new(), plugin);
    let misspelt = game.spawn("ork");
    let crowd: Vec<_> = (0..20).map(|_| (game.spawn("imp"), game.spawn("orc"))).collect();
    for &(imp, orc) in &crowd {
        game.apply(imp, Application::new("poison").stacks(5));
        game.apply(orc, "poison");
    }
    game.play(2);
    assert!(game.gameplay().engine().dropped_events() > 0 && game.exists(misspelt));
    assert!(crowd.iter().all(|&(imp, orc)| !game.exists(imp) && game.health(orc) == 80));
}

#[derive(Component, Default)]
struct Pooled;

fn sits_out_and_returns_afresh<C: Component + Default>(mut game: Game) {
    let imp = game.spawn("imp");
    game.apply(imp, Application::new("poison").stacks(3));
    game.play(1);
    game.order(imp, |imp| _ = imp.insert(C::default()));
    let spare = game.world().spawn((Combatant::new("imp"), Health(0), C::default())).id();
    game.play(5);
    assert!(game.exists(imp) && game.exists(spare));
    assert_eq!(game.gameplay().engine().entity_count(), 0);

    for entity in [imp, spare] {
        game.order(entity, |entity| _ = entity.remove::<C>());
        game.play(1);
        assert_eq!(game.health(entity), 100);
    }
}

#[test]
fn a_disabled_combatant_is_out_of_play_until_it_is_enabled() {
    sits_out_and_returns_afresh::<Disabled>(Game::new());
}

#[test]
fn so_is_one_with_a_disabling_component_of_the_games_own() {
    let mut game = Game::new();
    game.world().register_disabling_component::<Pooled>();
    sits_out_and_returns_afresh::<Pooled>(game);
}

#[test]
fn a_pool_can_keep_the_dead_from_being_despawned() {
    let mut game = Game::new();
    game.0.add_observer(|died: On<Died>, mut commands: Commands| {
        commands.entity(died.entity).insert(Disabled);
    });
    let imp = game.spawn("imp");
    game.hit(imp, 100);
    game.play(1);
    assert!(game.exists(imp));
    game.order(imp, |imp| _ = imp.remove::<Disabled>());
    game.play(1);
    assert_eq!(game.health(imp), 100);
}

/// Scenes copy a component by reflection, and `bsn!` builds one from its template.
#[test]
#[cfg(feature = "reflect")]
fn a_combatant_fits_scenes() {
    use bevy_ecs::template::FromTemplate;
    use bevy_massforge::massforge::SourceId;
    use bevy_reflect::PartialReflect;

    let mut game = Game::new();
    let mut patched = <Combatant as FromTemplate>::Template::default();
    patched.template = "orc".into();
    let stored = patched.with("health", 70).source_id(SourceId::named("boss")).to_dynamic();

    let types = game.world().resource::<AppTypeRegistry>().clone();
    let types = types.read();
    let component = types.get_with_type_path("bevy_massforge::combatant::Combatant").unwrap();
    let mut orc = game.world().spawn(Health(0));
    component.data::<ReflectComponent>().unwrap().insert(&mut orc, &*stored, &types);
    let orc = orc.id();
    assert_eq!(game.health(orc), 70);
    let handle = game.gameplay().handle(orc).unwrap();
    assert_eq!(game.gameplay().engine().source_id(handle), Some(SourceId::named("boss")));
}
