//! A use of an ability, from its activation to its end.

use massforge::spec::Commit;
use massforge::{EventKind, Number, Targeting, Time};

use super::abilities::{Price, Usage};
use super::actions::Parties;
use super::application::Application;
use super::clocks::Clock;
use super::formulas::{Figures, Frame};
use super::triggers::Stimulus;
use super::{MILLISECOND, Model, PULSES_PER_PASS};
use crate::case::{Ability, Id, Name, Verb};
use crate::observed::Reason;

#[derive(Clone)]
pub struct Cast<'r> {
    pub serial: u64,
    pub usage: Usage,
    pub def: &'r Ability,
    clock: Clock,
    began: Time,
    /// The full lengths, whatever has moved the ends.
    cast: Time,
    pub channel: Time,
    cast_ends: Time,
    /// What is left of the channel's length.
    channel_kept: Time,
    pulses_done: i64,
    committed: bool,
    pub executed: bool,
    /// While `on_execute` runs: whether the target has died.
    killing: Option<bool>,
    /// The `interrupted_by` tags that the caster had when last settled.
    tags_seen: Vec<Name>,
}

impl Cast<'_> {
    fn phase_ends(&self) -> Time {
        if self.executed { self.cast_ends + self.channel_kept } else { self.cast_ends }
    }

    fn next_pulse(&self) -> Option<Time> {
        let pulses =
            self.def.pulses.filter(|&pulses| self.executed && self.pulses_done < pulses)?;
        let flicks = i128::from(self.channel.flicks()) * i128::from(self.pulses_done + 1);
        let offset = Time::from_flicks((flicks / i128::from(pulses)) as i64);
        (offset <= self.channel_kept).then(|| self.cast_ends + offset)
    }
}

impl<'r> Model<'r> {
    pub(super) fn phase_left(&self, cast: &Cast) -> Time {
        self.left(cast.clock, cast.phase_ends())
    }

    /// The world time of its next boundary.
    pub(super) fn cast_deadline(&self, cast: &Cast) -> Option<Time> {
        self.reached(cast.clock, cast.next_pulse().unwrap_or(cast.phase_ends()))
    }

    pub(super) fn cast_elapsed(&self, id: Id) -> Time {
        let entity = &self.entities[id];
        let running = entity.cast.as_ref().map(|cast| self.reading(cast.clock) - cast.began);
        entity.cast_took.or(running).unwrap_or_default()
    }

