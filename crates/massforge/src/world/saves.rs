//! Saving, loading and reloading a whole world.

use super::World;
use super::gate::Open;
use crate::coordinator::Driver;
use crate::gameplay::{Attribution, Tuning};
use crate::handles::{Entity, WorldId};
use crate::outcome::{CancelReason, RemovalReason, TicketStatus};
use crate::rules::Rules;
use crate::save::{
    Command, Destination, HandleMap, Misfit, OnMisfit, Rebuilt, SaveError, WorldSave,
};

/// A world that has been loaded, and what the host needs to take it up.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The new world. Like any new one, it has no callbacks and records no events.
    pub world: World,
    /// Its handles for the saved world's. Host keys are as they were.
    pub handles: HandleMap,
    /// What [`OnMisfit::Drop`] left out.
    pub dropped: Vec<Misfit>,
    /// The attributes and effects whose saved values or stacks the present limits cut.
    pub clipped: Vec<Misfit>,
    /// Those that were saved alive, and that the present bounds killed. They exist until the next pass.
    pub died: Vec<Entity>,
}

/// What the host needs to take up a world that [`World::load_in_place`] has replaced.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoadedInPlace {
    /// The new handles for the saved world's. Host keys are as they were.
    pub handles: HandleMap,
    /// What [`OnMisfit::Drop`] left out.
    pub dropped: Vec<Misfit>,
    /// The attributes and effects whose saved values or stacks the present limits cut.
    pub clipped: Vec<Misfit>,
    /// Those that were saved alive, and that the present bounds killed. They exist until the next pass.
    pub died: Vec<Entity>,
}

/// What changed rules did to a saved world.
struct Report {
    dropped: Vec<Misfit>,
    clipped: Vec<Misfit>,
    died: Vec<Entity>,
}

impl World {
    /// Saves everything that gameplay depends on. A world loaded from it goes on with the same events.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let mut save = world.save()?;
    /// save.attach("level", "crypt");
    /// let opened = WorldSave::from_bytes(&save.to_bytes())?;
    /// assert_eq!((opened.entity_count(), opened.attachment("level")), (2, Some(&b"crypt"[..])));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`SaveError::Listening`] from inside the listener, and [`SaveError::OutOfMemory`].
    pub fn save(&self) -> Result<WorldSave, SaveError> {
        self.check_idle()?;
        WorldSave::capture(self.view())
    }

    /// Makes a new world from a save, under rules that may have been patched since.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let loaded = World::load(&rules, &world.save()?, OnMisfit::Refuse)?;
    /// assert_eq!(loaded.world.state_hash(), world.state_hash());
    /// assert!(!loaded.world.exists(orc) && loaded.world.exists(loaded.handles.entity(orc).unwrap()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the save is invalid, has a newer schema or is too large for memory, or under [`OnMisfit::Refuse`] holds anything that
    /// the rules have no place for.
    pub fn load(rules: &Rules, save: &WorldSave, on_misfit: OnMisfit) -> Result<Loaded, SaveError> {
        let mut world = Self::new(rules, 0);
        let LoadedInPlace { handles, dropped, clipped, died } =
            world.load_in_place(save, on_misfit)?;
        Ok(Loaded { world, handles, dropped, clipped, died })
    }

    /// Becomes the world that [`load`](Self::load) would make under the present rules, but keeps its
    /// callbacks, event settings and interned names.
    ///
    /// Every earlier handle is stale afterwards. Buffered events and observers are discarded.
    ///
    /// # Errors
    /// As for `load`, and [`SaveError::Listening`]. Nothing has changed then.
    pub fn load_in_place(
        &mut self,
        save: &WorldSave,
        on_misfit: OnMisfit,
    ) -> Result<LoadedInPlace, SaveError> {
        // A recording copies the save before the load can ask.
        if self.is_recording() {
            save.check_room()?;
        }
        self.enter(|| Command::LoadInPlace(save.clone(), on_misfit)).run(|world| {
            world.check_idle()?;
            let (rules, symbols, callbacks) =
                (&*world.rules.0, &world.state.symbols, &world.callbacks);
            let (id, tuning) = (WorldId::fresh(), &Tuning::default());
            let destination = Destination { rules, symbols, callbacks, world: id, tuning };
            let rebuilt = save.rebuild(destination, on_misfit)?;
            let handles = HandleMap::of(&rebuilt.state)?;
            world.forget_former_world();
            let Report { dropped, clipped, died } = world.take_up(rebuilt);
            Ok(LoadedInPlace { handles, dropped, clipped, died })
        })
    }

    /// Changes the rules of a running world, as saving and loading it would. Returns what was dropped,
    /// and then what was [clipped](crate::MisfitReason::Clipped). Any deaths raise their events.
    ///
    /// Handles, tickets, callbacks, event settings and unread events stay good. So do [IDs](crate::Id),
    /// names, formulas and actions, unless they name a definition that is gone.
    ///
    /// # Errors
    /// As for [`save`](Self::save) and [`load`](Self::load), and [`SaveError::IdClash`]. Nothing has changed then.
    pub fn reload_rules(
        &mut self,
        rules: &Rules,
        on_misfit: OnMisfit,
    ) -> Result<Vec<Misfit>, SaveError> {
        self.enter(|| Command::ReloadRules(rules.clone(), on_misfit))
            .run(|world| world.reload(rules, on_misfit, &Tuning::default()))
    }

