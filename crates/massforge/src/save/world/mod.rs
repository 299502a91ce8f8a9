//! Whole-world saves.

mod data;
mod load;
mod requests;
mod row;
mod rows;
mod terms;
mod unpack;
mod write;

use std::fmt;

pub(super) use self::data::WorldData;
pub(crate) use self::load::{Rebuilt, rebuild};
pub(super) use self::requests::saved_requests;
use crate::handles::{
    Entity, InstanceHandle, InstanceNumber, Lifecycle, LifecycleNumber, Ticket, TicketNumber,
    WorldId,
};
use crate::saved::shapes::Bytes;
use crate::saved::{SaveError, SavedEntity};
use crate::state::State;
use crate::time::Time;

/// A whole world: its entities and the links between them, the clock, the generator and pending requests.
///
/// [`World::save`](crate::World::save) makes one, and [`World::load`](crate::World::load) checks and loads it.
#[derive(Clone, PartialEq, Eq)]
pub struct WorldSave(pub(super) Box<WorldData>);

impl WorldSave {
    pub(super) fn checked(data: WorldData) -> Result<Self, SaveError> {
        data.validate()?;
        Ok(Self(Box::new(data)))
    }

    /// The `schema` of the rules that it was made under.
    pub fn schema(&self) -> u32 {
        self.0.schema
    }

    /// The game time at which it was made.
    pub fn time(&self) -> Time {
        self.0.clock.now
    }

    /// How many entities it holds, alive or dead.
    pub fn entity_count(&self) -> usize {
        self.0.entities.count as usize
    }

    /// Keeps data of the host's own in the save, under its checksum, in place of any other of that name.
    pub fn attach(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.0.attachments.insert(name.to_owned(), Bytes(bytes.into()));
    }

    /// The host's data of that name.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.0.attachments.get(name).map(|bytes| &*bytes.0)
    }
}

impl fmt::Debug for WorldSave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldSave")
            .field("schema", &self.schema())
            .field("time", &self.time())
            .field("entities", &self.entity_count())
            .finish_non_exhaustive()
    }
}

/// What to do with saved state that the rules have no place for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnMisfit {
    /// Fail with [`SaveError::Misfits`], which names all of it.
    #[default]
    Refuse,
    /// Go on without it, and say what it was. An entity whose template is gone is left out whole.
    Drop,
}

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
}

impl HandleMap {
    pub(crate) fn of(state: &State) -> Self {
        Self {
            world: state.world,
            serials: state.entities.headers.iter().map(|header| header.serial).collect(),
            instances: state.instances.last_number,
            lifecycles: state.casts.last_lifecycle,
            tickets: state.requests.last_ticket,
        }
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
}

impl fmt::Debug for HandleMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HandleMap").field("indices", &self.serials.len()).finish_non_exhaustive()
    }
}
