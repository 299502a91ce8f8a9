//! Scenarios: read and checked once, then played any number of times.

mod bars;
mod check;
mod edition;
mod mistakes;
mod read;
mod schema;
mod scope;
mod step;

use std::fmt;
use std::sync::Arc;

use massforge::spec::Value;
use massforge::{Diagnostic, Document, KeyPath, Rules, RulesError};

use check::Counted;
pub use check::Sizes;
pub use edition::Edition;
use mistakes::Mistakes;
pub use read::Loader;
pub use schema::schema;
pub use scope::{Names, Query, StepScope};
pub use step::{
    ActStep, Answer, ExpectStep, FightStep, Op, Pace, Patch, RestoreStep, SaveAttributesStep,
    SaveStep, SpawnStep, Step, SummonsStep, TimeStep, UseStep, area_name,
};

use crate::error::Error;

/// A scenario with no mistake in it, and its rules.
#[derive(Debug)]
pub struct Scenario {
    pub document: Document,
    pub rules: Rules,
    /// That of the document, which holds until a `travel` names another.
    pub edition: Arc<Edition>,
    pub seed: u64,
    pub host_owns_entities: bool,
    pub steps: Vec<Step>,
    pub counted: Counted,
    /// Those that are bound before the first step.
    names: Sizes,
}

/// A formula that can be read at the end of a play.
#[derive(Clone, Debug)]
pub struct Probe(pub Value);

impl Scenario {
    /// Reads and checks a document's `[scenario]`. `names` are those that are bound before its first step.
    ///
    /// # Errors
    /// Every mistake in the rules, the scenario and the rules that it travels to.
    pub fn new(document: Document, names: Sizes, load: &Loader) -> Result<Self, RulesError> {
        let mut mistakes = Mistakes::default();
        let edition = Arc::new(Edition::compile(&document, &mut mistakes));
        Self::read(document, edition, names, load, mistakes)
    }

    /// A document's `[scenario]`, under the rules of another.
    ///
    /// # Errors
    /// Every mistake in the scenario.
    pub fn under(
        edition: Arc<Edition>,
        document: Document,
        load: &Loader,
    ) -> Result<Self, RulesError> {
        Self::read(document, edition, Sizes::default(), load, Mistakes::default())
    }

    fn read(
        document: Document,
        edition: Arc<Edition>,
        names: Sizes,
        load: &Loader,
        mut mistakes: Mistakes,
    ) -> Result<Self, RulesError> {
        let (header, steps) = read::scenario(&document, load, &mut mistakes);
        let counted = check::scenario(&document, &steps, &edition, &names, None, &mut mistakes);
        let read::Header { seed, host_owns_entities } = header;
        match edition.rules.clone() {
            Some(rules) if mistakes.found.is_empty() => Ok(Self {
                document,
                rules,
                edition,
                seed,
                host_owns_entities,
                steps,
                counted,
                names,
            }),
            _ => Err(document.locate_all(mistakes.found).into()),
        }
    }

    /// Checks a formula against the names and the rules that the last step leaves. Plays then count
    /// the events that it asks about.
    ///
    /// # Errors
    /// Its mistakes, which have no place in a file.
    pub fn formula(&mut self, text: &str) -> Result<Probe, Error> {
        let (formula, mut mistakes) = (
            Value::Formula(self.document.substitute_params(text).to_string()),
            Mistakes::default(),
        );
        let Self { document, steps, edition, names, counted, .. } = self;
        let more = check::scenario(document, steps, edition, names, Some(&formula), &mut mistakes);
        if !mistakes.found.is_empty() {
            return Err(RulesError::from(mistakes.found).into());
        }
        counted.in_all = counted.in_all | more.in_all;
        counted.by_entity = counted.by_entity | more.by_entity;
        Ok(Probe(formula))
    }

    /// A warning for each template that fights, and has abilities but no rotation to use them by.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let idle = step::fighting_templates(&self.steps).into_iter().filter_map(|name| {
            let path = KeyPath::root().key("templates").key(name);
            let first: String = self.document.get(&path.key("abilities").index(0)).ok()?;
            let message = format!("`{name}` fights and has abilities, but no `rotation`, so it never acts");
            let help = format!("add `rotation = [{{ use = {first:?} }}]`, or `rotation = []` if it is meant to stand still");
            (!self.document.contains(&path.key("rotation"))).then(|| Diagnostic::warning(path, message).with_help(help).at_key())
        });
        idle.collect()
    }

    /// How many steps and frames one play has.
    pub fn calls(&self) -> u64 {
        step::calls(&self.steps)
    }

    /// An error at a step's line.
    pub fn error(&self, step: &Step, message: impl fmt::Display) -> Diagnostic {
        self.document.locate(Diagnostic::error(step.path.clone(), message.to_string()))
    }
}

/// Checks a document that has no `[scenario]`.
///
/// # Errors
/// Every mistake in its rules.
pub fn check_rules(document: &Document) -> Result<Edition, RulesError> {
    let mut mistakes = Mistakes::default();
    let edition = Edition::compile(document, &mut mistakes);
    if mistakes.found.is_empty() {
        Ok(edition)
    } else {
        Err(document.locate_all(mistakes.found).into())
    }
}
