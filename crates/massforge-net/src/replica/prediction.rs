//! A client's requests, and showing their outcome before the server has had them.
//!
//! An owned entity is shown as its last image, played on to the present with the requests that the image
//! does not reflect. So a rejection needs no undoing: the request is only left out from then on.

use massforge::replication::{Alias, Forecast, Intent, Key, Unit, Word};
use massforge::{AbilityId, Entity, Refusal, Time};

use super::state::{Foretold, Pending, Replica, ReplicaEvent};
use crate::error::Rejection;
use crate::ids::RequestId;
use crate::wire::{Answer, Ask, MOST_REQUESTS, host};

/// What a predicted event has in common with the server's: its kind, its definitions and its subject.
fn likeness(image: &[Word]) -> Vec<Word> {
    let subject = image.iter().find(|word| word.key.unit() == Unit::Entity);
    let is_id = |word: &&Word| {
        word.key.unit() == Unit::Id && word.key.item() == 0 && word.key.part() != Key::HOST
    };
    image.iter().filter(is_id).chain(subject).copied().collect()
}

impl Replica {
    /// Asks the server to use an ability, and shows at once what that does to the caster: its cost,
    /// cooldown and cast, and its effects on itself. A [`ReplicaEvent::Confirmed`] or
    /// [`ReplicaEvent::Rejected`] follows.
    ///
    /// An ability that is not [predictable](massforge::World::is_predictable) is only asked for.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// replica.use_ability(blink, own, None)?;
    /// assert_eq!(replica.world().attribute(own, mana), Some(70.into()));
    /// assert_eq!(replica.use_ability(blink, own, None), Err(Refusal::Cooldown.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Why the server would reject it. Nothing is sent then, so it may be called every frame.
    pub fn use_ability(
        &mut self,
        ability: AbilityId,
        caster: Entity,
        target: Option<Entity>,
    ) -> Result<RequestId, Rejection> {
        self.ask(caster, Intent::Use(ability, target))
    }

    /// Asks the server to cancel the caster's cast or channel, and shows that at once.
    ///
    /// # Errors
    /// As for [`use_ability`](Self::use_ability), and [`Refusal::Stale`] if it has none.
    pub fn cancel(&mut self, caster: Entity) -> Result<RequestId, Rejection> {
        let ability = self.world().cast(caster).map(|cast| cast.ability);
        let ability = ability.ok_or(if self.owns(caster) {
            Refusal::Stale.into()
        } else {
            Rejection::NotOwned
        })?;
        self.ask(caster, Intent::Cancel(ability))
    }

    fn ask(&mut self, caster: Entity, intent: Intent) -> Result<RequestId, Rejection> {
        let (world, rules) = (self.world(), self.world().rules());
        let (ability, target) = match intent {
            Intent::Use(ability, target) => (ability, target),
            Intent::Cancel(ability) => (ability, None),
        };
        let is_cancel = matches!(intent, Intent::Cancel(_));
        let is_predicted = is_cancel || world.is_predictable(ability);
        let refuse_if =
            |refused: bool, reason: Rejection| if refused { Err(reason) } else { Ok(()) };
        refuse_if(!self.owns(caster), Rejection::NotOwned)?;
        refuse_if(!rules.is_open_to_clients(ability), Rejection::NotOpen)?;
        refuse_if(target.is_some_and(|target| !world.exists(target)), Rejection::NotSeen)?;
        refuse_if(self.unanswered.len() == MOST_REQUESTS, Rejection::RateLimited)?;
        if is_predicted && !is_cancel {
            world.can_use(&massforge::Use::new(ability, caster).on(target))?;
        }
        // The ID may be from before a reload.
        let place =
            rules.ability(rules.name(ability)).map_err(|_| Rejection::NotOpen)?.index() as u32;
        let ask = Ask {
            ability: place,
            is_cancel,
            caster: Alias::of(caster),
            target: target.map(Alias::of),
        };
        let (number, time) = (self.answered + self.unanswered.len() as u64 + 1, self.clock.shown);
        if is_predicted {
            let forecast = self.predict(ask.caster, Some(intent));
            if let Some(reason) = forecast.refusal {
                self.announce(false);
                return Err(reason.into());
            }
            for image in forecast.events {
                _ = self.mirror.raise(&image);
                self.foretold.push_back(Foretold {
                    request: number,
                    likeness: likeness(&image),
                    since: self.clock.real,
                });
            }
            self.announce(true);
        }
        self.unanswered.push_back(Pending {
            number,
            ask,
            intent: is_predicted.then_some(intent),
            time,
        });
        Ok(RequestId(number))
    }

    /// Shows an entity with its pending requests, and perhaps one more.
    pub(super) fn predict(&mut self, alias: Alias, new: Option<Intent>) -> Forecast {
        let slot = &self.slots[alias.index as usize];
        let reflected = host::get(&slot.image, host::REQUEST);
        self.confirmed.retain(|it| it.ask.caster != alias || it.number > reflected);
        let pending = self.confirmed.iter().chain(&self.unanswered);
        let pending = pending.filter(|it| it.ask.caster == alias && it.number > reflected);
        let intents = pending.filter_map(|it| Some((it.time, it.intent?)));
        let intents: Vec<(Time, Intent)> =
            intents.chain(new.map(|intent| (self.clock.shown, intent))).collect();
        // The image has passed its check.
        let forecast =
            self.mirror.predict(alias, &slot.image, slot.since, &intents).unwrap_or_default();
        self.played.insert(alias.index, forecast.expires);
        forecast
    }

    /// Predicts again each entity that has come to a deadline.
    pub(super) fn predict_expired(&mut self) {
        let expired = self
            .played
            .iter()
            .filter(|(_, expires)| expires.is_some_and(|it| it <= self.clock.shown));
        for alias in Vec::from_iter(expired.map(|(&index, _)| self.alias(index))) {
            self.predict(alias, None);
        }
        self.announce(false);
    }

    pub(super) fn stop_playing(&mut self, alias: Alias) {
        if self.played.remove(&alias.index).is_some() {
            self.confirmed.retain(|pending| pending.ask.caster != alias);
            let own = self.unanswered.iter_mut().filter(|pending| pending.ask.caster == alias);
            own.for_each(|pending| pending.intent = None);
        }
    }

    /// Returns the entity that must be shown again for it, if it is the next answer.
    pub(super) fn take_answer(&mut self, answer: Answer) -> Option<Alias> {
        let pending = self.unanswered.pop_front_if(|pending| pending.number == answer.request)?;
        let request = RequestId(answer.request);
        self.answered = answer.request;
        match answer.result {
            Ok(time) if pending.intent.is_some() => {
                // Else the player would wait out the delay with each cooldown.
                let step = self.clock.lead_by(time - pending.time);
                self.unanswered.iter_mut().for_each(|later| later.time += step);
                self.confirmed.push(Pending { time, ..pending });
            }
            Ok(_) => {}
            Err(_) => self.foretold.retain(|event| event.request != answer.request),
        }
        self.events.push(match answer.result {
            Ok(_) => ReplicaEvent::Confirmed { request },
            Err(reason) => ReplicaEvent::Rejected { request, reason },
        });
        pending.intent.map(|_| pending.ask.caster)
    }

    /// Whether one of the server's events was raised when its request was made. Each counts once.
    pub(super) fn was_foretold(&mut self, image: &[Word]) -> bool {
        let request = host::get(image, host::REQUEST);
        let is_it =
            |event: &Foretold| event.request == request && event.likeness == likeness(image);
        self.foretold.iter().position(is_it).and_then(|place| self.foretold.remove(place)).is_some()
    }
}
