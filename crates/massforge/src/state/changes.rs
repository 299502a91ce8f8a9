//! Which entities have changed since a host last asked. It is neither hashed nor saved, but a
//! checkpoint has it, so that a reader that is rolled back too is told the same again.

use super::State;
use super::watched::Watched;
use crate::events::EventKind;
use crate::handles::{Row, Who};
use crate::store::flat_fields;

bitflags::bitflags! {
    /// What has changed about an entity, or what a formula reads of one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Aspects: u8 {
        /// Its attributes, or the rates at which they regenerate.
        const ATTRIBUTES = 1;
        /// Its tags, instances, shields, grants or summons.
        const STATUS = 1 << 1;
        /// A cooldown, a recharge, a cast or a channel began or ended.
        const TIMERS = 1 << 2;
        /// One of its timers may end sooner than it was going to.
        const HASTE = 1 << 3;
        /// It was spawned, killed, revived, restored or despawned.
        const LIFE = 1 << 4;
    }
}

impl Aspects {
    /// What an event says has changed about its entity, beyond what writes and settling mark.
    #[inline(always)]
    pub(crate) const fn told_by(kind: EventKind) -> Self {
        use EventKind::*;
        match kind {
            Spawned | Despawned | Died | Revived | Restored => Self::all(),
            Activated | Executed | Completed | Cancelled => Self::TIMERS,
            Applied | Reapplied | StacksDropped | Expired | Removed => Self::STATUS,
            _ => Self::empty(),
        }
    }
}

impl State {
    /// Fetches what a use reads of its parties. Each round follows what the one before has brought in.
    pub(crate) fn prefetch_parties(&self, parties: impl Iterator<Item = Who> + Clone) {
        for Who { row, .. } in parties.clone() {
            self.entities.prefetch(row);
            self.instances.prefetch_owner(row);
            self.tags.counts.prefetch_row(row.index());
            self.abilities.prefetch_rows(row);
            self.casts.prefetch(row);
        }
        for who in parties.clone() {
            let Some(header) = self.entities.header(who) else { continue };
            self.entities.fields.prefetch(header.extent);
            self.instances.prefetch_holdings(who.row);
            self.abilities.prefetch_items(who.row);
        }
        for held in parties.clone().flat_map(|who| self.instances.holdings(who.row).iter().take(4))
        {
            self.instances.prefetch(held.slot);
            self.instances.prefetch_extras(held.slot);
        }
        for held in parties.flat_map(|who| self.instances.holdings(who.row).iter().take(4)) {
            self.instances.prefetch_values(&self.instances[held.slot]);
        }
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, row: Row, aspects: Aspects) {
        if self.changes.is_on() {
            self.changes.mark(self.entities.who(row), aspects);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub(crate) who: Who,
    pub(crate) aspects: Aspects,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    marks: Vec<Mark>,
    /// The most marks to keep for the reader. Zero while nobody reads, or once that was too few.
    room: usize,
    reads: u64,
    pub(crate) watched: Watched,
}

flat_fields!(Changes { marks, room, reads, watched });

impl Changes {
    /// A mark too many is harmless, and one too few makes a reader sleep through the change.
    #[inline(always)]
    pub(crate) fn mark(&mut self, who: Who, aspects: Aspects) {
        if !aspects.is_empty() && self.is_on() {
            self.push(Mark { who, aspects });
        }
    }

    #[inline(always)]
    fn is_on(&self) -> bool {
        (self.room > 0) | self.watched.is_on()
    }

    #[inline(never)]
    fn push(&mut self, mark: Mark) {
        self.watched.touch(mark.who.row);
        if self.room == 0 {
            return;
        }
        // A use goes back and forth between its caster and its target.
        if let Some(last) = self.marks.iter_mut().rev().take(2).find(|last| last.who == mark.who) {
            last.aspects |= mark.aspects;
        } else if self.marks.len() < self.room {
            self.marks.push(mark);
        } else {
            self.stop();
        }
    }

    /// Hands the marks to a reader that has counted `reads` of these calls, and keeps up to `room`
    /// for the next. Returns whether they are all that the reader has not seen.
    #[inline]
    pub(crate) fn read(&mut self, marks: &mut Vec<Mark>, reads: &mut u64, room: usize) -> bool {
        let complete = self.room > 0 && self.reads == *reads;
        marks.clear();
        std::mem::swap(marks, &mut self.marks);
        self.reads += 1;
        (*reads, self.room) = (self.reads, room);
        complete
    }

    pub(crate) fn stop(&mut self) {
        self.marks.clear();
        self.room = 0;
    }
}
