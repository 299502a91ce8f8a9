//! The mistakes that decoding has found, and the repairs that let it read on.

use std::cell::{Cell, RefCell};
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{self, Expected, Unexpected};

use super::tree::Node;
use crate::diagnostics::{At, Diagnostic, KeyPath, Part, Place, Report, Segment};
use crate::symbols::nearest;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    /// Not yet pinned on a value.
    #[error("{}", .0.message)]
    Fresh(Box<Diagnostic>),
    #[error("already reported")]
    Reported,
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Fresh(Box::new(diagnostic))
    }
}

fn unknown(kind: &'static str, name: &str, known: &[&str]) -> Error {
    let help = Report::default().suggest(name, known.iter().copied());
    Diagnostic::unknown(KeyPath::root(), kind, name).suggesting(help).into()
}

fn in_toml_words(text: impl fmt::Display) -> String {
    let text = text.to_string();
    match text.as_str() {
        "u8" | "u16" | "u32" | "u64" | "usize" => {
            let bits = text[1..].parse().unwrap_or(64);
            format!("a whole number from 0 to {}", u64::MAX >> (64 - bits))
        }
        "i8" | "i16" | "i32" | "i64" => "a whole number".into(),
        "a sequence" | "sequence" => "an array".into(),
        "a map" | "map" => "a table".into(),
        "a boolean" => "`true` or `false`".into(),
        _ if text.starts_with("struct ") => "a table".into(),
        _ => text
            .replace("floating point", "number")
            .replace("a tuple of size", "an array of length"),
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Diagnostic::error(KeyPath::root(), message.to_string()).into()
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::custom(format!(
            "expected {}, found {}",
            in_toml_words(expected),
            in_toml_words(found)
        ))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::custom(format!("expected {}, found one of length {length}", in_toml_words(expected)))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        unknown("choice", name, known)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        unknown("key", name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::custom(format!("`{name}` is missing"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repair {
    StandIn,
    LeaveOut,
}

/// The places whose values were made up, where any further complaint would be a false one.
#[derive(Default)]
pub(super) struct Doubts {
    values: FxHashSet<Vec<Segment>>,
    /// Tables with an unknown key, which may be one that they seem to lack.
    tables: FxHashSet<Vec<Segment>>,
    /// Arrays with a made-up element, however deep.
    arrays: FxHashSet<Vec<Segment>>,
}

/// The path up to its last key.
fn without_indices(path: &KeyPath) -> &[Segment] {
    let last_key = path.0.iter().rposition(|segment| matches!(segment, Segment::Key(_)));
    &path.0[..last_key.map_or(0, |last| last + 1)]
}

impl Doubts {
    /// Whether a mistake that the compiler found at a path may be a stand-in's doing.
    pub(super) fn explain(&self, path: &KeyPath) -> bool {
        // The keys of a curve are judged against each other.
        let is_curve = matches!(path.0.first(), Some(Segment::Key(table)) if table == "curves");
        self.cover(path) || (is_curve && self.arrays.contains(without_indices(path)))
    }

    fn cover(&self, path: &KeyPath) -> bool {
        self.tables.contains(&path.0)
            || (1..=path.0.len()).any(|length| self.values.contains(&path.0[..length]))
    }
}

/// What the passes over one tree have learnt so far.
///
/// Nodes are known by their addresses, so a value that heirs share is blamed once.
#[derive(Default)]
pub(super) struct Findings {
    repairs: RefCell<FxHashMap<*const Node, Repair>>,
    guesses: RefCell<FxHashMap<*const Node, Option<&'static str>>>,
    report: RefCell<Report>,
    doubts: RefCell<Doubts>,
    visits: Cell<usize>,
}

impl Findings {
    pub(super) fn repair(&self, node: &Node) -> Option<Repair> {
        self.visits.set(self.visits.get() + 1);
        self.repairs.borrow().get(&std::ptr::from_ref(node)).copied()
    }

    /// Pins an error on the value that was being read, unless one inside it has taken the blame.
    pub(super) fn blame(&self, node: &Node, at: At, error: Error) -> Error {
        let Error::Fresh(found) = error else { return error };
        let repair = if self.repair(node).is_some() { Repair::LeaveOut } else { Repair::StandIn };
        self.repairs.borrow_mut().insert(node, repair);
        if self.is_full() {
            return Error::Reported;
        }
        let path = at.path();
        if repair == Repair::StandIn && !self.doubts.borrow().cover(&path) {
            let message = match at {
                At::Key(_, key) => format!("`{key}`: {}", found.message),
                _ => found.message,
            };
            let Diagnostic { code, help, part, .. } = *found;
            self.report.borrow_mut().add(Diagnostic {
                code,
                help,
                part,
                ..Diagnostic::error(path, message)
            });
        }
        self.note_repair(at, repair);
        Error::Reported
    }

    /// Notes that what is read at a path is not what was written there.
    pub(super) fn note_repair(&self, at: At, repair: Repair) {
        let (path, mut doubts) = (at.path(), self.doubts.borrow_mut());
        if let Some((_, parent)) = path.0.split_last().filter(|_| repair == Repair::LeaveOut) {
            doubts.tables.insert(parent.to_vec());
        }
        doubts.arrays.insert(without_indices(&path).to_vec());
        doubts.values.insert(path.0);
    }

    /// Pins an error on the key at `at`, for a type that did not say which keys it has.
    pub(super) fn blame_key(&self, node: &Node, at: At, error: Error) -> Error {
        let Error::Fresh(found) = error else { return error };
        self.repairs.borrow_mut().insert(node, Repair::LeaveOut);
        self.note_repair(at, Repair::LeaveOut);
        self.report.borrow_mut().add(Diagnostic { path: at.path(), ..found.at_key() });
        Error::Reported
    }

    /// Reports an unknown key of the table at `at`, once, and gives the field that it resembles.
    pub(super) fn guess(
        &self,
        node: &Node,
        at: At,
        key: &str,
        fields: &'static [&'static str],
        others: &[&str],
    ) -> Option<&'static str> {
        let (mut report, mut doubts) = (self.report.borrow_mut(), self.doubts.borrow_mut());
        if report.is_full() {
            return None;
        }
        let guess = *self.guesses.borrow_mut().entry(node).or_insert_with(|| {
            let known = || fields.iter().chain(others).copied();
            if !doubts.cover(&at.key(key).path()) {
                report.unknown(Place { at: at.key(key), part: Part::Key }, "key", key, known());
            }
            let near = nearest(key, known())?;
            fields.iter().copied().find(|&field| field == near)
        });
        doubts.tables.insert(at.path().0);
        guess
    }

    pub(super) fn doubt(&self, at: At) {
        self.doubts.borrow_mut().values.insert(at.path().0);
    }

    pub(super) fn is_full(&self) -> bool {
        self.report.borrow().is_full()
    }

    /// How many values all the passes together have visited.
    pub(super) fn visits(&self) -> usize {
        self.visits.get()
    }

    pub(super) fn give_up(&self) {
        self.report.borrow_mut().error(At::Root, "there are too many mistakes to look for more");
    }

    pub(super) fn finish(self) -> (Report, Doubts) {
        (self.report.into_inner(), self.doubts.into_inner())
    }
}
