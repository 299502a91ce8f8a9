//! Confidence intervals and tests of significance, from sums that do not grow with the runs.

use serde::Serialize;
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use crate::text::rounded;

pub const CONFIDENCE: f64 = 0.95;
/// The standard normal quantile that goes with it.
const Z: f64 = 1.959_963_984_540_054;
/// With more degrees of freedom, Student's t is within 0.003% of the normal distribution.
const MOST_FREEDOM: u64 = 100_000;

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
}

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    mean: f64,
    squares: f64,
    above_zero: u64,
    below_zero: u64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
        self.above_zero += u64::from(value > 0.0);
        self.below_zero += u64::from(value < 0.0);
    }

    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / (self.count - 1) as f64).sqrt())
    }

    /// The mean's standard error, and the distribution of a mean in those units.
    fn error(&self) -> Option<(f64, StudentsT)> {
        let error = self.deviation()? / (self.count as f64).sqrt();
        Some((error, StudentsT::new(0.0, 1.0, (self.count - 1).min(MOST_FREEDOM) as f64).ok()?))
    }

    /// With Student's interval.
    pub fn mean(&self) -> Option<Estimate> {
        let margin = self.error().map(|(error, t)| error * t.inverse_cdf(0.5 + CONFIDENCE / 2.0));
        let interval = margin.map(|margin| [self.mean - margin, self.mean + margin]);
        (self.count > 0).then(|| Estimate::new(self.mean, interval))
    }

    /// The share of the values that are above zero, with Wilson's interval, which holds near 0 and 1 too.
    pub fn rate(&self) -> Option<Estimate> {
        let (hits, count) = (self.above_zero as f64, self.count as f64);
        let centre = (hits + Z * Z / 2.0) / (count + Z * Z);
        let margin = Z / (count + Z * Z) * (hits * (count - hits) / count + Z * Z / 4.0).sqrt();
        (self.count > 0)
            .then(|| Estimate::new(hits / count, Some([centre - margin, centre + margin])))
    }

    /// The two-sided p-value of the signs of these differences. For rates it is McNemar's exact test.
    pub fn sign_test(&self) -> f64 {
        let tosses = Binomial::new(0.5, self.above_zero + self.below_zero);
        tosses
            .map_or(1.0, |tosses| (2.0 * tosses.cdf(self.above_zero.min(self.below_zero))).min(1.0))
    }

    /// The two-sided p-value of the mean of these differences. If all are equal, only their sign tells.
    pub fn t_test(&self) -> f64 {
        match self.error() {
            Some((error, t)) if error > self.mean.abs() * 1e-9 => {
                2.0 * t.sf(self.mean.abs() / error)
            }
            _ => self.sign_test(),
        }
    }
}

/// Which of several p-values are significant, by Holm's method. The chance that noise passes in any
/// of them is at most what it would be in a single test.
pub fn significant(p_values: &[f64]) -> Vec<bool> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&one, &other| p_values[one].total_cmp(&p_values[other]));
    let mut verdicts = vec![false; p_values.len()];
    for (place, left) in order.into_iter().zip((1..=p_values.len()).rev()) {
        if p_values[place] * left as f64 > 1.0 - CONFIDENCE {
            break;
        }
        verdicts[place] = true;
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(values: impl IntoIterator<Item = f64>) -> Moments {
        let mut moments = Moments::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

    fn repeated(counts: [(f64, usize); 2]) -> Moments {
        moments(counts.into_iter().flat_map(|(value, count)| std::iter::repeat_n(value, count)))
    }

    #[track_caller]
    fn assert_near(estimate: Option<Estimate>, expected: [f64; 2]) {
        let found = estimate.unwrap().interval.unwrap();
        assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-4), "{found:?}");
    }

    /// The differences in Student's data on sleep, whose interval and p-value are well known.
    #[test]
    fn a_mean_has_students_interval_and_test() {
        let sleep = moments([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]);
        assert_near(sleep.mean(), [0.700_11, 2.459_89]);
        assert!((sleep.t_test() - 0.002_833).abs() < 1e-6);
        assert_near(
            repeated([(-1000.0, 500_000), (1000.0, 500_000)]).mean(),
            [-1.959_99, 1.959_99],
        );
    }

    #[test]
    fn a_rate_has_wilsons_interval() {
        assert_near(repeated([(1.0, 50), (0.0, 50)]).rate(), [0.403_83, 0.596_17]);
        assert_near(repeated([(1.0, 0), (0.0, 10)]).rate(), [0.0, 0.277_53]);
    }

    #[test]
    fn few_runs_claim_nothing() {
        assert_eq!((moments([]).mean(), moments([]).rate()), (None, None));
        assert_eq!(moments([3.0]).mean(), Some(Estimate { mean: 3.0, interval: None }));
        let p_values = [&[][..], &[3.0], &[0.0; 99], &[3.0; 2], &[3.0; 7]];
        let p_values = p_values.map(|values| rounded(moments(values.iter().copied()).t_test()));
        assert_eq!(p_values, [1.0, 1.0, 1.0, 0.5, 0.015_625]);
    }

    #[test]
    fn signs_are_tested_exactly() {
        assert_eq!(rounded(repeated([(1.0, 9), (-1.0, 1)]).sign_test()), rounded(22.0 / 1024.0));
        let many = repeated([(1.0, 500_980), (-1.0, 499_020)]).sign_test();
        assert!((many - 0.05).abs() < 1e-3, "{many}");
    }

    #[test]
    fn more_comparisons_need_more_evidence() {
        assert_eq!(significant(&[0.04]), [true]);
        assert_eq!(significant(&[0.04, 0.01, 0.03]), [false, true, false]);
        assert_eq!(significant(&[0.04, 0.01, 0.02]), [true; 3]);
    }
}
