//! `massforge sim`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

use clap::{ArgGroup, Args, ValueEnum, ValueHint, value_parser};
use indicatif::{HumanCount, HumanDuration, ProgressBar};
use massforge::Number;
use massforge_workbench::sim::{
    Baseline, EarlierResult, Findings, Focus, Grouping, NamedFormula, Nudge, Question, Simulation,
    Span, Study, Sweep, Task, parse_amount,
};
use massforge_workbench::{Error, Output, Project, Setting};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::exit::Verdict;
use crate::terminal::{self, Stdout};
use crate::{files, watch};

/// What a main thread has, so that a run that `massforge run` can play is playable here.
const STACK_BYTES: usize = 8 << 20;
const MAX_RUNS: u64 = 1_000_000_000;
const MAX_THREADS: i64 = 1024;
/// How often a log that is not a terminal hears of progress.
const LOG_PERIOD: Duration = Duration::from_secs(10);

/// Play a scenario on many seeds: who wins, what value makes it fair, what each stat is worth
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("question").args(["vary", "solve", "weights", "round_robin", "baseline"]))]
#[command(after_help = "\
Example:
  massforge sim duel.toml --runs 2000
  massforge sim duel.toml --vary effects.poison.duration=8..16:4 --report sweep.html
  massforge sim duel.toml --solve templates.orc.attributes.power=5..30 --for red=50%
  massforge sim duel.toml --round-robin knight,druid,ogre --team-size 2
  massforge sim duel.toml --baseline before.json --fail-if-moved

Failed checks are counted, and do not change the exit status. It is 1 if the range of
--solve does not bracket the target, or if --fail-if-moved finds a change.")]
pub struct Sim {
    /// A rules file with a `[scenario]`
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// How many seeds to play, or with --precision the most [default: 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_RUNS))]
    runs: Option<u64>,
    /// Play on until the answer's interval is at most this wide, as in 2%
    #[arg(long, value_name = "WIDTH", value_parser = parse_amount)]
    precision: Option<Number>,
    /// The first seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Replace a value of the file in every run, as in effects.poison.duration=12
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Setting>,
    /// Read a formula at the end of each run, as in gold=a.gold
    #[arg(long, value_name = "NAME=FORMULA")]
    measure: Vec<NamedFormula>,
    /// Which fighters share a row of figures
    #[arg(long, value_enum, default_value_t = Units::Name)]
    units: Units,
    /// How many threads to use, which does not change the result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Measure again whenever the file, or one that it names, is saved
    #[arg(long)]
    watch: bool,

    /// Play each value on the same seeds, and compare it with the first. A value may be a range, as in 1..5 or
    /// 0..1:0.25. Several keys make every combination, and two a heat map
    #[arg(long, value_name = "KEY=A,B,..", help_heading = "Questions")]
    vary: Vec<Sweep>,
    /// Find the value at which the figure of --for meets its target
    #[arg(long, value_name = "KEY=LOW..HIGH", help_heading = "Questions")]
    solve: Option<Span>,
    /// Find what one unit of each key adds to the figure of --for
    #[arg(long, value_name = "KEY=+STEP", help_heading = "Questions")]
    weights: Vec<Nudge>,
    /// The figure to ask about: a --measure, a team for its win rate, or as in red.time_to_kill
    #[arg(long = "for", value_name = "NAME[=TARGET]", help_heading = "Questions")]
    focus: Option<Focus>,
    /// Let each of these templates duel each other one. TEMPLATE+EFFECT starts with that effect
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Questions")]
    round_robin: Vec<String>,
    /// Play line-ups of this many in the round robin, and find each unit's effect on its team
    #[arg(long, value_name = "N", requires = "round_robin", help_heading = "Questions")]
    team_size: Option<usize>,
    /// Say which figures have moved since earlier rules, or since a .json result
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Questions")]
    baseline: Option<PathBuf>,
    /// Exit with status 1 if one has
    #[arg(long, requires = "baseline", help_heading = "Questions")]
    fail_if_moved: bool,

    /// Print JSON in place of the tables
    #[arg(long, group = "data", help_heading = "Output")]
    json: bool,
    /// Print CSV in place of the tables
    #[arg(long, group = "data", help_heading = "Output")]
    csv: bool,
    /// Write the JSON or CSV to this file
    #[arg(long, requires = "data", value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    output: Option<PathBuf>,
    /// Also write a self-contained HTML page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Units {
    Name,
    Template,
}

impl Sim {
    pub fn execute(self) -> Result<Verdict, Error> {
        watch::with_project(&self.file, self.watch, |project| self.answer(project))
    }

