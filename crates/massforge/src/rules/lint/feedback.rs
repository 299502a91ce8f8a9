//! Triggers that set each other off.
//!
//! A trigger that only sets itself off is fine, since a running one does not fire again. A cooldown or
//! a condition is taken for a deliberate brake.

use rustc_hash::FxHashSet;

use super::Linter;
use super::steps::Damage;
use crate::diagnostics::{At, Diagnostic};
use crate::ids::{EffectId, Label};
use crate::rules::graph::Graph;
use crate::rules::{Definitions, Labels, Op, Step, TriggerDef, TriggerEvent};

/// How many times an action may be compared with a trigger. Rules too large for it get a partial search.
const COMPARISON_BUDGET: usize = 2_000_000;

/// Something that an action sets off, with the labels that filters see.
struct Cause {
    events: &'static [TriggerEvent],
    custom: Option<TriggerEvent>,
    labels: Vec<Label>,
}

impl Cause {
    fn of(op: &Op, rules: &Definitions) -> Option<Self> {
        use TriggerEvent::*;
        let (events, labels): (&[_], _) = match op {
            Op::Damage { .. } | Op::Hit { .. } => (
                &[BeforeDealing, BeforeDamage, BeforeLoss, Damaged, DealtDamage],
                Damage::of(op, rules).iter().flat_map(|part| part.labels(rules)).collect(),
            ),
            Op::Heal { labels, .. } => (&[BeforeHeal, Healed, DealtHeal], labels.to_vec()),
            Op::Apply { effect, .. } => (
                &[BeforeEffect, GainedEffect, AppliedEffect],
                rules.effects[*effect].labels.to_vec(),
            ),
            Op::Use { ability, .. } => (
                &[BeganAbility, BeforeAbility, UsedAbility],
                rules.abilities[*ability].labels.to_vec(),
            ),
            Op::Raise { event } => {
                return Some(Self {
                    events: &[],
                    custom: Some(Custom(*event)),
                    labels: Vec::new(),
                });
            }
            _ => return None,
        };
        Some(Self { events, custom: None, labels })
    }

    fn fires(&self, trigger: &TriggerDef, rules: &Definitions) -> bool {
        let matches = |filter: &Labels| {
            let mut lineages = self.labels.iter().flat_map(|label| rules.symbols.lineage(label.0));
            lineages.any(|symbol| filter.contains(&Label(symbol)))
        };
        self.events.iter().chain(&self.custom).any(|&event| event == trigger.event)
            && (trigger.labels.is_empty() || matches(&trigger.labels))
            && !matches(&trigger.except)
    }
}

/// What the unconditional actions of a trigger set off, with those of the effects that it applies and
/// of the abilities that it uses freely. Each action is added to `visits`.
fn consequences(rules: &Definitions, trigger: &TriggerDef, visits: &mut usize) -> Vec<Cause> {
    let (mut applied, mut used) = (FxHashSet::default(), FxHashSet::default());
    let (mut lists, mut causes) = (vec![&trigger.actions.steps[..]], Vec::new());
    while let Some(list) = lists.pop() {
        *visits += list.len();
        for Step { op, .. } in list.iter().filter(|step| step.when.is_none()) {
            match op {
                Op::Do { steps, .. } => lists.push(steps),
                Op::Apply { effect, .. } if applied.insert(*effect) => {
                    lists.push(&rules.effects[*effect].on_apply.steps);
                }
                Op::Use { ability, .. } => {
                    let def = &rules.abilities[*ability];
                    let has_brake = def.cooldown.is_some()
                        || def.charges.is_some()
                        || def.usable_when.is_some();
                    if has_brake || !def.cost.is_empty() || !used.insert(*ability) {
                        continue;
                    }
                    lists.push(&def.on_execute.steps);
                }
                _ => {}
            }
            causes.extend(Cause::of(op, rules));
        }
    }
    causes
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
            let causes = consequences(rules, trigger, &mut comparisons);
            let cost: usize = causes.iter().map(|cause| 1 + cause.labels.len()).sum();
            comparisons = comparisons.saturating_add(filters.saturating_mul(1 + cost));
            if comparisons > COMPARISON_BUDGET {
                break;
            }
            for (to, &(.., other)) in triggers.iter().enumerate().filter(|&(to, _)| to != from) {
                if causes.iter().any(|cause| cause.fires(other, rules)) {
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
