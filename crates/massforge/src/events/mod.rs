//! What happened, in one order, for the host's buffer and its listener.

mod detail;
mod event;
mod kind;
mod log;
mod reading;
mod volleys;

pub use detail::Detail;
pub(crate) use event::{CueInputs, Record};
pub use event::{Event, EventId, Origin};
pub use kind::{EventKind, EventKinds};
pub(crate) use log::EventLog;
pub use reading::Drain;
pub(crate) use volleys::{Follower, VOLLEY_STRIDE};
