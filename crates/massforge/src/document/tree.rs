//! Parsed values that remember where they were written.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Part, Segment};
use crate::number::{Number, NumberError};

/// Bytes of one of a document's files.
#[derive(Clone, Debug, Default)]
pub(super) struct Span {
    pub(super) file: usize,
    pub(super) bytes: Range<usize>,
}

/// A mistake that is known by its place in a file, since no path leads to it.
pub(super) struct Flaw {
    pub(super) span: Span,
    pub(super) diagnostic: Diagnostic,
}

impl Flaw {
    pub(super) fn new(code: DiagnosticCode, span: Span, message: impl Into<String>) -> Self {
        Self { span, diagnostic: Diagnostic::error(KeyPath::root(), message).with_code(code) }
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_help(help), ..self }
    }
}

pub(super) type Table = IndexMap<String, Node>;

/// Arrays and tables are shared until they change, so heirs and variants copy little.
#[derive(Clone, Debug)]
pub(super) enum Content {
    Text(String),
    /// A text that reads params.
    Substituted(Arc<Substitution>),
    Integer(i128),
    /// The digits as they were written, so that none is lost.
    Float(String),
    Boolean(bool),
    Date(String),
    Array(Arc<Vec<Node>>),
    Table(Arc<Table>),
}

impl From<Table> for Content {
    fn from(table: Table) -> Self {
        Self::Table(Arc::new(table))
    }
}

impl From<Vec<Node>> for Content {
    fn from(items: Vec<Node>) -> Self {
        Self::Array(Arc::new(items))
    }
}

impl From<Number> for Content {
    fn from(number: Number) -> Self {
        if number == number.floor() {
            Self::Integer(number.to_int().into())
        } else {
            Self::Float(number.to_string())
        }
    }
}

/// A text before and after its params were replaced by their numbers.
#[derive(Debug)]
pub(super) struct Substitution {
    /// What a key that takes a name gets, since a name may look like a param.
    pub(super) written: String,
    pub(super) replaced: String,
    /// From left to right.
    pub(super) edits: Vec<Edit>,
    pub(super) is_tooltip: bool,
}

/// Where one param was, and where its number is.
#[derive(Debug)]
pub(super) struct Edit {
    pub(super) written: Range<usize>,
    pub(super) replaced: Range<usize>,
}

impl Substitution {
    /// The written bytes that became these bytes of the replaced text.
    fn as_written(&self, bytes: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| match self.edits.iter().rfind(|edit| edit.replaced.start < at) {
            Some(edit) => edit.written.end + at.saturating_sub(edit.replaced.end),
            None => at,
        };
        offset(bytes.start)..offset(bytes.end)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) content: Content,
    pub(super) span: Span,
    /// Where its key is. For an element of an array, that is where the element is.
    pub(super) key: Span,
}

impl Node {
    pub(super) fn new(content: impl Into<Content>, span: Span) -> Self {
        Self { content: content.into(), key: span.clone(), span }
    }

    /// Other content in the same place.
    pub(super) fn with(&self, content: impl Into<Content>) -> Self {
        Self { content: content.into(), span: self.span.clone(), key: self.key.clone() }
    }

    /// Gives it, and all that it holds, one place.
    pub(super) fn move_to(&mut self, span: &Span) {
        (self.span, self.key) = (span.clone(), span.clone());
        match &mut self.content {
            Content::Array(items) => {
                Arc::make_mut(items).iter_mut().for_each(|it| it.move_to(span))
            }
            Content::Table(table) => {
                Arc::make_mut(table).values_mut().for_each(|it| it.move_to(span))
            }
            _ => {}
        }
    }

    pub(super) fn table(&self) -> Option<&Table> {
        match &self.content {
            Content::Table(table) => Some(table),
            _ => None,
        }
    }

    pub(super) fn table_mut(&mut self) -> Option<&mut Table> {
        match &mut self.content {
            Content::Table(table) => Some(Arc::make_mut(table)),
            _ => None,
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.table()?.get(key)
    }

    /// The entries of the table under a key, if there is one.
    pub(super) fn entries_of(&self, key: &str) -> impl Iterator<Item = (&str, &Self)> + use<'_> {
        let table = self.get(key).and_then(Self::table);
        table.into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    /// The values that it holds directly.
    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        let items = match &self.content {
            Content::Array(items) => &items[..],
            _ => &[],
        };
        items.iter().chain(self.table().into_iter().flat_map(Table::values))
    }

    /// A string as it was written.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            Content::Substituted(substitution) => Some(&substitution.written),
            _ => None,
        }
    }

    /// The bytes of [`text`](Self::text) that a diagnostic about this value means.
    pub(super) fn written_bytes(&self, part: &Part) -> Option<Range<usize>> {
        match (&self.content, part) {
            (Content::Text(_), Part::Text(bytes)) => Some(bytes.clone()),
            (Content::Substituted(text), Part::Text(bytes)) => Some(text.as_written(bytes)),
            _ => None,
        }
    }

    pub(super) fn number(&self) -> Result<Number, NumberError> {
        match &self.content {
            Content::Integer(whole) => whole.to_string().parse(),
            Content::Float(digits) => without_exponent(digits).unwrap_or_default().parse(),
            Content::Text(text) => text.parse(),
            _ => Err(NumberError::Malformed),
        }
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
            (Content::Table(table), Segment::Key(key)) => Arc::make_mut(table).get_mut(key),
            (Content::Array(items), Segment::Index(index)) => Arc::make_mut(items).get_mut(*index),
            _ => None,
        }
    }

    pub(super) fn find(&self, path: &KeyPath) -> Option<&Self> {
        path.0.iter().try_fold(self, Self::child)
    }

    /// Where a key or its value was written, or the key of the nearest value that holds it.
    pub(super) fn span_of(&self, path: &KeyPath, part: &Part) -> &Span {
        let step = |node, segment| Self::child(node, segment).ok_or(node);
        match path.0.iter().try_fold(self, step) {
            Ok(node) if *part != Part::Key => &node.span,
            Ok(node) | Err(node) => &node.key,
        }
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
