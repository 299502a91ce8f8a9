//! Lets teams of [`massforge`] entities fight by their templates' rotations.
//!
//! A rotation is a priority list of abilities, each with a condition and a choice of target. A
//! fighter sleeps until it can act, and the candidates for each choice are kept up to date as they
//! change, so whole armies can fight. The result depends only on the seeds, however time is sliced.
//!
//! ```
//! use massforge::{Document, Time, World};
//! use massforge_fight::{Fight, Rotations};
//!
//! let document = Document::from_toml(r#"
//!     attributes.health = { default = 100, lethal = true }
//!     abilities.strike = { targeting = "other", cooldown = "1s", on_execute = [{ damage = 10 }] }
//!     templates.orc = { abilities = ["strike"], rotation = [{ use = "strike" }] }
//! "#)?;
//! let rules = document.rules()?;
//! let rotations = Rotations::from_document(&document, &rules)?;
//!
//! let mut world = World::new(&rules, 7);
//! let orc = rules.template("orc")?;
//! let teams = [world.spawn_batch(orc, 1)?, world.spawn_batch(orc, 3)?];
//! let mut fight = Fight::new(&mut world, &rotations, &teams, 7)?;
//! fight.advance(&mut world, Time::from_secs(60), |_event| {})?;
//! assert_eq!(fight.winner(), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod fight;
mod fighter;
mod plan;
mod pool;
mod roster;
mod rotation;
mod targeting;

pub use fight::{Fight, FightError};
pub use plan::RotationLine;
pub use roster::Sides;
pub use rotation::Rotations;
