//! The sums over a variant's runs so far. Their size does not depend on how many those are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use massforge::Number;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::batch::{Batch, Cast, Column};
use super::histogram::Histogram;
use super::statistics::{Change, Estimate, Moments, Pairs};
use super::topic::Topic;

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
    /// With the first variant.
    pairs: Pairs,
    first_seed: Option<u64>,
    /// The lowest and the highest.
    pub extremes: Option<[Extreme; 2]>,
    pub histogram: Histogram,
}

impl Series {
    /// Zero in each run that this one has a value in.
    fn zeros(&self) -> Self {
        Self {
            values: Moments::zeros(self.values.count),
            pairs: Pairs::zeros(self.pairs.count()),
            first_seed: self.first_seed,
            extremes: self.first_seed.map(|seed| [Extreme { value: 0.0, seed }; 2]),
            histogram: Histogram::default(),
        }
    }

    fn add(&mut self, value: f64, seed: u64) {
        self.values.add(value);
        self.first_seed.get_or_insert(seed);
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

/// The first variant's runs, kept until the others have played the same seeds.
#[derive(Debug, Default)]
pub struct Reference {
    first_seed: u64,
    runs: usize,
    /// A column may end early.
    columns: FxHashMap<Topic, Column>,
}

impl Reference {
    pub fn append(&mut self, batch: Batch) {
        if self.runs == 0 {
            self.first_seed = batch.runs.first_seed;
        }
        for (topic, values) in batch.columns {
            let column = self.columns.entry(topic).or_default();
            column.resize(self.runs, None);
            column.extend(values);
        }
        self.runs += batch.runs.count;
    }

    fn since(&self, seed: u64, topic: &Topic) -> &[Option<Number>] {
        let skipped = seed.wrapping_sub(self.first_seed) as usize;
        self.columns.get(topic).and_then(|column| column.get(skipped..)).unwrap_or_default()
    }
}

/// A topic's value in each run, with the zeros that were not written down.
fn values<'a>(
    topic: &Topic,
    column: impl Fn(&Topic) -> &'a [Option<Number>],
) -> impl Fn(usize) -> Option<f64> + 'a {
    let (own, with) = (column(topic), topic.zero_with().map_or(&[][..], |with| column(&with)));
    move |run| match (own.get(run), with.get(run)) {
        (Some(Some(value)), _) => Some(value.to_f64()),
        (_, Some(Some(_))) => Some(0.0),
        _ => None,
    }
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    series: BTreeMap<Topic, Series>,
    pub casts: Vec<Cast>,
}

impl Totals {
    /// The sums are the same to the last bit however the runs were cut into batches.
    pub fn add(&mut self, batch: &Batch, reference: Option<&Reference>) {
        self.casts.extend_from_slice(&batch.casts);
        let columns: FxHashMap<_, _> = batch.columns.iter().map(|it| (&it.0, &it.1[..])).collect();
        let referred = reference.into_iter().flat_map(|reference| reference.columns.keys());
        for topic in columns.keys().copied().chain(referred) {
            if !self.series.contains_key(topic) {
                self.series.insert(topic.clone(), self.series(topic).into_owned());
            }
        }
        for (topic, series) in &mut self.series {
            let own = values(topic, |topic| columns.get(topic).copied().unwrap_or_default());
            let first = reference
                .map(|first| values(topic, |topic| first.since(batch.runs.first_seed, topic)));
            let has_histogram = topic.has_histogram();
            for (run, seed) in batch.runs.seeds().enumerate() {
                let Some(value) = own(run) else { continue };
                series.add(value, seed);
                if has_histogram {
                    series.histogram.add(value);
                }
                if let Some(first) = first.as_ref().and_then(|first| first(run)) {
                    series.pairs.add(first, value);
                }
            }
        }
    }

    /// Those that some run wrote down, here or in the first variant.
    pub fn topics(&self) -> impl Iterator<Item = &Topic> {
        self.series.keys()
    }

    pub fn series(&self, topic: &Topic) -> Cow<'_, Series> {
        let unseen =
            || topic.zero_with().and_then(|with| self.series.get(&with).map(Series::zeros));
        self.series
            .get(topic)
            .map_or_else(|| Cow::Owned(unseen().unwrap_or_default()), Cow::Borrowed)
    }

    /// It is 0 if no run has a value.
    pub fn mean(&self, topic: &Topic) -> f64 {
        self.series(topic).values.mean()
    }

    pub fn estimate(&self, topic: &Topic) -> Option<Estimate> {
        self.series(topic).values.estimate(topic.measure.is_rate())
    }

    /// From the first variant.
    pub fn change(&self, first: &Self, topic: &Topic) -> Option<Change> {
        let (before, after) = (first.series(topic), self.series(topic));
        Change::new(&before.values, &after.values, &after.pairs, topic.measure.is_rate())
    }
}
