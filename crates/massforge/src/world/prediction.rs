//! Playing one entity of a mirror ahead of the server.
//!
//! It is played alone in a world of its own, beside copies of its targets that nothing may change.
//! So the one interpreter serves, and whatever goes wrong there cannot reach the mirror.

use std::sync::Arc;

use smallvec::SmallVec;

use super::World;
use super::gate::Open;
use super::mirror::Mirror;
use crate::coordinator::{self, Driver};
use crate::events::{Event, EventKinds};
use crate::gameplay::{Attribution, Change, Run};
use crate::handles::{Entity, InstanceNumber, LifecycleNumber, Row, Who};
use crate::ids::AbilityId;
use crate::image::{self, Alias, BadImage, FIRST_PREDICTED, Sight, Word};
use crate::outcome::{CancelReason, Refusal};
use crate::rules::{Arguments, EntityFlags, FlowFields, Visibility};
use crate::state::{Cast, Clock, State, UseRequest};
use crate::time::Time;

/// How far back a prediction begins at most, however old its image is.
const HORIZON: Time = Time::from_secs(2);
/// The most passes of one prediction.
const PASSES: u32 = 4096;

/// What a client has asked of one of its entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// To use an ability, on a target or on none.
    Use(AbilityId, Option<Entity>),
    /// To cancel its cast or channel of an ability.
    Cancel(AbilityId),
}

/// What came of [`Mirror::predict`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Forecast {
    /// Why an intent could not be carried out by now. Those after it were not tried.
    pub refusal: Option<Refusal>,
    /// The images of the events that the last intent raised.
    pub events: Vec<Vec<Word>>,
    /// When time alone may next change the prediction.
    pub expires: Option<Time>,
}

impl Mirror {
    /// Shows an entity as it would be now, if it was as `image` says at `since`, and each intent was then
    /// carried out as soon from its time on as it could be.
    ///
    /// Costs, cooldowns, casts, expiries and what the entity does to itself are played. Whatever takes
    /// dice or a secret, any hit or heal, and all that is done to others are left out.
    ///
    /// # Errors
    /// As for [`show`](Self::show).
    pub fn predict(
        &mut self,
        alias: Alias,
        image: &[Word],
        since: Time,
        intents: &[(Time, Intent)],
    ) -> Result<Forecast, BadImage> {
        Alias::from_bits(alias.to_bits()).ok_or(BadImage("an alias is out of range"))?;
        Self::check(&self.world.rules, image)?;
        let (who, now) = (alias.who(), self.world.time());
        let start = since.max(now - HORIZON).clamp(Time::ZERO, now);
        self.set_stage(who, image, start, intents);
        let (rules, stage) = (self.world.rules.clone(), &mut self.rehearsal.unrecorded());
        let is_living = |stage: &World| stage.view().living(who).is_ok();
        let mut forecast = Forecast::default();
        let mut predicted = None;
        if is_living(stage) {
            let before = stage.own_image(who);
            forecast = stage.rehearse(who, intents, now);
            // Deaths are the server's.
            predicted = is_living(stage)
                .then(|| image::merge(&rules.0, image, &before, &stage.own_image(who)));
        }
        self.show_checked(who, predicted.as_deref().unwrap_or(image));
        if !intents.is_empty() && !self.world.is_alive(self.entity(alias)) {
            forecast.refusal = Some(Refusal::Dead);
        }
        Ok(forecast)
    }

    fn set_stage(&mut self, who: Who, image: &[Word], start: Time, intents: &[(Time, Intent)]) {
        let (shown, stage) = (&self.world.state, &mut self.rehearsal.unrecorded());
        let rules = Arc::clone(&stage.rules.0);
        let clock = Clock { now: start, ..Clock::default() };
        let symbols = Arc::clone(&shown.symbols);
        *stage.state_mut() =
            State { world: shown.world, clock, symbols, is_mirror: true, ..State::new(&rules, 0) };
        stage.state_mut().instances.last_number = InstanceNumber(FIRST_PREDICTED);
        stage.state_mut().casts.last_lifecycle = LifecycleNumber(FIRST_PREDICTED);
        stage.scratch.predicting = Some(who);
        image::install(&rules, stage.state_mut(), who, image);

        let aimed = stage.view().cast_of(who.row).map(|cast| cast.target);
        let targets = intents.iter().filter_map(|(_, intent)| match intent {
            Intent::Use(_, target) => Some(self.world.view().who(*target)),
            Intent::Cancel(_) => None,
        });
        for target in targets.chain(aimed).filter(|target| target.row != who.row) {
            if let Some(row) = shown.entities.find(target) {
                image::install(&rules, stage.state_mut(), target, &self.entries[row.index()].image);
                stage.state_mut().entities[row].flags.remove(EntityFlags::TRIGGERS);
                // Else a death here would cancel it.
                let casts = &mut stage.state_mut().casts;
                if let Some(cast) = casts.of(row).map(|slot| casts.end(slot)) {
                    casts.begin(Cast { target: Who::NOBODY, ..cast }, &[], None);
                }
            }
        }
        stage.cause(|run| run.silently(|run| run.wake_up(who.row)));
    }
}

