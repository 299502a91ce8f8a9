//! Replaces each `param.name` in a formula or a tooltip by its number.
//!
//! A name that no `params` table has stays as it is. It may be one of the file's own, and if not,
//! the compiler refuses it.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;

use super::inherit::KINDS;
use super::tree::{Content, Edit, Node, Substitution, Table};
use crate::diagnostics::{At, Diagnostic, Report};
use crate::formula::{Form, Syntax, Word, parse};
use crate::number::{Number, NumberError};
use crate::rules::{Rules, compile_host_formula};
use crate::spec::RulesSpec;

pub(super) const PARAMS: &str = "params";
pub(super) const META: &str = "meta";
const TEXT: &str = "text";
const PREFIX: &str = "param";

/// The functions whose second argument is a name, which may look like a param. `curve` has one first.
const NAME_TAKERS: [&str; 8] =
    ["base", "tag", "stacks", "instances", "remaining", "cooldown", "group_cooldown", "charges"];

/// One `param.name` in a text.
pub(super) struct Reference {
    pub(super) name: String,
    pub(super) bytes: Range<usize>,
}

/// The params that a formula reads, from left to right.
pub(super) fn references(formula: &str) -> Vec<Reference> {
    let mut found = Vec::new();
    if formula.contains(PREFIX)
        && let Ok(syntax) = parse(formula)
    {
        search(&syntax, &mut found);
    }
    found
}

fn search(syntax: &Syntax, found: &mut Vec<Reference>) {
    match &syntax.form {
        Form::Name(parts) if parts.len() > 1 && parts[0].text == PREFIX => {
            found.push(Reference {
                name: Word::joined(&parts[1..]).text,
                bytes: Word::joined(parts).span,
            });
        }
        Form::Number(_) | Form::Name(_) => {}
        Form::Call(function, arguments) => {
            let name = match function.text.as_str() {
                "curve" => Some(0),
                function => NAME_TAKERS.contains(&function).then_some(1),
            };
            let values = arguments.iter().enumerate().filter(|&(place, _)| Some(place) != name);
            values.for_each(|(_, argument)| search(argument, found));
        }
        Form::Prefix(_, operand) => search(operand, found),
        Form::Infix(_, pair) => pair.iter().for_each(|side| search(side, found)),
    }
}

/// The params that the `{formula}`s of a tooltip read.
pub(super) fn tooltip_references(text: &str) -> Vec<Reference> {
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find('{').map(|open| done + open + 1) {
        if text[start..].starts_with('{') {
            done = start + 1;
            continue;
        }
        let Some(length) = text[start..].find('}') else { break };
        found.extend(references(&text[start..start + length]).into_iter().map(|param| Reference {
            bytes: start + param.bytes.start..start + param.bytes.end,
            ..param
        }));
        done = start + length + 1;
    }
    found
}

/// The value of a formula that reads nothing, by the engine's own arithmetic.
pub(super) fn constant(formula: &str) -> Option<Number> {
    static EMPTY: LazyLock<Option<Rules>> =
        LazyLock::new(|| Rules::from_spec(&RulesSpec::new()).ok());
    formula.parse().ok().or_else(|| {
        let rules = &EMPTY.as_ref()?.0;
        compile_host_formula(rules, &mut rules.symbols.clone(), formula, &mut ())
            .ok()?
            .as_constant()
    })
}

/// Reports each param that is not a number, where it was written.
pub(super) fn check(root: &Node, report: &mut Report) {
    check_table(root, At::Root, report);
    for kind in KINDS {
        for (name, definition) in root.entries_of(kind) {
            check_table(definition, At::Root.key(kind).key(name), report);
        }
    }
}

fn check_table(owner: &Node, at: At, report: &mut Report) {
    let at = at.key(PARAMS);
    if owner.get(PARAMS).is_some_and(|params| params.table().is_none()) {
        report.error(at, "`params`: expected a table of numbers, such as `{ damage = 10 }`");
    }
    for (name, value) in owner.entries_of(PARAMS) {
        match value.number() {
            Ok(_) => {}
            Err(NumberError::Malformed) => report.add(
                Diagnostic::error(
                    at.key(name).path(),
                    format!("the param `{name}` must be a plain number"),
                )
                .with_help("a formula belongs where the param is read, and a time is in seconds"),
            ),
            Err(error) => report.error(at.key(name), format!("`{name}`: {error}")),
        }
    }
}

/// The document with its params replaced.
///
/// Each definition's `params` gains the top-level ones that it reads, so that it has all of its numbers.
pub(super) fn substitute(root: &Node) -> Node {
    let replaced = changed_entries(root, |key, node| match key {
        PARAMS => None,
        _ if KINDS.contains(&key) => changed_entries(node, |_, definition| {
            let mut substituter =
                Substituter { own: definition.get(PARAMS), ..Substituter::new(root) };
            let mut definition = substituter.definition(definition)?;
            substituter.adopt_shared(&mut definition);
            Some(definition)
        }),
        "attributes" => changed_entries(node, |_, attribute| {
            Substituter { rival: Rival::BareAttribute, ..Substituter::new(root) }
                .definition(attribute)
        }),
        "scenario" if names_an_entity_param(node) => {
            Substituter { rival: Rival::Entity, ..Substituter::new(root) }.value(node)
        }
        _ => Substituter::new(root).value(node),
    });
    replaced.unwrap_or_else(|| root.clone())
}

