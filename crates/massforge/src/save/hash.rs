//! The state hash: what gameplay can tell apart, and nothing else.
//!
//! Everything is read as of now and fed in as integers, so neither the platform nor the history of
//! the stores shows. What has no order in gameplay is hashed record by record, and summed.
//! Each section's loop is kept out of line, so that it has the registers to itself.

use std::fmt;

use super::sections::mix::Mix;
use super::sections::{
    abilities, attributes, casts, clock, effects, entities, links, local_clocks, payloads, tags,
};
use super::world::requests;
use crate::outcome::named;
use crate::state::State;
use crate::view::View;

named! {
    /// A part of the state that has a hash of its own, so that a desync can be located.
    HashSection {
        Clock = "clock": "The time, banked time, dilation, pause and hold, and the fractions of entities' clocks.",
        Random = "random": "The generator.",
        Entities = "entities": "Which entities exist, their templates, deaths, source IDs and summons, and the free list.",
        Attributes = "attributes": "Base values, regeneration remainders and held thresholds.",
        Tags = "tags": "Tag counts.",
        Effects = "effects": "The instances of lasting effects, their links, and payloads.",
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
        // A new part of the state does not compile until it is given a section here, or said to have none.
        let State {
            clock,
            random,
            entities,
            casts: _,
            tags: _,
            instances: _,
            links: _,
            payloads: _,
            abilities: _,
            requests: _,
            // Gameplay cannot see these, or they follow from the rest.
            world: _,
            symbols: _,
            last_event: _,
            crossings: _,
            changes: _,
            is_mirror: _,
            lent_clocks: _,
        } = view.state;
        Self(std::array::from_fn(|index| match HashSection::ALL[index] {
            HashSection::Clock => clock::hash(*clock).wrapping_add(local_clocks::hash(view)),
            HashSection::Random => Mix::default().word(random.0).end(),
            HashSection::Entities => {
                entities::hash(entities).wrapping_add(links::hash_summons(view))
            }
            HashSection::Attributes => attributes::hash(view),
            HashSection::Tags => tags::hash(view),
            HashSection::Effects => effects::hash(view)
                .wrapping_add(links::hash_parents(view))
                .wrapping_add(payloads::hash(view)),
            HashSection::Abilities => abilities::hash(view),
            HashSection::Casts => casts::hash(view),
            HashSection::Requests => requests::hash(view),
        }))
    }
}
