//! The labels of a hit or a heal, in a form that a `Copy` message can hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use massforge::Label;

/// What a hit or a heal is labelled, hooks' additions included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels(Option<&'static Vec<String>>);

impl Labels {
    /// Whether one of them is this label, or is under it as `spell.fire` is under `spell`.
    pub fn contains(self, label: &str) -> bool {
        let is_whole = |rest: &str| rest.is_empty() || rest.starts_with('.');
        self.iter().any(|own| own.strip_prefix(label).is_some_and(is_whole))
    }

    /// Their names.
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.into_iter().flatten().map(String::as_str)
    }
}

/// Each combination that a game has used is kept, once, until the process ends.
static COMBINATIONS: Mutex<BTreeSet<&'static Vec<String>>> = Mutex::new(BTreeSet::new());

#[derive(Default)]
pub(crate) struct KnownLabels(HashMap<Box<[Label]>, Labels>);

impl KnownLabels {
    #[inline]
    pub(crate) fn get(&mut self, labels: &[Label], engine: &massforge::World) -> Labels {
        if labels.is_empty() { Labels::default() } else { self.look_up(labels, engine) }
    }

    fn look_up(&mut self, labels: &[Label], engine: &massforge::World) -> Labels {
        if let Some(&known) = self.0.get(labels) {
            return known;
        }
        let names: Vec<_> = labels.iter().map(|&label| engine.name(label).to_owned()).collect();
        let mut kept = COMBINATIONS.lock().unwrap_or_else(PoisonError::into_inner);
        let names = kept.get(&names).copied().unwrap_or_else(|| Box::leak(Box::new(names)));
        kept.insert(names);
        *self.0.entry(labels.into()).or_insert(Labels(Some(names)))
    }
}
