//! Properties of the engine, tried on generated rule sets and call sequences.
//!
//! `MASSFORGE_CASES=100000` tries that many cases for each property, and `MASSFORGE_SEED` sets the
//! first seed. A failure is printed as a scenario file, shrunk unless `MASSFORGE_SHRINK=0`.

#![cfg(feature = "toml")]

mod agreement;
mod campaign;
mod case;
mod driver;
mod generate;
mod invariants;
mod model;
mod observed;
mod purity;
mod regressions;
mod residue;
mod saves;
mod slicing;
mod specialisation;
mod twins;
