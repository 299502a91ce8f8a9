//! Powers, roots, logarithms and remainders in integers alone, so that every machine gets the same digits.
//!
//! Logarithms and exponentials carry 120 binary places. That leaves an error far below a millionth
//! even in the greatest result, so each function rounds as if it were exact: to nearest, ties away
//! from zero.

use crate::number::Number;

/// Why a function has no proper value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MathError {
    Domain,
    DivisionByZero,
    /// With the saturated value.
    Overflow(Number),
}

impl MathError {
    /// What the formula goes on with.
    pub(crate) fn value(self) -> Number {
        match self {
            Self::Domain | Self::DivisionByZero => Number::ZERO,
            Self::Overflow(saturated) => saturated,
        }
    }
}

const MILLION: i64 = Number::ONE.millionths();
const PLACES: u32 = 120;
const ONE: u128 = 1 << PLACES;
const LN_2: i128 = 0xb1_7217_f7d1_cf79_abc9_e3b3_9803_f2f7;
const LN_MILLION: i128 = ln_whole(MILLION as u64);

/// 1/1, 1/3, 1/5 and so on: the series of `atanh`, whose terms here shrink by five bits each.
const ODD_RECIPROCALS: [u128; 24] = {
    let (mut table, mut n) = ([0; 24], 0);
    while n < table.len() {
        table[n] = ONE / (2 * n as u128 + 1);
        n += 1;
    }
    table
};

/// 1/0!, 1/1!, 1/2! and so on: the series of `exp`.
const FACTORIAL_RECIPROCALS: [u128; 30] = {
    let (mut table, mut n) = ([ONE; 30], 1);
    while n < table.len() {
        table[n] = table[n - 1] / n as u128;
        n += 1;
    }
    table
};

/// The product of two values below 2.
const fn multiply(a: u128, b: u128) -> u128 {
    const LOW: u128 = u64::MAX as u128;
    let (a_high, a_low, b_high, b_low) = (a >> 64, a & LOW, b >> 64, b & LOW);
    let middle = a_high * b_low + a_low * b_high + ((a_low * b_low) >> 64);
    ((a_high * b_high) << (128 - PLACES)) + (middle >> (PLACES - 64))
}

/// By Horner's rule.
const fn polynomial(coefficients: &[u128], x: u128) -> u128 {
    let (mut sum, mut n) = (0, coefficients.len());
    while n > 0 {
        n -= 1;
        sum = coefficients[n] + multiply(sum, x);
    }
    sum
}

/// With `p` the nearest power of two, ln x = ln p + 2 atanh((x - p) / (x + p)).
const fn ln_whole(x: u64) -> i128 {
    let x = x as u128;
    let exponent = (x * x).ilog2().div_ceil(2);
    let power = 1 << exponent;
    // Long division, half of the places at a time.
    let (half, sum) = (PLACES / 2, x + power);
    let dividend = x.abs_diff(power) << half;
    let ratio = ((dividend / sum) << half) + ((dividend % sum) << half) / sum;
    let rest = 2 * multiply(ratio, polynomial(&ODD_RECIPROCALS, multiply(ratio, ratio))) as i128;
    exponent as i128 * LN_2 + if x < power { -rest } else { rest }
}

/// The logarithm of the magnitude of a number that is not zero.
fn ln_wide(x: Number) -> i128 {
    ln_whole(x.millionths().unsigned_abs()) - LN_MILLION
}

/// `exp(power)` in millionths, unless that is surely out of range.
fn exp_millionths(power: i128) -> Option<u128> {
    match power >> PLACES {
        ..-15 => return Some(0),
        30.. => return None,
        _ => {}
    }
    let power = power + LN_MILLION;
    let mantissa = polynomial(&FACTORIAL_RECIPROCALS, power.rem_euclid(LN_2) as u128);
    let shift = i128::from(PLACES) - power.div_euclid(LN_2);
    // More than the error so far, so that a true tie rounds away from zero.
    let nudge = ONE >> 85;
    Some((mantissa + nudge + (1 << (shift - 1))) >> shift)
}

impl Number {
    pub(crate) fn sqrt(self) -> Result<Self, MathError> {
        let millionths = u128::try_from(self.millionths()).map_err(|_| MathError::Domain)?;
        let twice = (4 * millionths * MILLION as u128).isqrt();
        Ok(Self::from_millionths(twice.div_ceil(2) as i64))
    }

