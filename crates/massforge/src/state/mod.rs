//! All that a world remembers. Each part guards its own invariants and knows no gameplay.

mod abilities;
mod attributes;
mod casts;
mod clock;
mod entities;
mod instances;
mod regeneration;
mod requests;
mod tags;

use std::sync::Arc;

pub(crate) use abilities::{Abilities, AbilityState, Cooldown};
pub(crate) use attributes::{Attributes, Sheet, Values};
pub(crate) use casts::{Cast, CastSlot, Casts, Phase};
pub(crate) use clock::Clock;
pub(crate) use entities::{Entities, Traits};
pub(crate) use instances::{Credit, Instance, InstanceSlot, Instances, Layout, Marks, Whole};
pub(crate) use regeneration::{Flow, Regeneration};
pub(crate) use requests::{Call, Queue, Request, Requests, RestoreRequest, UseRequest, Work};
pub(crate) use tags::Tags;

use crate::events::EventId;
use crate::handles::{Row, WorldId};
use crate::random::Random;
use crate::rules::Definitions;
use crate::schedule::Entry;
use crate::store::{flat_fields, flat_values};
use crate::symbols::Symbols;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) world: WorldId,
    /// The rules' names, and those that the host has added since.
    pub(crate) symbols: Arc<Symbols>,
    pub(crate) clock: Clock,
    pub(crate) random: Random,
    pub(crate) last_event: EventId,
    pub(crate) entities: Entities,
    pub(crate) attributes: Attributes,
    pub(crate) tags: Tags,
    pub(crate) instances: Instances,
    pub(crate) abilities: Abilities,
    pub(crate) casts: Casts,
    pub(crate) regeneration: Regeneration,
    pub(crate) requests: Requests,
}

flat_values!(WorldId, Arc<Symbols>, Clock, Random, EventId);
flat_fields!(State {
    world,
    symbols,
    clock,
    random,
    last_event,
    entities,
    attributes,
    tags,
    instances,
    abilities,
    casts,
    regeneration,
    requests,
});

/// How far to fetch ahead. The lists can be found only once their heads have arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    Heads,
    Lists,
}

impl State {
    /// Starts loading what any due instance needs, so that cache misses overlap with other work.
    #[inline(always)]
    pub(crate) fn prefetch(&self, entry: Entry<InstanceSlot>) {
        let owner = Row(entry.order);
        self.instances.prefetch(entry.record);
        self.entities.prefetch(owner);
        self.attributes.prefetch(owner);
    }

    /// The same for all else that the general path reads.
    #[inline]
    pub(crate) fn prefetch_deeply(&self, entry: Entry<InstanceSlot>, depth: Depth) {
        let owner = Row(entry.order);
        if depth == Depth::Heads {
            self.prefetch(entry);
            self.attributes.prefetch_bases(owner);
        }
        self.instances.prefetch_extras(entry.record, owner, depth);
        self.tags.prefetch(owner, depth);
    }

    pub(crate) fn new(rules: &Definitions, seed: u64) -> Self {
        Self {
            world: WorldId::fresh(),
            symbols: Arc::clone(&rules.symbols),
            clock: Clock::default(),
            random: Random::seeded(seed),
            last_event: EventId::default(),
            entities: Entities::default(),
            attributes: Attributes::new(rules),
            tags: Tags::default(),
            instances: Instances::default(),
            abilities: Abilities::default(),
            casts: Casts::default(),
            regeneration: Regeneration::default(),
            requests: Requests::default(),
        }
    }
}
