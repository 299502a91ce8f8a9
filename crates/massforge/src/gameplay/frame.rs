//! The context that an action list or a formula runs in.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{Context, Hooks, Run};
use crate::events::Origin;
use crate::formula::{Body, Environment, Evaluation, Formula, Query, Role, Subject, Variable};
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, HostFunctionId, Input};
use crate::number::Number;
use crate::rules::Arguments;
use crate::state::{Credit, InstanceSlot};
use crate::time::Time;
use crate::view::View;

/// An effect's or ability's inputs, in the order of its definition.
pub(super) type Inputs = SmallVec<[Number; 4]>;

/// The second party to an event, and the definition behind it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blame {
    pub(crate) by: Who,
    pub(crate) origin: Option<Origin>,
}

/// The numbers of the hit or heal that a formula or a trigger is about.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Hit {
    pub(super) amount: Number,
    pub(super) absorbed: Number,
    pub(super) overkill: Number,
    pub(super) overheal: Number,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame<'a> {
    pub(super) owner: Who,
    pub(super) source: Who,
    pub(super) target: Who,
    pub(super) other: Who,
    pub(super) origin: Option<Origin>,
    /// The running instance, which has the inputs, the captures and the stacks.
    pub(super) instance: Option<InstanceSlot>,
    /// Without an instance, the inputs and the stacks are here.
    pub(super) inputs: &'a [Number],
    pub(super) stacks: u32,
    pub(super) locals: &'a [Cell<Number>],
    pub(super) hit: Hit,
    /// In a partial pulse, the part and the whole period.
    pub(super) share: Option<(Time, Time)>,
    /// The owner's attributes are read without the instance's own modifiers.
    pub(super) snapshot: bool,
}

impl Frame<'_> {
    /// A frame whose owner is also its target.
    #[inline]
    pub(crate) fn between(source: Who, target: Who) -> Self {
        Self { owner: target, source, target, ..Self::default() }
    }

    /// A frame whose owner is also its source, and its target too if that is nobody.
    pub(crate) fn acting(actor: Who, target: Who) -> Self {
        Self {
            target: if target.is_nobody() { actor } else { target },
            ..Self::between(actor, actor)
        }
    }

    /// The same, reading the owner without the instance's own modifiers.
    #[inline]
    pub(crate) fn for_snapshots(self) -> Self {
        Self { snapshot: true, ..self }
    }

    #[inline]
    pub(super) fn role(&self, role: Role) -> Who {
        match role {
            Role::Owner => self.owner,
            Role::Source => self.source,
            Role::Target => self.target,
            Role::Other => self.other,
        }
    }

    #[inline]
    pub(super) fn blame(&self, role: Role) -> Blame {
        Blame { by: self.role(role), origin: self.origin }
    }
}

/// Evaluates without changing the world.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) view: View<'a>,
    pub(crate) hooks: &'a Hooks,
}

impl Reader<'_> {
    #[inline]
    pub(crate) fn read(
        self,
        formula: &Formula,
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Number {
        evaluation.of(formula, &Reading { reader: self, frame })
    }

    /// A definition's defaults, with the caller's arguments in their places.
    pub(super) fn inputs(
        self,
        (declared, arguments): (&[(Input, Number)], &Arguments),
        frame: &Frame,
        evaluation: &mut Evaluation,
    ) -> Inputs {
        let mut inputs: Inputs = declared.iter().map(|&(_, default)| default).collect();
        for (name, formula) in arguments {
            if let Some(slot) = declared.iter().position(|(declared, _)| declared == name) {
                inputs[slot] = self.read(formula, frame, evaluation);
            }
        }
        inputs
    }

    /// An instance's source keeps its ID even when it is gone.
    pub(super) fn credit(self, frame: &Frame, role: Role) -> Credit {
        let (who, state) = (frame.role(role), self.view.state);
        let remembered = frame
            .instance
            .filter(|&slot| role == Role::Source && state.instances[slot].source == who);
        let source_id = match remembered {
            Some(slot) => state.instances.extras(slot).source_id,
            None => state.entities.find(who).and_then(|row| state.entities.source_id(row)),
        };
        Credit { who, source_id }
    }
}

struct Reading<'a> {
    reader: Reader<'a>,
    frame: &'a Frame<'a>,
}

