//! Setting and changing when an instance pulses and runs out.

use std::iter::repeat_n;

use smallvec::SmallVec;

use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::number::divide_rounding;
use crate::rules::{DurationPolicy, EffectDef, ExpiryPolicy, Lifetime, PeriodPolicy, Rhythm};
use crate::state::{Debt, Instance, InstanceSlot};
use crate::time::{ClockTime, Time};

/// The most runs of stacks whose earned pulses are told apart. Later pulses have the stacks of the last.
const DEBTS: u32 = 1024;

fn count(pulses: i64) -> u32 {
    u32::try_from(pulses).unwrap_or(u32::MAX)
}

/// The time left after a reapplication.
fn renewed(policy: DurationPolicy, duration: Time, left: Time) -> Time {
    match policy {
        DurationPolicy::Refresh | DurationPolicy::Replace => duration,
        DurationPolicy::Extend => left + duration,
        DurationPolicy::Keep => left,
        DurationPolicy::Longest => left.max(duration),
        DurationPolicy::Pandemic => {
            let allowance = divide_rounding(i128::from(duration.flicks()) * 3, 10);
            left.max(duration + left.min(Time::from_flicks(allowance)))
        }
    }
}

/// Setting.
impl Run<'_> {
    /// Evaluates and stores the duration and the period. Each is `None` if the effect has none.
    pub(crate) fn evaluate_timing(
        &mut self,
        slot: InstanceSlot,
        def: &EffectDef,
    ) -> (Option<Time>, Option<Time>) {
        let frame = self.view().instance_frame(slot);
        let duration = match &def.lifetime {
            Lifetime::Finite(formula) => Some(self.eval_time(formula, &frame).max(Time::SHORTEST)),
            Lifetime::Instant | Lifetime::Infinite => None,
        };
        let period = match &def.rhythm {
            Rhythm::None => None,
            Rhythm::Period(formula) => Some(self.eval_time(formula, &frame)),
            Rhythm::Pulses(count) => {
                duration.map(|all| Time::from_flicks(all.flicks() / i64::from(*count)))
            }
        };
        let period = period.map(|period| period.max(Time::SHORTEST));
        self.state.instances.extras_mut(slot).duration = duration.unwrap_or_default();
        self.state.instances[slot].period = period.unwrap_or_default();
        (duration, period)
    }

    pub(crate) fn start_timing(&mut self, slot: InstanceSlot, def: &EffectDef) {
        let (duration, period) = self.evaluate_timing(slot, def);
        let [now, period_now] = self.view().readings(slot);
        let instance = &mut self.state.instances[slot];
        instance.next_pulse = period.map_or(ClockTime::NEVER, |period| period_now.after(period));
        instance.expires = duration.map_or(ClockTime::NEVER, |duration| now.after(duration));
        if duration.is_some() && def.stacking.expiry == ExpiryPolicy::Each {
            let timers = repeat_n(instance.expires, instance.stacks() as usize);
            self.state.instances.shift_timers(slot, 0, timers);
        }
    }

    /// Gives a new instance the time that another has left. With fewer stacks, it has the newest timers.
    pub(crate) fn copy_time_left(&mut self, original: InstanceSlot, slot: InstanceSlot) {
        let ([then, _], [now, _]) = (self.view().readings(original), self.view().readings(slot));
        let (instances, moved) =
            (&mut self.state.instances, |end: ClockTime| now.after(end.left_at(then)));
        let (stacks, timers) = (instances[slot].stacks() as usize, instances.timers(original));
        if !timers.is_empty() {
            let newest =
                SmallVec::<[_; 8]>::from_slice(&timers[timers.len().saturating_sub(stacks)..]);
            instances.shift_timers(slot, stacks, newest.into_iter().map(moved));
        } else if instances[slot].expires != ClockTime::NEVER {
            instances[slot].expires = moved(instances[original].expires);
        }
    }

    /// Adds stacks and runs the stacking policies, inside [`retime`](Self::retime). Returns whether the count rose.
    pub(crate) fn restart_timing(
        &mut self,
        slot: InstanceSlot,
        def: &EffectDef,
        offered: u32,
        limit: u32,
    ) -> bool {
        let (before, old_period) =
            (self.state.instances[slot].stacks(), self.state.instances[slot].period);
        let added = offered.min(limit.saturating_sub(before));
        self.state.instances.set_stacks(slot, before + added);
        let (duration, period) = self.evaluate_timing(slot, def);
        let [now, period_now] = self.view().readings(slot);
        let (rules, instances) = (self.rules, &mut self.state.instances);
        match (period, def.stacking.period) {
            (Some(period), PeriodPolicy::Reset) => {
                instances[slot].next_pulse = period_now.after(period);
                instances.take_prepaid(rules, slot);
            }
            // The next pulse stays, so a longer period reaches back over time that was paid for.
            (Some(period), PeriodPolicy::Keep) if def.partial_pulse => {
                instances.set_prepaid(
                    rules,
                    slot,
                    instances.prepaid(rules, slot) + period - old_period,
                );
            }
            _ => {}
        }
        match (duration, def.stacking.expiry) {
            (None, _) => {}
            (Some(duration), ExpiryPolicy::Each) => {
                // Each stack beyond the limit starts one of the oldest again, as the newest.
                let new = offered.min(before + added);
                let timers = repeat_n(now.after(duration), new as usize);
                instances.shift_timers(slot, (new - added) as usize, timers);
            }
            (Some(duration), _) => {
                let left = instances[slot].expires.left_at(now);
                instances[slot].expires = now.after(renewed(def.stacking.duration, duration, left));
            }
        }
        added > 0
    }

    pub(crate) fn refresh(&mut self, slot: InstanceSlot, attribution: Attribution) {
        let duration = self.state.instances.extras(slot).duration;
        self.move_expiry(slot, attribution, |_, now| now.after(duration));
    }

    pub(crate) fn extend(&mut self, slot: InstanceSlot, amount: Time, attribution: Attribution) {
        self.move_expiry(slot, attribution, |expires, now| expires.max(now).after(amount).max(now));
    }

    /// `new` takes an expiry and the reading of its clock.
    fn move_expiry(
        &mut self,
        slot: InstanceSlot,
        attribution: Attribution,
        new: impl Fn(ClockTime, ClockTime) -> ClockTime,
    ) {
        let instance = &self.state.instances[slot];
        if instance.expires == ClockTime::NEVER || instance.is_retired() {
            return;
        }
        let [now, _] = self.view().readings(slot);
        self.restack(slot, attribution, |run| {
            run.retime(slot, |run| run.state.instances.move_expiries(slot, |end| new(end, now)));
        });
    }

    /// Keeps an instance's time left, now that it runs on other clocks than those which read `before`.
    pub(crate) fn keep_time_left(&mut self, slot: InstanceSlot, before: [ClockTime; 2]) {
        let ([then, period_then], [now, period_now]) = (before, self.view().readings(slot));
        let instances = &mut self.state.instances;
        if instances[slot].next_pulse != ClockTime::NEVER {
            instances[slot].next_pulse = period_now.after(instances[slot].next_pulse - period_then);
        }
        if now != then {
            instances.move_expiries(slot, |end| now.after(end - then));
            let plan = self.rules.effect_plan(instances[slot].effect);
            for at in plan.born..plan.len {
                instances.set_time(slot, at, now.after(instances.time(slot, at) - then));
            }
        }
    }
}

