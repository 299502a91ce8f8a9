//! Decides what to play next, from the results so far.
//!
//! Variants take turns over a block of seeds. So a worker needs the rules of one variant at a time,
//! and only one block of the first variant's runs is kept to compare the others with.

use std::fmt;
use std::sync::Arc;

use massforge::{Diagnostic, KeyPath, Number};

use super::baseline::{self, Baseline};
use super::batch::{Batch, Runs};
use super::findings::{self, Findings, Precision, Solution};
use super::meter::MOST_EARLIER_FIGHTS;
use super::outcome::outcomes;
use super::solve::Search;
use super::statistics::{CONFIDENCE, Estimate};
use super::study::{Question, Study};
use super::topic::{Measure, Topic};
use super::totals::{Reference, Totals};
use super::variants::{self, Maker, setting};
use super::worker::{Compiled, Stage, Task, Variant, Work, Worker, count_fights};
use crate::error::Error;
use crate::project::Project;

const DEFAULT_RUNS: u64 = 1000;
/// Each is up to 200 matches.
const DEFAULT_ROUNDS_OF_LINE_UPS: u64 = 100;
/// With a precision: the runs before the first look, and the default for the most.
const FEWEST_RUNS: u64 = 100;
const MOST_RUNS: u64 = 1_000_000;
/// The fights in a block, for each variant.
const BLOCK: u64 = 16_384;
const TASKS_PER_WORKER: u64 = 8;
const MOST_RUNS_PER_TASK: u64 = 256;
/// About how many values a search tries.
const TRIALS: u64 = 20;

/// How far a simulation has come, in runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Those that have been summed.
    pub done: u64,
    /// An estimate, which a precision or a search revises.
    pub total: u64,
}

/// The next run to sum.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// The first run of its block.
    block: u64,
    variant: usize,
    run: u64,
}

/// A [`Study`] under way. See the [module](super) for an example.
pub struct Simulation {
    study: Study,
    baseline: Option<Baseline>,
    worker: Worker,
    first: Arc<Compiled>,
    plain: Variant,
    /// What the question is about.
    topics: Vec<Topic>,
    first_seed: u64,
    block: u64,
    /// How many each variant is to have.
    runs: u64,
    /// How many a precision seems to need.
    needed: u64,
    variants: Vec<Variant>,
    totals: Vec<Totals>,
    reference: Reference,
    cursor: Cursor,
    search: Option<Search>,
    /// The value that the search is trying.
    trying: Option<Number>,
    done: u64,
}

impl Simulation {
    /// With a baseline, the findings say which figures have moved since.
    ///
    /// # Errors
    /// The mistakes in the study, and in the rules that it makes.
    pub fn new(
        project: Project,
        mut study: Study,
        baseline: Option<Baseline>,
    ) -> Result<Self, Error> {
        check(&study, baseline.is_some())?;
        let earlier = baseline.as_ref().and_then(Baseline::project).cloned();
        let work = match study.question.clone() {
            Question::RoundRobin { entrants, team_size } => {
                Work::Tournament { entrants, team_size }
            }
            _ => Work::Scenario { measures: study.measures.clone(), units: study.units },
        };
        let plain = Variant { is_baseline: false, settings: study.set.clone(), work };
        let mut worker = Worker::new(project, earlier.clone());
        let (mut maker, mut search) = (Maker::new(&plain, &mut worker)?, None);
        let mut variants = match &mut study.question {
            Question::Vary(sweeps) => maker.sweep(sweeps)?,
            Question::Weights(nudges) => maker.nudges(nudges)?,
            Question::RoundRobin { .. } => vec![plain.clone()],
            Question::Solve(span) => {
                let target = study.focus.as_ref().and_then(|it| it.target).unwrap_or_default();
                let (is_whole, precision) =
                    (maker.span(span)?, study.precision.map(Number::to_f64));
                search =
                    Some(Search::new([span.low, span.high], target.to_f64(), is_whole, precision));
                vec![plain.with(&[setting(&span.key, span.low)])]
            }
        };
        let first = worker.compile(&variants[0])?;
        if earlier.is_some() {
            variants.insert(0, Variant { is_baseline: true, ..plain.clone() });
            worker.compile(&variants[0])?;
        }
        let (seed, fights) = match &first.stage {
            Stage::Scenario(it) => (it.scenario.seed, count_fights(&it.scenario.steps)),
            Stage::Tournament(tournament) => (tournament.seed, 1),
        };
        let runs = match (&study.question, study.precision) {
            (_, Some(_)) => FEWEST_RUNS.min(study.runs.unwrap_or(MOST_RUNS)),
            (Question::RoundRobin { team_size: Some(_), .. }, _) => {
                study.runs.unwrap_or(DEFAULT_ROUNDS_OF_LINE_UPS)
            }
            _ => study.runs.unwrap_or(DEFAULT_RUNS),
        };
        Ok(Self {
            topics: topics(&study, &first.stage)?,
            first_seed: study.seed.unwrap_or(seed),
            block: BLOCK / fights.clamp(1, MOST_EARLIER_FIGHTS),
            runs,
            needed: runs,
            totals: vec![Totals::default(); variants.len()],
            reference: Reference::default(),
            cursor: Cursor::default(),
            trying: search.as_ref().and_then(Search::next),
            done: 0,
            study,
            baseline,
            worker,
            first,
            plain,
            variants,
            search,
        })
    }

