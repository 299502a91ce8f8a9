//! A server and its clients, on a simulated network.

mod budget;
mod hostile;
mod prediction;
mod requests;
mod secrets;
mod state;
mod support;
