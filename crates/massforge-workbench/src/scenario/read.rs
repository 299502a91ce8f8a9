//! Reads steps from a document, and finds the mistakes that one step shows by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use massforge::spec::ActionSpec;
use massforge::{
    Command, Diagnostic, Document, Entity, KeyPath, NameError, Number, RulesError, Time,
};
use massforge_fight::Fight;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::edition::Edition;
use super::mistakes::{Mistakes, listing};
use super::step::{
    ActStep, Answer, EachStep, FightStep, Op, Pace, Patch, Step, Team, TimeStep, area_name,
};
use crate::setting::Setting;

/// The most steps, frames and turns of loops that one play may have.
const MAX_CALLS: u64 = 100_000_000;
const MAX_FPS: u32 = 1_000_000;
const MAX_NESTING: usize = 8;
const DEFAULT_LIMIT: Time = Time::from_secs(600);
/// Without `fps`, a fight is cut into frames only so that observers can look at it now and then.
const SHORTEST_FRAME: Time = Time::from_millis(100);
const MOST_FRAMES: i64 = 6000;

/// Opens a rules file that a step names.
pub type Loader = dyn Fn(&Path) -> Result<Document, RulesError> + Send + Sync;

type Reading = fn(&mut Reader, &Table) -> Option<Op>;

/// Each step that is not simply an action, by the key that marks it.
const STEPS: &[(&str, Reading)] = &[
    ("use", |reader, table| reader.usage(table)),
    ("spawn", |reader, table| reader.rest(table, &["outcome"]).map(Op::Spawn)),
    ("summons_of", |reader, table| reader.rest(table, &[]).map(Op::SummonsOf)),
    ("refresh_auras", |reader, table| reader.each(table, "refresh_auras", Command::RefreshAuras)),
    ("despawn", |reader, table| reader.each(table, "despawn", Command::Despawn)),
    ("vanish", |reader, table| reader.sole(table, &[]).map(Op::Vanish)),
    ("tick", |reader, table| reader.time(table, Pace::Tick)),
    ("advance", |reader, table| reader.time(table, Pace::Advance)),
    ("fight", |reader, table| reader.fight(table)),
    ("pause", |reader, table| reader.sole(table, &[]).map(Command::SetPaused).map(Op::from)),
    ("hold", |reader, table| reader.sole(table, &[]).map(Command::SetHeld).map(Op::from)),
    ("dilation", |reader, table| reader.dilation(table)),
    ("flush", |reader, table| reader.switch(table, &[]).map(|()| Command::Flush.into())),
    ("repeat", |reader, table| reader.repeat(table)),
    ("travel", |reader, table| reader.travel(table)),
    ("save", |reader, table| reader.rest(table, &[]).map(Op::Save)),
    ("save_attributes", |reader, table| reader.rest(table, &[]).map(Op::SaveAttributes)),
    ("restore", |reader, table| reader.rest(table, &["outcome"]).map(Op::Restore)),
    ("reload", |reader, table| reader.reload(table)),
    ("checkpoint", |reader, table| reader.sole(table, &[]).map(Op::Checkpoint)),
    ("rollback", |reader, table| reader.sole(table, &[]).map(Op::Rollback)),
    ("expect", |reader, table| reader.rest(table, &[]).map(Op::Expect)),
];

pub(super) fn step_verbs() -> impl Iterator<Item = &'static str> + Clone {
    STEPS.iter().map(|(verb, _)| *verb)
}

/// The keys of `[scenario]` besides its steps.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub(super) struct Header {
    pub(super) seed: u64,
    pub(super) host_owns_entities: bool,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct Slicing {
    fps: Option<u32>,
    times: Option<u32>,
}

#[derive(Deserialize)]
struct NoKeys {}

/// A step's table, and the key in it that says what the step does.
struct Table<'a> {
    path: &'a KeyPath,
    verb: &'a str,
}

impl Table<'_> {
    fn at_verb(&self) -> KeyPath {
        self.path.key(self.verb)
    }
}

struct Reader<'a> {
    document: &'a Document,
    load: &'a Loader,
    mistakes: &'a mut Mistakes,
    editions: FxHashMap<PathBuf, Arc<Edition>>,
    nesting: usize,
}

