//! Compiles abilities.

use super::Compiler;
use super::names::Usage;
use super::site::{Home, REQUIRED_ELSEWHERE, Site};
use super::standing::Purpose;
use crate::diagnostics::At;
use crate::formula::Formula;
use crate::ids::{AbilityId, Tag};
use crate::number::Number;
use crate::rules::{AbilityDef, ChargesDef, Commit, GroupDef, StepList};
use crate::spec::{AbilitySpec, CooldownGroupSpec};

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
        let labels = self.labels(at.key("labels"), &spec.labels, Usage::Gives);
        let new_site = || Site { labels: &labels, ..Site::with_inputs(Home::Ability, inputs) };
        let site = &mut new_site();
        let cast = lasting(self.optional(at.key("cast"), site, &spec.cast));
        if spec.while_busy && (cast.is_some() || spec.channel.is_some()) {
            let message = "`while_busy` is only for an ability with no `cast` and no `channel`";
            self.report.key_error(at.key("while_busy"), message);
        }
        if spec.pulses.is_some_and(|pulses| pulses > 0) && spec.channel.is_none() {
            self.report.key_error(at.key("pulses"), "`pulses` needs a `channel`");
        }
        let mut def = AbilityDef {
            version: spec.version.unwrap_or(1),
            labels: labels.clone(),
            targeting: spec.targeting,
            inputs: inputs.clone(),
            cost: self.attribute_amounts(at.key("cost"), site, &spec.cost),
            cooldown: self.optional(at.key("cooldown"), site, &spec.cooldown),
            cooldown_clock: self.find_clock(at.key("cooldown_clock"), &spec.cooldown_clock),
            groups: self.find_set(at.key("groups"), &rules.groups, &spec.groups),
            charges: self.charges(at, site, spec),
            on_execute: self.on_execute(at, site, cast.is_some(), spec),
            cast,
            channel: self.optional(at.key("channel"), site, &spec.channel),
            cast_clock: self.find_clock(at.key("cast_clock"), &spec.cast_clock),
            pulses: spec.pulses.unwrap_or(0),
            commit: spec.commit,
            requires: self.tags(at.key("requires"), &spec.requires, Usage::Needs),
            blocked_by: self.tags(at.key("blocked_by"), &spec.blocked_by, Usage::Needs),
            usable_when: self.usable_when(at.key("usable_when"), site, spec),
            conditions: Vec::new(),
            recheck: spec.recheck,
            interrupted_by: self.interrupters(at.key("interrupted_by"), spec),
            uninterruptible: spec.uninterruptible,
            while_busy: spec.while_busy,
            while_active: self.each(
                at.key("while_active"),
                &spec.while_active,
                |this, at, name| this.lasting_effect(at, name, "`while_active`"),
            ),
            on_pulse: self.steps(at.key("on_pulse"), site, &spec.on_pulse),
            presentation: self.presentation(at, new_site(), &spec.text, &spec.meta),
        };
        def.conditions.extend(def.usable_when.iter().flat_map(Formula::conjuncts));
        def
    }

    pub(super) fn cooldown_group(&mut self, at: At, spec: &CooldownGroupSpec) -> GroupDef {
        let length = if spec.is_bare() { at } else { at.key("cooldown") };
        GroupDef {
            cooldown: self.formula(length, &mut Site::new(Home::Ability), &spec.cooldown),
            clock: self.find_clock(at.key("clock"), &spec.clock),
        }
    }

    fn usable_when(&mut self, at: At, site: &mut Site, spec: &AbilitySpec) -> Option<Formula> {
        site.bar_on_dice = spec.recheck.then_some("with `recheck`, it would roll more than once");
        let condition = self.optional(at, site, &spec.usable_when);
        site.bar_on_dice = None;
        condition
    }

    fn charges(&mut self, at: At, site: &mut Site, spec: &AbilitySpec) -> Option<ChargesDef> {
        let count = (spec.charges.as_ref())
            .map(|count| self.standing_count(at.key("charges"), Purpose::Charges, count, u32::MAX));
        match (count, self.optional(at.key("recharge"), site, &spec.recharge)) {
            (Some((count, count_formula)), Some(recharge)) => {
                return Some(ChargesDef { count, count_formula, recharge });
            }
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
}
