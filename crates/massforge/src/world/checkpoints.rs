//! Exact copies and the state hash, for rollback netcode.

use std::fmt;
use std::sync::Arc;

use super::World;
use super::gate::Open;
use crate::rules::Rules;
use crate::save::{Bookmark, Recorder, SaveError, StateHash};
use crate::state::State;
use crate::store::Flat;
use crate::symbols::Symbols;
use crate::time::Time;

/// An exact copy of a world's state in memory, with its handles, free lists, counters and queues.
///
/// It has no callbacks and no events, and cannot be written to a file.
#[derive(Clone)]
pub struct Checkpoint {
    rules: Rules,
    state: Box<State>,
    /// Where a replay can take the same one, if the world was being recorded.
    bookmark: Option<Bookmark>,
}

impl Checkpoint {
    /// The game time at which it was taken.
    pub fn time(&self) -> Time {
        self.state.clock.now
    }

    /// The bytes that taking or restoring it copies.
    pub fn size(&self) -> usize {
        self.state.size()
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint")
            .field("time", &self.time())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}

impl World {
    /// The hash of the gameplay state as of now.
    pub fn state_hash(&self) -> StateHash {
        StateHash::of(self.view())
    }

    /// Takes a new checkpoint.
    ///
    /// # Errors
    /// [`SaveError::Listening`] from inside the listener.
    pub fn checkpoint(&self) -> Result<Checkpoint, SaveError> {
        self.check_idle()?;
        let bookmark = self.recorder().map(Recorder::bookmark);
        Ok(Checkpoint { rules: self.rules.clone(), state: Box::new(self.state.clone()), bookmark })
    }

    /// Takes a checkpoint over an earlier one. It allocates only if the state has outgrown that.
    ///
    /// # Errors
    /// [`SaveError::Listening`] from inside the listener.
    pub fn checkpoint_into(&self, checkpoint: &mut Checkpoint) -> Result<(), SaveError> {
        self.check_idle()?;
        checkpoint.rules.clone_from(&self.rules);
        checkpoint.state.copy_from(&self.state);
        checkpoint.bookmark = self.recorder().map(Recorder::bookmark);
        Ok(())
    }

    /// Becomes exactly the world that the checkpoint was taken of, rules and handles included.
    ///
    /// Handles made since will be given out again, so forget them. Callbacks, event counts and
    /// buffered events stay, unless the checkpoint is of another world, when the buffer is emptied.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let (checkpoint, hash) = (world.checkpoint()?, world.state_hash());
    /// world.perform(&Action::damage(1).on(orc))?;
    /// assert_eq!(Vec::from_iter(world.state_hash().differences(&hash)), [HashSection::Attributes]);
    /// world.rollback(&checkpoint)?;
    /// assert_eq!(world.state_hash().value(), hash.value());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`SaveError::Listening`] from inside the listener, and [`SaveError::IdClash`] across a reload.
    pub fn rollback(&mut self, checkpoint: &Checkpoint) -> Result<(), SaveError> {
        self.check_idle()?;
        let symbols = self.names_after_rollback(checkpoint)?;
        self.overwrite(checkpoint.bookmark, |world| world.become_again(checkpoint, symbols));
        Ok(())
    }

    /// Keeps the IDs and names that the host has got since the checkpoint good.
    fn names_after_rollback(&self, checkpoint: &Checkpoint) -> Result<Arc<Symbols>, SaveError> {
        let (own, earlier) = (&self.state.symbols, &checkpoint.state.symbols);
        let same_rules = self.rules.is_same(&checkpoint.rules);
        if same_rules && (Arc::ptr_eq(own, earlier) || own.extends(earlier)) {
            return Ok(Arc::clone(own));
        }
        if self.state.world != checkpoint.state.world {
            return Ok(Arc::clone(earlier));
        }
        checkpoint.rules.0.succeed(&self.rules.0)?;
        Ok(earlier.with_those_of(own)?)
    }
}

impl Open<'_> {
    fn become_again(&mut self, checkpoint: &Checkpoint, symbols: Arc<Symbols>) {
        if self.state.world != checkpoint.state.world {
            self.forget_former_world();
        }
        if !self.rules.is_same(&checkpoint.rules) {
            self.change_rules(&checkpoint.rules);
        }
        self.state_mut().copy_from(&checkpoint.state);
        self.state_mut().symbols = symbols;
        self.drop_idle_observers();
    }
}
