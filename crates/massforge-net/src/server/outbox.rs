//! The events that one client has yet to acknowledge. They are numbered, and sent until they arrive or
//! are too old to matter.

use std::collections::VecDeque;

use massforge::Time;
use massforge::replication::Word;

use super::slots::Spares;
use crate::wire::{Encoder, MOST_EVENTS, SentShapes};

/// In real time.
const LIFETIME: Time = Time::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Waiting,
    InFlight,
    Done,
}

#[derive(Debug)]
struct Queued {
    image: Vec<Word>,
    born: Time,
    progress: Progress,
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    events: VecDeque<Queued>,
    /// The number of the first.
    pub(super) first: u64,
    spares: Spares,
}

impl Outbox {
    /// Queues an event, unless `capture` returns false.
    pub(super) fn push(&mut self, now: Time, capture: impl FnOnce(&mut Vec<Word>) -> bool) {
        let mut image = self.spares.take();
        if !capture(&mut image) {
            return self.spares.keep(image);
        }
        self.events.push_back(Queued { image, born: now, progress: Progress::Waiting });
        if self.events.len() as u64 > MOST_EVENTS {
            self.drop_first();
        }
    }

    fn drop_first(&mut self) {
        self.events.pop_front().into_iter().for_each(|event| self.spares.keep(event.image));
        self.first += 1;
    }

    pub(super) fn drop_old(&mut self, now: Time) {
        while self
            .events
            .front()
            .is_some_and(|it| it.progress == Progress::Done || now - it.born > LIFETIME)
        {
            self.drop_first();
        }
    }

    pub(super) fn clear(&mut self) {
        self.first += self.events.len() as u64;
        self.events.clear();
    }

    /// Writes those that wait, oldest first, up to `share` bits of the packet. The first may take all its
    /// `room`. Their numbers go into `sent`.
    pub(super) fn write(
        &mut self,
        encoder: &mut Encoder,
        shapes: &mut SentShapes,
        limits: Limits,
        sent: &mut Vec<u64>,
    ) {
        let mut next = self.first;
        for (number, event) in (self.first..).zip(&mut self.events) {
            if event.progress != Progress::Waiting {
                continue;
            }
            let mark = encoder.mark(shapes);
            encoder.event_head(number - next);
            encoder.whole(shapes, &event.image);
            let room = if sent.is_empty() { limits.room } else { limits.share };
            if encoder.keep_within(room, mark, shapes) {
                (event.progress, next) = (Progress::InFlight, number + 1);
                sent.push(number);
            } else if sent.is_empty() {
                // No packet of this size can carry it.
                event.progress = Progress::Done;
            } else {
                break;
            }
        }
        encoder.end_events();
    }

    pub(super) fn settle(&mut self, sent: &[u64], has_arrived: bool) {
        for place in sent.iter().filter_map(|number| number.checked_sub(self.first)) {
            self.events[place as usize].progress =
                if has_arrived { Progress::Done } else { Progress::Waiting };
        }
    }
}

/// How many bits a packet may have when its events end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) room: usize,
    pub(super) share: usize,
}
