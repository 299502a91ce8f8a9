//! Fights, through the public API.

mod alertness;
mod chance;
mod choices;
mod clocks;
mod fairness;
mod mistakes;
mod summons;
mod support;
mod timing;
