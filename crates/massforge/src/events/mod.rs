//! What happened, in one order, for the host's buffer and its listener.

mod event;
mod log;
mod reading;
mod table;
mod volleys;

pub(crate) use event::{CueInputs, Record};
pub use event::{Event, EventId, Origin};
pub(crate) use log::EventLog;
pub use reading::Drain;
pub use table::{Detail, EventKind, EventKinds, FieldValue};
pub(crate) use volleys::{Follower, VOLLEY_STRIDE};
