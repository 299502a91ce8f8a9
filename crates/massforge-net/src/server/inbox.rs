//! One client's requests, from their arrival until it has heard their answers.

use std::collections::VecDeque;

use massforge::Time;

use crate::error::{PacketError, Rejection, ensure};
use crate::wire::{Answer, Ask, Reply};

#[derive(Clone, Copy, Debug)]
pub(super) struct Arrived {
    pub(super) ask: Ask,
    /// In real time.
    pub(super) since: Time,
    pub(super) is_within_rate: bool,
}

/// Requests are numbered from 1: first those that are forgotten, then `answers`, then `waiting`.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    forgotten: u64,
    pub(super) answers: VecDeque<Answer>,
    pub(super) waiting: VecDeque<Arrived>,
    /// When the requests so far will have been paid for, each with its share of a second.
    paid_by: Time,
}

impl Inbox {
    /// The number of the first that waits.
    pub(super) fn next(&self) -> u64 {
        self.forgotten + self.answers.len() as u64 + 1
    }

    pub(super) fn check(&self, reply: &Reply) -> Result<(), PacketError> {
        ensure(
            (self.forgotten..self.next()).contains(&reply.answered),
            "it has answers that were never given",
        )
    }

    /// Takes the requests that are new from a reply that has passed its check.
    pub(super) fn receive(&mut self, reply: &Reply, now: Time, per_second: u32) {
        self.answers.drain(..(reply.answered - self.forgotten) as usize);
        self.forgotten = reply.answered;
        for &ask in reply.asks.iter().skip(self.answers.len() + self.waiting.len()) {
            let share = Time::FLICKS_PER_SECOND.checked_div(per_second.into()).unwrap_or(i64::MAX);
            let paid_by = self.paid_by.max(now) + Time::from_flicks(share);
            let is_within_rate = paid_by - now <= Time::from_secs(1);
            if is_within_rate {
                self.paid_by = paid_by;
            }
            self.waiting.push_back(Arrived { ask, since: now, is_within_rate });
        }
    }

    /// Answers the first that waits.
    pub(super) fn answer(&mut self, result: Result<Time, Rejection>) {
        self.answers.push_back(Answer { request: self.next(), result });
        self.waiting.pop_front();
    }
}
