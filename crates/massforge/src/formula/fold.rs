//! Works out at load what does not depend on the world.

use super::{Binary, Environment, Evaluation, Expr, Query, Subject, Unary, Variable};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::random::Random;

/// The environment of an expression that reads nothing.
struct Vacuum;

impl Environment for Vacuum {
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

    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        None
    }
}

impl Expr {
    pub(crate) fn as_constant(&self) -> Option<Number> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// Simplifies a node whose children have been folded.
    ///
    /// A division by zero stays, since it raises a warning each time it runs.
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
                let value = evaluation.expr(&self, &Vacuum);
                if evaluation.divided_by_zero { self } else { Self::Constant(value) }
            }
        }
    }
}
