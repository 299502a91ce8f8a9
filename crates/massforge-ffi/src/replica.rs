//! A client's end of replication: a world that the server's packets keep up to date.

use std::collections::VecDeque;

use massforge::{AbilityId, Entity, EventKind, Refusal, Time, Visibility};
use massforge_net::{NetId, Replica, ReplicaEvent};

use crate::events::{MfEvent, MfEventKinds};
use crate::hosted::{Client, Keeper};
use crate::hud::MF_NEVER;
use crate::ids::{Identified, MfId};
use crate::pointers::{Count, InArray, Mut, Out, OutArray, OutObject, Ref};
use crate::rules::MfRules;
use crate::server::real_time;
use crate::status::{Coded, Error, MfStatus, Result, guard};
use crate::values::{MfBool, MfEntity, MfTime, key_bits};
use crate::world::{Held, MfWorld};

/// On a replica: an entity came into sight. Read its state now, since what it has already raises no event.
pub const MF_EVENT_ENTERED: MfEventKinds = 0x0100_0000_0000_0000;
/// On a replica: an entity went out of sight, or was despawned. If it comes back, it has a new handle.
pub const MF_EVENT_LEFT: MfEventKinds = 0x0200_0000_0000_0000;
/// On a replica: the server carried out a request.
pub const MF_EVENT_CONFIRMED: MfEventKinds = 0x0400_0000_0000_0000;
/// On a replica: the server did not carry out a request, and what was predicted of it has been rolled back.
pub const MF_EVENT_REJECTED: MfEventKinds = 0x0800_0000_0000_0000;
/// On a replica: it took up new rules. Every entity has left, and enters again.
pub const MF_EVENT_RELOADED: MfEventKinds = 0x1000_0000_0000_0000;

const _: () = assert!(1 << EventKind::ALL.len() <= MF_EVENT_ENTERED);

/// The room that any packet of a client fits in.
pub const MF_CLIENT_PACKET_SIZE: usize = 1200;

/// An entity of the server, as the host's own messages can name it to every client. Zero is none.
pub type MfNetId = u64;

/// A circle of clients around an entity: an `MF_VISIBILITY_*`.
pub type MfVisibility = u32;

/// Whoever sees the entity.
pub const MF_VISIBILITY_EVERYONE: MfVisibility = 1;
/// Its owner, and the clients in its team.
pub const MF_VISIBILITY_TEAM: MfVisibility = 2;
/// Its owner.
pub const MF_VISIBILITY_OWNER: MfVisibility = 3;

impl Client {
    /// Hands over the oldest events, at most `room` of them. It says how many, and how many are left.
    pub(crate) fn drain(
        &mut self,
        room: usize,
        keeper: &mut Keeper,
        mut take: impl FnMut(MfEvent),
    ) -> [usize; 2] {
        let Self { replica, unread } = self;
        unread.extend(replica.drain_events());
        let count = room.min(unread.len());
        for event in unread.drain(..count) {
            if let ReplicaEvent::Gameplay { event, .. } = &event {
                keeper.keep(event);
            }
            take(flatten(&event, replica));
        }
        [count, unread.len()]
    }
}

fn flatten(event: &ReplicaEvent, replica: &Replica) -> MfEvent {
    let key = |party: Option<Entity>| key_bits(party.and_then(|it| replica.key_of(it)));
    let of = |kind| MfEvent { kind, time: replica.world().time().flicks(), ..MfEvent::default() };
    let about = |kind, entity: Entity| MfEvent {
        entity: entity.into(),
        entity_key: key(Some(entity)),
        ..of(kind)
    };
    match *event {
        ReplicaEvent::Gameplay { ref event, predicted } => MfEvent {
            predicted: predicted.into(),
            entity_key: key(event.entity()),
            other_key: key(event.other()),
            ..MfEvent::of(event)
        },
        ReplicaEvent::Entered { entity } => about(MF_EVENT_ENTERED, entity),
        ReplicaEvent::Left { entity } => about(MF_EVENT_LEFT, entity),
        ReplicaEvent::Confirmed { request } => {
            MfEvent { request: request.0, ..of(MF_EVENT_CONFIRMED) }
        }
        ReplicaEvent::Rejected { request, reason } => {
            MfEvent { request: request.0, reason: reason.code(), ..of(MF_EVENT_REJECTED) }
        }
        ReplicaEvent::Reloaded => of(MF_EVENT_RELOADED),
        _ => of(0),
    }
}

fn not_a_replica() -> Error {
    Error::argument("the world is not a replica")
}

impl Ref<MfWorld<'_>> {
    fn replica(self, body: impl FnOnce(&Replica) -> Result) -> MfStatus {
        self.read_hosted(|hosted| match &hosted.world {
            Held::Replica(client) => body(&client.replica),
            _ => Err(not_a_replica()),
        })
    }
}

impl Mut<MfWorld<'_>> {
    fn replica(self, body: impl FnOnce(&mut Replica) -> Result) -> MfStatus {
        self.write_hosted(|hosted| {
            let Held::Replica(client) = &mut hosted.world else { return Err(not_a_replica()) };
            let result = body(&mut client.replica);
            hosted.follow_rules();
            result
        })
    }
}

