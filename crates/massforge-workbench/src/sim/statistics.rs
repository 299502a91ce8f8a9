//! Confidence intervals and tests of significance, from sums that do not grow with the runs.

use serde::Serialize;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use crate::text::rounded;

pub const CONFIDENCE: f64 = 0.95;
/// The standard normal quantile that goes with it.
const Z: f64 = 1.959_963_984_540_054;
/// With more degrees of freedom, Student's t is within 0.003% of the normal distribution.
const MOST_FREEDOM: f64 = 100_000.0;

/// A mean, and its confidence interval if there are runs enough for one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    fn new(mean: f64, interval: Option<[f64; 2]>) -> Self {
        Self { mean: rounded(mean), interval: interval.map(|ends| ends.map(rounded)) }
    }

    /// Those of the interval, or the mean twice.
    pub fn ends(self) -> [f64; 2] {
        self.interval.unwrap_or([self.mean; 2])
    }

    /// That of the interval. Nothing is known of a figure that has none.
    pub fn width(self) -> f64 {
        self.interval.map_or(f64::INFINITY, |[low, high]| high - low)
    }

    pub fn excludes_zero(self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    pub fn divided(self, by: f64) -> Self {
        let ends = self.interval.map(|ends| ends.map(|end| end / by));
        Self::new(self.mean / by, ends.map(|[one, other]| [one.min(other), one.max(other)]))
    }
}

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    mean: f64,
    squares: f64,
    above_zero: u64,
    below_zero: u64,
    /// How many values were neither 0 nor 1.
    others: u64,
}

impl Moments {
    pub fn zeros(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    /// From what a result file keeps.
    pub fn restored(count: u64, mean: f64, deviation: f64) -> Self {
        let squares = deviation * deviation * count.saturating_sub(1) as f64;
        Self { count, mean, squares, others: count, ..Self::default() }
    }

    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
        self.above_zero += u64::from(value > 0.0);
        self.below_zero += u64::from(value < 0.0);
        self.others += u64::from(value != 0.0 && value != 1.0);
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / (self.count - 1) as f64).sqrt())
    }

    pub fn varies(&self) -> bool {
        self.squares > 0.0
    }

    /// Whether the values are answers of yes or no: a rate's, or any that were 0 and 1 and nothing else.
    pub fn is_binary(&self, is_rate: bool) -> bool {
        self.others == 0 && (is_rate || self.varies())
    }

    /// With Wilson's interval for answers of yes or no, which holds near 0 and 1 too. Else with Student's.
    pub fn estimate(&self, is_rate: bool) -> Option<Estimate> {
        let interval =
            if self.is_binary(is_rate) { Some(self.wilson()) } else { self.student(self.mean) };
        (self.count > 0).then(|| Estimate::new(self.mean, interval))
    }

    fn wilson(&self) -> [f64; 2] {
        let (hits, count) = (self.above_zero as f64, self.count as f64);
        let centre = (hits + Z * Z / 2.0) / (count + Z * Z);
        let margin = Z / (count + Z * Z) * (hits * (count - hits) / count + Z * Z / 4.0).sqrt();
        [centre - margin, centre + margin]
    }

    fn student(&self, centre: f64) -> Option<[f64; 2]> {
        Some(self.noise()?.around(centre))
    }

    /// That of the mean.
    fn variance(&self) -> Option<f64> {
        Some(self.deviation()?.powi(2) / self.count as f64)
    }

    fn noise(&self) -> Option<Noise> {
        Noise::new(self.variance()?, (self.count - 1) as f64)
    }

    /// Tango's score interval, for differences between answers of yes or no. It holds also when they
    /// all go one way, as they often do on shared seeds.
    fn tango(&self) -> [f64; 2] {
        let [count, rises, falls] =
            [self.count, self.above_zero, self.below_zero].map(|it| it as f64);
        let is_within = |change: f64| {
            let spread = change * (1.0 - change);
            let slope = (2.0 * count - rises + falls) * change - rises - falls;
            // The likeliest chance of a fall, if this were the true change.
            let fall = ((slope * slope + 8.0 * count * falls * spread).max(0.0).sqrt() - slope)
                / (4.0 * count);
            (rises - falls - count * change).powi(2) <= Z * Z * count * (2.0 * fall + spread)
        };
        [-1.0, 1.0].map(|mut outside: f64| {
            let mut inside = self.mean;
            for _ in 0..40 {
                let middle = inside.midpoint(outside);
                *if is_within(middle) { &mut inside } else { &mut outside } = middle;
            }
            inside
        })
    }
}

