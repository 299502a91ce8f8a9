//! Compiled actions, and the checks on those that a host passes in.

use smallvec::SmallVec;

use super::{Definitions, Op, Operand, Queue};
use crate::formula::{Formula, Role, ValueSlot};
use crate::handles::Entity;
use crate::ids::{
    AbilityId, Area, AttributeId, CooldownGroupId, DamageKindId, EffectId, Input, Label,
};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::symbols::Symbols;

/// How deep `do` and `pick` may nest.
pub(crate) const MAX_NESTING: usize = 16;

pub(crate) type Labels = SmallVec<[Label; 4]>;

/// The numbers that a caller passes, in the order they were written.
pub(crate) type Arguments = SmallVec<[(Input, Formula); 2]>;

/// The numbers that the host is given with an area, in the order they were written.
pub(crate) type Shape = Vec<(Input, Formula)>;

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
    pub(crate) times: Option<Formula>,
    pub(crate) on: Recipient,
    /// Only with an area.
    pub(crate) shape: Shape,
    /// This and `shuffled` go only with an area or the summons.
    pub(crate) take: Option<Formula>,
    pub(crate) shuffled: bool,
    pub(crate) by: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    Role(Role),
    Area(Area),
    /// The owner's, oldest first.
    Summons,
    /// Named by the host, inside a `do` or a `pick` of its own.
    Named(Option<Entity>),
}

impl Recipient {
    pub(crate) fn is_many(self) -> bool {
        matches!(self, Self::Area(_) | Self::Summons)
    }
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

/// The instance that a new instance or a summon ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Running,
    /// Of a lasting effect, on the `by` entity.
    Newest(EffectId),
}

/// Which cooldowns an [`Action`](crate::Action) touches. An ID or a label converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cooldowns {
    /// One ability's.
    Ability(AbilityId),
    /// Those of every granted ability with the label.
    Labelled(Label),
    /// A cooldown group's.
    Group(CooldownGroupId),
}

impl From<AbilityId> for Cooldowns {
    fn from(ability: AbilityId) -> Self {
        Self::Ability(ability)
    }
}

impl From<Label> for Cooldowns {
    fn from(label: Label) -> Self {
        Self::Labelled(label)
    }
}

impl From<CooldownGroupId> for Cooldowns {
    fn from(group: CooldownGroupId) -> Self {
        Self::Group(group)
    }
}

/// Where a damage or heal formula finds each `source.X` once the running instance's source has
/// despawned. Empty unless the step is a lasting effect's, and credited to its source.
#[derive(Clone, Debug, Default)]
pub(crate) struct Captured(pub(crate) Box<[(AttributeId, ValueSlot)]>);

#[derive(Clone, Debug)]
pub(crate) struct HitPart {
    pub(crate) amount: Formula,
    pub(crate) kind: Option<DamageKindId>,
    /// The blow's, then its own.
    pub(crate) labels: Labels,
    pub(crate) captured: Captured,
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) weight: Formula,
    pub(crate) steps: Vec<Step>,
}

impl Step {
    /// An unconditional step on the target, credited to the source.
    pub(crate) fn plain(op: Op) -> Self {
        let (on, shape, by) = (Recipient::Role(Role::Target), Shape::new(), Role::Source);
        Self { op, when: None, times: None, on, shape, take: None, shuffled: false, by }
    }

    pub(crate) fn is_required(&self) -> bool {
        matches!(self.op, Op::Apply { required: true, .. })
    }

    /// How many locals a host's action needs.
    pub(crate) fn locals(&self) -> usize {
        let mut count = 0;
        self.visit_operands(|operand| {
            if let Operand::Local(slot) = operand {
                count = count.max(usize::from(slot.0) + 1);
            }
        });
        count
    }

    /// How many `do` and `pick` actions are around its deepest step.
    pub(crate) fn nesting(&self) -> usize {
        let depth = |list: &[Self]| 1 + list.iter().map(Self::nesting).max().unwrap_or(0);
        self.op.lists().map(depth).max().unwrap_or(0)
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
        let mut verdict = suitable(self.nesting() <= MAX_NESTING);
        self.visit_operands(|operand| {
            verdict = verdict.and_then(|()| match operand {
                Operand::Step(step) => {
                    suitable(step.on.is_many() || (step.take.is_none() && !step.shuffled))?;
                    suitable(step.shape.is_empty() || matches!(step.on, Recipient::Area(_)))?;
                    step.op.check(rules)
                }
                _ if operand.is_known(rules, symbols) => Ok(()),
                _ => Err(Refusal::UnknownId),
            });
        });
        verdict
    }
}

impl Op {
    /// The lists directly inside it.
    pub(crate) fn lists(&self) -> impl Iterator<Item = &[Step]> {
        let (steps, choices): (_, &[_]) = match self {
            Self::Do { steps, .. } => (Some(&steps[..]), &[]),
            Self::Pick { choices, .. } => (None, choices),
            _ => (None, &[]),
        };
        steps.into_iter().chain(choices.iter().map(|choice| &choice.steps[..]))
    }

    pub(crate) fn lists_mut(&mut self) -> impl Iterator<Item = &mut [Step]> {
        let (steps, choices): (_, &mut [_]) = match self {
            Self::Do { steps, .. } => (Some(&mut steps[..]), &mut []),
            Self::Pick { choices, .. } => (None, choices),
            _ => (None, &mut []),
        };
        steps.into_iter().chain(choices.iter_mut().map(|choice| &mut choice.steps[..]))
    }

    /// What the types of a host's operands leave unsaid.
    fn check(&self, rules: &Definitions) -> Result<(), Refusal> {
        match self {
            Self::Write { attribute, .. } => rules.check_writable(*attribute),
            Self::Hit { parts, .. } => suitable(!parts.is_empty()),
            Self::Apply { effect, inputs, required, link, item, .. } => {
                let def = rules.effects.get(*effect).ok_or(Refusal::UnknownId)?;
                suitable(!required && (link.is_none() && item.is_none() || !def.is_instant()))?;
                suitable(*link != Some(Link::Running))?;
                check_inputs(&def.inputs, inputs)
            }
            Self::Launch { effect, inputs, .. } => {
                check_inputs(&rules.effects.get(*effect).ok_or(Refusal::UnknownId)?.inputs, inputs)
            }
            Self::Use { ability, inputs, triggered } => {
                let def = rules.abilities.get(*ability).ok_or(Refusal::UnknownId)?;
                suitable(!triggered || def.channel.is_none())?;
                check_inputs(&def.inputs, inputs)
            }
            Self::Summon { attributes, link, .. } => {
                suitable(*link != Some(Link::Running))?;
                attributes.iter().try_for_each(|(attribute, _)| rules.check_writable(*attribute))
            }
            Self::SetAmount { .. }
            | Self::AddLabel { .. }
            | Self::Cancel
            | Self::Store { .. }
            | Self::DrainShield { .. } => Err(Refusal::BadOption),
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

fn suitable(is_suitable: bool) -> Result<(), Refusal> {
    if is_suitable { Ok(()) } else { Err(Refusal::BadOption) }
}

pub(crate) fn check_inputs(declared: &[(Input, Number)], given: &Arguments) -> Result<(), Refusal> {
    let fits = given.iter().all(|(name, _)| declared.iter().any(|(other, _)| other == name));
    if fits { Ok(()) } else { Err(Refusal::UnknownInput) }
}