/// A formula with the top-level params replaced.
pub(super) fn substitute_in(root: &Node, formula: &str) -> String {
    let substitution = Substituter::new(root).text(formula, false);
    substitution.map_or_else(|| formula.into(), |text| text.replaced)
}

/// Every param that a definition, or any other table, reads.
pub(super) fn read_by(root: &Node, definition: &Node) -> IndexSet<String> {
    let mut substituter = Substituter { shared: None, ..Substituter::new(root) };
    substituter.definition(definition);
    substituter.read
}

pub(super) fn names_an_entity_param(scenario: &Node) -> bool {
    scenario.get("as").and_then(Node::text) == Some(PREFIX)
        || scenario.children().any(names_an_entity_param)
}

/// What else `param.name` can mean here. If the file has that, it wins.
#[derive(Clone, Copy)]
enum Rival {
    None,
    /// An attribute called `param.name`.
    BareAttribute,
    /// The attribute `name` of an entity called `param`.
    Entity,
}

/// Its methods give `None` for a value that stays as it is.
struct Substituter<'a> {
    own: Option<&'a Node>,
    shared: Option<&'a Node>,
    attributes: Option<&'a Node>,
    rival: Rival,
    /// Every name that was met, declared or not.
    read: IndexSet<String>,
}

impl<'a> Substituter<'a> {
    fn new(root: &'a Node) -> Self {
        let (shared, attributes) = (root.get(PARAMS), root.get("attributes"));
        Self { own: None, shared, attributes, rival: Rival::None, read: IndexSet::new() }
    }

    fn definition(&mut self, definition: &Node) -> Option<Node> {
        let usual = self.rival;
        changed_entries(definition, |key, node| {
            self.rival = if key == "regen" { Rival::BareAttribute } else { usual };
            match (key, node.text()) {
                (META | PARAMS, _) => None,
                (TEXT, Some(text)) => {
                    Some(node.with(Content::Substituted(self.text(text, true)?.into())))
                }
                _ => self.value(node),
            }
        })
    }

    fn value(&mut self, node: &Node) -> Option<Node> {
        match &node.content {
            Content::Table(_) => changed_entries(node, |_, child| self.value(child)),
            Content::Array(items) => {
                let mut changed = Arc::clone(items);
                for (index, item) in items.iter().enumerate() {
                    if let Some(item) = self.value(item) {
                        Arc::make_mut(&mut changed)[index] = item;
                    }
                }
                (!Arc::ptr_eq(&changed, items)).then(|| node.with(Content::Array(changed)))
            }
            _ => Some(node.with(Content::Substituted(self.text(node.text()?, false)?.into()))),
        }
    }

    fn text(&mut self, written: &str, is_tooltip: bool) -> Option<Substitution> {
        let found = if is_tooltip { tooltip_references(written) } else { references(written) };
        let (mut replaced, mut edits, mut done) = (String::new(), Vec::new(), 0);
        for Reference { name, bytes } in found {
            if let Some(number) = self.number(&name) {
                replaced += &written[done..bytes.start];
                let start = replaced.len();
                // A sign binds tighter than any operator, so it needs no brackets.
                replaced += &number.to_string();
                done = bytes.end;
                edits.push(Edit { written: bytes, replaced: start..replaced.len() });
            }
            self.read.insert(name);
        }
        (!edits.is_empty()).then(|| {
            replaced += &written[done..];
            Substitution { written: written.into(), replaced, edits, is_tooltip }
        })
    }

    fn number(&self, name: &str) -> Option<Number> {
        let rival = match self.rival {
            Rival::None => None,
            Rival::BareAttribute => {
                self.attributes.and_then(|all| all.get(&format!("{PREFIX}.{name}")))
            }
            Rival::Entity => self.attributes.and_then(|all| all.get(name)),
        };
        let param =
            [self.own, self.shared].into_iter().flatten().find_map(|table| table.get(name))?;
        // One that is no number has been reported, and 1 is the least likely to cause more mistakes.
        rival.is_none().then(|| param.number().unwrap_or(Number::ONE))
    }

    fn adopt_shared(&self, definition: &mut Node) {
        for name in &self.read {
            if let Some(shared) = self.shared.and_then(|table| table.get(name))
                && let Some(table) = definition.table_mut()
                && let Some(own) = table
                    .entry(PARAMS.into())
                    .or_insert_with(|| shared.with(Table::new()))
                    .table_mut()
            {
                own.entry(name.clone()).or_insert_with(|| shared.clone());
            }
        }
    }
}

/// A table with the entries that `change` replaces, or `None` if it replaces none.
fn changed_entries(
    node: &Node,
    mut change: impl FnMut(&str, &Node) -> Option<Node>,
) -> Option<Node> {
    let mut changed = None;
    for (index, (key, child)) in node.table()?.iter().enumerate() {
        if let Some(child) = change(key, child) {
            changed.get_or_insert_with(|| node.clone()).table_mut()?[index] = child;
        }
    }
    changed
}
