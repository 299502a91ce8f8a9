//! What the parts of a recording share: its texts, the attributes that it charts, and the present moment.

use indexmap::{IndexMap, IndexSet};
use massforge::{AttributeGroup, AttributeId, Entity, Number, Rules, World};
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use super::series::Moment;
use crate::text::printable;

/// What the parts of a recording share while they take in one event or step.
pub struct Context<'a> {
    pub now: Moment,
    /// The time spent in fights so far.
    pub fought: Moment,
    pub texts: &'a mut Texts,
    pub charted: &'a Charted,
    /// How much of the lanes' budget is used.
    pub spent: &'a mut u32,
    /// The event's second party and its place in the log, if it has one there.
    pub other: Option<Text>,
    pub entry: Option<Entry>,
}

/// A row's place in the log.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Entry(pub i32);

impl Entry {
    pub const LEFT_OUT: Self = Self(-1);
}

const MOST_CHARACTERS: usize = 300;
/// Sentences stop here, which leaves room for the names that come later.
const BYTES_FOR_SENTENCES: usize = 900_000;
const MOST_BYTES: usize = 1_100_000;

/// An index into [`Texts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Text(usize);

#[derive(Debug, Default)]
pub struct Texts {
    all: IndexSet<String, FxBuildHasher>,
    /// What they take in the page.
    bytes: usize,
    pub shortened: bool,
}

impl Texts {
    pub fn intern(&mut self, text: &str) -> Text {
        if let Some(index) = self.all.get_index_of(text) {
            return Text(index);
        }
        let room = if self.bytes < MOST_BYTES { MOST_CHARACTERS } else { 0 };
        let end = text.char_indices().nth(room).map(|(end, _)| end);
        let shown = printable(&end.map_or(text.to_owned(), |end| format!("{}…", &text[..end])));
        if let Some(index) = self.all.get_index_of(&shown) {
            return Text(index);
        }
        self.shortened |= end.is_some();
        let escapes = shown.matches(['<', '"', '\\']).count();
        self.bytes += shown.len() + 5 * escapes + r#""","#.len();
        Text(self.all.insert_full(shown).0)
    }

    pub fn get(&self, text: Text) -> &str {
        &self.all[text.0]
    }

    pub fn has_room_for_sentences(&self) -> bool {
        self.bytes < BYTES_FOR_SENTENCES
    }
}

impl Serialize for Texts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.all)
    }
}

pub const MOST_ATTRIBUTES: usize = 32;

/// The attributes that get curves. Each keeps its slot when the rules change.
#[derive(Debug, Default)]
pub struct Charted {
    slots: IndexMap<Text, Option<AttributeId>>,
    pub overflowed: bool,
}

impl Charted {
    /// Lethal attributes come first, then vital ones.
    pub fn adopt(&mut self, rules: &Rules, texts: &mut Texts) {
        self.slots.values_mut().for_each(|id| *id = None);
        let mut ids: Vec<_> = rules.attributes().collect();
        ids.sort_by_key(|&id| {
            let vital = rules.attribute_group(id) == AttributeGroup::Vital;
            (!rules.is_lethal(id), rules.is_derived(id), !vital)
        });
        self.overflowed |= ids.len() > MOST_ATTRIBUTES;
        for &id in ids.iter().take(MOST_ATTRIBUTES) {
            self.slots.insert(texts.intern(rules.name(id)), Some(id));
        }
        self.overflowed |= self.slots.len() > MOST_ATTRIBUTES;
        self.slots.truncate(MOST_ATTRIBUTES);
    }

    pub fn names(&self) -> impl Iterator<Item = Text> {
        self.slots.keys().copied()
    }

    pub fn slot(&self, attribute: AttributeId) -> Option<usize> {
        self.slots.values().position(|&id| id == Some(attribute))
    }

    /// An entity's value in each slot. One that is gone has none.
    pub fn read(&self, world: &World, entity: Entity) -> Vec<Option<Number>> {
        self.slots.values().map(|&id| world.attribute(entity, id?)).collect()
    }
}
