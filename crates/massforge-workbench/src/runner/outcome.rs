//! How the replay of a recording came out.

use massforge::{Ending, Findings, Time};
use serde::Serialize;

use crate::text::{counted, grouped};

/// How the replay of a recording came out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReplaySummary {
    /// The world's time where it stopped.
    pub time: Time,
    /// What it found on the way.
    #[serde(flatten)]
    pub findings: Findings,
    /// How the recording ends, unless the replay stopped before that.
    pub ending: Option<Ending>,
    /// It was played under other rules than the recorded ones.
    pub other_rules: bool,
}

impl ReplaySummary {
    /// Whether every hash that was checked agreed.
    pub fn passed(&self) -> bool {
        self.findings.divergence.is_none()
    }

    /// The result in one sentence.
    pub fn verdict(&self) -> String {
        let Findings { commands, hashes, divergence, .. } = &self.findings;
        let played = format!("{} replayed to {}", counted(*commands, "command"), self.time);
        match (divergence, hashes) {
            (Some(divergence), _) => divergence.to_string(),
            _ if self.other_rules => format!("{played} under other rules"),
            (None, 1) => format!("{played}, and 1 hash agreed"),
            (None, _) => format!("{played}, and {} hashes agreed", grouped(hashes)),
        }
    }

    /// What else its reader should know, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let Findings { newly_refused, unanswered, ref dropped, .. } = self.findings;
        let mut remarks = Vec::new();
        if self.other_rules {
            remarks.push(
                "no hash is checked, and the dice fall differently once the rules draw differently"
                    .to_owned(),
            );
        }
        if self.other_rules || newly_refused + unanswered > 0 {
            remarks.push(format!("commands that are now refused: {}", grouped(newly_refused)));
            remarks.push(format!("callbacks with no recorded answer: {}", grouped(unanswered)));
        }
        remarks.extend(dropped.iter().map(|misfit| format!("dropped from a save: {misfit}")));
        remarks.extend(match self.ending {
            Some(Ending::Whole) | None => None,
            Some(Ending::CutShort) => Some(
                "the recording was cut short, and is played up to its last whole record".into(),
            ),
            Some(_) => Some("the recording is damaged, and is played up to the damage".into()),
        });
        remarks
    }
}
