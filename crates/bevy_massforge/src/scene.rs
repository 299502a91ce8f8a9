//! The state of play as a reflected resource, so that it is saved with Bevy's own world.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, Reflect, ReflectDeserialize, ReflectSerialize};
use massforge::{OnMisfit, WorldSave};
use serde::{Deserialize, Serialize};

use crate::calls::LoadError;
use crate::combatant;
use crate::gameplay::Gameplay;

/// A [`WorldSave`] that goes among the `resources` of a `DynamicWorld`, in any format that serde has.
///
/// [`load_scene`](crate::GameplayWorld::load_scene) takes it up again.
#[derive(Resource, Reflect, Clone, Debug, Serialize, Deserialize)]
#[reflect(opaque, Resource, Clone, Serialize, Deserialize)]
// Saved scenes name it by this path.
#[type_path = "bevy_massforge"]
#[serde(transparent)]
pub struct SavedGameplay(pub WorldSave);

/// The save among a scene's resources, if it will load.
pub(crate) fn find<'a>(
    world: &World,
    resources: &'a [Box<dyn PartialReflect>],
    on_misfit: OnMisfit,
) -> Result<&'a WorldSave, LoadError> {
    let saved = resources.iter().find_map(|it| it.try_downcast_ref::<SavedGameplay>());
    let SavedGameplay(save) = saved.ok_or(LoadError::NotInScene)?;
    let gameplay = world.resource::<Gameplay>();
    gameplay.check_replaceable()?;
    massforge::World::load(gameplay.rules(), save, on_misfit)?;
    Ok(save)
}

/// Spawns a scene whose combatants wait for a save, in place of starting afresh.
pub(crate) fn spawn<E: Into<BevyError>>(
    world: &mut World,
    write: impl FnOnce(&mut World, &mut EntityHashMap<Entity>) -> Result<(), E>,
) -> Result<EntityHashMap<Entity>, LoadError> {
    let mut spawned = EntityHashMap::new();
    let written = combatant::unpaired(world, |world| write(world, &mut spawned));
    world.remove_resource::<SavedGameplay>();
    if let Err(error) = written {
        spawned.values().for_each(|&entity| _ = world.try_despawn(entity));
        return Err(LoadError::Scene(error.into()));
    }
    Ok(spawned)
}
