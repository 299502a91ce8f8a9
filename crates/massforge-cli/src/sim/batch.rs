//! Plays the runs on many threads, and sums them in one order.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::ProgressBar;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::sample::Sample;
use super::totals::Totals;
use super::variant::Variant;
use crate::failure::Failure;
use crate::output::text::printable;
use crate::output::{complain, progress_bar};

/// How many runs each thread gets between two summings. It bounds the memory.
const RUNS_PER_THREAD: usize = 256;
/// What a main thread has, so that a run that `massforge run` can play is playable here.
const STACK_BYTES: usize = 8 << 20;

/// Consecutive seeds.
#[derive(Clone, Copy, Debug)]
pub struct Seeds {
    pub first: u64,
    pub count: u64,
}

struct Batches<'a> {
    variants: &'a [Variant],
    seeds: Seeds,
    bar: ProgressBar,
    /// The number of the earliest run that has failed. Later ones are not worth playing.
    failed: AtomicU64,
}

/// Plays each variant on each seed. The sums are the same to the last bit on any number of threads,
/// since they are taken in the order of the seeds. No threads means one for each core.
///
/// # Errors
/// Those of the first run that fails.
pub fn play(variants: &[Variant], seeds: Seeds, threads: Option<usize>) -> Result<Totals, Failure> {
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES);
    let pool = pool
        .build()
        .map_err(|error| Failure::new(format_args!("cannot start threads: {error}")))?;
    let size = (pool.current_num_threads() * RUNS_PER_THREAD).div_ceil(variants.len());
    let bar = progress_bar(
        seeds.count * variants.len() as u64,
        "{human_pos}/{human_len} runs, {eta} left",
    );
    let batches = Batches { variants, seeds, bar, failed: AtomicU64::new(u64::MAX) };
    let mut totals = Totals::new(variants[0].teams.len(), variants.len());
    pool.install(|| {
        let (mut waiting, mut first) = (Vec::new(), 0);
        for start in (0..seeds.count).step_by(size) {
            let places = start..seeds.count.min(start + size as u64);
            // One batch is summed while the next is played.
            let (runs, ()) =
                rayon::join(|| batches.play(places), || batches.sum(&mut totals, first, waiting));
            (waiting, first) = (runs?, start);
        }
        batches.sum(&mut totals, first, waiting);
        Ok(totals)
    })
}

impl Batches<'_> {
    fn seed(&self, place: u64) -> u64 {
        self.seeds.first.wrapping_add(place)
    }

    /// Runs are numbered through the variants of one seed, and then those of the next.
    fn run(&self, number: u64) -> (&Variant, u64) {
        let variants = self.variants.len() as u64;
        (&self.variants[(number % variants) as usize], self.seed(number / variants))
    }

    fn play(&self, places: Range<u64>) -> Result<Vec<Sample>, Failure> {
        let variants = self.variants.len() as u64;
        let numbers: Vec<u64> = (places.start * variants..places.end * variants).collect();
        let runs = numbers.into_par_iter().with_max_len(1).map(|number| {
            let (variant, seed) = self.run(number);
            let is_wanted = number < self.failed.load(Ordering::Relaxed);
            let sample = is_wanted.then(|| Sample::take(&variant.scenario, seed))?;
            self.bar.inc(1);
            Some(sample.inspect_err(|_| _ = self.failed.fetch_min(number, Ordering::Relaxed)))
        });
        let runs: Vec<_> = runs.collect();
        runs.into_iter().flatten().collect::<Result<_, _>>().inspect_err(|_| {
            let (variant, seed) = self.run(self.failed.load(Ordering::Relaxed));
            self.bar.finish_and_clear();
            complain(format_args!("With --seed {seed}{}:", printable(&variant.options)));
        })
    }

    fn sum(&self, totals: &mut Totals, first: u64, runs: Vec<Sample>) {
        for (place, runs) in (first..).zip(runs.chunks(self.variants.len())) {
            totals.add(self.seed(place), runs);
        }
    }
}
