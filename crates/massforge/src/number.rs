//! Fixed-point numbers, so that every machine computes the same bits.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

const SCALE: i64 = 1_000_000;
const DECIMALS: usize = 6;

/// A 64-bit fixed-point number with six decimals.
///
/// `+` and `-` are exact. `*` and `/` round to nearest, ties away from zero. Overflow saturates,
/// and dividing by zero gives zero.
///
/// ```
/// use massforge::Number;
///
/// let third = Number::ONE / Number::from(3);
/// assert_eq!(third.to_string(), "0.333333");
/// assert_eq!("0.1".parse::<Number>()? + "0.2".parse()?, "0.3".parse()?);
/// # Ok::<(), massforge::NumberError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(i64);

/// Why a text or a float is not a [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// The text is not a decimal such as `12` or `-0.5`.
    #[error("expected a decimal number such as 12 or -0.5")]
    Malformed,
    /// The float is NaN or infinite.
    #[error("the number is NaN or infinite")]
    NotFinite,
    /// The value lies outside [`Number::MIN`] to [`Number::MAX`].
    #[error("the number is beyond ±9223372036854.775807")]
    OutOfRange,
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self(0);
    /// One.
    pub const ONE: Self = Self(SCALE);
    /// The greatest number, about 9.2 × 10¹².
    pub const MAX: Self = Self(i64::MAX);
    /// The least number.
    pub const MIN: Self = Self(i64::MIN);

    /// The number worth this many millionths.
    pub const fn from_millionths(millionths: i64) -> Self {
        Self(millionths)
    }

    /// The exact value, in millionths.
    pub const fn millionths(self) -> i64 {
        self.0
    }

    /// A whole number, saturating.
    pub const fn from_int(whole: i64) -> Self {
        Self(whole.saturating_mul(SCALE))
    }

    /// The whole part, towards zero.
    pub const fn to_int(self) -> i64 {
        self.0 / SCALE
    }

    /// The number nearest to a float.
    ///
    /// # Errors
    /// If the float is NaN, infinite or out of range.
    pub fn from_f64(value: f64) -> Result<Self, NumberError> {
        scale_float(value, SCALE).map(Self)
    }

    /// The nearest float, for display. Never feed it back into gameplay.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / SCALE as f64
    }

    /// The magnitude.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The greatest whole number that is not above this one.
    #[must_use]
    pub const fn floor(self) -> Self {
        Self::from_int(self.0.div_euclid(SCALE))
    }

    /// The least whole number that is not below this one.
    #[must_use]
    pub const fn ceil(self) -> Self {
        Self::from_int(self.0.div_euclid(SCALE) + (self.0 % SCALE != 0) as i64)
    }

    /// The nearest whole number, ties away from zero.
    #[must_use]
    pub const fn round(self) -> Self {
        Self::from_int(unscale(self.0))
    }

    pub(crate) const fn is_true(self) -> bool {
        self.0 != 0
    }

    /// `self × numerator / denominator`, rounded once.
    #[inline]
    pub(crate) fn scaled(self, numerator: i64, denominator: i64) -> Self {
        // Dividing in 64 bits is several times quicker, and free of division for a constant.
        if let Some(product) = self.0.checked_mul(numerator).filter(|&product| product != i64::MIN)
            && denominator > 0
        {
            let divisor = denominator.unsigned_abs();
            return Self(
                ((product.unsigned_abs() + divisor / 2) / divisor) as i64 * product.signum(),
            );
        }
        let product = i128::from(self.0) * i128::from(numerator);
        Self(divide_rounding(product, denominator.into()))
    }

    #[inline(always)]
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    #[inline(always)]
    pub(crate) fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    #[inline(always)]
    pub(crate) fn checked_mul(self, other: Self) -> Option<Self> {
        match self.0.checked_mul(other.0) {
            Some(product) => Some(Self(unscale(product))),
            None => self.checked_ratio(other, Self::ONE),
        }
    }

    /// `self × factor / divisor`, rounded once, unless that is out of range or the divisor is zero.
    pub(crate) fn checked_ratio(self, factor: Self, divisor: Self) -> Option<Self> {
        let quotient = self.scaled(factor.0, divisor.0);
        if !matches!(quotient, Self::MIN | Self::MAX) {
            return Some(quotient).filter(|_| divisor != Self::ZERO);
        }
        let exact = rounded_quotient(i128::from(self.0) * i128::from(factor.0), divisor.0.into());
        Some(quotient).filter(|quotient| exact == quotient.0.into())
    }

    /// The whole part as a count, with anything negative as zero.
    pub(crate) fn to_count(self) -> u32 {
        u32::try_from(self.to_int().max(0)).unwrap_or(u32::MAX)
    }
}

