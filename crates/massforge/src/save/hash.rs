//! The state hash: what gameplay can tell apart, and nothing else.
//!
//! Everything is read as of now and fed in as integers, so neither the platform nor the history of
//! the stores shows. What has no order in gameplay is hashed record by record, and summed.

use std::fmt;
use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::codec::pack;
use super::world::saved_requests;
use crate::handles::{Row, SourceId};
use crate::ids::AttributeId;
use crate::number::Number;
use crate::outcome::named;
use crate::state::{Cast, Cooldown, Instance, InstanceSlot, Layout, Marks, Phase, Traits};
use crate::time::Time;
use crate::view::View;

named! {
    /// A part of the state that has a hash of its own, so that a desync can be located.
    HashSection {
        Clock = "clock": "The time, banked time, dilation, pause and hold.",
        Random = "random": "The generator.",
        Entities = "entities": "Which entities exist, their templates, deaths, keys and source IDs, and the free list.",
        Attributes = "attributes": "Base values, regeneration remainders and held thresholds.",
        Tags = "tags": "Tag counts.",
        Effects = "effects": "The instances of lasting effects.",
        Abilities = "abilities": "Grants, cooldowns and charges.",
        Casts = "casts": "Casts and channels.",
        Requests = "requests": "Pending requests, death handling included.",
    }
}

/// A 64-bit digest of a world's gameplay state, which prints as 16 hexadecimal digits.
///
/// It is the same on every machine, however time was sliced, and across a save or a rollback.
/// Compare only hashes made by the same release under the same rules. It is no defence against forgery.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateHash([u64; HashSection::ALL.len()]);

impl StateHash {
    /// The hash of the whole state.
    pub fn value(self) -> u64 {
        self.0.iter().fold(Mix::new(0_u64), |mix, &section| mix.word(section)).end()
    }

    /// The hash of one part.
    pub fn section(self, section: HashSection) -> u64 {
        self.0[section as usize]
    }

    /// The parts in which two states differ.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = HashSection> + use<> {
        let (one, other) = (*self, *other);
        HashSection::ALL
            .iter()
            .copied()
            .filter(move |&part| one.section(part) != other.section(part))
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.value())
    }
}

impl fmt::Debug for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = HashSection::ALL
            .iter()
            .map(|&part| (part.name(), format!("{:016x}", self.section(part))));
        write!(f, "StateHash({self}) ")?;
        f.debug_map().entries(parts).finish()
    }
}

/// The hash of one record: a folded multiplication for each two words, keyed by their position.
///
/// The products do not depend on each other, so the processor works on several at once.
#[derive(Clone, Copy)]
struct Mix {
    sum: u64,
    key: u64,
}

/// Digits of π, so that common values such as zero do not cancel a product.
const KEYS: [u64; 3] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7345, 0xa409_3822_299f_31d1];

#[inline]
fn fold(one: u64, other: u64) -> u64 {
    let product = u128::from(one) * u128::from(other);
    product as u64 ^ (product >> 64) as u64
}

impl Mix {
    #[inline]
    fn new(place: impl Into<u64>) -> Self {
        Self { sum: place.into().wrapping_mul(KEYS[2]), key: KEYS[0] }
    }

    #[inline]
    fn two(self, one: u64, other: u64) -> Self {
        let product = fold(one ^ self.key, other ^ self.key.rotate_left(29));
        Self { sum: self.sum.wrapping_add(product), key: self.key.wrapping_add(KEYS[1]) }
    }

    #[inline]
    fn word(self, word: u64) -> Self {
        self.two(word, 0)
    }

    #[inline]
    fn times(self, one: Time, other: Time) -> Self {
        self.two(one.flicks() as u64, other.flicks() as u64)
    }

    #[inline]
    fn cooldown(self, cooldown: Cooldown) -> Self {
        self.times(cooldown.ends, cooldown.span)
    }

