//! Rules files: TOML with includes, sheets, inheritance and params, read so that every mistake has
//! a line and a column.
//!
//! `load` merges the files and sheets into the tree as it was written, which `set` can change.
//! `resolve` applies `inherit` and `params` to that, and `decode` turns the result into a spec.

mod decode;
mod file;
mod findings;
mod inherit;
mod load;
mod params;
mod resolve;
#[cfg(feature = "schema")]
mod schema;
mod sheet;
mod sources;
mod syntax;
mod tree;
mod warnings;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde::de::DeserializeOwned;

use self::decode::{Decoded, decode, decode_rules};
use self::file::File;
use self::load::Files;
use self::params::PARAMS;
use self::resolve::Resolved;
pub use self::sources::Sources;
use self::sources::{Disk, FileSystem};
use self::tree::{Content, Node, Table};
use crate::diagnostics::{Diagnostic, KeyPath, Location, Part, Report, RulesError, Segment};
use crate::rules::Rules;
use crate::spec::{RulesSpec, Value};
use crate::symbols::NameError;

/// The tables that [`Document::show`] looks in.
const DEFINITION_TABLES: [&str; 8] = [
    "attributes",
    "effects",
    "abilities",
    "templates",
    "curves",
    "damage",
    "cooldown_groups",
    "clocks",
];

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
/// Its paths lead to definitions as they are resolved, abstract ones included.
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
    files: Arc<Files>,
    written: Node,
    /// Worked out when it is first needed, and again after a `set`.
    resolved: OnceLock<Arc<Resolved>>,
}

impl Document {
    fn read(main: &Path, system: &mut dyn FileSystem) -> Result<Self, RulesError> {
        let (files, written) = load::load(main, system)?;
        Ok(Self { files: Arc::new(files), written, resolved: OnceLock::new() })
    }

    fn resolved(&self) -> &Resolved {
        self.resolved.get_or_init(|| Arc::new(Resolved::new(&self.written)))
    }

    fn root(&self) -> &Node {
        &self.resolved().root
    }

