//! The commonest due work, specialised: one pulse that deals damage to an entity on which nothing
//! else depends. It gives the same state and events as the general path, which takes all the rest.

use super::Run;
use crate::schedule::Entry;
use crate::state::InstanceSlot;

impl Run<'_> {
    /// Runs the leading entries that are plain, and returns how many those were.
    pub(crate) fn plain_pulses(&mut self, _due: &[Entry<InstanceSlot>]) -> usize {
        0
    }
}
