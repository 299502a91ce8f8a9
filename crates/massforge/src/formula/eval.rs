//! The one formula evaluator, which also works out at load what does not depend on the world.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::code::{Code, Instruction, Offset, Operand, Operation};
use super::expr::{Binary, Expr, Query, Subject, Unary, Variable};
use super::maths::MathError;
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
        let mut value = env.amount();
        for Instruction { operand, operation } in &code.0 {
            let operand = match *operand {
                Operand::Constant(value) => value,
                Operand::Attribute(ref offset) => self.offset(offset, env),
                Operand::Amount => env.amount(),
                Operand::Value(slot) => env.variable(Variable::Value(slot)),
                _ => self.read(operand, env),
            };
            value = match operation {
                Operation::Load => operand,
                Operation::Add => self.add(value, operand),
                Operation::Subtract => self.subtract(value, operand),
                Operation::SubtractFrom => self.subtract(operand, value),
                Operation::Multiply => self.multiply(value, operand),
                Operation::Compare(test) => test.holds(value, operand).into(),
                Operation::Chance => self.random.chance(operand).into(),
                Operation::Either(otherwise) => {
                    select_unpredictable(value.is_true(), operand, *otherwise)
                }
                _ => self.operate(operation, value, operand, env),
            };
        }
        value
    }

    #[inline(always)]
    fn offset(&mut self, offset: &Offset, env: &impl Environment) -> Number {
        let value = env.attribute(Subject::Role(offset.role), offset.attribute);
        match offset.subtracts {
            true => self.subtract(offset.constant, value),
            false => self.add(offset.constant, value),
        }
    }

    #[inline(never)]
    fn read(&mut self, operand: &Operand, env: &impl Environment) -> Number {
        match *operand {
            Operand::Constant(value) => value,
            Operand::Attribute(ref offset) => self.offset(offset, env),
            Operand::NamedAttribute(entity, id) => env.attribute(Subject::Named(entity), id),
            Operand::Amount => env.amount(),
            Operand::Value(slot) => env.variable(Variable::Value(slot)),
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
            Operation::Load
            | Operation::Add
            | Operation::Subtract
            | Operation::SubtractFrom
            | Operation::Multiply
            | Operation::Compare(_)
            | Operation::Chance
            | Operation::Either(_) => unreachable!("it runs in line"),
            Operation::Ratio(divisor) => {
                let divisor = self.read(divisor, env);
                self.ratio(value, operand, divisor)
            }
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
            Unary::Negate => self.subtract(Number::ZERO, value),
            Unary::Not => (!value.is_true()).into(),
            Unary::Abs if value < Number::ZERO => self.subtract(Number::ZERO, value),
            Unary::Abs => value,
            Unary::Floor => self.whole(value.floor()),
            Unary::Ceil => self.whole(value.ceil()),
            Unary::Round => self.whole(value.round()),
            Unary::Sqrt => self.checked(value.sqrt()),
            Unary::Ln => self.checked(value.ln()),
            Unary::Chance => self.random.chance(value).into(),
        }
    }

    #[inline(always)]
    fn binary(&mut self, operator: Binary, left: Number, right: Number) -> Number {
        match operator {
            Binary::Add
            | Binary::Subtract
            | Binary::Multiply
            | Binary::Less
            | Binary::LessOrEqual
            | Binary::Equal
            | Binary::NotEqual
            | Binary::GreaterOrEqual
            | Binary::Greater => unreachable!("it has an operation of its own"),
            Binary::Divide => self.divide(left, right),
            Binary::Min => left.min(right),
            Binary::Max => left.max(right),
            Binary::Pow => self.checked(left.pow(right)),
            Binary::Mod => self.checked(left.modulo(right)),
            Binary::Roll => self.random.roll(left.to_count(), right),
            Binary::Random => self.random.between(left, right),
        }
    }
}

/// Arithmetic that warns where that of [`Number`] is silent.
impl Evaluation {
    #[cold]
    fn overflowed(&mut self, saturated: Number) -> Number {
        self.warnings.insert(Warning::Overflow);
        saturated
    }

    fn checked(&mut self, result: Result<Number, MathError>) -> Number {
        result.unwrap_or_else(|error| {
            self.warnings.insert(match error {
                MathError::Domain => Warning::Domain,
                MathError::DivisionByZero => Warning::DivisionByZero,
                MathError::Overflow(_) => Warning::Overflow,
            });
            error.value()
        })
    }

    /// Neither end of the range is whole, so a rounded number that is at one has saturated.
    fn whole(&mut self, rounded: Number) -> Number {
        if matches!(rounded, Number::MIN | Number::MAX) {
            self.overflowed(rounded)
        } else {
            rounded
        }
    }

    #[inline(always)]
    fn add(&mut self, left: Number, right: Number) -> Number {
        left.checked_add(right).unwrap_or_else(|| self.overflowed(left + right))
    }

    #[inline(always)]
    fn subtract(&mut self, left: Number, right: Number) -> Number {
        left.checked_sub(right).unwrap_or_else(|| self.overflowed(left - right))
    }

    #[inline(always)]
    fn multiply(&mut self, left: Number, right: Number) -> Number {
        left.checked_mul(right).unwrap_or_else(|| self.overflowed(left * right))
    }

    fn divide(&mut self, left: Number, right: Number) -> Number {
        if right == Number::ZERO {
            return self.checked(Err(MathError::DivisionByZero));
        }
        left.checked_ratio(Number::ONE, right).unwrap_or_else(|| self.overflowed(left / right))
    }

    /// `value * factor / divisor`, rounded only once if the product alone is out of range.
    fn ratio(&mut self, value: Number, factor: Number, divisor: Number) -> Number {
        let product = match value.checked_mul(factor) {
            Some(product) => product,
            None => match value.checked_ratio(factor, divisor) {
                Some(quotient) => return quotient,
                None => self.overflowed(value * factor),
            },
        };
        self.divide(product, divisor)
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
            _ if self.draws() || matches!(self, Self::Host(..)) => self,
            _ if self.children().is_empty() || !self.has_constant_operands() => self,
            _ => {
                let mut evaluation = Evaluation::new(Random::seeded(0));
                let value = evaluation.nested(&Code::of(&self), &());
                if evaluation.warnings.is_empty() { Self::Constant(value) } else { self }
            }
        }
    }

    fn has_constant_operands(&self) -> bool {
        let is_constant = |operand: &Self| operand.as_constant().is_some();
        match (self, self.children()) {
            // A product that is out of range by itself may be in range once it is divided.
            (
                Self::Binary(Binary::Divide, _),
                [Self::Binary(Binary::Multiply, factors), divisor],
            ) => factors.iter().chain([divisor]).all(is_constant),
            (_, operands) => operands.iter().all(is_constant),
        }
    }
}
