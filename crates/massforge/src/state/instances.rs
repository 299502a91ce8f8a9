//! The instances of lasting effects, and their schedule.

use std::ops::{Index, IndexMut};

use super::Depth;
use crate::handles::{InstanceNumber, Row, SourceId, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::rules::EffectDef;
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{
    Arena, Block, Column, List, Lists, Slab, Slot, flat_fields, flat_values, prefetch,
};
use crate::time::Time;

pub(crate) type InstanceSlot = Slot<Instance>;

/// How many slots ahead a scan fetches values, which lie in no order.
const SCAN_AHEAD: usize = 16;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Marks: u16 {
        /// It has ended. Its slot stays readable until the cause that ended it is over.
        const RETIRED = 1;
        const SUSPENDED = 1 << 1;
        /// `Extras::owed` is not zero.
        const OWES = 1 << 2;
        /// It ends with its owner's cast or channel.
        const HELD_BY_CAST = 1 << 3;
    }
}

/// Who is credited with an action.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    pub(crate) who: Who,
    pub(crate) source_id: Option<SourceId>,
}

impl Credit {
    /// The same source ID or the same entity. A restore can leave an entity with another's ID.
    pub(crate) fn matches(self, other: Self) -> bool {
        self.source_id.is_some() && self.source_id == other.source_id
            || self.who == other.who && !self.who.is_nobody() && self.who != Who::STRANGER
    }
}

/// An instance's schedule record, with all else that a pulse reads, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Instance {
    /// `NEVER` if it does not pulse.
    pub(crate) next_pulse: Time,
    /// The next time that it, or one of its stacks, runs out. `NEVER` if it is infinite.
    pub(crate) expires: Time,
    pub(crate) period: Time,
    pub(crate) number: InstanceNumber,
    pub(crate) source: Who,
    pub(crate) owner: Row,
    revision: Revision,
    /// The number of the last pulse that ran or was skipped.
    pub(crate) pulses: u32,
    pub(crate) stacks: u32,
    pub(crate) effect: EffectId,
    pub(crate) marks: Marks,
    /// The owner's next younger instance.
    next: Option<InstanceSlot>,
}

const _: () = assert!(size_of::<Instance>() == 64);

impl Instance {
    /// When it next has work to do.
    #[inline]
    pub(crate) fn deadline(&self) -> Time {
        if self.marks.contains(Marks::OWES) {
            Time::ZERO
        } else {
            self.next_pulse.min(self.expires)
        }
    }

    #[inline]
    pub(crate) fn younger(&self) -> Option<InstanceSlot> {
        self.next
    }

    #[inline]
    pub(crate) fn is_retired(&self) -> bool {
        self.marks.contains(Marks::RETIRED)
    }

    /// Whether its modifiers, tags, grants, immunity, shield and triggers count.
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        !self.marks.intersects(Marks::RETIRED | Marks::SUSPENDED)
    }
}

/// What a pulse seldom reads.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    /// As last evaluated. Zero if it is infinite.
    pub(crate) duration: Time,
    pub(crate) source_id: Option<SourceId>,
    /// Pulses earned before the timing last changed, which are off the present grid.
    pub(crate) owed: u32,
    values: Block,
    /// With `expiry = "each"`, when each stack runs out, oldest stack first.
    timers: List<Time>,
}

/// All that is kept for one instance.
pub(crate) struct Whole<'a, Timers> {
    pub(crate) record: &'a Instance,
    pub(crate) extras: &'a Extras,
    pub(crate) values: &'a [Number],
    pub(crate) timers: Timers,
}

/// Where things are among an instance's values. Inputs come first, then captures.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The snapshot of each modifier. A live one's stays zero.
    pub(crate) modifiers: usize,
    pub(crate) shield: usize,
    /// When each trigger is ready again, in flicks.
    pub(crate) triggers: usize,
    len: usize,
}

