//! The engine's errors as Python's.

use std::fmt::Display;

use massforge_workbench::{Error, write_errors};
use pyo3::PyErr;
use pyo3::exceptions::PyValueError;

pyo3::import_exception!(massforge._errors, RulesError);

/// A mistake in the rules or in a study, with its diagnostics.
pub fn mistake<E: Into<Error>>(error: E) -> PyErr {
    let (error, mut lines) = (error.into(), String::new());
    write_errors(&mut lines, &error);
    RulesError::new_err((error.to_string(), lines))
}

/// A name, a number, a time or a save that will not do.
pub fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}
