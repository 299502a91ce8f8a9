//! Attribute values: stored where they stand still, and projected where they do not.

use smallvec::SmallVec;

use super::View;
use crate::formula::{Environment, Evaluation, Query, Subject, Variable};
use crate::handles::Row;
use crate::ids::{AttributeId, Label, Symbol};
use crate::number::{Number, saturate};
use crate::rules::{Bounds, EntityFlags, ModifierDef, Operation, Topic};
use crate::state::{Credit, Holding, InstanceSlot, Values};

const HUNDRED: Number = Number::from_int(100);

impl<'a> View<'a> {
    /// A copy of the generator, so that evaluating leaves the world's as it is.
    #[inline]
    pub(crate) fn evaluation(self) -> Evaluation {
        Evaluation::new(self.state.random)
    }

    #[inline]
    pub(crate) fn standing(self, row: Row) -> Standing<'a> {
        Standing {
            view: self,
            row,
            overlay: &[],
            without: None,
            modifier: None,
            labels: LabelSet::NONE,
        }
    }

    /// Bounds never depend on what regenerates, so those of the last settle still hold.
    #[inline]
    pub(crate) fn bounds(self, row: Row, attribute: AttributeId) -> Bounds {
        self.cells(row).bounds(self.rules.attribute_plan(attribute))
    }

    /// The values as of the last write.
    #[inline]
    pub(crate) fn stored(self, row: Row, attribute: AttributeId) -> Values {
        self.cells(row).values(self.rules.attribute_plan(attribute))
    }

    #[inline]
    pub(crate) fn holds_threshold(self, row: Row, threshold: usize) -> bool {
        let (field, bit) = self.rules.threshold_bit(threshold);
        self.cells(row).get(field) & bit != 0
    }

    /// Whether the stored values may have fallen behind the clock.
    #[inline]
    pub(crate) fn is_moving(self, row: Row, attribute: AttributeId) -> bool {
        self.rules.attributes[attribute].links.volatile && self.has(row, EntityFlags::REGENERATES)
    }

    /// Whether the current value may differ from the base.
    #[inline]
    pub(crate) fn is_modified(self, row: Row, attribute: AttributeId) -> bool {
        self.rules.attribute_plan(attribute).modified && self.has(row, EntityFlags::MODIFIERS)
    }

    #[inline]
    pub(crate) fn values(self, row: Row, attribute: AttributeId) -> Values {
        if self.is_moving(row, attribute) {
            self.projected(row, attribute, None)
        } else {
            self.stored(row, attribute)
        }
    }

    #[inline]
    pub(crate) fn current(self, row: Row, attribute: AttributeId) -> Number {
        self.values(row, attribute).current
    }

    /// The values as of now, and perhaps as they would be without one instance.
    #[inline(never)]
    pub(crate) fn projected(
        self,
        row: Row,
        attribute: AttributeId,
        without: Option<InstanceSlot>,
    ) -> Values {
        if without.is_none()
            && !self.is_modified(row, attribute)
            && self.rules.attributes[attribute].derived.is_none()
        {
            let base = self.regenerated_base(row, attribute);
            return Values { base, current: base };
        }
        Projection::new(self, row, without).values(attribute)
    }

    /// The current value as it is read for some labels, and perhaps without one instance.
    #[inline]
    pub(crate) fn current_for(
        self,
        row: Row,
        attribute: AttributeId,
        labels: LabelSet,
        without: Option<InstanceSlot>,
    ) -> Number {
        let def = &self.rules.attributes[attribute];
        if !def.links.labelled || !self.has(row, EntityFlags::LABELLED_MODIFIERS) {
            return match without {
                None => self.current(row, attribute),
                Some(_) => self.projected(row, attribute, without).current,
            };
        }
        let mut projection = Projection::new(self, row, without);
        let base = projection.values(attribute).base;
        let (standing, evaluation) = (projection.standing(), &mut self.evaluation());
        let bounds = def.bounds(&standing, evaluation);
        standing.with_labels(labels).derive(attribute, base, bounds, evaluation).current
    }

    /// Whether a lethal attribute's base or current value is at its minimum, as last settled.
    #[inline]
    pub(crate) fn is_at_lethal_minimum(self, row: Row) -> bool {
        let cells = self.cells(row);
        self.rules.lethal.iter().any(|&attribute| {
            let plan = self.rules.attribute_plan(attribute);
            let Values { base, current } = cells.values(plan);
            base.min(current) <= cells.number(plan.min)
        })
    }
}

