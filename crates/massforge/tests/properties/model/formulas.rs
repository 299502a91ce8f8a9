//! Evaluates formulas.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use massforge::{EventKind, Number, Time};

use super::attributes::Makeup;
use super::instances::{Handle, Instance};
use super::payloads::PayloadId;
use super::random::Random;
use super::{MILLISECOND, Model, any_under, rounded, saturated};
use crate::case::{Count, Formula, Function, Id, Name, Operator, Query, Role, Variable};
use crate::generate::LABELS;

/// The figures of a hit, a heal or an application.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub amount: Number,
    pub absorbed: Number,
    pub overkill: Number,
    pub overheal: Number,
    pub raw: Number,
    pub cancelled: bool,
    /// The labels that hooks have added.
    pub added: [Option<Name>; LABELS.len()],
}

impl Figures {
    pub fn of(amount: Number) -> Self {
        Self { amount, ..Self::default() }
    }

    pub fn add_label(&mut self, label: Name) {
        let free = self.added.iter_mut().find(|it| it.is_none_or(|known| known == label));
        *free.expect("there is room for every label") = Some(label);
    }

    /// These labels and the added ones.
    pub fn with_added(&self, labels: &[Name]) -> Vec<Name> {
        labels.iter().copied().chain(self.added.into_iter().flatten()).collect()
    }
}

/// All that a source's attributes were made of, so that any labels can read them later.
pub type Captures<'r> = Rc<BTreeMap<Name, Makeup<'r>>>;

/// What a pulse is worth.
#[derive(Clone, Copy, Default)]
pub struct Pulse {
    /// The stacks that it was earned with, if it was set aside.
    pub stacks: Option<u32>,
    /// The part of a period that it pays for, and the whole.
    pub share: Option<(Time, Time)>,
    pub is_partial: bool,
    /// The payload whose delivery it is part of.
    pub payload: Option<PayloadId>,
}

/// Where a formula or an action runs.
#[derive(Clone, Default)]
pub struct Frame<'r> {
    pub owner: Option<Id>,
    pub source: Option<Id>,
    pub target: Option<Id>,
    pub other: Option<Id>,
    pub chosen: Option<Id>,
    /// The running instance.
    pub instance: Option<Handle>,
    /// The serial of the running use.
    pub usage: Option<u64>,
    pub stacks: u32,
    pub captures: Option<Captures<'r>>,
    /// The captures stand in only for a source that is gone.
    pub reads_live: bool,
    /// The payload that is being delivered.
    pub payload: Option<PayloadId>,
    /// What attributes are read for.
    pub labels: Vec<Name>,
    /// What `has_label` sees.
    pub subject: Vec<Name>,
    pub input: Number,
    pub local: Number,
    pub index: u32,
    pub figures: Figures,
    pub in_trigger: bool,
    pub pulse: Option<Pulse>,
}

impl Frame<'_> {
    pub fn of(owner: Id) -> Self {
        Self { owner: Some(owner), source: Some(owner), target: Some(owner), ..Self::default() }
    }
}

/// What evaluating one formula leaves behind.
struct Evaluation {
    random: Random,
    warnings: BTreeSet<Warning>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Warning {
    DivisionByZero,
    Overflow,
    Domain,
}

impl Evaluation {
    fn zero(&mut self, warning: Warning) -> Number {
        self.warnings.insert(warning);
        Number::ZERO
    }

    fn fit(&mut self, millionths: i128) -> Number {
        if i64::try_from(millionths).is_err() {
            self.warnings.insert(Warning::Overflow);
        }
        saturated(millionths)
    }

    fn operate(&mut self, left: Number, operator: Operator, right: Number) -> Number {
        match operator {
            Operator::Add => self.fit(wide(left) + wide(right)),
            Operator::Subtract => self.fit(wide(left) - wide(right)),
            Operator::Multiply => self.fit(product(left, right)),
            Operator::Divide if right == Number::ZERO => self.zero(Warning::DivisionByZero),
            Operator::Divide => self.fit(rounded(wide(left) * wide(Number::ONE), wide(right))),
            Operator::Less => (left < right).into(),
            Operator::And => (right != Number::ZERO).into(),
        }
    }

    /// `one * other / divisor`, which rounds once if only the product is out of range.
    fn share(&mut self, one: Number, other: Number, divisor: Number) -> Number {
        if i64::try_from(product(one, other)).is_err()
            && divisor != Number::ZERO
            && let Ok(quotient) = rounded(wide(one) * wide(other), wide(divisor)).try_into()
        {
            return Number::from_millionths(quotient);
        }
        let product = self.operate(one, Operator::Multiply, other);
        self.operate(product, Operator::Divide, divisor)
    }

