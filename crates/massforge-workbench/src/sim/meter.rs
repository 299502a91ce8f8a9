//! Watches a play, and writes what it yields into a row of a batch.

use massforge::{
    Detail, Entity, Event, EventKind, EventKinds, Number, Origin, Refusal, Rules, Time, World,
};
use massforge_fight::Sides;
use rustc_hash::FxHashMap;

use super::account::{Account, Credit, Place, Unit};
use super::batch::{Batch, Cast, Profile, Runs, Sheet, ratio};
use super::credit::Credits;
use super::study::Grouping;
use super::topic::{Measure, Source, Subject, Topic};
use crate::runner::{Battle, Ending, Observer, Scene};
use crate::scenario::{FightStep, Op, Step};

/// How many fights before the last one get figures.
pub const MOST_EARLIER_FIGHTS: u64 = 32;

/// A topic, by places and IDs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Formula(usize),
    Flaw(usize),
    Refused(Option<Origin>, Refusal),
    Accepted(Origin),
    /// The `measure` is a place in the list that the owner has.
    Fight {
        fight: usize,
        owner: Owner,
        measure: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Fight,
    Team(usize),
    Unit(usize),
    Effect(usize, Origin),
    Source(usize, Credit),
}

/// One of the scenario's fights, through all the runs.
struct Arena {
    /// As in a [`Topic`].
    number: Option<u64>,
    teams: Vec<String>,
    /// Each unit's team and name.
    units: Vec<(usize, String)>,
    /// For each team, from a name to its place in `units`.
    places: Vec<FxHashMap<String, usize>>,
    account: Account,
}

impl Arena {
    fn place(&mut self, team: usize, name: &str) -> Place {
        let unit = self.places[team].get(name).copied().unwrap_or_else(|| {
            self.places[team].insert(name.to_owned(), self.units.len());
            self.units.push((team, name.to_owned()));
            self.units.len() - 1
        });
        Place { team, unit }
    }

    fn topic(&self, rules: &Rules, owner: Owner, measure: &Measure) -> Topic {
        let topic = Topic::whole(measure.clone()).in_fight(self.number);
        let name = |unit: usize| self.units[unit].1.clone();
        let (team, subject) = match owner {
            Owner::Fight => return topic,
            Owner::Team(team) => (team, Subject::Whole),
            Owner::Unit(unit) => (self.units[unit].0, Subject::Unit(name(unit))),
            Owner::Effect(unit, effect) => {
                let effect = source(rules, Credit::To(effect)).name().to_owned();
                (self.units[unit].0, Subject::Effect { unit: name(unit), effect })
            }
            Owner::Source(team, credit) => (team, Subject::Source(source(rules, credit))),
        };
        topic.of_team(&self.teams[team]).about(subject)
    }
}

/// It serves all the runs of a task.
pub struct Meter {
    sheet: Sheet<Key>,
    kinds: EventKinds,
    grouping: Grouping,
    /// How many fights a play has.
    fights: u64,
    /// Whether this run's casts are wanted.
    describes: bool,
    arenas: Vec<Arena>,
    credits: Credits,
    instant: Time,
    fights_begun: u64,
    /// The place of the arena whose fight is going on.
    fighting: Option<usize>,
    /// Whether the step's `outcome` says what it should answer, so that a refusal is no news.
    is_checked: bool,
    has_travelled: bool,
    warned: bool,
    /// The `credits` and `warned` that each run begins with.
    opening: (Credits, bool),
}

impl Meter {
    pub fn new(
        runs: Runs,
        kinds: EventKinds,
        fights: u64,
        grouping: Grouping,
        describes: bool,
    ) -> Self {
        Self {
            sheet: Sheet::new(runs),
            kinds,
            grouping,
            fights,
            describes,
            arenas: Vec::new(),
            credits: Credits::default(),
            instant: Time::ZERO,
            fights_begun: 0,
            fighting: None,
            is_checked: false,
            has_travelled: false,
            warned: false,
            opening: Default::default(),
        }
    }

    /// What it has seen so far is the beginning of every run.
    pub fn end_opening(&mut self) {
        self.sheet.repeat_first_run();
        self.opening = (self.credits.clone(), self.warned);
    }

    pub fn add_formula(&mut self, place: usize, name: &str, value: Number) {
        self.sheet.add(Key::Formula(place), value, || Topic::formula(name));
    }

    pub fn end_run(&mut self, failed_a_check: bool) {
        for (place, happened) in [failed_a_check, self.warned].into_iter().enumerate() {
            let topic = || Topic::whole(Measure::FLAWS[place].clone());
            self.sheet.add(Key::Flaw(place), happened.into(), topic);
        }
        self.sheet.end_run();
        if std::mem::take(&mut self.has_travelled) {
            self.sheet.forget_keys();
        }
        self.credits.return_to(&self.opening.0);
        (self.fights_begun, self.describes, self.warned) = (0, false, self.opening.1);
    }

    pub fn into_batch(self) -> Batch {
        self.sheet.finish()
    }