#[cfg(debug_assertions)]
impl View<'_> {
    /// Checks an entity's cached bounds and quiet intervals against their formulas.
    pub(crate) fn assert_settled(self, row: Row) {
        let (standing, evaluation) = (self.standing(row), &mut self.evaluation());
        for &attribute in &self.rules.derived.movably_bounded {
            let bounds = self.rules.attributes[attribute].bounds(&standing, evaluation);
            assert_eq!(self.bounds(row, attribute), bounds);
        }
        if self.has(row, EntityFlags::UNSTABLE | EntityFlags::DOOMED | EntityFlags::DEAD) {
            return;
        }
        for &attribute in &self.rules.derived.guarded {
            let (plan, def) =
                (self.rules.attribute_plan(attribute), &self.rules.attributes[attribute]);
            let mut quiet = self.bounds(row, attribute).survivable(def.lethal);
            for index in plan.thresholds.clone() {
                let threshold = &self.rules.thresholds[index];
                let level = evaluation.of(&threshold.level, &standing);
                quiet = quiet.keeping(threshold.side, level, self.holds_threshold(row, index));
            }
            assert_eq!(self.cells(row).quiet(plan), quiet);
            assert!(quiet.contains(self.stored(row, attribute).current));
        }
    }
}

/// What standing formulas read: one entity, and values that stand in for its stored ones.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    view: View<'a>,
    row: Row,
    overlay: &'a [(AttributeId, Values)],
    /// An instance whose modifiers are left out.
    without: Option<InstanceSlot>,
    modifier: Option<LiveModifier>,
    /// What a labelled modifier must match to count.
    labels: LabelSet<'a>,
}

/// The labels of what an attribute is read for: a definition's, a hit's and its kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LabelSet<'a>(pub(crate) [&'a [Label]; 3]);

impl<'a> LabelSet<'a> {
    pub(crate) const NONE: Self = Self([&[]; 3]);

    pub(crate) fn of(labels: &'a [Label]) -> Self {
        Self([labels, &[], &[]])
    }

    /// Whether it has each of `wanted`, or a label under that.
    #[inline]
    pub(super) fn covers(&self, view: View, wanted: &[Label]) -> bool {
        wanted.iter().all(|&label| self.0.iter().any(|own| view.any_label(own, &[label])))
    }
}

/// A live modifier that is being evaluated, and the base that it is about to shape.
#[derive(Clone, Copy)]
struct LiveModifier {
    instance: InstanceSlot,
    attribute: AttributeId,
    base: Number,
    is_labelled: bool,
}

impl Environment for Standing<'_> {
    #[inline]
    fn attribute(&self, _: Subject, attribute: AttributeId) -> Number {
        self.read(attribute).current
    }

    fn variable(&self, variable: Variable) -> Number {
        let (instances, Some(own)) = (&self.view.state.instances, self.modifier) else {
            return Number::ZERO;
        };
        let (instance, rules) = (&instances[own.instance], self.view.rules);
        let plan = rules.effect_plan(instance.effect);
        match variable {
            Variable::Value(at) => instances.value(own.instance, at.0.into()),
            Variable::Var(var) => instances.value(own.instance, plan.vars + usize::from(var.0)),
            Variable::Live(attribute, _)
                if instance.source() == self.view.state.entities.who(self.row) =>
            {
                self.read(attribute).current
            }
            Variable::Live(attribute, capture) => {
                let followed =
                    rules.effects[instance.effect].follows.iter().position(|&it| it == attribute);
                instances
                    .value(own.instance, followed.map_or(capture.0.into(), |at| plan.followed + at))
            }
            Variable::Stacks => instances[own.instance].stacks().into(),
            _ => Number::ZERO,
        }
    }

    fn query(&self, _: Subject, query: Query) -> Number {
        match (query, self.modifier) {
            (Query::Base(attribute), Some(own)) if attribute == own.attribute => own.base,
            (Query::Base(attribute), _) => self.read(attribute).base,
            _ => self.view.query(self.row, query, |_| Credit::default()),
        }
    }
}

/// One modifier's part in a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contribution {
    /// `None` for the sum of many.
    pub(crate) instance: Option<InstanceSlot>,
    pub(crate) operation: Operation,
    pub(super) strongest_of: Option<Symbol>,
    pub(crate) amount: Number,
    /// It lost to a stronger one with the same `strongest_of`.
    pub(crate) beaten: bool,
}

/// Oldest first.
pub(crate) type Contributions = SmallVec<[Contribution; 8]>;

