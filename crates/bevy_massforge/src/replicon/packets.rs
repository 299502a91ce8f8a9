//! The engine's packets, as messages of bevy_replicon.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// The most that bevy_replicon adds to a packet: a tick and a length.
pub(super) const OVERHEAD: usize = 10;

#[derive(Message, Serialize, Deserialize)]
pub(super) struct ServerPacket(pub(super) Vec<u8>);

#[derive(Message, Serialize, Deserialize)]
pub(super) struct ClientPacket(pub(super) Vec<u8>);
