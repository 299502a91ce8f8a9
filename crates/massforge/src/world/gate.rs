//! The one way to change a world.
//!
//! The rest of [`World`] can read the state, but only an [`Open`] world can write it. To get one, a
//! method must say which [`Command`] it is, or have the whole world that it leaves recorded. So a
//! method that a recording would miss does not compile.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::World;
use super::session::Replied;
use crate::action::Use;
use crate::coordinator::{Driver, PassState};
use crate::gameplay::Run;
use crate::outcome::Refusal;
use crate::rules::Definitions;
use crate::save::{Bookmark, Command, Using};
use crate::state::{Changes, State};
use crate::symbols::Symbols;
use crate::time::Time;

/// A state that lends itself out only to be read, but for the parts that gameplay cannot see.
pub(super) struct Guarded(State);

impl Guarded {
    pub(super) fn new(state: State) -> Self {
        Self(state)
    }

    pub(super) fn symbols_mut(&mut self) -> &mut Arc<Symbols> {
        &mut self.0.symbols
    }

    #[inline]
    pub(super) fn changes_mut(&mut self) -> &mut Changes {
        &mut self.0.changes
    }
}

impl Deref for Guarded {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        &self.0
    }
}

/// A world in the middle of a command.
pub(super) struct Open<'w>(&'w mut World);

/// A command that has been announced, and has yet to run.
#[must_use]
pub(super) struct Entrance<'w> {
    world: &'w mut World,
    /// A recording or a replay waits to hear how it ends.
    is_followed: bool,
}

impl World {
    /// Announces a command. It is built only if the world is being recorded.
    #[inline(always)]
    pub(super) fn enter(&mut self, command: impl FnOnce() -> Command) -> Entrance<'_> {
        let is_followed = self.session.is_some() && self.begin_command(command);
        Entrance { world: self, is_followed }
    }

    /// Announces a use, which is most of a fight, and has a shorter way into a recording.
    #[inline(always)]
    pub(super) fn enter_use(&mut self, method: Using, usage: &Use) -> Entrance<'_> {
        let is_followed = self.session.is_some() && self.begin_use(method, usage);
        Entrance { world: self, is_followed }
    }

    /// Changes the world in a way that no command describes, from outside the listener. A recording
    /// saves the result whole, unless it holds the bookmark that this goes back to.
    pub(super) fn overwrite<T>(
        &mut self,
        back_to: Option<Bookmark>,
        body: impl FnOnce(&mut Open) -> T,
    ) -> T {
        let former = self.begin_overwrite();
        let result = body(&mut Open(self));
        if let Some(former) = former {
            self.end_overwrite(&former, back_to);
        }
        result
    }

    /// Opens one of a mirror's worlds. No host can record those, since none can borrow them to change.
    pub(super) fn unrecorded(&mut self) -> Open<'_> {
        debug_assert!(self.session.is_none());
        Open(self)
    }

    /// Reads the world with its clock set on, and sets that back.
    #[inline]
    pub(super) fn read_at<T>(&mut self, time: Time, read: impl FnOnce(&Self) -> T) -> T {
        let now = std::mem::replace(&mut self.state.0.clock.now, time);
        let result = read(self);
        self.state.0.clock.now = now;
        result
    }
}

impl Entrance<'_> {
    #[inline(always)]
    pub(super) fn run<T: Replied>(mut self, body: impl FnOnce(&mut Open) -> T) -> T {
        let result = body(&mut Open(self.world));
        if std::mem::take(&mut self.is_followed) {
            self.world.end_command(&result);
        }
        result
    }
}

/// Only a panic drops one that is still followed.
impl Drop for Entrance<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_followed {
            self.world.abandon_command();
        }
    }
}

impl Open<'_> {
    #[inline(always)]
    pub(super) fn state_mut(&mut self) -> &mut State {
        &mut self.0.state.0
    }

    pub(super) fn rules_and_state(&mut self) -> (&Definitions, &mut State) {
        (&self.0.rules.0, &mut self.0.state.0)
    }

    /// Runs a direct call as one cause.
    #[inline]
    pub(super) fn call<T>(
        &mut self,
        body: impl FnOnce(&mut Run) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        if self.is_backed_up() {
            return Err(Refusal::Undrained);
        }
        self.continue_call(body)
    }

    /// Runs one more cause of a call that has been let in.
    #[inline]
    pub(super) fn continue_call<T>(
        &mut self,
        body: impl FnOnce(&mut Run) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.cause(|run| run.admit_call().and_then(|()| body(run)))
    }
}

impl Deref for Open<'_> {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        self.0
    }
}

impl DerefMut for Open<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut World {
        self.0
    }
}

impl Driver for Open<'_> {
    #[inline]
    fn run(&mut self) -> Run<'_> {
        let World { rules, state, events, callbacks, scratch, .. } = self.0;
        Run { rules: &rules.0, state: &mut state.0, events, callbacks, scratch }
    }

    #[inline]
    fn pass_state(&mut self) -> &mut PassState {
        &mut self.0.pass_state
    }

    #[inline]
    fn deliver(&mut self) {
        if !self.events.unheard.is_empty() && !self.is_listening() {
            self.tell_audience();
        }
    }
}
