//! The wording that the table and the page share.

use crate::sim::findings::{Change, Figure, Findings, Outcome, Share};
use crate::sim::measure::{Subject, TIME_TO_KILL, Unit, WIN_RATE};
use crate::sim::sample::Source;
use crate::sim::statistics::Estimate;
use crate::sim::totals::Extreme;
use crate::text::shell_word;
use crate::text::{counted, grouped};

/// What stands for a value that no run had.
pub const NOTHING: &str = "–";

/// To about four digits.
pub fn amount(value: f64) -> String {
    let decimals = [1000.0, 100.0].into_iter().filter(|&limit| value.abs() < limit).count();
    grouped(format_args!("{value:.decimals$}"))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A share, or nothing if it is none.
pub fn part(share: f64) -> String {
    if share > 0.0 { percent(share) } else { String::new() }
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Rate => percent(value),
            Self::Seconds => format!("{}s", amount(value)),
            Self::Amount => amount(value),
        }
    }

    fn signed(self, value: f64) -> String {
        format!("{}{}", if value > 0.0 { "+" } else { "" }, self.show(value))
    }
}

impl Figure {
    pub fn mean(&self) -> String {
        self.estimate.map_or(NOTHING.to_owned(), |it| self.measure.unit.show(it.mean))
    }

    pub fn interval(&self) -> String {
        let ends = self.estimate.and_then(|estimate| estimate.interval);
        // No measure is ever negative, whatever the interval of a few runs allows.
        let ends = ends.map(|ends| ends.map(|end| self.measure.unit.show(end.max(0.0))));
        ends.map(|ends| ends.join(" to ")).unwrap_or_default()
    }

    /// The lowest and highest runs. For a rate, they are the first without and the first with.
    pub fn extremes(&self) -> [String; 2] {
        [self.lowest, self.highest].map(|run| match (run, self.measure.unit) {
            (None, _) => String::new(),
            (Some(Extreme { value, seed }), Unit::Rate) => {
                format!("{} #{seed}", if value > 0.0 { "yes" } else { "no" })
            }
            (Some(Extreme { value, seed }), unit) => format!("{} #{seed}", unit.show(value)),
        })
    }

    /// The change with its margin, and the verdict on it.
    pub fn change(&self) -> (String, &'static str) {
        let Some(Change { pairs, estimate, exceeds_noise, .. }) = self.change else {
            return (String::new(), "");
        };
        let (Estimate { mean, interval }, unit) = (estimate, self.measure.unit);
        let margin = interval.map(|[_, high]| high - mean).filter(|&margin| margin > 0.0);
        let margin = margin.map(|margin| format!(" ± {}", unit.show(margin)));
        let verdict = match (exceeds_noise, mean > 0.0) {
            (true, true) => "higher",
            (true, false) => "lower",
            (false, _) if interval.unwrap_or([mean; 2]) == [0.0; 2] => "same",
            (false, _) => "within noise",
        };
        // Its means are over different seeds, so this change is not their difference.
        let basis = (self.measure.key == TIME_TO_KILL)
            .then(|| format!(" in {}", counted(pairs, "shared win")));
        (unit.signed(mean) + &margin.unwrap_or_default() + &basis.unwrap_or_default(), verdict)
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

    pub fn share(&self, team: &str, source: &Source) -> Option<&Share> {
        self.shares.iter().find(|share| share.team == team && share.source == *source)
    }
}

impl Source {
    pub fn label(&self) -> String {
        match self {
            Self::Ability(name) => name.clone(),
            Self::Effect(name) => format!("{name} (effect)"),
            Self::Other => "(other)".to_owned(),
        }
    }
}

/// One topic's figure in each variant.
pub type Comparison<'a> = Vec<(&'a Outcome, &'a Figure)>;

impl Findings {
    pub fn is_sweep(&self) -> bool {
        !self.variants[0].settings.is_empty()
    }

    /// The varied keys, in the order of a label's values.
    pub fn keys(&self) -> String {
        let keys: Vec<_> = self.variants[0].settings.iter().map(|it| it.key.as_str()).collect();
        keys.join(", ")
    }

    pub fn extent(&self) -> String {
        let (runs, first) = (counted(self.runs, "run"), self.first_seed);
        let each = if self.is_sweep() { " of each variant" } else { "" };
        format!("{runs}{each}, on seeds {first} to {}", first.wrapping_add(self.runs - 1))
    }

    /// The topics worth showing: the win rates, and whatever else was ever above zero.
    pub fn comparisons(&self) -> impl Iterator<Item = Comparison<'_>> {
        let topics = (0..self.variants[0].figures.len()).map(|place| {
            self.variants
                .iter()
                .map(|outcome| (outcome, &outcome.figures[place]))
                .collect::<Vec<_>>()
        });
        topics.filter(|figures| {
            figures.iter().any(|(_, figure)| {
                let happened = figure.highest.is_some_and(|run| run.value > 0.0);
                let is_time = figure.measure.unit == Unit::Seconds && figure.runs > 0;
                (happened || is_time || figure.measure.key == WIN_RATE)
                    && figure.measure.subject != Subject::Flaw
            })
        })
    }

    /// A team's sources in any variant, in the order of the first that has each.
    pub fn sources(&self, team: &str) -> Vec<&Source> {
        let mut sources = Vec::new();
        for share in self.variants.iter().flat_map(|outcome| &outcome.shares) {
            if share.team == team && !sources.contains(&&share.source) {
                sources.push(&share.source);
            }
        }
        sources
    }

    /// A sentence for each thing that went wrong in some runs.
    pub fn flaws(&self) -> impl Iterator<Item = String> {
        self.variants.iter().flat_map(|outcome| {
            let flaws = outcome.figures.iter().filter(|it| it.measure.subject == Subject::Flaw);
            flaws.filter_map(|figure| {
                let (share, what) = (figure.mean(), figure.measure.title);
                let seed = figure.highest.filter(|run| run.value > 0.0)?.seed;
                Some(format!(
                    "In {share} of the runs {what}, first with --seed {seed}{}",
                    outcome.options
                ))
            })
        })
    }

    /// What leads up to the command.
    pub fn replay_hint(&self) -> String {
        let variant = if self.is_sweep() { " with the last row's values" } else { "" };
        format!("#N is a seed. To replay it{variant}: ")
    }

    /// The command that replays a run of the last variant, with `N` for its seed.
    pub fn replay(&self) -> String {
        let settings = self.variants.last().map(|outcome| outcome.options.as_str());
        format!("massforge run {} --seed N{}", shell_word(&self.file), settings.unwrap_or_default())
    }
}
