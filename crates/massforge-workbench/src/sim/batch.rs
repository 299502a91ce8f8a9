//! Plays the runs on an executor, and sums them in one order.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::sample::Sample;
use super::totals::Totals;
use super::variant::Variant;
use crate::error::Error;

/// How many runs each thread gets between two summings. It bounds the memory.
const RUNS_PER_THREAD: usize = 256;

/// Consecutive seeds.
#[derive(Clone, Copy, Debug)]
pub struct Seeds {
    pub first: u64,
    pub count: u64,
}

/// Does independent jobs.
pub trait Executor {
    /// How many it does at once.
    fn threads(&self) -> usize;

    /// Calls `job` with each number below `count`, in any order.
    fn for_each(&self, count: usize, job: &(dyn Fn(usize) + Sync));
}

/// Plays each variant on each seed. The sums are the same to the last bit on any executor, since
/// they are taken in the order of the seeds.
///
/// # Errors
/// Those of the first run that fails.
pub fn play(variants: &[Variant], seeds: Seeds, executor: &dyn Executor) -> Result<Totals, Error> {
    let size = (executor.threads() * RUNS_PER_THREAD).div_ceil(variants.len());
    let mut totals = Totals::new(variants[0].teams.len(), variants.len());
    for start in (0..seeds.count).step_by(size) {
        let seed = |place: usize| seeds.first.wrapping_add(start + place as u64);
        let count = (seeds.count - start).min(size as u64) as usize * variants.len();
        let runs: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
        // Runs after the earliest that has failed are not worth playing.
        let failed = AtomicU64::new(u64::MAX);
        executor.for_each(count, &|run| {
            if (run as u64) < failed.load(Ordering::Relaxed) {
                let (variant, seed) = (&variants[run % variants.len()], seed(run / variants.len()));
                let sample = Sample::take(&variant.scenario, seed).map_err(|error| {
                    failed.fetch_min(run as u64, Ordering::Relaxed);
                    error.with_options(format!(" --seed {seed}{}", variant.options))
                });
                runs[run].get_or_init(|| sample);
            }
        });
        let runs: Vec<_> =
            runs.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_, _>>()?;
        for (place, runs) in runs.chunks(variants.len()).enumerate() {
            totals.add(seed(place), runs);
        }
    }
    Ok(totals)
}
