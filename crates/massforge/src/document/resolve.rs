//! The rules once inheritance and params have done their work, and mistakes put in those terms.

use rustc_hash::FxHashSet;

use super::inherit::{self, KINDS, is_abstract};
use super::params::{self, PARAMS};
use super::tree::Node;
use crate::diagnostics::{Diagnostic, DiagnosticCode, KeyPath, Part, Report, Segment};

#[derive(Debug)]
pub(super) struct Resolved {
    /// It keeps the abstract definitions and the loader's own keys, and each value its place.
    pub(super) root: Node,
    pub(super) mistakes: Vec<Diagnostic>,
    /// The definitions that lack what they should have inherited. `None` means that all may.
    orphans: Option<FxHashSet<KeyPath>>,
}

/// The path of the definition that holds a value.
fn definition_of(path: &KeyPath) -> Option<KeyPath> {
    match path.0.get(..2)? {
        start @ [Segment::Key(kind), _] if KINDS.contains(&&**kind) => Some(KeyPath(start.into())),
        _ => None,
    }
}

impl Resolved {
    pub(super) fn new(written: &Node) -> Self {
        let (mut root, mut report) = (written.clone(), Report::default());
        params::check(written, &mut report);
        let orphans = inherit::inherit(&mut root, &mut report);
        let root = if orphans.is_some() { params::substitute(&root) } else { written.clone() };
        Self { root, mistakes: report.into_diagnostics(), orphans }
    }

    pub(super) fn is_worth_checking(&self) -> bool {
        self.orphans.is_some()
    }

    /// Whether a mistake may only follow from one in `extends`.
    pub(super) fn is_excused(&self, path: &KeyPath) -> bool {
        let orphans = self.orphans.as_ref();
        orphans.is_none_or(|all| definition_of(path).is_some_and(|path| all.contains(&path)))
    }

    /// Adds what the compiler could not know: that a name is a param's or an abstract definition's,
    /// or that the value is inherited. `budget` bounds the search for suggestions.
    pub(super) fn explain(
        &self,
        written: &Node,
        found: Diagnostic,
        budget: &mut Report,
    ) -> Diagnostic {
        let Some(node) = self.root.find(&found.path) else { return found };
        let found = match found.code {
            DiagnosticCode::Unknown(_) => self
                .as_unknown_param(&found, node, budget)
                .or_else(|| self.as_abstract(&found, node))
                .unwrap_or(found),
            _ => found,
        };
        match &found.path.0[..] {
            [_, Segment::Key(heir), _, ..] if written.find(&found.path).is_none() => {
                let note = format!("`{heir}` inherits this");
                let help = found.help().map_or(note.clone(), |help| format!("{help} ({note})"));
                found.with_help(help)
            }
            _ => found,
        }
    }

    /// The compiler takes `param.x` for the attribute `x` of an entity, and may refuse either word.
    fn as_unknown_param(
        &self,
        found: &Diagnostic,
        node: &Node,
        budget: &mut Report,
    ) -> Option<Diagnostic> {
        let (text, blamed) = (node.text()?, node.written_bytes(&found.part)?);
        let mut references =
            params::references(text).into_iter().chain(params::tooltip_references(text));
        let param = references.find(|param| param.bytes.contains(&blamed.start))?;
        let is_scenario = found.path.0.first() == Some(&Segment::Key("scenario".into()));
        if is_scenario && self.root.get("scenario").is_some_and(params::names_an_entity_param) {
            return None;
        }
        let definition = definition_of(&found.path).and_then(|path| self.root.find(&path));
        let known = definition.into_iter().chain([&self.root]).flat_map(|it| it.entries_of(PARAMS));
        let help = budget.suggest_near(&param.name, known.map(|(name, _)| name));
        let help = help.unwrap_or_else(|| "give it a number in `params`".into());
        let start = found.text_range()?.start - (blamed.start - param.bytes.start);
        let unknown = Diagnostic::unknown(found.path.clone(), "param", &param.name);
        Some(unknown.at_text(start..start + param.bytes.len()).with_help(help))
    }

    fn as_abstract(&self, found: &Diagnostic, node: &Node) -> Option<Diagnostic> {
        let name = match &found.part {
            Part::Text(_) => {
                node.text()?.get(node.written_bytes(&found.part)?)?.trim_matches(['\'', '"'])
            }
            Part::Key | Part::Value => node.text()?,
        };
        let mut nouns = KINDS.into_iter().zip(inherit::NOUNS);
        let (kind, _) = nouns.find(|&(_, noun)| found.code == DiagnosticCode::Unknown(noun))?;
        is_abstract(self.root.get(kind)?.get(name)?).then(|| {
            found.clone().with_help(format!("`{name}` is abstract, so it can only be extended"))
        })
    }
}