    /// A worker in this process. It starts with rules that are compiled already.
    pub fn worker(&self) -> Worker {
        self.worker.clone()
    }

    /// Whether nothing is left to play.
    pub fn is_done(&self) -> bool {
        self.cursor.block == self.runs
    }

    /// How far it has come.
    pub fn extent(&self) -> Extent {
        let Cursor { block, variant, run } = self.cursor;
        let (count, length) = (self.variants.len() as u64, self.block_end(block) - block);
        let summed = block * count + variant as u64 * length + (run - block);
        let searching = self.search.as_ref().filter(|_| self.trying.is_some());
        let trials = searching.map_or(0, |it| TRIALS.saturating_sub(it.trials.len() as u64).max(2));
        let left = self.needed.max(self.runs).saturating_mul(count + trials) - summed;
        Extent { done: self.done, total: self.done.saturating_add(left) }
    }

    /// The next tasks, enough to keep so many workers busy. They can be played in any order, or again.
    pub fn tasks(&self, workers: usize) -> Vec<Task> {
        let most = workers.max(1) as u64 * TASKS_PER_WORKER;
        let is_round = matches!(self.plain.work, Work::Tournament { .. });
        let longest = if is_round {
            MOST_RUNS_PER_TASK / 16
        } else {
            MOST_RUNS_PER_TASK * self.block / BLOCK
        };
        let size = (self.runs.saturating_mul(self.variants.len() as u64) / most).clamp(1, longest);
        let (mut tasks, mut cursor, mut place) = (Vec::new(), self.cursor, self.done);
        while cursor.block < self.runs && (tasks.len() as u64) < most {
            let count = size.min(self.block_end(cursor.block) - cursor.run);
            let first_seed = self.first_seed.wrapping_add(cursor.run);
            tasks.push(Task {
                variant: self.variants[cursor.variant].clone(),
                runs: Runs { place, first_seed, count: count as usize },
                describes: cursor.run == 0,
            });
            (cursor, place) = (self.after(cursor, count), place + count);
        }
        tasks
    }

    /// Sums the result of a task. They must come in the order of the tasks.
    ///
    /// # Errors
    /// If it is not the next one, or a search meets a value at which no run gives its figure.
    pub fn accept(&mut self, batch: Batch) -> Result<(), Error> {
        let (Cursor { block, variant, run }, count) = (self.cursor, batch.runs.count as u64);
        let is_next = (batch.runs.place, batch.runs.first_seed)
            == (self.done, self.first_seed.wrapping_add(run));
        if !is_next || !(1..=self.block_end(block) - run).contains(&count) {
            return Err(Error::new("a batch came out of the order of the tasks"));
        }
        self.totals[variant].add(&batch, (variant > 0).then_some(&self.reference));
        if variant == 0 && self.variants.len() > 1 {
            self.reference.append(batch);
        }
        self.done += count;
        self.cursor = self.after(self.cursor, count);
        if self.cursor.block != block {
            self.reference = Reference::default();
        }
        if self.is_done() { self.plan_more() } else { Ok(()) }
    }