    fn count_attempt(&mut self, rules: &Rules, event: &Event) {
        match *event.detail() {
            Detail::Refused { reason, .. } => {
                self.sheet.add(Key::Refused(event.origin(), reason), Number::ONE, || {
                    let source = source(rules, event.origin().into());
                    let subject = Subject::Refusal { source, reason: reason.name().to_owned() };
                    Topic::whole(Measure::Refused).about(subject)
                });
            }
            Detail::Applied { effect, .. } | Detail::Reapplied { effect, .. } => {
                let effect = Origin::Effect(effect);
                self.sheet.add(Key::Accepted(effect), Number::ONE, || {
                    let subject = Subject::Source(source(rules, Credit::To(effect)));
                    Topic::whole(Measure::Accepted).about(subject)
                });
            }
            _ => {}
        }
    }
}

impl Observer for Meter {
    fn names_entities(&self) -> bool {
        false
    }

    fn follows_progress(&self) -> bool {
        false
    }

    fn wants(&self) -> EventKinds {
        self.kinds
    }

    fn step_begun(&mut self, _: Scene<'_>, step: &Step) {
        self.is_checked = step.outcome.is_some();
        // After these, handles, IDs and the numbers of events may mean other things.
        if matches!(step.op, Op::Travel(_) | Op::Reload | Op::Patch(_) | Op::Rollback(_)) {
            self.credits.clear();
            self.sheet.forget_keys();
            self.has_travelled = true;
        }
    }

    fn event(&mut self, scene: Scene<'_>, event: &Event) {
        let world = scene.world;
        let mut arena = self.fighting.map(|place| &mut self.arenas[place]);
        if std::mem::replace(&mut self.instant, event.time()) != event.time() {
            if let Some(arena) = &mut arena {
                arena.account.end_instant(world, &self.credits);
            }
            self.credits.end_instant();
        }
        self.credits.note(event);
        match (arena, event.kind()) {
            (Some(arena), EventKind::Spawned) => {
                if let (Some(summon), &Detail::Spawned { template, .. }) =
                    (event.entity(), event.detail())
                    && let Some(summoner) = arena.account.place(event.other())
                {
                    let place = arena.place(summoner.team, world.rules().name(template));
                    arena.account.admit(world, summon, place);
                }
            }
            (Some(arena), _) => arena.account.hear(world, &self.credits, event),
            (None, _) => {}
        }
        match event.kind() {
            EventKind::Warning => self.warned = true,
            EventKind::Refused | EventKind::Applied | EventKind::Reapplied if !self.is_checked => {
                self.count_attempt(world.rules(), event);
            }
            _ => {}
        }
    }

    fn fight_begun(&mut self, scene: Scene<'_>, step: &FightStep, sides: &Sides) {
        self.fights_begun += 1;
        let number = Some(self.fights_begun).filter(|&number| number != self.fights);
        if number.is_some_and(|number| number > MOST_EARLIER_FIGHTS) {
            return;
        }
        let (world, place) =
            (scene.world, (self.fights_begun - 1).min(MOST_EARLIER_FIGHTS) as usize);
        if place == self.arenas.len() {
            self.arenas.push(Arena {
                number,
                teams: step.teams.iter().map(|team| team.name.clone()).collect(),
                units: Vec::new(),
                places: vec![FxHashMap::default(); step.teams.len()],
                account: Account::new(world, self.kinds.contains(EventKind::AttributeChanged)),
            });
        }
        let arena = &mut self.arenas[place];
        arena.account.open(world.time());
        let names = step.teams.iter().flat_map(|team| &team.members).map(|(_, name)| name.as_str());
        let listed = names.flat_map(|name| {
            let shown = (self.grouping == Grouping::Name).then_some(name);
            scene.roster.members(name).iter().map(move |&entity| (entity, shown))
        });
        let summons = world.entities().map(|entity| (entity, None));
        let (mut profiles, mut standing) = (Vec::<Profile>::new(), [None; 2]);
        for (entity, name) in listed.chain(summons) {
            let is_new = |_: &usize| arena.account.place(Some(entity)).is_none();
            let Some(team) = sides.team_of(entity).filter(is_new) else { continue };
            let name = name.unwrap_or_else(|| template_of(world, entity));
            let place = arena.place(team, name);
            arena.account.enrol(world, entity, place);
            if world.is_alive(entity) {
                standing[usize::from(standing[0].is_some_and(|first| first != team))] = Some(team);
            }
            if self.describes {
                if place.unit == profiles.len() {
                    profiles.push(profile(world, entity, &arena.teams[team], name));
                }
                profiles[place.unit].count += 1;
            }
        }
        if self.describes {
            self.sheet.casts.push(Cast {
                fight: number,
                teams: arena.teams.clone(),
                units: profiles,
            });
        }
        // With fewer than two teams alive there is no fight, and the run counts in none of its figures.
        self.fighting = standing[1].map(|_| place);
    }

    fn fight_ended(&mut self, scene: Scene<'_>, battle: &Battle) {
        let Some(fight) = self.fighting.take() else { return };
        let arena = &mut self.arenas[fight];
        arena.account.end_instant(scene.world, &self.credits);
        arena.account.close(scene.world);
        let mut entry = Entry { sheet: &mut self.sheet, rules: scene.world.rules(), arena, fight };
        entry.teams(battle);
        entry.units();
        entry.sources();
    }
}

