//! Replays a scenario under each disturbance, and finds where a replay first parts from the play.

use std::hash::{Hash, Hasher};

use massforge::{
    Detail, Diagnostic, Event, EventKind, EventKinds, KeyPath, SaveError, StateHash, Time,
};
use rustc_hash::{FxHashSet, FxHasher};

use super::observer::{
    Check, Comparison, Disturbance, Finding, Observer, Replay, Scene, Skip, gameplay_events,
};
use super::state::{Runner, Sampler};
use crate::error::Error;
use crate::scenario::{Scenario, Step};

/// Where a play stood after one step.
#[derive(Debug)]
struct Mark {
    step: KeyPath,
    turn: u64,
    state: StateHash,
    /// Of all the events so far.
    events: u64,
    /// Of all the checked values so far.
    checks: u64,
}

impl Mark {
    fn differences(&self, other: &Self) -> Vec<String> {
        let sections =
            self.state.differences(&other.state).map(|it| format!("the state's {}", it.name()));
        let streams = [
            ("the events", self.events != other.events),
            ("a checked value", self.checks != other.checks),
        ];
        sections
            .chain(
                streams.iter().filter(|(_, differs)| *differs).map(|(name, _)| (*name).to_owned()),
            )
            .collect()
    }
}

/// Keeps the record of a play that replays are compared with.
#[derive(Default)]
pub struct Tracer {
    marks: Vec<Mark>,
    /// The last step is always marked.
    last_step: Option<KeyPath>,
    statistical: FxHashSet<KeyPath>,
    sampler: Sampler,
    events: FxHasher,
    checks: FxHasher,
}

impl Tracer {
    pub fn new(scenario: &Scenario) -> Self {
        let last_step = scenario.steps.last().map(|step| step.path.clone());
        Self { last_step, statistical: scenario.counted.statistical.clone(), ..Self::default() }
    }
}

impl Observer for Tracer {
    fn wants(&self) -> EventKinds {
        gameplay_events()
    }

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {
        let is_last = self.last_step.as_ref() == Some(&step.path);
        if let Some(turn) =
            self.sampler.pick(scene.world, scene.roster, step).or(is_last.then_some(1))
        {
            let (events, checks) = (self.events.finish(), self.checks.finish());
            let mark = Mark {
                step: step.path.clone(),
                turn,
                state: scene.world.state_hash(),
                events,
                checks,
            };
            self.marks.push(mark);
        }
    }

    /// Handles are left out, because they differ from world to world.
    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        let parties = [event.entity(), event.other()].map(|party| scene.directory.member(party?));
        (event.kind(), event.time(), event.origin(), parties).hash(&mut self.events);
        if let Detail::Damaged { amount, .. } | Detail::Healed { amount, .. } = event.detail() {
            amount.hash(&mut self.events);
        }
    }

    fn check(&mut self, _: Scene<'_>, check: &Check<'_>) {
        match check.finding {
            Finding::Formula { .. }
                if self.statistical.contains(&check.step.path.key("expect")) => {}
            Finding::Formula { value, .. } => value.hash(&mut self.checks),
            Finding::Outcome { answer, .. } => answer.0.hash(&mut self.checks),
        }
    }
}

