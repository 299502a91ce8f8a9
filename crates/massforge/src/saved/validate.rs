//! The checks on a record that need no rules. Gameplay relies on all of them.

use super::error::{Flaw, ensure};
use super::lexicon::Lexicon;
use super::record::{Party, Record, SavedAbility, SavedCast, SavedEffect, SavedFlow, Timer};
use crate::number::Number;
use crate::symbols::Symbols;
use crate::time::Time;

/// What holds a record, which decides how it may refer to other entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Snapshot,
    World,
}

impl<N> Record<N> {
    pub(crate) fn validate(
        &self,
        names: impl Lexicon<Name = N>,
        holder: Holder,
    ) -> Result<(), Flaw> {
        let at = |kind: &str, name: &N, checked: Result<(), Flaw>| {
            checked.map_err(|flaw| flaw.within(format_args!("{kind} `{}`", names.text(name))))
        };
        for (tag, _) in self.tags.iter() {
            Symbols::check(names.text(tag)).map_err(|error| Flaw::new(error).within("tags"))?;
        }
        for (name, ability) in self.abilities.iter() {
            at("ability", name, ability.validate())?;
        }
        for (name, cooldown) in self.cooldown_groups.iter() {
            at("cooldown group", name, cooldown.validate_running())?;
        }
        for (name, flow) in self.regeneration.iter() {
            at("regeneration of", name, flow.validate())?;
        }
        for effect in &self.effects {
            at("effect", &effect.effect, effect.validate(holder))?;
        }
        self.cast.iter().try_for_each(|cast| at("cast of", &cast.ability, cast.validate(holder)))
    }
}

impl Timer {
    fn validate_running(self) -> Result<(), Flaw> {
        ensure(
            self.remaining > Time::ZERO && self.total > Time::ZERO,
            "a running timer's `remaining` and `total` must be above 0",
        )
    }
}

impl SavedAbility {
    fn validate(self) -> Result<(), Flaw> {
        self.cooldown.map_or(Ok(()), Timer::validate_running)?;
        let Some(charges) = self.charges else { return Ok(()) };
        charges.recharge.validate_running()?;
        ensure(charges.recharge.total >= Time::SHORTEST, "a recharge must take at least 1ms")
    }
}

impl SavedFlow {
    fn validate(self) -> Result<(), Flaw> {
        match self {
            Self::Interval { length, elapsed } => {
                ensure(length >= Time::SHORTEST, "an interval must be at least 1ms")?;
                ensure(
                    (Time::ZERO..length).contains(&elapsed),
                    "`elapsed` must lie within the interval",
                )
            }
            Self::Continuous { remainder } => ensure(
                remainder.unsigned_abs() < Time::FLICKS_PER_SECOND.unsigned_abs(),
                "`remainder` must be less than a second's flicks",
            ),
        }
    }
}

impl<N> SavedEffect<N> {
    fn validate(&self, holder: Holder) -> Result<(), Flaw> {
        let Self { stacks, duration, pulse, ref stack_timers, .. } = *self;
        ensure(stacks >= 1, "`stacks` must be at least 1")?;
        let known = match self.source {
            Party::Nobody | Party::Itself => true,
            Party::Entity(_) => holder == Holder::World,
            Party::Outside(_) => false,
        };
        ensure(known, "this kind of save cannot have that `source`")?;
        ensure(
            duration.is_none_or(|timer| timer.total >= Time::SHORTEST),
            "a duration must be at least 1ms",
        )?;
        ensure(
            pulse.is_none_or(|pulse| pulse.period >= Time::SHORTEST),
            "a period must be at least 1ms",
        )?;
        if let Some(&first) = stack_timers.iter().min() {
            ensure(
                stack_timers.len() == stacks as usize,
                "`stack_timers` must have one timer for each stack",
            )?;
            let agrees = duration.is_some_and(|timer| timer.remaining == first);
            ensure(
                agrees,
                "the duration's `remaining` must be the shortest of the `stack_timers`",
            )?;
        }
        ensure(self.shield.is_none_or(|left| left >= Number::ZERO), "a shield cannot be negative")?;
        ensure(
            self.triggers.iter().all(|trigger| trigger.1 >= Time::ZERO),
            "a trigger's cooldown cannot be negative",
        )
    }
}

impl<N> SavedCast<N> {
    fn validate(&self, holder: Holder) -> Result<(), Flaw> {
        let Self { cast, channel, cast_ends, pulses, pulses_done, .. } = *self;
        let known = match self.target {
            Party::Nobody | Party::Itself => true,
            Party::Entity(_) => holder == Holder::World,
            Party::Outside(_) => holder == Holder::Snapshot,
        };
        ensure(known, "this kind of save cannot have that `target`")?;
        ensure(cast >= Time::ZERO, "`cast` cannot be negative")?;
        let has_channel = self.channelling || channel != Time::ZERO || pulses > 0;
        let shortest = Time::SHORTEST.times(pulses.max(1).into());
        ensure(
            !has_channel || channel >= shortest,
            "a channel must last at least 1ms for each pulse",
        )?;
        ensure(pulses_done <= pulses, "`pulses_done` cannot be above `pulses`")?;
        if self.channelling {
            ensure(
                self.committed && cast_ends <= Time::ZERO,
                "a channel needs a cast that has ended and is committed",
            )
        } else {
            ensure(
                cast > Time::ZERO && cast_ends <= cast,
                "`cast` must be above 0, and no less than `cast_ends`",
            )?;
            ensure(pulses_done == 0, "no pulse can be done before the channel")
        }
    }
}
