//! A row of the table: a figure, its target, and how the two are printed.

use anyhow::Result;

use crate::measure::{Run, Samples};
use crate::workload::{Sample, Workload, proc_field};

/// Which of a sample's quantities a figure is.
#[derive(Clone, Copy)]
pub enum Metric {
    Mean,
    Median,
    P99,
    Max,
    Peak,
    Allocations,
}

impl Metric {
    fn read(self, sample: &Sample) -> f64 {
        match self {
            Self::Mean => sample.mean_ms,
            Self::Median => sample.median_ms,
            Self::P99 => sample.p99_ms,
            Self::Max => sample.max_ms,
            Self::Peak => sample.peak_mib,
            Self::Allocations => sample.allocations as f64,
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Peak => format!("{value:.0} MiB"),
            Self::Allocations => format!("{value:.0}"),
            _ if value >= 0.1 => format!("{} ms", three_digits(value)),
            _ if value >= 0.001 => format!("{} µs", three_digits(value * 1e3)),
            _ => format!("{} ns", three_digits(value * 1e6)),
        }
    }
}

fn three_digits(value: f64) -> String {
    let decimals =
        usize::from(value < 100.0) + usize::from(value < 10.0) + usize::from(value < 1.0);
    format!("{value:.decimals$}")
}

/// One quantity of one run.
#[derive(Clone, Copy)]
pub struct Figure {
    run: Run,
    metric: Metric,
}

impl Figure {
    /// The mean frame of a workload at a size.
    pub fn of(workload: &'static Workload, entities: usize) -> Self {
        Self { run: Run { workload, entities }, metric: Metric::Mean }
    }

    /// Another quantity of the same run.
    pub fn with(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// The median over the repeats. Allocations are not noise, so theirs is the worst.
    fn value(self, samples: &Samples) -> f64 {
        let percent = if matches!(self.metric, Metric::Allocations) { 100 } else { 50 };
        samples.percentile(self.run, percent, |sample| self.metric.read(sample))
    }

    fn show(self, samples: &Samples) -> String {
        self.metric.show(self.value(samples))
    }
}

/// What a figure has to reach.
#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times as fast as another figure.
    TimesFaster(f64, Figure),
    /// At most this many times another figure.
    TimesAtMost(f64, Figure),
    /// Above another figure by at most this percentage of a third.
    AddsAtMost { percent: f64, of: Figure, to: Figure },
    /// At most this, in the figure's own unit.
    AtMost(f64),
}

pub struct Row {
    pub name: String,
    figure: Figure,
    target: Target,
}

impl Row {
    pub fn new(name: impl Into<String>, figure: Figure, target: Target) -> Self {
        Self { name: name.into(), figure, target }
    }

    fn against(&self) -> Option<Figure> {
        match self.target {
            Target::TimesFaster(_, other) | Target::TimesAtMost(_, other) => Some(other),
            Target::AddsAtMost { to, .. } => Some(to),
            Target::AtMost(_) => None,
        }
    }

    /// What has to be run for this row.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let scale = if let Target::AddsAtMost { of, .. } = self.target { Some(of) } else { None };
        self.against().into_iter().chain(scale).chain([self.figure]).map(|figure| figure.run)
    }

    /// The measured ratio, the target, and whether it is met.
    fn verdict(&self, samples: &Samples) -> (String, String, bool) {
        let ours = self.figure.value(samples);
        match self.target {
            Target::TimesFaster(least, other) => {
                let ratio = other.value(samples) / ours;
                (format!("{}× as fast", three_digits(ratio)), format!("≥ {least}×"), ratio >= least)
            }
            Target::TimesAtMost(most, other) => {
                let ratio = ours / other.value(samples);
                (format!("{}×", three_digits(ratio)), format!("≤ {most}×"), ratio <= most)
            }
            Target::AddsAtMost { percent, of, to } => {
                let added = 100.0 * (ours - to.value(samples)) / of.value(samples);
                (format!("{added:+.1}%"), format!("≤ {percent}%"), added <= percent)
            }
            Target::AtMost(most) => {
                (String::new(), format!("≤ {}", self.figure.metric.show(most)), ours <= most)
            }
        }
    }
}

/// Prints the rows as Markdown.
pub fn print(rows: &[Row], samples: &Samples) {
    println!("| Row | massforge | Against | Ratio | Target | Result |");
    println!("|---|--:|--:|--:|--:|---|");
    for row in rows {
        let ours = row.figure.show(samples);
        let against = row.against().map(|other| other.show(samples)).unwrap_or_default();
        let (ratio, target, met) = row.verdict(samples);
        let result = if met { "met" } else { "**missed**" };
        println!("| {} | {ours} | {against} | {ratio} | {target} | {result} |", row.name);
    }
}

/// The processor, its cores and the memory.
pub fn hardware() -> Result<String> {
    let processor = proc_field("/proc/cpuinfo", "model name")
        .unwrap_or_else(|_| std::env::consts::ARCH.to_owned());
    let kib: f64 = proc_field("/proc/meminfo", "MemTotal")?.trim_end_matches(" kB").parse()?;
    let cores = std::thread::available_parallelism()?;
    Ok(format!("{processor}, {cores} cores, {:.0} GiB", kib / 1024.0 / 1024.0))
}
