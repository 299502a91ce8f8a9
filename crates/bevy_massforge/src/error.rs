//! Why a call made by Bevy entity and by name did nothing.

use bevy_ecs::entity::Entity;
use massforge::{NameError, Refusal, SaveError};

/// Why a query or a call did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GameplayError {
    /// The rules are an asset that has yet to load. See [`rules_loaded`](crate::rules_loaded).
    #[error("the rules have not loaded yet")]
    NotLoaded,
    /// The entity is despawned, or has no working [`Combatant`](crate::Combatant).
    #[error("entity {0} is not a combatant")]
    NotCombatant(Entity),
    /// The rules have nothing of that name.
    #[error(transparent)]
    Name(#[from] NameError),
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
