//! Fights, through the public API.

mod choices;
mod fairness;
mod mistakes;
mod support;
mod timing;
