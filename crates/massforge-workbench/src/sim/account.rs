//! Accounts for every loss and gain of a lethal attribute in one fight, and for each effect's time.
//!
//! A hit or a heal raises `attribute_changed` and then an event of its own. A change that no such
//! event claims was a write, such as an `add`. Regeneration raises nothing: it is the gap between
//! the value that one change left and the value that the next one found.

use massforge::{
    AttributeId, Detail, EffectId, Entity, Event, InstanceHandle, Number, Origin, RemovalReason,
    Time, World,
};
use rustc_hash::FxHashMap;

use super::credit::{Credits, Trail};

/// Only what thresholds did can come between a hit's change and its event.
const MOST_BETWEEN: usize = 64;

/// What a loss or a gain is put down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Credit {
    To(Origin),
    Regeneration,
    Other,
}

impl From<Option<Origin>> for Credit {
    fn from(origin: Option<Origin>) -> Self {
        origin.map_or(Self::Other, Self::To)
    }
}

/// Where a fighter's figures go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub team: usize,
    pub unit: usize,
}

/// One source's part in what a team did. Each loss and gain is in exactly one of these.
#[derive(Clone, Copy, Default)]
pub struct Output {
    pub uses: Number,
    /// What the team took from others, shields included.
    pub damage: Number,
    /// What its members gained, but for what enemies gave them.
    pub healing: Number,
    /// What its members lost, but for what enemies took.
    pub other_losses: Number,
    pub other_gains: Number,
}

/// The sums over the fighters of one name or template.
#[derive(Clone, Copy, Default)]
pub struct Unit {
    pub members: u32,
    pub survivors: u32,
    pub deaths: u32,
    /// In flicks, as are the other sums of time.
    pub times_of_death: i128,
    pub lived: i128,
    pub damage_dealt: Number,
    pub damage_taken: Number,
    pub healing_done: Number,
    pub healing_taken: Number,
}

/// One effect on one unit.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    pub time: i128,
    pub absorbed: Number,
}

struct Fighter {
    entity: Entity,
    place: Place,
    joined: Time,
    /// The time that it had lived in this fight by its latest death.
    lived: Time,
    alive_since: Option<Time>,
    died: Option<Time>,
    shields: Vec<Shield>,
}

impl Fighter {
    fn lived_by(&self, now: Time) -> Time {
        self.lived + self.alive_since.map_or(Time::ZERO, |since| now - since)
    }

    fn stop_living(&mut self, now: Time) {
        self.lived = self.lived_by(now);
        self.alive_since = None;
    }
}

struct Shield {
    effect: EffectId,
    instance: InstanceHandle,
    /// As last seen.
    left: Number,
    is_spent: bool,
}

/// The instances of one effect on one fighter.
#[derive(Default)]
struct Holding {
    instances: u32,
    /// How long the fighter had lived when it got the first.
    since: Time,
}

/// A change of a lethal attribute that no hit or heal has claimed yet.
struct Write {
    trail: Trail,
    attribute: AttributeId,
    amount: Number,
}

/// It serves the same fight of one run after another, and keeps its memory.
#[derive(Default)]
pub struct Account {
    lethal: Vec<AttributeId>,
    /// Whether each effect that has been seen has a shield.
    shielding: FxHashMap<EffectId, bool>,
    start: Time,
    fighters: Vec<Fighter>,
    /// The latest fighter of each entity index.
    latest: Vec<Option<(Entity, usize)>>,
    /// Those that are gone, and whose index a summon has now. Their effects may still act.
    displaced: FxHashMap<Entity, usize>,
    /// Each fighter's lethal attributes, as last seen.
    levels: Vec<Number>,
    holdings: FxHashMap<(usize, EffectId), Holding>,
    writes: Vec<Write>,
    pub units: Vec<Unit>,
    /// By team.
    pub outputs: FxHashMap<(usize, Credit), Output>,
    /// By unit.
    pub bearings: FxHashMap<(usize, EffectId), Bearing>,
}

