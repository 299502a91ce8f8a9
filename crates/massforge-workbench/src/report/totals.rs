//! Exact totals of damage, healing and refusals.

use std::cmp::Reverse;

use indexmap::IndexMap;
use massforge::{Number, Origin, Refusal, World};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, Serializer};

use super::context::{Text, Texts};
use crate::log;

/// What a total is of. `O` is an ability or an effect, by its ID or by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Account<O> {
    pub origin: Option<O>,
    /// Who was credited with a hit or a heal, or was refused.
    pub party: Option<Text>,
    /// It happened in a fight.
    pub fights: bool,
}

/// Totals that last through a change of rules.
#[derive(Debug)]
pub struct Totals<T> {
    by_name: IndexMap<Account<Text>, T, FxBuildHasher>,
    /// Spares a crowd's millions of hits from looking up a name.
    by_id: FxHashMap<Account<Origin>, usize>,
}

impl<T> Default for Totals<T> {
    fn default() -> Self {
        Self { by_name: IndexMap::default(), by_id: FxHashMap::default() }
    }
}

impl<T: Default> Totals<T> {
    pub fn of(&mut self, account: Account<Origin>, world: &World, texts: &mut Texts) -> &mut T {
        let index = *self.by_id.entry(account).or_insert_with(|| {
            let Account { origin, party, fights } = account;
            let origin = log::origin(world, origin).map(|name| texts.intern(name));
            let entry = self.by_name.entry(Account { origin, party, fights });
            let index = entry.index();
            entry.or_default();
            index
        });
        &mut self.by_name[index]
    }

    /// Other rules give the same IDs to other definitions.
    pub fn forget_ids(&mut self) {
        self.by_id.clear();
    }
}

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

#[derive(Debug, Serialize)]
pub struct TallyRow {
    #[serde(flatten)]
    account: Account<Text>,
    #[serde(flatten)]
    tally: Tally,
}

impl Totals<Tally> {
    /// The `most` largest tallies, and the sum of the rest.
    pub fn largest(&self, most: usize, texts: &mut Texts) -> Vec<TallyRow> {
        let mut rows: Vec<_> =
            self.by_name.iter().map(|(&account, &tally)| TallyRow { account, tally }).collect();
        rows.sort_by_key(|row| Reverse(row.tally.amount));
        if rows.len() > most {
            let origin = Some(texts.intern("(others)"));
            let mut rest = [false, true].map(|fights| TallyRow {
                account: Account { origin, party: None, fights },
                tally: Tally::default(),
            });
            rows.drain(most..)
                .for_each(|row| rest[usize::from(row.account.fights)].tally.absorb(&row.tally));
            rows.extend(rest.into_iter().filter(|row| row.tally.hits > 0));
        }
        rows
    }
}

/// How the applications of an effect, or the uses of an ability, were answered.
#[derive(Debug, Default)]
pub struct Attempts {
    /// An instant effect raises no event when it is accepted, so it has none.
    pub accepted: u64,
    pub refused: IndexMap<Refusal, u64, FxBuildHasher>,
}

#[derive(Debug, Serialize)]
pub struct AttemptsRow {
    #[serde(flatten)]
    account: Account<Text>,
    accepted: u64,
    refused: IndexMap<&'static str, u64>,
}

impl Totals<Attempts> {
    /// Those with a refusal, in a fight or out of one, the most refused first.
    pub fn refused(&self) -> Vec<AttemptsRow> {
        let has_refusal =
            |account| self.by_name.get(&account).is_some_and(|it| !it.refused.is_empty());
        let rows = self.by_name.iter().filter_map(|(&account, attempts)| {
            let refused = attempts.refused.iter().map(|(reason, &count)| (reason.name(), count));
            [false, true].into_iter().any(|fights| has_refusal(Account { fights, ..account })).then(
                || AttemptsRow { account, accepted: attempts.accepted, refused: refused.collect() },
            )
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| Reverse(row.refused.values().sum::<u64>()));
        rows
    }
}
