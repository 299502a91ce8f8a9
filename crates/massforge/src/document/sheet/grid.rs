//! The cells of a sheet, whatever file they came from, and the search for their header.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::names::Names;
use super::numeral::Numeral;
use super::spec::{SheetKind, SheetSpec};
use crate::document::inherit::EXTENDS;

pub(super) const MAX_CELLS: usize = 1_000_000;

/// How many rows at the top decide the separator and the header.
pub(super) const TOP_ROWS: usize = 100;

/// Only cells that hold something are kept, row by row.
#[derive(Debug)]
pub(in crate::document) struct Cell {
    /// From 0, as is `row`.
    pub(super) column: usize,
    pub(super) row: usize,
    /// Trimmed, and never empty.
    pub(super) text: String,
    pub(in crate::document) bytes: Range<usize>,
    /// Whether the file stores it as a number, so that its point is surely a decimal one.
    pub(super) is_typed: bool,
}

impl Cell {
    pub(super) fn numeral(&self) -> Option<Numeral> {
        if self.is_typed { Numeral::typed(&self.text) } else { Numeral::read(&self.text) }
    }

    pub(super) fn is_number(&self) -> bool {
        self.numeral().is_some()
    }

    pub(super) fn is_prose(&self) -> bool {
        self.text.contains(char::is_alphabetic) && !self.is_number()
    }
}

/// The name that a spreadsheet gives to a cell, such as `C4`.
pub(super) fn cell_name(column: usize, row: usize) -> String {
    let places = std::iter::successors(Some(column), |&rest| (rest / 26).checked_sub(1));
    let mut letters: Vec<_> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
    letters.reverse();
    format!("{}{}", String::from_iter(letters), row + 1)
}

/// Drops padding, seen and unseen.
pub(super) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

pub(super) fn rows(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> + Clone {
    cells.chunk_by(|one, next| one.row == next.row)
}

/// The headings that a sheet is expected to have.
pub(super) struct Expected<'a> {
    spec: &'a SheetSpec,
    has_levels: bool,
    known: &'a Names,
    /// Those that the sheet's own keys mention.
    mentioned: Names,
}

impl<'a> Expected<'a> {
    pub(super) fn new(kind: SheetKind, spec: &'a SheetSpec, known: &'a Names) -> Self {
        let mentioned = spec.id.iter().chain(spec.columns.keys()).map(String::as_str);
        let mentioned = mentioned.chain([EXTENDS]).collect();
        Self { spec, has_levels: kind == SheetKind::Curves, known, mentioned }
    }

    fn is_named(&self, cell: &Cell) -> bool {
        self.known.find(&cell.text).or(self.mentioned.find(&cell.text)).is_some()
    }

    /// How many of the cells hold one.
    #[cfg(feature = "csv")]
    pub(super) fn count<'c>(&self, cells: impl IntoIterator<Item = &'c Cell>) -> usize {
        let is_heading =
            |cell: &&Cell| self.is_named(cell) || (self.has_levels && cell.is_number());
        cells.into_iter().filter(is_heading).count()
    }

    /// The row with the most expected names. Failing that, the first that has a number or is as wide
    /// as most, since to take a row of data for the header would give wrong values silently.
    pub(super) fn header<'c>(&self, cells: &'c [Cell]) -> Option<&'c [Cell]> {
        let has_number = |row: &[Cell]| row.iter().any(|cell| cell.column > 0 && cell.is_number());
        let named = |row: &[Cell]| row.iter().filter(|cell| self.is_named(cell)).count();
        let width = |row: &[Cell]| row.last().map_or(0, |cell| cell.column);
        if !self.has_levels && !self.spec.is_across() {
            let top = rows(cells).take(TOP_ROWS).filter(|row| width(row) > 0 && !has_number(row));
            let best = top.min_by_key(|row| Reverse(named(row)));
            if best.is_some_and(|row| named(row) > 0) {
                return best;
            }
        }
        let mut counts = BTreeMap::new();
        for width in rows(cells).map(width).filter(|&width| width > 0) {
            *counts.entry(width).or_insert(0) += 1;
        }
        let (&usual, _) = counts.iter().max_by_key(|&(_, &count)| count)?;
        let header = rows(cells).find(|row| width(row) >= usual || has_number(row))?;
        let above = rows(cells).take_while(|row| row[0].row < header[0].row).last();
        Some(above.filter(|above| self.has_levels && lacks_levels(above, header)).unwrap_or(header))
    }
}

/// What people and Unreal write above the names of curves.
const CORNERS: [&str; 9] =
    ["---", "name", "row name", "curve", "curves", "level", "levels", "id", "key"];

/// Whether a row of one cell is a header whose levels were left empty, and no title. The row below it
/// is then a curve, which would be lost as the header.
fn lacks_levels(row: &[Cell], below: &[Cell]) -> bool {
    let is_corner = |cell: &Cell| CORNERS.iter().any(|word| cell.text.eq_ignore_ascii_case(word));
    let ([lone], [first, values @ ..]) = (row, below) else { return false };
    (lone.row + 1, lone.column) == (first.row, first.column)
        && !is_corner(first)
        && (is_corner(lone) || values.len() == 1)
}