    fn call(&mut self, function: Function, arguments: &[Number]) -> Number {
        let (x, y) = (arguments[0], arguments[arguments.len() - 1]);
        match function {
            Function::Floor => x.floor(),
            Function::Mod if y == Number::ZERO => self.zero(Warning::DivisionByZero),
            Function::Mod => saturated((wide(x) % wide(y) + wide(y)) % wide(y)),
            Function::Pow if x == Number::ZERO && y < x => self.zero(Warning::Domain),
            Function::Pow => {
                let power = Number::from_int(x.to_int().pow(y.abs().to_int() as u32));
                if y < Number::ZERO { Number::ONE / power } else { power }
            }
            Function::Sqrt if x < Number::ZERO => self.zero(Warning::Domain),
            Function::Sqrt => Number::from_int(x.to_int().isqrt()),
            Function::Ln if x <= Number::ZERO => self.zero(Warning::Domain),
            Function::Ln => Number::from_int(x.to_f64().ln() as i64),
            Function::Chance => (self.random.share_of(Number::ONE) <= x).into(),
            Function::Random => self.random.between(x, y),
            Function::Roll => {
                let die = |_| Number::from(self.random.index(y.to_int() as usize) as u32 + 1);
                (0..x.to_int()).map(die).sum()
            }
        }
    }
}

pub fn wide(number: Number) -> i128 {
    number.millionths().into()
}

pub fn product(one: Number, other: Number) -> i128 {
    rounded(wide(one) * wide(other), wide(Number::ONE))
}

impl<'r> Model<'r> {
    pub(super) fn role(&self, frame: &Frame, role: Role) -> Option<Id> {
        match role {
            Role::Owner => frame.owner,
            Role::Source => frame.source,
            Role::Target => frame.target,
            Role::Other => frame.other,
            Role::Chosen => frame.chosen,
            Role::Summoner => self.entities[frame.owner?].summoner,
        }
    }

    /// A formula's value, with its draws made and its warnings raised.
    pub(super) fn evaluate(&mut self, formula: &Formula, frame: &Frame) -> Number {
        let mut evaluation = Evaluation { random: self.random, warnings: BTreeSet::new() };
        let value = self.compute(formula, frame, &mut evaluation);
        self.random = evaluation.random;
        for warning in evaluation.warnings {
            let name = ["division_by_zero", "overflow", "domain"][warning as usize];
            self.raise(EventKind::Warning, None, None, name);
        }
        value
    }

    pub(super) fn holds(&mut self, condition: Option<&Formula>, frame: &Frame) -> bool {
        condition.is_none_or(|condition| self.evaluate(condition, frame) != Number::ZERO)
    }

    /// A formula's whole part, and no less than 0.
    pub(super) fn how_many(&mut self, formula: Option<&Formula>, frame: &Frame) -> Option<usize> {
        Some(self.evaluate(formula?, frame).to_int().max(0) as usize)
    }

    pub(super) fn seconds(&mut self, formula: &Formula, frame: &Frame) -> Time {
        Time::from_secs_number(self.evaluate(formula, frame))
    }

    /// A duration, period or recharge: at least a millisecond.
    pub(super) fn span(&mut self, formula: &Formula, frame: &Frame) -> Time {
        self.seconds(formula, frame).max(MILLISECOND)
    }

    /// A cast or cooldown: none if it is not positive.
    pub(super) fn wait(&mut self, formula: Option<&Formula>, frame: &Frame) -> Time {
        formula.map_or(Time::ZERO, |formula| self.seconds(formula, frame)).max(Time::ZERO)
    }

    /// A standing formula's value. The generator puts nothing in one that would warn.
    pub(super) fn standing(&self, formula: &Formula, frame: &Frame) -> Number {
        let mut evaluation = Evaluation { random: self.random, warnings: BTreeSet::new() };
        self.compute(formula, frame, &mut evaluation)
    }

    pub(super) fn count(&self, count: &Count, id: Id) -> u32 {
        match count {
            Count::Fixed(count) => *count,
            Count::Standing(formula) => {
                self.standing(formula, &Frame::of(id)).to_int().max(1) as u32
            }
        }
    }

