//! The commonest due work, specialised: one pulse that deals damage to an entity on which nothing
//! else depends. It gives the same state and events as the general path, which takes all the rest.
//!
//! Neighbouring pulses of one effect go through each stage together, so that each loop is short
//! and a formula is walked once for them all. Each stage fetches the next group's records from the
//! store that it works on, one at a time, so that the waits overlap with its own work. Asking for them
//! all at once stalls the processor.

use super::{Blame, Chain, Run};
use crate::events::{Detail, EventKind, Follower, Origin};
use crate::formula::{Environment, Environments, Evaluation, Expr, Query, Role, Subject, Variable};
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, EffectId, HostFunctionId};
use crate::number::Number;
use crate::rules::{PlainAttribute, PlainBound, PlainPulse};
use crate::schedule::Entry;
use crate::state::{InstanceSlot, Marks, State, Traits};
use crate::view::View;

/// The most pulses that go together.
const LANES: usize = 32;

/// All that a plain pulse's formulas can read.
struct Reading<'a> {
    view: View<'a>,
    entry: Entry<InstanceSlot>,
    amount: Number,
}

impl Environment for Reading<'_> {
    #[inline(always)]
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number {
        let View { rules, state } = self.view;
        if !matches!(subject, Subject::Role(Role::Source)) {
            return state.attributes.current(Row(self.entry.order), attribute);
        }
        match state.entities.find(state.instances[self.entry.record].source) {
            Some(source) => state.attributes.current(source, attribute),
            None => rules.attributes[attribute].default,
        }
    }

    #[inline(always)]
    fn amount(&self) -> Number {
        self.amount
    }

    #[inline]
    fn variable(&self, variable: Variable) -> Number {
        let (instances, slot) = (&self.view.state.instances, self.entry.record);
        match variable {
            Variable::Value(at) => instances.values(slot)[usize::from(at.0)],
            _ => instances[slot].stacks.into(),
        }
    }

    fn query(&self, _: Subject, _: Query) -> Number {
        unreachable!("a pulse with a query is not plain")
    }

    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        unreachable!("a pulse with a host function is not plain")
    }
}

/// The same for a group.
struct Readings<'a> {
    view: View<'a>,
    group: &'a [Entry<InstanceSlot>],
    amounts: &'a [Number; LANES],
}

impl Environments for Readings<'_> {
    #[inline]
    fn attributes(&self, subject: Subject, attribute: AttributeId, values: &mut [Number]) {
        if matches!(subject, Subject::Role(Role::Source)) {
            for (lane, value) in values.iter_mut().enumerate() {
                *value = self.lane(lane).attribute(subject, attribute);
            }
        } else {
            self.view.state.gather(attribute, self.group, values);
        }
    }

    #[inline]
    fn amounts(&self, values: &mut [Number]) {
        values.copy_from_slice(&self.amounts[..values.len()]);
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> impl Environment {
        Reading { view: self.view, entry: self.group[lane], amount: self.amounts[lane] }
    }
}

/// What each pulse of a group does to its owner.
#[derive(Debug, Default)]
pub(super) struct Lanes {
    amounts: [Number; LANES],
    /// After the damage formula.
    through: [Number; LANES],
    before: [Number; LANES],
    /// The owners' minimums at first.
    after: [Number; LANES],
    /// Some owner reached a minimum that does not kill.
    overkills: bool,
    rescheduled: Vec<Entry<InstanceSlot>>,
}

/// `whole - part`, where that is known to be between zero and a number.
#[inline]
fn rest(whole: Number, part: Number) -> Number {
    Number::from_millionths(whole.millionths().wrapping_sub(part.millionths()))
}

/// The entries of the next group, unless the processor foresees them because they leave nobody out.
#[inline]
fn worth_fetching(due: &[Entry<InstanceSlot>]) -> &[Entry<InstanceSlot>] {
    let ahead = due.get(LANES..due.len().min(2 * LANES)).unwrap_or_default();
    match ahead {
        [first, .., last] if (last.order - first.order) as usize >= LANES => ahead,
        _ => &[],
    }
}

