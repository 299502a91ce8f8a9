//! What the names in a record stand for.

use super::MisfitKind;
use super::misfit::SavedByName;
use crate::rules::{Catalog, Definitions};

pub(crate) trait Lexicon: Copy {
    type Name;

    /// Empty for a name that the table lacks, which no definition and no tag can have.
    fn text<'a>(&'a self, name: &'a Self::Name) -> &'a str;

    /// The definition that has the name, or had it once.
    fn find<I: SavedByName, T>(&self, catalog: &Catalog<I, T>, name: &Self::Name) -> Option<I> {
        catalog.find_saved(self.text(name))
    }
}

/// For records that hold their names themselves.
#[derive(Clone, Copy)]
pub(crate) struct Spelled;

impl Lexicon for Spelled {
    type Name = String;

    fn text<'a>(&'a self, name: &'a String) -> &'a str {
        name
    }
}

impl Lexicon for &[String] {
    type Name = u32;

    #[inline]
    fn text<'a>(&'a self, name: &'a u32) -> &'a str {
        self.get(*name as usize).map_or("", String::as_str)
    }
}

/// A world save's table of names, looked up in the rules once and not for each entity.
pub(crate) struct Resolved<'a> {
    texts: &'a [String],
    places: Vec<[Option<u16>; MisfitKind::ALL.len()]>,
}

impl<'a> Resolved<'a> {
    pub(crate) fn new(texts: &'a [String], rules: &Definitions) -> Self {
        let mut resolved = Self { texts, places: vec![Default::default(); texts.len()] };
        resolved.look_up(&rules.attributes);
        resolved.look_up(&rules.effects);
        resolved.look_up(&rules.abilities);
        resolved.look_up(&rules.groups);
        resolved.look_up(&rules.templates);
        resolved
    }

    fn look_up<I: SavedByName, T>(&mut self, catalog: &Catalog<I, T>) {
        for (text, places) in self.texts.iter().zip(&mut self.places) {
            places[I::MISFIT as usize] = catalog.find_saved(text).map(|id| id.position() as u16);
        }
    }
}

impl Lexicon for &Resolved<'_> {
    type Name = u32;

    #[inline]
    fn text<'a>(&'a self, name: &'a u32) -> &'a str {
        self.texts.text(name)
    }

    #[inline]
    fn find<I: SavedByName, T>(&self, catalog: &Catalog<I, T>, name: &u32) -> Option<I> {
        let known = self.places.get(*name as usize).and_then(|places| places[I::MISFIT as usize]);
        known.map(|place| I::at(place.into())).or_else(|| catalog.find_saved(self.text(name)))
    }
}
