//! The arithmetic of the state hash.

use crate::handles::Point;
use crate::number::Number;
use crate::time::Time;

/// Digits of π, so that common values such as zero do not cancel a product.
const KEYS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7345];
/// Odd, so that multiplying by it loses nothing.
const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of one record: two polynomials in its words, and at the end their folded product.
///
/// A word costs two instructions, and the processor works on both polynomials at once.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Mix(u64, u64);

#[inline(always)]
fn step(sum: u64, word: u64) -> u64 {
    sum.wrapping_mul(STEP).wrapping_add(word)
}

impl Mix {
    #[inline]
    pub(in crate::save) fn new(one: impl Into<u64>, other: impl Into<u64>) -> Self {
        Self(one.into(), other.into())
    }

    #[inline]
    pub(in crate::save) fn two(self, one: impl Into<u64>, other: impl Into<u64>) -> Self {
        Self(step(self.0, one.into()), step(self.1, other.into()))
    }

    /// Counts the word's place too, so that even zeros add up to something.
    #[inline]
    pub(in crate::save) fn word(self, word: impl Into<u64>) -> Self {
        Self(step(self.0, word.into()), self.1.wrapping_add(STEP))
    }

    #[inline]
    pub(in crate::save) fn times(self, one: Time, other: Time) -> Self {
        self.two(one.flicks() as u64, other.flicks() as u64)
    }

    #[inline]
    pub(in crate::save) fn numbers(self, numbers: &[Number]) -> Self {
        numbers.iter().copied().map(bits).fold(self, Self::word)
    }

    #[inline]
    pub(in crate::save) fn place(self, place: Option<Point>) -> Self {
        place.map_or(self, |Point { x, y, z }| self.numbers(&[x, y, z]))
    }

    #[inline]
    pub(in crate::save) fn end(self) -> u64 {
        let Self(one, other) = self.two(KEYS[0], KEYS[1]);
        let product = u128::from(one) * u128::from(other);
        product as u64 ^ (product >> 64) as u64
    }
}

#[inline]
pub(in crate::save) fn bits(number: Number) -> u64 {
    number.millionths() as u64
}

#[inline]
pub(in crate::save) fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The hash of records whose order does not count.
#[inline]
pub(in crate::save) fn sum(records: impl Iterator<Item = Mix>) -> u64 {
    records.fold(0, |sum, record| sum.wrapping_add(record.end()))
}
