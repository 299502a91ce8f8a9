//! Acting on a combatant through `Commands`.

use bevy_ecs::prelude::*;
use massforge::{Action, Refusal};

use crate::calls::{ActionText, Application, GameplayError, Usage};
use crate::combatant::Combatant;
use crate::gameplay::{Gameplay, when_loaded};
use crate::world::GameplayWorld;

/// Gameplay calls on [`EntityCommands`]. They run in order with other commands, even while paused.
///
/// The engine's refusal arrives as a [`GameplayEvent`](crate::GameplayEvent). A name that the rules
/// lack is logged as an error. A call on an entity that has been despawned or disabled does nothing.
pub trait GameplayCommands: crate::sealed::Sealed {
    /// Applies an effect to this entity.
    fn apply_effect(&mut self, effect: impl Into<Application>) -> &mut Self;

    /// Has this entity use an ability.
    fn use_ability(&mut self, usage: impl Into<Usage>) -> &mut Self;

    /// Asks now for the members of each of this entity's auras, as their next pulses would.
    fn refresh_auras(&mut self) -> &mut Self;

    /// Performs on this entity any action that the rules can write.
    fn act(&mut self, action: impl Into<ActionText>) -> &mut Self;

    /// Performs an action on this entity. It is built when it runs, under the rules of that moment.
    fn perform(
        &mut self,
        action: impl FnOnce(&Gameplay) -> Result<Action, GameplayError> + Send + 'static,
    ) -> &mut Self;
}

impl GameplayCommands for EntityCommands<'_> {
    fn apply_effect(&mut self, effect: impl Into<Application>) -> &mut Self {
        let effect = effect.into();
        self.perform(move |gameplay| effect.resolve(gameplay.engine()))
    }

    fn use_ability(&mut self, usage: impl Into<Usage>) -> &mut Self {
        let usage = usage.into();
        queue(self, move |world, caster| {
            let gameplay = world.resource::<Gameplay>();
            let usage = usage.resolve(gameplay.engine(), gameplay.handle(caster)?)?;
            world.with_engine(|engine| engine.use_ability(&usage))?;
            Ok(())
        })
    }

    fn refresh_auras(&mut self) -> &mut Self {
        queue(self, |world, owner| {
            let owner = world.resource::<Gameplay>().handle(owner)?;
            Ok(world.with_engine(|engine| engine.refresh_auras(owner))?)
        })
    }

    fn act(&mut self, action: impl Into<ActionText>) -> &mut Self {
        let action = action.into();
        queue(self, move |world, target| {
            let mut gameplay = world.resource_mut::<Gameplay>();
            let action = gameplay.compile(action)?.on(gameplay.handle(target)?);
            world.with_engine(|engine| engine.perform(&action))?;
            Ok(())
        })
    }

    fn perform(
        &mut self,
        action: impl FnOnce(&Gameplay) -> Result<Action, GameplayError> + Send + 'static,
    ) -> &mut Self {
        queue(self, move |world, target| {
            let gameplay = world.resource::<Gameplay>();
            let action = action(gameplay)?.on(gameplay.handle(target)?);
            world.with_engine(|engine| engine.perform(&action))?;
            Ok(())
        })
    }
}

fn queue<'a, 'b>(
    commands: &'a mut EntityCommands<'b>,
    call: impl FnOnce(&mut World, Entity) -> Result<(), GameplayError> + Send + 'static,
) -> &'a mut EntityCommands<'b> {
    let entity = commands.id();
    commands.commands().queue(when_loaded(move |world| {
        if let Err(error) = call(world, entity)
            && is_mistake(world, &error)
        {
            log::error!("a gameplay command on entity {entity} did nothing: {error}");
        }
    }));
    commands
}

/// Tells a fault in the game's code from what happens in any fight.
fn is_mistake(world: &World, error: &GameplayError) -> bool {
    use Refusal::{BadOption, NotWritable, OutOfMemory, UnknownId, UnknownInput};
    match *error {
        GameplayError::NotCombatant(entity) => {
            let never_was = world.get_entity(entity).is_ok_and(|it| !it.contains::<Combatant>());
            never_was || world.resource::<Gameplay>().unpaired.contains(&entity)
        }
        GameplayError::Refused(why) => {
            matches!(why, BadOption | NotWritable | OutOfMemory | UnknownId | UnknownInput)
        }
        GameplayError::NotLoaded | GameplayError::Name(_) | GameplayError::Action(_) => true,
    }
}