impl Contribution {
    fn strength(&self) -> u64 {
        let neutral = Number::from(self.operation == Operation::Multiply);
        self.amount.millionths().abs_diff(neutral.millionths())
    }

    /// Joins the others, and settles which of it and its rival counts.
    #[inline]
    pub(super) fn join(mut self, others: &mut Contributions) {
        let is_rival = |other: &&mut Self| {
            !other.beaten
                && (other.operation, other.strongest_of) == (self.operation, self.strongest_of)
        };
        if self.strongest_of.is_some()
            && let Some(rival) = others.iter_mut().find(is_rival)
        {
            rival.beaten = self.strength() > rival.strength();
            self.beaten = !rival.beaten;
        }
        others.push(self);
    }
}

impl<'a> Standing<'a> {
    pub(crate) fn with_labels(self, labels: LabelSet<'a>) -> Self {
        Self { labels, ..self }
    }

    /// A labelled modifier is in no order of dependence, so what it reads may have yet to be projected.
    #[inline]
    fn read(&self, attribute: AttributeId) -> Values {
        match self.modifier {
            Some(own) if own.is_labelled => self.view.projected(self.row, attribute, self.without),
            _ => self.values(attribute),
        }
    }

    #[inline]
    fn values(&self, attribute: AttributeId) -> Values {
        let projected = self.overlay.iter().find(|(other, _)| *other == attribute);
        projected.map_or_else(|| self.view.stored(self.row, attribute), |&(_, values)| values)
    }

    /// The values that follow from a base which may be out of bounds.
    #[inline]
    pub(crate) fn derive(
        &self,
        attribute: AttributeId,
        base: Number,
        bounds: Bounds,
        evaluation: &mut Evaluation,
    ) -> Values {
        let derived = self.view.rules.attributes[attribute].derived.as_ref();
        let base = bounds.clamp(derived.map_or(base, |base| evaluation.of(base, self)));
        if !self.view.is_modified(self.row, attribute) {
            return Values { base, current: base };
        }
        Values { base, current: bounds.clamp(self.modified(attribute, base, evaluation)) }
    }

    /// A base under its modifiers, before the clamp.
    fn modified(
        &self,
        attribute: AttributeId,
        base: Number,
        evaluation: &mut Evaluation,
    ) -> Number {
        let (instances, found) = (&self.view.state.instances, &mut Contributions::new());
        if !instances.is_crowded(self.row)
            || !self.gather_summed(attribute, base, evaluation, found)
        {
            found.clear();
            self.gather_all(attribute, base, evaluation, found);
        }
        shape(base, found)
    }

    /// Every working modifier on an attribute.
    #[inline]
    pub(crate) fn gather_all(
        &self,
        attribute: AttributeId,
        base: Number,
        evaluation: &mut Evaluation,
        found: &mut Contributions,
    ) {
        let all = self.view.state.instances.holdings(self.row);
        self.gather(all, |def| def.attribute == attribute, base, evaluation, found);
    }

    /// The same for a crowded entity, with the plain terms of each sum as one. Returns false if they
    /// are so large that the order of adding them would show.
    #[inline(never)]
    fn gather_summed(
        &self,
        attribute: AttributeId,
        base: Number,
        evaluation: &mut Evaluation,
        found: &mut Contributions,
    ) -> bool {
        let View { rules, state } = self.view;
        let others = state.instances.about(self.row, Topic::Modifier(attribute));
        let is_summed = |def: &ModifierDef| def.attribute == attribute && def.is_summed();
        let is_other = |def: &ModifierDef| def.attribute == attribute && !def.is_summed();
        self.gather(others, is_other, base, evaluation, found);

        let mut sums = state.instances.sums(self.row, attribute);
        if let Some(slot) = self.without.filter(|&slot| state.instances[slot].is_counted()) {
            let effect = state.instances[slot].effect;
            let own = (rules.effect_plan(effect).modifiers..).zip(&rules.effects[effect].modifiers);
            for (at, def) in own.filter(|(_, def)| is_summed(def)) {
                sums.count(def.operation, state.instances.value(slot, at), -1);
            }
        }
        let magnitudes = found.iter().map(|other| i128::from(other.amount.millionths()).abs());
        let fits = sums.magnitude + magnitudes.sum::<i128>() <= i64::MAX.into();
        let totals = [
            (Operation::Add, sums.add),
            (Operation::Percent, sums.percent),
            (Operation::AddFinal, sums.add_final),
        ];
        found.extend(totals.map(|(operation, total)| {
            let amount = Number::from_millionths(saturate(total));
            Contribution { instance: None, operation, strongest_of: None, amount, beaten: false }
        }));
        fits
    }