    fn block_end(&self, block: u64) -> u64 {
        (block + self.block).min(self.runs)
    }

    fn after(&self, cursor: Cursor, count: u64) -> Cursor {
        let (run, end) = (cursor.run + count, self.block_end(cursor.block));
        if run < end {
            Cursor { run, ..cursor }
        } else if cursor.variant + 1 < self.variants.len() {
            Cursor { variant: cursor.variant + 1, run: cursor.block, ..cursor }
        } else {
            Cursor { block: end, variant: 0, run: end }
        }
    }

    fn plan_more(&mut self) -> Result<(), Error> {
        let Some(value) = self.trying else {
            if self.search.is_none() {
                self.refine();
            }
            return Ok(());
        };
        let Question::Solve(span) = self.study.question.clone() else { return Ok(()) };
        let estimate = self.totals[0].estimate(&self.topics[0]).ok_or_else(|| {
            let (figure, setting) = (self.topics[0].label(), setting(&span.key, value));
            Error::new(format_args!(
                "no run gives {figure} a value with {setting}; narrow the range of `--solve`"
            ))
        })?;
        self.search.iter_mut().for_each(|search| search.add(value, estimate));
        let is_settled = |search: &Search| search.next().is_none() && search.is_noisy();
        if self.search.as_ref().is_some_and(is_settled) && self.refine() {
            self.search.iter_mut().for_each(|search| search.trials.clear());
        }
        self.trying = self.search.as_ref().and_then(Search::next);
        // Last comes the solution, or else both ends, for the figures that go with it.
        let next = self.trying.or(self.search.as_ref().and_then(Search::value));
        let values = next.map_or(vec![span.low, span.high], |value| vec![value]);
        self.variants =
            values.into_iter().map(|it| self.plain.with(&[setting(&span.key, it)])).collect();
        self.totals = vec![Totals::default(); self.variants.len()];
        self.cursor = Cursor::default();
        Ok(())
    }

    /// Asks for more runs if the precision needs them, and says whether it did.
    fn refine(&mut self) -> bool {
        let Some(precision) = self.study.precision else { return false };
        let most = self.study.runs.unwrap_or(MOST_RUNS);
        // A figure that has not varied, or has no interval, may only be waiting for a rare event.
        let needs = self.widths().into_iter().map(|width| match width / precision.to_f64() {
            excess if excess == 0.0 || excess.is_infinite() => DEFAULT_RUNS,
            excess if excess > 1.0 => (self.runs as f64 * excess * excess * 1.05).ceil() as u64,
            _ => 0,
        });
        self.needed = needs.max().unwrap_or(0).clamp(self.runs, most);
        // An early estimate is rough. A search starts again, so it takes fewer steps.
        let growth = if self.search.is_some() { 16 } else { 4 };
        let runs = self.needed.min(self.runs.saturating_mul(growth));
        std::mem::replace(&mut self.runs, runs) < runs
    }

    /// Those of the intervals that answer the question.
    fn widths(&self) -> Vec<f64> {
        let width = |estimate: Option<Estimate>| estimate.map_or(f64::INFINITY, Estimate::width);
        match (&self.study.question, &self.search) {
            (_, Some(search)) => {
                vec![search.interval().map_or(f64::INFINITY, |[low, high]| (high - low).to_f64())]
            }
            (Question::Weights(nudges), _) => {
                let weights = findings::weights(nudges, &self.totals, &self.topics[0]);
                weights.into_iter().map(|weight| width(weight.estimate())).collect()
            }
            _ => {
                let each =
                    |totals| self.topics.iter().map(move |it| width(Totals::estimate(totals, it)));
                self.totals.iter().flat_map(each).collect()
            }
        }
    }

