//! Where regeneration has got to, and when it will next matter.

use super::{Bounds, View, shape};
use crate::handles::Row;
use crate::ids::AttributeId;
use crate::number::{Number, saturate};
use crate::rules::{RegenDef, Side};
use crate::state::{Flow, Traits};
use crate::time::Time;

const STEP: Number = Number::from_millionths(1);

impl<'a> View<'a> {
    /// Each of an entity's rules with its flow as of the anchor.
    pub(crate) fn flows(self, row: Row) -> impl Iterator<Item = (&'a RegenDef, Flow)> {
        self.template(row).regen.iter().zip(self.state.regeneration.flows(row))
    }

    /// The base and the flow as of now.
    #[inline]
    pub(crate) fn regenerated(self, row: Row, rule: &RegenDef, flow: Flow) -> (Number, Flow) {
        let (gain, mut flow) =
            flow.run(rule.interval, self.state.regeneration.elapsed(row, self.now()));
        let stored = self.stored(row, rule.attribute).base;
        let bounds = self.bounds(row, rule.attribute);
        let base = Number::from_millionths(saturate(i128::from(stored.millionths()) + gain));
        let at_bound = flow.rate > Number::ZERO && base >= bounds.max
            || flow.rate < Number::ZERO && base <= bounds.min;
        if at_bound && rule.interval.is_none() {
            flow.carry = 0;
        }
        (bounds.clamp(base), flow)
    }

    pub(crate) fn regenerated_base(self, row: Row, attribute: AttributeId) -> Number {
        match self.flows(row).find(|(rule, _)| rule.attribute == attribute) {
            Some((rule, flow)) => self.regenerated(row, rule, flow).0,
            None => self.stored(row, attribute).base,
        }
    }

    /// The flows that may move an attribute. One that others feed is taken to depend on them all.
    pub(crate) fn flows_into(
        self,
        row: Row,
        attribute: AttributeId,
    ) -> impl Iterator<Item = (&'a RegenDef, Flow)> {
        let attributes = &self.rules.attributes;
        let fed =
            attributes[attribute].links.reads.iter().any(|&input| attributes[input].links.volatile);
        self.flows(row).filter(move |(rule, _)| fed || rule.attribute == attribute)
    }

    /// Whether the attribute may be changing with no event.
    pub(crate) fn drifts(self, row: Row, attribute: AttributeId) -> bool {
        self.flows_into(row, attribute).any(|(rule, flow)| {
            let limit = self.limit(row, rule.attribute, flow.rate);
            flow.rate != Number::ZERO && self.regenerated(row, rule, flow).0 != limit
        })
    }

    /// The bound that a rate moves towards.
    fn limit(self, row: Row, attribute: AttributeId, rate: Number) -> Number {
        self.bounds(row, attribute).clamp(if rate > Number::ZERO {
            Number::MAX
        } else {
            Number::MIN
        })
    }

    /// The first flick at which regeneration crosses a threshold or kills. The entity must be settled.
    pub(crate) fn next_crossing(self, row: Row) -> Time {
        let anchor = self.state.regeneration.get(row).anchor;
        let crossing = |(rule, flow): (&RegenDef, Flow)| {
            let distance = self.distance_to_crossing(row, rule.attribute, flow.rate)?;
            Some(anchor.after(flow.time_to_cover(rule.interval, distance)))
        };
        self.flows(row).filter_map(crossing).min().unwrap_or(Time::NEVER)
    }

    /// How far the base must move, the way that `rate` goes, before something happens.
    fn distance_to_crossing(self, row: Row, attribute: AttributeId, rate: Number) -> Option<u64> {
        let def = &self.rules.attributes[attribute];
        if rate == Number::ZERO || !(def.lethal || def.links.watched) {
            return None;
        }
        let bounds = self.bounds(row, attribute);
        let calm = self.calm_range(row, attribute, bounds);
        let start = self.stored(row, attribute).base;
        let limit = self.limit(row, attribute, rate);
        let modified = def.links.base_column.is_some() && self.has(row, Traits::MODIFIERS);
        let happens = |base: Number| {
            let contributions = modified
                .then(|| self.standing(row).contributions(attribute, base, &mut self.evaluation()));
            let current = contributions.map_or(base, |found| bounds.clamp(shape(base, &found)));
            current < calm.min || current > calm.max || def.lethal && base <= bounds.min
        };
        if happens(start) || !happens(limit) {
            return None;
        }
        let goal = if modified {
            first_where(start, limit, happens)
        } else if rate > Number::ZERO {
            calm.max + STEP
        } else {
            calm.min - STEP
        };
        Some(goal.millionths().abs_diff(start.millionths()))
    }

    /// The current values at which no threshold flips and the entity lives.
    fn calm_range(self, row: Row, attribute: AttributeId, bounds: Bounds) -> Bounds {
        let lethal = self.rules.attributes[attribute].lethal;
        let mut calm =
            Bounds { min: if lethal { bounds.min + STEP } else { Number::MIN }, max: Number::MAX };
        let current = self.state.attributes.current(row, attribute);
        let thresholds = self.rules.thresholds.iter().enumerate();
        for (index, threshold) in thresholds.filter(|(_, other)| other.attribute == attribute) {
            let level = self.evaluation().of(&threshold.level, &self.standing(row));
            let mut narrowed = calm;
            match (threshold.side, self.state.attributes.holds(row, index)) {
                (Side::Below, false) => narrowed.min = calm.min.max(level),
                (Side::Below, true) => narrowed.max = calm.max.min(level - STEP),
                (Side::Above, false) => narrowed.max = calm.max.min(level),
                (Side::Above, true) => narrowed.min = calm.min.max(level + STEP),
            }
            // One that was left unstable is on the wrong side already, and must not hide the rest.
            if (narrowed.min..=narrowed.max).contains(&current) {
                calm = narrowed;
            }
        }
        calm
    }
}

/// Bisects for the number nearest to `from` at which a test holds that is false there and true at `to`.
fn first_where(from: Number, to: Number, holds: impl Fn(Number) -> bool) -> Number {
    let (mut no, mut yes) = (from.millionths(), to.millionths());
    while no.abs_diff(yes) > 1 {
        let middle = no.midpoint(yes);
        *if holds(Number::from_millionths(middle)) { &mut yes } else { &mut no } = middle;
    }
    Number::from_millionths(yes)
}
