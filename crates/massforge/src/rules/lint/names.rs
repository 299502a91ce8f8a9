//! Names that lead nowhere, and definitions that no name leads to.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::steps::Damage;
use super::{Linter, path_of};
use crate::diagnostics::{At, Diagnostic, KeyPath};
use crate::ids::{DefinitionId, Label, Symbol};
use crate::rules::compile::{SymbolKind, Usage};
use crate::rules::{Catalog, Cooldowns, Link, Op, TriggerEvent};

/// What a label can be looked for on.
#[derive(Clone, Copy)]
enum Carrier {
    Hit,
    Heal,
    Effect,
    Ability,
}

impl Carrier {
    fn of(event: TriggerEvent) -> Option<Self> {
        use TriggerEvent::*;
        match event {
            BeforeDealing | BeforeDamage | BeforeLoss | Damaged | DealtDamage => Some(Self::Hit),
            BeforeHeal | Healed | DealtHeal => Some(Self::Heal),
            BeforeEffect | GainedEffect | AppliedEffect => Some(Self::Effect),
            BeforeAbility | BeganAbility | UsedAbility | Interrupted => Some(Self::Ability),
            GotKill | Died | Custom(_) => None,
        }
    }

    /// Its name, and the table that takes its labels.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Hit => ("hit", "the `damage` or `hit` action itself"),
            Self::Heal => ("heal", "the `heal` action itself"),
            Self::Effect => ("effect", "the effect"),
            Self::Ability => ("ability", "the ability"),
        }
    }
}

