//! A fight's own randomness, which leaves the world's generator to the rules.

use massforge::Number;
use oorandom::Rand64;

#[derive(Clone, Debug)]
pub(crate) struct Dice(Rand64);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Rand64::new(seed.into()))
    }

    /// One of `0..count`, or `None` if there is no choice.
    pub(crate) fn below(&mut self, count: usize) -> Option<usize> {
        (count > 0).then(|| self.scaled(count as u64) as usize)
    }

    pub(crate) fn chance(&mut self, probability: Number) -> bool {
        let draw = self.scaled(Number::ONE.millionths().unsigned_abs());
        draw < probability.millionths().unsigned_abs()
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.scaled(last as u64 + 1) as usize);
        }
    }

    fn scaled(&mut self, count: u64) -> u64 {
        ((u128::from(self.0.rand_u64()) * u128::from(count)) >> 64) as u64
    }
}
