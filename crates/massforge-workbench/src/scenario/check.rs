//! Checks each step against the names and the rules that will be in force when it runs.

use std::collections::{BTreeMap, BTreeSet};

use massforge::spec::Value;
use massforge::{
    Diagnostic, Document, Entity, EventKinds, KeyPath, NameError, Rules, RulesError, World,
};
use rustc_hash::FxHashSet;

use super::edition::Edition;
use super::mistakes::Mistakes;
use super::scope::{Names, Query, StepScope, not_one_entity, with_scenario_help};
use super::step::{
    ActStep, FightStep, Op, RestoreStep, SaveStep, SpawnStep, Step, Team, UseStep, area_name,
};

/// How many entities each name stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sizes(pub BTreeMap<String, usize>);

impl Names for UndoMap<usize> {
    fn size(&self, name: &str) -> Option<usize> {
        self.get(name).copied()
    }

    fn first(&self, _: &str) -> Option<Entity> {
        None
    }

    fn all(&self) -> Vec<&str> {
        self.names().collect()
    }
}

/// The kinds of event that the formulas count, and the formulas that read a statistic.
#[derive(Debug, Default)]
pub struct Counted {
    /// Those of `events(kind)`.
    pub in_all: EventKinds,
    /// Those of `events(kind, e)`.
    pub by_entity: EventKinds,
    /// They need not agree between two plays that are otherwise the same.
    pub statistical: FxHashSet<KeyPath>,
}

/// All that earlier steps leave for later ones.
struct Bindings<'a> {
    edition: &'a Edition,
    /// How many entities each stands for.
    names: UndoMap<usize>,
    snapshots: UndoMap<()>,
    checkpoints: UndoMap<Moment<'a>>,
}

/// What a rollback returns to.
#[derive(Clone, Copy, PartialEq)]
struct Moment<'a> {
    edition: &'a Edition,
    teams: Option<&'a [Team]>,
}

struct Checker<'a> {
    document: &'a Document,
    bindings: Bindings<'a>,
    /// An empty world to compile formulas on, made when the first one needs it.
    scratch: Option<World>,
    /// The teams of the latest fight, if there has been one.
    teams: Option<&'a [Team]>,
    counted: Counted,
    mistakes: &'a mut Mistakes,
}

/// `probe` is a formula that is read after the last step.
pub(super) fn scenario(
    document: &Document,
    steps: &[Step],
    edition: &Edition,
    names: &Sizes,
    probe: Option<&Value>,
    mistakes: &mut Mistakes,
) -> Counted {
    let bindings = Bindings {
        edition,
        names: UndoMap::new(names.0.clone()),
        snapshots: UndoMap::new(BTreeMap::new()),
        checkpoints: UndoMap::new(BTreeMap::new()),
    };
    let mut checker = Checker {
        document,
        bindings,
        scratch: None,
        teams: None,
        counted: Counted::default(),
        mistakes,
    };
    checker.steps(steps);
    if let Some(probe) = probe {
        checker.formula(&KeyPath::root(), probe);
    }
    checker.counted
}

impl<'a> Checker<'a> {
    fn steps(&mut self, steps: &'a [Step]) {
        for Step { path, op, .. } in steps {
            if !self.mistakes.is_full() {
                self.step(path, op);
            }
        }
    }

