//! What happened, in one order, for the host's buffer and its listener.

mod attachment;
mod buffer;
mod event;
mod keys;
mod log;
mod table;

pub(crate) use attachment::{Attached, Attachment, Attachments, CueInputs};
pub use buffer::Drain;
pub(crate) use event::EventRecord;
pub use event::{Event, EventId, Origin};
pub(crate) use keys::PresentKeys;
pub(crate) use log::{EventLog, Unheard};
pub(crate) use table::FieldType;
pub use table::{Detail, EventKind, EventKinds, FieldValue};
