//! Writing base values, tag counts and grants.

use super::{Blame, Run};
use crate::formula::{Body, Expr, Formula};
use crate::handles::Row;
use crate::ids::{AbilityId, AttributeId, Tag};
use crate::number::Number;
use crate::rules::AttributeDef;
use crate::state::{State, Traits, Values};
use crate::time::Time;

/// A bound that can be read without evaluating anything.
#[derive(Clone, Copy, Debug)]
enum PlainBound {
    Fixed(Number),
    Attribute(AttributeId),
}

impl PlainBound {
    #[inline]
    fn of(formula: Option<&Formula>, none: Number) -> Option<Self> {
        match formula.map(|formula| &formula.0) {
            None => Some(Self::Fixed(none)),
            Some(&Body::Constant(value)) => Some(Self::Fixed(value)),
            Some(Body::Program(program)) => match program.root {
                Expr::Attribute(_, attribute) => Some(Self::Attribute(attribute)),
                _ => None,
            },
        }
    }

    #[inline]
    fn read(self, state: &State, row: Row) -> Number {
        match self {
            Self::Fixed(value) => value,
            Self::Attribute(attribute) => state.attributes.current(row, attribute),
        }
    }
}

/// An attribute on which nothing depends, so that a write to it mostly leaves nothing to settle.
#[derive(Clone, Copy)]
pub(super) struct PlainAttribute<'a> {
    id: AttributeId,
    def: &'a AttributeDef,
    min: PlainBound,
    max: Option<PlainBound>,
    /// An entity with any of these needs the general path after all.
    pub(super) obstacles: Traits,
}

impl<'a> PlainAttribute<'a> {
    #[inline]
    pub(super) fn of(id: AttributeId, def: &'a AttributeDef) -> Option<Self> {
        let links = &def.links;
        if links.watched || !links.readers.is_empty() {
            return None;
        }
        let mut obstacles = Traits::DEAD | Traits::DOOMED;
        obstacles.set(Traits::REGENERATES, links.volatile);
        obstacles.set(Traits::MODIFIERS, links.base_column.is_some());
        let min = PlainBound::of(def.min.as_ref(), Number::MIN)?;
        Some(Self { id, def, min, max: PlainBound::of(def.max.as_ref(), Number::MAX), obstacles })
    }

    /// The base before and after a write, or `None` if the write would kill or needs a formula.
    #[inline(always)]
    pub(super) fn preview(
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
        (wanted > min || !self.def.lethal).then_some((before, wanted.max(min)))
    }

    #[inline(always)]
    pub(super) fn store(&self, state: &mut State, row: Row, base: Number) {
        state.attributes.set(row, self.id, &self.def.links, Values { base, current: base });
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
            && let Some(plain) = PlainAttribute::of(attribute, &self.rules.attributes[attribute])
            && !self.view().has(row, plain.obstacles)
            && let Some((before, after)) = plain.preview(self.state, row, &new)
        {
            plain.store(self.state, row, after);
            self.report_attribute(row, attribute, (before, after), blame);
            return (before, after);
        }
        self.write_and_settle(row, attribute, blame, &new)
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