    #[inline]
    fn gather(
        &self,
        holdings: &[Holding],
        wanted: impl Fn(&ModifierDef) -> bool,
        base: Number,
        evaluation: &mut Evaluation,
        found: &mut Contributions,
    ) {
        let View { rules, state } = self.view;
        for &Holding { slot, effect, .. } in holdings {
            for (index, def) in rules.effects[effect].modifiers.iter().enumerate() {
                if !wanted(def)
                    || !self.labels.covers(self.view, &def.labels)
                    || self.without == Some(slot)
                    || !state.instances[slot].is_on()
                {
                    continue;
                }
                let amount = if def.live {
                    self.live_amount(slot, def, base, evaluation)
                } else {
                    state.instances.value(slot, rules.effect_plan(effect).modifiers + index)
                };
                let ModifierDef { operation, strongest_of, .. } = *def;
                Contribution {
                    instance: Some(slot),
                    operation,
                    strongest_of,
                    amount,
                    beaten: false,
                }
                .join(found);
            }
        }
    }

    /// What one of an instance's live modifiers comes to on this base.
    #[inline]
    pub(super) fn live_amount(
        &self,
        instance: InstanceSlot,
        def: &ModifierDef,
        base: Number,
        evaluation: &mut Evaluation,
    ) -> Number {
        let (attribute, is_labelled) = (def.attribute, !def.labels.is_empty());
        let own = LiveModifier { instance, attribute, base, is_labelled };
        evaluation.of(&def.amount, &Standing { modifier: Some(own), ..*self })
    }
}

/// The value before the clamp.
#[inline]
pub(crate) fn shape(base: Number, contributions: &[Contribution]) -> Number {
    let counted = || contributions.iter().filter(|contribution| !contribution.beaten);
    let [mut add, mut percent, mut add_final] = [Number::ZERO; 3];
    let mut overriding = None;
    for &Contribution { operation, amount, .. } in counted() {
        match operation {
            Operation::Add => add += amount,
            Operation::Percent => percent += amount,
            Operation::AddFinal => add_final += amount,
            Operation::Override => overriding = Some(amount),
            Operation::Multiply => {}
        }
    }
    overriding.unwrap_or_else(|| {
        let scaled = (base + add) * (Number::ONE + percent / HUNDRED).max(Number::ZERO);
        let multipliers = counted().filter(|other| other.operation == Operation::Multiply);
        multipliers.fold(scaled, |value, multiplier| value * multiplier.amount) + add_final
    })
}

/// Values worked out on a copy: regeneration up to now, and perhaps one instance left out.
pub(crate) struct Projection<'a> {
    view: View<'a>,
    row: Row,
    without: Option<InstanceSlot>,
    known: SmallVec<[(AttributeId, Values); 8]>,
}

impl<'a> Projection<'a> {
    pub(crate) fn new(view: View<'a>, row: Row, without: Option<InstanceSlot>) -> Self {
        Self { view, row, without, known: SmallVec::new() }
    }

    /// Reads with all that has been projected so far.
    pub(crate) fn standing(&self) -> Standing<'_> {
        Standing { overlay: &self.known, without: self.without, ..self.view.standing(self.row) }
    }

    fn is_pending(&self, attribute: AttributeId) -> bool {
        let (view, def) = (self.view, &self.view.rules.attributes[attribute]);
        let shaped = || {
            view.is_modified(self.row, attribute)
                || def.derived.is_some()
                || def.has_moving_bounds()
        };
        (view.is_moving(self.row, attribute) || self.without.is_some() && shaped())
            && self.known.iter().all(|(other, _)| *other != attribute)
    }

    pub(crate) fn values(&mut self, attribute: AttributeId) -> Values {
        // A stack of our own, since a chain of derived attributes can be thousands long.
        let mut waiting: SmallVec<[AttributeId; 8]> = SmallVec::new();
        waiting.extend(self.is_pending(attribute).then_some(attribute));
        while let Some(&next) = waiting.last() {
            let def = &self.view.rules.attributes[next];
            if let Some(&input) = def.links.reads.iter().find(|&&input| self.is_pending(input)) {
                waiting.push(input);
                continue;
            }
            let (standing, evaluation) = (self.standing(), &mut self.view.evaluation());
            let base = self.view.regenerated_base(self.row, next);
            let values = standing.derive(next, base, def.bounds(&standing, evaluation), evaluation);
            self.known.push((next, values));
            waiting.pop();
        }
        self.standing().values(attribute)
    }
}
