//! Formulas as they run: flat code for a machine with one accumulator, which starts as `amount`.
//!
//! So the usual damage formula, such as `amount * (1 - target.armor)`, is one instruction.

use std::sync::Arc;

use super::curve::Curve;
use super::expr::{Binary, Expr, Query, Role, Subject, Unary, ValueSlot, Variable};
use crate::handles::Entity;
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;

#[derive(Debug)]
pub(crate) struct Code(pub(super) Box<[Instruction]>);

/// Reads its operand, and combines the accumulator with it.
#[derive(Debug)]
pub(super) struct Instruction {
    pub(super) operand: Operand,
    pub(super) operation: Operation,
}

// An explicit tag takes one load to dispatch on, where a niche takes arithmetic.
#[derive(Debug)]
#[repr(u8)]
pub(super) enum Operand {
    Constant(Number),
    Attribute(Offset),
    Amount,
    /// An input or a capture.
    Value(ValueSlot),
    Variable(Variable),
    NamedAttribute(Option<Entity>, AttributeId),
    Query(Subject, Query),
    Host(HostFunctionId, Box<[Operand]>),
    Nested(Code),
}

/// An attribute that is added to a constant, or subtracted from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offset {
    pub(super) constant: Number,
    pub(super) subtracts: bool,
    pub(super) role: Role,
    pub(super) attribute: AttributeId,
}

impl Offset {
    fn of(expr: &Expr) -> Option<Self> {
        let (constant, subtracts, read) = match expr {
            Expr::Binary(operator, pair) => match (operator, &**pair) {
                (
                    Binary::Add,
                    [Expr::Constant(constant), read] | [read, Expr::Constant(constant)],
                ) => (*constant, false, read),
                (Binary::Subtract, [Expr::Constant(constant), read]) => (*constant, true, read),
                _ => return None,
            },
            _ => (Number::ZERO, false, expr),
        };
        let &Expr::Attribute(Subject::Role(role), attribute) = read else { return None };
        Some(Self { constant, subtracts, role, attribute })
    }
}

/// Those that hold operands of their own read them after the instruction's, and only if need be.
#[derive(Debug)]
#[repr(u8)]
pub(super) enum Operation {
    Load,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Compare(Comparison),
    /// Rolls against the operand, whatever the accumulator holds.
    Chance,
    /// The operand if the accumulator is true, and else this.
    Either(Number),
    /// Multiplies by the operand, and divides by this one.
    Ratio(Box<Operand>),
    Binary(Binary),
    Unary(Unary),
    And(Box<Operand>),
    Or(Box<Operand>),
    Select(Box<[Operand; 2]>),
    /// The operand is the lower bound.
    Clamp(Box<Operand>),
    Curve(Arc<Curve>),
}

/// The orderings for which a comparison holds, as one bit each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Comparison(u8);

impl Comparison {
    fn of(operator: Binary) -> Option<Self> {
        Some(Self(match operator {
            Binary::Less => 0b001,
            Binary::LessOrEqual => 0b011,
            Binary::Equal => 0b010,
            Binary::NotEqual => 0b101,
            Binary::GreaterOrEqual => 0b110,
            Binary::Greater => 0b100,
            _ => return None,
        }))
    }

    fn mirrored(self) -> Self {
        Self(self.0.reverse_bits() >> 5)
    }

    #[inline(always)]
    pub(super) fn holds(self, left: Number, right: Number) -> bool {
        self.0 >> (left.cmp(&right) as i8 + 1) & 1 != 0
    }
}

impl Code {
    pub(crate) fn of(expr: &Expr) -> Self {
        let mut instructions = Vec::new();
        emit(expr, &mut instructions);
        if matches!(
            instructions[0],
            Instruction { operand: Operand::Amount, operation: Operation::Load }
        ) {
            instructions.remove(0);
        }
        Self(instructions.into())
    }
}

