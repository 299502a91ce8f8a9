//! Gathers mistakes, with a bound on the work that a file full of them can cause.

use std::fmt::Display;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{At, Diagnostic, DiagnosticCode, KeyPath, Place, RulesError, Segment};
use crate::symbols::{MAX_NAME_LENGTH, nearest};

/// The most diagnostics that one load reports.
const MAX_DIAGNOSTICS: usize = 1000;

/// How many known names one load may compare with unknown ones. Long names count for more.
const COMPARISON_BUDGET: usize = 1_000_000;

/// A choice among at most this many names is spelt out when none of them is near.
const SHORT_LIST: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    diagnostics: Vec<Diagnostic>,
    /// Each message, with its path inside its definition.
    seen: FxHashSet<(String, Vec<Segment>)>,
    /// How many diagnostics repeat an earlier one in another definition.
    ///
    /// One mistake in a parent or a sheet's heading does so for every heir or row. These have an
    /// allowance of their own, so that they cannot crowd out the other mistakes.
    repeats: usize,
    comparisons: usize,
}

impl Report {
    pub(crate) fn is_full(&self) -> bool {
        self.diagnostics.len() - self.repeats > MAX_DIAGNOSTICS
    }

    pub(crate) fn add(&mut self, diagnostic: Diagnostic) {
        if self.is_full() {
            return;
        }
        let inside = diagnostic.path.0.get(2..).filter(|inside| !inside.is_empty());
        if inside
            .is_some_and(|inside| !self.seen.insert((diagnostic.message.clone(), inside.into())))
        {
            if self.repeats < MAX_DIAGNOSTICS {
                self.repeats += 1;
                self.diagnostics.push(diagnostic);
            }
        } else if self.diagnostics.len() - self.repeats == MAX_DIAGNOSTICS {
            let message = format!("only the first {MAX_DIAGNOSTICS} problems are shown");
            let note =
                Diagnostic::error(KeyPath::root(), message).with_code(DiagnosticCode::TooMany);
            self.diagnostics.push(Diagnostic { severity: diagnostic.severity, ..note });
        } else {
            self.diagnostics.push(diagnostic);
        }
    }

    /// A mistake in the value at a path.
    pub(crate) fn error(&mut self, at: At, message: impl Into<String>) {
        self.add(Diagnostic::error(at.path(), message));
    }

    /// A key that should not be there, or a table that lacks one.
    pub(crate) fn key_error(&mut self, at: At, message: impl Into<String>) {
        self.add(Diagnostic::error(at.path(), message).at_key());
    }

    /// The value, which is a mistake unless it is in the range.
    pub(crate) fn within<T: PartialOrd + Display>(
        &mut self,
        at: At,
        value: T,
        range: RangeInclusive<T>,
    ) -> T {
        let key = if let At::Key(_, key) = at { key } else { "value" };
        if value < *range.start() {
            self.error(at, format!("`{key}` must be at least {}, not {value}", range.start()));
        } else if value > *range.end() {
            self.error(at, format!("`{key}` can be at most {} here, not {value}", range.end()));
        }
        value
    }

    pub(crate) fn unknown<'a, 'p>(
        &mut self,
        place: impl Into<Place<'p>>,
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        let help = self.suggest(name, known);
        let Place { at, part } = place.into();
        let error = Diagnostic::unknown(at.path(), kind, name);
        self.add(Diagnostic { part, ..error }.suggesting(help));
    }

    pub(crate) fn suggest<'a>(
        &mut self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Option<String> {
        let mut first = Vec::new();
        let known = known
            .into_iter()
            .inspect(|&known| first.extend((first.len() <= SHORT_LIST).then_some(known)));
        let near = self.suggest_near(name, known);
        near.or_else(|| {
            (1..=SHORT_LIST)
                .contains(&first.len())
                .then(|| format!("did you mean {}?", alternatives(first)))
        })
    }

    /// Suggests a name only if one is close.
    pub(crate) fn suggest_near<'a>(
        &mut self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Option<String> {
        if self.comparisons > COMPARISON_BUDGET {
            return None;
        }
        let cost = 1 + name.len().min(MAX_NAME_LENGTH).pow(2) / 100;
        let near = nearest(name, known.into_iter().inspect(|_| self.comparisons += cost))?;
        Some(format!("did you mean `{near}`?"))
    }

    pub(crate) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// The value, if there was no mistake. A missing value always comes with one.
    pub(crate) fn finish<T>(self, value: Option<T>) -> Result<T, RulesError> {
        value.filter(|_| self.diagnostics.is_empty()).ok_or_else(|| self.diagnostics.into())
    }
}

/// Writes names as "`a`, `b` or `c`".
pub(crate) fn alternatives<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}
