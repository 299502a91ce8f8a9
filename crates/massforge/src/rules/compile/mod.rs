//! Turns a spec into [`Rules`], finding every mistake on the way.
//!
//! There are three passes: `declare` gives each name its ID, the `Compiler` compiles each definition
//! by itself, and `link` checks and records what the definitions imply together.

mod ability;
mod action;
mod attribute;
mod call;
mod captures;
mod declare;
mod effect;
mod exposure;
mod formula;
mod link;
mod names;
mod site;
mod standing;
#[cfg(all(test, feature = "toml"))]
mod tests;

use std::sync::Arc;

use self::captures::{SourceReads, read_of_source};
pub(super) use self::names::{ImplicitWrite, Notes, SymbolKind, Usage};
use self::site::{Home, Site};
use self::standing::Standing;
use super::derived::Derived;
use super::{Catalog, Definitions, Rules, Step};
use crate::diagnostics::{At, Report, RulesError};
use crate::formula::{Formula, Scope};
use crate::ids::{DefinitionId, Label};
use crate::spec::{ActionSpec, Map, RulesSpec};
use crate::symbols::Symbols;

struct Compiler<'a> {
    /// While rules load, these are only declared.
    rules: &'a Definitions,
    symbols: &'a mut Arc<Symbols>,
    scope: Option<&'a mut dyn Scope>,
    /// Present when the rules are being linted.
    notes: Option<&'a mut Notes>,
    report: Report,
    standing: Vec<Standing>,
    source_reads: SourceReads,
    added_labels: Vec<Label>,
    needs_format_5: bool,
}

impl Rules {
    /// Checks and compiles rules that were built in code or read with serde.
    ///
    /// # Errors
    /// Every mistake in the spec, each with the path of its key.
    pub fn from_spec(spec: &RulesSpec) -> Result<Self, RulesError> {
        compile(spec, None)
    }
}

pub(super) fn compile(spec: &RulesSpec, notes: Option<&mut Notes>) -> Result<Rules, RulesError> {
    let mut report = Report::default();
    if !declare::fits(spec, &mut report) {
        return report.finish(None);
    }
    let mut symbols = Symbols::default();
    let declared = declare::declare(spec, &mut symbols, &mut report);
    let mut symbols = Arc::new(symbols);
    let mut compiler = Compiler { notes, report, ..Compiler::new(&declared, &mut symbols, None) };
    let mut rules = compiler.definitions(spec);
    let Compiler { mut report, standing, .. } = compiler;
    rules.symbols = symbols;
    link::link(&mut rules, spec, &standing, &mut report);
    exposure::link(&mut rules, &mut report);
    let mut rules = report.finish(Some(rules))?;
    rules.derived = Derived::of(&rules);
    Ok(Rules(Arc::new(rules)))
}

impl<'a> Compiler<'a> {
    fn new(
        rules: &'a Definitions,
        symbols: &'a mut Arc<Symbols>,
        scope: Option<&'a mut dyn Scope>,
    ) -> Self {
        Self {
            rules,
            symbols,
            scope,
            notes: None,
            report: Report::default(),
            standing: Vec::new(),
            source_reads: SourceReads::default(),
            added_labels: Vec::new(),
            needs_format_5: false,
        }
    }

    fn definitions(&mut self, spec: &RulesSpec) -> Definitions {
        let (declared, root) = (self.rules, At::Root);
        let mut thresholds = Vec::new();
        self.tags(root.key("host").key("tags"), &spec.host.tags, Usage::Gives);
        self.find_labelled_modifiers(spec);
        let attributes =
            self.all("attributes", &declared.attributes, &spec.attributes, |this, at, id, spec| {
                thresholds.extend(this.thresholds(at.key("thresholds"), id, &spec.thresholds));
                this.attribute(at, id, spec)
            });
        let damage_kinds =
            self.all("damage", &declared.damage_kinds, &spec.damage, Self::damage_kind);
        let heal = self.pipeline(root.key("heal").key("formula"), &spec.heal.formula);
        self.source_reads.by_kind =
            damage_kinds.iter().map(|(_, kind)| read_of_source(&kind.formula)).collect();
        self.source_reads.by_heal = read_of_source(&heal);
        Definitions {
            spec: Arc::new(spec.clone()),
            attributes,
            thresholds,
            damage_kinds,
            heal,
            clocks: self.all("clocks", &declared.clocks, &spec.clocks, |this, at, _, spec| {
                this.clock(at, spec)
            }),
            effects: self.all("effects", &declared.effects, &spec.effects, Self::effect),
            groups: self.all(
                "cooldown_groups",
                &declared.groups,
                &spec.cooldown_groups,
                |this, at, _, spec| this.cooldown_group(at, spec),
            ),
            abilities: self.all("abilities", &declared.abilities, &spec.abilities, Self::ability),
            templates: self.all(
                "templates",
                &declared.templates,
                &spec.templates,
                |this, at, _, spec| this.template(at, spec),
            ),
            exposure: self.exposure(spec),
            needs_format_5: self.needs_format_5 || !spec.clocks.is_empty(),
            events: declared.events.clone(),
            host_functions: declared.host_functions.clone(),
            host_actions: declared.host_actions.clone(),
            curves: declared.curves.clone(),
            lethal: declared.lethal.clone(),
            symbols: Arc::default(),
            attribute_order: Vec::new(),
            status_readers: Vec::new(),
            read_of_sources: self.source_reads.all.iter().copied().collect(),
            added_labels: self.added_labels.clone(),
            derived: Derived::default(),
            ..*declared
        }
    }

    fn all<I: DefinitionId, S, T>(
        &mut self,
        table: &str,
        declared: &Catalog<I, T>,
        specs: &Map<S>,
        mut compile: impl FnMut(&mut Self, At, I, &S) -> T,
    ) -> Catalog<I, T> {
        let at = At::Root.key(table);
        let specs = declared.ids().zip(specs);
        declared
            .with_definitions(specs.map(|(id, (name, spec))| compile(self, at.key(name), id, spec)))
    }
}

/// Compiles a formula that the host wrote at run time.
pub(crate) fn compile_host_formula(
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    text: &str,
    scope: &mut dyn Scope,
) -> Result<Formula, RulesError> {
    let mut compiler = Compiler::new(rules, symbols, Some(scope));
    let formula = compiler.program(At::Root, &mut Site::new(Home::Host), text, 0..text.len());
    compiler.report.finish(formula)
}

/// Compiles the text of a formula that a save holds, which may come from inside a host's action.
pub(crate) fn compile_stored_formula(
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    text: &str,
    scope: &mut dyn Scope,
) -> Result<Formula, RulesError> {
    let mut compiler = Compiler::new(rules, symbols, Some(scope));
    let site = &mut Site { is_stored: true, in_loop: true, ..Site::new(Home::Host) };
    let formula = compiler.program(At::Root, site, text, 0..text.len());
    compiler.report.finish(formula)
}

/// Compiles an action that the host wrote at run time.
pub(crate) fn compile_host_step(
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    spec: &ActionSpec,
    scope: &mut dyn Scope,
) -> Result<Step, RulesError> {
    let mut compiler = Compiler::new(rules, symbols, Some(scope));
    let step = compiler.step(At::Root, &mut Site::new(Home::Host), spec);
    compiler.report.finish(step)
}
