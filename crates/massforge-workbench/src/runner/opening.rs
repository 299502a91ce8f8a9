//! Plays a scenario's first steps once for many seeds, if no seed can change them.

use std::sync::Arc;

use massforge::spec::Value;
use massforge::{Checkpoint, Command, Entity, EventKind, Refusal};
use rustc_hash::FxHashMap;

use super::names::{Directory, Roster};
use super::observer::Observer;
use super::state::Runner;
use crate::error::Error;
use crate::scenario::{Answer, Op, Step};

/// With more entities, a copy of the world costs more memory than its time is worth.
const MOST_ENTITIES: usize = 10_000;
/// Outside an action, these read the generator and leave no trace on it.
const DICE: [&str; 3] = ["chance", "random", "roll"];

/// A play as its first steps left it.
pub struct Opening {
    steps: usize,
    world: Checkpoint,
    roster: Roster,
    directory: Arc<Directory>,
    raised: Vec<u64>,
    event_counts: FxHashMap<(Entity, EventKind), u64>,
    over_budget: bool,
    checks: u64,
}

/// Whether all that a step does is in an [`Opening`], and any die that it throws would show.
fn may_open(step: &Step) -> bool {
    let is_sure = |formula: &Value| DICE.iter().all(|die| !formula.to_string().contains(die));
    match &step.op {
        Op::Act(_) | Op::Spawn(_) | Op::OnEach(_) | Op::Time(_) => true,
        Op::Command(command) => matches!(**command, Command::Flush),
        Op::Use(usage) => usage.inputs.values().all(is_sure),
        Op::Expect(check) => is_sure(&check.expect),
        _ => false,
    }
}

impl Runner<'_> {
    /// Plays the first steps, in place of [`play`](Self::play). If they may depend on the seed, it
    /// gives `None`, and the runner is of no further use.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn open(&mut self) -> Result<Option<Opening>, Error> {
        let all = &self.scenario.steps;
        // The scheduler's statistics are not in a checkpoint.
        if !self.scenario.counted.statistical.is_empty() {
            return Ok(None);
        }
        let steps = all.iter().take_while(|step| may_open(step)).count();
        self.steps(&all[..steps])?;
        // A refusal takes its draws back. One for a cooldown comes before any.
        let is_early = |step: &&Step| step.outcome == Some(Answer(Err(Refusal::Cooldown)));
        let early = all[..steps].iter().filter(is_early).count() as u64;
        let is_plain = self.failed == 0 && self.world.event_count(EventKind::Refused) == early;
        if !is_plain || self.world.entity_count() > MOST_ENTITIES {
            return Ok(None);
        }
        let hash = self.world.state_hash();
        self.world.reseed(self.seed);
        if self.world.state_hash() != hash {
            return Ok(None);
        }
        let host = self.host.lock();
        Ok(Some(Opening {
            steps,
            world: self.world.checkpoint().map_err(Error::new)?,
            roster: host.roster.clone(),
            directory: Arc::clone(&host.directory),
            raised: EventKind::ALL.iter().map(|&kind| self.world.event_count(kind)).collect(),
            event_counts: host.event_counts.clone(),
            over_budget: self.over_budget,
            checks: self.checks,
        }))
    }

    /// Goes back to the opening and plays the rest, as a new runner with this seed would.
    ///
    /// # Errors
    /// As for [`play`](Self::play).
    pub fn play_from(&mut self, opening: &Opening, seed: u64) -> Result<(), Error> {
        self.world.rollback(&opening.world).map_err(Error::new)?;
        self.world.reseed(seed);
        (self.seed, self.edition, self.last_fight) = (seed, &self.scenario.edition, None);
        (self.checks, self.failed) = (opening.checks, 0);
        (self.over_budget, self.any_vanished) = (opening.over_budget, false);
        self.snapshots.clear();
        self.checkpoints.clear();
        self.ancestors.clear();
        for (&kind, &raised) in EventKind::ALL.iter().zip(&opening.raised) {
            if self.scenario.counted.in_all.contains(kind) {
                let undone = i128::from(raised) - i128::from(self.world.event_count(kind));
                self.earlier_events.insert(kind, undone);
            }
        }
        let mut host = self.host.lock();
        host.roster.clone_from(&opening.roster);
        host.directory.clone_from(&opening.directory);
        host.event_counts.clone_from(&opening.event_counts);
        host.vanished.clear();
        drop(host);
        self.steps(&self.scenario.steps[opening.steps..])
    }

    /// Lends the observer of a type, if it has one.
    pub fn with_observer<T: Observer>(&mut self, mut visit: impl FnMut(&mut T)) {
        self.tell(|observer, _| {
            (observer as &mut dyn std::any::Any).downcast_mut().into_iter().for_each(&mut visit);
        });
    }
}
