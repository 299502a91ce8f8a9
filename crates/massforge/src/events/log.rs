//! Where events go: to the buffer that the host drains, and to the listener.

use std::collections::VecDeque;

use super::buffer::{Drain, EventBuffer};
use super::event::{CueInputs, Event, EventRecord};
use super::table::{EventKind, EventKinds};
use crate::handles::{Who, WorldId};
use crate::ids::AttributeId;

/// An event that the listener has yet to hear, and how deep in its chain it was raised.
#[derive(Debug)]
pub(crate) struct Unheard {
    pub(crate) record: EventRecord,
    pub(crate) inputs: CueInputs,
    pub(crate) depth: u32,
}

/// No part of the gameplay state: it is neither hashed, saved nor rolled back.
#[derive(Debug, Default)]
pub(crate) struct EventLog {
    buffer: EventBuffer,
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

    #[inline(always)]
    pub(crate) fn tally(&mut self, kind: EventKind) {
        self.counts[kind as usize] += 1;
    }

    /// Hands an event to whoever wants it.
    #[inline(always)]
    pub(crate) fn push(&mut self, record: impl Fn() -> EventRecord, kind: EventKind, depth: u32) {
        if self.recorded.contains(kind) {
            if self.buffer.len() < self.capacity {
                self.buffer.push(record());
            } else {
                self.dropped += 1;
            }
        }
        if self.heard.contains(kind) {
            self.tell(record(), depth);
        }
    }

    #[inline(never)]
    fn tell(&mut self, record: EventRecord, depth: u32) {
        self.unheard.push_back(Unheard { record, inputs: CueInputs::new(), depth });
    }

    /// How many events wait for each of the host and the listener.
    pub(crate) fn waiting(&self) -> [usize; 2] {
        [self.buffer.len(), self.unheard.len()]
    }

    /// Gives its numbers to the cue that was pushed since [`waiting`](Self::waiting) was asked.
    pub(crate) fn attach_inputs(&mut self, waiting: [usize; 2], inputs: CueInputs) {
        let [buffered, unheard] = waiting;
        if let Some(told) = self.unheard.get_mut(unheard) {
            told.inputs.clone_from(&inputs);
        }
        if self.buffer.len() > buffered {
            self.buffer.cue_inputs.push(inputs);
        }
    }

    pub(crate) fn count(&self, kind: EventKind) -> u64 {
        self.counts[kind as usize]
    }

    #[inline]
    pub(crate) fn buffered(&self) -> usize {
        self.buffer.len()
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Leaves the events where they are. `expect` is told whom one of the next few is about.
    #[inline]
    pub(crate) fn peek(&self, world: WorldId, expect: impl Fn(Who)) -> impl Iterator<Item = Event> {
        self.buffer.peek(world, expect)
    }

    #[inline]
    pub(crate) fn drain(&mut self, world: WorldId) -> Drain<'_> {
        self.buffer.drain(world)
    }
}
