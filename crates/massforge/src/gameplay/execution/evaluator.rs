//! Evaluating formulas in a frame.

use super::frame::{Frame, Inputs};
use super::host::Context;
use super::run::{Callbacks, Run};
use crate::events::Origin;
use crate::formula::{
    Body, Code, Environment, Evaluation, Formula, Query, Role, Subject, ValueSlot, Variable,
};
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, HostFunctionId, Input};
use crate::number::Number;
use crate::rules::Arguments;
use crate::state::{Credit, InstanceSlot};
use crate::time::Time;
use crate::view::View;

/// Evaluates without changing the world.
#[derive(Clone, Copy)]
pub(crate) struct Evaluator<'a> {
    pub(crate) view: View<'a>,
    pub(crate) callbacks: &'a Callbacks,
}

impl Evaluator<'_> {
    #[inline]
    pub(crate) fn read(
        self,
        formula: &Formula,
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Number {
        evaluation.of(formula, &InFrame { evaluator: self, frame })
    }

    /// A definition's defaults, with the caller's arguments in their places.
    #[inline]
    pub(crate) fn inputs(
        self,
        declared: &[(Input, Number)],
        arguments: &Arguments,
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Inputs {
        if declared.is_empty() {
            return Inputs::new();
        }
        let mut inputs: Inputs = declared.iter().map(|&(_, default)| default).collect();
        for (name, formula) in arguments {
            if let Some(slot) = declared.iter().position(|(declared, _)| declared == name) {
                inputs[slot] = self.read(formula, frame, evaluation);
            }
        }
        inputs
    }
}

impl View<'_> {
    /// An instance's source keeps its ID even when it is gone.
    #[inline]
    pub(crate) fn credit(self, frame: &Frame, role: Role) -> Credit {
        let (who, state) = (frame.role(role), self.state);
        let is_source = |&slot: &_| role == Role::Source && state.instances[slot].source() == who;
        match frame.instance.filter(is_source) {
            Some(slot) => state.instances.credit(slot),
            None => {
                let row = state.entities.find(who);
                Credit { who, source_id: row.and_then(|row| state.entities.source_id(row)) }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn instance_frame(self, slot: InstanceSlot) -> Frame<'static> {
        let instance = &self.state.instances[slot];
        Frame::between(instance.source(), self.state.entities.who(instance.owner))
            .with_origin(Some(Origin::Effect(instance.effect)))
            .with_instance(slot)
    }
}

/// What a formula reads in a frame.
struct InFrame<'a> {
    evaluator: Evaluator<'a>,
    frame: &'a Frame<'a>,
}

impl InFrame<'_> {
    #[inline(always)]
    fn who(&self, subject: Subject) -> Who {
        match subject {
            Subject::Role(role) => self.frame.role(role),
            Subject::Named(entity) => self.evaluator.view.who(entity),
        }
    }

    fn row(&self, subject: Subject) -> Option<Row> {
        self.evaluator.view.state.entities.find(self.who(subject))
    }

    #[inline]
    fn value(&self, slot: ValueSlot) -> Number {
        match self.frame.instance {
            Some(own) => self.evaluator.view.state.instances.value(own, slot.0.into()),
            None => self.frame.bound().inputs[usize::from(slot.0)],
        }
    }

    /// The instance to leave out when reading this entity.
    #[inline]
    fn left_out(&self, row: Row) -> Option<InstanceSlot> {
        self.frame.instance.filter(|_| self.frame.bound().snapshot && row == self.frame.owner().row)
    }

    #[inline(never)]
    fn attribute_as_of_now(&self, row: Row, attribute: AttributeId) -> Number {
        let view = self.evaluator.view;
        match self.left_out(row) {
            None => view.current(row, attribute),
            without => view.projected(row, attribute, without).current,
        }
    }
}

