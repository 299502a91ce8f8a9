//! A server and one replica behind a simulated network. The replica is compared with the server at
//! every state that it takes in.

mod channel;
mod readings;

use massforge::{Diagnostic, Entity, EventKind, KeyPath, Time, Visibility, World};
use massforge_net::{
    ClientId, NetId, PacketError, Replica, ReplicaEvent, Server, ServerError, TeamId,
};
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::channel::{Channel, Weather};
use self::readings::{Readings, Scope};
use crate::text::rounded;

const CLIENT: ClientId = ClientId(1);
const TEAM: TeamId = TeamId(1);
/// Between two packets.
const PERIOD: Time = Time::from_millis(50);
const BAD: Weather = Weather { delay: [40, 160], percent_lost: 20, percent_repeated: 10 };
const FAIR: Weather = Weather { delay: [50, 50], percent_lost: 0, percent_repeated: 0 };
/// How many entities of a crowd `--verify` replicates.
const SAMPLE: usize = 1000;
/// The work that `--verify` may spend at first, and for each step or frame, in entities compared.
const FIRST_CREDIT: u64 = 50_000;
const CREDIT: u64 = 32;
/// How many packets a replica gets to catch up in, once the play is over.
const LAST_PACKETS: u32 = 4000;

/// What a link is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To try replication on a bad network, with as many packets as the size of the play affords.
    Verify,
    /// To measure what a replica that sees so many entities is sent.
    Measure(usize),
}

impl Purpose {
    /// To verify, the client owns a third of the entities, and another third is in its team.
    fn audience(self, entity: Entity) -> Visibility {
        let circles = [Visibility::Owner, Visibility::Team, Visibility::Everyone];
        if self == Self::Verify {
            circles[entity.index() as usize % 3]
        } else {
            Visibility::Everyone
        }
    }
}

/// What a replica was sent, without the headers of any transport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bandwidth {
    /// The mean over the whole play, the first sight of each entity included.
    pub bytes_per_second: f64,
    /// The most entities that it saw at once.
    pub entities: usize,
    /// At 20 a second.
    pub packets: u64,
    /// In bytes.
    pub largest_packet: usize,
    /// The hits, cues and other events that it got from the server.
    pub events: u64,
}

/// A server's packet, and what a replica that takes it in must then say.
#[derive(Clone, Debug)]
struct Parcel {
    number: u64,
    bytes: Vec<u8>,
    digest: u64,
    time: Time,
    expected: Vec<(NetId, Readings)>,
}

#[derive(Debug)]
pub struct Link {
    purpose: Purpose,
    server: Server,
    replica: Replica,
    digest: u64,
    down: Channel<Parcel>,
    up: Channel<Vec<u8>>,
    /// The real time at the last packet, and how much has passed since.
    now: Time,
    since: Time,
    /// The number of the last parcel that the replica took in.
    latest: u64,
    seen: Vec<Entity>,
    /// The population when they were last all drawn anew.
    drawn_from: usize,
    credit: u64,
    events_credited: u64,
    bytes: u64,
    figures: Bandwidth,
    /// The step that the play is in.
    step: KeyPath,
    /// The first thing that went wrong.
    pub failure: Option<Diagnostic>,
}

impl Link {
    pub fn new(world: &World, purpose: Purpose, seed: u64) -> Self {
        let weather = if purpose == Purpose::Verify { BAD } else { FAIR };
        let mut server = Server::default();
        server.connect(CLIENT).expect("it is the first");
        Self {
            purpose,
            server,
            replica: Replica::new(world.rules()),
            digest: world.rules().digest(),
            down: Channel::new(weather, seed),
            up: Channel::new(weather, !seed),
            now: Time::ZERO,
            since: Time::ZERO,
            latest: 0,
            seen: Vec::new(),
            drawn_from: 0,
            credit: FIRST_CREDIT,
            events_credited: 0,
            bytes: 0,
            figures: Bandwidth::default(),
            step: KeyPath::root(),
            failure: None,
        }
    }

    /// How much more time may pass before the next [`pass`](Self::pass), in a call that has spent so much.
    pub fn stride(&self, spent: Time) -> Time {
        match self.purpose {
            Purpose::Verify => PERIOD.max(Time::from_flicks(spent.flicks() / 8)),
            Purpose::Measure(_) => PERIOD - self.since,
        }
    }