    fn cast_frame(&self, cast: &Cast) -> Frame<'r> {
        Frame { usage: Some(cast.serial), ..self.frame_of(cast.usage) }
    }

    fn raise_of(&mut self, cast: &Cast, kind: EventKind, detail: impl std::fmt::Display) {
        let Usage { ability, caster, target, .. } = cast.usage;
        self.raise(kind, Some(caster), target, format!("{ability} {detail}"));
    }

    fn tell_caster(&mut self, cast: &Cast, event: Name, other: Option<Id>) {
        let stimulus = Stimulus::new(event, other, &cast.def.labels);
        self.fire(Some(cast.usage.caster), &stimulus, Figures::default());
    }

    fn running(&mut self, cast: &Cast) -> Option<&mut Cast<'r>> {
        self.entities[cast.usage.caster].cast.as_mut().filter(|it| it.serial == cast.serial)
    }

    fn interrupting_tags(&self, id: Id, def: &Ability) -> Vec<Name> {
        def.interrupted_by.iter().copied().filter(|tag| self.tag_count(id, tag) > 0).collect()
    }

    /// The `use` action.
    pub(super) fn use_in_list(
        &mut self,
        ability: Name,
        parties: &Parties,
        input: Option<Number>,
        triggered: bool,
    ) -> Result<(), Reason> {
        let targeting = self.rules.abilities[ability].targeting;
        let target =
            parties.on.filter(|_| !matches!(targeting, Targeting::None | Targeting::Caster));
        let caster = self.present(parties.by)?;
        self.use_ability(Usage { ability, caster, target, input, triggered })
    }

    pub(super) fn use_ability(&mut self, mut usage: Usage) -> Result<(), Reason> {
        let heard = self.events.len();
        let price = self.permit(usage).inspect_err(|_| self.events.truncate(heard))?;
        let (def, caster) = (&self.rules.abilities[usage.ability], usage.caster);
        usage.target = usage.target.or((def.targeting != Targeting::None).then_some(caster));
        let (frame, clock) = (self.frame_of(usage), self.clock(caster, def.cast_clock));
        let wait = self.wait(def.cast.as_ref().filter(|_| !usage.triggered), &frame);
        let least = Time::from_flicks(MILLISECOND.flicks() * def.pulses.unwrap_or(0));
        let channel =
            def.channel.as_ref().map_or(Time::ZERO, |it| self.span(it, &frame).max(least));
        let cast = Cast {
            serial: self.next_serial(),
            usage,
            def,
            clock,
            began: self.reading(clock),
            cast: wait,
            channel,
            cast_ends: self.reading(clock) + wait,
            channel_kept: channel,
            pulses_done: 0,
            committed: wait == Time::ZERO || def.commit == Commit::Start,
            executed: wait == Time::ZERO,
            killing: None,
            tags_seen: self.interrupting_tags(caster, def),
        };
        let required =
            if cast.executed { self.required(&cast, &def.while_active)? } else { Vec::new() };
        self.activate(&cast, &price, required);
        Ok(())
    }

    fn activate(&mut self, cast: &Cast<'r>, price: &Price, required: Vec<Application<'r>>) {
        let Usage { caster, target, triggered, .. } = cast.usage;
        self.raise_of(cast, EventKind::Activated, "");
        for group in cast.def.groups.iter().filter(|_| !triggered) {
            self.start_group(caster, group, None);
        }
        let lasts = cast.phase_ends() > cast.began;
        if lasts {
            self.entities[caster].cast = Some(cast.clone());
        }
        let goes_on = |model: &mut Self| !lasts || model.running(cast).is_some();
        if cast.committed {
            self.pay(cast.usage, price);
        }
        for effect in &cast.def.while_active {
            if goes_on(self) {
                let own = self.own_application(caster, effect);
                self.try_apply(Application { in_use: Some(cast.serial), is_held: true, ..own });
            }
        }
        if goes_on(self) {
            self.tell_caster(cast, "began_ability", target.or(Some(caster)));
        }
        if !goes_on(self) {
            self.release_effects(cast);
        } else if cast.executed && self.passes_hooks(cast) {
            self.execute(cast, required);
            if !lasts {
                self.complete(cast);
            }
        }
    }

    /// Ends the `while_active` effects, but not those that another use holds or that death will take.
    fn release_effects(&mut self, cast: &Cast<'r>) {
        let caster = cast.usage.caster;
        let running = self.entities[caster].cast.as_ref();
        let is_dying = self.dying.contains(&(caster, self.entities[caster].revivals));
        let held = self.handles(caster, |instance| {
            let holds = |cast: &Cast| cast.def.while_active.contains(&instance.effect);
            instance.held_by.is_some()
                && holds(cast)
                && !running.is_some_and(holds)
                && (!is_dying || instance.def.survives_death)
        });
        held.into_iter().for_each(|it| self.remove(it, "cast_ended", Some(caster)));
    }

    /// The required applications, if all would be accepted after the caster's own effects `first`.
    fn required(
        &mut self,
        cast: &Cast<'r>,
        first: &[Name],
    ) -> Result<Vec<Application<'r>>, Reason> {
        let (frame, mut applications) = (self.cast_frame(cast), Vec::new());
        for action in &cast.def.on_execute {
            if let Verb::Apply(apply) = &action.verb
                && apply.required
                && self.holds(action.when.as_ref(), &frame)
            {
                applications.push(self.application(apply, &self.parties(action, &frame), &frame));
            }
        }
        let own = first.iter().map(|effect| self.own_application(cast.usage.caster, effect));
        let own = own.filter(|it| self.admits_together(std::slice::from_ref(it)));
        let all: Vec<Application> = own.chain(applications.iter().cloned()).collect();
        let accepted = applications.is_empty() || self.admits_together(&all);
        if accepted { Ok(applications) } else { Err("rolled_back") }
    }

    /// Runs the target's `before_ability` hooks, and says whether the use goes on.
    fn passes_hooks(&mut self, cast: &Cast<'r>) -> bool {
        let Usage { caster, target, .. } = cast.usage;
        let (was_running, was_alive) = (self.running(cast).is_some(), self.living(target).is_ok());
        let stimulus = Stimulus::new("before_ability", Some(caster), &cast.def.labels);
        let result = self.hook(target.filter(|&it| it != caster), &stimulus, Figures::default());
        let killed = (was_alive && self.living(target).is_err()).then_some("target_died");
        if was_running && self.running(cast).is_none() {
            return false;
        }
        let Some(reason) = result.err().or(killed) else { return true };
        if was_running {
            self.entities[caster].cast = None;
        }
        self.abandon(cast, reason, None);
        false
    }

    fn execute(&mut self, cast: &Cast<'r>, required: Vec<Application<'r>>) {
        let Usage { caster, target, .. } = cast.usage;
        self.raise_of(cast, EventKind::Executed, "");
        self.set_killing(cast, Some(false));
        if !cast.def.on_execute.is_empty() {
            self.nested(|model| model.run_execution(cast, required));
        }
        self.tell_caster(cast, "used_ability", target.or(Some(caster)));
        if self.set_killing(cast, None) == Some(true) {
            self.entities[caster].cast = None;
            self.complete(cast);
        }
    }

    /// Returns what it was, if the cast is still running.
    fn set_killing(&mut self, cast: &Cast<'r>, killing: Option<bool>) -> Option<bool> {
        std::mem::replace(&mut self.running(cast)?.killing, killing)
    }

    fn run_execution(&mut self, cast: &Cast<'r>, required: Vec<Application<'r>>) {
        for application in required {
            self.try_apply(application);
            self.check_deaths();
        }
        let mut frame = self.cast_frame(cast);
        for action in cast.def.on_execute.iter().filter(|action| !action.is_required()) {
            _ = self.run(action, &mut frame);
        }
    }

    /// Cancels a use that asks its conditions again and no longer meets them, and says so.
    fn fails_recheck(&mut self, cast: &Cast<'r>) -> bool {
        let Usage { ability, caster, .. } = cast.usage;
        let fails =
            cast.def.recheck && !(self.is_granted(caster, ability) && self.allows(cast.usage));
        if fails {
            self.cancel(caster, "blocked", None);
        }
        fails
    }

    fn end_cast(&mut self, cast: &Cast<'r>) {
        let caster = cast.usage.caster;
        if self.fails_recheck(cast) {
            return;
        }
        let price =
            if cast.committed { Some(Vec::new()) } else { self.price(cast.def, cast.usage) };
        let Some(price) = price else { return self.cancel(caster, "cost", None) };
        let Ok(required) = self.required(cast, &[]) else {
            return self.cancel(caster, "rolled_back", None);
        };
        // With no channel to follow, only a hook can cancel the use from here on.
        let channels = cast.channel > Time::ZERO;
        self.entities[caster].cast = channels.then(|| Cast { executed: true, ..cast.clone() });
        self.entities[caster].cast_took = Some(cast.cast_ends - cast.began);
        if !cast.committed {
            self.pay(cast.usage, &price);
        }
        let executes = (!channels || self.running(cast).is_some()) && self.passes_hooks(cast);
        if executes {
            self.execute(cast, required);
        }
        self.entities[caster].cast_took = None;
        if executes && !channels {
            self.complete(cast);
        }
    }

    fn pulse_channel(&mut self, cast: &Cast<'r>) {
        if !self.fails_recheck(cast) {
            let pulses_done = cast.pulses_done + 1;
            self.entities[cast.usage.caster].cast = Some(Cast { pulses_done, ..cast.clone() });
            self.raise_of(cast, EventKind::ChannelPulse, pulses_done);
            self.run_list(&cast.def.on_pulse, self.cast_frame(cast));
        }
    }

    /// The entity's cast or channel, if it has a boundary that is due.
    pub(super) fn due_cast(&self, id: Id) -> Option<Cast<'r>> {
        self.entities[id]
            .cast
            .clone()
            .filter(|it| self.cast_deadline(it).is_some_and(|it| it <= self.now))
    }

    /// Handles the due boundaries of a cast and its channel.
    pub(super) fn run_cast(&mut self, due: &Cast) {
        let (id, mut pulses) = (due.usage.caster, 0);
        while let Some(cast) = self
            .due_cast(id)
            .filter(|it| it.serial == due.serial && !self.woken.contains(&it.serial))
        {
            if !cast.executed {
                self.step(|model| model.end_cast(&cast));
            } else if cast.next_pulse().is_none() {
                self.entities[id].cast = None;
                self.step(|model| model.complete(&cast));
            } else if pulses < PULSES_PER_PASS {
                pulses += 1;
                self.step(|model| model.pulse_channel(&cast));
            } else {
                return;
            }
        }
    }

    /// Moves the end of the present phase to what `moved` makes of it and of the clock's reading.
    fn move_phase_end(&mut self, id: Id, moved: impl Fn(&Cast, Time, Time) -> Time) {
        let Some(mut cast) = self.entities[id].cast.clone() else { return };
        let was_due = self.due_cast(id).is_some();
        let end = moved(&cast, cast.phase_ends(), self.reading(cast.clock));
        if cast.executed {
            cast.channel_kept = end - cast.cast_ends;
        } else {
            cast.cast_ends = end;
        }
        self.entities[id].cast = Some(cast);
        self.woken.extend(self.due_cast(id).filter(|_| !was_due).map(|it| it.serial));
    }

    pub(super) fn delay_cast(&mut self, id: Id, amount: Time) {
        self.move_phase_end(id, |cast, end, now| {
            if cast.executed {
                (end - amount).max(now).min(end)
            } else {
                (end + amount).min(now + cast.cast)
            }
        });
    }

    pub(super) fn finish_cast(&mut self, id: Id) {
        self.move_phase_end(id, |_, end, now| end.min(now));
    }

    fn complete(&mut self, cast: &Cast<'r>) {
        self.release_effects(cast);
        self.raise_of(cast, EventKind::Completed, "");
    }

    pub(super) fn cancel(&mut self, id: Id, reason: Reason, by: Option<Id>) {
        if let Some(cast) = self.entities[id].cast.take() {
            self.abandon(&cast, reason, by);
        }
    }

    fn abandon(&mut self, cast: &Cast<'r>, reason: Reason, by: Option<Id>) {
        self.raise_of(cast, EventKind::Cancelled, reason);
        if reason != "caster_despawned" {
            self.release_effects(cast);
        }
        if reason == "interrupted" {
            self.tell_caster(cast, "interrupted", by);
        }
    }

    pub(super) fn interrupt_by_tags(&mut self, id: Id, by: Option<Id>) {
        let Some(cast) = self.entities[id].cast.clone() else { return };
        let tags_seen = self.interrupting_tags(id, cast.def);
        if tags_seen.iter().any(|tag| !cast.tags_seen.contains(tag)) {
            self.cancel(id, "interrupted", by);
        } else {
            self.entities[id].cast = Some(Cast { tags_seen, ..cast });
        }
    }

    pub(super) fn cancel_casts_at(&mut self, target: Id, reason: Reason) {
        for id in self.in_order() {
            match self.entities[id].cast.as_mut().filter(|cast| cast.usage.target == Some(target)) {
                Some(Cast { killing: Some(killed), .. }) => *killed = true,
                Some(_) => self.cancel(id, reason, None),
                None => {}
            }
        }
    }
}
