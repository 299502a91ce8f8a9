//! Taking in a server's packet.

use std::collections::BTreeSet;

use massforge::replication::{Alias, Unit, Word};
use massforge::{Entity, Rules, Time};

use super::parcel::{Parcel, Update};
use super::slots::Slot;
use super::state::{Identity, Replica, ReplicaEvent};
use crate::error::{PacketError, ensure};
use crate::ids::NetId;
use crate::wire::{self, Decoder, Head, KnownShapes, Sender, UpdateKind, host};

impl Replica {
    /// Takes in a packet of the server. A repeat, or one that a later packet has overtaken, is ignored.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::add(mana, -1).on(mage))?;
    /// let packet = server.send(&mut world, alice, 1200)?;
    /// assert_eq!(replica.receive(&packet[1..]), Err(PacketError::Damaged));
    /// replica.receive(packet)?;
    /// assert_eq!(replica.world().attribute(own, mana), Some(99.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Why it was refused. Nothing has changed then, and the server sends its contents again.
    pub fn receive(&mut self, packet: &[u8]) -> Result<(), PacketError> {
        let open = |rules: &Rules| wire::open(Sender::Server, rules.digest(), packet);
        let (mut from, new_rules) = match (open(self.world().rules()), &self.next_rules) {
            (Err(PacketError::OtherRules), Some(next)) => (open(next)?, Some(next.clone())),
            (opened, _) => (opened?, None),
        };
        let head = Head::read(&mut from)?;
        if head.packet <= self.latest {
            return Ok(());
        }
        ensure(head.epoch >= self.epoch, "its epoch is past")?;
        let restarts = head.epoch > self.epoch || new_rules.is_some();
        let none = KnownShapes::default();
        let (shapes, slots) =
            if restarts { (&none, &[][..]) } else { (&self.shapes, &self.slots[..]) };
        let rules = new_rules.as_ref().unwrap_or(self.world().rules());
        let parcel = Parcel::read(Decoder::new(from, head.time, shapes), &head, rules, slots)?;
        let new = parcel.answers.iter().filter(|answer| answer.request > self.answered);
        for (expected, answer) in (self.answered + 1..).zip(new) {
            let was_made = answer.request - self.answered <= self.unanswered.len() as u64;
            ensure(
                answer.request == expected && was_made,
                "it answers a request that was never made",
            )?;
        }

        if restarts {
            self.restart(new_rules);
        }
        self.take_in(&head, parcel);
        Ok(())
    }

    fn restart(&mut self, new_rules: Option<Rules>) {
        for index in 0..self.slots.len() as u32 {
            self.remove(index)
                .into_iter()
                .for_each(|entity| self.events.push(ReplicaEvent::Left { entity }));
        }
        self.slots.clear();
        self.early_events.clear();
        self.shapes = KnownShapes::default();
        if let Some(rules) = new_rules {
            self.mirror.restart(&rules);
            self.next_rules = None;
            self.events.push(ReplicaEvent::Reloaded);
        }
    }

    fn take_in(&mut self, head: &Head, parcel: Parcel) {
        let Parcel { answers, events, updates, shapes } = parcel;
        let gap = u32::try_from(head.packet - self.latest).unwrap_or(u32::MAX);
        (self.epoch, self.latest, self.taken) =
            (head.epoch, head.packet, self.taken.unbounded_shl(gap) | 1);
        self.shapes.learn(shapes);
        let shown = self.clock.shown;
        self.clock.hear(head, self.owned > 0);
        if self.clock.shown < shown {
            // What was predicted for the time between has not happened yet.
            self.played.values_mut().for_each(|expires| *expires = Some(Time::ZERO));
        }

        let (mut changed, mut gone) = (BTreeSet::new(), Vec::new());
        for answer in answers {
            changed.extend(self.take_answer(answer));
        }
        self.mirror.set_time(self.clock.shown);
        for update in updates {
            changed.extend((update.head.kind == UpdateKind::Whole).then_some(update.head.alias));
            gone.extend(self.store(head, update));
        }
        changed.into_iter().for_each(|alias| self.show(alias));
        self.early_events
            .extend(events.into_iter().filter(|(number, _)| *number >= self.next_event));
        self.raise_events(head.first_event);
        self.events.extend(gone.into_iter().map(|entity| ReplicaEvent::Left { entity }));
        self.predict_expired();
    }

