//! Any JSON as an indented outline.

use std::fmt;

use massforge_workbench::text::{grouped, printable};
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

const LONGEST_LIST: usize = 10;
const LONGEST_TEXT: usize = 200;
/// A list or map that fits in this many characters is written on one line.
const INLINE_WIDTH: usize = 80;

/// A value with its long lists cut short as it is read, so that a million entities take no memory.
pub enum Digest {
    Leaf(String),
    /// A map's entries, or a list's items with no keys.
    Branch(Vec<(Option<String>, Digest)>),
}

impl Digest {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Branch(children) if children.is_empty())
    }

    fn inline(&self) -> Option<String> {
        let children = match self {
            Self::Leaf(text) => return Some(text.clone()),
            Self::Branch(children) => children,
        };
        let parts = children.iter().map(|child| match child {
            (Some(key), Self::Leaf(text)) => Some(format!("{key} = {text}")),
            (None, Self::Leaf(text)) => Some(text.clone()),
            _ => None,
        });
        Some(parts.collect::<Option<Vec<_>>>()?.join(", "))
            .filter(|line| line.len() <= INLINE_WIDTH)
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let Self::Branch(children) = self else { return Ok(()) };
        for (position, (key, child)) in children.iter().enumerate() {
            let key = key.clone().unwrap_or_else(|| format!("[{position}]"));
            write!(f, "\n{:indent$}{key}:", "")?;
            match child.inline() {
                Some(text) => write!(f, " {text}")?,
                None => child.write(f, indent + 2)?,
            }
        }
        Ok(())
    }
}

/// Each line is preceded by a line break.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

struct Reader;

macro_rules! leaves {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Digest, E> {
            Ok(Digest::Leaf(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for Reader {
    type Value = Digest;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    leaves!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_str<E: Error>(self, text: &str) -> Result<Digest, E> {
        Ok(Digest::Leaf(match text.char_indices().nth(LONGEST_TEXT) {
            Some((end, _)) => printable(&text[..end]) + "…",
            None => printable(text),
        }))
    }

    fn visit_unit<E: Error>(self) -> Result<Digest, E> {
        Ok(Digest::Branch(Vec::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Digest, A::Error> {
        let mut items = Vec::new();
        while items.len() < LONGEST_LIST {
            let Some(item) = list.next_element()? else { return Ok(Digest::Branch(items)) };
            items.push((None, item));
        }
        let mut more = 0_u64;
        while list.next_element::<IgnoredAny>()?.is_some() {
            more += 1;
        }
        items.extend(
            (more > 0)
                .then(|| (Some("…".to_owned()), Digest::Leaf(format!("{} more", grouped(more))))),
        );
        Ok(Digest::Branch(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Digest, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, Digest>()? {
            entries.extend((!value.is_empty()).then(|| (Some(printable(&key)), value)));
        }
        Ok(Digest::Branch(entries))
    }
}
