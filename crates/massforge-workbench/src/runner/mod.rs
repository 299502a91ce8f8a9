//! Plays a scenario on a world, and tells observers what happens.
//!
//! `state` declares the [`Runner`], `steps` dispatches each step, and the other files do the steps
//! of one subject. The [`Viewer`] tells the same observers of a recording.

mod calls;
mod fight;
mod host;
mod names;
mod notes;
mod observer;
mod opening;
mod outcome;
mod replica;
mod resume;
mod saves;
mod state;
mod steps;
mod time;
mod verify;
mod viewer;

pub use names::{GroupId, Member};
pub use observer::{
    Battle, Check, Comparison, Ending, Finding, Observer, Replay, Scene, Summary, Timing,
};
pub use outcome::ReplaySummary;
pub use resume::Resume;
pub use state::{Clock, Runner};
pub use verify::Tracer;
pub use viewer::{Census, Viewer};