    fn step(&mut self, path: &KeyPath, op: &'a Op) {
        match op {
            Op::Act(act) => self.act(path, act),
            Op::Use(usage) => self.usage(path, usage),
            Op::Spawn(spawn) => self.spawn(path, spawn),
            Op::SummonsOf(summons) => {
                self.crowd(path.key("summons_of"), &summons.summons_of);
                // How many there are shows only in the play, where the oldest can stand for one entity.
                self.bind(path, &summons.name, 1);
            }
            Op::Fight(fight) => self.fight(fight),
            Op::OnEach(each) => _ = self.crowd(path.key(each.key), &each.crowd),
            Op::Vanish(name) => _ = self.crowd(path.key("vanish"), name),
            Op::Repeat { times, steps } => self.repeat(*times, steps),
            Op::Travel(Some(edition)) => self.enter(edition),
            Op::Patch(patch) => self.enter(&patch.edition),
            Op::Save(save) => self.save(path, save),
            Op::SaveAttributes(save) => {
                self.entity(path.key("save_attributes"), &save.save_attributes);
                self.bindings.snapshots.insert(&save.name, ());
            }
            Op::Restore(restore) => self.restore(path, restore),
            Op::Checkpoint(name) => self.checkpoint(name),
            Op::Rollback(name) => self.rollback(path, name),
            Op::Expect(check) => self.formula(&path.key("expect"), &check.expect),
            Op::Time(_) | Op::Command(_) | Op::Travel(None) | Op::Reload => {}
        }
    }

    fn enter(&mut self, edition: &'a Edition) {
        self.bindings.edition = edition;
        self.scratch = None;
    }

    /// A second turn starts with what the first one left, so its steps are checked again with that.
    fn repeat(&mut self, times: u32, steps: &'a [Step]) {
        let Bindings { edition, names, snapshots, checkpoints } = &self.bindings;
        let (first_edition, first_names, first_snapshots, first_checkpoints) =
            (*edition, names.bookmark(), snapshots.bookmark(), checkpoints.bookmark());
        self.steps(steps);
        let Bindings { edition, names, snapshots, checkpoints } = &mut self.bindings;
        if times == 0 {
            names.return_to(first_names);
            snapshots.return_to(first_snapshots);
            checkpoints.return_to(first_checkpoints);
            self.enter(first_edition);
        } else if times > 1
            && (*edition != first_edition
                || names.differs_from(first_names)
                || snapshots.differs_from(first_snapshots)
                || checkpoints.differs_from(first_checkpoints))
        {
            self.steps(steps);
        }
    }

