//! Finds the table in a sheet's cells, and applies `names`, `id`, `columns` and `ignore` to it.
//!
//! Afterwards the direction no longer shows. A *record* is a definition or a curve: a row, or with
//! `names = "across"` a column. A *field* runs the other way, and has a heading.

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};
use toml_writer::ToTomlValue;

use super::grid::{Cell, Expected, cell_name, rows};
use super::names::Names;
use super::spec::{Format, SheetKind, SheetSpec};
use crate::diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Part};
use crate::document::tree::{Flaw, Node, Span};

/// A sheet whose file has been read.
pub(in crate::document) struct Sheet {
    pub(in crate::document) kind: SheetKind,
    pub(in crate::document) spec: SheetSpec,
    /// Where the rules name it.
    pub(in crate::document) entry: Node,
    /// Its file's number in the document.
    pub(in crate::document) file: usize,
    pub(in crate::document) cells: Vec<Cell>,
}

/// A heading or a side name, as `columns` left it.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub(super) cell: &'a Cell,
    pub(super) name: &'a str,
    pub(super) is_renamed: bool,
}

pub(super) struct Record<'a> {
    pub(super) name: Option<Label<'a>>,
    /// Without its name, and without the fields that `ignore` names.
    pub(super) values: Vec<&'a Cell>,
}

/// A table without what `ignore` names.
pub(super) struct Layout<'a> {
    /// The first cell of the header.
    pub(super) start: &'a Cell,
    /// The field of the names, and its heading.
    pub(super) id_field: usize,
    pub(super) id_heading: Option<&'a Cell>,
    pub(super) headings: Vec<Label<'a>>,
    pub(super) records: Vec<Record<'a>>,
}

impl Sheet {
    /// The number of a cell's field.
    pub(super) fn field(&self, cell: &Cell) -> usize {
        if self.spec.is_across() { cell.row } else { cell.column }
    }

    /// The number of a cell's record.
    pub(super) fn record(&self, cell: &Cell) -> usize {
        if self.spec.is_across() { cell.column } else { cell.row }
    }

