//! A server and two clients that duel over UDP on 127.0.0.1, with `renet` as the transport.
//!
//! All three run in one loop here. In a game, each is a program of its own.

use std::error::Error;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use massforge::{Detail, Entity, HostKey, Rules, Spawn, Time, World};
use massforge_net::{ClientId, Replica, ReplicaEvent, Server};
use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer, ServerEvent};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RULES: &str = r#"
    [attributes]
    health = { default = 60, lethal = true }
    mana = { default = 100, min = 0, max = 100, visibility = "owner" }

    [abilities.bolt]
    open_to_clients = true
    targeting = "other"
    cost = { mana = 10 }
    cooldown = "500ms"
    on_execute = [{ damage = "roll(3, 8)" }]

    [templates.mage]
    abilities = ["bolt"]
    regen = [{ attribute = "mana", per_second = 5 }]
"#;

const PROTOCOL: u64 = 1;
const FRAME: Duration = Duration::from_millis(10);
const FRAMES_PER_PACKET: u32 = 5;
/// What fits one of renet's datagrams.
const BUDGET: usize = 1100;

struct Host {
    world: World,
    server: Server,
    renet: RenetServer,
    transport: NetcodeServerTransport,
    frames: u32,
}

impl Host {
    fn listen(rules: &Rules) -> Result<(Self, SocketAddr)> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = socket.local_addr()?;
        let config = ServerConfig {
            current_time: Duration::ZERO,
            max_clients: 2,
            protocol_id: PROTOCOL,
            public_addresses: vec![address],
            // A real game gives its players connect tokens.
            authentication: ServerAuthentication::Unsecure,
        };
        let (renet, transport) = (
            RenetServer::new(ConnectionConfig::default()),
            NetcodeServerTransport::new(config, socket)?,
        );
        Ok((
            Self {
                world: World::new(rules, 7),
                server: Server::default(),
                renet,
                transport,
                frames: 0,
            },
            address,
        ))
    }

    fn frame(&mut self) -> Result<()> {
        self.renet.update(FRAME);
        self.transport.update(FRAME, &mut self.renet)?;
        while let Some(event) = self.renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => self.admit(ClientId(client_id))?,
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    self.server.disconnect(&mut self.world, ClientId(client_id))?
                }
            }
        }
        for id in self.renet.clients_id() {
            while let Some(packet) = self.renet.receive_message(id, DefaultChannel::Unreliable) {
                if let Err(error) = self.server.receive(ClientId(id), &packet) {
                    eprintln!("client {id}: {error}");
                }
            }
        }

        let elapsed = Time::try_from(FRAME)?;
        self.world.advance(elapsed)?;
        self.server.update(&mut self.world, elapsed);

        self.frames += 1;
        if self.frames.is_multiple_of(FRAMES_PER_PACKET) {
            let everyone = Vec::from_iter(self.world.entities());
            for id in self.renet.clients_id() {
                self.server.set_interest(
                    &mut self.world,
                    ClientId(id),
                    everyone.iter().copied(),
                )?;
                let packet = self.server.send(&mut self.world, ClientId(id), BUDGET)?;
                self.renet.send_message(id, DefaultChannel::Unreliable, packet.to_vec());
            }
        }
        self.transport.send_packets(&mut self.renet);
        Ok(())
    }

    fn admit(&mut self, client: ClientId) -> Result<()> {
        let mage = self
            .world
            .spawn(Spawn::new(self.world.rules().template("mage")?).key(HostKey(client.0)))?;
        self.server.connect(client)?;
        Ok(self.server.set_owner(&mut self.world, mage, Some(client))?)
    }
}

struct Player {
    id: u64,
    replica: Replica,
    renet: RenetClient,
    transport: NetcodeClientTransport,
    /// The key of the mage whose death it has heard of.
    loser: Option<HostKey>,
}

impl Player {
    fn connect(rules: &Rules, id: u64, server_addr: SocketAddr) -> Result<Self> {
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL,
            client_id: id,
            server_addr,
            user_data: None,
        };
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let transport = NetcodeClientTransport::new(Duration::ZERO, authentication, socket)?;
        let renet = RenetClient::new(ConnectionConfig::default());
        Ok(Self { id, replica: Replica::new(rules), renet, transport, loser: None })
    }

    fn frame(&mut self) -> Result<()> {
        self.renet.update(FRAME);
        self.transport.update(FRAME, &mut self.renet)?;
        self.replica.advance(Time::try_from(FRAME)?);
        while let Some(packet) = self.renet.receive_message(DefaultChannel::Unreliable) {
            self.replica.receive(&packet)?;
        }

        let world = self.replica.world();
        let (own, others): (Vec<Entity>, _) =
            world.entities().partition(|&it| self.replica.owns(it));
        if let ([mage], [foe]) = (&own[..], &others[..]) {
            // The key is held down. While the cooldown runs, the replica refuses and sends nothing.
            _ = self.replica.use_ability(world.rules().ability("bolt")?, *mage, Some(*foe));
        }
        for event in Vec::from_iter(self.replica.drain_events()) {
            self.show(&event);
        }

        if self.renet.is_connected() {
            self.renet.send_message(DefaultChannel::Unreliable, self.replica.send().to_vec());
        }
        Ok(self.transport.send_packets(&mut self.renet)?)
    }

    fn show(&mut self, event: &ReplicaEvent) {
        let ReplicaEvent::Gameplay { event, predicted } = event else { return };
        let Some(key @ HostKey(mage)) = event.entity().and_then(|it| self.replica.key_of(it))
        else {
            return;
        };
        match event.detail() {
            Detail::Activated { .. } if *predicted => println!("client {} casts at once", self.id),
            Detail::Damaged { amount, .. } => {
                println!("client {} sees mage {mage} take {amount}", self.id)
            }
            Detail::Died { .. } => self.loser = Some(key),
            _ => {}
        }
    }
}

/// Plays until both clients have heard of a death, and returns whose it was.
fn duel() -> Result<HostKey> {
    let rules = Rules::from_toml(RULES)?;
    let (mut host, address) = Host::listen(&rules)?;
    let mut players = [Player::connect(&rules, 1, address)?, Player::connect(&rules, 2, address)?];
    for _ in 0..3000 {
        host.frame()?;
        players.iter_mut().try_for_each(Player::frame)?;
        if let [Some(loser), Some(other)] = players.each_ref().map(|player| player.loser) {
            let is_dead =
                host.world.entity_with_key(loser).is_some_and(|it| !host.world.is_alive(it));
            return if is_dead && loser == other {
                Ok(loser)
            } else {
                Err("the ends disagree".into())
            };
        }
        std::thread::sleep(FRAME);
    }
    Err("nobody has won in 30 seconds".into())
}

fn main() -> Result<()> {
    println!("both clients saw mage {} fall", duel()?.0);
    Ok(())
}

#[test]
fn both_clients_see_the_death_that_the_server_does() {
    assert!(matches!(duel().unwrap(), HostKey(1 | 2)));
}
