//! Times massforge side by side with its peers, and prints the table.
//!
//! To add a row, write a [`workload::Workload`] and name it in [`rows::all`].

mod engine;
mod fight;
mod jobs;
mod measure;
mod net;
mod peers;
mod plugin;
mod rows;
mod saves;
mod shapes;
mod table;
mod workload;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;

use measure::Samples;
use table::Row;
use workload::{Load, Workload};

const USAGE: &str = "\
Times massforge side by side with its peers.

  massforge-benches [WORD]... [--rounds N] [--seconds N]
      Prints the table, or only the rows whose names contain one of the words.
  massforge-benches --alone WORKLOAD [--entities N] [--seconds N]
      Runs one workload in this process, for a profiler, and prints its figures as JSON.

  --rounds N     repeats of each run, of which the median counts (3)
  --seconds N    game time to measure, at 60 frames a second (5)
  --entities N   the size of the crowd (1000000)";

fn main() -> Result<()> {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}\n\nWorkloads: {}", workload_names());
        return Ok(());
    }
    let seconds = count(&mut arguments, "--seconds", 5)?;
    if let Some(name) = arguments.opt_value_from_str::<_, String>("--alone")? {
        let entities = count(&mut arguments, "--entities", 1_000_000)?;
        let rest = arguments.finish();
        ensure!(rest.is_empty(), "--alone does not take {rest:?}; see --help");
        return run_alone(&name, Load { entities, seconds });
    }
    let rounds = count(&mut arguments, "--rounds", 3)?;
    let words = arguments.finish();
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().to_lowercase()).collect();
    print_table(&select(&words)?, rounds, seconds)
}

fn count(arguments: &mut Arguments, option: &'static str, default: usize) -> Result<usize> {
    let given: Option<NonZeroUsize> = arguments.opt_value_from_str(option).context(option)?;
    Ok(given.map_or(default, NonZeroUsize::get))
}

fn workloads() -> BTreeMap<&'static str, &'static Workload> {
    rows::all().iter().flat_map(Row::runs).map(|run| (run.workload.name, run.workload)).collect()
}

fn workload_names() -> String {
    workloads().into_keys().collect::<Vec<_>>().join(", ")
}

fn run_alone(name: &str, load: Load) -> Result<()> {
    let workload = workloads()
        .remove(name)
        .with_context(|| format!("no workload is called {name}; try {}", workload_names()))?;
    println!("{}", serde_json::to_string(&(workload.run)(load)?)?);
    Ok(())
}

fn select(words: &[String]) -> Result<Vec<Row>> {
    let matches = |row: &Row, word: &String| row.name.to_lowercase().contains(word);
    let mut rows = rows::all();
    for word in words {
        ensure!(rows.iter().any(|row| matches(row, word)), "no row matches {word}; see --help");
    }
    rows.retain(|row| words.is_empty() || words.iter().any(|word| matches(row, word)));
    Ok(rows)
}

fn print_table(rows: &[Row], rounds: usize, seconds: usize) -> Result<()> {
    ensure!(!cfg!(debug_assertions), "a debug build's timings mean nothing; add --release");
    let hardware = table::hardware()?;
    let runs: Vec<_> = rows.iter().flat_map(Row::runs).collect();
    table::print(rows, &Samples::take(&runs, rounds, seconds)?);
    println!("\n{hardware}. One thread; each figure is the median of {rounds} runs.");
    Ok(())
}
