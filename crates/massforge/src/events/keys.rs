//! The host's keys of an event's parties. They are looked up as the event is read, so records stay small.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use crate::handles::{Entity, HostKey, Who, WorldId};
use crate::store::{BURST, prefetch};

/// The keys of the entities that exist, by row and each with its entity's serial.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PresentKeys<'a>(pub(crate) &'a [Option<(HostKey, NonZeroU32)>]);

impl PresentKeys<'_> {
    #[inline(always)]
    pub(crate) fn of(self, who: Who) -> Option<HostKey> {
        let (key, serial) = (*self.0.get(who.row.index())?)?;
        (serial.get() == who.serial).then_some(key)
    }
}

/// The keys of an event's entity and of its other party, in less room than two `Option`s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PartyKeys {
    bits: [u64; 2],
    is_known: [bool; 2],
}

impl From<[Option<HostKey>; 2]> for PartyKeys {
    #[inline(always)]
    fn from([entity, other]: [Option<HostKey>; 2]) -> Self {
        let bits = |key: Option<HostKey>| key.map_or(0, |key| key.0);
        Self { bits: [bits(entity), bits(other)], is_known: [entity.is_some(), other.is_some()] }
    }
}

impl PartyKeys {
    #[inline(always)]
    pub(super) const fn get(&self, party: usize) -> Option<HostKey> {
        if self.is_known[party] { Some(HostKey(self.bits[party])) } else { None }
    }
}

/// What turns a record's parties into the host's terms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys<'a> {
    pub(super) world: WorldId,
    pub(super) present: PresentKeys<'a>,
    pub(super) departed: &'a FxHashMap<Entity, HostKey>,
}

impl Keys<'_> {
    /// With nobody departed there is no call, so a reader that ignores the keys pays nothing for them.
    #[inline(always)]
    pub(super) fn of(&self, entity: Who, other: Who) -> [Option<HostKey>; 2] {
        if self.departed.is_empty() {
            [self.present.of(entity), self.present.of(other)]
        } else {
            [self.of_anybody(entity), self.of_anybody(other)]
        }
    }

    #[inline(never)]
    fn of_anybody(&self, who: Who) -> Option<HostKey> {
        self.present.of(who).or_else(|| self.departed.get(&who.in_world(self.world)?).copied())
    }

    /// Called for each item of a list in turn, it fetches the keys of later ones, a burst at a time.
    #[inline(always)]
    pub(super) fn prefetch<T>(&self, items: &[T], at: usize, who: impl Fn(&T) -> Who) {
        if at.is_multiple_of(BURST) && !self.present.0.is_empty() {
            let later = items.iter().skip(at + 2 * BURST).take(BURST);
            later.for_each(|item| prefetch(self.present.0.get(who(item).row.index())));
        }
    }
}
