//! The server's half: who sees and owns what, their requests, and their packets.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use bevy_app::{App, PostUpdate};
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_time::{Real, Time};
use massforge::{AbilityId, Use};
use massforge_net::{MIN_BUDGET, Request, Server, ServerError, ServerOptions, TeamId};

use super::packets::{ClientPacket, OVERHEAD, ServerPacket};
use crate::areas;
use crate::calls::{Usage, entity_for, handle_in};
use crate::combatant::Combatant;
use crate::events::Summoned;
use crate::gameplay::{Gameplay, rules_loaded};
use crate::world::GameplayWorld;

/// On a combatant: the entity of the client that may use its abilities, and see what is for its owner.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[require(Replicated)]
pub struct OwnedBy(#[entities] pub Entity);

/// On a client's entity, or on a combatant that is not in its owner's team.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Team(pub u32);

/// On a client's entity: the combatants that it sees, besides its own.
///
/// A client without one sees every `Replicated` combatant of which bevy_replicon hides nothing from it.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Interest(pub EntityHashSet);

/// A use that a client has asked for: of an ability that is open to it, by a combatant that it owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UseRequest {
    /// The client's entity.
    pub client: Entity,
    /// The combatant that it owns.
    pub caster: Entity,
    /// The ability.
    pub ability: AbilityId,
    /// A combatant that it sees.
    pub target: Option<Entity>,
}

type Vet = Box<dyn ReadOnlySystem<In = In<(UseRequest, Usage)>, Out = Option<Usage>>>;

/// The server's say in its clients' requests.
pub trait VetRequests: crate::sealed::Sealed {
    /// Shows each request to a read-only system, which denies it with `None` or returns the use, with
    /// any inputs and place. This is where to check range and line of sight.
    ///
    /// # Panics
    /// If the system reads [`Gameplay`], or the `MassforgeRepliconPlugin` is missing.
    fn vet_requests<S, M>(&mut self, vet: S) -> &mut Self
    where
        S: IntoSystem<In<(UseRequest, Usage)>, Option<Usage>, M, System: ReadOnlySystem>;
}

impl VetRequests for App {
    fn vet_requests<S, M>(&mut self, vet: S) -> &mut Self
    where
        S: IntoSystem<In<(UseRequest, Usage)>, Option<Usage>, M, System: ReadOnlySystem>,
    {
        let mut vet: Vet = Box::new(IntoSystem::into_system(vet));
        let desk = areas::admit(self.world_mut(), &mut *vet, "the system that vets requests");
        let host = self.world_mut().get_resource_mut::<Host>();
        host.expect("add the `MassforgeRepliconPlugin` first").vet = Some((vet, desk));
        self
    }
}

#[derive(Resource)]
struct Host {
    server: Server,
    vet: Option<(Vet, areas::SharedDesk)>,
    interval: Duration,
    since_sent: Duration,
    /// What the server was last told.
    owners: HashMap<massforge::Entity, massforge_net::ClientId>,
    teams: HashMap<massforge::Entity, TeamId>,
    client_teams: HashMap<massforge_net::ClientId, TeamId>,
}

fn id_of(client: Entity) -> massforge_net::ClientId {
    massforge_net::ClientId(client.to_bits())
}

pub(super) fn add(app: &mut App, options: ServerOptions, interval: Duration) {
    let host = Host {
        server: Server::new(options),
        vet: None,
        interval,
        since_sent: Duration::ZERO,
        owners: HashMap::new(),
        teams: HashMap::new(),
        client_teams: HashMap::new(),
    };
    let systems = (connect, assign, receive, run_requests, send).chain().run_if(rules_loaded);
    app.insert_resource(host)
        .add_observer(replicate_summon)
        .add_systems(PostUpdate, systems.before(ServerSystems::Send));
}

fn replicate_summon(
    summoned: On<Summoned>,
    shown: Query<(), With<Replicated>>,
    mut commands: Commands,
) {
    if summoned.summoner.is_some_and(|summoner| shown.contains(summoner)) {
        commands.entity(summoned.entity).try_insert(Replicated);
    }
}

fn connect(
    clients: Query<Entity, With<AuthorizedClient>>,
    mut host: ResMut<Host>,
    mut gameplay: ResMut<Gameplay>,
) -> Result {
    let known: EntityHashSet = host.server.clients().map(|id| Entity::from_bits(id.0)).collect();
    for &gone in known.iter().filter(|&&client| !clients.contains(client)) {
        host.server.disconnect(&mut gameplay.engine, id_of(gone))?;
    }
    for new in clients.iter().filter(|client| !known.contains(client)) {
        host.server.connect(id_of(new))?;
    }
    Ok(())
}

/// Tells the server what differs from that which it was last told.
fn revise<K: Copy + Ord + Hash, V: Copy + PartialEq>(
    told: &mut HashMap<K, V>,
    present: impl Iterator<Item = (K, V)>,
    mut tell: impl FnMut(K, Option<V>) -> Result<(), ServerError>,
) {
    let former = std::mem::replace(told, present.collect());
    let gone = former.keys().filter(|key| !told.contains_key(key));
    let changed = told.iter().filter(|&(key, value)| former.get(key) != Some(value));
    let mut keys: Vec<K> = gone.chain(changed.map(|(key, _)| key)).copied().collect();
    keys.sort_unstable();
    for key in keys {
        match tell(key, told.get(&key).copied()) {
            Ok(()) | Err(ServerError::Stale | ServerError::UnknownClient) => {}
            Err(error) => log::error!("an owner or a team was not assigned: {error}"),
        }
    }
}

