//! Errors as exceptions.

use std::fmt::Display;

use js_sys::Array;
use massforge::{
    Diagnostic, NameError, NumberError, RecordingError, Refusal, RulesError, SaveError, Severity,
    TimeError,
};
use wasm_bindgen::prelude::*;

use crate::plain::object;

#[wasm_bindgen(raw_module = "../interop.js")]
extern "C" {
    type MassforgeError;

    #[wasm_bindgen(constructor)]
    fn new(message: &str, details: JsValue) -> MassforgeError;
}

pub type Result<T> = std::result::Result<T, Exception>;

/// What a call throws.
pub struct Exception(JsValue);

impl Exception {
    pub fn new(message: impl Display) -> Self {
        Self::with(message, JsValue::UNDEFINED)
    }

    fn with(message: impl Display, details: JsValue) -> Self {
        Self(MassforgeError::new(&message.to_string(), details).into())
    }

    fn of_mistakes(message: impl Display, mistakes: &[Diagnostic]) -> Self {
        Self::with(message, object! { diagnostics: diagnostics(mistakes) })
    }
}

impl From<Exception> for JsValue {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<JsValue> for Exception {
    fn from(thrown: JsValue) -> Self {
        Self(thrown)
    }
}

impl From<RulesError> for Exception {
    fn from(error: RulesError) -> Self {
        Self::of_mistakes(&error, error.diagnostics())
    }
}

impl From<massforge_workbench::Error> for Exception {
    fn from(error: massforge_workbench::Error) -> Self {
        Self::of_mistakes(&error, error.diagnostics())
    }
}

impl From<Refusal> for Exception {
    fn from(refusal: Refusal) -> Self {
        Self::with(refusal.description(), object! { refusal: refusal.name() })
    }
}

macro_rules! by_message {
    ($($error:ty),*) => {$(
        impl From<$error> for Exception {
            fn from(error: $error) -> Self {
                Self::new(error)
            }
        }
    )*};
}

by_message!(NameError, NumberError, RecordingError, SaveError, TimeError, serde_json::Error);

pub fn diagnostics(all: &[Diagnostic]) -> Array {
    all.iter().map(diagnostic).collect()
}

fn diagnostic(found: &Diagnostic) -> JsValue {
    let location = found.location().map(|at| {
        object! { file: at.file(), line: at.line(), column: at.column(), length: at.length() }
    });
    object! {
        severity: if found.severity() == Severity::Error { "error" } else { "warning" },
        code: found.code().name(),
        message: found.message(),
        help: found.help(),
        location: location,
    }
}