impl Account {
    /// If it will not hear of changes, only hits and heals may make any.
    pub fn new(world: &World, hears_changes: bool) -> Self {
        let rules = world.rules();
        let lethal =
            rules.attributes().filter(|&it| hears_changes && rules.is_lethal(it)).collect();
        Self { lethal, ..Self::default() }
    }

    pub fn open(&mut self, start: Time) {
        self.start = start;
        self.fighters.clear();
        self.latest.clear();
        self.displaced.clear();
        self.levels.clear();
        self.holdings.clear();
        self.units.clear();
        self.outputs.clear();
        self.bearings.clear();
    }

    pub fn place(&self, entity: Option<Entity>) -> Option<Place> {
        self.number(entity).map(|number| self.fighters[number].place)
    }

    fn number(&self, entity: Option<Entity>) -> Option<usize> {
        let entity = entity?;
        match (*self.latest.get(entity.index() as usize)?)? {
            (latest, number) if latest == entity => Some(number),
            _ => self.displaced.get(&entity).copied(),
        }
    }

    /// Takes in one that was there when the fight began, with what it has.
    pub fn enrol(&mut self, world: &World, entity: Entity, place: Place) {
        let number = self.admit(world, entity, place);
        if !world.is_alive(entity) {
            self.fighters[number].alive_since = None;
        }
        for status in world.effects(entity) {
            self.hold(number, status.effect, world.time());
            if status.shield.is_some() {
                self.review_shield(world, number, status.effect, status.instance);
            }
        }
    }

    /// Takes in one that has just been spawned. The events of its effects are still to come.
    pub fn admit(&mut self, world: &World, entity: Entity, place: Place) -> usize {
        let (number, now) = (self.fighters.len(), world.time());
        let index = entity.index() as usize;
        self.latest.resize(self.latest.len().max(index + 1), None);
        self.displaced.extend(self.latest[index].replace((entity, number)));
        self.fighters.push(Fighter {
            entity,
            place,
            joined: now,
            lived: Time::ZERO,
            alive_since: Some(now),
            died: None,
            shields: Vec::new(),
        });
        let levels = self.lethal.iter().map(|&it| world.attribute(entity, it).unwrap_or_default());
        self.levels.extend(levels);
        self.units.resize(self.units.len().max(place.unit + 1), Unit::default());
        number
    }

    pub fn hear(&mut self, world: &World, credits: &Credits, event: &Event) {
        match *event.detail() {
            Detail::AttributeChanged { attribute, before, after, .. } => {
                let Some(column) = self.lethal.iter().position(|&it| it == attribute) else {
                    return;
                };
                let trail = Trail::of(event);
                if let Some(number) = self.number(trail.entity) {
                    self.regenerate(number, column, before, event.time());
                    self.levels[number * self.lethal.len() + column] = after;
                }
                self.writes.push(Write { trail, attribute, amount: after - before });
            }
            Detail::Damaged { amount, absorbed, .. } => {
                let trail = Trail::of(event);
                self.claim(world, &trail, -amount);
                self.book(&trail, credits.of(world.rules(), &trail).into(), -(amount + absorbed));
                if let Some(number) = self.number(trail.entity).filter(|_| absorbed > Number::ZERO)
                {
                    self.absorb(world, number, absorbed);
                }
            }
            Detail::Healed { amount, .. } => {
                let trail = Trail::of(event);
                self.claim(world, &trail, amount);
                self.book(&trail, credits.of(world.rules(), &trail).into(), amount);
            }
            Detail::Executed { ability, .. } => {
                if let Some(Place { team, .. }) = self.place(event.entity()) {
                    self.output(team, Credit::To(Origin::Ability(ability))).uses += Number::ONE;
                }
            }
            Detail::Activated { .. } | Detail::ChannelPulse { .. } => {}
            _ => {
                if let Some(number) = self.number(event.entity()) {
                    self.follow(world, number, event);
                }
            }
        }
    }