impl Runner<'_> {
    /// Compares replays with this finished play, which a [`Tracer`] has watched. A divergence fails it.
    ///
    /// # Errors
    /// If the save that it started from no longer loads.
    pub fn verify(&mut self) -> Result<(), Error> {
        let marks = self.take_marks();
        for disturbance in Disturbance::ALL {
            self.conclude(Replay { disturbance, result: self.replay(disturbance, &marks)? });
        }
        self.verify_replica()
    }

    pub(super) fn conclude(&mut self, replay: Replay) {
        self.diverged |= matches!(replay.result, Comparison::Diverged(_));
        self.tell(|observer, scene| observer.replayed(scene, &replay));
    }

    fn take_marks(&mut self) -> Vec<Mark> {
        self.take_observer::<Tracer>().map(|tracer| tracer.marks).unwrap_or_default()
    }

    pub(super) fn disturb_after(&mut self, step: &Step) -> Result<(), Error> {
        let Some(disturbance) = self.disturbance else { return Ok(()) };
        let turn = self.sampler.pick(&self.world, &self.host.lock().roster, step);
        let result = match (disturbance, turn) {
            // A checkpoint keeps its own world's handles, so a reload changes what a rollback means.
            (Disturbance::Reload, Some(_)) if self.checkpoints.is_empty() => self.reload(),
            (Disturbance::Rollback, Some(_)) => self.mispredict(),
            _ => return Ok(()),
        };
        self.disturbed = true;
        result.map_err(|error| self.scenario.error(step, error).into())
    }

    /// Runs into a future that nobody hears of, and comes back.
    fn mispredict(&mut self) -> Result<(), SaveError> {
        let world = &mut self.world;
        let checkpoint = world.checkpoint()?;
        let counts: Vec<_> =
            EventKind::ALL.iter().map(|&kind| (kind, world.event_count(kind))).collect();
        world.clear_listener();
        world.set_paused(false);
        world.set_held(false);
        // Whether these are accepted does not matter: all that they did is undone.
        let first = world.entities().next();
        let _ = first.map(|entity| world.despawn(entity));
        let _ = world.tick(Time::from_secs(1));
        world.rollback(&checkpoint)?;
        for (kind, before) in counts {
            *self.earlier_events.entry(kind).or_default() -=
                i128::from(world.event_count(kind) - before);
        }
        self.host.serve(world, self.scenario);
        Ok(())
    }

    fn replay(&self, disturbance: Disturbance, marks: &[Mark]) -> Result<Comparison, Error> {
        if let (Disturbance::Slicing, Some(skip)) = (disturbance, self.dependence_on_slicing()) {
            return Ok(Comparison::Skipped(skip));
        }
        let tracer = Box::new(Tracer::new(self.scenario));
        let mut runner = self.again(vec![tracer]);
        runner.disturbance = Some(disturbance);
        self.start.map(|start| runner.resume(start)).transpose()?;
        let stop = runner.play().err();
        let mut others = runner.take_marks().into_iter();
        let divergence = marks.iter().find_map(|mark| {
            let what = match (others.next(), &stop) {
                (Some(other), _) => Some(mark.differences(&other).join(", "))
                    .filter(|it| !it.is_empty())
                    .map(|it| format!("differs in {it}"))?,
                (None, stop) => {
                    let causes = stop.iter().flat_map(Error::diagnostics).map(Diagnostic::message);
                    format!("stops: {}", causes.collect::<String>())
                }
            };
            let turn =
                if mark.turn > 1 { format!(" (by turn {})", mark.turn) } else { String::new() };
            let message = format!("a replay with {} {what}{turn}", disturbance.description());
            Some(self.scenario.document.locate(Diagnostic::error(mark.step.clone(), message)))
        });
        Ok(match (divergence, disturbance) {
            (Some(divergence), _) => Comparison::Diverged(Box::new(divergence)),
            _ if runner.disturbed => Comparison::Agreed,
            (_, Disturbance::Reload) if !runner.checkpoints.is_empty() => {
                Comparison::Skipped(Skip::Checkpoint)
            }
            _ => Comparison::Skipped(Skip::NoStep),
        })
    }
}

#[cfg(test)]
mod tests {
    use massforge::Document;

    use super::*;
    use crate::scenario::Sizes;

    const FIGHT: &str = r#"
        attributes.health = { default = 100, lethal = true }
        templates.orc = {}
        [scenario]
        steps = [
          { spawn = "orc", as = "a" },
          { damage = 1, on = "a" },
          { advance = "1s" },
        ]"#;

    fn scenario(text: &str) -> Scenario {
        Scenario::new(Document::from_toml(text).unwrap(), Sizes::default(), &|it| {
            Document::load(it)
        })
        .unwrap()
    }

    /// A sound engine never diverges, so the trace is taken from a scenario that differs in one step.
    #[test]
    fn a_divergence_is_found_at_its_first_step() {
        let (traced, replayed) =
            (scenario(&FIGHT.replace("damage = 1", "damage = 2")), scenario(FIGHT));
        let mut runner = Runner::new(&traced, 0, vec![Box::new(Tracer::new(&traced))]);
        runner.play().unwrap();
        let marks = runner.take_marks();
        for disturbance in Disturbance::ALL {
            let result = Runner::new(&replayed, 0, Vec::new()).replay(disturbance, &marks);
            let Ok(Comparison::Diverged(found)) = result else { panic!("{result:?}") };
            assert_eq!(found.location().unwrap().line(), 7);
            assert!(
                found.message().ends_with("differs in the state's attributes, the events"),
                "{found}"
            );
        }
    }
}
