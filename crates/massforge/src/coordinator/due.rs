//! The steps of a pass that visit only what is due.

use std::hint::black_box;
use std::mem::take;

use super::Stage;
use crate::gameplay::{CATCH_UP, Run};
use crate::handles::Row;
use crate::schedule::Entry;
use crate::state::{InstanceSlot, State};

/// How many due instances are fetched together, ahead of their use.
const BATCH: usize = 64;

pub(super) fn crossings(stage: &mut impl Stage) {
    let mut due = take(&mut stage.ledger().crossings);
    let Run { state, .. } = stage.run();
    let now = state.clock.now;
    state.regeneration.schedule.take_due(now, &mut due);
    due.retain(|&entry| state.regeneration.is_current(entry));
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
    if state.instances.schedule.take_due(state.clock.now, &mut due) {
        fetch(state, state.instances.schedule.upcoming());
    }
    let mut rest = &mut due[..];
    while !rest.is_empty() {
        // A batch holds all of an owner's entries, since those are ordered among themselves.
        let edge = BATCH.min(rest.len()) - 1;
        let same_owner =
            rest[edge..].iter().take_while(|entry| entry.order == rest[edge].order).count();
        let (batch, later) = rest.split_at_mut(edge + same_owner);
        run_batch(stage, batch);
        rest = later;
    }
    due.clear();
    stage.ledger().instances = due;
    stage.run().state.instances.tidy();
}

fn run_batch(stage: &mut impl Stage, batch: &mut [Entry<InstanceSlot>]) {
    if batch.len() > 1 {
        let Run { state, .. } = stage.run();
        fetch(state, batch);
        for same_owner in batch.chunk_by_mut(|one, other| one.order == other.order) {
            same_owner.sort_unstable_by_key(|entry| state.instances[entry.record].number);
        }
    }
    let mut rest = &*batch;
    loop {
        let plain = stage.run().plain_pulses(rest);
        stage.ledger().tally.due += plain as u64;
        let Some((&entry, later)) = rest[plain..].split_first() else { break };
        take_turn(stage, entry);
        rest = later;
    }
}

/// Reads a word of each record that the entries will need. The reads do not depend on each other,
/// so their cache misses overlap, where those of the work itself would come one after another.
fn fetch(state: &State, entries: &[Entry<InstanceSlot>]) {
    let mut sum = 0_i64;
    for entry in entries {
        let row = Row(entry.order);
        sum ^= state.instances[entry.record].next_pulse.flicks();
        sum ^= i64::from(state.entities[row].serial);
        sum ^= state.attributes.first(row).millionths();
    }
    black_box(sum);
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
