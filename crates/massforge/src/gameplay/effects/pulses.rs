//! What a due instance does: its pulses and its expiries, in time order.

use crate::events::Detail;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Share};
use crate::gameplay::execution::run::{CATCH_UP, Chain, Run};
use crate::handles::InstanceNumber;
use crate::rules::ExpiryPolicy;
use crate::schedule::Entry;
use crate::state::{Debt, Instance, InstanceFlags, InstanceSlot};
use crate::store::BURST;
use crate::time::{ClockTime, Time};

/// The turn of the instance whose entry was taken last.
#[derive(Clone, Copy, Debug)]
struct Turn {
    /// The listener may end the instance between boundaries, and another may take its slot.
    number: InstanceNumber,
    pulses: u32,
}

impl Turn {
    /// Returns the pulse's number.
    #[inline(always)]
    fn count_pulse(&mut self, instance: &mut Instance) -> u32 {
        self.pulses += 1;
        instance.count_pulse()
    }
}

/// How far a pass has got through its due instances.
#[derive(Debug)]
pub(crate) struct DueInstances<'a> {
    entries: &'a [Entry<InstanceSlot>],
    next: usize,
    /// The turn that stopped for the listener.
    paused: Option<Turn>,
    /// The owners are neighbours, so the processor fetches their records by itself.
    contiguous: bool,
    /// Up to this entry, owners' lists are fetched too.
    lists_until: usize,
    pub(crate) stale: u64,
}

impl<'a> DueInstances<'a> {
    /// The entries must be in the order of their turns.
    #[inline]
    pub(crate) fn new(entries: &'a [Entry<InstanceSlot>]) -> Self {
        let contiguous = match entries {
            [first, .., last] => (last.order.abs_diff(first.order) as usize) < entries.len(),
            _ => true,
        };
        Self { entries, next: 0, paused: None, contiguous, lists_until: 0, stale: 0 }
    }
}

