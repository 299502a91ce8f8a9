//! The steps that move time.

use std::hint::black_box;
use std::time::Duration;

use massforge::{Diagnostic, EventKind, EventKinds, Time};

use super::{Disturbance, Runner, Timing};
use crate::error::Error;
use crate::scenario::{Pace, Step, TimeStep};

/// Reads a wall clock: the time since any fixed moment.
pub type Clock = fn() -> Duration;

impl Runner<'_> {
    pub(super) fn pass_time(&mut self, at: &Step, step: &TimeStep) -> Result<(), Error> {
        if step.pace == Pace::Advance && self.disturbance == Some(Disturbance::Slicing) {
            return self.advance_unevenly(at, step);
        }
        if let Some(clock) = self.clock {
            return self.pass_timed(at, step, clock);
        }
        step.deltas().try_for_each(|delta| {
            self.frame(at, step.pace, delta)?;
            self.tell(|observer, scene| observer.progress(scene));
            Ok(())
        })
    }

    /// A timed frame records and drains its hits, as a game that shows them would.
    fn pass_timed(&mut self, at: &Step, step: &TimeStep, clock: Clock) -> Result<(), Error> {
        self.world.record_events(EventKind::Damaged);
        let mut frames = Vec::new();
        for delta in step.deltas() {
            let start = clock();
            self.frame(at, step.pace, delta)?;
            self.world.drain_events().for_each(|event| _ = black_box(event.entity()));
            frames.push(clock().saturating_sub(start));
            self.tell(|observer, scene| observer.progress(scene));
        }
        self.world.record_events(EventKinds::NONE);
        let timing = Timing::of(frames);
        self.tell(|observer, scene| observer.timing(scene, &timing));
        Ok(())
    }

    /// One call of `tick` or `advance`. It says whether that ran out of budget.
    pub(super) fn frame(&mut self, at: &Step, pace: Pace, delta: Time) -> Result<bool, Error> {
        let progress = match pace {
            Pace::Tick => self.world.tick(delta),
            Pace::Advance => {
                let last = self.advance_in_strides(at, delta)?;
                self.world.advance(last)
            }
        };
        let progress = progress.map_err(|error| self.scenario.error(at, error))?;
        if progress.out_of_budget && self.over_budget.insert(at.path.clone()) {
            let (now, banked) = (self.world.time(), progress.banked);
            let message = format!(
                "`advance` ran out of budget at {now}, and left {banked} for the next call"
            );
            let warning = Diagnostic::warning(at.path.clone(), message)
                .with_help("raise `advance_budget` under `[limits]`, or split the step with `fps`");
            let warning = self.scenario.document.locate(warning);
            self.tell(|observer, _| observer.warning(&warning));
        }
        Ok(progress.out_of_budget)
    }
}

impl Timing {
    pub(super) fn of(mut frames: Vec<Duration>) -> Self {
        frames.sort_unstable();
        let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
        let percentile = |percent: usize| {
            let rank = (frames.len() * percent).div_ceil(100);
            frames.get(rank.saturating_sub(1)).copied().map_or(0.0, milliseconds)
        };
        Self {
            frames: frames.len(),
            mean_ms: milliseconds(frames.iter().sum()) / frames.len().max(1) as f64,
            median_ms: percentile(50),
            p99_ms: percentile(99),
            max_ms: percentile(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let timing = Timing::of((1..=200).rev().map(Duration::from_millis).collect());
        let expected =
            Timing { frames: 200, mean_ms: 100.5, median_ms: 100.0, p99_ms: 198.0, max_ms: 200.0 };
        assert_eq!(timing, expected);
        assert_eq!(Timing::of(Vec::new()).max_ms, 0.0);
    }
}