impl State {
    /// Reads an attribute of each entry's owner.
    #[inline]
    fn gather(&self, attribute: AttributeId, group: &[Entry<InstanceSlot>], values: &mut [Number]) {
        let current = self.attributes.currents(attribute);
        values
            .iter_mut()
            .zip(group)
            .for_each(|(value, entry)| *value = current(entry.order as usize));
    }

    /// How many of the leading entries are single pulses of the effect, on distinct and plain owners.
    #[inline]
    fn count_plain(
        &self,
        (entries, ahead): (&[Entry<InstanceSlot>], &[Entry<InstanceSlot>]),
        effect: EffectId,
        obstacles: Traits,
    ) -> usize {
        let (now, mut previous_owner) = (self.clock.now, None);
        let mut ahead = ahead.iter();
        let is_plain = |entry: &&Entry<InstanceSlot>| {
            if let Some(next) = ahead.next() {
                self.entities.prefetch(Row(next.order));
            }
            let (instance, owner) = (&self.instances[entry.record], Row(entry.order));
            let has_triggers = |source| self.entities.has(source, Traits::TRIGGERS);
            self.instances.is_current(**entry)
                && instance.effect == effect
                && !instance.marks.intersects(Marks::SUSPENDED | Marks::OWES)
                && instance.expires > now
                && instance.period.flicks() as u64
                    > now.flicks().abs_diff(instance.next_pulse.flicks())
                && previous_owner.replace(owner) != Some(owner)
                && !self.entities.has(owner, obstacles)
                && (instance.source.is_nobody()
                    || !self.entities.find(instance.source).is_some_and(has_triggers))
        };
        entries.iter().take_while(is_plain).count()
    }
}

