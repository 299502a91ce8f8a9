//! All that the program prints.

mod digest;
mod json;
mod log;
mod phrase;
mod progress;
mod stdout;
mod story;
mod tally;
pub mod text;

pub use digest::Digest;
pub use json::{JsonLines, escape_controls, print_json_errors, print_json_warnings};
pub use log::{Log, Verbosity};
pub use phrase::{origin, sentence};
pub use progress::{Progress, progress_bar};
pub use stdout::{Stdout, complain};
pub use text::grouped;
