//! What every section needs to capture an entity, to fit a record to the rules, and to install it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::common::{Holder, Party};
use crate::gameplay::Run;
use crate::handles::{Row, Who};
use crate::ids::{Input, Key, Symbol};
use crate::number::Number;
use crate::rules::{Catalog, Definitions};
use crate::save::codec::{Map, Name, Names};
use crate::save::misfit::{MisfitKind, MisfitReason, Misfits, SavedByName};
use crate::symbols::Symbols;
use crate::view::View;

/// A table of names that is being written. It remembers IDs, so that a text is hashed only once.
#[derive(Default)]
pub(in crate::save) struct NameWriter {
    pub(in crate::save) table: Names,
    by_id: FxHashMap<u64, Name>,
}

#[inline]
fn key(kind: MisfitKind, id: u32) -> u64 {
    u64::from(id) << 8 | kind as u64
}

impl NameWriter {
    pub(in crate::save) fn has_written<I: SavedByName>(&self, id: I) -> bool {
        self.by_id.contains_key(&key(I::MISFIT, id.position() as u32))
    }

    #[inline]
    fn remembered<'a>(
        &mut self,
        kind: MisfitKind,
        id: u32,
        text: impl FnOnce() -> &'a str,
    ) -> Name {
        let key = key(kind, id);
        self.by_id.get(&key).copied().unwrap_or_else(|| self.learn(key, text()))
    }

    #[cold]
    fn learn(&mut self, key: u64, text: &str) -> Name {
        let name = self.table.intern(text);
        self.by_id.insert(key, name);
        name
    }

    #[inline]
    pub(in crate::save) fn of<I: SavedByName, T>(
        &mut self,
        catalog: &Catalog<I, T>,
        id: I,
    ) -> Name {
        self.remembered(I::MISFIT, id.position() as u32, || catalog.name(id))
    }

    #[inline]
    pub(super) fn of_symbol(&mut self, symbols: &Symbols, symbol: Symbol) -> Name {
        self.remembered(MisfitKind::Name, symbol.0, || symbols.name(symbol))
    }
}

/// Reads one entity into a record, over an earlier one whose memory it reuses.
pub(in crate::save) struct Capture<'a> {
    pub(in crate::save) view: View<'a>,
    pub(in crate::save) row: Row,
    pub(in crate::save) names: &'a mut NameWriter,
    pub(in crate::save) holder: Holder,
    /// Regeneration is taken as it was last stored, and not as of now.
    pub(in crate::save) as_stored: bool,
}

#[inline]
pub(in crate::save) fn refill<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    list.clear();
    list.extend(items);
}

impl Capture<'_> {
    /// Fills a map in name order, so that equal states give equal bytes whatever their histories.
    #[inline]
    pub(super) fn by_name<'n, K: Copy, V>(
        &mut self,
        map: &mut Vec<(Name, V)>,
        pairs: impl Iterator<Item = (K, V)>,
        text: impl Fn(K) -> &'n str,
        name: impl Fn(&mut NameWriter, K) -> Name,
    ) {
        let mut pairs = pairs.peekable();
        if pairs.peek().is_none() {
            return map.clear();
        }
        let mut pairs: smallvec::SmallVec<[_; 4]> = pairs.collect();
        pairs.sort_by_key(|pair| text(pair.0));
        refill(map, pairs.into_iter().map(|(key, value)| (name(self.names, key), value)));
    }

    #[inline]
    pub(super) fn by_definition<I: SavedByName, T, V>(
        &mut self,
        map: &mut Vec<(Name, V)>,
        catalog: &Catalog<I, T>,
        pairs: impl Iterator<Item = (I, V)>,
    ) {
        self.by_name(map, pairs, |id| catalog.name(id), |names, id| names.of(catalog, id));
    }

    /// A snapshot keeps no handle, so there anybody else is `outside`.
    #[inline]
    pub(super) fn party(&self, who: Who, outside: impl FnOnce() -> Party) -> Party {
        match self.holder {
            _ if who.is_nobody() => Party::Nobody,
            _ if who == self.view.state.entities.who(self.row) => Party::Itself,
            Holder::World => Party::Entity(who),
            Holder::Snapshot => outside(),
        }
    }

    #[inline]
    pub(super) fn inputs(
        &mut self,
        map: &mut Map<Name, Number>,
        declared: &[(Input, Number)],
        values: impl Iterator<Item = Number>,
    ) {
        let symbols = &self.view.state.symbols;
        let names = declared.iter().map(|(input, _)| self.names.of_symbol(symbols, input.0));
        refill(map, names.zip(values));
    }
}

