//! Entities' clocks, and what runs on them: instances, cooldowns and casts.

use super::View;
use crate::handles::Row;
use crate::ids::{AbilityId, ClockId, CooldownGroupId};
use crate::number::Number;
use crate::rules::EffectClock;
use crate::state::{AbilityState, Cast, Cooldown, InstanceFlags, InstanceSlot, LocalClock, Phase};
use crate::time::{ClockTime, Time};

/// One entity's reading of a clock that the rules declare. `None` stands for the world's.
pub(crate) type ClockRef = Option<(Row, ClockId)>;

impl View<'_> {
    #[inline]
    pub(crate) fn clock(self, row: Row, clock: Option<ClockId>) -> LocalClock {
        clock.map_or(LocalClock::WORLD, |clock| self.declared_clock(row, clock))
    }

    #[inline(never)]
    fn declared_clock(self, row: Row, clock: ClockId) -> LocalClock {
        self.cells(row).clock(self.rules.clock_fields(clock))
    }

    /// What an entity's clock reads now.
    #[inline]
    pub(crate) fn reading(self, row: Row, clock: Option<ClockId>) -> ClockTime {
        match clock {
            None => ClockTime::of_world(self.now()),
            Some(_) => self.clock(row, clock).at(self.now()),
        }
    }

    /// The world time until a deadline on an entity's clock, which is very long if that stands still.
    #[inline]
    pub(crate) fn wait_for(self, row: Row, clock: Option<ClockId>, deadline: ClockTime) -> Time {
        match clock {
            None => deadline.left_at(ClockTime::of_world(self.now())),
            Some(_) => self.clock(row, clock).when(deadline).min(Time::LAST).left_at(self.now()),
        }
    }
}