/// How far a mean strays from the truth.
struct Noise {
    error: f64,
    distribution: StudentsT,
}

impl Noise {
    fn new(variance: f64, freedom: f64) -> Option<Self> {
        let distribution = StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).ok()?;
        Some(Self { error: variance.max(0.0).sqrt(), distribution })
    }

    fn around(&self, mean: f64) -> [f64; 2] {
        if self.error == 0.0 {
            return [mean; 2];
        }
        let margin = self.error * self.distribution.inverse_cdf(0.5 + CONFIDENCE / 2.0);
        [mean - margin, mean + margin]
    }

    /// Two-sided. Values that never vary have none.
    fn p_value(&self, mean: f64) -> Option<f64> {
        (self.error > mean.abs() * 1e-9)
            .then(|| 2.0 * self.distribution.sf(mean.abs() / self.error))
    }
}

/// The two-sided p-value of so many rises and falls. For rates it is McNemar's exact test.
fn sign_test(rises: u64, falls: u64) -> f64 {
    let tosses = Binomial::new(0.5, rises + falls);
    tosses.map_or(1.0, |tosses| (2.0 * tosses.cdf(rises.min(falls))).min(1.0))
}

/// Two series, on the seeds where both have a value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pairs {
    before: Moments,
    after: Moments,
    differences: Moments,
}

impl Pairs {
    pub fn zeros(count: u64) -> Self {
        let zeros = Moments::zeros(count);
        Self { before: zeros, after: zeros, differences: zeros }
    }

    pub fn count(&self) -> u64 {
        self.differences.count
    }

    pub fn add(&mut self, before: f64, after: f64) {
        self.before.add(before);
        self.after.add(after);
        self.differences.add(after - before);
    }

    /// That of the means of the two whole series.
    fn covariance(&self, before: &Moments, after: &Moments) -> f64 {
        let within = (self.before.squares + self.after.squares - self.differences.squares) / 2.0;
        let between = (self.before.mean - before.mean) * (self.after.mean - after.mean);
        let freedom = |all: &Moments| all.count as f64 * (all.count as f64 - 1.0);
        (within + self.count() as f64 * between) / (freedom(before) * freedom(after)).sqrt()
    }
}

/// One mean less another. The noise that their common seeds share is taken out of its interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    /// How many seeds gave both a value.
    pub pairs: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub p_value: f64,
    /// It is false until [`judge`] has seen the change.
    pub exceeds_noise: bool,
}

impl Change {
    /// `None` if either has no value.
    pub fn new(before: &Moments, after: &Moments, pairs: &Pairs, is_rate: bool) -> Option<Self> {
        let mean = (before.count > 0 && after.count > 0).then_some(after.mean - before.mean)?;
        let differences = &pairs.differences;
        let (interval, p_value) = if [before.count, after.count] == [pairs.count(); 2] {
            let signs = || sign_test(differences.above_zero, differences.below_zero);
            let is_binary =
                before.others + after.others == 0 && (is_rate || before.varies() || after.varies());
            if is_binary && differences.above_zero + differences.below_zero > 0 {
                (Some(differences.tango()), signs())
            } else {
                let p_value = differences.noise().and_then(|noise| noise.p_value(mean));
                (differences.student(mean), p_value.unwrap_or_else(signs))
            }
        } else {
            // A result file keeps six decimals.
            let mean = rounded(rounded(after.mean) - rounded(before.mean));
            let noise = unpaired_noise(before, after, pairs);
            let runs = if mean == 0.0 { 0 } else { before.count.min(after.count) };
            let p_value = noise.as_ref().and_then(|noise| noise.p_value(mean));
            (noise.map(|noise| noise.around(mean)), p_value.unwrap_or_else(|| sign_test(runs, 0)))
        };
        let estimate = Estimate::new(mean, interval);
        Some(Self { pairs: pairs.count(), estimate, p_value, exceeds_noise: false })
    }

