//! Grants, cooldowns and charges, and the cooldowns of groups.

use std::hint::select_unpredictable;

use super::common::Timer;
use super::context::{Capture, Install};
use super::mix::Mix;
use crate::save::codec::{Map, Name, record};
use crate::save::error::{Flaw, ensure};
use crate::state::{AbilityState, Cooldown};
use crate::time::{ClockTime, Time};
use crate::view::View;

record! {
    #[derive(Copy)]
    struct AbilityRecord {
        /// Other than by an effect.
        0 granted?: bool,
        1 cooldown?: Option<Timer>,
        /// `None` when they are full.
        2 charges?: Option<ChargesRecord>,
    }

    #[derive(Copy)]
    struct ChargesRecord {
        0 stored: u32,
        1 recharge: Timer,
    }
}

pub(super) type Abilities = Map<Name, AbilityRecord>;
pub(super) type Groups = Map<Name, Timer>;

impl Timer {
    fn of(Cooldown { ends, span }: Cooldown, now: ClockTime) -> Self {
        Self { remaining: ends - now, total: span }
    }

    fn cooldown(self, now: ClockTime) -> Cooldown {
        Cooldown { ends: now.after(self.remaining), span: self.total }
    }
}

#[inline]
pub(super) fn capture(abilities: &mut Abilities, groups: &mut Groups, from: &mut Capture) {
    let (view, row) = (from.view, from.row);
    let records = view.abilities(row).map(|state| {
        let AbilityState { ability, granted, spent, cooldown, recharge } = state;
        let now = view.cooldown_reading(row, ability);
        let charges = (spent > 0).then(|| ChargesRecord {
            stored: view.charges(row, ability),
            recharge: Timer::of(recharge, now),
        });
        let cooldown = (cooldown.ends > now).then(|| Timer::of(cooldown, now));
        (ability, AbilityRecord { granted, cooldown, charges })
    });
    from.by_definition(abilities, &view.rules.abilities, records);
    let timers = view
        .groups(row)
        .map(|(group, cooldown)| (group, Timer::of(cooldown, view.group_reading(row, group))));
    from.by_definition(groups, &view.rules.groups, timers);
}

impl AbilityRecord {
    pub(super) fn validate(self) -> Result<(), Flaw> {
        self.cooldown.map_or(Ok(()), Timer::validate_running)?;
        let Some(charges) = self.charges else { return Ok(()) };
        charges.recharge.validate_running()?;
        ensure(charges.recharge.total >= Time::SHORTEST, "a recharge must take at least 1ms")
    }
}

/// Leaves out those that the rules lack.
#[inline]
pub(super) fn install(abilities: &Abilities, groups: &Groups, into: &mut Install) {
    let (rules, row) = (into.run.rules, into.row);
    for &(name, AbilityRecord { granted, cooldown, charges }) in abilities.iter() {
        let Some(ability) = into.names.find(name) else { continue };
        let now = into.run.view().cooldown_reading(row, ability);
        let full = rules.abilities[ability].charges.as_ref().map_or(0, |charges| charges.count);
        let charges = charges.filter(|charges| charges.stored < full);
        *into.run.state.abilities.get_mut(row, ability, now) = AbilityState {
            ability,
            granted,
            spent: charges.map_or(0, |charges| full - charges.stored),
            cooldown: cooldown.map(|timer| timer.cooldown(now)).unwrap_or_default(),
            recharge: charges.map(|charges| charges.recharge.cooldown(now)).unwrap_or_default(),
        };
    }
    for &(name, timer) in groups.iter() {
        let Some(group) = into.names.find(name) else { continue };
        let now = into.run.view().group_reading(row, group);
        into.run.state.abilities.set_group(row, group, timer.cooldown(now));
    }
}

/// Whether a cooldown runs is a coin toss in a fight, so nothing here branches on that.
#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let (abilities, now) = (&view.state.abilities, ClockTime::of_world(view.now()));
    let mut total = 0_u64;
    for (row, groups) in abilities.groups_by_row() {
        for state in groups {
            let Cooldown { ends, span } = state.cooldown;
            let mix = Mix::new(row.0, !u32::from(state.group.0)).times(ends.in_world(), span);
            total = total.wrapping_add(select_unpredictable(ends > now, mix.end(), 0));
        }
    }
    for (row, states) in abilities.by_row() {
        for state in states {
            let AbilityState {
                ability,
                granted,
                cooldown: Cooldown { ends, span },
                spent: _,
                recharge: _,
            } = *state;
            let while_running = |time| select_unpredictable(ends > now, time, Time::ZERO);
            let mix = Mix::new(row.0, u32::from(ability.0) << 1 | u32::from(granted))
                .times(while_running(ends.in_world()), while_running(span));
            total = total.wrapping_add(select_unpredictable(granted | (ends > now), mix.end(), 0));
            if let (spent @ 1.., Cooldown { ends, span }) = state.charges_at(now) {
                total = total.wrapping_add(mix.word(spent).times(ends.in_world(), span).end());
            }
        }
    }
    total
}
