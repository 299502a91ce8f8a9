//! The `massforge` program: the disk, the clock, threads and the terminal around the workbench.

mod commands;
mod digest;
mod exit;
mod files;
mod terminal;
mod watch;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    exit::conclude(commands::Cli::parse().execute())
}