    /// Like [`reload_rules`](Self::reload_rules), and also brings changed defaults and templates to the
    /// entities that exist. What play has changed stays.
    ///
    /// A base value that is still what a spawn gave it becomes what a spawn gives now. Tags, abilities
    /// and effects that a template has gained or lost are given or taken away.
    ///
    /// ```
    /// use massforge::{Action, Number, OnMisfit, Rules, World};
    ///
    /// let rules = |speed| Rules::from_toml(&format!("attributes.speed.default = {speed}\ntemplates.orc = {{}}"));
    /// let old = rules(5)?;
    /// let (mut world, speed) = (World::new(&old, 0), old.attribute("speed")?);
    /// let orcs = world.spawn_batch(old.template("orc")?, 2)?;
    /// world.perform(&Action::set(speed, 1).on(orcs[1]))?;
    ///
    /// world.retune(&rules(8)?, OnMisfit::Refuse)?;
    /// assert!(world.attribute_batch(&orcs, speed).flatten().eq([8, 1].map(Number::from)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for `reload_rules`. Nothing has changed then.
    pub fn retune(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError> {
        self.enter(|| Command::Retune(rules.clone(), on_misfit)).run(|world| {
            let tuning = Tuning::survey(world.view(), &rules.0);
            let misfits = world.reload(rules, on_misfit, &tuning)?;
            tuning.causes().for_each(|cause| world.cause(cause));
            Ok(misfits)
        })
    }

    /// Whether the handle came from this world, even if its entity is gone.
    pub fn issued(&self, entity: Entity) -> bool {
        entity.world == self.state.world
    }

    pub(super) fn check_idle(&self) -> Result<(), SaveError> {
        if self.is_listening() { Err(SaveError::Listening) } else { Ok(()) }
    }

    /// Swaps the rules, and the event settings that depend on them. The caller swaps the state.
    pub(super) fn change_rules(&mut self, rules: &Rules) {
        for id in self.events.watched.iter_mut().flatten() {
            *id = rules.0.attributes.follow(*id).unwrap_or(*id);
        }
        self.events.set_limits(&rules.0.limits);
        self.rules = rules.clone();
    }

    /// Discards what refers to entities and uses that are about to be replaced by strangers.
    pub(super) fn forget_former_world(&mut self) {
        drop(self.drain_events());
        self.retain_observers(|_, _| false);
    }

    pub(super) fn drop_idle_observers(&mut self) {
        self.retain_observers(|state, lifecycle| state.casts.with_lifecycle(lifecycle).is_some());
    }
}

impl Open<'_> {
    fn reload(
        &mut self,
        rules: &Rules,
        on_misfit: OnMisfit,
        tuning: &Tuning,
    ) -> Result<Vec<Misfit>, SaveError> {
        rules.0.succeed(&self.rules.0)?;
        let symbols = &rules.0.symbols.with_those_of(&self.state.symbols)?;
        let (callbacks, world) = (&self.callbacks, self.state.world);
        let destination = Destination { rules: &rules.0, symbols, callbacks, world, tuning };
        let mut rebuilt = self.save()?.rebuild(destination, on_misfit)?;
        rebuilt.state.requests.remember_finished(&self.state.requests);
        self.change_rules(rules);
        let Report { dropped, clipped, .. } = self.take_up(rebuilt);
        Ok([dropped, clipped].concat())
    }

    /// Adopts a state, and runs as one cause the gameplay that changed rules call for in it.
    fn take_up(&mut self, rebuilt: Rebuilt) -> Report {
        let Rebuilt { state, dropped, clipped, doomed, orphans, aimless, abandoned } = rebuilt;
        *self.state_mut() = state;
        // A death can set off others, so all who live are watched.
        let is_eventful = !doomed.is_empty() || !orphans.is_empty() || !aimless.is_empty();
        let watched = self.entities().take_while(|_| is_eventful);
        let mut died = Vec::from_iter(watched.filter(|&entity| self.is_alive(entity)));
        self.cause(|run| {
            for (ticket, subject) in abandoned {
                run.finish_ticket(ticket, subject, TicketStatus::Cancelled(CancelReason::Restored));
            }
            for lifecycle in aimless {
                if let Some(slot) = run.state.casts.with_lifecycle(lifecycle) {
                    run.cancel(slot, CancelReason::TargetDespawned);
                }
            }
            orphans.summons.into_iter().for_each(|summon| run.dismiss(summon));
            for slot in orphans.instances {
                run.remove(slot, RemovalReason::Unlinked, Attribution::default());
                run.check_deaths();
            }
            for row in doomed {
                let change = &mut run.begin(row, Attribution::default());
                run.finish(change);
                run.check_deaths();
            }
        });
        self.drop_idle_observers();
        died.retain(|&entity| !self.is_alive(entity));
        Report { dropped, clipped, died }
    }
}
