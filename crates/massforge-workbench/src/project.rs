//! A rules file, and what has been changed in it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use massforge::{Diagnostic, Document, KeyPath, Rules, RulesError, Sources, World};

use crate::error::Error;
use crate::scenario::{self, Loader, Scenario, Sizes};
use crate::setting::{self, Setting};
use crate::text::{escape_controls, printable};

/// A rules file with its includes and sheets. Every job starts from one.
///
/// ```
/// use massforge::Sources;
/// use massforge_workbench::Project;
///
/// let mut project = Project::from_sources(Sources::new("rules.toml", "effects.stun.duration = 2"))?;
/// project.set(&"effects.stun.duration=3".parse()?)?;
/// assert!(project.show("stun", None)?.contains("duration = 3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    /// Reads files that the caller supplies, those that a scenario travels to included.
    ///
    /// # Errors
    /// If one is missing, cannot be parsed, or is past a limit.
    pub fn from_sources(sources: Sources) -> Result<Self, Error> {
        let document = Document::from_sources(&sources)?;
        Ok(Self::new(document, move |path| {
            Document::from_sources(&sources.with_main(&path.to_string_lossy()))
        }))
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
        let mut warnings = Vec::new();
        if self.has_scenario() {
            warnings = self.scenario(Sizes::default())?.warnings();
        } else {
            scenario::check_rules(&self.document).map_err(|error| self.explain(error))?;
        }
        warnings.extend(self.document.warnings()?);
        Ok(self.document.locate_all(warnings))
    }

    /// The lines that can play differently than they did in release 0.1.
    ///
    /// # Errors
    /// Every mistake in the rules.
    pub fn upgrade_notes(&self) -> Result<Vec<Diagnostic>, Error> {
        self.document.upgrade_notes().map_err(|error| self.explain(error))
    }

    /// Each definition of this name as TOML, resolved as [`Document::show`] does, and then its tooltip as
    /// a comment. The tooltip is worded for a new entity of the template `owner`, if one is given.
    ///
    /// # Errors
    /// If nothing has the name, or the rules have a mistake.
    pub fn show(&self, name: &str, owner: Option<&str>) -> Result<String, Error> {
        let definitions = self.document.show(name).map_err(|error| self.explain(error))?;
        let rules = self.document.rules().map_err(|error| self.explain(error))?;
        let mut shown = escape_controls(&definitions).to_string();
        for table in ["attributes", "effects", "abilities", "templates"] {
            let bare =
                name.strip_prefix(table).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
            let Some(tooltip) = tooltip(&rules, table, bare, owner)? else { continue };
            shown += &format!(
                "\n# The tooltip of {}:\n",
                printable(&KeyPath::root().key(table).key(bare).to_string())
            );
            for line in tooltip.lines() {
                shown += &format!("# {}\n", printable(line));
            }
        }
        Ok(shown)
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

/// `None` if the table has no such definition, or that has no `text`.
fn tooltip(
    rules: &Rules,
    table: &str,
    name: &str,
    owner: Option<&str>,
) -> Result<Option<String>, Error> {
    let mut world = World::new(rules, 0);
    let itself = rules.template(name).ok().filter(|_| table == "templates");
    let owner = owner.map(|name| rules.template(name)).transpose();
    let owner = owner.map_err(|error| Diagnostic::from_name_error(KeyPath::root(), &error))?;
    let owner =
        owner.or(itself).map(|template| world.spawn(template)).transpose().map_err(Error::new)?;
    Ok(match table {
        "attributes" => rules.attribute(name).ok().and_then(|id| world.tooltip(id, owner, None)),
        "effects" => rules.effect(name).ok().and_then(|id| world.tooltip(id, owner, None)),
        "abilities" => rules.ability(name).ok().and_then(|id| world.tooltip(id, owner, None)),
        _ => itself.and_then(|id| world.tooltip(id, owner, None)),
    })
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.document.files().collect();
        f.debug_struct("Project").field("files", &files).field("settings", &self.settings).finish()
    }
}
