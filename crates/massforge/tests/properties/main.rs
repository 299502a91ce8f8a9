//! Properties of the engine, tried on generated rule sets and call sequences.
//!
//! `MASSFORGE_CASES=100000` tries that many cases for each property, and `MASSFORGE_SEED` sets the
//! first seed. A failure is printed as a scenario file, shrunk unless `MASSFORGE_SHRINK=0`.
//!
//! Each case draws a few of the groups of features in [`case::Group`]. `MASSFORGE_GROUPS=clocks,hooks`
//! gives every case just those, and `none` gives it none.

#![cfg(feature = "toml")]

mod agreement;
mod campaign;
mod case;
mod driver;
mod generate;
mod invariants;
mod listening;
mod mirroring;
mod model;
mod observed;
mod purity;
mod regressions;
mod residue;
mod saves;
mod simulator;
mod slicing;
mod twins;
