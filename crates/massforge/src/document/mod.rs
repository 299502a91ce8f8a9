//! Rules files: TOML with includes, read so that every mistake has a line and a column.

mod decode;
mod file;
mod findings;
mod load;
mod origin;
mod reader;
#[cfg(feature = "csv")]
mod sheet;
mod sheet_kind;
mod sources;
mod syntax;
mod tree;
mod warnings;

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use self::decode::{Decoded, decode};
use self::file::File;
pub use self::sources::Sources;
use self::tree::{Content, Node};
use crate::diagnostics::{Diagnostic, KeyPath, Location, Part, RulesError, Segment};
use crate::rules::Rules;
use crate::spec::{RulesSpec, Value};

impl Rules {
    /// Loads a TOML file and all that it includes.
    ///
    /// # Errors
    /// Every mistake in the files, each with its line and column.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RulesError> {
        Document::load(path)?.rules()
    }

    /// Loads rules from TOML text that names no other file.
    ///
    /// ```
    /// let rules = massforge::Rules::from_toml("[attributes.health]\nlethal = true")?;
    /// assert!(rules.is_lethal(rules.attribute("health")?));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Every mistake in the text, each with its line and column.
    pub fn from_toml(text: &str) -> Result<Self, RulesError> {
        Document::from_toml(text)?.rules()
    }

    /// Loads rules from files that the caller has read.
    ///
    /// # Errors
    /// Every mistake in the files, each with its line and column.
    pub fn from_sources(sources: &Sources) -> Result<Self, RulesError> {
        Document::from_sources(sources)?.rules()
    }
}

/// A rules file and its includes, parsed and merged but not yet checked.
///
/// It is for tools that keep tables of their own in a rules file (`scenario` at the top level of the
/// main file, and `rotation` in a template) and report mistakes in them as the engine does.
///
/// ```
/// use massforge::{Document, KeyPath};
///
/// let document = Document::from_toml("[scenario]\nseed = 7")?;
/// let seed = KeyPath::root().key("scenario").key("seed");
/// assert_eq!(document.get::<u64>(&seed)?, 7);
/// assert_eq!(document.location(&seed).line(), 2);
/// # Ok::<(), massforge::RulesError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Document {
    /// The main file is the first.
    files: Vec<Arc<File>>,
    root: Node,
    /// What two files both define. It is reported along with the mistakes in the rules.
    conflicts: Vec<Diagnostic>,
    /// The names of the curves that came from CSV files.
    sheet_curves: Vec<String>,
}

