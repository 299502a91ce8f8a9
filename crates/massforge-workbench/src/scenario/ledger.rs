//! A map that remembers its changes, so that checking a loop costs only what the loop changes.

use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Ledger<V> {
    entries: BTreeMap<String, V>,
    /// Each name that was given a value, and what it had before.
    history: Vec<(String, Option<V>)>,
}

/// A point in a ledger's history.
#[derive(Clone, Copy)]
pub(super) struct Bookmark(usize);

impl<V: PartialEq> Ledger<V> {
    pub(super) fn new(entries: BTreeMap<String, V>) -> Self {
        Self { entries, history: Vec::new() }
    }

    pub(super) fn get(&self, name: &str) -> Option<&V> {
        self.entries.get(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(super) fn insert(&mut self, name: &str, value: V) {
        if self.get(name) != Some(&value) {
            let former = self.entries.insert(name.to_owned(), value);
            self.history.push((name.to_owned(), former));
        }
    }

    pub(super) fn bookmark(&self) -> Bookmark {
        Bookmark(self.history.len())
    }

    /// A value that has changed and changed back does not count.
    pub(super) fn differs_from(&self, Bookmark(start): Bookmark) -> bool {
        let mut seen = BTreeSet::new();
        let mut changes = self.history[start..].iter();
        changes.any(|(name, former)| seen.insert(name) && self.get(name) != former.as_ref())
    }

    pub(super) fn return_to(&mut self, Bookmark(start): Bookmark) {
        for (name, former) in self.history.drain(start..).rev() {
            match former {
                Some(value) => self.entries.insert(name, value),
                None => self.entries.remove(&name),
            };
        }
    }
}