impl Run<'_> {
    /// Runs the leading entries that are plain, and returns how many those were.
    pub(crate) fn plain_pulses(&mut self, due: &[Entry<InstanceSlot>]) -> usize {
        let raised = [EventKind::Pulse, EventKind::Damaged, EventKind::AttributeChanged];
        if raised.iter().any(|&kind| self.events.heard.contains(kind)) {
            return 0;
        }
        // Groups start small, since the work on those behind a killing blow is thrown away.
        let (mut done, mut width) = (0, 2);
        while let Some(entry) = due.get(done) {
            let effect = self.state.instances[entry.record].effect;
            let Some(pulse) = self.rules.plain.pulse(effect) else { break };
            match self.plain_group((effect, pulse), &due[done..], width) {
                0 => break,
                count => done += count,
            }
            width = LANES.min(width * 2);
        }
        self.scratch.work += done as u64;
        done
    }

    fn plain_group(
        &mut self,
        (effect, pulse): (EffectId, &PlainPulse),
        due: &[Entry<InstanceSlot>],
        width: usize,
    ) -> usize {
        let mut obstacles = pulse.attribute.obstacles() | Traits::SHIELDS | Traits::TRIGGERS;
        if pulse.reads_volatile {
            obstacles |= Traits::REGENERATES;
        }
        let (candidates, ahead) = (&due[..width.min(due.len())], worth_fetching(due));
        let group = &due[..self.state.count_plain((candidates, ahead), effect, obstacles)];
        if group.is_empty() || !self.evaluate_group(pulse, group) {
            return 0;
        }
        let group = &group[..self.write_group(&pulse.attribute, group, ahead)];
        if group.is_empty() {
            return 0;
        }
        let buffer = &mut self.scratch.lanes.rescheduled;
        self.state.instances.pass_one_pulse((group, ahead), buffer, self.state.clock.now);
        self.report_group((effect, pulse), group);
        group.len()
    }

    /// Returns false if a formula divided by zero, which only the general path reports.
    #[inline]
    fn evaluate_group(&mut self, pulse: &PlainPulse, group: &[Entry<InstanceSlot>]) -> bool {
        let view = View { rules: self.rules, state: self.state };
        let Lanes { amounts, through, .. } = &mut self.scratch.lanes;
        let mut evaluation = Evaluation::new(view.state.random);
        let readings = Readings { view, group, amounts: &[Number::ZERO; LANES] };
        let own = &mut amounts[..group.len()];
        evaluation.lanes::<LANES>(&pulse.amount, own, &readings);
        if !matches!(pulse.amount, Expr::Constant(amount) if amount >= Number::ZERO) {
            own.iter_mut().for_each(|amount| *amount = Number::ZERO.max(*amount));
        }
        let readings = Readings { amounts, ..readings };
        evaluation.lanes::<LANES>(&pulse.mitigation, &mut through[..group.len()], &readings);
        !evaluation.divided_by_zero
    }

    /// Deals the damage, up to the first blow that would kill, and returns how many it dealt.
    #[inline]
    fn write_group(
        &mut self,
        attribute: &PlainAttribute,
        group: &[Entry<InstanceSlot>],
        ahead: &[Entry<InstanceSlot>],
    ) -> usize {
        let Lanes { through, before, after, overkills, .. } = &mut self.scratch.lanes;
        *overkills = false;
        match attribute.min {
            PlainBound::Fixed(min) => after[..group.len()].fill(min),
            PlainBound::Attribute(min) => self.state.gather(min, group, after),
        }
        let (mut cells, lethal, mut dealt) =
            (self.state.attributes.currents_mut(attribute.id), attribute.lethal, 0);
        for (lane, entry) in (0..LANES).zip(group) {
            if let Some(ahead) = ahead.get(lane) {
                cells.prefetch(ahead.order as usize);
            }
            let (cell, loss) = (cells.at(entry.order as usize), through[lane].max(Number::ZERO));
            let left =
                match cell.millionths().checked_sub(loss.millionths()).map(Number::from_millionths)
                {
                    Some(left) if left > after[lane] => left,
                    _ if lethal => break,
                    _ => {
                        *overkills = true;
                        after[lane]
                    }
                };
            (through[lane], before[lane], after[lane]) = (loss, *cell, left);
            *cell = left;
            dealt += 1;
        }
        if let Some(column) = attribute.base_column {
            let mut bases = self.state.attributes.bases_mut(column);
            group[..dealt]
                .iter()
                .zip(after)
                .for_each(|(entry, base)| *bases.at(entry.order as usize) = *base);
        }
        dealt
    }

    #[inline]
    fn report_group(
        &mut self,
        (effect, pulse): (EffectId, &PlainPulse),
        group: &[Entry<InstanceSlot>],
    ) {
        let Run { state, events, scratch, .. } = self;
        let (lanes, attribute) = (&scratch.lanes, pulse.attribute.id);
        let parties = |state: &State, entry: &Entry<InstanceSlot>| -> (Who, Blame) {
            let blame = Blame {
                by: state.instances[entry.record].source,
                origin: Some(Origin::Effect(effect)),
            };
            (state.entities.who(Row(entry.order)), blame)
        };
        let hit = |lane: usize| {
            let amount = rest(lanes.before[lane], lanes.after[lane]);
            let overkill = rest(lanes.through[lane], amount);
            Detail::Damaged { kind: pulse.kind, amount, absorbed: Number::ZERO, overkill }
        };
        let reports_change = events.wants(EventKind::AttributeChanged) && events.watches(attribute);
        if !reports_change && !events.wants(EventKind::Pulse) && !lanes.overkills {
            let followers = (1..LANES).zip(&group[1..]).map(|(lane, entry)| {
                let (entity, blame) = parties(state, entry);
                Follower {
                    entity,
                    other: blame.by,
                    amount: rest(lanes.before[lane], lanes.after[lane]),
                }
            });
            let first = (parties(state, &group[0]), hit(0));
            state.last_event = Chain::emit_volley((state, events), first, followers);
            return;
        }
        for (lane, entry) in group.iter().enumerate() {
            let (about, record) = (parties(state, entry), &state.instances[entry.record]);
            let detail = Detail::Pulse {
                effect,
                instance: record.number.in_world(state.world),
                number: record.pulses,
            };
            let chain = Chain::caused_by(Chain::default().emit((state, events), about, detail));
            let (before, after) = (lanes.before[lane], lanes.after[lane]);
            if reports_change && before != after {
                chain.emit(
                    (state, events),
                    about,
                    Detail::AttributeChanged { attribute, before, after },
                );
            }
            chain.emit((state, events), about, hit(lane));
        }
    }
}
