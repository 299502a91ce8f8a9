//! Where events wait: for the host to drain them, and for the listener to hear them.

use std::collections::VecDeque;

use super::volleys::{Follower, Volleys};
use super::{CueInputs, EventKind, EventKinds, Record};
use crate::ids::AttributeId;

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
    pub(super) buffer: Vec<Record>,
    /// The hits that are kept apart, as followers of records in `buffer`.
    pub(super) volleys: Volleys,
    /// One entry for each cue in `buffer`, kept apart so that other events stay small.
    pub(super) cue_inputs: Vec<CueInputs>,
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

    pub(super) fn clear(&mut self) {
        self.buffer.clear();
        self.volleys.clear();
        self.cue_inputs.clear();
    }
}
