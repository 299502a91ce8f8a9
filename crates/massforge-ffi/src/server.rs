//! The server's end of replication.

use std::sync::RwLock;

use massforge::{Time, Use, World};
use massforge_net::{ClientId, Request, Server, ServerOptions, TeamId};

use crate::events::{MfEventKinds, chosen};
use crate::hosted::Particulars;
use crate::pointers::{
    Count, In, InArray, Mut, Out, OutArray, OutObject, Owned, Ref, UserData, growing,
};
use crate::requests::MfUse;
use crate::status::{Error, MfStatus, Result, guard};
use crate::values::{MfBool, MfEntity, MfTime};
use crate::world::{Held, MfWorld, SharedRules, unused};

/// A connection, by whatever number the host has for it. Zero is none.
pub type MfClientId = u64;
/// Clients and entities that share what the rules keep to a `team`. The host chooses the numbers. Zero is none.
pub type MfTeamId = u32;

/// Sends one world's changes to its clients, and carries out their requests, as bytes for any transport.
pub struct MfServer(RwLock<Server>);

/// How a server treats its clients.
#[derive(Default)]
#[repr(C)]
pub struct MfServerOptions {
    size: u32,
    /// How many requests a client may make in a second, and at once. Zero is 30.
    requests_per_second: u32,
    /// How long a request that is a little early may wait. Zero is 250 ms, and a negative time is not at all.
    patience: MfTime,
    /// The kinds of event that clients are not sent.
    withheld_events: MfEventKinds,
}

growing!(MfServerOptions);

impl MfServerOptions {
    fn build(&self) -> ServerOptions {
        let mut options = ServerOptions::default();
        if self.requests_per_second != 0 {
            options.requests_per_second = self.requests_per_second;
        }
        if self.patience != 0 {
            options.patience = Time::from_flicks(self.patience.max(0));
        }
        options.events = options.events.without(chosen(self.withheld_events));
        options
    }
}

fn optional(client: MfClientId) -> Option<ClientId> {
    (client != 0).then_some(ClientId(client))
}

fn team_of(team: MfTeamId) -> Option<TeamId> {
    (team != 0).then_some(TeamId(team))
}

impl Ref<MfServer> {
    fn read(self, body: impl FnOnce(&Server) -> Result) -> MfStatus {
        guard(|| body(&*self.get("server")?.0.try_read()?))
    }
}

impl Mut<MfServer> {
    fn write(self, body: impl FnOnce(&mut Server) -> Result) -> MfStatus {
        guard(|| body(&mut *self.get("server")?.0.try_write()?))
    }

    fn with(
        self,
        world: Mut<MfWorld>,
        body: impl FnOnce(&mut Server, &mut World) -> Result,
    ) -> MfStatus {
        self.write(|server| body(server, world.get("world")?.hosted_mut()?.world.get_mut()?))
    }
}

/// A server with no clients. It holds no world, but must be given the same one in every call.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_create(
    options: In<MfServerOptions>,
    server: OutObject<MfServer>,
) -> MfStatus {
    guard(|| {
        server.give("server", || Ok(MfServer(Server::new(options.read("options")?.build()).into())))
    })
}

/// Frees a server. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_destroy(server: Owned<MfServer>) -> MfStatus {
    guard(|| server.destroy(|server| unused(&server.0)))
}

/// Adds a client, which sees nothing yet. Its other end must be a new replica.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_connect(server: Mut<MfServer>, client: MfClientId) -> MfStatus {
    let zero = || Error::argument("a client's ID cannot be zero; add one if yours start there");
    server.write(|server| Ok(server.connect(optional(client).ok_or_else(zero)?)?))
}

/// Forgets a client and its waiting requests. Its entities stay in the world, with no owner.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_disconnect(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    client: MfClientId,
) -> MfStatus {
    server.with(world, |server, world| Ok(server.disconnect(world, ClientId(client))?))
}

/// The clients, in the order in which they connected.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_clients(
    server: Ref<MfServer>,
    clients: OutArray<MfClientId>,
    capacity: Count,
    count: Out<usize>,
) -> MfStatus {
    server.read(|server| {
        clients.buffer(capacity, "clients")?.fill(server.clients().map(|it| it.0), count)
    })
}

/// Sets the entities that a client sees, besides those that it owns. Stale handles are skipped.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_set_interest(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    client: MfClientId,
    entities: InArray<MfEntity>,
    count: Count,
) -> MfStatus {
    server.with(world, |server, world| {
        let entities = entities.read(count, "entities")?.filter_map(|entity| entity.get().ok());
        Ok(server.set_interest(world, ClientId(client), entities)?)
    })
}