    /// Follows a step or a frame that took so much real time.
    pub fn pass(&mut self, world: &mut World, step: &KeyPath, elapsed: Time) {
        self.step.clone_from(step);
        if self.purpose != Purpose::Verify {
            self.since += elapsed;
            while self.since >= PERIOD {
                self.since = self.since - PERIOD;
                self.exchange(world, self.figures.packets.is_multiple_of(20));
            }
            return;
        }
        let events: u64 = EventKind::ALL.iter().map(|&kind| world.event_count(kind)).sum();
        self.credit += CREDIT + events.saturating_sub(self.events_credited) / 4;
        self.events_credited = events;
        if let Some(left) = self.credit.checked_sub(self.weight(world) as u64) {
            self.credit = left;
            self.exchange(world, true);
        }
    }

    /// About the work of one exchange, in entities compared.
    fn weight(&self, world: &World) -> usize {
        let (rules, population) = (world.rules(), world.entity_count().max(self.drawn_from));
        let definitions =
            rules.attributes().len() + rules.abilities().len() + rules.cooldown_groups().len();
        let seen = population.min(SAMPLE);
        let effects = world.statistics().active_effects * seen as u64 / population.max(1) as u64;
        seen * (1 + definitions / 16) + effects as usize + population / 64
    }

    /// Lets the replica catch up with a world that stands still, and compares all that it sees.
    pub fn finish(&mut self, world: &mut World) -> Bandwidth {
        let seconds = self.now.as_secs_f64().max(PERIOD.as_secs_f64());
        let figures =
            Bandwidth { bytes_per_second: rounded(self.bytes as f64 / seconds), ..self.figures };
        let is_idle = |link: &Self| {
            link.replica.world().entity_count() == link.seen.len()
                && link.replica.world().rules().digest() == link.digest
                && link.seen.iter().all(|&entity| link.server.is_acknowledged(CLIENT, entity))
        };
        let has_caught_up = (0..LAST_PACKETS).any(|round| {
            self.exchange(world, round == 0);
            is_idle(self) || self.failure.is_some()
        });
        if has_caught_up {
            let expected = self.expect(world, self.seen.iter().copied());
            self.compare(world.time(), &expected, true);
        } else {
            self.fail("never catches up with the server".to_owned());
        }
        figures
    }

    fn fail(&mut self, how: String) {
        self.failure.get_or_insert_with(|| {
            Diagnostic::error(self.step.clone(), format!("a replica {how}"))
        });
    }

    /// One packet each way. An `audit` draws the entities again, and compares those too that the server
    /// takes to be unchanged.
    fn exchange(&mut self, world: &mut World, audit: bool) {
        self.now += PERIOD;
        if std::mem::replace(&mut self.digest, world.rules().digest()) != self.digest {
            self.replica.reload_rules(world.rules());
        }
        while let Some(packet) = self.up.receive(self.now) {
            match self.server.receive(CLIENT, &packet) {
                Ok(()) | Err(PacketError::OtherRules) => {}
                Err(error) => self.fail(format!("sends what the server refuses: {error}")),
            }
        }
        self.server.update(world, PERIOD);
        if let Err(error) = self.send(world, audit) {
            self.fail(format!("cannot be served: {error}"));
        }
        self.replica.advance(PERIOD);
        while let Some(parcel) = self.down.receive(self.now) {
            self.take_in(&parcel);
        }
        self.up.send(self.now, self.replica.send().to_vec());
    }

    fn send(&mut self, world: &mut World, audit: bool) -> Result<(), ServerError> {
        if audit || self.seen.is_empty() {
            self.draw(world)?;
        }
        // To measure, nothing may be held back. To verify, some things must be.
        let budget =
            if self.purpose == Purpose::Verify { 300 + 8 * self.weight(world) } else { usize::MAX };
        let bytes = self.server.send(world, CLIENT, budget)?.to_vec();
        self.bytes += bytes.len() as u64;
        self.figures.packets += 1;
        self.figures.largest_packet = self.figures.largest_packet.max(bytes.len());
        let unchanged = self
            .seen
            .iter()
            .copied()
            .filter(|&it| audit && self.server.is_acknowledged(CLIENT, it));
        let expected = self.expect(world, self.server.carried(CLIENT).chain(unchanged));
        let (number, digest, time) = (self.figures.packets, self.digest, world.time());
        self.down.send(self.now, Parcel { number, bytes, digest, time, expected });
        Ok(())
    }

