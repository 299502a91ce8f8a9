//! Scenarios, simulation and reports for [`massforge`]: sources in, results out.
//!
//! It touches no disk, clock, thread or terminal, so it runs wherever the engine does. A job that
//! needs one is given it. Start from a [`Project`], and [`Play`] it or [`sim`]ulate it.

mod error;
mod html;
mod json;
mod log;
mod output;
mod play;
mod project;
mod report;
mod runner;
mod scenario;
mod setting;
pub mod sim;
pub mod text;

pub use error::Error;
pub use html::is_report;
pub use json::{write_errors, write_warnings};
pub use output::Output;
pub use play::{Format, Play, Played, Progress};
pub use project::Project;
pub use runner::{Clock, Resume, Summary};
pub use scenario::schema;
pub use setting::Setting;
