//! Actions and lists of them.

use super::attributes::{TALENT, WRITABLE};
use super::formulas::{Site, Stage, thousandths};
use super::{
    ABILITIES, CUSTOM_EVENT, DAMAGE_KINDS, Dice, FREE_TAGS, INSTANT, ITEMS, LABELS, LASTING, LOCAL,
    SUMMONED, TRIGGERABLE,
};
use crate::case::{
    Action, Apply, Choice, Formula, Function, Group, Inputs, Launch, Name, Operator, Order, Part,
    Query, Recipient, Role, SELF, Selection, Summon, Verb,
};

/// Holds for an owner with few summons that is not one itself, so that they do not multiply.
fn may_summon() -> Formula {
    let is_summoned = Formula::Query(Role::Summoner, Query::Exists).then(Operator::Multiply, 2);
    let summons = Formula::Query(Role::Owner, Query::Summons(SUMMONED));
    summons.then(Operator::Add, is_summoned).then(Operator::Less, 2)
}

fn has_recipient(verb: &Verb) -> bool {
    !verb.is_about_self()
        && !matches!(
            verb,
            Verb::SetAmount { .. }
                | Verb::AddLabel { .. }
                | Verb::Cancel { .. }
                | Verb::Store { .. }
                | Verb::DrainShield { .. }
                | Verb::Summon(_)
        )
}

impl Dice {
    fn parent(&mut self, site: Site) -> Name {
        if site.lasting && self.percent(70) { SELF } else { self.pick(LASTING) }
    }

    fn inputs(&mut self, site: Site) -> Option<Inputs<Formula>> {
        self.maybe("inputs", 30, |dice| Inputs { level: dice.amount(&[0, 2, 5], site) })
    }

    pub(super) fn application(&mut self, site: Site, required: bool) -> Verb {
        let lasting = self.percent(88);
        Verb::Apply(Apply {
            apply: self.pick(if lasting { LASTING } else { INSTANT }),
            inputs: self.inputs(site),
            stacks: self.maybe("many stacks", 25, |dice| dice.rng.u32(2..=4)).filter(|_| lasting),
            required,
            linked: (lasting && self.of(Group::Links, 45)).then(|| self.parent(site)),
            item: (lasting && site.is_hosts() && self.of(Group::Items, 50))
                .then(|| self.pick(ITEMS)),
        })
    }

    fn launch(&mut self, site: Site) -> Verb {
        let lasting = self.percent(50);
        Verb::Launch(Launch {
            launch: self.pick(if lasting { LASTING } else { INSTANT }),
            inputs: self.inputs(site),
            stacks: self.maybe("many stacks", 25, |dice| dice.rng.u32(2..=4)).filter(|_| lasting),
            // Only the host's may be quick, so that those that launch each other do not swarm.
            flight: (!site.is_hosts() || self.percent(80))
                .then(|| thousandths(self.pick(&[500, 1000, 1000, 2500])).into()),
        })
    }

