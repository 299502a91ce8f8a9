//! `--report`: a play as one self-contained page.
//!
//! The [`Recorder`] fills parts that each have a budget, so neither its memory nor the page grows
//! with the length of the play. `data` lays them out, and the scripts in `page/` draw them.

mod context;
mod data;
mod journal;
mod markup;
mod party;
mod population;
mod recorder;
mod series;
mod spans;
mod teams;
mod totals;

pub use markup::{Subject, page};
pub use recorder::Recorder;
