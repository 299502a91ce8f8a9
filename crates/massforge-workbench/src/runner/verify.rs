//! Replays a scenario under each disturbance, and finds where a replay first parts from the play.

use std::hash::{Hash, Hasher};
use std::sync::mpsc::{Receiver, Sender, channel};

use massforge::{Detail, Diagnostic, Event, EventKinds, KeyPath, StateHash};
use rustc_hash::{FxHashSet, FxHasher};

use super::disturbance::Sampler;
use super::observer::gameplay_events;
use super::replay::{Comparison, Disturbance, Replay, Skip};
use super::{Check, Finding, Observer, Runner, Scene};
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

struct Tracer {
    marks: Sender<Mark>,
    statistical: FxHashSet<KeyPath>,
    sampler: Sampler,
    events: FxHasher,
    checks: FxHasher,
}

impl Observer for Tracer {
    fn wants(&self) -> EventKinds {
        gameplay_events()
    }

    fn step_ended(&mut self, scene: Scene<'_>, step: &Step) {
        if let Some(turn) = self.sampler.pick(step) {
            let (events, checks) = (self.events.finish(), self.checks.finish());
            let mark = Mark {
                step: step.path.clone(),
                turn,
                state: scene.world.state_hash(),
                events,
                checks,
            };
            // The trace outlives the play.
            let _ = self.marks.send(mark);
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

/// The record of one play.
pub struct Trace(Receiver<Mark>);

impl Trace {
    /// A trace, and the observer that fills it.
    pub fn new(scenario: &Scenario) -> (Self, Box<dyn Observer>) {
        let (marks, receiver) = channel();
        let (statistical, sampler) = (scenario.statistical.clone(), Sampler::default());
        let tracer = Tracer {
            marks,
            statistical,
            sampler,
            events: FxHasher::default(),
            checks: FxHasher::default(),
        };
        (Self(receiver), Box::new(tracer))
    }
}

impl Runner<'_> {
    /// Compares replays with this finished play, whose `trace` is given. A divergence fails it.
    ///
    /// # Errors
    /// If the save that it started from no longer loads.
    pub fn verify(&mut self, trace: &Trace) -> Result<(), Error> {
        let marks: Vec<_> = trace.0.try_iter().collect();
        for disturbance in Disturbance::ALL {
            let replay = Replay { disturbance, result: self.replay(disturbance, &marks)? };
            self.diverged |= matches!(replay.result, Comparison::Diverged(_));
            self.tell(|observer, scene| observer.replayed(scene, &replay));
        }
        Ok(())
    }

    fn replay(&self, disturbance: Disturbance, marks: &[Mark]) -> Result<Comparison, Error> {
        if let (Disturbance::Slicing, Some(skip)) = (disturbance, self.dependence_on_slicing()) {
            return Ok(Comparison::Skipped(skip));
        }
        let (trace, tracer) = Trace::new(self.scenario);
        let mut runner = Runner::new(self.scenario, self.seed, vec![tracer]);
        runner.disturbance = Some(disturbance);
        self.start.map(|start| runner.resume(start)).transpose()?;
        let stop = runner.play().err();
        let divergence = marks.iter().find_map(|mark| {
            let what = match (trace.0.try_recv(), &stop) {
                (Ok(other), _) => Some(mark.differences(&other).join(", "))
                    .filter(|it| !it.is_empty())
                    .map(|it| format!("differs in {it}"))?,
                (Err(_), stop) => {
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
        let (trace, tracer) = Trace::new(&traced);
        Runner::new(&traced, 0, vec![tracer]).play().unwrap();
        let marks: Vec<_> = trace.0.try_iter().collect();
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
