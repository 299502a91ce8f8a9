//! Disturbs a replay.

use massforge::{EventKind, SaveError, Time};
use rustc_hash::FxHashMap;

use super::{Disturbance, Runner};
use crate::error::Error;
use crate::scenario::{Pace, Step, TimeStep};

/// Picks turns 1, 2, 4, 8 and so on of each step, since a pass over the whole world on every turn
/// would make a long loop endless.
#[derive(Default)]
pub(super) struct Sampler(FxHashMap<massforge::KeyPath, u64>);

impl Sampler {
    /// The turn that this is of the step, if it is picked.
    pub(super) fn pick(&mut self, step: &Step) -> Option<u64> {
        let turn = self.0.entry(step.path.clone()).or_default();
        *turn += 1;
        turn.is_power_of_two().then_some(*turn)
    }
}

impl Runner<'_> {
    pub(super) fn disturb_after(&mut self, step: &Step) -> Result<(), Error> {
        let Some(disturbance) = self.disturbance else { return Ok(()) };
        let result = match (disturbance, self.sampler.pick(step)) {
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

    /// Each span in three calls whose ends are unlikely to meet a frame's or a deadline.
    pub(super) fn advance_unevenly(&mut self, at: &Step, step: &TimeStep) -> Result<(), Error> {
        let [first, second] =
            [17, 3].map(|part| Time::from_flicks(step.span.flicks() / part + 1).min(step.span));
        for _ in 0..step.times {
            self.disturbed = true;
            for delta in [first, second - first, step.span - second] {
                let mut out_of_budget = self.frame(at, Pace::Advance, delta)?;
                while out_of_budget {
                    out_of_budget = self.frame(at, Pace::Advance, Time::ZERO)?;
                }
            }
        }
        Ok(())
    }
}
