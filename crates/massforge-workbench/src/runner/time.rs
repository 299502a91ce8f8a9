//! The steps that move time.

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::Duration;

use massforge::{EventKind, EventKinds, Progress, Time};

use super::observer::{Disturbance, Skip, Timing};
use super::state::{Clock, Runner};
use crate::error::Error;
use crate::scenario::{Pace, Step, TimeStep};
use crate::text::rounded;

/// However slow the dilation, one call is cut no more often than this.
const MOST_CUTS: i64 = 20_000;
/// The requests and deadlines that each entity and instance may plausibly have at one instant.
const WORK_PER_INSTANT: u64 = 64;

/// Counts the calls in a row that used up their budget while no time passed.
#[derive(Default)]
pub(super) struct Stalls(u64);

impl<'a> Runner<'a> {
    pub(super) fn pass_time(&mut self, at: &'a Step, step: &TimeStep) -> Result<(), Error> {
        if step.pace == Pace::Advance && self.disturbance == Some(Disturbance::Slicing) {
            return self.advance_unevenly(at, step);
        }
        if let Some(clock) = self.clock {
            return self.pass_timed(at, step, clock);
        }
        step.deltas().try_for_each(|delta| {
            if step.pace == Pace::Tick {
                self.frame(at, Pace::Tick, delta)?;
                self.replicate(at, delta);
            } else {
                self.between_packets(at, delta, |runner, stride| {
                    runner.frame(at, Pace::Advance, stride).map(ControlFlow::Continue)
                })?;
            }
            self.tell(|observer, scene| observer.progress(scene));
            Ok(())
        })
    }

    /// A timed frame records and drains its hits, as a game that shows them would.
    fn pass_timed(&mut self, at: &'a Step, step: &TimeStep, clock: Clock) -> Result<(), Error> {
        self.world.record_events(EventKind::Damaged);
        let mut frames = Vec::new();
        for delta in step.deltas() {
            let start = clock();
            self.frame(at, step.pace, delta)?;
            self.drain_hits();
            frames.push(clock().saturating_sub(start));
            self.tell(|observer, scene| observer.progress(scene));
        }
        self.world.record_events(EventKinds::NONE);
        let timing = Timing::of(frames);
        self.tell(|observer, scene| observer.timing(scene, &timing));
        Ok(())
    }

    fn drain_hits(&mut self) {
        self.world.drain_events().for_each(|event| _ = black_box(event.entity()));
    }

    /// One call of `tick` or `advance`. Only a budget that the rules set leaves time for the next.
    fn frame(&mut self, at: &'a Step, pace: Pace, delta: Time) -> Result<(), Error> {
        if pace == Pace::Tick {
            return self
                .world
                .tick(delta)
                .map(drop)
                .map_err(|it| self.scenario.error(at, it).into());
        }
        let last = self.advance_in_strides(at, delta)?;
        if !self.edition.sets_budget {
            return self.advance_fully(at, last);
        }
        let Progress { out_of_budget, banked, .. } = self.advance(at, last)?;
        if out_of_budget {
            self.over_budget = true;
            let now = self.world.time();
            let message = format!(
                "`advance` ran out of budget at {now}, and left {banked} for the next call"
            );
            self.warn(
                at,
                message,
                "raise `advance_budget` under `[limits]`, or split the step with `fps`",
            );
        }
        Ok(())
    }

    fn advance(&mut self, at: &Step, delta: Time) -> Result<Progress, Error> {
        self.world.advance(delta).map_err(|error| self.scenario.error(at, error).into())
    }

    /// Spends the delta and what was banked, in as many calls as that takes.
    fn advance_fully(&mut self, at: &Step, mut delta: Time) -> Result<(), Error> {
        let mut stalls = Stalls::default();
        loop {
            let progress = self.advance(at, std::mem::replace(&mut delta, Time::ZERO))?;
            if !progress.out_of_budget {
                return Ok(());
            }
            // A timed frame records them, and a world with too many waiting refuses the next call.
            self.drain_hits();
            self.check_headway(at, &mut stalls, progress.elapsed)?;
            self.tell(|observer, scene| observer.progress(scene));
        }
    }

    /// Spends the time that a hold or the budget has banked.
    pub(super) fn catch_up(&mut self, at: &Step) -> Result<(), Error> {
        // A held world runs nothing, and still says what it has banked.
        let was_held = self.world.is_held();
        self.world.set_held(true);
        let banked = self.advance(at, Time::ZERO)?.banked;
        self.world.set_held(was_held);
        if banked > Time::ZERO { self.advance_fully(at, Time::ZERO) } else { Ok(()) }
    }

    /// Takes note of a call that ran out of budget after this much game time.
    ///
    /// # Errors
    /// If one instant has taken more work than the size of the world can explain.
    pub(super) fn check_headway(
        &self,
        at: &Step,
        stalls: &mut Stalls,
        elapsed: Time,
    ) -> Result<(), Error> {
        stalls.0 = if elapsed == Time::ZERO { stalls.0 + 1 } else { 0 };
        let work = stalls.0.saturating_mul(self.world.rules().limits().advance_budget);
        let size = self.world.entity_count() as u64 + self.world.statistics().active_effects;
        if work <= size * WORK_PER_INSTANT {
            return Ok(());
        }
        let message =
            format!("time cannot pass {}: the work that is due then never ends", self.world.time());
        let help = "look for a loop that takes no time, such as an effect that is applied again and expires at once";
        Err(self.scenario.error(at, message).with_help(help).into())
    }

