//! The wording that the terminal and the page share.

use indexmap::IndexMap;

use crate::setting::Setting;
use crate::sim::Findings;
use crate::sim::meter::MOST_EARLIER_FIGHTS;
use crate::sim::outcome::{Fight, Figure, Outcome};
use crate::sim::statistics::{Change, Estimate};
use crate::sim::topic::{Measure, Scale, Source};
use crate::sim::totals::Extreme;
use crate::text::{counted, grouped, shell_word};

/// What stands for a value that no run had.
pub const NOTHING: &str = "–";

/// To about four digits, and at least two.
pub fn amount(value: f64) -> String {
    let limits = [1000.0, 100.0, 0.1, 0.01, 0.001, 0.0001];
    let decimals = limits.into_iter().filter(|&limit| value.abs() < limit).count();
    let decimals = if value == 0.0 { 2 } else { decimals };
    grouped(format_args!("{value:.decimals$}"))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A value, or nothing if it is none.
pub fn unless_zero(value: f64, show: fn(f64) -> String) -> String {
    if value == 0.0 { String::new() } else { show(value) }
}

pub fn settings(settings: &[Setting]) -> String {
    settings.iter().map(Setting::to_string).collect::<Vec<_>>().join(", ")
}

impl Scale {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Rate => percent(value),
            Self::Seconds => format!("{}s", amount(value)),
            Self::Amount | Self::Signed => amount(value),
        }
    }

    pub fn signed(self, value: f64) -> String {
        format!("{}{}", if value > 0.0 { "+" } else { "" }, self.show(value))
    }

    pub fn mean(self, estimate: Option<Estimate>) -> String {
        estimate.map_or(NOTHING.to_owned(), |it| self.show(it.mean))
    }

    /// It shows no more than the measure can be, whatever the interval of a few runs allows.
    pub fn interval(self, estimate: Option<Estimate>) -> String {
        let bounded = |end: f64| match self {
            Self::Rate => end.clamp(0.0, 1.0),
            Self::Seconds | Self::Amount => end.max(0.0),
            Self::Signed => end,
        };
        let ends = estimate.and_then(|estimate| estimate.interval);
        ends.map(|ends| ends.map(|end| self.show(bounded(end))).join(" to ")).unwrap_or_default()
    }

    /// That of a difference.
    pub fn signed_interval(self, interval: Option<[f64; 2]>) -> String {
        let ends = interval.filter(|[low, high]| low < high);
        ends.map(|ends| ends.map(|end| self.signed(end)).join(" to ")).unwrap_or_default()
    }
}

pub fn verdict(estimate: Estimate, exceeds_noise: bool) -> &'static str {
    match (exceeds_noise, estimate.mean > 0.0) {
        (true, true) => "higher",
        (true, false) => "lower",
        (false, _) if estimate.ends() == [0.0; 2] => "same",
        (false, _) if estimate.excludes_zero() => "borderline",
        (false, _) => "within noise",
    }
}

impl Change {
    /// The change, its interval, and the verdict on it.
    pub fn words(&self, scale: Scale) -> [String; 3] {
        let verdict = verdict(self.estimate, self.exceeds_noise).to_owned();
        [scale.signed(self.estimate.mean), scale.signed_interval(self.estimate.interval), verdict]
    }
}

impl Figure {
    pub fn scale(&self) -> Scale {
        self.topic.measure.scale()
    }

    pub fn mean(&self) -> String {
        self.scale().mean(self.estimate)
    }

    pub fn interval(&self) -> String {
        self.scale().interval(self.estimate)
    }

    /// The lowest and highest runs. For a rate, they are the first without and the first with.
    pub fn extremes(&self) -> [String; 2] {
        [self.lowest, self.highest].map(|run| match (run, self.scale()) {
            (None, _) => String::new(),
            (Some(Extreme { value, seed }), Scale::Rate) => {
                format!("{} #{seed}", if value > 0.0 { "yes" } else { "no" })
            }
            (Some(Extreme { value, seed }), scale) => format!("{} #{seed}", scale.show(value)),
        })
    }

    pub fn happened(&self) -> bool {
        self.highest.is_some_and(|run| run.value > 0.0)
    }

    pub fn exceeds_noise(&self) -> bool {
        self.change.is_some_and(|change| change.exceeds_noise)
    }
}

impl Outcome {
    /// Its values, in the order of the keys.
    pub fn label(&self) -> String {
        let values: Vec<_> = self.settings.iter().map(|setting| setting.value.as_str()).collect();
        values.join(", ")
    }
}

impl Source {
    pub fn label(&self) -> String {
        match self {
            Self::Ability(name) => name.clone(),
            Self::Effect(name) => format!("{name} (effect)"),
            Self::Regeneration | Self::Other => format!("({})", self.kind()),
        }
    }
}

/// One thing in each variant that has it.
pub type Across<'a, T> = Vec<(&'a Outcome, &'a T)>;

/// Gathers the items of some variants by a key, in the order in which the keys first come.
pub fn gather<'a, T, K: std::hash::Hash + Eq>(
    fights: &Across<'a, Fight>,
    items: impl Fn(&'a Fight) -> &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Across<'a, T>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for &(outcome, fight) in fights {
        for item in items(fight) {
            groups.entry(key(item)).or_default().push((outcome, item));
        }
    }
    groups.into_values().collect()
}

