//! What the two ends call clients, teams, entities and requests.

use massforge::Entity;

/// A connection, by whatever number the host's transport has for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

/// Clients and entities that share what the rules keep to a `team`. The host chooses the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TeamId(pub u32);

/// An entity of the server, as the host's own messages can name it to every client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetId(pub u64);

impl NetId {
    /// The ID of an entity of the server's world.
    pub const fn of(entity: Entity) -> Self {
        Self((entity.serial() as u64) << 32 | entity.index() as u64)
    }
}

/// One of a client's requests. They count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u64);