    /// Returns the entity that has left with it, if one has.
    fn store(&mut self, head: &Head, update: Update) -> Option<Entity> {
        let Update { head: update, image } = update;
        let index = update.alias.index as usize;
        self.slots.resize_with(self.slots.len().max(index + 1), Slot::default);
        let mut gone = None;
        if update.kind == UpdateKind::Gone || self.slots[index].serial != update.alias.serial {
            gone = self.remove(update.alias.index);
            self.slots[index] = Slot::new(update.alias.serial);
        }
        let slot = &mut self.slots[index];
        slot.is_gone = update.kind == UpdateKind::Gone;
        if update.kind == UpdateKind::Whole {
            slot.image.clone_from(&image);
            slot.since = head.time;
        }
        if !slot.is_gone {
            slot.keep(
                head.packet,
                if update.age == 0 { 0 } else { head.packet - update.age },
                image,
            );
        }
        gone
    }

    /// Returns the entity, if it was shown.
    fn remove(&mut self, index: u32) -> Option<Entity> {
        let alias = self.alias(index);
        let entity =
            Some(self.mirror.entity(alias)).filter(|&entity| self.world().exists(entity))?;
        self.owned -= usize::from(self.owns(entity));
        self.mirror.hide(alias);
        self.stop_playing(alias);
        // After a load on the server, its successor may have come first.
        if let Some(id) = self.net_id(entity).filter(|&id| self.entity(id) == Some(entity)) {
            self.entities.remove(&id);
        }
        self.departed.push_back((self.clock.real, entity));
        Some(entity)
    }

    /// Brings the mirror up to an entity's last image.
    fn show(&mut self, alias: Alias) {
        let slot = self.slots.get(alias.index as usize);
        let Some(slot) = slot.filter(|it| it.serial == alias.serial && !it.image.is_empty()) else {
            return;
        };
        let entity = self.mirror.entity(alias);
        let id =
            NetId(host::get(&slot.image, host::SERIAL) << 32 | host::get(&slot.image, host::INDEX));
        let (is_new, was_owned) = (!self.world().exists(entity), self.owns(entity));
        if self.played.contains_key(&alias.index) {
            self.predict(alias, None);
        } else {
            // It has passed its check.
            _ = self.mirror.show(alias, &slot.image);
        }
        if was_owned && !self.owns(entity) {
            self.stop_playing(alias);
            _ = self.mirror.show(alias, &self.slots[alias.index as usize].image);
        }
        self.owned = self.owned + usize::from(self.owns(entity)) - usize::from(was_owned);
        let id = self.net_id(entity).filter(|_| !is_new).unwrap_or(id);
        self.identities.insert(entity, Identity { id, key: self.world().key_of(entity) });
        if is_new {
            self.entities.insert(id, entity);
            self.events.push(ReplicaEvent::Entered { entity });
        }
        self.announce(false);
    }

    /// Raises, in order, those whose turn has come. The server has given up on all before `first`.
    fn raise_events(&mut self, first: u64) {
        while let Some(entry) =
            self.early_events.first_entry().filter(|it| *it.key() <= self.next_event.max(first))
        {
            let (number, image) = entry.remove_entry();
            self.next_event = number + 1;
            if self.knows_subject(&image) && !self.was_foretold(&image) {
                // It has passed its check, so it can fail only for want of room for a name.
                _ = self.mirror.raise(&image);
            }
        }
        self.next_event = self.next_event.max(first);
        self.announce(false);
    }

    /// Whether the first entity that an event names has ever been shown.
    fn knows_subject(&self, image: &[Word]) -> bool {
        let subject = image.iter().find(|word| word.key.unit() == Unit::Entity);
        let subject = subject.and_then(|word| Alias::from_bits(word.value));
        subject.is_none_or(|alias| self.identities.contains_key(&self.mirror.entity(alias)))
    }

    /// Moves time on. Call it once a frame, with the real time since the last call.
    pub fn advance(&mut self, elapsed: Time) {
        const MEMORY: Time = Time::from_secs(5);
        let long_ago = self.clock.real - MEMORY;
        while let Some((_, entity)) = self.departed.pop_front_if(|(left, _)| *left < long_ago) {
            self.identities.remove(&entity);
        }
        while self
            .foretold
            .pop_front_if(|event| event.since < long_ago && event.request <= self.answered)
            .is_some()
        {}
        self.clock.advance(elapsed.max(Time::ZERO));
        self.mirror.set_time(self.clock.shown);
        self.predict_expired();
    }
}
