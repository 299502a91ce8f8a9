//! One file's text, and places in it.

use std::ops::Range;

use crate::diagnostics::Location;

/// How much of a long line is shown on each side of a place, in bytes.
const CONTEXT: usize = 200;

#[derive(Debug)]
pub(super) struct File {
    pub(super) name: String,
    /// With no byte order mark, and with LF for every line ending.
    pub(super) text: String,
    line_starts: Vec<usize>,
}

impl File {
    /// Decodes UTF-8 or UTF-16. If that fails, the file ends at the first bad byte, and the flag is false.
    pub(super) fn decode(name: String, bytes: &[u8]) -> (Self, bool) {
        let (text, is_whole) = match bytes {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
            [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
            _ => {
                let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                (valid.to_owned(), valid.len() == bytes.len())
            }
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        (Self { name, text, line_starts }, is_whole)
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

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (pairs, odd) = bytes.as_chunks();
    let text: String =
        char::decode_utf16(pairs.iter().copied().map(unit)).map_while(Result::ok).collect();
    let is_whole = odd.is_empty() && text.encode_utf16().count() == pairs.len();
    (text, is_whole)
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