impl Layout {
    #[inline]
    pub(crate) fn of(def: &EffectDef) -> Self {
        let modifiers = def.inputs.len() + def.captures.len();
        let shield = modifiers + def.modifiers.len();
        let triggers = shield + usize::from(def.shield.is_some());
        Self { modifiers, shield, triggers, len: triggers + def.triggers.len() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Instances {
    records: Slab<Instance>,
    /// In step with `records`.
    extras: Column<Extras>,
    /// Each entity's oldest instance.
    heads: Column<Option<InstanceSlot>>,
    values: Arena,
    timers: Lists<Time>,
    /// Ended under the running cause, whose actions may still read them. Empty between causes.
    retired: Vec<InstanceSlot>,
    pub(crate) schedule: Schedule<InstanceSlot>,
    pub(crate) last_number: InstanceNumber,
}

flat_values!(InstanceNumber);
flat_fields!(Instances { records, extras, heads, values, timers, retired, schedule, last_number });

impl Instances {
    /// An endless instance with one stack and zeroed values, which its owner does not have until `link`.
    pub(crate) fn create(
        &mut self,
        owner: Row,
        (effect, def): (EffectId, &EffectDef),
        number: InstanceNumber,
    ) -> InstanceSlot {
        let slot = self.records.insert_after(|before| Instance {
            next_pulse: Time::NEVER,
            expires: Time::NEVER,
            period: Time::ZERO,
            number,
            source: Who::NOBODY,
            owner,
            revision: Revision::following(before.map(|before| before.revision)),
            pulses: 0,
            stacks: 1,
            effect,
            marks: Marks::empty(),
            next: None,
        });
        let values = self.values.allocate(Layout::of(def).len);
        *self.extras_mut(slot) = Extras { values, ..Extras::default() };
        slot
    }

    /// Unlike the other stores, the aligned records are copied each time that they outgrow their room.
    pub(crate) fn reserve(&mut self, instances: usize) {
        self.records.reserve(instances);
    }

    /// Makes it its owner's newest instance.
    pub(crate) fn link(&mut self, slot: InstanceSlot) {
        *self.link_to(self[slot].owner, None) = Some(slot);
    }

    /// The link in an entity's list that leads to `slot`, or the one at its end.
    fn link_to(&mut self, owner: Row, slot: Option<InstanceSlot>) -> &mut Option<InstanceSlot> {
        match self.of(owner).map(|(slot, _)| slot).take_while(|&other| Some(other) != slot).last() {
            Some(previous) => &mut self[previous].next,
            None => self.heads.get_mut(owner.index()),
        }
    }

    /// Takes it from its owner and from the schedule.
    pub(crate) fn retire(&mut self, slot: InstanceSlot) {
        let Instance { owner, next, .. } = self[slot];
        *self.link_to(owner, Some(slot)) = next;
        self[slot].marks.insert(Marks::RETIRED);
        self[slot].revision.bump();
        self.retired.push(slot);
    }

    /// Frees the retired instances and keeps the schedule within its bound. Call it between causes.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        while let Some(slot) = self.retired.pop() {
            let mut extras = self.extras.take(slot.index());
            self.values.free(extras.values);
            self.timers.clear(&mut extras.timers);
            self.records.free(slot);
        }
        let records = &self.records;
        self.schedule
            .compact(records.len(), |entry| records[entry.record].revision == entry.revision);
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len() - self.retired.len()
    }

    /// Every slot in turn. Those that are free hold retired instances.
    #[inline]
    pub(crate) fn scan(&self) -> impl Iterator<Item = Whole<'_, impl Iterator<Item = Time>>> {
        let (all, values) = (self.extras.as_slice(), self.values.reader());
        let slots = self.records.as_slice().iter().zip(all).enumerate();
        slots.map(move |(slot, (record, extras))| {
            all.get(slot + SCAN_AHEAD)
                .into_iter()
                .for_each(|next| self.values.prefetch(next.values));
            let timers = self.timers.iter(extras.timers).copied();
            Whole { record, extras, values: values(extras.values), timers }
        })
    }

