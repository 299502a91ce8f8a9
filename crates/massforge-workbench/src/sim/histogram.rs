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
}

/// Bin `n` counts the values from `start + n × width` up to the next bin's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bins {
    pub start: f64,
    pub width: f64,
    pub counts: Vec<u64>,
}

impl Histogram {
    pub fn add(&mut self, value: f64) {
        self.include(value, 1);
    }

    /// Stretches the range to a value, so that histograms with the same extremes have the same bins.
    pub fn reach(&mut self, value: f64) {
        self.include(value, 0);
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
            self.doublings += 1;
            for (bin, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(bin.div_euclid(2)).or_default() += count;
            }
        }
    }

    pub fn bins(&self) -> Bins {
        let (first, last) = self.ends().unwrap_or((0, -1));
        let counts = (first..=last).map(|bin| self.counts.get(&bin).copied().unwrap_or(0));
        Bins { start: first as f64 * self.width(), width: self.width(), counts: counts.collect() }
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
        assert_eq!(histogram.bins(), Bins { start: 96.0, width: 8.0, counts });
        histogram.reach(1e15);
        assert_eq!(histogram.bins().counts[0], 300);
        assert!(histogram.counts.len() == 2 && histogram.bins().counts.len() <= 40);
    }
}
