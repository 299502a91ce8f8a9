//! The calls that need the whole Bevy world: on the engine, and to replace its rules or its state.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use massforge::{Misfit, OnMisfit, Rules, SaveError, WorldSave};

use crate::areas;
use crate::calls::{LoadError, key_for};
use crate::combatant::{self, catch_up};
use crate::cues::CueKind;
use crate::events::RulesLoaded;
use crate::gameplay::{Gameplay, can_play};
use crate::herald::Herald;
use crate::publish;
use crate::rollback::GameplayCheckpoint;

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
///
/// ```
#[doc = include_str!("example.txt")]
/// let world = app.world_mut();
/// let save = world.resource::<Gameplay>().engine().save()?;
/// world.commands().entity(orc).act("{ damage = 100 }");
/// world.flush();
/// world.load_gameplay(&save, OnMisfit::Refuse, Some)?;
/// assert!(world.resource::<Gameplay>().is_alive(orc));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    /// As [`set_rules`](Self::set_rules), and then brings the changed defaults, template values,
    /// abilities and effects to the combatants that exist. What play has changed stays.
    ///
    /// # Errors
    /// As `set_rules`.
    fn retune(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError>;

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

    /// Spawns a scene that has a [`SavedGameplay`](crate::SavedGameplay) among its `resources`, and
    /// loads that as [`load_gameplay`](Self::load_gameplay) does. The scene's combatants carry on as
    /// they were saved, and never start afresh.
    ///
    /// `write` spawns the scene and fills the map, as `DynamicWorld::write_to_world` does.
    ///
    /// # Errors
    /// As `load_gameplay`, or if the scene has no save; `write` is not called then. If `write` fails,
    /// the entities in its map are despawned, and the fight goes on as it was.
    #[cfg(feature = "reflect")]
    fn load_scene<E: Into<BevyError>>(
        &mut self,
        resources: &[Box<dyn bevy_reflect::PartialReflect>],
        on_misfit: OnMisfit,
        write: impl FnOnce(&mut World, &mut EntityHashMap<Entity>) -> Result<(), E>,
    ) -> Result<GameplayLoaded, LoadError>;

    /// Takes a checkpoint to roll back to.
    ///
    /// # Errors
    /// If the rules have not loaded.
    fn checkpoint_gameplay(&mut self) -> Result<GameplayCheckpoint, LoadError>;

    /// Returns to a checkpoint. Combatants that have come since are despawned. Those that are gone or
    /// disabled are respawned, with their `Combatant` and mirrors: the map has each one's new entity,
    /// under its former ones.
    ///
    /// # Errors
    /// If the rules have not loaded. Nothing has changed then.
    fn roll_back_gameplay(
        &mut self,
        checkpoint: &GameplayCheckpoint,
    ) -> Result<EntityHashMap<Entity>, LoadError>;
}

impl GameplayWorld for World {
    fn with_engine<T>(&mut self, call: impl FnOnce(&mut massforge::World) -> T) -> T {
        combatant::prepare(self);
        let result = areas::answering(self, call);
        catch_up(self);
        result
    }

