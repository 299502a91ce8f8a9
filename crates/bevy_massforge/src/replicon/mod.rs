//! Server authority over [bevy_replicon]: the server plays, and its clients see, ask and predict.
//!
//! The guide is `docs/bevy-multiplayer.md` in the repository.

mod client;
mod packets;
mod server;

use std::time::Duration;

use bevy_app::{App, Plugin};
use bevy_replicon::prelude::*;
pub use massforge_net::{Rejection, ServerOptions};
pub use server::{Interest, OwnedBy, Team, UseRequest, VetRequests};

use crate::gameplay::Gameplay;
pub use crate::remote::Answered;
use packets::{ClientPacket, ServerPacket};

/// Replicates the gameplay of each combatant that is `Replicated`.
///
/// Add it to the server and to its clients, after `RepliconPlugins` and the
/// [`MassforgePlugin`](crate::MassforgePlugin).
#[derive(Clone, Debug)]
#[must_use]
pub struct MassforgeRepliconPlugin {
    options: ServerOptions,
    interval: Duration,
}

impl Default for MassforgeRepliconPlugin {
    fn default() -> Self {
        Self { options: ServerOptions::default(), interval: Duration::from_millis(50) }
    }
}

impl MassforgeRepliconPlugin {
    /// The server's limits on requests, and the kinds of event that it sends.
    pub fn with_options(mut self, options: ServerOptions) -> Self {
        self.options = options;
        self
    }

    /// The real time between two of the server's packets to a client. The default is 50 ms.
    pub fn with_interval(mut self, interval: Duration) -> Self {
        self.interval = interval;
        self
    }
}

impl Plugin for MassforgeRepliconPlugin {
    fn build(&self, app: &mut App) {
        let world = app.world();
        assert!(
            world.contains_resource::<Gameplay>() && world.contains_resource::<RepliconChannels>(),
            "add `RepliconPlugins` and the `MassforgePlugin` before `MassforgeRepliconPlugin`"
        );
        // bevy_replicon holds a server's message until the entities of its tick are there.
        app.add_server_message::<ServerPacket>(Channel::Unreliable)
            .add_client_message::<ClientPacket>(Channel::Unreliable);
        server::add(app, self.options, self.interval);
        client::add(app);
    }
}