impl Linter<'_> {
    /// The names in `host.uses`, or their nearest parents that the rules mention.
    fn used_by_host(&self) -> impl Iterator<Item = Symbol> {
        self.spec.host.uses.iter().filter_map(|name| {
            std::iter::successors(Some(name.as_str()), |name| Some(name.rsplit_once('.')?.0))
                .take(crate::symbols::MAX_NAME_LENGTH)
                .find_map(|name| self.rules.symbols.find(name))
        })
    }

    /// Each tag and label that something has, with its parents, by kind.
    fn given(&self) -> [IndexSet<Symbol>; 2] {
        let symbols = &self.rules.symbols;
        let written = self.notes.symbols.iter().filter(|used| used.usage == Usage::Gives);
        let written = written.map(|used| (used.kind, used.symbol));
        let labels = self.rules.damage_kinds.iter().map(|(_, kind)| kind.label.0);
        let labels = labels.chain(self.used_by_host());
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

    /// The labels, with their parents, that each kind of carrier has. The host may give its own to any.
    fn carried(&self) -> [FxHashSet<Symbol>; 4] {
        let rules = self.rules;
        let of_host = self.used_by_host().flat_map(|symbol| rules.symbols.lineage(symbol));
        let of_host: FxHashSet<_> = of_host.collect();
        let mut carried = [(); 4].map(|()| of_host.clone());
        let mut add = |carrier: Carrier, labels: &mut dyn Iterator<Item = Label>| {
            carried[carrier as usize]
                .extend(labels.flat_map(|label| rules.symbols.lineage(label.0)));
        };
        add(Carrier::Hit, &mut rules.damage_kinds.iter().map(|(_, kind)| kind.label));
        add(Carrier::Effect, &mut rules.effects.iter().flat_map(|(_, it)| &it.labels).copied());
        add(Carrier::Ability, &mut rules.abilities.iter().flat_map(|(_, it)| &it.labels).copied());
        for placed in self.steps {
            let op = &placed.step.op;
            let hooked = placed.list.trigger.and_then(|trigger| Carrier::of(trigger.event));
            if let (&Op::AddLabel { label }, Some(carrier)) = (op, hooked) {
                add(carrier, &mut std::iter::once(label));
            }
            add(
                Carrier::Hit,
                &mut Damage::of(op, rules).iter().flat_map(|part| part.labels(rules)),
            );
            if let Op::Heal { labels, .. } = op {
                add(Carrier::Heal, &mut labels.iter().copied());
            }
        }
        carried
    }

    /// Labels that something has, but not the kind of thing on which they are looked for.
    pub(super) fn labels_out_of_reach(&mut self) {
        let (rules, carried) = (self.rules, self.carried());
        let given = &self.given()[SymbolKind::Label as usize];
        let check = |this: &mut Self, path: KeyPath, carrier: Carrier, labels: &[Label]| {
            let is_astray = |label: &&Label| {
                given.contains(&label.0) && !carried[carrier as usize].contains(&label.0)
            };
            if let Some(label) = labels.iter().find(is_astray) {
                let (name, (what, place)) = (rules.symbols.name(label.0), carrier.words());
                let message = format!(
                    "no {what} has the label `{name}`: it is only on other things, which do not pass it on"
                );
                this.advise(path, message, format!("add `labels = [\"{name}\"]` to {place}"));
            }
        };
        for (id, effect) in rules.effects.iter() {
            let path = path_of("effects", rules.effects.name(id));
            check(self, path.key("immunity"), Carrier::Effect, &effect.immunity);
            for (index, trigger) in effect.triggers.iter().enumerate() {
                let path = path.key("triggers").index(index);
                for (key, labels) in [("labels", &trigger.labels), ("except", &trigger.except)] {
                    match Carrier::of(trigger.event) {
                        Some(carrier) => check(self, path.key(key), carrier, labels),
                        None if labels.is_empty() => {}
                        None => self.advise(
                            path.key(key),
                            format!("this event has no labels, so `{key}` never matches"),
                            "remove it, and test the parties in `when`",
                        ),
                    }
                }
            }
        }
        for placed in self.steps {
            match placed.step.op {
                Op::Dispel { label, .. } | Op::Transfer { label, .. } => {
                    check(self, placed.verb_path(), Carrier::Effect, &[label]);
                }
                Op::StartCooldown { ability: Cooldowns::Labelled(label), .. }
                | Op::ReduceCooldown { ability: Cooldowns::Labelled(label), .. } => {
                    check(self, placed.verb_path(), Carrier::Ability, &[label]);
                }
                _ => {}
            }
        }
    }

    /// Effects that do nothing but hold tags, which nothing tests. Any other effect's tags may well
    /// be for the host to show.
    pub(super) fn idle_tags(&mut self) {
        const INERT_KEYS: [&str; 14] = [
            "tags",
            "duration",
            "labels",
            "inputs",
            "clock",
            "stacking",
            "requires",
            "blocked_by",
            "suspended_by",
            "survives_death",
            "ends_with_source",
            "text",
            "meta",
            "renamed_from",
        ];
        let (rules, symbols) = (self.rules, &self.rules.symbols);
        let tests = (self.notes.symbols.iter())
            .filter(|used| used.kind == SymbolKind::Tag && used.usage == Usage::Needs);
        let of_host = self.spec.host.tags.iter().filter_map(|name| symbols.find(name));
        let tested: FxHashSet<_> =
            tests.map(|used| used.symbol).chain(of_host).chain(self.used_by_host()).collect();
        let parents = self.steps.iter().filter_map(|placed| match placed.step.op {
            Op::Apply { link: Some(Link::Newest(parent)), .. }
            | Op::Summon { link: Some(Link::Newest(parent)), .. } => Some(parent),
            _ => None,
        });
        let watched: FxHashSet<_> = parents.chain(self.notes.queried.iter().copied()).collect();
        for ((id, effect), (name, spec)) in rules.effects.iter().zip(&self.spec.effects) {
            let mut held = effect.tags.iter().flat_map(|tag| symbols.lineage(tag.0));
            if let Some(tag) = spec.tags.first()
                && !held.any(|tag| tested.contains(&tag))
                && !watched.contains(&id)
                && spec.keys().all(|(key, is_set)| !is_set || INERT_KEYS.contains(&key))
            {
                self.advise(
                    path_of("effects", name).key("tags"),
                    format!("nothing tests the tag `{tag}`, so `{name}` does nothing"),
                    format!("add `blocked_by = [\"{tag}\"]` to what it should stop, or list it in `uses` under `[host]` if the host reads it"),
                );
            }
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
            (root.key("clocks"), named(&rules.clocks)),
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
                    At::Key(_, "damage" | "clocks") => (table.key(name), name == "default"),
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
