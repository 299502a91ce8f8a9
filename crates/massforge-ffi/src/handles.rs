//! Handles, which cross by value.

use massforge::{Entity, HostKey, InstanceHandle, Lifecycle, Refusal, Ticket, World};

use crate::scalars::MfKey;
use crate::status::Result;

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
