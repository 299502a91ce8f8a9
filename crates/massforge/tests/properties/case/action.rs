//! Actions, with the keys that a rules file gives them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Formula, Name, Role};

/// The name that `remove`, `refresh`, `extend` and `linked` use for the running instance.
pub const SELF: Name = "self";

/// Every effect and ability takes the one input `level`.
#[derive(Clone, Debug, Serialize)]
pub struct Inputs<T> {
    pub level: T,
}

/// One part of a blow.
#[derive(Clone, Debug, Serialize)]
pub struct Part {
    pub amount: Formula,
    pub kind: Option<Name>,
    pub labels: Vec<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    pub weight: Option<Formula>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Oldest,
    Newest,
    Random,
}

/// Which instances a `dispel` or a `transfer` takes.
#[derive(Clone, Debug, Serialize)]
pub struct Selection {
    pub count: Option<u32>,
    pub choose: Option<Order>,
    pub r#as: Option<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Apply {
    pub apply: Name,
    pub inputs: Option<Inputs<Formula>>,
    pub stacks: Option<u32>,
    pub required: bool,
    pub linked: Option<Name>,
    pub item: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Launch {
    pub launch: Name,
    pub inputs: Option<Inputs<Formula>>,
    pub stacks: Option<u32>,
    pub flight: Option<Formula>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summon {
    pub summon: Name,
    pub count: Option<Formula>,
    pub attributes: BTreeMap<Name, Formula>,
    pub linked: Option<Name>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[rustfmt::skip]
pub enum Verb {
    Add { add: Name, amount: Formula },
    Set { set: Name, amount: Formula },
    Scale { scale: Name, amount: Formula },
    Damage { damage: Formula, kind: Option<Name>, labels: Vec<Name>, r#as: Option<Name> },
    Hit { hit: Vec<Part>, labels: Vec<Name>, r#as: Option<Name> },
    Heal { heal: Formula, labels: Vec<Name>, r#as: Option<Name>, prevents_death: bool },
    Revive { revive: Formula },
    Apply(Apply),
    Launch(Launch),
    RemoveItem { remove_item: u64 },
    Remove { remove: Name, stacks: Option<u32>, from: Option<Role> },
    Refresh { refresh: Name, from: Option<Role> },
    Extend { extend: Name, amount: Formula, from: Option<Role> },
    Dispel { dispel: Name, stacks: Option<u32>, #[serde(flatten)] selection: Selection },
    Transfer { transfer: Name, to: Role, copy: bool, #[serde(flatten)] selection: Selection },
    AddTag { add_tag: Name, count: u32 },
    RemoveTag { remove_tag: Name, count: u32 },
    Grant { grant: Name },
    Revoke { revoke: Name },
    ReduceCooldown { reduce_cooldown: Name, amount: Formula },
    StartCooldown { start_cooldown: Name, amount: Option<Formula> },
    Use { r#use: Name, inputs: Option<Inputs<Formula>>, triggered: bool },
    DelayCast { delay_cast: Formula },
    FinishCast { finish_cast: bool },
    Interrupt { interrupt: bool },
    Let { r#let: Name, value: Formula },
    Raise { raise: Name },
    Cue { cue: Name },
    AdvanceClock { advance_clock: Name, amount: Option<Formula> },
    SetAmount { set_amount: Formula },
    AddLabel { add_label: Name },
    Cancel { cancel: bool },
    Store { store: Name, value: Formula },
    DrainShield { drain_shield: Formula },
    Summon(Summon),
    Dismiss { dismiss: bool },
    Do { r#do: Vec<Action>, together: bool },
    Pick { pick: Vec<Choice>, count: Option<Formula> },
}

impl Verb {
    /// Whether it acts on the running instance, whoever the target is.
    pub fn is_about_self(&self) -> bool {
        matches!(
            self,
            Self::Remove { remove: SELF, .. }
                | Self::Refresh { refresh: SELF, .. }
                | Self::Extend { extend: SELF, .. }
        )
    }

    /// Whether it leaves its result in the local.
    pub fn stores(&self) -> bool {
        match self {
            Self::Damage { r#as, .. } | Self::Hit { r#as, .. } | Self::Heal { r#as, .. } => {
                r#as.is_some()
            }
            Self::Dispel { selection, .. } | Self::Transfer { selection, .. } => {
                selection.r#as.is_some()
            }
            _ => false,
        }
    }
}

/// The living entities that the host spawned, in the order of their spawning.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    All,
    /// Only those with the tag of that name.
    Marked,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Recipient {
    #[serde(rename = "area:all")]
    All,
    #[serde(rename = "area:marked")]
    Marked,
    #[serde(rename = "summons")]
    Summons,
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
    pub times: Option<Formula>,
    pub take: Option<Formula>,
    pub order: Option<Order>,
}

impl Action {
    pub fn is_required(&self) -> bool {
        matches!(self.verb, Verb::Apply(Apply { required: true, .. }))
    }

    /// Whether a direct call answers with an amount.
    pub fn has_amount(&self) -> bool {
        self.times.is_none()
            && matches!(self.verb, Verb::Damage { .. } | Verb::Hit { .. } | Verb::Heal { .. })
    }
}

impl From<Verb> for Action {
    fn from(verb: Verb) -> Self {
        Self { verb, when: None, on: None, by: None, times: None, take: None, order: None }
    }
}
