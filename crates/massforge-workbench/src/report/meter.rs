//! Exact totals of damage or healing, by what caused it and who was credited.

use indexmap::IndexMap;
use massforge::{Number, Origin, World};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::texts::{Text, Texts};
use crate::log;

/// In millionths, and wide enough that a crowd's total cannot saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Total(i128);

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 1e6)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    origin: Option<Text>,
    by: Option<Text>,
    /// It happened in a fight.
    fights: bool,
    hits: u64,
    pub amount: Total,
    absorbed: Total,
    /// Overkill or overheal.
    excess: Total,
}

impl Tally {
    pub fn add(&mut self, amount: Number, absorbed: Number, excess: Number) {
        self.hits += 1;
        self.amount.0 += i128::from(amount.millionths());
        self.absorbed.0 += i128::from(absorbed.millionths());
        self.excess.0 += i128::from(excess.millionths());
    }

    fn absorb(&mut self, other: &Self) {
        self.hits += other.hits;
        self.amount.0 += other.amount.0;
        self.absorbed.0 += other.absorbed.0;
        self.excess.0 += other.excess.0;
    }
}

#[derive(Debug, Default)]
pub struct Meter {
    tallies: IndexMap<(Option<Text>, Option<Text>, bool), Tally>,
    /// Spares a crowd's millions of hits from looking up a name.
    by_id: FxHashMap<(Option<Origin>, Option<Text>, bool), usize>,
}

impl Meter {
    pub fn tally(
        &mut self,
        world: &World,
        texts: &mut Texts,
        (origin, by, fights): (Option<Origin>, Option<Text>, bool),
    ) -> &mut Tally {
        let index = *self.by_id.entry((origin, by, fights)).or_insert_with(|| {
            let origin = log::origin(world, origin).map(|name| texts.intern(name));
            let entry = self.tallies.entry((origin, by, fights));
            let index = entry.index();
            entry.or_insert(Tally { origin, by, fights, ..Tally::default() });
            index
        });
        &mut self.tallies[index]
    }

    /// Other rules give the same IDs to other definitions.
    pub fn forget_ids(&mut self) {
        self.by_id.clear();
    }

    /// The `most` largest tallies, and the sum of the rest.
    pub fn largest(&self, most: usize, texts: &mut Texts) -> Vec<Tally> {
        let mut tallies: Vec<_> = self.tallies.values().copied().collect();
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.amount));
        if tallies.len() > most {
            let origin = Some(texts.intern("(others)"));
            let mut rest = [false, true].map(|fights| Tally { origin, fights, ..Tally::default() });
            tallies.drain(most..).for_each(|tally| rest[usize::from(tally.fights)].absorb(&tally));
            tallies.extend(rest.into_iter().filter(|tally| tally.hits > 0));
        }
        tallies
    }
}
