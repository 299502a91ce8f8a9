//! Warnings about rules that load, but cannot be what their author meant.

mod feedback;
mod names;
mod numbers;
mod spawns;

use super::Definitions;
use super::compile::{Notes, compile};
use crate::diagnostics::{At, Diagnostic, Report, RulesError};
use crate::spec::RulesSpec;

impl RulesSpec {
    /// Finds what loads but cannot be meant, such as a period longer than its duration, a tag that
    /// nothing gives, a cost that can never be paid, triggers that feed each other, or a definition
    /// that nothing uses. [`HostSpec`](crate::spec::HostSpec) says what the host gives and uses.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.lint(&self.host.uses)
    }

    /// `set_at_spawn` names the attributes whose starting values the host may replace.
    pub(crate) fn lint(&self, set_at_spawn: &[String]) -> Result<Vec<Diagnostic>, RulesError> {
        let mut notes = Notes::default();
        let rules = compile(self, Some(&mut notes))?;
        let mut report = Report::default();
        std::mem::take(&mut notes.warnings).into_iter().for_each(|warning| report.add(warning));
        let mut linter = Linter { spec: self, rules: &rules.0, notes: &notes, report };
        linter.names_never_given();
        linter.attributes();
        linter.effects();
        linter.abilities();
        linter.implicit_writes();
        linter.spawns(set_at_spawn);
        linter.feedback();
        linter.unused_definitions();
        Ok(linter.report.into_diagnostics())
    }
}

struct Linter<'a> {
    spec: &'a RulesSpec,
    rules: &'a Definitions,
    notes: &'a Notes,
    report: Report,
}

impl Linter<'_> {
    fn warn(&mut self, at: At, message: impl Into<String>) {
        self.report.add(Diagnostic::warning(at.path(), message).at_key());
    }
}