/// A step with a mistake is kept if it can be, so that the rest of it is checked too.
pub(super) fn scenario(
    document: &Document,
    load: &Loader,
    mistakes: &mut Mistakes,
) -> (Header, Vec<Step>) {
    let path = KeyPath::root().key("scenario");
    if !document.contains(&path) {
        let file = document.files().next().unwrap_or_default();
        let error = Diagnostic::error(KeyPath::root(), format!("`{file}` has no `[scenario]`"));
        mistakes.add(
            error.with_help(
                "add that table, with a list of `steps`, or run the file that includes it",
            ),
        );
        return Default::default();
    }
    let mut reader =
        Reader { document, load, mistakes, editions: FxHashMap::default(), nesting: 0 };
    match reader.table(&path, &["steps"]) {
        Some(header) => (header, reader.steps(&path.key("steps"))),
        None => Default::default(),
    }
}

impl Reader<'_> {
    fn value<T: DeserializeOwned>(&mut self, path: &KeyPath) -> Option<T> {
        self.document.get(path).map_err(|error| self.mistakes.extend(error)).ok()
    }

    fn optional<T: DeserializeOwned>(&mut self, path: &KeyPath) -> Option<T> {
        self.document.contains(path).then(|| self.value(path))?
    }

    /// Reads a table but for some keys. If others have mistakes, it is read again without them.
    fn table<T: DeserializeOwned>(&mut self, path: &KeyPath, except: &[&str]) -> Option<T> {
        let error = match self.document.get_except(path, except) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let is_wrong = |key: &&str| {
            let path = path.key(key);
            error.diagnostics().iter().any(|mistake| *mistake.path() == path)
        };
        let keys = self.document.keys(path).unwrap_or_default().into_iter();
        let left_out: Vec<_> = keys.filter(is_wrong).chain(except.iter().copied()).collect();
        self.mistakes.extend(error);
        self.mistakes.mended.insert(path.clone());
        self.document.get_except(path, &left_out).ok()
    }

    fn rest<T: DeserializeOwned>(&mut self, table: &Table, except: &[&str]) -> Option<T> {
        self.table(table.path, except)
    }

    /// The verb's value, in a step that may have only these other keys.
    fn sole<T: DeserializeOwned>(&mut self, table: &Table, others: &[&str]) -> Option<T> {
        self.rest::<NoKeys>(table, &[&[table.verb], others].concat());
        self.value(&table.at_verb())
    }

    /// A step whose verb can only be `true`.
    fn switch(&mut self, table: &Table, others: &[&str]) -> Option<()> {
        if !self.sole::<bool>(table, others)? {
            self.mistakes.error(table.at_verb(), format!("`{}` can only be `true`", table.verb));
        }
        Some(())
    }

    fn steps(&mut self, path: &KeyPath) -> Vec<Step> {
        let Some(length) = self.document.array_len(path) else {
            self.value::<Vec<IgnoredAny>>(path);
            return Vec::new();
        };
        let mut calls = 0;
        let steps = (0..length).filter_map(|index| {
            let step = self.step(path.index(index))?;
            if step.calls() > MAX_CALLS - calls {
                let message = format!("a scenario can run at most {MAX_CALLS} steps and frames");
                self.mistakes.error(step.path, message);
                return None;
            }
            calls += step.calls();
            Some(step)
        });
        steps.collect()
    }

    fn step(&mut self, path: KeyPath) -> Option<Step> {
        if self.mistakes.is_full() {
            return None;
        }
        let table = Table { path: &path, verb: self.verb(&path)? };
        let outcome = self.outcome(&path.key("outcome"));
        let op = match STEPS.iter().find(|(verb, _)| *verb == table.verb) {
            Some((_, read)) => read(self, &table),
            None => self.action(&table),
        }?;
        let title = match self.document.get::<String>(&table.at_verb()) {
            Ok(subject) => format!("{} {subject}", table.verb),
            Err(_) => table.verb.to_owned(),
        };
        Some(Step { path, title, op, outcome })
    }

    fn verb(&mut self, path: &KeyPath) -> Option<&'static str> {
        let Some(keys) = self.document.keys(path) else {
            self.mistakes.error(path.clone(), "a step is a table, such as `{ advance = \"1s\" }`");
            return None;
        };
        let verbs = || step_verbs().chain(ActionSpec::verbs().filter(|&verb| verb != "use"));
        let mut given = keys.iter().filter_map(|key| verbs().find(|verb| verb == key));
        let mistake = match (given.next(), given.next()) {
            (Some(verb), None) => return Some(verb),
            (Some(first), Some(second)) => {
                let message = format!("`{first}` and `{second}` cannot be in one step");
                Diagnostic::error(path.key(second), message).at_key()
            }
            (None, _) => unknown_step(path, &keys, verbs()),
        };
        self.mistakes.add(mistake);
        None
    }

    fn outcome(&mut self, path: &KeyPath) -> Option<Answer> {
        let name: String = self.optional(path)?;
        let found = Answer::all().find(|answer| answer.name() == name);
        if found.is_none() {
            let error = NameError::unknown("outcome", &name, Answer::all().map(Answer::name));
            let mistake = Diagnostic::from_name_error(path.clone(), &error);
            self.mistakes.add(listing(mistake, Answer::all().map(Answer::name)));
        }
        found
    }

    /// A plain `use` is the host's own call, and one with any of the rules' options is their action.
    fn usage(&mut self, table: &Table) -> Option<Op> {
        let has = |key| self.document.contains(&table.path.key(key));
        if ["triggered", "times", "when", "shape", "take", "order"].into_iter().any(has) {
            return self.action(table);
        }
        self.rest(table, &["outcome"]).map(Op::Use)
    }

    fn action(&mut self, table: &Table) -> Option<Op> {
        let queued = self.optional(&table.path.key("queued")).unwrap_or(false);
        let mut action: ActionSpec = self.rest(table, &["queued", "outcome"])?;
        let needed = match table.verb {
            "cue" | "call" | "let" | "do" | "pick" => None,
            "use" | "summon" => Some("by"),
            _ => Some("on"),
        };
        let has = |key| self.document.contains(&table.path.key(key));
        if let Some(key) = needed.filter(|key| !has(key) && !has("outcome")) {
            self.mistakes.error(table.path.clone(), format!("`{key}` is missing"));
        }
        let (on, by) = (action.on.take_if(|on| area_name(on).is_none()), action.by.take());
        Some(Op::Act(Box::new(ActStep { action, on, by, queued })))
    }

    fn time(&mut self, table: &Table, pace: Pace) -> Option<Op> {
        let span = self.value(&table.at_verb());
        if span.is_some_and(|span: Time| span < Time::ZERO) {
            self.mistakes.error(table.at_verb(), "the time cannot be negative");
        }
        let Slicing { fps, times } = self.rest(table, &[table.verb])?;
        self.check_fps(table, fps)?;
        let (frame, times) = (fps.map(Time::frame), times.unwrap_or(1));
        Some(Op::Time(TimeStep { pace, span: span?, frame, times }))
    }

    fn check_fps(&mut self, table: &Table, fps: Option<u32>) -> Option<()> {
        if fps.is_some_and(|fps| !(1..=MAX_FPS).contains(&fps)) {
            self.mistakes.error(table.path.key("fps"), format!("`fps` must be 1 to {MAX_FPS}"));
            return None;
        }
        Some(())
    }

    fn fight(&mut self, table: &Table) -> Option<Op> {
        let options: FightOptions = self.rest(table, &[table.verb])?;
        self.check_fps(table, options.fps)?;
        Some(Op::Fight(FightStep::read(self.document, table.path, &options, self.mistakes)))
    }

    fn each(
        &mut self,
        table: &Table,
        key: &'static str,
        command: fn(Entity) -> Command,
    ) -> Option<Op> {
        self.sole(table, &["outcome"]).map(|crowd| Op::OnEach(EachStep { key, crowd, command }))
    }

    fn dilation(&mut self, table: &Table) -> Option<Op> {
        let dilation = self.sole(table, &[])?;
        if dilation < Number::ZERO {
            self.mistakes.error(table.at_verb(), "the dilation cannot be negative");
        }
        Some(Command::SetDilation(dilation).into())
    }

    fn repeat(&mut self, table: &Table) -> Option<Op> {
        let times = self.sole(table, &["steps"]).unwrap_or(1);
        if self.nesting == MAX_NESTING {
            self.mistakes.error(table.at_verb(), format!("loops nest at most {MAX_NESTING} deep"));
            return None;
        }
        self.nesting += 1;
        let steps = self.steps(&table.path.key("steps"));
        self.nesting -= 1;
        Some(Op::Repeat { times, steps })
    }

    fn travel(&mut self, table: &Table) -> Option<Op> {
        self.switch(table, &["rules"]);
        let path = table.path.key("rules");
        let name: Option<String> = self.optional(&path);
        Some(Op::Travel(name.map(|name| self.edition(&path, &name))))
    }

    fn reload(&mut self, table: &Table) -> Option<Op> {
        self.switch(table, &["rules", "edits", "retune"]);
        let (path, edits) = (table.path.key("rules"), table.path.key("edits"));
        let name: Option<String> = self.optional(&path);
        let retune = self.optional(&table.path.key("retune")).unwrap_or(false);
        let edition = match (name, self.document.contains(&edits)) {
            (None, false) if !retune => return Some(Op::Reload),
            (Some(name), false) => self.edition(&path, &name),
            (None, true) => self.edited(&edits)?,
            _ => {
                let message = "a reload takes its new rules from one of `rules` and `edits`";
                self.mistakes.error(table.at_verb(), message);
                return None;
            }
        };
        Some(Op::Patch(Patch { edition, retune }))
    }

    /// The scenario's own rules, with some values replaced as `--set` does.
    fn edited(&mut self, path: &KeyPath) -> Option<Arc<Edition>> {
        let mut document = self.document.clone();
        for (index, edit) in self.value::<Vec<String>>(path)?.iter().enumerate() {
            let setting = edit.parse::<Setting>().map_err(str::to_owned);
            let applied = setting.and_then(|it| {
                it.apply(&mut document).map_err(|it| it.diagnostics()[0].message().to_owned())
            });
            applied.map_err(|message| self.mistakes.error(path.index(index), message)).ok()?;
        }
        // A mistake would be shown at the value as the file has it, which is sound.
        if let Err(error) = document.rules() {
            if let Some(mistake) =
                error.diagnostics().first().filter(|_| self.document.rules().is_ok())
            {
                let message = format!(
                    "with these edits, `{}` is wrong: {}",
                    mistake.path(),
                    mistake.message()
                );
                self.mistakes.error(path.clone(), message);
            }
            return None;
        }
        Some(Arc::new(Edition::compile(&document, self.mistakes)))
    }

    /// The rules in a file beside the scenario's.
    fn edition(&mut self, path: &KeyPath, name: &str) -> Arc<Edition> {
        let main = Path::new(self.document.files().next().unwrap_or_default());
        let file = main.parent().unwrap_or(main).join(name);
        let edition = self.editions.entry(file).or_insert_with_key(|file| {
            Arc::new(match (self.load)(file) {
                Ok(document) => Edition::compile(&document, self.mistakes),
                Err(error) => {
                    self.mistakes.extend(self.document.locate_within(path, error));
                    Edition::default()
                }
            })
        });
        Arc::clone(edition)
    }
}

