//! What stops a job.

use std::fmt::{self, Display};
use std::io;

use massforge::{Diagnostic, KeyPath, RulesError};

/// Bad input, or output that cannot be written. `{:#}` shows it in colour.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    mistakes: RulesError,
    options: String,
}

impl Error {
    /// An error that has no place in a file.
    pub fn new(message: impl Display) -> Self {
        Diagnostic::error(KeyPath::root(), message.to_string()).into()
    }

    /// Each mistake, with its place if it has one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.mistakes.diagnostics()
    }

    /// Mistakes quote the file as it is written, which would puzzle without the options that
    /// changed it. Each option has a space before it.
    pub(crate) fn with_options(self, options: String) -> Self {
        Self { options, ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.options.is_empty() {
            writeln!(f, "With{}:", crate::text::printable(&self.options))?;
        }
        self.mistakes.fmt(f)
    }
}

impl From<RulesError> for Error {
    fn from(mistakes: RulesError) -> Self {
        Self { mistakes, options: String::new() }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        RulesError::from(diagnostic).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(format_args!("cannot write the output: {error}"))
    }
}
