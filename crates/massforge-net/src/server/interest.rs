//! Who is connected, and who sees and owns what.

use massforge::{Entity, Visibility, World};
use rustc_hash::FxHashSet;

use super::connection::Connection;
use super::state::{Server, Viewer};
use crate::error::ServerError;
use crate::ids::{ClientId, TeamId};

/// The most entities that one client can see.
pub const MAX_INTEREST: usize = 1 << 16;

impl Server {
    /// Adds a client, which sees nothing yet. Its other end must be a new [`Replica`](crate::Replica).
    ///
    /// # Errors
    /// [`ServerError::AlreadyConnected`].
    pub fn connect(&mut self, client: ClientId) -> Result<(), ServerError> {
        if self.connections.contains_key(&client) {
            return Err(ServerError::AlreadyConnected);
        }
        self.connections.insert(client, Box::new(Connection::new(client)));
        self.order.push(client);
        Ok(())
    }

    /// Forgets a client and its waiting requests. Its entities stay in the world, with no owner.
    ///
    /// # Errors
    /// [`ServerError::UnknownClient`].
    pub fn disconnect(&mut self, world: &mut World, client: ClientId) -> Result<(), ServerError> {
        self.set_interest(world, client, [])?;
        self.owned_by(client)
            .into_iter()
            .try_for_each(|entity| self.set_owner(world, entity, None))?;
        self.connections.remove(&client);
        self.order.retain(|&other| other != client);
        Ok(())
    }

