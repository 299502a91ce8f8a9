//! The tables that answer a study's question.

use super::table::{Cell, Mark, Table};
use super::words::{NOTHING, percent, verdict};
use crate::sim::Findings;
use crate::sim::baseline::Comparison;
use crate::sim::findings::{HeatMap, Solution, Weight};
use crate::sim::statistics::Estimate;
use crate::sim::topic::Scale;
use crate::sim::tournament::RoundRobin;
use crate::text::{counted, grouped, rounded};

pub fn answers(findings: &Findings) -> Vec<Table> {
    let mut tables = Vec::from_iter(findings.solution.iter().map(solution));
    tables.extend(weights(&findings.weights));
    tables.extend(findings.heat_maps.iter().map(heat_map));
    tables.extend(findings.round_robin.iter().flat_map(round_robin));
    tables.extend(findings.comparison.iter().map(comparison));
    tables.retain(|table| !table.is_empty());
    tables
}

fn solution(solution: &Solution) -> Table {
    let Solution { key, figure, target, value, interval, reached, ends, .. } = solution;
    let (scale, name) = (figure.0.measure.scale(), figure.0.label());
    let mut table = Table::new("Solution", [key, &name, "95% interval"]);
    let (goal, [low, high]) = (scale.show(*target), ends.map(|end| end.value.to_f64()));
    let mut row = |is_notable, value: f64, estimate| {
        table.row(is_notable, [value.to_string(), scale.mean(estimate), scale.interval(estimate)]);
    };
    row(false, low, Some(ends[0].estimate));
    value.inspect(|&value| row(true, value, *reached));
    row(false, high, Some(ends[1].estimate));
    let Some(value) = value else {
        let side = if ends[0].estimate.mean > *target { "above" } else { "below" };
        table.lead.push(format!(
            "The range {low}..{high} does not bracket the target: {name} is {side} {goal} at both ends."
        ));
        return table;
    };
    // Digits far below the interval's width mean nothing.
    let decimals =
        interval.map_or(6.0, |[low, high]| (2.0 - (high - low).log10().floor()).clamp(0.0, 6.0));
    let short =
        |value: f64| rounded((value * 10_f64.powf(decimals)).round() / 10_f64.powf(decimals));
    let within = interval
        .map(|ends| ends.map(short))
        .map(|[low, high]| format!(" (95% interval {low} to {high})"));
    let (value, within) = (short(*value), within.unwrap_or_default());
    table.lead.push(format!("{key} = {value}{within} brings {name} to {goal}."));
    let slack = (ends[1].estimate.mean - ends[0].estimate.mean).abs() * 1e-3;
    if reached
        .map(Estimate::ends)
        .is_some_and(|[low, high]| !(low - slack..=high + slack).contains(target))
    {
        table.lead.push(
            "The figure jumps past the target there, so no value meets it exactly.".to_owned(),
        );
    }
    if interval.is_some_and(|interval| interval[0] == low || interval[1] == high) {
        table
            .lead
            .push("The interval reaches an end of the range, and may go on beyond it.".to_owned());
    }
    table
}

/// Draws estimates on one scale that has zero on it.
fn whiskers(estimates: impl Iterator<Item = Estimate>) -> impl Fn(Estimate) -> Cell {
    let widen = |(low, high): (f64, f64), end: f64| (low.min(end), high.max(end));
    let (low, high) = estimates.flat_map(Estimate::ends).fold((0.0, 0.0), widen);
    let place = move |value: f64| if high > low { (value - low) / (high - low) } else { 0.5 };
    move |it| {
        Mark::Whisker { zero: place(0.0), mean: place(it.mean), ends: it.ends().map(place) }.cell()
    }
}

fn weights(weights: &[Weight]) -> Option<Table> {
    let figure = &weights.first()?.figure.0;
    let head = ["", "per unit", "95% interval", "", "step", "change", ""];
    let mut table = Table::new(format!("What each key adds to {}", figure.label()), head);
    let (scale, whisker) =
        (figure.measure.scale(), whiskers(weights.iter().filter_map(Weight::estimate)));
    // A unit of a large number may be worth far less than a tenth of a percent.
    let fine = |value: f64| match scale {
        Scale::Rate => Scale::Amount.signed(value * 100.0) + "%",
        _ => scale.signed(value),
    };
    for weight in weights {
        let interval = weight.interval.filter(|[low, high]| low < high);
        let verdict = weight
            .estimate()
            .map(|it| verdict(it.divided(weight.step.signum()), weight.exceeds_noise));
        let cells = [
            weight.key.as_str().into(),
            weight.per_unit.map_or(NOTHING.to_owned(), fine).into(),
            interval.map(|ends| ends.map(fine).join(" to ")).unwrap_or_default().into(),
            weight.estimate().map(&whisker).unwrap_or_default(),
            format!("{:+}", weight.step).into(),
            weight.change.map(|change| scale.signed(change)).unwrap_or_default().into(),
            Cell::from(verdict.unwrap_or_default()),
        ];
        table.row(weight.exceeds_noise, cells);
    }
    Some(table)
}

