//! Plays a `fight` step.

use std::hint::black_box;
use std::ops::ControlFlow;

use massforge::{EventKind, EventKinds, Time};
use massforge_fight::{Fight, FightError};

use super::observer::{Battle, Disturbance, Ending, Survivors, Timing};
use super::state::Runner;
use super::time::Stalls;
use crate::error::Error;
use crate::scenario::{FightStep, Step, TimeStep};

impl Runner<'_> {
    pub(super) fn fight(&mut self, at: &Step, step: &FightStep) -> Result<(), Error> {
        self.catch_up(at)?;
        let start = self.world.time();
        let mut fight = self.muster(step).map_err(|error| self.scenario.error(at, error))?;
        self.fight_out(at, step, &mut fight)?;
        self.world.forget_changes();
        self.host.lock().sides = None;
        let battle = Battle::of(step, &fight, self.world.time() - start);
        self.tell(|observer, scene| observer.fight_ended(scene, &battle));
        self.last_fight = Some(battle);
        Ok(())
    }

    fn muster(&mut self, step: &FightStep) -> Result<Fight, FightError> {
        let mut host = self.host.lock();
        let teams = step.teams.iter().map(|team| {
            team.members.iter().flat_map(|(_, name)| host.roster.members(name)).copied().collect()
        });
        let teams: Vec<Vec<_>> = teams.collect();
        // Later fights draw other numbers, and one that is played again after a rollback the same.
        let start = self.world.time().flicks().unsigned_abs();
        let seed = self.seed ^ start.rotate_left(32);
        let fight = Fight::new(&mut self.world, &self.edition.rotations, &teams, seed)?;
        host.sides = Some(fight.sides().clone());
        host.tell(&self.world, |observer, scene| observer.fight_begun(scene, step, fight.sides()));
        Ok(fight)
    }

    /// A timed frame records and drains its hits, as a game that shows them would.
    fn fight_out(&mut self, at: &Step, step: &FightStep, fight: &mut Fight) -> Result<(), Error> {
        let mut frames = Vec::new();
        if self.clock.is_some() {
            self.world.record_events(EventKind::Damaged);
        }
        let uneven = |frame: Time| Time::from_flicks(frame.flicks() / 17 * 5 + 1);
        let is_sliced = self.disturbance == Some(Disturbance::Slicing);
        self.disturbed |= is_sliced;
        let frame = step.time.frame.filter(|_| is_sliced || self.shows_frames());
        let time =
            TimeStep { frame: if is_sliced { frame.map(uneven) } else { frame }, ..step.time };
        for delta in time.deltas() {
            let start = self.clock.map(|clock| (clock, clock()));
            self.between_packets(at, delta, |runner, stride| {
                runner.fight_frame(at, fight, stride)?;
                Ok(if fight.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            frames.extend(start.map(|(clock, start)| clock().saturating_sub(start)));
            self.tell(|observer, scene| observer.progress(scene));
            if fight.is_over() {
                break;
            }
        }
        if self.clock.is_some() {
            self.world.record_events(EventKinds::NONE);
            let timing = Timing::of(frames);
            self.tell(|observer, scene| observer.timing(scene, &timing));
        }
        Ok(())
    }

    /// The result is the same however a fight is cut, so it is played as one frame if nothing can tell.
    fn shows_frames(&self) -> bool {
        self.clock.is_some() || self.edition.sets_budget || self.host.lock().follows_progress()
    }

    /// Only a budget that the rules set can cut a frame short.
    fn fight_frame(&mut self, at: &Step, fight: &mut Fight, mut left: Time) -> Result<(), Error> {
        let mut stalls = Stalls::default();
        loop {
            let start = self.world.time();
            match fight.advance(&mut self.world, left, |event| _ = black_box(event.entity())) {
                Ok(()) => return Ok(()),
                Err(error @ FightError::OutOfBudget) if self.edition.sets_budget => {
                    let help = "raise `advance_budget` under `[limits]`, or the step's `fps`";
                    return Err(self.scenario.error(at, error).with_help(help).into());
                }
                Err(FightError::OutOfBudget) => {
                    let elapsed = self.world.time() - start;
                    self.check_headway(at, &mut stalls, elapsed)?;
                    left = left - elapsed;
                }
                Err(error) => return Err(self.scenario.error(at, error).into()),
            }
        }
    }
}

impl Battle {
    fn of(step: &FightStep, fight: &Fight, length: Time) -> Self {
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
