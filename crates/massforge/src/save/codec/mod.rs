//! How plain records become bytes and text. Nothing here knows what a save holds.

mod bytes;
mod containers;
mod field;
mod names;

pub(super) mod checksum;
pub(super) mod frame;

pub(super) use self::bytes::{Undecodable, Unpacker, pack_uint};
pub(super) use self::containers::{Blob, Map, Pairs};
pub(super) use self::field::{Field, integers, is_default, record};
pub(super) use self::names::{Name, Named, Names};
