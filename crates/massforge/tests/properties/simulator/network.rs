//! A server and three clients, whose packets are lost, repeated and reordered, and whose sight,
//! teams and entities change hands.

use std::collections::BTreeSet;

use massforge::{Entity, Rules, Time, Visibility, World};
use massforge_net::{
    ClientId, MIN_BUDGET, NetId, PacketError, Replica, ReplicaEvent, RequestId, Server, TeamId,
};

use crate::case::Name;
use crate::observed::{Verdict, same, same_lists};

const PERIOD: Time = Time::from_millis(50);
/// The first two clients are in it.
const TEAM: TeamId = TeamId(1);
/// How many exchanges the clients get to catch up in.
const PATIENCE: usize = 400;

/// What a client should read of an entity.
#[derive(Clone)]
struct Sighting {
    id: NetId,
    audience: Visibility,
    readings: Vec<String>,
}

/// A server's packet, and what a client that takes it in must then say.
#[derive(Clone)]
struct Parcel {
    number: u64,
    bytes: Vec<u8>,
    time: Time,
    sightings: Vec<Sighting>,
}

struct Client {
    id: ClientId,
    replica: Replica,
    digest: u64,
    down: Vec<Parcel>,
    up: Vec<Vec<u8>>,
    /// The number of the last parcel that it took in.
    latest: u64,
    unanswered: BTreeSet<RequestId>,
    has_asked: bool,
}

pub struct Network {
    server: Server,
    clients: Vec<Client>,
    dice: fastrand::Rng,
    sent: u64,
    /// It moves now and then, and with it who owns and sees each entity.
    era: u64,
}

/// What those with so much sight may know, or on a client all that it does know.
fn readings(world: &World, entity: Entity, sight: Visibility, effects: Visibility) -> Vec<String> {
    let rules = world.rules();
    let attributes = rules.attributes().filter(|&id| rules.attribute_visibility(id) <= sight);
    let attributes = attributes.map(|id| {
        let values = (world.base(entity, id), world.attribute(entity, id));
        format!("{} {values:?}", rules.name(id))
    });
    let effects = world.effects(entity).filter(|it| rules.effect_visibility(it.effect) <= effects);
    let effects = effects.map(|it| {
        let state = (it.stacks, it.duration, it.next_pulse, it.shield, it.suspended, it.item);
        format!("{} {state:?}", rules.name(it.effect))
    });
    let groups =
        rules.cooldown_groups().map(|id| format!("{:?}", world.group_cooldown(entity, id)));
    let cast = world.cast(entity).map(|it| format!("{} {:?}", rules.name(it.ability), it.progress));
    let life = format!("alive: {}", world.is_alive(entity));
    attributes.chain(effects).chain(groups).chain(cast).chain([life]).collect()
}

/// Takes any of the packets under way, each with even odds of staying for later.
fn arrivals<T: Clone>(under_way: &mut Vec<T>, dice: &mut fastrand::Rng) -> Vec<T> {
    let mut arrived = Vec::from_iter(under_way.extract_if(.., |_| dice.bool()));
    under_way.extend(arrived.iter().filter(|_| dice.u32(..10) == 0).cloned());
    arrived.retain(|_| dice.u32(..5) > 0);
    dice.shuffle(&mut arrived);
    arrived
}

fn is_taken(received: Result<(), PacketError>) -> Result<bool, String> {
    match received {
        Ok(()) => Ok(true),
        Err(PacketError::OtherRules) => Ok(false),
        Err(error) => Err(format!("an honest packet is refused: {error}")),
    }
}

impl Client {
    fn compare(&mut self, time: Time, sightings: &[Sighting], is_idle: bool) -> Verdict {
        let may_predict = self.has_asked && !is_idle;
        let compared = self.replica.read_at(time, |replica| {
            sightings.iter().try_for_each(|Sighting { id, audience, readings: expected }| {
                let entity = replica.entity(*id).ok_or(format!("{id:?} is missing"))?;
                same("the audience", replica.audience(entity), Some(*audience))?;
                if may_predict && replica.owns(entity) {
                    return Ok(());
                }
                let found = readings(replica.world(), entity, *audience, Visibility::Server);
                same_lists(&format!("readings of {id:?}"), &found, expected)
            })
        });
        compared.map_err(|fault| format!("{:?}: {fault}", self.id))
    }

    fn take_in(&mut self, parcel: &Parcel) -> Verdict {
        if is_taken(self.replica.receive(&parcel.bytes))? && parcel.number > self.latest {
            self.latest = parcel.number;
            self.compare(parcel.time, &parcel.sightings, false)?;
        }
        self.replica.drain_events().try_for_each(|event| match event {
            ReplicaEvent::Confirmed { request } | ReplicaEvent::Rejected { request, .. } => {
                same("a request is answered once", self.unanswered.remove(&request), true)
            }
            _ => Ok(()),
        })
    }
}

impl Network {
    pub fn new(rules: &Rules, dice: fastrand::Rng) -> Self {
        let mut server = Server::default();
        let connect = |id| {
            server.connect(id).unwrap();
            let (replica, digest) = (Replica::new(rules), rules.digest());
            let (down, up, unanswered) = Default::default();
            Client { id, replica, digest, down, up, latest: 0, unanswered, has_asked: false }
        };
        let clients = (0..3).map(ClientId).map(connect).collect();
        Self { server, clients, dice, sent: 0, era: 0 }
    }

