//! The table of dotted names that need no declaration.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ids::{Key, Symbol};

/// The longest name, in bytes.
pub(crate) const MAX_NAME_LENGTH: usize = 256;

/// The most names in one table, which leaves most keys free.
const MAX_NAMES: usize = 1 << 24;

/// Why a name did not resolve.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// The rules have nothing of that name.
    #[error("unknown {kind} `{name}`{}", did_you_mean(suggestion.as_deref()))]
    #[non_exhaustive]
    Unknown {
        /// What was looked for, such as "effect".
        kind: &'static str,
        /// The name as it was given.
        name: String,
        /// A similar name that does exist.
        suggestion: Option<String>,
    },
    /// The text cannot be a dotted name.
    #[error(
        "`{name}` is not a valid name: it needs 1 to {MAX_NAME_LENGTH} bytes, \
         with no control character and no empty part between dots"
    )]
    #[non_exhaustive]
    Malformed {
        /// The name as it was given.
        name: String,
    },
    /// A world holds as many names as it can.
    #[error("there is no room for the name `{name}`: a world holds at most {MAX_NAMES}")]
    #[non_exhaustive]
    TooMany {
        /// The name as it was given.
        name: String,
    },
}

/// Under other rules, what stood for one name would stand for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IdClash {
    pub(crate) kind: &'static str,
    pub(crate) old: String,
    pub(crate) new: String,
}

fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

impl NameError {
    /// The error for an unknown name, suggesting the nearest of the known ones if any is near.
    pub fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let suggestion = nearest(name, known).map(str::to_owned);
        Self::Unknown { kind, name: name.to_owned(), suggestion }
    }
}

/// The known name that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_NAME_LENGTH {
        return None;
    }
    let lowered = name.to_lowercase();
    let tolerance = name.len().div_ceil(3);
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, candidate)| (distance, !candidate.starts_with(name), candidate))
        .map(|(_, candidate)| candidate)
}

#[derive(Clone, Debug)]
struct Entry {
    name: Box<str>,
    parent: Option<Symbol>,
    /// Stands for the name in the state hash, where the order of interning must not show.
    digest: u64,
}

/// Interned names and their parents. It only grows, so a symbol stays good.
#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    /// In the order of interning, so each after its parent.
    entries: IndexMap<Symbol, Entry, FxBuildHasher>,
    by_name: FxHashMap<Box<str>, Symbol>,
}

impl Symbols {
    pub(crate) fn find(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    /// Checks that the text can be a dotted name.
    pub(crate) fn check(name: &str) -> Result<(), NameError> {
        if name.len() > MAX_NAME_LENGTH
            || name.split('.').any(str::is_empty)
            || name.chars().any(char::is_control)
        {
            return Err(NameError::Malformed { name: name.to_owned() });
        }
        Ok(())
    }

    /// Whether every symbol of `earlier` means the same here.
    pub(crate) fn extends(&self, earlier: &Self) -> bool {
        let mut shared = self.entries.values().zip(earlier.entries.values());
        self.entries.len() >= earlier.entries.len()
            && shared.all(|(one, other)| one.digest == other.digest)
    }

    /// The symbol for a name, adding it and its parents if they are new.
    pub(crate) fn intern(&mut self, name: &str) -> Result<Symbol, NameError> {
        if let Some(symbol) = self.find(name) {
            return Ok(symbol);
        }
        Self::check(name)?;
        let parent = name.rsplit_once('.').map(|(parent, _)| self.intern(parent)).transpose()?;
        if self.entries.len() >= MAX_NAMES {
            return Err(NameError::TooMany { name: name.to_owned() });
        }
        let symbol = Symbol(Key::of(name, |key| self.contains(Symbol(key.0.get()))).0.get());
        let digest = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        self.insert(symbol, Entry { name: name.into(), parent, digest });
        Ok(symbol)
    }

    fn insert(&mut self, symbol: Symbol, entry: Entry) {
        self.by_name.insert(entry.name.clone(), symbol);
        self.entries.insert(symbol, entry);
    }

    /// This table, followed by the names that only `earlier` has, so that all its symbols stay good.
    pub(crate) fn with_those_of(self: &Arc<Self>, earlier: &Self) -> Result<Arc<Self>, IdClash> {
        let mut all = Arc::clone(self);
        for (&symbol, entry) in &earlier.entries {
            let clash =
                |old: &str, new: &str| IdClash { kind: "name", old: old.into(), new: new.into() };
            match (all.entry(symbol), all.find(&entry.name)) {
                (Some(holder), _) if holder.name == entry.name => {}
                (Some(holder), _) => return Err(clash(&entry.name, &holder.name)),
                (None, None) => Arc::make_mut(&mut all).insert(symbol, entry.clone()),
                // The key that it has here was another name's.
                (None, Some(other)) => return Err(clash(earlier.name(other), &entry.name)),
            }
        }
        Ok(all)
    }

    /// The place of a symbol in the order of interning.
    pub(crate) fn position(&self, symbol: Symbol) -> Option<usize> {
        self.entries.get_index_of(&symbol)
    }

    /// The reverse of [`position`](Self::position).
    pub(crate) fn at(&self, position: usize) -> Symbol {
        self.entries.keys()[position]
    }

    /// Every symbol, in the order of interning.
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = Symbol> {
        self.entries.keys().copied()
    }

    fn entry(&self, symbol: Symbol) -> Option<&Entry> {
        self.entries.get(&symbol)
    }

    pub(crate) fn contains(&self, symbol: Symbol) -> bool {
        self.entry(symbol).is_some()
    }

    /// The name, or an empty one for a symbol of another table.
    pub(crate) fn name(&self, symbol: Symbol) -> &str {
        self.entry(symbol).map_or("", |entry| &entry.name)
    }

    pub(crate) fn digest(&self, symbol: Symbol) -> u64 {
        self.entry(symbol).map_or(0, |entry| entry.digest)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.values().map(|entry| &*entry.name)
    }

    /// The symbol, then each of its parents.
    pub(crate) fn lineage(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> {
        std::iter::successors(Some(symbol), |&child| self.entry(child)?.parent)
    }

    /// Whether `symbol` is `ancestor` or lies under it.
    #[inline]
    pub(crate) fn is_under(&self, symbol: Symbol, ancestor: Symbol) -> bool {
        symbol == ancestor || self.lineage(symbol).any(|step| step == ancestor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_counts_towards_its_parents_only() {
        let mut symbols = Symbols::default();
        let [deep, stun, state] =
            ["state.stunned.deep", "state.stun", "state"].map(|name| symbols.intern(name).unwrap());
        assert!(symbols.is_under(deep, state) && symbols.is_under(deep, deep));
        assert!(!symbols.is_under(state, deep) && !symbols.is_under(deep, stun));
    }

    #[test]
    fn malformed_names_add_nothing() {
        let mut symbols = Symbols::default();
        for name in ["", "a.", ".a", "a..b", "a.\u{1b}", &"x".repeat(300)] {
            assert!(matches!(symbols.intern(name), Err(NameError::Malformed { .. })), "{name}");
        }
        assert_eq!(symbols.names().count(), 0);
    }

    #[test]
    fn only_near_names_are_suggested() {
        let known = ["duration", "period"];
        assert_eq!(nearest("durration", known), Some("duration"));
        assert_eq!(nearest("colour", known), None);
        assert_eq!(nearest("link", ["kind", "linked"]), Some("linked"));
    }
}
