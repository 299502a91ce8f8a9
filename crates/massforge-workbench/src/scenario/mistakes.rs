//! Collects the mistakes in a scenario.

use std::fmt;

use massforge::{Diagnostic, KeyPath, RulesError};
use rustc_hash::FxHashSet;

/// The most that are reported.
const MAX_MISTAKES: usize = 1000;

/// The mistakes so far, each once: a loop's steps are checked more than once.
#[derive(Default)]
pub(super) struct Mistakes {
    pub(super) found: Vec<Diagnostic>,
    seen: FxHashSet<String>,
    /// Tables that were read without some of their keys, and so may seem to lack one.
    pub(super) mended: FxHashSet<KeyPath>,
}

impl Mistakes {
    pub(super) fn is_full(&self) -> bool {
        self.found.len() > MAX_MISTAKES
    }

    pub(super) fn add(&mut self, mistake: Diagnostic) {
        if self.is_full() || self.mended.contains(mistake.path()) {
            return;
        }
        if self.found.len() == MAX_MISTAKES {
            let message = format!("only the first {MAX_MISTAKES} problems are shown");
            self.found.push(Diagnostic::error(KeyPath::root(), message));
        } else if self.seen.insert(format!("{mistake:?}")) {
            self.found.push(mistake);
        }
    }

    pub(super) fn error(&mut self, path: KeyPath, message: impl fmt::Display) {
        self.add(Diagnostic::error(path, message.to_string()));
    }

    pub(super) fn extend(&mut self, error: RulesError) {
        error.into_diagnostics().into_iter().for_each(|mistake| self.add(mistake));
    }
}

/// Lists the choices for an unknown name, unless one of them is near enough to have been suggested.
pub(super) fn listing<'a>(
    mistake: Diagnostic,
    choices: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    if mistake.help().is_some() {
        return mistake;
    }
    let choices: Vec<_> = choices.into_iter().map(|choice| format!("`{choice}`")).collect();
    mistake.with_help(format!("the choices are {}", choices.join(", ")))
}
