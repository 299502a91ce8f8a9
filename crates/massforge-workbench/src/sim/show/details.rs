//! The tables of one fight, and that of the refusals.

use indexmap::IndexSet;

use super::table::{Cell, Mark, Table};
use super::words::{Across, amount, gather, percent, shown_figures, unless_zero};
use crate::sim::Findings;
use crate::sim::batch::Profile;
use crate::sim::outcome::{Fight, Figure, Outcome};
use crate::sim::topic::Measure;
use crate::text::grouped;

impl Findings {
    /// The cell that tells a row's variant from the others.
    fn variant(&self, outcome: &Outcome) -> Cell {
        if self.is_sweep() { outcome.label().into() } else { Cell::default() }
    }
}

/// Each figure has the number of its runs beside it, if some were left out of any.
pub fn figures(findings: &Findings, fights: &Across<'_, Fight>) -> Table {
    let head =
        ["", "mean", "95% interval", "runs", "change", "95% interval", "", "lowest", "highest"];
    let (mut table, topics) = (Table::new("", head), shown_figures(fights));
    let counts_runs = topics.iter().flatten().any(|(_, figure)| figure.runs != findings.runs);
    for &(outcome, figure) in topics.iter().flatten() {
        let (team, measure) = (figure.topic.team.as_deref(), &figure.topic.measure);
        let name = if findings.is_sweep() {
            table.under(
                &(team.map(|team| format!("{team}: ")).unwrap_or_default() + measure.title()),
            );
            outcome.label()
        } else {
            table.under(team.unwrap_or(if measure.is_custom() {
                "At the end"
            } else {
                "The fight"
            }));
            measure.title().to_owned()
        };
        let runs = if counts_runs { grouped(figure.runs) } else { String::new() };
        let change = figure.change.map(|it| it.words(figure.scale())).unwrap_or_default();
        let cells = [name, figure.mean(), figure.interval(), runs].into_iter();
        table.row(figure.exceeds_noise(), cells.chain(change).chain(figure.extremes()));
    }
    table
}

pub fn shares(findings: &Findings, fights: &Across<'_, Fight>) -> Table {
    let head =
        ["", "", "uses", "damage", "share", "", "healing", "share", "other losses", "other gains"];
    let mut table = Table::new("In a mean run", head);
    let mut sources = gather(fights, |fight| &fight.shares, |share| (&share.team, &share.source));
    sources.sort_by_key(|it| fights[0].1.teams.iter().position(|team| *team == it[0].1.team));
    for (place, &(outcome, share)) in sources.iter().flat_map(|it| it.iter().enumerate()) {
        let bar = Mark::Bar { share: share.damage_share, colour: None };
        let cells = [
            if place == 0 { share.source.label().into() } else { Cell::default() },
            findings.variant(outcome),
            unless_zero(share.uses, amount).into(),
            unless_zero(share.damage, amount).into(),
            unless_zero(share.damage_share, percent).into(),
            if share.damage > 0.0 { bar.cell() } else { Cell::default() },
            unless_zero(share.healing, amount).into(),
            unless_zero(share.healing_share, percent).into(),
            unless_zero(share.other_losses, amount).into(),
            unless_zero(share.other_gains, amount).into(),
        ];
        table.under(&share.team).row(false, cells);
    }
    table
}

/// A figure's mean, with its interval where there is room. A tally of zero is left out.
fn reading(figure: &Figure) -> Cell {
    let is_blank = !figure.happened() && (figure.runs == 0 || figure.topic.zero_with().is_some());
    let varies = figure.estimate.is_some_and(|estimate| estimate.width() > 0.0);
    let detail = if varies && !is_blank { figure.interval() } else { String::new() };
    Cell { text: if is_blank { String::new() } else { figure.mean() }, detail, mark: Mark::None }
}

impl Profile {
    /// As in `pack (3 × orc)`.
    pub fn label(&self) -> String {
        let Self { name, template, count, .. } = self;
        match (count, name == template) {
            (0, _) => format!("{name} (summoned)"),
            (1, true) => name.clone(),
            (1, false) => format!("{name} ({template})"),
            (_, true) => format!("{name} ({})", grouped(count)),
            (_, false) => format!("{name} ({} × {template})", grouped(count)),
        }
    }
}

pub fn units(findings: &Findings, fights: &Across<'_, Fight>) -> Table {
    let measures = Measure::OF_UNIT;
    let mut table =
        Table::new("Units", ["", ""].into_iter().chain(measures.iter().map(Measure::title)));
    let mut units = gather(fights, |fight| &fight.units, |it| (&it.profile.team, &it.profile.name));
    units.sort_by_key(|it| fights[0].1.teams.iter().position(|team| *team == it[0].1.profile.team));
    for across in units {
        for (place, &(outcome, unit)) in across.iter().enumerate() {
            let name = if place == 0 { unit.profile.label().into() } else { Cell::default() };
            let mut cells: Vec<_> = unit.figures.iter().map(reading).collect();
            // The name says how many there are, unless that changes.
            if unit.figures[0].estimate.is_none_or(|it| it.mean == across[0].1.profile.count as f64)
            {
                cells[0] = Cell::default();
            }
            table
                .under(&unit.profile.team)
                .row(false, [name, findings.variant(outcome)].into_iter().chain(cells));
        }
    }
    table
}

pub fn effects(findings: &Findings, fights: &Across<'_, Fight>) -> Table {
    let mut table = Table::new("Effects", ["", "", "uptime", "", "absorbed"]);
    let mut effects = gather(fights, |fight| &fight.effects, |it| (&it.team, &it.unit, &it.name));
    effects.sort_by_key(|it| fights[0].1.teams.iter().position(|team| *team == it[0].1.team));
    let mut names = IndexSet::new();
    for (place, &(outcome, effect)) in effects.iter().flat_map(|it| it.iter().enumerate()) {
        let (colour, uptime) = (Some(names.insert_full(&effect.name).0), &effect.figures[0]);
        let name = format!("{} on {}", effect.name, effect.unit);
        let cells = [
            if place == 0 { name.into() } else { Cell::default() },
            findings.variant(outcome),
            Cell { text: uptime.mean(), ..reading(uptime) },
            Mark::Bar { share: uptime.estimate.map_or(0.0, |it| it.mean), colour }.cell(),
            reading(&effect.figures[1]),
        ];
        table.under(&effect.team).row(false, cells);
    }
    table
}

pub fn refusals(findings: &Findings) -> Table {
    let head = ["", "", "reason", "in a mean run", "of its applications", "most"];
    let mut table = Table::new("Refused", head);
    for outcome in &findings.variants {
        for refusals in &outcome.refusals {
            let cells = [
                refusals.source.label().into(),
                findings.variant(outcome),
                refusals.reason.as_str().into(),
                amount(refusals.per_run).into(),
                refusals.share.map(percent).unwrap_or_default().into(),
                refusals
                    .highest
                    .map(|run| format!("{} #{}", grouped(run.value), run.seed))
                    .unwrap_or_default()
                    .into(),
            ];
            table.row(refusals.share.is_some(), cells);
        }
    }
    table
}
