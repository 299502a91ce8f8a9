//! The names in the rules that a sheet's headings and side names can mean.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spec::SheetKind;
use crate::document::inherit::{is_abstract, parent_name};
use crate::document::params::{PARAMS, read_by};
use crate::document::tree::Node;

/// Names that can also be found in another letter case or spacing, as people type them in sheets.
#[derive(Default)]
pub(super) struct Names {
    exact: IndexSet<String>,
    by_skeleton: FxHashMap<String, Vec<usize>>,
}

/// A name in lower case with no spacing. That between digits stays, since `1_11` is not `11_1`.
fn skeleton(name: &str) -> String {
    let mut skeleton = String::new();
    for word in name.split(|c: char| c.is_whitespace() || c == '_').filter(|word| !word.is_empty())
    {
        if skeleton.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            skeleton.push('_');
        }
        skeleton += &word.to_lowercase();
    }
    skeleton
}

impl Names {
    pub(super) fn insert(&mut self, name: &str) {
        if let (index, true) = self.exact.insert_full(name.into()) {
            self.by_skeleton.entry(skeleton(name)).or_default().push(index);
        }
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.exact.contains(name)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.exact.iter().map(String::as_str)
    }

    /// Those that differ from a name at most in case and spacing.
    pub(super) fn alike(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let indices = self.by_skeleton.get(&skeleton(name));
        indices.into_iter().flatten().map(|&index| self.exact[index].as_str())
    }

    /// The name itself, or else the only one that is like it.
    pub(super) fn find(&self, name: &str) -> Option<&str> {
        self.exact.get(name).map(String::as_str).or_else(|| {
            let mut alike = self.alike(name);
            alike.next().filter(|_| alike.next().is_none())
        })
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|name| all.insert(name));
        all
    }
}

/// What the rules have for the sheets of one kind.
#[derive(Default)]
pub(in crate::document) struct Vocabulary {
    /// The attributes of templates, and the params that definitions of this kind have or read.
    pub(super) headings: Names,
    attributes: FxHashSet<String>,
    /// Those in the rules, and those that sheets have made so far.
    pub(super) definitions: Names,
    in_rules: FxHashSet<String>,
    pub(super) abstract_ones: FxHashSet<String>,
    /// The names that an `extends` in the rules gives.
    pub(super) parents: FxHashSet<String>,
}

impl Vocabulary {
    pub(in crate::document) fn new(root: &Node, kind: SheetKind) -> Self {
        let mut all = Self::default();
        if kind == SheetKind::Curves {
            return all;
        }
        let is_templates = kind == SheetKind::Templates;
        for (name, _) in root.entries_of(if is_templates { "attributes" } else { PARAMS }) {
            all.headings.insert(name);
            all.attributes.extend(is_templates.then(|| name.into()));
        }
        for (name, definition) in root.entries_of(kind.table()) {
            definition.entries_of(PARAMS).for_each(|(param, _)| all.headings.insert(param));
            read_by(root, definition).iter().for_each(|param| all.headings.insert(param));
            all.definitions.insert(name);
            all.in_rules.insert(name.into());
            all.abstract_ones.extend(is_abstract(definition).then(|| name.into()));
            all.parents.extend(parent_name(definition).map(Into::into));
        }
        all
    }

    pub(in crate::document) fn is_in_rules(&self, definition: &str) -> bool {
        self.in_rules.contains(definition)
    }

    /// The table of a definition that takes the values under a heading.
    pub(super) fn table_for(&self, heading: &str) -> &'static str {
        if self.attributes.contains(heading) { "attributes" } else { PARAMS }
    }
}
