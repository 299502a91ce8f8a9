//! The instances of lasting effects, and their schedule.

mod finding;
mod record;
mod timers;
mod values;

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use self::record::Extras;
pub(crate) use self::record::{Credit, Debt, Instance, InstanceFlags};
use super::index::{InstanceIndex, Key, Listed, place_of};
use crate::handles::{InstanceNumber, ItemKey, Row, Who};
use crate::ids::{EffectId, Place};
use crate::rules::Definitions;
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{Arena, Column, List, Lists, Slab, Slot, flat_fields, flat_values};
use crate::time::{ClockTime, Time};

pub(crate) type InstanceSlot = Slot<Instance>;
/// Instances that are chosen before any action runs. Some may have ended by the time they are reached.
pub(crate) type InstanceSlots = SmallVec<[InstanceSlot; 8]>;
pub(crate) type Holding = Listed<InstanceSlot>;

/// The most instances of one entity that are searched one by one. Beyond it they are indexed.
const FEW: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct Holdings {
    /// Oldest first.
    list: List<Holding>,
    indexed: bool,
}

/// All of an instance that gameplay can tell, but for its lists of timers and debts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstanceState<'a> {
    pub(crate) effect: Place<EffectId>,
    pub(crate) owner: Row,
    pub(crate) credit: Credit,
    pub(crate) flags: InstanceFlags,
    pub(crate) stacks: u32,
    pub(crate) expires: ClockTime,
    pub(crate) duration: Time,
    pub(crate) next_pulse: ClockTime,
    pub(crate) period: Time,
    pub(crate) pulses: u32,
    pub(crate) values: &'a [i64],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Instances {
    records: Slab<Instance>,
    /// In step with `records`.
    extras: Column<Extras>,
    /// In step with `records`. With `expiry = "each"`, when each stack runs out, oldest stack first.
    timer_lists: Column<List<ClockTime>>,
    timers: Lists<ClockTime>,
    /// In step with `records`. Oldest first.
    debt_lists: Column<List<Debt>>,
    debts: Lists<Debt>,
    /// In step with `records`. It means something only under [`InstanceFlags::ITEM`].
    items: Column<ItemKey>,
    values: Arena,
    /// By owner.
    holdings: Column<Holdings>,
    lists: Lists<Holding>,
    index: InstanceIndex<InstanceSlot>,
    /// Ended under the running cause, whose actions may still read them. Empty between causes.
    retired: Vec<InstanceSlot>,
    pub(crate) schedule: Schedule<InstanceSlot>,
    pub(crate) last_number: InstanceNumber,
}

flat_values!(InstanceNumber);
flat_fields!(Instances {
    records,
    extras,
    timer_lists,
    timers,
    debt_lists,
    debts,
    items,
    values,
    holdings,
    lists,
    index,
    retired,
    schedule,
    last_number
});

/// Beginning and ending.
impl Instances {
    /// An endless instance with one stack and zeroed values, which its owner does not have until `attach`.
    pub(crate) fn create(
        &mut self,
        rules: &Definitions,
        owner: Row,
        effect: EffectId,
        number: InstanceNumber,
    ) -> InstanceSlot {
        let (plan, mut flags) = (rules.effect_plan(effect), InstanceFlags::empty());
        flags.set(InstanceFlags::CLOCKED, plan.is_clocked);
        let value_count = plan.len;
        let values = self.values.allocate(value_count);
        let slot = self.records.insert_after(|before| Instance {
            next_pulse: ClockTime::NEVER,
            expires: ClockTime::NEVER,
            period: Time::ZERO,
            number,
            source: Who::NOBODY,
            owner,
            revision: Revision::following(before.map(|before| before.revision)),
            pulses: 0,
            stacks: 1,
            values,
            effect: effect.into(),
            flags,
        });
        *self.extras_mut(slot) = Extras { value_count: value_count as u32, ..Extras::default() };
        slot
    }

    /// Unlike the other stores, the aligned records are copied each time that they outgrow their room.
    pub(crate) fn reserve(&mut self, instances: usize) {
        self.records.reserve(instances);
    }

    /// How many more there is room for before the records grow.
    pub(crate) fn spare(&self) -> usize {
        self.records.spare()
    }

    /// Makes it its owner's newest instance.
    pub(crate) fn attach(&mut self, rules: &Definitions, slot: InstanceSlot) {
        let Instance { owner, number, effect, .. } = self[slot];
        debug_assert!(self.holdings(owner).last().is_none_or(|newest| newest.number < number));
        let holdings = self.holdings.get_mut(owner.index());
        self.lists.push(&mut holdings.list, Holding { number, slot, effect });
        if holdings.indexed {
            self.set_indexed(rules, slot, true);
        } else if holdings.list.len() > FEW {
            holdings.indexed = true;
            for at in 0..=FEW {
                self.set_indexed(rules, self.holdings(owner)[at].slot, true);
            }
        }
    }

    /// Takes it from its owner and from the schedule.
    pub(crate) fn retire(&mut self, rules: &Definitions, slot: InstanceSlot) {
        debug_assert!(!self[slot].is_retired());
        if self[slot].is_indexed() {
            self.set_indexed(rules, slot, false);
        }
        let instance = &mut self.records[slot];
        let holdings = self.holdings.get_mut(instance.owner.index());
        let at = place_of(&self.lists[holdings.list], instance.number);
        let removed = self.lists.remove(&mut holdings.list, at);
        debug_assert_eq!(removed.slot, slot);
        holdings.indexed &= !holdings.list.is_empty();
        instance.flags.insert(InstanceFlags::RETIRED);
        instance.revision.bump();
        self.retired.push(slot);
    }

