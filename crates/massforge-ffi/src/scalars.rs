//! Numbers and times as exact integers, and their conversions.

use massforge::{Number, Time};

use crate::pointers::Out;
use crate::status::{MfStatus, guard};

/// A fixed-point number, in millionths. `MF_NUMBER(25)` makes one.
pub type MfNumber = i64;
/// A time or a span, in flicks. `MF_SECONDS(3)`, `MF_MILLISECONDS(250)` and `MF_FRAME(60)` make one.
pub type MfTime = i64;
/// Zero is false, and anything else is true. The library writes 0 or 1.
pub type MfBool = u32;
/// The host's own name for an entity, which is saved with the world. Zero is none.
pub type MfKey = u64;
/// A stable identity, such as a player's, that effects remember their source by. Zero is none.
pub type MfSourceId = u64;

/// The number nearest to a double. NaN and what does not fit are errors.
#[unsafe(no_mangle)]
pub extern "C" fn mf_number_from_double(value: f64, number: Out<MfNumber>) -> MfStatus {
    guard(|| number.answer("number", Number::from_f64(value)?.millionths()))
}

/// A number as a double, for display.
#[unsafe(no_mangle)]
pub extern "C" fn mf_number_to_double(number: MfNumber) -> f64 {
    Number::from_millionths(number).to_f64()
}

/// The flick nearest to some seconds. NaN, a negative time and one that does not fit are errors.
#[unsafe(no_mangle)]
pub extern "C" fn mf_time_from_seconds(seconds: f64, time: Out<MfTime>) -> MfStatus {
    guard(|| time.answer("time", Time::from_secs_f64(seconds)?.flicks()))
}

/// A time as seconds, for display.
#[unsafe(no_mangle)]
pub extern "C" fn mf_time_to_seconds(time: MfTime) -> f64 {
    Time::from_flicks(time).as_secs_f64()
}
