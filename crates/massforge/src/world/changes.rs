//! Telling a host which entities changed, so that it need not look at the others.

use super::World;
use crate::handles::{Entity, WorldId};
use crate::state::{Aspects, Mark};

/// The entities that changed between two calls of [`World::read_changes`].
#[derive(Clone, Debug, Default)]
pub struct ChangeFeed {
    marks: Vec<Mark>,
    reads: u64,
    world: Option<WorldId>,
}

impl ChangeFeed {
    /// How many changes it holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// Whether nothing changed.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// In the order of the changes. An entity may come more than once, or be stale by now.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Aspects)> {
        self.marks.iter().filter_map(|mark| Some((mark.who.in_world(self.world?)?, mark.aspects)))
    }
}

impl World {
    /// Fills the feed with the changes since it was last filled, and keeps those from now on for the
    /// next call. A world serves one feed at a time.
    ///
    /// It returns false if some are missing, so that anything may have changed: at the first call,
    /// after another feed's call or a load, or when they have far outnumbered the entities.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// let mut feed = ChangeFeed::default();
    /// assert!(!world.read_changes(&mut feed));
    /// world.perform(&Action::damage(1).on(orc))?;
    /// assert!(world.read_changes(&mut feed));
    /// assert_eq!(Vec::from_iter(feed.iter()), [(orc, Aspects::ATTRIBUTES)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn read_changes(&mut self, feed: &mut ChangeFeed) -> bool {
        let room = 8 * self.entity_count() + 1024;
        let is_own = feed.world.replace(self.state.world) == Some(self.state.world);
        self.state.changes_mut().read(&mut feed.marks, &mut feed.reads, room) && is_own
    }

    /// Keeps no more changes for [`read_changes`](Self::read_changes).
    pub fn forget_changes(&mut self) {
        self.state.changes_mut().stop();
    }
}
