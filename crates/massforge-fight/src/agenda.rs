//! When each fighter next looks at its rotation.
//!
//! At one instant the engine serves entities in index order, so of two equal fighters the one that
//! was spawned first would land every cast first. So no two enemies share an instant: each fighter
//! draws a lane, and acts only at flicks that are in it. The lanes repeat every 0.14 microseconds,
//! which is too little to show in a time, and a whole millisecond leaves a fighter in its own.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use massforge::Time;

use crate::dice::Dice;
use crate::sides::{FighterId, Sides};

pub(crate) const LANES: usize = 100;

#[derive(Clone, Copy, Debug)]
struct Alarm {
    /// An entry of the heap with another time is stale.
    at: Option<Time>,
    lane: u8,
}

#[derive(Clone, Debug)]
pub(crate) struct Agenda {
    /// The first flick of lane 0.
    origin: Time,
    alarms: Vec<Alarm>,
    heap: BinaryHeap<Reverse<(Time, FighterId)>>,
}

impl Agenda {
    pub(crate) fn new(sides: &Sides, start: Time, dice: &mut Dice) -> Self {
        let mut lanes: [u8; LANES] = std::array::from_fn(|lane| lane as u8);
        dice.shuffle(&mut lanes);
        let share = LANES / sides.teams().len();
        let alarms = sides.fighters().map(|fighter| {
            let lane = lanes[sides.team(fighter) * share + dice.below(share).unwrap_or(0)];
            Alarm { at: None, lane }
        });
        // No lane is on the start, so a time limit in whole milliseconds cuts them all alike.
        let origin = start + Time::from_flicks(1);
        Self { origin, alarms: alarms.collect(), heap: BinaryHeap::new() }
    }

    /// Wakes the fighter at the first flick of its lane from `time` on, unless it wakes sooner anyway.
    pub(crate) fn wake(&mut self, fighter: FighterId, time: Time) {
        let (alarm, time) = (&mut self.alarms[fighter.index()], time.max(self.origin));
        let short = i64::from(alarm.lane) - (time - self.origin).flicks();
        let time = time + Time::from_flicks(short.rem_euclid(LANES as i64));
        if alarm.at.is_none_or(|at| time < at) {
            alarm.at = Some(time);
            self.heap.push(Reverse((time, fighter)));
        }
    }

    /// Ends a turn. Until then its fighter counts as due, and needs no waking.
    pub(crate) fn rest(&mut self, fighter: FighterId, until: Option<Time>) {
        self.alarms[fighter.index()].at = None;
        if let Some(time) = until {
            self.wake(fighter, time);
        }
    }

    /// A time before which nobody is due.
    pub(crate) fn soonest(&self) -> Option<Time> {
        self.heap.peek().map(|&Reverse((time, _))| time)
    }

    pub(crate) fn take_due(&mut self, now: Time) -> Option<FighterId> {
        while self.soonest()? <= now {
            let Reverse((time, fighter)) = self.heap.pop()?;
            if self.alarms[fighter.index()].at == Some(time) {
                return Some(fighter);
            }
        }
        None
    }
}
