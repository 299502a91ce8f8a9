//! Resolves the names that a spec uses. `None` from a method means that it has reported a mistake.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Compiler;
use super::site::{Home, Site};
use crate::diagnostics::{At, Diagnostic, KeyPath, Part, Place, Segment, alternatives};
use crate::formula::{Role, VarSlot};
use crate::ids::{
    AbilityId, AttributeId, ClockId, DamageKindId, DefinitionId, EffectId, Input, Label, Symbol,
    Tag,
};
use crate::number::Number;
use crate::rules::{Catalog, EffectClock, Labels};
use crate::symbols::NameError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Tag,
    Label,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Gives,
    /// Tests it or removes it.
    Needs,
}

/// One use of a tag or a label.
pub(crate) struct SymbolUse {
    pub(crate) symbol: Symbol,
    pub(crate) kind: SymbolKind,
    pub(crate) usage: Usage,
    pub(crate) path: KeyPath,
    pub(crate) part: Part,
}

/// An action that does not name the attribute that it changes.
#[derive(Clone, Copy)]
pub(crate) enum ImplicitWrite {
    Damage(Option<DamageKindId>),
    Heal,
    Revive,
}

/// What the compiler notes down for the lints as it resolves names.
#[derive(Default)]
pub(crate) struct Notes {
    /// The kind and name of each definition that another one names.
    pub(crate) used: FxHashSet<(&'static str, String)>,
    /// The attributes that an action names and writes.
    pub(crate) written: FxHashSet<AttributeId>,
    /// The effects whose instances a formula asks about.
    pub(crate) queried: FxHashSet<EffectId>,
    pub(crate) implicit_writes: Vec<(KeyPath, ImplicitWrite)>,
    pub(crate) symbols: Vec<SymbolUse>,
    /// What can only be seen while a formula or a role is being compiled.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Notes {
    pub(super) fn definition(&mut self, at: At, kind: &'static str, name: &str) {
        let is_own = match &at.path().0[..] {
            [Segment::Key(table), Segment::Key(owner), ..] if owner == name => {
                [("effects", EffectId::KIND), ("abilities", AbilityId::KIND)]
                    .contains(&(table.as_str(), kind))
            }
            _ => false,
        };
        if !is_own {
            self.used.insert((kind, name.to_owned()));
        }
    }
}

impl Compiler<'_> {
    pub(super) fn find<I: DefinitionId, T>(
        &mut self,
        at: At,
        catalog: &Catalog<I, T>,
        name: &str,
    ) -> Option<I> {
        self.find_at(at.into(), catalog, name)
    }

    pub(super) fn find_at<I: DefinitionId, T>(
        &mut self,
        place: Place,
        catalog: &Catalog<I, T>,
        name: &str,
    ) -> Option<I> {
        self.note_use(place.at, I::KIND, name);
        let found = catalog.lookup(name);
        if found.is_none() {
            self.report.unknown(place, I::KIND, name, catalog.names());
        }
        found
    }

    pub(super) fn note_use(&mut self, at: At, kind: &'static str, name: &str) {
        if let Some(notes) = &mut self.notes {
            notes.definition(at, kind, name);
        }
    }

    /// Warns of a role that is always nobody where it stands.
    pub(super) fn note_role(&mut self, place: Place, site: &Site, role: Role) {
        let Some(notes) = &mut self.notes else { return };
        let help = match role {
            Role::Other if site.occasion.is_some() => return,
            Role::Other if site.home == Home::LastingEffect => {
                "it is somebody only in triggers, `on_absorb` and `on_dispel`: use `on_dispel` for a dispeller, or `source` for whoever applied the effect"
            }
            Role::Other => {
                "it is somebody only in triggers, `on_absorb` and `on_dispel`: use `target` or `source`"
            }
            Role::Chosen if site.home != Home::Ability => {
                "it is somebody only in an ability: use `owner` or `target`"
            }
            _ => return,
        };
        let warning =
            Diagnostic::warning(place.at.path(), format!("`{}` is nobody here", role.name()));
        notes.warnings.push(Diagnostic { part: place.part, ..warning.with_help(help) });
    }

