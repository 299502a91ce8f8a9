//! Actions, with the keys that a rules file gives them.

use serde::Serialize;

use super::{Formula, Name, Role};

/// The name that `remove`, `refresh` and `extend` use for the running instance.
pub const SELF: Name = "self";

/// Every effect and ability takes the one input `level`.
#[derive(Clone, Debug, Serialize)]
pub struct Inputs<T> {
    pub level: T,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Verb {
    Add { add: Name, amount: Formula },
    Set { set: Name, amount: Formula },
    Scale { scale: Name, amount: Formula },
    Damage { damage: Formula, kind: Option<Name>, labels: Vec<Name>, r#as: Option<Name> },
    Heal { heal: Formula, labels: Vec<Name>, r#as: Option<Name> },
    Revive { revive: Formula },
    Apply { apply: Name, inputs: Option<Inputs<Formula>>, stacks: Option<u32>, required: bool },
    Remove { remove: Name, stacks: Option<u32>, from: Option<Role> },
    Refresh { refresh: Name, from: Option<Role> },
    Extend { extend: Name, amount: Formula, from: Option<Role> },
    Dispel { dispel: Name, count: Option<u32> },
    AddTag { add_tag: Name, count: u32 },
    RemoveTag { remove_tag: Name, count: u32 },
    Grant { grant: Name },
    Revoke { revoke: Name },
    ReduceCooldown { reduce_cooldown: Name, amount: Formula },
    Interrupt { interrupt: bool },
    Let { r#let: Name, value: Formula },
    Raise { raise: Name },
    Cue { cue: Name },
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Recipient {
    /// Every living entity, in the order of their spawning.
    #[serde(rename = "area:all")]
    Area,
    #[serde(untagged)]
    Role(Role),
}

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    #[serde(flatten)]
    pub verb: Verb,
    pub when: Option<Formula>,
    pub on: Option<Recipient>,
    pub by: Option<Role>,
}

impl Action {
    pub fn is_required(&self) -> bool {
        matches!(self.verb, Verb::Apply { required: true, .. })
    }
}

impl From<Verb> for Action {
    fn from(verb: Verb) -> Self {
        Self { verb, when: None, on: None, by: None }
    }
}