    /// Each span in three calls whose ends are unlikely to meet a frame's or a deadline.
    fn advance_unevenly(&mut self, at: &Step, step: &TimeStep) -> Result<(), Error> {
        let [first, second] =
            [17, 3].map(|part| Time::from_flicks(step.span.flicks() / part + 1).min(step.span));
        for _ in 0..step.times {
            self.disturbed = true;
            for delta in [first, second - first, step.span - second] {
                self.advance_fully(at, delta)?;
            }
        }
        Ok(())
    }

    /// Advances in the strides that observers ask for, and returns the last, which is not yet taken.
    fn advance_in_strides(&mut self, at: &Step, delta: Time) -> Result<Time, Error> {
        let shortest = Time::from_flicks(delta.flicks() / MOST_CUTS);
        let mut left = delta;
        loop {
            let stride = self.host.lock().longest_frame().map(|stride| stride.max(shortest));
            let Some(stride) = stride.filter(|&stride| stride < left) else { return Ok(left) };
            if !self.cuts_are_unseen() {
                self.tell(|observer, _| observer.frame_uncut());
                return Ok(left);
            }
            self.advance_fully(at, stride)?;
            self.tell(|observer, scene| observer.progress(scene));
            left = Time::from_flicks(left.flicks() - stride.flicks());
        }
    }

    /// What has made the play so far depend on where its calls of `advance` end, if anything has.
    pub(super) fn dependence_on_slicing(&self) -> Option<Skip> {
        let budget = self.over_budget.then_some(Skip::Budget);
        budget.or(self.any_vanished.then_some(Skip::Vanish))
    }

    /// Slicing shows in statistics, in timings and in some plays. A silent rehearsal finds out
    /// about the last.
    fn cuts_are_unseen(&mut self) -> bool {
        let (scenario, seed, start) = (self.scenario, self.seed, self.start);
        *self.cuts_unseen.get_or_insert_with(|| {
            let mut rehearsal = Runner::new(scenario, seed, Vec::new());
            scenario.counted.statistical.is_empty()
                && self.clock.is_none()
                && start.is_none_or(|start| rehearsal.resume(start).is_ok())
                && rehearsal.play().is_ok()
                && rehearsal.dependence_on_slicing().is_none()
        })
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
            mean_ms: rounded(milliseconds(frames.iter().sum()) / frames.len().max(1) as f64),
            median_ms: percentile(50),
            p99_ms: percentile(99),
            max_ms: percentile(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use massforge::Document;

    use super::*;
    use crate::scenario::{Scenario, Sizes};

    /// The default budget takes seconds to use up, so a small one stands in for it.
    fn play_under_default_budget(text: &str) -> Result<Time, Error> {
        let document = Document::from_toml(&format!("limits.advance_budget = 7\n{text}")).unwrap();
        let mut scenario =
            Scenario::new(document, Sizes::default(), &|it| Document::load(it)).unwrap();
        std::sync::Arc::get_mut(&mut scenario.edition).unwrap().sets_budget = false;
        let mut runner = Runner::new(&scenario, 0, Vec::new());
        runner.play()?;
        assert!(runner.summary().passed());
        Ok(runner.summary().time)
    }

    #[test]
    fn a_play_runs_its_time_to_the_end() {
        let time = play_under_default_budget(
            r#"attributes.ore = {}
            effects.mine = { duration = "infinite", period = "1ms", on_pulse = [{ add = "ore", amount = 1 }] }
            templates.miner.effects = ["mine"]
            scenario.steps = [{ spawn = "miner", as = "a" }, { spawn = "miner", as = "b" },
                { advance = 1 }, { expect = "a.ore", is = 1000 },
                { fight = { x = "a", y = "b" }, limit = 2 }, { expect = "b.ore", is = 3000 }]"#,
        );
        assert_eq!(time.unwrap(), Time::from_secs(3));
    }

    #[test]
    fn a_play_in_which_no_time_can_pass_fails() {
        let stopped = play_under_default_budget(
            r#"effects.echo = { duration = 1, on_expire = [{ apply = "echo" }, { extend = "echo", amount = -1 }] }
            templates.cave.effects = ["echo"]
            scenario.steps = [{ spawn = "cave" }, { advance = 2 }]"#,
        );
        assert!(stopped.unwrap_err().to_string().contains("time cannot pass 1s"));
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let timing = Timing::of((1..=200).rev().map(Duration::from_millis).collect());
        let expected =
            Timing { frames: 200, mean_ms: 100.5, median_ms: 100.0, p99_ms: 198.0, max_ms: 200.0 };
        assert_eq!(timing, expected);
        assert_eq!(Timing::of(Vec::new()).max_ms, 0.0);
    }
}
