//! Parses one TOML file into a tree.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use super::file::File;
use super::tree::{Content, Node, Span, Table};

/// How deep tables and arrays may nest.
const MAX_NESTING: usize = 64;

/// Words in the parser's messages about mistakes that affect one value only.
const LOCAL_SLIPS: [&str; 6] = ["twice", "boolean", "must be quoted", "escape", "integer", "float"];

/// A mistake in a file's text, and the bytes that hold it.
pub(super) type Flaw = (Range<usize>, String);

/// The top-level table of a file, which is the document's file number `index`.
pub(super) fn parse(file: &File, index: usize) -> Result<Table, Vec<Flaw>> {
    check_nesting(&file.text).map_err(|flaw| vec![flaw])?;
    let (root, errors) = DeTable::parse_recoverable(&file.text);
    if errors.is_empty() {
        return Ok(table(root.into_inner(), index));
    }
    let flaw = |error: &toml::de::Error| {
        let bytes = error.span().unwrap_or_default();
        let message = match error.message() {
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
    // After a bracket or a comma goes astray, it misreads what follows.
    let is_local = |flaw: &Flaw| LOCAL_SLIPS.iter().any(|word| flaw.1.contains(word));
    flaws.truncate(1 + flaws.iter().take_while(|flaw| is_local(flaw)).count());
    Err(flaws)
}

/// The parser limits brackets and dotted keys, but not their product, which can overflow the stack.
fn check_nesting(text: &str) -> Result<(), Flaw> {
    // The depth that each open bracket leads to.
    let (mut open, mut depth) = (Vec::new(), 0);
    for token in toml_parser::Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                depth += 1;
                open.push(depth);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                depth = open.pop().map_or(0, |inside| inside - 1);
            }
            TokenKind::Comma | TokenKind::Newline => depth = open.last().copied().unwrap_or(0),
            _ => {}
        }
        if depth > MAX_NESTING {
            let message = format!("tables and arrays nest more than {MAX_NESTING} deep");
            return Err((token.span().start()..token.span().end(), message));
        }
    }
    Ok(())
}

fn table(entries: DeTable, file: usize) -> Table {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let entry = |(key, value): (Spanned<std::borrow::Cow<str>>, _)| {
        let node = Node { key: Span { file, bytes: key.span() }, ..node(value, file) };
        (key.into_inner().into_owned(), node)
    };
    entries.into_iter().map(entry).collect()
}

fn node(value: Spanned<DeValue>, file: usize) -> Node {
    let bytes = value.span();

    let content = match value.into_inner() {
        DeValue::String(text) => Content::Text(text.into_owned()),
        DeValue::Integer(digits) => Content::Integer(
            i128::from_str_radix(digits.as_str(), digits.radix()).unwrap_or(i128::MAX),
        ),
        DeValue::Float(digits) => Content::Float(digits.as_str().to_owned()),
        DeValue::Boolean(truth) => Content::Boolean(truth),
        DeValue::Datetime(_) => Content::Date,
        DeValue::Array(items) => {
            Content::Array(items.into_iter().map(|item| node(item, file)).collect())
        }
        DeValue::Table(entries) => Content::Table(table(entries, file)),
    };
    Node::new(content, Span { file, bytes })
}
