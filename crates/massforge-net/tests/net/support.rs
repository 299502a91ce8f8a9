use massforge::{Entity, Event, EventKind, Number, Rules, Time, World};
use massforge_net::{
    ClientId, NetId, PacketError, Rejection, Replica, ReplicaEvent, RequestId, Server,
};

pub const RULES: &str = include_str!("rules.toml");
pub const ALICE: ClientId = ClientId(0);
pub const BOB: ClientId = ClientId(1);

#[derive(Clone, Copy)]
pub struct Weather {
    /// One way, in milliseconds.
    pub delay: i64,
    pub jitter: i64,
    pub lost: f64,
    pub repeated: f64,
}

pub const CLEAR: Weather = Weather { delay: 100, jitter: 0, lost: 0.0, repeated: 0.0 };
pub const STORM: Weather = Weather { delay: 50, jitter: 100, lost: 0.2, repeated: 0.2 };

pub struct Client {
    pub replica: Replica,
    pub events: Vec<ReplicaEvent>,
    /// Every packet that the server made for it.
    pub wire: Vec<Vec<u8>>,
}

struct Packet {
    arrives: Time,
    client: ClientId,
    is_up: bool,
    bytes: Vec<u8>,
}

/// Both ends run at 60 frames a second. The server sends every third, and clients in each.
pub struct Game {
    pub world: World,
    pub server: Server,
    pub clients: Vec<Client>,
    pub weather: Weather,
    pub budget: usize,
    frames: i64,
    random: fastrand::Rng,
    under_way: Vec<Packet>,
}

impl Game {
    pub fn new(weather: Weather) -> Self {
        Self::with_rules(RULES, weather)
    }

    pub fn with_rules(rules: &str, weather: Weather) -> Self {
        let mut game = Self {
            world: World::new(&Rules::from_toml(rules).unwrap(), 1),
            server: Server::default(),
            clients: Vec::new(),
            weather,
            budget: 1200,
            frames: 0,
            random: fastrand::Rng::with_seed(1),
            under_way: Vec::new(),
        };
        game.join();
        game.join();
        game
    }

    pub fn join(&mut self) -> ClientId {
        let id = ClientId(self.clients.len() as u64);
        self.server.connect(id).unwrap();
        let replica = Replica::new(self.world.rules());
        self.clients.push(Client { replica, events: Vec::new(), wire: Vec::new() });
        id
    }

    pub fn spawn(&mut self, template: &str) -> Entity {
        self.world.spawn(self.world.rules().template(template).unwrap()).unwrap()
    }

    /// Alice's hero and Bob's, which both see, a second into the game.
    pub fn duel(&mut self) -> [Entity; 2] {
        let heroes = [ALICE, BOB].map(|client| {
            let hero = self.spawn("hero");
            self.server.set_owner(&mut self.world, hero, Some(client)).unwrap();
            hero
        });
        self.show_all();
        self.run(60);
        self.clients.iter_mut().for_each(|client| client.events.clear());
        heroes
    }

    pub fn show_all(&mut self) {
        let all = Vec::from_iter(self.world.entities());
        for client in Vec::from_iter(self.server.clients()) {
            self.server.set_interest(&mut self.world, client, all.iter().copied()).unwrap();
        }
    }

    pub fn act(&mut self, action: &str, on: Entity) {
        let action = self.world.parse_action(action).unwrap().on(on);
        self.world.perform(&action).unwrap();
    }

    pub fn client(&mut self, id: ClientId) -> &mut Client {
        &mut self.clients[id.0 as usize]
    }

    /// A client's handle for one of the server's entities.
    pub fn seen(&self, id: ClientId, entity: Entity) -> Option<Entity> {
        self.clients[id.0 as usize].replica.entity(NetId::of(entity))
    }

    /// A formula's value in a client's world, where `owner` is the entity.
    pub fn reads(&mut self, id: ClientId, entity: Entity, formula: &str) -> Number {
        let formula = self.world.compile_formula(formula, &mut ()).unwrap();
        let own = self.seen(id, entity).expect("it is in sight");
        self.client(id).replica.world().evaluate(&formula, Some(own), None).unwrap()
    }

