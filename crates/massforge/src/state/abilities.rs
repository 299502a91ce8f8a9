//! Grants, cooldowns and charges. They are deadlines that reads compare with the clock, so time
//! passes over them for free.

use crate::handles::Row;
use crate::ids::{AbilityId, CooldownGroupId};
use crate::store::{Keyed, SortedLists, flat_fields};
use crate::time::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cooldown {
    pub(crate) ends: Time,
    /// The full length, as last evaluated.
    pub(crate) span: Time,
}

impl Cooldown {
    pub(crate) fn starting(now: Time, span: Time) -> Self {
        Self { ends: now.after(span), span }
    }

    /// Itself while it runs, and the default once it is over.
    pub(crate) fn at(self, now: Time) -> Self {
        if self.ends > now { self } else { Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AbilityState {
    pub(crate) ability: AbilityId,
    /// By the template or a `grant`. What instances grant is not recorded here.
    pub(crate) granted: bool,
    /// The charges that are missing.
    pub(crate) spent: u32,
    pub(crate) cooldown: Cooldown,
    /// Of the next charge, if one is missing. Its span is then at least 1 ms.
    pub(crate) recharge: Cooldown,
}

impl AbilityState {
    pub(crate) fn unused(ability: AbilityId) -> Self {
        let idle = Cooldown::default();
        Self { ability, granted: false, spent: 0, cooldown: idle, recharge: idle }
    }

    /// The charges that are still missing at `now`, and the wait for the next.
    #[inline]
    pub(crate) fn charges_at(&self, now: Time) -> (u32, Cooldown) {
        let Cooldown { ends, span } = self.recharge;
        if self.spent == 0 {
            return (0, Cooldown::default());
        }
        let returned = if ends > now { 0 } else { (now - ends).flicks() / span.flicks() + 1 };
        if returned >= self.spent.into() {
            return (0, Cooldown::default());
        }
        (self.spent - returned as u32, Cooldown { ends: ends.after(span.times(returned)), span })
    }

    /// The state with every charge that is due by `now` returned.
    pub(crate) fn at(self, now: Time) -> Self {
        let (spent, recharge) = self.charges_at(now);
        Self { spent, cooldown: self.cooldown.at(now), recharge, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupState {
    pub(crate) group: CooldownGroupId,
    pub(crate) cooldown: Cooldown,
}

/// Each entity's states are in ID order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Abilities {
    states: SortedLists<AbilityState>,
    groups: SortedLists<GroupState>,
}

flat_fields!(Abilities { states, groups });

impl Keyed for AbilityState {
    fn key(&self) -> u32 {
        self.ability.0.into()
    }
}

impl Keyed for GroupState {
    fn key(&self) -> u32 {
        self.group.0.into()
    }
}

impl Abilities {
    /// The entity's abilities that differ from unused at `now`.
    pub(crate) fn of(&self, row: Row, now: Time) -> impl Iterator<Item = AbilityState> {
        let states = self.states.of(row.index()).iter().map(move |state| state.at(now));
        states.filter(|state| *state != AbilityState::unused(state.ability))
    }

    /// Every entity's abilities as they were last changed.
    #[inline]
    pub(crate) fn by_row(&self) -> impl Iterator<Item = (Row, &[AbilityState])> {
        (0..).map(Row).zip(self.states.by_row())
    }

    /// The state as it was last changed, if it ever was.
    #[inline]
    pub(crate) fn stored(&self, row: Row, ability: AbilityId) -> Option<&AbilityState> {
        self.states.find(row.index(), ability.0.into())
    }

    #[inline]
    pub(crate) fn get(&self, row: Row, ability: AbilityId, now: Time) -> AbilityState {
        self.stored(row, ability).map_or(AbilityState::unused(ability), |state| state.at(now))
    }

    /// The state, brought up to `now`, to change.
    #[inline]
    pub(crate) fn get_mut(&mut self, row: Row, ability: AbilityId, now: Time) -> &mut AbilityState {
        let state = self.states.find_or_insert(row.index(), AbilityState::unused(ability));
        *state = state.at(now);
        state
    }

    /// The entity's groups that are on cooldown.
    pub(crate) fn groups_of(
        &self,
        row: Row,
        now: Time,
    ) -> impl Iterator<Item = (CooldownGroupId, Cooldown)> {
        let groups = self.groups.of(row.index()).iter().map(|state| (state.group, state.cooldown));
        groups.filter(move |(_, cooldown)| cooldown.ends > now)
    }

    #[inline]
    pub(crate) fn group(&self, row: Row, group: CooldownGroupId, now: Time) -> Cooldown {
        let found = self.groups.find(row.index(), group.0.into());
        found.map(|state| state.cooldown.at(now)).unwrap_or_default()
    }

    /// Every entity's group cooldowns, running or over.
    #[inline]
    pub(crate) fn groups_by_row(&self) -> impl Iterator<Item = (Row, &[GroupState])> {
        (0..).map(Row).zip(self.groups.by_row())
    }

    #[inline]
    pub(crate) fn set_group(&mut self, row: Row, group: CooldownGroupId, cooldown: Cooldown) {
        let new = GroupState { group, cooldown };
        *self.groups.find_or_insert(row.index(), new) = new;
    }

    pub(crate) fn clear(&mut self, row: Row) {
        self.states.clear(row.index());
        self.groups.clear(row.index());
    }
}
