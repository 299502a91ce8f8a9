//! The one formula evaluator, which also works out at load what does not depend on the world.

use smallvec::SmallVec;

use super::code::{Code, Instruction, Operand, Operation};
use super::expr::{Binary, Expr, Query, Subject, Unary, Variable};
use super::program::{Body, Formula};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::outcome::Warning;
use crate::random::Random;

/// What a formula can read. What an environment leaves out is zero.
pub(crate) trait Environment {
    fn attribute(&self, _: Subject, _: AttributeId) -> Number {
        Number::ZERO
    }

    fn amount(&self) -> Number {
        Number::ZERO
    }

    fn variable(&self, _: Variable) -> Number {
        Number::ZERO
    }

    fn query(&self, _: Subject, _: Query) -> Number {
        Number::ZERO
    }

    /// `None` if the host has not defined the function.
    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        None
    }
}

/// The environment of an expression that reads nothing.
impl Environment for () {}

/// A set of warnings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Warnings(u32);

impl Warnings {
    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[cold]
    pub(crate) fn insert(&mut self, warning: Warning) {
        self.0 |= 1 << warning as u32;
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Warning> {
        Warning::ALL.iter().copied().filter(move |&warning| self.0 >> warning as u32 & 1 != 0)
    }
}

/// What evaluating changes. The caller decides whether the world gets to know.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evaluation {
    pub(crate) random: Random,
    pub(crate) warnings: Warnings,
}

impl Evaluation {
    #[inline]
    pub(crate) fn new(random: Random) -> Self {
        Self { random, warnings: Warnings::default() }
    }

    #[inline(always)]
    pub(crate) fn of(&mut self, formula: &Formula, environment: &impl Environment) -> Number {
        match &formula.0 {
            Body::Constant(value) => *value,
            Body::Program(program) => self.nested(&program.code, environment),
        }
    }

    #[inline(never)]
    fn nested(&mut self, code: &Code, environment: &impl Environment) -> Number {
        self.run(code, environment)
    }

    #[inline(always)]
    pub(crate) fn run(&mut self, code: &Code, env: &impl Environment) -> Number {
        let mut value = Number::ZERO;
        for Instruction { operand, operation } in &code.0 {
            let operand = match *operand {
                Operand::Constant(value) => value,
                Operand::Attribute(role, id) => env.attribute(Subject::Role(role), id),
                Operand::Amount => env.amount(),
                _ => self.read(operand, env),
            };
            value = match operation {
                Operation::Load => operand,
                Operation::Add => value + operand,
                Operation::Subtract => value - operand,
                Operation::SubtractFrom => operand - value,
                Operation::Multiply => value * operand,
                _ => self.operate(operation, value, operand, env),
            };
        }
        value
    }

    #[inline(never)]
    fn read(&mut self, operand: &Operand, env: &impl Environment) -> Number {
        match *operand {
            Operand::Constant(value) => value,
            Operand::Attribute(role, id) => env.attribute(Subject::Role(role), id),
            Operand::NamedAttribute(entity, id) => env.attribute(Subject::Named(entity), id),
            Operand::Amount => env.amount(),
            Operand::Variable(variable) => env.variable(variable),
            Operand::Query(subject, query) => env.query(subject, query),
            Operand::Nested(ref code) => self.nested(code, env),
            Operand::Host(function, ref arguments) => self.call_host(function, arguments, env),
        }
    }

    #[inline(never)]
    fn call_host(
        &mut self,
        function: HostFunctionId,
        arguments: &[Operand],
        env: &impl Environment,
    ) -> Number {
        let arguments: SmallVec<[Number; 4]> =
            arguments.iter().map(|argument| self.read(argument, env)).collect();
        env.host(function, &arguments).unwrap_or_else(|| {
            self.warnings.insert(Warning::HostMissing);
            Number::ZERO
        })
    }

    #[inline(never)]
    fn operate(
        &mut self,
        operation: &Operation,
        value: Number,
        operand: Number,
        env: &impl Environment,
    ) -> Number {
        match operation {
            Operation::Load => operand,
            Operation::Add => self.binary(Binary::Add, value, operand),
            Operation::Subtract => self.binary(Binary::Subtract, value, operand),
            Operation::SubtractFrom => self.binary(Binary::Subtract, operand, value),
            Operation::Multiply => self.binary(Binary::Multiply, value, operand),
            Operation::Binary(operator) => self.binary(*operator, value, operand),
            Operation::Unary(operator) => self.unary(*operator, value),
            Operation::And(right) => (value.is_true() && self.read(right, env).is_true()).into(),
            Operation::Or(right) => (value.is_true() || self.read(right, env).is_true()).into(),
            Operation::Select(branches) => self.read(&branches[usize::from(!value.is_true())], env),
            Operation::Clamp(high) => value.min(self.read(high, env)).max(operand),
            Operation::Curve(curve) => curve.at(value),
        }
    }

    #[inline(always)]
    fn unary(&mut self, operator: Unary, value: Number) -> Number {
        match operator {
            Unary::Negate => -value,
            Unary::Not => (!value.is_true()).into(),
            Unary::Abs => value.abs(),
            Unary::Floor => value.floor(),
            Unary::Ceil => value.ceil(),
            Unary::Round => value.round(),
            Unary::Chance => self.random.chance(value).into(),
        }
    }

    #[inline(always)]
    fn binary(&mut self, operator: Binary, left: Number, right: Number) -> Number {
        match operator {
            Binary::Add => left + right,
            Binary::Subtract => left - right,
            Binary::Multiply => left * right,
            Binary::Divide => {
                if right == Number::ZERO {
                    self.warnings.insert(Warning::DivisionByZero);
                }
                left / right
            }
            Binary::Less => (left < right).into(),
            Binary::LessOrEqual => (left <= right).into(),
            Binary::Equal => (left == right).into(),
            Binary::NotEqual => (left != right).into(),
            Binary::GreaterOrEqual => (left >= right).into(),
            Binary::Greater => (left > right).into(),
            Binary::Min => left.min(right),
            Binary::Max => left.max(right),
            Binary::Random => self.random.between(left, right),
        }
    }
}

impl Expr {
    pub(crate) fn as_constant(&self) -> Option<Number> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// Simplifies a node whose children have been folded. One that warns stays, to warn each time it runs.
    pub(crate) fn folded(self) -> Self {
        let truth = |side: &Self| side.as_constant().map(Number::is_true);
        match self {
            Self::And(pair) if truth(&pair[0]) == Some(false) => Self::Constant(Number::ZERO),
            Self::Or(pair) if truth(&pair[0]) == Some(true) => Self::Constant(Number::ONE),
            Self::If(parts) if truth(&parts[0]).is_some() => {
                let [condition, then, otherwise] = *parts;
                if truth(&condition) == Some(true) { then } else { otherwise }
            }
            Self::Unary(Unary::Chance, _) | Self::Binary(Binary::Random, _) | Self::Host(..) => {
                self
            }
            _ if self.children().is_empty() => self,
            _ if self.children().iter().any(|child| child.as_constant().is_none()) => self,
            _ => {
                let mut evaluation = Evaluation::new(Random::seeded(0));
                let value = evaluation.nested(&Code::of(&self), &());
                if evaluation.warnings.is_empty() { Self::Constant(value) } else { self }
            }
        }
    }
}
