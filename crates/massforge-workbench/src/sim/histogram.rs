//! A histogram of values whose range is not known beforehand.

use std::collections::BTreeMap;

use serde::Serialize;

const MOST_BINS: i64 = 40;
/// Bins are a power of two wide, so that whole numbers fall evenly. This is about a thousandth.
const FINEST: i32 = -10;

/// Its bins double in width whenever the values would need too many.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    doublings: i32,
    counts: BTreeMap<i64, u64>,
    has_fractions: bool,
}

/// Bin `n` counts the values from `start + n × width` up to the next bin's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bins {
    pub start: f64,
    pub width: f64,
    pub counts: Vec<u64>,
    /// Whether every value was a whole number.
    #[serde(skip)]
    pub is_whole: bool,
}

impl Histogram {
    pub fn add(&mut self, value: f64) {
        self.has_fractions |= value != value.floor();
        self.include(value, 1);
    }

    /// Stretches the range over another's, so that two which cover each other have the same bins.
    pub fn cover(&mut self, other: &Self) {
        self.has_fractions |= other.has_fractions;
        while self.doublings < other.doublings {
            self.double();
        }
        for bin in other.ends().into_iter().flat_map(<[i64; 2]>::from) {
            self.include(bin as f64 * other.width(), 0);
        }
    }

    fn width(&self) -> f64 {
        2_f64.powi(FINEST + self.doublings)
    }

    fn ends(&self) -> Option<(i64, i64)> {
        Some((*self.counts.first_key_value()?.0, *self.counts.last_key_value()?.0))
    }

    fn include(&mut self, value: f64, count: u64) {
        *self.counts.entry((value / self.width()).floor() as i64).or_default() += count;
        while self.ends().is_some_and(|(first, last)| last.saturating_sub(first) >= MOST_BINS) {
            self.double();
        }
    }

    fn double(&mut self) {
        self.doublings += 1;
        for (bin, count) in std::mem::take(&mut self.counts) {
            *self.counts.entry(bin.div_euclid(2)).or_default() += count;
        }
    }

    pub fn bins(mut self) -> Bins {
        while !self.has_fractions && self.width() < 1.0 {
            self.double();
        }
        let (first, last) = self.ends().unwrap_or((0, -1));
        let counts = (first..=last).map(|bin| self.counts.get(&bin).copied().unwrap_or(0));
        let (width, is_whole) = (self.width(), !self.has_fractions);
        Bins { start: first as f64 * width, width, counts: counts.collect(), is_whole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_widen_and_lose_nothing() {
        let mut histogram = Histogram::default();
        (100..400).rev().for_each(|value| histogram.add(value.into()));
        let counts = [vec![4], vec![8; 37]].concat();
        let expected = Bins { start: 96.0, width: 8.0, counts, is_whole: true };
        assert_eq!(histogram.clone().bins(), expected);
        let mut far = Histogram::default();
        far.add(1e15);
        histogram.cover(&far);
        let counts = histogram.bins().counts;
        assert!(counts[0] == 300 && counts.len() <= 40);
    }

    #[test]
    fn a_count_has_a_bin_for_each_value() {
        let mut histogram = Histogram::default();
        [0.0, 2.0, 2.0].into_iter().for_each(|value| histogram.add(value));
        let expected = Bins { start: 0.0, width: 1.0, counts: vec![1, 0, 2], is_whole: true };
        assert_eq!(histogram.bins(), expected);
    }
}
