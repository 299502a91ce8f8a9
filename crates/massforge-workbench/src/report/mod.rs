//! `--report`: a play as one self-contained page.
//!
//! The [`Recorder`] fills parts that each have a budget, so neither its memory nor the page grows
//! with the length of the play. `data` lays them out, and the scripts in `page/` draw them.

mod data;
mod gauges;
mod journal;
mod markup;
mod meter;
mod party;
mod population;
mod recorder;
mod recording;
mod series;
mod spans;
mod texts;

pub use markup::Subject;
pub use recorder::Recorder;

/// What the parts of a recording share while they take in one event or step.
struct Context<'a> {
    now: series::Moment,
    /// The time spent in fights so far.
    fought: series::Moment,
    texts: &'a mut texts::Texts,
    charted: &'a gauges::Charted,
    /// How much of [`spans::BUDGET`] is used.
    spent: &'a mut u32,
    /// The event's second party and its place in the log, if it has one there.
    other: Option<texts::Text>,
    entry: Option<journal::Entry>,
}
