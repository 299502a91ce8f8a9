//! The last pass: what the definitions imply together.

use indexmap::IndexSet;

use crate::diagnostics::{At, Diagnostic, KeyPath, Report};
use crate::formula::{Expr, Query, Variable};
use crate::ids::{AttributeId, DefinitionId, EffectId, Symbol};
use crate::rules::graph::Graph;
use crate::rules::{Definitions, OnMaxChange};
use crate::spec::RulesSpec;

/// What a standing formula is to its attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Bound,
    Base,
    Modifier,
    Level,
    Rate,
}

/// What one standing formula reads.
pub(super) struct Standing {
    path: KeyPath,
    attribute: AttributeId,
    purpose: Purpose,
    reads: IndexSet<AttributeId>,
    reads_status: bool,
}

impl Standing {
    pub(super) fn new(
        path: KeyPath,
        attribute: AttributeId,
        purpose: Purpose,
        root: &Expr,
    ) -> Self {
        let (mut reads, mut reads_status) = (IndexSet::new(), false);
        root.walk(&mut |expr| match *expr {
            // A modifier never changes the base, so this is no cycle.
            Expr::Query(_, Query::Base(read))
                if read == attribute && purpose == Purpose::Modifier => {}
            Expr::Attribute(_, read) | Expr::Query(_, Query::Base(read)) => _ = reads.insert(read),
            Expr::Query(..) | Expr::Variable(Variable::Stacks) => reads_status = true,
            _ => {}
        });
        Self { path, attribute, purpose, reads, reads_status }
    }

    /// Whether it goes into its attribute's value.
    fn shapes_value(&self) -> bool {
        matches!(self.purpose, Purpose::Bound | Purpose::Base | Purpose::Modifier)
    }
}

pub(super) fn link(
    rules: &mut Definitions,
    spec: &RulesSpec,
    standing: &[Standing],
    report: &mut Report,
) {
    order_attributes(rules, standing, report);
    mark_watched(rules, standing);
    check_regeneration(rules, standing, report);
    assign_columns(rules);
    rank_shaped(rules);
    check_suspension(rules, spec, report);
}

fn order_attributes(rules: &mut Definitions, standing: &[Standing], report: &mut Report) {
    let mut graph = Graph::new(rules.attributes.len());
    let (mut edges, mut status_readers) = (IndexSet::new(), IndexSet::new());
    for formula in standing.iter().filter(|formula| formula.shapes_value()) {
        let reader = formula.attribute;
        status_readers.extend(formula.reads_status.then_some(reader));
        for &read in formula.reads.iter().filter(|&&read| edges.insert((reader, read))) {
            graph.add(reader.index(), read.index(), &formula.path);
            rules.attributes[reader].links.reads.push(read);
            rules.attributes[read].links.readers.push(reader);
        }
    }
    let order = graph.order(|cycle| {
        let Some(&(_, &path)) = cycle.links.last().filter(|_| !report.is_full()) else { return };
        let names =
            cycle.describe(|node| format!("`{}`", rules.attributes.name(AttributeId::at(node))));
        report.add(Diagnostic::error(
            path.clone(),
            format!("attributes depend on each other in a cycle: {names}"),
        ));
    });
    rules.attribute_order = order.into_iter().map(AttributeId::at).collect();
    for (rank, &attribute) in rules.attribute_order.iter().enumerate() {
        rules.attributes[attribute].links.rank = rank as u16;
    }
    rules.status_readers = status_readers.into_iter().collect();
    rules.status_readers.sort_by_key(|&attribute| rules.attributes[attribute].links.rank);
}

fn mark_watched(rules: &mut Definitions, standing: &[Standing]) {
    let read = standing
        .iter()
        .filter(|formula| !formula.shapes_value())
        .flat_map(|formula| &formula.reads);
    for &attribute in read.chain(rules.thresholds.iter().map(|threshold| &threshold.attribute)) {
        rules.attributes[attribute].links.watched = true;
    }
}

