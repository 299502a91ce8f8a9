//! Plays a scenario on a world, and tells observers what happens.

mod battle;
mod calls;
mod clock;
mod cuts;
mod directory;
mod disturbance;
mod fights;
mod formulas;
mod host;
mod observer;
mod replay;
mod resume;
mod roster;
mod saves;
mod verify;

use std::sync::Arc;

use massforge::{EventKind, KeyPath, Number, World};
use massforge_fight::Rotations;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;
use crate::scenario::{Answer, ExpectStep, Op, Scenario, Step};
pub use battle::{Battle, Ending};
pub use clock::Clock;
pub use directory::{GroupId, Member};
use disturbance::Sampler;
use host::SharedHost;
pub use observer::{Check, Finding, Observer, Scene, Summary, Timing, gameplay_events};
use replay::Disturbance;
pub use replay::{Comparison, Replay};
pub use resume::Resume;
use saves::{Moment, Snapshot, WorldNumber};
pub use verify::Trace;

/// One play of a scenario.
pub struct Runner<'a> {
    scenario: &'a Scenario,
    seed: u64,
    world: World,
    /// Those of the world's rules.
    rotations: Arc<Rotations>,
    last_fight: Option<Battle>,
    host: SharedHost,
    clock: Option<Clock>,
    world_number: WorldNumber,
    /// The events of the worlds left behind, less those that a replay raised only to undo them.
    earlier_events: FxHashMap<EventKind, i128>,
    snapshots: FxHashMap<String, Snapshot>,
    checkpoints: FxHashMap<String, Moment>,
    /// Set in a replay.
    disturbance: Option<Disturbance>,
    /// Whether the replay has done anything differently yet.
    disturbed: bool,
    sampler: Sampler,
    diverged: bool,
    /// The steps that have been reported as out of budget.
    over_budget: FxHashSet<KeyPath>,
    /// Whether the probe has ever had a vanished entity to find.
    any_vanished: bool,
    /// The save that the play began from.
    start: Option<&'a Resume>,
    /// Whether an `advance` may be cut short for observers, once that has been found out.
    cuts_unseen: Option<bool>,
    checks: u64,
    failed: u64,
}

impl<'a> Runner<'a> {
    /// With no observer it plays in silence, and listens only for the events that formulas count.
    pub fn new(scenario: &'a Scenario, seed: u64, observers: Vec<Box<dyn Observer>>) -> Self {
        let mut runner = Self {
            scenario,
            seed,
            world: World::new(&scenario.rules, seed),
            rotations: Arc::clone(&scenario.rotations),
            last_fight: None,
            host: SharedHost::new(scenario, observers),
            clock: None,
            world_number: WorldNumber::default(),
            earlier_events: FxHashMap::default(),
            snapshots: FxHashMap::default(),
            checkpoints: FxHashMap::default(),
            disturbance: None,
            disturbed: false,
            sampler: Sampler::default(),
            diverged: false,
            over_budget: FxHashSet::default(),
            any_vanished: false,
            start: None,
            cuts_unseen: None,
            checks: 0,
            failed: 0,
        };
        runner.host.serve(&mut runner.world, scenario);
        runner
    }

    /// With a clock, observers get a [`Timing`] of each `tick`, `advance` and `fight` step.
    pub fn set_clock(&mut self, clock: Option<Clock>) {
        self.clock = clock;
    }

    /// Runs every step. A failed check does not stop it.
    ///
    /// # Errors
    /// If a step overflows the clock or the world.
    pub fn play(&mut self) -> Result<(), Error> {
        self.steps(&self.scenario.steps)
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
        let mut result = Ok(());
        self.tell(|observer, scene| {
            if let Err(failure) = observer.finish(scene, &summary) {
                result = Err(failure);
            }
        });
        result.map(|()| summary)
    }

    fn tell(&self, message: impl FnMut(&mut dyn Observer, Scene<'_>)) {
        self.host.lock().tell(&self.world, message);
    }

    fn steps(&mut self, steps: &[Step]) -> Result<(), Error> {
        for step in steps {
            self.tell(|observer, scene| observer.step_begun(scene, step));
            let answer = self.step(step)?;
            if let Some(expected) = step.outcome {
                self.check(Check { step, finding: Finding::Outcome { answer, expected } });
            }
            self.disturb_after(step)?;
            self.tell(|observer, scene| observer.step_ended(scene, step));
        }
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<Answer, Error> {
        match &step.op {
            Op::Act(act) => return self.act(act),
            Op::Use(usage) => return self.use_ability(usage),
            Op::Spawn(spawn) => return self.spawn(step, spawn),
            Op::Despawn(name) => return Ok(self.despawn(name)),
            Op::Vanish(name) => self.vanish(name),
            Op::Time(time) => self.pass_time(step, time)?,
            Op::Fight(fight) => self.fight(step, fight)?,
            Op::Pause(paused) => self.world.set_paused(*paused),
            Op::Hold(held) => self.world.set_held(*held),
            Op::Dilation(dilation) => self.world.set_dilation(*dilation).map_err(Error::new)?,
            Op::Flush => self.world.flush(),
            Op::Repeat { times, steps } => (0..*times).try_for_each(|_| {
                self.tell(|observer, scene| observer.progress(scene));
                self.steps(steps)
            })?,
            Op::Travel(edition) => {
                if let Some(edition) = edition {
                    self.rotations = Arc::clone(&edition.rotations);
                }
                let rules = edition.as_ref().and_then(|edition| edition.rules.as_ref());
                self.move_to(World::new(rules.unwrap_or(self.world.rules()), self.seed));
            }
            Op::Save(save) => self.save(step, save)?,
            Op::SaveAttributes(save) => self.save_attributes(step, save)?,
            Op::Restore(restore) => return Ok(self.restore(restore)),
            Op::Reload => self.reload().map_err(|error| self.scenario.error(step, error))?,
            Op::Checkpoint(name) => self.checkpoint(name).map_err(Error::new)?,
            Op::Rollback(name) => self.rollback(name).map_err(Error::new)?,
            Op::Expect(expect) => self.expect(step, expect)?,
        }
        Ok(Answer(Ok(())))
    }

    /// Drops the present world for another.
    fn move_to(&mut self, world: World) {
        let former = std::mem::replace(&mut self.world, world);
        for &kind in EventKind::ALL {
            *self.earlier_events.entry(kind).or_default() += i128::from(former.event_count(kind));
        }
        self.world_number.advance();
        self.host.serve(&mut self.world, self.scenario);
    }

    fn expect(&mut self, step: &Step, ExpectStep { expect, is }: &ExpectStep) -> Result<(), Error> {
        let formula = self.formula(expect)?;
        let value: Number = self.world.evaluate(&formula, None, None).map_err(Error::new)?;
        let finding = Finding::Formula { formula: expect, value, expected: *is };
        self.check(Check { step, finding });
        Ok(())
    }

    fn check(&mut self, check: Check<'_>) {
        self.checks += 1;
        self.failed += u64::from(!check.held());
        self.tell(|observer, scene| observer.check(scene, &check));
    }
}
