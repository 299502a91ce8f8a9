//! A rule set, in the shape of a rules file. Definitions are in name order, there and here.

use std::collections::BTreeMap;

use massforge::spec::{AtLimit, Commit, ExpiryPolicy, OnDeath, PeriodPolicy, StackBy};
use massforge::{Operation, Targeting, Visibility};
use serde::Serialize;

use super::{Action, Area, Formula, Inputs, Name};

#[derive(Clone, Debug, Serialize)]
pub struct RuleSet {
    pub events: Vec<Name>,
    pub limits: Limits,
    pub attributes: BTreeMap<Name, Attribute>,
    pub clocks: BTreeMap<Name, Clock>,
    pub damage: BTreeMap<Name, Pipeline>,
    pub heal: Pipeline,
    pub effects: BTreeMap<Name, Effect>,
    pub cooldown_groups: BTreeMap<Name, CooldownGroup>,
    pub abilities: BTreeMap<Name, Ability>,
    pub templates: BTreeMap<Name, Template>,
    /// More lines of TOML, for what the model does not know.
    #[serde(skip)]
    pub more: Vec<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Limits {
    pub effect_slots: usize,
    pub queue_capacity: usize,
    pub queue_budget: usize,
    pub chain_depth: usize,
    pub chain_actions: usize,
    pub advance_budget: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Clock {
    pub rate: Formula,
}

#[derive(Clone, Debug, Serialize)]
pub struct CooldownGroup {
    pub cooldown: Formula,
    pub clock: Option<Name>,
}

/// A stack limit or a number of charges.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Count {
    Fixed(u32),
    Standing(Formula),
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OnMaxChange {
    KeepRatio,
    KeepMissing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DurationPolicy {
    Refresh,
    Extend,
    Pandemic,
    Keep,
    Replace,
    Longest,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Attribute {
    pub default: Option<i32>,
    pub formula: Option<Formula>,
    pub min: Option<Formula>,
    pub max: Option<Formula>,
    pub on_max_change: Option<OnMaxChange>,
    pub lethal: bool,
    pub thresholds: Vec<Threshold>,
    pub visibility: Option<Visibility>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Below(Formula),
    Above(Formula),
}

#[derive(Clone, Debug, Serialize)]
pub struct Threshold {
    #[serde(flatten)]
    pub level: Level,
    pub tags: Vec<Name>,
    pub on_enter: Vec<Action>,
    pub on_exit: Vec<Action>,
    pub repeat: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Pipeline {
    pub formula: Option<Formula>,
    pub attribute: Option<Name>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Effect {
    pub labels: Vec<Name>,
    pub inputs: Option<Inputs<i32>>,
    pub vars: Option<Vars>,
    pub clock: Option<Name>,
    pub period_clock: Option<Name>,
    pub duration: Option<Formula>,
    pub period: Option<Formula>,
    pub pulses: Option<i64>,
    pub pulse_on_apply: bool,
    pub partial_pulse: bool,
    pub requires: Vec<Name>,
    pub blocked_by: Vec<Name>,
    pub suspended_by: Vec<Name>,
    pub modifiers: Vec<Modifier>,
    pub tags: Vec<Name>,
    pub abilities: Vec<Name>,
    pub immunity: Vec<Name>,
    pub shield: Option<Shield>,
    pub triggers: Vec<Trigger>,
    pub survives_death: bool,
    pub ends_with_source: bool,
    pub aura: Option<Aura>,
    pub on_apply: Vec<Action>,
    pub on_reapply: Vec<Action>,
    pub on_max_stacks: Vec<Action>,
    pub on_pulse: Vec<Action>,
    pub on_expire: Vec<Action>,
    pub on_remove: Vec<Action>,
    pub on_dispel: Vec<Action>,
    pub stacking: Option<Stacking>,
    pub visibility: Option<Visibility>,
}

impl Effect {
    pub fn stacking(&self) -> &Stacking {
        self.stacking.as_ref().unwrap_or(&Stacking {
            by: StackBy::Target,
            limit: None,
            at_limit: AtLimit::Refresh,
            duration: DurationPolicy::Refresh,
            period: PeriodPolicy::Keep,
            expiry: ExpiryPolicy::All,
            strength: None,
        })
    }
}

/// An effect with vars has the one var `bank`.
#[derive(Clone, Debug, Serialize)]
pub struct Vars {
    pub bank: i32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Aura {
    pub effect: Name,
    pub area: Area,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stacking {
    pub by: StackBy,
    pub limit: Option<Count>,
    pub at_limit: AtLimit,
    pub duration: DurationPolicy,
    pub period: PeriodPolicy,
    pub expiry: ExpiryPolicy,
    pub strength: Option<Formula>,
}

impl Stacking {
    pub fn replaces(&self) -> bool {
        self.duration == DurationPolicy::Replace && self.expiry != ExpiryPolicy::Each
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Modifier {
    pub attribute: Name,
    #[serde(flatten, serialize_with = "as_entry")]
    pub change: (Operation, Formula),
    pub strongest_of: Option<Name>,
    pub live: bool,
    pub labels: Vec<Name>,
}

fn as_entry<S: serde::Serializer>(entry: &(Operation, Formula), to: S) -> Result<S::Ok, S::Error> {
    to.collect_map([(entry.0, &entry.1)])
}

#[derive(Clone, Debug, Serialize)]
pub struct Shield {
    pub amount: Formula,
    pub kinds: Vec<Name>,
    pub priority: Option<i32>,
    pub on_absorb: Vec<Action>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trigger {
    pub event: Name,
    pub priority: Option<i32>,
    pub labels: Vec<Name>,
    pub except: Vec<Name>,
    pub when: Option<Formula>,
    pub cooldown: Option<Formula>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Ability {
    pub labels: Vec<Name>,
    pub targeting: Targeting,
    pub inputs: Option<Inputs<i32>>,
    pub cost: BTreeMap<Name, Formula>,
    pub cooldown: Option<Formula>,
    pub groups: Vec<Name>,
    pub charges: Option<Count>,
    pub recharge: Option<Formula>,
    pub cast: Option<Formula>,
    pub channel: Option<Formula>,
    pub pulses: Option<i64>,
    pub cooldown_clock: Option<Name>,
    pub cast_clock: Option<Name>,
    pub commit: Commit,
    pub recheck: bool,
    pub requires: Vec<Name>,
    pub blocked_by: Vec<Name>,
    pub usable_when: Option<Formula>,
    pub interrupted_by: Vec<Name>,
    pub uninterruptible: bool,
    pub while_busy: bool,
    pub while_active: Vec<Name>,
    pub open_to_clients: bool,
    pub on_execute: Vec<Action>,
    pub on_pulse: Vec<Action>,
}

impl Ability {
    /// Whether an attempt to use it keeps a draw even if it is refused.
    pub fn gambles(&self) -> bool {
        let required = self.on_execute.iter().filter(|action| action.is_required());
        required.flat_map(|action| &action.when).chain(&self.usable_when).any(Formula::draws)
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Template {
    pub attributes: BTreeMap<Name, i32>,
    pub tags: Vec<Name>,
    pub abilities: Vec<Name>,
    pub effects: Vec<Name>,
    pub on_death: OnDeath,
    pub shares_kills: bool,
    pub regen: Vec<Regeneration>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Gain {
    Interval { amount: Formula, interval: Formula },
    Continuous { per_second: Formula },
}

#[derive(Clone, Debug, Serialize)]
pub struct Regeneration {
    pub attribute: Name,
    pub clock: Option<Name>,
    #[serde(flatten)]
    pub gain: Gain,
}
