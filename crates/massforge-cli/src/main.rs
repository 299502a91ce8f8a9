//! The `massforge` program.

mod commands;
mod failure;
mod html;
mod output;
mod report;
mod runner;
mod scenario;
mod setting;
mod sim;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match commands::Cli::parse().execute() {
        Ok(verdict) => verdict.into(),
        Err(failure) => failure.report(),
    }
}
