//! Evaluates formulas.

use std::collections::BTreeMap;

use massforge::{EventKind, Number, Time, Warning};

use super::{MILLISECOND, Model};
use crate::case::{Formula, Id, Name, Operator, Query, Role, Variable};

/// The figures of a hit or a heal.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub amount: Number,
    pub absorbed: Number,
    pub overkill: Number,
    pub overheal: Number,
}

/// Where a formula or an action runs.
#[derive(Clone, Default)]
pub struct Frame {
    pub owner: Option<Id>,
    pub source: Option<Id>,
    pub target: Option<Id>,
    pub other: Option<Id>,
    /// The running instance.
    pub instance: Option<u64>,
    pub stacks: u32,
    pub captures: Option<BTreeMap<Name, Number>>,
    pub input: Number,
    pub local: Number,
    pub figures: Figures,
    pub in_trigger: bool,
    /// The part of a period that a partial pulse stands for, and the whole.
    pub part: Option<(Time, Time)>,
}

impl Frame {
    pub fn of(owner: Id) -> Self {
        Self { owner: Some(owner), source: Some(owner), target: Some(owner), ..Self::default() }
    }

    pub fn role(&self, role: Role) -> Option<Id> {
        match role {
            Role::Owner => self.owner,
            Role::Source => self.source,
            Role::Target => self.target,
            Role::Other => self.other,
        }
    }
}

impl Model<'_> {
    /// A formula's value, with a warning if it divides by zero.
    pub(super) fn evaluate(&mut self, formula: &Formula, frame: &Frame) -> Number {
        let mut zero_divisors = 0;
        let value = self.compute(formula, frame, &mut zero_divisors);
        if zero_divisors > 0 {
            self.raise(EventKind::Warning, None, None, Warning::DivisionByZero);
        }
        value
    }

    pub(super) fn holds(&mut self, condition: Option<&Formula>, frame: &Frame) -> bool {
        condition.is_none_or(|condition| self.evaluate(condition, frame) != Number::ZERO)
    }

    /// A duration, period or recharge: at least a millisecond.
    pub(super) fn span(&mut self, formula: &Formula, frame: &Frame) -> Time {
        Time::from_secs_number(self.evaluate(formula, frame)).max(MILLISECOND)
    }

    /// A cast or cooldown: none if it is not positive.
    pub(super) fn wait(&mut self, formula: Option<&Formula>, frame: &Frame) -> Time {
        let seconds = formula.map_or(Number::ZERO, |formula| self.evaluate(formula, frame));
        Time::from_secs_number(seconds).max(Time::ZERO)
    }

    /// A standing formula's value. The generator puts no zero divisor in one.
    pub(super) fn standing(&self, formula: &Formula, frame: &Frame) -> Number {
        self.compute(formula, frame, &mut 0)
    }

    fn compute(&self, formula: &Formula, frame: &Frame, zero_divisors: &mut u32) -> Number {
        match *formula {
            Formula::Number(number) => number,
            Formula::Infinite | Formula::Chance => {
                unreachable!("the model cannot compute {formula}")
            }
            Formula::Variable(variable) => variable_in(frame, variable),
            Formula::Attribute(role, name) => match (role, &frame.captures) {
                (Role::Source, Some(captures)) => captures[name],
                _ => self.current_or_default(frame.role(role), name),
            },
            Formula::LiveSource(name) => match (self.existing(frame.source), &frame.captures) {
                (None, Some(captures)) => captures[name],
                _ => self.current_or_default(frame.source, name),
            },
            Formula::Query(role, query) => {
                self.existing(frame.role(role)).map_or(Number::ZERO, |id| self.ask(id, query))
            }
            Formula::Binary(ref left, operator, ref right) => {
                let left = self.compute(left, frame, zero_divisors);
                if matches!(operator, Operator::And) && left == Number::ZERO {
                    return left;
                }
                let right = self.compute(right, frame, zero_divisors);
                match operator {
                    Operator::Add => left + right,
                    Operator::Subtract => left - right,
                    Operator::Multiply => left * right,
                    Operator::Divide if right == Number::ZERO => {
                        *zero_divisors += 1;
                        Number::ZERO
                    }
                    Operator::Divide => left / right,
                    Operator::Less => (left < right).into(),
                    Operator::And => (right != Number::ZERO).into(),
                }
            }
        }
    }

    pub(super) fn current_or_default(&self, id: Option<Id>, name: Name) -> Number {
        let default = self.rules.attributes[name].default.unwrap_or(0).into();
        self.existing(id).map_or(default, |id| self.current(id, name))
    }

    fn ask(&self, id: Id, query: Query) -> Number {
        let entity = &self.entities[id];
        let of = |effect| entity.instances.iter().filter(move |instance| instance.effect == effect);
        match query {
            Query::Base(name) => self.bounded(id, name, self.base(id, name)),
            Query::Tag(tag) => self.tag_count(id, tag).into(),
            Query::Stacks(effect) => of(effect).map(|instance| instance.stacks).sum::<u32>().into(),
            Query::Instances(effect) => (of(effect).count() as u32).into(),
            Query::Remaining(effect) => {
                let times: Option<Vec<Time>> =
                    of(effect).map(|it| it.time_left(self.now)).collect();
                times.map_or(-Number::ONE, |times| {
                    times.into_iter().max().unwrap_or_default().as_secs_number()
                })
            }
            Query::Cooldown(ability) => {
                self.left(self.timers(id, ability).cooldown).as_secs_number()
            }
            Query::Charges(ability) => self.charges(id, ability).into(),
            Query::Shield => {
                entity.instances.iter().filter(|it| it.on).filter_map(|it| it.shield).sum()
            }
            Query::Casting => entity
                .cast
                .as_ref()
                .map_or(Number::ZERO, |it| self.left(it.phase_ends()).as_secs_number()),
            Query::Alive => entity.alive.into(),
            Query::Exists => Number::ONE,
        }
    }

    pub(super) fn left(&self, deadline: Time) -> Time {
        (deadline - self.now).max(Time::ZERO)
    }
}

fn variable_in(frame: &Frame, variable: Variable) -> Number {
    match variable {
        Variable::Input => frame.input,
        Variable::Local => frame.local,
        Variable::Stacks => frame.stacks.into(),
        Variable::Amount => frame.figures.amount,
        Variable::Absorbed => frame.figures.absorbed,
        Variable::Overkill => frame.figures.overkill,
        Variable::Overheal => frame.figures.overheal,
    }
}
