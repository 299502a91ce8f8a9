//! Splits a CSV file into cells, whichever separator it was saved with.

use std::cmp::Reverse;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::grid::{Cell, Expected, MAX_CELLS, TOP_ROWS, rows, trimmed};

/// A comma comes last, since it may be a decimal mark in a file that uses one of the others.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];

/// Reads with the separator that gives the most expected headings, then the earliest header.
///
/// It stops once past `MAX_CELLS`.
pub(super) fn read(text: &str, expected: &Expected) -> Vec<Cell> {
    let hint = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep="));
    if let Some(&[separator]) = hint.map(str::as_bytes) {
        return split(text, separator, usize::MAX);
    }
    let best = SEPARATORS.into_iter().min_by_key(|&separator| {
        let top = split(text, separator, TOP_ROWS);
        let Some(header) = expected.header(&top) else { return (Reverse(0), usize::MAX) };
        let corner = &header[0];
        // The names may run either way.
        let side = rows(&top).map(|row| &row[0]).filter(|cell| cell.row > corner.row);
        let side = side.filter(|cell| cell.column <= corner.column);
        let is_unsplit =
            |cell: &Cell| SEPARATORS.iter().any(|&it| cell.text.contains(char::from(it)));
        let is_wrong = is_unsplit(corner) && side.clone().all(is_unsplit);
        (Reverse(if is_wrong { 0 } else { expected.count(header.iter().chain(side)) }), corner.row)
    });
    split(text, best.unwrap_or(b','), usize::MAX)
}

/// Whether a cell opens a quote that never ends, and so holds the rows below it.
pub(super) fn is_unclosed(text: &str, cell: &Cell) -> bool {
    let written = text.get(cell.bytes.clone()).unwrap_or_default();
    cell.text.contains('\n') && written.matches('"').count() % 2 == 1
}

/// The cells of the first rows that hold something.
fn split(text: &str, separator: u8, most_rows: usize) -> Vec<Cell> {
    let mut reader = ReaderBuilder::new().delimiter(separator).build();
    let (mut cells, mut field) = (Vec::<Cell>::new(), vec![0; text.len() + 1]);
    let (mut start, mut at, mut length) = (0, 0, 0);
    let (mut column, mut row, mut full_rows) = (0, 0, 0);
    while cells.len() <= MAX_CELLS && full_rows < most_rows {
        // The reader would skip an empty line without counting it.
        if column == 0 && at == start && text[at..].starts_with('\n') {
            (start, at, row) = (at + 1, at + 1, row + 1);
            continue;
        }
        let (result, read, written) =
            reader.read_field(&text.as_bytes()[at..], &mut field[length..]);
        (at, length) = (at + read, length + written);
        let record_end = match result {
            ReadFieldResult::Field { record_end } => record_end,
            ReadFieldResult::InputEmpty => continue,
            ReadFieldResult::End | ReadFieldResult::OutputFull => break,
        };
        let text = tidy(&String::from_utf8_lossy(&field[..length])).to_owned();
        if !text.is_empty() {
            let bytes = start..at - usize::from(read > 0);
            cells.push(Cell { column, row, text, bytes, is_typed: false });
        }
        full_rows += usize::from(record_end && cells.last().is_some_and(|cell| cell.row == row));
        (start, length) = (at, 0);
        (column, row) = if record_end { (0, row + 1) } else { (column + 1, row) };
    }
    cells
}

/// Drops padding, and the quotes that a space after the separator hid from the reader.
fn tidy(field: &str) -> &str {
    let field = trimmed(field);
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim)
}
