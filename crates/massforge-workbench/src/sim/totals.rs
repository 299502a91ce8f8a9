//! The sums over the runs so far. Their size does not depend on how many those are.

use std::collections::BTreeMap;

use serde::Serialize;

use super::histogram::Histogram;
use super::measure::{Topic, Unit};
use super::sample::{Output, Sample, Source};
use super::statistics::Moments;

/// The first run that had a value.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Extreme {
    pub value: f64,
    pub seed: u64,
}

/// One topic of one variant.
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub values: Moments,
    /// From the first variant, on each seed where both have a value.
    pub changes: Moments,
    /// The lowest and the highest.
    pub extremes: Option<[Extreme; 2]>,
    pub histogram: Histogram,
}

impl Series {
    fn add(&mut self, value: f64, seed: u64) {
        self.values.add(value);
        let run = Extreme { value, seed };
        let [lowest, highest] = self.extremes.get_or_insert([run; 2]);
        if value < lowest.value {
            *lowest = run;
        }
        if value > highest.value {
            *highest = run;
        }
    }
}

#[derive(Clone, Debug)]
pub struct VariantTotals {
    /// One for each topic.
    pub series: Vec<Series>,
    pub outputs: BTreeMap<(usize, Source), Output>,
}

#[derive(Debug)]
pub struct Totals {
    pub topics: Vec<Topic>,
    pub variants: Vec<VariantTotals>,
}

impl Totals {
    pub fn new(teams: usize, variants: usize) -> Self {
        let topics = Topic::all(teams);
        let series = vec![Series::default(); topics.len()];
        Self {
            topics,
            variants: vec![VariantTotals { series, outputs: BTreeMap::new() }; variants],
        }
    }

    /// Takes one seed's run of each variant.
    pub fn add(&mut self, seed: u64, runs: &[Sample]) {
        for (place, topic) in self.topics.iter().enumerate() {
            let baseline = runs.first().and_then(|run| topic.read(run));
            for (totals, run) in self.variants.iter_mut().zip(runs) {
                let (series, Some(value)) = (&mut totals.series[place], topic.read(run)) else {
                    continue;
                };
                series.add(value, seed);
                if topic.measure.unit != Unit::Rate {
                    series.histogram.add(value);
                }
                if let Some(baseline) = baseline {
                    series.changes.add(value - baseline);
                }
            }
        }
        for (totals, run) in self.variants.iter_mut().zip(runs) {
            for (key, output) in &run.outputs {
                *totals.outputs.entry(key.clone()).or_default() += *output;
            }
        }
    }
}
