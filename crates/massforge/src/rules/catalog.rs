//! The definitions of one kind, by ID and by name.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::ids::{DefinitionId, Key, Place};
use crate::symbols::{IdClash, NameError};

/// Places follow the order of the main file, then of its includes.
#[derive(Clone, Debug)]
pub(crate) struct Catalog<I, T> {
    definitions: Vec<T>,
    /// Each comes from its definition's first former name, if it has one, so that a rename keeps it.
    keys: Vec<Key>,
    names: Vec<Box<str>>,
    by_name: FxHashMap<Box<str>, usize>,
    /// The names in `renamed_from`, which only saves may use.
    by_former_name: FxHashMap<Box<str>, usize>,
    /// The keys of present and former names.
    by_key: FxHashMap<Key, usize>,
    /// The keys that reloads have brought, of former names that `renamed_from` no longer lists.
    inherited: Arc<RwLock<FxHashMap<Key, usize>>>,
    id: PhantomData<I>,
}

impl<I, T> Default for Catalog<I, T> {
    fn default() -> Self {
        Self {
            definitions: Vec::new(),
            keys: Vec::new(),
            names: Vec::new(),
            by_name: FxHashMap::default(),
            by_former_name: FxHashMap::default(),
            by_key: FxHashMap::default(),
            inherited: Arc::default(),
            id: PhantomData,
        }
    }
}

impl<I: DefinitionId, T> Catalog<I, T> {
    /// Adds a definition whose name the caller has found to be new.
    pub(crate) fn push(&mut self, name: &str, former_names: &[String], definition: T) -> I {
        let position = self.definitions.len();
        self.definitions.push(definition);
        self.names.push(name.into());
        self.by_name.insert(name.into(), position);
        self.by_former_name
            .extend(former_names.iter().map(|name| (name.as_str().into(), position)));
        let oldest = former_names.first().map_or(name, String::as_str);
        let key = self.claim_key(oldest, position);
        self.keys.push(key);
        let later = former_names.iter().map(String::as_str).chain([name]);
        later.filter(|&name| name != oldest).for_each(|name| _ = self.claim_key(name, position));
        self.id_at(position)
    }

    fn claim_key(&mut self, name: &str, position: usize) -> Key {
        let key = Key::of(name, |key| self.by_key.contains_key(&key));
        self.by_key.insert(key, position);
        key
    }

    /// The same names for other definitions, which come in the same order.
    pub(crate) fn with_definitions(&self, definitions: impl Iterator<Item = T>) -> Self {
        Self {
            definitions: definitions.collect(),
            keys: self.keys.clone(),
            names: self.names.clone(),
            by_name: self.by_name.clone(),
            by_former_name: self.by_former_name.clone(),
            by_key: self.by_key.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.definitions.len()
    }

    #[inline]
    pub(crate) fn id_at(&self, position: usize) -> I {
        I::new(self.keys[position], position)
    }

    #[inline]
    pub(crate) fn id(&self, place: Place<I>) -> I {
        self.id_at(place.index())
    }

    /// Whether gameplay may index by the ID. One of other rules may have to be [followed](Self::follow).
    #[inline]
    pub(crate) fn contains(&self, id: I) -> bool {
        self.keys.get(id.position()) == Some(&id.key())
    }

    /// The definition, if the catalog [`contains`](Self::contains) the ID.
    #[inline]
    pub(crate) fn get(&self, id: I) -> Option<&T> {
        self.definitions.get(id.position()).filter(|_| self.contains(id))
    }

    /// These rules' ID for a host's, which any rules may have given.
    #[inline]
    pub(crate) fn follow(&self, id: I) -> Option<I> {
        if self.contains(id) { Some(id) } else { self.with_key(id.key()) }
    }

    /// The definition behind a host's ID.
    pub(crate) fn followed(&self, id: I) -> Option<&T> {
        self.follow(id).map(|id| &self[id])
    }

    #[inline(never)]
    pub(crate) fn with_key(&self, key: Key) -> Option<I> {
        let inherited =
            || self.inherited.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        self.by_key.get(&key).copied().or_else(inherited).map(|position| self.id_at(position))
    }

    /// Makes each ID that `earlier` knows lead to the definition that a save would find here.
    pub(crate) fn succeed(&self, earlier: &Self) -> Result<(), IdClash> {
        for old in earlier.ids() {
            let Some(new) = self.by_key.get(&old.key()).map(|&at| self.id_at(at)) else { continue };
            let (old_name, new_name) = (earlier.name(old), self.name(new));
            // A rollback or an undone edit leads from a new name to the old one.
            let heir = self.find_saved(old_name).map(I::position);
            let is_undone =
                || earlier.find_saved(new_name).map(I::position) == Some(old.position());
            if heir.map_or_else(|| !is_undone(), |heir| heir != new.position()) {
                return Err(IdClash { kind: I::KIND, old: old_name.into(), new: new_name.into() });
            }
        }
        let inherited = earlier.inherited.read().unwrap_or_else(PoisonError::into_inner).clone();
        let lost = earlier.by_key.iter().chain(&inherited);
        let lost = lost.filter(|(key, _)| !self.by_key.contains_key(key));
        let heirs = lost.filter_map(|(&key, &position)| {
            let by_key = || self.by_key.get(&earlier.keys[position]).copied();
            Some((key, self.find_saved(&earlier.names[position]).map(I::position).or_else(by_key)?))
        });
        self.inherited.write().unwrap_or_else(PoisonError::into_inner).extend(heirs);
        Ok(())
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = I> + Clone {
        self.keys.iter().enumerate().map(|(position, &key)| I::new(key, position))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(&self.definitions)
    }

    /// The name, or an empty one for an ID whose definition these rules lack.
    pub(crate) fn name(&self, id: I) -> &str {
        self.follow(id).map_or("", |id| &self.names[id.position()])
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    pub(crate) fn lookup(&self, name: &str) -> Option<I> {
        self.by_name.get(name).map(|&position| self.id_at(position))
    }

    pub(crate) fn find(&self, name: &str) -> Result<I, NameError> {
        self.lookup(name).ok_or_else(|| NameError::unknown(I::KIND, name, self.names()))
    }

    /// The definition that a save means by a name, which may be a former one.
    pub(crate) fn find_saved(&self, name: &str) -> Option<I> {
        self.by_name.get(name).or_else(|| self.by_former_name.get(name)).map(|&at| self.id_at(at))
    }
}

impl<I: DefinitionId, T> Index<I> for Catalog<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        debug_assert!(self.contains(id), "a host's ID must be followed first");
        &self.definitions[id.position()]
    }
}

impl<I: DefinitionId, T> Index<Place<I>> for Catalog<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, place: Place<I>) -> &T {
        &self.definitions[place.index()]
    }
}

impl<I: DefinitionId, T> IndexMut<I> for Catalog<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.definitions[id.position()]
    }
}
