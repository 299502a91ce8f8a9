//! One tab of an `.xlsx` or `.ods` file.

use std::io::{self, Cursor, Read};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use rustc_hash::FxHashMap;
use toml_writer::ToTomlValue;

use super::grid::{Cell, MAX_CELLS, rows, trimmed};
use super::names::Names;
use super::ods;
use super::spec::SheetSpec;
use crate::diagnostics::alternatives;

/// A workbook is a zip archive, so a small file can hold far more than this.
const MAX_UNPACKED_BYTES: u64 = 128 << 20;
const MAX_TEXT_BYTES: usize = 32 << 20;

/// Spreadsheets have no more, and each row is a line of `Tab::text`.
const MAX_ROWS: usize = 1 << 20;

/// What stands in a cell whose formula no spreadsheet has worked out, so that it does not pass for empty.
const NO_RESULT: &str = "formula with no saved result";

#[derive(Default)]
pub(super) struct Tab {
    /// A line for each row, which diagnostics quote.
    pub(super) text: String,
    pub(super) cells: Vec<Cell>,
}

pub(super) fn read(bytes: &[u8], spec: &SheetSpec) -> Result<Tab, String> {
    check_size(bytes)?;
    if spec.has_extension("ods") {
        let content = ods_content(bytes).map_err(reason)?;
        let tabs = ods::tabs(&content).map_err(reason)?;
        let rows: FxHashMap<_, _> = tabs.iter().map(|(tab, rows)| (&*tab.name, *rows)).collect();
        choose(tabs.iter().map(|tab| tab.0.clone()).collect(), spec, |name| ods_tab(rows[name]))
    } else {
        let mut book = Xlsx::new(Cursor::new(bytes)).map_err(reason)?;
        choose(book.sheets_metadata().to_vec(), spec, |name| xlsx_tab(&mut book, name))
    }
}

fn ods_content(bytes: &[u8]) -> io::Result<String> {
    io::read_to_string(zip::ZipArchive::new(Cursor::new(bytes))?.by_name("content.xml")?)
}

fn ods_tab(xml: &str) -> Result<Tab, String> {
    let (mut tab, mut all) = (Tab::default(), ods::Rows::of(xml));
    while let Some((rows, mut blocks)) = all.read().map_err(reason)? {
        // Each turn below then adds a cell, so the limit on cells bounds the work.
        blocks.retain(|block| !block.columns.is_empty() && !text_of(&block.value).is_empty());
        for row in rows.take_while(|_| !blocks.is_empty()) {
            for ods::Block { columns, value } in &blocks {
                columns.clone().try_for_each(|column| tab.push(row, column, value))?;
            }
        }
    }
    Ok(tab)
}

fn text_of(value: &Data) -> String {
    match value {
        // Its number counts days, which nobody meant: a spreadsheet takes `1.5` or `1-2` for a date.
        Data::DateTime(_) | Data::DateTimeIso(_) => "date or time".into(),
        _ => trimmed(&value.to_string()).to_owned(),
    }
}

/// Goes cell by cell, since a range takes memory for every empty cell above and left of the last.
fn xlsx_tab(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Tab, String> {
    let (mut tab, mut cells) = (Tab::default(), book.worksheet_cells_reader(name).map_err(reason)?);
    while let Some(cell) = cells.next_cell_with_formula().map_err(reason)? {
        let value = match cell.value {
            DataRef::Empty if cell.formula.is_some() => Data::String(NO_RESULT.into()),
            value => value.into(),
        };
        tab.push(cell.pos.0 as usize, cell.pos.1 as usize, &value)?;
    }
    Ok(tab)
}

fn reason(error: impl std::fmt::Display) -> String {
    format!("it is damaged, has a password, or is not a workbook ({error})")
}

fn check_size(bytes: &[u8]) -> Result<(), String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(reason)?;
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(reason)?;
        let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(reason)?;
        let too_large =
            || format!("it unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20);
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

/// The tab that `sheet` names, or else the only one in view that has columns, as a cover has not.
fn choose(
    mut tabs: Vec<calamine::Sheet>,
    spec: &SheetSpec,
    mut read: impl FnMut(&str) -> Result<Tab, String>,
) -> Result<Tab, String> {
    tabs.retain(|tab| tab.typ == SheetType::WorkSheet);
    let visible = tabs.iter().filter(|tab| tab.visible == SheetVisible::Visible);
    let visible: Vec<_> = visible.map(|tab| tab.name.as_str()).collect();
    if let Some(name) = &spec.sheet {
        return match Names::from_iter(tabs.iter().map(|tab| tab.name.as_str())).find(name) {
            Some(name) => read(name),
            None => {
                Err(format!("it has no tab `{name}`; `sheet` can be {}", alternatives(visible)))
            }
        };
    }
    let mut chosen = None;
    for name in &visible {
        let tab = read(name)?;
        if rows(&tab.cells).any(|row| row.len() > 1) && chosen.replace(tab).is_some() {
            return Err(format!(
                "it has several tabs; pick {}, as in `{{ file = {}, sheet = {} }}`",
                alternatives(visible.iter().copied()),
                spec.file.to_toml_value(),
                name.to_toml_value(),
            ));
        }
    }
    Ok(chosen.unwrap_or_default())
}

impl Tab {
    fn push(&mut self, row: usize, column: usize, value: &Data) -> Result<(), String> {
        let text = text_of(value);
        let last = self.cells.last().map(|cell| (cell.row, cell.column));
        if text.is_empty() {
            return Ok(());
        } else if last >= Some((row, column)) || row >= MAX_ROWS {
            return Err(reason("a cell is out of place"));
        } else if self.cells.len() == MAX_CELLS || self.text.len() > MAX_TEXT_BYTES {
            let most = MAX_TEXT_BYTES >> 20;
            return Err(format!(
                "a table can have at most {MAX_CELLS} cells and {most} MiB of text"
            ));
        }
        match last {
            Some((last_row, _)) if last_row == row => self.text += " | ",
            _ => self.text += &"\n".repeat(row - last.map_or(0, |last| last.0)),
        }
        let start = self.text.len();
        self.text += &text.replace('\n', " ");
        let is_typed = matches!(value, Data::Int(_) | Data::Float(_));
        self.cells.push(Cell { column, row, text, bytes: start..self.text.len(), is_typed });
        Ok(())
    }
}
