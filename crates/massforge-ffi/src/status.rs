//! Statuses, the message behind the last one, and the boundary that no panic crosses.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::TryLockError;

use massforge::{
    CancelReason, CommandError, NameError, NumberError, RecordingError, Refusal, RemovalReason,
    RulesError, SaveError, TimeError, Warning,
};
use massforge_net::{PacketError, Rejection, ServerError};

/// How a call ended: `MF_OK`, a negative `MF_ERROR_*`, or a positive `MF_REFUSED_*` where the game
/// said no. Later releases may add to both.
pub type MfStatus = i32;

/// The call did what it was asked.
pub const MF_OK: MfStatus = 0;
/// A pointer that the call needs is null.
pub const MF_ERROR_NULL: MfStatus = -1;
/// A string is not UTF-8.
pub const MF_ERROR_UTF8: MfStatus = -2;
/// A value is out of range, or an ID is of the wrong kind.
pub const MF_ERROR_ARGUMENT: MfStatus = -3;
/// The buffer is too short. The count says what it needs, and the call can be repeated.
pub const MF_ERROR_SHORT_BUFFER: MfStatus = -4;
/// The caller asks for something that only another version of the library has.
pub const MF_ERROR_VERSION: MfStatus = -5;
/// A name is unknown or malformed.
pub const MF_ERROR_NAME: MfStatus = -6;
/// The rules or a formula cannot be read, or have mistakes. The message lists them all.
pub const MF_ERROR_RULES: MfStatus = -7;
/// A save or a snapshot cannot be made or read.
pub const MF_ERROR_SAVE: MfStatus = -8;
/// Another call is using the object: the one that runs this callback, or one on another thread.
pub const MF_ERROR_IN_USE: MfStatus = -9;
/// The call met a bug in the library. If it was changing a world, that world is now poisoned.
pub const MF_ERROR_PANIC: MfStatus = -10;
/// An earlier call on this world ended in `MF_ERROR_PANIC`. It can only be destroyed, or give its recording.
pub const MF_ERROR_POISONED: MfStatus = -11;
/// Memory cannot hold a save or what it would load. Nothing has changed.
pub const MF_ERROR_MEMORY: MfStatus = -12;
/// A recording cannot be started, taken or read.
pub const MF_ERROR_RECORDING: MfStatus = -13;
/// A file or a writer did not take a recording or a command.
pub const MF_ERROR_WRITE: MfStatus = -14;

/// The ability lacks `open_to_clients`.
pub const MF_REFUSED_NOT_OPEN: MfStatus = 1001;
/// The caster is not the client's.
pub const MF_REFUSED_NOT_OWNED: MfStatus = 1002;
/// The entity is not among those that the client sees.
pub const MF_REFUSED_NOT_SEEN: MfStatus = 1003;
/// The client has made too many requests.
pub const MF_REFUSED_RATE_LIMITED: MfStatus = 1004;
/// The server's host would not have it.
pub const MF_REFUSED_DENIED: MfStatus = 1005;
/// The packet was cut short or altered, or is not meant for this end.
pub const MF_REFUSED_PACKET_DAMAGED: MfStatus = 1101;
/// The packet's sender has other rules, or another release. It is to be expected for a moment at a reload.
pub const MF_REFUSED_PACKET_OTHER_RULES: MfStatus = 1102;
/// The packet is whole, but says what no honest sender would.
pub const MF_REFUSED_PACKET_MALFORMED: MfStatus = 1103;
/// The packet is from a client that is not connected.
pub const MF_REFUSED_PACKET_UNKNOWN_CLIENT: MfStatus = 1104;

/// The version of this header: the major number in the high 16 bits, and the minor in the low.
pub const MF_ABI_VERSION: u32 = (1 << 16) | 1;

/// Refusals are everyday answers, so they carry no text to allocate.
pub(crate) enum Error {
    Refused(Refusal),
    Failed(MfStatus, String),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(status: MfStatus, message: impl Display) -> Self {
        Self::Failed(status, message.to_string())
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(MF_ERROR_ARGUMENT, message)
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref().copied()).unwrap_or("no message");
        Self::new(MF_ERROR_PANIC, format_args!("the library panicked: {text}"))
    }

    fn status(&self) -> MfStatus {
        match *self {
            Self::Refused(refusal) => refusal.code(),
            Self::Failed(status, _) => status,
        }
    }
}

/// An engine enum whose constants in the header count from 1, which leaves 0 for none.
pub(crate) trait Coded {
    fn code(self) -> i32;
}

macro_rules! coded {
    ($($reason:ty),*) => {$(
        impl Coded for $reason {
            fn code(self) -> i32 {
                self as i32 + 1
            }
        }
    )*};
}

coded!(Refusal, CancelReason, RemovalReason, Warning);

