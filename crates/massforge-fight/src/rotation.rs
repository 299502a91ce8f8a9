//! Reads the rotations of a rules file, and finds their mistakes.

use std::collections::BTreeSet;
use std::sync::Arc;

use massforge::{Diagnostic, Document, KeyPath, NameError, Rules, RulesError, Time, World};

use crate::plan::{Plans, Rotation, RotationLine};

/// The rotations of a rules file's templates. Any number of fights can share them.
#[derive(Clone, Debug, Default)]
pub struct Rotations {
    written: Arc<[Rotation]>,
    /// For any world with the rules that they were read for. `None` if they name a tag that those
    /// do not, since each world numbers such names for itself.
    shared: Option<Arc<Plans>>,
}

impl Rotations {
    /// Reads each template's `rotation` and `reaction`. `rules` are the document's.
    ///
    /// # Errors
    /// Every mistake in them, each with its line and column.
    pub fn from_document(document: &Document, rules: &Rules) -> Result<Self, RulesError> {
        let mut reader = Reader { document, mistakes: Vec::new(), granted: None };
        let templates = rules.templates().map(|template| rules.name(template));
        let written: Arc<[_]> = templates.filter_map(|name| reader.rotation(name)).collect();
        let mut scratch = World::new(rules, 0);
        let (plans, mut mistakes) = Plans::compile(&mut scratch, &written);
        mistakes.extend(reader.mistakes);
        if !mistakes.is_empty() {
            return Err(document.locate_all(mistakes).into());
        }
        Ok(Self { written, shared: (!scratch.has_own_names()).then(|| Arc::new(plans)) })
    }

    pub(crate) fn plans_for(&self, world: &mut World) -> Result<Arc<Plans>, RulesError> {
        if let Some(plans) = self.shared.as_ref().filter(|plans| plans.rules.is_same(world.rules()))
        {
            return Ok(Arc::clone(plans));
        }
        let (plans, mistakes) = Plans::compile(world, &self.written);
        if mistakes.is_empty() { Ok(Arc::new(plans)) } else { Err(mistakes.into()) }
    }
}

struct Reader<'a> {
    document: &'a Document,
    mistakes: Vec<Diagnostic>,
    /// The abilities that an effect, an action or the host can give anyone, once a line needs to know.
    granted: Option<BTreeSet<String>>,
}

impl Reader<'_> {
    fn rotation(&mut self, template: &str) -> Option<Rotation> {
        let at = KeyPath::root().key("templates").key(template);
        let (list, reaction) = (at.key("rotation"), self.reaction(at.key("reaction")));
        let Some(length) = self.document.array_len(&list) else {
            let message = "a rotation is a list, such as `[{ use = \"strike\" }]`";
            let is_written = self.document.contains(&list);
            self.mistakes.extend(is_written.then(|| Diagnostic::error(list, message)));
            return None;
        };
        let own = BTreeSet::from_iter(names(self.document, &at.key("abilities")));
        let lines = (0..length).filter_map(|place| Some((place, self.line(&list.index(place))?)));
        let lines: Vec<_> = lines.collect();
        for (place, line) in lines.iter().filter(|(_, line)| !own.contains(&line.ability)) {
            self.check_granted(template, &list.index(*place), &line.ability);
        }
        Some(Rotation { template: template.to_owned(), reaction, lines })
    }

    fn reaction(&mut self, at: KeyPath) -> Time {
        if !self.document.contains(&at) {
            return Time::ZERO;
        }
        let reaction = self.document.get(&at).unwrap_or_else(|error: RulesError| {
            self.mistakes.extend(error.into_diagnostics());
            Time::ZERO
        });
        if reaction < Time::ZERO {
            self.mistakes.push(Diagnostic::error(at, "`reaction` cannot be negative"));
        }
        reaction
    }

    fn line(&mut self, at: &KeyPath) -> Option<RotationLine> {
        let line = self.document.get::<RotationLine>(at);
        let line = line.map_err(|error| self.mistakes.extend(error.into_diagnostics())).ok()?;
        let ability = ability_path(&line.ability);
        if !line.inputs.is_empty() && self.document.contains(&ability) {
            let declared = self.document.keys(&ability.key("inputs")).unwrap_or_default();
            for name in line.inputs.keys().filter(|name| !declared.contains(&name.as_str())) {
                let error = NameError::unknown("input", name, declared.iter().copied());
                let mistake = Diagnostic::from_name_error(at.key("inputs").key(name), &error);
                self.mistakes.push(mistake.at_key());
            }
        }
        Some(line)
    }

    /// An ability that does not exist is left for the compiler to report.
    fn check_granted(&mut self, template: &str, at: &KeyPath, ability: &str) {
        let granted = self.granted.get_or_insert_with(|| granted(self.document));
        if !granted.contains(ability) && self.document.contains(&ability_path(ability)) {
            let message = format!("nothing gives `{template}` this ability");
            self.mistakes.push(Diagnostic::error(at.key("use"), message).with_help(
                "add it to the template's `abilities`, or to `host.uses` if the game grants it",
            ));
        }
    }
}

fn ability_path(name: &str) -> KeyPath {
    KeyPath::root().key("abilities").key(name)
}

fn granted(document: &Document) -> BTreeSet<String> {
    let (mut granted, root) = (BTreeSet::new(), KeyPath::root());
    find_grants(document, &root, &mut granted);
    let effects = document.keys(&root.key("effects")).unwrap_or_default();
    let lists = effects.iter().map(|effect| root.key("effects").key(effect).key("abilities"));
    for list in lists.chain([root.key("host").key("uses")]) {
        granted.extend(names(document, &list));
    }
    granted
}

/// Finds `grant` actions wherever they are, a scenario's steps included.
fn find_grants(document: &Document, at: &KeyPath, granted: &mut BTreeSet<String>) {
    for place in 0..document.array_len(at).unwrap_or(0) {
        find_grants(document, &at.index(place), granted);
    }
    for key in document.keys(at).unwrap_or_default() {
        if key == "grant" {
            granted.extend(document.get::<String>(&at.key(key)));
        }
        find_grants(document, &at.key(key), granted);
    }
}

fn names(document: &Document, list: &KeyPath) -> Vec<String> {
    document.array_len(list).and_then(|_| document.get(list).ok()).unwrap_or_default()
}
