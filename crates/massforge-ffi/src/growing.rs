//! Structs that later releases may append fields to.

use crate::status::{Error, Result};

/// No struct will grow this large, so a larger size was never set.
const MAX_STRUCT_SIZE: usize = 1024;

/// A struct whose first field is its `u32` size.
///
/// # Safety
/// It is `repr(C)`, and holds only integers, the types of `pointers` and structs of those.
pub(crate) unsafe trait Growing: Default {}

/// Implements [`Growing`]. It stands right below the struct, where its conditions can be seen to hold.
macro_rules! growing {
    ($name:ident) => {
        const _: () = assert!(std::mem::offset_of!($name, size) == 0);
        // SAFETY: it is a `repr(C)` struct of such fields, as the header shows.
        unsafe impl $crate::growing::Growing for $name {}
    };
}

pub(crate) use growing;

/// The size of the caller's version of `T`, if any version can have it.
pub(crate) fn plausible<T>(size: usize, name: &str) -> Result<usize> {
    if (1..=MAX_STRUCT_SIZE).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    Err(Error::argument(format_args!("the size of `{name}` is {size}; set it with sizeof")))
}