    /// Reads a file and all that it includes.
    ///
    /// # Errors
    /// If a file cannot be read or parsed, or is past a limit.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, RulesError> {
        Self::read(path.as_ref(), &mut Disk)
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
        Self::read(&sources.main, &mut sources.file_system())
    }

    /// The names of the files that were read, the main one first.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        IndexSet::<_>::from_iter(self.files.list.iter().map(|file| file.name.as_str())).into_iter()
    }

    /// The rules as data, with the includes and sheets merged in, and inheritance and params resolved.
    ///
    /// # Errors
    /// Every unknown key, value of the wrong type and ID defined twice.
    pub fn spec(&self) -> Result<RulesSpec, RulesError> {
        let Decoded { value, report, .. } = decode_rules(self.checkable_root()?);
        self.conclude(value, report.into_diagnostics())
    }

    /// The compiled rules.
    ///
    /// # Errors
    /// Every mistake in them.
    pub fn rules(&self) -> Result<Rules, RulesError> {
        let Decoded { value, report, doubts } = decode_rules(self.checkable_root()?);
        // Past the limit, stand-ins are no longer kept track of.
        let value = value.filter(|_| !report.is_full());
        let mut mistakes = report.into_diagnostics();
        let rules = value.and_then(|spec| {
            let keep = |error: RulesError| {
                let found = error.into_diagnostics().into_iter();
                mistakes.extend(found.filter(|found| !doubts.explain(&found.path)));
            };
            Rules::from_spec(&spec).map_err(keep).ok()
        });
        self.conclude(rules, mistakes)
    }

    /// A definition as TOML, with what it inherits, its sheets' values, and numbers for its params.
    ///
    /// A bare name shows each definition that has it. One such as `abilities.whip` picks a table.
    ///
    /// ```
    /// let document = massforge::Document::from_toml(r#"
    ///     abilities.weapon = { abstract = true, cooldown = "param.every * 2" }
    ///     abilities.whip = { extends = "weapon", params.every = 3 }
    /// "#)?;
    /// assert!(document.show("whip")?.starts_with("[abilities.whip]\ncooldown = 6\n"));
    /// # Ok::<(), massforge::RulesError>(())
    /// ```
    ///
    /// # Errors
    /// If nothing has the name, or `extends` or `params` have a mistake. The rules need not compile.
    pub fn show(&self, name: &str) -> Result<String, RulesError> {
        let root = self.conclude(Some(self.root()), Vec::new())?;
        let shown = DEFINITION_TABLES.into_iter().filter_map(|kind| {
            let inside = name.strip_prefix(kind).and_then(|rest| rest.strip_prefix('.'));
            let definitions = root.get(kind)?.table()?;
            let (name, definition) =
                definitions.get_key_value(name).or_else(|| definitions.get_key_value(inside?))?;
            Some(syntax::write_definition(kind, name, definition))
        });
        let shown: Vec<_> = shown.collect();
        if shown.is_empty() {
            let known = DEFINITION_TABLES.into_iter().flat_map(|kind| root.entries_of(kind));
            let error = NameError::unknown("definition", name, known.map(|(name, _)| name));
            return Err(Diagnostic::from_name_error(KeyPath::root(), &error).into());
        }
        Ok(shown.join("\n"))
    }

    /// A formula from outside the document, with the numbers of the top-level `params` put in.
    pub fn substitute_params(&self, formula: &str) -> String {
        params::substitute_in(&self.written, formula)
    }

    /// Whether there is a value at a path.
    pub fn contains(&self, path: &KeyPath) -> bool {
        self.root().find(path).is_some()
    }

    /// The keys of the table at a path, as they were written, or `None` if there is no table.
    pub fn keys(&self, path: &KeyPath) -> Option<Vec<&str>> {
        match &self.root().find(path)?.content {
            Content::Table(table) => Some(table.keys().map(String::as_str).collect()),
            _ => None,
        }
    }

    /// The length of the array at a path, or `None` if there is no array.
    pub fn array_len(&self, path: &KeyPath) -> Option<usize> {
        match &self.root().find(path)?.content {
            Content::Array(items) => Some(items.len()),
            _ => None,
        }
    }

    /// Deserialises the value at a path.
    ///
    /// A [`Value`] comes with its params replaced, and a `String` as it was written. A number or a
    /// time may be written as a formula of params and constants.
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
        let Some(node) = self.root().find(path) else {
            return Err(self
                .locate(Diagnostic::error(path.clone(), format!("`{path}` is missing")))
                .into());
        };
        let Decoded { value, report, .. } = decode(node, keys);
        report.finish(value).map_err(|error| self.locate_within(path, error))
    }

    /// Replaces the value at a path, or adds a key to the table that the path leads to.
    ///
    /// It acts as an edit of the file would: heirs follow their parent, and an heir that is given a
    /// value no longer inherits it.
    ///
    /// # Errors
    /// If the path does not lead into a table or to an element of an array, or names an unknown param.
    pub fn set(&mut self, path: &KeyPath, value: impl Into<Value>) -> Result<(), RulesError> {
        let content = match value.into() {
            Value::Number(number) => number.into(),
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

    /// The same for any value that is written in TOML, such as `["a", "b"]` or `{ use = "zap" }`.
    ///
    /// ```
    /// use massforge::{Document, KeyPath};
    ///
    /// let mut document = Document::from_toml("attributes.health.default = 100")?;
    /// document.set_toml(&KeyPath::root().key("attributes").key("health"), "{ default = 250 }")?;
    /// let rules = document.rules()?;
    /// assert_eq!(rules.attribute_default(rules.attribute("health")?), 250.into());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`set`](Self::set), or if the text is not one TOML value.
    pub fn set_toml(&mut self, path: &KeyPath, text: &str) -> Result<(), RulesError> {
        let table = syntax::parse(&File::new(String::new(), format!("value = {text}")), 0)
            .map_err(|flaws| Vec::from_iter(flaws.into_iter().map(|flaw| flaw.diagnostic)))?;
        let Ok([mut value]) = <[Node; 1]>::try_from(Vec::from_iter(table.into_values())) else {
            return Err(
                Diagnostic::error(KeyPath::root(), format!("`{text}` is not one value")).into()
            );
        };
        value.move_to(self.root().span_of(path, &Part::Value));
        self.set_content(path, value.content)
    }

    fn set_content(&mut self, path: &KeyPath, content: Content) -> Result<(), RulesError> {
        let mut written = self.written.clone();
        let place = match written.find(path) {
            Some(_) => path.0.iter().try_fold(&mut written, Node::child_mut),
            None => {
                self.check_param(path)?;
                make_place(&mut written, self.root(), path)
            }
        };
        let Some(place) = place else {
            return Err(self
                .locate(Diagnostic::error(path.clone(), format!("there is no `{path}`")))
                .into());
        };
        place.content = content;
        (self.written, self.resolved) = (written, OnceLock::new());
        Ok(())
    }

    /// Any name would do as a new param, so a typo would change nothing.
    fn check_param(&self, path: &KeyPath) -> Result<(), RulesError> {
        let [owner @ .., Segment::Key(table), Segment::Key(name)] = &path.0[..] else {
            return Ok(());
        };
        let takes_params = match owner {
            [Segment::Key(kind), _] => inherit::KINDS.contains(&&**kind),
            _ => owner.is_empty(),
        };
        match self.root().find(&KeyPath(owner.into())) {
            Some(owner) if takes_params && table == PARAMS && !self.contains(path) => {
                let error =
                    NameError::unknown("param", name, owner.entries_of(PARAMS).map(|it| it.0));
                Err(Diagnostic::from_name_error(KeyPath::root(), &error).into())
            }
            _ => Ok(()),
        }
    }

    /// Where the value at a path was written, or the nearest one that holds it if it was not.
    pub fn location(&self, path: &KeyPath) -> Location {
        self.location_of(path, &Part::Value)
    }

    /// Gives a diagnostic the location of its path, so that it displays with its line.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        self.explain_and_locate(diagnostic, &mut Report::default())
    }

    /// Locates the mistakes in a formula or an action that was taken from `path`.
    pub fn locate_within(&self, path: &KeyPath, error: RulesError) -> RulesError {
        self.locate_all(error.into_diagnostics().into_iter().map(|found| found.within(path))).into()
    }

    /// Locates diagnostics, and puts them in the order of their files and lines.
    pub fn locate_all(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
        let mut budget = Report::default();
        let located =
            diagnostics.into_iter().map(|found| self.explain_and_locate(found, &mut budget));
        let mut located: Vec<_> = located.collect();
        let order = |name: &str| self.files.list.iter().position(|file| file.name == name);
        located.sort_by_cached_key(|found| match &found.location {
            Some(at) => (false, order(&at.file), at.line, at.column),
            None => (true, None, 0, 0),
        });
        // Every heir repeats a mistake of its parent, and every row one in its sheet's header.
        let mut seen = rustc_hash::FxHashSet::default();
        located.retain(|found| {
            found.location().is_none_or(|at| seen.insert((at.to_string(), found.message.clone())))
        });
        located
    }

    fn explain_and_locate(&self, found: Diagnostic, budget: &mut Report) -> Diagnostic {
        if found.location.is_some() || found.path.0.is_empty() {
            return found;
        }
        let found = self.resolved().explain(&self.written, found, budget);
        Diagnostic { location: Some(self.location_of(&found.path, &found.part)), ..found }
    }

    fn location_of(&self, path: &KeyPath, part: &Part) -> Location {
        let span = self.root().span_of(path, part);
        let file = &self.files.list[span.file];
        match self.root().find(path).and_then(|node| node.written_bytes(part)) {
            Some(bytes) => file.location(&file.inside_string(&span.bytes, &bytes)),
            None => file.location(&span.bytes),
        }
    }

    fn checkable_root(&self) -> Result<&Node, RulesError> {
        if self.resolved().is_worth_checking() {
            Ok(self.root())
        } else {
            self.conclude(None, Vec::new())
        }
    }

    /// The value, unless these or the earlier stages found a mistake.
    fn conclude<T>(&self, value: Option<T>, found: Vec<Diagnostic>) -> Result<T, RulesError> {
        let resolved = self.resolved();
        let earlier = self.files.mistakes.iter().chain(&resolved.mistakes).cloned();
        let found = found.into_iter().filter(|found| !resolved.is_excused(&found.path));
        let mistakes = self.locate_all(earlier.chain(found));
        value.filter(|_| mistakes.is_empty()).ok_or_else(|| mistakes.into())
    }
}

/// The place in `written` for a path that it lacks. Of what is inherited on the way there, a table is
/// begun empty, since it merges, and an array is copied, since it replaces.
fn make_place<'a>(
    mut written: &'a mut Node,
    mut resolved: &Node,
    path: &KeyPath,
) -> Option<&'a mut Node> {
    let (last, way) = path.0.split_last()?;
    for segment in way {
        resolved = resolved.child(segment)?;
        if let (Some(table), Segment::Key(key)) = (written.table_mut(), segment) {
            let own = if resolved.table().is_some() {
                resolved.with(Table::new())
            } else {
                resolved.clone()
            };
            table.entry(key.clone()).or_insert(own);
        }
        written = written.child_mut(segment)?;
    }
    if let (Some(table), Segment::Key(key)) = (written.table_mut(), last) {
        let span = resolved.child(last).map_or(&resolved.key, |inherited| &inherited.span);
        table.entry(key.clone()).or_insert_with(|| Node::new(Table::new(), span.clone()));
    }
    written.child_mut(last)
}