/// `value / SCALE` to nearest, without overflow at either end.
#[inline]
const fn unscale(value: i64) -> i64 {
    let magnitude = ((value.unsigned_abs() + SCALE as u64 / 2) / SCALE as u64) as i64;
    if value < 0 { -magnitude } else { magnitude }
}

/// Divides to nearest, ties away from zero, saturating. A zero denominator gives zero.
pub(crate) fn divide_rounding(numerator: i128, denominator: i128) -> i64 {
    if denominator == 0 { 0 } else { saturate(rounded_quotient(numerator, denominator)) }
}

fn rounded_quotient(numerator: i128, denominator: i128) -> i128 {
    let divisor = denominator.unsigned_abs();
    let magnitude = (numerator.unsigned_abs() + divisor / 2) / divisor;
    let magnitude = i128::try_from(magnitude).unwrap_or(i128::MAX);
    let negative = (numerator < 0) != (denominator < 0);
    if negative { -magnitude } else { magnitude }
}

pub(crate) fn saturate(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// The integer nearest to `value × scale`, from the float's exact bits, so that nothing is rounded twice.
pub(crate) fn scale_float(value: f64, scale: i64) -> Result<i64, NumberError> {
    if !value.is_finite() {
        return Err(NumberError::NotFinite);
    }
    let bits = value.to_bits();
    let shift = 1075 - ((bits >> 52) & 0x7ff) as i32;
    if shift <= 0 {
        return Err(NumberError::OutOfRange);
    }
    if shift > 120 {
        return Ok(0);
    }
    let mantissa = i128::from(bits & ((1 << 52) - 1) | (1 << 52));
    let magnitude = (mantissa * i128::from(scale) + (1 << (shift - 1))) >> shift;
    i64::try_from(if value < 0.0 { -magnitude } else { magnitude })
        .map_err(|_| NumberError::OutOfRange)
}

/// The integer nearest to an unsigned decimal text times `scale`.
pub(crate) fn scale_decimal(text: &str, scale: i64) -> Result<i128, NumberError> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|byte| byte.is_ascii_digit()) {
        return Err(NumberError::Malformed);
    }
    let whole = whole
        .bytes()
        .try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
        .ok_or(NumberError::OutOfRange)?;
    // Long multiplication from the last digit, in halves, is exact for any number of decimals.
    let scale = i128::from(scale);
    let halves = fraction
        .bytes()
        .rev()
        .fold(0, |carry, digit| (carry + 2 * scale * i128::from(digit - b'0')) / 10);
    Ok(i128::from(whole) * scale + (halves + 1) / 2)
}

