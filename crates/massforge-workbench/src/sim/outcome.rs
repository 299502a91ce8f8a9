//! How each variant came out, arranged as the JSON has it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::batch::{Cast, Profile};
use super::histogram::{Bins, Histogram};
use super::statistics::{Change, Estimate, judge};
use super::study::Study;
use super::topic::{Measure, Source, Subject, Topic};
use super::totals::{Extreme, Totals};
use super::worker::Variant;
use crate::setting::{self, Setting};
use crate::text::rounded;

#[derive(Debug, Serialize)]
pub struct Outcome {
    /// Those that the other variants do not share.
    pub settings: Vec<Setting>,
    /// What makes `massforge run` play it.
    #[serde(skip)]
    pub options: String,
    /// Its figures include those of the run as a whole.
    #[serde(flatten)]
    pub last: Fight,
    pub earlier_fights: Vec<Fight>,
    /// The most frequent first.
    pub refusals: Vec<Refusals>,
}

impl Outcome {
    pub fn fights(&self) -> impl Iterator<Item = &Fight> {
        self.earlier_fights.iter().chain([&self.last])
    }
}

#[derive(Debug, Serialize)]
pub struct Fight {
    /// As in a [`Topic`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fight: Option<u64>,
    pub teams: Vec<String>,
    /// In how many runs it took place.
    pub fought: u64,
    pub figures: Vec<Figure>,
    /// By team, and the most damaging first.
    pub shares: Vec<Share>,
    pub units: Vec<UnitFigures>,
    pub effects: Vec<EffectFigures>,
}

#[derive(Debug, Serialize)]
pub struct Figure {
    #[serde(skip)]
    pub topic: Topic,
    team: Option<String>,
    measure: String,
    /// How many had a value.
    pub runs: u64,
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    deviation: Option<f64>,
    pub lowest: Option<Extreme>,
    pub highest: Option<Extreme>,
    pub histogram: Option<Bins>,
    /// From the first variant.
    pub change: Option<Change>,
}

#[derive(Debug, Serialize)]
pub struct UnitFigures {
    #[serde(flatten)]
    pub profile: Profile,
    /// One for each of [`Measure::OF_UNIT`].
    pub figures: Vec<Figure>,
}

#[derive(Debug, Serialize)]
pub struct EffectFigures {
    pub team: String,
    /// Who bore it.
    pub unit: String,
    pub name: String,
    /// One for each of [`Measure::OF_EFFECT`].
    pub figures: Vec<Figure>,
}

/// One source's part in what its team did. The amounts are means for one run.
#[derive(Debug, Serialize)]
pub struct Share {
    pub team: String,
    #[serde(flatten)]
    pub source: Source,
    pub uses: f64,
    pub damage: f64,
    pub damage_share: f64,
    pub healing: f64,
    pub healing_share: f64,
    pub other_losses: f64,
    pub other_gains: f64,
}

#[derive(Debug, Serialize)]
pub struct Refusals {
    #[serde(flatten)]
    pub source: Source,
    pub reason: String,
    pub per_run: f64,
    /// Of a lasting effect's applications.
    pub share: Option<f64>,
    /// The run that had the most.
    pub highest: Option<Extreme>,
}

/// The variants, which are compared with the first of them.
struct Field<'a> {
    totals: &'a [Totals],
    /// Those of any variant.
    topics: BTreeSet<&'a Topic>,
    /// For each variant.
    changes: BTreeMap<&'a Topic, Vec<Option<Change>>>,
    /// A measure's histograms have the same bins in every team and variant.
    ranges: BTreeMap<(Option<u64>, &'a Measure), Histogram>,
}

