//! Sequences of calls.

use massforge::{Number, Time};

use super::formulas::Site;
use super::{ABILITIES, Dice, TEMPLATES};
use crate::case::{Action, Call, Group, SEATS, Seat, Verb};

impl Dice {
    fn spawn(&mut self, seat: Seat) -> Call {
        let source_id = self.maybe("source ids", 40, |dice| dice.pick(&["red", "blue"]));
        Call::Spawn { template: self.pick(TEMPLATES), seat, source_id }
    }

    fn delta(&mut self) -> Time {
        Time::from_millis(self.pick(&[0, 1, 100, 250, 499, 500, 500, 1000, 1000, 1700, 3000, 7000]))
    }

    fn control(&mut self) -> Call {
        match self.rng.u32(..4) {
            0 => Call::Pause(self.percent(30)),
            1 => Call::Hold(self.percent(30)),
            2 => Call::Dilate(Number::from_millionths(
                self.pick(&[0, 333_337, 1_000_000, 2_000_000]),
            )),
            _ => Call::Flush,
        }
    }

    fn call(&mut self, seats: usize) -> Call {
        let (first, second) = (Seat(self.rng.usize(..seats)), Seat(self.rng.usize(..seats)));
        let second = self.percent(75).then_some(second);
        let queued = self.with("queues", 30);
        let times = self.of(Group::Loops, 5).then(|| self.pick(&[0, 2, 3]).into());
        let act = |verb: Verb| Call::Act {
            action: Action { times, ..verb.into() },
            on: first,
            by: second,
            queued,
        };
        if self.of(Group::Auras, 5) {
            return Call::RefreshAuras(first);
        }
        match self.rng.u32(..100) {
            0..5 => self.spawn(first),
            5..7 if self.with("despawns", 100) => Call::Despawn(first),
            7..12 if self.with("clock controls", 100) => self.control(),
            12..32 if self.with("uses", 100) => {
                Call::Use { ability: self.pick(ABILITIES), by: first, on: second, queued }
            }
            32..55 if self.of(Group::Backlog, 50) => Call::Tick(self.delta()),
            32..55 if self.with("ticks", 60) => Call::Tick(self.delta()),
            32..55 => Call::Advance(self.delta()),
            55..73 => act(self.application(Site::HOST, false)),
            _ => act(self.verb(Site::HOST)),
        }
    }

    /// Many applications to one entity, with no time between them.
    fn heap(&mut self, seats: usize) -> Vec<Call> {
        let on = Seat(self.rng.usize(..seats));
        let application = |_| Call::Act {
            action: self.application(Site::HOST, false).into(),
            on,
            by: Some(Seat(self.rng.usize(..seats))),
            queued: false,
        };
        (0..30).map(application).collect()
    }

    pub(super) fn calls(&mut self) -> Vec<Call> {
        let seats = self.rng.usize(1..=SEATS);
        let crowd = if self.style.crowded { self.pick(&[0, 3, 10, 40]) } else { 0 };
        let mut calls: Vec<Call> =
            (0..seats + crowd).map(|nth| self.spawn(Seat(nth % seats))).collect();
        for _ in 0..60 {
            if self.of(Group::Heaps, 4) {
                calls.extend(self.heap(seats));
            }
            calls.push(self.call(seats));
        }
        calls
    }
}
