//! What some runs yielded, as a table with a row for each run and a column for each topic.

use std::hash::Hash;

use indexmap::IndexMap;
use massforge::Number;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::topic::Topic;

/// A topic's value in each run that gave it one.
pub type Column = Vec<Option<Number>>;

/// Which runs a task or a batch stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    /// How many runs the study had made before these.
    pub place: u64,
    pub first_seed: u64,
    pub count: usize,
}

impl Runs {
    pub fn seeds(self) -> impl Iterator<Item = u64> {
        (0..self.count as u64).map(move |run| self.first_seed.wrapping_add(run))
    }
}

/// The result of a [`Task`](super::Task).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub(super) runs: Runs,
    pub(super) columns: Vec<(Topic, Column)>,
    /// Those of the first run, if the task asked.
    pub(super) casts: Vec<Cast>,
}

/// Who began a fight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cast {
    pub fight: Option<u64>,
    pub teams: Vec<String>,
    pub units: Vec<Profile>,
}

/// A unit as a fight found it. A crowd's first member stands for the rest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub team: String,
    pub name: String,
    pub template: String,
    /// It is 0 for those that are summoned later.
    pub count: usize,
    /// Those that are not zero.
    pub attributes: IndexMap<String, f64>,
    pub abilities: Vec<String>,
    pub effects: Vec<String>,
}

/// A batch that is being filled in. `K` stands for a topic, and is cheaper to make and to look up.
pub struct Sheet<K> {
    runs: Runs,
    /// The row that is being written.
    run: usize,
    columns: IndexMap<Topic, Column, FxBuildHasher>,
    places: FxHashMap<K, usize>,
    pub casts: Vec<Cast>,
}

impl<K: Hash + Eq> Sheet<K> {
    pub fn new(runs: Runs) -> Self {
        let (columns, places) = Default::default();
        Self { runs, run: 0, columns, places, casts: Vec::new() }
    }

    /// Adds to a cell of this run.
    pub fn add(&mut self, key: K, value: Number, topic: impl FnOnce() -> Topic) {
        let place = *self.places.entry(key).or_insert_with(|| {
            let entry = self.columns.entry(topic());
            let place = entry.index();
            entry.or_insert_with(|| vec![None; self.runs.count]);
            place
        });
        *self.columns[place][self.run].get_or_insert_default() += value;
    }

    /// From here on, the keys may stand for other topics.
    pub fn forget_keys(&mut self) {
        self.places.clear();
    }

    /// Every run begins with what the first has so far.
    pub fn repeat_first_run(&mut self) {
        for column in self.columns.values_mut() {
            let first = column[0];
            column.fill(first);
        }
    }

    pub fn end_run(&mut self) {
        self.run += 1;
    }

    pub fn finish(self) -> Batch {
        debug_assert_eq!(self.run, self.runs.count);
        Batch { runs: self.runs, columns: self.columns.into_iter().collect(), casts: self.casts }
    }
}

/// `part / whole`, or `None` if there is no whole.
pub fn ratio(part: f64, whole: f64) -> Option<Number> {
    (whole > 0.0).then(|| Number::from_millionths((part / whole * 1e6).round() as i64))
}
