//! Whether an ability may be used, what a use costs, and cooldowns.

use massforge::{Number, Targeting, Time};

use super::clocks::Clock;
use super::formulas::Frame;
use super::{Model, any_under};
use crate::case::{Ability, Id, Name};
use crate::observed::Reason;

#[derive(Clone, Copy, Default)]
pub struct Timers {
    cooldown: Time,
    spent_charges: u32,
    /// When the next charge returns, if any is spent.
    next_charge: Time,
    recharge: Time,
}

pub type Price = Vec<(Name, Number)>;

/// An attempt to use an ability.
#[derive(Clone, Copy)]
pub struct Usage {
    pub ability: Name,
    pub caster: Id,
    pub target: Option<Id>,
    pub input: Option<Number>,
    pub triggered: bool,
}

impl Usage {
    pub fn new(ability: Name, caster: Id, target: Option<Id>) -> Self {
        Self { ability, caster, target, input: None, triggered: false }
    }
}

impl<'r> Model<'r> {
    pub(super) fn frame_of(&self, usage: Usage) -> Frame<'r> {
        let def = &self.rules.abilities[usage.ability];
        let input = usage.input.unwrap_or(def.inputs.as_ref().map_or(0, |it| it.level).into());
        let target = usage.target.or(Some(usage.caster));
        Frame {
            target,
            chosen: target,
            input,
            labels: def.labels.clone(),
            ..Frame::of(usage.caster)
        }
    }

    fn cooldown_clock(&self, id: Id, ability: Name) -> Clock {
        self.clock(id, self.rules.abilities[ability].cooldown_clock)
    }

    fn group_clock(&self, id: Id, group: Name) -> Clock {
        self.clock(id, self.rules.cooldown_groups[group].clock)
    }

    /// An ability's timers, with the charges that have returned by now, and now on their clock.
    fn timers(&self, id: Id, ability: Name) -> (Timers, Time) {
        let mut timers = self.entities[id].timers.get(ability).copied().unwrap_or_default();
        let now = self.reading(self.cooldown_clock(id, ability));
        while timers.spent_charges > 0 && timers.next_charge <= now {
            timers.spent_charges -= 1;
            timers.next_charge += timers.recharge;
        }
        (timers, now)
    }

    fn change_timers(&mut self, id: Id, ability: Name, change: impl FnOnce(&mut Timers, Time)) {
        let (mut timers, now) = self.timers(id, ability);
        change(&mut timers, now);
        self.entities[id].timers.insert(ability, timers);
    }

    pub(super) fn cooldown(&self, id: Id, ability: Name) -> Time {
        self.left(self.cooldown_clock(id, ability), self.timers(id, ability).0.cooldown)
    }

    pub(super) fn recharge(&self, id: Id, ability: Name) -> Time {
        let (timers, now) = self.timers(id, ability);
        if timers.spent_charges > 0 { timers.next_charge - now } else { Time::ZERO }
    }

    /// The wait for the cooldown and for a charge.
    pub(super) fn own_wait(&self, id: Id, ability: Name) -> Time {
        let timers = self.timers(id, ability).0;
        let overdrawn = timers.spent_charges.checked_sub(self.most_charges(id, ability));
        let later = |count| Time::from_flicks(timers.recharge.flicks() * i64::from(count));
        let charge =
            overdrawn.map_or(Time::ZERO, |count| self.recharge(id, ability) + later(count));
        self.cooldown(id, ability).max(charge)
    }

    fn most_charges(&self, id: Id, ability: Name) -> u32 {
        self.rules.abilities[ability].charges.as_ref().map_or(0, |it| self.count(it, id))
    }

    pub(super) fn charges(&self, id: Id, ability: Name) -> u32 {
        self.most_charges(id, ability).saturating_sub(self.timers(id, ability).0.spent_charges)
    }

    pub(super) fn group_cooldown(&self, id: Id, group: Name) -> Time {
        let end = self.entities[id].groups.get(group).copied().unwrap_or_default();
        self.left(self.group_clock(id, group), end)
    }

    fn set_group_cooldown(&mut self, id: Id, group: Name, left: Time) {
        let end = self.reading(self.group_clock(id, group)) + left;
        self.entities[id].groups.insert(group, end);
    }

    /// The abilities that `start_cooldown` or `reduce_cooldown` names.
    fn named_abilities(&self, id: Id, name: Name) -> Vec<Name> {
        let is_named = |&ability: &Name| match name.strip_prefix("label:") {
            Some(label) => {
                self.is_granted(id, ability)
                    && any_under(&self.rules.abilities[ability].labels, &[label])
            }
            None => ability == name,
        };
        self.rules.abilities.keys().copied().filter(is_named).collect()
    }

    pub(super) fn reduce_cooldowns(&mut self, id: Id, name: Name, amount: Time) {
        if let Some(group) = name.strip_prefix("group:")
            && self.group_cooldown(id, group) > Time::ZERO
        {
            self.set_group_cooldown(id, group, self.group_cooldown(id, group) - amount);
        }
        for ability in self.named_abilities(id, name) {
            self.change_timers(id, ability, |timers, now| {
                if timers.cooldown > now {
                    timers.cooldown = timers.cooldown - amount;
                }
                timers.next_charge = timers.next_charge - amount;
            });
        }
    }

    pub(super) fn start_group(&mut self, id: Id, group: Name, amount: Option<Time>) {
        let own = &self.rules.cooldown_groups[group].cooldown;
        let amount = amount.unwrap_or_else(|| self.wait(Some(own), &Frame::of(id)));
        self.set_group_cooldown(id, group, self.group_cooldown(id, group).max(amount));
    }

    fn start_cooldown(&mut self, usage: Usage, amount: Option<Time>) {
        let own = self.rules.abilities[usage.ability].cooldown.as_ref();
        let amount = amount.unwrap_or_else(|| self.wait(own, &self.frame_of(usage)));
        self.change_timers(usage.caster, usage.ability, |timers, now| {
            timers.cooldown = timers.cooldown.max(now + amount);
        });
    }

    pub(super) fn start_cooldowns(&mut self, id: Id, name: Name, amount: Option<Time>) {
        if let Some(group) = name.strip_prefix("group:") {
            self.start_group(id, group, amount);
        }
        for ability in self.named_abilities(id, name) {
            self.start_cooldown(Usage::new(ability, id, None), amount);
        }
    }

    pub(super) fn is_granted(&self, id: Id, ability: Name) -> bool {
        let entity = &self.entities[id];
        entity.grants.contains(ability)
            || entity.instances.iter().any(|it| it.on && it.def.abilities.contains(&ability))
    }

    fn suits(&self, targeting: Targeting, caster: Id, target: Option<Id>) -> bool {
        let state = self.living(target);
        match targeting {
            Targeting::Caster => target.is_none_or(|target| target == caster),
            Targeting::Other => state.is_ok_and(|target| target != caster),
            Targeting::Any => target.is_none() || state.is_ok(),
            Targeting::Dead => state == Err("dead"),
            _ => target.is_none(),
        }
    }

    /// Whether the caster's tags and `usable_when` allow the use.
    pub(super) fn allows(&mut self, usage: Usage) -> bool {
        let (id, def) = (usage.caster, &self.rules.abilities[usage.ability]);
        def.requires.iter().all(|tag| self.tag_count(id, tag) > 0)
            && !self.has_any(id, &def.blocked_by)
            && self.holds(def.usable_when.as_ref(), &self.frame_of(usage))
    }

    /// The first reason to refuse a use, or else its price.
    pub(super) fn permit(&mut self, usage: Usage) -> Result<Price, Reason> {
        let Usage { ability, target, triggered, .. } = usage;
        let (id, def) = (self.living(Some(usage.caster))?, &self.rules.abilities[ability]);
        let need = |met: bool, reason| if met { Ok(()) } else { Err(reason) };
        let is_busy = self.entities[id].cast.is_some() || self.entities[id].cast_took.is_some();
        need(triggered || self.is_granted(id, ability), "not_granted")?;
        need(triggered || !is_busy || def.while_busy, "busy")?;
        need(self.suits(def.targeting, id, target), "bad_target")?;
        need(self.allows(usage), "blocked")?;
        need(self.cooldown(id, ability) == Time::ZERO, "cooldown")?;
        let groups_ready = def.groups.iter().all(|it| self.group_cooldown(id, it) == Time::ZERO);
        need(triggered || groups_ready, "group_cooldown")?;
        need(def.charges.is_none() || self.charges(id, ability) > 0, "no_charges")?;
        self.price(def, usage).ok_or("cost")
    }

    /// The cost, if the caster can pay it.
    pub(super) fn price(&mut self, def: &Ability, usage: Usage) -> Option<Price> {
        let (id, frame) = (usage.caster, self.frame_of(usage));
        let affordable = def.cost.iter().map(|(&name, cost)| {
            let cost = self.evaluate(cost, &frame);
            (self.base(id, name) - cost >= self.min(id, name).unwrap_or_default())
                .then_some((name, cost))
        });
        affordable.collect()
    }

    /// Takes the cost, cooldown and charge.
    pub(super) fn pay(&mut self, usage: Usage, price: &Price) {
        let (id, def) = (usage.caster, &self.rules.abilities[usage.ability]);
        let cooldown = self.wait(def.cooldown.as_ref(), &self.frame_of(usage));
        let recharge = def.recharge.as_ref().map(|it| self.span(it, &self.frame_of(usage)));
        self.start_cooldown(usage, Some(cooldown));
        if let Some(recharge) = recharge {
            self.change_timers(id, usage.ability, |timers, now| {
                if timers.spent_charges == 0 {
                    timers.next_charge = now + recharge;
                }
                timers.recharge = recharge;
                timers.spent_charges += 1;
            });
        }
        let left: Price =
            price.iter().map(|&(name, cost)| (name, self.base(id, name) - cost)).collect();
        for (attribute, base) in left {
            self.write(id, attribute, base);
        }
        if !price.is_empty() {
            self.settle(id, Some(id));
        }
    }
}
