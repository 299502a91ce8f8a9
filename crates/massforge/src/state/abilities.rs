//! Grants, cooldowns and charges. They are deadlines that reads compare with the clock, so time
//! passes over them for free.

use crate::handles::Row;
use crate::ids::{AbilityId, CooldownGroupId};
use crate::store::{Column, List, Lists, flat_fields};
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

/// It knows its entity, in what would be padding, so that all can be scanned without their lists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupState {
    pub(crate) row: Row,
    pub(crate) group: CooldownGroupId,
    pub(crate) cooldown: Cooldown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Abilities {
    heads: Column<List<AbilityState>>,
    states: Lists<AbilityState>,
    group_heads: Column<List<GroupState>>,
    groups: Lists<GroupState>,
}

flat_fields!(Abilities { heads, states, group_heads, groups });

impl Abilities {
    /// The entity's abilities that differ from unused at `now`, in an order that must never show.
    pub(crate) fn of(&self, row: Row, now: Time) -> impl Iterator<Item = AbilityState> {
        let states = self.states.iter(self.heads.get(row.index())).map(move |state| state.at(now));
        states.filter(|state| *state != AbilityState::unused(state.ability))
    }

    /// Every entity's abilities as they were last changed, in an order that must never show.
    #[inline]
    pub(crate) fn by_row(
        &self,
    ) -> impl Iterator<Item = (Row, impl Iterator<Item = &AbilityState>)> {
        (0..).map(Row).zip(self.heads.as_slice().iter().map(|&list| self.states.iter(list)))
    }

    pub(crate) fn get(&self, row: Row, ability: AbilityId, now: Time) -> AbilityState {
        let mut states = self.states.iter(self.heads.get(row.index()));
        let found = states.find(|state| state.ability == ability);
        found.map_or(AbilityState::unused(ability), |state| state.at(now))
    }

    /// The state, brought up to `now`, to change.
    pub(crate) fn get_mut(&mut self, row: Row, ability: AbilityId, now: Time) -> &mut AbilityState {
        let (list, unused) = (self.heads.get_mut(row.index()), AbilityState::unused(ability));
        let state = self.states.find_or_push(list, |state| state.ability == ability, unused);
        *state = state.at(now);
        state
    }

    /// The entity's groups that are on cooldown, in an order that must never show.
    pub(crate) fn groups_of(
        &self,
        row: Row,
        now: Time,
    ) -> impl Iterator<Item = (CooldownGroupId, Cooldown)> {
        let groups = self.groups.iter(self.group_heads.get(row.index()));
        groups
            .map(|state| (state.group, state.cooldown))
            .filter(move |(_, cooldown)| cooldown.ends > now)
    }

    pub(crate) fn group(&self, row: Row, group: CooldownGroupId, now: Time) -> Cooldown {
        let found = self.groups_of(row, now).find(|(other, _)| *other == group);
        found.map(|(_, cooldown)| cooldown).unwrap_or_default()
    }

    /// Every group cooldown that is running, among others that are over, in an order that must never show.
    pub(crate) fn all_groups(&self) -> impl Iterator<Item = &GroupState> {
        self.groups.all()
    }

    pub(crate) fn set_group(&mut self, row: Row, group: CooldownGroupId, cooldown: Cooldown) {
        let list = self.group_heads.get_mut(row.index());
        let new = GroupState { row, group, cooldown };
        *self.groups.find_or_push(list, |state| state.group == group, new) = new;
    }

    pub(crate) fn clear(&mut self, row: Row) {
        self.states.clear(&mut self.heads.take(row.index()));
        self.groups.retain(&mut self.group_heads.take(row.index()), |state| {
            state.cooldown = Cooldown::default();
            false
        });
    }
}
