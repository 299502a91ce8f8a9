//! What every contestant shares: the size of a run, and the clock that times its frames.

use std::alloc::System;
use std::fmt::Debug;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Frames in a second of game time.
pub const FPS: usize = 60;

/// One contestant doing one job. It fails if its totals are wrong.
pub struct Workload {
    /// What `--alone` calls it.
    pub name: &'static str,
    pub run: fn(Load) -> Result<Sample>,
}

/// How much a workload does.
#[derive(Clone, Copy)]
pub struct Load {
    pub entities: usize,
    /// The game time to measure, after the warm-up.
    pub seconds: usize,
}

impl Load {
    pub fn frames(self) -> usize {
        self.seconds * FPS
    }
}

/// What one run of a workload measured.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub mean_ms: f64,
    pub median_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    /// Allocations and reallocations during all the timed frames.
    pub allocations: usize,
    /// The most that the process had resident, set-up included.
    pub peak_mib: f64,
}

/// Runs `warm_up` frames, then times each of `frames` more.
pub fn time_frames(
    warm_up: usize,
    frames: usize,
    frame: impl FnMut() -> Result<()>,
) -> Result<Sample> {
    time_batches(warm_up, frames, 1, frame)
}

/// Times frames `batch` at a time, for those that cost less than reading the clock does.
pub fn time_batches(
    warm_up: usize,
    batches: usize,
    batch: usize,
    mut frame: impl FnMut() -> Result<()>,
) -> Result<Sample> {
    let mut times = Vec::with_capacity(batches);
    (0..warm_up).try_for_each(|_| frame())?;
    let before = ALLOCATOR.stats();
    for _ in 0..batches {
        let start = Instant::now();
        (0..batch).try_for_each(|_| frame())?;
        times.push(start.elapsed().as_secs_f64() * 1e3 / batch as f64);
    }
    let during = ALLOCATOR.stats() - before;
    Ok(Sample {
        mean_ms: times.iter().sum::<f64>() / batches as f64,
        median_ms: percentile(&mut times, 50),
        p99_ms: percentile(&mut times, 99),
        max_ms: percentile(&mut times, 100),
        allocations: during.allocations + during.reallocations,
        peak_mib: peak_mib()?,
    })
}

/// The nearest-rank percentile of at least one value.
pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

fn peak_mib() -> Result<f64> {
    let kib = proc_field("/proc/self/status", "VmHWM")?;
    Ok(kib.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

/// The value of the first `key: value` line of one of Linux's status files.
pub fn proc_field(path: &str, key: &str) -> Result<String> {
    let text = std::fs::read_to_string(path)
        .with_context(|| format!("cannot read {path}; the benchmarks need Linux"))?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields
        .find(|(name, _)| name.trim() == key)
        .with_context(|| format!("{path} has no {key}"))?;
    Ok(value.trim().to_owned())
}

/// Fails unless a total is what the workload should have produced.
pub fn check<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Result<()> {
    ensure!(found == expected, "{what} is {found:?}, but should be {expected:?}");
    Ok(())
}