impl Reading<'_> {
    #[inline]
    fn row(&self, subject: Subject) -> Option<Row> {
        let view = self.reader.view;
        view.state.entities.find(match subject {
            Subject::Role(role) => self.frame.role(role),
            Subject::Named(entity) => view.who(entity),
        })
    }

    fn value(&self, slot: u16) -> Number {
        let instances = &self.reader.view.state.instances;
        self.frame.instance.map_or(self.frame.inputs, |own| instances.values(own))
            [usize::from(slot)]
    }

    /// The instance to leave out when reading this entity.
    #[inline]
    fn left_out(&self, row: Row) -> Option<InstanceSlot> {
        self.frame.instance.filter(|_| self.frame.snapshot && row == self.frame.owner.row)
    }
}

impl Environment for Reading<'_> {
    #[inline]
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number {
        let view = self.reader.view;
        let Some(row) = self.row(subject) else { return view.rules.attributes[attribute].default };
        match self.left_out(row) {
            None => view.current(row, attribute),
            without => view.projected(row, attribute, without).current,
        }
    }

    #[inline]
    fn amount(&self) -> Number {
        self.frame.hit.amount
    }

    fn variable(&self, variable: Variable) -> Number {
        let (frame, source) = (self.frame, Subject::Role(Role::Source));
        match variable {
            Variable::Live(attribute, _) if self.row(source).is_some() => {
                self.attribute(source, attribute)
            }
            Variable::Value(slot) | Variable::Live(_, slot) => self.value(slot.0),
            Variable::Local(slot) => {
                frame.locals.get(usize::from(slot.0)).map_or(Number::ZERO, Cell::get)
            }
            Variable::Stacks => {
                let instances = &self.reader.view.state.instances;
                frame.instance.map_or(frame.stacks, |own| instances[own].stacks).into()
            }
            Variable::Absorbed => frame.hit.absorbed,
            Variable::Overkill => frame.hit.overkill,
            Variable::Overheal => frame.hit.overheal,
        }
    }

    fn query(&self, subject: Subject, query: Query) -> Number {
        let view = self.reader.view;
        let Some(row) = self.row(subject) else { return Number::ZERO };
        match query {
            Query::Base(attribute) => view.projected(row, attribute, self.left_out(row)).base,
            _ => view.query(row, query),
        }
    }

    fn host(&self, function: HostFunctionId, arguments: &[Number]) -> Option<Number> {
        let Reader { view, hooks } = self.reader;
        let function = hooks.functions.get(view.rules.host_functions.name(function))?;
        Some(function(&Context::new(view, self.frame), arguments))
    }
}

impl Run<'_> {
    /// Evaluates with the world's generator, and raises any warning.
    #[inline]
    pub(super) fn evaluating<T>(
        &mut self,
        frame: &Frame,
        body: impl FnOnce(Reader, &mut Evaluation) -> T,
    ) -> T {
        let mut evaluation = self.view().evaluation();
        let result = body(self.reader(), &mut evaluation);
        self.adopt(evaluation, frame.owner, frame.blame(Role::Source));
        result
    }

    #[inline]
    pub(crate) fn eval(&mut self, formula: &Formula, frame: &Frame) -> Number {
        match formula.0 {
            Body::Constant(value) => value,
            Body::Program(_) => self.eval_program(formula, frame),
        }
    }

    fn eval_program(&mut self, formula: &Formula, frame: &Frame) -> Number {
        self.evaluating(frame, |reader, evaluation| reader.read(formula, frame, evaluation))
    }

    pub(super) fn eval_time(&mut self, formula: &Formula, frame: &Frame) -> Time {
        Time::from_secs_number(self.eval(formula, frame))
    }

    /// Whether a condition is absent or true.
    #[inline]
    pub(super) fn holds(&mut self, condition: Option<&Formula>, frame: &Frame) -> bool {
        condition.is_none_or(|condition| self.eval(condition, frame).is_true())
    }

    #[inline]
    pub(crate) fn instance_frame(&self, slot: InstanceSlot) -> Frame<'static> {
        let instance = &self.state.instances[slot];
        Frame {
            origin: Some(Origin::Effect(instance.effect)),
            instance: Some(slot),
            ..Frame::between(instance.source, self.state.entities.who(instance.owner))
        }
    }
}
