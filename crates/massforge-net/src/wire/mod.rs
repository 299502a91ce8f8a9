//! The bytes of a packet, from single bits up to whole messages. Each reader is beside its writer.

mod bits;
mod delta;
mod frame;
mod messages;
mod shapes;
mod values;

pub(crate) use bits::BitWriter;
pub(crate) use delta::{Decoder, Encoder};
pub(crate) use frame::{Sender, open, room, seal};
pub(crate) use messages::{
    Answer, Ask, Echo, Head, MOST_EVENTS, MOST_REQUESTS, Reply, UpdateHead, UpdateKind, WINDOW,
    host,
};
pub(crate) use shapes::{KnownShapes, SentShapes};
