//! An instance's durations and pulses.

use massforge::spec::{DurationPolicy, ExpiryPolicy, PeriodPolicy};
use massforge::{EventKind, Time};

use super::effects::{Handle, Instance};
use super::formulas::Frame;
use super::{MILLISECOND, Model, PULSES_PER_PASS};
use crate::case::{Formula, Id};

#[derive(Clone, Default)]
pub struct Timing {
    duration: Time,
    /// None if it is infinite; one for each stack, oldest first, under `expiry = "each"`; else one.
    ends: Vec<Time>,
    period: Time,
    next_pulse: Option<Time>,
    /// Pulses that were earned before the timing last changed.
    owed: u32,
    pulses_done: u32,
}

enum Boundary {
    OwedPulse,
    Pulse,
    End,
}

impl Instance<'_> {
    pub fn time_left(&self, now: Time) -> Option<Time> {
        self.timing.ends.iter().max().map(|&end| (end - now).max(Time::ZERO))
    }

    fn expiry(&self) -> ExpiryPolicy {
        self.def.stacking().expiry
    }

    fn next_boundary(&self) -> Option<(Time, Boundary)> {
        let timing = &self.timing;
        let owed = (timing.owed > 0).then_some((Time::ZERO, Boundary::OwedPulse));
        let pulse = timing.next_pulse.map(|time| (time, Boundary::Pulse));
        let end = timing.ends.iter().min().map(|&time| (time, Boundary::End));
        [owed, pulse, end].into_iter().flatten().min_by_key(|(time, _)| *time)
    }

    pub fn deadline(&self) -> Option<Time> {
        self.next_boundary().map(|(time, _)| time)
    }

    /// The part of a period, and the whole, that a partial pulse at this end would stand for.
    fn last_part(&self, end: Time) -> Option<(Time, Time)> {
        let Timing { period, next_pulse, .. } = self.timing;
        let part = end - (next_pulse? - period);
        let wanted = self.def.partial_pulse && self.on && part > Time::ZERO;
        (wanted && !self.clone().shed_stacks()).then_some((part, period))
    }

    /// Takes the stacks that end at the soonest end, unless they are the last.
    fn shed_stacks(&mut self) -> bool {
        let (expiry, timing) = (self.expiry(), &mut self.timing);
        let Some(&end) = timing.ends.iter().min() else { return false };
        if expiry == ExpiryPolicy::One && self.stacks > 1 {
            timing.ends = vec![end + timing.duration];
            self.stacks -= 1;
        } else if timing.ends.iter().any(|&other| other > end) {
            timing.ends.retain(|&other| other > end);
            self.stacks = timing.ends.len() as u32;
        } else {
            return false;
        }
        true
    }

    /// Before its timing changes, an overdue instance drops the stacks that it has outlived, but not
    /// its last, and sets aside the pulses that it has earned.
    fn catch_up(&mut self, now: Time) {
        let is_overdue = |instance: &Self| instance.timing.ends.iter().any(|&end| end < now);
        while is_overdue(self) && self.shed_stacks() {}
        if is_overdue(self) {
            self.drop_oldest_stacks(self.timing.ends.len() as u32 - 1);
        }
        let timing = &mut self.timing;
        let end = timing.ends.iter().max();
        while let Some(pulse) = timing.next_pulse.filter(|&pulse| pulse <= now) {
            timing.owed += u32::from(end.is_none_or(|&end| pulse <= end));
            timing.next_pulse = Some(pulse + timing.period);
        }
    }

    pub fn drop_oldest_stacks(&mut self, count: u32) {
        self.stacks -= count;
        if self.expiry() == ExpiryPolicy::Each && !self.timing.ends.is_empty() {
            self.timing.ends.drain(..count as usize);
        }
    }
}

impl<'r> Model<'r> {
    /// Adds stacks and runs the stacking policies. Says whether the count rose.
    pub(super) fn stack(&mut self, instance: &mut Instance<'r>, stacks: u32) -> bool {
        let (def, now, is_new) = (instance.def, self.now, instance.stacks == 0);
        let stacking = def.stacking();
        instance.catch_up(now);
        let added = stacks.min(stacking.limit - instance.stacks);
        instance.stacks += added;
        let (frame, left) = (instance.frame(), instance.time_left(now).unwrap_or_default());
        let finite = def.duration.as_ref().filter(|it| !matches!(it, Formula::Infinite));
        let duration = finite.map(|formula| self.span(formula, &frame));
        let split =
            def.pulses.zip(duration).map(|(n, whole)| Time::from_flicks(whole.flicks() / n));
        let timing = &mut instance.timing;
        if let Some(period) = def.period.as_ref().map(|it| self.span(it, &frame)).or(split) {
            timing.period = period.max(MILLISECOND);
            if is_new || stacking.period == PeriodPolicy::Reset {
                timing.next_pulse = Some(now + timing.period);
            }
        }
        timing.duration = duration.unwrap_or_default();
        match duration {
            Some(duration) if stacking.expiry == ExpiryPolicy::Each => {
                timing.ends.extend((0..added.max(1)).map(|_| now + duration));
                timing.ends.drain(..timing.ends.len() - instance.stacks as usize);
            }
            Some(duration) if is_new => timing.ends = vec![now + duration],
            Some(duration) => timing.ends = vec![now + renewed(stacking.duration, duration, left)],
            None => {}
        }
        added > 0
    }

