//! An instance's durations and pulses.

use std::collections::{BTreeMap, VecDeque};

use massforge::spec::{ExpiryPolicy, PeriodPolicy};
use massforge::{EventKind, Time};

use super::clocks::Clock;
use super::formulas::{Frame, Pulse};
use super::instances::{Handle, Instance};
use super::{MILLISECOND, Model, PULSES_PER_PASS};
use crate::case::{DurationPolicy, Formula, Id};

#[derive(Clone, Default)]
pub struct Timing {
    pub clock: Clock,
    made: Time,
    duration: Time,
    /// None if it is infinite; one for each stack, oldest first, under `expiry = "each"`; else one.
    ends: Vec<Time>,
    /// The world time at which an action last set the ends.
    ends_set: Time,
    pub triggers_ready: BTreeMap<usize, Time>,
    period_clock: Clock,
    period: Time,
    next_pulse: Option<Time>,
    /// How far pulses have paid, and whether the last of them was partial.
    paid: Time,
    paid_in_part: bool,
    /// Pulses that were earned before the timing last changed.
    owed: VecDeque<Pulse>,
    pulses_done: u32,
}

impl Timing {
    pub fn starting(now: Time) -> Self {
        Self { made: now, paid: now, ..Self::default() }
    }

    /// The part of the present period, up to `time`, that no pulse has paid for.
    fn unpaid(&self, time: Time) -> Option<Time> {
        Some(time - self.paid.max(self.next_pulse? - self.period))
    }

