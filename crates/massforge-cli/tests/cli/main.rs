//! The program, run as a user runs it.

mod bad_input;
mod cases;
mod check;
mod cookbook;
mod fights;
mod mechanics;
mod new;
mod output;
mod replay;
mod report;
mod saves;
mod settings;
mod show;
mod sim;
mod steps;
mod support;
mod verify;
mod watch;