    pub(crate) fn ln(self) -> Result<Self, MathError> {
        if self <= Self::ZERO {
            return Err(MathError::Domain);
        }
        // Dropping some places makes room for the scale.
        const KEPT: u32 = 96;
        let scaled = (ln_wide(self) >> (PLACES - KEPT)) * i128::from(MILLION);
        Ok(Self::from_millionths(((scaled + (1 << (KEPT - 1))) >> KEPT) as i64))
    }

    pub(crate) fn pow(self, exponent: Self) -> Result<Self, MathError> {
        let (whole, fraction) = (exponent.to_int(), exponent.millionths() % MILLION);
        match (self.millionths(), exponent.millionths()) {
            (_, 0) => return Ok(Self::ONE),
            (0, 1..) => return Ok(Self::ZERO),
            (0, _) => return Err(MathError::Domain),
            (..0, _) if fraction != 0 => return Err(MathError::Domain),
            _ => {}
        }
        let ln = ln_wide(self);
        let part = ln / i128::from(MILLION) * i128::from(fraction);
        let magnitude = exp_millionths(ln.saturating_mul(whole.into()).saturating_add(part));
        let (sign, saturated) =
            if self < Self::ZERO && whole % 2 != 0 { (-1, Self::MIN) } else { (1, Self::MAX) };
        let millionths = magnitude.and_then(|magnitude| (sign * magnitude as i128).try_into().ok());
        millionths.map(Self::from_millionths).ok_or(MathError::Overflow(saturated))
    }

    /// The remainder, with the sign of the divisor.
    pub(crate) fn modulo(self, divisor: Self) -> Result<Self, MathError> {
        let divisor = divisor.millionths();
        if divisor == 0 {
            return Err(MathError::DivisionByZero);
        }
        let rest = self.millionths().wrapping_rem(divisor);
        let differs = rest != 0 && (rest < 0) != (divisor < 0);
        Ok(Self::from_millionths(if differs { rest + divisor } else { rest }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    /// The values are from Python's `decimal` at 80 digits, rounded half away from zero.
    #[test]
    fn every_digit_is_right() {
        for line in include_str!("maths.txt").lines() {
            let words: Vec<_> = line.split(' ').collect();
            let found = match words[0] {
                "sqrt" => number(words[1]).sqrt(),
                "ln" => number(words[1]).ln(),
                _ => number(words[1]).pow(number(words[2])),
            };
            assert_eq!(found, Ok(number(words[words.len() - 1])), "{line}");
        }
    }

    #[test]
    fn first_and_second_powers_agree_with_multiplication() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let x = Number::from_millionths(random.i64(..) >> random.u32(..63));
            assert_eq!(x.pow(Number::ONE), Ok(x));
            assert_eq!(x.pow(2.into()).unwrap_or_else(MathError::value), x * x, "{x}");
            assert_eq!(x.abs().pow(number("0.5")), x.abs().sqrt(), "{x}");
        }
    }

    #[test]
    fn the_edges_of_the_domain_and_the_range() {
        let pow = |x, y| number(x).pow(number(y));
        let outside =
            [pow("0", "-1"), pow("-8", "0.5"), number("-0.000001").sqrt(), Number::ZERO.ln()];
        assert_eq!(outside, [Err(MathError::Domain); 4]);
        assert_eq!([pow("0", "0"), pow("1", "9000000000000.5")], [Ok(Number::ONE); 2]);
        assert_eq!([pow("0", "0.5"), pow("0.5", "9000000000000")], [Ok(Number::ZERO); 2]);
        assert_eq!(pow("10", "13"), Err(MathError::Overflow(Number::MAX)));
        assert_eq!(pow("-10", "13"), Err(MathError::Overflow(Number::MIN)));
        assert_eq!(Number::MAX.pow(Number::MAX), Err(MathError::Overflow(Number::MAX)));
        assert_eq!(Number::MIN.pow(Number::ONE), Ok(Number::MIN));
    }

    #[test]
    fn a_remainder_has_the_sign_of_its_divisor() {
        for (x, y, rest) in
            [("7", "3", "1"), ("-7", "3", "2"), ("7", "-3", "-2"), ("-7.5", "-2", "-1.5")]
        {
            assert_eq!(number(x).modulo(number(y)), Ok(number(rest)));
        }
        assert_eq!(Number::MIN.modulo(number("-0.000001")), Ok(Number::ZERO));
        assert_eq!(Number::ONE.modulo(Number::ZERO), Err(MathError::DivisionByZero));
    }
}
