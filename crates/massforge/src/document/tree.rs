//! Parsed values that remember where they were written.

use std::ops::Range;

use indexmap::IndexMap;

use crate::diagnostics::{KeyPath, Segment};

/// Bytes of one of a document's files.
#[derive(Clone, Debug, Default)]
pub(super) struct Span {
    pub(super) file: usize,
    pub(super) bytes: Range<usize>,
}

pub(super) type Table = IndexMap<String, Node>;

#[derive(Clone, Debug)]
pub(super) enum Content {
    Text(String),
    Integer(i128),
    /// The digits as they were written, so that none is lost.
    Float(String),
    Boolean(bool),
    Date,
    Array(Vec<Node>),
    Table(Table),
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) content: Content,
    pub(super) span: Span,
    /// Where its key is. For an element of an array, that is where the element is.
    pub(super) key: Span,
}

impl Node {
    pub(super) fn new(content: Content, span: Span) -> Self {
        Self { content, key: span.clone(), span }
    }

    pub(super) fn child(&self, segment: &Segment) -> Option<&Self> {
        match (&self.content, segment) {
            (Content::Table(table), Segment::Key(key)) => table.get(key),
            (Content::Array(items), Segment::Index(index)) => items.get(*index),
            _ => None,
        }
    }

    pub(super) fn child_mut(&mut self, segment: &Segment) -> Option<&mut Self> {
        match (&mut self.content, segment) {
            (Content::Table(table), Segment::Key(key)) => table.get_mut(key),
            (Content::Array(items), Segment::Index(index)) => items.get_mut(*index),
            _ => None,
        }
    }

    pub(super) fn find(&self, path: &KeyPath) -> Option<&Self> {
        path.0.iter().try_fold(self, Self::child)
    }

    /// The last node on a path that may lead further than the tree does.
    pub(super) fn nearest(&self, path: &KeyPath) -> &Self {
        let step = |node, segment| Self::child(node, segment).ok_or(node);
        path.0.iter().try_fold(self, step).unwrap_or_else(|node| node)
    }
}

/// A decimal such as `1.5e3` with its point moved instead, so that it can be read digit by digit.
pub(super) fn without_exponent(text: &str) -> Option<String> {
    /// Further than this, any number is zero or out of range.
    const FARTHEST: i64 = 400;

    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else {
        return Some(text.to_owned());
    };
    let shift = exponent.parse::<i64>().ok()?.clamp(-FARTHEST, FARTHEST);
    let unsigned = mantissa.trim_start_matches(['+', '-']);
    let sign = &mantissa[..mantissa.len() - unsigned.len()];
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let zeros = "0".repeat(shift.unsigned_abs() as usize);
    let (digits, point) = match shift {
        ..0 => (format!("{zeros}{whole}{fraction}"), whole.len()),
        0.. => (format!("{whole}{fraction}{zeros}"), whole.len() + zeros.len()),
    };
    let (whole, fraction) = digits.split_at_checked(point)?;
    Some(format!("{sign}{whole}.{fraction}"))
}