impl Coded for Rejection {
    fn code(self) -> i32 {
        match self {
            Self::Refused(refusal) => refusal.code(),
            Self::NotOpen => MF_REFUSED_NOT_OPEN,
            Self::NotOwned => MF_REFUSED_NOT_OWNED,
            Self::NotSeen => MF_REFUSED_NOT_SEEN,
            Self::RateLimited => MF_REFUSED_RATE_LIMITED,
            _ => MF_REFUSED_DENIED,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => write!(f, "{refusal}: {}", refusal.description()),
            Self::Failed(_, message) => f.write_str(message),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl<T> From<TryLockError<T>> for Error {
    fn from(error: TryLockError<T>) -> Self {
        match error {
            TryLockError::Poisoned(_) => {
                Self::new(MF_ERROR_POISONED, "the object is poisoned by an earlier panic")
            }
            TryLockError::WouldBlock => Self::new(
                MF_ERROR_IN_USE,
                "the object is in use, by another thread or by the call that runs this callback",
            ),
        }
    }
}

impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        let is_memory = matches!(error, SaveError::OutOfMemory);
        Self::new(if is_memory { MF_ERROR_MEMORY } else { MF_ERROR_SAVE }, error)
    }
}

impl From<TimeError> for Error {
    fn from(error: TimeError) -> Self {
        match error {
            TimeError::Undrained => Refusal::Undrained.into(),
            _ => Self::argument(error),
        }
    }
}

impl From<CommandError> for Error {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Refused(refusal) => refusal.into(),
            CommandError::Time(error) => error.into(),
            CommandError::Save(error) => error.into(),
            other => Self::argument(other),
        }
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Refused(refusal) => refusal.into(),
            _ => Self::new(rejection.code(), rejection),
        }
    }
}

impl From<PacketError> for Error {
    fn from(error: PacketError) -> Self {
        let status = match error {
            PacketError::Damaged => MF_REFUSED_PACKET_DAMAGED,
            PacketError::OtherRules => MF_REFUSED_PACKET_OTHER_RULES,
            PacketError::UnknownClient => MF_REFUSED_PACKET_UNKNOWN_CLIENT,
            _ => MF_REFUSED_PACKET_MALFORMED,
        };
        Self::new(status, error)
    }
}

impl From<ServerError> for Error {
    fn from(error: ServerError) -> Self {
        match error {
            ServerError::Stale => Refusal::Stale.into(),
            ServerError::NotSeen => Self::new(MF_REFUSED_NOT_SEEN, error),
            _ => Self::argument(error),
        }
    }
}

impl From<RecordingError> for Error {
    fn from(error: RecordingError) -> Self {
        let is_write = matches!(error, RecordingError::Write(_));
        Self::new(if is_write { MF_ERROR_WRITE } else { MF_ERROR_RECORDING }, error)
    }
}

macro_rules! statuses {
    ($($error:ty => $status:ident,)*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::new($status, error)
            }
        }
    )*};
}

statuses! {
    NameError => MF_ERROR_NAME,
    NumberError => MF_ERROR_ARGUMENT,
    RulesError => MF_ERROR_RULES,
}

/// The last error, which becomes text only if it is asked for.
#[derive(Default)]
struct Last {
    unread: Option<Error>,
    text: CString,
}

thread_local! {
    static LAST: RefCell<Last> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> MfStatus {
    // What a panic leaves half changed is behind a lock, which it poisons.
    let error = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return MF_OK,
        Ok(Err(error)) => error,
        Err(payload) => Error::from_panic(&*payload),
    };
    let status = error.status();
    // A destructor of the host's may call in after the thread's storage has gone.
    let _ = LAST.try_with(|last| last.borrow_mut().unread = Some(error));
    status
}

/// Why this thread's last failed call failed, or an empty string. It is never null, and is valid
/// until the thread's next failed call.
#[unsafe(no_mangle)]
pub extern "C" fn mf_last_error() -> *const c_char {
    let text = LAST.try_with(|last| {
        let mut last = last.borrow_mut();
        if let Some(error) = last.unread.take() {
            last.text = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
        }
        last.text.as_ptr()
    });
    text.unwrap_or(c"".as_ptr())
}

/// The `MF_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn mf_abi_version() -> u32 {
    MF_ABI_VERSION
}

/// Given `MF_ABI_VERSION`, checks that the library has the header's major version and is no older.
#[unsafe(no_mangle)]
pub extern "C" fn mf_abi_check(version: u32) -> MfStatus {
    guard(|| {
        if version >> 16 == MF_ABI_VERSION >> 16 && version <= MF_ABI_VERSION {
            return Ok(());
        }
        let [needed, own] = [version, MF_ABI_VERSION].map(|v| format!("{}.{}", v >> 16, v as u16));
        let message = format!("the program needs ABI {needed}, but the library has {own}");
        Err(Error::new(MF_ERROR_VERSION, message))
    })
}