    #[inline]
    fn numbers(self, numbers: &[Number]) -> Self {
        numbers.iter().copied().map(bits).fold(self, Self::word)
    }

    #[inline]
    fn end(self) -> u64 {
        fold(self.sum ^ KEYS[0], KEYS[1])
    }
}

#[inline]
fn bits(number: Number) -> u64 {
    number.millionths() as u64
}

#[inline]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
fn sum(records: impl Iterator<Item = Mix>) -> u64 {
    records.fold(0, |sum, record| sum.wrapping_add(record.end()))
}

impl StateHash {
    pub(crate) fn of(view: View) -> Self {
        Self(std::array::from_fn(|index| match HashSection::ALL[index] {
            HashSection::Clock => clock(view),
            HashSection::Random => Mix::new(0_u64).word(view.state.random.0).end(),
            HashSection::Entities => entities(view),
            HashSection::Attributes => attributes(view),
            HashSection::Tags => tags(view),
            HashSection::Effects => effects(view),
            HashSection::Abilities => abilities(view),
            HashSection::Casts => sum(view
                .state
                .casts
                .iter()
                .map(|(slot, own)| cast(own).numbers(view.state.casts.inputs(slot)))),
            HashSection::Requests => requests(view),
        }))
    }
}

fn clock(view: View) -> u64 {
    let clock = view.state.clock;
    let flags = u32::from(clock.paused) << 1 | u32::from(clock.held);
    Mix::new(0_u64)
        .times(clock.now, clock.banked)
        .two(join(clock.carry, flags), bits(clock.dilation))
        .end()
}

fn entities(view: View) -> u64 {
    let entities = &view.state.entities;
    let rows = (0_u32..).zip(&entities.headers).map(|(row, header)| {
        let (key, source_id) = (entities.key(Row(row)), entities.source_id(Row(row)));
        let status = header.traits.intersection(Traits::EXISTS | Traits::DEAD);
        let template = if status.is_empty() { 0 } else { header.template.0 };
        let what =
            u32::from(template) << 16 | u32::from(status.bits()) << 1 | u32::from(key.is_some());
        let mix = Mix::new(row).two(join(header.serial, what), key.map_or(0, |key| key.0));
        source_id.map_or(mix, |id| mix.word(id.to_bits()))
    });
    entities.free.iter().fold(Mix::new(sum(rows)), |mix, row| mix.word(row.0.into())).end()
}

/// Current values follow from the bases and the instances, and are left out.
///
/// A row's bases are summed with a weight for each attribute, so that regeneration can be added afterwards.
fn attributes(view: View) -> u64 {
    let (rules, attributes) = (view.rules, &view.state.attributes);
    let weight = |id: AttributeId| Mix::new(id.0).end() | 1;
    let columns = rules
        .stored_attributes()
        .map(|id| (attributes.bases(id, &rules.attributes[id].links), weight(id)));
    let columns: SmallVec<[_; 32]> = columns.collect();
    let columns = columns.as_slice();
    sum(view.state.entities.rows().map(|row| {
        let mut mix = Mix::new(row.0);
        let mut bases = columns.iter().fold(0_u64, |sum, (base, weight)| {
            sum.wrapping_add(bits(base(row.index())).wrapping_mul(*weight))
        });
        if view.has(row, Traits::REGENERATES) {
            for (rule, flow) in view.flows(row) {
                let (base, flow) = view.regenerated(row, rule, flow);
                let gain = bits(base).wrapping_sub(bits(view.stored(row, rule.attribute).base));
                bases = bases.wrapping_add(gain.wrapping_mul(weight(rule.attribute)));
                mix = mix.word(flow.carry as u64);
            }
        }
        let held = (0..rules.thresholds.len()).filter(|&index| attributes.holds(row, index));
        held.fold(mix.word(bases), |mix, index| mix.word(index as u64))
    }))
}