impl Run<'_> {
    /// Gives an entity that was installed from an image all that gameplay keeps beside that: held tags,
    /// thresholds, cached values and places in the schedules.
    fn wake_up(&mut self, row: Row) {
        let (rules, nobody) = (self.rules, Attribution::default());
        let sent: SmallVec<[_; 8]> = self.state.tags.of(row).map(|it| (it.tag, it.own)).collect();
        if self.view().has(row, EntityFlags::REGENERATES) {
            let anchor = self.view().cells(row).time(FlowFields::ANCHOR).min(self.now());
            self.state.entities.set(row, FlowFields::ANCHOR, anchor.flicks());
            self.state.entities.set(row, FlowFields::WAKE, Time::NEVER.flicks());
            self.state.crossings.entities += 1;
        }
        let change = &mut self.begin(row, nobody);
        for held in SmallVec::<[_; 8]>::from_slice(self.state.instances.holdings(row)) {
            let def = &rules.effects[held.effect];
            if self.state.instances[held.slot].is_on() {
                self.hold_tags(change, &def.tags, true);
            }
            self.reschedule(held.slot);
        }
        rules.attributes.ids().for_each(|attribute| change.touch(rules, attribute));
        // The template knows better than the defaults what a secret is, and may keep it from killing.
        let given = rules.templates[self.state.entities[row].template()].attributes.iter().copied();
        let guesses = given.filter(|&(id, _)| rules.exposure.attribute(id) > Visibility::Owner);
        self.form(change, guesses, |run, change: &mut Change| {
            drop(run.settle(change));
            // What was sent has the held counts in it, which are now there twice.
            let change = &mut run.begin(row, nobody);
            for (tag, count) in sent {
                run.change_tag(change, tag, |it| it.own = count.saturating_sub(it.held));
            }
            drop(run.settle(change));
        });
        if let Some(slot) = self.state.casts.of(row) {
            let def = &rules.abilities[self.state.casts[slot].ability];
            self.state.casts[slot].interrupters = self.view().interrupters(row, def);
            self.reschedule_cast(slot);
        }
    }
}

/// In a mirror's worlds, each handle is its own alias.
fn own_sight(who: Who) -> impl Fn(Entity) -> Option<Sight> {
    move |entity| {
        let audience = if entity.who == who { Visibility::Owner } else { Visibility::Everyone };
        Some(Sight { alias: Alias::of(entity), audience })
    }
}

impl Open<'_> {
    fn own_image(&self, who: Who) -> Vec<Word> {
        let mut words = Vec::new();
        self.image(self.view().entity(who.row), own_sight(who), &mut words);
        words
    }

    fn rehearse(&mut self, who: Who, intents: &[(Time, Intent)], now: Time) -> Forecast {
        let (mut forecast, mut passes) = (Forecast::default(), PASSES);
        for &(time, intent) in intents {
            self.run_until(time.min(now), &mut passes);
            let events = loop {
                match self.attempt(who, intent) {
                    Err(_) if self.time() < now && passes > 0 => {
                        passes -= 1;
                        self.run_until(self.next_chance(who, intent).min(now), &mut passes);
                    }
                    result => break result,
                }
            };
            let image = |event: &Event| {
                let mut words = Vec::new();
                self.event_image(event, own_sight(who), &mut words).then_some(words)
            };
            forecast.events = events.iter().flatten().filter_map(image).collect();
            forecast.refusal = events.err();
            if forecast.refusal.is_some() {
                break;
            }
        }
        self.run_until(now, &mut passes);
        let next =
            if forecast.refusal.is_some() { now } else { coordinator::next_pass(&self.state) };
        Forecast { expires: Some(next).filter(|&next| next != Time::NEVER), ..forecast }
    }

    /// The next time at which a refused intent might not be.
    fn next_chance(&self, who: Who, intent: Intent) -> Time {
        let (Intent::Use(ability, _) | Intent::Cancel(ability)) = intent;
        let wait = self.ready_in(Entity { who, world: self.state.world }, ability);
        let ready = if wait > Time::ZERO { self.time().after(wait) } else { Time::NEVER };
        ready.min(coordinator::next_pass(&self.state))
    }

    fn run_until(&mut self, time: Time, passes: &mut u32) {
        loop {
            let next = coordinator::next_pass(&self.state);
            if next > time || *passes == 0 {
                break;
            }
            *passes -= 1;
            coordinator::pass(self, next);
        }
        self.state_mut().clock.now = self.time().max(time);
    }

    fn attempt(&mut self, caster: Who, intent: Intent) -> Result<Vec<Event>, Refusal> {
        let (Intent::Use(ability, _) | Intent::Cancel(ability)) = intent;
        let ability = self.rules.0.abilities.follow(ability).ok_or(Refusal::UnknownId)?;
        self.events.recorded =
            EventKinds::ALL.iter().filter(|&kind| image::is_portable(kind)).collect();
        let result = self.cause(|run| match intent {
            Intent::Use(_, target) => {
                let target = run.view().who(target);
                run.try_use(
                    &UseRequest { ability, caster, target, inputs: Arguments::new(), place: None },
                    None,
                )
                .map(drop)
            }
            Intent::Cancel(_) => {
                let casts = &run.state.casts;
                let slot = casts.of(caster.row).filter(|&slot| casts[slot].ability == ability);
                // One that has ended meanwhile is as good as cancelled.
                slot.into_iter().for_each(|slot| run.cancel(slot, CancelReason::Withdrawn));
                Ok(())
            }
        });
        self.events.recorded = EventKinds::NONE;
        let events = Vec::from_iter(self.drain_events());
        result.map(|()| events)
    }
}
