//! One instance's own state: its source, item, place, stacks, debts and values.

use super::record::Extras;
use super::{Credit, Debt, Holding, Instance, InstanceFlags, InstanceSlot, Instances};
use crate::handles::{ItemKey, Point};
use crate::number::Number;
use crate::rules::Definitions;
use crate::time::{ClockTime, Time};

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
