//! Fights, through the public API.

mod alertness;
mod chance;
mod choices;
mod fairness;
mod mistakes;
mod support;
mod timing;
