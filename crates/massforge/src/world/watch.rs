//! A server's side of replication: which entities changed, and their images.

use std::sync::atomic::{AtomicU64, Ordering};

use super::World;
use crate::events::{Event, EventKind, EventKinds};
use crate::handles::Entity;
use crate::ids::AbilityId;
use crate::image::{self, Sight, Word};

/// What became of the watched entities between two calls of [`World::read_watch`].
///
/// ```
#[doc = include_str!("../example.txt")]
/// let mut watch = replication::Watch::new(EventKind::Damaged.into());
/// world.read_watch(&mut watch);
/// world.watch(orc, true);
/// world.perform_batch(&Action::damage(1), &[mage, orc])?;
/// world.read_watch(&mut watch);
/// assert_eq!((watch.changed(), watch.events().len()), (&[orc.index()][..], 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Watch {
    kinds: EventKinds,
    changed: Vec<u32>,
    events: Vec<Event>,
    /// Of its last read. No other read of any world has it.
    token: u64,
}

impl Watch {
    /// One that collects those of these kinds of event that have images.
    pub fn new(kinds: EventKinds) -> Self {
        Self {
            kinds: kinds.iter().filter(|&kind| image::is_portable(kind)).collect(),
            ..Self::default()
        }
    }

    /// The [index](Entity::index) of each watched entity whose image may have changed, once.
    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    /// Oldest first, the events about watched entities, and those about nobody. They have no keys.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}

impl World {
    /// Starts or stops watching whatever entity has this one's index. Call it just after
    /// [`read_watch`](Self::read_watch), with no checkpoint between.
    pub fn watch(&mut self, entity: Entity, is_watched: bool) {
        if (entity.index() as usize) < self.entity_limit() {
            self.state.changes_mut().watched.set(entity.who.row, is_watched);
        }
    }

    /// Fills the watch with what has happened since it was last filled, at a cost that follows that
    /// alone. A world serves one watch at a time, besides its change feed, its listener and its buffer.
    ///
    /// It returns false at the first call, and after a load, a reload or a rollback. Anything may have
    /// changed then, and no entity is watched any more.
    pub fn read_watch(&mut self, watch: &mut Watch) -> bool {
        static TOKENS: AtomicU64 = AtomicU64::new(1);
        let (watched, tap) = (&mut self.state.changes_mut().watched, &mut self.events.tap);
        let is_complete = watch.token != 0 && watch.token == watched.token;
        watch.token = TOKENS.fetch_add(1, Ordering::Relaxed);
        watched.read(&mut watch.changed, watch.token, is_complete);
        watch.events.clear();
        std::mem::swap(&mut watch.events, &mut tap.events);
        // A pulse moves a deadline, and nothing else tells of that.
        (tap.kinds, tap.noticed) =
            (watch.kinds, watch.kinds | EventKind::Pulse | EventKind::ChannelPulse);
        is_complete
    }

    /// Fills `words` with all that one client may know of an entity. `see` says how that client sees
    /// an entity, if it does.
    ///
    /// It returns false, and leaves `words` empty, if the entity is stale or unseen.
    pub fn image(
        &self,
        entity: Entity,
        mut see: impl FnMut(Entity) -> Option<Sight>,
        words: &mut Vec<Word>,
    ) -> bool {
        words.clear();
        let found = self.view().row(entity).and_then(|row| Some((row, see(entity)?)));
        found.map(|(row, own)| image::capture(self.view(), row, own, see, words)).is_some()
    }

    /// The same for an event of the present rules. It returns false if the client may not know of it.
    pub fn event_image(
        &self,
        event: &Event,
        see: impl FnMut(Entity) -> Option<Sight>,
        words: &mut Vec<Word>,
    ) -> bool {
        image::capture_event(self.view(), event, see, words)
    }

    /// Whether the client that owns a caster can tell if a use would be accepted, and what it would cost.
    /// It cannot if that takes dice, a secret, or a function that this world has not been given.
    pub fn is_predictable(&self, ability: AbilityId) -> bool {
        self.rules.0.abilities.follow(ability).is_some_and(|id| self.evaluator().foresees_use(id))
    }
}
