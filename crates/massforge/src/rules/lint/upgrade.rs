//! What can play differently than it did in release 0.1. None of it is a mistake.

use rustc_hash::{FxHashMap, FxHashSet};

use super::steps::{Damage, Owner, PlacedStep, flattened};
use super::{Linter, path_of};
use crate::diagnostics::{Diagnostic, KeyPath};
use crate::formula::{Expr, Formula, Variable};
use crate::ids::{AbilityId, EffectId};
use crate::rules::{
    DurationPolicy, EffectDef, ExpiryPolicy, Op, Operand, Rhythm, StackBy, TriggerEvent,
};

const ROLLS_AFRESH: &str =
    "these dice now roll afresh after each refusal; in 0.1 a failed roll was repeated";

fn draws(formula: &Option<Formula>) -> bool {
    formula.as_ref().is_some_and(|formula| formula.contains(Expr::draws))
}

impl Linter<'_> {
    pub(super) fn changes_since_0_1(&mut self) {
        self.heals_during_a_blow();
        self.revivals();
        self.required_applications();
        self.held_effects_and_costs();
        self.formulas_of_a_despawned_source();
        for (id, effect) in self.rules.effects.iter() {
            self.stacks_and_pulses(&path_of("effects", self.rules.effects.name(id)), effect);
        }
    }

    fn note(&mut self, path: KeyPath, message: impl Into<String>) {
        self.report.add(Diagnostic::warning(path, message).at_key());
    }

    /// Whether a step of an outermost list can run while a death check waits.
    fn answers_a_blow(&self, placed: &PlacedStep) -> bool {
        match (placed.list.owner, placed.list.trigger) {
            (_, Some(trigger)) => {
                matches!(trigger.event, TriggerEvent::Damaged | TriggerEvent::DealtDamage)
            }
            (Owner::Threshold(threshold), _) => self.rules.attributes[threshold.attribute].lethal,
            _ => false,
        }
    }

    fn heals_during_a_blow(&mut self) {
        let mut at_application = FxHashMap::<EffectId, Vec<_>>::default();
        for placed in self.steps {
            if let Owner::Effect(id) = placed.list.owner
                && (["on_apply", "on_reapply", "on_max_stacks"].contains(&placed.list.key)
                    || (placed.list.key == "on_pulse" && self.rules.effects[id].pulse_on_apply))
            {
                at_application.entry(id).or_default().push(placed);
            }
        }
        let mut waiting: Vec<_> = self.steps.iter().filter(|it| self.answers_a_blow(it)).collect();
        while let Some(placed) = waiting.pop() {
            match placed.step.op {
                Op::Apply { effect, .. } => {
                    waiting.extend(at_application.remove(&effect).into_iter().flatten())
                }
                Op::Heal { prevents_death: false, .. } => self.advise(
                    placed.verb_path(),
                    "this heal no longer saves an entity that has just taken a killing blow",
                    "add `prevents_death = true` if it should",
                ),
                _ => {}
            }
        }
    }

    fn revivals(&mut self) {
        if self.rules.templates.iter().all(|(_, template)| template.effects.is_empty()) {
            return;
        }
        for placed in self.steps.iter().filter(|it| matches!(it.step.op, Op::Revive { .. })) {
            let message = "`revive` now brings back the template's effects before it works out this amount, and skips those that the corpse kept";
            self.note(placed.verb_path(), message);
        }
    }

    fn required_applications(&mut self) {
        let rules = self.rules;
        let holds_tags = |effect: &EffectId| !rules.effects[*effect].tags.is_empty();
        // For each ability, whether what it has applied so far holds tags.
        let mut tagged = FxHashMap::default();
        for placed in self.steps {
            let (Owner::Ability(id), Op::Apply { effect, required: true, .. }) =
                (placed.list.owner, &placed.step.op)
            else {
                continue;
            };
            if draws(&placed.step.when) {
                self.note(placed.path.key("when"), ROLLS_AFRESH);
            }
            let def = &rules.effects[*effect];
            let sees_tags = tagged
                .entry(id)
                .or_insert_with(|| rules.abilities[id].while_active.iter().any(holds_tags));
            if *sees_tags && !(def.requires.is_empty() && def.blocked_by.is_empty()) {
                let message = "this effect's `requires` and `blocked_by` now see the tags of earlier required applications and of `while_active` effects";
                self.note(placed.path.key("required"), message);
            }
            *sees_tags |= holds_tags(effect);
        }
    }

    /// For each effect that something applies, the one ability that does, if there is only that.
    fn appliers(&self) -> FxHashMap<EffectId, Option<AbilityId>> {
        let mut appliers = FxHashMap::default();
        let mut add = |effect, by: Option<AbilityId>| {
            appliers
                .entry(effect)
                .and_modify(|only| *only = by.filter(|_| by == *only))
                .or_insert(by);
        };
        for placed in self.steps {
            match (placed.list.owner, &placed.step.op) {
                (Owner::Ability(id), &Op::Apply { effect, .. }) => add(effect, Some(id)),
                (_, &Op::Apply { effect, .. }) => add(effect, None),
                _ => {}
            }
        }
        for (_, template) in self.rules.templates.iter() {
            template.effects.iter().for_each(|&effect| add(effect, None));
        }
        appliers
    }

    fn held_effects_and_costs(&mut self) {
        let (rules, appliers) = (self.rules, self.appliers());
        for (id, ability) in rules.abilities.iter() {
            let path = path_of("abilities", rules.abilities.name(id));
            if draws(&ability.usable_when) {
                self.note(path.key("usable_when"), ROLLS_AFRESH);
            }
            for &effect in &ability.while_active {
                let (def, name) = (&rules.effects[effect], rules.effects.name(effect));
                if appliers.get(&effect).is_some_and(|&only| only != Some(id)) {
                    let message = format!(
                        "`{name}` now outlives the use if the caster had it before, or if something else applies it meanwhile"
                    );
                    self.note(path.key("while_active"), message);
                }
                if !def.on_remove.is_empty() && !def.survives_death {
                    let message =
                        format!("the caster's death no longer runs the `on_remove` of `{name}`");
                    self.advise(
                        path.key("while_active"),
                        message,
                        "give it a trigger on `died` for that",
                    );
                }
            }
            for (attribute, _) in &ability.cost {
                if rules.attributes[*attribute].links.regenerates {
                    let message = "a fighter that waits for this cost now acts the moment that regeneration covers it";
                    self.note(path.key("cost").key(rules.attributes.name(*attribute)), message);
                }
            }
        }
    }

    fn formulas_of_a_despawned_source(&mut self) {
        let (rules, mut paths) = (self.rules, FxHashSet::default());
        for placed in self.steps {
            let path = match &placed.step.op {
                Op::Heal { captured, .. } if !captured.0.is_empty() => KeyPath::root().key("heal"),
                Op::Damage { kind, captured, .. } if !captured.0.is_empty() => {
                    let kind = kind.or(rules.default_damage);
                    path_of("damage", kind.map_or("", |kind| rules.damage_kinds.name(kind)))
                }
                _ => continue,
            };
            if paths.insert(path.clone()) {
                let message = "once a lasting effect's source has despawned, this now reads what the effect captured of it, not defaults";
                self.note(path.key("formula"), message);
            }
        }
    }

    fn stacks_and_pulses(&mut self, path: &KeyPath, effect: &EffectDef) {
        let (stacking, pulses) = (&effect.stacking, !matches!(effect.rhythm, Rhythm::None));
        if effect.partial_pulse && pulses {
            let message =
                "a partial pulse and the whole one after it no longer pay for the same time twice";
            self.note(path.key("partial_pulse"), message);
        }
        if stacking.expiry == ExpiryPolicy::Each && stacking.limit > 1 {
            let message = "several stacks beyond the limit in one application now renew as many of the oldest";
            self.note(path.key("stacking").key("expiry"), message);
        }
        let mut reads_stacks = false;
        for step in &effect.on_pulse.steps {
            step.visit_operands(|operand| {
                reads_stacks |= matches!(operand, Operand::Formula(formula)
                    if formula.contains(|expr| matches!(expr, Expr::Variable(Variable::Stacks))));
            });
        }
        if reads_stacks && pulses && stacking.limit > 1 {
            let message = "a pulse that is due but has not yet run now keeps the stacks that it was earned with";
            self.note(path.key("on_pulse"), message);
        }
        let is_shared =
            stacking.by == StackBy::Target && stacking.duration != DurationPolicy::Replace;
        let mut steps = flattened(&effect.on_pulse).chain(flattened(&effect.on_expire));
        if is_shared
            && (effect.own_captures > 0
                || steps.any(|it| !Damage::of(&it.op, self.rules).is_empty()))
        {
            let message =
                "a reapplication from nobody now keeps this effect's source, and what it captured";
            self.note(path.clone(), message);
        }
    }
}