pub fn outcomes(variants: &[Variant], totals: &[Totals], study: &Study) -> Vec<Outcome> {
    let topics: BTreeSet<_> = totals.iter().flat_map(Totals::topics).collect();
    let mut ranges = BTreeMap::<_, Histogram>::new();
    for topic in topics.iter().filter(|topic| topic.has_histogram()) {
        let range = ranges.entry((topic.fight, &topic.measure)).or_default();
        totals.iter().for_each(|totals| range.cover(&totals.series(topic).histogram));
    }
    let compared = topics.iter().filter(|topic| topic.is_figure()).map(|&topic| {
        let later = totals.iter().skip(1).map(|it| it.change(&totals[0], topic));
        let mut changes: Vec<_> = [None].into_iter().chain(later).collect();
        judge(changes.iter_mut().flatten());
        (topic, changes)
    });
    let field = Field { totals, changes: compared.collect(), topics, ranges };
    let outcomes = variants.iter().enumerate().map(|(place, variant)| {
        let casts = &totals[place].casts;
        let (last, earlier): (Vec<_>, Vec<_>) = casts.iter().partition(|cast| cast.fight.is_none());
        let no_fight = Cast { fight: None, teams: Vec::new(), units: Vec::new() };
        let mut last = field.fight(place, last.first().unwrap_or(&&no_fight));
        let formulas = study.measures.iter().map(|it| Topic::formula(&it.name));
        let of_run = Measure::FLAWS.map(Topic::whole).into_iter().chain(formulas);
        last.figures.extend(of_run.map(|topic| field.figure(place, topic)));
        Outcome {
            settings: variant.settings[study.set.len()..].to_vec(),
            options: setting::options(&variant.settings),
            last,
            earlier_fights: earlier.into_iter().map(|cast| field.fight(place, cast)).collect(),
            refusals: refusals(&totals[place]),
        }
    });
    outcomes.collect()
}

impl Field<'_> {
    fn figure(&self, variant: usize, topic: Topic) -> Figure {
        let series = self.totals[variant].series(&topic);
        let tidy = |run: Extreme| Extreme { value: rounded(run.value), ..run };
        let range = self.ranges.get(&(topic.fight, &topic.measure));
        let histogram = range.filter(|_| series.values.count > 0).map(|range| {
            let mut histogram = series.histogram.clone();
            histogram.cover(range);
            histogram.bins()
        });
        let change = match self.changes.get(&topic) {
            Some(changes) => changes[variant],
            None => self.totals[variant].change(&self.totals[0], &topic).filter(|_| variant > 0),
        };
        Figure {
            team: topic.team.clone(),
            measure: topic.measure.key().to_owned(),
            runs: series.values.count,
            estimate: self.totals[variant].estimate(&topic),
            deviation: series.values.deviation().map(rounded),
            lowest: series.extremes.map(|[lowest, _]| tidy(lowest)),
            highest: series.extremes.map(|[_, highest]| tidy(highest)),
            histogram,
            change,
            topic,
        }
    }

    fn fight(&self, variant: usize, cast: &Cast) -> Fight {
        let whole = |measure| Topic::whole(measure).in_fight(cast.fight);
        let of_teams =
            cast.teams.iter().flat_map(|team| Measure::OF_TEAM.map(|it| whole(it).of_team(team)));
        let of_fight = Measure::OF_FIGHT.map(whole).into_iter().filter(|_| !cast.teams.is_empty());
        let figures = |team: &str, subject: &Subject, measures: &[Measure]| {
            let topics =
                measures.iter().map(|it| whole(it.clone()).of_team(team).about(subject.clone()));
            topics.map(|topic| self.figure(variant, topic)).collect()
        };
        let mut profiles: IndexMap<_, _> =
            cast.units.iter().map(|it| ((&it.team, &it.name), it.clone())).collect();
        let mut borne = BTreeSet::new();
        for topic in self.topics.iter().filter(|topic| topic.fight == cast.fight) {
            match (&topic.team, &topic.subject) {
                (Some(team), Subject::Unit(name)) if cast.teams.contains(team) => {
                    profiles.entry((team, name)).or_insert_with(|| {
                        let (team, name, template) = (team.clone(), name.clone(), name.clone());
                        Profile { team, name, template, ..Profile::default() }
                    });
                }
                (Some(team), Subject::Effect { unit, effect }) => {
                    _ = borne.insert((team, unit, effect))
                }
                _ => {}
            }
        }
        profiles.sort_by_cached_key(|(team, _), _| cast.teams.iter().position(|it| it == *team));
        let mut borne: Vec<_> = borne.into_iter().filter(|it| cast.teams.contains(it.0)).collect();
        borne.sort_by_key(|&(team, unit, _)| profiles.get_index_of(&(team, unit)));
        let effects = borne.into_iter().map(|(team, unit, name)| {
            let subject = Subject::Effect { unit: unit.clone(), effect: name.clone() };
            let figures = figures(team, &subject, &Measure::OF_EFFECT);
            EffectFigures { team: team.clone(), unit: unit.clone(), name: name.clone(), figures }
        });
        let effects = effects.collect();
        let units = profiles.into_values().map(|profile| {
            let figures =
                figures(&profile.team, &Subject::Unit(profile.name.clone()), &Measure::OF_UNIT);
            UnitFigures { profile, figures }
        });
        let totals = &self.totals[variant];
        Fight {
            fight: cast.fight,
            teams: cast.teams.clone(),
            fought: totals.series(&whole(Measure::Length)).values.count,
            figures: of_teams.chain(of_fight).map(|topic| self.figure(variant, topic)).collect(),
            shares: cast.teams.iter().flat_map(|team| shares(totals, cast.fight, team)).collect(),
            units: units.collect(),
            effects,
        }
    }
}

