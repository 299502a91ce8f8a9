//! Plays a scenario on many seeds, and answers questions about it.
//!
//! A [`Study`] says what to find out. A [`Simulation`] turns it into [`Task`]s, a [`Worker`] plays
//! each into a [`Batch`], and the simulation sums those into [`Findings`]. All of these but the
//! simulation and the worker are serialisable, so tasks can go to other threads or processes. The
//! findings do not depend on how the tasks were shared out.
//!
//! ```
//! use massforge::Document;
//! use massforge_workbench::Project;
//! use massforge_workbench::sim::{Simulation, Study};
//!
//! let document = Document::from_toml(r#"
//!     attributes.gold = {}
//!     templates.miner = {}
//!     scenario.steps = [{ spawn = "miner", as = "a" }, { add = "gold", amount = "random(0, 10)", on = "a" }]
//! "#)?;
//! let project = Project::new(document, |path| Document::load(path));
//! let mut study = Study::default();
//! study.measures.push("gold=a.gold".parse()?);
//! let mut simulation = Simulation::new(project, study, None)?;
//! let mut worker = simulation.worker();
//! while !simulation.is_done() {
//!     for task in simulation.tasks(1) {
//!         simulation.accept(worker.play(&task, &|| ())?)?;
//!     }
//! }
//! assert!(simulation.findings()?.json()?.contains(r#""measure": "gold""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod account;
mod baseline;
mod batch;
mod credit;
mod findings;
mod histogram;
mod interest;
mod meter;
mod outcome;
mod show;
mod simulation;
mod solve;
mod statistics;
mod study;
mod topic;
mod totals;
mod tournament;
mod variants;
mod worker;

pub use baseline::{Baseline, EarlierResult};
pub use batch::Batch;
pub use findings::Findings;
pub use show::is_findings;
pub use simulation::{Extent, Simulation};
pub use study::{Focus, Grouping, NamedFormula, Nudge, Question, Span, Study, Sweep, parse_amount};
pub use worker::{Task, Worker};
