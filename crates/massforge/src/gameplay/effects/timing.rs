//! Setting and changing when an instance pulses and runs out.

use std::iter::repeat_n;

use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::rules::{DurationPolicy, EffectDef, ExpiryPolicy, Lifetime, PeriodPolicy, Rhythm};
use crate::state::{Instance, InstanceSlot};
use crate::time::Time;

impl Instance {
    /// How many pulses of the present grid fall by `time`.
    pub(crate) fn pulses_by(&self, time: Time) -> i64 {
        if self.next_pulse > time {
            0
        } else {
            (time - self.next_pulse).flicks() / self.period.flicks() + 1
        }
    }

    pub(crate) fn pass_over(&mut self, pulses: i64) {
        if pulses > 0 {
            self.next_pulse = self.next_pulse.after(self.period.times(pulses));
        }
    }
}

fn count(pulses: i64) -> u32 {
    u32::try_from(pulses).unwrap_or(u32::MAX)
}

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
        let now = self.now();
        let instance = &mut self.state.instances[slot];
        instance.next_pulse = period.map_or(Time::NEVER, |period| now.after(period));
        instance.expires = duration.map_or(Time::NEVER, |duration| now.after(duration));
        if duration.is_some() && def.stacking.expiry == ExpiryPolicy::Each {
            let timers = repeat_n(instance.expires, instance.stacks() as usize);
            self.state.instances.shift_timers(slot, 0, timers);
        }
    }

    /// Adds stacks and runs the stacking policies. Returns whether the count rose.
    pub(crate) fn restart_timing(
        &mut self,
        slot: InstanceSlot,
        def: &EffectDef,
        stacks: u32,
    ) -> bool {
        let now = self.now();
        self.retime(slot, |run| {
            let before = run.state.instances[slot].stacks();
            let added = stacks.min(def.stacking.limit.saturating_sub(before));
            run.state.instances.set_stacks(slot, before + added);
            let (duration, period) = run.evaluate_timing(slot, def);
            let instances = &mut run.state.instances;
            if let (Some(period), PeriodPolicy::Reset) = (period, def.stacking.period) {
                instances[slot].next_pulse = now.after(period);
            }
            match (duration, def.stacking.expiry) {
                (None, _) => {}
                (Some(duration), ExpiryPolicy::Each) => {
                    // At the limit, the oldest stack starts again as the newest.
                    let timers = repeat_n(now.after(duration), added.max(1) as usize);
                    instances.shift_timers(slot, usize::from(added == 0), timers);
                }
                (Some(duration), _) => {
                    let left = instances[slot].expires.left_at(now);
                    instances[slot].expires =
                        now.after(renewed(def.stacking.duration, duration, left));
                }
            }
            added > 0
        })
    }

    pub(crate) fn refresh(&mut self, slot: InstanceSlot, attribution: Attribution) {
        let restarted = self.now().after(self.state.instances.extras(slot).duration);
        self.move_expiry(slot, attribution, |_| restarted);
    }

    pub(crate) fn extend(&mut self, slot: InstanceSlot, amount: Time, attribution: Attribution) {
        let now = self.now();
        self.move_expiry(slot, attribution, |expires| expires.max(now).after(amount).max(now));
    }

    fn move_expiry(
        &mut self,
        slot: InstanceSlot,
        attribution: Attribution,
        new: impl Fn(Time) -> Time,
    ) {
        let instance = &self.state.instances[slot];
        if instance.expires == Time::NEVER || instance.is_retired() {
            return;
        }
        self.restack(slot, attribution, |run| {
            run.retime(slot, |run| {
                let instances = &mut run.state.instances;
                if instances.timers(slot).is_empty() {
                    instances[slot].expires = new(instances[slot].expires);
                } else {
                    instances.move_timers(slot, new);
                }
            });
        });
    }

    /// Changes an instance's timing without losing what it has earned, and reschedules it.
    pub(crate) fn retime<T>(
        &mut self,
        slot: InstanceSlot,
        change: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let now = self.now();
        let was_due = self.state.instances[slot].deadline() <= now;
        if was_due {
            self.bank(slot);
        }
        let result = change(self);
        self.reschedule_unless_waiting(slot, was_due);
        result
    }

    /// An instance that was due and still is keeps its entry, and with it its place in this pass.
    pub(crate) fn reschedule_unless_waiting(&mut self, slot: InstanceSlot, was_due: bool) {
        let now = self.now();
        if !was_due || self.state.instances[slot].deadline() > now {
            self.state.instances.reschedule(slot, now);
        }
    }

    /// Turns an overdue instance's earned pulses into a debt, and drops the stacks that it has outlived,
    /// but never the last.
    fn bank(&mut self, slot: InstanceSlot) {
        let (now, instances) = (self.state.clock.now, &mut self.state.instances);
        let extras = instances.extras(slot);
        let (Instance { effect, expires, .. }, stacks) =
            (instances[slot], instances[slot].stacks());
        if expires < now {
            match self.rules.effects[effect].stacking.expiry {
                ExpiryPolicy::All => {}
                ExpiryPolicy::One => {
                    let outlived = ((now - expires).flicks() - 1) / extras.duration.flicks() + 1;
                    let dropped = count(outlived).min(stacks - 1);
                    instances.set_stacks(slot, stacks - dropped);
                    instances[slot].expires = expires.after(extras.duration.times(dropped.into()));
                }
                ExpiryPolicy::Each => {
                    let end = instances.end(slot);
                    instances.expire_timers(
                        slot,
                        now - Time::from_flicks(1),
                        (end < now).then_some(end),
                    );
                }
            }
        }
        let earned = instances[slot].pulses_by(now.min(instances.end(slot)));
        let passed = instances[slot].pulses_by(now);
        instances[slot].pass_over(passed);
        instances.set_owed(slot, instances.owed(slot).saturating_add(count(earned)));
    }
}

/// The time left after a reapplication.
fn renewed(policy: DurationPolicy, duration: Time, left: Time) -> Time {
    match policy {
        DurationPolicy::Refresh | DurationPolicy::Replace => duration,
        DurationPolicy::Extend => left + duration,
        DurationPolicy::Keep => left,
        DurationPolicy::Pandemic => {
            let allowance = crate::number::divide_rounding(i128::from(duration.flicks()) * 3, 10);
            left.max(duration + left.min(Time::from_flicks(allowance)))
        }
    }
}
