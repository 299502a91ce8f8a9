//! A use of an ability, from its activation to its end.

use massforge::spec::Commit;
use massforge::{CancelReason, EventKind, Refusal, RemovalReason, Targeting, Time};

use super::abilities::{Price, frame_of_use};
use super::effects::Application;
use super::formulas::{Figures, Frame};
use super::{MILLISECOND, Model, PULSES_PER_PASS};
use crate::case::{Ability, Id, Name};

#[derive(Clone)]
pub struct Cast<'r> {
    serial: u64,
    pub ability: Name,
    pub def: &'r Ability,
    caster: Id,
    target: Option<Id>,
    cast_ends: Time,
    channel: Time,
    pulses_done: i64,
    committed: bool,
    executed: bool,
    /// While `on_execute` runs: whether the target has died.
    killing: Option<bool>,
    /// The `interrupted_by` tags that the caster had when last settled.
    tags_seen: Vec<Name>,
}

impl Cast<'_> {
    pub fn phase_ends(&self) -> Time {
        if self.executed { self.cast_ends + self.channel } else { self.cast_ends }
    }

    fn pulses(&self) -> i64 {
        self.def.pulses.unwrap_or(0)
    }

    pub fn deadline(&self) -> Time {
        if !self.executed || self.pulses_done == self.pulses() {
            return self.phase_ends();
        }
        let flicks = i128::from(self.channel.flicks()) * i128::from(self.pulses_done + 1);
        self.cast_ends + Time::from_flicks((flicks / i128::from(self.pulses())) as i64)
    }

    fn frame(&self) -> Frame {
        frame_of_use(self.def, self.caster, self.target)
    }
}

impl<'r> Model<'r> {
    fn raise_of(&mut self, cast: &Cast, kind: EventKind, detail: impl std::fmt::Display) {
        self.raise(kind, Some(cast.caster), cast.target, format!("{} {detail}", cast.ability));
    }

    fn is_running(&self, cast: &Cast) -> bool {
        self.entities[cast.caster].cast.as_ref().is_some_and(|it| it.serial == cast.serial)
    }

    fn interrupting_tags(&self, id: Id, def: &Ability) -> Vec<Name> {
        def.interrupted_by.iter().copied().filter(|tag| self.tag_count(id, tag) > 0).collect()
    }

    pub(super) fn use_ability(
        &mut self,
        ability: Name,
        caster: Id,
        target: Option<Id>,
    ) -> Result<(), Refusal> {
        let heard = self.events.len();
        let price =
            self.permit(ability, caster, target).inspect_err(|_| self.events.truncate(heard))?;
        let (rules, now) = (self.rules, self.now);
        let def = &rules.abilities[ability];
        let target = target.or((def.targeting != Targeting::None).then_some(caster));
        let frame = frame_of_use(def, caster, target);
        let wait = self.wait(def.cast.as_ref(), &frame);
        let least = Time::from_flicks(MILLISECOND.flicks() * def.pulses.unwrap_or(0));
        let channel =
            def.channel.as_ref().map_or(Time::ZERO, |it| self.span(it, &frame).max(least));
        let cast = Cast {
            serial: self.next_serial(),
            ability,
            def,
            caster,
            target,
            cast_ends: now + wait,
            channel,
            pulses_done: 0,
            committed: wait == Time::ZERO || def.commit == Commit::Start,
            executed: wait == Time::ZERO,
            killing: None,
            tags_seen: self.interrupting_tags(caster, def),
        };
        let required =
            if cast.executed { self.required(&cast, &def.while_active)? } else { Vec::new() };
        self.activate(&cast, &price, &required);
        Ok(())
    }

    fn activate(&mut self, cast: &Cast<'r>, price: &Price, required: &[Application]) {
        let (caster, frame) = (cast.caster, cast.frame());
        self.raise_of(cast, EventKind::Activated, "");
        for group in &cast.def.groups {
            let ends = self.now + self.wait(Some(&self.rules.cooldown_groups[group]), &frame);
            self.entities[caster].groups.insert(group, ends);
        }
        let lasts = cast.phase_ends() > self.now;
        if lasts {
            self.entities[caster].cast = Some(cast.clone());
        }
        if cast.committed {
            self.pay(cast.ability, caster, price, &frame);
        }
        for effect in &cast.def.while_active {
            let older = self.serial;
            if (!lasts || self.is_running(cast))
                && let Some(handle) = self.try_apply(&self.own_application(caster, effect))
                && handle > older
                && self.instance(handle).is_some()
            {
                self.instance_mut(handle).held_by_cast = true;
            }
        }
        if lasts && !self.is_running(cast) {
            self.release_effects(cast);
        } else if cast.executed {
            self.execute(cast, required);
        }
        if !lasts {
            self.complete(cast);
        }
    }

    /// Ends the `while_active` effects, but not those that another use still holds.
    fn release_effects(&mut self, cast: &Cast<'r>) {
        let running = self.entities[cast.caster].cast.as_ref();
        let held = self.handles(cast.caster, |instance| {
            let holds = |cast: &Cast| cast.def.while_active.contains(&instance.effect);
            instance.held_by_cast && holds(cast) && !running.is_some_and(holds)
        });
        held.into_iter()
            .for_each(|it| self.remove(it, RemovalReason::CastEnded, Some(cast.caster)));
    }

