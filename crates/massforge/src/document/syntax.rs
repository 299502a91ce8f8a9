//! TOML text to a tree, and back.

use std::ops::Range;

use rustc_hash::FxHashMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;
use toml_writer::{ToTomlKey, ToTomlValue};

use super::file::File;
use super::inherit::EXTENDS;
use super::params;
use super::tree::{Content, Flaw, Node, Span, Table};
use crate::diagnostics::DiagnosticCode;

/// How deep tables and arrays may nest.
const MAX_NESTING: usize = 64;

/// Words in the parser's messages about mistakes that affect one value only.
const LOCAL_SLIPS: [&str; 6] = ["twice", "boolean", "must be quoted", "escape", "integer", "float"];

/// The top-level table of a file, which is the document's file number `index`.
pub(super) fn parse(file: &File, index: usize) -> Result<Table, Vec<Flaw>> {
    let flaw = |code, bytes, message: String| Flaw::new(code, Span { file: index, bytes }, message);
    if let Some(at) = file.text.find(char::REPLACEMENT_CHARACTER).filter(|_| file.is_damaged) {
        let message = "the text here is not valid: save the file as UTF-8";
        return Err(vec![flaw(DiagnosticCode::Unreadable, at..at, message.into())]);
    }
    if let Some(bytes) = too_deep(&file.text) {
        let message = format!("tables and arrays nest more than {MAX_NESTING} deep");
        return Err(vec![flaw(DiagnosticCode::Unreadable, bytes, message)]);
    }
    let (root, mut errors) = DeTable::parse_recoverable(&file.text);
    if errors.is_empty() {
        return Ok(table(root.into_inner(), index));
    }
    let bytes_of = |error: &toml::de::Error| error.span().unwrap_or_default();
    errors.sort_by_key(|error| bytes_of(error).start);
    // The parser needs the rest of a line to find its feet again.
    errors.dedup_by_key(|error| file.line_of(bytes_of(error).start));
    let strays = stray_characters(file);
    let flaws = errors.iter().map(|error| {
        let bytes = bytes_of(error);
        match (strays.get(&file.line_of(bytes.start)), error.message()) {
            (Some(stray), _) => {
                let message = format!("invalid TOML: {}", stray.message);
                flaw(DiagnosticCode::Syntax, stray.bytes.clone(), message)
            }
            (None, "duplicate key") => {
                let key = file.text.get(bytes.clone()).unwrap_or_default();
                flaw(DiagnosticCode::Duplicate, bytes, format!("`{key}` is defined twice"))
            }
            (None, message) => {
                flaw(DiagnosticCode::Syntax, bytes, format!("invalid TOML: {message}"))
            }
        }
    });
    let mut flaws: Vec<_> = flaws.collect();
    // After a bracket or a comma goes astray, it misreads what follows.
    let is_local =
        |flaw: &&Flaw| LOCAL_SLIPS.iter().any(|word| flaw.diagnostic.message.contains(word));
    flaws.truncate(1 + flaws.iter().take_while(is_local).count());
    Err(flaws)
}

/// A character outside strings and comments that cannot be seen, or looks like another.
struct Stray {
    bytes: Range<usize>,
    message: String,
}

/// The first stray of each line, by the line's number. Word processors and web pages put them in.
fn stray_characters(file: &File) -> FxHashMap<usize, Stray> {
    let mut strays = FxHashMap::default();
    for token in toml_parser::Source::new(&file.text).lex() {
        let start = token.span().start();
        for (offset, character) in file.text[start..token.span().end()].char_indices() {
            let (name, advice) = match character {
                '\0' => ("a zero byte", "save the file as UTF-8"),
                _ if token.kind() != TokenKind::Atom => continue,
                '\u{a0}' | '\u{202f}' => ("a non-breaking space", "write a plain space"),
                '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
                    ("an invisible character", "delete it")
                }
                '‘' | '’' | '“' | '”' | '„' => ("a curly quote", "write a straight one"),
                '−' | '–' | '—' => ("a dash", "write `-`"),
                _ if character.is_whitespace() => ("a special space", "write a plain space"),
                _ => continue,
            };
            let at = start + offset;
            strays.entry(file.line_of(at)).or_insert_with(|| Stray {
                bytes: at..at + character.len_utf8(),
                message: format!("this is {name} (U+{:04X}); {advice}", u32::from(character)),
            });
        }
    }
    strays
}

/// The parser limits brackets and dotted keys, but not their product, which can overflow the stack.
fn too_deep(text: &str) -> Option<Range<usize>> {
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
            return Some(token.span().start()..token.span().end());
        }
    }
    None
}

fn table(entries: DeTable, file: usize) -> Table {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let entries = entries.into_iter().map(|(key, value)| {
        let node = Node { key: Span { file, bytes: key.span() }, ..node(value, file) };
        (key.into_inner().into_owned(), node)
    });
    entries.collect()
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
        DeValue::Datetime(date) => Content::Date(date.to_string()),
        DeValue::Array(items) => {
            Vec::from_iter(items.into_iter().map(|item| node(item, file))).into()
        }
        DeValue::Table(entries) => table(entries, file).into(),
    };
    Node::new(content, Span { file, bytes })
}

/// A definition under its table's header, with a line for each key and for each action.
pub(super) fn write_definition(kind: &str, name: &str, definition: &Node) -> String {
    let Some(table) = definition.table() else {
        return format!("[{kind}]\n{} = {}\n", name.to_toml_key(), write_value(definition));
    };
    let mut text = format!("[{kind}.{}]\n", name.to_toml_key());
    for (key, node) in table {
        let value = match &node.content {
            Content::Array(items) if items.len() > 1 && items[0].table().is_some() => {
                let lines = items.iter().map(|item| format!("  {},\n", write_value(item)));
                format!("[\n{}]", String::from_iter(lines))
            }
            _ => write_value(node),
        };
        // A reader of the text must not inherit a second time.
        let mark = if key == EXTENDS { "# " } else { "" };
        let value = if key == EXTENDS { value.replace('\n', " ") } else { value };
        text += &format!("{mark}{} = {value}\n", key.to_toml_key());
    }
    text
}

fn write_value(node: &Node) -> String {
    match &node.content {
        Content::Text(text) => text.to_toml_value(),
        Content::Substituted(text) => match params::constant(&text.replaced) {
            Some(number) if !text.is_tooltip => number.to_string(),
            _ => text.replaced.to_toml_value(),
        },
        Content::Integer(whole) => whole.to_string(),
        Content::Float(text) | Content::Date(text) => text.clone(),
        Content::Boolean(truth) => truth.to_string(),
        Content::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(write_value)).join(", "))
        }
        Content::Table(table) if table.is_empty() => "{}".into(),
        Content::Table(table) => {
            let entries = table
                .iter()
                .map(|(key, node)| format!("{} = {}", key.to_toml_key(), write_value(node)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
    }
}
