//! Round robins, of duels or of line-ups.
//!
//! A run is a round, in which every match is played once, or a fresh sample of them if they are many.
//! Rounds are independent, so whatever is read from one has the usual interval.

use std::sync::Arc;

use massforge::{Diagnostic, Document, EventKinds, KeyPath, NameError, Number, Rules, Time};
use oorandom::Rand64;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::batch::{Batch, Cast, Profile, Runs, Sheet, ratio};
use super::meter::Meter;
use super::statistics::Estimate;
use super::study::Grouping;
use super::topic::{Measure, Subject, Topic};
use super::totals::Totals;
use crate::error::Error;
use crate::runner::{Battle, Ending, Observer, Runner, Scene};
use crate::scenario::{Edition, Scenario};
use crate::text::{escape_controls, rounded};

const MAX_ENTRANTS: usize = 128;
/// The most matches of line-ups in a round.
const MOST_MATCHES: usize = 200;

/// Places among the entrants, in order.
type LineUp = Vec<usize>;
/// The scenarios of the matches that have been played.
pub type Stagings = FxHashMap<[LineUp; 2], Arc<Scenario>>;

struct Entrant {
    name: String,
    template: String,
    effects: Vec<String>,
}

impl Entrant {
    fn new(rules: &Rules, name: &str) -> Result<Self, NameError> {
        let separator = if rules.template(name).is_ok() { '\0' } else { '+' };
        let mut parts = name.split(separator).map(|part| part.trim().to_owned());
        let (template, effects): (_, Vec<_>) = (parts.next().unwrap_or_default(), parts.collect());
        rules.template(&template)?;
        effects.iter().try_for_each(|effect| rules.effect(effect).map(drop))?;
        Ok(Self { name: name.to_owned(), template, effects })
    }
}

pub struct Tournament {
    edition: Arc<Edition>,
    entrants: Vec<Entrant>,
    team_size: Option<usize>,
    /// All of them, unless a round is a sample.
    line_ups: Option<Vec<LineUp>>,
    limit: Time,
    pub seed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Duel(usize, usize),
    LineUp(usize),
    Entrant(usize),
}

#[derive(Default)]
struct Referee(Option<Ending>);

impl Observer for Referee {
    fn follows_progress(&self) -> bool {
        false
    }

    fn fight_ended(&mut self, _: Scene<'_>, battle: &Battle) {
        self.0 = Some(battle.ending);
    }
}

impl Tournament {
    pub fn new(
        edition: Arc<Edition>,
        names: &[String],
        team_size: Option<usize>,
        limit: Time,
        seed: u64,
    ) -> Result<Self, Error> {
        let (count, size) = (names.len(), team_size.unwrap_or(1));
        if !(2..=MAX_ENTRANTS).contains(&count) {
            return Err(Error::new(format_args!(
                "`--round-robin` needs 2 to {MAX_ENTRANTS} entrants"
            )));
        }
        if !(1..count).contains(&size) {
            let message =
                format!("`--team-size` must be 1 to {}, so that line-ups differ", count - 1);
            return Err(Error::new(message));
        }
        if let Some(twice) = (1..count).find(|&place| names[..place].contains(&names[place])) {
            return Err(Error::new(format_args!("`--round-robin` lists `{}` twice", names[twice])));
        }
        let rules = edition.rules.as_ref().expect("rules with no mistake are compiled");
        let entrants = names.iter().map(|name| Entrant::new(rules, name));
        let entrants = entrants
            .collect::<Result<_, _>>()
            .map_err(|error| Diagnostic::from_name_error(KeyPath::root(), &error))?;
        let is_played_whole =
            team_size.is_none() || pairs(choices(count, size)) <= MOST_MATCHES as f64;
        let line_ups = is_played_whole.then(|| combinations(count, size));
        Ok(Self { edition, entrants, team_size, line_ups, limit, seed })
    }

    pub fn play(
        &self,
        runs: Runs,
        describes: bool,
        stagings: &mut Stagings,
        on_run: &dyn Fn(),
    ) -> Result<Batch, Error> {
        let mut sheet = Sheet::new(runs);
        if describes {
            sheet.casts.push(self.cast(runs)?);
        }
        for seed in runs.seeds() {
            match self.team_size {
                None => self.duels(seed, &mut sheet, stagings)?,
                Some(size) => self.matches(seed, size, &mut sheet, stagings)?,
            }
            sheet.end_run();
            on_run();
        }
        Ok(sheet.finish())
    }

    fn duels(
        &self,
        seed: u64,
        sheet: &mut Sheet<Key>,
        stagings: &mut Stagings,
    ) -> Result<(), Error> {
        let mut wins = vec![0.0; self.entrants.len()];
        for sides in places(wins.len()) {
            let ending = self.fight(sides.map(|it| vec![it]), seed, stagings)?;
            for team in 0..2 {
                let (one, other, won) = (sides[team], sides[1 - team], ending == Ending::Won(team));
                wins[one] += f64::from(won);
                sheet.add(Key::Duel(one, other), won.into(), || self.duel_topic(one, other));
            }
        }
        for (place, &won) in wins.iter().enumerate() {
            let rate = ratio(won, wins.len() as f64 - 1.0).unwrap_or_default();
            sheet.add(Key::LineUp(place), rate, || self.line_up_topic(&[place]));
        }
        Ok(())
    }

