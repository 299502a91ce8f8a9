//! Exact totals of damage or healing, by what caused it and who was credited.

use indexmap::IndexMap;
use massforge::{Number, Origin, World};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::texts::{Text, Texts};
use crate::output;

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
    tallies: IndexMap<(Option<Text>, Option<Text>), Tally>,
    /// Spares a crowd's millions of hits from looking up a name.
    by_id: FxHashMap<(Option<Origin>, Option<Text>), usize>,
}

impl Meter {
    pub fn tally(
        &mut self,
        world: &World,
        texts: &mut Texts,
        origin: Option<Origin>,
        by: Option<Text>,
    ) -> &mut Tally {
        let index = *self.by_id.entry((origin, by)).or_insert_with(|| {
            let origin = output::origin(world, origin).map(|name| texts.intern(name));
            let entry = self.tallies.entry((origin, by));
            let index = entry.index();
            entry.or_insert(Tally { origin, by, ..Tally::default() });
            index
        });
        &mut self.tallies[index]
    }

    /// Other rules give the same IDs to other definitions.
    pub fn forget_ids(&mut self) {
        self.by_id.clear();
    }

    /// The `most` largest tallies, and one more for all the rest.
    pub fn largest(&self, most: usize, texts: &mut Texts) -> Vec<Tally> {
        let mut tallies: Vec<_> = self.tallies.values().copied().collect();
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.amount));
        if tallies.len() > most {
            let mut rest = Tally { origin: Some(texts.intern("(others)")), ..Tally::default() };
            tallies.drain(most..).for_each(|tally| rest.absorb(&tally));
            tallies.push(rest);
        }
        tallies
    }
}
