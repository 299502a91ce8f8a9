//! All that one play of a scenario keeps from step to step.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use massforge::{
    AttributeSnapshot, Checkpoint, Diagnostic, Entity, EntitySnapshot, EventKind, KeyPath, Rules,
    World,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::host::SharedHost;
use super::names::{Directory, Roster};
use super::observer::{Battle, Disturbance, Heartbeat, Observer, Scene, Summary};
use super::resume::Resume;
use crate::error::Error;
use crate::link::Link;
use crate::scenario::{Edition, Scenario, Step};

/// Reads a wall clock: the time since any fixed moment.
pub type Clock = fn() -> Duration;

/// How many passes over the whole world a [`Sampler`] allows for each entity and each step.
const PASSES: u64 = 32;

/// One play of a scenario.
pub struct Runner<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) seed: u64,
    pub(super) world: World,
    /// That of the world's rules.
    pub(super) edition: &'a Edition,
    pub(super) last_fight: Option<Battle>,
    pub(super) host: SharedHost,
    pub(super) clock: Option<Clock>,
    /// The events of the worlds left behind, less those that a replay raised only to undo them.
    pub(super) earlier_events: FxHashMap<EventKind, i128>,
    pub(super) snapshots: FxHashMap<&'a str, Snapshot>,
    pub(super) checkpoints: FxHashMap<&'a str, Moment<'a>>,
    /// The checkpoints that this very world has grown from, oldest first.
    pub(super) ancestors: IndexSet<&'a str, FxBuildHasher>,
    pub(super) limbo: Limbo,
    /// Follows the replays of this play.
    pub(super) heartbeat: Heartbeat,
    /// Set in a replay.
    pub(super) disturbance: Option<Disturbance>,
    /// Set in a replay for a replica.
    pub(super) link: Option<Box<Link>>,
    /// Whether the replay has done anything differently yet.
    pub(super) disturbed: bool,
    pub(super) sampler: Sampler,
    pub(super) diverged: bool,
    /// The steps that have given a warning. Each gives only its first.
    warned: FxHashSet<&'a KeyPath>,
    /// Whether an `advance` has left some of its time to the next call.
    pub(super) over_budget: bool,
    /// Whether the probe has ever had a vanished entity to find.
    pub(super) any_vanished: bool,
    /// The save that the play began from.
    pub(super) start: Option<&'a Resume>,
    /// Whether an `advance` may be cut short for observers, once that has been found out.
    pub(super) cuts_unseen: Option<bool>,
    pub(super) checks: u64,
    pub(super) failed: u64,
}

pub(super) enum Snapshot {
    Attributes(AttributeSnapshot),
    State(EntitySnapshot),
}

/// A checkpoint, and the host's side of that moment.
pub(super) struct Moment<'a> {
    pub(super) world: Checkpoint,
    pub(super) last_fight: Option<Battle>,
    pub(super) edition: &'a Edition,
    pub(super) roster: Roster,
    pub(super) directory: Arc<Directory>,
    pub(super) vanished: FxHashSet<Entity>,
}

impl<'a> Runner<'a> {
    /// With no observer it plays in silence, and listens only for the events that formulas count.
    pub fn new(scenario: &'a Scenario, seed: u64, observers: Vec<Box<dyn Observer>>) -> Self {
        let mut runner = Self {
            scenario,
            seed,
            world: World::new(&scenario.rules, seed),
            edition: &scenario.edition,
            last_fight: None,
            host: SharedHost::new(scenario.counted.by_entity, observers),
            clock: None,
            earlier_events: FxHashMap::default(),
            snapshots: FxHashMap::default(),
            checkpoints: FxHashMap::default(),
            ancestors: IndexSet::default(),
            limbo: Limbo::default(),
            heartbeat: Heartbeat::default(),
            disturbance: None,
            link: None,
            disturbed: false,
            sampler: Sampler::default(),
            diverged: false,
            warned: FxHashSet::default(),
            over_budget: false,
            any_vanished: false,
            start: None,
            cuts_unseen: None,
            checks: 0,
            failed: 0,
        };
        runner.host.serve(&mut runner.world, scenario);
        runner
    }

