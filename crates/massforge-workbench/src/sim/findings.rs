//! The answers. Their serialised form is the JSON output.

use massforge::Number;
use serde::Serialize;

use super::baseline::Comparison;
use super::outcome::Outcome;
use super::solve::{Search, Trial};
use super::statistics::{Estimate, judge};
use super::study::{NamedFormula, Nudge, Sweep};
use super::topic::{Label, Measure, Topic};
use super::totals::Totals;
use super::tournament::RoundRobin;
use crate::setting::Setting;
use crate::text::rounded;

/// What a [`Simulation`](super::Simulation) found. It serialises as `massforge sim --json` prints it.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub(super) file: String,
    /// Of each variant.
    pub(super) runs: u64,
    pub(super) first_seed: u64,
    pub(super) confidence: f64,
    /// Those of the last fight.
    pub(super) teams: Vec<String>,
    /// What all variants have in common.
    pub(super) set: Vec<Setting>,
    pub(super) measures: Vec<NamedFormula>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) precision: Option<Precision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) solution: Option<Solution>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) weights: Vec<Weight>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) heat_maps: Vec<HeatMap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) round_robin: Option<RoundRobin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) comparison: Option<Comparison>,
    /// A round robin has none. The others' last fights have the same figures in the same order.
    pub(super) variants: Vec<Outcome>,
}

impl Findings {
    /// Whether some figure has moved from its baseline by more than its noise.
    pub fn has_moved(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.moved > 0)
    }

    /// Whether a target lay outside the range that was searched.
    pub fn is_unsolved(&self) -> bool {
        self.solution.as_ref().is_some_and(|solution| solution.value.is_none())
    }
}

#[derive(Debug, Serialize)]
pub struct Precision {
    pub asked: f64,
    /// Of the intervals that it was asked of, if all have one.
    pub widest: Option<f64>,
    pub is_met: bool,
}

impl Precision {
    pub fn new(asked: f64, widths: &[f64]) -> Self {
        let widest = widths.iter().copied().fold(0.0, f64::max);
        Self { asked, widest: widest.is_finite().then(|| rounded(widest)), is_met: widest <= asked }
    }
}

#[derive(Debug, Serialize)]
pub struct Solution {
    pub key: String,
    #[serde(flatten)]
    pub figure: Label,
    pub target: f64,
    /// `None` if the range does not bracket the target.
    pub value: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// The figure at the value. It misses the target if it jumps there.
    pub reached: Option<Estimate>,
    pub ends: [Trial; 2],
    /// By value.
    pub trials: Vec<Trial>,
}

impl Solution {
    /// `totals` are those at the value.
    pub fn new(key: &str, topic: &Topic, search: &Search, totals: &Totals) -> Self {
        let trials = search.trials.clone();
        Self {
            key: key.to_owned(),
            figure: Label(topic.clone()),
            target: search.target,
            value: search.value().map(Number::to_f64),
            interval: search.interval().map(|ends| ends.map(Number::to_f64)),
            reached: search.value().and(totals.estimate(topic)),
            ends: [trials[0], trials[trials.len() - 1]],
            trials,
        }
    }
}

/// What one unit of a key adds to a figure.
#[derive(Debug, Serialize)]
pub struct Weight {
    pub key: String,
    pub step: f64,
    #[serde(flatten)]
    pub figure: Label,
    /// `None` if the figure has no value on one side.
    pub per_unit: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// What the whole step adds.
    pub change: Option<f64>,
    pub exceeds_noise: bool,
}

impl Weight {
    pub fn estimate(&self) -> Option<Estimate> {
        self.per_unit.map(|mean| Estimate { mean, interval: self.interval })
    }
}

/// The greatest first, whatever its sign. `totals` are the plain variant's, and then each nudge's.
pub fn weights(nudges: &[Nudge], totals: &[Totals], topic: &Topic) -> Vec<Weight> {
    let mut changes: Vec<_> = totals[1..].iter().map(|it| it.change(&totals[0], topic)).collect();
    judge(changes.iter_mut().flatten());
    let weights = nudges.iter().zip(changes).map(|(Nudge { key, step }, change)| {
        let per_unit = change.map(|change| change.estimate.divided(step.to_f64()));
        Weight {
            key: key.clone(),
            step: step.to_f64(),
            figure: Label(topic.clone()),
            per_unit: per_unit.map(|it| it.mean),
            interval: per_unit.and_then(|it| it.interval),
            change: change.map(|change| change.estimate.mean),
            exceeds_noise: change.is_some_and(|change| change.exceeds_noise),
        }
    });
    let mut weights: Vec<_> = weights.collect();
    let size = |weight: &Weight| weight.per_unit.map_or(-1.0, f64::abs);
    weights.sort_by(|one, other| size(other).total_cmp(&size(one)));
    weights
}

/// A figure over the values of two keys.
#[derive(Debug, Serialize)]
pub struct HeatMap {
    #[serde(flatten)]
    pub figure: Label,
    pub rows: Sweep,
    pub columns: Sweep,
    pub cells: Vec<Vec<Option<Estimate>>>,
}

/// One for each topic, if there are two sweeps. Of two teams' win rates, the first says enough.
pub fn heat_maps(sweeps: &[Sweep], totals: &[Totals], topics: &[Topic]) -> Vec<HeatMap> {
    let [rows, columns] = sweeps else { return Vec::new() };
    let is_duel = topics.iter().filter(|topic| topic.measure == Measure::WinRate).count() == 2;
    let drawn = topics.iter().enumerate().filter(|&(place, _)| !(is_duel && place == 1));
    let maps = drawn.map(|(_, topic)| {
        let row = |totals: &[Totals]| totals.iter().map(|it| it.estimate(topic)).collect();
        let cells = totals.chunks(columns.values.len()).map(row).collect();
        HeatMap {
            figure: Label(topic.clone()),
            rows: rows.clone(),
            columns: columns.clone(),
            cells,
        }
    });
    maps.collect()
}
