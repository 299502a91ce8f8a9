//! What crosses by value: numbers and times as exact integers, and handles.

use massforge::{
    Entity, HostKey, InstanceHandle, Lifecycle, Number, Payload, Point, Refusal, Ticket, Time,
    World,
};

use crate::pointers::Out;
use crate::status::{MfStatus, Result, guard};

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
/// The host's own name for an item, which is saved and hashed with the instances that it gave. Zero is none.
pub type MfItemKey = u64;

/// A place in the host's space, which the engine only carries. It will never grow.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfPoint {
    /// The first coordinate.
    x: MfNumber,
    /// The second.
    y: MfNumber,
    /// The third, or zero in a flat game.
    z: MfNumber,
}

impl MfPoint {
    pub(crate) fn get(self) -> Point {
        let [x, y, z] = [self.x, self.y, self.z].map(Number::from_millionths);
        Point::new(x, y, z)
    }

    pub(crate) fn get_if(self, is_set: MfBool) -> Option<Point> {
        (is_set != 0).then(|| self.get())
    }
}

impl From<Option<Point>> for MfPoint {
    fn from(point: Option<Point>) -> Self {
        let Point { x, y, z } = point.unwrap_or_default();
        Self { x: x.millionths(), y: y.millionths(), z: z.millionths() }
    }
}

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

/// An entity. All zero is nobody. Once it is despawned, and in any other world, the handle is stale.
///
/// Two handles are the same if both halves are. No handle may be saved.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfEntity {
    low: u64,
    high: u64,
}

/// One instance of a lasting effect. All zero is none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfInstance {
    low: u64,
    high: u64,
}

/// One use of an ability, from its activation to its end. All zero is none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfLifecycle {
    low: u64,
    high: u64,
}

/// A queued request. All zero is none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfTicket {
    low: u64,
    high: u64,
}

/// An effect that has been launched, for the host to deliver. All zero is none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MfPayload {
    low: u64,
    high: u64,
}

macro_rules! handles {
    ($($foreign:ident = $native:ident;)*) => {$(
        impl From<$native> for $foreign {
            fn from(handle: $native) -> Self {
                let bits = handle.to_bits();
                Self { low: bits as u64, high: (bits >> 64) as u64 }
            }
        }

        impl From<Option<$native>> for $foreign {
            fn from(handle: Option<$native>) -> Self {
                handle.map(Self::from).unwrap_or_default()
            }
        }

        impl $foreign {
            /// Null, and bits that no world gave, are stale.
            pub(crate) fn get(self) -> Result<$native> {
                let bits = u128::from(self.high) << 64 | u128::from(self.low);
                Ok($native::from_bits(bits).ok_or(Refusal::Stale)?)
            }
        }
    )*};
}

handles! {
    MfEntity = Entity;
    MfInstance = InstanceHandle;
    MfLifecycle = Lifecycle;
    MfTicket = Ticket;
    MfPayload = Payload;
}

impl MfEntity {
    pub(crate) fn optional(self) -> Result<Option<Entity>> {
        (self.low != 0 || self.high != 0).then(|| self.get()).transpose()
    }

    /// For the queries that the engine would answer with a default.
    pub(crate) fn existing(self, world: &World) -> Result<Entity> {
        let entity = self.get()?;
        if world.exists(entity) { Ok(entity) } else { Err(Refusal::Stale.into()) }
    }
}

pub(crate) fn host_key(key: MfKey) -> Option<HostKey> {
    (key != 0).then_some(HostKey(key))
}

pub(crate) fn key_bits(key: Option<HostKey>) -> MfKey {
    key.map_or(0, |key| key.0)
}
