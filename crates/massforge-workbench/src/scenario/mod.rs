//! Scenarios: read and checked once, then played any number of times.

mod check;
mod fight;
mod ledger;
mod outline;
mod questions;
mod read;
mod schema;
mod step;
mod time;

use std::fmt;
use std::sync::Arc;

use massforge::{Diagnostic, Document, EventKinds, KeyPath, Rules, RulesError};
use massforge_fight::Rotations;
use rustc_hash::FxHashSet;

pub use check::Sizes;
pub use fight::FightStep;
pub use questions::{Names, Query, Questions};
pub use read::Loader;
pub use schema::schema;
pub use step::{
    ActStep, Answer, ExpectStep, Op, RestoreStep, SaveAttributesStep, SaveStep, SpawnStep, Step,
    UseStep, area_name,
};
pub use time::{Pace, TimeStep};

/// The most mistakes that are reported in one scenario.
const MAX_MISTAKES: usize = 1000;

/// A scenario with no mistake in it, and its rules.
#[derive(Debug)]
pub struct Scenario {
    pub document: Document,
    pub rules: Rules,
    pub rotations: Arc<Rotations>,
    pub seed: u64,
    pub host_owns_entities: bool,
    pub steps: Vec<Step>,
    /// The kinds that a formula counts with `events(kind)`.
    pub counted: EventKinds,
    /// The kinds that a formula counts with `events(kind, e)`.
    pub counted_by_entity: EventKinds,
    /// The formulas that read a `stat`, which need not agree between two plays that are otherwise the same.
    pub statistical: FxHashSet<KeyPath>,
}

impl Scenario {
    /// Reads and checks a document's `[scenario]`. `names` are those that are bound before its first step.
    ///
    /// # Errors
    /// Every mistake in the rules, the scenario and the rules that it travels to.
    pub fn new(document: Document, names: Sizes, load: &Loader) -> Result<Self, RulesError> {
        let mut mistakes = Mistakes::default();
        let edition = outline::Edition::compile(&document, &mut mistakes);
        let (header, steps) = read::scenario(&document, load, &mut mistakes);
        let counted = check::scenario(&document, &steps, &edition, names, &mut mistakes);
        match edition.rules {
            Some(rules) if mistakes.found.is_empty() => Ok(Self {
                document,
                rules,
                rotations: edition.rotations,
                seed: header.seed,
                host_owns_entities: header.host_owns_entities,
                steps,
                counted: counted.in_all,
                counted_by_entity: counted.by_entity,
                statistical: counted.statistical,
            }),
            _ => Err(document.locate_all(mistakes.found).into()),
        }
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
pub fn check_rules(document: &Document) -> Result<(), RulesError> {
    let mut mistakes = Mistakes::default();
    outline::Edition::compile(document, &mut mistakes);
    if mistakes.found.is_empty() { Ok(()) } else { Err(document.locate_all(mistakes.found).into()) }
}

/// The mistakes so far, each once: a loop's steps are checked more than once.
#[derive(Default)]
struct Mistakes {
    found: Vec<Diagnostic>,
    seen: FxHashSet<String>,
    /// Tables that were read without some of their keys, and so may seem to lack one.
    mended: FxHashSet<KeyPath>,
}

impl Mistakes {
    fn is_full(&self) -> bool {
        self.found.len() > MAX_MISTAKES
    }

    fn add(&mut self, mistake: Diagnostic) {
        if self.is_full() || self.mended.contains(mistake.path()) {
            return;
        }
        if self.found.len() == MAX_MISTAKES {
            let message = format!("only the first {MAX_MISTAKES} problems are shown");
            self.found.push(Diagnostic::error(KeyPath::root(), message));
        } else if self.seen.insert(format!("{mistake:?}")) {
            self.found.push(mistake);
        }
    }

    fn error(&mut self, path: KeyPath, message: impl fmt::Display) {
        self.add(Diagnostic::error(path, message.to_string()));
    }

    fn extend(&mut self, error: RulesError) {
        error.into_diagnostics().into_iter().for_each(|mistake| self.add(mistake));
    }
}

/// Lists the choices for an unknown name, unless one of them is near enough to have been suggested.
fn listing<'a>(mistake: Diagnostic, choices: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    if mistake.help().is_some() {
        return mistake;
    }
    let choices: Vec<_> = choices.into_iter().map(|choice| format!("`{choice}`")).collect();
    mistake.with_help(format!("the choices are {}", choices.join(", ")))
}