    /// The required applications, if all would be accepted after the caster's own effects `first`.
    fn required(&mut self, cast: &Cast<'r>, first: &[Name]) -> Result<Vec<Application>, Refusal> {
        let (frame, mut applications) = (cast.frame(), Vec::new());
        for action in cast.def.on_execute.iter().filter(|action| action.is_required()) {
            if self.holds(action.when.as_ref(), &frame) {
                applications.push(self.application(
                    &action.verb,
                    self.parties(action, &frame),
                    &frame,
                ));
            }
        }
        let own = first.iter().map(|effect| self.own_application(cast.caster, effect));
        let own = own.filter(|it| self.admit(it.effect, it.parties).is_ok());
        let all: Vec<Application> = own.chain(applications.iter().copied()).collect();
        let accepted = applications.is_empty() || self.admits_together(&all);
        if accepted { Ok(applications) } else { Err(Refusal::RolledBack) }
    }

    fn execute(&mut self, cast: &Cast<'r>, required: &[Application]) {
        self.raise_of(cast, EventKind::Executed, "");
        self.set_killing(cast, Some(false));
        if !cast.def.on_execute.is_empty() {
            self.nested(|model| model.run_execution(cast, required));
        }
        let (target, labels) = (cast.frame().target, &cast.def.labels);
        self.fire(cast.caster, "used_ability", target, labels, Figures::default());
        if self.set_killing(cast, None) == Some(true) {
            self.entities[cast.caster].cast = None;
            self.complete(cast);
        }
    }

    /// Returns what it was, if the cast is still running.
    fn set_killing(&mut self, cast: &Cast<'r>, killing: Option<bool>) -> Option<bool> {
        let own = self.entities[cast.caster].cast.as_mut().filter(|it| it.serial == cast.serial)?;
        std::mem::replace(&mut own.killing, killing)
    }

    fn run_execution(&mut self, cast: &Cast<'r>, required: &[Application]) {
        for application in required {
            self.try_apply(application);
            self.check_deaths();
        }
        let mut frame = cast.frame();
        for action in cast.def.on_execute.iter().filter(|action| !action.is_required()) {
            self.run(action, &mut frame);
        }
    }

    fn end_cast(&mut self, cast: &Cast<'r>) {
        let frame = cast.frame();
        let price = if cast.committed {
            Some(Vec::new())
        } else {
            self.price(cast.def, cast.caster, &frame)
        };
        let Some(price) = price else { return self.cancel(cast.caster, CancelReason::Cost, None) };
        let Ok(required) = self.required(cast, &[]) else {
            return self.cancel(cast.caster, CancelReason::RolledBack, None);
        };
        // With no channel to follow, nothing can cancel the use from here on.
        let channels = cast.channel > Time::ZERO;
        self.entities[cast.caster].cast = channels.then(|| Cast { executed: true, ..cast.clone() });
        if !cast.committed {
            self.pay(cast.ability, cast.caster, &price, &frame);
        }
        if !channels || self.is_running(cast) {
            self.execute(cast, &required);
        }
        if !channels {
            self.complete(cast);
        }
    }

    /// Handles the due boundaries of an entity's cast and channel.
    pub(super) fn run_cast(&mut self, id: Id) {
        let mut pulses = 0;
        while let Some(cast) = self.entities[id].cast.clone().filter(|it| it.deadline() <= self.now)
        {
            if !cast.executed {
                self.step(|model| model.end_cast(&cast));
            } else if cast.pulses_done == cast.pulses() {
                self.entities[id].cast = None;
                self.step(|model| model.complete(&cast));
            } else if pulses < PULSES_PER_PASS {
                pulses += 1;
                let pulses_done = cast.pulses_done + 1;
                self.entities[id].cast = Some(Cast { pulses_done, ..cast.clone() });
                self.raise_of(&cast, EventKind::ChannelPulse, pulses_done);
                self.step(|model| model.run_list(&cast.def.on_pulse, cast.frame()));
            } else {
                return;
            }
        }
    }

    fn complete(&mut self, cast: &Cast<'r>) {
        self.release_effects(cast);
        self.raise_of(cast, EventKind::Completed, "");
    }

    pub(super) fn cancel(&mut self, id: Id, reason: CancelReason, by: Option<Id>) {
        let Some(cast) = self.entities[id].cast.take() else { return };
        self.raise_of(&cast, EventKind::Cancelled, reason);
        self.release_effects(&cast);
        if reason == CancelReason::Interrupted {
            self.fire(id, "interrupted", by, &cast.def.labels, Figures::default());
        }
    }

    pub(super) fn interrupt_by_tags(&mut self, id: Id, by: Option<Id>) {
        let Some(cast) = self.entities[id].cast.clone() else { return };
        let tags_seen = self.interrupting_tags(id, cast.def);
        if tags_seen.iter().any(|tag| !cast.tags_seen.contains(tag)) {
            self.cancel(id, CancelReason::Interrupted, by);
        } else {
            self.entities[id].cast = Some(Cast { tags_seen, ..cast });
        }
    }

    pub(super) fn cancel_casts_at(&mut self, target: Id, reason: CancelReason) {
        for id in self.in_order() {
            match self.entities[id].cast.as_mut().filter(|cast| cast.target == Some(target)) {
                Some(Cast { killing: Some(killed), .. }) => *killed = true,
                Some(_) => self.cancel(id, reason, None),
                None => {}
            }
        }
    }

    /// Ends a despawning entity's cast, with no action.
    pub(super) fn retire_casts_of(&mut self, id: Id) {
        if let Some(cast) = self.entities[id].cast.take() {
            self.raise_of(&cast, EventKind::Cancelled, CancelReason::CasterDespawned);
        }
    }
}
