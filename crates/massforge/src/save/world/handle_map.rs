//! From the handles of a saved world to those of the world that was loaded from it.

use std::fmt;

use crate::handles::{
    Entity, InstanceHandle, InstanceNumber, Lifecycle, LifecycleNumber, Payload, PayloadNumber,
    Ticket, TicketNumber, WorldId,
};
use crate::save::error::SaveError;
use crate::save::sections::common::SavedEntity;
use crate::state::State;

/// Turns the handles of a saved world into those of the world that was loaded from it.
///
/// What had ended before the save gets a stale handle, and what came after it gets none.
#[derive(Clone)]
pub struct HandleMap {
    world: WorldId,
    serials: Vec<u32>,
    instances: InstanceNumber,
    lifecycles: LifecycleNumber,
    tickets: TicketNumber,
    payloads: PayloadNumber,
}

impl HandleMap {
    pub(crate) fn of(state: &State) -> Result<Self, SaveError> {
        let mut serials = Vec::new();
        serials.try_reserve_exact(state.entities.headers.len())?;
        serials.extend(state.entities.headers.iter().map(|header| header.serial));
        Ok(Self {
            world: state.world,
            serials,
            instances: state.instances.last_number,
            lifecycles: state.casts.last_lifecycle,
            tickets: state.requests.last_ticket,
            payloads: state.payloads.last_number,
        })
    }

    /// The new handle for an entity. A save cannot tell which world an old handle came from, but
    /// [`World::issued`](crate::World::issued) can.
    pub fn entity(&self, old: impl Into<SavedEntity>) -> Option<Entity> {
        let who = old.into().0;
        who.in_world(self.world)
            .filter(|_| self.serials.get(who.row.index()).is_some_and(|&last| who.serial <= last))
    }

    /// The new handle for the instance with this [number](InstanceHandle::number).
    pub fn instance(&self, number: u64) -> Option<InstanceHandle> {
        (1..=self.instances.0)
            .contains(&number)
            .then(|| InstanceNumber(number).in_world(self.world))
    }

    /// The new handle for the use with this [number](Lifecycle::number).
    pub fn lifecycle(&self, number: u64) -> Option<Lifecycle> {
        (1..=self.lifecycles.0)
            .contains(&number)
            .then(|| LifecycleNumber(number).in_world(self.world))
    }

    /// The new ticket for the request with this [number](Ticket::number).
    pub fn ticket(&self, number: u64) -> Option<Ticket> {
        (1..=self.tickets.0).contains(&number).then(|| TicketNumber(number).in_world(self.world))
    }

    /// The new handle for the payload with this [number](Payload::number).
    pub fn payload(&self, number: u64) -> Option<Payload> {
        (1..=self.payloads.0).contains(&number).then(|| PayloadNumber(number).in_world(self.world))
    }
}

impl fmt::Debug for HandleMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HandleMap").field("indices", &self.serials.len()).finish_non_exhaustive()
    }
}