    fn set_rules(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError> {
        change_rules(self, |engine| engine.reload_rules(rules, on_misfit))
    }

    fn retune(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError> {
        change_rules(self, |engine| engine.retune(rules, on_misfit))
    }

    fn load_gameplay(
        &mut self,
        save: &WorldSave,
        on_misfit: OnMisfit,
        reconnect: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<GameplayLoaded, LoadError> {
        // Nothing that was meant for the old state may run against the new.
        catch_up(self);
        let mut cues = publish::cues_of_all(self, CueKind::Ended);
        let gameplay = self.resource_mut::<Gameplay>().into_inner();
        gameplay.check_replaceable()?;
        let loaded = gameplay.engine.load_in_place(save, on_misfit)?;
        gameplay.compiled.clear();
        gameplay.loaded_sources.clear();
        let died: Vec<_> = loaded.died.iter().filter_map(|&one| gameplay.entity(one)).collect();
        self.resource_mut::<Herald>().replays.start_afresh();

        let entities = reconnect_all(self, reconnect);
        note_sources(&mut self.resource_mut::<Gameplay>());
        publish::connect(self);
        cues.extend(publish::cues_of_all(self, CueKind::Began));
        let present: Vec<_> = self.resource::<Gameplay>().pairs().collect();
        present.into_iter().for_each(|(_, entity)| mark(self, entity));
        publish::show_cues(self, cues);
        catch_up(self);
        combatant::reconcile(self);
        let died = died.iter().map(|saved| entities[saved]).collect();
        Ok(GameplayLoaded { entities, dropped: loaded.dropped, clipped: loaded.clipped, died })
    }

    #[cfg(feature = "reflect")]
    fn load_scene<E: Into<BevyError>>(
        &mut self,
        resources: &[Box<dyn bevy_reflect::PartialReflect>],
        on_misfit: OnMisfit,
        write: impl FnOnce(&mut World, &mut EntityHashMap<Entity>) -> Result<(), E>,
    ) -> Result<GameplayLoaded, LoadError> {
        let save = crate::scene::find(self, resources, on_misfit)?;
        let in_flight = crate::projectiles::in_flight(self);
        let spawned = crate::scene::spawn(self, write)?;
        // The scene's own projectiles may have the same numbers as these.
        let kept: bevy_ecs::entity::EntityHashSet = spawned.values().copied().collect();
        for entity in in_flight.into_iter().filter(|entity| !kept.contains(entity)) {
            _ = self.try_despawn(entity);
        }
        self.load_gameplay(save, on_misfit, |saved| spawned.get(&saved).copied())
    }

    fn checkpoint_gameplay(&mut self) -> Result<GameplayCheckpoint, LoadError> {
        GameplayCheckpoint::take(self)
    }

    fn roll_back_gameplay(
        &mut self,
        checkpoint: &GameplayCheckpoint,
    ) -> Result<EntityHashMap<Entity>, LoadError> {
        checkpoint.restore(self, &EntityHashMap::new())
    }
}

fn change_rules(
    world: &mut World,
    reload: impl FnOnce(&mut massforge::World) -> Result<Vec<Misfit>, SaveError>,
) -> Result<Vec<Misfit>, SaveError> {
    catch_up(world);
    let misfits = areas::answering(world, reload)?;
    world.resource_mut::<Gameplay>().compiled.clear();
    let waiting = world.resource_mut::<Gameplay>().waiting.take();
    publish::connect(world);
    // Before any spawn, so that an observer can supply the functions that templates call.
    world.write_message(RulesLoaded);
    world.trigger(RulesLoaded);
    catch_up(world);
    combatant::reconcile(world);
    match waiting {
        Some(mut commands) => commands.apply(world),
        None => combatant::pair_the_rest(world),
    }
    Ok(misfits)
}

/// Finds a Bevy entity for each combatant of a state that has replaced the engine's own.
fn reconnect_all(
    world: &mut World,
    mut reconnect: impl FnMut(Entity) -> Option<Entity>,
) -> EntityHashMap<Entity> {
    let saved = take_keys(&mut world.resource_mut::<Gameplay>());

    // Every answer is claimed before any entity is spawned, since a new one could have an answer's ID.
    let mut claim = |handle, old| {
        let entity = reconnect(old).filter(|&entity| can_play(world, entity))?;
        let engine = &mut world.resource_mut::<Gameplay>().into_inner().engine;
        engine.set_key(handle, key_for(entity)).ok().map(|()| entity)
    };
    let claimed: Vec<_> = saved.iter().map(|&(handle, old)| claim(handle, old)).collect();
    (saved.iter().zip(claimed))
        .map(|(&(handle, old), claimed)| (old, claimed.unwrap_or_else(|| spawn_for(world, handle))))
        .collect()
}

fn note_sources(gameplay: &mut Gameplay) {
    let sources = gameplay.engine.payloads().filter_map(|payload| payload.source);
    let present = |source| gameplay.entity(source).filter(|_| gameplay.engine.exists(source));
    gameplay.loaded_sources = sources.map(|source| (source, present(source))).collect();
}

/// Frees every key, since one combatant's new key may be another's old one.
fn take_keys(gameplay: &mut Gameplay) -> Vec<(massforge::Entity, Entity)> {
    let saved: Vec<_> = gameplay.pairs().collect();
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
