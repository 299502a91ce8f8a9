//! Compiled actions: the one vocabulary of effects, abilities, triggers and the API.

use smallvec::SmallVec;

use crate::formula::{Formula, LocalSlot, Role};
use crate::ids::{
    AbilityId, Area, AttributeId, Cue, CustomEventId, DamageKindId, EffectId, HostActionId, Input,
    Label, Tag,
};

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

/// Counts and stacks are formulas too. Their whole part is used, and less than 1 does nothing.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    Write { how: Write, attribute: AttributeId, amount: Formula },
    Damage { amount: Formula, kind: Option<DamageKindId>, labels: Labels, store: Option<LocalSlot> },
    Heal { amount: Formula, labels: Labels, store: Option<LocalSlot> },
    Revive { amount: Formula },
    Apply { effect: EffectId, inputs: Arguments, stacks: Formula, required: bool },
    Remove { selection: Selection, stacks: Option<Formula> },
    Refresh { selection: Selection },
    Extend { selection: Selection, amount: Formula },
    Dispel { label: Label, count: Option<Formula> },
    AddTag { tag: Tag, count: Formula },
    RemoveTag { tag: Tag, count: Formula },
    Grant { ability: AbilityId },
    Revoke { ability: AbilityId },
    ReduceCooldown { ability: AbilityId, amount: Formula },
    Interrupt,
    Let { local: LocalSlot, value: Formula },
    Raise { event: CustomEventId },
    Cue { cue: Cue, inputs: Arguments },
    Call { action: HostActionId, inputs: Arguments },
}

impl Step {
    /// An unconditional step on the target, credited to the source.
    pub(crate) fn plain(op: Op) -> Self {
        Self { op, when: None, on: Recipient::Role(Role::Target), by: Role::Source }
    }

    pub(crate) fn is_required(&self) -> bool {
        matches!(self.op, Op::Apply { required: true, .. })
    }

    /// Every formula in the step.
    pub(crate) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let (single, inputs): (_, &[_]) = match &self.op {
            Op::Write { amount, .. }
            | Op::Damage { amount, .. }
            | Op::Heal { amount, .. }
            | Op::Revive { amount }
            | Op::Extend { amount, .. }
            | Op::ReduceCooldown { amount, .. }
            | Op::AddTag { count: amount, .. }
            | Op::RemoveTag { count: amount, .. }
            | Op::Let { value: amount, .. } => (Some(amount), &[]),
            Op::Remove { stacks: count, .. } | Op::Dispel { count, .. } => (count.as_ref(), &[]),
            Op::Apply { inputs, stacks, .. } => (Some(stacks), inputs),
            Op::Cue { inputs, .. } | Op::Call { inputs, .. } => (None, inputs),
            Op::Refresh { .. }
            | Op::Grant { .. }
            | Op::Revoke { .. }
            | Op::Interrupt
            | Op::Raise { .. } => (None, &[]),
        };
        self.when.iter().chain(single).chain(inputs.iter().map(|(_, formula)| formula))
    }
}
