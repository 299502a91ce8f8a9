//! What an `MfWorld` keeps for its host, besides the engine's world.

use std::collections::VecDeque;

use massforge::{Ending, Event, EventKind, Refusal, Replay, SavedCommand};
use massforge_net::{Replica, ReplicaEvent};

use crate::status::Result;

/// Where commands go in place of being executed.
pub(crate) type Diversion = Box<dyn Fn(&SavedCommand) -> bool + Send + Sync>;

/// A replay, and how its recording ends.
pub(crate) struct Playback {
    pub(crate) replay: Replay,
    pub(crate) ending: Ending,
}

/// A replica, and the events that did not fit the host's buffer.
pub(crate) struct Client {
    pub(crate) replica: Replica,
    pub(crate) unread: VecDeque<ReplicaEvent>,
}

/// The events of the last drain that have any.
#[derive(Default)]
pub(crate) struct Particulars {
    /// In the order of their IDs.
    events: Vec<Event>,
    /// No ID of that drain is less.
    first: u64,
    /// Each is less than this.
    end: u64,
}

/// Is shown each event of a drain.
pub(crate) struct Keeper<'a>(&'a mut Particulars);

fn id_of(event: &Event) -> u64 {
    event.id().number()
}

pub(crate) fn has_inputs(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Cue | EventKind::Launched)
}

impl Keeper<'_> {
    #[inline(always)]
    pub(crate) fn keep(&mut self, event: &Event) {
        let Particulars { events, first, end } = self.0;
        (*first, *end) = (id_of(event).min(*first), (id_of(event) + 1).max(*end));
        if has_inputs(event) || !event.labels().is_empty() || event.place().is_some() {
            events.push(event.clone());
        }
    }
}

impl Drop for Keeper<'_> {
    fn drop(&mut self) {
        // IDs start over from a rollback, which can leave one drain out of order.
        if !self.0.events.is_sorted_by_key(id_of) {
            self.0.events.sort_by_key(id_of);
        }
    }
}

impl Particulars {
    /// As if this event were the last drain.
    pub(crate) fn of(event: &Event) -> Self {
        let mut only = Self::default();
        only.restart().keep(event);
        only
    }

    pub(crate) fn restart(&mut self) -> Keeper<'_> {
        self.events.clear();
        (self.first, self.end) = (u64::MAX, 0);
        Keeper(self)
    }

    /// An event of the last drain, if it has any.
    pub(crate) fn find(&self, id: u64) -> Result<Option<&Event>> {
        if !(self.first..self.end).contains(&id) {
            return Err(Refusal::Stale.into());
        }
        Ok(self.events.binary_search_by_key(&id, id_of).ok().map(|index| &self.events[index]))
    }
}
