//! Where events go: to the buffer that the host drains, and to the listener.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::{Drain, EventBuffer};
use super::event::{CueInputs, Event, EventRecord};
use super::table::{EventKind, EventKinds};
use crate::handles::{Entity, HostKey, Who, WorldId};
use crate::ids::AttributeId;
use crate::rules::Limits;

/// Under the default `event_capacity`, how many undrained events make a world refuse further calls.
const BACKLOG: usize = 1 << 22;
/// How many despawned entities' keys may be kept with no event waiting.
const IDLE_KEYS: usize = 4096;

/// An event that the listener has yet to hear, and how deep in its chain it was raised.
#[derive(Debug)]
pub(crate) struct Unheard {
    pub(crate) record: EventRecord,
    pub(crate) inputs: CueInputs,
    pub(crate) depth: u32,
    /// How many of its kind had been raised, with it.
    pub(crate) nth: u64,
}

/// No part of the gameplay state: it is neither hashed, saved nor rolled back.
#[derive(Debug, Default)]
pub(crate) struct EventLog {
    buffer: EventBuffer,
    /// Later events are dropped. It is endless unless the rules set `event_capacity`.
    capacity: usize,
    /// The host's keys of despawned entities, for as long as events about them may be read.
    departed: FxHashMap<Entity, HostKey>,
    pub(crate) recorded: EventKinds,
    /// What the listener and the observers ask for.
    pub(crate) heard: EventKinds,
    pub(crate) unheard: VecDeque<Unheard>,
    /// The attributes whose changes raise events. `None` means all.
    pub(crate) watched: Option<Vec<AttributeId>>,
    /// A replay needs them all for now, whatever its host watches.
    pub(crate) watches_all: bool,
    counts: [u64; EventKind::ALL.len()],
    dropped: u64,
}

impl EventLog {
    pub(crate) fn new(limits: &Limits) -> Self {
        let mut log = Self::default();
        log.set_limits(limits);
        log
    }

    pub(crate) fn set_limits(&mut self, limits: &Limits) {
        let drops = limits.explicit.event_capacity;
        self.capacity = if drops { limits.event_capacity as usize } else { usize::MAX };
    }

    /// Whether the host must drain before any more can happen.
    #[inline]
    pub(crate) fn is_backed_up(&self) -> bool {
        self.buffer.len() >= BACKLOG && self.capacity == usize::MAX
    }

    /// Keeps the key of an entity that is about to be despawned, if anybody reads events.
    pub(crate) fn remember_key(&mut self, entity: Entity, key: HostKey) {
        if self.departed.len() >= IDLE_KEYS + 4 * (self.buffer.len() + self.unheard.len()) {
            let mut mentioned = FxHashSet::default();
            let waiting = self.peek(entity.world, |_| {}).map(|event| event.record);
            let waiting = waiting.chain(self.unheard.iter().map(|unheard| unheard.record));
            mentioned.extend(waiting.flat_map(|record| [record.entity, record.other]));
            self.departed.retain(|entity, _| mentioned.contains(&entity.who));
        }
        if self.recorded | self.heard != EventKinds::NONE {
            self.departed.insert(entity, key);
        }
    }

    pub(crate) fn departed_key(&self, entity: Entity) -> Option<HostKey> {
        self.departed.get(&entity).copied()
    }

    /// Forgets the keys once the host has had its events and moves on.
    #[inline]
    pub(crate) fn forget_keys_if_drained(&mut self) {
        if !self.departed.is_empty() && self.buffer.len() == 0 {
            self.departed.clear();
        }
    }

    #[inline]
    pub(crate) fn wants(&self, kind: EventKind) -> bool {
        (self.recorded | self.heard).contains(kind)
    }

    pub(crate) fn watches(&self, attribute: AttributeId) -> bool {
        self.watched.as_ref().is_none_or(|watched| self.watches_all || watched.contains(&attribute))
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
        let nth = self.count(record.detail.kind());
        self.unheard.push_back(Unheard { record, inputs: CueInputs::new(), depth, nth });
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

    pub(crate) fn counts(&self) -> [u64; EventKind::ALL.len()] {
        self.counts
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
