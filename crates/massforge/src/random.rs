//! The world's seeded generator.

use crate::number::Number;

/// SplitMix64. Its one word is saved and hashed, so the algorithm is part of the save format and
/// cannot follow a library's releases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Random(pub(crate) u64);

impl Random {
    /// Scrambles the seed, so that no two simple seeds give shifted copies of one sequence.
    pub(crate) fn seeded(seed: u64) -> Self {
        Self(Self(seed).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number between the two, both included, in whichever order they come.
    pub(crate) fn between(&mut self, one: Number, other: Number) -> Number {
        let low = one.min(other).millionths();
        let choices = u128::from(one.millionths().abs_diff(other.millionths())) + 1;
        let offset = (u128::from(self.next()) * choices) >> 64;
        Number::from_millionths(low.wrapping_add_unsigned(offset as u64))
    }

    /// One of the whole numbers below `bound`, which must be whole and at least 1.
    fn below(&mut self, bound: Number) -> Number {
        self.between(Number::ZERO, bound - Number::from_millionths(1)).floor()
    }

    /// A place among so many, of which there must be one.
    pub(crate) fn index(&mut self, count: usize) -> usize {
        self.below(Number::from_int(count as i64)).to_int() as usize
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for at in 0..items.len().saturating_sub(1) {
            items.swap(at, at + self.index(items.len() - at));
        }
    }

    /// The place of one of the weights, drawn in proportion to them, unless all are zero.
    pub(crate) fn weighted(&mut self, weights: &[Number]) -> Option<usize> {
        let total: Number = weights.iter().copied().sum();
        let mut left =
            (total > Number::ZERO).then(|| self.between(Number::from_millionths(1), total))?;
        weights.iter().position(|&weight| {
            left -= weight;
            left <= Number::ZERO
        })
    }

    /// The sum of up to 1,000 dice.
    pub(crate) fn roll(&mut self, dice: u32, sides: Number) -> Number {
        let dice = if sides < Number::ONE { 0 } else { dice.min(1000) };
        (0..dice).map(|_| self.below(sides.floor()) + Number::ONE).sum()
    }

    #[inline]
    pub(crate) fn chance(&mut self, probability: Number) -> bool {
        self.between(Number::from_millionths(1), Number::ONE) <= probability
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_splitmix64() {
        let mut random = Random(0);
        assert_eq!([random.next(), random.next()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn draws_cover_their_range_and_no_more() {
        let mut random = Random::seeded(1);
        let [low, high] = [-1, 1].map(Number::from_millionths);
        let seen: std::collections::BTreeSet<_> =
            (0..100).map(|_| random.between(high, low).millionths()).collect();
        assert_eq!(Vec::from_iter(seen), [-1, 0, 1]);
        assert!((0..1000).all(|_| random.chance(Number::ONE) && !random.chance(Number::ZERO)));
    }
}