/// A table of names that is being read, looked up in the rules once and not for each entity.
pub(in crate::save) struct NameReader<'a> {
    pub(in crate::save) table: &'a Names,
    meanings: Vec<Meanings>,
}

#[derive(Clone, Copy, Default)]
struct Meanings {
    /// The key and place of the definition of each kind that has the name, or had it once.
    ids: [Option<(Key, u16)>; MisfitKind::ALL.len()],
    symbol: Option<Symbol>,
}

impl<'a> NameReader<'a> {
    pub(in crate::save) fn new(table: &'a Names, rules: &Definitions, symbols: &Symbols) -> Self {
        let meanings = |text| Meanings { symbol: symbols.find(text), ..Meanings::default() };
        let mut reader = Self { table, meanings: table.iter().map(meanings).collect() };
        reader.look_up(&rules.attributes);
        reader.look_up(&rules.effects);
        reader.look_up(&rules.abilities);
        reader.look_up(&rules.groups);
        reader.look_up(&rules.templates);
        reader.look_up(&rules.clocks);
        reader
    }

    /// One that finds nothing, for checks that need no rules.
    pub(in crate::save) fn without_rules(table: &'a Names) -> Self {
        Self { table, meanings: Vec::new() }
    }

    fn look_up<I: SavedByName, T>(&mut self, catalog: &Catalog<I, T>) {
        for (text, meanings) in self.table.iter().zip(&mut self.meanings) {
            meanings.ids[I::MISFIT as usize] =
                catalog.find_saved(text).map(|id| (id.key(), id.position() as u16));
        }
    }

    #[inline]
    pub(in crate::save) fn find<I: SavedByName>(&self, name: Name) -> Option<I> {
        let id = self.meanings.get(name.0 as usize)?.ids[I::MISFIT as usize];
        id.map(|(key, place)| I::new(key, place.into()))
    }

    /// The same, but a name that the rules lack is a misfit.
    #[inline]
    pub(in crate::save) fn require<I: SavedByName>(
        &self,
        name: Name,
        misfits: &mut Misfits,
    ) -> Option<I> {
        self.find(name)
            .or_else(|| misfits.reject(I::MISFIT, &self.table[name], MisfitReason::Missing))
    }

    #[inline]
    pub(super) fn symbol(&self, name: Name) -> Option<Symbol> {
        self.meanings.get(name.0 as usize)?.symbol
    }

    #[inline]
    pub(super) fn value_of(&self, symbol: Symbol, saved: &[(Name, Number)]) -> Option<Number> {
        saved.iter().find(|(name, _)| self.symbol(*name) == Some(symbol)).map(|&(_, value)| value)
    }

    /// The saved value of each input, else its default.
    #[inline]
    pub(super) fn inputs(
        &self,
        declared: &[(Input, Number)],
        saved: &[(Name, Number)],
    ) -> impl Iterator<Item = Number> {
        declared
            .iter()
            .map(move |&(input, default)| self.value_of(input.0, saved).unwrap_or(default))
    }
}

/// Puts a record that has been validated and fitted on an entity that has nothing. It cannot fail.
pub(in crate::save) struct Install<'a, 'r> {
    pub(in crate::save) run: &'a mut Run<'r>,
    pub(in crate::save) row: Row,
    pub(in crate::save) names: &'a NameReader<'a>,
}

impl Install<'_, '_> {
    /// A party that a snapshot left outside is `outside`.
    #[inline]
    pub(super) fn who(&self, party: Party, outside: Who) -> Who {
        match party {
            Party::Nobody => Who::NOBODY,
            Party::Itself => self.run.state.entities.who(self.row),
            Party::Entity(who) => who,
            Party::Outside(_) => outside,
        }
    }

    /// The symbol for a dotted name, which may be new to this world.
    #[inline]
    pub(super) fn intern(&mut self, name: Name) -> Symbol {
        let (text, symbols) = (|| &self.names.table[name], &mut self.run.state.symbols);
        let known = self.names.symbol(name).or_else(|| symbols.find(text()));
        known.unwrap_or_else(|| {
            Arc::make_mut(symbols).intern(text()).expect("validation checked the name")
        })
    }
}
