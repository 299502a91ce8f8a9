//! The calls that need the whole Bevy world: on the engine, and to replace its rules or its state.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use massforge::{Checkpoint, Misfit, OnMisfit, Rules, SaveError, WorldSave};

use crate::calls::{LoadError, key_for};
use crate::combatant::{self, catch_up};
use crate::events::RulesLoaded;
use crate::gameplay::Gameplay;
use crate::{areas, publish};

/// What [`load_gameplay`](crate::GameplayWorld::load_gameplay) made of a save.
#[derive(Debug)]
#[non_exhaustive]
pub struct GameplayLoaded {
    /// Each saved entity's present one.
    pub entities: EntityHashMap<Entity>,
    /// What [`OnMisfit::Drop`] left out.
    pub dropped: Vec<Misfit>,
    /// The attributes and effects whose saved values or stacks the present limits cut.
    pub clipped: Vec<Misfit>,
    /// Those that were saved alive, and that the present bounds killed.
    pub died: Vec<Entity>,
}

/// Gameplay calls on Bevy's [`World`], for exclusive systems, custom commands and set-up.
///
/// Each panics without the [`MassforgePlugin`](crate::MassforgePlugin).
pub trait GameplayWorld: crate::sealed::Sealed {
    /// Runs any of the engine's calls now, and then brings Bevy up to date with their events.
    ///
    /// Leave host keys, the area callback and the event buffer to the plugin, and change rules,
    /// load a save or roll back with the methods here.
    fn with_engine<T>(&mut self, call: impl FnOnce(&mut massforge::World) -> T) -> T;

    /// Carries the running game over to other rules, and returns what was dropped or clipped.
    ///
    /// # Errors
    /// If, under [`OnMisfit::Refuse`], they lack a definition that the game is using. Nothing has changed then.
    fn set_rules(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError>;

    /// Replaces all gameplay state with a save's, and reconnects its combatants to Bevy entities.
    ///
    /// `reconnect` is given each entity as it was when saved, and answers which one it is now.
    /// Within one run that is just `Some`. A combatant with no answer, or whose answer is gone,
    /// taken, disabled or Bevy's own (a resource, observer or system), gets a new entity. Enabled
    /// combatants that the save lacks are despawned.
    ///
    /// # Errors
    /// If the rules have not loaded, the save is invalid, or under [`OnMisfit::Refuse`] it does not fit
    /// them. Nothing has changed then.
    fn load_gameplay(
        &mut self,
        save: &WorldSave,
        on_misfit: OnMisfit,
        reconnect: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<GameplayLoaded, LoadError>;

    /// Returns to a checkpoint of this run, and reconnects its combatants as `load_gameplay` does
    /// with `Some`. It gives the present entity for each of the checkpoint's.
    ///
    /// # Errors
    /// If the rules have not loaded. Nothing has changed then.
    fn roll_back_gameplay(
        &mut self,
        checkpoint: &Checkpoint,
    ) -> Result<EntityHashMap<Entity>, LoadError>;
}

impl GameplayWorld for World {
    fn with_engine<T>(&mut self, call: impl FnOnce(&mut massforge::World) -> T) -> T {
        combatant::watch_disabling(self);
        let result = areas::answering(self, call);
        catch_up(self);
        result
    }

    fn set_rules(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError> {
        catch_up(self);
        let misfits = areas::answering(self, |engine| engine.reload_rules(rules, on_misfit))?;
        self.resource_mut::<Gameplay>().compiled.clear();
        let waiting = self.resource_mut::<Gameplay>().waiting.take();
        publish::connect(self);
        // Before any spawn, so that an observer can supply the functions that templates call.
        self.write_message(RulesLoaded);
        self.trigger(RulesLoaded);
        catch_up(self);
        combatant::reconcile(self);
        match waiting {
            Some(mut commands) => commands.apply(self),
            None => combatant::pair_the_rest(self),
        }
        Ok(misfits)
    }

    fn load_gameplay(
        &mut self,
        save: &WorldSave,
        on_misfit: OnMisfit,
        reconnect: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<GameplayLoaded, LoadError> {
        let loaded = engine_to_replace(self)?.load_in_place(save, on_misfit)?;
        let gameplay = self.resource::<Gameplay>();
        let died: Vec<_> = loaded.died.iter().filter_map(|&one| gameplay.entity(one)).collect();
        let entities = reconnect_all(self, reconnect);
        let died = died.iter().map(|saved| entities[saved]).collect();
        Ok(GameplayLoaded { entities, dropped: loaded.dropped, clipped: loaded.clipped, died })
    }

    fn roll_back_gameplay(
        &mut self,
        checkpoint: &Checkpoint,
    ) -> Result<EntityHashMap<Entity>, LoadError> {
        engine_to_replace(self)?.rollback(checkpoint)?;
        Ok(reconnect_all(self, Some))
    }
}

fn engine_to_replace(world: &mut World) -> Result<&mut massforge::World, LoadError> {
    // Nothing that was meant for the old state may run against the new.
    catch_up(world);
    let gameplay = world.resource_mut::<Gameplay>().into_inner();
    gameplay.compiled.clear();
    if gameplay.waiting.is_some() { Err(LoadError::NoRules) } else { Ok(&mut gameplay.engine) }
}

/// Finds a Bevy entity for each combatant of a state that has replaced the engine's own.
fn reconnect_all(
    world: &mut World,
    mut reconnect: impl FnMut(Entity) -> Option<Entity>,
) -> EntityHashMap<Entity> {
    let saved = take_keys(&mut world.resource_mut::<Gameplay>());

    // Every answer is claimed before any entity is spawned, since a new one could have an answer's ID.
    let mut claim = |handle, old| {
        let entity = reconnect(old).filter(|&entity| combatant::can_play(world, entity))?;
        let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
        engine.set_key(handle, key_for(entity)).ok().map(|()| entity)
    };
    let claimed: Vec<_> = saved.iter().map(|&(handle, old)| claim(handle, old)).collect();
    let present: Vec<_> = (saved.iter().zip(claimed))
        .map(|(&(handle, _), claimed)| claimed.unwrap_or_else(|| spawn_for(world, handle)))
        .collect();

    publish::connect(world);
    present.iter().for_each(|&entity| mark(world, entity));
    catch_up(world);
    combatant::reconcile(world);
    saved.into_iter().map(|(_, old)| old).zip(present).collect()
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
    if let Some(template) = template {
        combatant::adopt(world, entity, template);
    }
}