/// Rates are coloured from 0 to 1, and other figures from their lowest to their highest.
fn fill_heat(table: &mut Table, names: &[String], cells: &[Vec<Option<Estimate>>], scale: Scale) {
    let means = || cells.iter().flatten().flatten().map(|estimate| estimate.mean);
    let (low, high) = match scale {
        Scale::Rate => (0.0, 1.0),
        _ => (means().fold(f64::INFINITY, f64::min), means().fold(f64::NEG_INFINITY, f64::max)),
    };
    let heat =
        |it: Estimate| Mark::Heat(if high > low { (it.mean - low) / (high - low) } else { 0.5 });
    for (name, row) in names.iter().zip(cells) {
        let cells = row.iter().map(|&estimate| Cell {
            text: scale.mean(estimate),
            detail: scale.interval(estimate),
            mark: estimate.map(heat).unwrap_or_default(),
        });
        table.row(false, [name.as_str().into()].into_iter().chain(cells));
    }
}

fn heat_map(HeatMap { figure, rows, columns, cells }: &HeatMap) -> Table {
    let head = [""].into_iter().chain(columns.values.iter().map(String::as_str));
    let mut table = Table::new(format!("Heat map: {}", figure.0.label()), head);
    table.lead.push(format!("Down: {}. Across: {}.", rows.key, columns.key));
    fill_heat(&mut table, &rows.values, cells, figure.0.measure.scale());
    table
}

fn round_robin(round_robin: &RoundRobin) -> [Table; 2] {
    let RoundRobin { entrants, team_size, matches, is_sample, win_rates, ranking, effects } =
        round_robin;
    let title = if team_size.is_some() {
        "Line-ups, against any line-up"
    } else {
        "Against all the others"
    };
    let mut ranked = Table::new(title, ["", "win rate", "95% interval", ""]);
    for standing in ranking {
        let (rate, share) = (Some(standing.win_rate), standing.win_rate.mean);
        let texts = [standing.members.join(", "), percent(share), Scale::Rate.interval(rate)];
        ranked.row(
            false,
            texts.map(Cell::from).into_iter().chain([Mark::Bar { share, colour: None }.cell()]),
        );
    }
    let Some(size) = team_size else {
        let names: Vec<_> = entrants.iter().map(|entrant| entrant.name.clone()).collect();
        let mut matrix =
            Table::new("Round robin", [""].into_iter().chain(names.iter().map(String::as_str)));
        matrix.lead.push("How often the entrant of a row beats that of a column.".to_owned());
        fill_heat(&mut matrix, &names, win_rates, Scale::Rate);
        return [matrix, ranked];
    };
    let head = ["", "effect", "95% interval", "", "teams with it", "teams without it"];
    let mut table = Table::new("Each unit's effect on its team's win rate", head);
    let which = if *is_sample { "a new sample of" } else { "all" };
    table.lead.push(format!(
        "Teams of {size}. Each round plays {which} {} matches. An undecided one is half a win.",
        grouped(matches)
    ));
    let whisker = whiskers(effects.iter().map(|unit| unit.effect));
    for unit in effects {
        let cells = [
            unit.name.as_str().into(),
            Scale::Rate.signed(unit.effect.mean).into(),
            Scale::Rate.signed_interval(unit.effect.interval).into(),
            whisker(unit.effect),
            percent(unit.with).into(),
            percent(unit.without).into(),
        ];
        table.row(false, cells);
    }
    [table, ranked]
}

fn comparison(Comparison { baseline, moved, figures, unmatched }: &Comparison) -> Table {
    let head = ["", "before", "now", "change", "95% interval", ""];
    let mut table = Table::new(format!("Compared with {baseline}"), head);
    let all = counted(figures.len() as u64, "figure");
    table.lead.push(match moved {
        0 => format!("None of {all} moved beyond its noise."),
        _ => format!("{moved} of {all} moved beyond the noise."),
    });
    if !unmatched.is_empty() {
        let names: Vec<_> = unmatched.iter().take(5).map(|figure| figure.0.label()).collect();
        let more = if unmatched.len() > names.len() { ", and more" } else { "" };
        table.lead.push(format!("Only one of the two has {}{more}.", names.join(", ")));
    }
    for it in figures.iter().filter(|figure| figure.change.exceeds_noise) {
        let scale = it.figure.0.measure.scale();
        let cells = [it.figure.0.label(), scale.show(it.before), scale.show(it.after)];
        table.row(true, cells.into_iter().chain(it.change.words(scale)));
    }
    table
}
