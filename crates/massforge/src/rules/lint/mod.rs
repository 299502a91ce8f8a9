//! Warnings about rules that load, but cannot be what their author meant.

mod feedback;
mod names;
mod numbers;
mod spawns;
mod steps;
mod traps;
mod upgrade;

use self::steps::{PlacedStep, all_steps};
use super::Definitions;
use super::compile::{Notes, compile};
use crate::diagnostics::{At, Diagnostic, KeyPath, Report, RulesError};
use crate::spec::RulesSpec;

impl RulesSpec {
    /// Finds what loads but cannot be meant, such as a period longer than its duration, a tag that
    /// nothing gives, a cost that can never be paid, triggers that feed each other, or a definition
    /// that nothing uses. [`HostSpec`](crate::spec::HostSpec) says what the host gives and uses.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.warnings_with(&self.host.uses)
    }

    /// `set_at_spawn` names the attributes whose starting values the host may replace.
    pub(crate) fn warnings_with(
        &self,
        set_at_spawn: &[String],
    ) -> Result<Vec<Diagnostic>, RulesError> {
        self.lint(|linter| {
            linter.notes.warnings.iter().for_each(|warning| linter.report.add(warning.clone()));
            linter.names_never_given();
            linter.labels_out_of_reach();
            linter.idle_tags();
            linter.attributes();
            linter.clocks();
            linter.effects();
            linter.abilities();
            linter.implicit_writes();
            linter.spawns(set_at_spawn);
            linter.traps();
            linter.feedback();
            linter.unused_definitions();
        })
    }

    /// Points at what can play differently than it did in release 0.1, and says how.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn upgrade_notes(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.lint(|linter| linter.changes_since_0_1())
    }

    fn lint(&self, run: impl FnOnce(&mut Linter)) -> Result<Vec<Diagnostic>, RulesError> {
        let mut notes = Notes::default();
        let rules = &compile(self, Some(&mut notes))?.0;
        let steps = &all_steps(self, rules);
        let mut linter =
            Linter { spec: self, rules, notes: &notes, steps, report: Report::default() };
        run(&mut linter);
        Ok(linter.report.into_diagnostics())
    }
}

struct Linter<'a> {
    spec: &'a RulesSpec,
    rules: &'a Definitions,
    notes: &'a Notes,
    steps: &'a [PlacedStep<'a>],
    report: Report,
}

impl Linter<'_> {
    fn warn(&mut self, at: At, message: impl Into<String>) {
        self.report.add(Diagnostic::warning(at.path(), message).at_key());
    }

    /// A warning at a key, with what to write instead.
    fn advise(&mut self, path: KeyPath, message: impl Into<String>, help: impl Into<String>) {
        self.report.add(Diagnostic::warning(path, message).at_key().with_help(help));
    }
}

/// The path of a definition, such as `effects.burn`.
fn path_of(table: &str, name: &str) -> KeyPath {
    At::Root.key(table).key(name).path()
}
