//! Reads the rotations of a rules file, and finds their mistakes.

use std::collections::BTreeSet;

use massforge::{Diagnostic, Document, KeyPath, NameError, Rules, RulesError, World};

use crate::RotationLine;
use crate::plan;

/// The rotations of a rules file's templates. Any number of fights can share them.
#[derive(Clone, Debug, Default)]
pub struct Rotations {
    /// By the template's name, in the file's order.
    pub(crate) lines: Vec<(String, Vec<RotationLine>)>,
    /// The abilities whose cooldowns an action can shorten, which raises no event to wake for.
    pub(crate) hastened: BTreeSet<String>,
}

impl Rotations {
    /// Reads each template's `rotation`. `rules` are the document's.
    ///
    /// # Errors
    /// Every mistake in them, each with its line and column.
    pub fn from_document(document: &Document, rules: &Rules) -> Result<Self, RulesError> {
        let (mut rotations, mut mistakes) = (Self::default(), Vec::new());
        let templates = rules.templates().map(|template| rules.name(template));
        let templates: Vec<_> = templates.filter(|name| document.contains(&path(name))).collect();
        if templates.is_empty() {
            return Ok(rotations);
        }
        let (mentions, mut scratch) = (Mentions::of(document), World::new(rules, 0));
        for template in templates {
            let mut lines = Vec::new();
            for (at, line) in read(document, &path(template), &mut mistakes) {
                match plan::compile(&mut scratch, &line, &mentions.hastened) {
                    Ok(_) => {
                        mistakes.extend(mentions.never_granted(document, template, &at, &line))
                    }
                    Err(error) => {
                        mistakes.extend(document.locate_within(&at, error).into_diagnostics())
                    }
                }
                mistakes.extend(unknown_inputs(document, &at, &line));
                lines.push(line);
            }
            rotations.lines.push((template.to_owned(), lines));
        }
        rotations.hastened = mentions.hastened;
        if mistakes.is_empty() { Ok(rotations) } else { Err(document.locate_all(mistakes).into()) }
    }
}

fn path(template: &str) -> KeyPath {
    KeyPath::root().key("templates").key(template).key("rotation")
}

/// The lines that can be read, so that one's mistake does not hide another's.
fn read(
    document: &Document,
    path: &KeyPath,
    mistakes: &mut Vec<Diagnostic>,
) -> Vec<(KeyPath, RotationLine)> {
    let Some(length) = document.array_len(path) else {
        let message = "a rotation is a list, such as `[{ use = \"strike\" }]`";
        mistakes.push(Diagnostic::error(path.clone(), message));
        return Vec::new();
    };
    let lines = (0..length).map(|index| path.index(index)).filter_map(|at| {
        let line = document.get(&at).map_err(|error| mistakes.extend(error.into_diagnostics()));
        Some((at, line.ok()?))
    });
    lines.collect()
}

fn unknown_inputs(document: &Document, at: &KeyPath, line: &RotationLine) -> Vec<Diagnostic> {
    let ability = KeyPath::root().key("abilities").key(&line.ability);
    let declared = document.keys(&ability.key("inputs")).unwrap_or_default();
    let is_unknown = |name: &&String| document.contains(&ability) && !declared.contains(&&name[..]);
    let mistakes = line.inputs.keys().filter(is_unknown).map(|name| {
        let error = NameError::unknown("input", name, declared.iter().copied());
        Diagnostic::from_name_error(at.key("inputs").key(name), &error).at_key()
    });
    mistakes.collect()
}

/// What a document does to abilities, wherever in it that is.
#[derive(Default)]
struct Mentions {
    granted: BTreeSet<String>,
    hastened: BTreeSet<String>,
}

impl Mentions {
    fn of(document: &Document) -> Self {
        let (mut mentions, root) = (Self::default(), KeyPath::root());
        mentions.search(document, &root);
        let effects = document.keys(&root.key("effects")).unwrap_or_default();
        let lists = effects.iter().map(|effect| root.key("effects").key(effect).key("abilities"));
        for list in lists.chain([root.key("host").key("uses")]) {
            mentions.granted.extend(names(document, &list));
        }
        mentions
    }

    fn search(&mut self, document: &Document, path: &KeyPath) {
        for index in 0..document.array_len(path).unwrap_or(0) {
            self.search(document, &path.index(index));
        }
        for key in document.keys(path).unwrap_or_default() {
            let path = path.key(key);
            match key {
                "grant" => self.granted.extend(document.get::<String>(&path)),
                "reduce_cooldown" => self.hastened.extend(document.get::<String>(&path)),
                _ => {}
            }
            self.search(document, &path);
        }
    }

    fn never_granted(
        &self,
        document: &Document,
        template: &str,
        at: &KeyPath,
        RotationLine { ability, .. }: &RotationLine,
    ) -> Option<Diagnostic> {
        let own = names(document, &KeyPath::root().key("templates").key(template).key("abilities"));
        (!own.contains(ability) && !self.granted.contains(ability)).then(|| {
            Diagnostic::error(at.key("use"), format!("nothing gives `{template}` this ability"))
                .with_help(
                    "add it to the template's `abilities`, or to `host.uses` if the game grants it",
                )
        })
    }
}

fn names(document: &Document, list: &KeyPath) -> Vec<String> {
    document.array_len(list).and_then(|_| document.get(list).ok()).unwrap_or_default()
}
