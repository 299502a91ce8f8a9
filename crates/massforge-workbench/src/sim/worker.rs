//! Plays runs. It needs only the project and a task, so it can be in another process.

use std::fmt;
use std::sync::Arc;

use massforge::{Diagnostic, Event, EventKinds, KeyPath, RulesError, Time};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Runs};
use super::interest;
use super::meter::Meter;
use super::study::{Grouping, NamedFormula};
use super::tournament::{Stagings, Tournament};
use crate::error::Error;
use crate::project::Project;
use crate::runner::{Observer, Runner, Scene};
use crate::scenario::{self, FightStep, Op, Probe, Scenario, Sizes, Step};
use crate::setting::Setting;

/// Fewer are not worth looking for the steps that they share.
const FEWEST_SHARING_RUNS: usize = 8;

/// Some runs of one variant, for a [`Worker`] to play.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub(super) variant: Variant,
    pub(super) runs: Runs,
    /// Whether to say who is on each side.
    pub(super) describes: bool,
}

/// One version of the project, and what is read from its runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub is_baseline: bool,
    pub settings: Vec<Setting>,
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Scenario { measures: Vec<NamedFormula>, units: Grouping },
    Tournament { entrants: Vec<String>, team_size: Option<usize> },
}

/// A variant that is ready to play.
pub struct Compiled {
    variant: Variant,
    /// What makes `massforge run` play it.
    options: String,
    pub stage: Stage,
}

pub enum Stage {
    Scenario(Box<Measured>),
    Tournament(Tournament),
}

/// A scenario, and what is read from its plays.
pub struct Measured {
    pub scenario: Scenario,
    kinds: EventKinds,
    /// Each with its name.
    probes: Vec<(String, Probe)>,
    units: Grouping,
}

type Beat = Arc<dyn Fn() + Send + Sync>;

/// Calls back with each event that a run's figures need, and with each frame.
struct Heartbeat {
    beat: Beat,
    kinds: EventKinds,
}

impl Observer for Heartbeat {
    fn wants(&self) -> EventKinds {
        self.kinds
    }

    fn follows_progress(&self) -> bool {
        false
    }

    fn names_entities(&self) -> bool {
        false
    }

    fn progress(&mut self, _: Scene<'_>) {
        (self.beat)();
    }

    fn event(&mut self, _: Scene<'_>, _: &Event) {
        (self.beat)();
    }
}

impl Measured {
    fn play(
        &self,
        task: &Task,
        options: &str,
        beat: Option<&Beat>,
        on_run: &dyn Fn(),
    ) -> Result<Batch, Error> {
        let Task { runs, describes, .. } = *task;
        let fights = count_fights(&self.scenario.steps);
        let meter = || Meter::new(runs, self.kinds, fights, self.units, describes);
        let start = |seed, meter| {
            let heartbeat =
                beat.cloned().map(|beat| Box::new(Heartbeat { beat, kinds: self.kinds }) as _);
            Runner::new(
                &self.scenario,
                seed,
                [Box::new(meter) as _].into_iter().chain(heartbeat).collect(),
            )
        };
        let explain = |seed, error: Error| error.with_options(format!(" --seed {seed}{options}"));
        let (mut runner, mut opening) = (start(runs.first_seed, meter()), None);
        if runs.count >= FEWEST_SHARING_RUNS {
            opening = runner.open().map_err(|error| explain(runs.first_seed, error))?;
            match opening {
                Some(_) => runner.with_observer(Meter::end_opening),
                None => runner = start(runs.first_seed, meter()),
            }
        }
        for seed in runs.seeds() {
            if opening.is_none() && seed != runs.first_seed {
                runner = start(seed, taken(&mut runner));
            }
            let played = match &opening {
                Some(opening) => runner.play_from(opening, seed),
                None => runner.play(),
            };
            played.and_then(|()| self.read(&mut runner)).map_err(|error| explain(seed, error))?;
            on_run();
        }
        Ok(taken(&mut runner).into_batch())
    }

    /// Ends a run.
    fn read(&self, runner: &mut Runner<'_>) -> Result<(), Error> {
        for (place, (name, probe)) in self.probes.iter().enumerate() {
            let value = runner.evaluate(probe)?;
            runner.with_observer(|meter: &mut Meter| meter.add_formula(place, name, value));
        }
        let failed_a_check = runner.summary().failed > 0;
        runner.with_observer(|meter: &mut Meter| meter.end_run(failed_a_check));
        Ok(())
    }
}

/// Plays [`Task`]s. It keeps the rules of the latest variant, and of no other.
#[derive(Clone)]
pub struct Worker {
    project: Arc<Project>,
    baseline: Option<Arc<Project>>,
    compiled: Option<Arc<Compiled>>,
    stagings: Stagings,
    beat: Option<Beat>,
}

impl Worker {
    /// It takes the projects that the [`Simulation`](super::Simulation) was given.
    pub fn new(project: Project, baseline: Option<Project>) -> Self {
        let (project, baseline) = (Arc::new(project), baseline.map(Arc::new));
        Self { project, baseline, compiled: None, stagings: Stagings::default(), beat: None }
    }

    /// Has it call `beat` after each run, and often during a long one. To stop the work, unwind
    /// from there and drop the worker.
    #[must_use]
    pub fn with_heartbeat(self, beat: impl Fn() + Send + Sync + 'static) -> Self {
        Self { beat: Some(Arc::new(beat)), ..self }
    }

