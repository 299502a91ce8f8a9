//! How a fight came out.

use massforge::Time;
use massforge_fight::Fight;

use crate::scenario::FightStep;

#[derive(Clone, Debug)]
pub struct Battle {
    pub length: Time,
    /// In the step's order.
    pub teams: Vec<Survivors>,
    pub ending: Ending,
}

#[derive(Clone, Debug)]
pub struct Survivors {
    pub team: String,
    pub living: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By the team at this place.
    Won(usize),
    /// Nobody is left.
    Draw,
    Timeout,
}

impl Battle {
    pub fn winner(&self) -> Option<&Survivors> {
        let Ending::Won(team) = self.ending else { return None };
        self.teams.get(team)
    }

    pub(super) fn of(step: &FightStep, fight: &Fight, length: Time) -> Self {
        let teams = step.teams.iter().enumerate();
        let teams = teams
            .map(|(place, it)| Survivors { team: it.name.clone(), living: fight.living(place) });
        let undecided = if fight.is_over() { Ending::Draw } else { Ending::Timeout };
        Self {
            length,
            teams: teams.collect(),
            ending: fight.winner().map_or(undecided, Ending::Won),
        }
    }
}