impl Environment for InFrame<'_> {
    #[inline(always)]
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number {
        let (View { rules, state }, who) = (self.evaluator.view, self.who(subject));
        let Some(header) = state.entities.header(who) else {
            return rules.attributes[attribute].default;
        };
        let plan = rules.attribute_plan(attribute);
        if header.flags.intersects(plan.stale_under)
            || self.frame.bindings.is_some_and(|bindings| bindings.snapshot)
        {
            return self.attribute_as_of_now(who.row, attribute);
        }
        state.entities.fields.cells(header.extent).number(plan.current)
    }

    #[inline(always)]
    fn amount(&self) -> Number {
        self.frame.hit.map_or(Number::ZERO, |hit| hit.amount.get())
    }

    #[inline]
    fn variable(&self, variable: Variable) -> Number {
        let (frame, source) = (self.frame, Subject::Role(Role::Source));
        let excess = |heals| frame.hit.filter(|hit| hit.heals == heals).map(|hit| hit.excess);
        match variable {
            Variable::Value(slot) => self.value(slot),
            Variable::Live(attribute, slot) => match self.row(source) {
                Some(row) => self.attribute_as_of_now(row, attribute),
                None => self.value(slot),
            },
            Variable::Local(slot) => frame.local(slot).map_or(Number::ZERO, |local| local.get()),
            Variable::Stacks => match frame.instance {
                Some(own) => self.evaluator.view.state.instances[own].stacks().into(),
                None => frame.bound().stacks.into(),
            },
            Variable::Absorbed => frame.hit.map_or(Number::ZERO, |hit| hit.absorbed),
            Variable::Overkill => excess(false).unwrap_or_default(),
            Variable::Overheal => excess(true).unwrap_or_default(),
        }
    }

    fn query(&self, subject: Subject, query: Query) -> Number {
        let view = self.evaluator.view;
        let Some(row) = self.row(subject) else { return Number::ZERO };
        match query {
            Query::Base(attribute) => view.projected(row, attribute, self.left_out(row)).base,
            _ => view.query(row, query),
        }
    }

    fn host(&self, function: HostFunctionId, arguments: &[Number]) -> Option<Number> {
        let Evaluator { view, callbacks } = self.evaluator;
        let function = callbacks.functions.get(view.rules.host_functions.name(function))?;
        Some(function(&Context::new(view, self.frame), arguments))
    }
}

impl Run<'_> {
    #[inline(always)]
    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { view: self.view(), callbacks: self.callbacks }
    }

    /// Evaluates with the world's generator, and raises any warning.
    #[inline(always)]
    pub(crate) fn evaluating<T>(
        &mut self,
        frame: &Frame,
        body: impl FnOnce(Evaluator, &mut Evaluation) -> T,
    ) -> T {
        let mut evaluation = self.view().evaluation();
        let result = body(self.evaluator(), &mut evaluation);
        self.state.random = evaluation.random;
        if !evaluation.warnings.is_empty() {
            self.warn_of(evaluation, frame.owner(), frame.attribution(Role::Source));
        }
        result
    }

    #[inline(always)]
    pub(crate) fn eval(&mut self, formula: &Formula, frame: &Frame) -> Number {
        match &formula.0 {
            Body::Constant(value) => *value,
            Body::Program(program) => self.run_code(&program.code, frame),
        }
    }

    #[inline(never)]
    fn run_code(&mut self, code: &Code, frame: &Frame) -> Number {
        self.evaluating(frame, |evaluator, evaluation| {
            evaluation.run(code, &InFrame { evaluator, frame })
        })
    }

    #[inline]
    pub(crate) fn eval_time(&mut self, formula: &Formula, frame: &Frame) -> Time {
        Time::from_secs_number(self.eval(formula, frame))
    }

    /// The whole part, and 0 for anything less.
    #[inline]
    pub(crate) fn eval_count(&mut self, formula: &Formula, frame: &Frame) -> u32 {
        self.eval(formula, frame).to_count()
    }

    /// Whether a condition is absent or true.
    #[inline(always)]
    pub(crate) fn holds(&mut self, condition: Option<&Formula>, frame: &Frame) -> bool {
        condition.is_none_or(|condition| self.eval(condition, frame).is_true())
    }
}
