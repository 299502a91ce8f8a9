//! What a lasting effect or a payload keeps of its source.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::site::Site;
use crate::diagnostics::At;
use crate::formula::{Expr, Formula, Role, Subject, ValueSlot};
use crate::ids::{AttributeId, DamageKindId, Label};
use crate::rules::{Capture, Captured, Labels, Op, Step};
use crate::spec::RulesSpec;

/// With the inputs, it keeps a value's slot within 16 bits.
const MAX_CAPTURES: usize = 60_000;

/// What the whole of the rules says about reading a source.
#[derive(Default)]
pub(super) struct SourceReads {
    /// What any effect, damage formula or heal formula reads.
    pub(super) all: BTreeSet<AttributeId>,
    /// The attributes that have a labelled modifier.
    pub(super) labelled: FxHashSet<AttributeId>,
    /// Those modifiers' labels, under the one that was named last and so is likely the rarest.
    label_sets: FxHashMap<(AttributeId, Label), FxHashSet<Labels>>,
    /// What each kind's formula reads of the source, and what the heal formula does.
    pub(super) by_kind: Vec<Vec<AttributeId>>,
    pub(super) by_heal: Vec<AttributeId>,
}

pub(super) fn read_of_source(formula: &Option<Formula>) -> Vec<AttributeId> {
    let mut reads = IndexSet::new();
    if let Some(formula) = formula {
        formula.walk(&mut |expr| {
            if let Expr::Attribute(Subject::Role(Role::Source), attribute) = *expr {
                reads.insert(attribute);
            }
        });
    }
    reads.into_iter().collect()
}

impl Compiler<'_> {
    /// Any effect's captures depend on every effect's modifiers, so those are looked at first.
    /// Their mistakes are left for later.
    pub(super) fn find_labelled_modifiers(&mut self, spec: &RulesSpec) {
        for modifier in spec.effects.values().flat_map(|effect| &effect.modifiers) {
            let name = modifier.attribute.as_ref().filter(|_| !modifier.labels.is_empty());
            let Some(attribute) = name.and_then(|name| self.rules.attributes.lookup(name)) else {
                continue;
            };
            let labels = modifier.labels.iter().filter_map(|name| self.symbol(name).ok());
            let labels: Labels = labels.map(Label).collect();
            if let Some(&last) = labels.iter().max() {
                self.source_reads.labelled.insert(attribute);
                self.source_reads.label_sets.entry((attribute, last)).or_default().insert(labels);
            }
        }
    }

    /// The slot of `source.attribute` as this site reads it.
    pub(super) fn capture(&mut self, site: &mut Site, attribute: AttributeId) -> ValueSlot {
        let labels = if site.standing { Labels::new() } else { self.telling(site, attribute) };
        self.needs_format_5 |= !labels.is_empty();
        let (index, _) = site.captures.insert_full(Capture { attribute, labels });
        ValueSlot((site.inputs.len() + index.min(MAX_CAPTURES)) as u16)
    }

    /// The site's labels, or none if no modifier on the attribute would count for them.
    fn telling(&self, site: &Site, attribute: AttributeId) -> Labels {
        if !self.source_reads.labelled.contains(&attribute) {
            return Labels::new();
        }
        let mut labels: Labels = site.labels.iter().chain(&site.hit_labels).copied().collect();
        let lineages = labels.iter().flat_map(|label| self.symbols.lineage(label.0));
        let matched: FxHashSet<_> = lineages.map(Label).collect();
        let mut candidates = (matched.iter())
            .filter_map(|&label| self.source_reads.label_sets.get(&(attribute, label)))
            .flatten();
        if !candidates.any(|set| set.iter().all(|label| matched.contains(label))) {
            return Labels::new();
        }
        labels.sort_by_key(|label| self.symbols.name(label.0));
        labels.dedup();
        labels
    }

    /// The labels of a hit: its own and its kind's.
    pub(super) fn hit_labels(&self, kind: Option<DamageKindId>, labels: &[Label]) -> Labels {
        let kind = kind.or(self.rules.default_damage);
        labels.iter().copied().chain(kind.map(|kind| self.rules.damage_kinds[kind].label)).collect()
    }

    /// Captures what the damage and heal formulas will read of a source that has despawned.
    pub(super) fn capture_for_hits(&mut self, site: &mut Site, steps: &mut [Step]) {
        for step in steps {
            step.op.lists_mut().for_each(|inner| self.capture_for_hits(site, inner));
            match &mut step.op {
                _ if step.by != Role::Source => {}
                Op::Damage { kind, labels, captured, .. } => {
                    *captured = self.capture_for_kind(site, *kind, labels);
                }
                Op::Hit { parts, .. } => {
                    for part in parts {
                        part.captured = self.capture_for_kind(site, part.kind, &part.labels);
                    }
                }
                Op::Heal { labels, captured, .. } => {
                    let reads = self.source_reads.by_heal.clone();
                    *captured = self.capture_all(site, &reads, labels.clone());
                }
                _ => {}
            }
        }
    }

    fn capture_for_kind(
        &mut self,
        site: &mut Site,
        kind: Option<DamageKindId>,
        labels: &[Label],
    ) -> Captured {
        let Some(kind) = kind.or(self.rules.default_damage) else { return Captured::default() };
        let reads = self.source_reads.by_kind[kind.index()].clone();
        self.capture_all(site, &reads, self.hit_labels(Some(kind), labels))
    }

    fn capture_all(&mut self, site: &mut Site, reads: &[AttributeId], labels: Labels) -> Captured {
        site.hit_labels = labels;
        let slots = reads.iter().map(|&read| (read, self.capture(site, read))).collect();
        site.hit_labels.clear();
        Captured(slots)
    }

    pub(super) fn finish_captures(&mut self, at: At, site: &mut Site) -> Vec<Capture> {
        if site.captures.len() > MAX_CAPTURES {
            let message = format!("an effect can capture at most {MAX_CAPTURES} values");
            self.report.key_error(at, message);
        }
        site.captures.drain(..).collect()
    }
}