fn tags(view: View) -> u64 {
    let state = view.state;
    state.entities.rows().fold(0, |total, row| {
        let counts = state.tags.of(row);
        let counts = counts.map(|count| {
            Mix::new(row.0).two(state.symbols.digest(count.tag.0), join(count.own, count.held))
        });
        total.wrapping_add(sum(counts))
    })
}

/// An entity's instances count in their order, but the numbers of their handles do not.
///
/// Following each entity's list would miss the cache at every step. So each instance is hashed where
/// it lies, and then paired with the next younger one.
fn effects(view: View) -> u64 {
    let instances = &view.state.instances;
    // By slot, counted from 1. A free one stays zero, and so adds nothing.
    let mut links = vec![(0_u64, 0); instances.slots() + 1];
    instances.iter().for_each(|(slot, own)| {
        let younger = own.younger().map_or(0, |next| next.index() + 1);
        links[slot.index() + 1] = (instance(view, slot, own), younger);
    });
    links.iter().fold(0, |sum, &(own, younger)| {
        sum.wrapping_add(own.wrapping_mul(links[younger].0.rotate_left(32) | 1))
    })
}

#[inline]
fn instance(view: View, slot: InstanceSlot, own: &Instance) -> u64 {
    let instances = &view.state.instances;
    let extras = instances.extras(slot);
    let what = u32::from(own.effect.0) << 1 | u32::from(own.marks.contains(Marks::HELD_BY_CAST));
    let mix = Mix::new(own.owner.0)
        .times(own.next_pulse, own.expires)
        .times(own.period, extras.duration)
        .two(own.source.to_bits(), extras.source_id.map_or(0, SourceId::to_bits))
        .two(join(what, own.stacks), join(own.pulses, extras.owed));
    let mix = instances.timers(slot).fold(mix, |mix, timer| mix.times(timer, Time::ZERO));
    let first_trigger = Layout::of(&view.rules.effects[own.effect]).triggers;
    let values = instances.values(slot).iter().enumerate().map(|(at, value)| {
        // A trigger is as ready now as one whose cooldown ended long ago.
        let floor = select_unpredictable(at < first_trigger, i64::MIN, view.now().flicks());
        value.millionths().max(floor) as u64
    });
    values.fold(mix, Mix::word).end()
}

fn abilities(view: View) -> u64 {
    let (abilities, now) = (&view.state.abilities, view.now());
    let groups = abilities.all_groups().fold(0_u64, |sum, state| {
        let mix = Mix::new(state.row.0).word(state.group.0.into()).cooldown(state.cooldown);
        sum.wrapping_add(select_unpredictable(state.cooldown.ends > now, mix.end(), 0))
    });
    view.state.entities.rows().fold(groups, |total, row| {
        let own = abilities.of(row, now).map(|state| {
            let what = u32::from(state.ability.0) << 1 | u32::from(state.granted);
            let mix = Mix::new(row.0).word(join(what, state.spent)).cooldown(state.cooldown);
            if state.spent == 0 { mix } else { mix.cooldown(state.recharge) }
        });
        total.wrapping_add(sum(own))
    })
}

fn cast(cast: &Cast) -> Mix {
    let flags = u32::from(cast.phase == Phase::Channelling) << 1 | u32::from(cast.committed);
    Mix::new(cast.caster.0)
        .two(cast.target.to_bits(), join(cast.ability.0.into(), flags))
        .times(cast.cast, cast.channel)
        .two(cast.cast_ends.flicks() as u64, join(cast.pulses, cast.pulses_done))
}

fn requests(view: View) -> u64 {
    let mut bytes = Vec::new();
    saved_requests(view).for_each(|request| pack(&mut bytes, &request.work));
    let queued = Mix::new(xxhash_rust::xxh3::xxh3_64(&bytes));
    view.state.requests.deaths.iter().fold(queued, |mix, corpse| mix.word(corpse.to_bits())).end()
}
