//! From a name to its entities.

use std::sync::Arc;

use indexmap::IndexMap;
use massforge::Entity;
use rustc_hash::FxHashMap;

use crate::scenario::Names;

pub type Crowd = Arc<Vec<Entity>>;

/// What each name is bound to now, in the order that the names were first given.
#[derive(Clone, Debug, Default)]
pub struct Roster(IndexMap<String, Binding>);

#[derive(Clone, Debug)]
struct Binding {
    members: Crowd,
    /// How many times the name had been bound before.
    generation: u64,
}

impl Roster {
    pub(super) fn bind(&mut self, name: &str, members: Vec<Entity>) {
        let generation = self.0.get(name).map_or(0, |former| former.generation + 1);
        self.0.insert(name.to_owned(), Binding { members: Arc::new(members), generation });
    }

    pub(super) fn follow(&mut self, successor: impl Fn(Entity) -> Entity) {
        for binding in self.0.values_mut() {
            Arc::make_mut(&mut binding.members).iter_mut().for_each(|it| *it = successor(*it));
        }
    }

    /// The handle that each member had in an earlier roster, unless its name has been bound anew.
    pub(super) fn handles_in(&self, earlier: &Self) -> FxHashMap<Entity, Entity> {
        let pairs = self.0.values().zip(earlier.0.values());
        let kept = pairs.filter(|(now, then)| now.generation == then.generation);
        kept.flat_map(|(now, then)| now.members.iter().copied().zip(then.members.iter().copied()))
            .collect()
    }

    /// Stale handles included. A name that is not bound has none.
    pub fn members(&self, name: &str) -> &[Entity] {
        self.0.get(name).map_or(&[], |binding| &binding.members)
    }

    pub(super) fn crowd(&self, name: &str) -> Crowd {
        self.0.get(name).map(|binding| Arc::clone(&binding.members)).unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[Entity])> {
        self.0.iter().map(|(name, binding)| (name.as_str(), binding.members.as_slice()))
    }
}

impl Names for Roster {
    fn size(&self, name: &str) -> Option<usize> {
        self.0.get(name).map(|binding| binding.members.len())
    }

    fn first(&self, name: &str) -> Option<Entity> {
        self.members(name).first().copied()
    }

    fn all(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}
