//! The host's keys of an event's parties. They are looked up as the event is read, so records stay small.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use crate::handles::{Entity, HostKey, Who, WorldId};
use crate::store::prefetch;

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

    #[inline(always)]
    pub(super) fn prefetch(&self, who: Who) {
        prefetch(self.present.0.get(who.row.index()));
    }
}
