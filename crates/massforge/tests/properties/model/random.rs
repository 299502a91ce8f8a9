//! The world's generator, and the draws that are made of it.

use massforge::Number;

const MILLIONTH: Number = Number::from_millionths(1);

/// SplitMix64.
#[derive(Clone, Copy)]
pub struct Random(u64);

impl Random {
    pub fn seeded(seed: u64) -> Self {
        Self(Self(seed).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn between(&mut self, low: Number, high: Number) -> Number {
        let choices = (high - low).millionths() as u128 + 1;
        low + Number::from_millionths(((u128::from(self.next()) * choices) >> 64) as i64)
    }

    /// More than 0, and at most `total`.
    pub fn share_of(&mut self, total: Number) -> Number {
        self.between(MILLIONTH, total)
    }

    pub fn index(&mut self, count: usize) -> usize {
        self.between(Number::ZERO, Number::from_int(count as i64) - MILLIONTH).to_int() as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for place in 0..items.len().saturating_sub(1) {
            items.swap(place, place + self.index(items.len() - place));
        }
    }
}
