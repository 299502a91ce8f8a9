//! The steps of a scenario. The structs that derive `Deserialize` mirror the file key for key.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use massforge::spec::{ActionSpec, Map, Value};
use massforge::{Command, Entity, KeyPath, Number, Refusal, SnapshotFormat, Time};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::edition::Edition;

/// One step, and where it was written.
#[derive(Debug)]
pub struct Step {
    pub path: KeyPath,
    /// The key that says what it does, and that key's text if it has any: `use fireball`.
    pub title: String,
    pub op: Op,
    /// What its `outcome` wants the call to answer.
    pub outcome: Option<Answer>,
}

#[derive(Debug)]
pub enum Op {
    Act(Box<ActStep>),
    Use(UseStep),
    Spawn(SpawnStep),
    SummonsOf(SummonsStep),
    OnEach(EachStep),
    Vanish(String),
    Time(TimeStep),
    Fight(FightStep),
    /// A call that has no name or formula to resolve.
    Command(Box<Command>),
    Repeat {
        times: u32,
        steps: Vec<Step>,
    },
    Travel(Option<Arc<Edition>>),
    Save(SaveStep),
    SaveAttributes(SaveAttributesStep),
    Restore(RestoreStep),
    Reload,
    Patch(Patch),
    Checkpoint(String),
    Rollback(String),
    Expect(ExpectStep),
}

/// A `reload` that changes the rules of the running world.
#[derive(Debug)]
pub struct Patch {
    pub edition: Arc<Edition>,
    /// Whether changed defaults and templates reach the entities that exist.
    pub retune: bool,
}

/// A call's own result. It displays as `ok` or as the refusal's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer(pub Result<(), Refusal>);

impl Answer {
    pub fn all() -> impl Iterator<Item = Self> {
        Refusal::ALL.iter().copied().map(Err).chain([Ok(())]).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0.map_or_else(Refusal::name, |()| "ok")
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<Command> for Op {
    fn from(command: Command) -> Self {
        Self::Command(Box::new(command))
    }
}

/// A call on each member of a crowd.
#[derive(Debug)]
pub struct EachStep {
    /// The step's key, which is the command's name.
    pub key: &'static str,
    pub crowd: String,
    pub command: fn(Entity) -> Command,
}

/// Any action of the rules, as a call from the host.
#[derive(Debug)]
pub struct ActStep {
    /// Its `on` is set only for an area, and its `by` never.
    pub action: ActionSpec,
    pub on: Option<String>,
    pub by: Option<String>,
    pub queued: bool,
}

impl ActStep {
    /// The same action on the summons of its `by`, if it says so and `summons` is no name.
    pub fn on_summons(&self, is_name: impl FnOnce(&str) -> bool) -> Option<ActionSpec> {
        let on = self.on.as_deref().filter(|&on| on == "summons" && !is_name(on))?;
        let mut action = self.action.clone();
        action.on = Some(on.to_owned());
        Some(action)
    }
}

/// Uses an ability.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct UseStep {
    /// The ability.
    #[serde(rename = "use")]
    pub ability: String,
    /// The caster, or a crowd of them.
    pub by: String,
    /// The target, or a crowd or area of them.
    pub on: Option<String>,
    /// The numbers passed to the ability.
    #[serde(default)]
    pub inputs: Map<Value>,
    /// Leaves the use for the next pass.
    #[serde(default)]
    pub queued: bool,
}

/// Spawns an entity or a crowd.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct SpawnStep {
    /// The template.
    #[serde(rename = "spawn")]
    pub template: String,
    /// The name that later steps know it by.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// How many. The default is 1.
    count: Option<u32>,
    /// Base values in place of the template's.
    #[serde(default)]
    pub attributes: Map<Number>,
    /// A stable identity, which the instances that it applies keep and save.
    pub source_id: Option<String>,
}

impl SpawnStep {
    pub fn count(&self) -> usize {
        self.count.unwrap_or(1) as usize
    }
}

/// Which of the world's two calls moves time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Tick,
    Advance,
}

#[derive(Debug)]
pub struct TimeStep {
    pub pace: Pace,
    pub span: Time,
    /// The longest delta of one call, which is above zero.
    pub frame: Option<Time>,
    pub times: u32,
}

