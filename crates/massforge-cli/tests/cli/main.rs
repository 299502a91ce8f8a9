//! The program, run as a user runs it.

mod cases;
mod check;
mod support;
