//! The instances of lasting effects, and their schedule.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::index::{InstanceIndex, Key, Listed, Sums, place_of};
use crate::handles::{InstanceNumber, ItemKey, Point, Row, SourceId, Who};
use crate::ids::{AttributeId, EffectId, Place};
use crate::number::Number;
use crate::rules::{Definitions, Topic};
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{Arena, Block, Column, List, Lists, Slab, Slot, flat_fields, flat_values};
use crate::time::{ClockTime, Time};

pub(crate) type InstanceSlot = Slot<Instance>;
/// Instances that are chosen before any action runs. Some may have ended by the time they are reached.
pub(crate) type InstanceSlots = SmallVec<[InstanceSlot; 8]>;
pub(crate) type Holding = Listed<InstanceSlot>;

/// The most instances of one entity that are searched one by one. Beyond it they are indexed.
const FEW: usize = 16;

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

    fn keys(self, effect: Place<EffectId>) -> impl Iterator<Item = Key> {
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
    source: Who,
    pub(crate) owner: Row,
    revision: Revision,
    /// The number of the last pulse that ran or was skipped.
    pub(crate) pulses: u32,
    stacks: u32,
    values: Block,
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

    /// Whether its modifiers are in its owner's [`Sums`].
    pub(crate) fn is_counted(&self) -> bool {
        self.is_indexed() && self.is_on()
    }

    fn is_indexed(&self) -> bool {
        self.flags.contains(InstanceFlags::INDEXED)
    }
}

/// What a pulse seldom reads.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    /// As last evaluated. Zero if it is infinite.
    pub(crate) duration: Time,
    source_id: Option<SourceId>,
    value_count: u32,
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

/// A place among an entity's instances that survives their coming and going. It never reaches one
/// that began after it did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    next: InstanceNumber,
    last: InstanceNumber,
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

