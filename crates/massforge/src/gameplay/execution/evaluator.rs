//! Evaluating formulas in a frame.

use super::frame::{Frame, Inputs};
use super::host::Context;
use super::run::{Callbacks, Run};
use crate::formula::{
    Body, Code, Environment, Evaluation, Formula, Query, Role, Subject, ValueSlot, Variable,
};
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, HostFunctionId, Input};
use crate::number::Number;
use crate::rules::Arguments;
use crate::state::InstanceSlot;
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
    #[inline(always)]
    pub(crate) fn subject(self, frame: &Frame, subject: Subject) -> Who {
        match subject {
            Subject::Role(role) => self.role(frame, role),
            Subject::Named(entity) => self.who(entity),
        }
    }
}

/// What a formula reads in a frame.
struct InFrame<'a> {
    evaluator: Evaluator<'a>,
    frame: &'a Frame<'a>,
}

impl InFrame<'_> {
    fn row(&self, subject: Subject) -> Option<Row> {
        let view = self.evaluator.view;
        view.state.entities.find(view.subject(self.frame, subject))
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

    /// A value that may not be the stored one.
    #[inline(never)]
    fn derive(&self, row: Row, attribute: AttributeId) -> Number {
        let view = self.evaluator.view;
        view.current_for(row, attribute, view.labels_in(self.frame), self.left_out(row))
    }

    /// The same, unless a payload has captured it.
    #[inline(never)]
    fn of_somebody(&self, subject: Subject, row: Row, attribute: AttributeId) -> Number {
        self.of_payload(subject, attribute).unwrap_or_else(|| self.derive(row, attribute))
    }

    #[inline]
    fn of_payload(&self, subject: Subject, attribute: AttributeId) -> Option<Number> {
        let (view, Subject::Role(role)) = (self.evaluator.view, subject) else { return None };
        view.captured_by(self.frame.payload_for(role)?, attribute, view.labels_in(self.frame))
    }

    /// What an attribute reads with no entity behind it.
    #[inline(never)]
    fn of_nobody(&self, subject: Subject, attribute: AttributeId) -> Number {
        if let Some(value) = self.of_payload(subject, attribute) {
            return value;
        }
        let mut captured =
            self.frame.bound().captured.iter().filter(|_| subject == Subject::Role(Role::Source));
        match captured.find(|(other, _)| *other == attribute) {
            Some(&(_, slot)) => self.value(slot),
            None => self.evaluator.view.rules.attributes[attribute].default,
        }
    }

    /// `var.*` and `self.*`.
    #[inline(never)]
    fn own(&self, variable: Variable) -> Option<Number> {
        let (view, frame, own) = (self.evaluator.view, self.frame, self.frame.instance?);
        let instances = &view.state.instances;
        let plan = view.rules.effect_plan(instances[own].effect);
        Some(match variable {
            Variable::Var(var) => instances.value(own, plan.vars + usize::from(var.0)),
            Variable::Elapsed => {
                (view.readings(own)[0] - instances.time(own, plan.born)).as_secs_number()
            }
            Variable::Remaining => view.remaining([own]),
            Variable::PulsesLeft if frame.bound().share.is_some_and(|it| it.is_partial) => {
                Number::ONE
            }
            Variable::PulsesLeft => Number::from_int(
                view.pulses_left(own).map_or(-1, |left| left + i64::from(frame.is_pulse)),
            ),
            _ => view.shield_of(own)?,
        })
    }
}

impl Environment for InFrame<'_> {
    #[inline(always)]
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number {
        let view @ View { rules, state } = self.evaluator.view;
        let who = view.subject(self.frame, subject);
        let Some(header) = state.entities.header(who) else {
            return self.of_nobody(subject, attribute);
        };
        let plan = rules.attribute_plan(attribute);
        if header.flags.intersects(plan.derives_under)
            || self.frame.bindings.is_some_and(|it| it.snapshot || it.payload.is_some())
        {
            return self.of_somebody(subject, who.row, attribute);
        }
        state.entities.fields.cells(header.extent).number(plan.current)
    }

    #[inline(always)]
    fn amount(&self) -> Number {
        self.frame.hit.map_or(Number::ZERO, |hit| hit.amount.get())
    }

    #[inline(always)]
    fn variable(&self, variable: Variable) -> Number {
        let (view, frame) = (self.evaluator.view, self.frame);
        let excess = |heals| frame.hit.filter(|hit| hit.heals == heals).map(|hit| hit.excess);
        let value = match variable {
            Variable::Value(slot) => return self.value(slot),
            Variable::Live(attribute, slot) => Some(match self.row(Subject::Role(Role::Source)) {
                Some(row) => self.derive(row, attribute),
                None => self.value(slot),
            }),
            Variable::Present(attribute) => Some(match self.row(Subject::Role(Role::Source)) {
                Some(row) => self.derive(row, attribute),
                None => self.of_nobody(Subject::Role(Role::Source), attribute),
            }),
            Variable::Local(slot) => frame.local(slot).map(|local| local.get()),
            Variable::Index => Some(frame.bound().index.into()),
            Variable::Stacks => match (frame.instance, frame.bound().stacks) {
                (Some(own), 0) => Some(view.state.instances[own].stacks().into()),
                (_, stacks) => Some(stacks.into()),
            },
            Variable::Raw => frame.hit.map(|hit| hit.raw),
            Variable::Absorbed => frame.hit.map(|hit| hit.absorbed),
            Variable::Overkill => excess(false),
            Variable::Overheal => excess(true),
            Variable::HasLabel(label) => Some(view.has_label(frame, label).into()),
            Variable::Var(_)
            | Variable::Elapsed
            | Variable::Remaining
            | Variable::PulsesLeft
            | Variable::Shield => self.own(variable),
        };
        value.unwrap_or_default()
    }

    fn query(&self, subject: Subject, query: Query) -> Number {
        let view = self.evaluator.view;
        let Some(row) = self.row(subject) else { return Number::ZERO };
        match query {
            Query::Base(attribute) => view.projected(row, attribute, self.left_out(row)).base,
            _ => view.query(row, query, |other| match other {
                Subject::Role(role) => view.credit(self.frame, role),
                Subject::Named(entity) => view.credit_of(view.who(entity)),
            }),
        }
    }

    fn host(&self, function: HostFunctionId, arguments: &[Number]) -> Option<Number> {
        let Evaluator { view, callbacks } = self.evaluator;
        callbacks.function(&Context::new(view, self.frame), function, arguments)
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
            self.warn_of(evaluation, frame.owner(), frame.attribution());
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

    /// The same in line, for a caller that has just made the frame, so that what it lacks costs nothing.
    #[inline(always)]
    pub(crate) fn eval_in_line(&mut self, formula: &Formula, frame: &Frame) -> Number {
        match &formula.0 {
            Body::Constant(value) => *value,
            Body::Program(program) => self.run_in_line(&program.code, frame),
        }
    }

    #[inline(never)]
    fn run_code(&mut self, code: &Code, frame: &Frame) -> Number {
        self.run_in_line(code, frame)
    }

    #[inline(always)]
    fn run_in_line(&mut self, code: &Code, frame: &Frame) -> Number {
        self.evaluating(
            frame,
            #[inline(always)]
            |evaluator, evaluation| evaluation.run(code, &InFrame { evaluator, frame }),
        )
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
