//! What happened, in one order, for the host's buffer and its listener.

mod detail;
mod event;
mod kind;
mod log;
mod volleys;

pub use detail::Detail;
pub(crate) use event::{CueInputs, Record};
pub use event::{Event, EventId, Origin};
pub use kind::{EventKind, EventKinds};
pub use log::Drain;
pub(crate) use log::EventLog;
pub(crate) use volleys::{Follower, VOLLEY_STRIDE};
