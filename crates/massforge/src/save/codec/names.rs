//! Names by their place in a table, so that a crowd's records hold no text.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::save) struct Name(pub(in crate::save) u32);

#[derive(Clone, Debug, Default)]
pub(in crate::save) struct Names(IndexSet<String, FxBuildHasher>);

impl Names {
    pub(in crate::save) fn intern(&mut self, text: &str) -> Name {
        let known = self.0.get_index_of(text);
        Name(known.unwrap_or_else(|| self.0.insert_full(text.to_owned()).0) as u32)
    }

    pub(in crate::save) fn len(&self) -> usize {
        self.0.len()
    }

    pub(in crate::save) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        Self(texts.into_iter().collect())
    }
}

/// A name that a damaged table lacks is empty, as no definition's and no tag's can be.
impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        self.0.get_index(name.0 as usize).map_or("", String::as_str)
    }
}

/// A record with a table of its own.
#[derive(Clone, Debug, Default)]
pub(in crate::save) struct Named<T> {
    pub(in crate::save) names: Names,
    pub(in crate::save) record: T,
}