/// When a packet cannot hold all changes, they go in the order of their weight times their wait. It is 1 at first,
/// and at most 65,535.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_set_priority(
    server: Mut<MfServer>,
    client: MfClientId,
    entity: MfEntity,
    weight: u32,
) -> MfStatus {
    server.write(|server| {
        let weight =
            weight.try_into().map_err(|_| Error::argument("a weight is at most 65,535"))?;
        Ok(server.set_priority(ClientId(client), entity.get()?, weight)?)
    })
}

/// Gives an entity to a client, or with zero to nobody. Its owner always sees it, is sent what the rules keep
/// to an `owner`, and may ask it to use abilities.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_set_owner(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    entity: MfEntity,
    owner: MfClientId,
) -> MfStatus {
    server
        .with(world, |server, world| Ok(server.set_owner(world, entity.get()?, optional(owner))?))
}

/// The client that owns an entity, or zero.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_owner(
    server: Ref<MfServer>,
    entity: MfEntity,
    owner: Out<MfClientId>,
) -> MfStatus {
    server.read(|server| owner.answer("owner", server.owner(entity.get()?).map_or(0, |it| it.0)))
}

/// Puts a client in a team, or with zero in none. The entities that it owns go with it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_set_client_team(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    client: MfClientId,
    team: MfTeamId,
) -> MfStatus {
    server.with(world, |server, world| {
        Ok(server.set_client_team(world, ClientId(client), team_of(team))?)
    })
}

/// Puts an entity in a team, whoever owns it. With zero it is in its owner's, as at first.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_set_entity_team(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    entity: MfEntity,
    team: MfTeamId,
) -> MfStatus {
    server.with(world, |server, world| {
        Ok(server.set_entity_team(world, entity.get()?, team_of(team))?)
    })
}

/// Whether a client has acknowledged an entity's latest state. A loading screen can wait for it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_is_acknowledged(
    server: Ref<MfServer>,
    client: MfClientId,
    entity: MfEntity,
    acknowledged: Out<MfBool>,
) -> MfStatus {
    server.read(|server| {
        acknowledged
            .answer("acknowledged", server.is_acknowledged(ClientId(client), entity.get()?).into())
    })
}

/// Takes in a client's packet, whose requests wait for the next update. A bad one is an `MF_REFUSED_PACKET_*`,
/// and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_receive(
    server: Mut<MfServer>,
    client: MfClientId,
    bytes: InArray<u8>,
    length: Count,
) -> MfStatus {
    server.write(|server| Ok(server.receive(ClientId(client), &bytes.to_vec(length, "bytes")?)?))
}

/// Says whether a client may make a use that it has the right to: the place for a check of range. It may query
/// `world`, which is lent to it, and may set the inputs and the place of `usage`. The library copies those before
/// it calls or returns to the host again.
pub type MfUseCheck = Option<
    unsafe extern "C-unwind" fn(
        user: UserData,
        world: *const MfWorld,
        client: MfClientId,
        usage: *mut MfUse,
    ) -> MfBool,
>;

fn ask(check: MfUseCheck, user: UserData, world: &World, request: &Request) -> Result<Option<Use>> {
    let mut usage = MfUse::plain(request.ability, request.caster, request.target);
    let rules = SharedRules::new(world.rules());
    let allowed = MfWorld::lend(Held::Shown(world), &rules, Particulars::default(), |lent| {
        let Some(check) = check else { return true };
        // SAFETY: the host promises a callback of this type for this call, and pointers in `usage` that last.
        unsafe { check(user, lent, request.client.0, &raw mut usage) != 0 }
    });
    allowed.then(|| usage.build(world.rules())).transpose()
}

/// Carries out the clients' requests. Call it once a frame, after the world has advanced, with the real time
/// since the last call. With a null `check`, all are allowed with their default inputs.
///
/// A use that `check` makes invalid is denied, and the status is then the first such mistake.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_update(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    elapsed: MfTime,
    check: MfUseCheck,
    user: UserData,
) -> MfStatus {
    server.with(world, |server, world| {
        let mut mistake = None;
        server.update_with(world, real_time(elapsed)?, |world, request, usage| match check {
            None => Some(usage),
            Some(_) => ask(check, user, world, request).unwrap_or_else(|error| {
                mistake.get_or_insert(error);
                None
            }),
        });
        mistake.map_or(Ok(()), Err)
    })
}

pub(crate) fn real_time(elapsed: MfTime) -> Result<Time> {
    if elapsed < 0 {
        Err(Error::argument("`elapsed` is negative"))
    } else {
        Ok(Time::from_flicks(elapsed))
    }
}

/// Makes a client's next packet, for an unreliable channel. `capacity` is its budget, and what does not fit waits.
/// Call it about 20 times a second, whether or not anything has changed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_server_send(
    server: Mut<MfServer>,
    world: Mut<MfWorld>,
    client: MfClientId,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    server.with(world, |server, world| {
        bytes
            .buffer(capacity, "bytes")?
            .copy(server.send(world, ClientId(client), capacity.get())?, length)
    })
}
