//! Writing base values and tag counts, and keeping regeneration true as it runs.

use crate::events::{Detail, EventKind};
use crate::formula::Evaluation;
use crate::gameplay::entities::settle::RankSet;
use crate::gameplay::execution::frame::Attribution;
use crate::gameplay::execution::run::Run;
use crate::handles::Row;
use crate::ids::{AttributeId, Tag};
use crate::number::Number;
use crate::rules::{AttributePlan, EntityFlags, FlowFields, RegenDef};
use crate::state::{Aspects, Cells, Values, Written};
use crate::time::Time;

impl Run<'_> {
    /// Writes a base and runs the threshold actions.
    #[inline(always)]
    pub(crate) fn write_base(
        &mut self,
        row: Row,
        attribute: AttributeId,
        attribution: Attribution,
        new: impl Fn(Number) -> Number,
    ) -> Written {
        let quiet = self.write_quietly(row, attribute, || attribution, |base| Some(new(base)));
        quiet.unwrap_or_else(|| self.write_and_settle(row, attribute, attribution, &new))
    }

    /// Writes a base if that leaves the value in its quiet interval, as most writes do, and so has
    /// nothing to settle.
    #[inline(always)]
    pub(crate) fn write_quietly(
        &mut self,
        row: Row,
        attribute: AttributeId,
        attribution: impl Fn() -> Attribution,
        new: impl Fn(Number) -> Option<Number>,
    ) -> Option<Written> {
        let (plan, flags) = (self.rules.attribute_plan(attribute), self.state.entities[row].flags);
        if flags.intersects(plan.settles_under) {
            return None;
        }
        let wake =
            if flags.intersects(plan.moves_under) { self.catch_up(row) } else { Time::NEVER };
        if wake <= self.now() {
            return None;
        }
        let written = self.store_quietly(row, plan, new)?;
        // Whether a crossing comes depends on the rates and the bounds. Only its time depends on the value.
        if wake != Time::NEVER {
            self.schedule_crossing(row);
        }
        self.state.mark(row, Aspects::ATTRIBUTES);
        if self.reports(row, EventKind::AttributeChanged) {
            self.raise_attribute_changed(row, attribute, written, attribution());
        }
        Some(written)
    }

    #[inline(never)]
    pub(crate) fn write_and_settle(
        &mut self,
        row: Row,
        attribute: AttributeId,
        attribution: Attribution,
        new: &dyn Fn(Number) -> Number,
    ) -> Written {
        let change = &mut self.begin(row, attribution);
        let before = self.view().stored(row, attribute).base;
        let after = self.view().bounds(row, attribute).clamp(new(before));
        change.write(self.rules, attribute, after);
        self.finish(change);
        Written { before, after }
    }

    /// Stores the base of an attribute that no modifier shapes, unless it leaves the quiet interval.
    #[inline(always)]
    fn store_quietly(
        &mut self,
        row: Row,
        plan: &AttributePlan,
        new: impl Fn(Number) -> Option<Number>,
    ) -> Option<Written> {
        let mut cells = self.state.entities.cells_mut(row);
        let (stored, before) = (cells.read(), cells.read().number(plan.current));
        debug_assert_eq!(stored.values(plan).base, before);
        let wanted = new(before)?;
        // The old value is inside both intervals, so only the ends that it moves towards can matter.
        let after = if wanted < before {
            Some(wanted.max(stored.number(plan.min)))
                .filter(|&it| it >= stored.number(plan.quiet_min))
        } else {
            let after = wanted.min(stored.number(plan.max)).max(before);
            Some(after).filter(|&it| it <= stored.number(plan.quiet_max))
        }?;
        if !cells.try_set(plan.current, after.millionths()) {
            self.state.entities.set(row, plan.current, after.millionths());
        }
        Some(Written { before, after })
    }

    /// Stores both values, and settles nothing.
    #[inline]
    pub(crate) fn store_values(&mut self, row: Row, plan: &AttributePlan, values: Values) {
        let (base, current) = (values.base.millionths(), values.current.millionths());
        self.state.entities.set(row, plan.current, current);
        if plan.modified {
            self.state.entities.set(row, plan.shaping, current.wrapping_sub(base));
        }
    }

    /// Whether to raise events that a spawn or a restore would only repeat.
    #[inline(always)]
    pub(crate) fn reports(&self, row: Row, kind: EventKind) -> bool {
        self.events.wants(kind) && !self.view().has(row, EntityFlags::FORMING)
    }

    #[inline(always)]
    pub(crate) fn report_attribute(
        &mut self,
        row: Row,
        attribute: AttributeId,
        current: Written,
        attribution: Attribution,
    ) {
        if self.reports(row, EventKind::AttributeChanged) {
            self.raise_attribute_changed(row, attribute, current, attribution);
        }
    }

    #[inline(never)]
    fn raise_attribute_changed(
        &mut self,
        row: Row,
        attribute: AttributeId,
        current: Written,
        attribution: Attribution,
    ) {
        let Written { before, after } = current;
        if before != after && self.events.watches(attribute) {
            self.raise(row, attribution, Detail::AttributeChanged { attribute, before, after });
        }
    }

    /// Changes the part of a tag's count that no instance or threshold holds.
    pub(crate) fn write_tag(
        &mut self,
        row: Row,
        tag: Tag,
        attribution: Attribution,
        new: impl Fn(u32) -> u32,
    ) {
        let change = &mut self.begin(row, attribution);
        self.change_tag(change, tag, |count| count.own = new(count.own));
        self.finish(change);
    }
}

