//! The last pass: what the definitions imply together.

use indexmap::IndexSet;

use super::regeneration::{check_own_bases, check_regeneration};
use super::standing::Standing;
use crate::diagnostics::{At, Diagnostic, Report};
use crate::ids::{AttributeId, DefinitionId, EffectId, Symbol};
use crate::rules::Definitions;
use crate::rules::graph::Graph;
use crate::spec::RulesSpec;

pub(super) fn link(
    rules: &mut Definitions,
    spec: &RulesSpec,
    standing: &[Standing],
    report: &mut Report,
) {
    order_attributes(rules, standing, report);
    check_regeneration(rules, standing, report);
    check_own_bases(rules, report);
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
