//! Moving time: the queues, the pass, and the slice-independent advance.

mod due;
mod queues;

use crate::gameplay::Run;
use crate::handles::Row;
use crate::schedule::Entry;
use crate::state::{CastSlot, InstanceSlot, Queue, State};
use crate::time::Time;

/// A world as the coordinator drives it. The listener gets the whole world, so the coordinator
/// borrows it anew for each cause.
pub(crate) trait Stage {
    fn run(&mut self) -> Run<'_>;

    fn ledger(&mut self) -> &mut Ledger;

    /// Lets the listener hear what the last cause raised.
    fn deliver(&mut self);

    /// Runs one cause, then the listener.
    #[inline]
    fn cause<T>(&mut self, body: impl FnOnce(&mut Run<'_>) -> T) -> T {
        let result = self.run().cause(body);
        self.deliver();
        result
    }
}

/// What the last call of `tick`, `advance` or `flush` did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) due: u64,
    pub(crate) stale: u64,
    pub(crate) validity_checks: u64,
}

/// The coordinator's own bookkeeping. The lists are empty between passes and kept for their capacity.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) tally: Tally,
    instances: Vec<Entry<InstanceSlot>>,
    casts: Vec<Entry<CastSlot>>,
    crossings: Vec<Entry<Row>>,
}

/// One pass, in which the clock moves to `time`.
#[inline]
pub(crate) fn pass(stage: &mut impl Stage, time: Time) {
    let mut death_budget = stage.run().rules.limits.queue_budget;
    if stage.run().state.requests.len() > 0 {
        for queue in Queue::ALL {
            if queue == Queue::Abilities {
                queues::handle_deaths(stage, &mut death_budget);
            }
            queues::serve(stage, queue);
        }
    }
    stage.run().state.clock.move_to(time);
    if stage.run().state.regeneration.schedule.soonest() <= time {
        due::crossings(stage);
    }
    if stage.run().state.instances.schedule.soonest() <= time {
        due::instances(stage);
    }
    if stage.run().state.casts.schedule.soonest() <= time {
        due::casts(stage);
    }
    if !stage.run().state.requests.deaths.is_empty() {
        queues::handle_deaths(stage, &mut death_budget);
    }
}

/// A time, not before now, before which no pass has work to do.
#[inline]
pub(crate) fn next_pass(state: &State) -> Time {
    let soonest = (state.regeneration.schedule.soonest())
        .min(state.instances.schedule.soonest())
        .min(state.casts.schedule.soonest());
    if state.requests.len() > 0 { state.clock.now } else { soonest.max(state.clock.now) }
}

/// Unlike [`next_pass`], this does not depend on the stale entries, which a save leaves behind.
#[cold]
fn has_work_by(state: &State, time: Time) -> bool {
    let State { regeneration, instances, casts, requests, .. } = state;
    requests.len() > 0
        || instances.schedule.has_due(time, |entry| instances.is_current(entry))
        || casts.schedule.has_due(time, |entry| casts.is_current(entry))
        || regeneration.schedule.has_due(time, |entry| regeneration.is_current(entry))
}

/// Settles the present, then each deadline up to the end of the banked time. Returns whether the
/// budget stopped it early.
pub(crate) fn advance(stage: &mut impl Stage) -> bool {
    // Time that the listener banks meanwhile waits for the next call.
    let end = stage.run().state.clock.limit();
    stage.run().scratch.work = 0;
    loop {
        let Run { rules, state, scratch, .. } = stage.run();
        if state.clock.paused || state.clock.held {
            return false;
        }
        let next = next_pass(state);
        if next > end {
            state.clock.move_to(end);
            return false;
        }
        if scratch.work >= rules.limits.advance_budget {
            if has_work_by(state, end) {
                return true;
            }
            // The passes that are left only discard stale entries.
            scratch.work = 0;
        }
        pass(stage, next);
    }
}
