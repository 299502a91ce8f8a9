//! The quantities that are read from each run.

use super::sample::Sample;
use crate::runner::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A run counts 1 or 0.
    Rate,
    Seconds,
    Amount,
}

/// What a measure is about, which decides where it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Team,
    Fight,
    /// Something that should not happen in any run.
    Flaw,
}

#[derive(Debug)]
pub struct Measure {
    /// For JSON and CSV.
    pub key: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    pub subject: Subject,
    /// The value for the team at a place, unless the run has none.
    pub read: fn(&Sample, usize) -> Option<f64>,
}

pub const WIN_RATE: &str = "win_rate";
pub const TIME_TO_KILL: &str = "time_to_kill";

static MEASURES: [Measure; 10] = {
    use Subject::{Fight, Flaw, Team};
    use Unit::{Amount, Rate, Seconds};
    const fn measure(
        (key, title): (&'static str, &'static str),
        (subject, unit): (Subject, Unit),
        read: fn(&Sample, usize) -> Option<f64>,
    ) -> Measure {
        Measure { key, title, unit, subject, read }
    }
    [
        measure((WIN_RATE, "win rate"), (Team, Rate), |run, team| ended(run, Ending::Won(team))),
        measure((TIME_TO_KILL, "time to kill"), (Team, Seconds), |run, team| {
            (run.battle.ending == Ending::Won(team)).then(|| seconds(run))
        }),
        measure(("damage_per_second", "damage per second"), (Team, Amount), |run, team| {
            per_second(run, run.output(team).damage)
        }),
        measure(("healing_per_second", "healing per second"), (Team, Amount), |run, team| {
            per_second(run, run.output(team).healing)
        }),
        measure(("survivors", "survivors"), (Team, Amount), |run, team| {
            Some(run.battle.teams.get(team)?.living as f64)
        }),
        measure(("length", "fight length"), (Fight, Seconds), |run, _| Some(seconds(run))),
        measure(("timeout_rate", "time ran out"), (Fight, Rate), |run, _| {
            ended(run, Ending::Timeout)
        }),
        measure(("draw_rate", "nobody left"), (Fight, Rate), |run, _| ended(run, Ending::Draw)),
        measure(("failed_check_rate", "a check failed"), (Flaw, Rate), |run, _| {
            Some(run.failed_a_check.into())
        }),
        measure(("warning_rate", "the rules raised a warning"), (Flaw, Rate), |run, _| {
            Some(run.warned.into())
        }),
    ]
};

/// A measure, and the team that it is taken of if it is a team's.
#[derive(Clone, Copy, Debug)]
pub struct Topic {
    pub measure: &'static Measure,
    pub team: Option<usize>,
}

impl Topic {
    /// Each team's, and then the fight's.
    pub fn all(teams: usize) -> Vec<Self> {
        let topics = (0..teams).map(Some).chain([None]).flat_map(|team| {
            let fits =
                move |measure: &&Measure| (measure.subject == Subject::Team) == team.is_some();
            MEASURES.iter().filter(fits).map(move |measure| Self { measure, team })
        });
        topics.collect()
    }

    pub fn read(self, run: &Sample) -> Option<f64> {
        (self.measure.read)(run, self.team.unwrap_or_default())
    }
}

fn ended(run: &Sample, ending: Ending) -> Option<f64> {
    Some((run.battle.ending == ending).into())
}

/// To the millisecond, so that the fighters' order within an instant is not taken for a difference.
fn seconds(run: &Sample) -> f64 {
    (run.battle.length.as_secs_f64() * 1e3).round() / 1e3
}

fn per_second(run: &Sample, amount: f64) -> Option<f64> {
    (seconds(run) > 0.0).then(|| amount / seconds(run))
}
