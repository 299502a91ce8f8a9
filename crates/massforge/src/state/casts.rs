//! Casts and channels in progress, and their schedule.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::handles::{LifecycleNumber, Point, Row, TicketNumber, Who};
use crate::ids::AbilityId;
use crate::number::Number;
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{Column, Groups, List, Lists, Slab, Slot, flat_fields, flat_values};
use crate::time::{ClockTime, Time};

pub(crate) type CastSlot = Slot<CastRecord>;

/// The part of a use that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Casting,
    Channelling,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cast {
    pub(crate) caster: Row,
    /// Nobody, or an entity that exists, since a despawn cancels the casts aimed at it.
    pub(crate) target: Who,
    pub(crate) ability: AbilityId,
    pub(crate) lifecycle: LifecycleNumber,
    pub(crate) ticket: Option<TicketNumber>,
    pub(crate) phase: Phase,
    pub(crate) committed: bool,
    /// The lengths as evaluated at activation. Either may be zero, but not both.
    pub(crate) cast: Time,
    pub(crate) channel: Time,
    /// When it was activated. This and the next two are readings of the ability's `cast_clock`.
    pub(crate) began: ClockTime,
    /// When the cast ends and the channel begins.
    pub(crate) cast_ends: ClockTime,
    /// When the channel ends, which is sooner than its length says if it was cut short.
    pub(crate) channel_ends: ClockTime,
    pub(crate) pulses: u32,
    pub(crate) pulses_done: u32,
    /// One bit for each `interrupted_by` tag that the caster has, to tell when one is gained.
    pub(crate) interrupters: u64,
}

impl Cast {
    pub(crate) fn phase_ends(&self) -> ClockTime {
        match self.phase {
            Phase::Casting => self.cast_ends,
            Phase::Channelling => self.channel_ends,
        }
    }

    /// The channel's next pulse, if it has one left.
    pub(crate) fn next_pulse(&self) -> Option<ClockTime> {
        if self.phase == Phase::Casting || self.pulses_done == self.pulses {
            return None;
        }
        let offset = i128::from(self.channel.flicks()) * i128::from(self.pulses_done + 1);
        let offset = Time::from_flicks((offset / i128::from(self.pulses)) as i64);
        Some(self.cast_ends.after(offset)).filter(|&pulse| pulse <= self.channel_ends)
    }

    /// The next pulse, else the end of the phase.
    pub(crate) fn deadline(&self) -> ClockTime {
        self.next_pulse().unwrap_or(self.phase_ends())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CastRecord {
    cast: Cast,
    inputs: List<Number>,
    revision: Revision,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Casts {
    records: Slab<CastRecord>,
    by_caster: Column<Option<CastSlot>>,
    /// So that a target's death finds the casts aimed at it unsearched.
    by_target: Groups,
    by_lifecycle: FxHashMap<LifecycleNumber, CastSlot>,
    inputs: Lists<Number>,
    /// In step with `records`.
    places: Column<Option<Point>>,
    /// The caster whose cast is taking effect, and how long that cast ran. None between causes.
    pub(crate) finishing: Option<(Row, Time)>,
    pub(crate) schedule: Schedule<CastSlot>,
    pub(crate) last_lifecycle: LifecycleNumber,
}

flat_values!(LifecycleNumber);
flat_fields!(Casts {
    records,
    by_caster,
    by_target,
    by_lifecycle,
    inputs,
    places,
    finishing,
    schedule,
    last_lifecycle
});

impl Casts {
    /// Records a cast, which has yet to be scheduled. Its caster must have no other.
    pub(crate) fn begin(
        &mut self,
        cast: Cast,
        inputs: &[Number],
        place: Option<Point>,
    ) -> CastSlot {
        debug_assert!(self.of(cast.caster).is_none());
        let mut list = List::default();
        inputs.iter().for_each(|&input| self.inputs.push(&mut list, input));
        let slot = self.records.insert_after(|before| CastRecord {
            cast,
            inputs: list,
            revision: Revision::following(before.map(|before| before.revision)),
        });
        if place.is_some() {
            *self.places.get_mut(slot.index()) = place;
        }
        *self.by_caster.get_mut(cast.caster.index()) = Some(slot);
        self.by_lifecycle.insert(cast.lifecycle, slot);
        if !cast.target.is_nobody() {
            self.by_target.join(slot.index(), cast.target.row.index());
        }
        slot
    }

    pub(crate) fn end(&mut self, slot: CastSlot) -> Cast {
        let CastRecord { cast, mut inputs, .. } = self.records[slot];
        self.by_target.leave(slot.index());
        self.by_caster.take(cast.caster.index());
        self.by_lifecycle.remove(&cast.lifecycle);
        self.inputs.clear(&mut inputs);
        self.places.take(slot.index());
        self.records[slot].revision.bump();
        self.records.free(slot);
        cast
    }

    #[inline]
    pub(crate) fn of(&self, caster: Row) -> Option<CastSlot> {
        self.by_caster.get(caster.index())
    }

    /// How long the entity's cast ran, if that is taking effect right now.
    #[inline]
    pub(crate) fn finishing(&self, caster: Row) -> Option<Time> {
        self.finishing.filter(|&(row, _)| row == caster).map(|(_, elapsed)| elapsed)
    }

    #[inline]
    pub(crate) fn is_busy(&self, caster: Row) -> bool {
        self.of(caster).is_some() || self.finishing(caster).is_some()
    }

    pub(super) fn prefetch(&self, row: Row) {
        self.by_caster.prefetch(row.index());
    }

    pub(crate) fn with_lifecycle(&self, lifecycle: LifecycleNumber) -> Option<CastSlot> {
        self.by_lifecycle.get(&lifecycle).copied()
    }

    /// In an order that must never show.
    pub(crate) fn aimed_at(&self, target: Row) -> impl Iterator<Item = &Cast> {
        self.by_target.members(target.index()).map(|index| &self[Slot::at(index)])
    }

    /// In an order that must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (CastSlot, &Cast)> {
        self.records.iter().map(|(slot, record)| (slot, &record.cast))
    }

    pub(crate) fn inputs(&self, slot: CastSlot) -> &[Number] {
        &self.inputs[self.records[slot].inputs]
    }

    pub(crate) fn place(&self, slot: CastSlot) -> Option<Point> {
        self.places.get(slot.index())
    }

    pub(crate) fn is_current(&self, entry: Entry<CastSlot>) -> bool {
        self.records[entry.record].revision == entry.revision
    }

    pub(crate) fn reschedule(&mut self, slot: CastSlot, deadline: Time, now: Time) {
        let record = &mut self.records[slot];
        let (order, revision) = (record.cast.caster.0, record.revision.bump());
        self.schedule.push(Entry { deadline, order, record: slot, revision }, now);
    }

    #[inline]
    pub(crate) fn compact(&mut self) {
        let records = &self.records;
        self.schedule
            .compact(records.len(), |entry| records[entry.record].revision == entry.revision);
    }
}

impl Index<CastSlot> for Casts {
    type Output = Cast;

    fn index(&self, slot: CastSlot) -> &Cast {
        &self.records[slot].cast
    }
}

impl IndexMut<CastSlot> for Casts {
    fn index_mut(&mut self, slot: CastSlot) -> &mut Cast {
        &mut self.records[slot].cast
    }
}