/// Changing it without losing what has been earned.
impl Run<'_> {
    #[inline]
    pub(crate) fn reschedule(&mut self, slot: InstanceSlot) {
        let deadline = self.view().deadline(slot);
        self.state.instances.reschedule(slot, deadline, self.state.clock.now);
    }

    /// An instance that was due and still is keeps its entry, and with it its place in this pass.
    #[inline]
    pub(crate) fn reschedule_unless_waiting(&mut self, slot: InstanceSlot, was_due: bool) {
        let (deadline, now) = (self.view().deadline(slot), self.now());
        if !was_due || deadline > now {
            self.state.instances.reschedule(slot, deadline, now);
        }
    }

    /// Changes an instance's timing as of now, and reschedules it.
    pub(crate) fn retime<T>(
        &mut self,
        slot: InstanceSlot,
        change: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let was_due = self.earn_if_due(slot);
        if was_due {
            self.catch_up_overdue(slot);
        }
        let result = change(self);
        self.reschedule_unless_waiting(slot, was_due);
        result
    }

    /// Turns the pulses that a due instance has earned into debts. Returns whether it is due.
    #[inline]
    pub(crate) fn earn_if_due(&mut self, slot: InstanceSlot) -> bool {
        let is_due = self.view().deadline(slot) <= self.now();
        if is_due {
            self.earn(slot);
        }
        is_due
    }

    /// Follows the stacks through the expiries that have been reached, without dropping any.
    #[inline(never)]
    fn earn(&mut self, slot: InstanceSlot) {
        let [now, period_now] = self.view().readings(slot);
        let (instances, rules) = (&self.state.instances, self.rules);
        let (Instance { effect, expires, .. }, all) = (instances[slot], instances[slot].stacks());
        let mut timers = SmallVec::<[_; 8]>::from_slice(instances.timers(slot));
        timers.sort_unstable();
        let (expiry, duration) =
            (rules.effects[effect].stacking.expiry, instances.extras(slot).duration);
        let runs = if expiry == ExpiryPolicy::All { 1 } else { all.min(DEBTS) };
        for lost in 0..runs {
            let skipped = if lost + 1 == DEBTS { all - 1 } else { lost };
            let end = match expiry {
                _ if expires == ClockTime::NEVER => expires,
                ExpiryPolicy::Each => timers[skipped as usize],
                _ => expires.after(duration.times(skipped.into())),
            };
            let horizon =
                if end > now { period_now } else { self.view().horizon(slot, end).min(period_now) };
            let earned = self.state.instances[slot].pulses_by(horizon);
            if earned > 0 {
                let prepaid = self.pass_over(slot, earned);
                self.state
                    .instances
                    .add_debt(slot, Debt { pulses: count(earned), stacks: all - lost, prepaid });
            }
            if end > now {
                break;
            }
        }
    }

    /// Moves the grid on by some pulses, and returns what was prepaid of the first.
    #[inline]
    pub(crate) fn pass_over(&mut self, slot: InstanceSlot, pulses: i64) -> Time {
        let instance = &mut self.state.instances[slot];
        instance.next_pulse = instance.next_pulse.after(instance.period.times(pulses));
        self.state.instances.take_prepaid(self.rules, slot)
    }

    /// Drops the stacks that an overdue instance has outlived, but never the last, and the pulses that
    /// fell after its end.
    fn catch_up_overdue(&mut self, slot: InstanceSlot) {
        let [now, period_now] = self.view().readings(slot);
        let instances = &mut self.state.instances;
        let (Instance { effect, expires, .. }, stacks) =
            (instances[slot], instances[slot].stacks());
        if expires < now {
            match self.rules.effects[effect].stacking.expiry {
                ExpiryPolicy::All => {}
                ExpiryPolicy::One => {
                    let duration = instances.extras(slot).duration;
                    let outlived = ((now - expires).flicks() - 1) / duration.flicks() + 1;
                    let dropped = count(outlived).min(stacks - 1);
                    instances.set_stacks(slot, stacks - dropped);
                    instances[slot].expires = expires.after(duration.times(dropped.into()));
                }
                ExpiryPolicy::Each => {
                    let (end, past) = (instances.end(slot), now.before(Time::from_flicks(1)));
                    instances.expire_timers(slot, past, (end < now).then_some(end));
                }
            }
        }
        let unearned = instances[slot].pulses_by(period_now);
        if unearned > 0 {
            self.pass_over(slot, unearned);
        }
    }
}
