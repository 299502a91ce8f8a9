//! Calls by Bevy entity and by name, and why one can fail. They resolve when they run, so they can
//! be made before there are rules.

use std::borrow::Cow;

use bevy_ecs::entity::Entity;
use massforge::{Action, HostKey, NameError, Number, Refusal, RulesError, SaveError, Use};

/// The name of something in the rules. A literal costs no allocation.
pub(crate) type Name = Cow<'static, str>;

/// The engine keeps each combatant's Bevy entity as its host key, so a save holds it too.
pub(crate) fn key_for(entity: Entity) -> HostKey {
    HostKey(entity.to_bits())
}

pub(crate) fn entity_for(key: HostKey) -> Option<Entity> {
    Entity::try_from_bits(key.0)
}

/// Why a query or a call did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GameplayError {
    /// The rules are an asset that has yet to load. See [`rules_loaded`](crate::rules_loaded).
    #[error("the rules have not loaded yet")]
    NotLoaded,
    /// The entity is despawned or disabled, or has no working [`Combatant`](crate::Combatant).
    #[error("entity {0} is not a combatant")]
    NotCombatant(Entity),
    /// The rules have nothing of that name.
    #[error(transparent)]
    Name(#[from] NameError),
    /// The text of an action has mistakes.
    #[error(transparent)]
    Action(#[from] RulesError),
    /// The engine refused it.
    #[error("refused as `{0}`: {why}", why = .0.description())]
    Refused(#[from] Refusal),
}

/// Why a save was not loaded. Nothing has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The rules are an asset that has yet to load. See [`rules_loaded`](crate::rules_loaded).
    #[error("a save cannot be loaded before the rules have")]
    NoRules,
    /// The save is invalid, or does not fit the rules.
    #[error(transparent)]
    Save(#[from] SaveError),
}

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

    pub(crate) fn resolve(&self, engine: &massforge::World) -> Result<Action, GameplayError> {
        let rules = engine.rules();
        let source = self.source.and_then(|source| engine.entity_with_key(key_for(source)));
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
        engine: &massforge::World,
        caster: massforge::Entity,
    ) -> Result<Use, GameplayError> {
        let rules = engine.rules();
        let usage = Use::new(rules.ability(&self.ability)?, caster);
        let target = self
            .target
            .map(|target| engine.entity_with_key(key_for(target)).ok_or(Refusal::BadTarget));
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

/// Any action, written as the rules write theirs: `{ advance_clock = "turns" }`. Its text alone
/// converts into one. A literal is compiled only once.
#[derive(Clone, Debug)]
#[must_use]
pub struct ActionText {
    pub(crate) text: Cow<'static, str>,
    pub(crate) source: Option<Entity>,
}

impl ActionText {
    /// The action, from nobody.
    pub fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: text.into(), source: None }
    }

    /// Who is credited. If that is no combatant by then, nobody is.
    pub fn by(mut self, source: Entity) -> Self {
        self.source = Some(source);
        self
    }
}

impl<T: Into<Cow<'static, str>>> From<T> for ActionText {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}