/// Instances.
impl View<'_> {
    /// Whose clock one of an instance's two is.
    #[inline]
    fn resolve(self, slot: InstanceSlot, clock: EffectClock) -> ClockRef {
        let instance = &self.state.instances[slot];
        match clock.of_source {
            false => Some((instance.owner, clock.id?)),
            true if instance.flags.contains(InstanceFlags::BOUND) => {
                Some((instance.source().row, clock.id?))
            }
            true => Some((instance.owner, self.rules.default_clock?)),
        }
    }

    /// The clocks of its duration and of its pulses.
    #[inline]
    pub(crate) fn clock_refs(self, slot: InstanceSlot) -> [ClockRef; 2] {
        let def = &self.rules.effects[self.state.instances[slot].effect];
        [self.resolve(slot, def.clock), self.resolve(slot, def.period_clock)]
    }

    /// The copies of those that a mirror's instance has, if it runs on its source's.
    #[inline]
    fn lent_clocks(self, slot: InstanceSlot) -> Option<[LocalClock; 2]> {
        let are_lent = self.state.instances[slot].flags.contains(InstanceFlags::LENT_CLOCKS);
        are_lent.then(|| self.state.lent_clocks[&slot.index()])
    }

    pub(crate) fn instance_clocks(self, slot: InstanceSlot) -> [LocalClock; 2] {
        let read = |clock: ClockRef| {
            clock.map_or(LocalClock::WORLD, |(row, id)| self.clock(row, Some(id)))
        };
        self.lent_clocks(slot).unwrap_or_else(|| self.clock_refs(slot).map(read))
    }

    /// The latest reading of the pulses' clock at which a pulse still comes before an expiry.
    #[inline]
    pub(crate) fn horizon(self, slot: InstanceSlot, expiry: ClockTime) -> ClockTime {
        let [duration, period] =
            if self.is_clocked(slot) { self.clock_refs(slot) } else { [None; 2] };
        if duration == period {
            return expiry;
        }
        let [duration, period] = self.instance_clocks(slot);
        match duration.when(expiry) {
            Time::NEVER => ClockTime::NEVER,
            reached => period.at(reached),
        }
    }

    #[inline]
    fn is_clocked(self, slot: InstanceSlot) -> bool {
        self.state.instances[slot].flags.contains(InstanceFlags::CLOCKED)
    }

    /// What the clocks of its duration and of its pulses read now.
    #[inline(always)]
    pub(crate) fn readings(self, slot: InstanceSlot) -> [ClockTime; 2] {
        if !self.is_clocked(slot) {
            return [ClockTime::of_world(self.now()); 2];
        }
        self.clocked_readings(slot)
    }

    #[inline(never)]
    fn clocked_readings(self, slot: InstanceSlot) -> [ClockTime; 2] {
        if let Some(clocks) = self.lent_clocks(slot) {
            return clocks.map(|clock| clock.at(self.now()));
        }
        let [duration, period] = self.clock_refs(slot);
        let read = |clock: ClockRef| match clock {
            Some((row, id)) => self.cells(row).clock(self.rules.clock_fields(id)).at(self.now()),
            None => ClockTime::of_world(self.now()),
        };
        let reading = read(duration);
        [reading, if period == duration { reading } else { read(period) }]
    }

    /// Whether a whole pulse is due, with no expiry that could come before it.
    #[inline(always)]
    pub(crate) fn begins_with_whole_pulse(self, slot: InstanceSlot) -> bool {
        let instance = &self.state.instances[slot];
        instance.is_usual() && {
            let [now, period_now] = self.readings(slot);
            instance.next_pulse <= period_now && now < instance.expires
        }
    }

    /// When it next has work to do, in world time.
    #[inline(always)]
    pub(crate) fn deadline(self, slot: InstanceSlot) -> Time {
        let instance = &self.state.instances[slot];
        if instance.flags.contains(InstanceFlags::OWES) {
            Time::ZERO
        } else if self.is_clocked(slot) {
            self.clocked_deadline(slot)
        } else {
            instance.next_pulse.min(instance.expires).in_world()
        }
    }

    #[inline(never)]
    fn clocked_deadline(self, slot: InstanceSlot) -> Time {
        let (instance, [duration, period]) = (&self.state.instances[slot], self.clock_refs(slot));
        if let Some([duration, period]) = self.lent_clocks(slot) {
            return duration.when(instance.expires).min(period.when(instance.next_pulse));
        }
        let when = |clock: ClockRef, deadline: ClockTime| match clock {
            Some((row, id)) => self.cells(row).clock(self.rules.clock_fields(id)).when(deadline),
            None => deadline.in_world(),
        };
        if duration == period {
            return when(duration, instance.next_pulse.min(instance.expires));
        }
        when(period, instance.next_pulse).min(when(duration, instance.expires))
    }

    /// On its own clock. `None` if it is infinite.
    pub(crate) fn time_left(self, slot: InstanceSlot) -> Option<Time> {
        let (end, [now, _]) = (self.state.instances.end(slot), self.readings(slot));
        (end != ClockTime::NEVER).then(|| end.left_at(now))
    }

    /// The seconds left of the longest of some instances: 0 with none, and -1 if one is infinite.
    pub(crate) fn remaining(self, slots: impl IntoIterator<Item = InstanceSlot>) -> Number {
        match slots.into_iter().map(|slot| self.time_left(slot).unwrap_or(Time::NEVER)).max() {
            Some(Time::NEVER) => -Number::ONE,
            left => left.unwrap_or_default().as_secs_number(),
        }
    }

    /// The whole pulses still to come in its present duration, as if both its clocks had rate 1.
    /// `None` if it is infinite.
    pub(crate) fn pulses_left(self, slot: InstanceSlot) -> Option<i64> {
        let instances = &self.state.instances;
        let end = Some(instances.end(slot)).filter(|&end| end != ClockTime::NEVER)?;
        let [now, period_now] = self.readings(slot);
        let on_grid = instances[slot].pulses_by(period_now.after(end - now));
        Some(on_grid.saturating_add(instances.owed(slot).into()))
    }
}