/// Regeneration.
impl Run<'_> {
    /// Starts the template's rules from `anchor`. Their rates are set when the entity settles.
    pub(crate) fn start_regeneration(&mut self, row: Row, anchor: Time) {
        debug_assert!(!self.view().has(row, EntityFlags::REGENERATES));
        if !self.view().template(row).regen.is_empty() {
            self.state.entities[row].flags.insert(EntityFlags::REGENERATES);
            self.state.entities.set(row, FlowFields::ANCHOR, anchor.flicks());
            self.state.crossings.entities += 1;
        }
    }

    pub(crate) fn stop_regeneration(&mut self, row: Row) {
        if self.view().has(row, EntityFlags::REGENERATES) {
            self.wake_at(row, Time::NEVER);
            self.state.entities[row].flags.remove(EntityFlags::REGENERATES);
            self.state.crossings.entities -= 1;
        }
    }

    /// Stores what reads already project, so nothing that can be observed changes. Returns the time
    /// of the next crossing, at which that stops if it has yet to be settled.
    #[inline(never)]
    pub(crate) fn catch_up(&mut self, row: Row) -> Time {
        let (rules, now, mut cells) = (self.rules, self.now(), self.state.entities.cells_mut(row));
        let (anchor, wake) =
            (cells.read().time(FlowFields::ANCHOR), cells.read().time(FlowFields::WAKE));
        let until = now.min(wake);
        cells.set_laid_out(FlowFields::ANCHOR, until.flicks());
        self.regenerate(row, |cells, rule| cells.flow_time(rules, rule, anchor..until));
        wake
    }

    /// Runs each of an entity's flows for some time of its clock.
    #[inline(always)]
    pub(crate) fn regenerate(&mut self, row: Row, time: impl Fn(Cells, &RegenDef) -> Time) {
        let (rules, header) = (self.rules, self.state.entities[row]);
        let (mut cells, mut is_read) = (self.state.entities.cells_mut(row), false);
        for (place, rule) in rules.templates[header.template()].regen.iter().enumerate() {
            let (plan, stored) = (rules.attribute_plan(rule.attribute), cells.read());
            let (base, flow) =
                stored.regenerated(plan, rule, stored.flow(place, rule), time(stored, rule));
            cells.set_laid_out(
                plan.current,
                base.millionths().wrapping_add(stored.get(plan.shaping)),
            );
            cells.set_laid_out(FlowFields::of(place, &rule.amount).carry, flow.carry);
            is_read |= header.flags.intersects(plan.settles_under);
        }
        if is_read {
            self.follow_regeneration(row);
        }
    }

    /// Derives again the attributes that regeneration has moved, and those that read them.
    #[inline(never)]
    fn follow_regeneration(&mut self, row: Row) {
        let (rules, mut pending) = (self.rules, RankSet::default());
        self.view().regeneration(row).iter().for_each(|rule| pending.insert(rules, rule.attribute));
        while let Some(attribute) = pending.pop(rules) {
            let view = self.view();
            let (base, bounds) = (view.stored(row, attribute).base, view.bounds(row, attribute));
            let values = view.standing(row).derive(attribute, base, bounds, &mut view.evaluation());
            self.store_values(row, rules.attribute_plan(attribute), values);
            let readers = &rules.attributes[attribute].links.readers;
            readers.iter().for_each(|&reader| pending.insert(rules, reader));
        }
    }

    /// Evaluates the rates of a settled entity, and schedules its next crossing.
    pub(crate) fn update_rates(&mut self, row: Row, evaluation: &mut Evaluation) {
        let header = self.state.entities[row];
        for (place, rule) in self.rules.templates[header.template()].regen.iter().enumerate() {
            let rate = match header.flags.contains(EntityFlags::DEAD) {
                true => Number::ZERO,
                false => evaluation.of(&rule.amount, &self.view().standing(row)),
            };
            self.state.entities.set(
                row,
                FlowFields::of(place, &rule.amount).rate,
                rate.millionths(),
            );
        }
        if header.flags.contains(EntityFlags::DOOMED) {
            // In a long pass, nothing may regenerate between the fatal flick and the death check.
            self.wake_at(row, self.view().cells(row).time(FlowFields::ANCHOR));
        } else {
            self.schedule_crossing(row);
        }
    }

    #[inline(never)]
    fn schedule_crossing(&mut self, row: Row) {
        self.wake_at(row, self.view().next_crossing(row));
    }

    #[inline(always)]
    fn wake_at(&mut self, row: Row, wake: Time) {
        if wake != self.view().cells(row).time(FlowFields::WAKE) {
            self.state.entities.set(row, FlowFields::WAKE, wake.flicks());
            self.state.crossings.reschedule(row, wake, self.state.clock.now);
        }
    }

    /// Whether the entity has a crossing or a death by regeneration that is due.
    pub(crate) fn is_due_to_wake(&self, row: Row) -> bool {
        let view = self.view();
        view.has(row, EntityFlags::REGENERATES)
            && view.cells(row).time(FlowFields::WAKE) <= view.now()
    }

    /// Handles the entity's next crossing or death, which must be due.
    pub(crate) fn wake(&mut self, row: Row) {
        let work = self.scratch.work;
        let change = &mut self.begin(row, Attribution::default());
        self.finish(change);
        self.scratch.work = self.scratch.work.max(work + 1);
    }
}