fn operand(expr: &Expr) -> Operand {
    if let Some(offset) = Offset::of(expr) {
        return Operand::Attribute(offset);
    }
    match *expr {
        Expr::Constant(value) => Operand::Constant(value),
        Expr::Attribute(Subject::Named(entity), id) => Operand::NamedAttribute(entity, id),
        Expr::Amount => Operand::Amount,
        Expr::Variable(Variable::Value(slot)) => Operand::Value(slot),
        Expr::Variable(variable) => Operand::Variable(variable),
        Expr::Query(subject, query) => Operand::Query(subject, query),
        Expr::Host(id, ref arguments) => Operand::Host(id, arguments.iter().map(operand).collect()),
        _ => Operand::Nested(Code::of(expr)),
    }
}

/// Whether it only reads the world, so that it may be read after what was written behind it.
fn is_leaf(expr: &Expr) -> bool {
    expr.children().is_empty() && !matches!(expr, Expr::Host(..))
}

/// Appends the code that leaves the expression's value in the accumulator.
fn emit(expr: &Expr, code: &mut Vec<Instruction>) {
    let unused = || Operand::Constant(Number::ZERO);
    let is_operand = |expr| is_leaf(expr) || Offset::of(expr).is_some();
    let (first, operation, operand) = match expr {
        Expr::Binary(operator, pair) if !is_operand(expr) => {
            let [left, right] = &**pair;
            let swaps = is_operand(left) && !is_operand(right);
            match (operator, left) {
                (Binary::Divide, Expr::Binary(Binary::Multiply, factors)) => {
                    (&factors[0], Operation::Ratio(operand(right).into()), operand(&factors[1]))
                }
                (Binary::Add, _) if swaps => (right, Operation::Add, operand(left)),
                (Binary::Add, _) => (left, Operation::Add, operand(right)),
                (Binary::Subtract, _) if swaps => (right, Operation::SubtractFrom, operand(left)),
                (Binary::Subtract, _) => (left, Operation::Subtract, operand(right)),
                (Binary::Multiply, _) if swaps => (right, Operation::Multiply, operand(left)),
                (Binary::Multiply, _) => (left, Operation::Multiply, operand(right)),
                _ => match Comparison::of(*operator) {
                    Some(test) if swaps => {
                        (right, Operation::Compare(test.mirrored()), operand(left))
                    }
                    Some(test) => (left, Operation::Compare(test), operand(right)),
                    None => (left, Operation::Binary(*operator), operand(right)),
                },
            }
        }
        Expr::Unary(Unary::Chance, odds) => {
            return code.push(Instruction { operand: operand(odds), operation: Operation::Chance });
        }
        Expr::Unary(operator, inner) => (&**inner, Operation::Unary(*operator), unused()),
        Expr::And(pair) => (&pair[0], Operation::And(operand(&pair[1]).into()), unused()),
        Expr::Or(pair) => (&pair[0], Operation::Or(operand(&pair[1]).into()), unused()),
        Expr::If(parts) => match &**parts {
            [test, then, Expr::Constant(otherwise)] if is_leaf(then) => {
                (test, Operation::Either(*otherwise), operand(then))
            }
            [test, then, otherwise] => {
                (test, Operation::Select([operand(then), operand(otherwise)].into()), unused())
            }
        },
        Expr::Clamp(parts) => {
            (&parts[0], Operation::Clamp(operand(&parts[2]).into()), operand(&parts[1]))
        }
        Expr::Curve(curve, x) => (&**x, Operation::Curve(Arc::clone(curve)), unused()),
        Expr::Constant(_)
        | Expr::Binary(..)
        | Expr::Attribute(..)
        | Expr::Amount
        | Expr::Variable(_)
        | Expr::Query(..)
        | Expr::Host(..) => {
            return code.push(Instruction { operand: operand(expr), operation: Operation::Load });
        }
    };
    emit(first, code);
    code.push(Instruction { operand, operation });
}
