//! Splits a CSV file into rows of cells, whichever separator it was saved with.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::numeral::Numeral;

/// A comma comes last, since it may be a decimal mark in a file that uses one of the others.
const SEPARATORS: [char; 3] = ['\t', ';', ','];

pub(super) const MAX_CELLS: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Cell {
    /// From 0, as is `row`.
    pub(super) column: usize,
    pub(super) row: usize,
    /// Trimmed, and never empty.
    pub(super) text: String,
    pub(super) bytes: Range<usize>,
}

/// The name that a spreadsheet gives to a cell, such as `C4`.
pub(super) fn cell_name(column: usize, row: usize) -> String {
    let places = std::iter::successors(Some(column), |&rest| (rest / 26).checked_sub(1));
    let mut letters: Vec<_> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
    letters.reverse();
    format!("{}{}", String::from_iter(letters), row + 1)
}

/// The cells that hold something, row by row.
pub(super) struct Grid {
    pub(super) separator: char,
    pub(super) cells: Vec<Cell>,
}

impl Grid {
    /// Reads with the separator that finds numbers in the most rows. It stops once past `MAX_CELLS`.
    pub(super) fn read(text: &str) -> Self {
        let hint = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep="));
        if let Some(&[separator]) = hint.map(str::as_bytes) {
            return Self::split(text, separator.into());
        }
        let grids = SEPARATORS.into_iter().map(|separator| Self::split(text, separator));
        let best = grids.max_by_key(|grid| {
            (grid.rows_with_numbers(), grid.separator != ',' && grid.has_columns())
        });
        best.unwrap_or_else(|| Self::split(text, ','))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[Cell]> + Clone {
        self.cells.chunk_by(|one, next| one.row == next.row)
    }

    fn has_columns(&self) -> bool {
        self.cells.iter().any(|cell| cell.column > 0)
    }

    fn rows_with_numbers(&self) -> usize {
        let is_split = |row: &&[Cell]| row.iter().all(|cell| !cell.text.contains(['\t', ';']));
        self.rows().filter(is_split).filter(|row| has_number(row)).count()
    }

    fn split(text: &str, separator: char) -> Self {
        let mut reader = ReaderBuilder::new().delimiter(separator as u8).build();
        let (mut cells, mut field) = (Vec::new(), vec![0; text.len() + 1]);
        let (mut start, mut at, mut length, mut column, mut row) = (0, 0, 0, 0, 0);
        while cells.len() <= MAX_CELLS {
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
                cells.push(Cell { column, row, text, bytes: start..at - usize::from(read > 0) });
            }
            (start, length) = (at, 0);
            (column, row) = if record_end { (0, row + 1) } else { (column + 1, row) };
        }
        Self { separator, cells }
    }
}

pub(super) fn has_number(row: &[Cell]) -> bool {
    row.iter().any(|cell| cell.column > 0 && Numeral::read(&cell.text).is_some())
}

/// Drops padding, and the quotes that a space after the separator hid from the reader.
fn tidy(field: &str) -> &str {
    let field = field
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim)
}
