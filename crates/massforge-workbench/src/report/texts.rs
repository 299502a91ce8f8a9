//! The report's names and sentences, each stored once.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use crate::text::printable;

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
