//! The findings in each format.

mod csv;
mod page;
mod table;
mod words;

use super::Findings;
use crate::text::escape_controls;
pub use csv::csv;
pub use page::page;
pub use table::table;

pub fn json(findings: &Findings) -> serde_json::Result<String> {
    Ok(escape_controls(&serde_json::to_string_pretty(findings)?).to_string())
}
