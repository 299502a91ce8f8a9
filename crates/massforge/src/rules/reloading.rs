//! Bringing what a host made under earlier rules to the present ones.

use std::sync::{Arc, PoisonError};

use super::{Catalog, Definitions, compile_stored_formula};
use crate::formula::{Binding, Formula, Scope};
use crate::handles::Entity;
use crate::ids::{DefinitionId, Key};
use crate::number::Number;
use crate::symbols::{IdClash, NameError, Symbols};

impl Definitions {
    /// Makes every ID of `earlier` keep its meaning under these rules, or else have none.
    pub(crate) fn succeed(&self, earlier: &Self) -> Result<(), IdClash> {
        self.attributes.succeed(&earlier.attributes)?;
        self.effects.succeed(&earlier.effects)?;
        self.abilities.succeed(&earlier.abilities)?;
        self.groups.succeed(&earlier.groups)?;
        self.templates.succeed(&earlier.templates)?;
        self.clocks.succeed(&earlier.clocks)?;
        self.damage_kinds.succeed(&earlier.damage_kinds)?;
        self.events.succeed(&earlier.events)?;
        self.host_functions.succeed(&earlier.host_functions)?;
        self.host_actions.succeed(&earlier.host_actions)
    }

    /// The keys of all that a formula can name.
    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        (self.attributes.ids().map(DefinitionId::key))
            .chain(self.effects.ids().map(DefinitionId::key))
            .chain(self.abilities.ids().map(DefinitionId::key))
            .chain(self.groups.ids().map(DefinitionId::key))
            .chain(self.templates.ids().map(DefinitionId::key))
    }

    /// What the definitions that were once called `word` are called now.
    pub(crate) fn successors(&self, word: &str) -> impl Iterator<Item = &str> {
        fn renamed<'a, I: DefinitionId, T>(all: &'a Catalog<I, T>, word: &str) -> Option<&'a str> {
            all.find_saved(word).map(|id| all.name(id)).filter(|name| *name != word)
        }
        let Self { attributes, effects, abilities, groups, templates, .. } = self;
        [
            renamed(attributes, word),
            renamed(effects, word),
            renamed(abilities, word),
            renamed(groups, word),
            renamed(templates, word),
        ]
        .into_iter()
        .flatten()
    }
}

/// A formula's words, and single characters of everything else.
pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let piece;
        (piece, text) = text.split_at(word.max(first.len_utf8()));
        Some(piece)
    })
}

/// Gives the answers that the host gave when a formula was first compiled, in the same order.
struct Replay<'a>(&'a [Binding]);

impl Scope for Replay<'_> {
    fn entity(&mut self, asked: &str) -> Result<Option<Entity>, NameError> {
        match self.0 {
            [Binding::Entity { name, entity }, rest @ ..] if **name == *asked => {
                self.0 = rest;
                Ok(*entity)
            }
            _ => ().entity(asked),
        }
    }

    fn value(&mut self, asked: &str, given: &[&str]) -> Option<Result<Number, NameError>> {
        match self.0 {
            // An argument may be an attribute that has been renamed since.
            [Binding::Value { name, arguments, value }, rest @ ..]
                if **name == *asked && arguments.len() == given.len() =>
            {
                self.0 = rest;
                Some(Ok(*value))
            }
            _ => None,
        }
    }
}

/// Compiles a host's formula again, following `renamed_from` if it needs that.
pub(crate) fn recompile(
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    text: &str,
    bindings: &[Binding],
) -> Option<Formula> {
    let mut compile =
        |text: &str| compile_stored_formula(rules, symbols, text, &mut Replay(bindings)).ok();
    let present = |piece| rules.successors(piece).next().unwrap_or(piece);
    compile(text).or_else(|| compile(&pieces(text).map(present).collect::<String>()))
}

impl Formula {
    /// Whether it runs as it is under these rules.
    #[inline]
    pub(crate) fn suits(&self, rules: &Definitions) -> bool {
        self.program().is_none_or(|program| program.fingerprint == rules.fingerprint)
    }

    /// A host's formula as these rules compile it, unless they lack something that it names.
    pub(crate) fn followed(&self, rules: &Definitions, symbols: &Arc<Symbols>) -> Option<Self> {
        let Some(program) = self.program().filter(|_| !self.suits(rules)) else {
            return Some(self.clone());
        };
        let mut latest = program.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if !latest.as_ref().is_some_and(|latest| latest.suits(rules)) {
            // The latest text has the latest names, and the first serves after a rollback.
            let sources = latest.iter().filter_map(Self::program).chain([program]);
            let symbols = &mut Arc::clone(symbols);
            let mut compiled = sources.map(|it| recompile(rules, symbols, &it.text, &it.bindings));
            let formula = compiled.find_map(|formula| formula)?;
            drop(compiled);
            // A constant suits any rules, though it may have been folded from a curve of these.
            if formula.as_constant().is_some() {
                return Some(formula);
            }
            *latest = Some(formula);
        }
        latest.clone()
    }
}
