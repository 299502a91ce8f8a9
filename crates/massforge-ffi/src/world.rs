//! A world behind the lock that refuses re-entry and remembers a panic.

use std::ffi::c_char;
use std::sync::{RwLock, RwLockReadGuard, TryLockError};

use massforge::{Entity, Misfit, World};

use crate::handles::MfEntity;
use crate::ids::{self, MfId, MfKind};
use crate::mailbox::Mailbox;
use crate::pointers::{Count, Mut, Out, OutArray, OutObject, Owned, Ref, Text};
use crate::rules::MfRules;
use crate::scalars::MfNumber;
use crate::shared_rules::SharedRules;
use crate::status::{MfStatus, Result, guard};

/// All the mutable state of one game.
///
/// Any thread may use it. Calls that take it as `const` may run together; a call that would overlap
/// any other fails with `MF_ERROR_IN_USE`.
pub struct MfWorld(RwLock<Hosted>);

pub(crate) struct Hosted {
    pub(crate) world: World,
    pub(crate) mailbox: Mailbox,
    pub(crate) shared_rules: SharedRules,
    /// What the last load or restore left out.
    pub(crate) dropped: Vec<Misfit>,
}

impl Hosted {
    /// Catches up with a world whose state or rules have been replaced.
    pub(crate) fn follow_replacement(&mut self) {
        self.shared_rules.set(self.world.rules());
        self.mailbox.forget_strangers(&self.world);
    }
}

impl MfWorld {
    pub(crate) fn hosted(&self) -> Result<RwLockReadGuard<'_, Hosted>> {
        Ok(self.0.try_read()?)
    }
}

/// Checks that no call holds a lock, so that what it guards may be freed.
pub(crate) fn unused<T>(lock: &RwLock<T>) -> Result {
    match lock.try_write() {
        Err(error @ TryLockError::WouldBlock) => Err(error.into()),
        _ => Ok(()),
    }
}

impl From<World> for MfWorld {
    fn from(world: World) -> Self {
        let shared_rules = SharedRules::new(world.rules());
        Self(RwLock::new(Hosted {
            world,
            mailbox: Mailbox::default(),
            shared_rules,
            dropped: Vec::new(),
        }))
    }
}

impl Ref<MfWorld> {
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

impl Mut<MfWorld> {
    pub(crate) fn write_hosted(self, body: impl FnOnce(&mut Hosted) -> Result) -> MfStatus {
        guard(|| body(&mut *self.get("world")?.0.try_write()?))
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

/// Frees a world, even a poisoned one, and calls no callback. Null is allowed. From one of the
/// world's own callbacks it fails with `MF_ERROR_IN_USE`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_destroy(world: Owned<MfWorld>) -> MfStatus {
    guard(|| world.destroy(|world| unused(&world.0)))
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

/// Compiles a formula and gives its value now, changing no gameplay state. `actor` is its owner and
/// source, and its target too if that is nobody.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_evaluate(
    world: Mut<MfWorld>,
    formula: Text,
    actor: MfEntity,
    target: MfEntity,
    value: Out<MfNumber>,
) -> MfStatus {
    world.write(|world| {
        let formula = world.compile_formula(formula.read("formula")?, &mut ())?;
        let result = world.evaluate(&formula, actor.optional()?, target.optional()?)?;
        value.answer("value", result.millionths())
    })
}
