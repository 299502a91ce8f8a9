//! Finds the value of a key at which a figure meets a target.
//!
//! Every value is tried on the same seeds. Three bisections share their trials: for where the figure's
//! interval first holds the target, where its mean reaches it, and where its interval has passed it.
//! The values between the first and the last are the solution's interval, which holds the true value
//! as often as the figure's holds its own.

use massforge::Number;
use serde::Serialize;

use super::statistics::Estimate;

/// A bisection ends within this share of the solution's interval,
const OF_INTERVAL: f64 = 1.0 / 24.0;
/// or, where there is no noise, of the value.
const OF_VALUE: f64 = 1e-4;

/// The figure at one value of the key.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trial {
    #[serde(serialize_with = "as_float")]
    pub value: Number,
    #[serde(flatten)]
    pub estimate: Estimate,
}

fn as_float<S: serde::Serializer>(value: &Number, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(value.to_f64())
}

#[derive(Clone, Debug)]
pub struct Search {
    pub range: [Number; 2],
    pub target: f64,
    /// Whether the key takes only whole numbers.
    is_whole: bool,
    /// The widest interval that will do.
    precision: f64,
    /// By value.
    pub trials: Vec<Trial>,
}

impl Search {
    pub fn new(range: [Number; 2], target: f64, is_whole: bool, precision: Option<f64>) -> Self {
        let precision = precision.unwrap_or(f64::INFINITY);
        Self { range, target, is_whole, precision, trials: Vec::new() }
    }

    pub fn add(&mut self, value: Number, estimate: Estimate) {
        let place = self.trials.partition_point(|trial| trial.value < value);
        self.trials.insert(place, Trial { value, estimate });
    }

    /// The value to try next, until the search is over.
    pub fn next(&self) -> Option<Number> {
        if let Some(&end) = self.range.get(self.trials.len()) {
            return Some(end);
        }
        let [entry, root, exit] = self.brackets()?.map(|it| it.map(|trial| trial.value));
        let slack = ((exit[0] - entry[1]).to_f64() * OF_INTERVAL)
            .max((root[0].abs().to_f64() * OF_VALUE).min(self.precision * OF_INTERVAL));
        [root, entry, exit].into_iter().find_map(|[low, high]| {
            let middle = Number::from_millionths(low.millionths().midpoint(high.millionths()));
            let middle = if self.is_whole { middle.floor() } else { middle };
            ((high - low).to_f64() > slack && low < middle && middle < high).then_some(middle)
        })
    }

    /// `None` if the range does not bracket the target.
    pub fn value(&self) -> Option<Number> {
        let [_, [before, after], _] = self.brackets()?;
        let rise = after.estimate.mean - before.estimate.mean;
        let share = if rise == 0.0 { 0.0 } else { (self.target - before.estimate.mean) / rise };
        let step = (after.value - before.value).millionths() as f64 * share;
        let value = before.value + Number::from_millionths(step.round() as i64);
        Some(if self.is_whole { value.round() } else { value })
    }

    pub fn interval(&self) -> Option<[Number; 2]> {
        let [[low, _], _, [_, high]] = self.brackets()?;
        low.estimate.interval.and(Some([low.value, high.value]))
    }

    /// Whether more runs could narrow the interval.
    pub fn is_noisy(&self) -> bool {
        let is_open = |[[_, low], _, [high, _]]: [[Trial; 2]; 3]| low.value <= high.value;
        self.brackets().is_some_and(is_open)
            && self.trials.iter().any(|it| it.estimate.width() > 0.0)
    }

    /// The trials on either side of each of the three places.
    fn brackets(&self) -> Option<[[Trial; 2]; 3]> {
        let (trials, last) = (&self.trials, self.trials.len().checked_sub(1)?);
        let sign = if trials[last].estimate.mean < trials[0].estimate.mean { -1.0 } else { 1.0 };
        let beyond = |value: f64| (value - self.target) * sign;
        if beyond(trials[0].estimate.mean) > 0.0 {
            return None;
        }
        let ends = |trial: &Trial| trial.estimate.ends().map(beyond);
        let root = trials.iter().position(|trial| beyond(trial.estimate.mean) >= 0.0);
        let root = root.filter(|_| beyond(trials[last].estimate.mean) >= 0.0)?;
        let entry = trials.iter().position(|trial| ends(trial).iter().any(|&end| end >= 0.0))?;
        let exit = trials.iter().rposition(|trial| ends(trial).iter().any(|&end| end <= 0.0))?;
        let before = |place: usize| [trials[place.saturating_sub(1)], trials[place.min(last)]];
        Some([before(entry), before(root), before(exit + 1)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::statistics::tests::{assert_coverage, moments};

    fn solve(
        range: [i32; 2],
        target: f64,
        is_whole: bool,
        figure: impl Fn(f64) -> Estimate,
    ) -> Search {
        let mut search = Search::new(range.map(Number::from), target, is_whole, None);
        while let Some(value) = search.next() {
            search.add(value, figure(value.to_f64()));
        }
        search
    }

    fn exact(mean: f64) -> Estimate {
        Estimate { mean, interval: Some([mean; 2]) }
    }

    #[test]
    fn a_figure_with_no_noise_is_solved_exactly() {
        let search = solve([0, 1000], 10.0, false, |value| exact(47.5 - 3.0 * value));
        assert_eq!(search.value(), "12.5".parse().ok());
        let [low, high] = search.interval().unwrap().map(Number::to_f64);
        assert!(low <= 12.5 && 12.5 <= high && high - low < 0.003 && search.trials.len() < 30);
        assert_eq!(solve([1, 99], 50.0, true, |it| exact(it * it)).value(), Some(7.into()));
        assert_eq!(solve([1, 9], 1.0, false, exact).value(), Some(1.into()));
    }

    #[test]
    fn a_plateau_is_the_interval() {
        let search = solve([1, 100], 10.0, false, |damage| exact((100.0 / damage).ceil()));
        let [low, high] = search.interval().unwrap().map(Number::to_f64);
        assert!((low - 10.0).abs() < 0.06 && (high - 100.0 / 9.0).abs() < 0.06, "{low} {high}");
    }

    #[test]
    fn a_target_outside_the_range_has_no_solution() {
        for target in [0.0, 10.0] {
            let search = solve([1, 9], target, false, exact);
            assert_eq!((search.value(), search.trials.len()), (None, 2));
        }
    }

    #[test]
    fn the_interval_covers_the_truth() {
        assert_coverage(0.6, |dice| {
            let luck: Vec<_> = (0..80).map(|_| dice.rand_float()).collect();
            let wins = |value: f64| moments(luck.iter().map(|&it| f64::from(it < value * value)));
            let search = solve([0, 1], 0.36, false, |value| wins(value).estimate(true).unwrap());
            search.interval().unwrap().map(Number::to_f64)
        });
    }
}