    /// Takes the next whole pulse off the grid.
    fn earn(&mut self) -> Pulse {
        let time = self.next_pulse.expect("a pulse is due");
        let share = self.unpaid(time).filter(|_| self.paid_in_part).map(|it| (it, self.period));
        (self.paid, self.paid_in_part, self.next_pulse) = (time, false, Some(time + self.period));
        Pulse { share, ..Pulse::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Boundary {
    Pulse,
    End,
}

impl Instance<'_> {
    fn expiry(&self) -> ExpiryPolicy {
        self.def.stacking().expiry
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

    fn drop_oldest_stacks(&mut self, count: u32) {
        self.stacks -= count;
        if self.expiry() == ExpiryPolicy::Each && !self.timing.ends.is_empty() {
            self.timing.ends.drain(..count as usize);
        }
    }
}

impl<'r> Model<'r> {
    pub(super) fn time_left(&self, instance: &Instance) -> Option<Time> {
        instance.timing.ends.iter().max().map(|&end| self.left(instance.timing.clock, end))
    }

    pub(super) fn elapsed(&self, instance: &Instance) -> Time {
        self.reading(instance.timing.clock) - instance.timing.made
    }

    pub(super) fn pulses_left(&self, instance: &Instance, running: Option<Pulse>) -> i64 {
        let timing = &instance.timing;
        let Some(&end) = timing.ends.iter().max() else { return -1 };
        if running.is_some_and(|pulse| pulse.is_partial) {
            return 1;
        }
        let room = timing.next_pulse.map(|next| {
            (end - self.reading(timing.clock)) - (next - self.reading(timing.period_clock))
        });
        let room = room.filter(|&room| room >= Time::ZERO);
        let ahead = room.map_or(0, |room| room.flicks() / timing.period.flicks() + 1);
        ahead + timing.owed.len() as i64 + i64::from(running.is_some())
    }

    /// The next boundary, owed pulses apart, and its world time. None if the clocks never get there.
    fn next_boundary(&self, timing: &Timing) -> Option<(Time, Boundary)> {
        let end = timing.ends.iter().min().copied();
        let is_past_end = |&pulse: &Time| {
            timing.clock == timing.period_clock && end.is_some_and(|end| pulse > end)
        };
        let pulse = timing.next_pulse.filter(|it| !is_past_end(it));
        let pulse =
            pulse.and_then(|it| Some((self.reached(timing.period_clock, it)?, Boundary::Pulse)));
        let end = end.and_then(|it| {
            Some((self.reached(timing.clock, it)?.max(timing.ends_set), Boundary::End))
        });
        pulse.into_iter().chain(end).min_by_key(|(time, _)| *time)
    }

    fn due_boundary(&self, timing: &Timing) -> Option<(Time, Boundary)> {
        self.next_boundary(timing).filter(|(time, _)| *time <= self.now)
    }

    pub(super) fn deadline(&self, instance: &Instance) -> Option<Time> {
        let owed = instance.timing.owed.front().map(|_| self.now);
        owed.or_else(|| Some(self.next_boundary(&instance.timing)?.0))
    }

    pub(super) fn is_due(&self, instance: &Instance) -> bool {
        self.deadline(instance).is_some_and(|time| time <= self.now)
    }

    /// Sets aside the pulses that an instance has earned, each with the stacks that it had then.
    fn earn(&self, instance: &mut Instance) {
        let mut ahead = instance.clone();
        while let Some((_, boundary)) = self.due_boundary(&ahead.timing) {
            if boundary == Boundary::Pulse {
                let pulse = Pulse { stacks: Some(ahead.stacks), ..ahead.timing.earn() };
                ahead.timing.owed.push_back(pulse);
            } else if !ahead.shed_stacks() {
                break;
            }
        }
        instance.timing = Timing { ends: instance.timing.ends.clone(), ..ahead.timing };
    }

    /// Takes some of an instance's oldest stacks, but not its last.
    pub(super) fn drop_stacks(&mut self, handle: Handle, count: u32) {
        let mut instance = self.instance_mut(handle).clone();
        self.earn(&mut instance);
        instance.drop_oldest_stacks(count);
        *self.instance_mut(handle) = instance;
    }

    /// Before its timing changes, an overdue instance drops the stacks that it has outlived, but not
    /// its last, and the pulses that fell after its end.
    fn catch_up(&self, instance: &mut Instance) {
        self.earn(instance);
        let now = self.reading(instance.timing.clock);
        let is_overdue = |instance: &Instance| instance.timing.ends.iter().any(|&end| end < now);
        while is_overdue(instance) && instance.shed_stacks() {}
        if is_overdue(instance) {
            instance.drop_oldest_stacks(instance.timing.ends.len() as u32 - 1);
        }
        let timing = &mut instance.timing;
        while timing.next_pulse.is_some_and(|it| it <= self.reading(timing.period_clock)) {
            timing.earn();
        }
        timing.ends_set = self.now;
    }

    /// Moves the time left to the clocks that the instance should be on, given its source.
    pub(super) fn follow_source(&self, instance: &mut Instance) {
        let Instance { def, owner, source, ref mut timing, .. } = *instance;
        let clock = self.effect_clock(def.clock, owner, source);
        let period_clock = self.effect_clock(def.period_clock.or(def.clock), owner, source);
        let shift = self.reading(clock) - self.reading(timing.clock);
        let times = timing.ends.iter_mut().chain(timing.triggers_ready.values_mut());
        times.chain([&mut timing.made]).for_each(|time| *time += shift);
        let shift = self.reading(period_clock) - self.reading(timing.period_clock);
        timing.next_pulse.iter_mut().chain([&mut timing.paid]).for_each(|time| *time += shift);
        (timing.clock, timing.period_clock) = (clock, period_clock);
    }

    /// Takes instances off the clocks of an entity that has despawned.
    pub(super) fn leave_clocks_of(&mut self, source: Id) {
        let moved: Vec<Instance> =
            self.instances().filter(|it| it.source == Some(source)).cloned().collect();
        for mut instance in moved {
            let (before, was_due) =
                (instance.timing.clone(), self.due_boundary(&instance.timing).is_some());
            self.follow_source(&mut instance);
            let clocks = |timing: &Timing| [timing.clock, timing.period_clock];
            let (old, new) = (clocks(&before), clocks(&instance.timing));
            // The order of overdue boundaries on two clocks, one of which is gone, is not promised.
            self.unspecified |= was_due && old != new && (old[0] != old[1] || new[0] != new[1]);
            let handle = instance.handle;
            *self.instance_mut(handle) = instance;
        }
    }

    /// Adds stacks and runs the stacking policies. Says whether the count rose.
    pub(super) fn stack(&mut self, instance: &mut Instance<'r>, stacks: u32) -> bool {
        let (def, is_new) = (instance.def, instance.stacks == 0);
        let stacking = def.stacking();
        self.catch_up(instance);
        self.follow_source(instance);
        let added = stacks.min(self.limit(instance).saturating_sub(instance.stacks));
        instance.stacks += added;
        let (frame, left) = (instance.frame(), self.time_left(instance).unwrap_or_default());
        let finite = def.duration.as_ref().filter(|it| !matches!(it, Formula::Infinite));
        let duration = finite.map(|formula| self.span(formula, &frame));
        let split =
            def.pulses.zip(duration).map(|(n, whole)| Time::from_flicks(whole.flicks() / n));
        let timing = &mut instance.timing;
        if let Some(period) = def.period.as_ref().map(|it| self.span(it, &frame)).or(split) {
            timing.period = period.max(MILLISECOND);
            if is_new || stacking.period == PeriodPolicy::Reset {
                timing.next_pulse = Some(self.reading(timing.period_clock) + timing.period);
            }
        }
        timing.duration = duration.unwrap_or_default();
        let now = self.reading(timing.clock);
        match duration {
            Some(duration) if stacking.expiry == ExpiryPolicy::Each => {
                timing.ends.extend((0..stacks).map(|_| now + duration));
                timing.ends.drain(..timing.ends.len() - instance.stacks as usize);
            }
            Some(duration) if is_new => timing.ends = vec![now + duration],
            Some(duration) => timing.ends = vec![now + renewed(stacking.duration, duration, left)],
            None => {}
        }
        added > 0
    }

    /// Gives a new instance the time that the original has left, for each of its newest stacks.
    pub(super) fn inherit_time(&self, instance: &mut Instance, original: &Instance) {
        let now = self.reading(instance.timing.clock);
        for (end, &old) in
            instance.timing.ends.iter_mut().rev().zip(original.timing.ends.iter().rev())
        {
            *end = now + self.left(original.timing.clock, old);
        }
    }

    /// Gives each timer the time left that `moved` makes of what it had, and of a full duration.
    fn move_ends(&mut self, handle: Handle, by: Option<Id>, moved: impl Fn(Time, Time) -> Time) {
        let Some(mut instance) =
            self.instance(handle).filter(|it| !it.timing.ends.is_empty()).cloned()
        else {
            return;
        };
        let (owner, stacks) = (instance.owner, instance.stacks);
        self.catch_up(&mut instance);
        let Timing { clock, duration, .. } = instance.timing;
        for end in &mut instance.timing.ends {
            *end = self.reading(clock) + moved(self.left(clock, *end), duration);
        }
        let has_lost = instance.stacks < stacks;
        *self.instance_mut(handle) = instance;
        if has_lost { self.lost_stacks(handle, by) } else { self.settle(owner, by) }
    }

    pub(super) fn refresh(&mut self, handle: Handle, by: Option<Id>) {
        self.move_ends(handle, by, |_, duration| duration);
    }

    pub(super) fn extend(&mut self, handle: Handle, amount: Time, by: Option<Id>) {
        self.move_ends(handle, by, |left, _| (left + amount).max(Time::ZERO));
    }

    pub(super) fn pulse(&mut self, handle: Handle, number: u32, pulse: Pulse) {
        let instance = self.instance_mut(handle).clone();
        if instance.on {
            let detail = format!("{} {number}", instance.effect);
            self.raise(EventKind::Pulse, Some(instance.owner), instance.source, detail);
            self.read_members(handle);
            self.run_list(
                &instance.def.on_pulse,
                Frame { pulse: Some(pulse), payload: pulse.payload, ..instance.frame() },
            );
        }
    }

    /// Takes the pulse that is the instance's next due boundary, if that is one.
    fn take_pulse(&self, instance: &mut Instance) -> Option<Pulse> {
        if let Some(owed) = instance.timing.owed.pop_front() {
            return Some(owed);
        }
        let (time, boundary) = self.due_boundary(&instance.timing)?;
        let is_last = boundary == Boundary::End && !instance.clone().shed_stacks();
        let timing = &mut instance.timing;
        if boundary == Boundary::Pulse {
            return Some(timing.earn());
        }
        let on_one_clock = timing.clock == timing.period_clock;
        let end =
            if on_one_clock { timing.ends[0] } else { self.reading_at(timing.period_clock, time) };
        let is_wanted = is_last && instance.def.partial_pulse && instance.on;
        let part = timing.unpaid(end).filter(|&part| is_wanted && part > Time::ZERO)?;
        (timing.paid, timing.paid_in_part) = (end, true);
        Some(Pulse { share: Some((part, timing.period)), is_partial: true, ..Pulse::default() })
    }

    /// Handles a due instance's boundaries in time order. Skipped pulses do not count towards the cap.
    pub(super) fn run_instance(&mut self, handle: Handle) {
        let mut pulses = 0;
        while let Some(instance) = self.instance(handle)
            && self.is_due(instance)
            && !self.woken.contains(&handle)
            && !self.unspecified
        {
            let mut instance = instance.clone();
            let Some(pulse) = self.take_pulse(&mut instance) else {
                self.step(|model| model.reach_end(handle));
                continue;
            };
            pulses += usize::from(instance.on);
            if pulses > PULSES_PER_PASS {
                self.coverage.insert("backlog");
                return;
            }
            instance.timing.pulses_done += 1;
            let number = instance.timing.pulses_done;
            *self.instance_mut(handle) = instance;
            self.step(|model| model.pulse(handle, number, pulse));
        }
    }

    fn reach_end(&mut self, handle: Handle) {
        if self.instance_mut(handle).shed_stacks() {
            self.lost_stacks(handle, None);
        } else {
            self.remove(handle, "expired", None);
        }
    }
}

/// The time left after a reapplication.
fn renewed(policy: DurationPolicy, duration: Time, left: Time) -> Time {
    let grace = Time::from_flicks(((i128::from(duration.flicks()) * 3 + 5) / 10) as i64);
    match policy {
        DurationPolicy::Extend => left + duration,
        DurationPolicy::Pandemic => left.max(duration + left.min(grace)),
        DurationPolicy::Keep => left,
        DurationPolicy::Longest => left.max(duration),
        DurationPolicy::Refresh | DurationPolicy::Replace => duration,
    }
}
