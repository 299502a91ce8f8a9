//! Effects and uses by name. They resolve when they run, so they outlive a reload of the rules.

use std::borrow::Cow;

use bevy_ecs::entity::Entity;
use massforge::{Action, Number, Refusal, Use};

use crate::error::GameplayError;
use crate::gameplay::Gameplay;

/// The name of something in the rules. A literal costs no allocation.
pub(crate) type Name = Cow<'static, str>;

/// An effect to apply. Its name alone converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Application {
    effect: Name,
    source: Option<Entity>,
    stacks: u32,
    inputs: Vec<(Name, Number)>,
}

impl Application {
    /// One stack, from nobody, with the default inputs.
    pub fn new(effect: impl Into<Cow<'static, str>>) -> Self {
        Self { effect: effect.into(), source: None, stacks: 1, inputs: Vec::new() }
    }

    /// Who is credited. If that is no combatant by then, nobody is.
    pub fn by(mut self, source: Entity) -> Self {
        self.source = Some(source);
        self
    }

    /// How many stacks.
    pub fn stacks(mut self, stacks: u32) -> Self {
        self.stacks = stacks;
        self
    }

    /// Passes a number to one of the effect's inputs.
    pub fn input(mut self, input: impl Into<Cow<'static, str>>, value: impl Into<Number>) -> Self {
        self.inputs.push((input.into(), value.into()));
        self
    }

    pub(crate) fn resolve(&self, gameplay: &Gameplay) -> Result<Action, GameplayError> {
        let rules = gameplay.rules();
        let source = self.source.and_then(|source| gameplay.handle(source).ok());
        let action = Action::apply(rules.effect(&self.effect)?).count(self.stacks).by(source);
        self.inputs
            .iter()
            .try_fold(action, |action, (name, value)| Ok(action.input(rules.input(name)?, *value)))
    }
}

impl<N: Into<Cow<'static, str>>> From<N> for Application {
    fn from(effect: N) -> Self {
        Self::new(effect)
    }
}

/// A use of an ability. Its name alone converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Usage {
    ability: Name,
    target: Option<Entity>,
    inputs: Vec<(Name, Number)>,
}

impl Usage {
    /// A use with no target and the default inputs.
    pub fn new(ability: impl Into<Cow<'static, str>>) -> Self {
        Self { ability: ability.into(), target: None, inputs: Vec::new() }
    }

    /// The target. If that is no combatant by then, the use is refused.
    pub fn on(mut self, target: Entity) -> Self {
        self.target = Some(target);
        self
    }

    /// Passes a number to one of the ability's inputs.
    pub fn input(mut self, input: impl Into<Cow<'static, str>>, value: impl Into<Number>) -> Self {
        self.inputs.push((input.into(), value.into()));
        self
    }

    pub(crate) fn resolve(
        &self,
        gameplay: &Gameplay,
        caster: Entity,
    ) -> Result<Use, GameplayError> {
        let (rules, caster) = (gameplay.rules(), gameplay.handle(caster)?);
        let usage = Use::new(rules.ability(&self.ability)?, caster);
        let target = self.target.map(|target| gameplay.handle(target).or(Err(Refusal::BadTarget)));
        self.inputs.iter().try_fold(usage.on(target.transpose()?), |usage, (name, value)| {
            Ok(usage.input(rules.input(name)?, *value))
        })
    }
}

impl<N: Into<Cow<'static, str>>> From<N> for Usage {
    fn from(ability: N) -> Self {
        Self::new(ability)
    }
}