    pub fn ask(
        &mut self,
        id: ClientId,
        ability: &str,
        caster: Entity,
        target: Option<Entity>,
    ) -> Result<RequestId, Rejection> {
        let ability = self.world.rules().ability(ability).unwrap();
        let (caster, target) =
            (self.seen(id, caster).unwrap(), target.map(|it| self.seen(id, it).unwrap()));
        self.client(id).replica.use_ability(ability, caster, target)
    }

    fn now(&self) -> Time {
        Time::from_flicks(Time::frame(60).flicks() * self.frames)
    }

    fn post(&mut self, client: ClientId, is_up: bool, bytes: Vec<u8>) {
        let Weather { delay, jitter, lost, repeated } = self.weather;
        for _ in
            0..usize::from(self.random.f64() >= lost) + usize::from(self.random.f64() < repeated)
        {
            let arrives = self.now() + Time::from_millis(delay + self.random.i64(0..=jitter));
            self.under_way.push(Packet { arrives, client, is_up, bytes: bytes.clone() });
        }
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.frame());
    }

    fn frame(&mut self) {
        for id in Vec::from_iter(self.server.clients()) {
            let reply = self.client(id).replica.send().to_vec();
            self.post(id, true, reply);
        }
        self.frames += 1;
        self.world.advance(Time::frame(60)).unwrap();
        self.clients.iter_mut().for_each(|client| client.replica.advance(Time::frame(60)));
        self.under_way.sort_by_key(|packet| packet.arrives);
        let arrived = self.under_way.partition_point(|packet| packet.arrives <= self.now());
        for Packet { client, is_up, bytes, .. } in Vec::from_iter(self.under_way.drain(..arrived)) {
            let received = if is_up {
                self.server.receive(client, &bytes)
            } else {
                self.client(client).replica.receive(&bytes)
            };
            assert!(
                matches!(
                    received,
                    Ok(()) | Err(PacketError::OtherRules | PacketError::UnknownClient)
                ),
                "{received:?}"
            );
        }
        self.server.update(&mut self.world, Time::frame(60));
        for id in Vec::from_iter(self.server.clients().filter(|_| self.frames % 3 == 0)) {
            let packet = self.server.send(&mut self.world, id, self.budget).unwrap().to_vec();
            assert!(packet.len() <= self.budget);
            self.client(id).wire.push(packet.clone());
            self.post(id, false, packet);
        }
        self.clients.iter_mut().for_each(|it| it.events.extend(it.replica.drain_events()));
    }

    /// Stops the world's time until everything has arrived, and compares all that is public.
    pub fn assert_agreement(&mut self, id: ClientId, entities: &[Entity]) {
        self.world.set_paused(true);
        self.run(240);
        self.world.set_paused(false);
        let replica = &self.clients[id.0 as usize].replica;
        assert_eq!(
            (replica.world().time(), replica.world().entity_count()),
            (self.world.time(), entities.len())
        );
        for &entity in entities {
            assert!(self.server.is_acknowledged(id, entity));
            assert_eq!(
                public(replica.world(), self.seen(id, entity).unwrap()),
                public(&self.world, entity)
            );
        }
    }
}

fn public(world: &World, entity: Entity) -> String {
    let values = ["health", "power", "haste"]
        .map(|name| world.attribute(entity, world.rules().attribute(name).unwrap()));
    let effects = world
        .effects(entity)
        .map(|it| (it.effect, it.stacks, it.duration, it.next_pulse, it.shield));
    let tags = world.tags(entity).map(|(tag, count)| (world.name(tag), count));
    let cooldowns = world.abilities(entity).map(|id| world.cooldown(entity, id));
    let cast = world.cast(entity).map(|cast| cast.progress);
    format!(
        "{values:?} {:?} {:?} {:?} {cast:?}",
        Vec::from_iter(effects),
        Vec::from_iter(tags),
        Vec::from_iter(cooldowns)
    )
}

impl Client {
    /// Its events of a kind, each with whether it was predicted.
    pub fn heard(&self, kind: EventKind) -> Vec<(&Event, bool)> {
        let all = self.events.iter().filter_map(|event| match event {
            ReplicaEvent::Gameplay { event, predicted } => Some((event, *predicted)),
            _ => None,
        });
        all.filter(|(event, _)| event.kind() == kind).collect()
    }

    pub fn rejections(&self) -> Vec<Rejection> {
        let reasons = self.events.iter().filter_map(|event| match event {
            ReplicaEvent::Rejected { reason, .. } => Some(*reason),
            _ => None,
        });
        reasons.collect()
    }
}
