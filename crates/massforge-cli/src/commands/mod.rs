//! The command line. Each command with work of its own has a file here.

mod check;
mod inspect;
mod new;
mod replay;
mod run;
mod schema;
mod show;
mod sim;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use massforge_workbench::Error;

use crate::exit::Verdict;
use crate::terminal::Stdout;

/// Runs combat rules and scenarios on the massforge engine.
#[derive(Debug, Parser)]
#[command(
    name = "massforge",
    version,
    after_help = "\
Example:
  massforge demo
  massforge run examples/horde.toml

The exit status is 0 if every check held, 1 if one failed, and 2 for bad input."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    New(new::New),
    Run(run::Run),
    Demo(run::Demo),
    Replay(replay::Replay),
    Sim(Box<sim::Sim>),
    Check(check::Check),
    Show(show::Show),
    Schema(schema::Schema),
    Inspect(inspect::Inspect),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(massforge completions bash)")]
    Completions {
        /// The shell to write it for
        shell: Shell,
    },
}

impl Cli {
    pub fn execute(self) -> Result<Verdict, Error> {
        match self.command {
            Command::New(new) => new.execute(),
            Command::Run(run) => run.execute(),
            Command::Demo(demo) => demo.execute(),
            Command::Replay(replay) => replay.execute(),
            Command::Sim(sim) => sim.execute(),
            Command::Check(check) => check.execute(),
            Command::Show(show) => show.execute(),
            Command::Schema(schema) => schema.execute(),
            Command::Inspect(inspect) => inspect.execute(),
            Command::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: Shell) -> Result<Verdict, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "massforge", &mut script);
    Stdout::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Verdict::Held)
}
