//! What the compiler notes down for the lints as it resolves names.

use rustc_hash::FxHashSet;

use crate::diagnostics::{At, Diagnostic, KeyPath, Part, Segment};
use crate::ids::Symbol;

/// One use of a tag, label or other dotted name.
pub(super) struct SymbolUse {
    pub(super) symbol: Symbol,
    pub(super) path: KeyPath,
    pub(super) part: Part,
}

#[derive(Default)]
pub(crate) struct Notes {
    /// The kind and name of each definition that another one names.
    pub(super) used: FxHashSet<(&'static str, String)>,
    /// The names of the attributes that an action writes.
    pub(super) written: FxHashSet<String>,
    pub(super) symbols: Vec<SymbolUse>,
    /// What can only be seen in a formula before it is folded.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// The keys of a path, from the last to the first.
pub(super) fn keys_upwards(path: &KeyPath) -> impl Iterator<Item = &str> {
    path.0.iter().rev().filter_map(|segment| match segment {
        Segment::Key(key) => Some(key.as_str()),
        Segment::Index(_) => None,
    })
}

impl Notes {
    pub(crate) fn definition(&mut self, at: At, kind: &'static str, name: &str) {
        let path = at.path();
        let keys: Vec<_> = keys_upwards(&path).collect();
        if let ["add" | "set" | "scale", list, ..] = keys[..]
            && list != "modifiers"
        {
            self.written.insert(name.to_owned());
        }
        let is_own = match (kind, &keys[..]) {
            ("effect", [.., owner, "effects"]) | ("ability", [.., owner, "abilities"]) => {
                *owner == name
            }
            _ => false,
        };
        if !is_own {
            self.used.insert((kind, name.to_owned()));
        }
    }

    pub(crate) fn symbol(&mut self, at: At, part: Part, symbol: Symbol) {
        self.symbols.push(SymbolUse { symbol, path: at.path(), part });
    }
}
