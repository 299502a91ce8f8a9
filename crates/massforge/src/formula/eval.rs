//! The one formula evaluator.

use smallvec::SmallVec;

use super::{Binary, Body, Expr, Formula, Query, Subject, Unary, Variable};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::random::Random;

/// What a formula can read.
pub(crate) trait Environment {
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number;
    fn amount(&self) -> Number;
    fn variable(&self, variable: Variable) -> Number;
    fn query(&self, subject: Subject, query: Query) -> Number;
    /// `None` if the host has not defined the function.
    fn host(&self, function: HostFunctionId, arguments: &[Number]) -> Option<Number>;
}

/// Several environments side by side. Each method fills in one value for each.
pub(crate) trait Environments {
    fn attributes(&self, subject: Subject, attribute: AttributeId, values: &mut [Number]);
    fn amounts(&self, values: &mut [Number]);
    fn lane(&self, lane: usize) -> impl Environment;
}

/// What evaluating changes. The caller decides whether the world gets to know.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evaluation {
    pub(crate) random: Random,
    pub(crate) divided_by_zero: bool,
    pub(crate) missed_host: bool,
}

impl Evaluation {
    pub(crate) fn new(random: Random) -> Self {
        Self { random, divided_by_zero: false, missed_host: false }
    }

    #[inline]
    pub(crate) fn of(&mut self, formula: &Formula, environment: &impl Environment) -> Number {
        match &formula.0 {
            Body::Constant(value) => *value,
            Body::Program(program) => self.expr(&program.root, environment),
        }
    }

    /// Reads the commonest leaves in line, which halves the calls in a typical formula.
    #[inline(always)]
    pub(crate) fn expr(&mut self, expr: &Expr, environment: &impl Environment) -> Number {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Amount => environment.amount(),
            Expr::Attribute(subject, attribute) => environment.attribute(*subject, *attribute),
            Expr::Binary(operator, operands) => self.binary(*operator, operands, environment),
            _ => self.uncommon(expr, environment),
        }
    }

    /// Evaluates in up to `N` environments at once, a node at a time. The expression must draw no
    /// random number, since the order of the draws would differ.
    pub(crate) fn lanes<const N: usize>(
        &mut self,
        expr: &Expr,
        results: &mut [Number],
        environments: &impl Environments,
    ) {
        fn fill(results: &mut [Number], mut value: impl FnMut(usize, Number) -> Number) {
            results
                .iter_mut()
                .enumerate()
                .for_each(|(lane, result)| *result = value(lane, *result));
        }
        match *expr {
            _ if results.len() == 1 => results[0] = self.expr(expr, &environments.lane(0)),
            Expr::Constant(value) => results.fill(value),
            Expr::Amount => environments.amounts(results),
            Expr::Attribute(subject, id) => environments.attributes(subject, id, results),
            Expr::Binary(operator, ref pair) => {
                let right = &mut [Number::ZERO; N][..results.len()];
                self.lanes::<N>(&pair[0], results, environments);
                self.lanes::<N>(&pair[1], right, environments);
                // Naming the commonest operators takes the choice among them out of their loops.
                match operator {
                    Binary::Subtract => fill(results, |lane, left| {
                        self.operate(Binary::Subtract, left, right[lane])
                    }),
                    Binary::Multiply => fill(results, |lane, left| {
                        self.operate(Binary::Multiply, left, right[lane])
                    }),
                    _ => fill(results, |lane, left| self.operate(operator, left, right[lane])),
                }
            }
            _ => fill(results, |lane, _| self.uncommon(expr, &environments.lane(lane))),
        }
    }

    fn binary(&mut self, operator: Binary, pair: &[Expr; 2], env: &impl Environment) -> Number {
        let left = self.expr(&pair[0], env);
        let right = self.expr(&pair[1], env);
        self.operate(operator, left, right)
    }

    #[inline(always)]
    pub(crate) fn operate(&mut self, operator: Binary, left: Number, right: Number) -> Number {
        match operator {
            Binary::Add => left + right,
            Binary::Subtract => left - right,
            Binary::Multiply => left * right,
            Binary::Divide => {
                self.divided_by_zero |= right == Number::ZERO;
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

    #[inline(never)]
    fn uncommon(&mut self, expr: &Expr, env: &impl Environment) -> Number {
        match expr {
            Expr::Constant(_) | Expr::Amount | Expr::Attribute(..) | Expr::Binary(..) => {
                self.expr(expr, env)
            }
            Expr::Variable(variable) => env.variable(*variable),
            Expr::Query(subject, query) => env.query(*subject, *query),
            Expr::Unary(operator, operand) => {
                let value = self.uncommon(operand, env);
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
            Expr::And(pair) => pair.iter().all(|side| self.uncommon(side, env).is_true()).into(),
            Expr::Or(pair) => pair.iter().any(|side| self.uncommon(side, env).is_true()).into(),
            Expr::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let taken = if self.uncommon(condition, env).is_true() { then } else { otherwise };
                self.uncommon(taken, env)
            }
            Expr::Clamp(parts) => {
                let [value, low, high] = parts.each_ref().map(|part| self.uncommon(part, env));
                value.min(high).max(low)
            }
            Expr::Curve(curve, x) => curve.at(self.uncommon(x, env)),
            Expr::Host(function, arguments) => {
                let arguments: SmallVec<[Number; 4]> =
                    arguments.iter().map(|argument| self.uncommon(argument, env)).collect();
                let answer = env.host(*function, &arguments);
                self.missed_host |= answer.is_none();
                answer.unwrap_or_default()
            }
        }
    }
}