/// Splits a leading sign off a text, as the factor 1 or -1.
pub(crate) fn split_sign(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let (sign, digits) = split_sign(text);
        i64::try_from(sign * scale_decimal(digits, SCALE)?)
            .map(Self)
            .map_err(|_| NumberError::OutOfRange)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (magnitude, scale) = (self.0.unsigned_abs(), SCALE.unsigned_abs());
        let digits = format!("{}.{:0DECIMALS$}", magnitude / scale, magnitude % scale);
        f.pad_integral(self.0 >= 0, "", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<i32> for Number {
    fn from(whole: i32) -> Self {
        Self::from_int(whole.into())
    }
}

impl From<u32> for Number {
    fn from(whole: u32) -> Self {
        Self::from_int(whole.into())
    }
}

impl From<bool> for Number {
    fn from(truth: bool) -> Self {
        Self::from_int(truth.into())
    }
}

impl Add for Number {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Number {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul for Number {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        match self.0.checked_mul(other.0) {
            Some(product) => Self(unscale(product)),
            None => self.scaled(other.0, SCALE),
        }
    }
}

impl Div for Number {
    type Output = Self;
    #[inline]
    fn div(self, other: Self) -> Self {
        self.scaled(SCALE, other.0)
    }
}

impl Neg for Number {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl AddAssign for Number {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Number {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Number {
    fn sum<I: Iterator<Item = Self>>(numbers: I) -> Self {
        numbers.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn products_and_quotients_round_ties_away_from_zero() {
        assert_eq!(number("0.000005") * number("0.5"), number("0.000003"));
        assert_eq!(number("-0.000005") * number("0.5"), number("-0.000003"));
        assert_eq!(number("-0.000005") / number("2"), number("-0.000003"));
        assert_eq!(number("2") / number("-3"), number("-0.666667"));
        assert_eq!(number("9000000.000005") * number("10.5"), number("94500000.000053"));
    }

    #[test]
    fn narrow_and_wide_division_agree() {
        let values = [i64::MIN, i64::MIN + 1, -7, -1, 0, 1, 2, 5, SCALE, i64::MAX];
        for (a, b, c) in
            values.iter().flat_map(|&a| values.iter().flat_map(move |&b| values.map(|c| (a, b, c))))
        {
            let wide = divide_rounding(i128::from(a) * i128::from(b), c.into());
            assert_eq!(Number(a).scaled(b, c).0, wide, "{a} × {b} / {c}");
        }
    }

    #[test]
    fn overflow_saturates() {
        assert_eq!(Number::MAX * number("2"), Number::MAX);
        assert_eq!(Number::MIN * Number::MIN, Number::MAX);
        assert_eq!(Number::MIN / number("0.5"), Number::MIN);
        assert_eq!(-Number::MIN, Number::MAX);
        assert_eq!(Number::MAX.ceil(), Number::MAX);
        assert_eq!(Number::MIN.floor(), Number::MIN);
    }

    #[test]
    fn whole_number_functions() {
        let halves = [number("-1.5"), number("1.5")];
        assert_eq!(halves.map(Number::floor), [number("-2"), number("1")]);
        assert_eq!(halves.map(Number::ceil), [number("-1"), number("2")]);
        assert_eq!(halves.map(Number::round), [number("-2"), number("2")]);
    }

    #[test]
    fn text_round_trips() {
        for value in [Number::MIN, Number::MAX, Number::ZERO, number("-0.25"), number("100")] {
            assert_eq!(number(&value.to_string()), value);
        }
        assert_eq!(number("0.0000005").millionths(), 1);
        assert_eq!(number("0.00000049999999999999999999999999999999999999").millionths(), 0);
        for bad in ["", ".", "-", "1e3", "1,5", "--1"] {
            assert_eq!(bad.parse::<Number>(), Err(NumberError::Malformed), "{bad}");
        }
        assert_eq!("9223372036855".parse::<Number>(), Err(NumberError::OutOfRange));
    }

    #[test]
    fn floats_convert_to_nearest_or_are_refused() {
        assert_eq!(Number::from_f64(-0.1), Ok(number("-0.1")));
        assert_eq!(Number::from_f64(1e-300), Ok(Number::ZERO));
        assert_eq!(Number::from_f64(f64::NAN), Err(NumberError::NotFinite));
        assert_eq!(Number::from_f64(1e13), Err(NumberError::OutOfRange));
        assert_eq!(Number::from_f64(1e300), Err(NumberError::OutOfRange));
    }
}
