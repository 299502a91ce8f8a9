//! What one run yields.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::mpsc::{Sender, channel};

use massforge::{Detail, Event, EventKind, EventKinds, Number, Origin, Rules};
use massforge_fight::Sides;
use serde::Serialize;

use super::credit::Credits;
use crate::error::Error;
use crate::runner::{Battle, Observer, Runner, Scene, Summary};
use crate::scenario::{FightStep, Op, Scenario, Step};

/// The last fight of one play.
pub struct Sample {
    pub battle: Battle,
    /// By the team's place.
    pub outputs: Vec<((usize, Source), Output)>,
    pub failed_a_check: bool,
    pub warned: bool,
}

/// What damage and healing are credited to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Source {
    Ability(String),
    Effect(String),
    /// A threshold, or a step of the scenario.
    Other,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Output {
    /// What others than allies lost, shields included.
    pub damage: f64,
    /// What allies gained.
    pub healing: f64,
    pub uses: u64,
}

impl AddAssign for Output {
    fn add_assign(&mut self, other: Self) {
        self.damage += other.damage;
        self.healing += other.healing;
        self.uses += other.uses;
    }
}

impl Sample {
    /// # Errors
    /// If a step fails.
    pub fn take(scenario: &Scenario, seed: u64) -> Result<Self, Error> {
        let (out, samples) = channel();
        let meter =
            Meter { out, credits: Credits::default(), fighting: None, last: None, warned: false };
        let mut runner = Runner::new(scenario, seed, vec![Box::new(meter)]);
        runner.play()?;
        runner.finish()?;
        samples.try_recv().map_err(|_| Error::new("the scenario had no fight"))
    }

    pub fn output(&self, team: usize) -> Output {
        let mut total = Output::default();
        self.outputs.iter().filter(|((of, _), _)| *of == team).for_each(|&(_, part)| total += part);
        total
    }
}

/// Exact sums, of a fight that is going on.
#[derive(Default)]
struct Sums {
    damage: Number,
    healing: Number,
    uses: u64,
}

struct Fighting {
    sides: Sides,
    sums: BTreeMap<(usize, Option<Origin>), Sums>,
}

struct Meter {
    out: Sender<Sample>,
    credits: Credits,
    fighting: Option<Fighting>,
    last: Option<Sample>,
    warned: bool,
}

impl Fighting {
    fn count(&mut self, event: &Event, credit: impl FnOnce() -> Option<Origin>) {
        let [team, by] = [event.entity(), event.other()].map(|it| self.sides.team_of(it?));
        match (*event.detail(), team, by) {
            (Detail::Damaged { amount, absorbed, .. }, _, Some(by)) if team != Some(by) => {
                self.sums.entry((by, credit())).or_default().damage += amount + absorbed;
            }
            (Detail::Healed { amount, .. }, Some(team), Some(by)) if team == by => {
                self.sums.entry((by, credit())).or_default().healing += amount;
            }
            (Detail::Executed { ability, .. }, Some(team), _) => {
                self.sums.entry((team, Some(Origin::Ability(ability)))).or_default().uses += 1;
            }
            _ => {}
        }
    }
}

fn source(rules: &Rules, origin: Option<Origin>) -> Source {
    match origin {
        Some(Origin::Ability(ability)) => Source::Ability(rules.name(ability).to_owned()),
        Some(Origin::Effect(effect)) => Source::Effect(rules.name(effect).to_owned()),
        _ => Source::Other,
    }
}

impl Observer for Meter {
    fn follows_progress(&self) -> bool {
        false
    }

    fn wants(&self) -> EventKinds {
        let counted = EventKind::Damaged | EventKind::Healed | EventKind::Warning;
        counted | EventKinds::from_iter(Credits::KINDS)
    }

    fn step_begun(&mut self, _: Scene<'_>, step: &Step) {
        // After these, handles and the numbers of events mean other things.
        if matches!(step.op, Op::Travel(_) | Op::Reload | Op::Rollback(_)) {
            self.credits = Credits::default();
        }
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        self.warned |= event.kind() == EventKind::Warning;
        self.credits.note(event);
        if let Some(fighting) = &mut self.fighting {
            fighting.count(event, || self.credits.of(scene.world.rules(), event));
        }
    }

    fn fight_begun(&mut self, _: Scene<'_>, _: &FightStep, sides: &Sides) {
        self.fighting = Some(Fighting { sides: sides.clone(), sums: BTreeMap::new() });
    }

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {
        let sums = self.fighting.take().into_iter().flat_map(|fighting| fighting.sums);
        let outputs = sums.map(|((team, origin), Sums { damage, healing, uses })| {
            let output = Output { damage: damage.to_f64(), healing: healing.to_f64(), uses };
            ((team, source(scene.world.rules(), origin)), output)
        });
        let (battle, outputs) = (battle.clone(), outputs.collect());
        self.last = Some(Sample { battle, outputs, failed_a_check: false, warned: false });
    }

    fn finish(&mut self, _: Scene<'_>, summary: &Summary) -> Result<(), Error> {
        let Some(last) = self.last.take() else { return Ok(()) };
        let sample = Sample { failed_a_check: summary.failed > 0, warned: self.warned, ..last };
        self.out.send(sample).map_err(Error::new)
    }
}
