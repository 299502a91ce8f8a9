//! The findings as one self-contained page, with no script. The answer comes first.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::answers::answers;
use super::charts::{self, Axis};
use super::details;
use super::table::{Cell, Mark, Table, Tone};
use super::words::{Across, shown_figures};
use crate::html;
use crate::sim::Findings;
use crate::sim::batch::Profile;
use crate::sim::outcome::{Fight, Figure, Outcome};
use crate::sim::topic::Measure;
use crate::text::{counted, grouped};

/// Places among the colours of `base.css`, in an order in which each is far from the next.
const PALETTE: [usize; 8] = [2, 3, 5, 6, 4, 7, 0, 1];
/// The most attributes of a unit that are shown.
const MOST_STATS: usize = 24;

struct Page<'a> {
    findings: &'a Findings,
    /// The CSS variable of each team's colour.
    colours: IndexMap<&'a str, &'static str>,
}

pub fn page(findings: &Findings) -> Markup {
    let fights = findings.fights();
    let teams = fights.iter().flatten().flat_map(|(_, fight)| &fight.teams).map(String::as_str);
    let teams = Vec::from_iter(teams.collect::<IndexSet<_>>());
    let page =
        Page { findings, colours: teams.iter().copied().zip(html::team_colours(&teams)).collect() };
    let body = html! {
        (page.masthead())
        @for flaw in findings.flaws() { p.card.bad { (flaw) } }
        @for answer in answers(findings) {
            (page.card(&answer, findings.solution.as_ref().map(charts::search)))
        }
        @if let Some(round_robin) = &findings.round_robin {
            section.card { header { h2 { "Entrants" } } .sides { @for entrant in &round_robin.entrants { (profile(entrant)) } } }
        }
        @for fights in &fights { (page.fight(fights)) }
        (page.card(&details::refusals(findings), None))
        footer {
            "Intervals are 95%. "
            @if let Some([hint, command]) = findings.replay() { (hint) code { (command) } }
        }
    };
    html::page(&findings.file, include_str!("page.css"), body)
}

