//! The findings in each format. `details` and `answers` make tables, which the terminal and the page both draw.

mod answers;
mod charts;
mod csv;
mod details;
mod page;
mod table;
mod terminal;
mod words;

use super::Findings;
use crate::error::Error;
use crate::output::Output;
use crate::text::escape_controls;

impl Findings {
    /// Prints them as tables for a terminal.
    pub fn print(&self, out: &mut dyn Output) {
        terminal::print(self, out);
    }

    /// They, as one JSON object.
    ///
    /// # Errors
    /// Only if the serialiser has a fault.
    pub fn json(&self) -> Result<String, Error> {
        Ok(escape_controls(&serde_json::to_string_pretty(self).map_err(Error::new)?).to_string())
    }

    /// They, as a row for each number.
    ///
    /// # Errors
    /// Only if the writer has a fault.
    pub fn csv(&self) -> Result<String, Error> {
        csv::csv(self).map_err(Error::new)
    }

    /// They, as one HTML page that needs no other file and has no script.
    pub fn page(&self) -> String {
        page::page(self).into_string()
    }
}

/// Whether a file that begins with these bytes is the JSON or the CSV of some findings.
pub fn is_findings(head: &[u8]) -> bool {
    let (head, ..) = encoding_rs::UTF_8.decode(head);
    let is_json = head.starts_with('{') && head.contains(r#""first_seed":"#);
    is_json
        || head.lines().next().is_some_and(|line| line.ends_with(r#""p_value","exceeds_noise""#))
}
