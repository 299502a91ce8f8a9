//! Actions and lists of them.

use super::attributes::WRITABLE;
use super::formulas::{Site, thousandths};
use super::{
    ABILITIES, CUSTOM_EVENT, DAMAGE_KINDS, Dice, FREE_TAGS, INSTANT, LABELS, LASTING, LOCAL,
};
use crate::case::{Action, Inputs, Name, Recipient, Role, SELF, Verb};

impl Dice {
    pub(super) fn application(&mut self, site: Site, required: bool) -> Verb {
        let lasting = self.percent(88);
        Verb::Apply {
            apply: self.pick(if lasting { LASTING } else { INSTANT }),
            inputs: self
                .maybe("inputs", 30, |dice| Inputs { level: dice.amount(&[0, 2, 5], site) }),
            stacks: self.maybe("many stacks", 25, |dice| dice.rng.u32(2..=4)).filter(|_| lasting),
            required,
        }
    }

    pub(super) fn damage(&mut self, site: Site) -> Verb {
        Verb::Damage {
            damage: self.amount(&[0, 1, 3, 3, 8, 8, 25, 70], site),
            kind: self.maybe("kinds", 40, |dice| dice.pick(DAMAGE_KINDS)),
            labels: self.names("labelled hits", 30, LABELS),
            r#as: self.store(site),
        }
    }

    fn store(&mut self, site: Site) -> Option<Name> {
        (site.has_local && self.percent(50)).then_some(LOCAL)
    }

    fn write(&mut self, site: Site) -> Verb {
        let attribute = self.pick(WRITABLE);
        match self.rng.u32(..5) {
            0 => Verb::Set { set: attribute, amount: self.amount(&[0, 5, 20, 200], site) },
            1 => {
                let factor = thousandths(self.pick(&[333, 500, 1100]));
                Verb::Scale { scale: attribute, amount: factor.into() }
            }
            _ => Verb::Add { add: attribute, amount: self.amount(&[-9, -2, 1, 3, 12], site) },
        }
    }

    fn change_of_instances(&mut self, site: Site) -> Verb {
        let own = site.lasting && self.percent(25);
        let effect = if own { SELF } else { self.pick(LASTING) };
        let from = (!own && self.percent(20)).then_some(Role::Source);
        let count = self.percent(50).then(|| self.rng.u32(1..=2));
        match self.rng.u32(..6) {
            0 | 1 => Verb::Remove { remove: effect, stacks: count, from },
            2 | 3 => Verb::Refresh { refresh: effect, from },
            4 => {
                let amount = self.seconds(&[-1500, 500, 1000, 2000], site);
                Verb::Extend { extend: effect, amount, from }
            }
            _ => Verb::Dispel { dispel: self.pick(LABELS), count },
        }
    }

    fn change_of_abilities(&mut self, site: Site) -> Verb {
        let ability = self.pick(ABILITIES);
        match self.rng.u32(..6) {
            0 => Verb::Grant { grant: ability },
            1 => Verb::Revoke { revoke: ability },
            2 | 3 => Verb::ReduceCooldown { reduce_cooldown: ability, amount: self.span(site) },
            _ => Verb::Interrupt { interrupt: true },
        }
    }

    pub(super) fn verb(&mut self, site: Site) -> Verb {
        match self.rng.u32(..100) {
            0..22 => self.application(site, false),
            22..42 => self.damage(site),
            42..50 => Verb::Heal {
                heal: self.amount(&[-1, 4, 15, 60], site),
                labels: self.names("labelled hits", 30, LABELS),
                r#as: self.store(site),
            },
            50..62 => self.write(site),
            62..76 => self.change_of_instances(site),
            76..81 => Verb::AddTag { add_tag: self.pick(FREE_TAGS), count: self.rng.u32(1..=2) },
            81..86 => {
                Verb::RemoveTag { remove_tag: self.pick(FREE_TAGS), count: self.rng.u32(1..=3) }
            }
            86..92 => self.change_of_abilities(site),
            92..96 => Verb::Revive { revive: self.amount(&[0, 30, 30, 500], site) },
            96..99 => Verb::Raise { raise: CUSTOM_EVENT },
            _ => Verb::Cue { cue: "spark" },
        }
    }

    /// The verb, with a condition, a recipient and a credited role or without.
    pub(super) fn action(&mut self, verb: Verb, site: Site) -> Action {
        let area = self.maybe("areas", 6, |_| Recipient::Area);
        let role = self.maybe("recipients", 45, |dice| Recipient::Role(dice.pick(site.roles)));
        Action {
            when: self.maybe("conditions", 20, |dice| dice.condition(site)),
            by: self.maybe("credit", 15, |dice| dice.pick(site.roles)),
            on: match verb {
                Verb::Remove { remove: SELF, .. }
                | Verb::Refresh { refresh: SELF, .. }
                | Verb::Extend { extend: SELF, .. } => None,
                Verb::Apply { required: true, .. } => role,
                _ => area.or(role),
            },
            verb,
        }
    }

    pub(super) fn actions(&mut self, feature: Name, chance: u32, site: Site) -> Vec<Action> {
        let site = Site { has_local: self.with("locals", 20), ..site };
        let mut actions = self.some(feature, chance, |dice| {
            let verb = dice.verb(site);
            dice.action(verb, site)
        });
        if site.has_local && !actions.is_empty() {
            let value = self.amount(&[1, 3], Site { has_local: false, ..site });
            actions.insert(0, Verb::Let { r#let: LOCAL, value }.into());
        }
        actions
    }
}