    fn answer(&self, project: Result<Project, Error>) -> Result<Verdict, Error> {
        let findings =
            project.and_then(|project| self.measure(project)).inspect_err(|failure| {
                if self.json {
                    terminal::print_json_errors(failure);
                }
            })?;
        // The runs may have taken long, so one output's failure must not lose the other.
        let printed = self.print(&findings);
        if let Some(path) = &self.report {
            files::write(path, &findings.page())?;
        }
        let has_failed = findings.is_unsolved() || self.fail_if_moved && findings.has_moved();
        printed.map(|()| if has_failed { Verdict::Failed } else { Verdict::Held })
    }

    fn study(&self) -> Study {
        let mut study = Study::default();
        (study.runs, study.precision, study.seed) = (self.runs, self.precision, self.seed);
        (study.set, study.measures) = (self.set.clone(), self.measure.clone());
        study.focus.clone_from(&self.focus);
        study.units = match self.units {
            Units::Name => Grouping::Name,
            Units::Template => Grouping::Template,
        };
        study.question = if let Some(span) = &self.solve {
            Question::Solve(span.clone())
        } else if !self.weights.is_empty() {
            Question::Weights(self.weights.clone())
        } else if !self.round_robin.is_empty() {
            let entrants = self.round_robin.iter().map(|name| name.trim().to_owned()).collect();
            Question::RoundRobin { entrants, team_size: self.team_size }
        } else {
            Question::Vary(self.vary.clone())
        };
        study
    }

    fn measure(&self, project: Project) -> Result<Findings, Error> {
        self.report.as_deref().map(|path| files::Kind::Report.check(path)).transpose()?;
        self.output.as_deref().map(|path| files::Kind::Findings.check(path)).transpose()?;
        if self.output.is_some() && self.output == self.report {
            return Err(Error::new("`--output` and `--report` name the same file"));
        }
        let baseline = self.baseline.as_deref().map(baseline).transpose()?;
        let mut simulation = Simulation::new(project, self.study(), baseline)?;
        let threads = self.threads.map_or(0, usize::from);
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool =
            pool.map_err(|error| Error::new(format_args!("cannot start threads: {error}")))?;
        pool.install(|| play(&mut simulation))?;
        simulation.findings()
    }

    fn print(&self, findings: &Findings) -> Result<(), Error> {
        if self.json || self.csv {
            let text = if self.json { findings.json()? + "\n" } else { findings.csv()? };
            return files::Kind::Findings.deliver(self.output.as_deref(), &text).map(drop);
        }
        let mut out = Stdout::new();
        findings.print(&mut out);
        Ok(out.close()?)
    }
}

fn baseline(path: &Path) -> Result<Baseline, Error> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return files::project(path).map(Baseline::Rules);
    }
    let json = fs::read(path).map_err(|cause| files::error("read", path, cause))?;
    EarlierResult::from_json(&path.display().to_string(), &json).map(Baseline::Result)
}

/// Plays all the tasks on the threads of the present pool.
fn play(simulation: &mut Simulation) -> Result<(), Error> {
    let workers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(simulation.worker())).collect();
    let progress = Progress::new();
    let play = |task: &Task| {
        let worker = &workers[rayon::current_thread_index().unwrap_or(0)];
        worker.lock().unwrap_or_else(PoisonError::into_inner).play(task, &|| progress.count_run())
    };
    while !simulation.is_done() {
        progress.bar.set_length(simulation.extent().total);
        let tasks = simulation.tasks(workers.len());
        let batches: Vec<_> = tasks.par_iter().with_max_len(1).map(play).collect();
        batches.into_iter().try_for_each(|batch| simulation.accept(batch?))?;
    }
    Ok(())
}

/// A bar on a terminal, and elsewhere a line now and then.
struct Progress {
    bar: ProgressBar,
    last_line: Option<Mutex<Instant>>,
}

impl Progress {
    fn new() -> Self {
        let last_line = (!io::stderr().is_terminal()).then(|| Mutex::new(Instant::now()));
        Self {
            bar: terminal::progress_bar(0, "{human_pos}/{human_len} runs, {eta} left"),
            last_line,
        }
    }

    fn count_run(&self) {
        self.bar.inc(1);
        if let Some(Ok(mut last)) = self.last_line.as_ref().map(Mutex::try_lock)
            && last.elapsed() >= LOG_PERIOD
        {
            *last = Instant::now();
            let [done, all] = [self.bar.position(), self.bar.length().unwrap_or(0)].map(HumanCount);
            terminal::complain(format_args!(
                "{done}/{all} runs, {} left",
                HumanDuration(self.bar.eta())
            ));
        }
    }
}
