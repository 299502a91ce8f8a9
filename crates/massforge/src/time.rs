//! Game time, counted in flicks.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;
use std::time::Duration;

use crate::number::{self, Number, NumberError};

const SECOND: i64 = 705_600_000;
const MILLISECOND: i64 = SECOND / 1000;
/// The ratio of flicks to millionths in its lowest terms, which keeps conversions within 64 bits.
const FIVE_MICROSECONDS: i64 = SECOND / 200_000;

/// The suffixes of time literals. `ms` comes before `s`, which it ends with.
const UNITS: [(&str, i64); 4] =
    [("ms", MILLISECOND), ("s", SECOND), ("min", 60 * SECOND), ("h", 3600 * SECOND)];

/// A span of game time, or an instant as the span since its world began.
///
/// It counts flicks of 1/705,600,000 s, so whole milliseconds and frames at 24, 25, 30, 50, 60, 90,
/// 120 and 144 Hz are exact. `+` and `-` saturate.
///
/// ```
/// use massforge::Time;
///
/// assert_eq!("1.5s".parse(), Ok(Time::from_millis(1500)));
/// assert_eq!(Time::frame(60).flicks() * 60, Time::from_secs(1).flicks());
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// Why a time or a dilation was refused. The world is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// A delta or a dilation is below zero.
    #[error("a delta or a dilation cannot be negative")]
    Negative,
    /// A float is NaN or infinite.
    #[error("the time is NaN or infinite")]
    NotFinite,
    /// The value, or the clock after it, is beyond about 414 years.
    #[error("the time overflows the clock, which holds about 414 years")]
    Overflow,
    /// The text is not a time.
    #[error("expected a time such as 250ms, 3s, 2min or 1h")]
    Malformed,
    /// Millions of recorded events wait to be drained, and none may be dropped.
    #[error("too many recorded events are waiting: drain them before moving time on")]
    Undrained,
}

impl From<NumberError> for TimeError {
    fn from(error: NumberError) -> Self {
        match error {
            NumberError::Malformed => Self::Malformed,
            NumberError::NotFinite => Self::NotFinite,
            NumberError::OutOfRange => Self::Overflow,
        }
    }
}

impl Time {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// How many flicks make a second.
    pub const FLICKS_PER_SECOND: i64 = SECOND;

    /// The shortest duration, period, interval, recharge or pulse spacing.
    pub(crate) const SHORTEST: Self = Self(MILLISECOND);
    /// The deadline of what has none.
    pub(crate) const NEVER: Self = Self(i64::MAX);
    /// The latest finite deadline. The clock stops short of it.
    pub(crate) const LAST: Self = Self(i64::MAX - 1);

    /// This many flicks.
    pub const fn from_flicks(flicks: i64) -> Self {
        Self(flicks)
    }

    /// This many milliseconds, saturating.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(MILLISECOND))
    }

    /// This many seconds, saturating.
    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(SECOND))
    }

    /// One frame at a rate, to the nearest flick. A rate of zero gives no time.
    pub fn frame(per_second: u32) -> Self {
        Self(number::divide_rounding(SECOND.into(), per_second.into()))
    }

    /// The flick nearest to a number of seconds, saturating.
    pub fn from_secs_number(seconds: Number) -> Self {
        Self(seconds.scaled(FIVE_MICROSECONDS, 5).millionths())
    }

    /// The flick nearest to a float of seconds.
    ///
    /// # Errors
    /// If the float is negative, NaN, infinite or too large.
    pub fn from_secs_f64(seconds: f64) -> Result<Self, TimeError> {
        let flicks = number::scale_float(seconds, SECOND)?;
        if seconds < 0.0 { Err(TimeError::Negative) } else { Ok(Self(flicks)) }
    }

    /// The exact value.
    pub const fn flicks(self) -> i64 {
        self.0
    }

    /// The seconds, rounded to six decimals, as formulas see them.
    pub fn as_secs_number(self) -> Number {
        Number::from_millionths(self.0).scaled(5, FIVE_MICROSECONDS)
    }

    /// The seconds as a float, for display.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }

    /// The finite deadline that falls `span` after this instant.
    #[inline]
    pub(crate) fn after(self, span: Self) -> Self {
        #[cold]
        fn saturated(span: Time) -> Time {
            if span > Time::ZERO { Time::LAST } else { Time(i64::MIN) }
        }
        self.0.checked_add(span.0).map_or_else(|| saturated(span), |sum| Self(sum).min(Self::LAST))
    }

    /// The time from `now` to this deadline, or zero once it has passed.
    pub(crate) fn left_at(self, now: Self) -> Self {
        (self - now).max(Self::ZERO)
    }

    pub(crate) fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// Splits a time literal into its digits and the flicks in its unit.
    pub(crate) fn split_unit(text: &str) -> Option<(&str, i64)> {
        UNITS.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
    }
}

