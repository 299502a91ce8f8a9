//! Formulas: parsed, name-checked and compiled once, then evaluated without knowing the world.

mod code;
mod curve;
mod eval;
mod expr;
mod lex;
mod maths;
mod parse;
mod program;

pub(crate) use code::Code;
pub(crate) use curve::Curve;
pub(crate) use eval::{Environment, Evaluation};
pub(crate) use expr::{
    Binary, Expr, LocalSlot, Query, Role, Subject, Unary, ValueSlot, VarSlot, Variable,
};
pub(crate) use lex::Word;
#[cfg(any(test, feature = "toml"))]
pub(crate) use parse::parse;
pub(crate) use parse::{Form, Infix, Syntax, parse_within};
pub(crate) use program::{Binding, Body, Program};
pub use program::{Formula, Scope};
