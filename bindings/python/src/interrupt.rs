//! Ctrl-C for work that runs without the GIL.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How often the GIL is taken to run Python's signal handlers.
const PERIOD: Duration = Duration::from_millis(100);

pub struct Signals {
    checked: Instant,
}

impl Signals {
    pub fn new() -> Self {
        Self { checked: Instant::now() }
    }

    /// Gives what a handler raised, such as `KeyboardInterrupt`.
    pub fn check(&mut self) -> PyResult<()> {
        if self.checked.elapsed() < PERIOD {
            return Ok(());
        }
        self.checked = Instant::now();
        Python::attach(|py| py.check_signals())
    }
}

/// Leaves the enclosing [`abortable`] from a callback that has no way to return an error.
pub fn abort(error: PyErr) -> ! {
    resume_unwind(Box::new(error))
}

/// Runs a job that may [`abort`]. The caller must not use what it leaves half done.
pub fn abortable<T>(job: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|cause| Err(*cause.downcast().unwrap_or_else(|bug| resume_unwind(bug))))
}
