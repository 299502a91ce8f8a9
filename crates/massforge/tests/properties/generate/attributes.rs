//! Attributes, damage kinds and templates.

use std::collections::BTreeMap;

use massforge::Number;
use massforge::spec::OnDeath;

use super::formulas::Site;
use super::{ABILITIES, DAMAGE_KINDS, Dice, FREE_TAGS, LASTING, THRESHOLD_TAGS};
use crate::case::{
    Attribute, Count, Formula, Gain, Group, Level, Name, OnMaxChange, Operator, Pipeline, Query,
    Regeneration, Role, Template, Threshold, Variable, Verb,
};

/// Each one's standing formulas read only those before it, so there is no cycle.
pub const ATTRIBUTES: &[Name] =
    &[TALENT, "stamina", "power", "capacity", "health", "mana", "will", "speed"];
/// What stack limits, charges and rates follow. It depends on nothing.
pub const TALENT: Name = "talent";
/// Those that nothing regenerates.
pub const STEADY: &[Name] = ATTRIBUTES.split_at(4).0;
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
        let (below, repeat) = (self.percent(65), self.of(Group::Policies, 30));
        let mut on_enter = self.actions("threshold actions", 50, Site::THRESHOLD);
        if repeat {
            let back = (default / 3 + 1) * if below { 1 } else { -1 };
            on_enter.push(Verb::Add { add: attribute, amount: back.into() }.into());
        }
        Threshold {
            level: if below { Level::Below(level) } else { Level::Above(level) },
            tags: self.names("threshold tags", 70, THRESHOLD_TAGS),
            on_enter,
            on_exit: self.actions("threshold actions", 40, Site::THRESHOLD),
            repeat,
        }
    }

    /// A stack limit or a number of charges.
    pub(super) fn count(&mut self, choices: &[u32]) -> Count {
        if !self.of(Group::Limits, 60) {
            return Count::Fixed(self.pick(choices));
        }
        let marks = Formula::Query(Role::Owner, Query::Tag("marked"));
        let change = if self.percent(30) { marks } else { self.pick(&[-1, 0, 1]).into() };
        Count::Standing(Formula::Attribute(Role::Owner, TALENT).then(Operator::Subtract, change))
    }

    fn stored(&mut self, name: Name, default: i32) -> Attribute {
        let max = self.maybe("maxima", 70, |dice| match name {
            "health" | "mana" if dice.percent(70) => Formula::Attribute(Role::Owner, "capacity"),
            _ => dice.amount(&[default, default * 2], beneath(name)),
        });
        let keeps_ratio = self.with("keep_ratio", 40).then_some(OnMaxChange::KeepRatio);
        let keeps_missing = self.of(Group::Policies, 40).then_some(OnMaxChange::KeepMissing);
        Attribute {
            default: Some(default),
            min: self.maybe("minima", 40, |dice| dice.amount(&[0, 0, 2, -5], beneath(name))),
            on_max_change: keeps_missing.or(keeps_ratio).filter(|_| max.is_some()),
            max,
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
        let (min, max) = (Some((-1).into()), Some(6.into()));
        BTreeMap::from([
            (TALENT, Attribute { default: Some(2), min, max, ..Attribute::default() }),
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
        Regeneration { attribute, clock: self.clock(), gain }
    }

    pub(super) fn template(&mut self) -> Template {
        let overridden = self.names("overrides", 50, WRITABLE);
        let regenerating = self.names("regeneration", 70, &["health", "mana", "will"]);
        Template {
            attributes: self.each(&overridden, |dice| dice.pick(&[0, 8, 20, 20, 60, 150])),
            tags: self.names("template tags", 30, FREE_TAGS),
            abilities: ABILITIES.iter().copied().filter(|_| self.percent(85)).collect(),
            effects: if self.style.crowded {
                vec![self.pick(LASTING)]
            } else {
                self.names("template effects", 50, LASTING)
            },
            on_death: self.pick(&[OnDeath::Keep, OnDeath::Keep, OnDeath::Despawn]),
            shares_kills: false,
            regen: regenerating.into_iter().map(|name| self.regeneration(name)).collect(),
        }
    }

    /// Its corpses go, or a rapid pulse could heap them up.
    pub(super) fn summoned(&mut self) -> Template {
        let (effects, shares_kills) = (vec![self.pick(LASTING)], self.percent(60));
        Template { effects, shares_kills, on_death: OnDeath::Despawn, ..self.template() }
    }
}
