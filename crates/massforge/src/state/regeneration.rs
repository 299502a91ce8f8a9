//! Regeneration as a starting point and a rate, from which any later value can be computed.

use crate::handles::Row;
use crate::number::{Number, saturate};
use crate::schedule::{Entry, Revision, Schedule};
use crate::store::{Column, flat_fields};
use crate::time::Time;

const SECOND: i128 = Time::FLICKS_PER_SECOND as i128;

/// The quotient and the remainder by a positive divisor. A 128-bit division is a slow call, and seldom needed.
#[inline(always)]
fn divide(dividend: i128, divisor: i64) -> (i128, i64) {
    match i64::try_from(dividend) {
        Ok(narrow) => ((narrow / divisor).into(), narrow % divisor),
        Err(_) => (dividend / i128::from(divisor), (dividend % i128::from(divisor)) as i64),
    }
}

/// One regeneration rule on one entity, as of the entity's anchor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flow {
    /// For each interval, or for each second. Zero while the entity is dead.
    pub(crate) rate: Number,
    /// The flicks since the last interval. For a continuous rule, the part of a millionth that has
    /// been earned, out of a second's flicks and signed like the rate that earned it.
    pub(crate) carry: i64,
}

impl Flow {
    /// The millionths gained in `elapsed`, and the flow after it.
    #[inline(always)]
    pub(crate) fn run(self, interval: Option<Time>, elapsed: Time) -> (i128, Self) {
        let (rate, elapsed) = (i128::from(self.rate.millionths()), i128::from(elapsed.flicks()));
        let carry = i128::from(self.carry);
        match interval {
            Some(interval) => {
                let (intervals, carry) = divide(carry + elapsed, interval.flicks());
                (intervals * rate, Self { carry, ..self })
            }
            None => {
                let (gain, carry) = divide(carry + rate * elapsed, Time::FLICKS_PER_SECOND);
                (gain, Self { carry, ..self })
            }
        }
    }

    /// The least time in which it moves the base by `distance` millionths, at least 1, the way that
    /// its rate goes. The rate must not be zero.
    pub(crate) fn time_to_cover(self, interval: Option<Time>, distance: u64) -> Time {
        let speed = self.rate.millionths().unsigned_abs();
        let carry = i128::from(self.carry);
        let flicks = match interval {
            Some(interval) => {
                i128::from(distance.div_ceil(speed)) * i128::from(interval.flicks()) - carry
            }
            None => {
                let ahead = carry * i128::from(self.rate.millionths().signum());
                let needed = i128::from(distance) * SECOND - ahead;
                needed.unsigned_abs().div_ceil(speed.into()) as i128
            }
        };
        Time::from_flicks(saturate(flicks))
    }
}

/// The schedule of the entities' next crossings. Their flows are among their fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct Crossings {
    revisions: Column<Revision>,
    /// The entities that regenerate.
    pub(crate) entities: usize,
    pub(crate) schedule: Schedule<Row>,
}

flat_fields!(Crossings { revisions, entities, schedule });

impl Crossings {
    /// Replaces the entity's entry, with none if the deadline is `NEVER`.
    pub(crate) fn reschedule(&mut self, row: Row, deadline: Time, now: Time) {
        let revision = self.revisions.get_mut(row.index()).bump();
        self.schedule.push(Entry { deadline, order: row.0, record: row, revision }, now);
    }

    pub(crate) fn is_current(&self, entry: Entry<Row>) -> bool {
        self.revisions.get(entry.record.index()) == entry.revision
    }

    #[inline]
    pub(crate) fn compact(&mut self) {
        let revisions = &self.revisions;
        let is_current =
            |entry: Entry<Row>| revisions.get({ entry.record }.index()) == entry.revision;
        self.schedule.compact(self.entities, is_current);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_to_cover_is_the_first_flick_that_does() {
        let second = Some(Time::from_secs(1));
        for (rate, carry, interval) in
            [(7, 0, None), (-7, 300, None), (7, -300, None), (-3, 12, second), (5, 0, second)]
        {
            let flow = Flow { rate: Number::from_millionths(rate), carry };
            let time = flow.time_to_cover(interval, 10);
            assert!(flow.run(interval, time).0.abs() >= 10);
            assert!(flow.run(interval, time - Time::from_flicks(1)).0.abs() < 10);
        }
    }
}
