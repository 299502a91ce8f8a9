//! Curves and definitions' values from sheets, as people save them.
//!
//! `csv`, `json` and `workbook` each give cells. `layout` finds the table among them, and `records`
//! turns that into what TOML would have said.

#[cfg(feature = "csv")]
mod csv;
mod grid;
mod json;
mod layout;
mod names;
mod numeral;
#[cfg(feature = "workbooks")]
mod ods;
mod records;
mod spec;
#[cfg(feature = "workbooks")]
mod workbook;

use self::grid::MAX_CELLS;
pub(super) use self::layout::Sheet;
pub(super) use self::names::Vocabulary;
use self::records::Additions;
use self::spec::Format;
pub(super) use self::spec::{SheetKind, SheetSpec};
use super::file::File;
use super::tree::{Flaw, Span};
use crate::diagnostics::DiagnosticCode;

impl Sheet {
    /// The file as text. A workbook's cells are read here too, since its text is made from them.
    pub(super) fn open(&mut self, name: String, bytes: &[u8]) -> Result<File, Vec<Flaw>> {
        if self.spec.format() != Format::Workbook {
            return Ok(File::decode(
                name,
                bytes,
                self.spec.encoding().unwrap_or(encoding_rs::UTF_8),
            ));
        }
        #[cfg(feature = "workbooks")]
        let text = workbook::read(bytes, &self.spec).map(|tab| {
            self.cells = tab.cells;
            tab.text
        });
        #[cfg(not(feature = "workbooks"))]
        let text = Err("workbooks need massforge's `workbooks` feature");
        match text {
            Ok(text) => Ok(File::new(name, text)),
            Err(reason) => {
                let message = format!("cannot read `{name}`: {reason}");
                Err(vec![Flaw::new(DiagnosticCode::Unreadable, self.entry.span.clone(), message)])
            }
        }
    }
}

/// The curves or definitions in a sheet. The vocabulary gains the names of those that it makes.
pub(super) fn read(
    mut sheet: Sheet,
    file: &File,
    vocabulary: &mut Vocabulary,
) -> Result<Additions, Vec<Flaw>> {
    let start = Span { file: sheet.file, bytes: 0..0 };
    let unreadable = |message: &str| Flaw::new(DiagnosticCode::Unreadable, start.clone(), message);
    match sheet.spec.format() {
        Format::Workbook => {}
        _ if file.text.trim_end_matches(['\0', '\n']).contains('\0') => {
            let help = format!(
                "save it as UTF-8 CSV, `.xlsx` or `.ods`, or {}",
                sheet.advice("encoding = \"utf-16le\"")
            );
            return Err(vec![unreadable("this file has zero bytes in its text").with_help(help)]);
        }
        Format::Json => sheet.cells = json::read(&file.text, sheet.file)?,
        #[cfg(feature = "csv")]
        Format::Csv => {
            let expected = grid::Expected::new(sheet.kind, &sheet.spec, &vocabulary.headings);
            sheet.cells = csv::read(&file.text, &expected);
            if let Some(last) = sheet.cells.last().filter(|last| csv::is_unclosed(&file.text, last))
            {
                return Err(vec![
                    sheet.flaw(last, "this takes in the rest of the file; is a quote unclosed?"),
                ]);
            }
        }
        #[cfg(not(feature = "csv"))]
        Format::Csv => return Err(vec![unreadable("CSV files need massforge's `csv` feature")]),
    }
    if sheet.cells.len() > MAX_CELLS {
        return Err(vec![unreadable(&format!("a table can have at most {MAX_CELLS} cells"))]);
    }
    if sheet.trim(&vocabulary.headings).is_none() {
        let message =
            "there is no table here: it needs a header row, then rows that start with a name";
        return Err(vec![Flaw::new(DiagnosticCode::Invalid, start, message)]);
    }
    records::convert(&sheet, file.is_damaged, vocabulary)
}
