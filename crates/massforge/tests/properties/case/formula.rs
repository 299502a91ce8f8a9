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
    Chosen,
    Summoner,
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

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Floor,
    Mod,
    /// The model knows the next three only for whole arguments, and only to the whole part.
    Pow,
    Sqrt,
    Ln,
    Chance,
    Random,
    Roll,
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
    Raw,
    Index,
    Var,
    Elapsed,
    Remaining,
    PulsesLeft,
    OwnShield,
}

#[derive(Clone, Copy, Debug)]
pub enum Query {
    Base(Name),
    Tag(Name),
    Stacks(Name, Option<Role>),
    Instances(Name, Option<Role>),
    Remaining(Name, Option<Role>),
    Cooldown(Name),
    GroupCooldown(Name),
    Charges(Name),
    Shield,
    Casting(Option<Name>),
    CastElapsed,
    Channelling,
    Summons(Name),
    Same(Role),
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
    Call(Function, Vec<Formula>),
    HasLabel(Name),
}

impl Formula {
    pub fn then(self, operator: Operator, right: impl Into<Self>) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right.into()))
    }

    /// Whether the test holds of it or of any part of it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Binary(left, _, right) => left.contains(test) || right.contains(test),
                Self::Call(_, arguments) => arguments.iter().any(|it| it.contains(test)),
                _ => false,
            }
    }

    pub fn draws(&self) -> bool {
        use Function::{Chance, Random, Roll};
        self.contains(&|it| matches!(it, Self::Call(Chance | Random | Roll, _)))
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
        let last = |from: &Option<Role>| from.map_or(String::new(), |from| format!(", {from}"));
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Infinite => f.write_str("infinite"),
            Self::HasLabel(label) => write!(f, "has_label('{label}')"),
            Self::Call(function, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(Self::to_string).collect();
                write!(f, "{}({})", format!("{function:?}").to_lowercase(), arguments.join(", "))
            }
            Self::Variable(Variable::Var) => f.write_str("var.bank"),
            Self::Variable(Variable::Elapsed) => f.write_str("self.elapsed"),
            Self::Variable(Variable::Remaining) => f.write_str("self.remaining"),
            Self::Variable(Variable::PulsesLeft) => f.write_str("self.pulses_left"),
            Self::Variable(Variable::OwnShield) => f.write_str("self.shield"),
            Self::Variable(Variable::Input) => f.write_str("input.level"),
            Self::Variable(Variable::Local) => f.write_str("local.x"),
            Self::Variable(variable) => f.write_str(&format!("{variable:?}").to_lowercase()),
            Self::Attribute(role, name) => write!(f, "{role}.{name}"),
            Self::LiveSource(name) => write!(f, "live(source.{name})"),
            Self::Query(role, query) => match query {
                Query::Base(name) => write!(f, "base({role}, {name})"),
                Query::Tag(name) => write!(f, "tag({role}, '{name}')"),
                Query::Stacks(name, from) => write!(f, "stacks({role}, {name}{})", last(from)),
                Query::Instances(name, from) => {
                    write!(f, "instances({role}, {name}{})", last(from))
                }
                Query::Remaining(name, from) => {
                    write!(f, "remaining({role}, {name}{})", last(from))
                }
                Query::Cooldown(name) => write!(f, "cooldown({role}, {name})"),
                Query::Charges(name) => write!(f, "charges({role}, {name})"),
                Query::Shield => write!(f, "shield({role})"),
                Query::Casting(None) => write!(f, "casting({role})"),
                Query::Casting(Some(label)) => write!(f, "casting({role}, '{label}')"),
                Query::GroupCooldown(name) => write!(f, "group_cooldown({role}, {name})"),
                Query::CastElapsed => write!(f, "cast_elapsed({role})"),
                Query::Channelling => write!(f, "channelling({role})"),
                Query::Summons(name) => write!(f, "summons({role}, {name})"),
                Query::Same(other) => write!(f, "same({role}, {other})"),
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
