//! Loading a save, and reconnecting its combatants to Bevy entities.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use massforge::{Misfit, OnMisfit, WorldSave};

use crate::combatant::{self, Combatant};
use crate::error::LoadError;
use crate::gameplay::{Gameplay, key_for};
use crate::publish;

/// What [`load_gameplay`](crate::GameplayWorld::load_gameplay) made of a save.
#[derive(Debug)]
#[non_exhaustive]
pub struct GameplayLoaded {
    /// Each saved entity's present one.
    pub entities: EntityHashMap<Entity>,
    /// What [`OnMisfit::Drop`] left out.
    pub dropped: Vec<Misfit>,
}

pub(crate) fn load(
    world: &mut World,
    save: &WorldSave,
    on_misfit: OnMisfit,
    mut reconnect: impl FnMut(Entity) -> Option<Entity>,
) -> Result<GameplayLoaded, LoadError> {
    // Nothing that was meant for the old state may run against the new.
    publish::publish(world);
    let mut gameplay = world.resource_mut::<Gameplay>();
    if gameplay.waiting.is_some() {
        return Err(LoadError::NoRules);
    }
    let dropped = gameplay.engine.load_in_place(save, on_misfit)?.dropped;
    let saved = take_keys(&mut gameplay);

    // Every answer is claimed before any entity is spawned, since a new one could have an answer's ID.
    let mut claim = |handle, old| {
        let entity = reconnect(old).filter(|&entity| world.get_entity(entity).is_ok())?;
        let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
        engine.set_key(handle, key_for(entity)).ok().map(|()| entity)
    };
    let claimed: Vec<_> = saved.iter().map(|&(handle, old)| claim(handle, old)).collect();
    let present: Vec<_> = (saved.iter().zip(claimed))
        .map(|(&(handle, _), claimed)| claimed.unwrap_or_else(|| spawn_for(world, handle)))
        .collect();

    publish::connect(world);
    present.iter().for_each(|&entity| mark(world, entity));
    publish::publish(world);
    combatant::reconcile(world);
    let entities = saved.into_iter().map(|(_, old)| old).zip(present).collect();
    Ok(GameplayLoaded { entities, dropped })
}

/// Frees every key, since one combatant's new key may be another's old one.
fn take_keys(gameplay: &mut Gameplay) -> Vec<(massforge::Entity, Entity)> {
    let keyed = |handle| Some((handle, gameplay.entity(handle)?));
    let saved: Vec<_> = gameplay.engine.entities().filter_map(keyed).collect();
    for &(handle, _) in &saved {
        gameplay.engine.set_key(handle, None).expect("the handle was just listed");
    }
    saved
}

fn spawn_for(world: &mut World, handle: massforge::Entity) -> Entity {
    let entity = world.spawn_empty().id();
    let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
    engine.set_key(handle, key_for(entity)).expect("only entities that existed have keys");
    entity
}

/// Gives a reconnected entity the component, if it has none.
fn mark(world: &mut World, entity: Entity) {
    let gameplay = world.resource::<Gameplay>();
    let template = gameplay.handle(entity).ok().and_then(|handle| gameplay.engine.template(handle));
    let name = template.map(|template| gameplay.rules().name(template).to_owned());
    if let (Some(name), Ok(mut entity)) = (name, world.get_entity_mut(entity)) {
        entity.insert_if_new(Combatant::new(name));
    }
}
