//! The engine and the workbench as JavaScript calls them.
//!
//! Doc comments on exported items become the package's TypeScript docs.

mod answers;
mod error;
mod host;
mod js;
mod plain;
mod project;
mod queries;
mod recordings;
mod rules;
mod sim;
mod typings;
mod world;

use wasm_bindgen::prelude::*;

/// A panic would otherwise reach JavaScript as "unreachable".
#[wasm_bindgen(start)]
fn explain_panics() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&format!("a fault in massforge: {panic}"))
    }));
}
