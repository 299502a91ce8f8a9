//! Saving, loading and reloading a whole world.

use super::World;
use crate::coordinator::Driver;
use crate::gameplay::Attribution;
use crate::handles::{Entity, WorldId};
use crate::outcome::{CancelReason, TicketStatus};
use crate::rules::Rules;
use crate::save::{HandleMap, OnMisfit, Rebuilt, WorldSave, rebuild};
use crate::saved::{Misfit, SaveError};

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
}

/// What the host needs to take up a world that [`World::load_in_place`] has replaced.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoadedInPlace {
    /// The new handles for the saved world's. Host keys are as they were.
    pub handles: HandleMap,
    /// What [`OnMisfit::Drop`] left out.
    pub dropped: Vec<Misfit>,
}

impl World {
    /// Saves everything that gameplay depends on. A world loaded from it goes on with the same events.
    ///
    /// # Errors
    /// [`SaveError::Listening`] from inside the listener.
    pub fn save(&self) -> Result<WorldSave, SaveError> {
        self.check_idle()?;
        Ok(WorldSave::of(self.view()))
    }

    /// Makes a new world from a save, under rules that may have been patched since.
    ///
    /// # Errors
    /// If the save is invalid, has a newer schema, or under [`OnMisfit::Refuse`] holds anything that
    /// the rules have no place for.
    pub fn load(rules: &Rules, save: &WorldSave, on_misfit: OnMisfit) -> Result<Loaded, SaveError> {
        let mut world = Self::new(rules, 0);
        let LoadedInPlace { handles, dropped } = world.load_in_place(save, on_misfit)?;
        Ok(Loaded { world, handles, dropped })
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
        self.check_idle()?;
        let setting = (&*self.rules.0, &self.state.symbols, &self.callbacks);
        let rebuilt = rebuild(setting, save, WorldId::fresh(), on_misfit)?;
        self.forget_former_world();
        Ok(LoadedInPlace { handles: HandleMap::of(&rebuilt.state), dropped: self.take_up(rebuilt) })
    }

    /// Changes the rules of a running world, as saving and loading it would, and returns what was dropped.
    ///
    /// Handles, tickets, callbacks and event settings stay good. IDs, names, formulas and actions belong
    /// to the rules, so get them again, and drain the events first, which hold such IDs.
    ///
    /// # Errors
    /// As for [`save`](Self::save) and [`load`](Self::load). Nothing has changed then.
    pub fn reload_rules(
        &mut self,
        rules: &Rules,
        on_misfit: OnMisfit,
    ) -> Result<Vec<Misfit>, SaveError> {
        let setting = (&*rules.0, &rules.0.symbols, &self.callbacks);
        let mut rebuilt = rebuild(setting, &self.save()?, self.state.world, on_misfit)?;
        rebuilt.state.requests.remember_finished(&self.state.requests);
        self.change_rules(rules);
        Ok(self.take_up(rebuilt))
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
        let (old, new) = (&self.rules.0.attributes, &rules.0.attributes);
        if let Some(watched) = &mut self.events.watched {
            // A rollback may lead from a new name to the old one.
            let earlier = |id| new.ids().find(|&other| old.find_saved(new.name(other)) == Some(id));
            *watched = watched
                .iter()
                .filter_map(|&id| new.find_saved(old.name(id)).or_else(|| earlier(id)))
                .collect();
        }
        self.events.capacity = rules.0.limits.event_capacity as usize;
        self.rules = rules.clone();
    }

    /// Adopts a state, and runs as one cause the gameplay that changed rules call for in it.
    fn take_up(&mut self, rebuilt: Rebuilt) -> Vec<Misfit> {
        let Rebuilt { state, dropped, doomed, aimless, abandoned } = rebuilt;
        self.state = state;
        self.cause(|run| {
            for (ticket, subject) in abandoned {
                run.finish_ticket(ticket, subject, TicketStatus::Cancelled(CancelReason::Restored));
            }
            for lifecycle in aimless {
                if let Some(slot) = run.state.casts.with_lifecycle(lifecycle) {
                    run.cancel(slot, CancelReason::TargetDespawned);
                }
            }
            for row in doomed {
                let change = &mut run.begin(row, Attribution::default());
                run.finish(change);
                run.check_deaths();
            }
        });
        self.drop_idle_observers();
        dropped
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
