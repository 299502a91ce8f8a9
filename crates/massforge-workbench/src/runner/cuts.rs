//! Cuts a long `advance` into shorter ones, for observers that read values between events.

use massforge::Time;

use super::Runner;
use super::replay::Skip;
use crate::error::Error;
use crate::scenario::Step;

/// However slow the dilation, one call is cut no more often than this.
const MOST_CUTS: i64 = 20_000;

impl Runner<'_> {
    /// Advances in the strides that observers ask for, and returns the last, which is not yet taken.
    pub(super) fn advance_in_strides(&mut self, at: &Step, delta: Time) -> Result<Time, Error> {
        let shortest = Time::from_flicks(delta.flicks() / MOST_CUTS);
        let mut left = delta;
        loop {
            let stride = self.host.lock().longest_frame().map(|stride| stride.max(shortest));
            let Some(stride) = stride.filter(|&stride| stride < left) else { return Ok(left) };
            if !self.cuts_are_unseen() {
                self.tell(|observer, _| observer.frame_uncut());
                return Ok(left);
            }
            self.world.advance(stride).map_err(|error| self.scenario.error(at, error))?;
            self.tell(|observer, scene| observer.progress(scene));
            left = Time::from_flicks(left.flicks() - stride.flicks());
        }
    }

    /// What has made the play so far depend on where its calls of `advance` end, if anything has.
    pub(super) fn dependence_on_slicing(&self) -> Option<Skip> {
        let budget = (!self.over_budget.is_empty()).then_some(Skip::Budget);
        budget.or(self.any_vanished.then_some(Skip::Vanish))
    }

    /// Slicing shows in statistics, in timings and in some plays. A silent rehearsal finds out
    /// about the last.
    fn cuts_are_unseen(&mut self) -> bool {
        let (scenario, seed, start) = (self.scenario, self.seed, self.start);
        *self.cuts_unseen.get_or_insert_with(|| {
            let mut rehearsal = Runner::new(scenario, seed, Vec::new());
            scenario.statistical.is_empty()
                && self.clock.is_none()
                && start.is_none_or(|start| rehearsal.resume(start).is_ok())
                && rehearsal.play().is_ok()
                && rehearsal.dependence_on_slicing().is_none()
        })
    }
}