    fn rules(&self) -> Option<&'a Rules> {
        self.bindings.edition.rules.as_ref()
    }

    fn known<T>(&mut self, path: KeyPath, found: Result<T, NameError>) -> Option<T> {
        found.map_err(|error| self.mistakes.add(Diagnostic::from_name_error(path, &error))).ok()
    }

    fn crowd(&mut self, path: KeyPath, name: &str) -> Option<usize> {
        let unknown = |error| {
            let mistake = Diagnostic::from_name_error(path, &error);
            self.mistakes.add(match mistake.help() {
                Some(_) => mistake,
                None => mistake.with_help("an earlier `spawn` step must give the name with `as`"),
            });
        };
        self.bindings.names.find(name).map_err(unknown).ok()
    }

    fn entity(&mut self, path: KeyPath, name: &str) {
        if let Some(size) = self.crowd(path.clone(), name).filter(|&size| size != 1) {
            self.mistakes.error(path, not_one_entity(name, size));
        }
    }

    fn targets(&mut self, path: &KeyPath, on: Option<&String>) {
        if let Some(on) = on {
            self.crowd(path.key("on"), area_name(on).unwrap_or(on));
        }
    }

    fn act(&mut self, path: &KeyPath, act: &ActStep) {
        let on_summons = act.on_summons(|name| self.bindings.names.get(name).is_some());
        let action = on_summons.as_ref().unwrap_or(&act.action);
        if on_summons.is_none() {
            self.targets(path, act.on.as_ref().or(action.on.as_ref()));
        }
        for key in ["take", "order"].map(|key| path.key(key)) {
            if action.on.is_none() && self.document.contains(&key) {
                let area = format!("write `on = \"area:{}\"`", act.on.as_deref().unwrap_or("NAME"));
                self.mistakes.add(
                    Diagnostic::error(key, "this needs an area to choose from")
                        .with_help(area)
                        .at_key(),
                );
            }
        }
        match &act.by {
            Some(casters) if action.r#use.is_some() => _ = self.crowd(path.key("by"), casters),
            Some(by) => self.entity(path.key("by"), by),
            None => {}
        }
        self.compile(path, "", |world, scope| world.compile_action(action, scope).map(drop));
    }

    fn usage(&mut self, path: &KeyPath, usage: &UseStep) {
        self.crowd(path.key("by"), &usage.by);
        self.targets(path, usage.on.as_ref());
        if let Some(rules) = self.rules() {
            self.known(path.key("use"), rules.ability(&usage.ability));
        }
        let declared = self.bindings.edition.inputs.get(&usage.ability);
        for (name, value) in &usage.inputs {
            let path = path.key("inputs").key(name);
            self.formula(&path, value);
            if let Some(declared) = declared.filter(|declared| !declared.contains(name)) {
                let error = NameError::unknown("input", name, declared.iter().map(String::as_str));
                self.mistakes.add(Diagnostic::from_name_error(path, &error).at_key());
            }
        }
    }

    fn bind(&mut self, path: &KeyPath, name: &str, size: usize) {
        if name.is_empty() || area_name(name).is_some() {
            self.mistakes.error(path.key("as"), "a name cannot be empty or start with `area:`");
        }
        self.bindings.names.insert(name, size);
    }

    fn spawn(&mut self, path: &KeyPath, spawn: &SpawnStep) {
        if let Some(name) = &spawn.name {
            self.bind(path, name, spawn.count());
        }
        let Some(rules) = self.rules() else { return };
        self.known(path.key("spawn"), rules.template(&spawn.template));
        let limit = self.scratch.get_or_insert_with(|| World::new(rules, 0)).entity_limit();
        if spawn.count() > limit {
            self.mistakes
                .error(path.key("count"), format!("a world holds at most {limit} entities"));
        }
        for name in spawn.attributes.keys() {
            let path = path.key("attributes").key(name);
            let mistake = match rules.attribute(name) {
                Ok(attribute) if !rules.is_derived(attribute) => continue,
                Ok(_) => {
                    Diagnostic::error(path, format!("`{name}` is derived, so it cannot be set"))
                }
                Err(error) => Diagnostic::from_name_error(path, &error),
            };
            self.mistakes.add(mistake.at_key());
        }
    }

    fn save(&mut self, path: &KeyPath, save: &'a SaveStep) {
        self.entity(path.key("save"), &save.save);
        self.bindings.snapshots.insert(&save.name, ());
        if save.format().is_err() {
            let latest = massforge::SnapshotFormat::LATEST.number();
            self.mistakes.error(path.key("format"), format!("`format` must be 1 to {latest}"));
        }
    }

    fn restore(&mut self, path: &KeyPath, step: &RestoreStep) {
        let snapshots = &self.bindings.snapshots;
        if snapshots.get(&step.restore).is_none() {
            let error = NameError::unknown("snapshot", &step.restore, snapshots.names());
            self.mistakes.add(Diagnostic::from_name_error(path.key("restore"), &error));
        }
        self.targets(path, Some(&step.on));
        if let Some(target) = &step.target {
            self.entity(path.key("target"), target);
        }
    }

    fn checkpoint(&mut self, name: &str) {
        let moment = Moment { edition: self.bindings.edition, teams: self.teams };
        self.bindings.checkpoints.insert(name, moment);
    }

    fn rollback(&mut self, path: &KeyPath, name: &str) {
        let checkpoints = &self.bindings.checkpoints;
        let unknown = || NameError::unknown("checkpoint", name, checkpoints.names());
        let found = checkpoints.get(name).copied().ok_or_else(unknown);
        if let Some(Moment { edition, teams }) = self.known(path.key("rollback"), found) {
            self.enter(edition);
            // With no earlier fight, a formula may still ask about the undone one, and gets 0.
            self.teams = teams.or(self.teams);
        }
    }

    fn fight(&mut self, fight: &'a FightStep) {
        for (path, name) in fight.teams.iter().flat_map(|team| &team.members) {
            self.crowd(path.clone(), name);
        }
        self.teams = Some(&fight.teams);
    }

    /// A formula asks about the latest fight, and perhaps about one of its teams.
    fn ask_of_fight(&mut self, path: &KeyPath, team: Option<&str>) {
        match (self.teams, team) {
            (None, _) => self.mistakes.error(path.clone(), "no `fight` step comes before this"),
            (Some(teams), Some(team)) if teams.iter().all(|it| it.name != team) => {
                let error =
                    NameError::unknown("team", team, teams.iter().map(|it| it.name.as_str()));
                self.mistakes.add(Diagnostic::from_name_error(path.clone(), &error));
            }
            _ => {}
        }
    }

    fn formula(&mut self, path: &KeyPath, value: &Value) {
        let text = value.to_string();
        self.compile(path, &text, |world, scope| world.compile_formula(&text, scope).map(drop));
    }

    /// Compiles a formula, whose `text` is given, or an action.
    fn compile(
        &mut self,
        path: &KeyPath,
        text: &str,
        compile: impl FnOnce(&mut World, &mut StepScope) -> Result<(), RulesError>,
    ) {
        let Some(rules) = self.rules() else { return };
        let mut scope = StepScope::new(&self.bindings.names, rules);
        let world = self.scratch.get_or_insert_with(|| World::new(rules, 0));
        let found =
            compile(world, &mut scope).map_or_else(RulesError::into_diagnostics, |()| vec![]);
        let found: Vec<_> =
            found.into_iter().map(|mistake| with_scenario_help(text, mistake)).collect();
        self.mistakes.extend(self.document.locate_within(path, found.into()));
        for (word, message) in scope.misused {
            let mistake = Diagnostic::error(path.clone(), message);
            self.mistakes.add(match text.find(&word) {
                Some(start) => mistake.at_text(start..start + word.len()),
                None => mistake,
            });
        }
        for query in scope.asked {
            let Counted { in_all, by_entity, statistical } = &mut self.counted;
            match query {
                Query::Won(team) => self.ask_of_fight(path, Some(&team)),
                Query::FightTime => self.ask_of_fight(path, None),
                Query::Events(kind, None) => *in_all = *in_all | kind,
                Query::Events(kind, Some(_)) => *by_entity = *by_entity | kind,
                Query::Stat(_) => _ = statistical.insert(path.clone()),
                _ => {}
            }
        }
    }
}

