//! Formulas as trees. The engine is given their text, and the model walks them.

use std::fmt;

use massforge::Number;
use serde::{Serialize, Serializer};

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Owner,
    Source,
    Target,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    And,
}

/// A number that depends on where the formula runs.
#[derive(Clone, Copy, Debug)]
pub enum Variable {
    Input,
    Local,
    Stacks,
    Amount,
    Absorbed,
    Overkill,
    Overheal,
}

#[derive(Clone, Copy, Debug)]
pub enum Query {
    Base(Name),
    Tag(Name),
    Stacks(Name),
    Instances(Name),
    Remaining(Name),
    Cooldown(Name),
    Charges(Name),
    Shield,
    Casting,
    Alive,
    Exists,
}

#[derive(Clone, Debug)]
pub enum Formula {
    Number(Number),
    /// Only as a whole duration.
    Infinite,
    Variable(Variable),
    Attribute(Role, Name),
    LiveSource(Name),
    Query(Role, Query),
    Binary(Box<Formula>, Operator, Box<Formula>),
    /// A true or false draw. The model has no generator, so its cases have none.
    Chance,
}

impl Formula {
    pub fn then(self, operator: Operator, right: impl Into<Self>) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right.into()))
    }
}

impl From<Number> for Formula {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Formula {
    fn from(whole: i32) -> Self {
        Self::Number(whole.into())
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Infinite => f.write_str("infinite"),
            Self::Chance => f.write_str("chance(0.5)"),
            Self::Variable(Variable::Input) => f.write_str("input.level"),
            Self::Variable(Variable::Local) => f.write_str("local.x"),
            Self::Variable(variable) => f.write_str(&format!("{variable:?}").to_lowercase()),
            Self::Attribute(role, name) => write!(f, "{role}.{name}"),
            Self::LiveSource(name) => write!(f, "live(source.{name})"),
            Self::Query(role, query) => match query {
                Query::Base(name) => write!(f, "base({role}, {name})"),
                Query::Tag(name) => write!(f, "tag({role}, '{name}')"),
                Query::Stacks(name) => write!(f, "stacks({role}, {name})"),
                Query::Instances(name) => write!(f, "instances({role}, {name})"),
                Query::Remaining(name) => write!(f, "remaining({role}, {name})"),
                Query::Cooldown(name) => write!(f, "cooldown({role}, {name})"),
                Query::Charges(name) => write!(f, "charges({role}, {name})"),
                Query::Shield => write!(f, "shield({role})"),
                Query::Casting => write!(f, "casting({role})"),
                Query::Alive => write!(f, "alive({role})"),
                Query::Exists => write!(f, "exists({role})"),
            },
            Self::Binary(left, operator, right) => {
                let symbol = match operator {
                    Operator::Add => "+",
                    Operator::Subtract => "-",
                    Operator::Multiply => "*",
                    Operator::Divide => "/",
                    Operator::Less => "<",
                    Operator::And => "and",
                };
                write!(f, "({left} {symbol} {right})")
            }
        }
    }
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