fn assign(
    clients: Query<(Entity, Option<&Team>), With<AuthorizedClient>>,
    owned: Query<(Entity, &OwnedBy)>,
    teamed: Query<(Entity, &Team), With<Combatant>>,
    host: ResMut<Host>,
    mut gameplay: ResMut<Gameplay>,
) {
    if clients.is_empty() && host.owners.is_empty() {
        return;
    }
    let Host { server, owners, teams, client_teams, .. } = host.into_inner();
    let handle = |entity| gameplay.handle(entity).ok();
    let owned = owned.iter().filter(|(_, owner)| clients.contains(owner.0));
    let owned: Vec<_> =
        owned.filter_map(|(it, owner)| Some((handle(it)?, id_of(owner.0)))).collect();
    let teamed: Vec<_> =
        teamed.iter().filter_map(|(it, team)| Some((handle(it)?, TeamId(team.0)))).collect();
    let joined = clients.iter().filter_map(|(client, team)| Some((id_of(client), TeamId(team?.0))));

    let engine = &mut *gameplay.engine;
    revise(client_teams, joined, |client, team| server.set_client_team(engine, client, team));
    revise(teams, teamed.into_iter(), |entity, team| server.set_entity_team(engine, entity, team));
    revise(owners, owned.into_iter(), |entity, owner| server.set_owner(engine, entity, owner));
}

fn receive(mut packets: MessageReader<FromClient<ClientPacket>>, mut host: ResMut<Host>) {
    for packet in packets.read() {
        // Not a warning, since a hostile client could fill the log with them.
        if let Some(client) = packet.client_id.entity()
            && let Err(error) = host.server.receive(id_of(client), &packet.message.0)
        {
            log::debug!("a gameplay packet of client {client} was refused: {error}");
        }
    }
}

fn run_requests(world: &mut World) -> Result {
    let elapsed = world.resource::<Time<Real>>().delta().try_into()?;
    world.resource_scope(|world, host: Mut<Host>| {
        let Host { server, vet, .. } = host.into_inner();
        world.with_engine(|engine| {
            server.update_with(engine, elapsed, |engine, request, usage| match vet {
                Some((vet, desk)) => desk.read(|world| ask(vet, world, engine, request)),
                None => Some(usage),
            });
        });
    });
    Ok(())
}

fn ask(vet: &mut Vet, world: &World, engine: &massforge::World, request: &Request) -> Option<Use> {
    let entity = |handle| engine.key_of(handle).and_then(entity_for);
    let (caster, target) = (entity(request.caster)?, request.target.and_then(entity));
    let usage = Usage::new(engine.rules().name(request.ability).to_owned());
    let usage = target.into_iter().fold(usage, Usage::on);
    let client = Entity::from_bits(request.client.0);
    let asked = UseRequest { client, caster, ability: request.ability, target };
    let vetted = vet.run_readonly((asked, usage), world).inspect_err(|error| {
        log::error!("a request is denied, because the system that vets it did not run: {error}");
    });
    let resolved = vetted.ok()??.resolve(engine, request.caster, |it| handle_in(engine, it));
    resolved.inspect_err(|error| log::error!("a vetted request is denied: {error}")).ok()
}

fn send(
    time: Res<Time<Real>>,
    clients: Query<(Entity, &ConnectedClient, &ClientVisibility, Option<&Interest>)>,
    replicated: Query<Entity, (With<Combatant>, With<Replicated>)>,
    mut packets: MessageWriter<ToClients<ServerPacket>>,
    mut host: ResMut<Host>,
    mut gameplay: ResMut<Gameplay>,
) {
    host.since_sent += time.delta();
    let Some(late) = host.since_sent.checked_sub(host.interval) else { return };
    host.since_sent = late.min(host.interval / 2);
    let mut seen = Vec::new();
    for (client, link, visibility, interest) in clients {
        let handle = |entity| gameplay.handle(entity).ok();
        match interest {
            Some(Interest(chosen)) => seen.extend(replicated.iter_many(chosen).filter_map(handle)),
            None => {
                let visible = replicated.iter().filter(|&one| visibility.get(one).is_empty());
                seen.extend(visible.filter_map(handle));
            }
        }
        let (engine, id) = (&mut *gameplay.engine, id_of(client));
        if let Err(error) = host.server.set_interest(engine, id, seen.drain(..)) {
            log::error!(
                "client {client} goes on seeing what it saw, so give it an `Interest`: {error}"
            );
        }
        let budget = link.max_size.saturating_sub(OVERHEAD).max(MIN_BUDGET);
        match host.server.send(engine, id, budget) {
            Ok(packet) => {
                let targets = SendTargets::Single(client.into());
                packets.write(ToClients { targets, message: ServerPacket(packet.to_vec()) });
            }
            Err(error) => log::error!("client {client} was sent no gameplay: {error}"),
        }
    }
}
