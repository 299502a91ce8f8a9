//! The calls that need the whole Bevy world.

use bevy_ecs::prelude::*;
use massforge::{Misfit, OnMisfit, Rules, SaveError, WorldSave};

use crate::error::LoadError;
use crate::gameplay::Gameplay;
use crate::save::GameplayLoaded;
use crate::{areas, publish, reload, save};

/// Gameplay calls on Bevy's [`World`], for exclusive systems, custom commands and set-up.
///
/// Each panics without the [`MassforgePlugin`](crate::MassforgePlugin).
pub trait GameplayWorld: crate::sealed::Sealed {
    /// Runs any of the engine's calls now, and then brings Bevy up to date with their events.
    ///
    /// Leave host keys, the area callback and the event buffer to the plugin, and change rules or
    /// load a save with the methods here.
    fn with_engine<T>(&mut self, call: impl FnOnce(&mut massforge::World) -> T) -> T;

    /// Carries the running game over to other rules, and returns what was dropped. Changed numbers take effect.
    ///
    /// # Errors
    /// If, under [`OnMisfit::Refuse`], they lack a definition that the game is using. Nothing has changed then.
    fn set_rules(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError>;

    /// Replaces all gameplay state with a save's, and reconnects its combatants to Bevy entities.
    ///
    /// `reconnect` is given each entity as it was when saved, and answers which one it is now.
    /// Within one run that is just `Some`. A combatant with no answer, or whose answer is gone or
    /// taken, gets a new entity. Combatants that the save lacks are despawned.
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
}

impl GameplayWorld for World {
    fn with_engine<T>(&mut self, call: impl FnOnce(&mut massforge::World) -> T) -> T {
        let result = areas::answering(self, call);
        publish::publish(self);
        result
    }

    fn set_rules(&mut self, rules: &Rules, on_misfit: OnMisfit) -> Result<Vec<Misfit>, SaveError> {
        reload::set_rules(self, rules, on_misfit)
    }

    fn load_gameplay(
        &mut self,
        save: &WorldSave,
        on_misfit: OnMisfit,
        reconnect: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<GameplayLoaded, LoadError> {
        save::load(self, save, on_misfit, reconnect)
    }
}

/// A command that, if there are no rules yet, waits for them behind the others that do.
pub(crate) fn when_loaded(
    call: impl FnOnce(&mut World) + Send + 'static,
) -> impl Command<Out = ()> {
    move |world: &mut World| match world.get_resource_mut::<Gameplay>().map(Mut::into_inner) {
        Some(Gameplay { waiting: Some(waiting), .. }) => waiting.push(call),
        Some(_) => call(world),
        None => log::error!("a combatant or a gameplay command needs the `MassforgePlugin`"),
    }
}
