//! A step as a flat list of named terms, which is how a save holds it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Catalog, Definitions, Verb};
use crate::formula::Formula;
use crate::handles::{Entity, ItemKey};
use crate::ids::{DefinitionId, Symbol};
use crate::symbols::Symbols;

/// One leaf of a step, with names in place of IDs.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Name(String),
    Formula(Formula),
    Entity(Option<Entity>),
    Item(ItemKey),
    /// The length of a list, a local's slot, or 1 for a flag.
    Count(u32),
}

/// Why terms do not make a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Unreadable {
    /// The rules have no definition of this name, nor of this former name. `kind` is its ID's `KIND`.
    Missing { kind: &'static str, name: String },
    /// The text cannot be a dotted name.
    BadName(String),
    /// The term at this path is absent, unknown or of the wrong sort.
    Malformed(String),
}

/// The path of the outermost step. Its term is the verb.
const ROOT: &str = "action";

/// It bounds the nesting that terms can ask for, well above what rules allow.
const LONGEST_PATH: usize = 1024;

pub(super) struct TermWriter<'a> {
    pub(super) rules: &'a Definitions,
    pub(super) symbols: &'a Symbols,
    path: String,
    terms: Vec<(String, Term)>,
}

impl TermWriter<'_> {
    pub(super) fn term(&mut self, term: Term) {
        self.terms.push((self.path.clone(), term));
    }

    pub(super) fn name(&mut self, name: &str) {
        self.term(Term::Name(name.to_owned()));
    }

    pub(super) fn under(&mut self, key: &str, write: impl FnOnce(&mut Self)) {
        let outer = self.path.len();
        self.path.extend([".", key]);
        write(self);
        self.path.truncate(outer);
    }
}

pub(super) struct TermReader<'a> {
    pub(super) rules: &'a Definitions,
    symbols: &'a mut Arc<Symbols>,
    path: String,
    /// Those not yet read.
    pub(super) terms: FxHashMap<String, Term>,
    /// The verb that was read last.
    pub(super) verb: Verb,
}

impl TermReader<'_> {
    pub(super) fn malformed(&self) -> Unreadable {
        Unreadable::Malformed(self.path.clone())
    }

    pub(super) fn is_present(&self) -> bool {
        self.terms.contains_key(&self.path)
    }

    pub(super) fn take(&mut self) -> Option<Term> {
        self.terms.remove(&self.path)
    }

    pub(super) fn name(&mut self) -> Result<String, Unreadable> {
        match self.take() {
            Some(Term::Name(name)) => Ok(name),
            _ => Err(self.malformed()),
        }
    }

    pub(super) fn count(&mut self) -> Result<u32, Unreadable> {
        match self.take() {
            Some(Term::Count(count)) => Ok(count),
            _ => Err(self.malformed()),
        }
    }

    pub(super) fn symbol(&mut self) -> Result<Symbol, Unreadable> {
        let name = self.name()?;
        let known = self.symbols.find(&name);
        let symbol = known.or_else(|| Arc::make_mut(self.symbols).intern(&name).ok());
        symbol.ok_or(Unreadable::BadName(name))
    }

    pub(super) fn definition<I: DefinitionId, T>(
        &mut self,
        catalog: &Catalog<I, T>,
    ) -> Result<I, Unreadable> {
        let name = self.name()?;
        catalog.find_saved(&name).ok_or(Unreadable::Missing { kind: I::KIND, name })
    }

    pub(super) fn keyword<T>(
        &mut self,
        known: impl IntoIterator<Item = (&'static str, T)>,
    ) -> Result<T, Unreadable> {
        let name = self.name()?;
        let found = known.into_iter().find(|known| known.0 == name);
        found.map(|known| known.1).ok_or_else(|| self.malformed())
    }

    pub(super) fn under<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self) -> Result<T, Unreadable>,
    ) -> Result<T, Unreadable> {
        let outer = self.path.len();
        self.path.extend([".", key]);
        if self.path.len() > LONGEST_PATH {
            return Err(self.malformed());
        }
        let operand = read(self)?;
        self.path.truncate(outer);
        Ok(operand)
    }
}

/// The terms that `write` gives, in its order.
pub(super) fn write_all(
    rules: &Definitions,
    symbols: &Symbols,
    write: impl FnOnce(&mut TermWriter),
) -> Vec<(String, Term)> {
    let mut writer = TermWriter { rules, symbols, path: ROOT.into(), terms: Vec::new() };
    write(&mut writer);
    writer.terms
}

/// What `read` makes of the terms, if it leaves none over.
pub(super) fn read_all<T>(
    terms: impl IntoIterator<Item = (String, Term)>,
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    read: impl FnOnce(&mut TermReader) -> Result<T, Unreadable>,
) -> Result<T, Unreadable> {
    let terms = terms.into_iter().collect();
    let mut reader = TermReader { rules, symbols, path: ROOT.into(), terms, verb: Verb::Add };
    let whole = read(&mut reader)?;
    reader.terms.into_keys().min().map_or(Ok(whole), |path| Err(Unreadable::Malformed(path)))
}
