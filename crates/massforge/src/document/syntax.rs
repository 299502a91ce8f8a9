//! Parses one TOML file into a tree.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::file::File;
use super::tree::{Content, Node, Span, Table};

/// How deep tables and arrays may nest.
const MAX_NESTING: usize = 64;

/// A mistake in a file's text, and the bytes that hold it.
pub(super) type Flaw = (Range<usize>, String);

fn too_deep() -> String {
    format!("tables and arrays nest more than {MAX_NESTING} deep")
}

/// The top-level table of a file, which is the document's file number `index`.
pub(super) fn parse(file: &File, index: usize) -> Result<Table, Vec<Flaw>> {
    let (root, errors) = DeTable::parse_recoverable(&file.text);
    if errors.is_empty() {
        return table(root.into_inner(), index, 0).map_err(|flaw| vec![flaw]);
    }
    let flaw = |error: &toml::de::Error| {
        let bytes = error.span().unwrap_or_default();
        let message = match error.message() {
            message if message.contains("recurs") => too_deep(),
            "duplicate key" => {
                format!("`{}` is defined twice", file.text.get(bytes.clone()).unwrap_or_default())
            }
            message => format!("invalid TOML: {message}"),
        };
        (bytes, message)
    };
    let mut flaws: Vec<_> = errors.iter().map(flaw).collect();
    flaws.sort_by_key(|flaw| flaw.0.start);
    // The parser needs the rest of a line to find its feet again.
    flaws.dedup_by_key(|flaw| file.line_of(flaw.0.start));
    Err(flaws)
}

fn table(entries: DeTable, file: usize, depth: usize) -> Result<Table, Flaw> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let entry = |(key, value): (Spanned<std::borrow::Cow<str>>, _)| {
        let node = Node { key: Span { file, bytes: key.span() }, ..node(value, file, depth + 1)? };
        Ok((key.into_inner().into_owned(), node))
    };
    entries.into_iter().map(entry).collect()
}

fn node(value: Spanned<DeValue>, file: usize, depth: usize) -> Result<Node, Flaw> {
    let bytes = value.span();
    if depth > MAX_NESTING {
        return Err((bytes, too_deep()));
    }
    let content = match value.into_inner() {
        DeValue::String(text) => Content::Text(text.into_owned()),
        DeValue::Integer(digits) => Content::Integer(
            i128::from_str_radix(digits.as_str(), digits.radix()).unwrap_or(i128::MAX),
        ),
        DeValue::Float(digits) => Content::Float(digits.as_str().to_owned()),
        DeValue::Boolean(truth) => Content::Boolean(truth),
        DeValue::Datetime(_) => Content::Date,
        DeValue::Array(items) => Content::Array(
            items.into_iter().map(|item| node(item, file, depth + 1)).collect::<Result<_, _>>()?,
        ),
        DeValue::Table(entries) => Content::Table(table(entries, file, depth)?),
    };
    Ok(Node::new(content, Span { file, bytes }))
}
