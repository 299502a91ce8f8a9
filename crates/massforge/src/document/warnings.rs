//! The lints, for rules that share their file with a scenario, rotations and params.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Document;
use super::inherit::{KINDS, is_abstract, parent_name};
use super::params::{PARAMS, read_by};
use super::tree::{Content, Node};
use crate::diagnostics::{At, Diagnostic, KeyPath, Report, RulesError};
use crate::spec::HostSpec;
use crate::symbols::Symbols;

impl Document {
    /// The [warnings](crate::spec::RulesSpec::warnings) about the rules, with their lines.
    ///
    /// Any name in the `scenario` or in a `rotation` counts as used, and a tag that they add as given.
    /// So does a parent, and every curve of a sheet, which other programs may share.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.rules()?;
        let (mut spec, root) = (self.spec()?, KeyPath::root());
        let mut set_at_spawn = spec.host.uses.clone();
        let rotations =
            spec.templates.keys().map(|name| root.key("templates").key(name).key("rotation"));
        for node in
            rotations.chain([root.key("scenario")]).filter_map(|path| self.root().find(&path))
        {
            credit(node, &mut spec.host, &mut set_at_spawn);
        }
        let unread = self.unread_params(&spec.host.uses);
        let curves =
            self.root().entries_of("curves").filter(|(_, curve)| self.is_from_sheet(curve));
        let definitions = KINDS.into_iter().flat_map(|kind| self.root().entries_of(kind));
        let parents = definitions.filter_map(|(_, definition)| parent_name(definition));
        spec.host.uses.extend(curves.map(|(name, _)| name).chain(parents).map(str::to_owned));
        let found = spec.warnings_with(&set_at_spawn)?.into_iter().chain(unread);
        Ok(self.locate_all(found.chain(self.files.warnings.iter().cloned())))
    }

    /// The [notes](crate::spec::RulesSpec::upgrade_notes) on what can play differently than it did in
    /// release 0.1, with their lines.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn upgrade_notes(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.rules()?;
        Ok(self.locate_all(self.spec()?.upgrade_notes()?))
    }

    fn is_from_sheet(&self, node: &Node) -> bool {
        self.files.sheets.contains(&node.span.file)
    }

    /// A param that nothing reads is most often a slip for one that is inherited.
    fn unread_params(&self, used_by_host: &[String]) -> Vec<Diagnostic> {
        let (root, mut report) = (self.root(), Report::default());
        let mut warn = |owner: &Node, at: At, read: &IndexSet<String>| {
            // Not every row needs every column, but a row that needs none has lost its parent.
            let mut cells =
                owner.entries_of(PARAMS).filter(|(_, param)| self.is_from_sheet(param)).peekable();
            if cells.peek().is_some() && !cells.any(|(name, _)| read.contains(name)) {
                let warning = Diagnostic::warning(
                    at.path(),
                    "this reads none of the params that a sheet gives it",
                );
                let help = "a sheet's `extends` is only for the definitions that it makes; give this one its own";
                report.add(warning.at_key().with_help(help));
            }
            for (name, param) in owner.entries_of(PARAMS) {
                if !read.contains(name) && !self.is_from_sheet(param) && !report.is_full() {
                    let help = report.suggest_near(name, read.iter().map(String::as_str));
                    let message = format!("no formula reads the param `{name}`");
                    let warning = Diagnostic::warning(at.key(PARAMS).key(name).path(), message);
                    report.add(warning.at_key().suggesting(help));
                }
            }
        };
        let mut read_anywhere = read_by(root, root);
        read_anywhere.extend(used_by_host.iter().cloned());
        for (_, attribute) in root.entries_of("attributes") {
            read_anywhere.extend(read_by(root, attribute));
        }
        for kind in KINDS {
            let mut read = read_by_families(root, kind);
            for (name, definition) in self.written.entries_of(kind) {
                let read = read.remove(name).unwrap_or_default();
                if !is_abstract(definition) {
                    warn(definition, At::Root.key(kind).key(name), &read);
                }
                read_anywhere.extend(read);
            }
        }
        warn(root, At::Root, &read_anywhere);
        report.into_diagnostics()
    }
}

/// The params that each definition, or any heir that it passes them to, reads.
fn read_by_families<'a>(root: &'a Node, kind: &str) -> FxHashMap<&'a str, IndexSet<String>> {
    let mut read = FxHashMap::<_, IndexSet<String>>::default();
    let definition = |name: &str| root.get(kind)?.get(name);
    for (name, heir) in root.entries_of(kind) {
        for param in read_by(root, heir) {
            let has_it =
                |name: &&str| definition(name).and_then(|it| it.get(PARAMS)?.get(&param)).is_some();
            let mut next = Some(name);
            while let Some(name) = next
                && read.entry(name).or_default().insert(param.clone())
            {
                next = definition(name).and_then(parent_name).filter(has_it);
            }
        }
    }
    read
}

/// Adds every name under a node to those that the host uses, and notes the attributes that it sets.
fn credit(node: &Node, host: &mut HostSpec, set_at_spawn: &mut Vec<String>) {
    match &node.content {
        Content::Text(_) | Content::Substituted(_) => {
            let text = node.text().unwrap_or_default();
            let dotted = text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '.'));
            let words = dotted.clone().flat_map(|name| name.split('.'));
            host.uses.extend(text.split('\'').chain(dotted).chain(words).map(str::to_owned));
        }
        Content::Array(items) => items.iter().for_each(|item| credit(item, host, set_at_spawn)),
        Content::Table(table) => {
            for (key, value) in table.iter() {
                match (key.as_str(), &value.content) {
                    ("add_tag", Content::Text(tag)) if Symbols::default().intern(tag).is_ok() => {
                        host.tags.push(tag.clone());
                    }
                    ("attributes", Content::Table(values)) => {
                        host.uses.extend(values.keys().cloned());
                        set_at_spawn.extend(values.keys().cloned());
                    }
                    _ => credit(value, host, set_at_spawn),
                }
            }
        }
        _ => {}
    }
}
