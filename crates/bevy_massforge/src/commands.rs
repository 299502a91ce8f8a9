//! Acting on a combatant through `Commands`.

use bevy_ecs::prelude::*;
use massforge::{Action, ItemKey, Refusal};

use crate::calls::{ActionText, Application, Delivery, GameplayError, Part, Together, Usage};
use crate::combatant::Combatant;
use crate::gameplay::{Gameplay, when_loaded};
use crate::projectiles::Projectile;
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

    /// Cancels this entity's cast or channel, if it has one, even an uninterruptible one.
    fn cancel_ability(&mut self) -> &mut Self;

    /// Removes from this entity all that was applied with an [`item`](Application::item)'s key.
    fn remove_item(&mut self, item: ItemKey) -> &mut Self;

    /// Makes several calls on this entity as one operation, such as a change of equipment.
    fn together(&mut self, calls: Together) -> &mut Self;

    /// Lands this entity's [`Projectile`]. It flies on, to pierce or to bounce, until you despawn it.
    fn deliver(&mut self, delivery: impl Into<Delivery>) -> &mut Self;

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
        queue_request(self, move |world, caster| {
            let gameplay = world.resource_mut::<Gameplay>().into_inner();
            #[cfg(feature = "replicon")]
            if gameplay.handle(caster).is_ok()
                && let Some(remote) = &mut gameplay.remote
            {
                let (ability, target) = usage.as_request()?;
                remote.use_ability(
                    caster,
                    remote.replica.world().rules().ability(ability)?,
                    target,
                );
                return Ok(());
            }
            let usage = gameplay.resolve(caster, &usage)?;
            world.with_engine(|engine| engine.use_ability(&usage))?;
            Ok(())
        })
    }

    fn cancel_ability(&mut self) -> &mut Self {
        queue_request(self, |world, caster| {
            let gameplay = world.resource_mut::<Gameplay>().into_inner();
            let Some(cast) = gameplay.engine().cast(gameplay.handle(caster)?) else {
                return Ok(());
            };
            #[cfg(feature = "replicon")]
            if let Some(remote) = &mut gameplay.remote {
                remote.cancel(caster);
                return Ok(());
            }
            Ok(world.with_engine(|engine| engine.cancel_lifecycle(cast.lifecycle))?)
        })
    }

    fn remove_item(&mut self, item: ItemKey) -> &mut Self {
        self.perform(move |_| Ok(Action::remove_item(item)))
    }

    fn together(&mut self, Together(parts): Together) -> &mut Self {
        queue(self, move |world, target| {
            let mut gameplay = world.resource_mut::<Gameplay>();
            let resolve = |part| match part {
                Part::Apply(effect) => effect.resolve(gameplay.engine()),
                Part::RemoveItem(item) => Ok(Action::remove_item(item)),
                Part::Act(action) => gameplay.compile(action),
            };
            let parts = parts.into_iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
            let action = Action::together(parts).on(gameplay.handle(target)?);
            world.with_engine(|engine| engine.perform(&action))?;
            Ok(())
        })
    }

    fn deliver(&mut self, delivery: impl Into<Delivery>) -> &mut Self {
        let delivery = delivery.into();
        queue(self, move |world, entity| {
            let gameplay = world.resource::<Gameplay>();
            let status = world.get::<Projectile>(entity).and_then(|it| it.status(gameplay));
            let payload = status.ok_or(GameplayError::NotProjectile(entity))?.payload;
            let target = delivery.target.and_then(|target| gameplay.handle(target).ok());
            let place = delivery.point()?;
            world.with_engine(|engine| engine.deliver(payload, target, place))?;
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

/// Queues a call that only the authority may make.
fn queue<'a, 'b>(
    commands: &'a mut EntityCommands<'b>,
    call: impl FnOnce(&mut World, Entity) -> Result<(), GameplayError> + Send + 'static,
) -> &'a mut EntityCommands<'b> {
    queue_request(commands, |world, entity| {
        world.resource::<Gameplay>().check_authority()?;
        call(world, entity)
    })
}

fn queue_request<'a, 'b>(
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
            let gameplay = world.resource::<Gameplay>();
            gameplay.is_pairing && (never_was || gameplay.unpaired.contains(&entity))
        }
        GameplayError::Refused(why) => {
            matches!(why, BadOption | NotWritable | OutOfMemory | UnknownId | UnknownInput)
        }
        GameplayError::NotProjectile(entity) => {
            world.get_entity(entity).is_ok_and(|it| !it.contains::<Projectile>())
        }
        _ => true,
    }
}
