//! What scenario formulas add to those of the rules.

use massforge::{
    AttributeId, Diagnostic, DiagnosticCode, Entity, EventKind, NameError, Number, Rules, Scope,
    Statistics,
};

use super::bars::BarQuery;
use super::mistakes::listing;

/// Each added name, and how it is written.
const FORMS: [(&str, &str); 12] = [
    ("time", "`time`"),
    ("living", "`living(crowd)`"),
    ("sum", "`sum(crowd.attribute)`"),
    ("events", "`events(kind)` or `events(kind, entity)`"),
    ("stat", "`stat(name)`"),
    ("won", "`won(team)`"),
    ("fight_time", "`fight_time`"),
    ("wait", "`wait(entity, ability)`"),
    ("cost", "`cost(entity, ability, attribute)`, with an optional target last"),
    ("blockers", "`blockers(entity, ability)`, with an optional target last"),
    ("blocks", "`blocks(reason, entity, ability)`, with an optional target last"),
    ("next_drop", "`next_drop(entity, effect)`"),
];

const EVENT_KIND: &str = "kind of event";
const STATISTIC: &str = "statistic";

type Statistic = fn(&Statistics) -> u64;

const STATISTICS: [(&str, Statistic); 7] = [
    ("active_effects", |all| all.active_effects),
    ("heap_entries", |all| all.heap_entries),
    ("scheduled_effects", |all| all.scheduled_effects),
    ("due_last_tick", |all| all.due_last_tick),
    ("validity_checks_last_tick", |all| all.validity_checks_last_tick),
    ("stale_entries_last_tick", |all| all.stale_entries_last_tick),
    ("pending_requests", |all| all.pending_requests),
];

/// The names that `as` has bound so far.
pub trait Names {
    /// How many entities the name stands for.
    fn size(&self, name: &str) -> Option<usize>;

    /// The first of them, once they exist.
    fn first(&self, name: &str) -> Option<Entity>;

    fn all(&self) -> Vec<&str>;

    fn find(&self, name: &str) -> Result<usize, NameError> {
        self.size(name).ok_or_else(|| NameError::unknown("entity", name, self.all()))
    }
}

/// A number that a formula wants from the running scenario.
#[derive(Debug)]
pub enum Query {
    Time,
    Living(String),
    Sum(String, AttributeId),
    Events(EventKind, Option<String>),
    Stat(Statistic),
    Won(String),
    FightTime,
    Bar(BarQuery),
}

/// The scope of a scenario's formulas.
///
/// A world cannot be read while it compiles. So a formula is compiled once to learn its queries, and
/// again with their answers.
pub struct StepScope<'a> {
    names: &'a dyn Names,
    rules: Rules,
    pub asked: Vec<Query>,
    pub answers: Vec<Number>,
    /// Each word that was misused, and how.
    pub(super) misused: Vec<(String, String)>,
}

impl<'a> StepScope<'a> {
    pub fn new(names: &'a dyn Names, rules: &Rules) -> Self {
        let rules = rules.clone();
        Self { names, rules, asked: Vec::new(), answers: Vec::new(), misused: Vec::new() }
    }

    fn crowd(&self, name: &str) -> Result<String, NameError> {
        self.names.find(name).map(|_| name.to_owned())
    }

    /// Both a crowd's name and an attribute's may have dots in them.
    fn sum(&self, text: &str) -> Option<Result<Query, NameError>> {
        let splits = text.match_indices('.').map(|(dot, _)| (&text[..dot], &text[dot + 1..]));
        let bound = splits.rev().find(|(crowd, _)| self.names.size(crowd).is_some());
        let (crowd, attribute) = bound.or(text.split_once('.'))?;
        let sum = |crowd| Ok(Query::Sum(crowd, self.rules.attribute(attribute)?));
        Some(self.crowd(crowd).and_then(sum))
    }