    /// Follows a fighter's life and effects.
    fn follow(&mut self, world: &World, number: usize, event: &Event) {
        let (fighter, now) = (&mut self.fighters[number], event.time());
        match *event.detail() {
            Detail::Died { .. } => {
                fighter.stop_living(now);
                fighter.died = Some(now);
            }
            Detail::Despawned { .. } => fighter.stop_living(now),
            Detail::Revived { .. } => (fighter.alive_since, fighter.died) = (Some(now), None),
            Detail::Applied { effect, instance, .. } => {
                self.hold(number, effect, now);
                self.review_shield(world, number, effect, instance);
            }
            Detail::Pulse { .. } if fighter.shields.is_empty() => {}
            Detail::Reapplied { effect, instance, .. } | Detail::Pulse { effect, instance, .. } => {
                self.review_shield(world, number, effect, instance);
            }
            Detail::Removed { effect, instance, reason: RemovalReason::ShieldSpent, .. } => {
                // The event of the hit that spent it is still to come.
                let left = fighter.shields.extract_if(.., |it| it.instance == instance).last();
                let left = left.map_or(Number::ZERO, |shield| shield.left);
                fighter.shields.push(Shield { effect, instance, left, is_spent: true });
                self.release(number, effect, now);
            }
            Detail::Removed { effect, instance, .. } | Detail::Expired { effect, instance, .. } => {
                fighter.shields.retain(|shield| shield.instance != instance);
                self.release(number, effect, now);
            }
            _ => {}
        }
    }

    /// Books the writes of the instant that has ended.
    pub fn end_instant(&mut self, world: &World, credits: &Credits) {
        while let Some(Write { trail, amount, .. }) = self.writes.pop() {
            self.book(&trail, credits.of(world.rules(), &trail).into(), amount);
        }
    }

    pub fn close(&mut self, world: &World) {
        let now = world.time();
        for number in 0..self.fighters.len() {
            for column in 0..self.lethal.len() {
                if let Some(level) =
                    world.attribute(self.fighters[number].entity, self.lethal[column])
                {
                    self.regenerate(number, column, level, now);
                }
            }
            let fighter = &self.fighters[number];
            let unit = &mut self.units[fighter.place.unit];
            unit.members += 1;
            unit.survivors += u32::from(fighter.alive_since.is_some());
            unit.lived += i128::from(fighter.lived_by(now).flicks());
            if let Some(died) = fighter.died {
                unit.deaths += 1;
                unit.times_of_death += i128::from((died - self.start).flicks());
            }
        }
        for (&(number, effect), holding) in self.holdings.iter().filter(|it| it.1.instances > 0) {
            let fighter = &self.fighters[number];
            self.bearings.entry((fighter.place.unit, effect)).or_default().time +=
                i128::from((fighter.lived_by(now) - holding.since).flicks());
        }
    }

    fn output(&mut self, team: usize, credit: Credit) -> &mut Output {
        self.outputs.entry((team, credit)).or_default()
    }

    /// A loss is negative.
    fn book(&mut self, trail: &Trail, credit: Credit, amount: Number) {
        let (to, by) = (self.place(trail.entity), self.place(trail.other));
        self.book_between(to, by, credit, amount);
    }

    fn book_between(
        &mut self,
        to: Option<Place>,
        by: Option<Place>,
        credit: Credit,
        amount: Number,
    ) {
        let enemy = by.filter(|by| to.is_none_or(|to| to.team != by.team));
        if amount < Number::ZERO {
            if let Some(to) = to {
                self.units[to.unit].damage_taken -= amount;
            }
            if let Some(enemy) = enemy {
                self.units[enemy.unit].damage_dealt -= amount;
                self.output(enemy.team, credit).damage -= amount;
            } else if let Some(to) = to {
                self.output(to.team, credit).other_losses -= amount;
            }
        } else if let Some(to) = to {
            self.units[to.unit].healing_taken += amount;
            if enemy.is_some() {
                self.output(to.team, credit).other_gains += amount;
            } else {
                self.units[by.unwrap_or(to).unit].healing_done += amount;
                self.output(to.team, credit).healing += amount;
            }
        }
    }

