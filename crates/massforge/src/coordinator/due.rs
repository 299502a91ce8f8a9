//! The steps of a pass that visit only what is due.

use std::mem::take;

use super::Stage;
use crate::gameplay::{CATCH_UP, Run};
use crate::schedule::Entry;
use crate::state::{Depth, InstanceSlot, State};

/// How many entries ahead of their use the records are fetched.
const AHEAD: usize = 16;

pub(super) fn crossings(stage: &mut impl Stage) {
    let mut due = take(&mut stage.ledger().crossings);
    let Run { state, .. } = stage.run();
    let now = state.clock.now;
    state.regeneration.schedule.take_due(now, &mut due);
    due.retain(|&entry| state.regeneration.is_current(entry));
    due.sort_unstable_by_key(|entry| entry.order);
    for Entry { record: row, .. } in due.drain(..) {
        for _ in 0..CATCH_UP {
            if stage.run().state.regeneration.get(row).wake > now {
                break;
            }
            stage.cause(|run| run.wake(row));
        }
    }
    stage.ledger().crossings = due;
}

pub(super) fn instances(stage: &mut impl Stage) {
    let mut due = take(&mut stage.ledger().instances);
    let Run { state, .. } = stage.run();
    state.instances.schedule.take_due(state.clock.now, &mut due);
    if !due.is_sorted_by(|one, other| one.order < other.order) {
        due.sort_unstable_by_key(|entry| entry.order);
        for same_owner in due.chunk_by_mut(|one, other| one.order == other.order) {
            same_owner.sort_unstable_by_key(|entry| state.instances[entry.record].number);
        }
    }
    // Where deadlines all differ, the next entries are not in this pass but in the next few.
    if let Some(upcoming) = state.instances.schedule.upcoming(AHEAD) {
        state.prefetch(upcoming);
    }
    due.iter().take(2 * AHEAD).skip(1).for_each(|&entry| state.prefetch(entry));

    let (mut next, mut fetched) = (0, 0);
    loop {
        let plain = stage.run().plain_pulses(&due[next..]);
        stage.ledger().tally.due += plain as u64;
        next += plain;
        let Some(&entry) = due.get(next) else { break };
        if next >= fetched {
            fetch_deeply(stage.run().state, &due[next..]);
            fetched = next + AHEAD;
        }
        take_turn(stage, entry);
        next += 1;
    }
    due.clear();
    stage.ledger().instances = due;
    stage.run().state.instances.tidy();
}

/// Asks for many records at once, so that the processor walks their page tables side by side.
fn fetch_deeply(state: &State, entries: &[Entry<InstanceSlot>]) {
    for (block, depth) in entries.chunks(AHEAD).zip([Depth::Lists, Depth::Heads]) {
        block.iter().for_each(|&entry| state.prefetch_deeply(entry, depth));
    }
}

fn take_turn(stage: &mut impl Stage, entry: Entry<InstanceSlot>) {
    if !stage.run().state.instances.is_current(entry) {
        stage.ledger().tally.stale += 1;
        return;
    }
    stage.ledger().tally.due += 1;
    let turn = &mut stage.run().start_turn(entry.record);
    while let Some(boundary) = stage.run().next_boundary(turn) {
        stage.cause(|run| run.cross_boundary(turn, boundary));
    }
    stage.run().end_turn(turn);
}

pub(super) fn casts(stage: &mut impl Stage) {
    let mut due = take(&mut stage.ledger().casts);
    let Run { state, .. } = stage.run();
    let now = state.clock.now;
    state.casts.schedule.take_due(now, &mut due);
    due.sort_unstable_by_key(|entry| entry.order);
    for entry in due.drain(..) {
        let casts = &stage.run().state.casts;
        if !casts.is_current(entry) {
            continue;
        }
        let (lifecycle, mut pulses) = (casts[entry.record].lifecycle, 0);
        while let Some(slot) = stage.run().due_cast(lifecycle, pulses) {
            pulses += u32::from(stage.cause(|run| run.cross_cast_boundary(slot)));
        }
        let casts = &mut stage.run().state.casts;
        if let Some(slot) = casts.with_lifecycle(lifecycle) {
            casts.reschedule(slot, now);
        }
    }
    stage.ledger().casts = due;
}
