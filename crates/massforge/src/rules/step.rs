//! Compiled actions, and the checks on those that a host passes in.

use smallvec::SmallVec;

use super::{Definitions, Op, Operand, Queue};
use crate::formula::{Formula, Role};
use crate::ids::{Area, AttributeId, EffectId, Input, Label};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::symbols::Symbols;

pub(crate) type Labels = SmallVec<[Label; 4]>;

/// The numbers that a caller passes, in the order they were written.
pub(crate) type Arguments = SmallVec<[(Input, Formula); 2]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct StepList {
    pub(crate) steps: Vec<Step>,
    /// How many distinct locals the steps set.
    pub(crate) locals: u16,
}

impl StepList {
    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) op: Op,
    pub(crate) when: Option<Formula>,
    pub(crate) on: Recipient,
    pub(crate) by: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    Role(Role),
    Area(Area),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Write {
    Add,
    Set,
    Scale,
}

/// Which instances an action touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Selection {
    /// `None` is `"self"`, the running instance.
    pub(crate) effect: Option<EffectId>,
    pub(crate) from: Option<Role>,
}

impl Step {
    /// An unconditional step on the target, credited to the source.
    pub(crate) fn plain(op: Op) -> Self {
        Self { op, when: None, on: Recipient::Role(Role::Target), by: Role::Source }
    }

    pub(crate) fn is_required(&self) -> bool {
        matches!(self.op, Op::Apply { required: true, .. })
    }

    /// Where a host's request waits. The step must have passed its [`check`](Self::check).
    pub(crate) fn queue(&self, rules: &Definitions) -> Queue {
        match self.op {
            Op::Apply { effect, .. } if rules.effects[effect].is_instant() => Queue::InstantEffects,
            _ => self.op.verb().queue(),
        }
    }

    /// Whether a host's action suits the rules, after which gameplay may index by any ID in it.
    pub(crate) fn check(&self, rules: &Definitions, symbols: &Symbols) -> Result<(), Refusal> {
        let mut verdict = Ok(());
        self.visit_operands(|operand| {
            verdict = verdict.and_then(|()| match operand {
                Operand::Step(step) => step.op.check(rules),
                _ if operand.is_known(rules, symbols) => Ok(()),
                _ => Err(Refusal::UnknownId),
            });
        });
        verdict
    }
}

impl Op {
    /// What the types of the operands leave unsaid.
    fn check(&self, rules: &Definitions) -> Result<(), Refusal> {
        match self {
            Self::Write { attribute, .. } => rules.check_writable(*attribute),
            Self::Apply { effect, inputs, required, .. } => {
                let def = rules.effects.get(*effect).ok_or(Refusal::UnknownId)?;
                if *required { Err(Refusal::BadOption) } else { check_inputs(&def.inputs, inputs) }
            }
            // A host has no running instance.
            Self::Remove { selection, .. }
            | Self::Refresh { selection }
            | Self::Extend { selection, .. } => {
                selection.effect.map(drop).ok_or(Refusal::UnknownId)
            }
            _ => Ok(()),
        }
    }
}

impl Definitions {
    pub(crate) fn check_writable(&self, attribute: AttributeId) -> Result<(), Refusal> {
        let def = self.attributes.get(attribute).ok_or(Refusal::UnknownId)?;
        if def.derived.is_none() { Ok(()) } else { Err(Refusal::NotWritable) }
    }
}

impl Formula {
    /// Whether its IDs mean the same under these rules.
    pub(crate) fn suits(&self, rules: &Definitions) -> bool {
        self.program().is_none_or(|program| program.fingerprint == rules.fingerprint)
    }
}

pub(crate) fn check_inputs(declared: &[(Input, Number)], given: &Arguments) -> Result<(), Refusal> {
    let fits = given.iter().all(|(name, _)| declared.iter().any(|(other, _)| other == name));
    if fits { Ok(()) } else { Err(Refusal::UnknownInput) }
}
