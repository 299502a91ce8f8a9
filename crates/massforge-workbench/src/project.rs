//! A rules file, and what has been changed in it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use massforge::{Diagnostic, Document, KeyPath, RulesError};

use crate::error::Error;
use crate::scenario::{self, Loader, Scenario, Sizes};
use crate::setting::{self, Setting};

/// A rules file with its includes and sheets. Every job starts from one.
#[derive(Clone)]
pub struct Project {
    document: Document,
    load: Arc<Loader>,
    settings: Vec<Setting>,
}

impl Project {
    /// `load` opens the other rules files that a scenario travels to, as [`Document::load`] does.
    pub fn new(
        document: Document,
        load: impl Fn(&Path) -> Result<Document, RulesError> + Send + Sync + 'static,
    ) -> Self {
        Self { document, load: Arc::new(load), settings: Vec::new() }
    }

    /// The file, with the values that have been set.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Replaces a value of the file, and says where.
    ///
    /// # Errors
    /// If the key leads nowhere. Whether the value suits it shows when the rules are compiled.
    pub fn set(&mut self, setting: &Setting) -> Result<KeyPath, Error> {
        let path = setting.apply(&mut self.document)?;
        self.settings.push(setting.clone());
        Ok(path)
    }

    /// The values that have been set, in order.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// The warnings about the rules. A scenario is checked too, but not played.
    ///
    /// # Errors
    /// Every mistake.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        if self.has_scenario() {
            self.scenario(Sizes::default())?;
        } else {
            scenario::check_rules(&self.document).map_err(|error| self.explain(error))?;
        }
        Ok(self.document.warnings()?)
    }

    /// `names` are those that are bound before its first step.
    pub(crate) fn scenario(&self, names: Sizes) -> Result<Scenario, Error> {
        Scenario::new(self.document.clone(), names, &*self.load).map_err(|it| self.explain(it))
    }

    pub(crate) fn has_scenario(&self) -> bool {
        self.document.contains(&KeyPath::root().key("scenario"))
    }

    pub(crate) fn loader(&self) -> &Loader {
        &*self.load
    }

    /// What makes `massforge run` play with the settings. Each option has a space before it.
    pub(crate) fn options(&self) -> String {
        setting::options(&self.settings)
    }

    pub(crate) fn explain(&self, error: impl Into<Error>) -> Error {
        error.into().with_options(self.options())
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.document.files().collect();
        f.debug_struct("Project").field("files", &files).field("settings", &self.settings).finish()
    }
}
