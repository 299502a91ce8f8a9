//! A world behind the lock that refuses re-entry and remembers a panic.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};

use massforge::{Entity, Event, EventKind, HandleMap, Misfit, Rules, World};

use crate::ids::{self, MfId, MfKind};
use crate::pointers::{Count, Mut, Out, OutArray, OutObject, Owned, Ref, Text};
use crate::rules::MfRules;
use crate::status::{Error, MF_ERROR_IN_USE, MfStatus, Result, guard};
use crate::values::{MfEntity, MfKey, key_bits};

/// All the mutable state of one game.
///
/// Any thread may use it. Calls that take it as `const` may run together; a call that would overlap
/// any other fails with `MF_ERROR_IN_USE`.
pub struct MfWorld<'a>(RwLock<Hosted<'a>>);

/// The engine's world, which a listener has on loan from the call that runs it.
pub(crate) enum Held<'a> {
    Own(Box<World>),
    Lent(&'a mut World),
}

impl Deref for Held<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        match self {
            Self::Own(world) => world,
            Self::Lent(world) => world,
        }
    }
}

impl DerefMut for Held<'_> {
    fn deref_mut(&mut self) -> &mut World {
        match self {
            Self::Own(world) => world,
            Self::Lent(world) => world,
        }
    }
}

pub(crate) struct Hosted<'a> {
    pub(crate) world: Held<'a>,
    pub(crate) mailbox: Mailbox,
    pub(crate) shared_rules: SharedRules,
    /// What the last load or restore left out or clipped.
    pub(crate) dropped: Vec<Misfit>,
    /// The new handles of the last load.
    pub(crate) loaded: Option<HandleMap>,
}

impl Hosted<'_> {
    /// Refuses what only the world's owner may do.
    pub(crate) fn require_own(&self, deed: &str) -> Result {
        match self.world {
            Held::Own(_) => Ok(()),
            Held::Lent(_) => Err(Error::new(MF_ERROR_IN_USE, format!("a listener cannot {deed}"))),
        }
    }

    /// Catches up with a world whose state or rules have been replaced.
    pub(crate) fn follow_replacement(&mut self) {
        self.shared_rules.set(self.world.rules());
        self.mailbox.forget_strangers(&self.world);
    }
}

impl<'a> MfWorld<'a> {
    fn new(world: Held<'a>, shared_rules: SharedRules, mailbox: Mailbox) -> Self {
        let hosted = Hosted { world, mailbox, shared_rules, dropped: Vec::new(), loaded: None };
        Self(RwLock::new(hosted))
    }

    /// Runs a listener with a world of its own, which knows the event that it hears.
    pub(crate) fn lend(
        world: &'a mut World,
        rules: &SharedRules,
        event: &Event,
        listener: impl FnOnce(*mut MfWorld),
    ) {
        let lent = Self::new(Held::Lent(world), rules.clone(), Mailbox::holding(event));
        listener((&raw const lent).cast_mut());
        // A panic under the listener stopped at the boundary, but must still poison the world.
        assert!(!lent.0.is_poisoned(), "a call from a listener panicked");
    }

    pub(crate) fn hosted(&self) -> Result<RwLockReadGuard<'_, Hosted<'a>>> {
        Ok(self.0.try_read()?)
    }

    pub(crate) fn hosted_mut(&self) -> Result<RwLockWriteGuard<'_, Hosted<'a>>> {
        Ok(self.0.try_write()?)
    }
}

/// Checks that no call holds a lock, so that what it guards may be freed.
pub(crate) fn unused<T>(lock: &RwLock<T>) -> Result {
    match lock.try_write() {
        Err(error @ TryLockError::WouldBlock) => Err(error.into()),
        _ => Ok(()),
    }
}

impl From<World> for MfWorld<'_> {
    fn from(world: World) -> Self {
        let rules = SharedRules::new(world.rules());
        Self::new(Held::Own(Box::new(world)), rules, Mailbox::default())
    }
}

impl Ref<MfWorld<'_>> {
    pub(crate) fn read_hosted(self, body: impl FnOnce(&Hosted) -> Result) -> MfStatus {
        guard(|| body(&*self.get("world")?.hosted()?))
    }

    pub(crate) fn read(self, body: impl FnOnce(&World) -> Result) -> MfStatus {
        self.read_hosted(|hosted| body(&hosted.world))
    }

    /// A query about an entity, which must exist.
    pub(crate) fn about(
        self,
        entity: MfEntity,
        body: impl FnOnce(&World, Entity) -> Result,
    ) -> MfStatus {
        self.read(|world| body(world, entity.existing(world)?))
    }
}

impl Mut<MfWorld<'_>> {
    pub(crate) fn write_hosted(self, body: impl FnOnce(&mut Hosted) -> Result) -> MfStatus {
        guard(|| body(&mut *self.get("world")?.hosted_mut()?))
    }

    pub(crate) fn write(self, body: impl FnOnce(&mut World) -> Result) -> MfStatus {
        self.write_hosted(|hosted| body(&mut hosted.world))
    }

    /// A change that cannot fail.
    pub(crate) fn change(self, body: impl FnOnce(&mut World)) -> MfStatus {
        self.write(|world| {
            body(world);
            Ok(())
        })
    }
}

