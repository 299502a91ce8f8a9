//! From a name to its entities.

use std::sync::Arc;

use indexmap::IndexMap;
use massforge::Entity;

use crate::scenario::Names;

pub type Crowd = Arc<Vec<Entity>>;

/// What each name is bound to now, in the order that the names were first given.
#[derive(Clone, Debug, Default)]
pub struct Roster(IndexMap<String, Crowd>);

impl Roster {
    pub(super) fn bind(&mut self, name: &str, members: Vec<Entity>) {
        self.0.insert(name.to_owned(), Arc::new(members));
    }

    /// Stale handles included. A name that is not bound has none.
    pub fn members(&self, name: &str) -> &[Entity] {
        self.0.get(name).map_or(&[], |members| members)
    }

    pub(super) fn crowd(&self, name: &str) -> Crowd {
        self.0.get(name).cloned().unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[Entity])> {
        self.0.iter().map(|(name, members)| (name.as_str(), members.as_slice()))
    }
}

impl Names for Roster {
    fn size(&self, name: &str) -> Option<usize> {
        self.0.get(name).map(|members| members.len())
    }

    fn first(&self, name: &str) -> Option<Entity> {
        self.members(name).first().copied()
    }

    fn all(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}
