//! Checkpoints of the engine together with the Bevy entities that play in it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bevy_ecs::component::Mutable;
use bevy_ecs::entity::{EntityHashMap, EntityMapper};
use bevy_ecs::prelude::*;
use massforge::Checkpoint;

use crate::calls::{LoadError, key_for};
use crate::combatant::{self, Combatant, catch_up};
use crate::gameplay::{Gameplay, can_play};
use crate::herald::Herald;
use crate::mirror::Wearers;
use crate::publish::{self, Outbox};
use crate::replays::Bookmark;

/// The engine's state, and what it takes to bring back the entities that play in it.
///
/// [`checkpoint_gameplay`](crate::GameplayWorld::checkpoint_gameplay) takes one. While one exists,
/// the plugin remembers the events since, at 16 bytes each, so that it can tell a replay.
///
/// ```
#[doc = include_str!("example.txt")]
/// let world = app.world_mut();
/// let checkpoint = world.checkpoint_gameplay()?;
/// world.despawn(orc);
/// let respawned = world.roll_back_gameplay(&checkpoint)?;
/// assert!(world.resource::<Gameplay>().is_alive(respawned[&orc]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct GameplayCheckpoint {
    engine: Checkpoint,
    members: Vec<Member>,
    /// The entity that each member is now, or was last.
    latest: Arc<Latest>,
    mirrors: Wearers,
    unplaced: Vec<Entity>,
    bookmark: Arc<Bookmark>,
}

#[derive(Clone, Debug)]
struct Member {
    handle: massforge::Entity,
    entity: Entity,
    combatant: Combatant,
}

#[derive(Debug)]
struct Latest(Mutex<Vec<Entity>>);

impl Latest {
    fn lock(&self) -> MutexGuard<'_, Vec<Entity>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whatever holds entities that a rollback may respawn.
#[derive(Resource, Default)]
pub(crate) struct References {
    checkpoints: Vec<Weak<Latest>>,
    components: Vec<fn(&mut World, &mut EntityHashMap<Entity>)>,
}

pub(crate) fn map_component<C: Component<Mutability = Mutable>>(world: &mut World) {
    world.resource_mut::<References>().components.push(|world, respawned| {
        for mut component in world.query::<&mut C>().iter_mut(world) {
            C::map_entities(&mut component, respawned);
        }
    });
}

impl GameplayCheckpoint {
    /// The engine's part, with its time and size.
    pub fn engine(&self) -> &Checkpoint {
        &self.engine
    }

    pub(crate) fn take(world: &mut World) -> Result<Self, LoadError> {
        catch_up(world);
        let gameplay = world.resource::<Gameplay>();
        gameplay.check_replaceable()?;
        let engine = gameplay.engine.checkpoint()?;
        let member = |(handle, entity)| {
            Some(Member { handle, entity, combatant: world.get::<Combatant>(entity)?.clone() })
        };
        let members: Vec<_> = gameplay.pairs().filter_map(member).collect();
        let entities: Vec<_> = members.iter().map(|member| member.entity).collect();
        let mirrors = Wearers::among(world, &entities);
        let latest = Arc::new(Latest(Mutex::new(entities)));

        let checkpoints = &mut world.resource_mut::<References>().into_inner().checkpoints;
        checkpoints.retain(|latest| latest.strong_count() > 0);
        checkpoints.push(Arc::downgrade(&latest));
        let replays = &mut world.resource_mut::<Herald>().into_inner().replays;
        replays.forget_unreachable(engine.time());
        let bookmark = replays.bookmark(engine.time());
        let unplaced = world.resource::<Outbox>().unplaced.clone();
        Ok(Self { engine, members, latest, mirrors, unplaced, bookmark })
    }

    /// `known` has the present entities of any members that another crate has brought back.
    pub(crate) fn restore(
        &self,
        world: &mut World,
        known: &EntityHashMap<Entity>,
    ) -> Result<EntityHashMap<Entity>, LoadError> {
        catch_up(world);
        world.resource::<Gameplay>().check_replaceable()?;

        // Observers of the components run now, so that what they do to the engine is undone.
        let mut respawned = EntityHashMap::new();
        let mut present = self.latest.lock().clone();
        combatant::unpaired(world, |world| {
            for (member, entity) in self.members.iter().zip(&mut present) {
                *entity = known.get(&member.entity).copied().unwrap_or(*entity);
                if !can_play(world, *entity) {
                    let former = std::mem::replace(entity, world.spawn_empty().id());
                    respawned.insert(former, *entity);
                }
                if world.get::<Combatant>(*entity) != Some(&member.combatant) {
                    world.entity_mut(*entity).insert(member.combatant.clone());
                }
            }
        });

        let gameplay = world.resource_mut::<Gameplay>().into_inner();
        gameplay.engine.rollback(&self.engine)?;
        gameplay.compiled.clear();
        let moved =
            self.members.iter().zip(&present).filter(|&(member, &now)| member.entity != now);
        for (member, &now) in moved.clone() {
            let rekeyed = gameplay.engine.set_key(member.handle, key_for(now));
            rekeyed.expect("the checkpoint has the handle, and is older than the entity");
        }
        let mut moved: EntityHashMap<_> =
            moved.map(|(member, &now)| (member.entity, now)).collect();

        world.resource_mut::<Herald>().replays.rewind(&self.bookmark);
        world.resource_mut::<Outbox>().unplaced =
            self.unplaced.iter().map(|&one| moved.get_mapped(one)).collect();
        publish::connect(world);
        self.mirrors.restore(world, &present);
        combatant::reconcile(world);
        moved.extend(respawned);
        if !moved.is_empty() {
            follow_respawns(world, &mut moved);
        }
        Ok(moved)
    }
}

fn follow_respawns(world: &mut World, respawned: &mut EntityHashMap<Entity>) {
    let references = world.resource::<References>();
    for latest in references.checkpoints.iter().filter_map(Weak::upgrade) {
        latest.lock().iter_mut().for_each(|entity| *entity = respawned.get_mapped(*entity));
    }
    references.components.clone().into_iter().for_each(|map| map(world, respawned));
}
