//! Plays a scenario on a world, and tells observers what happens.
//!
//! `state` declares the [`Runner`], `steps` dispatches each step, and the other files do the steps
//! of one subject.

mod calls;
mod fight;
mod host;
mod names;
mod observer;
mod opening;
mod resume;
mod saves;
mod state;
mod steps;
mod time;
mod verify;

pub use names::{GroupId, Member};
pub use observer::{
    Battle, Check, Comparison, Ending, Finding, Observer, Replay, Scene, Summary, Timing,
};
pub use resume::Resume;
pub use state::{Clock, Runner};
pub use verify::Tracer;
