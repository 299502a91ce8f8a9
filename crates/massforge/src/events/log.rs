//! Where events wait: for the host to drain them, and for the listener to hear them.

use std::collections::VecDeque;
use std::iter::FusedIterator;

use super::volleys::{Follower, VolleyDrain, Volleys};
use super::{CueInputs, Event, EventKind, EventKinds, Record};
use crate::handles::WorldId;
use crate::ids::AttributeId;
use crate::store::prefetch;

/// How many records ahead the buffer is fetched, for frames whose events outgrow the cache.
const AHEAD: usize = 32;

/// An event that the listener has yet to hear, and how deep in its chain it was raised.
#[derive(Debug)]
pub(crate) struct Unheard {
    pub(crate) record: Record,
    pub(crate) inputs: CueInputs,
    pub(crate) depth: u32,
}

/// No part of the gameplay state: it is neither hashed, saved nor rolled back.
#[derive(Debug, Default)]
pub(crate) struct EventLog {
    buffer: Vec<Record>,
    /// The hits that are kept apart, as followers of records in `buffer`.
    volleys: Volleys,
    /// One entry for each cue in `buffer`, kept apart so that other events stay small.
    cue_inputs: Vec<CueInputs>,
    pub(crate) capacity: usize,
    pub(crate) recorded: EventKinds,
    /// What the listener and the observers ask for.
    pub(crate) heard: EventKinds,
    pub(crate) unheard: VecDeque<Unheard>,
    /// The attributes whose changes raise events. `None` means all.
    pub(crate) watched: Option<Vec<AttributeId>>,
    counts: [u64; EventKind::ALL.len()],
    dropped: u64,
}

impl EventLog {
    pub(crate) fn new(capacity: u32) -> Self {
        Self { capacity: capacity as usize, ..Self::default() }
    }

    #[inline]
    pub(crate) fn wants(&self, kind: EventKind) -> bool {
        (self.recorded | self.heard).contains(kind)
    }

    pub(crate) fn watches(&self, attribute: AttributeId) -> bool {
        self.watched.as_ref().is_none_or(|watched| watched.contains(&attribute))
    }

    /// Counts an event, and builds it only if somebody wants it.
    #[inline(always)]
    pub(crate) fn push(&mut self, kind: EventKind, depth: u32, record: impl Fn() -> Record) {
        self.counts[kind as usize] += 1;
        if self.recorded.contains(kind) {
            if self.buffered() < self.capacity {
                self.buffer.push(record());
            } else {
                self.dropped += 1;
            }
        }
        if self.heard.contains(kind) {
            self.tell(record(), depth);
        }
    }

    /// Pushes hits that no listener hears, each caused by a pulse that nobody wants.
    #[inline(always)]
    pub(crate) fn push_volley(
        &mut self,
        first: Record,
        rest: impl ExactSizeIterator<Item = Follower>,
    ) {
        let count = 1 + rest.len();
        self.counts[EventKind::Pulse as usize] += count as u64;
        self.counts[EventKind::Damaged as usize] += count as u64;
        if self.recorded.contains(EventKind::Damaged) {
            let kept = count.min(self.capacity.saturating_sub(self.buffered()));
            self.dropped += (count - kept) as u64;
            if kept > 0 {
                self.buffer.push(first);
                self.volleys.push(self.buffer.len(), rest.take(kept - 1));
            }
        }
    }

    #[inline(never)]
    fn tell(&mut self, record: Record, depth: u32) {
        self.unheard.push_back(Unheard { record, inputs: CueInputs::new(), depth });
    }

    /// Gives its numbers to the cue that `push_cue` pushes.
    pub(crate) fn with_inputs(&mut self, inputs: CueInputs, push_cue: impl FnOnce(&mut Self)) {
        let (buffered, unheard) = (self.buffer.len(), self.unheard.len());
        push_cue(self);
        if let Some(told) = self.unheard.get_mut(unheard) {
            told.inputs.clone_from(&inputs);
        }
        if self.buffer.len() > buffered {
            self.cue_inputs.push(inputs);
        }
    }

    pub(crate) fn count(&self, kind: EventKind) -> u64 {
        self.counts[kind as usize]
    }

    #[inline]
    pub(crate) fn buffered(&self) -> usize {
        self.buffer.len() + self.volleys.followers()
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.dropped
    }

    pub(crate) fn drain(&mut self, world: WorldId) -> Drain<'_> {
        Drain {
            records: &mut self.buffer,
            read: 0,
            volleys: self.volleys.drain(),
            cue_inputs: self.cue_inputs.drain(..),
            world,
        }
    }
}

/// The buffered events, oldest first. Dropping it discards those that were not read.
#[derive(Debug)]
pub struct Drain<'a> {
    /// Read in place, which compiles to much less than a `vec::Drain` of them does.
    records: &'a mut Vec<Record>,
    read: usize,
    volleys: VolleyDrain<'a>,
    cue_inputs: std::vec::Drain<'a, CueInputs>,
    world: WorldId,
}

impl Iterator for Drain<'_> {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        if let Some(record) = self.volleys.next_after(&self.records[..self.read]) {
            return Some(Event { record, world: self.world, inputs: CueInputs::new() });
        }
        let record = self.records.get(self.read)?;
        self.read += 1;
        prefetch(self.records.get(self.read + AHEAD));
        let is_cue = record.detail.kind() == EventKind::Cue;
        let inputs = if is_cue { self.cue_inputs.next() } else { None };
        Some(Event { record: *record, world: self.world, inputs: inputs.unwrap_or_default() })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.records.len() - self.read + self.volleys.left();
        (left, Some(left))
    }
}

impl Drop for Drain<'_> {
    fn drop(&mut self) {
        self.records.clear();
    }
}

impl ExactSizeIterator for Drain<'_> {}

impl FusedIterator for Drain<'_> {}
