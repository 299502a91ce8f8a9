//! The `massforge` program.

mod commands;
mod destination;
mod failure;
mod html;
mod output;
mod report;
mod rounding;
mod runner;
mod save_file;
mod scenario;
mod setting;
mod sim;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

fn main() -> ExitCode {
    match commands::Cli::parse().execute() {
        Ok(verdict) => verdict.into(),
        Err(failure) => report_failure(&failure),
    }
}

fn report_failure(failure: &Failure) -> ExitCode {
    output::complain(format_args!("{failure:#}"));
    if let count @ 2.. = failure.diagnostics().len() {
        output::complain(format_args!("\n{count} problems in all"));
    }
    ExitCode::from(2)
}
