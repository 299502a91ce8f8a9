//! Attribute values: stored where they stand still, and projected where they do not.

use smallvec::SmallVec;

use super::{View, shape};
use crate::formula::{Environment, Evaluation, Formula, Query, Subject, Variable};
use crate::handles::Row;
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::rules::AttributeDef;
use crate::state::{InstanceSlot, Traits, Values};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) min: Number,
    pub(crate) max: Number,
}

impl Bounds {
    /// The minimum wins where the two cross.
    #[inline]
    pub(crate) fn clamp(self, value: Number) -> Number {
        value.min(self.max).max(self.min)
    }
}

/// What standing formulas read: one entity, and values that stand in for its stored ones.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub(super) view: View<'a>,
    pub(super) row: Row,
    pub(super) overlay: &'a [(AttributeId, Values)],
    /// An instance whose modifiers are left out.
    pub(super) without: Option<InstanceSlot>,
    /// For a live modifier: its instance, and the base that it is about to shape.
    pub(super) modifier: Option<(InstanceSlot, AttributeId, Number)>,
}

impl Standing<'_> {
    fn values(&self, attribute: AttributeId) -> Values {
        let projected = self.overlay.iter().find(|(other, _)| *other == attribute);
        projected.map_or_else(|| self.view.stored(self.row, attribute), |&(_, values)| values)
    }

    #[inline]
    pub(crate) fn bounds(&self, def: &AttributeDef, evaluation: &mut Evaluation) -> Bounds {
        let mut bound = |formula: &Option<Formula>, none| {
            formula.as_ref().map_or(none, |formula| evaluation.of(formula, self))
        };
        Bounds { min: bound(&def.min, Number::MIN), max: bound(&def.max, Number::MAX) }
    }

    /// The values that follow from a base which may be out of bounds.
    #[inline]
    pub(crate) fn derive(
        &self,
        attribute: AttributeId,
        (base, bounds): (Number, Bounds),
        evaluation: &mut Evaluation,
    ) -> Values {
        let def = &self.view.rules.attributes[attribute];
        let base =
            bounds.clamp(def.derived.as_ref().map_or(base, |base| evaluation.of(base, self)));
        if def.links.base_column.is_none() || !self.view.has(self.row, Traits::MODIFIERS) {
            return Values { base, current: base };
        }
        let contributions = self.contributions(attribute, base, evaluation);
        Values { base, current: bounds.clamp(shape(base, &contributions)) }
    }
}

impl Environment for Standing<'_> {
    #[inline]
    fn attribute(&self, _: Subject, attribute: AttributeId) -> Number {
        self.values(attribute).current
    }

    fn amount(&self) -> Number {
        Number::ZERO
    }

    fn variable(&self, variable: Variable) -> Number {
        let instances = &self.view.state.instances;
        match (variable, self.modifier) {
            (Variable::Value(at), Some((slot, ..))) => instances.values(slot)[usize::from(at.0)],
            (Variable::Stacks, Some((slot, ..))) => instances[slot].stacks.into(),
            _ => Number::ZERO,
        }
    }

    fn query(&self, _: Subject, query: Query) -> Number {
        match (query, self.modifier) {
            (Query::Base(attribute), Some((_, shaped, base))) if attribute == shaped => base,
            (Query::Base(attribute), _) => self.values(attribute).base,
            _ => self.view.query(self.row, query),
        }
    }

    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        None
    }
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
        let def = &self.view.rules.attributes[attribute];
        let shaped =
            || def.links.base_column.is_some() || def.derived.is_some() || def.has_moving_bounds();
        (self.view.is_moving(self.row, attribute) || self.without.is_some() && shaped())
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
            let evaluation = &mut self.view.evaluation();
            let standing = self.standing();
            let base = self.view.regenerated_base(self.row, next);
            let values =
                standing.derive(next, (base, standing.bounds(def, evaluation)), evaluation);
            self.known.push((next, values));
            waiting.pop();
        }
        self.standing().values(attribute)
    }
}

impl<'a> View<'a> {
    /// A copy of the generator, so that evaluating leaves the world's as it is.
    #[inline]
    pub(crate) fn evaluation(self) -> Evaluation {
        Evaluation::new(self.state.random)
    }

    #[inline]
    pub(crate) fn standing(self, row: Row) -> Standing<'a> {
        Standing { view: self, row, overlay: &[], without: None, modifier: None }
    }

    /// Bounds never depend on what regenerates, so stored values are enough for them.
    #[inline(never)]
    pub(crate) fn bounds(self, row: Row, attribute: AttributeId) -> Bounds {
        self.standing(row).bounds(&self.rules.attributes[attribute], &mut self.evaluation())
    }

    #[inline]
    pub(crate) fn stored(self, row: Row, attribute: AttributeId) -> Values {
        self.state.attributes.get(row, attribute, &self.rules.attributes[attribute].links)
    }

    /// Whether the stored values may have fallen behind the clock.
    #[inline]
    pub(crate) fn is_moving(self, row: Row, attribute: AttributeId) -> bool {
        self.rules.attributes[attribute].links.volatile && self.has(row, Traits::REGENERATES)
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
        if self.is_moving(row, attribute) {
            self.projected(row, attribute, None).current
        } else {
            self.state.attributes.current(row, attribute)
        }
    }

    #[inline(never)]
    pub(crate) fn projected(
        self,
        row: Row,
        id: AttributeId,
        without: Option<InstanceSlot>,
    ) -> Values {
        Projection::new(self, row, without).values(id)
    }
}
