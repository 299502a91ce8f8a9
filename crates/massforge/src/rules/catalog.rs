//! The definitions of one kind, by ID and by name.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::ids::DefinitionId;
use crate::symbols::NameError;

/// IDs follow the order of the main file, then of its includes.
#[derive(Clone, Debug)]
pub(crate) struct Catalog<I, T> {
    definitions: Vec<T>,
    names: Vec<Box<str>>,
    by_name: FxHashMap<Box<str>, usize>,
    /// The names in `renamed_from`, which only saves may use.
    by_former_name: FxHashMap<Box<str>, usize>,
    id: PhantomData<I>,
}

impl<I, T> Default for Catalog<I, T> {
    fn default() -> Self {
        Self {
            definitions: Vec::new(),
            names: Vec::new(),
            by_name: FxHashMap::default(),
            by_former_name: FxHashMap::default(),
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
        I::at(position)
    }

    /// The same names for other definitions, which come in ID order.
    pub(crate) fn with_definitions(&self, definitions: impl Iterator<Item = T>) -> Self {
        Self {
            definitions: definitions.collect(),
            names: self.names.clone(),
            by_name: self.by_name.clone(),
            by_former_name: self.by_former_name.clone(),
            id: PhantomData,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.definitions.len()
    }

    pub(crate) fn get(&self, id: I) -> Option<&T> {
        self.definitions.get(id.position())
    }

    pub(crate) fn contains(&self, id: I) -> bool {
        id.position() < self.len()
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = I> + Clone + use<I, T> {
        (0..self.len()).map(I::at)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(&self.definitions)
    }

    /// The name, or an empty one for an ID of other rules.
    pub(crate) fn name(&self, id: I) -> &str {
        self.names.get(id.position()).map_or("", |name| name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    pub(crate) fn lookup(&self, name: &str) -> Option<I> {
        self.by_name.get(name).map(|&position| I::at(position))
    }

    pub(crate) fn find(&self, name: &str) -> Result<I, NameError> {
        self.lookup(name).ok_or_else(|| NameError::unknown(I::KIND, name, self.names()))
    }

    /// The definition that a save means by a name, which may be a former one.
    pub(crate) fn find_saved(&self, name: &str) -> Option<I> {
        self.by_name.get(name).or_else(|| self.by_former_name.get(name)).map(|&at| I::at(at))
    }
}

impl<I: DefinitionId, T> Index<I> for Catalog<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.definitions[id.position()]
    }
}

impl<I: DefinitionId, T> IndexMut<I> for Catalog<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.definitions[id.position()]
    }
}