    fn compute(&self, formula: &Formula, frame: &Frame, evaluation: &mut Evaluation) -> Number {
        let mut part = |formula| self.compute(formula, frame, evaluation);
        match formula {
            Formula::Number(number) => *number,
            Formula::Infinite => unreachable!("only a whole duration is infinite"),
            Formula::Variable(variable) => self.variable(*variable, frame),
            Formula::HasLabel(label) => {
                any_under(&frame.figures.with_added(&frame.subject), &[label]).into()
            }
            Formula::Attribute(Role::Source, name) => match self.captured_by(frame.payload) {
                // An instance has taken captures of its own.
                Some(captures) if frame.instance.is_none() => captures[name].value(&frame.labels),
                _ => self.of_source(name, frame, frame.reads_live),
            },
            Formula::LiveSource(name) => self.of_source(name, frame, true),
            Formula::Attribute(role, name) => {
                self.makeup_or_default(self.role(frame, *role), name).value(&frame.labels)
            }
            Formula::Query(role, query) => {
                let id = self.existing(self.role(frame, *role));
                id.map_or(Number::ZERO, |id| self.ask(id, *query, frame))
            }
            Formula::Call(function, arguments) => {
                let arguments: Vec<Number> = arguments.iter().map(part).collect();
                evaluation.call(*function, &arguments)
            }
            Formula::Binary(left, operator, right) => {
                if let (Formula::Binary(one, Operator::Multiply, other), Operator::Divide) =
                    (&**left, operator)
                {
                    let (one, other, divisor) = (part(one), part(other), part(right));
                    return evaluation.share(one, other, divisor);
                }
                let left = part(left);
                if matches!(operator, Operator::And) && left == Number::ZERO {
                    return left;
                }
                let right = part(right);
                evaluation.operate(left, *operator, right)
            }
        }
    }

    fn of_source(&self, name: Name, frame: &Frame, live: bool) -> Number {
        match &frame.captures {
            Some(captures) if !live || self.existing(frame.source).is_none() => {
                captures[name].value(&frame.labels)
            }
            _ => self.makeup_or_default(frame.source, name).value(&frame.labels),
        }
    }

    fn variable(&self, variable: Variable, frame: &Frame) -> Number {
        let own = || self.instance_of(frame).expect("only an instance's lists read its state");
        match variable {
            Variable::Input => frame.input,
            Variable::Local => frame.local,
            Variable::Stacks => frame.stacks.into(),
            Variable::Index => frame.index.into(),
            Variable::Amount => frame.figures.amount,
            Variable::Absorbed => frame.figures.absorbed,
            Variable::Overkill => frame.figures.overkill,
            Variable::Overheal => frame.figures.overheal,
            Variable::Raw => frame.figures.raw,
            Variable::Var => own().var,
            Variable::OwnShield => own().shield.unwrap_or_default(),
            Variable::Elapsed => self.elapsed(own()).as_secs_number(),
            Variable::Remaining => self.time_left(own()).map_or(-Number::ONE, Time::as_secs_number),
            Variable::PulsesLeft => Number::from_int(self.pulses_left(own(), frame.pulse)),
        }
    }

    fn ask(&self, id: Id, query: Query, frame: &Frame) -> Number {
        let entity = &self.entities[id];
        let of = |effect, from: Option<Role>| {
            let is_chosen = move |it: &&Instance| {
                it.effect == effect && from.is_none_or(|role| self.is_from(it, role, frame))
            };
            entity.instances.iter().filter(is_chosen)
        };
        let cast = entity.cast.as_ref();
        match query {
            Query::Base(name) => self.bounded(id, name, self.base(id, name)),
            Query::Tag(tag) => self.tag_count(id, tag).into(),
            Query::Stacks(effect, from) => of(effect, from).map(|it| it.stacks).sum::<u32>().into(),
            Query::Instances(effect, from) => (of(effect, from).count() as u32).into(),
            Query::Remaining(effect, from) => {
                let times: Option<Vec<Time>> =
                    of(effect, from).map(|it| self.time_left(it)).collect();
                times.map_or(-Number::ONE, |times| {
                    times.into_iter().max().unwrap_or_default().as_secs_number()
                })
            }
            Query::Cooldown(ability) => self.cooldown(id, ability).as_secs_number(),
            Query::GroupCooldown(group) => self.group_cooldown(id, group).as_secs_number(),
            Query::Charges(ability) => self.charges(id, ability).into(),
            Query::Shield => {
                entity.instances.iter().filter(|it| it.on).filter_map(|it| it.shield).sum()
            }
            Query::Casting(label) => {
                let cast =
                    cast.filter(|it| label.is_none_or(|label| any_under(&it.def.labels, &[label])));
                cast.map_or(Time::ZERO, |it| self.phase_left(it)).as_secs_number()
            }
            Query::CastElapsed => self.cast_elapsed(id).as_secs_number(),
            Query::Channelling => {
                cast.filter(|it| it.executed).map_or(Time::ZERO, |it| it.channel).as_secs_number()
            }
            Query::Summons(template) => {
                let summons = self.summons(id).into_iter();
                (summons.filter(|&it| self.entities[it].template == template).count() as u32).into()
            }
            Query::Same(role) => (self.role(frame, role) == Some(id)).into(),
            Query::Alive => entity.alive.into(),
            Query::Exists => Number::ONE,
        }
    }
}