/// Blames the first key, which by habit is the verb.
fn unknown_step<'a>(
    path: &KeyPath,
    keys: &[&str],
    verbs: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    let Some(key) = keys.first() else {
        return Diagnostic::error(path.clone(), "the step is empty");
    };
    let error = NameError::unknown("step", key, verbs.clone());
    listing(Diagnostic::from_name_error(path.key(key), &error), verbs).at_key()
}

/// The keys besides the teams.
#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct FightOptions {
    /// How long a fight may last. The default is 10 minutes.
    limit: Option<Time>,
    pub(super) fps: Option<u32>,
}

impl FightStep {
    fn read(
        document: &Document,
        path: &KeyPath,
        options: &FightOptions,
        mistakes: &mut Mistakes,
    ) -> Self {
        let limit = options.limit.unwrap_or(DEFAULT_LIMIT);
        if limit <= Time::ZERO {
            mistakes.error(path.key("limit"), "the limit must be above zero");
        }
        let coarse = Time::from_flicks(limit.flicks() / MOST_FRAMES).max(SHORTEST_FRAME);
        let frame = Some(options.fps.map_or(coarse, Time::frame));
        let time = TimeStep { pace: Pace::Advance, span: limit, frame, times: 1 };
        Self { teams: teams(document, &path.key("fight"), mistakes), time }
    }
}