    /// The clients, in the order in which they connected.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.order.iter().copied()
    }

    /// Sets the entities that a client sees, besides those that it owns. Stale handles are skipped, and
    /// an entity that is despawned leaves by itself.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// server.set_interest(&mut world, alice, [orc])?;
    /// replica.receive(server.send(&mut world, alice, 1200)?)?;
    /// let seen = replica.entity(NetId::of(orc)).unwrap();
    /// assert_eq!(replica.audience(seen), Some(Visibility::Everyone));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`ServerError::UnknownClient`] or [`ServerError::TooManyEntities`].
    pub fn set_interest(
        &mut self,
        world: &mut World,
        client: ClientId,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<(), ServerError> {
        self.collect(world);
        let slots = &mut self.connection(client)?.slots;
        let (mut is_wanted, mut newcomers, mut listed) =
            (vec![false; slots.all.len()], Vec::new(), FxHashSet::default());
        for entity in entities {
            match slots.sight(entity) {
                Some(sight) => is_wanted[sight.alias.index as usize] = true,
                None if world.exists(entity) && listed.insert(entity) => newcomers.push(entity),
                None => {}
            }
            if newcomers.len() > MAX_INTEREST {
                return Err(ServerError::TooManyEntities);
            }
        }
        let leaves = |&index: &u32| {
            !is_wanted[index as usize] && slots.all[index as usize].audience != Visibility::Owner
        };
        let leavers = Vec::from_iter(slots.indices().filter(leaves));
        if slots.len() - leavers.len() + newcomers.len() > MAX_INTEREST {
            return Err(ServerError::TooManyEntities);
        }
        slots
            .all
            .iter_mut()
            .zip(is_wanted)
            .for_each(|(slot, is_wanted)| slot.is_wanted = is_wanted);
        leavers.into_iter().for_each(|slot| self.leave(world, Viewer { client, slot }));
        for entity in newcomers {
            let slot = self.enter(world, client, entity)?;
            self.connection(client)?.slots.all[slot as usize].is_wanted = true;
        }
        Ok(())
    }

    /// Says how much an entity matters to a client, for as long as it is seen. It is 1 at first.
    ///
    /// When a packet cannot hold all changes, they go in the order of their weight times their wait.
    /// What the client owns counts sixteen times. A weight of 0 is taken as 1.
    ///
    /// # Errors
    /// [`ServerError::UnknownClient`] or [`ServerError::NotSeen`].
    pub fn set_priority(
        &mut self,
        client: ClientId,
        entity: Entity,
        weight: u16,
    ) -> Result<(), ServerError> {
        let slots = &mut self.connection(client)?.slots;
        let sight = slots.sight(entity).ok_or(ServerError::NotSeen)?;
        slots.all[sight.alias.index as usize].weight = weight.max(1);
        Ok(())
    }

    /// Gives an entity to a client, or to nobody. Its owner always sees it, is sent what the rules keep to
    /// an `owner`, and may ask it to use abilities.
    ///
    /// # Errors
    /// [`ServerError::Stale`], [`ServerError::UnknownClient`] or [`ServerError::TooManyEntities`].
    pub fn set_owner(
        &mut self,
        world: &mut World,
        entity: Entity,
        owner: Option<ClientId>,
    ) -> Result<(), ServerError> {
        self.collect(world);
        if !world.exists(entity) {
            return Err(ServerError::Stale);
        }
        if let Some(owner) = owner {
            let slots = &self.connection(owner)?.slots;
            if slots.len() == MAX_INTEREST && slots.sight(entity).is_none() {
                return Err(ServerError::TooManyEntities);
            }
            self.owners.insert(entity, owner);
            self.enter(world, owner, entity)?;
        } else {
            self.owners.remove(&entity);
        }
        self.review(world, entity);
        Ok(())
    }

    /// The client that owns an entity.
    pub fn owner(&self, entity: Entity) -> Option<ClientId> {
        self.owners.get(&entity).copied()
    }

    /// Puts a client in a team, or in none. The entities that it owns go with it.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// server.set_interest(&mut world, alice, [orc])?;
    /// server.set_client_team(&mut world, alice, Some(TeamId(1)))?;
    /// server.set_entity_team(&mut world, orc, Some(TeamId(1)))?;
    /// replica.receive(server.send(&mut world, alice, 1200)?)?;
    /// assert_eq!(replica.audience(replica.entity(NetId::of(orc)).unwrap()), Some(Visibility::Team));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`ServerError::UnknownClient`].
    pub fn set_client_team(
        &mut self,
        world: &mut World,
        client: ClientId,
        team: Option<TeamId>,
    ) -> Result<(), ServerError> {
        self.collect(world);
        let connection = self.connection(client)?;
        connection.team = team;
        let slots = &connection.slots;
        let seen = Vec::from_iter(slots.indices().map(|index| slots.all[index as usize].entity));
        seen.into_iter().for_each(|entity| self.review(world, entity));
        Ok(())
    }

    /// Puts an entity in a team, whoever owns it. With `None` it is in its owner's, as at first.
    ///
    /// # Errors
    /// [`ServerError::Stale`].
    pub fn set_entity_team(
        &mut self,
        world: &mut World,
        entity: Entity,
        team: Option<TeamId>,
    ) -> Result<(), ServerError> {
        self.collect(world);
        if !world.exists(entity) {
            return Err(ServerError::Stale);
        }
        // Nothing tells of the despawn of one that nobody sees, so they are swept before the table grows.
        if self.teams.len() == self.teams.capacity() {
            self.teams.retain(|&entity, _| world.exists(entity));
            self.teams.reserve(self.teams.len());
        }
        match team {
            Some(team) => self.teams.insert(entity, team),
            None => self.teams.remove(&entity),
        };
        self.review(world, entity);
        Ok(())
    }

    fn owned_by(&self, client: ClientId) -> Vec<Entity> {
        let slots = &self.connections[&client].slots;
        let seen = slots.indices().map(|index| &slots.all[index as usize]);
        seen.filter(|slot| slot.audience == Visibility::Owner).map(|slot| slot.entity).collect()
    }

    /// Works out again what each client that sees an entity may know of it.
    fn review(&mut self, world: &mut World, entity: Entity) {
        for viewer in self.viewers.get(&entity.index()).cloned().unwrap_or_default() {
            let audience = self.audience(viewer.client, entity);
            let Some(connection) = self.connections.get_mut(&viewer.client) else { continue };
            if audience == Visibility::Owner || connection.slots.all[viewer.slot as usize].is_wanted
            {
                connection.slots.set_audience(viewer.slot, audience);
            } else {
                self.leave(world, viewer);
            }
        }
    }
}
