//! What a figure is of: a measure, and whose it is.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

/// How a measure's values are read and shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// From 0 to 1.
    Rate,
    Seconds,
    Amount,
    /// An amount that may be negative.
    Signed,
}

macro_rules! measures {
    ($($name:ident $key:literal $title:literal $scale:ident,)*) => {
        /// A number that a run yields. They are shown in this order.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Measure {
            $(#[serde(rename = $key)] $name,)*
            /// A user's formula.
            #[serde(rename = "custom")]
            Custom(String),
        }

        impl Measure {
            /// For JSON, CSV and the command line.
            pub fn key(&self) -> &str {
                match self {
                    $(Self::$name => $key,)*
                    Self::Custom(name) => name,
                }
            }

            pub fn title(&self) -> &str {
                match self {
                    $(Self::$name => $title,)*
                    Self::Custom(name) => name,
                }
            }

            pub fn scale(&self) -> Scale {
                match self {
                    $(Self::$name => Scale::$scale,)*
                    Self::Custom(_) => Scale::Signed,
                }
            }
        }
    };
}

measures! {
    WinRate "win_rate" "win rate" Rate,
    TimeToKill "time_to_kill" "time to kill" Seconds,
    DamagePerSecond "damage_per_second" "damage per second" Amount,
    HealingPerSecond "healing_per_second" "healing per second" Amount,
    Survivors "survivors" "survivors" Amount,
    Length "length" "fight length" Seconds,
    TimeoutRate "timeout_rate" "time ran out" Rate,
    DrawRate "draw_rate" "nobody left" Rate,
    FailedCheckRate "failed_check_rate" "a check failed" Rate,
    WarningRate "warning_rate" "the rules raised a warning" Rate,
    Members "members" "members" Amount,
    DamageDealt "damage_dealt" "damage dealt" Amount,
    DamageTaken "damage_taken" "damage taken" Amount,
    HealingDone "healing_done" "healing done" Amount,
    HealingTaken "healing_taken" "healing taken" Amount,
    Survival "survival" "survival" Rate,
    TimeOfDeath "time_of_death" "time of death" Seconds,
    Uptime "uptime" "uptime" Rate,
    Absorbed "absorbed" "absorbed" Amount,
    Uses "uses" "uses" Amount,
    Damage "damage" "damage" Amount,
    Healing "healing" "healing" Amount,
    OtherLosses "other_losses" "other losses" Amount,
    OtherGains "other_gains" "other gains" Amount,
    Refused "refused" "refused" Amount,
    Accepted "accepted" "accepted" Amount,
    Advantage "advantage" "advantage" Signed,
}

impl Measure {
    pub const OF_TEAM: [Self; 5] = [
        Self::WinRate,
        Self::TimeToKill,
        Self::DamagePerSecond,
        Self::HealingPerSecond,
        Self::Survivors,
    ];
    pub const OF_FIGHT: [Self; 3] = [Self::Length, Self::TimeoutRate, Self::DrawRate];
    /// What should not happen in any run.
    pub const FLAWS: [Self; 2] = [Self::FailedCheckRate, Self::WarningRate];
    pub const OF_UNIT: [Self; 7] = [
        Self::Members,
        Self::DamageDealt,
        Self::DamageTaken,
        Self::HealingDone,
        Self::HealingTaken,
        Self::Survival,
        Self::TimeOfDeath,
    ];
    pub const OF_EFFECT: [Self; 2] = [Self::Uptime, Self::Absorbed];
    pub const OF_SOURCE: [Self; 5] =
        [Self::Uses, Self::Damage, Self::Healing, Self::OtherLosses, Self::OtherGains];

    pub fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    pub fn is_rate(&self) -> bool {
        self.scale() == Scale::Rate
    }
}

/// What a loss, a gain or a refusal is put down to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Source {
    Ability(String),
    Effect(String),
    Regeneration,
    /// A threshold, or a step of the scenario.
    Other,
}

impl Source {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Ability(_) => "ability",
            Self::Effect(_) => "effect",
            Self::Regeneration => "regeneration",
            Self::Other => "other",
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Ability(name) | Self::Effect(name) => name,
            Self::Regeneration | Self::Other => "",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The team, or with none the fight or the run.
    Whole,
    Unit(String),
    Effect {
        unit: String,
        effect: String,
    },
    Source(Source),
    Refusal {
        source: Source,
        reason: String,
    },
    /// The team's duel with this other one.
    Against(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Topic {
    /// The number of an earlier fight, from 1. The last fight and the run as a whole have none.
    pub fight: Option<u64>,
    pub team: Option<String>,
    pub subject: Subject,
    pub measure: Measure,
}

impl Topic {
    /// A figure of the run, or of its last fight.
    pub fn whole(measure: Measure) -> Self {
        Self { fight: None, team: None, subject: Subject::Whole, measure }
    }

    pub fn formula(name: &str) -> Self {
        Self::whole(Measure::Custom(name.to_owned()))
    }

    pub fn in_fight(self, fight: Option<u64>) -> Self {
        Self { fight, ..self }
    }

    pub fn of_team(self, team: &str) -> Self {
        Self { team: Some(team.to_owned()), ..self }
    }

    pub fn about(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    /// A tally is written down only when it is above zero. It was zero in the other runs in which
    /// this other topic has a value.
    pub fn zero_with(&self) -> Option<Self> {
        let fought = || Self::whole(Measure::Length).in_fight(self.fight);
        match (&self.subject, &self.measure) {
            (Subject::Unit(_), Measure::Survival | Measure::TimeOfDeath) => None,
            (Subject::Refusal { .. }, _) | (_, Measure::Accepted) => {
                Some(Self::whole(Measure::WarningRate))
            }
            (Subject::Unit(_) | Subject::Source(_), _) => Some(fought()),
            (Subject::Effect { unit, .. }, _) => {
                let survival = Self { measure: Measure::Survival, ..self.clone() };
                Some(survival.about(Subject::Unit(unit.clone())))
            }
            (Subject::Whole | Subject::Against(_), _) => None,
        }
    }

    /// Whether it is reported with an interval, and compared.
    pub fn is_figure(&self) -> bool {
        !matches!(self.subject, Subject::Source(_) | Subject::Refusal { .. })
    }

    /// As in "win rate of red" or "uptime of poison on Grok in fight 1".
    pub fn label(&self) -> String {
        let title = self.measure.title();
        let label = match (&self.subject, &self.team) {
            (Subject::Effect { unit, effect }, _) => format!("{title} of {effect} on {unit}"),
            (Subject::Unit(owner), _) | (_, Some(owner)) => format!("{title} of {owner}"),
            (_, None) => title.to_owned(),
        };
        self.fight.map_or(label.clone(), |fight| format!("{label} in fight {fight}"))
    }

    pub fn has_histogram(&self) -> bool {
        self.subject == Subject::Whole && !self.measure.is_rate()
    }
}

/// A topic as the findings name it: `team` and `measure`, and `fight`, `unit` and `effect` if it has them.
#[derive(Clone, Debug)]
pub struct Label(pub Topic);

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Topic { fight, team, subject, measure } = &self.0;
        let mut map = serializer.serialize_map(None)?;
        fight.iter().try_for_each(|fight| map.serialize_entry("fight", fight))?;
        map.serialize_entry("team", team)?;
        if let Subject::Unit(unit) | Subject::Effect { unit, .. } = subject {
            map.serialize_entry("unit", unit)?;
        }
        if let Subject::Effect { effect, .. } = subject {
            map.serialize_entry("effect", effect)?;
        }
        map.serialize_entry("measure", measure.key())?;
        map.end()
    }
}
