//! What happened, in one order, for the host's buffer and its listener.

mod buffer;
mod event;
mod keys;
mod log;
mod table;

pub use buffer::Drain;
pub(crate) use event::{Attachment, CueInputs, EventRecord};
pub use event::{Event, EventId, Origin};
pub(crate) use keys::PresentKeys;
pub(crate) use log::{EventLog, Unheard};
pub(crate) use table::FieldType;
pub use table::{Detail, EventKind, EventKinds, FieldValue};