    fn move_ends(&mut self, handle: Handle, by: Option<Id>, moved: impl Fn(Time) -> Time) {
        let now = self.now;
        if self.instance(handle).is_some_and(|instance| !instance.timing.ends.is_empty()) {
            let instance = self.instance_mut(handle);
            let (owner, stacks) = (instance.owner, instance.stacks);
            instance.catch_up(now);
            instance.timing.ends.iter_mut().for_each(|end| *end = moved(*end));
            if instance.stacks < stacks {
                self.lost_stacks(handle, by)
            } else {
                self.settle(owner, by)
            }
        }
    }

    pub(super) fn refresh(&mut self, handle: Handle, by: Option<Id>) {
        let end = self.now + self.instance(handle).map_or(Time::ZERO, |it| it.timing.duration);
        self.move_ends(handle, by, |_| end);
    }

    pub(super) fn extend(&mut self, handle: Handle, amount: Time, by: Option<Id>) {
        let now = self.now;
        self.move_ends(handle, by, |end| (end.max(now) + amount).max(now));
    }

    pub(super) fn pulse(&mut self, handle: Handle, number: u32, part: Option<(Time, Time)>) {
        let instance = self.instance_mut(handle).clone();
        if instance.on {
            let detail = format!("{} {number}", instance.effect);
            self.raise(EventKind::Pulse, Some(instance.owner), instance.source, detail);
            self.run_list(&instance.def.on_pulse, Frame { part, ..instance.frame() });
        }
    }

    fn next_pulse(&mut self, handle: Handle, part: Option<(Time, Time)>) {
        let timing = &mut self.instance_mut(handle).timing;
        timing.pulses_done += 1;
        let number = timing.pulses_done;
        self.pulse(handle, number, part);
    }

    /// Handles a due instance's boundaries in time order. Skipped pulses do not count towards the cap.
    pub(super) fn run_instance(&mut self, handle: Handle) {
        let (mut pulses, mut partial_done) = (0, false);
        while let Some((time, boundary)) = self.instance(handle).and_then(Instance::next_boundary) {
            let (now, unspecified) = (self.now, self.unspecified);
            let instance = self.instance_mut(handle);
            let part = instance.last_part(time).filter(|_| !partial_done);
            let is_pulse = !matches!(boundary, Boundary::End) || part.is_some();
            if time > now || (is_pulse && instance.on && pulses == PULSES_PER_PASS) || unspecified {
                return;
            }
            pulses += usize::from(is_pulse && instance.on);
            let timing = &mut instance.timing;
            match boundary {
                Boundary::OwedPulse => timing.owed -= 1,
                Boundary::Pulse => timing.next_pulse = Some(time + timing.period),
                Boundary::End => partial_done |= is_pulse,
            }
            let part = part.filter(|_| matches!(boundary, Boundary::End));
            self.step(|model| {
                if is_pulse { model.next_pulse(handle, part) } else { model.reach_end(handle) }
            });
        }
    }

    fn reach_end(&mut self, handle: Handle) {
        if self.instance_mut(handle).shed_stacks() {
            return self.lost_stacks(handle, None);
        }
        let instance = self.take(handle);
        self.raise(EventKind::Expired, Some(instance.owner), instance.source, instance.effect);
        self.settle(instance.owner, None);
        self.run_list(&instance.def.on_expire, instance.frame());
    }
}

/// The time left after a reapplication.
fn renewed(policy: DurationPolicy, duration: Time, left: Time) -> Time {
    let grace = Time::from_flicks(((i128::from(duration.flicks()) * 3 + 5) / 10) as i64);
    match policy {
        DurationPolicy::Extend => left + duration,
        DurationPolicy::Pandemic => left.max(duration + left.min(grace)),
        DurationPolicy::Keep => left,
        _ => duration,
    }
}
