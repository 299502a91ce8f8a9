//! Checks on what a host passes in, after which gameplay may index by any ID in it.

use super::View;
use crate::formula::Formula;
use crate::ids::AttributeId;
use crate::outcome::Refusal;
use crate::rules::{Step, check_inputs};
use crate::state::UseRequest;

impl View<'_> {
    pub(crate) fn check_formula(self, formula: &Formula) -> Result<(), Refusal> {
        if formula.suits(self.rules) { Ok(()) } else { Err(Refusal::UnknownId) }
    }

    pub(crate) fn check_writable(self, attribute: AttributeId) -> Result<(), Refusal> {
        self.rules.check_writable(attribute)
    }

    pub(crate) fn check_step(self, step: &Step) -> Result<(), Refusal> {
        step.check(self.rules, &self.state.symbols)
    }

    pub(crate) fn check_use(self, request: &UseRequest) -> Result<(), Refusal> {
        let def = self.rules.abilities.get(request.ability).ok_or(Refusal::UnknownId)?;
        request.inputs.iter().try_for_each(|(_, formula)| self.check_formula(formula))?;
        check_inputs(&def.inputs, &request.inputs)
    }
}
