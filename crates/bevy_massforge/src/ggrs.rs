//! Gameplay in the snapshots and checksums of bevy_ggrs.

use std::collections::HashMap;

use bevy_app::{App, Plugin};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, GgrsComponentSnapshots, GgrsSnapshots, LoadWorld,
    RollbackEntityMap, RollbackFrameCount, SaveWorld,
};

use crate::combatant::{self, Combatant};
use crate::gameplay::Gameplay;
use crate::plugin::MassforgePlugin;
use crate::projectiles::Projectile;
use crate::publish::Outbox;
use crate::rollback::GameplayCheckpoint;

/// `None` stands for a frame before the rules had loaded.
type Snapshots = GgrsSnapshots<Gameplay, Option<GameplayCheckpoint>>;

/// Has bevy_ggrs save, restore and checksum all gameplay, and makes each combatant and projectile `Rollback`.
///
/// Add it after `GgrsPlugin` and `MassforgePlugin::new(rules).in_schedule(GgrsSchedule)`.
///
/// # Panics
/// If the [`MassforgePlugin`] is missing, or steps in another schedule.
#[derive(Clone, Copy, Debug, Default)]
pub struct MassforgeGgrsPlugin;

impl Plugin for MassforgeGgrsPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.get_added_plugins::<MassforgePlugin>().iter().any(|it| it.steps_in(GgrsSchedule)),
            "add `MassforgePlugin::new(rules).in_schedule(GgrsSchedule)` before `MassforgeGgrsPlugin`"
        );
        // The dead wait, disabled, until their frame is confirmed, and so come back whole.
        app.world_mut().resource_mut::<Outbox>().despawn = |world, entity| {
            world.commands().entity(entity).despawn_rollback();
            world.flush();
        };
        let take = (Snapshots::sync_depth, Snapshots::discard_old_snapshots, save).chain();
        let despawn = (combatant::announce_doomed, combatant::despawn_announced).chain();
        app.init_resource::<Snapshots>()
            .register_required_components::<Combatant, Rollback>()
            .register_required_components::<Projectile, Rollback>()
            .rollback_immutable_component_with_copy::<Projectile>()
            .checksum_resource::<Gameplay>(|gameplay| gameplay.engine().state_hash().value())
            .add_systems(SaveWorld, take.in_set(SaveWorldSystems::Snapshot))
            .add_systems(LoadWorld, stop_pairing.before(LoadWorldSystems::EntityResurrect))
            .add_systems(
                LoadWorld,
                load.after(LoadWorldSystems::DataFlush).before(LoadWorldSystems::Mapping),
            )
            .add_systems(AdvanceWorld, despawn.in_set(AdvanceWorldSystems::Last));
    }
}

fn save(world: &mut World) {
    let frame = world.resource::<RollbackFrameCount>().0;
    let checkpoint = GameplayCheckpoint::take(world)
        .inspect_err(|error| log::error!("frame {frame} cannot be rolled back to: {error}"));
    world.resource_mut::<Snapshots>().push(frame, checkpoint.ok());
}

/// The entities that bevy_ggrs is about to spawn and despawn are no news to the checkpoint.
fn stop_pairing(mut gameplay: ResMut<Gameplay>) {
    gameplay.is_pairing = false;
}

fn load(world: &mut World, present: &mut QueryState<(&RollbackId, Entity)>) -> Result {
    world.resource_mut::<Gameplay>().is_pairing = true;
    let frame = world.resource::<RollbackFrameCount>().0;
    let present: HashMap<_, _> = present.iter(world).collect();
    let saved = world.resource::<GgrsComponentSnapshots<Entity>>().get().iter();
    // bevy_ggrs 0.22 maps backwards an entity that is restored twice from one snapshot, and visits
    // only the components of the map's keys. This map is right for both.
    let pairs = saved.filter_map(|(id, &then)| Some((then, *present.get(id)?)));
    let map: EntityHashMap<_> = pairs.flat_map(|(then, now)| [(then, now), (now, now)]).collect();

    world.resource_scope(|world, mut snapshots: Mut<Snapshots>| {
        let checkpoint = snapshots.rollback(frame).get().as_ref();
        checkpoint.map(|checkpoint| checkpoint.restore(world, &map)).transpose()
    })?;
    world.insert_resource(RollbackEntityMap::from(map));
    Ok(())
}