    /// The client that owns the caster asks, if it sees both parties.
    pub fn ask(&mut self, ability: Name, caster: Entity, target: Option<Entity>) -> Option<()> {
        let client = &mut self.clients[self.server.owner(caster)?.0 as usize];
        let own = |entity| client.replica.entity(NetId::of(entity));
        let (caster, target) = (own(caster)?, target.and_then(own));
        let ability = client.replica.world().rules().ability(ability).ok()?;
        client.has_asked = true;
        client.unanswered.insert(client.replica.use_ability(ability, caster, target).ok()?);
        Some(())
    }

    fn lot(&self, entity: Entity, salt: u64) -> u64 {
        fastrand::Rng::with_seed(self.era << 40 | salt << 32 | u64::from(entity.index())).u64(..4)
    }

    fn owner(&self, entity: Entity) -> Option<ClientId> {
        self.clients.get(self.lot(entity, 7) as usize).map(|client| client.id)
    }

    fn team(&self, entity: Entity) -> Option<TeamId> {
        (self.lot(entity, 8) < 2).then_some(TEAM)
    }

    fn is_of_interest(&self, entity: Entity, client: ClientId) -> bool {
        self.lot(entity, client.0) > 0
    }

    fn sighting(&self, world: &World, entity: Entity, client: ClientId) -> Sighting {
        let audience = match (self.owner(entity), self.team(entity)) {
            (Some(owner), _) if owner == client => Visibility::Owner,
            (_, Some(_)) | (Some(ClientId(0 | 1)), None) if client.0 < 2 => Visibility::Team,
            _ => Visibility::Everyone,
        };
        let readings = readings(world, entity, audience, audience);
        Sighting { id: NetId::of(entity), audience, readings }
    }

    /// Says all of it again, as a host must after a load or a rollback.
    fn assign(&mut self, world: &mut World) {
        let all = Vec::from_iter(world.entities());
        for &entity in &all {
            self.server.set_owner(world, entity, self.owner(entity)).unwrap();
            self.server.set_entity_team(world, entity, self.team(entity)).unwrap();
        }
        for id in (0..3).map(ClientId) {
            let seen =
                Vec::from_iter(all.iter().copied().filter(|&it| self.is_of_interest(it, id)));
            self.server.set_interest(world, id, seen).unwrap();
            self.server.set_client_team(world, id, (id.0 < 2).then_some(TEAM)).unwrap();
        }
    }

    pub fn exchange(&mut self, world: &mut World) -> Verdict {
        self.era += u64::from(self.dice.u32(..20) == 0);
        self.exchange_in_era(world)
    }

    fn exchange_in_era(&mut self, world: &mut World) -> Verdict {
        for client in &mut self.clients {
            for packet in arrivals(&mut client.up, &mut self.dice) {
                is_taken(self.server.receive(client.id, &packet))?;
            }
        }
        self.server.update(world, PERIOD);
        self.assign(world);
        self.sent += 1;
        for id in (0..3).map(ClientId) {
            let budget = self.dice.choice([MIN_BUDGET, 1200, 1200]).unwrap();
            let bytes = self.server.send(world, id, budget).unwrap().to_vec();
            let sightings =
                self.server.carried(id).map(|it| self.sighting(world, it, id)).collect();
            let client = &mut self.clients[id.0 as usize];
            client.down.push(Parcel { number: self.sent, bytes, time: world.time(), sightings });
            // New rules take a while to reach a client.
            if client.digest != world.rules().digest() && self.dice.bool() {
                client.digest = world.rules().digest();
                client.replica.reload_rules(world.rules());
            }
            client.replica.advance(PERIOD);
            arrivals(&mut client.down, &mut self.dice)
                .iter()
                .try_for_each(|it| client.take_in(it))?;
            client.up.push(client.replica.send().to_vec());
        }
        Ok(())
    }

    fn sees(&self, world: &World, client: ClientId) -> Vec<Entity> {
        let is_seen =
            |&it: &Entity| self.is_of_interest(it, client) || self.owner(it) == Some(client);
        world.entities().filter(is_seen).collect()
    }

    fn has_caught_up(&self, world: &World, client: &Client) -> bool {
        let seen = self.sees(world, client.id);
        client.unanswered.is_empty()
            && client.replica.world().time() == world.time()
            && client.replica.world().rules().digest() == world.rules().digest()
            && client.replica.world().entity_count() == seen.len()
            && seen.iter().all(|&entity| self.server.is_acknowledged(client.id, entity))
    }

    /// Lets the clients catch up with the world, and compares all that they see.
    pub fn catch_up(&mut self, world: &mut World) -> Verdict {
        // Else an owner's prediction would run on ahead of it.
        world.set_paused(true);
        let mut calm = 0;
        for _ in 0..PATIENCE {
            self.exchange_in_era(world)?;
            let is_calm = self.clients.iter().all(|client| self.has_caught_up(world, client));
            calm = if is_calm { calm + 1 } else { 0 };
            if calm == 3 {
                // A prediction runs what is due, which a paused server leaves waiting.
                let is_idle = world.idle_for() != Some(Time::ZERO);
                return (0..3).map(ClientId).try_for_each(|id| {
                    let seen = self.sees(world, id).into_iter();
                    let sightings = Vec::from_iter(seen.map(|it| self.sighting(world, it, id)));
                    self.clients[id.0 as usize].compare(world.time(), &sightings, is_idle)
                });
            }
        }
        Err("the clients never catch up".into())
    }
}
