//! Writing base values, tag counts and grants.

use super::{Blame, Run};
use crate::handles::Row;
use crate::ids::{AbilityId, AttributeId, Tag};
use crate::number::Number;
use crate::rules::{PlainAttribute, PlainBound};
use crate::state::{State, Traits, Values};
use crate::time::Time;

impl PlainBound {
    #[inline(always)]
    fn read(self, state: &State, row: Row) -> Number {
        match self {
            Self::Fixed(value) => value,
            Self::Attribute(attribute) => state.attributes.current(row, attribute),
        }
    }
}

impl PlainAttribute {
    /// An entity with any of these needs the general path after all.
    #[inline]
    pub(super) fn obstacles(&self) -> Traits {
        let mut obstacles = Traits::DEAD | Traits::DOOMED;
        obstacles.set(Traits::REGENERATES, self.volatile);
        obstacles.set(Traits::MODIFIERS, self.base_column.is_some());
        obstacles
    }

    /// The base before and after a write, or `None` if the write would kill or needs a formula.
    #[inline(always)]
    fn preview(
        &self,
        state: &State,
        row: Row,
        new: impl Fn(Number) -> Number,
    ) -> Option<(Number, Number)> {
        let before = state.attributes.current(row, self.id);
        let wanted = new(before);
        // The old value is within the bounds, so only the one that it moves towards can matter.
        if wanted > before {
            return Some((before, wanted.min(self.max?.read(state, row)).max(before)));
        }
        let min = self.min.read(state, row);
        (wanted > min || !self.lethal).then_some((before, wanted.max(min)))
    }
}

impl Run<'_> {
    /// Writes a base and runs the threshold actions. Returns it as it was and as it was written.
    #[inline]
    pub(super) fn write_base(
        &mut self,
        row: Row,
        attribute: AttributeId,
        blame: Blame,
        new: impl Fn(Number) -> Number,
    ) -> (Number, Number) {
        if self.scratch.wanted.is_empty()
            && let Some(plain) = self.rules.plain.attribute(attribute)
            && !self.view().has(row, plain.obstacles())
            && let Some((before, after)) = plain.preview(self.state, row, &new)
        {
            self.store_base(row, attribute, after);
            self.report_attribute(row, attribute, (before, after), blame);
            return (before, after);
        }
        self.write_and_settle(row, attribute, blame, &new)
    }

    /// Stores one number as both values, and settles nothing.
    #[inline]
    pub(crate) fn store_base(&mut self, row: Row, attribute: AttributeId, base: Number) {
        let links = &self.rules.attributes[attribute].links;
        self.state.attributes.set(row, attribute, links, Values { base, current: base });
    }

    fn write_and_settle(
        &mut self,
        row: Row,
        attribute: AttributeId,
        blame: Blame,
        new: &dyn Fn(Number) -> Number,
    ) -> (Number, Number) {
        let change = &mut self.begin(row, blame);
        let before = self.view().stored(row, attribute).base;
        let after = self.view().bounds(row, attribute).clamp(new(before));
        change.write(self.rules, attribute, after);
        self.finish(change);
        (before, after)
    }

    /// Changes the part of a tag's count that no instance or threshold holds.
    pub(super) fn write_tag(&mut self, row: Row, tag: Tag, blame: Blame, new: impl Fn(u32) -> u32) {
        let change = &mut self.begin(row, blame);
        self.touch_tag(change, tag);
        self.state.tags.change(row, tag, |count| count.own = new(count.own));
        self.finish(change);
    }

    pub(super) fn set_granted(&mut self, row: Row, ability: AbilityId, granted: bool) {
        self.state.abilities.get_mut(row, ability, self.state.clock.now).granted = granted;
    }

    pub(super) fn reduce_cooldown(&mut self, row: Row, ability: AbilityId, amount: Time) {
        let now = self.now();
        let state = self.state.abilities.get_mut(row, ability, now);
        for running in [&mut state.cooldown, &mut state.recharge] {
            if running.ends > now {
                running.ends = (running.ends - amount).min(Time::LAST);
            }
        }
        // A recharge moved into the past has earned part of the next charge too.
        *state = state.at(now);
    }
}