    fn regenerate(&mut self, number: usize, column: usize, level: Number, now: Time) {
        let gap = level - self.levels[number * self.lethal.len() + column];
        // A summon's level is read after all that happened in the call that made it.
        if gap != Number::ZERO && now != self.fighters[number].joined {
            let place = Some(self.fighters[number].place);
            self.book_between(place, place, Credit::Regeneration, gap);
        }
    }

    /// Takes a hit's or a heal's own change from among the writes.
    fn claim(&mut self, world: &World, trail: &Trail, amount: Number) {
        // Under a modifier, the value that changed is not the base that the amount is of.
        let is_modified = |write: &Write| {
            let read = |it| world.base(it, write.attribute) != world.attribute(it, write.attribute);
            (write.amount < Number::ZERO) == (amount < Number::ZERO)
                && trail.entity.is_some_and(read)
        };
        let is_its =
            |write: &Write| write.trail == *trail && (write.amount == amount || is_modified(write));
        if amount != Number::ZERO
            && let Some(back) = self.writes.iter().rev().take(MOST_BETWEEN).position(is_its)
        {
            self.writes.remove(self.writes.len() - 1 - back);
        }
    }

    fn hold(&mut self, number: usize, effect: EffectId, now: Time) {
        let holding = self.holdings.entry((number, effect)).or_default();
        if holding.instances == 0 {
            holding.since = self.fighters[number].lived_by(now);
        }
        holding.instances += 1;
    }

    fn release(&mut self, number: usize, effect: EffectId, now: Time) {
        let Some(holding) = self.holdings.get_mut(&(number, effect)) else { return };
        if holding.instances == 1 {
            let fighter = &self.fighters[number];
            self.bearings.entry((fighter.place.unit, effect)).or_default().time +=
                i128::from((fighter.lived_by(now) - holding.since).flicks());
        }
        holding.instances = holding.instances.saturating_sub(1);
    }

    /// Reads what an instance's shield has left, since something other than a hit may have changed it.
    fn review_shield(
        &mut self,
        world: &World,
        number: usize,
        effect: EffectId,
        instance: InstanceHandle,
    ) {
        if self.shielding.get(&effect) == Some(&false) {
            return;
        }
        let fighter = &mut self.fighters[number];
        let Some(status) = world.effects(fighter.entity).find(|it| it.instance == instance) else {
            return;
        };
        self.shielding.insert(effect, status.shield.is_some());
        fighter.shields.retain(|shield| shield.instance != instance);
        let shield = status.shield.map(|left| Shield { effect, instance, left, is_spent: false });
        fighter.shields.extend(shield);
    }

    /// Shares out what a hit says that shields took, among those that have less than they had.
    fn absorb(&mut self, world: &World, number: usize, mut absorbed: Number) {
        let fighter = &mut self.fighters[number];
        let mut credit = |effect, amount| {
            self.bearings.entry((fighter.place.unit, effect)).or_default().absorbed += amount;
        };
        fighter.shields.sort_by_key(|shield| !shield.is_spent);
        for shield in &mut fighter.shields {
            if absorbed == Number::ZERO {
                break;
            }
            let status = world.effects(fighter.entity).find(|it| it.instance == shield.instance);
            let left = status.and_then(|status| status.shield).unwrap_or_default();
            let taken = (shield.left - left).clamp(Number::ZERO, absorbed);
            shield.left -= taken;
            absorbed -= taken;
            credit(shield.effect, taken);
        }
        // The rest fell on a shield that was filled in the same call, and so was never seen full.
        let spent = fighter.shields.first().filter(|shield| shield.is_spent);
        if let Some(shield) = spent.or(fighter.shields.last()) {
            credit(shield.effect, absorbed);
        }
        fighter.shields.retain(|shield| !shield.is_spent);
    }
}