    /// Every instance, between causes, in an order that must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (InstanceSlot, &Instance)> {
        self.records.iter()
    }

    /// An entity's instances, oldest first.
    #[inline]
    pub(crate) fn of(&self, owner: Row) -> impl Iterator<Item = (InstanceSlot, &Instance)> + Clone {
        std::iter::successors(self.heads.get(owner.index()), |&slot| self[slot].next)
            .map(|slot| (slot, &self[slot]))
    }

    #[inline]
    pub(crate) fn is_current(&self, entry: Entry<InstanceSlot>) -> bool {
        self[entry.record].revision == entry.revision
    }

    /// Gives the instance a new revision, and an entry for its next deadline.
    #[inline]
    pub(crate) fn reschedule(&mut self, slot: InstanceSlot, now: Time) {
        let instance = &mut self.records[slot];
        let (deadline, revision) = (instance.deadline(), instance.revision.bump());
        self.schedule
            .push(Entry { deadline, order: instance.owner.0, record: slot, revision }, now);
    }

    /// Counts one pulse of each instance, whose next pulse and expiry lie ahead, and reschedules it.
    /// The new entries go by way of `buffer`, and the records of `ahead` are fetched meanwhile.
    #[inline]
    pub(crate) fn pass_one_pulse(
        &mut self,
        (due, ahead): (&[Entry<InstanceSlot>], &[Entry<InstanceSlot>]),
        buffer: &mut Vec<Entry<InstanceSlot>>,
        now: Time,
    ) {
        let records = self.records.as_mut_slice();
        buffer.clear();
        buffer.extend(due.iter().enumerate().map(move |(place, &entry)| {
            prefetch(ahead.get(place).and_then(|next| records.get(next.record.index())));
            let instance = &mut records[entry.record.index()];
            instance.next_pulse = instance.next_pulse.after(instance.period);
            instance.pulses = instance.pulses.saturating_add(1);
            let deadline = instance.next_pulse.min(instance.expires);
            Entry { deadline, revision: instance.revision.bump(), ..entry }
        }));
        self.schedule.extend(buffer, now);
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: InstanceSlot) {
        self.records.prefetch(slot);
    }

    #[inline]
    pub(super) fn prefetch_extras(&self, slot: InstanceSlot, owner: Row, depth: Depth) {
        match depth {
            Depth::Heads => {
                self.extras.prefetch(slot.index());
                self.heads.prefetch(owner.index());
            }
            Depth::Lists => {
                self.values.prefetch(self.extras(slot).values);
                self.heads.get(owner.index()).into_iter().for_each(|oldest| self.prefetch(oldest));
            }
        }
    }

    #[inline]
    pub(crate) fn extras(&self, slot: InstanceSlot) -> Extras {
        self.extras.get(slot.index())
    }

    pub(crate) fn extras_mut(&mut self, slot: InstanceSlot) -> &mut Extras {
        self.extras.get_mut(slot.index())
    }

    pub(crate) fn credit(&self, slot: InstanceSlot) -> Credit {
        Credit { who: self[slot].source, source_id: self.extras(slot).source_id }
    }

    pub(crate) fn set_credit(&mut self, slot: InstanceSlot, credit: Credit) {
        self[slot].source = credit.who;
        self.extras_mut(slot).source_id = credit.source_id;
    }

    pub(crate) fn set_owed(&mut self, slot: InstanceSlot, owed: u32) {
        self.extras_mut(slot).owed = owed;
        self[slot].marks.set(Marks::OWES, owed > 0);
    }

    #[inline]
    pub(crate) fn values(&self, slot: InstanceSlot) -> &[Number] {
        &self.values[self.extras(slot).values]
    }

    pub(crate) fn values_mut(&mut self, slot: InstanceSlot) -> &mut [Number] {
        let block = self.extras(slot).values;
        &mut self.values[block]
    }

    pub(crate) fn trigger_ready(&self, slot: InstanceSlot, layout: Layout, trigger: usize) -> Time {
        Time::from_flicks(self.values(slot)[layout.triggers + trigger].millionths())
    }

    pub(crate) fn set_trigger_ready(
        &mut self,
        slot: InstanceSlot,
        layout: Layout,
        trigger: usize,
        at: Time,
    ) {
        self.values_mut(slot)[layout.triggers + trigger] = Number::from_millionths(at.flicks());
    }

    pub(crate) fn timers(&self, slot: InstanceSlot) -> impl Iterator<Item = Time> + Clone {
        self.timers.iter(self.extras(slot).timers).copied()
    }

    /// Changes or drops stack timers, then adds new ones. `stacks` and `expires` follow, and at
    /// least one timer must be left.
    pub(crate) fn edit_timers(
        &mut self,
        slot: InstanceSlot,
        keep: impl FnMut(&mut Time) -> bool,
        new: impl IntoIterator<Item = Time>,
    ) {
        let list = &mut self.extras.get_mut(slot.index()).timers;
        self.timers.retain(list, keep);
        self.timers.extend(list, new);
        let (count, first) = (self.timers(slot).count(), self.timers(slot).min());
        self[slot].stacks = count as u32;
        self[slot].expires = first.expect("an instance has a stack");
    }

    /// When the present stack, or with a timer for each the last one, runs out.
    pub(crate) fn end(&self, slot: InstanceSlot) -> Time {
        self.timers(slot).max().unwrap_or(self[slot].expires)
    }
}

impl Index<InstanceSlot> for Instances {
    type Output = Instance;

    #[inline]
    fn index(&self, slot: InstanceSlot) -> &Instance {
        &self.records[slot]
    }
}

impl IndexMut<InstanceSlot> for Instances {
    #[inline]
    fn index_mut(&mut self, slot: InstanceSlot) -> &mut Instance {
        &mut self.records[slot]
    }
}
