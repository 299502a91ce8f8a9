//! Putting rules to work, at the start or in a running game.

use bevy_ecs::prelude::*;
use massforge::{Misfit, OnMisfit, Rules, SaveError};

use crate::gameplay::Gameplay;
use crate::{areas, combatant, publish};

/// The first rules, or edited ones, are now running. IDs from earlier ones must be resolved again.
#[derive(Message, Event, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RulesLoaded;

/// The rules asset could not be used, so the game goes on with the rules that it had.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RulesRejected {
    /// What was logged: every mistake, each with its file and line.
    pub reason: String,
}

pub(crate) fn set_rules(
    world: &mut World,
    rules: &Rules,
    on_misfit: OnMisfit,
) -> Result<Vec<Misfit>, SaveError> {
    // Events that are still buffered hold IDs of the old rules.
    publish::publish(world);
    let dropped = areas::answering(world, |engine| engine.reload_rules(rules, on_misfit))?;
    let waiting = world.resource_mut::<Gameplay>().waiting.take();
    publish::connect(world);
    // Before any spawn, so that an observer can supply the functions that templates call.
    world.write_message(RulesLoaded);
    world.trigger(RulesLoaded);
    publish::publish(world);
    combatant::reconcile(world);
    match waiting {
        Some(mut commands) => commands.apply(world),
        None => combatant::pair_the_rest(world),
    }
    Ok(dropped)
}
