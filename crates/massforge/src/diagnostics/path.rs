//! Paths to values, which do not depend on the format that the values came from.

use std::fmt;
use std::ops::Range;

/// The way from the top of the rules to one value, such as `effects.poison.on_pulse[0]`.
///
/// ```
/// use massforge::KeyPath;
///
/// let path = KeyPath::root().key("scenario").key("steps").index(2);
/// assert_eq!(path.to_string(), "scenario.steps[2]");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyPath(pub(crate) Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(String),
    Index(usize),
}

impl KeyPath {
    /// The path of the top-level table.
    pub const fn root() -> Self {
        Self(Vec::new())
    }

    /// The path of a key in the table at this path.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.then(Segment::Key(key.to_owned()))
    }

    /// The path of an element of the array at this path.
    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        self.then(Segment::Index(index))
    }

    /// The path that leads on from this one as `rest` does from the root.
    #[must_use]
    pub fn join(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0].concat())
    }

    fn then(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        for (position, segment) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            match segment {
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Key(key) if !key.is_empty() && key.chars().all(is_bare) => {
                    write!(f, "{dot}{key}")?;
                }
                Segment::Key(key) => write!(f, "{dot}{key:?}")?,
            }
        }
        Ok(())
    }
}

/// A longer key is a mistake anyway, and is cut so that each path through it stays cheap.
const LONGEST_KEY: usize = 1024;

/// A path held on the stack, which costs nothing until a mistake is found there.
#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    Root,
    Key(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
}

impl<'a> At<'a> {
    pub(crate) fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub(crate) fn path(self) -> KeyPath {
        match self {
            Self::Root => KeyPath::root(),
            Self::Key(parent, key) => {
                parent.path().key(&key[..key.floor_char_boundary(LONGEST_KEY)])
            }
            Self::Index(parent, index) => parent.path().index(index),
        }
    }
}

/// Which part of a key and its value a diagnostic is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Key,
    Value,
    /// These bytes of a string.
    Text(Range<usize>),
}

/// What a mistake is reported against. A path alone means its value.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub(crate) at: At<'a>,
    pub(crate) part: Part,
}

impl<'a> From<At<'a>> for Place<'a> {
    fn from(at: At<'a>) -> Self {
        Self { at, part: Part::Value }
    }
}

impl<'a> Place<'a> {
    pub(crate) fn key(at: At<'a>) -> Self {
        Self { at, part: Part::Key }
    }
}
