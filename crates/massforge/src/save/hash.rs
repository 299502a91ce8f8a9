//! The state hash: what gameplay can tell apart, and nothing else.
//!
//! Everything is read as of now and fed in as integers, so neither the platform nor the history of
//! the stores shows. What has no order in gameplay is hashed record by record, and summed.

use std::fmt;

use super::codec::pack;
use super::world::saved_requests;
use crate::handles::{Row, SourceId};
use crate::number::Number;
use crate::outcome::named;
use crate::state::{Cast, Cooldown, InstanceSlot, Layout, Marks, Phase, Traits};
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
        self.0.iter().fold(Mix::new(0), |mix, &section| mix.word(section)).end()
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

/// The hash of one record: a folded multiplication for each two words.
#[derive(Clone, Copy)]
struct Mix(u64);

impl Mix {
    /// Digits of π, so that common values such as zero do not cancel a product.
    const KEYS: [u64; 3] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7345, 0xa409_3822_299f_31d1];

    #[inline]
    fn new(place: u32) -> Self {
        Self(u64::from(place).wrapping_mul(Self::KEYS[2]))
    }

    #[inline]
    fn two(self, one: u64, other: u64) -> Self {
        let product = u128::from(self.0 ^ one ^ Self::KEYS[0]) * u128::from(other ^ Self::KEYS[1]);
        Self(product as u64 ^ (product >> 64) as u64)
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
        let bits = |number: Option<&Number>| number.map_or(0, |number| number.millionths() as u64);
        numbers.chunks(2).fold(self, |mix, pair| mix.two(bits(pair.first()), bits(pair.get(1))))
    }

    #[inline]
    fn end(self) -> u64 {
        self.word(0).0
    }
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
            HashSection::Random => Mix::new(0).word(view.state.random.0).end(),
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
    Mix::new(0)
        .times(clock.now, clock.banked)
        .two(join(clock.carry, flags), clock.dilation.millionths() as u64)
        .end()
}

fn entities(view: View) -> u64 {
    let entities = &view.state.entities;
    let rows = (0..).zip(&entities.headers).map(|(row, header)| {
        let (key, source_id) = (entities.key(Row(row)), entities.source_id(Row(row)));
        let status = header.traits.intersection(Traits::EXISTS | Traits::DEAD);
        let template = if status.is_empty() { 0 } else { header.template.0 };
        let what =
            u32::from(template) << 16 | u32::from(status.bits()) << 1 | u32::from(key.is_some());
        let mix = Mix::new(row).two(join(header.serial, what), key.map_or(0, |key| key.0));
        source_id.map_or(mix, |id| mix.word(id.to_bits()))
    });
    entities.free.iter().fold(Mix(sum(rows)), |mix, row| mix.word(row.0.into())).end()
}

/// Current values follow from the bases and the instances, and are left out.
fn attributes(view: View) -> u64 {
    let (rules, attributes) = (view.rules, &view.state.attributes);
    let stored: Vec<_> =
        rules.stored_attributes().map(|id| (id, &rules.attributes[id].links)).collect();
    let mut bases = vec![Number::ZERO; rules.attributes.len()];
    sum(view.state.entities.rows().map(|row| {
        let mut mix = Mix::new(row.0);
        for &(id, links) in &stored {
            bases[id.index()] = attributes.get(row, id, links).base;
        }
        if view.has(row, Traits::REGENERATES) {
            for (rule, flow) in view.flows(row) {
                let (base, flow) = view.regenerated(row, rule, flow);
                bases[rule.attribute.index()] = base;
                mix = mix.word(flow.carry as u64);
            }
        }
        let held = (0..rules.thresholds.len()).filter(|&index| attributes.holds(row, index));
        held.fold(mix.numbers(&bases), |mix, index| mix.word(index as u64))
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
fn effects(view: View) -> u64 {
    let state = view.state;
    sum(state.entities.rows().map(|row| {
        state.instances.of(row).fold(Mix::new(row.0), |mix, (slot, _)| instance(view, slot, mix))
    }))
}

#[inline]
fn instance(view: View, slot: InstanceSlot, mix: Mix) -> Mix {
    let instances = &view.state.instances;
    let (own, extras) = (&instances[slot], instances.extras(slot));
    let what = u32::from(own.effect.0) << 1 | u32::from(own.marks.contains(Marks::HELD_BY_CAST));
    let mix = mix
        .times(own.next_pulse, own.expires)
        .times(own.period, extras.duration)
        .two(own.source.to_bits(), extras.source_id.map_or(0, SourceId::to_bits))
        .two(join(what, own.stacks), join(own.pulses, extras.owed));
    let mix = instances.timers(slot).fold(mix, |mix, timer| mix.times(timer, Time::ZERO));
    let (def, values) = (&view.rules.effects[own.effect], instances.values(slot));
    let mix = mix.numbers(&values[..values.len() - def.triggers.len()]);
    (0..def.triggers.len()).fold(mix, |mix, index| {
        mix.times(
            instances.trigger_ready(slot, Layout::of(def), index).left_at(view.now()),
            Time::ZERO,
        )
    })
}

fn abilities(view: View) -> u64 {
    let (abilities, now) = (&view.state.abilities, view.now());
    view.state.entities.rows().fold(0, |total, row| {
        let own = abilities.of(row, now).map(|state| {
            let what = u32::from(state.ability.0) << 1 | u32::from(state.granted);
            Mix::new(row.0)
                .word(join(what, state.spent))
                .cooldown(state.cooldown)
                .cooldown(state.recharge)
        });
        let groups = abilities
            .groups_of(row, now)
            .map(|(group, cooldown)| Mix::new(row.0).word(group.0.into()).cooldown(cooldown));
        total.wrapping_add(sum(own)).wrapping_add(sum(groups))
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
    let queued = Mix(xxhash_rust::xxh3::xxh3_64(&bytes));
    view.state.requests.deaths.iter().fold(queued, |mix, corpse| mix.word(corpse.to_bits())).end()
}
