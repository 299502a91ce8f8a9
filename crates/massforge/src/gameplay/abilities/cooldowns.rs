//! Grants, cooldowns and charges, as uses and actions change them.

use smallvec::SmallVec;

use super::permission::Use;
use crate::gameplay::execution::frame::Frame;
use crate::gameplay::execution::run::Run;
use crate::handles::{Row, Who};
use crate::ids::{AbilityId, CooldownGroupId};
use crate::rules::Cooldowns;
use crate::state::{AbilityState, Cooldown};
use crate::time::{ClockTime, Time};
use crate::view::View;

impl View<'_> {
    /// The abilities among some cooldowns, in ID order.
    fn abilities_among(self, row: Row, cooldowns: Cooldowns) -> SmallVec<[AbilityId; 8]> {
        let label = match cooldowns {
            Cooldowns::Ability(ability) => return SmallVec::from_slice(&[ability]),
            Cooldowns::Group(_) => return SmallVec::new(),
            Cooldowns::Labelled(label) => label,
        };
        let own = self.state.abilities.of(row).iter().filter(|it| it.granted).map(|it| it.ability);
        let working = self.instances(row).filter(|(_, instance, _)| instance.is_on());
        let lent = working.flat_map(|(.., def)| def.abilities.iter().copied());
        let has_label =
            |&id: &AbilityId| self.any_label(&self.rules.abilities[id].labels, &[label]);
        let mut abilities: SmallVec<[_; 8]> = own.chain(lent).filter(has_label).collect();
        abilities.sort_unstable_by_key(|id| id.index());
        abilities.dedup();
        abilities
    }
}

impl Cooldown {
    /// Starts again, unless that would end it sooner.
    #[inline]
    fn restart(&mut self, now: ClockTime, span: Time) {
        let started = Self::starting(now, span);
        if started.ends >= self.ends {
            *self = started;
        }
    }

    fn shorten(&mut self, now: ClockTime, amount: Time) {
        if self.ends > now {
            self.ends = self.ends.before(amount);
        }
    }
}

impl Run<'_> {
    /// An ability's state, brought up to now, and the reading of its clock.
    #[inline]
    fn ability_mut(&mut self, row: Row, ability: AbilityId) -> (&mut AbilityState, ClockTime) {
        let now = self.view().cooldown_reading(row, ability);
        (self.state.abilities.get_mut(row, ability, now), now)
    }

    pub(crate) fn set_granted(&mut self, row: Row, ability: AbilityId, granted: bool) {
        self.ability_mut(row, ability).0.granted = granted;
    }

    /// Starts a group's cooldown, by default for its own length. Its formula has no labels.
    #[inline]
    pub(crate) fn start_group(
        &mut self,
        group: CooldownGroupId,
        span: Option<Time>,
        frame: &Frame,
    ) {
        let (row, own) = (frame.owner().row, &self.rules.groups[group].cooldown);
        let span = span.unwrap_or_else(|| self.eval_time(own, &frame.with_origin(None)));
        let (mut cooldown, now) =
            (self.view().group(row, group), self.view().group_reading(row, group));
        cooldown.restart(now, span);
        self.state.abilities.set_group(row, group, cooldown);
    }

    /// Takes a use's cooldown and charge.
    #[inline]
    pub(crate) fn spend_cooldown(&mut self, usage: &Use, frame: &Frame) {
        let def = &self.rules.abilities[usage.ability];
        let cooldown = def.cooldown.as_ref().map(|cooldown| self.eval_time(cooldown, frame));
        let recharge = def.charges.as_ref().map(|charges| self.eval_time(&charges.recharge, frame));
        if cooldown.is_none() && recharge.is_none() {
            return;
        }
        let (state, now) = self.ability_mut(usage.caster.row, usage.ability);
        cooldown.into_iter().for_each(|span| state.cooldown.restart(now, span));
        if let Some(span) = recharge.map(|span| span.max(Time::SHORTEST)) {
            let ends = if state.spent == 0 { now.after(span) } else { state.recharge.ends };
            state.recharge = Cooldown { ends, span };
            state.spent = state.spent.saturating_add(1);
        }
    }

    /// Starts cooldowns, by default each for its own length, as the entity would evaluate that.
    pub(crate) fn start_cooldowns(&mut self, row: Row, cooldowns: Cooldowns, span: Option<Time>) {
        let caster = self.state.entities.who(row);
        if let Cooldowns::Group(group) = cooldowns {
            self.start_group(group, span, &Frame::acting(caster, caster));
        }
        for ability in self.view().abilities_among(row, cooldowns) {
            let def = &self.rules.abilities[ability];
            let inputs = def.inputs.iter().map(|&(_, default)| default).collect();
            let usage = Use { ability, caster, target: Who::NOBODY, place: None, inputs };
            let own = |run: &mut Self| {
                Some(run.eval_time(def.cooldown.as_ref()?, &usage.frame(&usage.bindings())))
            };
            if let Some(span) = span.or_else(|| own(self)) {
                let (state, now) = self.ability_mut(row, ability);
                state.cooldown.restart(now, span);
            }
        }
    }

    pub(crate) fn reduce_cooldowns(&mut self, row: Row, cooldowns: Cooldowns, amount: Time) {
        if let Cooldowns::Group(group) = cooldowns {
            let mut cooldown = self.view().group(row, group);
            cooldown.shorten(self.view().group_reading(row, group), amount);
            self.state.abilities.set_group(row, group, cooldown);
        }
        for ability in self.view().abilities_among(row, cooldowns) {
            let (state, now) = self.ability_mut(row, ability);
            state.cooldown.shorten(now, amount);
            state.recharge.shorten(now, amount);
            // A recharge moved into the past has earned part of the next charge too.
            *state = state.at(now);
        }
    }
}
