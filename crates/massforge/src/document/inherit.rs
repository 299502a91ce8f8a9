//! Gives each definition what it inherits through `extends`.

use rustc_hash::FxHashSet;

use super::tree::{Content, Node, Table};
use crate::diagnostics::{At, Diagnostic, DiagnosticCode, KeyPath, Report};

/// The tables whose definitions can extend each other, and what each calls one of them.
pub(super) const KINDS: [&str; 3] = ["effects", "abilities", "templates"];
pub(super) const NOUNS: [&str; 3] = ["effect", "ability", "template"];

pub(super) const EXTENDS: &str = "extends";
pub(super) const ABSTRACT: &str = "abstract";
const NOT_INHERITED: [&str; 3] = [EXTENDS, ABSTRACT, "renamed_from"];

/// Heirs multiply a parent's size, so a small file could otherwise ask for any amount of memory.
const MAX_INHERITED_VALUES: usize = 4_000_000;

/// A string counts as one more value for each this many bytes.
const BYTES_PER_VALUE: usize = 64;

/// How many names of a cycle its message lists.
const CYCLE_SHOWN: usize = 8;

pub(super) fn is_abstract(definition: &Node) -> bool {
    matches!(definition.get(ABSTRACT), Some(Node { content: Content::Boolean(true), .. }))
}

pub(super) fn parent_name(definition: &Node) -> Option<&str> {
    definition.get(EXTENDS)?.text()
}

/// Fills in every heir, and gives the paths of those whose ancestry has a mistake.
///
/// `None` means that the heirs together are past the limit, which is reported.
pub(super) fn inherit(root: &mut Node, report: &mut Report) -> Option<FxHashSet<KeyPath>> {
    let mut heirs = Heirs { report, orphans: FxHashSet::default(), budget: MAX_INHERITED_VALUES };
    for (kind, noun) in KINDS.into_iter().zip(NOUNS) {
        let takes_part =
            |definition: &Node| definition.get(EXTENDS).or(definition.get(ABSTRACT)).is_some();
        if root.entries_of(kind).any(|(_, definition)| takes_part(definition)) {
            let definitions = root.table_mut()?.get_mut(kind)?.table_mut()?;
            heirs.fill_in(definitions, At::Root.key(kind), noun)?;
        }
    }
    Some(heirs.orphans)
}

#[derive(Clone, Copy)]
enum Parent {
    None,
    At(usize),
    /// It names one that cannot be used.
    Lost,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    OnChain,
    Done,
}

struct Heirs<'a> {
    report: &'a mut Report,
    orphans: FxHashSet<KeyPath>,
    /// How many more values may be inherited.
    budget: usize,
}

impl Heirs<'_> {
    /// Walks up each chain of parents and merges on the way down, so a long one needs no deep stack.
    fn fill_in(&mut self, definitions: &mut Table, at: At, noun: &'static str) -> Option<()> {
        let names: Vec<_> = definitions.keys().cloned().collect();
        let mut parents: Vec<_> =
            names.iter().map(|name| self.parent(definitions, name, at.key(name), noun)).collect();
        let mut progress = vec![Progress::Waiting; names.len()];
        for start in 0..names.len() {
            let (mut chain, mut next) = (Vec::new(), Parent::At(start));
            while let Parent::At(index) = next
                && progress[index] == Progress::Waiting
            {
                progress[index] = Progress::OnChain;
                chain.push(index);
                next = parents[index];
            }
            if let Parent::At(first) = next
                && progress[first] == Progress::OnChain
            {
                let cycle = &chain[chain.iter().position(|&index| index == first)?..];
                self.report_cycle(at.key(&names[first]), cycle.iter().map(|&index| &*names[index]));
                cycle.iter().for_each(|&index| parents[index] = Parent::Lost);
            }
            for &index in chain.iter().rev() {
                progress[index] = Progress::Done;
                let heir = at.key(&names[index]);
                let is_orphan = match parents[index] {
                    Parent::None => false,
                    Parent::Lost => true,
                    Parent::At(parent) => {
                        self.spend(size(&definitions[parent]), heir)?;
                        definitions[index] =
                            merged(&definitions[parent], &definitions[index], &NOT_INHERITED);
                        !self.orphans.is_empty()
                            && self.orphans.contains(&at.key(&names[parent]).path())
                    }
                };
                self.orphans.extend(is_orphan.then(|| heir.path()));
            }
        }
        Some(())
    }

    fn parent(&mut self, definitions: &Table, name: &str, at: At, noun: &'static str) -> Parent {
        let definition = &definitions[name];
        if definition.get(ABSTRACT).is_some_and(|it| !matches!(it.content, Content::Boolean(_))) {
            self.report.error(at.key(ABSTRACT), "`abstract`: expected `true` or `false`");
            self.orphans.insert(at.path());
        }
        let Some(extends) = definition.get(EXTENDS) else { return Parent::None };
        let Some(parent) = extends.text() else {
            self.report
                .error(at.key(EXTENDS), format!("`extends`: expected the name of one {noun}"));
            return Parent::Lost;
        };
        definitions.get_index_of(parent).map_or_else(
            || {
                let others = definitions.keys().map(String::as_str).filter(|&other| other != name);
                let help = self.report.suggest_near(parent, others);
                self.report.add(
                    Diagnostic::unknown(at.key(EXTENDS).path(), noun, parent).suggesting(help),
                );
                Parent::Lost
            },
            Parent::At,
        )
    }

    fn report_cycle<'a>(&mut self, first: At, names: impl ExactSizeIterator<Item = &'a str>) {
        let is_long = names.len() > CYCLE_SHOWN;
        let mut shown: Vec<_> = names.take(CYCLE_SHOWN).map(|name| format!("`{name}`")).collect();
        shown.push(if is_long { "…".into() } else { shown[0].clone() });
        self.report
            .error(first.key(EXTENDS), format!("`extends` forms a cycle: {}", shown.join(" -> ")));
    }

    fn spend(&mut self, values: usize, heir: At) -> Option<()> {
        let Some(left) = self.budget.checked_sub(values) else {
            let message =
                format!("definitions can inherit at most {MAX_INHERITED_VALUES} values in all");
            let error = Diagnostic::error(heir.key(EXTENDS).path(), message);
            self.report.add(error.with_code(DiagnosticCode::Unreadable));
            return None;
        };
        self.budget = left;
        Some(())
    }
}

fn size(node: &Node) -> usize {
    let keys = node.table().into_iter().flat_map(Table::keys).map(String::as_str);
    let bytes: usize = keys.chain(node.text()).map(str::len).sum();
    1 + bytes / BYTES_PER_VALUE + node.children().map(size).sum::<usize>()
}

/// Tables merge key by key, with the parent's keys first. Any other value is the heir's.
fn merged(parent: &Node, heir: &Node, except: &[&str]) -> Node {
    let (Some(inherited), Some(own)) = (parent.table(), heir.table()) else { return heir.clone() };
    let mut table = Table::with_capacity(inherited.len().max(own.len()));
    for (key, node) in inherited.iter().filter(|(key, _)| !except.contains(&key.as_str())) {
        let node = own.get(key).map_or_else(|| node.clone(), |own| merged(node, own, &[]));
        table.insert(key.clone(), node);
    }
    for (key, node) in own {
        if !table.contains_key(key) {
            table.insert(key.clone(), node.clone());
        }
    }
    heir.with(table)
}
