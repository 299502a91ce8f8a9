//! Tags, cues and inputs in an image. The rules' own go by number, and the host's as text.

use std::sync::Arc;

use super::layout::NAMES;
use super::words::{BadImage, Field, Record, RecordWriter, Unit, Word, ensure};
use crate::ids::Symbol;
use crate::rules::Definitions;
use crate::symbols::{MAX_NAME_LENGTH, Symbols};
use crate::view::View;

const TEXT: Field = Field(0, Unit::Count);
/// How many names a server can add to a client's.
const MOST_LEARNT: usize = 1 << 16;

/// The host's names that one image mentions.
#[derive(Default)]
pub(super) struct NameWriter(Vec<Symbol>);

impl NameWriter {
    /// From 1.
    pub(super) fn number(&mut self, rules: &Definitions, symbol: Symbol) -> i64 {
        let place = rules.symbols.position(symbol).unwrap_or_else(|| {
            self.0.push(symbol);
            rules.symbols.all().len() + self.0.len() - 1
        });
        place as i64 + 1
    }

    #[inline]
    pub(super) fn finish(self, view: View, words: &mut Vec<Word>) {
        for (item, symbol) in (0..).zip(self.0) {
            let mut record = RecordWriter::new(words, NAMES, item);
            for (at, chunk) in view.state.symbols.name(symbol).as_bytes().chunks(8).enumerate() {
                let mut bytes = [0; 8];
                bytes[..chunk.len()].copy_from_slice(chunk);
                record.put(TEXT.nth(at), i64::from_le_bytes(bytes));
            }
        }
    }
}

pub(super) enum Name {
    Known(Symbol),
    Text(String),
}

impl Name {
    pub(super) fn read(rules: &Definitions, image: &[Word], number: u64) -> Result<Self, BadImage> {
        let place = number.checked_sub(1).ok_or(BadImage("a name is missing"))?;
        let Some(item) = place.checked_sub(rules.symbols.all().len() as u64) else {
            return Ok(Self::Known(rules.symbols.at(place as usize)));
        };
        let words = Record::find(image, NAMES, item).0;
        ensure(words.len() <= MAX_NAME_LENGTH / 8, "a name is too long")?;
        let bytes = words.iter().flat_map(|word| word.value.to_le_bytes());
        let text = String::from_utf8(bytes.take_while(|&byte| byte != 0).collect()).ok();
        let text = text.filter(|text| Symbols::check(text).is_ok());
        text.map(Self::Text).ok_or(BadImage("a name is malformed"))
    }

    /// `None` if there is no room for another.
    pub(super) fn intern(self, rules: &Definitions, symbols: &mut Arc<Symbols>) -> Option<Symbol> {
        match self {
            Self::Known(symbol) => Some(symbol),
            Self::Text(text) => symbols.find(&text).or_else(|| {
                let has_room = symbols.all().len() < rules.symbols.all().len() + MOST_LEARNT;
                has_room.then(|| Arc::make_mut(symbols).intern(&text).ok()).flatten()
            }),
        }
    }
}
