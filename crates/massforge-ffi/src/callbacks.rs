//! What the host answers for the world: areas, liveness, and functions and actions of its own.
//!
//! Callbacks are declared as able to unwind. One that does breaks the header's rule, but then ends in
//! a poisoned world or an abort, and not in undefined behaviour.

use std::ffi::c_void;

use massforge::{Number, World};

use crate::call::{Access, MfCall};
use crate::handles::{MfEntity, key_bits};
use crate::ids::{Identified, MfId, MfValue};
use crate::pointers::{Mut, Text};
use crate::scalars::{MfBool, MfKey, MfNumber};
use crate::shared_rules::SharedRules;
use crate::status::{Error, MF_ERROR_NULL, MfStatus, Result};
use crate::world::MfWorld;

/// Lists an area with `mf_call_add_members` or `mf_call_add_keys`. The order must be the same on
/// every machine for the world to be.
pub type MfAreaCallback =
    Option<unsafe extern "C-unwind" fn(user: UserData, call: *mut MfCall, area: MfId)>;

/// Says whether the host still has an entity.
pub type MfProbeCallback =
    Option<unsafe extern "C-unwind" fn(user: UserData, entity: MfEntity, key: MfKey) -> MfBool>;

/// Gives the value of a formula function. Queries call it too, so it must have no side effect.
pub type MfFunctionCallback = Option<
    unsafe extern "C-unwind" fn(
        user: UserData,
        call: *const MfCall,
        arguments: *const MfNumber,
        count: usize,
    ) -> MfNumber,
>;

/// Carries out a host action, with `mf_call_perform` if it changes the world.
pub type MfActionCallback = Option<
    unsafe extern "C-unwind" fn(
        user: UserData,
        call: *mut MfCall,
        inputs: *const MfValue,
        count: usize,
    ),
>;

/// The `void *` that a callback is given back.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

// SAFETY: it is never read here, only passed to a callback on the thread that the host called from.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}

impl Mut<MfWorld> {
    fn hook(self, body: impl FnOnce(&mut World, SharedRules) -> Result) -> MfStatus {
        self.write_hosted(|hosted| body(&mut hosted.world, hosted.shared_rules.clone()))
    }
}

fn required<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| Error::new(MF_ERROR_NULL, "`callback` is null"))
}

/// Answers `on = "area:NAME"`. With a null callback, areas are empty and raise a warning.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_areas(
    world: Mut<MfWorld>,
    callback: MfAreaCallback,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        match callback {
            None => world.clear_areas(),
            Some(callback) => world.set_areas(move |context, area, members| {
                MfCall::lend(&rules, Access::Area(*context, members), |call| {
                    // SAFETY: the host promises a callback of this type for as long as the world has it.
                    unsafe { callback(user, call, area.id()) }
                });
            }),
        }
        Ok(())
    })
}

/// For a host that destroys entities without telling the world. Each advance, tick or flush first asks
/// about the owner of every instance and cast, and despawns those that are gone. Null removes it.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_liveness_probe(
    world: Mut<MfWorld>,
    callback: MfProbeCallback,
    user: UserData,
) -> MfStatus {
    world.change(|world| {
        let Some(callback) = callback else { return world.clear_liveness_probe() };
        world.set_liveness_probe(move |entity, key| {
            // SAFETY: the host promises a callback of this type for as long as the world has it.
            unsafe { callback(user, entity.into(), key_bits(key)) != 0 }
        });
    })
}

/// Supplies a formula function that the rules declare under `[host]`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_define_function(
    world: Mut<MfWorld>,
    name: Text,
    callback: MfFunctionCallback,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        let callback = required(callback)?;
        Ok(world.define_function(name.read("name")?, move |context, arguments| {
            let arguments: Vec<_> = arguments.iter().map(|number| number.millionths()).collect();
            Number::from_millionths(MfCall::lend(&rules, Access::Function(*context), |call| {
                // SAFETY: the host promises a callback of this type, and the array outlives the call.
                unsafe { callback(user, call, arguments.as_ptr(), arguments.len()) }
            }))
        })?)
    })
}

/// Supplies an action that the rules declare under `[host]` and run with `call`.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_define_action(
    world: Mut<MfWorld>,
    name: Text,
    callback: MfActionCallback,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        let callback = required(callback)?;
        Ok(world.define_action(name.read("name")?, move |context| {
            let inputs: Vec<_> = context.inputs().iter().map(MfValue::of).collect();
            MfCall::lend(&rules, Access::Action(context), |call| {
                // SAFETY: the host promises a callback of this type, and the array outlives the call.
                unsafe { callback(user, call, inputs.as_ptr(), inputs.len()) }
            });
        })?)
    })
}
