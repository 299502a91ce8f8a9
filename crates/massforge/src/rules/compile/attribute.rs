//! Compiles attributes, the clocks that follow them, and the damage kinds and templates that write them.

use rustc_hash::FxHashSet;

use super::Compiler;
use super::names::Usage;
use super::site::{Home, Site};
use super::standing::Purpose;
use crate::diagnostics::{At, Place};
use crate::formula::{Expr, Formula};
use crate::ids::{AttributeId, DamageKindId};
use crate::number::Number;
use crate::rules::{
    AttributeDef, AttributeLinks, ClockDef, DamageKindDef, OnMaxChange, RegenDef, Side,
    TemplateDef, ThresholdDef,
};
use crate::spec::{
    AttributeSpec, ClockSpec, DamageSpec, RegenSpec, TemplateSpec, ThresholdSpec, Value,
};
use crate::time::Time;

impl Compiler<'_> {
    pub(super) fn attribute(
        &mut self,
        at: At,
        id: AttributeId,
        spec: &AttributeSpec,
    ) -> AttributeDef {
        if spec.formula.is_some() && self.rules.lethal.first() == Some(&id) {
            let message =
                "the first lethal attribute takes damage and healing, so it cannot be derived";
            self.report.key_error(at.key("formula"), message);
        }
        if spec.start_full && (spec.max.is_none() || spec.formula.is_some()) {
            self.report
                .key_error(at.key("start_full"), "`start_full` needs a `max` and no `formula`");
        }
        let mut standing = |key, purpose, value: &Option<Value>| {
            let site = &mut Site::new(Home::Attribute);
            value.as_ref().map(|value| self.standing(at.key(key), site, Some(purpose), value))
        };
        AttributeDef {
            group: spec.group,
            default: spec.default,
            initial: if spec.start_full { Number::MAX } else { spec.default },
            min: standing("min", Purpose::Bound(id), &spec.min).or(spec.lethal.then(|| 0.into())),
            max: standing("max", Purpose::Bound(id), &spec.max),
            on_max_change: if spec.max.is_some() { spec.on_max_change } else { OnMaxChange::Clamp },
            lethal: spec.lethal,
            derived: standing("formula", Purpose::Base(id), &spec.formula),
            links: AttributeLinks {
                labelled: self.source_reads.labelled.contains(&id),
                ..AttributeLinks::default()
            },
            presentation: self.presentation(at, Site::new(Home::Attribute), &spec.text, &spec.meta),
        }
    }

    pub(super) fn thresholds(
        &mut self,
        at: At,
        attribute: AttributeId,
        specs: &[ThresholdSpec],
    ) -> Vec<ThresholdDef> {
        self.each(at, specs, |this, at, spec| {
            let site = &mut Site::new(Home::Attribute);
            let tags = this.tags(at.key("tags"), &spec.tags, Usage::Gives);
            let on_enter = this.steps(at.key("on_enter"), site, &spec.on_enter);
            let on_exit = this.steps(at.key("on_exit"), site, &spec.on_exit);
            let (key, level) =
                this.one_of(at, [("below", spec.below.as_ref()), ("above", spec.above.as_ref())])?;
            let side = if spec.below.is_some() { Side::Below } else { Side::Above };
            let level = this.standing(at.key(key), site, Some(Purpose::Level(attribute)), level);
            Some(ThresholdDef {
                attribute,
                side,
                level,
                tags,
                on_enter,
                repeat: spec.repeat,
                on_exit,
            })
        })
    }

    pub(super) fn clock(&mut self, at: At, spec: &ClockSpec) -> ClockDef {
        let site = &mut Site::new(Home::Attribute);
        let rate = self.needed(at, "rate", &spec.rate);
        let rate = rate.map(|rate| self.standing(at.key("rate"), site, Some(Purpose::Rate), rate));
        ClockDef { rate: rate.unwrap_or_else(|| 1.into()) }
    }

    /// A damage or heal formula, unless it leaves the amount as it is.
    pub(super) fn pipeline(&mut self, at: At, value: &Option<Value>) -> Option<Formula> {
        self.optional(at, &mut Site::new(Home::Pipeline), value).filter(|formula| {
            !formula.program().is_some_and(|program| matches!(program.root, Expr::Amount))
        })
    }

    pub(super) fn damage_kind(
        &mut self,
        at: At,
        id: DamageKindId,
        spec: &DamageSpec,
    ) -> DamageKindDef {
        DamageKindDef {
            formula: self.pipeline(at.key("formula"), &spec.formula),
            attribute: match &spec.attribute {
                Some(name) => self.writable(at.key("attribute").into(), name),
                None => self.rules.lethal.first().copied(),
            },
            label: self.rules.damage_kinds[id].label,
        }
    }

    pub(super) fn template(&mut self, at: At, spec: &TemplateSpec) -> TemplateDef {
        let (rules, values) = (self.rules, at.key("attributes"));
        let mut regenerating = FxHashSet::default();
        TemplateDef {
            attributes: (spec.attributes.iter())
                .filter_map(|(name, &value)| {
                    Some((self.writable(Place::key(values.key(name)), name)?, value))
                })
                .collect(),
            tags: self.counted_tags(at.key("tags"), &spec.tags, Usage::Gives),
            abilities: self.find_set(at.key("abilities"), &rules.abilities, &spec.abilities),
            effects: self.each(at.key("effects"), &spec.effects, |this, at, name| {
                this.find(at, &rules.effects, name)
            }),
            on_death: spec.on_death,
            shares_kills: spec.shares_kills,
            presentation: self.presentation(at, Site::new(Home::Attribute), &spec.text, &spec.meta),
            regen: self.each(at.key("regen"), &spec.regen, |this, at, spec| {
                let regen = this.regen(at, spec)?;
                if !regenerating.insert(regen.attribute) {
                    let name = rules.attributes.name(regen.attribute);
                    let message = format!("this template already has a `regen` rule for `{name}`");
                    this.report.error(at.key("attribute"), message);
                }
                Some(regen)
            }),
        }
    }

    fn regen(&mut self, at: At, spec: &RegenSpec) -> Option<RegenDef> {
        let name = self.needed(at, "attribute", &spec.attribute);
        let attribute = name.and_then(|name| self.writable(at.key("attribute").into(), name));
        let forms = [("per_second", spec.per_second.as_ref()), ("amount", spec.amount.as_ref())];
        let (key, amount) = self.one_of(at, forms)?;
        let amount = self.standing(
            at.key(key),
            &mut Site::new(Home::Attribute),
            attribute.map(Purpose::Regeneration),
            amount,
        );
        match spec.interval {
            Some(_) if spec.per_second.is_some() => {
                self.report.key_error(
                    at.key("interval"),
                    "`interval` goes with `amount`, not `per_second`",
                );
            }
            Some(interval) if interval < Time::ZERO => {
                self.report.error(at.key("interval"), "`interval` cannot be negative");
            }
            None if spec.amount.is_some() => {
                self.report.key_error(at, "`amount` needs an `interval`")
            }
            _ => {}
        }
        let interval = spec.interval.map(|interval| interval.max(Time::SHORTEST));
        let clock = self.find_clock(at.key("clock"), &spec.clock);
        Some(RegenDef { attribute: attribute?, amount, interval, clock })
    }
}
