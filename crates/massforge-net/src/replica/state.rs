//! All that a client keeps, and what the game can ask of it.

use std::collections::{BTreeMap, VecDeque};

use massforge::replication::{Alias, Intent, Mirror, Word};
use massforge::{
    Context, Entity, Event, HostKey, NameError, Number, Rules, Time, Visibility, World,
};
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::slots::Slot;
use crate::error::Rejection;
use crate::ids::{NetId, RequestId};
use crate::wire::{self, Ask, BitWriter, KnownShapes, Reply, Sender};

/// Something that a [`Replica`] has learnt or predicted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "nearly all are gameplay events")]
pub enum ReplicaEvent {
    /// An entity came into sight. Read its state now: what it has already raises no event.
    Entered {
        /// Its handle in the replica's world.
        entity: Entity,
    },
    /// An entity went out of sight, or was despawned. If it comes back, it has a new handle.
    Left {
        /// Its handle, which is stale.
        entity: Entity,
    },
    /// An event of the replica's world. Each comes at most once: one that was predicted does not come
    /// again from the server.
    Gameplay {
        /// What happened. A party that is out of sight is nobody.
        event: Event,
        /// Whether the client's own request raised it, before the server had that. The handles of
        /// instances and uses in it then hold only until the answer.
        predicted: bool,
    },
    /// The server carried out a request.
    Confirmed {
        /// Which.
        request: RequestId,
    },
    /// The server did not carry out a request, and what was predicted of it has been rolled back.
    Rejected {
        /// Which.
        request: RequestId,
        /// Why.
        reason: Rejection,
    },
    /// The replica took up the rules that it was [given](Replica::reload_rules). Every entity has left,
    /// and is about to enter again.
    Reloaded,
}

/// How the server knows an entity.
#[derive(Clone, Copy, Debug)]
pub(super) struct Identity {
    pub(super) id: NetId,
    pub(super) key: Option<HostKey>,
}

/// A request whose outcome the entity's image may not show yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    pub(super) number: u64,
    pub(super) ask: Ask,
    /// What is predicted of it, if anything is.
    pub(super) intent: Option<Intent>,
    /// When it is taken to run.
    pub(super) time: Time,
}

/// An event that was predicted, and that the server is expected to send too.
#[derive(Debug)]
pub(super) struct Foretold {
    pub(super) request: u64,
    /// The IDs and the entity of its image.
    pub(super) likeness: Vec<Word>,
    /// In real time.
    pub(super) since: Time,
}

/// A client's copy of the entities that it sees. Make a new one for each connection.
///
/// See the [crate](crate) for an example.
#[derive(Debug)]
pub struct Replica {
    pub(super) mirror: Mirror,
    pub(super) next_rules: Option<Rules>,
    pub(super) clock: Clock,
    pub(super) events: Vec<ReplicaEvent>,

    pub(super) epoch: u32,
    /// As in a [`Reply`].
    pub(super) latest: u64,
    pub(super) taken: u64,
    replies: u64,
    packet: Vec<u8>,
    pub(super) shapes: KnownShapes,

    pub(super) slots: Vec<Slot>,
    pub(super) entities: FxHashMap<NetId, Entity>,
    /// Of those that are shown, and those in `departed`.
    pub(super) identities: FxHashMap<Entity, Identity>,
    /// Oldest first, each with the real time at which it left.
    pub(super) departed: VecDeque<(Time, Entity)>,
    pub(super) owned: usize,

    /// The number of the server's next event to raise, and those that have come before their turns.
    pub(super) next_event: u64,
    pub(super) early_events: BTreeMap<u64, Vec<Word>>,

    /// How many requests have had their answers.
    pub(super) answered: u64,
    pub(super) unanswered: VecDeque<Pending>,
    /// Those that were carried out, until an image shows that.
    pub(super) confirmed: Vec<Pending>,
    pub(super) foretold: VecDeque<Foretold>,
    /// By index, the owned entities that have been asked for something, which run ahead of their
    /// images from then on. Each has the time at which it must be predicted again.
    pub(super) played: BTreeMap<u32, Option<Time>>,
}

