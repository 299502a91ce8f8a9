//! Casts and channels in progress, and their schedule.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::handles::{LifecycleNumber, Row, TicketNumber, Who};
use crate::ids::AbilityId;
use crate::number::Number;
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{Column, List, Lists, Slab, Slot, flat_fields, flat_values};
use crate::time::Time;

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
    /// When the cast ends and the channel begins.
    pub(crate) cast_ends: Time,
    pub(crate) pulses: u32,
    pub(crate) pulses_done: u32,
    /// One bit for each `interrupted_by` tag that the caster has, to tell when one is gained.
    pub(crate) interrupters: u64,
}

impl Cast {
    pub(crate) fn phase_ends(&self) -> Time {
        match self.phase {
            Phase::Casting => self.cast_ends,
            Phase::Channelling => self.cast_ends.after(self.channel),
        }
    }

    pub(crate) fn has_pulse_left(&self) -> bool {
        self.phase == Phase::Channelling && self.pulses_done < self.pulses
    }

    /// The next pulse, else the end of the phase.
    pub(crate) fn deadline(&self) -> Time {
        if !self.has_pulse_left() {
            return self.phase_ends();
        }
        let offset = i128::from(self.channel.flicks()) * i128::from(self.pulses_done + 1);
        self.cast_ends.after(Time::from_flicks((offset / i128::from(self.pulses)) as i64))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CastRecord {
    cast: Cast,
    inputs: List<Number>,
    revision: Revision,
    /// Its neighbours among the casts aimed at the same target.
    previous: Option<CastSlot>,
    next: Option<CastSlot>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Casts {
    records: Slab<CastRecord>,
    by_caster: Column<Option<CastSlot>>,
    /// For each entity, the first of the casts aimed at it, so that its death finds them unsearched.
    by_target: Column<Option<CastSlot>>,
    by_lifecycle: FxHashMap<LifecycleNumber, CastSlot>,
    inputs: Lists<Number>,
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
    schedule,
    last_lifecycle
});

impl Casts {
    /// Records and schedules a cast. Its caster must have no other.
    pub(crate) fn begin(&mut self, cast: Cast, inputs: &[Number], now: Time) -> CastSlot {
        debug_assert!(self.of(cast.caster).is_none());
        let mut list = List::default();
        inputs.iter().for_each(|&input| self.inputs.push(&mut list, input));
        let slot = self.records.insert_after(|before| CastRecord {
            cast,
            inputs: list,
            revision: Revision::following(before.map(|before| before.revision)),
            previous: None,
            next: None,
        });
        *self.by_caster.get_mut(cast.caster.index()) = Some(slot);
        self.by_lifecycle.insert(cast.lifecycle, slot);
        if !cast.target.is_nobody()
            && let Some(next) = self.by_target.get_mut(cast.target.row.index()).replace(slot)
        {
            self.records[slot].next = Some(next);
            self.records[next].previous = Some(slot);
        }
        self.reschedule(slot, now);
        slot
    }

    pub(crate) fn end(&mut self, slot: CastSlot) -> Cast {
        let CastRecord { cast, mut inputs, previous, next, .. } = self.records[slot];
        if let Some(next) = next {
            self.records[next].previous = previous;
        }
        if let Some(previous) = previous {
            self.records[previous].next = next;
        } else if !cast.target.is_nobody() {
            *self.by_target.get_mut(cast.target.row.index()) = next;
        }
        self.by_caster.take(cast.caster.index());
        self.by_lifecycle.remove(&cast.lifecycle);
        self.inputs.clear(&mut inputs);
        self.records[slot].revision.bump();
        self.records.free(slot);
        cast
    }

    #[inline]
    pub(crate) fn of(&self, caster: Row) -> Option<CastSlot> {
        self.by_caster.get(caster.index())
    }

    pub(crate) fn with_lifecycle(&self, lifecycle: LifecycleNumber) -> Option<CastSlot> {
        self.by_lifecycle.get(&lifecycle).copied()
    }

    /// In an order that must never show.
    pub(crate) fn aimed_at(&self, target: Row) -> impl Iterator<Item = &Cast> {
        std::iter::successors(self.by_target.get(target.index()), |&slot| self.records[slot].next)
            .map(|slot| &self[slot])
    }

    /// In an order that must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (CastSlot, &Cast)> {
        self.records.iter().map(|(slot, record)| (slot, &record.cast))
    }

    pub(crate) fn inputs(&self, slot: CastSlot) -> &[Number] {
        &self.inputs[self.records[slot].inputs]
    }

    pub(crate) fn is_current(&self, entry: Entry<CastSlot>) -> bool {
        self.records[entry.record].revision == entry.revision
    }

    pub(crate) fn reschedule(&mut self, slot: CastSlot, now: Time) {
        let record = &mut self.records[slot];
        let (deadline, revision) = (record.cast.deadline(), record.revision.bump());
        let order = record.cast.caster.0;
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
