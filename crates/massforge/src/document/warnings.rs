//! The lints, for rules that share their file with a scenario and rotations.

use super::Document;
use super::tree::{Content, Node};
use crate::diagnostics::{Diagnostic, KeyPath, RulesError};
use crate::spec::HostSpec;
use crate::symbols::Symbols;

impl Document {
    /// The [warnings](crate::spec::RulesSpec::warnings) about the rules, with their lines.
    ///
    /// Any name in the `scenario` or in a `rotation` counts as used, and a tag that they add as given.
    /// So does every curve of a CSV file, which other programs may share.
    ///
    /// # Errors
    /// If the rules do not load.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, RulesError> {
        self.rules()?;
        let (mut spec, root) = (self.spec()?, KeyPath::root());
        let mut set_at_spawn = spec.host.uses.clone();
        let rotations =
            spec.templates.keys().map(|name| root.key("templates").key(name).key("rotation"));
        for node in rotations.chain([root.key("scenario")]).filter_map(|path| self.root.find(&path))
        {
            credit(node, &mut spec.host, &mut set_at_spawn);
        }
        spec.host.uses.extend(self.sheet_curves.iter().cloned());
        Ok(self.locate_all(spec.lint(&set_at_spawn)?))
    }
}

/// Adds every name under a node to those that the host uses, and notes the attributes that it sets.
fn credit(node: &Node, host: &mut HostSpec, set_at_spawn: &mut Vec<String>) {
    match &node.content {
        Content::Text(text) => {
            let dotted = text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '.'));
            let words = dotted.clone().flat_map(|name| name.split('.'));
            host.uses.extend(text.split('\'').chain(dotted).chain(words).map(str::to_owned));
        }
        Content::Array(items) => items.iter().for_each(|item| credit(item, host, set_at_spawn)),
        Content::Table(table) => {
            for (key, value) in table {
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
