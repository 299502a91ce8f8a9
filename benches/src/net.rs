//! The fight of `fight.rs`, served to 100 clients that each see 200 of its fighters.
//!
//! Clients have machines of their own, so the fight is played twice: once for them to answer and be
//! checked, and once, timed, with those answers.

use std::collections::VecDeque;
use std::hint::black_box;

use anyhow::{Context, Result};
use massforge::{Entity, World};
use massforge_fight::Fight;
use massforge_net::{ClientId, NetId, Replica, Server};

use crate::engine::FRAME;
use crate::fight::{WARM_UP, muster};
use crate::jobs::pick;
use crate::workload::{Load, Sample, Workload, check, time_frames};

pub const SERVED: Workload = Workload { name: "fight-served", run: served };

const CLIENTS: usize = 100;
const SEEN: usize = 200;
const BUDGET: usize = 1200;
/// At 60 frames a second, a client gets 20 packets.
const FRAMES_PER_PACKET: usize = 3;
/// A reply comes two packets later, which is a round trip of 100 ms.
const REPLIES_UNDER_WAY: usize = 2;

struct Host {
    world: World,
    fight: Fight,
    server: Server,
    /// What each client sees.
    sights: Vec<Vec<Entity>>,
    frames: usize,
    bytes: usize,
}

impl Host {
    fn new(load: Load) -> Result<Self> {
        let (mut world, teams, fight) = muster(load)?;
        let (all, mut server) = (teams.concat(), Server::default());
        let drawn = pick(all.len(), all.len());
        let mut drawn = drawn.iter().cycle().map(|&place| all[place as usize]);
        let sights =
            Vec::from_iter((0..CLIENTS).map(|_| Vec::from_iter(drawn.by_ref().take(SEEN))));
        for (client, seen) in (0..).map(ClientId).zip(&sights) {
            server.connect(client)?;
            server.set_interest(&mut world, client, seen.iter().copied())?;
        }
        Ok(Self { world, fight, server, sights, frames: 0, bytes: 0 })
    }

    /// `exchange` takes a client's packet, and gives the reply of its that arrives meanwhile.
    fn frame(
        &mut self,
        mut exchange: impl FnMut(usize, &[u8]) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        self.fight.advance(&mut self.world, FRAME, |event| _ = black_box(&event))?;
        self.server.update(&mut self.world, FRAME);
        for place in (self.frames % FRAMES_PER_PACKET..CLIENTS).step_by(FRAMES_PER_PACKET) {
            let client = ClientId(place as u64);
            let packet = self.server.send(&mut self.world, client, BUDGET)?;
            self.bytes += packet.len();
            exchange(place, packet)?
                .map(|reply| self.server.receive(client, &reply))
                .transpose()?;
        }
        self.frames += 1;
        Ok(())
    }
}

/// The replies in the order in which they arrive, and the bytes that the server sent.
fn rehearse(load: Load) -> Result<(Vec<Option<Vec<u8>>>, usize)> {
    let (mut host, mut arrived) = (Host::new(load)?, Vec::new());
    let mut clients =
        Vec::from_iter((0..CLIENTS).map(|_| (Replica::new(host.world.rules()), VecDeque::new())));
    for _ in 0..WARM_UP + load.frames() {
        host.frame(|place, packet| {
            let (replica, replies) = &mut clients[place];
            replica.receive(packet)?;
            replica.drain_events().for_each(drop);
            replies.push_back(replica.send().to_vec());
            let is_due = replies.len() >= REPLIES_UNDER_WAY;
            arrived.push(replies.pop_front_if(|_| is_due));
            Ok(arrived.last().cloned().flatten())
        })?;
    }
    let health = host.world.rules().attribute("health")?;
    for ((client, seen), (replica, _)) in (0..).map(ClientId).zip(&host.sights).zip(&mut clients) {
        replica.receive(host.server.send(&mut host.world, client, usize::MAX)?)?;
        for &entity in seen {
            let own = replica.entity(NetId::of(entity)).context("a fighter never arrived")?;
            check(
                "a replica's health",
                replica.world().attribute(own, health),
                host.world.attribute(entity, health),
            )?;
        }
    }
    Ok((arrived, host.bytes))
}

fn served(load: Load) -> Result<Sample> {
    let (replies, bytes) = rehearse(load)?;
    let (mut host, mut replies) = (Host::new(load)?, replies.into_iter());
    let sample =
        time_frames(WARM_UP, load.frames(), || host.frame(|_, _| Ok(replies.next().flatten())))?;
    check("the bytes sent", host.bytes, bytes)?;
    Ok(sample)
}