    /// What it found.
    ///
    /// # Errors
    /// If it is not done, or has no figure in common with its baseline.
    pub fn findings(&self) -> Result<Findings, Error> {
        if !self.is_done() {
            return Err(Error::new("the simulation has runs left to play"));
        }
        let Self { study, totals, .. } = self;
        let shown = match (&study.question, &self.baseline) {
            (Question::RoundRobin { .. }, _) => 0..0,
            (Question::Weights(_), _) => 0..1,
            (_, Some(_)) => totals.len() - 1..totals.len(),
            _ => 0..totals.len(),
        };
        let mut findings = Findings {
            file: self.worker.project().document().files().next().unwrap_or_default().to_owned(),
            runs: self.runs,
            first_seed: self.first_seed,
            confidence: CONFIDENCE,
            teams: self.first.stage.teams(),
            set: study.set.clone(),
            measures: study.measures.clone(),
            variants: outcomes(&self.variants[shown.clone()], &totals[shown], study),
            precision: study.precision.map(|asked| Precision::new(asked.to_f64(), &self.widths())),
            comparison: self
                .baseline
                .as_ref()
                .map(|it| baseline::compare(it, totals))
                .transpose()?,
            ..Findings::default()
        };
        match (&study.question, &self.search, &self.first.stage) {
            (Question::Solve(span), Some(search), _) => {
                findings.solution =
                    Some(Solution::new(&span.key, &self.topics[0], search, &totals[0]));
            }
            (Question::Weights(nudges), ..) => {
                findings.weights = findings::weights(nudges, totals, &self.topics[0]);
            }
            (Question::Vary(sweeps), ..) => {
                findings.heat_maps = findings::heat_maps(sweeps, totals, &self.topics);
            }
            (_, _, Stage::Tournament(tournament)) => {
                findings.round_robin = Some(tournament.standings(&totals[0]));
            }
            _ => {}
        }
        Ok(findings)
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Simulation");
        shown.field("study", &self.study).field("extent", &self.extent()).finish_non_exhaustive()
    }
}

/// Finds the parts of a study that do not go together.
fn check(study: &Study, has_baseline: bool) -> Result<(), Error> {
    variants::check_measures(&study.measures)?;
    let has_target = study.focus.as_ref().map(|focus| focus.target.is_some());
    let is_plain = matches!(&study.question, Question::Vary(sweeps) if sweeps.is_empty());
    let mistake = match (&study.question, has_target) {
        _ if study.runs == Some(0) => "`--runs` must be at least 1",
        _ if study.precision.is_some_and(|it| it <= Number::ZERO) => {
            "`--precision` must be above 0"
        }
        _ if has_baseline && !is_plain => {
            "`--baseline` compares one variant, so it goes with no other question"
        }
        (Question::Solve(span), _) if span.low >= span.high => "the range of `--solve` must rise",
        (Question::Solve(_), Some(true)) => return Ok(()),
        (Question::Solve(_), _) => "`--solve` needs a figure and its target, as in `--for red=0.5`",
        (_, Some(true)) => "only `--solve` takes a target; write `--for NAME`",
        (Question::Weights(_), None) => "`--weights` needs a figure, as in `--for red`",
        (Question::Weights(nudges), _) if nudges.iter().any(|it| it.step == Number::ZERO) => {
            "a step of `--weights` cannot be 0"
        }
        (Question::RoundRobin { .. }, focus) if focus.is_some() || !study.measures.is_empty() => {
            "`--round-robin` gives win rates, and takes no `--for` or `--measure`"
        }
        _ => return Ok(()),
    };
    Err(Error::new(mistake))
}

/// The focus, or else the win rates and the study's own measures.
fn topics(study: &Study, stage: &Stage) -> Result<Vec<Topic>, Error> {
    if let Stage::Tournament(tournament) = stage {
        return Ok(tournament.topics());
    }
    if stage.last_fight().is_none() && study.measures.is_empty() {
        let help = r#"add one such as `{ fight = { heroes = ["tank", "mage"], horde = "orcs" } }`, or give a `--measure`"#;
        let mistake =
            Diagnostic::error(KeyPath::root(), "the scenario has no `fight` step to measure");
        return Err(mistake.with_help(help).into());
    }
    if let Some(focus) = &study.focus {
        return Ok(vec![variants::focus(&focus.name, stage.last_fight(), &study.measures)?]);
    }
    let wins = stage.teams().into_iter().map(|team| Topic::whole(Measure::WinRate).of_team(&team));
    Ok(wins.chain(study.measures.iter().map(|it| Topic::formula(&it.name))).collect())
}
