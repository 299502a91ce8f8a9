//! The world's one clock.

use crate::number::Number;
use crate::time::{Time, TimeError};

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