    /// The definitions in a list that stands for a set, without repeats.
    pub(super) fn find_set<I: DefinitionId + std::hash::Hash + Eq, T>(
        &mut self,
        at: At,
        catalog: &Catalog<I, T>,
        names: &[String],
    ) -> Vec<I> {
        distinct(self.each(at, names, |this, at, name| this.find(at, catalog, name)))
    }

    /// Compiles every element of a list, and keeps those that have no mistake.
    pub(super) fn each<S, T>(
        &mut self,
        at: At,
        specs: &[S],
        mut compile: impl FnMut(&mut Self, At, &S) -> Option<T>,
    ) -> Vec<T> {
        specs
            .iter()
            .enumerate()
            .filter_map(|(index, spec)| compile(self, at.index(index), spec))
            .collect()
    }

    /// An attribute whose base can be written.
    pub(super) fn writable(&mut self, place: Place, name: &str) -> Option<AttributeId> {
        let attributes = &self.rules.attributes;
        let attribute = self.find_at(place.clone(), attributes, name)?;
        if attributes[attribute].derived.is_some() {
            let message = format!("`{name}` is derived by a formula, so it cannot be written");
            let error =
                Diagnostic { part: place.part, ..Diagnostic::error(place.at.path(), message) };
            self.report.add(error.with_help("a lasting effect's modifier can still change it"));
            return None;
        }
        Some(attribute)
    }

    pub(super) fn intern(&mut self, at: At, name: &str) -> Option<Symbol> {
        self.intern_at(at.into(), name)
    }

    pub(super) fn intern_at(&mut self, place: Place, name: &str) -> Option<Symbol> {
        self.symbol(name).map_or_else(|error| self.refuse_name(place, error), Some)
    }

    /// Copies a shared table only for a name that is really new.
    pub(super) fn symbol(&mut self, name: &str) -> Result<Symbol, NameError> {
        self.symbols.find(name).map_or_else(|| Arc::make_mut(self.symbols).intern(name), Ok)
    }

    fn noted(
        &mut self,
        place: Place,
        name: &str,
        kind: SymbolKind,
        usage: Usage,
    ) -> Option<Symbol> {
        let symbol = self.intern_at(place.clone(), name)?;
        if let Some(notes) = &mut self.notes {
            notes.symbols.push(SymbolUse {
                symbol,
                kind,
                usage,
                path: place.at.path(),
                part: place.part,
            });
        }
        Some(symbol)
    }

    pub(super) fn tag(&mut self, place: Place, name: &str, usage: Usage) -> Option<Tag> {
        self.noted(place, name, SymbolKind::Tag, usage).map(Tag)
    }

    pub(super) fn label(&mut self, place: Place, name: &str, usage: Usage) -> Option<Label> {
        self.noted(place, name, SymbolKind::Label, usage).map(Label)
    }

    pub(super) fn refuse_name<T>(&mut self, place: Place, error: NameError) -> Option<T> {
        let error = Diagnostic::from_name_error(place.at.path(), &error);
        self.report.add(Diagnostic { part: place.part, ..error });
        None
    }

    /// The tags of a list, repeats included.
    pub(super) fn counted_tags(&mut self, at: At, names: &[String], usage: Usage) -> Vec<Tag> {
        self.each(at, names, |this, at, name| this.tag(at.into(), name, usage))
    }

    pub(super) fn tags(&mut self, at: At, names: &[String], usage: Usage) -> Vec<Tag> {
        distinct(self.counted_tags(at, names, usage))
    }

    pub(super) fn labels(&mut self, at: At, names: &[String], usage: Usage) -> Labels {
        distinct(self.each(at, names, |this, at, name| this.label(at.into(), name, usage))).into()
    }

