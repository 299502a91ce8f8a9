//! Finding an entity's instances: one by one while they are few, and then through the index.

use super::{Credit, Holding, Holdings, Instance, InstanceSlot, Instances};
use crate::handles::{InstanceNumber, Row};
use crate::ids::{AttributeId, EffectId, Place};
use crate::rules::Topic;
use crate::state::index::{Key, Sums, place_of};

/// A place among an entity's instances that survives their coming and going. It never reaches one
/// that began after it did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    next: InstanceNumber,
    last: InstanceNumber,
}

impl Instances {
    /// Every instance, between causes, in an order that must never show.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (InstanceSlot, &Instance)> {
        self.records.iter()
    }

    /// An entity's instances, oldest first.
    #[inline]
    pub(crate) fn holdings(&self, owner: Row) -> &[Holding] {
        &self.lists[self.holdings.get(owner.index()).list]
    }

    /// The same for every entity.
    #[inline]
    pub(crate) fn holdings_by_row(&self) -> impl Iterator<Item = &[Holding]> {
        self.holdings.as_slice().iter().map(|holdings| &self.lists[holdings.list])
    }

    /// The same, with their records.
    #[inline]
    pub(crate) fn of(&self, owner: Row) -> impl Iterator<Item = (InstanceSlot, &Instance)> + Clone {
        self.holdings(owner).iter().map(|held| (held.slot, &self[held.slot]))
    }

    #[inline]
    pub(crate) fn is_crowded(&self, owner: Row) -> bool {
        self.holdings.get(owner.index()).indexed
    }

    /// An entity's instances that bear on a topic, among at most a few that do not. Oldest first.
    #[inline]
    pub(crate) fn about(&self, owner: Row, topic: Topic) -> &[Holding] {
        match self.holdings.get(owner.index()) {
            Holdings { indexed: true, .. } => self.index.get(owner, Key::Topic(topic)),
            Holdings { list, .. } => &self.lists[list],
        }
    }

    /// An entity's instances of an effect, oldest first.
    #[inline]
    pub(crate) fn of_effect(
        &self,
        owner: Row,
        effect: EffectId,
    ) -> impl DoubleEndedIterator<Item = InstanceSlot> {
        let all = self.about(owner, Topic::Effect(effect)).iter();
        all.filter(move |held| held.effect == effect).map(|held| held.slot)
    }

    /// Those of them that one source applied, in no order.
    pub(crate) fn applied_by(
        &self,
        owner: Row,
        effect: EffectId,
        source: Credit,
    ) -> impl Iterator<Item = InstanceSlot> {
        let effect = Place::from(effect);
        let (by_handle, by_id) = if self.is_crowded(owner) {
            let by_id = source.source_id.map(|id| self.index.get(owner, Key::SourceId(effect, id)));
            (self.index.get(owner, Key::Source(effect, source.who)), by_id.unwrap_or_default())
        } else {
            (self.holdings(owner), &[][..])
        };
        let is_new =
            move |held: &&Holding| !source.who.is_known() || self[held.slot].source != source.who;
        let all = by_handle.iter().chain(by_id.iter().filter(is_new));
        all.filter(move |held| held.effect == effect && self.credit(held.slot).matches(source))
            .map(|held| held.slot)
    }

    pub(crate) fn with_number(&self, owner: Row, number: InstanceNumber) -> Option<InstanceSlot> {
        let all = self.holdings(owner);
        all.get(place_of(all, number)).filter(|held| held.number == number).map(|held| held.slot)
    }

    #[inline]
    pub(crate) fn cursor(&self) -> Cursor {
        Cursor { next: InstanceNumber(0), last: self.last_number }
    }

    /// The next instance that bears on a topic and whose effect is `wanted`.
    #[inline]
    pub(crate) fn next_about(
        &self,
        cursor: &mut Cursor,
        owner: Row,
        topic: Topic,
        wanted: impl Fn(Place<EffectId>) -> bool,
    ) -> Option<Holding> {
        let all = self.about(owner, topic);
        let found = all[place_of(all, cursor.next)..].iter().find(|held| wanted(held.effect))?;
        cursor.next = InstanceNumber(found.number.0.saturating_add(1));
        (found.number <= cursor.last).then_some(*found)
    }

    pub(crate) fn count(&self, owner: Row, effect: EffectId) -> u32 {
        match self.is_crowded(owner) {
            true => self.about(owner, Topic::Effect(effect)).len() as u32,
            false => self.of_effect(owner, effect).count() as u32,
        }
    }

    pub(crate) fn total_stacks(&self, owner: Row, effect: EffectId) -> u32 {
        let total = match self.is_crowded(owner) {
            true => self.index.stacks(owner, effect.into()),
            false => self.of_effect(owner, effect).map(|slot| u64::from(self[slot].stacks)).sum(),
        };
        u32::try_from(total).unwrap_or(u32::MAX)
    }

    /// The sums of a crowded entity's modifiers on an attribute.
    pub(crate) fn sums(&self, owner: Row, attribute: AttributeId) -> Sums {
        debug_assert!(self.is_crowded(owner));
        self.index.sums(owner, attribute)
    }
}
