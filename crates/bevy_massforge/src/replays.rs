//! Telling the events that a rollback has raised again from those that are new.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use massforge::{Event, FieldValue, Time};

/// A checkpoint's place among the events. They are remembered only while one exists.
#[derive(Debug)]
pub(crate) struct Bookmark {
    position: usize,
    time: Time,
}

/// What makes two events the same one, though a correction has changed its amounts or its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    time: Time,
    hash: u64,
}

impl Identity {
    fn of(event: &Event) -> Self {
        let mut hasher = DefaultHasher::new();
        (event.kind(), event.entity(), event.other(), event.origin()).hash(&mut hasher);
        event.detail().for_each_field(|_, value| match value {
            FieldValue::Ability(id) => id.hash(&mut hasher),
            FieldValue::Attribute(id) => id.hash(&mut hasher),
            FieldValue::Cue(id) => id.hash(&mut hasher),
            FieldValue::CustomEvent(id) => id.hash(&mut hasher),
            FieldValue::Effect(id) => id.hash(&mut hasher),
            FieldValue::Tag(id) => id.hash(&mut hasher),
            _ => {}
        });
        Self { time: event.time(), hash: hasher.finish() }
    }
}

#[derive(Default)]
pub(crate) struct Replays {
    bookmarks: Vec<Weak<Bookmark>>,
    /// The events of the present timeline, from the oldest bookmark on.
    played: VecDeque<Identity>,
    /// How many came before those.
    forgotten: usize,
    /// How many of each have been shown, rolled back, and not raised again yet.
    undone: HashMap<Identity, u32>,
    /// The earliest time that could still be played again when they were last swept.
    horizon: Time,
}

impl Replays {
    pub(crate) fn bookmark(&mut self, time: Time) -> Arc<Bookmark> {
        let bookmark = Arc::new(Bookmark { position: self.forgotten + self.played.len(), time });
        self.bookmarks.push(Arc::downgrade(&bookmark));
        bookmark
    }

    pub(crate) fn rewind(&mut self, bookmark: &Bookmark) {
        let kept = bookmark.position.saturating_sub(self.forgotten).min(self.played.len());
        for identity in self.played.drain(kept..) {
            *self.undone.entry(identity).or_default() += 1;
        }
    }

    /// Whether any event can be a replay, now or later.
    pub(crate) fn is_needed(&self) -> bool {
        !self.bookmarks.is_empty() || !self.undone.is_empty()
    }

    /// Notes an event, and says whether it was shown before a rollback.
    pub(crate) fn note(&mut self, event: &Event) -> bool {
        let identity = Identity::of(event);
        if !self.bookmarks.is_empty() {
            self.played.push_back(identity);
        }
        let left = self.undone.get_mut(&identity).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    }

    /// A load starts a timeline that owes nothing to the last.
    pub(crate) fn start_afresh(&mut self) {
        self.forgotten += self.played.drain(..).len();
        self.undone.clear();
    }

    /// Forgets what neither a rollback nor the passing of time can raise again.
    pub(crate) fn forget_unreachable(&mut self, now: Time) {
        if !self.is_needed() {
            return;
        }
        self.bookmarks.retain(|bookmark| bookmark.strong_count() > 0);
        let live = self.bookmarks.iter().filter_map(Weak::upgrade);
        let end = self.forgotten + self.played.len();
        let position = live.clone().map(|bookmark| bookmark.position).fold(end, usize::min);
        let time = live.map(|bookmark| bookmark.time).fold(now, Time::min);
        self.forgotten += self.played.drain(..position.saturating_sub(self.forgotten)).len();
        if time > std::mem::replace(&mut self.horizon, time) {
            self.undone.retain(|undone, left| *left > 0 && undone.time >= time);
        }
    }
}
