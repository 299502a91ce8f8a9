//! The conclusions. Their serialised form is the JSON output.

use serde::{Serialize, Serializer};

use super::batch::Seeds;
use super::histogram::Bins;
use super::measure::{Measure, Topic, Unit};
use super::sample::{Output, Source};
use super::statistics::{CONFIDENCE, Estimate, significant};
use super::totals::{Extreme, Series, Totals, VariantTotals};
use super::variant::Variant;
use crate::setting::Setting;
use crate::text::rounded;

#[derive(Debug, Serialize)]
pub struct Findings {
    pub file: String,
    /// Of each variant.
    pub runs: u64,
    pub first_seed: u64,
    pub confidence: f64,
    pub teams: Vec<String>,
    /// What all variants have in common.
    pub set: Vec<Setting>,
    /// There is at least one, and all have the same figures in the same order.
    pub variants: Vec<Outcome>,
}

/// How one variant came out.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub settings: Vec<Setting>,
    /// What makes `massforge run` play it.
    #[serde(skip)]
    pub options: String,
    pub figures: Vec<Figure>,
    /// By team, and the most damaging first.
    pub shares: Vec<Share>,
}

#[derive(Debug, Serialize)]
pub struct Figure {
    pub team: Option<String>,
    #[serde(serialize_with = "by_key")]
    pub measure: &'static Measure,
    /// How many had a value.
    pub runs: u64,
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    pub deviation: Option<f64>,
    pub lowest: Option<Extreme>,
    pub highest: Option<Extreme>,
    pub histogram: Option<Bins>,
    pub change: Option<Change>,
}

fn by_key<S: Serializer>(measure: &Measure, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(measure.key)
}

/// The difference from the first variant, seed by seed.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    pub pairs: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub p_value: f64,
    pub exceeds_noise: bool,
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
}

impl Findings {
    pub fn new(
        file: String,
        set: Vec<Setting>,
        variants: &[Variant],
        seeds: Seeds,
        totals: &Totals,
    ) -> Self {
        let teams = variants[0].teams.clone();
        let outcomes = variants.iter().zip(&totals.variants).map(|(variant, totals)| Outcome {
            settings: variant.settings.clone(),
            options: variant.options.clone(),
            figures: Vec::new(),
            shares: (0..teams.len())
                .flat_map(|team| shares(totals, (team, &teams[team]), seeds))
                .collect(),
        });
        let mut variants: Vec<_> = outcomes.collect();
        for (place, &topic) in totals.topics.iter().enumerate() {
            let series: Vec<_> =
                totals.variants.iter().map(|totals| &totals.series[place]).collect();
            for (outcome, figure) in variants.iter_mut().zip(figures(topic, &series, &teams)) {
                outcome.figures.push(figure);
            }
        }
        Self {
            file,
            runs: seeds.count,
            first_seed: seeds.first,
            confidence: CONFIDENCE,
            teams,
            set,
            variants,
        }
    }
}

/// One topic's figure in each variant.
fn figures(topic: Topic, all: &[&Series], teams: &[String]) -> Vec<Figure> {
    let is_rate = topic.measure.unit == Unit::Rate;
    let figures = all.iter().zip(changes(all, is_rate)).map(|(series, change)| {
        let tidy = |run: Extreme| Extreme { value: rounded(run.value), ..run };
        let mut histogram = series.histogram.clone();
        for run in all.iter().filter_map(|series| series.extremes).flatten() {
            histogram.reach(run.value);
        }
        Figure {
            team: topic.team.map(|team| teams[team].clone()),
            measure: topic.measure,
            runs: series.values.count,
            estimate: if is_rate { series.values.rate() } else { series.values.mean() },
            deviation: series.values.deviation().map(rounded),
            lowest: series.extremes.map(|[lowest, _]| tidy(lowest)),
            highest: series.extremes.map(|[_, highest]| tidy(highest)),
            histogram: (!is_rate && series.values.count > 0).then(|| histogram.bins()),
            change,
        }
    });
    figures.collect()
}

fn changes(all: &[&Series], is_rate: bool) -> impl Iterator<Item = Option<Change>> {
    let differences = all.iter().skip(1).map(|series| series.changes);
    let tests = differences.clone().map(|it| if is_rate { it.sign_test() } else { it.t_test() });
    let p_values: Vec<_> = tests.collect();
    let verdicts = significant(&p_values).into_iter().zip(p_values);
    let changes = differences.zip(verdicts).map(|(differences, (exceeds_noise, p_value))| {
        Some(Change {
            pairs: differences.count,
            estimate: differences.mean()?,
            p_value,
            exceeds_noise,
        })
    });
    [None].into_iter().chain(changes)
}

fn shares(totals: &VariantTotals, (team, name): (usize, &str), seeds: Seeds) -> Vec<Share> {
    let outputs = totals.outputs.iter().filter(|((of, _), _)| *of == team);
    let mut whole = Output::default();
    outputs.clone().for_each(|(_, &output)| whole += output);
    let part = |amount: f64, of: f64| if of > 0.0 { rounded(amount / of) } else { 0.0 };
    let runs = seeds.count as f64;
    let shares = outputs.map(|((_, source), output)| Share {
        team: name.to_owned(),
        source: source.clone(),
        uses: part(output.uses as f64, runs),
        damage: part(output.damage, runs),
        damage_share: part(output.damage, whole.damage),
        healing: part(output.healing, runs),
        healing_share: part(output.healing, whole.healing),
    });
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by(|one, other| {
        other.damage.total_cmp(&one.damage).then(other.healing.total_cmp(&one.healing))
    });
    shares
}
