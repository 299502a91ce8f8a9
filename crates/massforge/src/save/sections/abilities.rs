//! Grants, cooldowns and charges, and the cooldowns of groups.

use std::hint::select_unpredictable;

use super::common::Timer;
use super::context::{Capture, Install};
use super::mix::Mix;
use crate::handles::Row;
use crate::ids::{AbilityId, CooldownGroupId};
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
        /// Where the number of charges is a formula, it is this that stays.
        2 spent?: Option<u32>,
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
            spent: view.rules.abilities[ability]
                .charges
                .as_ref()
                .and_then(|def| def.count_formula.as_ref())
                .map(|_| spent),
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

/// Leaves out those that the rules lack. The entity must be settled, for the number of its charges.
#[inline]
pub(super) fn install(abilities: &Abilities, groups: &Groups, into: &mut Install) {
    let (rules, row) = (into.run.rules, into.row);
    for &(name, AbilityRecord { granted, cooldown, charges }) in abilities.iter() {
        let Some(ability) = into.names.find(name) else { continue };
        let now = into.run.view().cooldown_reading(row, ability);
        let spent =
            charges.filter(|_| rules.abilities[ability].charges.is_some()).map_or(0, |charges| {
                charges.spent.unwrap_or_else(|| {
                    into.run.view().max_charges(row, ability).saturating_sub(charges.stored)
                })
            });
        let charges = charges.filter(|_| spent > 0);
        *into.run.state.abilities.get_mut(row, ability, now) = AbilityState {
            ability,
            granted,
            spent,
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

#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    if view.rules.clocks.len() == 0 {
        let now = ClockTime::of_world(view.now());
        return hash_with(&view.state.abilities, |_, _| now, |_, _| now);
    }
    hash_with(
        &view.state.abilities,
        |row, id| view.cooldown_reading(row, id),
        |row, id| view.group_reading(row, id),
    )
}

/// Whether a cooldown runs is a coin toss in a fight, so nothing here branches on that.
#[inline(always)]
fn hash_with(
    abilities: &crate::state::Abilities,
    cooldown_reading: impl Fn(Row, AbilityId) -> ClockTime,
    group_reading: impl Fn(Row, CooldownGroupId) -> ClockTime,
) -> u64 {
    let left = |ends: ClockTime, now: ClockTime| ends.flicks().wrapping_sub(now.flicks()) as u64;
    let mut total = 0_u64;
    for (row, groups) in abilities.groups_by_row() {
        for state in groups {
            let (Cooldown { ends, span }, now) = (state.cooldown, group_reading(row, state.group));
            let mix = Mix::new(row.0, !(state.group.index() as u32))
                .two(left(ends, now), span.flicks() as u64);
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
            let now = cooldown_reading(row, ability);
            let while_running = |word| select_unpredictable(ends > now, word, 0);
            let mix = Mix::new(row.0, (ability.index() as u32) << 1 | u32::from(granted))
                .two(while_running(left(ends, now)), while_running(span.flicks() as u64));
            total = total.wrapping_add(select_unpredictable(granted | (ends > now), mix.end(), 0));
            if let (spent @ 1.., Cooldown { ends, span }) = state.charges_at(now) {
                total = total
                    .wrapping_add(mix.word(spent).two(left(ends, now), span.flicks() as u64).end());
            }
        }
    }
    total
}
