//! The cases that are simple enough for a specialised path, found once when the rules are compiled.

use super::{AttributeDef, DamageKindDef, Definitions, EffectDef, Op, Recipient, Step};
use crate::formula::{Binary, Body, Expr, Formula, Role, Subject, Unary, Variable};
use crate::ids::{AttributeId, DamageKindId, EffectId};
use crate::number::Number;

/// What a `kind` of damage, or the lack of one, comes to.
pub(crate) struct Harm<'a> {
    pub(crate) kind: Option<DamageKindId>,
    pub(crate) def: Option<&'a DamageKindDef>,
    pub(crate) attribute: AttributeId,
}

impl<'a> Harm<'a> {
    #[inline]
    pub(crate) fn of(rules: &'a Definitions, kind: Option<DamageKindId>) -> Option<Self> {
        let kind = kind.or(rules.default_damage);
        let def = kind.map(|kind| &rules.damage_kinds[kind]);
        let attribute = def.map_or(rules.lethal.first().copied(), |def| def.attribute)?;
        Some(Self { kind, def, attribute })
    }

    pub(crate) fn formula(&self) -> Option<&'a Formula> {
        self.def?.formula.as_ref()
    }
}

/// A bound that can be read without evaluating anything.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PlainBound {
    Fixed(Number),
    Attribute(AttributeId),
}

impl PlainBound {
    fn of(formula: Option<&Formula>, none: Number) -> Option<Self> {
        match formula.map(Formula::root) {
            None => Some(Self::Fixed(none)),
            Some(Expr::Constant(value)) => Some(Self::Fixed(value)),
            Some(Expr::Attribute(_, attribute)) => Some(Self::Attribute(attribute)),
            Some(_) => None,
        }
    }
}

/// An attribute on which nothing depends, so that a write to it mostly leaves nothing to settle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainAttribute {
    pub(crate) id: AttributeId,
    pub(crate) min: PlainBound,
    /// `None` if it takes a formula, which only a rise needs.
    pub(crate) max: Option<PlainBound>,
    pub(crate) lethal: bool,
    pub(crate) volatile: bool,
    pub(crate) base_column: Option<u16>,
}

impl PlainAttribute {
    fn of(id: AttributeId, def: &AttributeDef) -> Option<Self> {
        let links = &def.links;
        (!links.watched && links.readers.is_empty()).then_some(Self {
            id,
            min: PlainBound::of(def.min.as_ref(), Number::MIN)?,
            max: PlainBound::of(def.max.as_ref(), Number::MAX),
            lethal: def.lethal,
            volatile: links.volatile,
            base_column: links.base_column,
        })
    }
}

/// An `on_pulse` that is one unconditional hit on the owner, by formulas that only do arithmetic on
/// attributes, stacks, inputs and captures.
#[derive(Debug)]
pub(crate) struct PlainPulse {
    pub(crate) amount: Expr,
    pub(crate) kind: Option<DamageKindId>,
    pub(crate) mitigation: Expr,
    pub(crate) attribute: PlainAttribute,
    /// The formulas read something that may be regenerating.
    pub(crate) reads_volatile: bool,
}

impl PlainPulse {
    fn of(
        def: &EffectDef,
        rules: &Definitions,
        attributes: &[Option<PlainAttribute>],
    ) -> Option<Self> {
        let [Step { op: Op::Damage { amount, kind, .. }, when: None, on, by: Role::Source }] =
            &def.on_pulse.steps[..]
        else {
            return None;
        };
        let harm = Harm::of(rules, *kind)?;
        let (amount, mitigation) =
            (amount.root(), harm.formula().map_or(Expr::Amount, Formula::root));
        let mut plain = matches!(on, Recipient::Role(Role::Owner | Role::Target));
        let mut reads_volatile = false;
        for formula in [&amount, &mitigation] {
            formula.walk(&mut |expr| match *expr {
                Expr::Attribute(Subject::Role(Role::Owner | Role::Target), attribute) => {
                    reads_volatile |= rules.attributes[attribute].links.volatile;
                }
                Expr::Attribute(Subject::Role(Role::Source), attribute) => {
                    // Pulses are evaluated together, so one may not read what another writes.
                    plain &=
                        !rules.attributes[attribute].links.volatile && attribute != harm.attribute;
                }
                Expr::Variable(Variable::Stacks | Variable::Value(_)) => {}
                Expr::Attribute(..) | Expr::Variable(_) | Expr::Query(..) | Expr::Host(..) => {
                    plain = false
                }
                Expr::Unary(Unary::Chance, _) | Expr::Binary(Binary::Random, _) => plain = false,
                _ => {}
            });
        }
        let attribute = attributes[harm.attribute.index()].filter(|_| plain)?;
        Some(Self { amount, kind: harm.kind, mitigation, attribute, reads_volatile })
    }
}

impl Formula {
    fn root(&self) -> Expr {
        match &self.0 {
            Body::Constant(value) => Expr::Constant(*value),
            Body::Program(program) => program.root.clone(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Plain {
    attributes: Vec<Option<PlainAttribute>>,
    pulses: Vec<Option<PlainPulse>>,
}

impl Plain {
    pub(super) fn find(rules: &Definitions) -> Self {
        let attributes =
            Vec::from_iter(rules.attributes.iter().map(|(id, def)| PlainAttribute::of(id, def)));
        let pulses =
            rules.effects.iter().map(|(_, def)| PlainPulse::of(def, rules, &attributes)).collect();
        Self { attributes, pulses }
    }

    #[inline]
    pub(crate) fn attribute(&self, attribute: AttributeId) -> Option<&PlainAttribute> {
        self.attributes[attribute.index()].as_ref()
    }

    #[inline]
    pub(crate) fn pulse(&self, effect: EffectId) -> Option<&PlainPulse> {
        self.pulses[effect.index()].as_ref()
    }
}