    /// Against a line-up drawn at random, and with an undecided match as half a win, an entrant's
    /// teams win `advantage` more often than the others. That comes to the mean of its side's lead
    /// (1, 0 or -1) over the matches, divided by `4p(1 - p)`, where `p` is its share of the line-ups.
    fn matches(
        &self,
        seed: u64,
        size: usize,
        sheet: &mut Sheet<Key>,
        stagings: &mut Stagings,
    ) -> Result<(), Error> {
        let (mut dice, mut leads) = (Rand64::new(seed.into()), vec![0.0; self.entrants.len()]);
        let mut play = |sides: [LineUp; 2], seed| -> Result<f64, Error> {
            let lead = match self.fight(sides.clone(), seed, stagings)? {
                Ending::Won(0) => 1.0,
                Ending::Won(_) => -1.0,
                _ => 0.0,
            };
            sides[0].iter().for_each(|&entrant| leads[entrant] += lead);
            sides[1].iter().for_each(|&entrant| leads[entrant] -= lead);
            Ok(lead)
        };
        let matches = if let Some(all) = &self.line_ups {
            let mut sums = vec![0.0; all.len()];
            for [one, other] in places(all.len()) {
                let lead = play([all[one].clone(), all[other].clone()], dice.rand_u64())?;
                sums[one] += lead;
                sums[other] -= lead;
            }
            let count = all.len() as f64;
            for (place, sum) in sums.into_iter().enumerate() {
                let rate = ratio(count + sum, 2.0 * count).unwrap_or_default();
                sheet.add(Key::LineUp(place), rate, || self.line_up_topic(&all[place]));
            }
            // A line-up's match with itself is even, so it counts without being played.
            count * count / 2.0
        } else {
            for _ in 0..MOST_MATCHES {
                let sides = [(); 2].map(|()| draw(&mut dice, self.entrants.len(), size));
                play(sides, dice.rand_u64())?;
            }
            MOST_MATCHES as f64
        };
        let share = size as f64 / leads.len() as f64;
        for (place, lead) in leads.into_iter().enumerate() {
            let advantage = ratio(lead, matches * 4.0 * share * (1.0 - share));
            sheet.add(Key::Entrant(place), advantage.unwrap_or_default(), || {
                self.advantage_topic(place)
            });
        }
        Ok(())
    }

    fn fight(
        &self,
        sides: [LineUp; 2],
        seed: u64,
        stagings: &mut Stagings,
    ) -> Result<Ending, Error> {
        let scenario = match stagings.get(&sides) {
            Some(scenario) => Arc::clone(scenario),
            None => Arc::new(self.stage(&sides, self.limit)?),
        };
        let mut runner = Runner::new(&scenario, seed, vec![Box::new(Referee::default())]);
        runner.play().map_err(|error| {
            let [one, other] = sides.each_ref().map(|side| self.label(side));
            let causes: Vec<_> = error.diagnostics().iter().map(Diagnostic::message).collect();
            Error::new(format_args!("in the match of {one} against {other}: {}", causes.join("; ")))
        })?;
        let ending = runner.take_observer().and_then(|Referee(ending)| ending);
        drop(runner);
        if stagings.len() < MOST_MATCHES {
            stagings.insert(sides, scenario);
        }
        Ok(ending.expect("a match has a fight"))
    }

    fn stage(&self, sides: &[LineUp; 2], limit: Time) -> Result<Scenario, Error> {
        let quoted =
            |text: &str| escape_controls(&serde_json::Value::from(text).to_string()).to_string();
        let (mut steps, mut teams) = (String::new(), [String::new(), String::new()]);
        for (team, side) in sides.iter().enumerate() {
            for &place in side {
                let (entrant, name) = (&self.entrants[place], format!("'u{team}_{place}'"));
                steps += &format!("{{ spawn = {}, as = {name} }}, ", quoted(&entrant.template));
                for effect in &entrant.effects {
                    steps +=
                        &format!("{{ apply = {}, on = {name}, by = {name} }}, ", quoted(effect));
                }
                teams[team] += &format!("{name}, ");
            }
        }
        let ([red, blue], limit) = (teams, limit.as_secs_number().max(Number::from_millionths(1)));
        let fight = format!("{{ fight = {{ red = [{red}], blue = [{blue}] }}, limit = {limit} }}");
        let document = Document::from_toml(&format!("scenario.steps = [{steps}{fight}]"))?;
        Ok(Scenario::under(Arc::clone(&self.edition), document, &|_| {
            unreachable!("no step travels")
        })?)
    }

