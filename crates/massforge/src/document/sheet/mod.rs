//! Curves and templates' attribute values from CSV files, as people save them.
//!
//! A sheet has a header row, and below it one row for each curve or template, named in column A.

mod grid;
mod numeral;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use self::grid::{Cell, Grid, MAX_CELLS, cell_name, has_number};
use self::numeral::{Mark, Numeral};
use super::sheet_kind::SheetKind;
use super::syntax::Flaw;
use super::tree::{Content, Node, Span, Table};
use crate::diagnostics::{MAX_DIAGNOSTICS, alternatives};
use crate::number::Number;
use crate::symbols::MAX_NAME_LENGTH;

const REMARK_HEADINGS: [&str; 5] = ["Note", "Notes", "Comment", "Comments", "Description"];
const TOTAL_NAMES: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// The definitions in a file, in the shape that they would have in TOML.
pub(super) fn parse(text: &str, file: usize, kind: SheetKind) -> Result<Table, Vec<Flaw>> {
    let mut grid = Grid::read(text);
    if let Some(cell) = grid.cells.get(MAX_CELLS) {
        return Err(vec![(
            cell.bytes.clone(),
            format!("a table can have at most {MAX_CELLS} cells"),
        )]);
    }
    let no_table = || {
        vec![(
            0..0,
            "there is no table here: it needs a header row, then rows that start with a name"
                .into(),
        )]
    };
    let header_row = find_header(&grid).ok_or_else(no_table)?;
    drop_remarks(&mut grid, header_row);
    let rows: Vec<_> = grid.rows().collect();
    let mut sheet = Sheet { file, mark: decimal_mark(&rows, grid.separator), flaws: Vec::new() };
    let Some((&header, rows)) = rows.split_first() else { return Err(no_table()) };
    let table = match kind {
        SheetKind::Curves => sheet.curves(values(header), rows),
        SheetKind::Templates => sheet.templates(values(header), rows),
    };
    if table.is_empty() && sheet.flaws.is_empty() {
        sheet.refuse::<()>(
            &header[0],
            "this row was taken for the header, and there is nothing below it",
        );
    }
    if sheet.flaws.is_empty() { Ok(table) } else { Err(sheet.flaws) }
}

/// The cells of a row after column A.
fn values(row: &[Cell]) -> &[Cell] {
    &row[row.partition_point(|cell| cell.column == 0)..]
}

/// The number of the header's row. A row is passed over only if it is narrower than most and
/// has no number, since to take the first row of data for the header would give wrong values silently.
fn find_header(grid: &Grid) -> Option<usize> {
    let width = |row: &[Cell]| row.last().map_or(0, |cell| cell.column);
    let mut counts = BTreeMap::new();
    grid.rows()
        .map(width)
        .filter(|&width| width > 0)
        .for_each(|width| *counts.entry(width).or_insert(0) += 1);
    let (&usual, _) = counts.iter().max_by_key(|&(_, &count)| count)?;
    grid.rows().find(|row| width(row) >= usual || has_number(row)).map(|row| row[0].row)
}

/// Drops what is there only for people: the rows above the header, and the rows and columns of remarks.
fn drop_remarks(grid: &mut Grid, header_row: usize) {
    let (mut rows, mut columns) = (FxHashSet::default(), FxHashSet::default());
    for cell in &grid.cells {
        if cell.row == header_row && cell.column > 0 && is_one_of(cell, &REMARK_HEADINGS) {
            columns.insert(cell.column);
        } else if cell.row > header_row
            && cell.column == 0
            && (cell.text.starts_with("# ") || cell.text == "```")
        {
            rows.insert(cell.row);
        }
    }
    grid.cells.retain(|cell| {
        cell.row >= header_row && !rows.contains(&cell.row) && !columns.contains(&cell.column)
    });
}

fn advice_on_remarks() -> String {
    format!("a column is skipped if it is headed {}", alternatives(REMARK_HEADINGS))
}

fn is_prose(cell: &Cell) -> bool {
    cell.text.contains(char::is_alphabetic) && Numeral::read(&cell.text).is_none()
}

/// The columns in which most cells are prose.
fn text_columns(rows: &[&[Cell]]) -> FxHashSet<usize> {
    let mut leads = FxHashMap::<_, isize>::default();
    for cell in rows.iter().flat_map(|row| values(row)) {
        *leads.entry(cell.column).or_default() += if is_prose(cell) { 1 } else { -1 };
    }
    leads.into_iter().filter_map(|(column, lead)| (lead > 0).then_some(column)).collect()
}

fn is_one_of(cell: &Cell, words: &[&str]) -> bool {
    words.iter().any(|word| cell.text.eq_ignore_ascii_case(word))
}

/// The mark that the numbers agree on. With no sign of either, commas between cells imply points.
fn decimal_mark(rows: &[&[Cell]], separator: char) -> Option<Mark> {
    let cells = rows.iter().flat_map(|row| values(row));
    let mut marks = cells.filter_map(|cell| Numeral::read(&cell.text)?.mark());
    match marks.next() {
        Some(first) => marks.all(|mark| mark == first).then_some(first),
        None => (separator == ',').then_some(Mark::Point).filter(|_| {
            !rows.iter().flat_map(|row| values(row)).any(|cell| cell.text.contains(','))
        }),
    }
}

/// `None` from a method means that it has noted a flaw.
struct Sheet {
    file: usize,
    mark: Option<Mark>,
    flaws: Vec<Flaw>,
}

