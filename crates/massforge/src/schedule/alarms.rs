//! The scheduler, lent to the host.

use super::{Entry, Revision, Schedule};
use crate::time::Time;

/// A host's own deadlines, at most one for each small number, on the engine's kind of schedule.
///
/// ```
/// use massforge::{Alarms, Time};
///
/// let (mut alarms, mut rung) = (Alarms::default(), Vec::new());
/// alarms.ring_by(7, Time::from_secs(2), Time::ZERO);
/// alarms.ring_by(8, Time::from_secs(5), Time::ZERO);
/// alarms.take_due(Time::from_secs(3), |key| rung.push(key));
/// assert_eq!(rung, [7]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Alarms {
    /// An entry with another deadline than its key's is stale.
    deadlines: Vec<Time>,
    schedule: Schedule<()>,
    due: Vec<Entry<()>>,
}

impl Alarms {
    /// When the key's alarm rings, if it is set.
    #[inline]
    pub fn get(&self, key: u32) -> Option<Time> {
        self.deadlines.get(key as usize).copied().filter(|&deadline| deadline != Time::NEVER)
    }

    /// Sets the key's alarm, unless it rings sooner anyway.
    #[inline]
    pub fn ring_by(&mut self, key: u32, deadline: Time, now: Time) {
        if self.deadlines.len() <= key as usize {
            self.deadlines.resize(key as usize + 1, Time::NEVER);
        }
        if deadline < self.deadlines[key as usize] {
            self.deadlines[key as usize] = deadline;
            let entry = Entry { deadline, order: key, record: (), revision: Revision::default() };
            self.schedule.push(entry, now);
            let is_set =
                |entry: Entry<()>| self.deadlines[entry.order as usize] == { entry.deadline };
            self.schedule.compact(self.deadlines.len(), is_set);
        }
    }

    /// A time before which none rings. It may be early, but [`take_due`](Self::take_due) then moves it on.
    #[inline]
    pub fn soonest(&self) -> Option<Time> {
        Some(self.schedule.soonest()).filter(|&time| time != Time::NEVER)
    }

    /// Clears the alarms that are due by `now` and hands over their keys, in no useful order.
    #[inline]
    pub fn take_due(&mut self, now: Time, mut ring: impl FnMut(u32)) {
        if self.schedule.soonest() > now {
            return;
        }
        self.schedule.take_due(now, &mut self.due);
        for entry in self.due.drain(..) {
            let deadline = &mut self.deadlines[entry.order as usize];
            if *deadline == { entry.deadline } {
                *deadline = Time::NEVER;
                ring(entry.order);
            }
        }
    }
}
