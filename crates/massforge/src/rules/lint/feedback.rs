//! Triggers that set each other off.
//!
//! A trigger that only sets itself off is fine, since a running one does not fire again. A cooldown or
//! a condition is taken for a deliberate brake.

use rustc_hash::FxHashSet;

use super::Linter;
use crate::diagnostics::{At, Diagnostic};
use crate::ids::{EffectId, Label};
use crate::rules::graph::Graph;
use crate::rules::{Definitions, Labels, Op, Step, TriggerDef, TriggerEvent};

/// How many times an action may be compared with a trigger. Rules too large for it get a partial search.
const COMPARISON_BUDGET: usize = 2_000_000;

/// The unconditional actions of a trigger, and of the effects that it applies.
fn consequences<'a>(rules: &'a Definitions, trigger: &'a TriggerDef) -> Vec<&'a Op> {
    let (mut lists, mut applied) = (vec![&trigger.actions], FxHashSet::default());
    let mut ops = Vec::new();
    while let Some(list) = lists.pop() {
        for Step { op, .. } in list.steps.iter().filter(|step| step.when.is_none()) {
            match op {
                Op::Apply { effect, .. } if applied.insert(*effect) => {
                    lists.push(&rules.effects[*effect].on_apply)
                }
                _ => ops.push(op),
            }
        }
    }
    ops
}

fn fires(rules: &Definitions, op: &Op, trigger: &TriggerDef) -> bool {
    let (labels, kind): (&[Label], _) = match (op, trigger.event) {
        (Op::Damage { labels, kind, .. }, TriggerEvent::Damaged | TriggerEvent::DealtDamage) => {
            (labels, kind.or(rules.default_damage).map(|kind| rules.damage_kinds[kind].label))
        }
        (Op::Heal { labels, .. }, TriggerEvent::Healed) => (labels, None),
        (Op::Raise { event }, TriggerEvent::Custom(awaited)) if *event == awaited => (&[], None),
        _ => return false,
    };
    let matches = |filter: &Labels| {
        let mut lineages =
            labels.iter().chain(&kind).flat_map(|label| rules.symbols.lineage(label.0));
        lineages.any(|symbol| filter.contains(&Label(symbol)))
    };
    (trigger.labels.is_empty() || matches(&trigger.labels)) && !matches(&trigger.except)
}

fn cost_of_matching(op: &Op) -> usize {
    match op {
        Op::Damage { labels, .. } | Op::Heal { labels, .. } => 1 + labels.len(),
        _ => 1,
    }
}

impl Linter<'_> {
    pub(super) fn feedback(&mut self) {
        let rules = self.rules;
        let triggers: Vec<(EffectId, usize, &TriggerDef)> = (rules.effects.iter())
            .flat_map(|(id, effect)| {
                effect.triggers.iter().enumerate().map(move |(index, trigger)| (id, index, trigger))
            })
            .filter(|(.., trigger)| trigger.cooldown.is_none() && trigger.when.is_none())
            .collect();
        let filters: usize = triggers
            .iter()
            .map(|(.., trigger)| 1 + trigger.labels.len() + trigger.except.len())
            .sum();
        let (mut graph, mut comparisons) = (Graph::new(triggers.len()), 0_usize);
        for (from, &(.., trigger)) in triggers.iter().enumerate() {
            let ops = consequences(rules, trigger);
            let cost: usize = ops.iter().copied().map(cost_of_matching).sum();
            comparisons = comparisons.saturating_add(filters.saturating_mul(1 + cost));
            if comparisons > COMPARISON_BUDGET {
                break;
            }
            for (to, &(.., other)) in triggers.iter().enumerate().filter(|&(to, _)| to != from) {
                if ops.iter().any(|op| fires(rules, op, other)) {
                    graph.add(from, to, ());
                }
            }
        }
        let mut warned = FxHashSet::default();
        graph.order(|cycle| {
            let Some(&(last, _)) = cycle.links.last().filter(|link| warned.insert(link.0)) else {
                return;
            };
            let (effect, index, _) = triggers[last];
            let names =
                cycle.describe(|node| format!("`{}`", rules.effects.name(triggers[node].0)));
            let path = At::Root
                .key("effects")
                .key(rules.effects.name(effect))
                .key("triggers")
                .index(index)
                .path();
            let warning = Diagnostic::warning(path, format!("triggers feed each other: {names}"));
            self.report
                .add(warning.with_help("break the loop with `except`, `when` or `cooldown`"));
        });
    }
}
