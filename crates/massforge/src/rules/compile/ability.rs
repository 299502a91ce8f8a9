//! Compiles abilities.

use super::Compiler;
use super::notes::Usage;
use super::site::{Home, REQUIRED_ELSEWHERE, Site};
use crate::diagnostics::{At, Part};
use crate::formula::Formula;
use crate::ids::{AbilityId, AttributeId, EffectId, Tag};
use crate::number::Number;
use crate::rules::{AbilityDef, ChargesDef, Commit, StepList};
use crate::spec::AbilitySpec;

/// A cast keeps one bit for each tag that interrupts it.
const MAX_INTERRUPTERS: usize = 64;

/// A phase that is always zero or less is none.
fn lasting(phase: Option<Formula>) -> Option<Formula> {
    phase.filter(|length| length.as_constant().is_none_or(|seconds| seconds > Number::ZERO))
}

impl Compiler<'_> {
    pub(super) fn ability(&mut self, at: At, id: AbilityId, spec: &AbilitySpec) -> AbilityDef {
        let rules = self.rules;
        let inputs = &rules.abilities[id].inputs;
        let site = &mut Site::with_inputs(Home::Ability, inputs);
        let cast = lasting(self.optional(at.key("cast"), site, &spec.cast));
        if spec.while_busy && (cast.is_some() || spec.channel.is_some()) {
            let message = "`while_busy` is only for an ability with no `cast` and no `channel`";
            self.report.key_error(at.key("while_busy"), message);
        }
        if spec.pulses.is_some_and(|pulses| pulses > 0) && spec.channel.is_none() {
            self.report.key_error(at.key("pulses"), "`pulses` needs a `channel`");
        }
        AbilityDef {
            version: spec.version.unwrap_or(1),
            labels: self.labels(at.key("labels"), &spec.labels, Usage::Gives),
            targeting: spec.targeting,
            inputs: inputs.clone(),
            cost: self.cost(at.key("cost"), site, spec),
            cooldown: self.optional(at.key("cooldown"), site, &spec.cooldown),
            groups: self.find_set(at.key("groups"), &rules.groups, &spec.groups),
            charges: self.charges(at, site, spec),
            on_execute: self.on_execute(at, site, cast.is_some(), spec),
            cast,
            channel: self.optional(at.key("channel"), site, &spec.channel),
            pulses: spec.pulses.unwrap_or(0),
            commit: spec.commit,
            requires: self.tags(at.key("requires"), &spec.requires, Usage::Needs),
            blocked_by: self.tags(at.key("blocked_by"), &spec.blocked_by, Usage::Needs),
            usable_when: self.optional(at.key("usable_when"), site, &spec.usable_when),
            interrupted_by: self.interrupters(at.key("interrupted_by"), spec),
            uninterruptible: spec.uninterruptible,
            while_busy: spec.while_busy,
            while_active: self.each(
                at.key("while_active"),
                &spec.while_active,
                |this, at, name| this.held_effect(at, name),
            ),
            on_pulse: self.steps(at.key("on_pulse"), site, &spec.on_pulse),
            presentation: self.presentation(
                at,
                Site::with_inputs(Home::Ability, inputs),
                &spec.text,
                &spec.meta,
            ),
        }
    }

    fn cost(&mut self, at: At, site: &mut Site, spec: &AbilitySpec) -> Vec<(AttributeId, Formula)> {
        let costs = spec.cost.iter().filter_map(|(name, value)| {
            let amount = self.formula(at.key(name), site, value);
            Some((self.writable((at.key(name), Part::Key), name)?, amount))
        });
        costs.collect()
    }

    fn charges(&mut self, at: At, site: &mut Site, spec: &AbilitySpec) -> Option<ChargesDef> {
        let count =
            spec.charges.map(|count| self.report.within(at.key("charges"), count, 1..=u32::MAX));
        match (count, self.optional(at.key("recharge"), site, &spec.recharge)) {
            (Some(count), Some(recharge)) => return Some(ChargesDef { count, recharge }),
            (Some(_), None) => {
                self.report.key_error(at.key("charges"), "`charges` needs a `recharge`")
            }
            (None, Some(_)) => {
                self.report.key_error(at.key("recharge"), "`recharge` needs `charges`")
            }
            (None, None) => {}
        }
        None
    }

    fn on_execute(&mut self, at: At, site: &mut Site, casts: bool, spec: &AbilitySpec) -> StepList {
        site.bar_on_required = (casts && spec.commit == Commit::Start)
            .then_some("`required` cannot roll back a cast that has `commit = \"start\"`");
        let steps = self.steps(at.key("on_execute"), site, &spec.on_execute);
        site.bar_on_required = Some(REQUIRED_ELSEWHERE);
        steps
    }

    fn interrupters(&mut self, at: At, spec: &AbilitySpec) -> Vec<Tag> {
        let tags = self.tags(at, &spec.interrupted_by, Usage::Needs);
        if tags.len() > MAX_INTERRUPTERS {
            let message = format!(
                "`interrupted_by` takes at most {MAX_INTERRUPTERS} tags; a parent tag can stand for many"
            );
            self.report.key_error(at, message);
        }
        tags
    }

    fn held_effect(&mut self, at: At, name: &str) -> Option<EffectId> {
        let effects = &self.rules.effects;
        let effect = self.find(at, effects, name)?;
        if effects[effect].is_instant() {
            self.report.error(
                at,
                format!("`{name}` is instant, but `while_active` holds lasting effects"),
            );
        }
        Some(effect)
    }
}
