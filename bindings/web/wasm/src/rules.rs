//! Compiled rules.

use massforge::Id;
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::js::JsProject;
use crate::project::sources;

/// Compiled rules. They never change, and any number of worlds may share them.
#[wasm_bindgen]
pub struct Rules(pub(crate) massforge::Rules);

#[wasm_bindgen]
impl Rules {
    /// Compiles one file's text. A `MassforgeError` has every mistake.
    #[wasm_bindgen(js_name = fromToml)]
    pub fn from_toml(text: &str) -> Result<Self> {
        Ok(Self(massforge::Rules::from_toml(text)?))
    }

    /// Compiles a file with its includes and sheets.
    #[wasm_bindgen(js_name = fromProject)]
    pub fn from_project(project: &JsProject) -> Result<Self> {
        Ok(Self(massforge::Rules::from_sources(&sources(project)?)?))
    }

    /// The names of the attributes.
    #[wasm_bindgen(getter)]
    pub fn attributes(&self) -> Vec<String> {
        self.names(self.0.attributes())
    }

    /// The names of the effects.
    #[wasm_bindgen(getter)]
    pub fn effects(&self) -> Vec<String> {
        self.names(self.0.effects())
    }

    /// The names of the abilities.
    #[wasm_bindgen(getter)]
    pub fn abilities(&self) -> Vec<String> {
        self.names(self.0.abilities())
    }

    /// The names of the templates.
    #[wasm_bindgen(getter)]
    pub fn templates(&self) -> Vec<String> {
        self.names(self.0.templates())
    }

    fn names(&self, ids: impl Iterator<Item = impl Id>) -> Vec<String> {
        ids.map(|id| self.0.name(id).to_owned()).collect()
    }
}
