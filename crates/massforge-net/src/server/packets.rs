//! A server's bytes in and bytes out.

use massforge::{Entity, World};

use super::state::Server;
use crate::error::{PacketError, ServerError};
use crate::ids::ClientId;
use crate::wire::{self, Reply, Sender, UpdateKind};

/// The fewest bytes that a packet may be limited to.
pub const MIN_BUDGET: usize = 256;

impl Server {
    /// Takes in a client's packet: what it acknowledges, and its requests, which wait for the next
    /// [`update`](Self::update). A repeat, or one that a later packet has overtaken, is ignored.
    ///
    /// # Errors
    /// Why it was refused. Nothing has changed then.
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) -> Result<(), PacketError> {
        let connection = self.connections.get_mut(&client).ok_or(PacketError::UnknownClient)?;
        // Before it has seen the world it has sent nothing, so there is nothing to hear.
        let Some(digest) = self.digest else { return Ok(()) };
        let reply = Reply::read(wire::open(Sender::Client, digest, packet)?)?;
        connection.receive(&reply, self.now, self.options.requests_per_second)
    }

    /// Makes a client's next packet, of at most `budget` bytes, for an unreliable channel.
    ///
    /// Call it at a steady rate, such as 20 times a second, even when nothing happens: the client sets
    /// its clock by it, and losses show only by later packets. What does not fit waits for the next, and
    /// an entity that fits no packet goes in parts.
    ///
    /// # Errors
    /// [`ServerError::UnknownClient`] or [`ServerError::BudgetTooSmall`].
    pub fn send(
        &mut self,
        world: &mut World,
        client: ClientId,
        budget: usize,
    ) -> Result<&[u8], ServerError> {
        if budget < MIN_BUDGET {
            return Err(ServerError::BudgetTooSmall);
        }
        self.collect(world);
        let connection = self.connections.get_mut(&client).ok_or(ServerError::UnknownClient)?;
        connection.write(world, self.now, wire::room(budget), &mut self.encoder);
        wire::seal(Sender::Server, world.rules().digest(), &self.encoder.out, &mut self.packet);
        Ok(&self.packet)
    }

    /// The entities whose state, as of its sending, the client's last packet carried.
    pub fn carried(&self, client: ClientId) -> impl Iterator<Item = Entity> {
        self.connections.get(&client).into_iter().flat_map(|it| it.carried.iter().copied())
    }

    /// Whether the client has acknowledged the state that an entity had when the server last looked at
    /// the world. A loading screen can wait for it.
    pub fn is_acknowledged(&self, client: ClientId, entity: Entity) -> bool {
        self.connections.get(&client).and_then(|it| it.slots.of(entity)).is_some_and(|slot| {
            let is_whole = slot.baseline.as_ref().is_some_and(|it| it.kind == UpdateKind::Whole);
            is_whole && slot.waits_since.is_none() && slot.in_flight.is_empty()
        })
    }
}
