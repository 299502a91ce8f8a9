//! The compiled form of a formula.

use std::sync::Arc;

use super::curve::Curve;
use crate::handles::Entity;
use crate::ids::{
    AbilityId, AttributeId, CooldownGroupId, EffectId, HostFunctionId, Label, Tag, TemplateId,
};
use crate::number::Number;

/// Saves hold these by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Owner,
    Source,
    Target,
    Other,
    /// An ability's target, inside an area or a `do` too. Nobody outside abilities.
    Chosen,
    /// The owner's.
    Summoner,
}

impl Role {
    pub(crate) const ALL: [Self; 6] =
        [Self::Owner, Self::Source, Self::Target, Self::Other, Self::Chosen, Self::Summoner];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Owner => "owner",
            Self::Source => "source",
            Self::Target => "target",
            Self::Other => "other",
            Self::Chosen => "chosen",
            Self::Summoner => "summoner",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }
}

/// The entity that a formula asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Role(Role),
    /// Named by the host in a formula of its own.
    Named(Option<Entity>),
}

/// A place among an effect's or ability's inputs, followed by a lasting effect's captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueSlot(pub(crate) u16);

/// A place among a lasting effect's vars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VarSlot(pub(crate) u16);

/// A place among the locals of one action list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalSlot(pub(crate) u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    /// `input.x`, or `source.x` in a lasting effect.
    Value(ValueSlot),
    /// `live(source.x)` in a lasting effect, with the capture to fall back on.
    Live(AttributeId, ValueSlot),
    /// `live(source.x)` in an instant effect, which looks past what a payload has captured.
    Present(AttributeId),
    Local(LocalSlot),
    Stacks,
    Absorbed,
    Overkill,
    Overheal,
    Raw,
    HasLabel(Label),
    /// The innermost loop's count so far.
    Index,
    Var(VarSlot),
    /// `self.elapsed`, `self.remaining`, `self.pulses_left` and `self.shield`.
    Elapsed,
    Remaining,
    PulsesLeft,
    Shield,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Query {
    Base(AttributeId),
    Tag(Tag),
    Stacks(EffectId),
    Instances(EffectId),
    Remaining(EffectId),
    /// These three count only the instances that the second entity applied.
    StacksFrom(EffectId, Subject),
    InstancesFrom(EffectId, Subject),
    RemainingFrom(EffectId, Subject),
    Shield,
    Cooldown(AbilityId),
    GroupCooldown(CooldownGroupId),
    Charges(AbilityId),
    Casting,
    CastingLabelled(Label),
    CastElapsed,
    Channelling,
    Summons(TemplateId),
    Same(Subject),
    Alive,
    Exists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Ln,
    Chance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
    Min,
    Max,
    Pow,
    Mod,
    Random,
    Roll,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Constant(Number),
    /// The current value.
    Attribute(Subject, AttributeId),
    Amount,
    Variable(Variable),
    Query(Subject, Query),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Clamp(Box<[Expr; 3]>),
    Curve(Arc<Curve>, Box<Expr>),
    Host(HostFunctionId, Box<[Expr]>),
}

impl Expr {
    pub(crate) fn children(&self) -> &[Self] {
        match self {
            Self::Constant(_)
            | Self::Attribute(..)
            | Self::Amount
            | Self::Variable(_)
            | Self::Query(..) => &[],
            Self::Unary(_, child) | Self::Curve(_, child) => std::slice::from_ref(child),
            Self::Binary(_, pair) | Self::And(pair) | Self::Or(pair) => &pair[..],
            Self::If(three) | Self::Clamp(three) => &three[..],
            Self::Host(_, arguments) => arguments,
        }
    }

    /// Whether this node itself throws dice.
    pub(crate) fn draws(&self) -> bool {
        matches!(
            self,
            Self::Unary(Unary::Chance, _) | Self::Binary(Binary::Random | Binary::Roll, _)
        )
    }

    /// Calls `visit` on this node and on every one below it.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }
}
