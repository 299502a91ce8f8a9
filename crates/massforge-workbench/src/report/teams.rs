//! Who was on each side of a fight, and with what values they entered it.

use massforge::{Entity, Number, World};
use maud::{Markup, html};

use super::context::{Charted, Text, Texts};
use super::party::MOST_SAMPLED;
use crate::html::team_colours;
use crate::runner::{Battle, Ending, Scene};
use crate::scenario::FightStep;
use crate::text::{counted, grouped};

pub const MOST_UNITS: usize = 24;

#[derive(Debug)]
pub struct Team {
    pub name: Text,
    /// The name of a CSS variable.
    pub colour: &'static str,
    pub units: Vec<Unit>,
    /// How many more it has than are kept.
    pub left_out: usize,
    outcome: Option<String>,
}

/// The entities of one name.
#[derive(Debug)]
pub struct Unit {
    pub name: Text,
    template: Text,
    count: usize,
    abilities: Text,
    /// The mean of each charted attribute.
    values: Vec<Option<f64>>,
}

/// The teams as they stand at the start of a fight.
pub fn muster(
    scene: Scene<'_>,
    step: &FightStep,
    charted: &Charted,
    texts: &mut Texts,
) -> Vec<Team> {
    let names: Vec<_> = step.teams.iter().map(|team| team.name.as_str()).collect();
    let teams = step.teams.iter().zip(team_colours(&names)).map(|(team, colour)| {
        let units = team.members.iter().take(MOST_UNITS);
        let units = units.filter_map(|(_, name)| Unit::of(scene, name, charted, texts)).collect();
        let left_out = team.members.len().saturating_sub(MOST_UNITS);
        Team { name: texts.intern(&team.name), colour, units, left_out, outcome: None }
    });
    teams.collect()
}

pub fn conclude(teams: &mut [Team], battle: &Battle) {
    for (place, (team, survivors)) in teams.iter_mut().zip(&battle.teams).enumerate() {
        let (living, seconds) = (grouped(survivors.living), battle.length.as_secs_f64());
        team.outcome = Some(match battle.ending {
            Ending::Won(winner) if winner == place => {
                format!("won in {seconds:.1}s with {living} alive")
            }
            Ending::Won(_) => "lost".to_owned(),
            Ending::Draw => "fell with all the others".to_owned(),
            Ending::Timeout => format!("had {living} alive when time ran out"),
        });
    }
}

impl Unit {
    /// `None` if all of them are gone.
    fn of(scene: Scene<'_>, name: &str, charted: &Charted, texts: &mut Texts) -> Option<Self> {
        let (world, rules) = (scene.world, scene.world.rules());
        let present = || scene.roster.members(name).iter().copied().filter(|&it| world.exists(it));
        let (first, count) = (present().next()?, present().count());
        let abilities: Vec<_> = world.abilities(first).map(|ability| rules.name(ability)).collect();
        Some(Self {
            name: texts.intern(name),
            template: texts.intern(world.template(first).map_or("", |id| rules.name(id))),
            count,
            abilities: texts.intern(&abilities.join(", ")),
            values: means(world, present().step_by(count.div_ceil(MOST_SAMPLED)), charted),
        })
    }
}

fn means(
    world: &World,
    sample: impl Iterator<Item = Entity>,
    charted: &Charted,
) -> Vec<Option<f64>> {
    let rows: Vec<_> = sample.map(|entity| charted.read(world, entity)).collect();
    let mean = |slot: usize| {
        let sum: Option<f64> = rows.iter().map(|row| row[slot].map(Number::to_f64)).sum();
        Some(sum? / rows.len() as f64)
    };
    (0..charted.names().count()).map(mean).collect()
}

/// An attribute that somebody has. Its bars are on one scale for all teams.
struct Column {
    slot: usize,
    name: Text,
    largest: f64,
}

fn columns(teams: &[Team], attributes: &[Text]) -> Vec<Column> {
    let units = teams.iter().flat_map(|team| &team.units);
    let columns = attributes.iter().enumerate().map(|(slot, &name)| {
        let values = units.clone().filter_map(|unit| *unit.values.get(slot)?);
        Column { slot, name, largest: values.map(f64::abs).fold(0.0, f64::max) }
    });
    columns.filter(|column| column.largest > 0.0).collect()
}

pub fn card(teams: &[Team], attributes: &[Text], texts: &Texts) -> Markup {
    let columns = columns(teams, attributes);
    html! {
        section.card #teams {
            header { h2 { "Teams" } span.muted { "As they entered the last fight" } }
            div.scroll { table {
                thead { tr {
                    th { "Unit" }
                    @for column in &columns { th { (texts.get(column.name)) } }
                    th { "Abilities" }
                } }
                @for team in teams {
                    tbody style={ "--tint: var(--" (team.colour) ")" } {
                        tr { th.team colspan=(columns.len() + 2) {
                            span.swatch {} b { (texts.get(team.name)) }
                            @if let Some(outcome) = &team.outcome { " " (outcome) }
                            @if team.left_out > 0 { " · " (counted(team.left_out as u64, "more name")) " not listed" }
                        } }
                        @for unit in &team.units { (row(unit, &columns, texts)) }
                    }
                }
            } }
        }
    }
}

fn row(unit: &Unit, columns: &[Column], texts: &Texts) -> Markup {
    let [name, template] = [unit.name, unit.template].map(|text| texts.get(text));
    html! {
        tr {
            td.unit {
                (name)
                span.muted {
                    @if unit.count > 1 { " ×" (grouped(unit.count)) }
                    @if !template.eq_ignore_ascii_case(name) { " " (template) }
                }
            }
            @for column in columns {
                td.stat {
                    @if let Some(&Some(value)) = unit.values.get(column.slot) {
                        span.muted[value == 0.0] { (grouped((value * 1e3).round() / 1e3 + 0.0)) }
                        div.bar style={ "--share: " (format!("{:.3}", value.abs() / column.largest)) } {}
                    }
                }
            }
            td.muted { (texts.get(unit.abilities)) }
        }
    }
}
