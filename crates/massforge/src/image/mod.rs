//! Entities and events as flat lists of numbers, with only what one client may know.
//!
//! Unlike a save, an image has deadlines and not times left, so it stays the same while time passes.

mod capture;
mod check;
mod events;
mod install;
mod layout;
mod names;
mod words;

pub(crate) use capture::capture;
pub(crate) use check::check;
pub(crate) use events::{capture_event, is_portable, read_event};
pub(crate) use install::{Shown, clear, install, values_in};
pub(crate) use layout::{FIRST_PREDICTED, merge};
pub use words::{Alias, BadImage, Key, Sight, Unit, Word};
