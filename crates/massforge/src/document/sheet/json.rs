//! A table as Unreal exports it to JSON: a list of objects, whose keys are the headings.

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::grid::{Cell, MAX_CELLS, trimmed};
use crate::diagnostics::DiagnosticCode;
use crate::document::tree::{Flaw, Span};

/// An object's keys and values as slices of the file, repeated keys included.
struct Object<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Row 0 has each key once, and each object is a row below. It stops once past `MAX_CELLS`.
pub(super) fn read(text: &str, file: usize) -> Result<Vec<Cell>, Vec<Flaw>> {
    let flaw = |code, bytes, message: String| Flaw::new(code, Span { file, bytes }, message);
    let objects: Vec<Object> =
        serde_json::from_str(text).map_err(|error| {
            let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let flaw = flaw(DiagnosticCode::Syntax, at..at, format!("invalid JSON table: {error}"));
            vec![flaw.with_help(
                "it is a list of objects, such as `[{ \"Name\": \"Health\", \"1\": 100 }]`",
            )]
        })?;
    let mut columns = FxHashMap::default();
    // For each column, the last row that had it.
    let mut last_rows = Vec::new();
    let mut cells = Vec::new();
    for (row, object) in (1..).zip(objects) {
        for (key, value) in object.0 {
            let Some(heading) = cell(text, key) else { continue };
            let column = *columns.entry(heading.text.clone()).or_insert(last_rows.len());
            if column == last_rows.len() {
                last_rows.push(row);
                cells.push(Cell { column, is_typed: true, ..heading });
            } else if std::mem::replace(&mut last_rows[column], row) == row {
                let message = format!("`{}` is defined twice", heading.text);
                return Err(vec![flaw(DiagnosticCode::Duplicate, heading.bytes, message)]);
            }
            cells.extend(cell(text, value).map(|value| Cell { column, row, ..value }));
            if cells.len() > MAX_CELLS {
                return Ok(cells);
            }
        }
    }
    cells.sort_by_key(|cell| (cell.row, cell.column));
    Ok(cells)
}

/// A cell at A1, unless the value is null or an empty string.
fn cell(file: &str, value: &RawValue) -> Option<Cell> {
    let written = Some(value.get()).filter(|&written| written != "null")?;
    let string = serde_json::from_str::<String>(written).ok();
    let text = trimmed(string.as_deref().unwrap_or(written)).to_owned();
    let cell = Cell {
        column: 0,
        row: 0,
        text,
        bytes: bytes_of(file, written),
        is_typed: string.is_none(),
    };
    (!cell.text.is_empty()).then_some(cell)
}

fn bytes_of(whole: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - whole.as_ptr().addr();
    start..start + slice.len()
}
