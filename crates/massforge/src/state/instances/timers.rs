//! Stacks with their own timers. Each change leaves at least one, and `stacks` and `expires` follow.

use super::{InstanceFlags, InstanceSlot, Instances};
use crate::time::ClockTime;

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
