//! The findings for a spreadsheet: one row for each number that has an interval, and for each share.

use std::error::Error;

use ::csv::{QuoteStyle, WriterBuilder};
use massforge::Number;

use crate::sim::Findings;
use crate::sim::outcome::{Figure, Outcome, Share};
use crate::sim::statistics::{Change, Estimate};
use crate::sim::topic::{Subject, Topic};
use crate::sim::totals::Extreme;
use crate::text::printable;

#[rustfmt::skip]
const COLUMNS: [&str; 17] = [
    "team", "measure", "kind", "name", "runs", "mean", "interval_low", "interval_high",
    "lowest", "lowest_seed", "highest", "highest_seed",
    "change", "change_low", "change_high", "p_value", "exceeds_noise",
];

#[derive(Clone, Default)]
struct Row {
    team: String,
    measure: String,
    kind: &'static str,
    name: String,
    runs: u64,
    estimate: Option<Estimate>,
    extremes: [Option<Extreme>; 2],
    change: Option<Change>,
}

pub fn csv(findings: &Findings) -> Result<String, Box<dyn Error>> {
    let mut writer =
        WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    let settings = findings.variants.first().map_or(&[][..], |outcome| &outcome.settings);
    writer
        .write_record(settings.iter().map(|it| text(&it.key)).chain(COLUMNS.map(String::from)))?;
    for outcome in &findings.variants {
        let values = outcome.settings.iter().map(|setting| {
            setting.value.parse().map_or_else(|_| text(&setting.value), |it: Number| it.to_string())
        });
        for row in rows(findings, outcome) {
            writer.write_record(values.clone().chain(row.cells()))?;
        }
    }
    for row in answers(findings) {
        writer.write_record(settings.iter().map(|_| String::new()).chain(row.cells()))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A user's text, which a spreadsheet must not take for a formula.
fn text(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn estimate(estimate: Option<Estimate>) -> [String; 3] {
    let end = |end: usize| estimate.and_then(|it| it.interval).map(|ends| ends[end]);
    [estimate.map(|it| it.mean), end(0), end(1)].map(cell)
}

fn plain(mean: f64) -> Option<Estimate> {
    Some(Estimate { mean, interval: None })
}

/// An earlier fight's measures have its number before them, as in `fight_1.win_rate`.
fn in_fight(fight: Option<u64>, measure: &str) -> String {
    fight.map_or(measure.to_owned(), |fight| format!("fight_{fight}.{measure}"))
}

impl Row {
    fn about(topic: &Topic) -> Self {
        let (kind, name) = match &topic.subject {
            Subject::Unit(unit) => ("unit", unit.clone()),
            Subject::Effect { unit, effect } => ("effect_on_unit", format!("{effect} on {unit}")),
            _ => ("", String::new()),
        };
        let (team, measure) =
            (topic.team.clone().unwrap_or_default(), in_fight(topic.fight, topic.measure.key()));
        Self { team, measure, kind, name, ..Self::default() }
    }

    fn of(figure: &Figure) -> Self {
        let Figure { runs, estimate, lowest, highest, change, .. } = *figure;
        Self { runs, estimate, extremes: [lowest, highest], change, ..Self::about(&figure.topic) }
    }

    fn cells(self) -> Vec<String> {
        let mut cells = [&self.team, &self.measure, self.kind, &self.name].map(text).to_vec();
        cells.push(self.runs.to_string());
        cells.extend(estimate(self.estimate));
        for run in self.extremes {
            cells.extend([cell(run.map(|run| run.value)), cell(run.map(|run| run.seed))]);
        }
        if let Some(change) = self.change {
            cells.extend(estimate(Some(change.estimate)));
            cells.extend([format!("{:.3e}", change.p_value), change.exceeds_noise.to_string()]);
        }
        cells.resize(COLUMNS.len(), String::new());
        cells
    }
}

fn rows(findings: &Findings, outcome: &Outcome) -> Vec<Row> {
    let mut rows = Vec::new();
    for fight in [&outcome.last].into_iter().chain(&outcome.earlier_fights) {
        rows.extend(fight.figures.iter().map(Row::of));
        for share in &fight.shares {
            rows.extend(amounts(share).map(|(measure, value)| Row {
                team: share.team.clone(),
                measure: in_fight(fight.fight, measure),
                kind: share.source.kind(),
                name: share.source.name().to_owned(),
                runs: fight.fought,
                estimate: plain(value),
                ..Row::default()
            }));
        }
        let owned = fight
            .units
            .iter()
            .map(|it| &it.figures)
            .chain(fight.effects.iter().map(|it| &it.figures));
        rows.extend(owned.flatten().map(Row::of));
    }
    rows.extend(outcome.refusals.iter().map(|refusals| Row {
        measure: format!("refused_{}", refusals.reason),
        kind: refusals.source.kind(),
        name: refusals.source.name().to_owned(),
        runs: findings.runs,
        estimate: plain(refusals.per_run),
        extremes: [None, refusals.highest],
        ..Row::default()
    }));
    rows
}

fn amounts(share: &Share) -> [(&'static str, f64); 7] {
    [
        ("uses", share.uses),
        ("damage", share.damage),
        ("damage_share", share.damage_share),
        ("healing", share.healing),
        ("healing_share", share.healing_share),
        ("other_losses", share.other_losses),
        ("other_gains", share.other_gains),
    ]
}

fn answers(findings: &Findings) -> Vec<Row> {
    let row = |measure: &str, kind, name: &str, estimate| {
        let (measure, name) = (measure.to_owned(), name.to_owned());
        Row { measure, kind, name, runs: findings.runs, estimate, ..Row::default() }
    };
    let solution = findings.solution.iter().map(|it| {
        row(
            "solution",
            "key",
            &it.key,
            it.value.map(|mean| Estimate { mean, interval: it.interval }),
        )
    });
    let weights = findings.weights.iter().map(|it| row("per_unit", "key", &it.key, it.estimate()));
    let mut rows: Vec<_> = solution.chain(weights).collect();
    if let Some(all) = &findings.round_robin {
        for (entrant, rates) in all.entrants.iter().zip(&all.win_rates) {
            let duels = all.entrants.iter().zip(rates).filter(|(_, rate)| rate.is_some());
            let duels = duels.map(|(other, &rate)| row("win_rate", "against", &other.name, rate));
            rows.extend(duels.map(|row| Row { team: entrant.name.clone(), ..row }));
        }
        let ranking = all.ranking.iter();
        rows.extend(ranking.map(|it| Row {
            team: it.members.join(", "),
            ..row("win_rate", "", "", Some(it.win_rate))
        }));
        rows.extend(all.effects.iter().map(|it| row("effect", "unit", &it.name, Some(it.effect))));
    }
    rows.extend(findings.comparison.iter().flat_map(|it| &it.figures).map(|it| {
        let row = Row::about(&it.figure.0);
        let measure = format!("baseline.{}", row.measure);
        Row {
            measure,
            runs: findings.runs,
            estimate: plain(it.before),
            change: Some(it.change),
            ..row
        }
    }));
    rows
}