impl Replica {
    /// One that has heard nothing yet. Its rules must be the same as the server's.
    pub fn new(rules: &Rules) -> Self {
        Self {
            mirror: Mirror::new(rules),
            next_rules: None,
            clock: Clock::default(),
            events: Vec::new(),
            epoch: 0,
            latest: 0,
            taken: 0,
            replies: 0,
            packet: Vec::new(),
            shapes: KnownShapes::default(),
            slots: Vec::new(),
            entities: FxHashMap::default(),
            identities: FxHashMap::default(),
            departed: VecDeque::new(),
            owned: 0,
            next_event: 0,
            early_events: BTreeMap::new(),
            answered: 0,
            unanswered: VecDeque::new(),
            confirmed: Vec::new(),
            foretold: VecDeque::new(),
            played: BTreeMap::new(),
        }
    }

    /// The entities in sight, for all the usual queries. Its handles are its own, and its host keys are
    /// the server's. An attribute that is kept from this client reads as its default.
    ///
    /// Its time is the server's, as estimated. For a client that owns an entity it is the time at which
    /// a request that is made now will run.
    pub fn world(&self) -> &World {
        self.mirror.world()
    }

    /// Reads the world with its timers and regeneration as at another time, such as the
    /// [server's](Self::server_time).
    pub fn read_at<T>(&mut self, time: Time, read: impl FnOnce(&Self) -> T) -> T {
        self.mirror.set_time(time);
        let result = read(self);
        self.mirror.set_time(self.clock.shown);
        result
    }

    /// The entity that the server knows by this ID, if it is in sight.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// The server's ID for an entity. So that events can tell whom they were about, it is known for five
    /// seconds after the entity has left.
    pub fn net_id(&self, entity: Entity) -> Option<NetId> {
        self.identities.get(&entity).map(|identity| identity.id)
    }

    /// The same for its host key.
    pub fn key_of(&self, entity: Entity) -> Option<HostKey> {
        self.identities.get(&entity)?.key
    }

    /// The narrowest circle around an entity that this client is in. It is sent what the rules make at
    /// least that visible. `None` for a stale handle.
    pub fn audience(&self, entity: Entity) -> Option<Visibility> {
        self.mirror.audience(entity)
    }

    /// Whether this client owns the entity.
    pub fn owns(&self, entity: Entity) -> bool {
        self.audience(entity) == Some(Visibility::Owner)
    }

    /// What the server's clock reads now, as estimated.
    pub fn server_time(&self) -> Time {
        self.clock.server_time()
    }

    /// The mean real time there and back, once the server has answered.
    pub fn round_trip(&self) -> Option<Time> {
        self.clock.round_trip
    }

    /// Takes the events so far, oldest first.
    pub fn drain_events(&mut self) -> impl Iterator<Item = ReplicaEvent> {
        self.events.drain(..)
    }

    /// Gives the rules that the server has reloaded, or is about to. The replica takes them up with the
    /// first packet that was made for them, and raises [`ReplicaEvent::Reloaded`].
    pub fn reload_rules(&mut self, rules: &Rules) {
        self.next_rules = Some(rules.clone());
    }

    /// Supplies a formula function that the rules declare under `[host]`, so that what calls it can be predicted.
    ///
    /// # Errors
    /// If the rules do not declare it.
    pub fn define_function(
        &mut self,
        name: &str,
        function: impl Fn(&Context<'_>, &[Number]) -> Number + Send + Sync + 'static,
    ) -> Result<(), NameError> {
        self.mirror.define_function(name, function)
    }

    /// Makes the next packet for the server, of under 1,200 bytes, for an unreliable channel. It has the
    /// acknowledgements, and every request that has had no answer.
    ///
    /// Call it each frame, or at least as often as the server sends.
    pub fn send(&mut self) -> &[u8] {
        self.replies += 1;
        self.clock.note_reply(self.replies);
        let Self { replies: number, latest, taken, answered, .. } = *self;
        let (asks, mut out) =
            (self.unanswered.iter().map(|it| it.ask).collect(), BitWriter::default());
        Reply { number, latest, taken, answered, asks }.write(&mut out);
        wire::seal(Sender::Client, self.mirror.world().rules().digest(), &out, &mut self.packet);
        &self.packet
    }

    pub(super) fn alias(&self, index: u32) -> Alias {
        Alias { index, serial: self.slots[index as usize].serial }
    }

    /// Passes on what the mirror has raised.
    pub(super) fn announce(&mut self, predicted: bool) {
        let raised = self.mirror.drain_events();
        self.events.extend(raised.map(|event| ReplicaEvent::Gameplay { event, predicted }));
    }
}
