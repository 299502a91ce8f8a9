//! The last pass: what the definitions imply together.

use indexmap::IndexSet;

use super::standing::{Purpose, Standing, check_own_bases, check_regeneration};
use crate::diagnostics::{At, Diagnostic, Report};
use crate::ids::Symbol;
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
    if !has_aura_cycle(rules, report) {
        check_suspension(rules, spec, report);
    }
}

/// The graph's nodes are the attributes, and then the stack limits that are formulas.
fn order_attributes(rules: &mut Definitions, standing: &[Standing], report: &mut Report) {
    let attributes = rules.attributes.len();
    let mut graph = Graph::new(attributes + rules.effects.len());
    let (mut edges, mut status_readers) = (IndexSet::new(), IndexSet::new());
    for formula in standing {
        formula.follows.iter().for_each(|&read| rules.attributes[read].links.followed = true);
        if let Purpose::StackLimit(effect) = formula.purpose {
            let limit = attributes + effect.index();
            formula.reads.iter().for_each(|read| graph.add(limit, read.index(), &formula.path));
            for modifier in rules.effects[effect].modifiers.iter().filter(|it| it.labels.is_empty())
            {
                graph.add(modifier.attribute.index(), limit, &formula.path);
            }
        }
        let Some(reader) = formula.shaped() else { continue };
        status_readers.extend(formula.reads_status.then_some(reader));
        for &read in formula.reads.iter().filter(|&&read| edges.insert((reader, read))) {
            graph.add(reader.index(), read.index(), &formula.path);
            rules.attributes[reader].links.reads.push(read);
            rules.attributes[read].links.readers.push(reader);
        }
    }
    let order = graph.order(|cycle| {
        let Some(&(_, &path)) = cycle.links.last().filter(|_| !report.is_full()) else { return };
        let names = cycle.describe(|node| {
            match node.checked_sub(attributes).map(|at| rules.effects.id_at(at)) {
                Some(effect) => format!("the stack limit of `{}`", rules.effects.name(effect)),
                None => format!("`{}`", rules.attributes.name(rules.attributes.id_at(node))),
            }
        });
        report.add(Diagnostic::error(
            path.clone(),
            format!("attributes depend on each other in a cycle: {names}"),
        ));
    });
    let order = order.into_iter().filter(|&node| node < attributes);
    rules.attribute_order = order.map(|node| rules.attributes.id_at(node)).collect();
    for (rank, &attribute) in rules.attribute_order.iter().enumerate() {
        rules.attributes[attribute].links.rank = rank as u16;
    }
    rules.status_readers = status_readers.into_iter().collect();
    rules.status_readers.sort_by_key(|&attribute| rules.attributes[attribute].links.rank);
}

fn has_aura_cycle(rules: &Definitions, report: &mut Report) -> bool {
    let (effects, mut found) = (&rules.effects, false);
    let mut graph = Graph::new(effects.len());
    for (id, effect) in effects.iter() {
        effect.aura.as_ref().inspect(|aura| graph.add(id.index(), aura.effect.index(), ()));
    }
    graph.order(|cycle| {
        let name = |node| effects.name(effects.id_at(node));
        let Some(&(last, _)) = cycle.links.last() else { return };
        let names = cycle.describe(|node| format!("`{}`", name(node)));
        report.error(
            At::Root.key("effects").key(name(last)).key("aura").key("effect"),
            format!("auras give each other in a cycle: {names}"),
        );
        found = true;
    });
    found
}

/// The graph's nodes are the effects and then the tags. An effect leads to the tags that it holds and
/// to its aura's effect, and a tag to its parent and to the effects that it suspends.
fn check_suspension(rules: &Definitions, spec: &RulesSpec, report: &mut Report) {
    let (effects, symbols) = (rules.effects.len(), &rules.symbols);
    let node = |symbol: Symbol| effects + symbols.position(symbol).unwrap_or_default();
    let tags = Vec::from_iter(symbols.all());
    let mut graph = Graph::new(effects + tags.len());
    for &symbol in &tags {
        symbols
            .lineage(symbol)
            .skip(1)
            .take(1)
            .for_each(|parent| graph.add(node(symbol), node(parent), None));
    }
    for ((id, effect), spec) in rules.effects.iter().zip(spec.effects.values()) {
        effect.tags.iter().for_each(|tag| graph.add(id.index(), node(tag.0), None));
        effect.aura.as_ref().inspect(|aura| graph.add(id.index(), aura.effect.index(), None));
        for (index, name) in spec.suspended_by.iter().enumerate() {
            symbols
                .find(name)
                .into_iter()
                .for_each(|tag| graph.add(node(tag), id.index(), Some((id, index))));
        }
    }
    graph.order(|cycle| {
        let names = cycle.describe(|node| match node.checked_sub(effects) {
            Some(tag) => format!("tag `{}`", symbols.name(tags[tag])),
            None => format!("effect `{}`", rules.effects.name(rules.effects.id_at(node))),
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
