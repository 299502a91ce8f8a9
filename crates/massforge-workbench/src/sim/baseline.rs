//! Says which figures have moved since earlier rules, or since an earlier result.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::statistics::{Change, Moments, Pairs, judge};
use super::topic::{Label, Measure, Subject, Topic};
use super::totals::Totals;
use crate::error::Error;
use crate::project::Project;
use crate::text::rounded;

/// What a simulation is compared with.
#[derive(Clone, Debug)]
pub enum Baseline {
    /// They play the same seeds: their own scenario, or the project's if they have none.
    Rules(Project),
    /// The runs are gone, so a change must exceed the noise of both means.
    Result(EarlierResult),
}

impl Baseline {
    pub(super) fn project(&self) -> Option<&Project> {
        let Self::Rules(project) = self else { return None };
        Some(project)
    }
}

/// The figures that `massforge sim --json` printed.
#[derive(Clone, Debug)]
pub struct EarlierResult {
    name: String,
    figures: BTreeMap<Topic, Moments>,
}

#[derive(Deserialize)]
struct StoredFindings {
    #[serde(default)]
    measures: Vec<super::study::NamedFormula>,
    variants: Vec<StoredFight>,
}

#[derive(Deserialize)]
struct StoredFight {
    fight: Option<u64>,
    figures: Vec<StoredFigure>,
    #[serde(default)]
    units: Vec<StoredOwner>,
    #[serde(default)]
    effects: Vec<StoredOwner>,
    #[serde(default)]
    earlier_fights: Vec<Self>,
}

/// A unit, or an effect on one.
#[derive(Deserialize)]
struct StoredOwner {
    name: String,
    unit: Option<String>,
    figures: Vec<StoredFigure>,
}

#[derive(Deserialize)]
struct StoredFigure {
    team: Option<String>,
    measure: String,
    runs: u64,
    mean: Option<f64>,
    deviation: Option<f64>,
}

impl EarlierResult {
    /// `name` is for messages.
    ///
    /// # Errors
    /// If it is not the JSON of one variant.
    pub fn from_json(name: &str, json: &[u8]) -> Result<Self, Error> {
        let (text, ..) = encoding_rs::UTF_8.decode(json);
        let stored: StoredFindings = serde_json::from_str(&text).map_err(|cause| {
            Error::new(format_args!("`{name}` is not a result of `massforge sim --json`: {cause}"))
        })?;
        let [last] = &stored.variants[..] else {
            let count = stored.variants.len();
            return Err(Error::new(format_args!(
                "`{name}` has {count} variants, and a baseline has one"
            )));
        };
        let mut figures = BTreeMap::new();
        for fight in last.earlier_fights.iter().chain([last]) {
            let owners = fight.units.iter().chain(&fight.effects).map(|owner| {
                let subject = match owner.unit.clone() {
                    Some(unit) => Subject::Effect { unit, effect: owner.name.clone() },
                    None => Subject::Unit(owner.name.clone()),
                };
                (subject, &owner.figures)
            });
            for (subject, list) in owners.chain([(Subject::Whole, &fight.figures)]) {
                for StoredFigure { team, measure, runs, mean, deviation } in list {
                    let is_custom =
                        team.is_none() && stored.measures.iter().any(|it| it.name == *measure);
                    let built_in = Measure::deserialize(serde_json::Value::from(measure.as_str()));
                    let measure = match built_in {
                        _ if is_custom => Measure::Custom(measure.clone()),
                        Ok(measure) => measure,
                        Err(_) => continue,
                    };
                    let topic = Topic {
                        fight: fight.fight,
                        team: team.clone(),
                        subject: subject.clone(),
                        measure,
                    };
                    let moments =
                        Moments::restored(*runs, mean.unwrap_or(0.0), deviation.unwrap_or(0.0));
                    figures.insert(topic, moments);
                }
            }
        }
        Ok(Self { name: name.to_owned(), figures })
    }

    fn moments(&self, topic: &Topic) -> Moments {
        // An effect that is not listed was never there. A result that lists no unit says nothing of any.
        let with = topic.zero_with().filter(|_| matches!(topic.subject, Subject::Effect { .. }));
        let unseen =
            || Moments::zeros(with.and_then(|it| self.figures.get(&it)).map_or(0, |it| it.count));
        self.figures.get(topic).copied().unwrap_or_else(unseen)
    }
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub baseline: String,
    /// How many figures exceed their noise.
    pub moved: usize,
    pub figures: Vec<Movement>,
    /// Those that have a value on one side only.
    pub unmatched: Vec<Label>,
}

#[derive(Debug, Serialize)]
pub struct Movement {
    #[serde(flatten)]
    pub figure: Label,
    pub before: f64,
    pub after: f64,
    pub change: Change,
}

/// `totals` end with the project's, and begin with those of the baseline's rules.
pub fn compare(baseline: &Baseline, totals: &[Totals]) -> Result<Comparison, Error> {
    let (first, now) = (&totals[0], &totals[totals.len() - 1]);
    let (name, earlier): (_, Vec<_>) = match baseline {
        Baseline::Rules(project) => {
            (project.document().files().next().unwrap_or_default(), first.topics().collect())
        }
        Baseline::Result(result) => (result.name.as_str(), result.figures.keys().collect()),
    };
    let topics: BTreeSet<_> = now.topics().chain(earlier).filter(|it| it.is_figure()).collect();
    let (mut figures, mut unmatched) = (Vec::new(), Vec::new());
    for topic in topics {
        let after = now.series(topic).values;
        let (before, change) = match baseline {
            Baseline::Rules(_) => (first.series(topic).values, now.change(first, topic)),
            Baseline::Result(result) => {
                let before = result.moments(topic);
                (before, Change::new(&before, &after, &Pairs::default(), topic.measure.is_rate()))
            }
        };
        let figure = Label(topic.clone());
        match change {
            Some(change) => {
                figures.push(Movement {
                    figure,
                    before: rounded(before.mean()),
                    after: rounded(after.mean()),
                    change,
                });
            }
            None if before.count + after.count > 0 => unmatched.push(figure),
            None => {}
        }
    }
    // Without these, a job would pass though nothing that matters was compared.
    let is_vital = |Label(topic): &&Label| {
        topic.measure.is_custom() || topic.measure == Measure::WinRate && topic.fight.is_none()
    };
    if let Some(Label(topic)) = unmatched.iter().find(is_vital) {
        let figure = topic.label();
        return Err(Error::new(format_args!(
            "cannot compare with `{name}`: only one of the two has {figure}"
        )));
    }
    judge(figures.iter_mut().map(|figure| &mut figure.change));
    let moved = figures.iter().filter(|figure| figure.change.exceeds_noise).count();
    Ok(Comparison { baseline: name.to_owned(), moved, figures, unmatched })
}
