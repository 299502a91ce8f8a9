//! A world behind the lock that refuses re-entry and remembers a panic.

use std::ffi::c_char;
use std::ops::Deref;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};

use massforge::{Command, Entity, HandleMap, Misfit, Rules, World};

use crate::hosted::{Client, Diversion, Particulars, Playback};
use crate::ids::{self, MfId, MfKind};
use crate::pointers::{Count, Mut, Out, OutArray, OutObject, Owned, Ref, Text};
use crate::rules::MfRules;
use crate::status::{Error, MF_ERROR_IN_USE, MfStatus, Result, guard};
use crate::values::MfEntity;

/// All the mutable state of one game.
///
/// Any thread may use it. Calls that take it as `const` may run together; a call that would overlap
/// any other fails with `MF_ERROR_IN_USE`.
pub struct MfWorld<'a>(RwLock<Hosted<'a>>);

/// The engine's world, and who has it.
pub(crate) enum Held<'a> {
    Own(Box<World>),
    /// A listener has it on loan from the call that runs it.
    Lent(&'a mut World),
    /// A callback may only query it.
    Shown(&'a World),
    Replay(Box<Playback>),
    Replica(Box<Client>),
}

impl Deref for Held<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        match self {
            Self::Own(world) => world,
            Self::Lent(world) => world,
            Self::Shown(world) => world,
            Self::Replay(playback) => playback.replay.world(),
            Self::Replica(client) => client.replica.world(),
        }
    }
}

impl Held<'_> {
    pub(crate) fn get_mut(&mut self) -> Result<&mut World> {
        match self {
            Self::Own(world) => Ok(world),
            Self::Lent(world) => Ok(world),
            Self::Replay(playback) => Ok(playback.replay.world_mut()),
            Self::Shown(_) => {
                Err(Error::new(MF_ERROR_IN_USE, "this callback can only query the world"))
            }
            Self::Replica(_) => Err(Error::argument("only its server can change a replica")),
        }
    }
}

pub(crate) struct Hosted<'a> {
    pub(crate) world: Held<'a>,
    pub(crate) particulars: Particulars,
    pub(crate) shared_rules: SharedRules,
    /// What the last load or restore left out or clipped.
    pub(crate) dropped: Vec<Misfit>,
    /// The new handles of the last load.
    pub(crate) loaded: Option<HandleMap>,
    pub(crate) diversion: Option<Diversion>,
    /// The last recording in memory, once it is closed.
    pub(crate) recording: Option<Vec<u8>>,
}

impl Hosted<'_> {
    /// Catches up with a world whose rules may have been replaced.
    pub(crate) fn follow_rules(&mut self) {
        self.shared_rules.set(self.world.rules());
    }
}

impl<'a> MfWorld<'a> {
    fn new(world: Held<'a>, shared_rules: SharedRules, particulars: Particulars) -> Self {
        Self(RwLock::new(Hosted {
            world,
            particulars,
            shared_rules,
            dropped: Vec::new(),
            loaded: None,
            diversion: None,
            recording: None,
        }))
    }

    /// Runs a callback with an `MfWorld` of its own.
    pub(crate) fn lend<T>(
        world: Held<'a>,
        rules: &SharedRules,
        particulars: Particulars,
        callback: impl FnOnce(*mut MfWorld) -> T,
    ) -> T {
        let lent = Self::new(world, rules.clone(), particulars);
        let answer = callback((&raw const lent).cast_mut());
        // A panic under the callback stopped at the boundary, but must still poison the world.
        assert!(!lent.0.is_poisoned(), "a call from a callback panicked");
        answer
    }

    pub(crate) fn hosted(&self) -> Result<RwLockReadGuard<'_, Hosted<'a>>> {
        Ok(self.0.try_read()?)
    }

    pub(crate) fn hosted_mut(&self) -> Result<RwLockWriteGuard<'_, Hosted<'a>>> {
        Ok(self.0.try_write()?)
    }

    pub(crate) fn even_if_poisoned(&self) -> Result<RwLockReadGuard<'_, Hosted<'a>>> {
        match self.0.try_read() {
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            other => Ok(other?),
        }
    }
}

/// Checks that no call holds a lock, so that what it guards may be freed.
pub(crate) fn unused<T>(lock: &RwLock<T>) -> Result {
    match lock.try_write() {
        Err(error @ TryLockError::WouldBlock) => Err(error.into()),
        _ => Ok(()),
    }
}

impl<'a> From<Held<'a>> for MfWorld<'a> {
    fn from(world: Held<'a>) -> Self {
        let rules = SharedRules::new(world.rules());
        Self::new(world, rules, Particulars::default())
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
        self.write_hosted(|hosted| body(hosted.world.get_mut()?))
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
    let create = || Ok(Held::Own(Box::new(World::new(&rules.get("rules")?.0, seed))).into());
    guard(|| world.give("world", create))
}

/// Frees a world, even a poisoned one, and calls no callback but a recording's writer and an `MfRelease`.
/// Null is allowed. From one of the world's own callbacks it fails with `MF_ERROR_IN_USE`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_destroy(world: Owned<MfWorld>) -> MfStatus {
    guard(|| {
        world.destroy(|world| {
            unused(&world.0)?;
            match world.even_if_poisoned()?.world {
                Held::Lent(_) | Held::Shown(_) => {
                    Err(Error::new(MF_ERROR_IN_USE, "a callback cannot destroy its world"))
                }
                _ => Ok(()),
            }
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
    world.command(|_| Ok(Command::Reseed(seed)))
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