    /// Keeps the entities that are seen, and adds others evenly. It starts again once the population has
    /// changed by a tenth.
    fn draw(&mut self, world: &mut World) -> Result<(), ServerError> {
        let population = world.entity_count();
        let wanted = match self.purpose {
            Purpose::Verify => SAMPLE.min(population),
            Purpose::Measure(count) => count.min(population),
        };
        self.seen.retain(|&entity| world.exists(entity));
        if population.abs_diff(self.drawn_from) > self.drawn_from / 10 {
            self.drawn_from = population;
            self.seen
                .drain(..)
                .try_for_each(|entity| self.server.set_owner(world, entity, None))?;
        }
        let (kept, lacking) = (
            FxHashSet::from_iter(self.seen.iter().copied()),
            wanted.saturating_sub(self.seen.len()),
        );
        let others =
            world.entities().take_while(|_| lacking > 0).filter(|entity| !kept.contains(entity));
        let share = |count: usize| count as u64 * lacking as u64 / (population - kept.len()) as u64;
        self.seen.extend(
            others.enumerate().filter(|&(at, _)| share(at) != share(at + 1)).map(|it| it.1),
        );
        self.figures.entities = self.figures.entities.max(self.seen.len());
        self.server.set_interest(world, CLIENT, self.seen.iter().copied())?;
        self.server.set_client_team(world, CLIENT, Some(TEAM))?;
        // A rollback can take an entity from the server's sight and give its handle to another.
        self.seen.iter().try_for_each(|&entity| match self.purpose.audience(entity) {
            Visibility::Owner => self.server.set_owner(world, entity, Some(CLIENT)),
            Visibility::Team => self.server.set_entity_team(world, entity, Some(TEAM)),
            _ => Ok(()),
        })
    }

    fn expect(
        &self,
        world: &World,
        entities: impl Iterator<Item = Entity>,
    ) -> Vec<(NetId, Readings)> {
        let seen = FxHashSet::from_iter(self.seen.iter().copied());
        let name = |entity| seen.contains(&entity).then(|| NetId::of(entity));
        let read = |entity| {
            Readings::of(
                world,
                entity,
                Scope::of(world, entity, self.purpose.audience(entity)),
                name,
            )
        };
        entities.map(|entity| (NetId::of(entity), read(entity))).collect()
    }

    fn take_in(&mut self, parcel: &Parcel) {
        match self.replica.receive(&parcel.bytes) {
            Ok(()) if parcel.number > self.latest => {
                self.latest = parcel.number;
                self.compare(parcel.time, &parcel.expected, false);
            }
            Ok(()) => {}
            Err(PacketError::OtherRules) if parcel.digest != self.digest => {}
            Err(error) => self.fail(format!("refuses what the server sends: {error}")),
        }
        let is_sent = |kind| !matches!(kind, EventKind::AttributeChanged | EventKind::TagChanged);
        let events = self.replica.drain_events();
        let sent = events.filter(
            |it| matches!(it, ReplicaEvent::Gameplay { event, .. } if is_sent(event.kind())),
        );
        self.figures.events += sent.count() as u64;
    }

    fn compare(&mut self, time: Time, expected: &[(NetId, Readings)], is_idle: bool) {
        let difference = self.replica.read_at(time, |replica| {
            expected.iter().find_map(|(id, expected)| {
                let what = replica.entity(*id).map_or(Some("existence"), |entity| {
                    let found = Readings::of(replica.world(), entity, expected.scope, |it| {
                        replica.net_id(it)
                    });
                    expected.difference(&found, is_idle)
                })?;
                Some(format!(
                    "differs from the server at {time}, in the {what} of entity {}",
                    id.0 as u32
                ))
            })
        });
        difference.into_iter().for_each(|how| self.fail(how));
    }
}

#[cfg(test)]
mod tests {
    use massforge::{Action, Rules};

    use super::*;

    #[test]
    fn a_change_that_the_server_does_not_hear_of_is_found() {
        let rules = Rules::from_toml(
            "attributes.health = { default = 9, lethal = true }\ntemplates.orc = {}",
        )
        .unwrap();
        let [mut world, mut twin] = [(); 2].map(|()| World::new(&rules, 0));
        let orc = world.spawn(rules.template("orc").unwrap()).unwrap();
        let mut link = Link::new(&world, Purpose::Verify, 0);
        link.finish(&mut world);
        assert!(link.failure.is_none());

        twin.rollback(&world.checkpoint().unwrap()).unwrap();
        twin.perform(&Action::damage(1).on(orc)).unwrap();
        link.compare(twin.time(), &link.expect(&twin, [orc].into_iter()), true);
        assert_eq!(
            link.failure.unwrap().message(),
            "a replica differs from the server at 0s, in the attributes of entity 0"
        );
    }
}