/// Finding.
impl Instances {
    /// Every instance, between causes, in an order that must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (InstanceSlot, &Instance)> {
        self.records.iter()
    }

    /// An entity's instances, oldest first.
    #[inline]
    pub(crate) fn holdings(&self, owner: Row) -> &[Holding] {
        &self.lists[self.holdings.get(owner.index()).list]
    }

    /// The same for every entity.
    #[inline]
    pub(crate) fn holdings_by_row(&self) -> impl Iterator<Item = &[Holding]> {
        self.holdings.as_slice().iter().map(|holdings| &self.lists[holdings.list])
    }

    /// The same, with their records.
    #[inline]
    pub(crate) fn of(&self, owner: Row) -> impl Iterator<Item = (InstanceSlot, &Instance)> + Clone {
        self.holdings(owner).iter().map(|held| (held.slot, &self[held.slot]))
    }

    #[inline]
    pub(crate) fn is_crowded(&self, owner: Row) -> bool {
        self.holdings.get(owner.index()).indexed
    }

    /// An entity's instances that bear on a topic, among at most a few that do not. Oldest first.
    #[inline]
    pub(crate) fn about(&self, owner: Row, topic: Topic) -> &[Holding] {
        match self.holdings.get(owner.index()) {
            Holdings { indexed: true, .. } => self.index.get(owner, Key::Topic(topic)),
            Holdings { list, .. } => &self.lists[list],
        }
    }

    /// An entity's instances of an effect, oldest first.
    #[inline]
    pub(crate) fn of_effect(
        &self,
        owner: Row,
        effect: EffectId,
    ) -> impl DoubleEndedIterator<Item = InstanceSlot> {
        let all = self.about(owner, Topic::Effect(effect)).iter();
        all.filter(move |held| held.effect == effect).map(|held| held.slot)
    }

    /// Those of them that one source applied, in no order.
    pub(crate) fn applied_by(
        &self,
        owner: Row,
        effect: EffectId,
        source: Credit,
    ) -> impl Iterator<Item = InstanceSlot> {
        let effect = Place::from(effect);
        let (by_handle, by_id) = if self.is_crowded(owner) {
            let by_id = source.source_id.map(|id| self.index.get(owner, Key::SourceId(effect, id)));
            (self.index.get(owner, Key::Source(effect, source.who)), by_id.unwrap_or_default())
        } else {
            (self.holdings(owner), &[][..])
        };
        let is_new =
            move |held: &&Holding| !source.who.is_known() || self[held.slot].source != source.who;
        let all = by_handle.iter().chain(by_id.iter().filter(is_new));
        all.filter(move |held| held.effect == effect && self.credit(held.slot).matches(source))
            .map(|held| held.slot)
    }

    pub(crate) fn with_number(&self, owner: Row, number: InstanceNumber) -> Option<InstanceSlot> {
        let all = self.holdings(owner);
        all.get(place_of(all, number)).filter(|held| held.number == number).map(|held| held.slot)
    }

    #[inline]
    pub(crate) fn cursor(&self) -> Cursor {
        Cursor { next: InstanceNumber(0), last: self.last_number }
    }

    /// The next instance that bears on a topic and whose effect is `wanted`.
    #[inline]
    pub(crate) fn next_about(
        &self,
        cursor: &mut Cursor,
        owner: Row,
        topic: Topic,
        wanted: impl Fn(Place<EffectId>) -> bool,
    ) -> Option<Holding> {
        let all = self.about(owner, topic);
        let found = all[place_of(all, cursor.next)..].iter().find(|held| wanted(held.effect))?;
        cursor.next = InstanceNumber(found.number.0.saturating_add(1));
        (found.number <= cursor.last).then_some(*found)
    }

    pub(crate) fn count(&self, owner: Row, effect: EffectId) -> u32 {
        match self.is_crowded(owner) {
            true => self.about(owner, Topic::Effect(effect)).len() as u32,
            false => self.of_effect(owner, effect).count() as u32,
        }
    }

    pub(crate) fn total_stacks(&self, owner: Row, effect: EffectId) -> u32 {
        let total = match self.is_crowded(owner) {
            true => self.index.stacks(owner, effect.into()),
            false => self.of_effect(owner, effect).map(|slot| u64::from(self[slot].stacks)).sum(),
        };
        u32::try_from(total).unwrap_or(u32::MAX)
    }

    /// The sums of a crowded entity's modifiers on an attribute.
    pub(crate) fn sums(&self, owner: Row, attribute: AttributeId) -> Sums {
        debug_assert!(self.is_crowded(owner));
        self.index.sums(owner, attribute)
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

/// One instance's own state.
impl Instances {
    #[inline]
    pub(crate) fn extras(&self, slot: InstanceSlot) -> Extras {
        self.extras.get(slot.index())
    }

    #[inline]
    pub(crate) fn extras_mut(&mut self, slot: InstanceSlot) -> &mut Extras {
        self.extras.get_mut(slot.index())
    }

    #[inline]
    pub(crate) fn credit(&self, slot: InstanceSlot) -> Credit {
        Credit { who: self[slot].source, source_id: self.extras(slot).source_id }
    }

    #[inline]
    pub(crate) fn set_credit(&mut self, slot: InstanceSlot, credit: Credit) {
        if self[slot].is_indexed() && self.credit(slot) != credit {
            let Instance { owner, number, effect, .. } = self[slot];
            self.credit(slot).keys(effect).for_each(|key| self.index.remove(owner, key, number));
            let holding = Holding { number, slot, effect };
            credit.keys(effect).for_each(|key| self.index.insert(owner, key, holding));
        }
        self[slot].source = credit.who;
        self.extras_mut(slot).source_id = credit.source_id;
    }

    #[inline]
    pub(crate) fn item(&self, slot: InstanceSlot) -> Option<ItemKey> {
        self[slot].flags.contains(InstanceFlags::ITEM).then(|| self.items.get(slot.index()))
    }

    /// Gives a new instance its item key, if it has one.
    #[inline]
    pub(crate) fn set_item(&mut self, slot: InstanceSlot, item: Option<ItemKey>) {
        if let Some(item) = item {
            self[slot].flags.insert(InstanceFlags::ITEM);
            *self.items.get_mut(slot.index()) = item;
        }
    }

    #[inline]
    pub(crate) fn place(&self, rules: &Definitions, slot: InstanceSlot) -> Option<Point> {
        let effect = self[slot].effect;
        let value = |at| self.value(slot, rules.effect_plan(effect).place + at);
        (rules.effects[effect].keeps_place && value(0).is_true())
            .then(|| Point::new(value(1), value(2), value(3)))
    }

    /// Remembers a place, if the effect keeps one.
    pub(crate) fn set_place(&mut self, rules: &Definitions, slot: InstanceSlot, place: Point) {
        let (effect, Point { x, y, z }) = (self[slot].effect, place);
        if rules.effects[effect].keeps_place {
            for (at, value) in (rules.effect_plan(effect).place..).zip([Number::ONE, x, y, z]) {
                self.set_value(slot, at, value);
            }
        }
    }

    #[inline]
    pub(crate) fn set_stacks(&mut self, slot: InstanceSlot, stacks: u32) {
        let instance = &mut self.records[slot];
        if instance.is_indexed() {
            self.index.restack(instance.owner, instance.effect, instance.stacks, stacks);
        }
        instance.stacks = stacks;
    }

    pub(crate) fn set_suspended(&mut self, rules: &Definitions, slot: InstanceSlot, to: bool) {
        debug_assert_eq!(self[slot].is_on(), to);
        self[slot].flags.set(InstanceFlags::SUSPENDED, to);
        if self[slot].is_indexed() {
            self.count_modifiers(rules, slot, if to { -1 } else { 1 });
        }
    }

    #[inline]
    pub(crate) fn debts(&self, slot: InstanceSlot) -> &[Debt] {
        &self.debts[self.debt_lists.get(slot.index())]
    }

    /// The pulses in all its debts.
    pub(crate) fn owed(&self, slot: InstanceSlot) -> u32 {
        self.debts(slot).iter().fold(0, |sum, debt| debt.pulses.saturating_add(sum))
    }

    pub(crate) fn add_debt(&mut self, slot: InstanceSlot, debt: Debt) {
        debug_assert!(debt.pulses > 0);
        self.records[slot].flags.insert(InstanceFlags::OWES);
        let list = self.debt_lists.get_mut(slot.index());
        match self.debts[*list].last_mut() {
            Some(last) if last.stacks == debt.stacks && debt.prepaid == Time::ZERO => {
                last.pulses = last.pulses.saturating_add(debt.pulses);
            }
            _ => self.debts.push(list, debt),
        }
    }

    /// Takes one pulse from the oldest debt, and returns that as it was.
    pub(crate) fn pay_debt(&mut self, slot: InstanceSlot) -> Debt {
        let list = self.debt_lists.get_mut(slot.index());
        let debt = self.debts[*list][0];
        match debt.pulses - 1 {
            0 => drop(self.debts.remove(list, 0)),
            pulses => self.debts[*list][0] = Debt { pulses, prepaid: Time::ZERO, ..debt },
        }
        self.records[slot].flags.set(InstanceFlags::OWES, !list.is_empty());
        debt
    }

    #[inline]
    pub(crate) fn clear_debts(&mut self, slot: InstanceSlot) {
        self.debts.clear(&mut self.debt_lists.take(slot.index()));
        self.records[slot].flags.remove(InstanceFlags::OWES);
    }

    /// How much of the coming period an earlier pulse has paid for. It is negative if the period has
    /// shrunk since the last pulse.
    pub(crate) fn prepaid(&self, rules: &Definitions, slot: InstanceSlot) -> Time {
        if !self[slot].flags.contains(InstanceFlags::PREPAID) {
            return Time::ZERO;
        }
        let at = rules.effect_plan(self[slot].effect).prepaid;
        Time::from_flicks(self.values.cell(self[slot].values, at))
    }

    /// Its effect must have partial pulses.
    pub(crate) fn set_prepaid(&mut self, rules: &Definitions, slot: InstanceSlot, prepaid: Time) {
        let instance = &mut self.records[slot];
        debug_assert!(rules.effects[instance.effect].partial_pulse);
        instance.flags.set(InstanceFlags::PREPAID, prepaid != Time::ZERO);
        let at = rules.effect_plan(instance.effect).prepaid;
        *self.values.cell_mut(instance.values, at) = prepaid.flicks();
    }

    /// Starts a period of which nothing has been paid, and returns what a partial pulse paid of the last.
    #[inline]
    pub(crate) fn take_prepaid(&mut self, rules: &Definitions, slot: InstanceSlot) -> Time {
        let (flags, prepaid) = (self[slot].flags, self.prepaid(rules, slot));
        if prepaid != Time::ZERO {
            self.set_prepaid(rules, slot, Time::ZERO);
        }
        self[slot].flags.remove(InstanceFlags::PART_PAID);
        if flags.contains(InstanceFlags::PART_PAID) { prepaid.max(Time::ZERO) } else { Time::ZERO }
    }

    /// All its values, as they are stored.
    #[inline]
    pub(crate) fn cells(&self, slot: InstanceSlot) -> &[i64] {
        self.values.get(self[slot].values, self.extras(slot).value_count as usize)
    }

    #[inline(always)]
    pub(crate) fn value(&self, slot: InstanceSlot, at: usize) -> Number {
        debug_assert!(at < self.cells(slot).len());
        Number::from_millionths(self.values.cell(self[slot].values, at))
    }

    /// Sets any value but a modifier's.
    #[inline]
    pub(crate) fn set_value(&mut self, slot: InstanceSlot, at: usize, value: Number) {
        debug_assert!(at < self.cells(slot).len());
        *self.values.cell_mut(self.records[slot].values, at) = value.millionths();
    }

    /// Sets the amount of the modifier at this place in the effect's list.
    #[inline]
    pub(crate) fn set_modifier(
        &mut self,
        rules: &Definitions,
        slot: InstanceSlot,
        modifier: usize,
        amount: Number,
    ) {
        let Instance { owner, effect, .. } = self[slot];
        let at = rules.effect_plan(effect).modifiers + modifier;
        if self[slot].is_counted() {
            let def = &rules.effects[effect].modifiers[modifier];
            self.index.count(owner, def, self.value(slot, at), -1);
            self.index.count(owner, def, amount, 1);
        }
        self.set_value(slot, at, amount);
    }

    /// A value that is a reading of its clock.
    #[inline]
    pub(crate) fn time(&self, slot: InstanceSlot, at: usize) -> ClockTime {
        ClockTime::from_flicks(self.values.cell(self[slot].values, at))
    }

    #[inline]
    pub(crate) fn set_time(&mut self, slot: InstanceSlot, at: usize, time: ClockTime) {
        *self.values.cell_mut(self.records[slot].values, at) = time.flicks();
    }
}

/// Stacks with their own timers. Each change leaves at least one, and `stacks` and `expires` follow.
impl Instances {
    #[inline]
    pub(crate) fn timers(&self, slot: InstanceSlot) -> &[ClockTime] {
        &self.timers[self.timer_lists.get(slot.index())]
    }

    /// Drops so many of the oldest stacks, and adds new ones.
    pub(crate) fn shift_timers(
        &mut self,
        slot: InstanceSlot,
        oldest: usize,
        new: impl IntoIterator<Item = ClockTime>,
    ) {
        let list = self.timer_lists.get_mut(slot.index());
        for _ in 0..oldest.min(list.len()) {
            self.timers.remove(list, 0);
        }
        for timer in new {
            if self.timers[*list].last().is_some_and(|&newest| newest > timer) {
                self.records[slot].flags.insert(InstanceFlags::UNSORTED_TIMERS);
            }
            self.timers.push(list, timer);
        }
        self.follow_timers(slot);
    }

    /// Drops the stacks that run out by `time`, and adds `new`.
    pub(crate) fn expire_timers(
        &mut self,
        slot: InstanceSlot,
        time: ClockTime,
        new: Option<ClockTime>,
    ) {
        if self[slot].flags.contains(InstanceFlags::UNSORTED_TIMERS) {
            self.timers.retain(self.timer_lists.get_mut(slot.index()), |timer| *timer > time);
        }
        let expired = self.timers(slot).iter().take_while(|&&timer| timer <= time).count();
        self.shift_timers(slot, expired, new);
    }

    /// Moves its expiry, or each stack's, by a function that keeps their order.
    pub(crate) fn move_expiries(
        &mut self,
        slot: InstanceSlot,
        new: impl Fn(ClockTime) -> ClockTime,
    ) {
        let timers = &mut self.timers[self.timer_lists.get(slot.index())];
        timers.iter_mut().for_each(|timer| *timer = new(*timer));
        if !timers.is_empty() {
            self.follow_timers(slot);
        } else if self[slot].expires != ClockTime::NEVER {
            self[slot].expires = new(self[slot].expires);
        }
    }

    fn follow_timers(&mut self, slot: InstanceSlot) {
        let timers = &self.timers[self.timer_lists.get(slot.index())];
        let instance = &mut self.records[slot];
        instance.expires = timers[0];
        if instance.flags.contains(InstanceFlags::UNSORTED_TIMERS) {
            instance.expires = timers.iter().copied().fold(timers[0], ClockTime::min);
            instance.flags.set(InstanceFlags::UNSORTED_TIMERS, !timers.is_sorted());
        }
        self.set_stacks(slot, timers.len() as u32);
    }

    /// When the present stack, or with a timer for each the last one, runs out.
    pub(crate) fn end(&self, slot: InstanceSlot) -> ClockTime {
        let (instance, timers) = (&self[slot], self.timers(slot));
        let unsorted = instance.flags.contains(InstanceFlags::UNSORTED_TIMERS);
        let last = if unsorted { timers.iter().max() } else { timers.last() };
        last.copied().unwrap_or(instance.expires)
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
