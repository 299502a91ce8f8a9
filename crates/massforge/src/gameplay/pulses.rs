//! What a due instance does: its pulses and its expiries, in time order.

use super::timing::count;
use super::{Blame, CATCH_UP, Frame, Run};
use crate::events::Detail;
use crate::formula::Role;
use crate::handles::InstanceNumber;
use crate::rules::ExpiryPolicy;
use crate::state::{Instance, InstanceSlot, Marks};
use crate::time::Time;

/// One instance's turn in one pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    slot: InstanceSlot,
    /// The listener may end the instance between boundaries, and another may take its slot.
    number: InstanceNumber,
    pulses: u32,
    partial_done: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Boundary {
    Pulse,
    SkippedPulses,
    /// With the part of a period that has run.
    PartialPulse(Time),
    StackExpiry,
    Expiry,
}

impl Run<'_> {
    #[inline]
    pub(crate) fn start_turn(&self, slot: InstanceSlot) -> Turn {
        Turn { slot, number: self.state.instances[slot].number, pulses: 0, partial_done: false }
    }

    #[inline]
    fn is_still_running(&self, turn: &Turn) -> bool {
        let instance = &self.state.instances[turn.slot];
        instance.number == turn.number && !instance.is_retired()
    }

    /// What the instance does next in this turn, if anything.
    #[inline]
    pub(crate) fn next_boundary(&self, turn: &Turn) -> Option<Boundary> {
        let instance = &self.state.instances[turn.slot];
        if !self.is_still_running(turn) || instance.deadline() > self.now() {
            return None;
        }
        let may_pulse = turn.pulses < CATCH_UP;
        if instance.marks.contains(Marks::OWES) || instance.next_pulse <= instance.expires {
            return if instance.is_on() {
                may_pulse.then_some(Boundary::Pulse)
            } else {
                Some(Boundary::SkippedPulses)
            };
        }
        let def = &self.rules.effects[instance.effect];
        let stacks_outlast = match def.stacking.expiry {
            ExpiryPolicy::All => false,
            ExpiryPolicy::One => instance.stacks > 1,
            ExpiryPolicy::Each => self.state.instances.end(turn.slot) > instance.expires,
        };
        if stacks_outlast {
            return Some(Boundary::StackExpiry);
        }
        let part = instance.period - (instance.next_pulse - instance.expires);
        if def.partial_pulse && part > Time::ZERO && instance.is_on() && !turn.partial_done {
            return may_pulse.then_some(Boundary::PartialPulse(part));
        }
        Some(Boundary::Expiry)
    }

    pub(crate) fn cross_boundary(&mut self, turn: &mut Turn, boundary: Boundary) {
        let slot = turn.slot;
        self.scratch.work += 1;
        match boundary {
            Boundary::Pulse => {
                match self.state.instances[slot].marks.contains(Marks::OWES) {
                    true => self
                        .state
                        .instances
                        .set_owed(slot, self.state.instances.extras(slot).owed - 1),
                    false => self.state.instances[slot].pass_over(1),
                }
                self.numbered_pulse(turn, None);
            }
            Boundary::PartialPulse(part) => {
                turn.partial_done = true;
                self.numbered_pulse(turn, Some((part, self.state.instances[slot].period)));
            }
            Boundary::SkippedPulses => self.skip_pulses(slot),
            Boundary::StackExpiry => self.expire_stack(slot),
            Boundary::Expiry => self.expire(slot),
        }
    }

    /// Schedules what is left for a later pass.
    #[inline]
    pub(crate) fn end_turn(&mut self, turn: &Turn) {
        if self.is_still_running(turn) {
            self.state.instances.reschedule(turn.slot, self.state.clock.now);
        }
    }

    fn numbered_pulse(&mut self, turn: &mut Turn, share: Option<(Time, Time)>) {
        turn.pulses += 1;
        let instance = &mut self.state.instances[turn.slot];
        instance.pulses = instance.pulses.saturating_add(1);
        let number = instance.pulses;
        self.pulse(turn.slot, number, share);
    }

    pub(super) fn pulse(&mut self, slot: InstanceSlot, number: u32, share: Option<(Time, Time)>) {
        let frame = Frame { share, ..self.instance_frame(slot) };
        let Instance { effect, number: instance, .. } = self.state.instances[slot];
        let detail =
            Detail::Pulse { effect, instance: instance.in_world(self.state.world), number };
        let pulse = self.raise_about(frame.owner, frame.blame(Role::Source), detail);
        self.because(pulse, |run| run.run_list(&run.rules.effects[effect].on_pulse, &frame));
    }

    fn skip_pulses(&mut self, slot: InstanceSlot) {
        let (now, owed) = (self.now(), self.state.instances.extras(slot).owed);
        self.state.instances.set_owed(slot, 0);
        let instance = &mut self.state.instances[slot];
        let skipped = instance.pulses_by(now.min(instance.expires));
        instance.pass_over(skipped);
        instance.pulses = instance.pulses.saturating_add(owed).saturating_add(count(skipped));
    }

    fn expire_stack(&mut self, slot: InstanceSlot) {
        self.restack(slot, Blame::default(), |run| {
            let instances = &mut run.state.instances;
            let boundary = instances[slot].expires;
            if instances.timers(slot).next().is_some() {
                instances.edit_timers(slot, |timer| *timer > boundary, []);
            } else {
                instances[slot].stacks -= 1;
                instances[slot].expires = boundary.after(instances.extras(slot).duration);
            }
            true
        });
    }

    fn expire(&mut self, slot: InstanceSlot) {
        let frame = self.instance_frame(slot);
        let Instance { effect, number, owner, .. } = self.state.instances[slot];
        let change = &mut self.begin(owner, Blame { origin: frame.origin, ..Blame::default() });
        self.retire(change, slot);
        let aftermath = self.settle(change);
        let detail = Detail::Expired { effect, instance: number.in_world(self.state.world) };
        let expired = self.raise_about(frame.owner, frame.blame(Role::Source), detail);
        self.because(expired, |run| {
            run.follow_up(&aftermath);
            run.run_list(&run.rules.effects[effect].on_expire, &frame);
            run.check_deaths();
        });
    }
}
