//! The server. `state` declares it, and each other file is one of its parts or one group of its methods.

mod connection;
mod inbox;
mod interest;
mod outbox;
mod packets;
mod requests;
mod slots;
mod state;

pub use interest::MAX_INTEREST;
pub use packets::MIN_BUDGET;
pub use requests::Request;
pub use state::{Server, ServerOptions};