    /// With a clock, observers get the timing of each `tick`, `advance` and `fight` step.
    pub fn set_clock(&mut self, clock: Option<Clock>) {
        self.clock = clock;
    }

    /// Has a function called at each step and frame of the replays that verify or measure this play.
    pub fn set_heartbeat(&mut self, beat: impl Fn() + Send + Sync + 'static) {
        self.heartbeat = Heartbeat(Some(Arc::new(beat)));
    }

    /// The same play from its start, for these observers alone.
    pub(super) fn again(&self, mut observers: Vec<Box<dyn Observer>>) -> Self {
        observers.push(Box::new(self.heartbeat.clone()));
        Self::new(self.scenario, self.seed, observers)
    }

    pub fn summary(&self) -> Summary {
        let Self { checks, failed, diverged, .. } = *self;
        Summary { time: self.world.time(), checks, failed, diverged }
    }

    /// Hands back an observer, with what it has gathered.
    pub fn take_observer<T: Observer>(&mut self) -> Option<T> {
        self.host.lock().take_observer()
    }

    /// Gives observers the summary.
    ///
    /// # Errors
    /// If one of them could not write its output.
    pub fn finish(&mut self) -> Result<Summary, Error> {
        let summary = self.summary();
        let mut result = Ok(summary);
        self.tell(|observer, scene| {
            if let Err(error) = observer.finish(scene, &summary) {
                result = Err(error);
            }
        });
        result
    }

    pub(super) fn tell(&self, message: impl FnMut(&mut dyn Observer, Scene<'_>)) {
        self.host.lock().tell(&self.world, message);
    }

    pub(super) fn warn(&mut self, at: &'a Step, message: String, help: &str) {
        if self.warned.insert(&at.path) {
            let warning = Diagnostic::warning(at.path.clone(), message).with_help(help);
            let warning = self.scenario.document.locate(warning);
            self.tell(|observer, _| observer.warning(&warning));
        }
    }

    /// Drops the present world for another.
    pub(super) fn move_to(&mut self, world: World) {
        let mut former = std::mem::replace(&mut self.world, world);
        self.world.take_over_recording(&mut former).expect("no step runs in a listener");
        for &kind in EventKind::ALL {
            *self.earlier_events.entry(kind).or_default() += i128::from(former.event_count(kind));
        }
        self.ancestors.clear();
        self.host.serve(&mut self.world, self.scenario);
    }
}

/// A world of its own, whose handles are stale in every other.
#[derive(Default)]
pub(super) struct Limbo(Option<World>);

impl Limbo {
    /// Each is different.
    pub(super) fn stale_handle(&mut self) -> Result<Entity, Error> {
        let world = match &mut self.0 {
            Some(world) => world,
            None => self.0.insert(World::new(&Rules::from_toml("[templates.any]")?, 0)),
        };
        let template = world.rules().template("any").map_err(Error::new)?;
        let entity = world.spawn(template).map_err(Error::new)?;
        world.despawn(entity).map_err(Error::new)?;
        Ok(entity)
    }
}

/// Picks the steps after which a replay is disturbed and compared. That is a pass over the whole
/// world, so in a long play it picks few enough to keep their cost in proportion to the play's.
#[derive(Default)]
pub(super) struct Sampler {
    turns: FxHashMap<KeyPath, u64>,
    steps: u64,
    largest: u64,
    spent: u64,
}

impl Sampler {
    /// The turn that this is of the step, if it is picked. In a loop, only turns 1, 2, 4, 8... can be.
    pub(super) fn pick(&mut self, world: &World, roster: &Roster, step: &Step) -> Option<u64> {
        let turn = match self.turns.get_mut(&step.path) {
            Some(turn) => turn,
            None => self.turns.entry(step.path.clone()).or_default(),
        };
        *turn += 1;
        let turn = Some(*turn).filter(|turn| turn.is_power_of_two())?;
        let held = world.statistics();
        let size = world.entity_count().max(roster.weight()) as u64
            + held.active_effects
            + held.pending_requests;
        self.steps += 1;
        self.largest = self.largest.max(size);
        let is_affordable = self.spent + size <= PASSES * (self.largest + self.steps);
        self.spent += if is_affordable { size } else { 0 };
        (is_affordable || self.steps.is_power_of_two()).then_some(turn)
    }
}
