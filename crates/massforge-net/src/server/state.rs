//! All that a server keeps, and how it hears from the world.

use massforge::replication::Watch;
use massforge::{Entity, Event, EventKinds, Time, Visibility, World};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::connection::Connection;
use crate::error::ServerError;
use crate::ids::{ClientId, TeamId};
use crate::wire::{Encoder, host};

/// How a [`Server`] treats its clients.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ServerOptions {
    /// How many requests a client may make in a second, and at once: 30 by default.
    pub requests_per_second: u32,
    /// How long a request may wait for a cooldown, a cast or a cost that its client took to be over or
    /// covered: 250 ms by default.
    pub patience: Time,
    /// The kinds of event that clients are sent. By default, all that can be.
    pub events: EventKinds,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self { requests_per_second: 30, patience: Time::from_millis(250), events: EventKinds::ALL }
    }
}

/// One client's slot for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Viewer {
    pub(super) client: ClientId,
    pub(super) slot: u32,
}

/// Replicates one [`World`] to its clients.
///
/// It holds no world, and leaves the world's event buffer, listener and change feed to the host. Its
/// work follows what changes and who sees that, whatever the size of the world. See the
/// [crate](crate) for an example.
#[derive(Debug)]
pub struct Server {
    pub(super) options: ServerOptions,
    pub(super) connections: FxHashMap<ClientId, Box<Connection>>,
    /// In the order in which they connected, which is that of their requests.
    pub(super) order: Vec<ClientId>,
    /// By the index of the entity. The world watches exactly these.
    pub(super) viewers: FxHashMap<u32, SmallVec<[Viewer; 1]>>,
    pub(super) owners: FxHashMap<Entity, ClientId>,
    pub(super) teams: FxHashMap<Entity, TeamId>,
    /// Of the world's rules, once it has been seen.
    pub(super) digest: Option<u64>,
    /// The real time that has passed.
    pub(super) now: Time,
    pub(super) encoder: Encoder,
    pub(super) packet: Vec<u8>,
    watch: Watch,
}

impl Default for Server {
    fn default() -> Self {
        Self::new(ServerOptions::default())
    }
}

/// The request that is being carried out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Running {
    pub(super) client: ClientId,
    pub(super) request: u64,
}

impl Server {
    /// One with no clients.
    pub fn new(options: ServerOptions) -> Self {
        Self {
            options,
            connections: FxHashMap::default(),
            order: Vec::new(),
            viewers: FxHashMap::default(),
            owners: FxHashMap::default(),
            teams: FxHashMap::default(),
            digest: None,
            now: Time::ZERO,
            encoder: Encoder::default(),
            packet: Vec::new(),
            watch: Watch::new(options.events),
        }
    }

    pub(super) fn connection(&mut self, client: ClientId) -> Result<&mut Connection, ServerError> {
        self.connections.get_mut(&client).map(Box::as_mut).ok_or(ServerError::UnknownClient)
    }

    /// Hands what has happened in the world to those who saw it. Whatever changes who sees what, or
    /// sends, does this first.
    pub(super) fn collect(&mut self, world: &mut World) {
        self.collect_for(world, None);
    }

    pub(super) fn collect_for(&mut self, world: &mut World, running: Option<Running>) {
        let mut watch = std::mem::take(&mut self.watch);
        let (is_complete, digest) = (world.read_watch(&mut watch), world.rules().digest());
        if self.digest.replace(digest).is_some_and(|former| former != digest) {
            // The events too are of the former rules.
            self.connections.values_mut().for_each(|connection| connection.restart());
        } else {
            watch.events().iter().for_each(|event| self.deliver(world, event, running));
        }
        if is_complete {
            watch.changed().iter().for_each(|&index| self.note_change(world, index));
        } else {
            let mut indices = Vec::from_iter(self.viewers.keys().copied());
            indices.sort_unstable();
            for index in indices {
                let Viewer { client, slot } = self.viewers[&index][0];
                world.watch(self.connections[&client].slots.all[slot as usize].entity, true);
                self.note_change(world, index);
            }
        }
        self.watch = watch;
    }

    fn deliver(&mut self, world: &World, event: &Event, running: Option<Running>) {
        let (now, subject) = (self.now, event.entity().or(event.other()));
        let tell = |connection: &mut Connection| {
            let Connection { id, slots, outbox, .. } = connection;
            let request = running.filter(|it| it.client == *id).map_or(0, |it| it.request);
            outbox.push(now, |image| {
                let is_shown = world.event_image(event, |entity| slots.sight(entity), image);
                host::put(image, host::REQUEST, request);
                is_shown
            });
        };
        let Some(subject) = subject else {
            return self.connections.values_mut().for_each(|connection| tell(connection));
        };
        for viewer in self.viewers.get(&subject.index()).into_iter().flatten() {
            let connection = self.connections.get_mut(&viewer.client);
            let sees =
                |it: &&mut Box<Connection>| it.slots.all[viewer.slot as usize].entity == subject;
            connection.filter(sees).into_iter().for_each(|connection| tell(connection));
        }
    }

    fn note_change(&mut self, world: &mut World, index: u32) {
        let mut gone = SmallVec::<[Viewer; 4]>::new();
        for &viewer in self.viewers.get(&index).into_iter().flatten() {
            let Some(connection) = self.connections.get_mut(&viewer.client) else { continue };
            let entity = connection.slots.all[viewer.slot as usize].entity;
            if world.exists(entity) {
                connection.slots.mark_changed(viewer.slot);
            } else {
                self.owners.remove(&entity);
                self.teams.remove(&entity);
                gone.push(viewer);
            }
        }
        // From the back, each is found at once.
        gone.into_iter().rev().for_each(|viewer| self.leave(world, viewer));
    }

    /// The narrowest circle around an entity that a client is in.
    pub(super) fn audience(&self, client: ClientId, entity: Entity) -> Visibility {
        let team_of = |client| self.connections.get(client).and_then(|it| it.team);
        let owner = self.owners.get(&entity);
        let team = self.teams.get(&entity).copied().or_else(|| team_of(owner?));
        if owner == Some(&client) {
            Visibility::Owner
        } else if team.is_some() && team == team_of(&client) {
            Visibility::Team
        } else {
            Visibility::Everyone
        }
    }

    /// Lets a connected client see an entity that exists, if it does not yet. Returns its slot.
    pub(super) fn enter(
        &mut self,
        world: &mut World,
        client: ClientId,
        entity: Entity,
    ) -> Result<u32, ServerError> {
        let audience = self.audience(client, entity);
        let connection = self.connection(client)?;
        if let Some(sight) = connection.slots.sight(entity) {
            return Ok(sight.alias.index);
        }
        if connection.slots.is_full() {
            // It has not acknowledged the departures of very many.
            connection.restart();
        }
        let slot = connection.slots.enter(entity, audience);
        self.viewers.entry(entity.index()).or_default().push(Viewer { client, slot });
        world.watch(entity, true);
        Ok(slot)
    }

    pub(super) fn leave(&mut self, world: &mut World, viewer: Viewer) {
        let Some(connection) = self.connections.get_mut(&viewer.client) else { return };
        let entity = connection.slots.all[viewer.slot as usize].entity;
        connection.slots.leave(viewer.slot, &mut connection.spares);
        let Some(viewers) = self.viewers.get_mut(&entity.index()) else { return };
        viewers
            .iter()
            .rposition(|&it| it == viewer)
            .into_iter()
            .for_each(|at| _ = viewers.swap_remove(at));
        if viewers.is_empty() {
            self.viewers.remove(&entity.index());
            world.watch(entity, false);
        }
    }
}
