//! All that the program prints.

mod json;
mod log;
mod phrase;
mod progress;
mod stdout;
mod tally;
pub mod text;

pub use json::{JsonLines, print_json_errors};
pub use log::{Log, Verbosity};
pub use progress::Progress;
pub use stdout::{Stdout, complain};