/// A map that remembers its changes, so that checking a loop costs only what the loop changes.
struct UndoMap<V> {
    entries: BTreeMap<String, V>,
    /// Each name that was given a value, and what it had before.
    history: Vec<(String, Option<V>)>,
}

/// A point in the history.
#[derive(Clone, Copy)]
struct Bookmark(usize);

impl<V: PartialEq> UndoMap<V> {
    fn new(entries: BTreeMap<String, V>) -> Self {
        Self { entries, history: Vec::new() }
    }

    fn get(&self, name: &str) -> Option<&V> {
        self.entries.get(name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    fn insert(&mut self, name: &str, value: V) {
        if self.get(name) != Some(&value) {
            let former = self.entries.insert(name.to_owned(), value);
            self.history.push((name.to_owned(), former));
        }
    }

    fn bookmark(&self) -> Bookmark {
        Bookmark(self.history.len())
    }

    /// A value that has changed and changed back does not count.
    fn differs_from(&self, Bookmark(start): Bookmark) -> bool {
        let mut seen = BTreeSet::new();
        let mut changes = self.history[start..].iter();
        changes.any(|(name, former)| seen.insert(name) && self.get(name) != former.as_ref())
    }

    fn return_to(&mut self, Bookmark(start): Bookmark) {
        for (name, former) in self.history.drain(start..).rev() {
            match former {
                Some(value) => self.entries.insert(name, value),
                None => self.entries.remove(&name),
            };
        }
    }
}
