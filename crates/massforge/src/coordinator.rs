//! Moving time: the queues, the pass, and the slice-independent advance.

use std::mem::take;

use crate::gameplay::{CATCH_UP, DueInstances, Run};
use crate::handles::Row;
use crate::outcome::{Outcome, TicketStatus};
use crate::schedule::Entry;
use crate::state::{CastSlot, InstanceSlot, PayloadSlot, Queue, Request, State, Work};
use crate::time::Time;

/// How many entries ahead of their turns the records are fetched, across passes.
const AHEAD: usize = 16;

/// A world as the coordinator drives it. The listener gets the whole world, so the coordinator
/// borrows it anew for each cause.
pub(crate) trait Driver {
    fn run(&mut self) -> Run<'_>;

    fn pass_state(&mut self) -> &mut PassState;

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
pub(crate) struct PassState {
    pub(crate) tally: Tally,
    /// Set for a call that takes entities in an order drawn from this, and not in index order.
    pub(crate) tie_break: Option<u64>,
    instances: Vec<Entry<InstanceSlot>>,
    casts: Vec<Entry<CastSlot>>,
    payloads: Vec<Entry<PayloadSlot>>,
    crossings: Vec<Entry<Row>>,
}

/// Puts due entries in the order of their entities.
fn sort_by_entity<K: Copy>(due: &mut [Entry<K>], tie_break: Option<u64>) {
    let Some(seed) = tie_break else { return due.sort_unstable_by_key(|entry| entry.order) };
    // Each step can be undone, so no two entities get one key.
    due.sort_unstable_by_key(|entry| {
        let mixed = (seed ^ u64::from(entry.order)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ (mixed >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb)
    });
}

/// One pass, in which the clock moves to `time`.
#[inline]
pub(crate) fn pass(driver: &mut impl Driver, time: Time) {
    let mut death_budget = driver.run().rules.limits.queue_budget;
    if driver.run().state.requests.len() > 0 {
        for queue in Queue::ALL {
            if queue == Queue::Abilities {
                handle_deaths(driver, &mut death_budget);
            }
            serve(driver, queue);
        }
    }
    driver.run().state.clock.move_to(time);
    if driver.run().state.crossings.schedule.soonest() <= time {
        wake_due(driver);
    }
    if driver.run().state.instances.schedule.soonest() <= time {
        pulse_due(driver);
    }
    if driver.run().state.casts.schedule.soonest() <= time {
        finish_due(driver);
    }
    if driver.run().state.payloads.schedule.soonest() <= time {
        land_due(driver);
    }
    if !driver.run().state.requests.deaths.is_empty() {
        handle_deaths(driver, &mut death_budget);
    }
}

/// A time, not before now, before which no pass has work to do.
#[inline]
pub(crate) fn next_pass(state: &State) -> Time {
    let soonest = (state.crossings.schedule.soonest())
        .min(state.instances.schedule.soonest())
        .min(state.casts.schedule.soonest())
        .min(state.payloads.schedule.soonest());
    if state.requests.len() > 0 { state.clock.now } else { soonest.max(state.clock.now) }
}

/// Unlike [`next_pass`], this does not depend on the stale entries, which a save leaves behind.
#[cold]
fn has_work_by(state: &State, time: Time) -> bool {
    let State { crossings, instances, casts, payloads, requests, .. } = state;
    requests.len() > 0
        || instances.schedule.has_due(time, |entry| instances.is_current(entry))
        || casts.schedule.has_due(time, |entry| casts.is_current(entry))
        || payloads.schedule.has_due(time, |entry| payloads.is_current(entry))
        || crossings.schedule.has_due(time, |entry| crossings.is_current(entry))
}

/// Settles the present, then each deadline up to the end of the banked time. Returns whether the
/// budget stopped it early.
pub(crate) fn advance(driver: &mut impl Driver) -> bool {
    // Time that the listener banks meanwhile waits for the next call.
    let end = driver.run().state.clock.limit();
    driver.run().scratch.work = 0;
    loop {
        let Run { rules, state, scratch, .. } = driver.run();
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
        pass(driver, next);
    }
}

/// Runs, under the budget, the requests that were in the queue when its turn began.
fn serve(driver: &mut impl Driver, queue: Queue) {
    let Run { rules, state, .. } = driver.run();
    let last = state.requests.last_ticket;
    for _ in 0..rules.limits.queue_budget {
        let Some(request) = driver.run().state.requests.pop(queue, last) else { break };
        driver.cause(|run| fulfil(run, &request));
    }
}

fn fulfil(run: &mut Run, request: &Request) {
    let Request { ticket, work } = request;
    run.scratch.work += 1;
    let result = match work {
        Work::Action(step, call) => run.perform(step, *call),
        Work::Restore(request) => run.restore(request).map(|_| Outcome::default()),
        Work::Use(request) => match run.use_ability(request, Some(*ticket)) {
            // An accepted use finishes its own ticket, when it ends.
            Ok(_) => return,
            Err(reason) => Err(reason),
        },
    };
    run.finish_ticket(
        *ticket,
        work.subject(),
        result.map_or_else(TicketStatus::Refused, TicketStatus::Completed),
    );
}

fn handle_deaths(driver: &mut impl Driver, budget: &mut u32) {
    let waiting = driver.run().state.requests.deaths.len().min(*budget as usize);
    *budget -= waiting as u32;
    for _ in 0..waiting {
        driver.cause(|run| {
            run.scratch.work += 1;
            if let Some(corpse) = run.state.requests.deaths.pop_front() {
                run.handle_death(corpse);
            }
        });
    }
}

fn wake_due(driver: &mut impl Driver) {
    let (mut due, tie_break) =
        (take(&mut driver.pass_state().crossings), driver.pass_state().tie_break);
    let Run { state, .. } = driver.run();
    let now = state.clock.now;
    state.crossings.schedule.take_due(now, &mut due);
    due.retain(|&entry| state.crossings.is_current(entry));
    sort_by_entity(&mut due, tie_break);
    for Entry { record: row, .. } in due.drain(..) {
        for _ in 0..CATCH_UP {
            if !driver.run().is_due_to_wake(row) {
                break;
            }
            driver.cause(|run| run.wake(row));
        }
    }
    driver.pass_state().crossings = due;
}

fn pulse_due(driver: &mut impl Driver) {
    let (mut due, tie_break) =
        (take(&mut driver.pass_state().instances), driver.pass_state().tie_break);
    let Run { state, .. } = driver.run();
    state.instances.schedule.take_due(state.clock.now, &mut due);
    if tie_break.is_some() || !due.is_sorted_by(|one, other| one.order < other.order) {
        sort_by_entity(&mut due, tie_break);
        for same_owner in due.chunk_by_mut(|one, other| one.order == other.order) {
            same_owner.sort_unstable_by_key(|entry| state.instances[entry.record].number);
        }
    }
    // Where deadlines all differ, the next entries are not in this pass but in the next few.
    let schedule = &state.instances.schedule;
    schedule.upcoming(AHEAD).into_iter().for_each(|entry| state.prefetch_records(entry));
    schedule.upcoming(AHEAD / 2).into_iter().for_each(|entry| _ = state.prefetch_cells(entry));

    let mut turns = DueInstances::new(&due);
    while driver.run().take_turns(&mut turns) {
        driver.deliver();
    }
    let tally = &mut driver.pass_state().tally;
    tally.stale += turns.stale;
    tally.due += due.len() as u64 - turns.stale;
    due.clear();
    driver.pass_state().instances = due;
    driver.run().state.compact();
}

fn finish_due(driver: &mut impl Driver) {
    let (mut due, tie_break) =
        (take(&mut driver.pass_state().casts), driver.pass_state().tie_break);
    let Run { state, .. } = driver.run();
    let now = state.clock.now;
    state.casts.schedule.take_due(now, &mut due);
    sort_by_entity(&mut due, tie_break);
    for entry in due.drain(..) {
        // An action that moves the cast's end gives it a new entry, which waits a pass.
        let (slot, mut pulses) = (entry.record, 0);
        while driver.run().state.casts.is_current(entry) {
            if driver.run().is_cast_due(slot, pulses) {
                pulses += u32::from(driver.cause(|run| run.cross_cast_boundary(slot)));
            } else {
                driver.run().reschedule_cast(slot);
            }
        }
    }
    driver.pass_state().casts = due;
}

/// Payloads land in the order of their arrival, and then of their launch.
#[inline(never)]
fn land_due(driver: &mut impl Driver) {
    let mut due = take(&mut driver.pass_state().payloads);
    let Run { state, .. } = driver.run();
    state.payloads.schedule.take_due(state.clock.now, &mut due);
    due.retain(|&entry| state.payloads.is_current(entry));
    due.sort_unstable_by_key(|entry| (entry.deadline, state.payloads[entry.record].number));
    for entry in due.drain(..) {
        // The listener may have released it.
        if driver.run().state.payloads.is_current(entry) {
            driver.cause(|run| run.finish_payload(entry.record));
        }
    }
    driver.pass_state().payloads = due;
}