/// Regeneration is computed on demand, so nothing that must be seen at once may follow it.
fn check_regeneration(rules: &mut Definitions, standing: &[Standing], report: &mut Report) {
    let count = rules.attributes.len();
    // For each attribute, a regenerating one that moves it.
    let mut movers = vec![None; count];
    for regen in rules.templates.iter().flat_map(|(_, template)| &template.regen) {
        rules.attributes[regen.attribute].links.regenerates = true;
        movers[regen.attribute.index()] = Some(regen.attribute);
    }
    let mut has_threshold = vec![false; count];
    rules.thresholds.iter().for_each(|threshold| has_threshold[threshold.attribute.index()] = true);
    let mut formulas: Vec<_> = standing.iter().collect();
    formulas.sort_by_key(|formula| {
        (!formula.shapes_value(), rules.attributes[formula.attribute].links.rank)
    });
    for formula in formulas {
        let Some(mover) = formula.reads.iter().find_map(|read| movers[read.index()]) else {
            continue;
        };
        let what = match formula.purpose {
            Purpose::Bound => "a bound",
            Purpose::Level => "a threshold's level",
            Purpose::Rate => "regeneration",
            _ if rules.attributes[formula.attribute].lethal => "a lethal attribute",
            _ if has_threshold[formula.attribute.index()] => "an attribute with a threshold",
            _ => {
                movers[formula.attribute.index()].get_or_insert(mover);
                continue;
            }
        };
        let [name, mover] = [formula.attribute, mover].map(|id| rules.attributes.name(id));
        let message =
            format!("{what} (here, for `{name}`) cannot depend on `{mover}`, which regenerates");
        let help =
            format!("give `{mover}` a threshold with a tag, and read `tag(owner, '…')` instead");
        report.add(Diagnostic::error(formula.path.clone(), message).with_help(help));
    }
    for (attribute, mover) in rules.attributes.ids().zip(movers) {
        rules.attributes[attribute].links.volatile = mover.is_some();
    }
}

fn assign_columns(rules: &mut Definitions) {
    let mut modified = vec![false; rules.attributes.len()];
    for modifier in rules.effects.iter().flat_map(|(_, effect)| &effect.modifiers) {
        modified[modifier.attribute.index()] = true;
    }
    let (mut base_columns, mut max_columns) = (0.., 0..);
    for (id, modified) in rules.attributes.ids().zip(modified) {
        let attribute = &mut rules.attributes[id];
        if modified {
            attribute.links.base_column = base_columns.next();
        }
        if attribute.on_max_change == OnMaxChange::KeepRatio {
            attribute.links.max_column = max_columns.next();
        }
    }
}

fn rank_shaped(rules: &mut Definitions) {
    let defs = rules.attribute_order.iter().rev().map(|&attribute| &rules.attributes[attribute]);
    let shaped = defs.filter(|def| {
        def.min.is_some()
            || def.max.is_some()
            || def.derived.is_some()
            || def.links.base_column.is_some()
    });
    rules.shaped_ranks = shaped.map(|def| def.links.rank).collect();
}

/// The graph's nodes are the effects and then the tags. An effect leads to the tags that it holds,
/// and a tag to its parent and to the effects that it suspends.
fn check_suspension(rules: &Definitions, spec: &RulesSpec, report: &mut Report) {
    let (effects, symbols) = (rules.effects.len(), &rules.symbols);
    let node = |symbol: Symbol| effects + symbol.0 as usize;
    let tags = symbols.names().count();
    let mut graph = Graph::new(effects + tags);
    for symbol in (0..tags as u32).map(Symbol) {
        symbols
            .lineage(symbol)
            .skip(1)
            .take(1)
            .for_each(|parent| graph.add(node(symbol), node(parent), None));
    }
    for ((id, effect), spec) in rules.effects.iter().zip(spec.effects.values()) {
        effect.tags.iter().for_each(|tag| graph.add(id.index(), node(tag.0), None));
        for (index, name) in spec.suspended_by.iter().enumerate() {
            symbols
                .find(name)
                .into_iter()
                .for_each(|tag| graph.add(node(tag), id.index(), Some((id, index))));
        }
    }
    graph.order(|cycle| {
        let names = cycle.describe(|node| match node.checked_sub(effects) {
            Some(tag) => format!("tag `{}`", symbols.name(Symbol(tag as u32))),
            None => format!("effect `{}`", rules.effects.name(EffectId::at(node))),
        });
        let message = format!("`tags` and `suspended_by` form a cycle: {names}");
        let table = At::Root.key("effects");
        match cycle.links.iter().rev().find_map(|link| *link.1) {
            Some((effect, index)) => {
                report.error(
                    table.key(rules.effects.name(effect)).key("suspended_by").index(index),
                    message,
                );
            }
            None => report.key_error(table, message),
        }
    });
}
