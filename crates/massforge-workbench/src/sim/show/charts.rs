//! Histograms, gauges and the curve of a search. Places on a scale run from 0 to 1.

use maud::{Markup, html};

use crate::sim::findings::Solution;
use crate::sim::histogram::Bins;
use crate::sim::outcome::Figure;
use crate::sim::statistics::Estimate;
use crate::sim::topic::Scale;
use crate::text::{counted, grouped, rounded};

const MOST_TICKS: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    scale: Scale,
    is_whole: bool,
}

impl Axis {
    /// That of a histogram, or else of a rate. A whole number stands in the middle of its place.
    pub fn of(scale: Scale, bins: Option<&Bins>) -> Self {
        let Some(bins) = bins else { return Self { low: 0.0, high: 1.0, scale, is_whole: false } };
        let low = bins.start - if bins.is_whole { 0.5 } else { 0.0 };
        Self {
            low,
            high: low + bins.width * bins.counts.len() as f64,
            scale,
            is_whole: bins.is_whole,
        }
    }

    fn over(values: impl Iterator<Item = f64> + Clone, scale: Scale) -> Self {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        Self { low, high: values.fold(low + 1e-6, f64::max), scale, is_whole: false }
    }

    fn place(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Round values, which are whole on an axis of counts.
    fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let least =
            ((self.high - self.low) / MOST_TICKS).max(if self.is_whole { 1.0 } else { 1e-6 });
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&it| it >= least);
        let step = step.unwrap_or(power * 10.0);
        let [first, last] = [(self.low / step - 1e-9).ceil(), (self.high / step + 1e-9).floor()];
        (first as i64..=last as i64).map(move |tick| {
            let value = tick as f64 * step;
            let label = match self.scale {
                Scale::Rate => format!("{}%", rounded(value * 100.0)),
                Scale::Seconds => grouped(rounded(value)) + "s",
                Scale::Amount | Scale::Signed => grouped(rounded(value)),
            };
            (self.place(value), label)
        })
    }

    pub fn draw(self) -> Markup {
        html! {
            .axis.muted { @for (place, label) in self.ticks() { span style=(at(place)) { (label) } } }
        }
    }
}

fn at(place: f64) -> String {
    format!("--at: {place:.4}")
}

/// A mean and its interval.
pub fn marks(mean: f64, [low, high]: [f64; 2]) -> Markup {
    html! {
        .interval style=(format!("--from: {low:.4}; --to: {high:.4}")) {}
        .mean style=(at(mean)) {}
    }
}

/// A histogram, or for a rate a gauge.
pub fn figure(figure: &Figure, axis: Axis) -> Markup {
    let marks =
        figure.estimate.map(|it| marks(axis.place(it.mean), it.ends().map(|end| axis.place(end))));
    let Some(Bins { start, width, counts, is_whole }) = &figure.histogram else {
        let share = figure.estimate.map_or(0.0, |estimate| estimate.mean);
        return html! { .plot.gauge { .bar style=(format!("--share: {share}")) {} (marks.unwrap_or_default()) } };
    };
    let tallest = counts.iter().copied().max().unwrap_or(0).max(1);
    let range = |bin: usize| {
        let [low, high] = [bin, bin + 1].map(|edge| start + width * edge as f64);
        match is_whole {
            true if *width == 1.0 => grouped(low),
            true => format!("{} to {}", grouped(low), grouped(high - 1.0)),
            false => format!("{} to {}", axis.scale.show(low), axis.scale.show(high)),
        }
    };
    html! {
        .plot.histogram role="img" aria-label=(format!("Histogram of {}", counted(figure.runs, "run"))) {
            @for (bin, &count) in counts.iter().enumerate() {
                i.some[count > 0] style=(format!("--share: {:.3}", count as f64 / tallest as f64))
                    title=(format!("{}: {}", range(bin), counted(count, "run"))) {}
            }
            (marks.unwrap_or_default())
        }
    }
}

/// The figure at each value that was tried, with the target and the solution.
pub fn search(solution: &Solution) -> Markup {
    let points = || solution.trials.iter().map(|trial| (trial.value.to_f64(), trial.estimate));
    let across = Axis::over(points().map(|(value, _)| value), Scale::Amount);
    let heights = points().flat_map(|(_, estimate)| estimate.ends()).chain([solution.target]);
    let up = Axis::over(heights, solution.figure.0.measure.scale());
    let line = |height: fn(Estimate) -> f64| -> Vec<_> {
        let point =
            |(value, it)| format!("{:.4},{:.4}", across.place(value), 1.0 - up.place(height(it)));
        points().map(point).collect()
    };
    let band =
        [line(|it| it.ends()[0]), line(|it| it.ends()[1]).into_iter().rev().collect()].concat();
    let target = format!("{:.4}", 1.0 - up.place(solution.target));
    html! {
        .curve {
            .plot role="img" aria-label=(format!("{} at each value of {}", solution.figure.0.label(), solution.key)) {
                svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                    polygon points=(band.join(" ")) {}
                    polyline points=(line(|it| it.mean).join(" ")) {}
                    line x1="0" x2="1" y1=(target) y2=(target) {}
                }
                @for (place, label) in up.ticks() { span.level.muted style=(at(place)) { (label) } }
                @if let Some(value) = solution.value {
                    (marks(across.place(value), solution.interval.unwrap_or([value; 2]).map(|end| across.place(end))))
                }
            }
            (across.draw())
        }
    }
}