fn teams(document: &Document, path: &KeyPath, mistakes: &mut Mistakes) -> Vec<Team> {
    let names = document.keys(path).unwrap_or_default();
    if !(2..=Fight::MAX_TEAMS).contains(&names.len()) {
        let message = format!("`fight` is a table of 2 to {} teams", Fight::MAX_TEAMS);
        let help = r#"for example, `fight = { heroes = ["tank", "mage"], horde = "orcs" }`"#;
        mistakes.add(Diagnostic::error(path.clone(), message).with_help(help));
    }
    let mut listed = FxHashSet::default();
    let teams = names.into_iter().map(|name| {
        let members = members(document, path.key(name), mistakes);
        for (place, member) in &members {
            if !listed.insert(member.clone()) {
                mistakes.error(place.clone(), format!("`{member}` is in this fight already"));
            }
        }
        Team { name: name.to_owned(), members }
    });
    teams.collect()
}

/// One name, or a list of them.
fn members(document: &Document, path: KeyPath, mistakes: &mut Mistakes) -> Vec<(KeyPath, String)> {
    let places = match document.array_len(&path) {
        Some(length) => (0..length).map(|index| path.index(index)).collect(),
        None => vec![path.clone()],
    };
    if places.is_empty() {
        mistakes.error(path, "a team needs a member");
    }
    let named = places.into_iter().filter_map(|place| {
        let name = document.get(&place).map_err(|error| mistakes.extend(error)).ok()?;
        Some((place, name))
    });
    named.collect()
}
