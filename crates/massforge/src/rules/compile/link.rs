//! The last pass: what the definitions imply together.

use indexmap::IndexSet;

use super::regeneration::{check_own_bases, check_regeneration};
use super::standing::Standing;
use crate::diagnostics::{At, Diagnostic, Report};
use crate::ids::{AttributeId, DefinitionId, EffectId, Symbol};
use crate::rules::graph::Graph;
use crate::rules::{Definitions, OnMaxChange};
use crate::spec::RulesSpec;

pub(super) fn link(
    rules: &mut Definitions,
    spec: &RulesSpec,
    standing: &[Standing],
    report: &mut Report,
) {
    order_attributes(rules, standing, report);
    mark_watched(rules, standing);
    check_regeneration(rules, standing, report);
    check_own_bases(rules, report);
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
