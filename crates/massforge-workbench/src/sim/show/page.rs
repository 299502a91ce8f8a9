//! The findings as one self-contained page, with no script.

use maud::{Markup, html};

use super::words::{Comparison, amount, part};
use crate::html;
use crate::sim::Findings;
use crate::sim::findings::{Figure, Outcome, Share};
use crate::sim::histogram::Bins;
use crate::sim::measure::{Unit, WIN_RATE};
use crate::text::counted;

/// How many colours `base.css` has for series.
const COLOURS: usize = 10;

pub fn page(findings: &Findings) -> Markup {
    let mut comparisons: Vec<_> = findings.comparisons().collect();
    // The teams' cards for one measure stand side by side, and the cards with no partner come last.
    let keys: Vec<_> = findings.variants[0].figures.iter().map(|it| it.measure.key).collect();
    let shown: Vec<_> = comparisons.iter().map(|it| it[0].1.measure.key).collect();
    comparisons.sort_by_key(|it| {
        let is_its = |key: &&&str| **key == it[0].1.measure.key;
        (shown.iter().filter(is_its).count() == 1, keys.iter().position(|key| is_its(&key)))
    });
    let body = html! {
        (masthead(findings))
        @for flaw in findings.flaws() { p.card.bad { (flaw) } }
        .grid {
            @for comparison in &comparisons { (comparison_card(findings, comparison)) }
        }
        .grid {
            @for team in &findings.teams { (shares_card(findings, team)) }
        }
        footer { "Intervals are 95%. " (findings.replay_hint()) code { (findings.replay()) } }
    };
    html::page(&findings.file, include_str!("page.css"), body)
}

fn masthead(findings: &Findings) -> Markup {
    let rates = findings.variants[0].figures.iter().filter(|it| it.measure.key == WIN_RATE);
    html! {
        header.masthead {
            div {
                p.eyebrow { "Simulation" }
                h1 { (findings.file) }
                p.muted { (findings.extent()) }
                @if findings.is_sweep() {
                    p.muted { "Varying " code { (findings.keys()) } ". Changes are from the first row, seed by seed." }
                }
            }
            @if !findings.is_sweep() {
                .tiles { @for rate in rates { .tile { b { (rate.mean()) } "won by " (rate.team.as_deref().unwrap_or_default()) } } }
            }
        }
    }
}

fn tint(findings: &Findings, team: Option<&str>) -> String {
    let place = findings.teams.iter().position(|name| Some(name.as_str()) == team);
    format!("--tint: var(--c{})", place.map_or(COLOURS - 1, |place| place % (COLOURS - 1)))
}

fn comparison_card(findings: &Findings, comparison: &Comparison<'_>) -> Markup {
    let (_, first) = comparison[0];
    let bins = comparison.iter().find_map(|(_, figure)| figure.histogram.as_ref());
    html! {
        section.card style=(tint(findings, first.team.as_deref())) {
            header {
                h2 { (first.measure.title) }
                @if let Some(team) = &first.team { span.pill.team { (team) } }
            }
            @for (outcome, figure) in comparison { (figure_row(outcome, figure)) }
            (axis(first.measure.unit, bins))
        }
    }
}

fn figure_row(outcome: &Outcome, figure: &Figure) -> Markup {
    let ((change, verdict), [lowest, highest]) = (figure.change(), figure.extremes());
    html! {
        .figure {
            .reading {
                @if !outcome.settings.is_empty() { code { (outcome.label()) } }
                b { (figure.mean()) }
                span.muted { (figure.interval()) }
                @if figure.change.is_some() {
                    span.pill.change.notable[figure.exceeds_noise()] { (change) " · " (verdict) }
                }
            }
            @match &figure.histogram {
                Some(bins) => (histogram(figure, bins)),
                None => (gauge(figure)),
            }
            @if figure.runs > 0 { .ends.muted { span { "lowest: " (lowest) } span { "highest: " (highest) } } }
        }
    }
}

/// The mean and its interval, as marks on a scale from `start` that is `length` long.
fn marks(figure: &Figure, start: f64, length: f64) -> Markup {
    let place = |value: f64| ((value - start) / length).clamp(0.0, 1.0);
    html! {
        @if let Some(estimate) = figure.estimate {
            @let [low, high] = estimate.interval.unwrap_or([estimate.mean; 2]).map(place);
            .interval style=(format!("--from: {low:.4}; --to: {high:.4}")) {}
            .mean style=(format!("--at: {:.4}", place(estimate.mean))) {}
        }
    }
}

fn gauge(figure: &Figure) -> Markup {
    let share = figure.estimate.map_or(0.0, |estimate| estimate.mean);
    html! { .plot.gauge { .bar style=(format!("--share: {share}")) {} (marks(figure, 0.0, 1.0)) } }
}

fn histogram(figure: &Figure, Bins { start, width, counts }: &Bins) -> Markup {
    let (unit, tallest) = (figure.measure.unit, counts.iter().copied().max().unwrap_or(0).max(1));
    let edge = |bin: usize| unit.show(start + width * bin as f64);
    html! {
        .plot.histogram role="img" aria-label=(format!("Histogram of {}", counted(figure.runs, "run"))) {
            @for (bin, &count) in counts.iter().enumerate() {
                i.some[count > 0] style=(format!("--share: {:.3}", count as f64 / tallest as f64))
                    title=(format!("{} to {}: {}", edge(bin), edge(bin + 1), counted(count, "run"))) {}
            }
            (marks(figure, *start, width * counts.len() as f64))
        }
    }
}

fn axis(unit: Unit, bins: Option<&Bins>) -> Markup {
    let (start, length) =
        bins.map_or((0.0, 1.0), |it| (it.start, it.width * it.counts.len() as f64));
    html! {
        .axis.muted { @for tick in 0..=4 { span { span { (unit.show(start + length * f64::from(tick) / 4.0)) } } } }
    }
}

fn shares_card(findings: &Findings, team: &str) -> Markup {
    let sources = findings.sources(team);
    html! {
        section.card style=(tint(findings, Some(team))) {
            header { h2 { "abilities, in a mean run" } span.pill.team { (team) } }
            @if sources.is_empty() { p.muted { "This team did nothing." } } @else {
                .scroll { table {
                    tr { th {} @if findings.is_sweep() { th {} } th.num { "uses" } th.num { "damage" } th colspan="2" { "share" } th.num { "healing" } th.num { "share" } }
                    @for source in sources {
                        @let rows = findings.variants.iter().filter_map(|it| Some((it, it.share(team, source)?)));
                        @for (place, (outcome, share)) in rows.enumerate() {
                            tr.same[place > 0] {
                                td.name { @if place == 0 { (source.label()) } }
                                @if findings.is_sweep() { td.num { code { (outcome.label()) } } }
                                (share_cells(share))
                            }
                        }
                    }
                } }
            }
        }
    }
}

fn share_cells(share: &Share) -> Markup {
    let figure = |value: f64| html! { td.num { @if value > 0.0 { (amount(value)) } } };
    html! {
        (figure(share.uses))
        (figure(share.damage))
        td.num { (part(share.damage_share)) }
        td.share { @if share.damage > 0.0 { .bar.wide-only style=(format!("--share: {}", share.damage_share)) {} } }
        (figure(share.healing))
        td.num { (part(share.healing_share)) }
    }
}