    /// Changes of instances and values as one operation.
    fn operation(&mut self, site: Site) -> Verb {
        let inner = Site { nesting: site.nesting - 1, ..site };
        let part = |_| {
            let verb = match self.rng.u32(..6) {
                0 | 1 => self.application(inner, false),
                2 => self.change_of_instances(inner),
                3 => self.write(inner),
                _ => return self.any_action(inner),
            };
            self.action(verb, inner)
        };
        Verb::Do { r#do: (0..3).map(part).collect(), together: true }
    }

    fn part(&mut self, site: Site) -> Part {
        Part {
            amount: self.amount(&[0, 1, 3, 3, 8, 8, 25, 70], site),
            kind: self.maybe("kinds", 40, |dice| dice.pick(DAMAGE_KINDS)),
            labels: self.names("labelled hits", 30, LABELS),
        }
    }

    pub(super) fn damage(&mut self, site: Site) -> Verb {
        let (Part { amount, kind, labels }, r#as) = (self.part(site), self.store(site));
        if self.of(Group::Blows, 50) {
            let hit = (0..self.rng.u32(1..=3)).map(|_| self.part(site)).collect();
            return Verb::Hit { hit, labels, r#as };
        }
        Verb::Damage { damage: amount, kind, labels, r#as }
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

    fn selection(&mut self, site: Site) -> Selection {
        let orders = [Order::Oldest, Order::Newest, Order::Random];
        Selection {
            count: self.percent(50).then(|| self.rng.u32(1..=2)),
            choose: self.of(Group::Dispels, 70).then(|| self.pick(&orders)),
            r#as: self.store(site).filter(|_| self.of(Group::Dispels, 100)),
        }
    }

    fn dispel(&mut self, site: Site) -> Verb {
        let (label, selection) = (self.pick(LABELS), self.selection(site));
        if self.of(Group::Dispels, 50) {
            let to = if site.is_hosts() { Role::Source } else { self.role(site) };
            return Verb::Transfer { transfer: label, to, copy: self.percent(30), selection };
        }
        let stacks = self.of(Group::Dispels, 40).then(|| self.rng.u32(1..=2));
        Verb::Dispel { dispel: label, stacks, selection }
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
            _ => self.dispel(site),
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

    fn control_of_casts(&mut self, site: Site) -> Verb {
        let ability = self.pick(ABILITIES);
        let cooldowns = self.pick(&[ability, "label:debuff", "label:fire", "group:global"]);
        match self.rng.u32(..8) {
            0 => Verb::ReduceCooldown { reduce_cooldown: cooldowns, amount: self.span(site) },
            1 => {
                let amount = self.percent(60).then(|| self.span(site));
                Verb::StartCooldown { start_cooldown: cooldowns, amount }
            }
            2 | 3 => Verb::DelayCast { delay_cast: self.seconds(&[-500, 300, 1000, 5000], site) },
            4 => Verb::FinishCast { finish_cast: true },
            _ => {
                let triggered = self.percent(50);
                let ability = if triggered { self.pick(TRIGGERABLE) } else { ability };
                // Whether a refused use has evaluated its inputs is not promised.
                Verb::Use { r#use: ability, inputs: self.inputs(Site::HOST), triggered }
            }
        }
    }

    fn summon(&mut self, site: Site) -> Verb {
        let given = self.names("overrides", 50, WRITABLE);
        Verb::Summon(Summon {
            summon: SUMMONED,
            count: self.percent(30).then(|| self.pick(&[0, 2]).into()),
            attributes: self
                .each(&given[..given.len().min(1)], |dice| dice.amount(&[0, 9, 60], site)),
            linked: self.percent(45).then(|| self.parent(site)),
        })
    }

    /// A `do` or a `pick`.
    fn compound(&mut self, site: Site) -> Verb {
        let inner = Site { nesting: site.nesting - 1, ..site };
        let list =
            |dice: &mut Self| (0..dice.rng.u32(1..=2)).map(|_| dice.any_action(inner)).collect();
        if self.percent(50) {
            return Verb::Do { r#do: list(self), together: false };
        }
        let choice = |dice: &mut Self| Choice {
            weight: dice.percent(70).then(|| dice.amount(&[-1, 0, 1, 3], site)),
            actions: list(dice),
        };
        let pick = (0..self.rng.u32(1..=3)).map(|_| choice(self)).collect();
        Verb::Pick { pick, count: self.percent(40).then(|| self.pick(&[0, 2, 2]).into()) }
    }

    /// A verb that only some groups have.
    fn verb_of_a_group(&mut self, site: Site) -> Option<Verb> {
        Some(if site.stage == Stage::BeforeAmount && self.percent(35) {
            Verb::SetAmount { set_amount: self.amount(&[-1, 2, 10, 40], site) }
        } else if site.stage == Stage::BeforeAmount && self.of(Group::Labels, 50) {
            Verb::AddLabel { add_label: self.pick(LABELS) }
        } else if site.stage != Stage::After && self.percent(25) {
            Verb::Cancel { cancel: true }
        } else if site.nesting > 0 && self.of(Group::Loops, 15) {
            self.compound(site)
        } else if site.nesting > 0 && self.of(Group::Together, 15) {
            self.operation(site)
        } else if self.of(Group::Payloads, if site.is_hosts() { 25 } else { 12 }) {
            self.launch(site)
        } else if site.is_hosts() && self.of(Group::Items, 15) {
            Verb::RemoveItem { remove_item: self.pick(ITEMS) }
        } else if site.lasting && self.of(Group::Vars, 18) {
            Verb::Store { store: "bank", value: self.amount(&[0, 2, 7], site) }
        } else if site.lasting && self.of(Group::Vars, 7) {
            Verb::DrainShield { drain_shield: self.amount(&[-1, 2, 10], site) }
        } else if self.of(Group::Clocks, if site.is_hosts() { 15 } else { 4 }) {
            let amount = self.percent(70).then(|| self.seconds(&[-500, 250, 1000, 3000], site));
            Verb::AdvanceClock { advance_clock: self.declared_clock(), amount }
        } else if self.of(Group::Clocks, 6) || self.of(Group::Limits, 12) {
            Verb::Set { set: TALENT, amount: self.amount(&[0, 1, 2, 3, 5], site) }
        } else if self.of(Group::Sources, 12) {
            let attribute = self.pick(&[TALENT, "stamina", "power"]);
            Verb::Set { set: attribute, amount: self.amount(&[0, 5, 20, 90], site) }
        } else if self.of(Group::Casts, 18) {
            self.control_of_casts(site)
        } else if self.of(Group::Dispels, 18) {
            self.dispel(site)
        } else if self.of(Group::Summons, 12) {
            self.summon(site)
        } else if self.of(Group::Summons, 2) {
            Verb::Dismiss { dismiss: true }
        } else if self.of(Group::Auras, 8) {
            Verb::AddTag { add_tag: "marked", count: 1 }
        } else if self.of(Group::Auras, 6) {
            Verb::RemoveTag { remove_tag: "marked", count: 3 }
        } else {
            return None;
        })
    }

    pub(super) fn verb(&mut self, site: Site) -> Verb {
        if let Some(verb) = self.verb_of_a_group(site) {
            return verb;
        }
        match self.rng.u32(..100) {
            0..22 => self.application(site, false),
            22..42 => self.damage(site),
            42..50 => Verb::Heal {
                heal: self.amount(&[-1, 4, 15, 60], site),
                labels: self.names("labelled hits", 30, LABELS),
                r#as: self.store(site),
                prevents_death: self.with("prevents_death", 30),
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
        if site.is_hosts() {
            return verb.into();
        }
        if matches!(verb, Verb::Summon(_)) {
            return Action { when: Some(may_summon()), by: Some(Role::Owner), ..verb.into() };
        }
        let when = self.maybe("conditions", 20, |dice| dice.condition(site));
        if !has_recipient(&verb) {
            return Action { when, ..verb.into() };
        }
        let on = self.maybe("recipients", 45, |dice| Recipient::Role(dice.role(site)));
        Action { when, on, by: self.maybe("credit", 15, |dice| dice.role(site)), ..verb.into() }
    }

    /// Any action, which may be a loop over members, over turns, or both.
    fn any_action(&mut self, site: Site) -> Action {
        let members = if site.is_hosts() {
            None
        } else if self.of(Group::Summons, 10) {
            Some(Recipient::Summons)
        } else {
            let wanted = self.with("areas", 6) || self.of(Group::Loops, 15);
            wanted.then(|| self.pick(&[Recipient::All, Recipient::All, Recipient::Marked]))
        };
        let times = self.of(Group::Loops, 15).then(|| {
            let count = self.amount(&[0, 1, 2, 3], Site { has_index: false, ..site });
            Formula::Call(Function::Mod, vec![count, 4.into()])
        });
        let inner = Site { has_index: site.has_index || times.is_some(), ..site };
        let looping = Site { has_index: inner.has_index || self.of(Group::Loops, 100), ..inner };
        let verb = self.verb(if members.is_some() { looping } else { inner });
        let mut action = Action { times, ..self.action(verb, inner) };
        if members.is_some() && !has_recipient(&action.verb) {
            // Its formulas may read `index`, so it needs a loop of another kind.
            action.times = action.times.or(looping.has_index.then(|| 1.into()));
        } else if members.is_some() {
            action.on = members;
            action.take = self.of(Group::Loops, 50).then(|| self.pick(&[0, 1, 2]).into());
            action.order = self.of(Group::Loops, 40).then_some(Order::Random);
        }
        action
    }

    pub(super) fn actions(&mut self, feature: Name, chance: u32, site: Site) -> Vec<Action> {
        let site = Site { has_local: self.with("locals", 20), ..site };
        let mut actions = self.some(feature, chance, |dice| dice.any_action(site));
        if site.has_local && !actions.is_empty() {
            let value = self.amount(&[1, 3], Site { has_local: false, ..site });
            actions.insert(0, Verb::Let { r#let: LOCAL, value }.into());
        }
        actions
    }
}
