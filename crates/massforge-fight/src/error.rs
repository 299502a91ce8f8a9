//! Why a fight did not start or go on.

use massforge::{Entity, RulesError, TimeError};

use crate::Fight;

/// Why a fight did not start, or did not use all the time that it was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FightError {
    /// There are this many teams, which is too few or too many.
    #[error("a fight needs 2 to {max} teams, not {0}", max = Fight::MAX_TEAMS)]
    TeamCount(usize),
    /// This entity is listed twice.
    #[error("entity {0} is listed twice")]
    ListedTwice(Entity),
    /// The rotations were read for other rules than the world's.
    #[error(transparent)]
    Rotations(#[from] RulesError),
    /// The world is paused or held, so no time can pass.
    #[error("a fight cannot go on while the world is paused or held")]
    Stopped,
    /// The call stopped at the rules' `advance_budget`. Another goes on from there.
    #[error("the fight ran out of `advance_budget`")]
    OutOfBudget,
    /// The delta is negative, or would overflow the clock.
    #[error(transparent)]
    Time(#[from] TimeError),
}
