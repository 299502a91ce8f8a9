//! The world's clock, and entities' readings of theirs.

use crate::number::{Number, saturate};
use crate::time::{ClockTime, Time, TimeError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clock {
    pub(crate) now: Time,
    /// Scaled time that has been granted but not yet spent. `now + banked` is below `Time::LAST`.
    pub(crate) banked: Time,
    /// What dilation has earned of the next flick, in millionths.
    pub(crate) carry: u32,
    pub(crate) dilation: Number,
    pub(crate) paused: bool,
    pub(crate) held: bool,
}

impl Default for Clock {
    fn default() -> Self {
        let (now, banked) = (Time::ZERO, Time::ZERO);
        Self { now, banked, carry: 0, dilation: Number::ONE, paused: false, held: false }
    }
}

impl Clock {
    /// Scales a delta and banks it. While paused, the delta is only checked.
    pub(crate) fn grant(&mut self, delta: Time) -> Result<(), TimeError> {
        if delta < Time::ZERO {
            return Err(TimeError::Negative);
        }
        if self.paused {
            return Ok(());
        }
        let (scaled, carry) = if self.dilation == Number::ONE {
            (delta.flicks().into(), self.carry)
        } else {
            let unit = i128::from(Number::ONE.millionths());
            let earned = i128::from(delta.flicks()) * i128::from(self.dilation.millionths());
            let earned = earned + i128::from(self.carry);
            (earned / unit, (earned % unit) as u32)
        };
        if scaled >= i128::from((Time::LAST - self.now - self.banked).flicks()) {
            return Err(TimeError::Overflow);
        }
        self.banked += Time::from_flicks(scaled as i64);
        self.carry = carry;
        Ok(())
    }

    /// The time that the bank reaches to.
    pub(crate) fn limit(&self) -> Time {
        self.now + self.banked
    }

    /// Spends banked time to move forward to `time`.
    #[inline]
    pub(crate) fn move_to(&mut self, time: Time) {
        self.banked = self.banked - (time - self.now);
        self.now = time;
    }
}

/// One entity's reading of one clock: a line through world time, with the fraction of a flick exact.
///
/// It remembers how it ran up to its last change, so that a long pass can still tell in which order
/// deadlines on different clocks were reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalClock {
    /// When it last changed.
    pub(crate) anchor: Time,
    /// The reading then.
    pub(crate) base: ClockTime,
    /// What it had then of its next flick, in millionths.
    pub(crate) carry: i64,
    /// From 0 to 1,000.
    pub(crate) rate: Number,
    /// The rate before the anchor.
    pub(crate) earlier_rate: Number,
    /// How far `advance_clock` moved it at the anchor.
    pub(crate) jump: Time,
}

const MILLION: i64 = Number::ONE.millionths();

impl LocalClock {
    pub(crate) const WORLD: Self = Self {
        anchor: Time::ZERO,
        base: ClockTime::ZERO,
        carry: 0,
        rate: Number::ONE,
        earlier_rate: Number::ONE,
        jump: Time::ZERO,
    };

    /// The reading at a time, and the millionths that it has of the next flick.
    #[inline]
    pub(crate) fn exactly_at(&self, time: Time) -> (ClockTime, i64) {
        let elapsed = (time - self.anchor).flicks();
        let (base, rate) = match elapsed {
            0.. => (self.base, self.rate),
            _ => (self.base.before(self.jump), self.earlier_rate),
        };
        let narrow =
            elapsed.checked_mul(rate.millionths()).and_then(|it| it.checked_add(self.carry));
        let (flicks, carry) = match narrow {
            Some(earned) => (earned.div_euclid(MILLION), earned.rem_euclid(MILLION)),
            None => {
                let earned =
                    i128::from(elapsed) * i128::from(rate.millionths()) + i128::from(self.carry);
                (
                    saturate(earned.div_euclid(MILLION.into())),
                    earned.rem_euclid(MILLION.into()) as i64,
                )
            }
        };
        (base.after(Time::from_flicks(flicks)), carry)
    }

    #[inline]
    pub(crate) fn at(&self, time: Time) -> ClockTime {
        self.exactly_at(time).0
    }

    /// The first flick at which it has reached a deadline, or `NEVER` if it stands still short of that.
    #[inline]
    pub(crate) fn when(&self, deadline: ClockTime) -> Time {
        let before_jump = self.base.before(self.jump);
        let (ahead, rate) = match deadline {
            ClockTime::NEVER => return Time::NEVER,
            _ if deadline > self.base && self.rate == Number::ZERO => return Time::NEVER,
            _ if deadline > self.base => (deadline - self.base, self.rate.millionths()),
            _ if deadline > before_jump || self.earlier_rate == Number::ZERO => return self.anchor,
            _ => (deadline - before_jump, self.earlier_rate.millionths()),
        };
        let narrow = ahead
            .flicks()
            .checked_mul(MILLION)
            .and_then(|it| it.checked_add(rate - 1 - self.carry));
        let flicks = narrow.map_or_else(
            || {
                let needed = i128::from(ahead.flicks()) * i128::from(MILLION)
                    + i128::from(rate - 1 - self.carry);
                saturate(needed.div_euclid(rate.into()))
            },
            |needed| needed.div_euclid(rate),
        );
        self.anchor.after(Time::from_flicks(flicks))
    }

    /// The same line, anchored now, so that its rate or its reading can change from here on.
    pub(crate) fn anchored(self, now: Time) -> Self {
        if self.anchor == now {
            return self;
        }
        let (base, carry) = self.exactly_at(now);
        Self { anchor: now, base, carry, earlier_rate: self.rate, jump: Time::ZERO, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_falls_at_the_first_flick_that_reads_it_on_either_side_of_a_change() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let mut rate = || Number::from_millionths(random.i64(1..5_000_000));
            let before = LocalClock { rate: rate(), ..LocalClock::WORLD };
            let clock = LocalClock { rate: rate(), ..before.anchored(Time::from_flicks(1 << 50)) };
            let deadline =
                clock.base.after(Time::from_flicks(random.i64(..) >> random.u32(35..63)));
            let due = clock.when(deadline);
            assert!(clock.at(due) >= deadline && clock.at(due - Time::from_flicks(1)) < deadline);
            assert!(deadline > clock.base || due == before.when(deadline));
        }
    }
}