    pub(super) fn field_word(&self) -> &'static str {
        match self.spec.format() {
            Format::Json => "key",
            _ if self.spec.is_across() => "row",
            _ => "column",
        }
    }

    pub(super) fn record_word(&self) -> &'static str {
        match self.spec.format() {
            Format::Json => "object",
            _ if self.spec.is_across() => "column",
            _ => "row",
        }
    }

    /// What to call the cell of a field in the record of `near`. It may be empty.
    pub(super) fn name_of(&self, near: &Cell, field: usize) -> String {
        match self.spec.format() {
            Format::Json => "this".into(),
            _ if self.spec.is_across() => format!("cell {}", cell_name(near.column, field)),
            _ => format!("cell {}", cell_name(field, near.row)),
        }
    }

    pub(super) fn span(&self, cell: &Cell) -> Span {
        Span { file: self.file, bytes: cell.bytes.clone() }
    }

    pub(super) fn flaw(&self, cell: &Cell, reason: impl Display) -> Flaw {
        let text = &cell.text[..cell.text.floor_char_boundary(100)];
        let message = match self.spec.format() {
            Format::Json => format!("`{text}`: {reason}"),
            _ => format!("cell {} (`{text}`): {reason}", cell_name(cell.column, cell.row)),
        };
        Flaw::new(DiagnosticCode::Invalid, self.span(cell), message)
    }

    /// Where the rules give one of the sheet's keys.
    pub(super) fn span_of_key(&self, path: &KeyPath, part: &Part) -> Span {
        self.entry.span_of(path, part).clone()
    }

    /// Says where to write keys such as `names = "across"`.
    pub(super) fn advice(&self, keys: impl Display) -> String {
        match self.entry.table() {
            Some(_) => format!("give the sheet `{keys}`"),
            None => format!(
                "name the sheet as `{{ file = {}, {keys} }}`",
                self.spec.file.to_toml_value()
            ),
        }
    }

    /// Says how to skip these too.
    pub(super) fn advice_to_ignore(&self, other_keys: &str, names: &[&str]) -> String {
        let all = self.spec.ignore.iter().map(String::as_str).chain(names.iter().copied());
        self.advice(format_args!("{other_keys}ignore = {}", Vec::from_iter(all).to_toml_value()))
    }

    /// Drops the titles above the header and the comments below it, and sorts the rest by record.
    pub(super) fn trim(&mut self, known: &Names) -> Option<()> {
        if self.spec.format() == Format::Json {
            return self.cells.first().map(drop);
        }
        let header = Expected::new(self.kind, &self.spec, known).header(&self.cells)?;
        let (top, left) = (header[0].row, header[0].column);
        let is_comment = |first: &&Cell| {
            first.row > top
                && first.column <= left
                && (first.text.starts_with("# ") || first.text == "```")
        };
        let comments: FxHashSet<_> =
            rows(&self.cells).map(|row| &row[0]).filter(is_comment).map(|cell| cell.row).collect();
        self.cells.retain(|cell| cell.row >= top && !comments.contains(&cell.row));
        if self.spec.is_across() {
            self.cells.sort_by_key(|cell| cell.column);
        }
        Some(())
    }

    /// The table in cells that have been trimmed, so that there is at least one.
    pub(super) fn layout(&self) -> Result<Layout<'_>, Vec<Flaw>> {
        let header_length =
            self.cells.partition_point(|cell| self.record(cell) == self.record(&self.cells[0]));
        let (header, body) = self.cells.split_at(header_length);
        let id_field = self.id_field(header, body)?;
        let is_name = |cell: &&Cell| self.field(cell) == id_field;
        let labels = || header.iter().chain(body.iter().filter(is_name));

        let renamed = self.renames(labels())?;
        let label = |cell| self.label(&renamed, cell);
        let ignored = self.ignored(labels().map(|cell| label(cell).name));
        let (skipped, headings): (Vec<_>, Vec<_>) = header
            .iter()
            .filter(|cell| !is_name(cell))
            .map(label)
            .partition(|it| ignored.contains(it.name));
        let skipped: FxHashSet<_> =
            skipped.iter().map(|it| self.field(it.cell)).chain([id_field]).collect();

        let records =
            body.chunk_by(|one, next| self.record(one) == self.record(next)).map(|cells| Record {
                name: cells.iter().find(is_name).map(label),
                values: cells.iter().filter(|cell| !skipped.contains(&self.field(cell))).collect(),
            });
        let records =
            records.filter(|record| record.name.is_none_or(|it| !ignored.contains(it.name)));
        let id_heading = header.iter().find(is_name);
        Ok(Layout { start: &header[0], id_field, id_heading, headings, records: records.collect() })
    }

    fn label<'a>(&self, renamed: &FxHashMap<String, &'a str>, cell: &'a Cell) -> Label<'a> {
        let new = renamed.get(&cell.text).copied();
        Label { cell, name: new.unwrap_or(&cell.text), is_renamed: new.is_some() }
    }

    fn id_field(&self, header: &[Cell], body: &[Cell]) -> Result<usize, Vec<Flaw>> {
        let is_json = self.spec.format() == Format::Json;
        let Some(id) = self.spec.id.as_deref().or(is_json.then_some("Name")) else {
            let first = header.iter().chain(body).map(|cell| self.field(cell)).min().unwrap_or(0);
            // A table may be set in from the edge. But if its first field has only numbers, the names are missing.
            let has_names = body.iter().any(|cell| self.field(cell) == first && !cell.is_number());
            return Ok(if has_names || self.spec.is_across() { first } else { 0 });
        };
        let written: Names = header.iter().map(|cell| cell.text.as_str()).collect();
        let former = self.spec.columns.iter().find(|&(_, new)| new == id);
        let heading = written.find(id).or_else(|| written.find(former?.0));
        let mut cells = header.iter().filter(|cell| Some(&*cell.text) == heading);
        match (cells.next(), cells.next()) {
            (Some(cell), None) => Ok(self.field(cell)),
            (_, Some(second)) => Err(vec![
                self.flaw(second, "an earlier heading is the same, so `id` could mean either"),
            ]),
            (None, _) if self.spec.id.is_none() => {
                let flaw = self.flaw(&header[0], "no object has a `Name`");
                Err(vec![flaw.with_help(self.advice("id = \"KEY\""))])
            }
            (None, _) => {
                let span = self.span_of_key(&KeyPath::root().key("id"), &Part::Value);
                Err(vec![self.not_there(span, id, &written)])
            }
        }
    }

    /// The new names, by the text of the cells that get them.
    fn renames<'c>(
        &self,
        labels: impl Iterator<Item = &'c Cell>,
    ) -> Result<FxHashMap<String, &str>, Vec<Flaw>> {
        let mut renamed = FxHashMap::default();
        if self.spec.columns.is_empty() {
            return Ok(renamed);
        }
        let written: Names = labels.map(|cell| cell.text.as_str()).collect();
        for (old, new) in &self.spec.columns {
            let Some(text) = written.find(old) else {
                let span = self.span_of_key(&KeyPath::root().key("columns").key(old), &Part::Key);
                return Err(vec![self.not_there(span, old, &written)]);
            };
            renamed.insert(text.to_owned(), new.as_str());
        }
        Ok(renamed)
    }

    fn ignored<'c>(&self, names: impl Iterator<Item = &'c str>) -> FxHashSet<String> {
        if self.spec.ignore.iter().all(|name| name == "*") {
            return FxHashSet::default();
        }
        let names: Names = names.collect();
        self.spec.ignore.iter().filter_map(|name| names.find(name)).map(str::to_owned).collect()
    }

    fn not_there(&self, span: Span, name: &str, written: &Names) -> Flaw {
        let help = match crate::symbols::nearest(name, written.iter()) {
            _ if !name.is_ascii()
                && written.iter().any(|it| it.contains(char::REPLACEMENT_CHARACTER)) =>
            {
                Some(self.encoding_advice())
            }
            near => near.map(|near| format!("did you mean `{near}`?")),
        };
        let message = format!("`{}` has no heading `{name}`", self.spec.file);
        let diagnostic = Diagnostic::error(KeyPath::root(), message).suggesting(help);
        Flaw { span, diagnostic: diagnostic.with_code(DiagnosticCode::Unknown("heading")) }
    }

    pub(super) fn encoding_advice(&self) -> String {
        format!("save the file as UTF-8, or {}", self.advice("encoding = \"windows-1252\""))
    }
}