    /// It calls `on_run` after each run.
    ///
    /// # Errors
    /// If the variant's rules have a mistake; else those of the first run that fails.
    pub fn play(&mut self, task: &Task, on_run: &dyn Fn()) -> Result<Batch, Error> {
        let compiled = self.compile(&task.variant)?;
        let beat = self.beat.as_ref();
        let on_run = &|| {
            beat.inspect(|beat| beat());
            on_run();
        };
        match &compiled.stage {
            Stage::Scenario(measured) => measured.play(task, &compiled.options, beat, on_run),
            Stage::Tournament(tournament) => {
                let batch = tournament.play(task.runs, task.describes, &mut self.stagings, on_run);
                batch.map_err(|error| error.with_options(compiled.options.clone()))
            }
        }
    }

    pub(super) fn project(&self) -> &Project {
        &self.project
    }

    pub(super) fn compile(&mut self, variant: &Variant) -> Result<Arc<Compiled>, Error> {
        if let Some(compiled) = self.compiled.take().filter(|it| it.variant == *variant) {
            return Ok(Arc::clone(self.compiled.insert(compiled)));
        }
        self.stagings.clear();
        let (stage, options) = match &variant.work {
            Work::Scenario { measures, units } => {
                let (mut scenario, options) = self.scenario(variant)?;
                let probes = measures.iter().map(|NamedFormula { name, formula }| {
                    let option = format!("--measure {name}={formula}");
                    let probe = scenario.formula(formula).map_err(|it| in_option(&option, &it));
                    Ok((name.clone(), probe?))
                });
                let probes = probes.collect::<Result<_, Error>>()?;
                // A baseline's rules may be in another document than its scenario.
                let kinds =
                    interest::kinds(Some(&scenario.document).filter(|_| !variant.is_baseline));
                let measured = Measured { scenario, kinds, probes, units: *units };
                (Stage::Scenario(Box::new(measured)), options)
            }
            Work::Tournament { entrants, team_size } => {
                let project = with_settings(&self.project, &variant.settings)?;
                (Stage::Tournament(tournament(&project, entrants, *team_size)?), project.options())
            }
        };
        let compiled = Arc::new(Compiled { variant: variant.clone(), options, stage });
        Ok(Arc::clone(self.compiled.insert(compiled)))
    }

    fn scenario(&self, variant: &Variant) -> Result<(Scenario, String), Error> {
        let project = match (variant.is_baseline, &self.baseline) {
            (false, _) => &self.project,
            (true, Some(baseline)) => baseline,
            (true, None) => return Err(Error::new("the worker was not given the baseline")),
        };
        if !variant.is_baseline || project.has_scenario() {
            let project = with_settings(project, &variant.settings)?;
            return Ok((project.scenario(Sizes::default())?, project.options()));
        }
        // Earlier rules that have no scenario of their own play the present one.
        let (of_steps, of_rules): (Vec<_>, Vec<_>) =
            variant.settings.iter().cloned().partition(|it| it.key.starts_with("scenario."));
        let rules = with_settings(project, &of_rules)?;
        let steps = with_settings(&self.project, &of_steps)?;
        let edition = Arc::new(scenario::check_rules(rules.document())?);
        Ok((Scenario::under(edition, steps.document().clone(), steps.loader())?, rules.options()))
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("project", &self.project).finish_non_exhaustive()
    }
}

/// The fights keep the limit of the scenario's last one.
fn tournament(
    project: &Project,
    entrants: &[String],
    team_size: Option<usize>,
) -> Result<Tournament, Error> {
    const LIMIT: Time = Time::from_secs(600);
    if !project.has_scenario() {
        let edition =
            scenario::check_rules(project.document()).map_err(|it| project.explain(it))?;
        return Tournament::new(Arc::new(edition), entrants, team_size, LIMIT, 0);
    }
    let scenario = project.scenario(Sizes::default())?;
    let limit = last_fight(&scenario.steps).map_or(LIMIT, |fight| fight.time.span);
    Tournament::new(scenario.edition, entrants, team_size, limit, scenario.seed)
}

fn taken(runner: &mut Runner<'_>) -> Meter {
    runner.take_observer().expect("the runner keeps its observers")
}

pub fn with_settings(project: &Project, settings: &[Setting]) -> Result<Project, Error> {
    let mut project = project.clone();
    settings.iter().try_for_each(|setting| project.set(setting).map(drop))?;
    Ok(project)
}

/// Blames an option of the command line, and no line of a file, for some mistakes.
pub fn in_option(option: &str, error: &Error) -> Error {
    let mistakes = error.diagnostics().iter().map(|mistake| {
        let message = format!("in `{option}`: {}", mistake.message());
        let moved = Diagnostic::error(KeyPath::root(), message);
        mistake
            .help()
            .into_iter()
            .fold(moved.with_code(mistake.code()), |it, help| it.with_help(help))
    });
    RulesError::from(mistakes.collect::<Vec<_>>()).into()
}

pub fn last_fight(steps: &[Step]) -> Option<&FightStep> {
    steps.iter().rev().find_map(|step| match &step.op {
        Op::Fight(fight) => Some(fight),
        Op::Repeat { times: 1.., steps } => last_fight(steps),
        _ => None,
    })
}

pub fn count_fights(steps: &[Step]) -> u64 {
    let each = steps.iter().map(|step| match &step.op {
        Op::Fight(_) => 1,
        Op::Repeat { times, steps } => u64::from(*times) * count_fights(steps),
        _ => 0,
    });
    each.sum()
}
