//! What is stored of one instance.

use crate::handles::{InstanceNumber, Row, SourceId, Who};
use crate::ids::{EffectId, Place};
use crate::schedule::Revision;
use crate::state::index::Key;
use crate::store::Block;
use crate::time::{ClockTime, Time};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct InstanceFlags: u16 {
        /// It has ended. Its slot stays readable until the cause that ended it is over.
        const RETIRED = 1;
        const SUSPENDED = 1 << 1;
        /// It has debts.
        const OWES = 1 << 2;
        /// It ends with its owner's cast or channel.
        const HELD_BY_CAST = 1 << 3;
        /// It is in the index.
        const INDEXED = 1 << 4;
        /// Some stack runs out before an older one does.
        const UNSORTED_TIMERS = 1 << 5;
        /// Its effect may run on a clock that is not the world's.
        const CLOCKED = 1 << 6;
        /// It depends on its source, which exists.
        const BOUND = 1 << 7;
        /// Its parent is an aura, and no application matches it.
        const AURA_CHILD = 1 << 8;
        /// A partial pulse has paid for some of the coming period.
        const PART_PAID = 1 << 9;
        /// Its `prepaid` value is not zero.
        const PREPAID = 1 << 10;
        /// It carries an item key.
        const ITEM = 1 << 11;
        /// It is a mirror's, and has copies of clocks that may be those of a source which is not there.
        const LENT_CLOCKS = 1 << 15;
    }
}

/// Who is credited with an action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Credit {
    pub(crate) who: Who,
    pub(crate) source_id: Option<SourceId>,
}

impl Credit {
    /// The same source ID or the same entity. A restore can leave an entity with another's ID.
    pub(crate) fn matches(self, other: Self) -> bool {
        self.source_id.is_some() && self.source_id == other.source_id
            || self.who == other.who && self.who.is_known()
    }

    pub(super) fn keys(self, effect: Place<EffectId>) -> impl Iterator<Item = Key> {
        let by_handle = self.who.is_known().then_some(Key::Source(effect, self.who));
        by_handle.into_iter().chain(self.source_id.map(|id| Key::SourceId(effect, id)))
    }
}

/// An instance's schedule record, with all else that a pulse reads, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Instance {
    /// On its `period_clock`. `NEVER` if it does not pulse.
    pub(crate) next_pulse: ClockTime,
    /// On its `clock`, the next time that it or one of its stacks runs out. `NEVER` if it is infinite.
    pub(crate) expires: ClockTime,
    pub(crate) period: Time,
    pub(crate) number: InstanceNumber,
    pub(super) source: Who,
    pub(crate) owner: Row,
    pub(super) revision: Revision,
    /// The number of the last pulse that ran or was skipped.
    pub(crate) pulses: u32,
    pub(super) stacks: u32,
    pub(super) values: Block,
    pub(crate) effect: Place<EffectId>,
    pub(crate) flags: InstanceFlags,
}

const _: () = assert!(size_of::<Instance>() == 64);

impl Instance {
    #[inline]
    pub(crate) fn source(&self) -> Who {
        self.source
    }

    #[inline]
    pub(crate) fn stacks(&self) -> u32 {
        self.stacks
    }

    /// Returns the pulse's number.
    #[inline(always)]
    pub(crate) fn count_pulse(&mut self) -> u32 {
        self.pulses = self.pulses.saturating_add(1);
        self.pulses
    }

    /// How many pulses of the present grid fall by `time`.
    pub(crate) fn pulses_by(&self, time: ClockTime) -> i64 {
        if self.next_pulse > time || self.next_pulse == ClockTime::NEVER {
            return 0;
        }
        (time - self.next_pulse).flicks() / self.period.flicks() + 1
    }

    #[inline]
    pub(crate) fn is_retired(&self) -> bool {
        self.flags.contains(InstanceFlags::RETIRED)
    }

    /// Whether its next pulse is a whole one on its grid.
    #[inline]
    pub(crate) fn is_usual(&self) -> bool {
        const UNUSUAL: InstanceFlags = InstanceFlags::RETIRED
            .union(InstanceFlags::SUSPENDED)
            .union(InstanceFlags::OWES)
            .union(InstanceFlags::PREPAID)
            .union(InstanceFlags::PART_PAID);
        !self.flags.intersects(UNUSUAL)
    }

    /// Whether its modifiers, tags, grants, immunity, shield and triggers count.
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        !self.flags.intersects(InstanceFlags::RETIRED | InstanceFlags::SUSPENDED)
    }

    /// Whether its modifiers are in its owner's [`Sums`](crate::state::index::Sums).
    pub(crate) fn is_counted(&self) -> bool {
        self.is_indexed() && self.is_on()
    }

    pub(super) fn is_indexed(&self) -> bool {
        self.flags.contains(InstanceFlags::INDEXED)
    }
}

/// What a pulse seldom reads.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    /// As last evaluated. Zero if it is infinite.
    pub(crate) duration: Time,
    pub(super) source_id: Option<SourceId>,
    pub(super) value_count: u32,
}

/// Pulses that were earned before the timing or the stacks last changed, and are off the present grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Debt {
    /// At least 1.
    pub(crate) pulses: u32,
    /// What the instance had when they were earned.
    pub(crate) stacks: u32,
    /// How much of the first one's period a partial pulse has paid for.
    pub(crate) prepaid: Time,
}
