//! Checks on what a host passes in, after which gameplay may index by any ID in it.

use super::View;
use crate::formula::Formula;
use crate::ids::{AttributeId, Input, Symbol};
use crate::number::Number;
use crate::outcome::Refusal;
use crate::rules::{Arguments, Op, Recipient, Step};
use crate::state::UseRequest;

fn known(is_known: bool) -> Result<(), Refusal> {
    if is_known { Ok(()) } else { Err(Refusal::UnknownId) }
}

fn check_inputs(declared: &[(Input, Number)], given: &Arguments) -> Result<(), Refusal> {
    let fits = given.iter().all(|(name, _)| declared.iter().any(|(other, _)| other == name));
    if fits { Ok(()) } else { Err(Refusal::UnknownInput) }
}

impl View<'_> {
    pub(crate) fn check_formula(self, formula: &Formula) -> Result<(), Refusal> {
        known(formula.program().is_none_or(|program| program.fingerprint == self.rules.fingerprint))
    }

    pub(crate) fn check_writable(self, attribute: AttributeId) -> Result<(), Refusal> {
        let def = self.rules.attributes.get(attribute).ok_or(Refusal::UnknownId)?;
        if def.derived.is_none() { Ok(()) } else { Err(Refusal::NotWritable) }
    }

    fn check_names(self, names: impl IntoIterator<Item = Symbol>) -> Result<(), Refusal> {
        known(names.into_iter().all(|name| self.state.symbols.contains(name)))
    }

    pub(crate) fn check_step(self, step: &Step) -> Result<(), Refusal> {
        let rules = self.rules;
        step.formulas().try_for_each(|formula| self.check_formula(formula))?;
        if let Recipient::Area(area) = step.on {
            self.check_names([area.0])?;
        }
        match &step.op {
            Op::Write { attribute, .. } => self.check_writable(*attribute),
            Op::Damage { kind, labels, .. } => {
                known(kind.is_none_or(|kind| rules.damage_kinds.contains(kind)))?;
                self.check_names(labels.iter().map(|label| label.0))
            }
            Op::Heal { labels, .. } => self.check_names(labels.iter().map(|label| label.0)),
            Op::Apply { effect, inputs, required, .. } => {
                let def = rules.effects.get(*effect).ok_or(Refusal::UnknownId)?;
                if *required { Err(Refusal::BadOption) } else { check_inputs(&def.inputs, inputs) }
            }
            Op::Remove { selection, .. }
            | Op::Refresh { selection }
            | Op::Extend { selection, .. } => {
                known(selection.effect.is_some_and(|effect| rules.effects.contains(effect)))
            }
            Op::Dispel { label, .. } => self.check_names([label.0]),
            Op::AddTag { tag, .. } | Op::RemoveTag { tag, .. } => self.check_names([tag.0]),
            Op::Grant { ability } | Op::Revoke { ability } | Op::ReduceCooldown { ability, .. } => {
                known(rules.abilities.contains(*ability))
            }
            Op::Raise { event } => known(rules.events.contains(*event)),
            Op::Cue { cue, inputs } => {
                self.check_names(inputs.iter().map(|(name, _)| name.0).chain([cue.0]))
            }
            Op::Call { action, inputs } => {
                known(rules.host_actions.contains(*action))?;
                self.check_names(inputs.iter().map(|(name, _)| name.0))
            }
            Op::Revive { .. } | Op::Interrupt | Op::Let { .. } => Ok(()),
        }
    }

    pub(crate) fn check_use(self, request: &UseRequest) -> Result<(), Refusal> {
        let def = self.rules.abilities.get(request.ability).ok_or(Refusal::UnknownId)?;
        request.inputs.iter().try_for_each(|(_, formula)| self.check_formula(formula))?;
        check_inputs(&def.inputs, &request.inputs)
    }
}
