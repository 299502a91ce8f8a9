//! Grants, cooldowns and charges. They are deadlines that reads compare with their clock, so time
//! passes over them for free.

use crate::handles::Row;
use crate::ids::{AbilityId, CooldownGroupId};
use crate::store::{Keyed, SortedLists, flat_fields};
use crate::time::{ClockTime, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cooldown {
    pub(crate) ends: ClockTime,
    /// The full length, as last evaluated.
    pub(crate) span: Time,
}

impl Cooldown {
    pub(crate) fn starting(now: ClockTime, span: Time) -> Self {
        Self { ends: now.after(span), span }
    }

    /// Zero once it is over. A reading is never negative, so the default one is.
    #[inline]
    pub(crate) fn left_at(self, now: ClockTime) -> Time {
        self.ends.left_at(now)
    }

    /// Whether it ran when [`at`](Self::at) gave it.
    #[inline]
    pub(crate) fn is_running(self) -> bool {
        self != Self::default()
    }

    /// Itself while it runs, and the default once it is over.
    pub(crate) fn at(self, now: ClockTime) -> Self {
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
    pub(crate) fn charges_at(&self, now: ClockTime) -> (u32, Cooldown) {
        let Cooldown { ends, span } = self.recharge;
        if self.spent == 0 {
            return (0, Cooldown::default());
        }
        let returned = if ends > now { 0 } else { (now - ends).flicks() / span.flicks() + 1 };
        if returned >= i64::from(self.spent) {
            return (0, Cooldown::default());
        }
        (self.spent - returned as u32, Cooldown { ends: ends.after(span.times(returned)), span })
    }

    /// The state with every charge that is due by `now` returned.
    pub(crate) fn at(self, now: ClockTime) -> Self {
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
        self.ability.index() as u32
    }
}

impl Keyed for GroupState {
    fn key(&self) -> u32 {
        self.group.index() as u32
    }
}

impl Abilities {
    /// The entity's abilities as they were last changed.
    #[inline]
    pub(crate) fn of(&self, row: Row) -> &[AbilityState] {
        self.states.of(row.index())
    }

    /// Every entity's abilities as they were last changed.
    #[inline]
    pub(crate) fn by_row(&self) -> impl Iterator<Item = (Row, &[AbilityState])> {
        (0..).map(Row).zip(self.states.by_row())
    }

    /// The state as it was last changed, if it ever was.
    #[inline]
    pub(crate) fn stored(&self, row: Row, ability: AbilityId) -> Option<&AbilityState> {
        self.states.find(row.index(), ability.index() as u32)
    }

    /// The state, brought up to `now`, to change.
    #[inline]
    pub(crate) fn get_mut(
        &mut self,
        row: Row,
        ability: AbilityId,
        now: ClockTime,
    ) -> &mut AbilityState {
        let state = self.states.find_or_insert(row.index(), AbilityState::unused(ability));
        *state = state.at(now);
        state
    }

    /// The entity's group cooldowns, running or over.
    pub(crate) fn groups_of(&self, row: Row) -> &[GroupState] {
        self.groups.of(row.index())
    }

    /// A group's last cooldown, running or over.
    #[inline]
    pub(crate) fn group(&self, row: Row, group: CooldownGroupId) -> Cooldown {
        self.groups
            .find(row.index(), group.index() as u32)
            .map(|state| state.cooldown)
            .unwrap_or_default()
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

    pub(super) fn prefetch_rows(&self, row: Row) {
        self.states.prefetch_row(row.index());
        self.groups.prefetch_row(row.index());
    }

    pub(super) fn prefetch_items(&self, row: Row) {
        self.states
            .of(row.index())
            .iter()
            .take(4)
            .for_each(|state| crate::store::prefetch(Some(state)));
        self.groups.prefetch_items(row.index());
    }

    pub(crate) fn clear(&mut self, row: Row) {
        self.states.clear(row.index());
        self.groups.clear(row.index());
    }
}
