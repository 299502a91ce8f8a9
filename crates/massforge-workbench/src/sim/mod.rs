//! Plays a scenario on many seeds, and measures its last fight.
//!
//! `variant` makes the scenarios, `batch` plays each run into a `sample`, `totals` sums the samples in
//! the order of their seeds, `findings` draws the conclusions, and `show` prints them.

mod batch;
mod credit;
mod findings;
mod histogram;
mod measure;
mod sample;
pub mod show;
mod statistics;
mod totals;
mod variant;

pub use batch::{Executor, Seeds, play};
pub use findings::Findings;
pub use variant::Variant;