    fn query(&self, name: &str, arguments: &[&str]) -> Option<Result<Query, NameError>> {
        let events = |kind, of: Option<&str>| {
            let kinds = EventKind::ALL.iter().map(|&kind| (kind.name(), kind));
            let kind = choose(EVENT_KIND, kind, kinds)?;
            Ok(Query::Events(kind, of.map(|name| self.crowd(name)).transpose()?))
        };
        Some(match (name, arguments) {
            ("time", []) => Ok(Query::Time),
            ("won", [team]) => Ok(Query::Won((*team).to_owned())),
            ("fight_time", []) => Ok(Query::FightTime),
            ("living", [crowd]) => self.crowd(crowd).map(Query::Living),
            ("sum", [text]) => self.sum(text)?,
            ("events", [kind]) => events(kind, None),
            ("events", [kind, of]) => events(kind, Some(of)),
            ("stat", [name]) => choose(STATISTIC, name, STATISTICS.into_iter()).map(Query::Stat),
            _ => BarQuery::read(name, arguments, |name| self.crowd(name), &self.rules)?
                .map(Query::Bar),
        })
    }
}

fn choose<'a, T>(
    kind: &'static str,
    name: &str,
    choices: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T, NameError> {
    let found = choices.clone().find(|(known, _)| *known == name).map(|(_, value)| value);
    found.ok_or_else(|| NameError::unknown(kind, name, choices.map(|(known, _)| known)))
}

/// How one of the added names is written.
fn usage(name: &str) -> Option<String> {
    let (_, form) = FORMS.iter().find(|(known, _)| *known == name)?;
    Some(format!("`{name}` is written {form}"))
}

/// Adds the help that the engine cannot give to a mistake in this text: the names that only scenarios have.
pub(super) fn with_scenario_help(text: &str, mistake: Diagnostic) -> Diagnostic {
    match mistake.code() {
        DiagnosticCode::Unknown(EVENT_KIND) => {
            listing(mistake, EventKind::ALL.iter().map(|kind| kind.name()))
        }
        DiagnosticCode::Unknown(STATISTIC) => listing(mistake, STATISTICS.map(|(name, _)| name)),
        DiagnosticCode::Unknown("name" | "function") => {
            let Some(bytes) = mistake.text_range() else { return mistake };
            let word = text.get(bytes.clone()).unwrap_or_default();
            // The engine offers a scope only the calls whose arguments are all plain words.
            if let Some(usage) = usage(word) {
                return Diagnostic::error(mistake.path().clone(), usage).at_text(bytes);
            }
            match NameError::unknown("name", word, FORMS.map(|(name, _)| name)) {
                NameError::Unknown { suggestion: Some(near), .. } => {
                    mistake.with_help(format!("did you mean `{near}`?"))
                }
                _ => mistake,
            }
        }
        _ => mistake,
    }
}

pub(super) fn not_one_entity(name: &str, size: usize) -> String {
    format!("`{name}` is a crowd of {size}, but one entity is needed here")
}

impl Scope for StepScope<'_> {
    fn entity(&mut self, name: &str) -> Result<Option<Entity>, NameError> {
        let size = self.names.find(name)?;
        if size != 1 {
            self.misused.push((name.to_owned(), not_one_entity(name, size)));
        }
        Ok(self.names.first(name))
    }

    fn value(&mut self, name: &str, arguments: &[&str]) -> Option<Result<Number, NameError>> {
        let Some(query) = self.query(name, arguments) else {
            self.misused.push((name.to_owned(), usage(name)?));
            return Some(Ok(Number::ZERO));
        };
        if let Ok(Query::Bar(query)) = &query {
            // It takes single entities, and `entity` notes a crowd.
            query.parties().for_each(|party| _ = self.entity(party));
        }
        let answer = self.answers.get(self.asked.len()).copied().unwrap_or_default();
        Some(query.map(|query| self.asked.push(query)).map(|()| answer))
    }
}
