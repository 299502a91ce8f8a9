//! Compiles the visibilities, and refuses those that a client could not honour.

use super::Compiler;
use super::names::Usage;
use crate::diagnostics::{At, Place, Report};
use crate::formula::{Expr, Formula, Query, Variable};
use crate::ids::AttributeId;
use crate::rules::exposure::Exposure;
use crate::rules::{Definitions, EffectDef, Visibility};
use crate::spec::RulesSpec;

impl Compiler<'_> {
    pub(super) fn exposure(&mut self, spec: &RulesSpec) -> Exposure {
        let table = At::Root.key("tags");
        let abilities = self.rules.abilities.ids().zip(spec.abilities.values());
        let tags = spec.tags.iter().filter_map(|(name, spec)| {
            Some((self.tag(Place::key(table.key(name)), name, Usage::Needs)?.0, spec.visibility))
        });
        let mut exposure = Exposure {
            open: abilities.filter(|(_, spec)| spec.open_to_clients).map(|(id, _)| id).collect(),
            attributes: spec.attributes.values().map(|spec| spec.visibility).collect(),
            effects: spec.effects.values().map(|spec| spec.visibility).collect(),
            tags: tags.collect(),
            ..Exposure::default()
        };
        let all = exposure.attributes.iter().chain(&exposure.effects).chain(exposure.tags.values());
        exposure.narrowest = all.copied().max().unwrap_or_default();
        exposure
    }
}

/// Finds which tags' counts are partly secret, and checks what a client must work out by itself.
pub(super) fn link(rules: &mut Definitions, report: &mut Report) {
    if rules.exposure.narrowest == Visibility::Everyone {
        return;
    }
    let (exposure, symbols) = (&rules.exposure, &rules.symbols);
    let effects = rules.effects.iter().map(|(id, def)| (&def.tags, exposure.effect(id)));
    let thresholds = rules.thresholds.iter().map(|it| (&it.tags, exposure.attribute(it.attribute)));
    let held = effects.chain(thresholds).flat_map(|(tags, holder)| {
        tags.iter().map(move |&tag| (tag.0, exposure.declared(symbols, tag).unwrap_or(holder)))
    });
    let mut counts = rustc_hash::FxHashMap::default();
    for (tag, visibility) in held.chain(exposure.tags.iter().map(|(&tag, &it)| (tag, it))) {
        for name in symbols.lineage(tag) {
            let count = counts.entry(name).or_insert(visibility);
            *count = visibility.max(*count);
        }
    }
    rules.exposure.counts = counts;
    check_attributes(rules, report);
    check_modifiers(rules, report);
}

const REGENERATES: &str = "changes with regeneration, which clients work out by themselves";

fn check_attributes(rules: &Definitions, report: &mut Report) {
    let table = At::Root.key("attributes");
    for (id, def) in rules.attributes.iter() {
        let (at, bound) = (table.key(rules.attributes.name(id)), "goes to clients with its bounds");
        let derived = def.derived.as_ref().filter(|_| def.links.volatile);
        let formulas = [
            ("min", def.min.as_ref(), bound),
            ("max", def.max.as_ref(), bound),
            ("formula", derived, REGENERATES),
        ];
        for (key, formula, why) in formulas {
            if let Some(secret) = formula.and_then(|it| secret_in(rules, it, id, None)) {
                report.error(at.key(key), refusal(rules, id, why, &secret));
            }
        }
    }
}

fn check_modifiers(rules: &Definitions, report: &mut Report) {
    let table = At::Root.key("effects");
    for (effect, def) in rules.effects.iter() {
        let name = rules.effects.name(effect);
        let at = table.key(name);
        for modifier in &def.modifiers {
            let id = modifier.attribute;
            if !rules.attributes[id].links.volatile || !modifier.labels.is_empty() {
                continue;
            }
            let is_secret = rules.exposure.effect(effect) > rules.exposure.attribute(id);
            let read =
                || secret_in(rules, &modifier.amount, id, Some(def)).filter(|_| modifier.live);
            if let Some(secret) = is_secret.then(|| format!("the effect `{name}`")).or_else(read) {
                report.key_error(at.key("modifiers"), refusal(rules, id, REGENERATES, &secret));
            }
        }
    }
}

fn refusal(rules: &Definitions, attribute: AttributeId, why: &str, secret: &str) -> String {
    let name = rules.attributes.name(attribute);
    format!(
        "`{name}` {why}, but depends on {secret}, which fewer may see: narrow the `visibility` \
         of `{name}`, or widen the other"
    )
}

/// Something that a standing formula reads, and that not all who see the attribute are sent.
fn secret_in(
    rules: &Definitions,
    formula: &Formula,
    attribute: AttributeId,
    effect: Option<&EffectDef>,
) -> Option<String> {
    let (exposure, circle, mut secret) =
        (&rules.exposure, rules.exposure.attribute(attribute), None);
    let own =
        |id| (exposure.attribute(id) > circle).then(|| format!("`{}`", rules.attributes.name(id)));
    // The source can be anybody.
    let of_source = |id| {
        let is_secret =
            exposure.attribute(id) > Visibility::Everyone && circle < Visibility::Server;
        is_secret.then(|| format!("the source's `{}`", rules.attributes.name(id)))
    };
    formula.walk(&mut |expr| {
        let found = match *expr {
            Expr::Attribute(_, id) | Expr::Query(_, Query::Base(id)) => own(id),
            Expr::Query(_, Query::Tag(tag)) => (exposure.count(&rules.symbols, tag) > circle)
                .then(|| format!("the tag `{}`", rules.symbols.name(tag.0))),
            Expr::Query(_, Query::Stacks(id) | Query::Instances(id)) => (exposure.effect(id)
                > circle)
                .then(|| format!("the effect `{}`", rules.effects.name(id))),
            Expr::Variable(Variable::Live(id, _)) => of_source(id),
            Expr::Variable(Variable::Value(slot)) => effect.and_then(|def| {
                let capture = usize::from(slot.0).checked_sub(def.inputs.len())?;
                of_source(def.captures.get(capture)?.attribute)
            }),
            _ => None,
        };
        secret = secret.take().or(found);
    });
    secret
}
