//! What a due instance does: its pulses and its expiries, in time order.

use crate::events::Detail;
use crate::formula::Role;
use crate::gameplay::execution::frame::{Attribution, Bindings, Frame, Share};
use crate::gameplay::execution::run::{CATCH_UP, Chain, Run};
use crate::handles::InstanceNumber;
use crate::rules::ExpiryPolicy;
use crate::schedule::Entry;
use crate::state::{Instance, InstanceFlags, InstanceSlot};
use crate::time::Time;

/// How many entries apart the stages of fetching are.
const FETCH_STRIDE: usize = 8;

/// One instance's turn in one pass.
#[derive(Clone, Copy, Debug)]
struct Turn {
    slot: InstanceSlot,
    /// The listener may end the instance between boundaries, and another may take its slot.
    number: InstanceNumber,
    pulses: u32,
    partial_done: bool,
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
    pub(crate) fn take_turns(&mut self, due: &mut DueInstances) -> bool {
        let mut paused = due.paused.take();
        loop {
            let Some(mut turn) = paused.take().or_else(|| self.next_turn(due)) else {
                return false;
            };
            while self.cross_boundary(&mut turn) {
                if !self.events.unheard.is_empty() {
                    due.paused = Some(turn);
                    return true;
                }
            }
        }
    }

    #[inline(always)]
    fn next_turn(&mut self, due: &mut DueInstances) -> Option<Turn> {
        loop {
            let entry = *due.entries.get(due.next)?;
            if !due.contiguous {
                self.fetch_ahead(due);
            }
            due.next += 1;
            if self.state.instances.is_current(entry) {
                let (slot, number) = (entry.record, self.state.instances[entry.record].number);
                return Some(Turn { slot, number, pulses: 0, partial_done: false });
            }
            due.stale += 1;
        }
    }

    /// Asks for one entry's worth of each stage, so that the waits overlap with the work. Asking for
    /// many at once stalls the processor.
    #[inline(always)]
    fn fetch_ahead(&self, due: &mut DueInstances) {
        let ahead = |stages: usize| due.entries.get(due.next + stages * FETCH_STRIDE).copied();
        if let Some(entry) = ahead(4) {
            self.state.prefetch_records(entry);
        }
        let reads_lists = ahead(2).is_some_and(|entry| self.state.prefetch_cells(entry));
        if due.next < due.lists_until {
            ahead(1).into_iter().for_each(|entry| self.state.prefetch_lists(entry));
            let soon = due.entries.get(due.next + FETCH_STRIDE / 2);
            soon.into_iter().for_each(|&entry| self.state.prefetch_neighbours(entry));
        }
        if reads_lists {
            due.lists_until = due.next + 2 * FETCH_STRIDE;
        }
    }

    /// Handles the instance's next boundary as one cause. If this turn has none left, it schedules
    /// the rest for a later pass and returns false.
    #[inline(always)]
    fn cross_boundary(&mut self, turn: &mut Turn) -> bool {
        let (slot, now) = (turn.slot, self.now());
        let instance = &mut self.state.instances[slot];
        if instance.number != turn.number || instance.is_retired() {
            return false;
        }
        self.scratch.chain = Chain::default();
        let unusual = InstanceFlags::OWES | InstanceFlags::SUSPENDED;
        if instance.next_pulse <= now.min(instance.expires)
            && !instance.flags.intersects(unusual)
            && turn.pulses < CATCH_UP
        {
            instance.next_pulse = instance.next_pulse.after(instance.period);
            self.numbered_pulse(turn, None);
        } else if instance.deadline() > now || !self.cross_other_boundary(turn) {
            self.state.instances.reschedule(slot, now);
            return false;
        }
        self.scratch.work += 1;
        self.close_cause();
        true
    }

    /// Any boundary but a whole pulse on the grid. Returns false if it is a pulse that must wait a pass.
    #[inline(never)]
    fn cross_other_boundary(&mut self, turn: &mut Turn) -> bool {
        let (slot, instances) = (turn.slot, &mut self.state.instances);
        let (instance, may_pulse) = (instances[slot], turn.pulses < CATCH_UP);
        if instance.flags.contains(InstanceFlags::OWES) || instance.next_pulse <= instance.expires {
            if !instance.is_on() {
                self.skip_pulses(slot);
            } else if may_pulse {
                instances.set_owed(slot, instances.owed(slot) - 1);
                self.numbered_pulse(turn, None);
            }
            return may_pulse || !instance.is_on();
        }
        let def = &self.rules.effects[instance.effect];
        let stacks_outlast = match def.stacking.expiry {
            ExpiryPolicy::All => false,
            ExpiryPolicy::One => instance.stacks() > 1,
            ExpiryPolicy::Each => instances.end(slot) > instance.expires,
        };
        let part = instance.period - (instance.next_pulse - instance.expires);
        if stacks_outlast {
            self.expire_stack(slot);
        } else if !def.partial_pulse || part <= Time::ZERO || !instance.is_on() || turn.partial_done
        {
            self.expire(slot);
        } else if may_pulse {
            turn.partial_done = true;
            let share = Some(Share { part, period: instance.period });
            self.numbered_pulse(turn, Some(&Bindings { share, ..Bindings::default() }));
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    fn numbered_pulse(&mut self, turn: &mut Turn, bindings: Option<&Bindings>) {
        turn.pulses += 1;
        let instance = &mut self.state.instances[turn.slot];
        instance.pulses = instance.pulses.saturating_add(1);
        let number = instance.pulses;
        self.pulse(turn.slot, number, bindings);
    }

    #[inline(always)]
    pub(crate) fn pulse(&mut self, slot: InstanceSlot, number: u32, bindings: Option<&Bindings>) {
        let mut frame: Frame = self.view().instance_frame(slot);
        frame.bindings = bindings;
        let Instance { effect, number: instance, .. } = self.state.instances[slot];
        let detail =
            Detail::Pulse { effect, instance: instance.in_world(self.state.world), number };
        let pulse = self.raise_about(frame.owner(), frame.attribution(Role::Source), detail);
        self.because(pulse, |run| run.run_list(&run.rules.effects[effect].on_pulse, &frame));
    }

    fn skip_pulses(&mut self, slot: InstanceSlot) {
        let (now, owed) = (self.now(), self.state.instances.owed(slot));
        self.state.instances.set_owed(slot, 0);
        let instance = &mut self.state.instances[slot];
        let skipped = instance.pulses_by(now.min(instance.expires));
        instance.pass_over(skipped);
        let skipped = u32::try_from(skipped).unwrap_or(u32::MAX);
        instance.pulses = instance.pulses.saturating_add(owed).saturating_add(skipped);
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
        let detail = Detail::Expired { effect, instance: number.in_world(self.state.world) };
        let expired = self.raise_about(frame.owner(), frame.attribution(Role::Source), detail);
        self.because(expired, |run| {
            run.follow_up(&aftermath);
            run.run_list(&run.rules.effects[effect].on_expire, &frame);
            run.check_deaths();
        });
    }
}