/// Writes down one fight of one run.
struct Entry<'a> {
    sheet: &'a mut Sheet<Key>,
    rules: &'a Rules,
    arena: &'a Arena,
    fight: usize,
}

impl Entry<'_> {
    fn write<const N: usize>(
        &mut self,
        owner: Owner,
        measures: &[Measure; N],
        values: [Option<Number>; N],
    ) {
        for (measure, value) in values.into_iter().enumerate() {
            if let Some(value) = value {
                let topic = || self.arena.topic(self.rules, owner, &measures[measure]);
                self.sheet.add(Key::Fight { fight: self.fight, owner, measure }, value, topic);
            }
        }
    }

    fn teams(&mut self, battle: &Battle) {
        let length = seconds(battle.length.flicks().into(), 1).unwrap_or_default();
        let ended = |ending| Some((battle.ending == ending).into());
        let values = [Some(length), ended(Ending::Timeout), ended(Ending::Draw)];
        self.write(Owner::Fight, &Measure::OF_FIGHT, values);
        let mut sums = vec![[Number::ZERO; 2]; battle.teams.len()];
        for (&(team, _), output) in &self.arena.account.outputs {
            sums[team] = [sums[team][0] + output.damage, sums[team][1] + output.healing];
        }
        for (team, (sums, survivors)) in sums.into_iter().zip(&battle.teams).enumerate() {
            let [damage, healing] = sums.map(|sum| ratio(sum.to_f64(), length.to_f64()));
            let time_to_kill = (battle.ending == Ending::Won(team)).then_some(length);
            let living = Some(Number::from_int(survivors.living as i64));
            let values = [ended(Ending::Won(team)), time_to_kill, damage, healing, living];
            self.write(Owner::Team(team), &Measure::OF_TEAM, values);
        }
    }

    fn units(&mut self) {
        let account = &self.arena.account;
        for (place, unit) in account.units.iter().enumerate() {
            let Unit { members, survivors, deaths, times_of_death, .. } = *unit;
            let values = [
                tally(members.into()),
                tally(unit.damage_dealt),
                tally(unit.damage_taken),
                tally(unit.healing_done),
                tally(unit.healing_taken),
                ratio(survivors.into(), members.into()),
                seconds(times_of_death, deaths),
            ];
            self.write(Owner::Unit(place), &Measure::OF_UNIT, values);
        }
        for (&(unit, effect), bearing) in &account.bearings {
            let uptime = ratio(bearing.time as f64, account.units[unit].lived as f64);
            let owner = Owner::Effect(unit, Origin::Effect(effect));
            self.write(owner, &Measure::OF_EFFECT, [uptime, tally(bearing.absorbed)]);
        }
    }

    fn sources(&mut self) {
        for (&(team, credit), it) in &self.arena.account.outputs {
            let values = [it.uses, it.damage, it.healing, it.other_losses, it.other_gains];
            self.write(Owner::Source(team, credit), &Measure::OF_SOURCE, values.map(tally));
        }
    }
}

fn tally(amount: Number) -> Option<Number> {
    (amount != Number::ZERO).then_some(amount)
}

/// The mean of some times. It is to the millisecond, so that the fighters' order within an instant is
/// not taken for a difference.
fn seconds(flicks: i128, count: u32) -> Option<Number> {
    let per_millisecond = i128::from(Time::from_millis(1).flicks()) * i128::from(count);
    let milliseconds = (flicks + per_millisecond / 2).checked_div(per_millisecond)?;
    Some(Number::from_millionths((milliseconds as i64).saturating_mul(1000)))
}

fn source(rules: &Rules, credit: Credit) -> Source {
    match credit {
        Credit::To(Origin::Ability(ability)) => Source::Ability(rules.name(ability).to_owned()),
        Credit::To(Origin::Effect(effect)) => Source::Effect(rules.name(effect).to_owned()),
        Credit::Regeneration => Source::Regeneration,
        _ => Source::Other,
    }
}

fn template_of(world: &World, entity: Entity) -> &str {
    world.template(entity).map_or("", |template| world.rules().name(template))
}

fn profile(world: &World, entity: Entity, team: &str, name: &str) -> Profile {
    let rules = world.rules();
    let attributes = rules.attributes().filter_map(|attribute| {
        let value = tally(world.attribute(entity, attribute)?)?;
        Some((rules.name(attribute).to_owned(), value.to_f64()))
    });
    let effects: indexmap::IndexSet<_> = world.effects(entity).map(|it| it.effect).collect();
    Profile {
        team: team.to_owned(),
        name: name.to_owned(),
        template: template_of(world, entity).to_owned(),
        count: 0,
        attributes: attributes.collect(),
        abilities: world.abilities(entity).map(|it| rules.name(it).to_owned()).collect(),
        effects: effects.into_iter().map(|it| rules.name(it).to_owned()).collect(),
    }
}
