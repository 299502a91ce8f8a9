//! How a command ends, and the exit status that goes with it.

use std::process::ExitCode;

use massforge_workbench::Error;

use crate::terminal::complain;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Held,
    Failed,
}

/// Tells of an error, and gives the exit status.
pub fn conclude(result: Result<Verdict, Error>) -> ExitCode {
    match result {
        Ok(verdict) => ExitCode::from(u8::from(verdict == Verdict::Failed)),
        Err(error) => {
            complain(format_args!("{error:#}"));
            if let count @ 2.. = error.diagnostics().len() {
                complain(format_args!("\n{count} problems in all"));
            }
            ExitCode::from(2)
        }
    }
}