/// Cooldowns and charges.
impl View<'_> {
    /// What the clock of an ability's cooldown reads now.
    #[inline]
    pub(crate) fn cooldown_reading(self, row: Row, ability: AbilityId) -> ClockTime {
        self.reading(row, self.rules.abilities[ability].cooldown_clock)
    }

    /// An ability's state as of now.
    #[inline]
    pub(crate) fn ability(self, row: Row, ability: AbilityId) -> AbilityState {
        let stored = self.state.abilities.stored(row, ability);
        stored
            .map_or(AbilityState::unused(ability), |it| it.at(self.cooldown_reading(row, ability)))
    }

    /// The entity's abilities that differ from unused now, in ID order.
    pub(crate) fn abilities(self, row: Row) -> impl Iterator<Item = AbilityState> {
        let states = self.state.abilities.of(row).iter();
        let states = states.map(move |state| state.at(self.cooldown_reading(row, state.ability)));
        states.filter(|state| *state != AbilityState::unused(state.ability))
    }

    #[inline]
    pub(crate) fn group_reading(self, row: Row, group: CooldownGroupId) -> ClockTime {
        self.reading(row, self.rules.groups[group].clock)
    }

    /// A group's cooldown, which is the default unless it is running.
    #[inline]
    pub(crate) fn group(self, row: Row, group: CooldownGroupId) -> Cooldown {
        self.state.abilities.group(row, group).at(self.group_reading(row, group))
    }

    /// The entity's groups that are on cooldown, in ID order.
    pub(crate) fn groups(self, row: Row) -> impl Iterator<Item = (CooldownGroupId, Cooldown)> {
        let groups = self.state.abilities.groups_of(row).iter().map(|it| (it.group, it.cooldown));
        groups.filter(move |(group, cooldown)| cooldown.ends > self.group_reading(row, *group))
    }

    /// How many charges the entity has of an ability when none is spent.
    pub(crate) fn max_charges(self, row: Row, ability: AbilityId) -> u32 {
        let charges = self.rules.abilities[ability].charges.as_ref();
        charges.map_or(0, |it| self.standing_count(row, it.count_formula.as_ref(), it.count))
    }

    pub(crate) fn charges(self, row: Row, ability: AbilityId) -> u32 {
        self.max_charges(row, ability).saturating_sub(self.ability(row, ability).spent)
    }

    /// An ability's cooldown, or the wait for a charge if none is left and that ends later.
    #[inline]
    pub(crate) fn own_wait(self, row: Row, ability: AbilityId) -> Cooldown {
        let AbilityState { spent, cooldown, recharge, .. } = self.ability(row, ability);
        let overdrawn =
            (spent > 0).then(|| spent.checked_sub(self.max_charges(row, ability))).flatten();
        let charge = overdrawn.map(|overdrawn| {
            let later = recharge.span.times(overdrawn.into());
            Cooldown { ends: recharge.ends.after(later), span: recharge.span + later }
        });
        charge.filter(|charge| charge.ends > cooldown.ends).unwrap_or(cooldown)
    }
}

/// Casts.
impl<'a> View<'a> {
    #[inline]
    pub(crate) fn cast_of(self, row: Row) -> Option<&'a Cast> {
        self.state.casts.of(row).map(|slot| &self.state.casts[slot])
    }

    #[inline]
    pub(crate) fn cast_reading(self, cast: &Cast) -> ClockTime {
        self.reading(cast.caster, self.rules.abilities[cast.ability].cast_clock)
    }

    /// When a cast next has work to do, in world time.
    #[inline]
    pub(crate) fn cast_deadline(self, cast: &Cast) -> Time {
        match self.rules.abilities[cast.ability].cast_clock {
            None => cast.deadline().in_world(),
            clock => self.clock(cast.caster, clock).when(cast.deadline()),
        }
    }

    /// The time left in the present phase, on the cast's clock.
    pub(crate) fn phase_left(self, cast: &Cast) -> Time {
        cast.phase_ends().left_at(self.cast_reading(cast))
    }

    /// The time since the use under way was activated.
    pub(crate) fn cast_elapsed(self, row: Row) -> Time {
        let finishing = self.state.casts.finishing(row);
        let running = |cast: &Cast| self.cast_reading(cast).min(cast.phase_ends()) - cast.began;
        finishing.or_else(|| self.cast_of(row).map(running)).unwrap_or_default()
    }

    /// The channel's full length while it is under way.
    pub(crate) fn channelling(self, row: Row) -> Time {
        let channel = self.cast_of(row).filter(|cast| cast.phase == Phase::Channelling);
        channel.map_or(Time::ZERO, |cast| cast.channel)
    }
}
