//! A client. `state` declares the [`Replica`], and each other file is one of its parts or one group of its methods.

mod clock;
mod parcel;
mod prediction;
mod receive;
mod slots;
mod state;

pub use state::{Replica, ReplicaEvent};