    #[inline(never)]
    fn set_indexed(&mut self, rules: &Definitions, slot: InstanceSlot, indexed: bool) {
        let Instance { owner, number, effect, stacks, .. } = self[slot];
        self[slot].flags.set(InstanceFlags::INDEXED, indexed);
        let topics = rules.effect_plan(effect).topics.iter().copied().map(Key::Topic);
        for key in topics.chain(self.credit(slot).keys(effect)) {
            match indexed {
                true => self.index.insert(owner, key, Holding { number, slot, effect }),
                false => self.index.remove(owner, key, number),
            }
        }
        let (before, after) = if indexed { (0, stacks) } else { (stacks, 0) };
        self.index.restack(owner, effect, before, after);
        if self[slot].is_on() {
            self.count_modifiers(rules, slot, if indexed { 1 } else { -1 });
        }
    }

    fn count_modifiers(&mut self, rules: &Definitions, slot: InstanceSlot, times: i8) {
        let Instance { owner, effect, .. } = self[slot];
        for (at, def) in
            (rules.effect_plan(effect).modifiers..).zip(&rules.effects[effect].modifiers)
        {
            self.index.count(owner, def, self.value(slot, at), times);
        }
    }

    /// Frees the retired instances. Call it between causes.
    #[inline(always)]
    pub(crate) fn free_retired(&mut self) {
        if !self.retired.is_empty() {
            self.free_all_retired();
        }
    }

    #[inline(never)]
    fn free_all_retired(&mut self) {
        while let Some(slot) = self.retired.pop() {
            self.values.free(self[slot].values, self.extras(slot).value_count as usize);
            self.timers.clear(&mut self.timer_lists.take(slot.index()));
            self.clear_debts(slot);
            self.records.free(slot);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len() - self.retired.len()
    }
}

/// Scheduling.
impl Instances {
    #[inline]
    pub(crate) fn is_current(&self, entry: Entry<InstanceSlot>) -> bool {
        self[entry.record].revision == entry.revision
    }

    /// Gives the instance a new revision, and an entry for its next deadline.
    #[inline(always)]
    pub(crate) fn reschedule(&mut self, slot: InstanceSlot, deadline: Time, now: Time) {
        let instance = &mut self.records[slot];
        let revision = instance.revision.bump();
        self.schedule
            .push(Entry { deadline, order: instance.owner.0, record: slot, revision }, now);
    }

    /// Keeps the schedule within its bound.
    #[inline]
    pub(crate) fn compact(&mut self) {
        let records = &self.records;
        self.schedule
            .compact(records.len(), |entry| records[entry.record].revision == entry.revision);
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, slot: InstanceSlot) {
        self.records.prefetch(slot);
    }

    #[inline(always)]
    pub(super) fn prefetch_values(&self, instance: &Instance) {
        self.values.prefetch(instance.values, 0);
    }

    #[inline]
    pub(super) fn prefetch_extras(&self, slot: InstanceSlot) {
        self.extras.prefetch(slot.index());
    }

    #[inline]
    pub(super) fn prefetch_owner(&self, owner: Row) {
        self.holdings.prefetch(owner.index());
    }

    #[inline]
    pub(super) fn prefetch_holdings(&self, owner: Row) {
        self.lists.prefetch(self.holdings.get(owner.index()).list);
    }
}

impl Index<InstanceSlot> for Instances {
    type Output = Instance;

    #[inline(always)]
    fn index(&self, slot: InstanceSlot) -> &Instance {
        &self.records[slot]
    }
}

impl IndexMut<InstanceSlot> for Instances {
    #[inline(always)]
    fn index_mut(&mut self, slot: InstanceSlot) -> &mut Instance {
        &mut self.records[slot]
    }
}

/// Whole instances, for saves and the hash.
impl Instances {
    #[inline(always)]
    pub(crate) fn state(&self, slot: InstanceSlot) -> InstanceState<'_> {
        self.state_of(&self[slot], self.extras(slot))
    }

    /// Every slot in turn. Those that are free hold retired instances.
    #[inline(always)]
    pub(crate) fn states(&self) -> impl Iterator<Item = (InstanceSlot, InstanceState<'_>)> {
        let all = self.records.as_slice().iter().zip(self.extras.as_slice()).enumerate();
        all.map(|(at, (record, &extras))| (Slot::at(at), self.state_of(record, extras)))
    }

    #[inline(always)]
    fn state_of(&self, record: &Instance, extras: Extras) -> InstanceState<'_> {
        let Instance {
            next_pulse,
            expires,
            period,
            number: _,
            source,
            owner,
            revision: _,
            pulses,
            stacks,
            values,
            effect,
            flags,
        } = *record;
        let Extras { duration, source_id, value_count } = extras;
        let (credit, values) =
            (Credit { who: source, source_id }, self.values.get(values, value_count as usize));
        InstanceState {
            effect,
            owner,
            credit,
            flags,
            stacks,
            expires,
            duration,
            next_pulse,
            period,
            pulses,
            values,
        }
    }
}