impl Document {
    /// Reads a file and all that it includes.
    ///
    /// # Errors
    /// If a file cannot be read or parsed, or is past a limit.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RulesError> {
        load::load(path.as_ref(), &mut origin::Disk)
    }

    /// Reads text that names no other file. Diagnostics call it `rules.toml`.
    ///
    /// # Errors
    /// If the text cannot be parsed, or is past a limit.
    pub fn from_toml(text: &str) -> Result<Self, RulesError> {
        Self::from_sources(&Sources::new("rules.toml", text))
    }

    /// Reads files that the caller supplies.
    ///
    /// # Errors
    /// If a file is missing, cannot be parsed, or is past a limit.
    pub fn from_sources(sources: &Sources) -> Result<Self, RulesError> {
        load::load(&sources.main, &mut sources.origin())
    }

    /// The names of the files that were read, the main one first.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// The rules as data, with the includes merged in.
    ///
    /// # Errors
    /// Every unknown key, value of the wrong type and ID defined twice.
    pub fn spec(&self) -> Result<RulesSpec, RulesError> {
        let Decoded { value, report, .. } = decode(&self.root, &[]);
        self.conclude(value, report.into_diagnostics())
    }

    /// The compiled rules.
    ///
    /// # Errors
    /// Every mistake in them.
    pub fn rules(&self) -> Result<Rules, RulesError> {
        let Decoded { value, report, doubts } = decode(&self.root, &[]);
        // Past the limit, stand-ins are no longer kept track of.
        let value = value.filter(|_| !report.is_full());
        let mut mistakes = report.into_diagnostics();
        let rules = value.and_then(|spec| {
            let keep = |error: RulesError| {
                mistakes.extend(
                    error
                        .into_diagnostics()
                        .into_iter()
                        .filter(|found| !doubts.explain(&found.path)),
                );
            };
            Rules::from_spec(&spec).map_err(keep).ok()
        });
        self.conclude(rules, mistakes)
    }

    /// Whether there is a value at a path.
    pub fn contains(&self, path: &KeyPath) -> bool {
        self.root.find(path).is_some()
    }

    /// The keys of the table at a path, as they were written, or `None` if there is no table.
    pub fn keys(&self, path: &KeyPath) -> Option<Vec<&str>> {
        match &self.root.find(path)?.content {
            Content::Table(table) => Some(table.keys().map(String::as_str).collect()),
            _ => None,
        }
    }

    /// The length of the array at a path, or `None` if there is no array.
    pub fn array_len(&self, path: &KeyPath) -> Option<usize> {
        match &self.root.find(path)?.content {
            Content::Array(items) => Some(items.len()),
            _ => None,
        }
    }

    /// Deserialises the value at a path.
    ///
    /// # Errors
    /// If there is none; else every value of the wrong type, and every key that a struct does not have.
    pub fn get<T: DeserializeOwned>(&self, path: &KeyPath) -> Result<T, RulesError> {
        self.get_except(path, &[])
    }

    /// Deserialises the table at a path as if it did not have these keys. They are still suggested for typos.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    pub fn get_except<T: DeserializeOwned>(
        &self,
        path: &KeyPath,
        keys: &[&str],
    ) -> Result<T, RulesError> {
        let Some(node) = self.root.find(path) else {
            return Err(self
                .locate(Diagnostic::error(path.clone(), format!("`{path}` is missing")))
                .into());
        };
        let Decoded { value, report, .. } = decode(node, keys);
        report.finish(value).map_err(|error| self.locate_within(path, error))
    }

    /// Replaces the value at a path, or adds a key to the table that the path leads to.
    ///
    /// # Errors
    /// If the path does not lead into a table or to an element of an array.
    pub fn set(&mut self, path: &KeyPath, value: impl Into<Value>) -> Result<(), RulesError> {
        let content = match value.into() {
            Value::Number(number) if number == number.floor() => {
                Content::Integer(number.to_int().into())
            }
            Value::Number(number) => Content::Float(number.to_string()),
            Value::Formula(text) => Content::Text(text),
        };
        self.set_content(path, content)
    }

    /// The same for `true` or `false`.
    ///
    /// # Errors
    /// As for [`set`](Self::set).
    pub fn set_bool(&mut self, path: &KeyPath, value: bool) -> Result<(), RulesError> {
        self.set_content(path, Content::Boolean(value))
    }

    fn set_content(&mut self, path: &KeyPath, content: Content) -> Result<(), RulesError> {
        let place = path.0.split_last().and_then(|(last, way)| {
            let parent = way.iter().try_fold(&mut self.root, Node::child_mut)?;
            if let (Content::Table(table), Segment::Key(key)) = (&mut parent.content, last) {
                table
                    .entry(key.clone())
                    .or_insert_with(|| Node::new(Content::Date, parent.key.clone()));
            }
            parent.child_mut(last)
        });
        match place {
            Some(node) => node.content = content,
            None => {
                return Err(self
                    .locate(Diagnostic::error(path.clone(), format!("there is no `{path}`")))
                    .into());
            }
        }
        Ok(())
    }

    /// Where the value at a path was written, or the nearest one that holds it if it was not.
    pub fn location(&self, path: &KeyPath) -> Location {
        let (file, bytes) = self.span(path, &Part::Value);
        self.files[file].location(&bytes)
    }

    /// Gives a diagnostic the location of its path, so that it displays with its line.
    pub fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if diagnostic.location.is_none() && !diagnostic.path.0.is_empty() {
            let (file, bytes) = self.span(&diagnostic.path, &diagnostic.part);
            diagnostic.location = Some(self.files[file].location(&bytes));
        }
        diagnostic
    }

    /// Locates the mistakes in a formula or an action that was taken from `path`.
    pub fn locate_within(&self, path: &KeyPath, error: RulesError) -> RulesError {
        let moved = |found: Diagnostic| Diagnostic { path: path.join(&found.path), ..found };
        self.locate_all(error.into_diagnostics().into_iter().map(moved)).into()
    }

    /// Locates diagnostics, and puts them in the order of their files and lines.
    pub fn locate_all(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
        let mut located: Vec<_> = diagnostics.into_iter().map(|found| self.locate(found)).collect();
        located.sort_by_cached_key(|found| match &found.location {
            Some(at) => (false, self.files().position(|name| name == at.file), at.line, at.column),
            None => (true, None, 0, 0),
        });
        // Every row of a CSV file repeats a mistake in its header.
        located.dedup_by(|one, other| {
            one.location.is_some()
                && (&one.location, &one.message) == (&other.location, &other.message)
        });
        located
    }

    fn conclude<T>(&self, value: Option<T>, mistakes: Vec<Diagnostic>) -> Result<T, RulesError> {
        let mistakes = self.locate_all(self.conflicts.iter().cloned().chain(mistakes));
        value.filter(|_| mistakes.is_empty()).ok_or_else(|| mistakes.into())
    }

    fn span(&self, path: &KeyPath, part: &Part) -> (usize, std::ops::Range<usize>) {
        let span = match (self.root.find(path), part) {
            (Some(Node { content: Content::Text(_), span, .. }), Part::Text(bytes)) => {
                return (span.file, self.files[span.file].inside_string(&span.bytes, bytes));
            }
            (Some(node), Part::Value | Part::Text(_)) => &node.span,
            _ => &self.root.nearest(path).key,
        };
        (span.file, span.bytes.clone())
    }
}
