//! Piecewise-linear curves.

use crate::number::{Number, divide_rounding};

/// Linear between its keys and flat outside them.
#[derive(Debug)]
pub(crate) struct Curve {
    keys: Vec<(Number, Number)>,
}

impl Curve {
    /// `None` unless there is a key and each `x` is greater than the one before.
    pub(crate) fn new(keys: Vec<(Number, Number)>) -> Option<Self> {
        (!keys.is_empty() && keys.is_sorted_by(|a, b| a.0 < b.0)).then_some(Self { keys })
    }

    pub(crate) fn keys(&self) -> &[(Number, Number)] {
        &self.keys
    }

    pub(crate) fn at(&self, x: Number) -> Number {
        let after = self.keys.partition_point(|key| key.0 <= x);
        if after == 0 || after == self.keys.len() {
            return self.keys[after.saturating_sub(1)].1;
        }
        let wide = |number: Number| i128::from(number.millionths());
        let ((x0, y0), (x1, y1)) = (self.keys[after - 1], self.keys[after]);
        // A weighted mean rounds once, and stays within 128 bits for any keys.
        let weighted = wide(y0) * (wide(x1) - wide(x)) + wide(y1) * (wide(x) - wide(x0));
        Number::from_millionths(divide_rounding(weighted, wide(x1) - wide(x0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolates_between_the_widest_keys() {
        let curve =
            Curve::new(vec![(Number::MIN, Number::MIN), (Number::MAX, Number::MAX)]).unwrap();
        assert_eq!(curve.at(Number::ONE), Number::ONE);
        assert_eq!(curve.at(Number::MAX), Number::MAX);
    }
}
