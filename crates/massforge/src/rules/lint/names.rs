//! Names that lead nowhere, and definitions that no name leads to.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Linter;
use crate::diagnostics::{At, Diagnostic};
use crate::ids::{DefinitionId, Symbol};
use crate::rules::Catalog;
use crate::rules::compile::{SymbolKind, Usage};

impl Linter<'_> {
    /// Each tag and label that something has, with its parents, by kind.
    fn given(&self) -> [IndexSet<Symbol>; 2] {
        let symbols = &self.rules.symbols;
        let written = self.notes.symbols.iter().filter(|used| used.usage == Usage::Gives);
        let written = written.map(|used| (used.kind, used.symbol));
        let labels = self.rules.damage_kinds.iter().map(|(_, kind)| kind.label.0);
        let labels = labels.chain(self.spec.host.uses.iter().filter_map(|name| {
            std::iter::successors(Some(name.as_str()), |name| Some(name.rsplit_once('.')?.0))
                .take(crate::symbols::MAX_NAME_LENGTH)
                .find_map(|name| symbols.find(name))
        }));
        let mut given = [IndexSet::new(), IndexSet::new()];
        for (kind, symbol) in written.chain(labels.map(|label| (SymbolKind::Label, label))) {
            given[kind as usize].extend(symbols.lineage(symbol));
        }
        given
    }

    pub(super) fn names_never_given(&mut self) {
        let (symbols, given) = (&self.rules.symbols, self.given());
        let of_host: FxHashSet<_> =
            self.spec.host.tags.iter().filter_map(|name| symbols.find(name)).collect();

        for used in self.notes.symbols.iter().filter(|used| used.usage == Usage::Needs) {
            let kind = used.kind;
            let from_host = kind == SymbolKind::Tag
                && symbols.lineage(used.symbol).any(|tag| of_host.contains(&tag));
            if from_host || given[kind as usize].contains(&used.symbol) {
                continue;
            }
            let name = symbols.name(used.symbol);
            let (message, key) = match kind {
                SymbolKind::Tag => (format!("nothing gives the tag `{name}`"), "tags"),
                SymbolKind::Label => (format!("nothing has the label `{name}`"), "uses"),
            };
            let known = given[kind as usize].iter().map(|&known| symbols.name(known));
            let help = self.report.suggest_near(name, known);
            let help = help.unwrap_or_else(|| {
                format!("if it comes from the host, list it in `{key}` under `[host]`")
            });
            let warning = Diagnostic::warning(used.path.clone(), message).with_help(help);
            self.report.add(Diagnostic { part: used.part.clone(), ..warning });
        }
    }

    /// Templates are left out, since they are what a host starts from.
    pub(super) fn unused_definitions(&mut self) {
        fn named<I: DefinitionId, T>(catalog: &Catalog<I, T>) -> (&'static str, Vec<&str>) {
            (I::KIND, catalog.names().collect())
        }

        let (rules, spec, root, host) = (self.rules, self.spec, At::Root, At::Root.key("host"));
        let of_host: FxHashSet<_> = spec.host.uses.iter().map(String::as_str).collect();
        let tables = [
            (root.key("attributes"), named(&rules.attributes)),
            (root.key("effects"), named(&rules.effects)),
            (root.key("abilities"), named(&rules.abilities)),
            (root.key("cooldown_groups"), named(&rules.groups)),
            (root.key("damage"), named(&rules.damage_kinds)),
            (root.key("curves"), ("curve", rules.curves.keys().map(String::as_str).collect())),
            (root.key("events"), named(&rules.events)),
            (host.key("functions"), named(&rules.host_functions)),
            (host.key("actions"), named(&rules.host_actions)),
        ];
        for (table, (kind, names)) in tables {
            for (index, name) in names.into_iter().enumerate() {
                let (at, works_alone) = match table {
                    At::Key(_, "events" | "actions") => (table.index(index), false),
                    At::Key(_, "attributes") => {
                        let attribute = &spec.attributes[index];
                        (table.key(name), attribute.lethal || !attribute.thresholds.is_empty())
                    }
                    At::Key(_, "damage") => (table.key(name), name == "default"),
                    _ => (table.key(name), false),
                };
                if !works_alone
                    && !of_host.contains(name)
                    && !self.notes.used.contains(&(kind, name.to_owned()))
                {
                    let warning =
                        Diagnostic::warning(at.path(), format!("nothing uses the {kind} `{name}`"));
                    self.report.add(
                        warning
                            .at_key()
                            .with_help("if the host does, list it in `uses` under `[host]`"),
                    );
                }
            }
        }
    }
}