    pub(super) fn input_slot(
        &mut self,
        place: Place,
        inputs: &[(Input, Number)],
        name: &str,
    ) -> Option<usize> {
        let wanted = self.symbols.find(name).map(Input);
        let slot = inputs.iter().position(|input| Some(input.0) == wanted);
        if slot.is_none() {
            let known = inputs.iter().map(|input| self.symbols.name(input.0.0));
            self.report.unknown(place, "input", name, known);
        }
        slot
    }

    pub(super) fn var_slot(&mut self, place: Place, site: &Site, name: &str) -> Option<VarSlot> {
        let wanted = self.symbols.find(name);
        let slot = site.vars.iter().position(|var| Some(var.name) == wanted);
        if slot.is_none() {
            let known = site.vars.iter().map(|var| self.symbols.name(var.name));
            let help = self.report.suggest(name, known);
            let help = help.unwrap_or_else(|| format!("declare it: `vars = {{ {name} = 0 }}`"));
            let error = Diagnostic::unknown(place.at.path(), "var", name).with_help(help);
            self.report.add(Diagnostic { part: place.part, ..error });
        }
        slot.map(|slot| VarSlot(slot as u16))
    }

    /// An effect that `user`, a key in backquotes, needs an instance of.
    pub(super) fn lasting_effect(&mut self, at: At, name: &str, user: &str) -> Option<EffectId> {
        let effects = &self.rules.effects;
        let effect = self.find(at, effects, name)?;
        if effects[effect].is_instant() {
            self.report
                .error(at, format!("`{name}` is instant, but {user} needs a lasting effect"));
        }
        Some(effect)
    }

    /// The owner's clock that a key names, or `default`. `None` is `world`, and follows a mistake too.
    pub(super) fn find_clock(&mut self, at: At, name: &Option<String>) -> Option<ClockId> {
        let clock = self.effect_clock(at, name.as_deref().unwrap_or("default"));
        if clock.of_source {
            self.report.error(at, "only an effect can run on its source's clock");
        }
        clock.id
    }

    pub(super) fn effect_clock(&mut self, at: At, name: &str) -> EffectClock {
        let clocks = &self.rules.clocks;
        let of_source = name.strip_prefix("source.").filter(|_| clocks.lookup(name).is_none());
        let id = match of_source.unwrap_or(name) {
            "world" => None,
            "default" => self.rules.default_clock,
            name if clocks.lookup(name).is_some() => self.find(at, clocks, name),
            name => {
                self.report.unknown(at, ClockId::KIND, name, clocks.names().chain(["world"]));
                None
            }
        };
        EffectClock { id, of_source: of_source.is_some() }
    }

    /// The value of a key that the table at `at` must have.
    pub(super) fn needed<'v, T>(
        &mut self,
        at: At,
        key: &str,
        value: &'v Option<T>,
    ) -> Option<&'v T> {
        if value.is_none() {
            self.report.key_error(at, format!("`{key}` is missing"));
        }
        value.as_ref()
    }

    /// The one choice that the table at `at` makes among keys that exclude each other.
    pub(super) fn one_of<'k, T>(
        &mut self,
        at: At,
        choices: impl IntoIterator<Item = (&'k str, Option<T>)>,
    ) -> Option<(&'k str, T)> {
        let (keys, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
        let mut given = keys.iter().zip(values).filter_map(|(&key, value)| Some((key, value?)));
        let Some(first) = given.next() else {
            self.report
                .key_error(at, format!("one of {} is needed", alternatives(keys.iter().copied())));
            return None;
        };
        if let Some((second, _)) = given.next() {
            self.report
                .key_error(at, format!("`{}` and `{second}` cannot be used together", first.0));
            return None;
        }
        Some(first)
    }
}

fn distinct<T: std::hash::Hash + Eq>(items: Vec<T>) -> Vec<T> {
    indexmap::IndexSet::<T>::from_iter(items).into_iter().collect()
}