fn part(amount: f64, whole: f64) -> f64 {
    if whole > 0.0 { rounded(amount / whole) } else { 0.0 }
}

fn shares(totals: &Totals, fight: Option<u64>, team: &str) -> Vec<Share> {
    let sources = totals.topics().filter_map(|topic| match &topic.subject {
        Subject::Source(source) if (topic.fight, topic.team.as_deref()) == (fight, Some(team)) => {
            Some(source)
        }
        _ => None,
    });
    let shares = sources.collect::<BTreeSet<_>>().into_iter().filter_map(|source| {
        let means = Measure::OF_SOURCE.map(|measure| {
            let topic = Topic::whole(measure).in_fight(fight).of_team(team);
            totals.mean(&topic.about(Subject::Source(source.clone())))
        });
        let [uses, damage, healing, other_losses, other_gains] = means.map(rounded);
        (means != [0.0; 5]).then(|| Share {
            team: team.to_owned(),
            source: source.clone(),
            uses,
            damage,
            damage_share: 0.0,
            healing,
            healing_share: 0.0,
            other_losses,
            other_gains,
        })
    });
    let mut shares: Vec<_> = shares.collect();
    let damage = shares.iter().map(|share| share.damage).sum();
    let healing = shares.iter().map(|share| share.healing).sum();
    for share in &mut shares {
        (share.damage_share, share.healing_share) =
            (part(share.damage, damage), part(share.healing, healing));
    }
    shares.sort_by(|one, other| {
        other.damage.total_cmp(&one.damage).then(other.healing.total_cmp(&one.healing))
    });
    shares
}

fn refusals(totals: &Totals) -> Vec<Refusals> {
    // These are as likely to have met one of the effect's own actions as an application of it.
    const OF_ANY_ACTION: [&str; 2] = ["dead", "stale"];
    let found = totals.topics().filter_map(|topic| match &topic.subject {
        Subject::Refusal { source, reason } if totals.mean(topic) > 0.0 => {
            Some((source, reason, topic))
        }
        _ => None,
    });
    let found: Vec<_> = found.collect();
    let mut refused = BTreeMap::<_, f64>::new();
    for (source, _, topic) in found.iter().filter(|it| !OF_ANY_ACTION.contains(&it.1.as_str())) {
        *refused.entry(*source).or_default() += totals.mean(topic);
    }
    let refusals = found.into_iter().map(|(source, reason, topic)| {
        let accepted =
            totals.mean(&Topic::whole(Measure::Accepted).about(Subject::Source(source.clone())));
        let has_share = accepted > 0.0 && !OF_ANY_ACTION.contains(&reason.as_str());
        Refusals {
            source: source.clone(),
            reason: reason.clone(),
            per_run: rounded(totals.mean(topic)),
            share: has_share.then(|| part(totals.mean(topic), accepted + refused[source])),
            highest: totals.series(topic).extremes.map(|[_, highest]| highest),
        }
    });
    let mut refusals: Vec<_> = refusals.collect();
    refusals.sort_by(|one, other| other.per_run.total_cmp(&one.per_run));
    refusals
}
