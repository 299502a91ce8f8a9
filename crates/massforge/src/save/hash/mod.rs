//! The state hash: what gameplay can tell apart, and nothing else.
//!
//! Everything is read as of now and fed in as integers, so neither the platform nor the history of
//! the stores shows. What has no order in gameplay is hashed record by record, and summed.
//! The long loops are kept out of line, so that each has the registers to itself.

mod attributes;
mod effects;
mod mix;

use std::fmt;
use std::hint::select_unpredictable;

use self::attributes::attributes;
use self::effects::effects;
use self::mix::{Mix, bits, join, sum};
use super::codec::pack;
use super::world::saved_requests;
use crate::handles::Row;
use crate::outcome::named;
use crate::rules::EntityFlags;
use crate::state::{Cast, Cooldown, Phase};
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
        self.0.iter().fold(Mix::default(), |mix, &section| mix.word(section)).end()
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

impl StateHash {
    pub(crate) fn of(view: View) -> Self {
        Self(std::array::from_fn(|index| match HashSection::ALL[index] {
            HashSection::Clock => clock(view),
            HashSection::Random => Mix::default().word(view.state.random.0).end(),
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
    let mix = Mix::new(clock.paused, clock.held).times(clock.now, clock.banked);
    mix.two(clock.carry, bits(clock.dilation)).end()
}

#[inline(never)]
fn entities(view: View) -> u64 {
    let entities = &view.state.entities;
    let rows = (0..).map(Row).zip(&entities.headers).map(|(row, header)| {
        let status = header.flags.intersection(EntityFlags::EXISTS | EntityFlags::DEAD);
        let template = if status.is_empty() { 0 } else { header.template().0 };
        let mix = Mix::new(join(header.serial, row.0), join(status.bits().into(), template.into()));
        let mix = entities.key(row).map_or(mix, |key| mix.word(key.0));
        entities.source_id(row).map_or(mix, |id| mix.two(0_u64, id.to_bits()))
    });
    entities.free.iter().fold(Mix::default().word(sum(rows)), |mix, row| mix.word(row.0)).end()
}

#[inline(never)]
fn tags(view: View) -> u64 {
    let mut total = 0_u64;
    for (row, counts) in view.state.tags.by_row() {
        for count in counts {
            let name = view.state.symbols.digest(count.tag.0);
            total = total.wrapping_add(Mix::new(row.0, name).two(count.own, count.held).end());
        }
    }
    total
}

/// Whether a cooldown runs is a coin toss in a fight, so nothing here branches on that.
#[inline(never)]
fn abilities(view: View) -> u64 {
    let (abilities, now) = (&view.state.abilities, view.now());
    let mut total = 0_u64;
    for (row, groups) in abilities.groups_by_row() {
        for state in groups {
            let Cooldown { ends, span } = state.cooldown;
            let mix = Mix::new(row.0, !u32::from(state.group.0)).times(ends, span);
            total = total.wrapping_add(select_unpredictable(ends > now, mix.end(), 0));
        }
    }
    for (row, states) in abilities.by_row() {
        for state in states {
            let Cooldown { ends, span } = state.cooldown;
            let while_running = |time| select_unpredictable(ends > now, time, Time::ZERO);
            let mix = Mix::new(row.0, u32::from(state.ability.0) << 1 | u32::from(state.granted))
                .times(while_running(ends), while_running(span));
            let is_used = state.granted | (ends > now);
            total = total.wrapping_add(select_unpredictable(is_used, mix.end(), 0));
            if let (spent @ 1.., Cooldown { ends, span }) = state.charges_at(now) {
                total = total.wrapping_add(mix.word(spent).times(ends, span).end());
            }
        }
    }
    total
}

fn cast(cast: &Cast) -> Mix {
    Mix::new(cast.caster.0, cast.ability.0)
        .two(cast.phase == Phase::Channelling, cast.committed)
        .times(cast.cast, cast.channel)
        .two(cast.cast_ends.flicks() as u64, cast.target.to_bits())
        .two(cast.pulses, cast.pulses_done)
}

fn requests(view: View) -> u64 {
    let mut bytes = Vec::new();
    saved_requests(view).for_each(|request| pack(&mut bytes, &request.work));
    let queued = Mix::default().word(xxhash_rust::xxh3::xxh3_64(&bytes));
    view.state.requests.deaths.iter().fold(queued, |mix, corpse| mix.word(corpse.to_bits())).end()
}