/// A reading of one of an entity's clocks. Only readings of the same clock can be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClockTime(Time);

impl ClockTime {
    pub(crate) const ZERO: Self = Self(Time::ZERO);
    /// The deadline of what has none.
    pub(crate) const NEVER: Self = Self(Time::NEVER);

    /// What the world's clock reads at a time.
    #[inline]
    pub(crate) const fn of_world(time: Time) -> Self {
        Self(time)
    }

    /// When the world's clock reads this.
    #[inline]
    pub(crate) const fn in_world(self) -> Time {
        self.0
    }

    #[inline]
    pub(crate) const fn from_flicks(flicks: i64) -> Self {
        Self(Time(flicks))
    }

    #[inline]
    pub(crate) const fn flicks(self) -> i64 {
        self.0.0
    }

    /// The finite reading that comes `span` after this one.
    #[inline]
    pub(crate) fn after(self, span: Time) -> Self {
        Self(self.0.after(span))
    }

    #[inline]
    pub(crate) fn before(self, span: Time) -> Self {
        Self((self.0 - span).min(Time::LAST))
    }

    /// The time from `now` to this deadline, or zero once it has passed.
    #[inline]
    pub(crate) fn left_at(self, now: Self) -> Time {
        self.0.left_at(now.0)
    }
}

impl Sub for ClockTime {
    type Output = Time;

    #[inline]
    fn sub(self, other: Self) -> Time {
        self.0 - other.0
    }
}

impl TryFrom<Duration> for Time {
    type Error = TimeError;

    fn try_from(duration: Duration) -> Result<Self, TimeError> {
        const NANOS: u128 = 1_000_000_000;
        let flicks = (duration.as_nanos() * SECOND as u128 + NANOS / 2) / NANOS;
        i64::try_from(flicks).map(Self).map_err(|_| TimeError::Overflow)
    }
}

/// Reads `250ms`, `3s`, `2min` or `1h`, to the nearest flick. A bare number is seconds.
impl FromStr for Time {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let (sign, text) = number::split_sign(text.trim());
        let (digits, unit) = Self::split_unit(text).unwrap_or((text, SECOND));
        let flicks = sign * number::scale_decimal(digits.trim_end(), unit)?;
        i64::try_from(flicks).map(Self).map_err(|_| TimeError::Overflow)
    }
}

/// Writes seconds with up to ten decimals, which is enough to read the same flick back.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = i128::from(self.0 % SECOND).abs() * 10_000_000_000;
        let fraction = number::divide_rounding(fraction, SECOND.into());
        let digits = format!("{}.{fraction:010}", (self.0 / SECOND).abs());
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        f.pad_integral(self.0 >= 0, "", &format!("{digits}s"))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Add for Time {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_frame_rates_are_exact() {
        for rate in [24, 25, 30, 50, 60, 90, 120, 144] {
            assert_eq!(Time::frame(rate).times(rate.into()), Time::from_secs(1));
        }
    }

    #[test]
    fn text_keeps_every_flick() {
        for flicks in [0, 1, -1, SECOND - 1, SECOND / 60, i64::MAX, i64::MIN] {
            assert_eq!(Time(flicks).to_string().parse(), Ok(Time(flicks)));
        }
        assert_eq!("2min".parse(), Ok(Time::from_secs(120)));
        assert_eq!("soon".parse::<Time>(), Err(TimeError::Malformed));
        assert_eq!("9999999h".parse::<Time>(), Err(TimeError::Overflow));
    }

    #[test]
    fn floats_and_durations_go_to_the_nearest_flick() {
        assert_eq!(Time::from_secs_f64(1.0 / 60.0), Ok(Time::frame(60)));
        assert_eq!(Time::try_from(Duration::from_nanos(16_666_667)), Ok(Time::frame(60)));
        assert_eq!(Time::from_secs_f64(-1e-30), Err(TimeError::Negative));
        assert_eq!(Time::from_secs_f64(f64::INFINITY), Err(TimeError::NotFinite));
        assert_eq!(Time::try_from(Duration::MAX), Err(TimeError::Overflow));
    }
}
