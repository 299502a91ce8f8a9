//! Where regeneration has got to, and when it will next matter.

use std::ops::Range;

use super::View;
use crate::handles::Row;
use crate::ids::AttributeId;
use crate::number::{Number, saturate};
use crate::rules::{AttributePlan, ClockFields, Definitions, EntityFlags, FlowFields, RegenDef};
use crate::state::{Cells, Flow};
use crate::time::Time;

impl Cells<'_> {
    /// The flow of the rule at this place in the template, as of the anchor.
    #[inline(always)]
    pub(crate) fn flow(self, place: usize, rule: &RegenDef) -> Flow {
        let fields = FlowFields::of(place, &rule.amount);
        Flow { rate: self.number(fields.rate), carry: self.get(fields.carry) }
    }

    /// How far a rule's clock runs in a span of world time.
    #[inline(always)]
    pub(crate) fn flow_time(self, rules: &Definitions, rule: &RegenDef, span: Range<Time>) -> Time {
        match rule.clock {
            None => Time::from_flicks(span.end.flicks() - span.start.flicks()),
            Some(clock) => self.clock_time(rules.clock_fields(clock), span),
        }
    }

    #[inline(never)]
    fn clock_time(self, fields: &ClockFields, span: Range<Time>) -> Time {
        let clock = self.clock(fields);
        clock.at(span.end) - clock.at(span.start)
    }

    /// The base and the flow, `elapsed` after the anchor.
    #[inline(always)]
    pub(crate) fn regenerated(
        self,
        plan: &AttributePlan,
        rule: &RegenDef,
        flow: Flow,
        elapsed: Time,
    ) -> (Number, Flow) {
        let (gain, mut flow) = flow.run(rule.interval, elapsed);
        let stored = self.values(plan).base;
        let base = Number::from_millionths(saturate(i128::from(stored.millionths()) + gain));
        let limit = self.limit(plan, flow.rate);
        let at_bound =
            flow.rate > Number::ZERO && base >= limit || flow.rate < Number::ZERO && base <= limit;
        if !at_bound {
            return (base, flow);
        }
        if rule.interval.is_none() {
            flow.carry = 0;
        }
        (self.bounds(plan).clamp(base), flow)
    }

    /// The bound that a rate moves towards.
    #[inline(always)]
    fn limit(self, plan: &AttributePlan, rate: Number) -> Number {
        self.number(if rate > Number::ZERO { plan.max } else { plan.min })
    }
}

impl<'a> View<'a> {
    /// The entity's regeneration rules.
    #[inline]
    pub(crate) fn regeneration(self, row: Row) -> &'a [RegenDef] {
        if self.has(row, EntityFlags::REGENERATES) { &self.template(row).regen } else { &[] }
    }

    /// Each of them with its flow as of the anchor.
    #[inline]
    pub(crate) fn flows(self, row: Row) -> impl Iterator<Item = (&'a RegenDef, Flow)> {
        let (rules, cells) = (self.regeneration(row).iter().enumerate(), self.cells(row));
        rules.map(move |(place, rule)| (rule, cells.flow(place, rule)))
    }

    /// The base and the flow as of now.
    #[inline(always)]
    pub(crate) fn regenerated(self, row: Row, rule: &RegenDef, flow: Flow) -> (Number, Flow) {
        let (cells, plan) = (self.cells(row), self.rules.attribute_plan(rule.attribute));
        let span = cells.time(FlowFields::ANCHOR)..self.now().min(cells.time(FlowFields::WAKE));
        cells.regenerated(plan, rule, flow, cells.flow_time(self.rules, rule, span))
    }

    #[inline(always)]
    pub(crate) fn regenerated_base(self, row: Row, attribute: AttributeId) -> Number {
        let mut rules = self.regeneration(row).iter().enumerate();
        match rules.find(|(_, rule)| rule.attribute == attribute) {
            Some((place, rule)) => self.regenerated(row, rule, self.cells(row).flow(place, rule)).0,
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
            let limit = self.final_base(row, rule.attribute, flow.rate);
            flow.rate != Number::ZERO && self.regenerated(row, rule, flow).0 != limit
        })
    }

    /// Where a rate would leave the base in the end.
    #[inline]
    fn final_base(self, row: Row, attribute: AttributeId, rate: Number) -> Number {
        let far = if rate > Number::ZERO { Number::MAX } else { Number::MIN };
        self.bounds(row, attribute).clamp(far)
    }

    /// The first flick at which regeneration crosses a threshold or kills. The entity must be settled.
    #[inline(always)]
    pub(crate) fn next_crossing(self, row: Row) -> Time {
        let (cells, mut first) = (self.cells(row), Time::NEVER);
        for (place, rule) in self.template(row).regen.iter().enumerate() {
            if let Some(span) = self.time_to_crossing(row, rule, cells.flow(place, rule)) {
                let (anchor, clock) = (cells.time(FlowFields::ANCHOR), self.clock(row, rule.clock));
                first = first.min(clock.when(clock.at(anchor).after(span)));
            }
        }
        first
    }

    /// How far a rule's clock must run from the anchor before something happens.
    #[inline(always)]
    pub(crate) fn time_to_crossing(self, row: Row, rule: &RegenDef, flow: Flow) -> Option<Time> {
        let plan = self.rules.attribute_plan(rule.attribute);
        let rises_freely = || {
            flow.rate > Number::ZERO
                && !plan.modified
                && self.cells(row).number(plan.quiet_max) == Number::MAX
        };
        if !plan.is_guarded() || rises_freely() {
            return None;
        }
        let distance = self.distance_to_crossing(row, rule, flow.rate)?;
        Some(flow.time_to_cover(rule.interval, distance))
    }

    /// How far the base must move, the way that `rate` goes, before something happens.
    #[inline(never)]
    fn distance_to_crossing(self, row: Row, rule: &RegenDef, rate: Number) -> Option<u64> {
        let attribute = rule.attribute;
        let (cells, plan) = (self.cells(row), self.rules.attribute_plan(attribute));
        let (bounds, quiet, start) =
            (cells.bounds(plan), cells.quiet(plan), cells.values(plan).base);
        let end = self.final_base(row, attribute, rate);
        let modified = self.is_modified(row, attribute);
        let lethal = self.rules.attributes[attribute].lethal;
        let happens = |base: Number| {
            let derive =
                || self.standing(row).derive(attribute, base, bounds, &mut self.evaluation());
            let current = if modified { derive().current } else { base };
            !quiet.contains(current) || lethal && base <= bounds.min
        };
        if rate == Number::ZERO || happens(start) || !happens(end) {
            return None;
        }
        let goal = if modified { first_where(start, end, happens) } else { quiet.exit(rate) };
        Some(goal.millionths().abs_diff(start.millionths()))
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