/// The figures worth showing: the win rates, the user's own, and whatever else was ever above zero.
pub fn shown_figures<'a>(fights: &Across<'a, Fight>) -> Vec<Across<'a, Figure>> {
    let mut topics = gather(fights, |fight| &fight.figures, |figure| &figure.topic);
    topics.retain(|figures| {
        let measure = &figures[0].1.topic.measure;
        let is_time = |it: &Figure| it.scale() == Scale::Seconds && it.runs > 0;
        let happened = figures.iter().any(|(_, it)| it.happened() || is_time(it));
        (happened || measure.is_custom() || *measure == Measure::WinRate)
            && !Measure::FLAWS.contains(measure)
    });
    topics
}

impl Findings {
    pub(super) fn is_sweep(&self) -> bool {
        self.variants.len() > 1
    }

    /// Each fight of the scenario, in order.
    pub(super) fn fights(&self) -> Vec<Across<'_, Fight>> {
        let mut fights = IndexMap::<_, Vec<_>>::new();
        for outcome in &self.variants {
            outcome.fights().for_each(|it| fights.entry(it.fight).or_default().push((outcome, it)));
        }
        fights.sort_by_key(|number, _| number.unwrap_or(u64::MAX));
        fights.into_values().collect()
    }

    /// Which fight it is and how often it took place, unless it is the only one and always did.
    pub(super) fn fight_title(&self, fights: &Across<'_, Fight>) -> Option<String> {
        let fight = fights[0].1;
        let is_alone = self.variants.iter().all(|outcome| outcome.earlier_fights.is_empty());
        let fought = fights.iter().map(|(_, fight)| fight.fought);
        let (least, most) = (fought.clone().min()?, fought.max()?);
        if fight.teams.is_empty() || is_alone && least == self.runs {
            return None;
        }
        let name = match fight.fight {
            Some(number) => format!("Fight {number}"),
            None => (if is_alone { "The fight" } else { "The last fight" }).to_owned(),
        };
        let count = if least < most {
            format!("{} to {}", grouped(least), grouped(most))
        } else {
            grouped(most)
        };
        let rest =
            if least < self.runs { "; in the others, fewer than two teams were alive" } else { "" };
        let (teams, runs) = (fight.teams.join(" against "), counted(self.runs, "run"));
        Some(format!("{name}, {teams}: fought in {count} of {runs}{rest}"))
    }

    pub(super) fn extent(&self) -> String {
        let (noun, each) = match &self.round_robin {
            Some(_) => ("round", ""),
            None if self.solution.is_some() || !self.weights.is_empty() => {
                ("run", " at each value")
            }
            None => ("run", if self.is_sweep() { " of each variant" } else { "" }),
        };
        let (runs, first) = (counted(self.runs, noun), self.first_seed);
        format!("{runs}{each}, on seeds {first} to {}", first.wrapping_add(self.runs - 1))
    }

    /// Sentences on what was played.
    pub(super) fn conditions(&self) -> Vec<String> {
        let own = self.variants.first().map_or(&[][..], |outcome| &outcome.settings);
        let fixed = [&self.set[..], if self.is_sweep() { &[] } else { own }].concat();
        let keys: Vec<_> = own.iter().map(|it| it.key.as_str()).collect();
        let mut sentences =
            Vec::from_iter((!fixed.is_empty()).then(|| format!("With {}", settings(&fixed))));
        if self.is_sweep() {
            sentences.push(format!("Varying {}. Changes are from the first row.", keys.join(", ")));
        }
        sentences.extend(
            self.measures.iter().map(|it| format!("Measuring {} = {}", it.name, it.formula)),
        );
        if self.variants.iter().any(|it| it.earlier_fights.len() as u64 == MOST_EARLIER_FIGHTS) {
            sentences.push(format!(
                "Only the first {MOST_EARLIER_FIGHTS} fights and the last have figures."
            ));
        }
        let met = self.precision.iter().filter(|precision| precision.is_met);
        sentences.extend(
            met.map(|it| format!("Played until the intervals were at most {} wide.", it.asked)),
        );
        sentences
    }

    /// A sentence for each thing that went wrong.
    pub(super) fn flaws(&self) -> Vec<String> {
        let in_runs = self.variants.iter().flat_map(|outcome| {
            let flaws =
                outcome.last.figures.iter().filter(|it| Measure::FLAWS.contains(&it.topic.measure));
            flaws.filter_map(|figure| {
                let (share, what) = (figure.mean(), figure.topic.measure.title());
                let seed = figure.highest.filter(|run| run.value > 0.0)?.seed;
                Some(format!(
                    "In {share} of the runs {what}, first with --seed {seed}{}",
                    outcome.options
                ))
            })
        });
        let missed = self.precision.iter().filter(|precision| !precision.is_met).map(|precision| {
            let cause = match precision.widest {
                Some(widest) => format!("an interval is still {widest} wide"),
                None => "a figure has no interval".to_owned(),
            };
            format!(
                "The precision of {} was not reached in {}: {cause}",
                precision.asked,
                counted(self.runs, "run")
            )
        });
        in_runs.chain(missed).collect()
    }

    /// What leads up to the command that replays a run of the last variant, and that command.
    pub(super) fn replay(&self) -> Option<[String; 2]> {
        let variant = if self.is_sweep() { " with the last row's values" } else { "" };
        let options = &self.variants.last()?.options;
        let command = format!("massforge run {} --seed N{options}", shell_word(&self.file));
        Some([format!("#N is a seed. To replay it{variant}: "), command])
    }
}
