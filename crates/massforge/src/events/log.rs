//! Where events go: to the buffer that the host drains, and to the listener.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attachment::{Attached, Attachments};
use super::buffer::{Drain, EventBuffer};
use super::event::{Event, EventRecord};
use super::keys::{Keys, PresentKeys};
use super::table::{EventKind, EventKinds};
use crate::handles::{Entity, HostKey, WorldId};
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
    attachment: Attached,
    pub(crate) depth: u32,
    /// How many of its kind had been raised, with it.
    pub(crate) nth: u64,
}

/// The events about watched entities, which a server has yet to read.
#[derive(Debug, Default)]
pub(crate) struct Tap {
    pub(crate) kinds: EventKinds,
    /// Those, and the kinds that only tell of a change.
    pub(crate) noticed: EventKinds,
    pub(crate) events: Vec<Event>,
}

impl Tap {
    /// A server that has not read for so many is gone, or far past what it could send.
    const CAPACITY: usize = 1 << 18;

    #[inline(never)]
    pub(crate) fn push(&mut self, record: EventRecord, attachment: Attached, world: WorldId) {
        if self.kinds.contains(record.detail.kind()) && self.events.len() < Self::CAPACITY {
            self.events.push(Event::bare(record, attachment, world));
        }
    }
}

/// No part of the gameplay state: it is neither hashed, saved nor rolled back.
#[derive(Debug, Default)]
pub(crate) struct EventLog {
    buffer: EventBuffer,
    pub(crate) attachments: Attachments,
    /// Later events are dropped. It is endless unless the rules set `event_capacity`.
    capacity: usize,
    /// The host's keys of despawned entities, for as long as events about them may be read.
    departed: FxHashMap<Entity, HostKey>,
    pub(crate) recorded: EventKinds,
    /// What the listener and the observers ask for.
    pub(crate) heard: EventKinds,
    pub(crate) unheard: VecDeque<Unheard>,
    pub(crate) tap: Tap,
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
            let waiting = self.peek(entity.world, PresentKeys(&[])).map(|event| event.record);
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
        (self.recorded | self.heard | self.tap.noticed).contains(kind)
    }

    pub(crate) fn watches(&self, attribute: AttributeId) -> bool {
        self.watched.as_ref().is_none_or(|watched| self.watches_all || watched.contains(&attribute))
    }

    #[inline(always)]
    pub(crate) fn tally(&mut self, kind: EventKind) {
        self.counts[kind as usize] += 1;
    }

    /// Keeps an event for the host to drain.
    #[inline(always)]
    pub(crate) fn buffer(&mut self, record: EventRecord, attachment: Attached) {
        if self.buffer.len() < self.capacity {
            self.buffer.push(record, attachment);
        } else {
            self.dropped += 1;
        }
    }

    /// Keeps one for the listener.
    pub(crate) fn tell(&mut self, record: EventRecord, attachment: Attached, depth: u32) {
        let nth = self.count(record.detail.kind());
        self.unheard.push_back(Unheard { record, attachment, depth, nth });
    }

    /// An event as the listener is shown it.
    #[inline]
    pub(crate) fn to_event(&self, unheard: Unheard, world: WorldId, present: PresentKeys) -> Event {
        let keys = Keys { world, present, departed: &self.departed };
        Event::new(unheard.record, unheard.attachment, &keys)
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

    /// Leaves the events where they are.
    #[inline]
    pub(crate) fn peek<'a>(
        &'a self,
        world: WorldId,
        present: PresentKeys<'a>,
    ) -> impl Iterator<Item = Event> {
        self.buffer.peek(Keys { world, present, departed: &self.departed })
    }

    #[inline]
    pub(crate) fn take(
        &mut self,
        limit: usize,
        world: WorldId,
        present: PresentKeys,
        visit: impl FnMut(&Event),
    ) -> usize {
        self.buffer.take(limit, Keys { world, present, departed: &self.departed }, visit)
    }

    #[inline]
    pub(crate) fn drain<'a>(&'a mut self, world: WorldId, present: PresentKeys<'a>) -> Drain<'a> {
        self.buffer.drain(Keys { world, present, departed: &self.departed })
    }
}
