//! How a command ends, and the exit status that goes with it.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use massforge::{Diagnostic, KeyPath, RulesError, SaveError};

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Held,
    Failed,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(u8::from(verdict == Verdict::Failed))
    }
}

/// What stopped a command: bad input, or a file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Failure(#[from] RulesError);

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Diagnostic::error(KeyPath::root(), message.to_string()).into()
    }

    /// As in "cannot read `a.save`: it is truncated".
    pub fn file(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(format_args!("cannot {verb} `{}`: {cause}", path.display()))
    }

    /// The same for an error of the engine's, which may name the file itself.
    pub fn engine_file(verb: &str, path: &Path, error: SaveError) -> Self {
        match error {
            SaveError::Read { cause, .. } | SaveError::Write { cause, .. } => {
                Self::file(verb, path, cause)
            }
            _ => Self::file(verb, path, error),
        }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.0.diagnostics()
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic.into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(format_args!("cannot write the output: {error}"))
    }
}
