//! All that a world remembers. Each part guards its own invariants and knows no gameplay.

mod abilities;
mod casts;
mod changes;
mod clock;
mod entities;
mod fields;
mod index;
mod instances;
mod links;
mod payloads;
mod regeneration;
mod requests;
mod tags;
mod watched;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use abilities::{Abilities, AbilityState, Cooldown};
pub(crate) use casts::{Cast, CastSlot, Casts, Phase};
pub use changes::Aspects;
pub(crate) use changes::{Changes, Mark};
pub(crate) use clock::{Clock, LocalClock};
pub(crate) use entities::Entities;
pub(crate) use fields::{Cells, Values, Written};
pub(crate) use instances::{
    Credit, Debt, Holding, Instance, InstanceFlags, InstanceSlot, InstanceSlots, InstanceState,
    Instances,
};
pub(crate) use links::Links;
pub(crate) use payloads::{
    Capture, CapturedModifier, CapturedValue, Launch, PayloadSlot, Payloads,
};
pub(crate) use regeneration::{Crossings, Flow};
pub(crate) use requests::{
    Call, PackedSnapshot, Queue, Request, Requests, RestoreRequest, UseRequest, Work,
};
pub(crate) use tags::{TagCount, Tags};

use crate::events::EventId;
use crate::handles::{Row, WorldId};
use crate::ids::TemplateId;
use crate::outcome::Refusal;
use crate::random::Random;
use crate::rules::{Definitions, EntityFlags, TriggerEvent};
use crate::schedule::Entry;
use crate::store::{Flat, flat_fields, flat_values};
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
    pub(crate) tags: Tags,
    pub(crate) instances: Instances,
    pub(crate) links: Links,
    pub(crate) abilities: Abilities,
    pub(crate) casts: Casts,
    pub(crate) payloads: Payloads,
    pub(crate) crossings: Crossings,
    pub(crate) requests: Requests,
    pub(crate) changes: Changes,
    /// It shows what a server has sent.
    pub(crate) is_mirror: bool,
    /// In a mirror, by slot, the two clocks of each instance that has `LENT_CLOCKS`.
    pub(crate) lent_clocks: FxHashMap<usize, [LocalClock; 2]>,
}

flat_values!(WorldId, Arc<Symbols>, Clock, Random, EventId, bool);
flat_fields!(State {
    world,
    symbols,
    clock,
    random,
    last_event,
    entities,
    tags,
    instances,
    links,
    abilities,
    casts,
    payloads,
    crossings,
    requests,
    changes,
    is_mirror,
    lent_clocks,
});

impl State {
    pub(crate) fn new(rules: &Definitions, seed: u64) -> Self {
        Self {
            world: WorldId::fresh(),
            symbols: Arc::clone(&rules.symbols),
            clock: Clock::default(),
            random: Random::seeded(seed),
            last_event: EventId::default(),
            entities: Entities::default(),
            tags: Tags::default(),
            instances: Instances::default(),
            links: Links::default(),
            abilities: Abilities::default(),
            casts: Casts::default(),
            payloads: Payloads::default(),
            crossings: Crossings::default(),
            requests: Requests::default(),
            changes: Changes::default(),
            is_mirror: false,
            lent_clocks: FxHashMap::default(),
        }
    }

    /// Whether memory can hold so many more bytes of state, while its vectors double.
    pub(crate) fn check_room(bytes: usize) -> Result<(), Refusal> {
        let mut probe = Vec::<u8>::new();
        let reserved = probe.try_reserve_exact(bytes.saturating_mul(2));
        std::hint::black_box(probe);
        reserved.map_err(|_| Refusal::OutOfMemory)
    }

    /// Whether there is room for so many more entities of a template.
    pub(crate) fn check_room_for(
        &self,
        rules: &Definitions,
        template: TemplateId,
        count: usize,
    ) -> Result<(), Refusal> {
        let entities = &self.entities;
        if count > rules.entity_limit().saturating_sub(entities.count) {
            return Err(Refusal::EntityLimit);
        }
        // Asking costs a system call, so only a spawn that is about to grow the state does.
        let spare = entities.free.len() + entities.headers.capacity() - entities.headers.len();
        if count <= spare || entities.count + count < SMALL_WORLD {
            return Ok(());
        }
        Self::check_room(
            count.saturating_mul(footprint(rules, template)).saturating_add(self.size()),
        )
    }

