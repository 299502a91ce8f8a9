//! One file's text, and places in it.

use std::ops::Range;

use encoding_rs::Encoding;

use crate::diagnostics::Location;

/// How much of a long line is shown on each side of a place, in bytes.
const CONTEXT: usize = 200;

#[derive(Debug)]
pub(super) struct File {
    pub(super) name: String,
    /// With no byte order mark, and with LF for every line ending.
    pub(super) text: String,
    /// Whether bytes that its encoding does not allow became U+FFFD.
    pub(super) is_damaged: bool,
    line_starts: Vec<usize>,
}

impl File {
    pub(super) fn new(name: String, text: String) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { name, text, is_damaged: false, line_starts }
    }

    /// A byte order mark overrules `encoding`.
    pub(super) fn decode(name: String, bytes: &[u8], encoding: &'static Encoding) -> Self {
        let (text, _, is_damaged) = encoding.decode(bytes);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { is_damaged, ..Self::new(name, text) }
    }

    /// The line that holds a byte, from 1.
    pub(super) fn line_of(&self, byte: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= byte)
    }

    pub(super) fn location(&self, bytes: &Range<usize>) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(bytes.start);
        let line = self.line_of(start);
        let line_start = self.line_starts[line - 1];
        let line_end = self.line_starts.get(line).map_or(text.len(), |next| next - 1);
        let end = text.floor_char_boundary(bytes.end.clamp(start, line_end.min(start + CONTEXT)));
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT).max(line_start));
        let to = text.floor_char_boundary(line_end.min(end + CONTEXT));
        Location {
            file: self.name.clone(),
            line,
            column: text[line_start..start].chars().count() + 1,
            excerpt: text[from..to].to_owned(),
            marked: start - from..end - from,
        }
    }

    /// Where bytes of a string's value were written, given where the TOML string is.
    pub(super) fn inside_string(
        &self,
        string: &Range<usize>,
        bytes: &Range<usize>,
    ) -> Range<usize> {
        let written = self.text.get(string.clone()).unwrap_or_default();
        let [start, end] =
            [bytes.start, bytes.end].map(|offset| string.start + written_offset(written, offset));
        start..end
    }
}

/// Where the byte at `offset` of a TOML string's value is, in the string as it was written.
fn written_offset(written: &str, offset: usize) -> usize {
    let openers = ["\"\"\"\n", "'''\n", "\"\"\"", "'''", "\"", "'"];
    let mut rest =
        openers.iter().find_map(|opener| written.strip_prefix(opener)).unwrap_or(written);
    let mut decoded = 0;
    while let Some(first) = rest.chars().next() {
        let (width, length) = match rest.strip_prefix('\\').filter(|_| written.starts_with('"')) {
            Some(escape) => escape_lengths(escape),
            None => (first.len_utf8(), first.len_utf8()),
        };
        decoded += length;
        if decoded > offset {
            break;
        }
        rest = rest.get(width..).unwrap_or_default();
    }
    written.len() - rest.len()
}

/// How many bytes an escape takes as written and as decoded, given what follows its backslash.
fn escape_lengths(escape: &str) -> (usize, usize) {
    let digits = match escape.chars().next() {
        Some('x') => 2,
        Some('u') => 4,
        Some('U') => 8,
        Some(' ' | '\t' | '\n') => return (1 + escape.len() - escape.trim_ascii_start().len(), 0),
        _ => return (2, 1),
    };
    let code = escape.get(1..=digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
    (2 + digits, code.and_then(char::from_u32).map_or(1, char::len_utf8))
}
