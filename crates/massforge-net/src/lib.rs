//! Replication and prediction for [`massforge`]: bytes in, bytes out, over any transport.
//!
//! A [`Server`] sends each client what has changed among the entities that it sees. A client's
//! [`Replica`] answers the usual queries, raises events, and predicts the uses that its player asks
//! for. Packets may be lost, repeated, late or out of order.
//!
//! ```
//! use massforge::{Rules, Time, World};
//! use massforge_net::{ClientId, NetId, Replica, Server};
//!
//! let rules = Rules::from_toml(r#"
//!     attributes.mana = { default = 100, visibility = "owner" }
//!     abilities.blink = { open_to_clients = true, cost = { mana = 30 }, cooldown = "2s" }
//!     templates.mage.abilities = ["blink"]
//! "#)?;
//! let (blink, mana) = (rules.ability("blink")?, rules.attribute("mana")?);
//!
//! let (mut world, mut server, alice) = (World::new(&rules, 7), Server::default(), ClientId(1));
//! let mage = world.spawn(rules.template("mage")?)?;
//! server.connect(alice)?;
//! server.set_owner(&mut world, mage, Some(alice))?;
//!
//! let mut replica = Replica::new(&rules);
//! replica.receive(server.send(&mut world, alice, 1200)?)?;
//! let own = replica.entity(NetId::of(mage)).expect("it has come");
//! replica.use_ability(blink, own, None)?;
//! assert_eq!(replica.world().attribute(own, mana), Some(70.into()));
//!
//! server.receive(alice, replica.send())?;
//! server.update(&mut world, Time::frame(60));
//! assert_eq!(world.attribute(mage, mana), Some(70.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The other examples start from where this one has just sent its first packet, with an `orc` out of sight.

#![forbid(unsafe_code)]

mod error;
mod ids;
mod replica;
mod server;
mod wire;

pub use error::{PacketError, Rejection, ServerError};
pub use ids::{ClientId, NetId, RequestId, TeamId};
pub use replica::{Replica, ReplicaEvent};
pub use server::{MAX_INTEREST, MIN_BUDGET, Request, Server, ServerOptions};

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Server, Replica)>();
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/networking.md")]
struct Guide;
