//! Events on their way from the engine to the host.

use std::collections::VecDeque;

use massforge::{Event, EventKind, World};

/// The events that have left the engine, but that the host may still ask for.
#[derive(Default)]
pub(crate) struct Mailbox {
    /// What did not fit the host's buffer. The engine is drained again only once this is empty, so
    /// `event_capacity` still bounds what a slow reader leaves.
    unread: VecDeque<Event>,
    /// The cues of the last drain, in order.
    cues: Vec<Event>,
}

impl Mailbox {
    /// Drops the events of a world that another has replaced, as the engine does with its own buffer.
    pub(crate) fn forget_strangers(&mut self, world: &World) {
        self.unread.retain(|event| event.entity().is_none_or(|entity| world.issued(entity)));
    }

    /// Hands over the oldest events, at most `room` of them, and says how many.
    pub(crate) fn drain(
        &mut self,
        world: &mut World,
        room: usize,
        mut take: impl FnMut(&Event),
    ) -> usize {
        let Self { unread, cues } = self;
        cues.clear();
        let mut deliver = |event: Event| {
            take(&event);
            if event.kind() == EventKind::Cue {
                cues.push(event);
            }
        };
        let older = room.min(unread.len());
        unread.drain(..older).for_each(&mut deliver);
        let newer = (room - older).min(world.buffered_events());
        if newer > 0 {
            let mut events = world.drain_events();
            events.by_ref().take(newer).for_each(deliver);
            unread.extend(events);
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
