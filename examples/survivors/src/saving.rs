//! A run in one file: Bevy's entities as a scene, with the fight among its resources.

use std::path::Path;

use bevy::prelude::*;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_massforge::SavedGameplay;
use bevy_massforge::massforge::write_atomically;
use bevy_massforge::prelude::*;
use serde::de::DeserializeSeed;

use crate::arena::InPlay;

pub fn save(world: &mut World, path: &Path) -> Result {
    let mut saved = world.query_filtered::<Entity, InPlay>();
    let registry = world.resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(world, &registry);
    let mut scene = builder.extract_entities(saved.iter(world)).build();
    scene.resources.push(Box::new(SavedGameplay(world.resource::<Gameplay>().engine().save()?)));
    Ok(write_atomically(path, scene.serialize(&registry)?.as_bytes())?)
}

/// The combatants and projectiles of the run so far give way to those of the file.
pub fn load(world: &mut World, path: &Path) -> Result {
    let text = std::fs::read_to_string(path)?;
    let scene = WorldDeserializer {
        type_registry: &world.resource::<AppTypeRegistry>().read(),
        load_from_path: &mut world.resource::<AssetServer>().clone(),
    }
    .deserialize(&mut ron::Deserializer::from_str(&text)?)?;
    let write = |world: &mut World, map: &mut _| scene.write_to_world(world, map);
    world.load_scene(&scene.resources, OnMisfit::Refuse, write)?;
    Ok(())
}