impl Page<'_> {
    fn tint(&self, team: Option<&str>) -> String {
        format!(
            "--tint: var(--{})",
            team.and_then(|team| self.colours.get(team)).unwrap_or(&"accent")
        )
    }

    fn masthead(&self) -> Markup {
        let findings = self.findings;
        let figures = findings
            .variants
            .iter()
            .filter(|_| !findings.is_sweep())
            .flat_map(|it| &it.last.figures);
        html! {
            header.masthead {
                div {
                    p.eyebrow { "Simulation" }
                    h1 { (findings.file) }
                    p.muted { (findings.extent()) }
                    @for sentence in findings.conditions() { p.condition { (sentence) } }
                }
                .tiles {
                    @for rate in figures.filter(|it| it.topic.measure == Measure::WinRate) {
                        @let team = rate.topic.team.as_deref();
                        .tile style=(self.tint(team)) { b { (rate.mean()) } "won by " (team.unwrap_or_default()) }
                    }
                }
            }
        }
    }

    fn fight(&self, fights: &Across<'_, Fight>) -> Markup {
        // The teams' cards for one measure stand side by side, and the cards with no partner come last.
        let mut measures = IndexMap::<_, Vec<_>>::new();
        for figures in shown_figures(fights) {
            measures.entry(&figures[0].1.topic.measure).or_default().push(figures);
        }
        measures.sort_by_key(|&measure, cards| (cards.len() == 1, measure.clone()));
        let (outcome, first) = fights[0];
        html! {
            @if let Some(title) = self.findings.fight_title(fights) { h2.fight { (title) } }
            .grid {
                @for team in &first.teams {
                    section.card.side style=(self.tint(Some(team))) {
                        header {
                            h2.team { (team) }
                            @if self.findings.is_sweep() { span.muted { "with " code { (outcome.label()) } } }
                        }
                        .sides { @for unit in first.units.iter().filter(|it| it.profile.team == *team) { (profile(&unit.profile)) } }
                    }
                }
            }
            .grid { @for figures in measures.values().flatten() { (self.figure_card(figures)) } }
            @for make in [details::units, details::shares, details::effects] {
                (self.card(&make(self.findings, fights), None))
            }
        }
    }

    fn figure_card(&self, figures: &Across<'_, Figure>) -> Markup {
        let topic = &figures[0].1.topic;
        let bins = figures.iter().find_map(|(_, figure)| figure.histogram.as_ref());
        let axis = Axis::of(topic.measure.scale(), bins);
        html! {
            section.card.measure style=(self.tint(topic.team.as_deref())) {
                header {
                    h2.own[topic.measure.is_custom()] { (topic.measure.title()) }
                    @if let Some(team) = &topic.team { span.pill.team { (team) } }
                }
                @for (outcome, figure) in figures { (self.figure(outcome, figure, axis)) }
                (axis.draw())
            }
        }
    }

    fn figure(&self, outcome: &Outcome, figure: &Figure, axis: Axis) -> Markup {
        let [lowest, highest] = figure.extremes();
        html! {
            .figure {
                .reading {
                    @if self.findings.is_sweep() { code { (outcome.label()) } }
                    b { (figure.mean()) }
                    span.muted { (figure.interval()) }
                    @if let Some([change, interval, verdict]) = figure.change.map(|it| it.words(figure.scale())) {
                        span.pill.change.notable[figure.exceeds_noise()] title=(interval) { (change) " · " (verdict) }
                    }
                }
                (charts::figure(figure, axis))
                .ends.muted {
                    span { (counted(figure.runs, "run")) }
                    @if figure.runs > 0 { span { "lowest: " (lowest) } span { "highest: " (highest) } }
                }
            }
        }
    }

    fn card(&self, table: &Table, chart: Option<Markup>) -> Markup {
        let columns = table.columns(|cell| !cell.text.is_empty() || cell.mark != Mark::None);
        let is_heat =
            table.body().flat_map(|row| &row.cells).any(|it| matches!(it.mark, Mark::Heat(_)));
        let rows = table.rows.iter().scan(None, |team, row| {
            if row.tone == Tone::Heading {
                *team = Some(row.cells[0].text.as_str());
            }
            Some((self.tint(*team), row))
        });
        html! {
            @if !table.is_empty() {
                section.card {
                    header { h2 { (table.title) } }
                    @for sentence in &table.lead { p.lead { (sentence) } }
                    (chart.unwrap_or_default())
                    .scroll { table.heat[is_heat] {
                        tr { @for &column in &columns { th.num[column > 0] { (table.head[column]) } } }
                        @for (tint, row) in rows {
                            tr.notable[row.tone == Tone::Notable].same[row.cells[0].text.is_empty()] style=(tint) {
                                @if row.tone == Tone::Heading { th.team colspan=(columns.len()) { (row.cells[0].text) } }
                                @else { @for &column in &columns { (cell(&row.cells[column], column)) } }
                            }
                        }
                    } }
                }
            }
        }
    }
}

fn cell(Cell { text, detail, mark }: &Cell, column: usize) -> Markup {
    let words = html! { (text) @if !detail.is_empty() { small { (detail) } } };
    html! {
        @match *mark {
            Mark::None => td.name[column == 0].num[column > 0] { (words) },
            Mark::Heat(heat) => {
                @let pole = if heat < 0.5 { "--c3" } else { "--c2" };
                td.num.hot style=(format!("--pole: var({pole}); --heat: {:.0}%", (heat - 0.5).abs() * 150.0)) { (words) }
            }
            Mark::Bar { share, colour } => {
                @let tint = colour.map(|it| format!("; --tint: var(--c{})", PALETTE[it % PALETTE.len()]));
                td.drawn { .bar.wide-only style=(format!("--share: {share}{}", tint.unwrap_or_default())) {} }
            }
            Mark::Whisker { zero, mean, ends } => td.drawn {
                .plot.whisker.wide-only { .zero style=(format!("--at: {zero:.4}")) {} (charts::marks(mean, ends)) }
            },
        }
    }
}

fn profile(profile: &Profile) -> Markup {
    let Profile { attributes, abilities, effects, .. } = profile;
    html! {
        .unit {
            h3 { (profile.label()) }
            dl {
                @for (name, value) in attributes.iter().take(MOST_STATS) { div { dt { (name) } dd { (grouped(value)) } } }
                @if attributes.len() > MOST_STATS { div { dt { "and " (attributes.len() - MOST_STATS) " more" } } }
            }
            @for (title, names) in [("Abilities: ", abilities), ("Effects: ", effects)] {
                @if !names.is_empty() { p.muted { (title) (names.join(", ")) } }
            }
        }
    }
}
