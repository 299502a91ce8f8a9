//! Asking for memory ahead of its use.

/// Starts loading a value's cache line, without waiting for it. Only x86-64 has a safe way to ask.
///
/// It goes to the second-level cache, which can wait on far more lines at once than the first can.
#[inline(always)]
pub(crate) fn prefetch<T>(value: Option<&T>) {
    let Some(value) = value else { return };
    #[cfg(target_arch = "x86_64")]
    safe_arch::prefetch_t1(value);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
