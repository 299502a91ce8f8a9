//! Whether an ability may be used, and what a use costs.

use massforge::{Number, Refusal, Targeting, Time};

use super::Model;
use super::formulas::Frame;
use crate::case::{Ability, Id, Name};

#[derive(Clone, Copy, Default)]
pub struct Timers {
    pub cooldown: Time,
    missing_charges: u32,
    /// When the next charge returns, if any is missing.
    next_charge: Time,
    recharge: Time,
}

impl Timers {
    pub fn next_charge(self) -> Time {
        if self.missing_charges > 0 { self.next_charge } else { Time::ZERO }
    }
}

pub type Price = Vec<(Name, Number)>;

pub fn frame_of_use(def: &Ability, caster: Id, target: Option<Id>) -> Frame {
    let input = def.inputs.as_ref().map_or(0, |inputs| inputs.level).into();
    Frame { target: target.or(Some(caster)), input, ..Frame::of(caster) }
}

impl Model<'_> {
    /// An ability's timers, with the charges that have returned by now.
    pub(super) fn timers(&self, id: Id, ability: Name) -> Timers {
        let mut timers = self.entities[id].timers.get(ability).copied().unwrap_or_default();
        while timers.missing_charges > 0 && timers.next_charge <= self.now {
            timers.missing_charges -= 1;
            timers.next_charge += timers.recharge;
        }
        timers
    }

    pub(super) fn charges(&self, id: Id, ability: Name) -> u32 {
        self.rules.abilities[ability].charges.unwrap_or(0)
            - self.timers(id, ability).missing_charges
    }

    pub(super) fn group_cooldown(&self, id: Id, group: Name) -> Time {
        self.left(self.entities[id].groups.get(group).copied().unwrap_or_default())
    }

    pub(super) fn reduce_cooldown(&mut self, id: Id, ability: Name, amount: Time) {
        let mut timers = self.timers(id, ability);
        if timers.cooldown > self.now {
            timers.cooldown = timers.cooldown - amount;
        }
        timers.next_charge = timers.next_charge - amount;
        self.entities[id].timers.insert(ability, timers);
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
            Targeting::Dead => state == Err(Refusal::Dead),
            _ => target.is_none(),
        }
    }

    /// The first reason to refuse a use, or else its price.
    pub(super) fn permit(
        &mut self,
        name: Name,
        caster: Id,
        target: Option<Id>,
    ) -> Result<Price, Refusal> {
        let (id, def) = (self.living(Some(caster))?, &self.rules.abilities[name]);
        let frame = frame_of_use(def, caster, target);
        let need = |met: bool, reason| if met { Ok(()) } else { Err(reason) };
        need(self.is_granted(id, name), Refusal::NotGranted)?;
        need(self.entities[id].cast.is_none() || def.while_busy, Refusal::Busy)?;
        need(self.suits(def.targeting, id, target), Refusal::BadTarget)?;
        need(self.tags_allow(id, &def.requires, &def.blocked_by), Refusal::Blocked)?;
        need(self.holds(def.usable_when.as_ref(), &frame), Refusal::Blocked)?;
        need(self.timers(id, name).cooldown <= self.now, Refusal::Cooldown)?;
        let groups_ready =
            def.groups.iter().all(|group| self.group_cooldown(id, group) == Time::ZERO);
        need(groups_ready, Refusal::GroupCooldown)?;
        need(def.charges.is_none() || self.charges(id, name) > 0, Refusal::NoCharges)?;
        self.price(def, id, &frame).ok_or(Refusal::Cost)
    }

    /// The cost, if the caster can pay it.
    pub(super) fn price(&mut self, def: &Ability, id: Id, frame: &Frame) -> Option<Price> {
        let affordable = def.cost.iter().map(|(&name, cost)| {
            let cost = self.evaluate(cost, frame);
            (self.base(id, name) - cost >= self.min(id, name).unwrap_or_default())
                .then_some((name, cost))
        });
        affordable.collect()
    }

    /// Takes the cost, cooldown and charge.
    pub(super) fn pay(&mut self, name: Name, id: Id, price: &Price, frame: &Frame) {
        let (def, mut timers) = (&self.rules.abilities[name], self.timers(id, name));
        timers.cooldown = self.now + self.wait(def.cooldown.as_ref(), frame);
        if let Some(recharge) = &def.recharge {
            timers.recharge = self.span(recharge, frame);
            if timers.missing_charges == 0 {
                timers.next_charge = self.now + timers.recharge;
            }
            timers.missing_charges += 1;
        }
        self.entities[id].timers.insert(name, timers);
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