impl TimeStep {
    /// Even a span of no time is one call.
    pub(super) fn frames_in_span(&self) -> u64 {
        let flicks = |time: Time| time.flicks().unsigned_abs();
        self.frame.map_or(1, |frame| flicks(self.span).div_ceil(flicks(frame)).max(1))
    }

    /// The delta of each call.
    pub fn deltas(&self) -> impl Iterator<Item = Time> {
        let frame = self.frame.unwrap_or(self.span);
        (0..self.times).flat_map(move |_| {
            (0..self.frames_in_span()).scan(self.span, move |left, _| {
                let delta = frame.min(*left);
                *left = *left - delta;
                Some(delta)
            })
        })
    }
}

/// Lets teams fight until one is left or time runs out.
#[derive(Debug)]
pub struct FightStep {
    pub teams: Vec<Team>,
    /// The frames up to the limit.
    pub time: TimeStep,
}

#[derive(Debug, PartialEq)]
pub struct Team {
    pub name: String,
    /// The names of its entities and crowds, each with the place where it was written.
    pub members: Vec<(KeyPath, String)>,
}

/// Names the living summons of an entity.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct SummonsStep {
    /// The summoner, or a crowd of them.
    pub summons_of: String,
    /// The name that later steps know them by.
    #[serde(rename = "as")]
    pub name: String,
}

/// Takes a snapshot of an entity's whole state.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct SaveStep {
    /// The entity.
    pub save: String,
    /// The name that `restore` knows the snapshot by.
    #[serde(rename = "as")]
    pub name: String,
    /// 1 to 4. An older one leaves out the later sections. The default is the newest.
    format: Option<u32>,
}

impl SaveStep {
    /// `None` leaves the format to the engine.
    pub fn format(&self) -> Result<Option<SnapshotFormat>, Refusal> {
        self.format.map(|number| number.try_into().map_err(|_| Refusal::BadOption)).transpose()
    }
}

/// Takes a snapshot of an entity's base values.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct SaveAttributesStep {
    /// The entity.
    pub save_attributes: String,
    /// The name that `restore` knows the snapshot by.
    #[serde(rename = "as")]
    pub name: String,
}

/// Puts a snapshot onto an entity.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct RestoreStep {
    /// The snapshot.
    pub restore: String,
    /// The entity, or a crowd or area of them.
    pub on: String,
    /// Who stands for the target of a saved cast.
    pub target: Option<String>,
    /// Leaves the restore for the next pass.
    #[serde(default)]
    pub queued: bool,
}

/// Checks a formula.
#[derive(Debug, Deserialize, schemars::JsonSchema)]
pub struct ExpectStep {
    /// The formula.
    pub expect: Value,
    /// Its exact value. Without this, it must be true.
    pub is: Option<Number>,
}

impl Step {
    /// One for the step, and one for each frame, turn of a loop and step within it.
    pub fn calls(&self) -> u64 {
        let (times, each) = match &self.op {
            Op::Time(time) | Op::Fight(FightStep { time, .. }) => {
                (time.times, time.frames_in_span())
            }
            Op::Repeat { times, steps } => (*times, calls(steps).saturating_add(1)),
            _ => (0, 0),
        };
        each.saturating_mul(times.into()).saturating_add(1)
    }
}

pub(super) fn calls(steps: &[Step]) -> u64 {
    steps.iter().map(Step::calls).fold(0, u64::saturating_add)
}

/// Those whose entities are put in a team, until the steps travel to other rules.
pub(super) fn fighting_templates(steps: &[Step]) -> IndexSet<&str> {
    let (mut templates, mut fighting) = (FxHashMap::default(), IndexSet::new());
    let mut left: Vec<_> = steps.iter().rev().collect();
    while let Some(step) = left.pop() {
        match &step.op {
            Op::Spawn(SpawnStep { template, name: Some(name), .. }) => {
                _ = templates.insert(name, template.as_str())
            }
            Op::Fight(fight) => {
                let members = fight.teams.iter().flat_map(|team| &team.members);
                fighting.extend(members.filter_map(|(_, name)| templates.get(name).copied()));
            }
            Op::Repeat { times: 1.., steps } => left.extend(steps.iter().rev()),
            Op::Travel(Some(_)) | Op::Patch(_) => break,
            _ => {}
        }
    }
    fighting
}

/// The crowd in `area:NAME`.
pub fn area_name(on: &str) -> Option<&str> {
    on.strip_prefix("area:")
}
