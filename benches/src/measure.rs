//! Runs each workload in a process of its own, so that its heap and its peak memory are its own.

use std::collections::BTreeMap;
use std::fmt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workload::{Sample, Workload, percentile};

/// A workload at a size.
#[derive(Clone, Copy)]
pub struct Run {
    pub workload: &'static Workload,
    pub entities: usize,
}

impl Run {
    fn key(self) -> (&'static str, usize) {
        (self.workload.name, self.entities)
    }

    fn in_child(self, seconds: usize) -> Result<Sample> {
        let output = Command::new(std::env::current_exe()?)
            .args(["--alone", self.workload.name])
            .args(["--entities", &self.entities.to_string(), "--seconds", &seconds.to_string()])
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start {self}"))?;
        ensure!(output.status.success(), "{self} failed ({})", output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.workload.name, abbreviate(self.entities))
    }
}

/// A count as the table writes it: `1M`, `100k`.
pub fn abbreviate(count: usize) -> String {
    match count {
        _ if count.is_multiple_of(1_000_000) => format!("{}M", count / 1_000_000),
        _ if count.is_multiple_of(1000) => format!("{}k", count / 1000),
        _ => count.to_string(),
    }
}

/// Every repeat of every run.
pub struct Samples(BTreeMap<(&'static str, usize), Vec<Sample>>);

impl Samples {
    /// Takes each distinct run once a round, so that a machine's drift falls on all alike.
    pub fn take(runs: &[Run], rounds: usize, seconds: usize) -> Result<Self> {
        let mut samples = BTreeMap::<_, Vec<Sample>>::new();
        for round in 1..=rounds {
            for &run in runs {
                let taken = samples.entry(run.key()).or_default();
                if taken.len() < round {
                    let sample = run.in_child(seconds)?;
                    eprintln!("round {round} of {rounds}: {run}, {:.6} ms", sample.mean_ms);
                    taken.push(sample);
                }
            }
        }
        Ok(Self(samples))
    }

    /// A percentile of one quantity over a run's repeats.
    pub fn percentile(&self, run: Run, percent: usize, read: impl Fn(&Sample) -> f64) -> f64 {
        percentile(&mut self.0[&run.key()].iter().map(read).collect::<Vec<_>>(), percent)
    }
}