    /// Each entrant, as it begins a match.
    fn cast(&self, runs: Runs) -> Result<Cast, Error> {
        let scenario = self.stage(&[vec![0], (1..self.entrants.len()).collect()], Time::ZERO)?;
        let meter =
            Meter::new(Runs { count: 1, ..runs }, EventKinds::NONE, 1, Grouping::Name, true);
        let mut runner = Runner::new(&scenario, runs.first_seed, vec![Box::new(meter)]);
        runner.play()?;
        let mut meter: Meter = runner.take_observer().expect("the runner keeps its observers");
        meter.end_run(false);
        let profiles = meter.into_batch().casts.into_iter().flat_map(|cast| cast.units);
        let units = profiles.zip(&self.entrants).map(|(profile, Entrant { name, .. })| Profile {
            team: name.clone(),
            name: name.clone(),
            ..profile
        });
        Ok(Cast { fight: None, teams: Vec::new(), units: units.collect() })
    }

    fn label(&self, line_up: &[usize]) -> String {
        let names: Vec<_> = line_up.iter().map(|&it| self.entrants[it].name.as_str()).collect();
        names.join(", ")
    }

    fn line_up_topic(&self, line_up: &[usize]) -> Topic {
        Topic::whole(Measure::WinRate).of_team(&self.label(line_up))
    }

    fn duel_topic(&self, one: usize, other: usize) -> Topic {
        self.line_up_topic(&[one]).about(Subject::Against(self.label(&[other])))
    }

    fn advantage_topic(&self, entrant: usize) -> Topic {
        Topic::whole(Measure::Advantage).of_team(&self.label(&[entrant]))
    }

    /// Those that a precision is asked of.
    pub fn topics(&self) -> Vec<Topic> {
        let count = self.entrants.len();
        match self.team_size {
            Some(_) => (0..count).map(|entrant| self.advantage_topic(entrant)).collect(),
            None => places(count)
                .flat_map(|[one, other]| [self.duel_topic(one, other), self.duel_topic(other, one)])
                .collect(),
        }
    }

    pub fn standings(&self, totals: &Totals) -> RoundRobin {
        let (count, size) = (self.entrants.len(), self.team_size.unwrap_or(1));
        let ranked = self.line_ups.iter().flatten().filter_map(|line_up| {
            let members = line_up.iter().map(|&it| self.label(&[it])).collect();
            Some(Standing { members, win_rate: totals.estimate(&self.line_up_topic(line_up))? })
        });
        let mut ranking: Vec<_> = ranked.collect();
        ranking.sort_by(|one, other| other.win_rate.mean.total_cmp(&one.win_rate.mean));
        let share = size as f64 / count as f64;
        let effects = (0..count).filter_map(|entrant| {
            let effect = totals.estimate(&self.advantage_topic(entrant))?;
            let [with, without] =
                [1.0 - share, -share].map(|part| rounded(0.5 + effect.mean * part));
            Some(UnitEffect { name: self.label(&[entrant]), effect, with, without })
        });
        let mut effects: Vec<_> = effects.collect();
        effects.sort_by(|one, other| other.effect.mean.total_cmp(&one.effect.mean));
        let row =
            |one| (0..count).map(|other| totals.estimate(&self.duel_topic(one, other))).collect();
        RoundRobin {
            entrants: totals.casts.iter().flat_map(|cast| cast.units.clone()).collect(),
            team_size: self.team_size,
            matches: self.line_ups.as_ref().map_or(MOST_MATCHES, |all| places(all.len()).count()),
            is_sample: self.line_ups.is_none(),
            win_rates: (0..count).filter(|_| self.team_size.is_none()).map(row).collect(),
            ranking,
            effects,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct RoundRobin {
    pub entrants: Vec<Profile>,
    pub team_size: Option<usize>,
    /// In each round.
    pub matches: usize,
    pub is_sample: bool,
    /// How often the entrant of a row beat that of a column. Only duels have it.
    pub win_rates: Vec<Vec<Option<Estimate>>>,
    /// The best first. A sample has none.
    pub ranking: Vec<Standing>,
    /// The greatest first. Only line-ups have them.
    pub effects: Vec<UnitEffect>,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub members: Vec<String>,
    pub win_rate: Estimate,
}

/// The win rate of the teams that have a unit, less that of the others.
#[derive(Debug, Serialize)]
pub struct UnitEffect {
    pub name: String,
    pub effect: Estimate,
    pub with: f64,
    pub without: f64,
}

/// Each pair of places below `count`.
fn places(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count).flat_map(move |one| (one + 1..count).map(move |other| [one, other]))
}

fn choices(count: usize, size: usize) -> f64 {
    statrs::function::factorial::binomial(count as u64, size as u64)
}

fn pairs(count: f64) -> f64 {
    count * (count - 1.0) / 2.0
}

fn combinations(count: usize, size: usize) -> Vec<LineUp> {
    let Some(rest) = size.checked_sub(1) else { return vec![Vec::new()] };
    let ending_with =
        |last| combinations(last, rest).into_iter().map(move |it| [it, vec![last]].concat());
    (rest..count).flat_map(ending_with).collect()
}

/// Each line-up is as likely as any other.
fn draw(dice: &mut Rand64, count: usize, size: usize) -> LineUp {
    let mut line_up = Vec::with_capacity(size);
    for entrant in 0..count {
        if dice.rand_range(0..(count - entrant) as u64) < (size - line_up.len()) as u64 {
            line_up.push(entrant);
        }
    }
    line_up
}