    /// Whether no run showed any difference.
    pub fn is_none(&self) -> bool {
        self.estimate.ends() == [0.0; 2]
    }
}

/// Welch's, less what the pairs among the runs have in common.
fn unpaired_noise(before: &Moments, after: &Moments, pairs: &Pairs) -> Option<Noise> {
    let variance = before.variance()? + after.variance()? - 2.0 * pairs.covariance(before, after);
    Noise::new(variance, (before.count.min(after.count) - 1) as f64)
}

/// Marks the changes that exceed their noise, by Holm's method. The chance that noise passes in any
/// of them is at most what it would be in a single test.
pub fn judge<'a>(changes: impl IntoIterator<Item = &'a mut Change>) {
    let mut changes: Vec<_> = changes.into_iter().filter(|change| !change.is_none()).collect();
    changes.sort_by(|one, other| one.p_value.total_cmp(&other.p_value));
    for (left, change) in (1..=changes.len()).rev().zip(changes) {
        if change.p_value * left as f64 > 1.0 - CONFIDENCE {
            break;
        }
        change.exceeds_noise = change.estimate.excludes_zero();
    }
}

#[cfg(test)]
pub mod tests {
    use oorandom::Rand64;

    use super::*;

    pub fn moments(values: impl IntoIterator<Item = f64>) -> Moments {
        let mut moments = Moments::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

    fn repeated(counts: [(f64, usize); 2]) -> Moments {
        moments(counts.into_iter().flat_map(|(value, count)| std::iter::repeat_n(value, count)))
    }

    fn change(runs: impl IntoIterator<Item = [Option<f64>; 2]>) -> Change {
        let (mut before, mut after, mut pairs) = <(Moments, Moments, Pairs)>::default();
        for [first, second] in runs {
            first.inspect(|&it| before.add(it));
            second.inspect(|&it| after.add(it));
            first.zip(second).inspect(|it| pairs.add(it.0, it.1));
        }
        Change::new(&before, &after, &pairs, false).unwrap()
    }

    #[track_caller]
    fn assert_near(estimate: Estimate, expected: [f64; 2]) {
        let found = estimate.interval.unwrap();
        assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-4), "{found:?}");
    }

    /// Out of 1,000 studies, 950 should cover the truth, give or take 7.
    #[track_caller]
    pub fn assert_coverage(truth: f64, mut study: impl FnMut(&mut Rand64) -> [f64; 2]) {
        let mut dice = Rand64::new(1);
        let intervals = (0..1000).map(|_| study(&mut dice));
        let covered = intervals.filter(|[low, high]| (low..=high).contains(&&truth)).count();
        assert!((928..=978).contains(&covered), "{covered} of 1000");
    }

    fn toss(dice: &mut Rand64, chance: f64) -> f64 {
        (dice.rand_float() < chance).into()
    }

    /// Student's data on sleep, whose interval and p-value are well known.
    #[test]
    fn a_mean_has_students_interval_and_test() {
        let sleep = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        assert_near(moments(sleep).estimate(false).unwrap(), [0.700_11, 2.459_89]);
        let change = change(sleep.map(|gain| [Some(gain * 7.0), Some(gain * 8.0)]));
        assert_near(change.estimate, [0.700_11, 2.459_89]);
        assert!((change.p_value - 0.002_833).abs() < 1e-6);
    }

    #[test]
    fn a_rate_has_wilsons_interval() {
        let rate = |hits, misses| repeated([(1.0, hits), (0.0, misses)]).estimate(true).unwrap();
        assert_near(rate(50, 50), [0.403_83, 0.596_17]);
        assert_near(rate(0, 10), [0.0, 0.277_53]);
        assert_near(moments([1.0; 10]).estimate(false).unwrap(), [1.0, 1.0]);
    }

    #[test]
    fn few_runs_claim_nothing() {
        assert_eq!((moments([]).estimate(false), moments([]).estimate(true)), (None, None));
        assert_eq!(moments([3.0]).estimate(false), Some(Estimate { mean: 3.0, interval: None }));
        let p_value =
            |rise, runs| rounded(change(vec![[Some(2.0), Some(2.0 + rise)]; runs]).p_value);
        let p_values = [p_value(3.0, 1), p_value(0.0, 99), p_value(3.0, 2), p_value(3.0, 7)];
        assert_eq!(p_values, [1.0, 1.0, 0.5, 0.015_625]);
    }

    #[test]
    fn signs_are_tested_exactly() {
        assert_eq!(rounded(sign_test(9, 1)), rounded(22.0 / 1024.0));
        assert!((sign_test(500_980, 499_020) - 0.05).abs() < 1e-3);
    }

    #[test]
    fn more_comparisons_need_more_evidence() {
        let verdicts = |p_values: &[f64]| {
            let rise = change([[Some(2.0), Some(4.0)]; 3]);
            let mut changes =
                Vec::from_iter(p_values.iter().map(|&p_value| Change { p_value, ..rise }));
            judge(&mut changes);
            Vec::from_iter(changes.iter().map(|change| change.exceeds_noise))
        };
        assert_eq!(verdicts(&[0.04]), [true]);
        assert_eq!(verdicts(&[0.04, 0.01, 0.03]), [false, true, false]);
        assert_eq!(verdicts(&[0.04, 0.01, 0.02]), [true; 3]);
    }

    /// Every shared seed got faster, and yet the mean rose, because slow wins were added.
    #[test]
    fn a_change_is_the_difference_of_the_means() {
        let shared = [[Some(20.0), Some(18.0)]; 50];
        let change = change(shared.into_iter().chain([[None, Some(28.0)]; 50]));
        assert_eq!((change.pairs, change.estimate.mean), (50, 3.0));
        assert!(change.estimate.ends()[0] > 0.0);
    }

    #[test]
    fn intervals_of_a_mean_and_of_a_rate_cover_the_truth() {
        let ends = |moments: Moments, is_rate| moments.estimate(is_rate).unwrap().ends();
        assert_coverage(0.5, |dice| ends(moments((0..20).map(|_| dice.rand_float())), false));
        for chance in [0.03, 0.4] {
            assert_coverage(chance, |dice| {
                ends(moments((0..100).map(|_| toss(dice, chance))), true)
            });
        }
    }

    #[test]
    fn intervals_of_paired_changes_cover_the_truth() {
        let amounts = |dice: &mut Rand64| {
            let shared = dice.rand_float() * 10.0;
            [Some(shared), Some(shared + dice.rand_float())]
        };
        assert_coverage(0.5, |dice| change((0..20).map(|_| amounts(dice))).estimate.ends());
        let wins = |luck: f64| [0.4, 0.5].map(|chance| Some(f64::from(luck < chance)));
        assert_coverage(0.1, |dice| {
            change((0..100).map(|_| wins(dice.rand_float()))).estimate.ends()
        });
        assert_coverage(-0.2, |dice| {
            change((0..50).map(|_| [0.5, 0.3].map(|it| Some(toss(dice, it))))).estimate.ends()
        });
    }

    /// As a time to kill: the luck that decides who wins also decides how fast.
    #[test]
    fn intervals_of_partly_paired_and_unpaired_changes_cover_the_truth() {
        let wins = |luck: f64| [0.6, 0.8].map(|chance| (luck < chance).then_some(luck));
        assert_coverage(0.1, |dice| {
            change((0..150).map(|_| wins(dice.rand_float()))).estimate.ends()
        });
        assert_coverage(0.2, |dice| {
            let runs = (0..60)
                .flat_map(|_| [[Some(toss(dice, 0.3)), None], [None, Some(toss(dice, 0.5))]]);
            change(runs).estimate.ends()
        });
    }
}