    /// Whether there is room for so many more instances. Only a store that is about to grow asks.
    pub(crate) fn check_room_for_instances(&self, count: usize) -> Result<(), Refusal> {
        let total = self.instances.len() + count;
        if count <= self.instances.spare() || total < SMALL_WORLD {
            return Ok(());
        }
        Self::check_room(total.saturating_mul(size_of::<Instance>()))
    }

    /// Keeps each schedule within its bound. Call it between causes.
    #[inline]
    pub(crate) fn compact(&mut self) {
        self.instances.compact();
        self.casts.compact();
        self.crossings.compact();
    }
}

/// The fewest entities for which a spawn asks whether there is memory.
const SMALL_WORLD: usize = 4096;

/// About the most bytes that an entity of a template takes when it is spawned.
fn footprint(rules: &Definitions, template: TemplateId) -> usize {
    const ENTITY: usize = 96;
    const INSTANCE: usize = 144;
    const TAG: usize = 72;
    const ABILITY: usize = 80;
    const VALUE: usize = 16;
    let def = &rules.templates[template];
    let effects = def.effects.iter().map(|&id| {
        let (effect, values) = (&rules.effects[id], rules.effect_plan(id).len);
        INSTANCE + TAG * effect.tags.len() + VALUE * (values + 2 * effect.modifiers.len())
    });
    let values = def.attributes.len() + 4 * def.regen.len();
    ENTITY
        + VALUE * values
        + TAG * def.tags.len()
        + ABILITY * def.abilities.len()
        + effects.sum::<usize>()
}

/// Fetching what a due instance will read. Each stage follows what the one before has brought in.
impl State {
    #[inline(always)]
    pub(crate) fn prefetch_records(&self, entry: Entry<InstanceSlot>) {
        self.instances.prefetch(entry.record);
        self.entities.prefetch(Row(entry.order));
    }

    /// Returns whether its turn is likely to read its owner's lists too.
    #[inline(always)]
    pub(crate) fn prefetch_cells(&self, entry: Entry<InstanceSlot>) -> bool {
        const ANSWER_A_HIT: EntityFlags = EntityFlags::SHIELDS
            .union(TriggerEvent::Damaged.flag())
            .union(TriggerEvent::BeforeDamage.flag())
            .union(TriggerEvent::BeforeLoss.flag())
            .union(TriggerEvent::Healed.flag());
        let (instance, owner) = (&self.instances[entry.record], Row(entry.order));
        let header = &self.entities[owner];
        self.entities.fields.prefetch(header.extent);
        self.instances.prefetch_values(instance);
        self.entities.prefetch(instance.source().row);
        let ends = instance.expires.in_world() <= self.clock.now;
        if ends {
            self.instances.prefetch_extras(entry.record);
            self.tags.counts.prefetch_row(owner.index());
        }
        let reads_lists = ends || header.flags.intersects(ANSWER_A_HIT);
        if reads_lists {
            self.instances.prefetch_owner(owner);
        }
        reads_lists
    }

    #[inline]
    pub(crate) fn prefetch_lists(&self, entry: Entry<InstanceSlot>) {
        let owner = Row(entry.order);
        self.instances.prefetch_holdings(owner);
        if self.instances[entry.record].expires.in_world() <= self.clock.now {
            self.tags.counts.prefetch_items(owner.index());
        }
    }

    /// Fetches the owner's oldest few instances, among which are its passives.
    #[inline]
    pub(crate) fn prefetch_neighbours(&self, entry: Entry<InstanceSlot>) {
        let holdings = self.instances.holdings(Row(entry.order));
        holdings.iter().take(4).for_each(|held| self.instances.prefetch(held.slot));
    }

    /// Fetches their values, if a shield may be among them.
    #[inline]
    pub(crate) fn prefetch_shields(&self, entry: Entry<InstanceSlot>) {
        if self.entities.has(Row(entry.order), EntityFlags::SHIELDS) {
            let oldest = self.instances.of(Row(entry.order)).take(4);
            oldest.for_each(|(_, instance)| self.instances.prefetch_values(instance));
        }
    }
}