impl Run<'_> {
    /// Gives each due instance its turn. Returns true if it has stopped for the listener, and must be
    /// called again.
    #[inline(never)]
    pub(crate) fn take_turns(&mut self, due: &mut DueInstances) -> bool {
        if due.paused.take().is_some_and(|turn| self.finish_turn(turn, due)) {
            return true;
        }
        while let Some(&entry) = due.entries.get(due.next) {
            if !due.contiguous && due.next.is_multiple_of(BURST) {
                self.fetch_ahead(due);
            }
            due.next += 1;
            if !self.state.instances.is_current(entry) {
                due.stale += 1;
            } else if self.take_turn(entry.record, due) {
                return true;
            }
        }
        false
    }

    /// Most turns are one whole pulse, and need look no further.
    #[inline(always)]
    fn take_turn(&mut self, slot: InstanceSlot, due: &mut DueInstances) -> bool {
        let now = self.now();
        let number = self.state.instances[slot].number;
        if !self.view().begins_with_whole_pulse(slot) {
            return self.finish_turn(Turn { number, pulses: 0 }, due);
        }
        let instance = &mut self.state.instances[slot];
        instance.next_pulse = instance.next_pulse.after(instance.period);
        let pulse = instance.count_pulse();
        self.scratch.chain = Chain::START;
        self.pulse(slot, pulse, None);
        self.scratch.work += 1;
        self.close_cause();
        if !self.events.unheard.is_empty() {
            due.paused = Some(Turn { number, pulses: 1 });
            return true;
        }
        if self.state.instances[slot].is_usual()
            && let deadline = self.view().deadline(slot)
            && deadline > now
        {
            self.state.instances.reschedule(slot, deadline, now);
            return false;
        }
        self.finish_turn(Turn { number, pulses: 1 }, due)
    }

    /// Handles the instance's boundaries, each as one cause, until it stops for the listener.
    #[inline(never)]
    fn finish_turn(&mut self, mut turn: Turn, due: &mut DueInstances) -> bool {
        let entry = due.entries[due.next - 1];
        loop {
            let instance = &self.state.instances[entry.record];
            if instance.number != turn.number || instance.is_retired() {
                return false;
            }
            self.scratch.chain = Chain::START;
            if !self.cross_boundary(entry, &mut turn) {
                return false;
            }
            self.scratch.work += 1;
            self.close_cause();
            if !self.events.unheard.is_empty() {
                due.paused = Some(turn);
                return true;
            }
        }
    }

    /// Each stage follows what the one before brought in, a burst further ahead. The first call catches up.
    #[inline(never)]
    fn fetch_ahead(&self, due: &mut DueInstances) {
        let (state, entries, next) = (&*self.state, due.entries, due.next);
        let burst_at = |bursts: usize| {
            let start = next + bursts * BURST;
            let end = entries.len().min(start + BURST);
            entries.get(if next == 0 { 0 } else { start }..end).unwrap_or_default().iter().copied()
        };
        burst_at(5).for_each(|entry| state.prefetch_records(entry));
        if burst_at(4).fold(false, |reads_lists, entry| reads_lists | state.prefetch_cells(entry)) {
            due.lists_until = next + 4 * BURST;
        }
        if next < due.lists_until {
            burst_at(3).for_each(|entry| state.prefetch_lists(entry));
            burst_at(2).for_each(|entry| state.prefetch_neighbours(entry));
            burst_at(1).for_each(|entry| state.prefetch_shields(entry));
        }
    }

    /// Handles the instance's next boundary. If this turn has none left, it schedules the rest for a
    /// later pass and returns false.
    #[inline(always)]
    fn cross_boundary(&mut self, entry: Entry<InstanceSlot>, turn: &mut Turn) -> bool {
        let (slot, time, rules) = (entry.record, self.now(), self.rules);
        let instance = self.state.instances[slot];
        let is_clocked = instance.flags.contains(InstanceFlags::CLOCKED);
        // Its own pulse has moved its clock, and what that makes due waits a pass.
        if is_clocked && !self.state.instances.is_current(entry) {
            return false;
        }
        let [now, period_now] = self.view().readings(slot);
        let has_expired = instance.expires <= now;
        let horizon =
            if has_expired { self.view().horizon(slot, instance.expires) } else { period_now };
        let (owes, may_pulse) =
            (instance.flags.contains(InstanceFlags::OWES), turn.pulses < CATCH_UP);

        if owes || instance.next_pulse <= horizon {
            if !instance.is_on() {
                self.skip_pulses(slot, horizon);
                return true;
            } else if may_pulse {
                let Debt { stacks, prepaid, .. } = match owes {
                    true => self.state.instances.pay_debt(slot),
                    false => Debt { pulses: 1, stacks: 0, prepaid: self.pass_over(slot, 1) },
                };
                let (part, period) = (instance.period.left_at(prepaid), instance.period);
                let share =
                    (prepaid > Time::ZERO).then_some(Share { part, period, is_partial: false });
                let number = turn.count_pulse(&mut self.state.instances[slot]);
                self.pulse_with(slot, number, &Bindings { stacks, share, ..Bindings::NONE });
                return true;
            }
        } else if has_expired {
            let (def, instances) = (&rules.effects[instance.effect], &mut self.state.instances);
            let stacks_outlast = match def.stacking.expiry {
                ExpiryPolicy::All => false,
                ExpiryPolicy::One => instance.stacks() > 1,
                ExpiryPolicy::Each => instances.end(slot) > instance.expires,
            };
            let run_so_far = instance.period - (instance.next_pulse - horizon);
            let part = run_so_far - instances.prepaid(rules, slot).max(Time::ZERO);
            if stacks_outlast {
                self.expire_stack(slot);
                return true;
            } else if !def.partial_pulse || part <= Time::ZERO || !instance.is_on() {
                self.expire(slot);
                return true;
            } else if may_pulse {
                instances.set_prepaid(rules, slot, run_so_far);
                instances[slot].flags.insert(InstanceFlags::PART_PAID);
                let share = Some(Share { part, period: instance.period, is_partial: true });
                let number = turn.count_pulse(&mut instances[slot]);
                self.pulse_with(slot, number, &Bindings { share, ..Bindings::NONE });
                return true;
            }
        }
        let deadline = self.view().deadline(slot);
        self.state.instances.reschedule(slot, deadline, time);
        false
    }

    /// [`pulse`](Self::pulse), out of line.
    #[inline(never)]
    pub(crate) fn pulse_with(&mut self, slot: InstanceSlot, number: u32, bindings: &Bindings) {
        self.pulse(slot, number, Some(bindings));
    }

    #[inline(always)]
    fn pulse(&mut self, slot: InstanceSlot, number: u32, bindings: Option<&Bindings>) {
        let Instance { effect, number: instance, .. } = self.state.instances[slot];
        let (def, effect) = (&self.rules.effects[effect], self.rules.effects.id(effect));
        let mut frame: Frame = self.view().instance_frame(slot);
        (frame.bindings, frame.is_pulse) = (bindings, true);
        let detail =
            Detail::Pulse { effect, instance: instance.in_world(self.state.world), number };
        let pulse = self.raise_about(frame.owner(), frame.attribution(), detail);
        self.because(
            pulse,
            #[inline(always)]
            |run| {
                run.read_aura(slot, def);
                run.run_list(&def.on_pulse, &frame);
            },
        );
    }

    /// Passes over the pulses that a suspended instance owes, or has up to `horizon`.
    fn skip_pulses(&mut self, slot: InstanceSlot, horizon: ClockTime) {
        let instances = &mut self.state.instances;
        self.state.changes.watched.touch(instances[slot].owner);
        let (owed, skipped) = (instances.owed(slot), instances[slot].pulses_by(horizon));
        instances.clear_debts(slot);
        let all = owed.saturating_add(u32::try_from(skipped).unwrap_or(u32::MAX));
        instances[slot].pulses = instances[slot].pulses.saturating_add(all);
        if skipped > 0 {
            self.pass_over(slot, skipped);
        }
    }

    fn expire_stack(&mut self, slot: InstanceSlot) {
        self.restack(slot, Attribution::default(), |run| {
            let instances = &mut run.state.instances;
            let boundary = instances[slot].expires;
            if instances.timers(slot).is_empty() {
                instances.set_stacks(slot, instances[slot].stacks() - 1);
                instances[slot].expires = boundary.after(instances.extras(slot).duration);
            } else {
                instances.expire_timers(slot, boundary, None);
            }
        });
    }

    fn expire(&mut self, slot: InstanceSlot) {
        let frame = self.view().instance_frame(slot);
        let Instance { effect, number, owner, .. } = self.state.instances[slot];
        let attribution = Attribution { origin: frame.origin, ..Attribution::default() };
        let change = &mut self.begin(owner, attribution);
        self.retire(change, slot);
        let aftermath = self.settle(change);
        let effect = self.rules.effects.id(effect);
        let detail = Detail::Expired { effect, instance: number.in_world(self.state.world) };
        let expired = self.raise_about(frame.owner(), frame.attribution(), detail);
        self.because(expired, |run| {
            run.follow_up(&aftermath);
            run.end_children(slot, attribution);
            run.run_list(&run.rules.effects[effect].on_expire, &frame);
            run.check_deaths();
        });
    }
}
