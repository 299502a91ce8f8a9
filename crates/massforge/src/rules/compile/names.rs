//! Resolves the names that a spec uses. `None` from a method means that it has reported a mistake.

use std::sync::Arc;

use super::notes::{SymbolKind, SymbolUse, Usage};
use super::{Compiler, Place};
use crate::diagnostics::{At, Diagnostic, Part, alternatives};
use crate::ids::{AttributeId, DefinitionId, Input, Label, Symbol, Tag};
use crate::number::Number;
use crate::rules::{Catalog, Labels};
use crate::symbols::NameError;

impl Compiler<'_> {
    pub(super) fn find<I: DefinitionId, T>(
        &mut self,
        at: At,
        catalog: &Catalog<I, T>,
        name: &str,
    ) -> Option<I> {
        self.find_at((at, Part::Value), catalog, name)
    }

    pub(super) fn find_at<I: DefinitionId, T>(
        &mut self,
        place: Place,
        catalog: &Catalog<I, T>,
        name: &str,
    ) -> Option<I> {
        self.note_use(place.0, I::KIND, name);
        let found = catalog.lookup(name);
        if found.is_none() {
            self.report.unknown(place, I::KIND, name, catalog.names());
        }
        found
    }

    pub(super) fn note_use(&mut self, at: At, kind: &'static str, name: &str) {
        if let Some(notes) = &mut self.notes {
            notes.definition(at, kind, name);
        }
    }

    /// The definitions in a list that stands for a set, without repeats.
    pub(super) fn find_set<I: DefinitionId + std::hash::Hash + Eq, T>(
        &mut self,
        at: At,
        catalog: &Catalog<I, T>,
        names: &[String],
    ) -> Vec<I> {
        distinct(self.each(at, names, |this, at, name| this.find(at, catalog, name)))
    }

    /// Compiles every element of a list, and keeps those that have no mistake.
    pub(super) fn each<S, T>(
        &mut self,
        at: At,
        specs: &[S],
        mut compile: impl FnMut(&mut Self, At, &S) -> Option<T>,
    ) -> Vec<T> {
        specs
            .iter()
            .enumerate()
            .filter_map(|(index, spec)| compile(self, at.index(index), spec))
            .collect()
    }

    /// An attribute whose base can be written.
    pub(super) fn writable(&mut self, (at, part): Place, name: &str) -> Option<AttributeId> {
        let attributes = &self.rules.attributes;
        let attribute = self.find_at((at, part.clone()), attributes, name)?;
        if attributes[attribute].derived.is_some() {
            let message = format!("`{name}` is derived by a formula, so it cannot be written");
            let error = Diagnostic { part, ..Diagnostic::error(at.path(), message) };
            self.report.add(error.with_help("a lasting effect's modifier can still change it"));
            return None;
        }
        Some(attribute)
    }

    pub(super) fn intern(&mut self, at: At, name: &str) -> Option<Symbol> {
        self.intern_at((at, Part::Value), name)
    }

    /// Copies a shared table only for a name that is really new.
    pub(super) fn intern_at(&mut self, place: Place, name: &str) -> Option<Symbol> {
        let known = self.symbols.find(name);
        match known.map_or_else(|| Arc::make_mut(self.symbols).intern(name), Ok) {
            Ok(symbol) => Some(symbol),
            Err(error) => self.refuse_name(place, error),
        }
    }

    fn noted(
        &mut self,
        (at, part): Place,
        name: &str,
        kind: SymbolKind,
        usage: Usage,
    ) -> Option<Symbol> {
        let symbol = self.intern_at((at, part.clone()), name)?;
        if let Some(notes) = &mut self.notes {
            notes.symbols.push(SymbolUse { symbol, kind, usage, path: at.path(), part });
        }
        Some(symbol)
    }

    pub(super) fn tag(&mut self, place: Place, name: &str, usage: Usage) -> Option<Tag> {
        self.noted(place, name, SymbolKind::Tag, usage).map(Tag)
    }

    pub(super) fn label(&mut self, at: At, name: &str, usage: Usage) -> Option<Label> {
        self.noted((at, Part::Value), name, SymbolKind::Label, usage).map(Label)
    }

    pub(super) fn refuse_name<T>(&mut self, (at, part): Place, error: NameError) -> Option<T> {
        self.report.add(Diagnostic { part, ..Diagnostic::from_name_error(at.path(), &error) });
        None
    }

    /// The tags of a list, repeats included.
    pub(super) fn counted_tags(&mut self, at: At, names: &[String], usage: Usage) -> Vec<Tag> {
        self.each(at, names, |this, at, name| this.tag((at, Part::Value), name, usage))
    }

    pub(super) fn tags(&mut self, at: At, names: &[String], usage: Usage) -> Vec<Tag> {
        distinct(self.counted_tags(at, names, usage))
    }

    pub(super) fn labels(&mut self, at: At, names: &[String], usage: Usage) -> Labels {
        distinct(self.each(at, names, |this, at, name| this.label(at, name, usage))).into()
    }

    pub(super) fn input_slot(
        &mut self,
        place: Place,
        inputs: &[(Input, Number)],
        name: &str,
    ) -> Option<usize> {
        let wanted = self.symbols.find(name).map(Input);
        let slot = inputs.iter().position(|input| Some(input.0) == wanted);
        if slot.is_none() {
            let known = inputs.iter().map(|input| self.symbols.name(input.0.0));
            self.report.unknown(place, "input", name, known);
        }
        slot
    }

    /// The value of a key that the table at `at` must have.
    pub(super) fn needed<'v, T>(
        &mut self,
        at: At,
        key: &str,
        value: &'v Option<T>,
    ) -> Option<&'v T> {
        if value.is_none() {
            self.report.key_error(at, format!("`{key}` is missing"));
        }
        value.as_ref()
    }

    /// The one choice that the table at `at` makes among keys that exclude each other.
    pub(super) fn one_of<'k, T>(
        &mut self,
        at: At,
        choices: impl IntoIterator<Item = (&'k str, Option<T>)>,
    ) -> Option<(&'k str, T)> {
        let (keys, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
        let mut given = keys.iter().zip(values).filter_map(|(&key, value)| Some((key, value?)));
        let Some(first) = given.next() else {
            self.report
                .key_error(at, format!("one of {} is needed", alternatives(keys.iter().copied())));
            return None;
        };
        if let Some((second, _)) = given.next() {
            self.report
                .key_error(at, format!("`{}` and `{second}` cannot be used together", first.0));
            return None;
        }
        Some(first)
    }
}

fn distinct<T: std::hash::Hash + Eq>(items: Vec<T>) -> Vec<T> {
    indexmap::IndexSet::<T>::from_iter(items).into_iter().collect()
}