/// An empty world at time zero, whose randomness all comes from `seed`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_create(
    rules: Ref<MfRules>,
    seed: u64,
    world: OutObject<MfWorld>,
) -> MfStatus {
    guard(|| world.give("world", || Ok(World::new(&rules.get("rules")?.0, seed).into())))
}

/// Frees a world, even a poisoned one, and calls no callback but an `MfRelease`. Null is allowed.
/// From one of the world's own callbacks it fails with `MF_ERROR_IN_USE`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_destroy(world: Owned<MfWorld>) -> MfStatus {
    guard(|| {
        world.destroy(|world| {
            unused(&world.0)?;
            world.0.read().unwrap_or_else(PoisonError::into_inner).require_own("destroy its world")
        })
    })
}

/// The ID of a tag, label, cue, input or area, whether or not the rules mention it. A new one belongs
/// to this world alone, and is kept until its rules are changed.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_intern(
    world: Mut<MfWorld>,
    kind: MfKind,
    name: Text,
    id: Out<MfId>,
) -> MfStatus {
    world.write(|world| id.answer("id", ids::intern(world, kind, name.read("name")?)?))
}

/// The name behind an ID of any kind. The length counts its NUL.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_name(
    world: Ref<MfWorld>,
    id: MfId,
    text: OutArray<c_char>,
    capacity: Count,
    length: Out<usize>,
) -> MfStatus {
    world.read(|world| text.text(ids::name(world, id)?, capacity, length))
}

/// As `mf_world_intern`, but it gives zero for a name that neither the rules nor the host have used.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_find_name(
    world: Ref<MfWorld>,
    kind: MfKind,
    name: Text,
    id: Out<MfId>,
) -> MfStatus {
    world.read(|world| id.answer("id", ids::find_name(world, kind, name.read("name")?)?))
}

/// The rules that a world has now, as an object of their own to destroy.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_rules(world: Ref<MfWorld>, rules: OutObject<MfRules>) -> MfStatus {
    guard(|| {
        rules.give("rules", || Ok(MfRules(world.get("world")?.hosted()?.world.rules().clone())))
    })
}

/// Starts the generator again, as a new world's. After a rollback, it plays the same moment with other luck.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_reseed(world: Mut<MfWorld>, seed: u64) -> MfStatus {
    world.change(|world| world.reseed(seed))
}

/// An event with the keys of its parties, which the engine forgets soon after they are despawned.
pub(crate) struct Keyed {
    pub(crate) event: Event,
    pub(crate) entity_key: MfKey,
    pub(crate) other_key: MfKey,
}

impl Keyed {
    pub(crate) fn of(event: Event, world: &World) -> Self {
        let key = |party: Option<Entity>| key_bits(party.and_then(|it| world.key_of(it)));
        Self { entity_key: key(event.entity()), other_key: key(event.other()), event }
    }
}

/// The events that have left the engine, but that the host may still ask for.
#[derive(Default)]
pub(crate) struct Mailbox {
    /// What did not fit the host's buffer. The engine is drained again only once this is empty, so
    /// its own limits still bound what a slow reader leaves.
    unread: VecDeque<Keyed>,
    /// The cues of the last drain, in order.
    cues: Vec<Event>,
}

impl Mailbox {
    /// One whose last drain was this event.
    fn holding(event: &Event) -> Self {
        let cue = (event.kind() == EventKind::Cue).then(|| event.clone());
        Self { unread: VecDeque::new(), cues: cue.into_iter().collect() }
    }

    /// Drops the events of a world that another has replaced, as the engine does with its own buffer.
    pub(crate) fn forget_strangers(&mut self, world: &World) {
        self.unread.retain(|it| it.event.entity().is_none_or(|entity| world.issued(entity)));
    }

    /// Hands over the oldest events, at most `room` of them, and says how many.
    pub(crate) fn drain(
        &mut self,
        world: &mut World,
        room: usize,
        mut take: impl FnMut(&Keyed),
    ) -> usize {
        let Self { unread, cues } = self;
        cues.clear();
        let mut deliver = |keyed: Keyed| {
            take(&keyed);
            if keyed.event.kind() == EventKind::Cue {
                cues.push(keyed.event);
            }
        };
        let older = room.min(unread.len());
        unread.drain(..older).for_each(&mut deliver);
        let newer = (room - older).min(world.buffered_events());
        if newer > 0 {
            let mut events = world.peek_events().map(|event| Keyed::of(event, world));
            events.by_ref().take(newer).for_each(deliver);
            unread.extend(events);
            drop(world.drain_events());
        }
        older + newer
    }

    /// How many events the host has yet to take.
    pub(crate) fn left(&self, world: &World) -> usize {
        self.unread.len() + world.buffered_events()
    }

    /// A cue of the last drain.
    pub(crate) fn cue(&self, event_id: u64) -> Option<&Event> {
        let found = self.cues.binary_search_by_key(&event_id, |cue| cue.id().number());
        // IDs start over from a rollback, which can leave one drain out of order.
        (found.ok().map(|index| &self.cues[index]))
            .or_else(|| self.cues.iter().find(|cue| cue.id().number() == event_id))
    }
}

#[derive(Clone)]
pub(crate) struct SharedRules(Arc<RwLock<Rules>>);

impl SharedRules {
    pub(crate) fn new(rules: &Rules) -> Self {
        Self(Arc::new(RwLock::new(rules.clone())))
    }

    pub(crate) fn get(&self) -> Rules {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set(&self, rules: &Rules) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).clone_from(rules);
    }
}
