//! Hearing events as they happen: the world's listener, and the observers of a use.

use massforge::Event;

use crate::callbacks::required;
use crate::events::{MfEvent, MfEventKinds, chosen};
use crate::hosted::Particulars;
use crate::pointers::Mut;
use crate::pointers::UserData;
use crate::status::MfStatus;
use crate::values::MfLifecycle;
use crate::world::{Held, MfWorld};

/// Hears an event, and may query and change the world through `world`. That pointer is not the one that
/// the host made, which is in use. It and `event` are valid until the callback returns.
pub type MfListener =
    Option<unsafe extern "C-unwind" fn(user: UserData, world: *mut MfWorld, event: *const MfEvent)>;

/// Sees an event of one use. It cannot call the world.
pub type MfObserver = Option<unsafe extern "C-unwind" fn(user: UserData, event: *const MfEvent)>;

/// Is told, once, that the library has finished with `user`. It cannot call the world.
pub type MfRelease = Option<unsafe extern "C" fn(user: UserData)>;

/// A `user` pointer that is released when the library drops it.
pub(crate) struct Loan {
    user: UserData,
    release: MfRelease,
}

impl Loan {
    pub(crate) fn new(user: UserData, release: MfRelease) -> Self {
        Self { user, release }
    }

    pub(crate) fn user(&self) -> UserData {
        self.user
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the host promises a callback of this type until it has been called.
            unsafe { release(self.user) }
        }
    }
}

/// Sets the one listener, which hears these kinds of event after each direct call, request, pulse,
/// expiry or cast boundary. A null callback removes it.
///
/// It sees complete state. The events that it causes reach it after it returns, and time that it
/// passes is banked. It cannot save, load or roll back. Draining is faster in a crowd.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_set_listener(
    world: Mut<MfWorld>,
    kinds: MfEventKinds,
    callback: MfListener,
    user: UserData,
) -> MfStatus {
    world.hook(|world, rules| {
        match callback {
            None => world.clear_listener(),
            Some(callback) => world.set_listener(chosen(kinds), move |world, event| {
                let flat = MfEvent::of(event);
                MfWorld::lend(Held::Lent(world), &rules, Particulars::of(event), |lent| {
                    // SAFETY: the host promises a callback of this type for as long as the world has it.
                    unsafe { callback(user, lent, &flat) }
                });
            }),
        }
        Ok(())
    })
}

/// Shows the remaining events of one cast or channel to a callback.
///
/// `release`, which may be null, is called exactly once: after the last event, when a load, a rollback or
/// `mf_world_destroy` discards the use, or at once if this call fails.
#[unsafe(no_mangle)]
pub extern "C" fn mf_world_observe(
    world: Mut<MfWorld>,
    lifecycle: MfLifecycle,
    callback: MfObserver,
    release: MfRelease,
    user: UserData,
) -> MfStatus {
    let loan = Loan::new(user, release);
    world.write(|world| {
        let (callback, lifecycle) = (required(callback)?, lifecycle.get()?);
        Ok(world.observe(lifecycle, move |event: &Event| {
            let flat = MfEvent::of(event);
            // SAFETY: the host promises a callback of this type until it is released.
            unsafe { callback(loan.user(), &flat) }
        })?)
    })
}