impl Sheet {
    fn refuse<T>(&mut self, cell: &Cell, reason: impl std::fmt::Display) -> Option<T> {
        self.refuse_column(cell, cell.column, format!("(`{}`): {reason}", cell.text))
    }

    /// Notes a flaw in a column of the row of `near`. The cell there may be empty.
    fn refuse_column<T>(&mut self, near: &Cell, column: usize, reason: String) -> Option<T> {
        if self.flaws.len() <= MAX_DIAGNOSTICS {
            self.flaws.push((
                near.bytes.clone(),
                format!("cell {} {reason}", cell_name(column, near.row)),
            ));
        }
        None
    }

    fn node(&self, content: Content, cell: &Cell) -> Node {
        Node::new(content, Span { file: self.file, bytes: cell.bytes.clone() })
    }

    fn number(&mut self, cell: &Cell, otherwise: &str) -> Option<Number> {
        match Numeral::read(&cell.text).map(|numeral| numeral.value(self.mark)) {
            Some(Ok(number)) => Some(number),
            Some(Err(reason)) => self.refuse(cell, reason),
            None => self.refuse(cell, otherwise),
        }
    }

    /// A value, with the place in the header of its column.
    fn value(&mut self, header: &[Cell], cell: &Cell) -> Option<(usize, Node)> {
        let Ok(place) = header.binary_search_by_key(&cell.column, |heading| heading.column) else {
            let heading = cell_name(cell.column, header.first()?.row);
            return self.refuse(cell, format!("its column has no heading in {heading}"));
        };
        let number = self.number(cell, "this is not a plain number")?;
        Some((place, self.node(Content::Float(number.to_string()), cell)))
    }

    /// One definition for each row that `define` makes something of.
    fn definitions(
        &mut self,
        rows: &[&[Cell]],
        define: impl Fn(&mut Self, &[Cell]) -> Option<Content>,
    ) -> Table {
        let mut table = Table::new();
        for &row in rows {
            let name = &row[0];
            if name.column > 0 {
                self.refuse_column::<()>(name, 0, "is empty, but the row needs a name".into());
            } else if name.text.contains(char::is_control) {
                self.refuse::<()>(name, "a name cannot hold a line break or other control character; is a quote unclosed?");
            } else if name.text.len() > MAX_NAME_LENGTH {
                self.refuse::<()>(name, "this is too long for a name");
            } else if is_one_of(name, &TOTAL_NAMES) {
                self.refuse::<()>(
                    name,
                    "this looks like a row of totals; delete it or give it another name",
                );
            } else if let Some(content) = define(self, row)
                && table.insert(name.text.clone(), self.node(content, name)).is_some()
            {
                self.refuse::<()>(name, "an earlier row has the same name");
            }
        }
        table
    }

    fn levels(&mut self, header: &[Cell]) -> Vec<Node> {
        let mut last = None;
        let no_level = format!(
            "this row was taken for the header, so it needs a level here; {}",
            advice_on_remarks()
        );
        let levels = header.iter().filter_map(|cell| {
            let level = self.number(cell, &no_level)?;
            if last.replace(level).is_some_and(|last| last >= level) {
                return self.refuse(cell, "the levels in the header must rise from left to right");
            }
            Some(self.node(Content::Float(level.to_string()), cell))
        });
        levels.collect()
    }

    fn curves(&mut self, header: &[Cell], rows: &[&[Cell]]) -> Table {
        let levels = self.levels(header);
        if !self.flaws.is_empty() {
            return Table::new();
        }
        self.definitions(rows, |this, row| {
            // A name alone is a heading or a footnote.
            let cells = Some(values(row)).filter(|cells| !cells.is_empty())?;
            let is_empty = |heading: &&Cell| {
                cells.binary_search_by_key(&heading.column, |cell| cell.column).is_err()
            };
            if let Some(heading) = header.iter().find(is_empty) {
                let reason = "is empty, which could mean 0 or no key; fill it in".into();
                this.refuse_column::<()>(&row[0], heading.column, reason);
            }
            let keys = cells.iter().filter_map(|cell| {
                let (place, value) = this.value(header, cell)?;
                Some(this.node(Content::Array(vec![levels[place].clone(), value]), cell))
            });
            Some(Content::Array(keys.collect()))
        })
    }

    fn templates(&mut self, header: &[Cell], rows: &[&[Cell]]) -> Table {
        let (mut seen, text_columns) = (FxHashSet::default(), text_columns(rows));
        for cell in header {
            if cell.text.len() > MAX_NAME_LENGTH {
                self.refuse::<()>(cell, "this is too long for an attribute's name");
            } else if !seen.insert(&cell.text) {
                self.refuse::<()>(cell, "an earlier column has the same heading");
            } else if text_columns.contains(&cell.column) {
                let advice = advice_on_remarks();
                self.refuse::<()>(cell, format!("this column holds text, not numbers; {advice}"));
            }
        }
        if !self.flaws.is_empty() {
            return Table::new();
        }
        self.definitions(rows, |this, row| {
            let attributes = values(row).iter().filter_map(|cell| {
                let (place, value) = this.value(header, cell)?;
                let key = Span { file: this.file, bytes: header[place].bytes.clone() };
                Some((header[place].text.clone(), Node { key, ..value }))
            });
            let attributes = Content::Table(attributes.collect());
            Some(Content::Table([("attributes".to_owned(), this.node(attributes, &row[0]))].into()))
        })
    }
}
