//! A rotation as it is written.

use massforge::Number;
use massforge::spec::{Map, Value};
use serde::Deserialize;

/// One line of a rotation. A fighter uses the first line that it can.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RotationLine {
    /// The ability.
    #[serde(rename = "use")]
    pub(crate) ability: String,
    /// Whom to use it on.
    pub(crate) on: Option<Aim>,
    /// A condition, in which `owner` is the fighter and `target` its choice.
    pub(crate) when: Option<Value>,
    /// The probability, from 0 to 1, that the line is tried each time that it is ready.
    pub(crate) chance: Option<Number>,
    /// The numbers passed to the ability.
    #[serde(default)]
    pub(crate) inputs: Map<Value>,
}

/// A choice of target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum Aim {
    /// The fighter itself.
    #[serde(rename = "self")]
    Itself,
    /// A random enemy, who stays the choice until it dies.
    Enemy,
    /// The first living enemy, as the teams are listed.
    FirstEnemy,
    /// A random enemy each time.
    RandomEnemy,
    /// The enemy with the lowest share of its health.
    WeakestEnemy,
    /// The first living ally, as the team is listed.
    FirstAlly,
    /// A random ally each time.
    RandomAlly,
    /// The ally with the lowest share of its health.
    WeakestAlly,
    /// A random ally's corpse.
    DeadAlly,
}
