//! Scenarios, simulation and reports for [`massforge`]: sources in, results out.
//!
//! It touches no disk, clock, thread or terminal, so it runs wherever the engine does. A job that
//! needs one is given it. Start from a [`Project`], and [`Play`] it or [`sim`]ulate it.
//! A [`Playback`] replays a recording.
//!
//! ```
//! use massforge::Sources;
//! use massforge_workbench::{Play, Project};
//!
//! let rules = r#"
//!     attributes.health = { default = 100, lethal = true }
//!     templates.orc = {}
//!     scenario.steps = [
//!       { spawn = "orc", as = "grok" },
//!       { damage = 30, on = "grok" },
//!       { expect = "grok.health", is = 20 },
//!     ]"#;
//! let mut project = Project::from_sources(Sources::new("fight.toml", rules))?;
//! project.set(&"attributes.health.default=50".parse()?)?;
//!
//! let (log, lines) = std::sync::mpsc::channel();
//! let mut play = Play::default();
//! play.output = Some(Box::new(log));
//! play.report = Some("A first fight".into());
//! let played = play.run(&project)?;
//!
//! assert!(played.summary.passed());
//! assert!(lines.iter().any(|line| line.contains("takes 30 damage")));
//! assert!(played.report.is_some_and(|page| page.contains("A first fight")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod html;
mod json;
mod link;
mod log;
mod output;
mod play;
mod playback;
mod project;
mod report;
mod runner;
mod scenario;
mod setting;
pub mod sim;
pub mod text;

pub use error::Error;
pub use html::is_report;
pub use json::{field_name, write_errors, write_warnings};
pub use link::Bandwidth;
pub use output::Output;
pub use play::{Format, Play, Played, Progress};
pub use playback::{Playback, PlayedBack};
pub use project::Project;
pub use runner::{Clock, ReplaySummary, Resume, Summary};
pub use scenario::schema;
pub use setting::Setting;
