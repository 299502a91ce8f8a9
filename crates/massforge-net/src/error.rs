//! Why a packet, a request or a call is refused.

use massforge::Refusal;
use massforge::replication::BadImage;

/// Why a packet was refused. Nothing has changed then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// Its checksum is wrong: it was cut short or altered, or is not meant for this end.
    #[error("the packet is damaged, or is not meant for this end")]
    Damaged,
    /// Its sender has other rules, or another release. It is to be expected for a moment at a reload.
    #[error("the packet was made for other rules, or by another release")]
    OtherRules,
    /// It is whole, but says what no honest sender would.
    #[error("the packet is malformed: {0}")]
    Malformed(&'static str),
    /// The client is not connected.
    #[error("the packet is from a client that is not connected")]
    UnknownClient,
}

impl From<BadImage> for PacketError {
    fn from(error: BadImage) -> Self {
        Self::Malformed(error.reason())
    }
}

pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), PacketError> {
    if holds { Ok(()) } else { Err(PacketError::Malformed(otherwise)) }
}

/// Why a client's request was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// The ability lacks `open_to_clients`.
    #[error("the ability is not open to clients")]
    NotOpen,
    /// The caster is not the client's.
    #[error("the client does not own the caster")]
    NotOwned,
    /// The target is not among the entities that the client sees.
    #[error("the client does not see the target")]
    NotSeen,
    /// The client has asked too often, or 32 of its requests still wait for their answers.
    #[error("the client has made too many requests")]
    RateLimited,
    /// The server's host would not have it.
    #[error("the server denied it")]
    Denied,
    /// The rules do not allow it now.
    #[error("it was refused: {0}")]
    Refused(#[from] Refusal),
}

/// Why a [`Server`](crate::Server) refused a call. Nothing has changed then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// No such client is connected.
    #[error("the client is not connected")]
    UnknownClient,
    /// A client with that ID is connected.
    #[error("the client is connected already")]
    AlreadyConnected,
    /// The entity is gone, or is another world's.
    #[error("the entity's handle is stale")]
    Stale,
    /// The entity is not in the client's interest set.
    #[error("the client does not see the entity")]
    NotSeen,
    /// More than [`MAX_INTEREST`](crate::MAX_INTEREST) entities would be in sight of one client.
    #[error("a client can see at most 65,536 entities")]
    TooManyEntities,
    /// The budget is below [`MIN_BUDGET`](crate::MIN_BUDGET).
    #[error("a packet needs a budget of at least 256 bytes")]
    BudgetTooSmall,
}
