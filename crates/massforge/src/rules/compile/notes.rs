//! What the compiler notes down for the lints as it resolves names.

use rustc_hash::FxHashSet;

use crate::diagnostics::{At, Diagnostic, KeyPath, Part, Segment};
use crate::ids::{AbilityId, AttributeId, DamageKindId, DefinitionId, EffectId, Symbol};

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

#[derive(Default)]
pub(crate) struct Notes {
    /// The kind and name of each definition that another one names.
    pub(crate) used: FxHashSet<(&'static str, String)>,
    /// The attributes that an action names and writes.
    pub(crate) written: FxHashSet<AttributeId>,
    pub(crate) implicit_writes: Vec<(KeyPath, ImplicitWrite)>,
    pub(crate) symbols: Vec<SymbolUse>,
    /// What can only be seen in a formula before it is folded.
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