/// A client's copy of the entities that it sees, for one connection. Its rules must be the server's.
///
/// It is a world that `mf_world_destroy` frees, with handles of its own and the server's keys. It answers the
/// usual queries, and takes `mf_world_define_function` and `mf_world_drain_events`, which gives every kind.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_create(rules: Ref<MfRules>, world: OutObject<MfWorld>) -> MfStatus {
    let create = || {
        let replica = Replica::new(&rules.get("rules")?.0);
        Ok(Held::Replica(Box::new(Client { replica, unread: VecDeque::new() })).into())
    };
    guard(|| world.give("world", create))
}

/// Takes in a packet of the server. A bad one is an `MF_REFUSED_PACKET_*`, and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_receive(
    world: Mut<MfWorld>,
    bytes: InArray<u8>,
    length: Count,
) -> MfStatus {
    world.replica(|replica| Ok(replica.receive(&bytes.to_vec(length, "bytes")?)?))
}

/// Moves time on. Call it once a frame, with the real time since the last call.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_advance(world: Mut<MfWorld>, elapsed: MfTime) -> MfStatus {
    world.replica(|replica| real_time(elapsed).map(|elapsed| replica.advance(elapsed)))
}

/// Makes the next packet for the server, of at most `MF_CLIENT_PACKET_SIZE` bytes, for an unreliable channel.
/// Call it each frame, or at least as often as the server sends.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_send(
    world: Mut<MfWorld>,
    bytes: OutArray<u8>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.replica(|replica| {
        let (bytes, packet) = (bytes.buffer(capacity, "bytes")?, replica.send());
        debug_assert!(packet.len() <= MF_CLIENT_PACKET_SIZE);
        bytes.copy(packet, length)
    })
}

/// Asks the server for a use by an entity that this client owns, and predicts it at once. If the server would
/// refuse it, nothing is sent. `request`, which may be null, takes the number that its answer will have.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_use(
    world: Mut<MfWorld>,
    ability: MfId,
    caster: MfEntity,
    target: MfEntity,
    request: Out<u64>,
) -> MfStatus {
    world.replica(|replica| {
        let ability = AbilityId::resolve(ability, replica.world().rules())?;
        request.optional().put(replica.use_ability(ability, caster.get()?, target.optional()?)?.0);
        Ok(())
    })
}

/// The same, to cancel the caster's cast or channel.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_cancel(
    world: Mut<MfWorld>,
    caster: MfEntity,
    request: Out<u64>,
) -> MfStatus {
    world.replica(|replica| {
        request.optional().put(replica.cancel(caster.get()?)?.0);
        Ok(())
    })
}

/// Gives the rules that the server has reloaded, or is about to. They count from the first packet that was made for them.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_reload_rules(world: Mut<MfWorld>, rules: Ref<MfRules>) -> MfStatus {
    world.replica(|replica| rules.get("rules").map(|rules| replica.reload_rules(&rules.0)))
}

/// Whether this client owns an entity.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_owns(
    world: Ref<MfWorld>,
    entity: MfEntity,
    owns: Out<MfBool>,
) -> MfStatus {
    world.replica(|replica| {
        owns.answer("owns", entity.get().is_ok_and(|it| replica.owns(it)).into())
    })
}

/// The narrowest circle around an entity that this client is in. An attribute that the rules keep to a narrower
/// one reads as its default.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_audience(
    world: Ref<MfWorld>,
    entity: MfEntity,
    audience: Out<MfVisibility>,
) -> MfStatus {
    world.replica(|replica| {
        let circle = match replica.audience(entity.get()?).ok_or(Refusal::Stale)? {
            Visibility::Everyone => MF_VISIBILITY_EVERYONE,
            Visibility::Team => MF_VISIBILITY_TEAM,
            _ => MF_VISIBILITY_OWNER,
        };
        audience.answer("audience", circle)
    })
}

/// What the server's clock reads now, as estimated, and the mean real time there and back, which is `MF_NEVER`
/// until the server has answered. Either may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_timing(
    world: Ref<MfWorld>,
    server_time: Out<MfTime>,
    round_trip: Out<MfTime>,
) -> MfStatus {
    world.replica(|replica| {
        server_time.optional().put(replica.server_time().flicks());
        round_trip.optional().put(replica.round_trip().map_or(MF_NEVER, Time::flicks));
        Ok(())
    })
}

/// The entity that the server knows by an ID, or nobody if that is not in sight.
#[unsafe(no_mangle)]
pub extern "C" fn mf_replica_entity(
    world: Ref<MfWorld>,
    id: MfNetId,
    entity: Out<MfEntity>,
) -> MfStatus {
    world.replica(|replica| entity.answer("entity", replica.entity(NetId(id)).into()))
}

/// The ID by which a server and all its clients know an entity. A replica remembers it for five seconds after
/// the entity has left.
#[unsafe(no_mangle)]
pub extern "C" fn mf_entity_net_id(
    world: Ref<MfWorld>,
    entity: MfEntity,
    id: Out<MfNetId>,
) -> MfStatus {
    world.read_hosted(|hosted| {
        let found = match &hosted.world {
            Held::Replica(client) => client.replica.net_id(entity.get()?),
            world => Some(entity.get()?).filter(|&it| world.issued(it)).map(NetId::of),
        };
        id.answer("id", found.ok_or(Refusal::Stale)?.0)
    })
}
