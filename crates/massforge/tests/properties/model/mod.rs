//! A reference for the engine, written to be plainly right and never fast.
//!
//! It has no schedule and no cache. Every value is computed when it is read, every pass scans every
//! entity, and regeneration is paid out each time the clock moves.

mod abilities;
mod actions;
mod attributes;
mod casts;
mod clock;
mod damage;
mod effects;
mod formulas;
mod queries;
mod regeneration;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use massforge::{EventKind, Number, Refusal, Time};

use crate::case::{Call, Id, Name, RuleSet, SEATS};
use crate::observed::{Answer, Observation, Seen};

const MILLISECOND: Time = Time::from_millis(1);
const PULSES_PER_PASS: usize = 64;

/// Whether a dotted name is `parent` or under it.
fn is_under(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn any_under(names: &[Name], parents: &[Name]) -> bool {
    names.iter().any(|name| parents.iter().any(|parent| is_under(name, parent)))
}

/// `value × numerator / denominator`, rounded once, ties away from zero.
fn scaled(value: Number, numerator: i64, denominator: i64) -> Number {
    let product = i128::from(value.millionths()) * i128::from(numerator);
    let divisor = i128::from(denominator);
    let size = (2 * product.abs() + divisor.abs()) / (2 * divisor.abs());
    saturated(size * product.signum() * divisor.signum())
}

fn saturated(millionths: i128) -> Number {
    Number::from_millionths(millionths.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

#[derive(Clone, Default)]
struct Entity<'r> {
    index: u32,
    template: Name,
    source_id: Option<Name>,
    exists: bool,
    alive: bool,
    bases: BTreeMap<Name, Number>,
    /// Each maximum as bounds were last enforced.
    maxima: BTreeMap<Name, Number>,
    /// The thresholds that it is past, by attribute and position.
    past: BTreeSet<(Name, usize)>,
    own_tags: BTreeMap<Name, u32>,
    /// Oldest first.
    instances: Vec<effects::Instance<'r>>,
    grants: BTreeSet<Name>,
    timers: BTreeMap<Name, abilities::Timers>,
    groups: BTreeMap<Name, Time>,
    cast: Option<casts::Cast<'r>>,
    /// Flicks into each interval, or millionths × flicks that have not yet made a millionth.
    carried: BTreeMap<Name, i128>,
    /// Time that has passed, but has not been paid out because a crossing or a death comes first.
    behind: Time,
    /// Bases that a spawn or a revival asked for, to be clamped anew until its effects are on.
    wanted: BTreeMap<Name, Number>,
    spawning: bool,
    /// Damage pipelines, spawns and revivals under way, for which its death waits.
    shelters: u32,
    /// While a lethal attribute is at its minimum: since which serial, and who brought it there.
    doom: Option<(u64, Option<Id>)>,
    revivals: u32,
}

#[derive(Clone)]
pub struct Model<'r> {
    rules: &'r RuleSet,
    /// Every entity that there has ever been.
    entities: Vec<Entity<'r>>,
    /// The instances that ended in this call, whose lists may still be running.
    ended: Vec<effects::Instance<'r>>,
    free_indices: Vec<u32>,
    seats: [Id; SEATS],
    now: Time,
    clock: clock::Clock<'r>,
    chain: actions::Chain,
    /// Numbers instances, uses and dooms.
    serial: u64,
    events: Vec<Seen>,
    /// The rules have done something whose result is not promised, so the model has no more to say.
    pub unspecified: bool,
}

impl<'r> Model<'r> {
    pub fn new(rules: &'r RuleSet) -> Self {
        Self {
            rules,
            entities: Vec::new(),
            ended: Vec::new(),
            free_indices: Vec::new(),
            seats: [0; SEATS],
            now: Time::ZERO,
            clock: clock::Clock::new(),
            chain: actions::Chain::default(),
            serial: 0,
            events: Vec::new(),
            unspecified: false,
        }
    }

    pub fn observe(&mut self, call: &'r Call) -> Observation {
        let answer = self.call(call);
        self.check_deaths();
        self.ended.clear();
        Observation { answer, events: std::mem::take(&mut self.events), facts: self.facts() }
    }

    fn call(&mut self, call: &'r Call) -> Answer {
        let seats = self.seats;
        self.begin_cause();
        match *call {
            Call::Spawn { template, seat, source_id } => {
                self.seats[seat.0] = self.spawn(template, source_id);
            }
            Call::Despawn(seat) => {
                self.existing(Some(seats[seat.0]))
                    .map(|id| self.despawn(id))
                    .ok_or(Refusal::Stale)?;
            }
            Call::Act { ref verb, on, by, queued } => {
                let request = clock::Request::Act(verb, seats[on.0], by.map(|by| seats[by.0]));
                return self.submit(request, queued);
            }
            Call::Use { ability, by, on, queued } => {
                let request = clock::Request::Use(ability, seats[by.0], on.map(|on| seats[on.0]));
                return self.submit(request, queued);
            }
            Call::Tick(delta) => self.tick(delta),
            Call::Advance(delta) => self.advance(delta),
            Call::Flush => self.flush(),
            Call::Pause(paused) => self.clock.paused = paused,
            Call::Hold(held) => self.clock.held = held,
            Call::Dilate(dilation) => self.clock.dilation = dilation,
        }
        Ok(None)
    }

    fn spawn(&mut self, name: Name, source_id: Option<Name>) -> Id {
        let (rules, id) = (self.rules, self.entities.len());
        let template = &rules.templates[name];
        let start =
            |name| template.attributes.get(name).copied().or(rules.attributes[name].default);
        let entity = Entity {
            index: self.free_indices.pop().unwrap_or_else(|| self.in_order().len() as u32),
            template: name,
            source_id,
            exists: true,
            alive: true,
            spawning: true,
            bases: rules.attributes.keys().map(|&it| (it, start(it).unwrap_or(0).into())).collect(),
            own_tags: template.tags.iter().map(|&tag| (tag, 1)).collect(),
            grants: template.abilities.iter().copied().collect(),
            ..Entity::default()
        };
        self.entities.push(entity);
        self.raise(EventKind::Spawned, Some(id), None, "");
        self.equip(id, self.entities[id].bases.clone(), None);
        self.entities[id].spawning = false;
        id
    }

    fn despawn(&mut self, id: Id) {
        self.retire_casts_of(id);
        for instance in std::mem::take(&mut self.entities[id].instances) {
            self.raise_removed(&instance, massforge::RemovalReason::Despawned);
        }
        self.entities[id] = Entity { index: self.entities[id].index, ..Entity::default() };
        self.free_indices.push(self.entities[id].index);
        self.raise(EventKind::Despawned, Some(id), None, "");
        self.cancel_casts_at(id, massforge::CancelReason::TargetDespawned);
    }

    fn existing(&self, id: Option<Id>) -> Option<Id> {
        id.filter(|&id| self.entities[id].exists)
    }

    fn living(&self, id: Option<Id>) -> Result<Id, Refusal> {
        let id = self.existing(id).ok_or(Refusal::Stale)?;
        if self.entities[id].alive { Ok(id) } else { Err(Refusal::Dead) }
    }

    /// The entities that exist, by index.
    fn in_order(&self) -> Vec<Id> {
        let mut ids: Vec<Id> =
            (0..self.entities.len()).filter(|&id| self.entities[id].exists).collect();
        ids.sort_by_key(|&id| self.entities[id].index);
        ids
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn raise(
        &mut self,
        kind: EventKind,
        entity: Option<Id>,
        other: Option<Id>,
        detail: impl ToString,
    ) {
        self.events.push(Seen { time: self.now, kind, entity, other, detail: detail.to_string() });
    }

    /// Raises `refused` for a refusal, and passes the result on.
    fn report<T>(&mut self, result: Result<T, Refusal>, entity: Option<Id>) -> Result<T, Refusal> {
        result.inspect_err(|reason| self.raise(EventKind::Refused, entity, None, reason))
    }
}
