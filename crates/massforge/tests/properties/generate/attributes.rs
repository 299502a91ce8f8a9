//! Attributes, damage kinds and templates.

use std::collections::BTreeMap;

use massforge::Number;
use massforge::spec::{OnDeath, OnMaxChange};

use super::formulas::Site;
use super::{ABILITIES, DAMAGE_KINDS, Dice, FREE_TAGS, LASTING, THRESHOLD_TAGS};
use crate::case::{
    Attribute, Formula, Gain, Level, Name, Operator, Pipeline, Regeneration, Role, Template,
    Threshold, Variable,
};

/// Each one's standing formulas read only those before it, so there is no cycle.
pub const ATTRIBUTES: &[Name] =
    &["stamina", "power", "capacity", "health", "mana", "will", "speed"];
/// Those that nothing regenerates.
pub const STEADY: &[Name] = ATTRIBUTES.split_at(3).0;
pub const WRITABLE: &[Name] = &["stamina", "power", "health", "health", "mana", "mana", "will"];

/// Where the standing formulas of an attribute stand.
pub fn beneath(attribute: Name) -> Site {
    let rank = ATTRIBUTES.iter().take_while(|&&other| other != attribute).count();
    let readable = if attribute == "speed" { rank } else { rank.min(STEADY.len()) };
    Site { attributes: &ATTRIBUTES[..readable], ..Site::STANDING }
}

impl Dice {
    fn threshold(&mut self, attribute: Name, default: i32) -> Threshold {
        // Which of two thresholds that read each other's tags moves first is not promised.
        let site = Site { tags: FREE_TAGS, ..beneath(attribute) };
        let level = self.amount(&[default / 2, default - 2, default, default + 4], site);
        Threshold {
            level: if self.percent(65) { Level::Below(level) } else { Level::Above(level) },
            tags: self.names("threshold tags", 70, THRESHOLD_TAGS),
            on_enter: self.actions("threshold actions", 50, Site::THRESHOLD),
            on_exit: self.actions("threshold actions", 40, Site::THRESHOLD),
        }
    }

    fn stored(&mut self, name: Name, default: i32) -> Attribute {
        let max = self.maybe("maxima", 70, |dice| match name {
            "health" | "mana" if dice.percent(70) => Formula::Attribute(Role::Owner, "capacity"),
            _ => dice.amount(&[default, default * 2], beneath(name)),
        });
        let keeps_ratio = max.is_some() && self.with("keep_ratio", 40);
        Attribute {
            default: Some(default),
            min: self.maybe("minima", 40, |dice| dice.amount(&[0, 0, 2, -5], beneath(name))),
            max,
            on_max_change: keeps_ratio.then_some(OnMaxChange::KeepRatio),
            thresholds: self.some("thresholds", 30, |dice| dice.threshold(name, default)),
            ..Attribute::default()
        }
    }

    fn derived(&mut self, name: Name, constant: i32) -> Attribute {
        let formula = Formula::from(constant).then(Operator::Add, self.reading(beneath(name)));
        let max = self.maybe("maxima", 20, |_| (constant + 10).into());
        Attribute { formula: Some(formula), max, ..Attribute::default() }
    }

    pub(super) fn attributes(&mut self) -> BTreeMap<Name, Attribute> {
        let capacity = self.maybe("derived", 80, |dice| dice.derived("capacity", 100));
        BTreeMap::from([
            ("stamina", self.stored("stamina", 10)),
            ("power", self.stored("power", 6)),
            ("capacity", capacity.unwrap_or_else(|| self.stored("capacity", 100))),
            ("health", Attribute { lethal: true, ..self.stored("health", 80) }),
            ("mana", self.stored("mana", 40)),
            ("will", Attribute { lethal: self.with("two lethals", 40), ..self.stored("will", 30) }),
            ("speed", self.derived("speed", 20)),
        ])
    }

    pub(super) fn pipeline(&mut self) -> Pipeline {
        let formula = self.maybe("pipelines", 50, |dice| {
            let operator = dice.pick(&[Operator::Add, Operator::Subtract, Operator::Multiply]);
            Formula::Variable(Variable::Amount).then(operator, dice.reading(Site::PIPELINE))
        });
        Pipeline { formula, attribute: None }
    }

    pub(super) fn damage_kinds(&mut self) -> BTreeMap<Name, Pipeline> {
        let mut kinds = self.each(DAMAGE_KINDS, Self::pipeline);
        let drained = self.pick(&["mana", "will", "stamina"]);
        kinds.insert("drain", Pipeline { attribute: Some(drained), ..self.pipeline() });
        kinds.extend(self.maybe("default damage", 50, |dice| ("default", dice.pipeline())));
        kinds
    }

    fn regeneration(&mut self, attribute: Name) -> Regeneration {
        let rates = [5_000_000, 2_000_000, 7_333_331, 7, -3_000_000, -9_100_003];
        let rate = Number::from_millionths(self.pick(&rates));
        let amount = self.around(rate, Site::STANDING);
        let gain = if self.percent(50) {
            Gain::Continuous { per_second: amount }
        } else {
            Gain::Interval { amount, interval: self.seconds(&[300, 1000, 2000], Site::HOST) }
        };
        Regeneration { attribute, gain }
    }

    pub(super) fn template(&mut self) -> Template {
        let overridden = self.names("overrides", 50, WRITABLE);
        let regenerating = self.names("regeneration", 70, &["health", "mana", "will"]);
        Template {
            attributes: self.each(&overridden, |dice| dice.pick(&[0, 8, 20, 20, 60, 150])),
            tags: self.names("template tags", 30, FREE_TAGS),
            abilities: ABILITIES.iter().copied().filter(|_| self.percent(85)).collect(),
            effects: if self.style.plain_pulses {
                vec![self.pick(LASTING)]
            } else {
                self.names("template effects", 50, LASTING)
            },
            on_death: self.pick(&[OnDeath::Keep, OnDeath::Keep, OnDeath::Despawn]),
            regen: regenerating.into_iter().map(|name| self.regeneration(name)).collect(),
        }
    }
}
