//! A reference for the engine, written to be plainly right and never fast.
//!
//! It has no schedule and no cache. Every value is computed when it is read, every pass scans every
//! entity, and regeneration is paid out each time the clock moves.

mod abilities;
mod actions;
mod application;
mod attributes;
mod casts;
mod clocks;
mod damage;
mod formulas;
mod instances;
mod links;
mod passes;
mod payloads;
mod queries;
mod random;
mod regeneration;
mod settling;
mod timing;
mod together;
mod triggers;
mod verbs;

use std::collections::{BTreeMap, BTreeSet};

use massforge::{EventKind, Number, Time};

use self::abilities::Usage;
use self::instances::{Handle, Instance};
use self::passes::{Coordinator, Request};
use self::payloads::{Payload, PayloadId};
use self::random::Random;
use crate::case::{Call, Case, Id, Name, RuleSet, SEATS};
use crate::observed::{Answer, Observation, Place, Reason, Seen};

const MILLISECOND: Time = Time::from_millis(1);
const PULSES_PER_PASS: usize = 64;

/// Whether a dotted name is `parent` or under it.
fn is_under(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn any_under(names: &[Name], parents: &[Name]) -> bool {
    names.iter().any(|name| parents.iter().any(|parent| is_under(name, parent)))
}

/// The quotient, with ties away from zero.
fn rounded(dividend: i128, divisor: i128) -> i128 {
    let size = (dividend.abs() + divisor.abs() / 2) / divisor.abs();
    size * dividend.signum() * divisor.signum()
}

/// `value × numerator / denominator`, rounded once.
fn scaled(value: Number, numerator: i64, denominator: i64) -> Number {
    saturated(rounded(i128::from(value.millionths()) * i128::from(numerator), denominator.into()))
}

fn saturated(millionths: i128) -> Number {
    Number::from_millionths(millionths.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

#[derive(Clone, Default)]
struct Entity<'r> {
    place: Place,
    template: Name,
    source_id: Option<Name>,
    is_summoned: bool,
    /// Until that despawns.
    summoner: Option<Id>,
    dismissed: bool,
    /// The instance that a summon is linked to.
    parent: Option<Handle>,
    exists: bool,
    alive: bool,
    bases: BTreeMap<Name, Number>,
    /// Each maximum as bounds were last enforced.
    maxima: BTreeMap<Name, Number>,
    /// Within an operation of several actions: the widest that each attribute's bounds have been.
    widest: BTreeMap<Name, together::Bounds>,
    /// The thresholds that it is past.
    past: BTreeSet<settling::Key>,
    /// What its modifiers made of their sources' values when it was last settled.
    followed: Vec<Number>,
    clocks: BTreeMap<Name, Vec<clocks::Stretch>>,
    own_tags: BTreeMap<Name, u32>,
    /// Oldest first.
    instances: Vec<Instance<'r>>,
    grants: BTreeSet<Name>,
    timers: BTreeMap<Name, abilities::Timers>,
    groups: BTreeMap<Name, Time>,
    cast: Option<casts::Cast<'r>>,
    /// While a cast executes: how long it took.
    cast_took: Option<Time>,
    /// Flicks into each interval, or millionths × flicks that have not yet made a millionth.
    carried: BTreeMap<Name, i128>,
    /// Time that has passed, but has not been paid out because a crossing or a death comes first.
    behind: Time,
    /// While an action's advance of a clock is paid out: that clock.
    advanced: Option<Name>,
    /// Bases that a spawn asked for, to be clamped anew until its effects are on.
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
    ended: Vec<Instance<'r>>,
    /// The deaths under way, each with how often the entity had been revived before it.
    dying: Vec<(Id, u32)>,
    /// The instances and casts that an action has made due during their own step of a pass.
    woken: BTreeSet<u64>,
    /// Every payload that there has ever been, and those that have yet to land.
    payloads: Vec<Payload<'r>>,
    in_flight: BTreeSet<PayloadId>,
    /// While an operation of several actions is open: the entities that it has changed.
    unsettled: Option<BTreeSet<Id>>,
    free_places: Vec<Place>,
    seats: [Id; SEATS],
    now: Time,
    coordinator: Coordinator<'r>,
    random: Random,
    chain: actions::Chain,
    /// Numbers instances, uses and dooms.
    serial: u64,
    events: Vec<Seen>,
    /// The rules have done something whose result is not promised, so the model has no more to say.
    pub unspecified: bool,
    /// The rare things that the case has reached.
    pub coverage: BTreeSet<Name>,
}

impl<'r> Model<'r> {
    pub fn new(case: &'r Case) -> Self {
        Self {
            rules: &case.rules,
            entities: Vec::new(),
            ended: Vec::new(),
            dying: Vec::new(),
            woken: BTreeSet::new(),
            payloads: Vec::new(),
            in_flight: BTreeSet::new(),
            unsettled: None,
            free_places: Vec::new(),
            seats: [0; SEATS],
            now: Time::ZERO,
            coordinator: Coordinator::new(),
            random: Random::seeded(case.seed),
            chain: actions::Chain::default(),
            serial: 0,
            events: Vec::new(),
            unspecified: false,
            coverage: BTreeSet::new(),
        }
    }

    pub fn observe(&mut self, call: &'r Call) -> Observation {
        let answer = self.call(call);
        self.check_deaths();
        self.ended.clear();
        if self.entities.iter().any(|it| it.instances.len() > 16) {
            self.coverage.insert("heap");
        }
        Observation { answer, events: std::mem::take(&mut self.events), facts: self.facts() }
    }

    fn call(&mut self, call: &'r Call) -> Answer {
        let seats = self.seats;
        self.begin_cause();
        match *call {
            Call::Spawn { template, seat, source_id } => {
                let id = self.create(template);
                (self.seats[seat.0], self.entities[id].source_id) = (id, source_id);
                self.bring_to_life(id);
            }
            Call::Despawn(seat) => self.despawn(self.present(Some(seats[seat.0]))?),
            Call::RefreshAuras(seat) => self.refresh_auras(self.present(Some(seats[seat.0]))?),
            Call::Act { ref action, on, by, queued } => {
                let request = Request::Act(action, seats[on.0], by.map(|by| seats[by.0]));
                return self.submit(request, queued);
            }
            Call::Use { ability, by, on, queued } => {
                let usage = Usage::new(ability, seats[by.0], on.map(|on| seats[on.0]));
                return self.submit(Request::Use(usage), queued);
            }
            Call::Tick(delta) => self.tick(delta),
            Call::Advance(delta) => self.advance(delta),
            Call::Flush => self.flush(),
            Call::Upset(_) => unreachable!("only the simulator's cases have one"),
            Call::Pause(paused) => self.coordinator.paused = paused,
            Call::Hold(held) => self.coordinator.held = held,
            Call::Dilate(dilation) => self.coordinator.dilation = dilation,
        }
        Ok(None)
    }

    /// An entity as its template has it, which is not yet settled.
    fn create(&mut self, name: Name) -> Id {
        let (rules, template) = (self.rules, &self.rules.templates[name]);
        let start =
            |name| template.attributes.get(name).copied().or(rules.attributes[name].default);
        let place = match self.free_places.pop() {
            Some(last) => Place { serial: last.serial + 1, ..last },
            None => Place { index: self.in_order().len() as u32, serial: 1 },
        };
        self.entities.push(Entity {
            place,
            template: name,
            exists: true,
            alive: true,
            bases: rules.attributes.keys().map(|&it| (it, start(it).unwrap_or(0).into())).collect(),
            own_tags: template.tags.iter().map(|&tag| (tag, 1)).collect(),
            grants: template.abilities.iter().copied().collect(),
            ..Entity::default()
        });
        self.entities.len() - 1
    }

    /// Gives a new entity its bases and its template's effects, as one operation.
    fn bring_to_life(&mut self, id: Id) {
        self.raise(EventKind::Spawned, Some(id), self.entities[id].summoner, "");
        let entity = &mut self.entities[id];
        (entity.wanted, entity.spawning, entity.shelters) = (entity.bases.clone(), true, 1);
        self.equip(id, None);
        let entity = &mut self.entities[id];
        (entity.wanted, entity.spawning, entity.shelters) = (BTreeMap::new(), false, 0);
        self.keep_bounds(id);
    }

    fn despawn(&mut self, id: Id) {
        self.cancel(id, "caster_despawned", None);
        let handles = self.handles(id, |_| true);
        for &handle in &handles {
            let is_orphan =
                self.instance_mut(handle).parent.is_some_and(|it| self.instance(it).is_none());
            self.discard(handle, if is_orphan { "unlinked" } else { "despawned" });
        }
        self.entities.iter_mut().for_each(|it| _ = it.summoner.take_if(|summoner| *summoner == id));
        let Entity { place, clocks, .. } = std::mem::take(&mut self.entities[id]);
        self.entities[id] = Entity { place, clocks, ..Entity::default() };
        self.free_places.push(place);
        self.raise(EventKind::Despawned, Some(id), None, "");
        self.leave_clocks_of(id);
        let reactions = self.settle_followers(Vec::new(), None);
        self.react(reactions, None);
        self.cancel_casts_at(id, "target_despawned");
        handles.iter().for_each(|&handle| self.end_children(handle, None));
        self.end_dependants(id, None);
    }

    fn existing(&self, id: Option<Id>) -> Option<Id> {
        id.filter(|&id| self.entities[id].exists)
    }

    fn present(&self, id: Option<Id>) -> Result<Id, Reason> {
        self.existing(id).ok_or("stale")
    }

    fn living(&self, id: Option<Id>) -> Result<Id, Reason> {
        let id = self.present(id)?;
        if self.entities[id].alive { Ok(id) } else { Err("dead") }
    }

    /// The entities that exist, by index.
    fn in_order(&self) -> Vec<Id> {
        let mut ids: Vec<Id> =
            (0..self.entities.len()).filter(|&id| self.entities[id].exists).collect();
        ids.sort_by_key(|&id| self.entities[id].place.index);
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
        let [entity, other] = [entity, other].map(|id| id.map(|id| self.entities[id].place));
        self.events.push(Seen { time: self.now, kind, entity, other, detail: detail.to_string() });
    }

    /// Raises `refused` for a refusal, and passes the result on.
    fn report<T>(&mut self, result: Result<T, Reason>, entity: Option<Id>) -> Result<T, Reason> {
        result.inspect_err(|reason| self.raise(EventKind::Refused, entity, None, reason))
    }
}
