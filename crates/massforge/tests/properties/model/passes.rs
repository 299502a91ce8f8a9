//! The queues, the pass and `advance`.

use std::collections::{BTreeMap, VecDeque};

use massforge::spec::OnDeath;
use massforge::{Number, Time};

use super::abilities::Usage;
use super::formulas::Frame;
use super::{Model, PULSES_PER_PASS};
use crate::case::{Action, Id, Verb};
use crate::observed::Answer;

#[derive(Clone, Copy)]
pub enum Request<'r> {
    Act(&'r Action, Id, Option<Id>),
    Use(Usage),
    Death(Id),
}

/// In the order of their turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    Attributes,
    Tags,
    InstantEffects,
    LastingEffects,
    Damage,
    Deaths,
    Abilities,
}

const QUEUES: [Queue; 7] = {
    use Queue::*;
    [Attributes, Tags, InstantEffects, LastingEffects, Damage, Deaths, Abilities]
};

#[derive(Clone, Default)]
pub struct Coordinator<'r> {
    pub paused: bool,
    pub held: bool,
    pub dilation: Number,
    /// Millionths of a flick.
    carried: i64,
    banked: Time,
    /// Pulses, expiries, crossings and requests in this call.
    steps: usize,
    queues: BTreeMap<Queue, VecDeque<Request<'r>>>,
}

impl Coordinator<'_> {
    pub fn new() -> Self {
        Self { dilation: Number::ONE, ..Self::default() }
    }

    pub fn pending_requests(&self) -> usize {
        self.queues.values().map(VecDeque::len).sum()
    }

    /// Banks a delta, and says whether the call may spend it.
    fn grant(&mut self, delta: Time) -> bool {
        if !self.paused {
            let total = self.carried + delta.flicks() * self.dilation.millionths();
            self.banked += Time::from_flicks(total / 1_000_000);
            self.carried = total % 1_000_000;
        }
        self.steps = 0;
        !self.paused && !self.held
    }
}

impl<'r> Model<'r> {
    fn queue_of(&self, request: Request) -> Queue {
        use Verb::*;
        let verb = match request {
            Request::Act(action, ..) => &action.verb,
            Request::Use(_) => return Queue::Abilities,
            Request::Death(_) => return Queue::Deaths,
        };
        match verb {
            Add { .. } | Set { .. } | Scale { .. } | Heal { .. } | Revive { .. } => {
                Queue::Attributes
            }
            AddTag { .. } | RemoveTag { .. } => Queue::Tags,
            Apply(it) if self.rules.effects[it.apply].duration.is_none() => Queue::InstantEffects,
            Apply(_)
            | RemoveItem { .. }
            | Remove { .. }
            | Refresh { .. }
            | Extend { .. }
            | Dispel { .. } => Queue::LastingEffects,
            Damage { .. } | Hit { .. } => Queue::Damage,
            _ => Queue::Abilities,
        }
    }

    fn queue(&mut self, queue: Queue) -> &mut VecDeque<Request<'r>> {
        self.coordinator.queues.entry(queue).or_default()
    }

    pub(super) fn request_death_handling(&mut self, id: Id) {
        self.queue(Queue::Deaths).push_back(Request::Death(id));
    }

    pub(super) fn dismiss(&mut self, id: Id) {
        if !std::mem::replace(&mut self.entities[id].dismissed, true) {
            self.request_death_handling(id);
        }
    }

    pub(super) fn submit(&mut self, request: Request<'r>, queued: bool) -> Answer {
        if !queued {
            return self.serve(request);
        }
        let queue = self.queue_of(request);
        if self.queue(queue).len() >= self.rules.limits.queue_capacity {
            let (Request::Act(_, id, _)
            | Request::Use(Usage { caster: id, .. })
            | Request::Death(id)) = request;
            return self.report(Err("queue_full"), Some(id));
        }
        self.queue(queue).push_back(request);
        Ok(None)
    }

    fn serve(&mut self, request: Request<'r>) -> Answer {
        match request {
            Request::Act(action, on, by) => {
                let answer = self.run(action, &mut Frame { source: by, ..Frame::of(on) });
                answer.map(|amount| amount.filter(|_| action.has_amount()))
            }
            Request::Use(usage) => {
                let result = self.use_ability(usage);
                self.report(result, Some(usage.caster)).map(|()| None)
            }
            Request::Death(id) => {
                if self.entities[id].dismissed
                    || self.living(Some(id)) == Err("dead")
                        && self.rules.templates[self.entities[id].template].on_death
                            == OnDeath::Despawn
                {
                    self.despawn(id);
                }
                Ok(None)
            }
        }
    }

    /// Runs one cause within a pass.
    pub(super) fn step(&mut self, cause: impl FnOnce(&mut Self)) {
        self.begin_cause();
        self.count_work();
        cause(self);
        self.check_deaths();
    }

    pub(super) fn count_work(&mut self) {
        self.coordinator.steps += 1;
        // Exactly where an `advance` runs out of budget is not promised.
        self.unspecified |= self.coordinator.steps > self.rules.limits.advance_budget / 2;
    }

    /// Gives a queue its turn, and says how many requests ran.
    fn take_turn(&mut self, queue: Queue, budget: usize) -> usize {
        let count = self.queue(queue).len().min(budget);
        for _ in 0..count {
            let request = self.queue(queue).pop_front().expect("it was counted");
            self.step(|model| _ = model.serve(request));
        }
        count
    }

    fn pass(&mut self, delta: Time) {
        let budget = self.rules.limits.queue_budget;
        let deaths = QUEUES.map(|queue| self.take_turn(queue, budget))[Queue::Deaths as usize];
        self.now += delta;
        let entities = self.in_order();
        for &id in &entities {
            self.entities[id].behind += delta;
            self.pay_out(id);
        }
        for &id in &entities {
            let mut crossings = 0;
            while self.has_drifted(id) && !self.unspecified {
                self.step(|model| model.settle(id, None));
                crossings += 1;
                // Nor is it promised how many crossings of one entity a pass handles.
                self.unspecified |= crossings == PULSES_PER_PASS;
            }
        }
        self.woken.clear();
        let due = |id| self.handles(id, |it| self.is_due(it));
        for handle in self.in_order().into_iter().flat_map(due).collect::<Vec<_>>() {
            self.run_instance(handle);
        }
        self.woken.clear();
        let casts: Vec<_> =
            self.in_order().into_iter().filter_map(|id| self.due_cast(id)).collect();
        casts.iter().for_each(|cast| self.run_cast(cast));
        self.land_payloads();
        self.take_turn(Queue::Deaths, budget - deaths);
    }

    pub(super) fn flush(&mut self) {
        self.coordinator.steps = 0;
        if !self.coordinator.held {
            self.pass(Time::ZERO);
        }
    }

    pub(super) fn tick(&mut self, delta: Time) {
        if self.coordinator.grant(delta) {
            let delta = std::mem::take(&mut self.coordinator.banked);
            self.pass(delta);
        }
    }

    fn next_deadline(&self) -> Option<Time> {
        let instances = self.instances().filter_map(|it| self.deadline(it));
        let casts = self.entities.iter().filter_map(|it| self.cast_deadline(it.cast.as_ref()?));
        instances.chain(casts).chain(self.next_arrival()).min()
    }

    pub(super) fn advance(&mut self, delta: Time) {
        if !self.coordinator.grant(delta) {
            return;
        }
        let end = self.now + std::mem::take(&mut self.coordinator.banked);
        while !self.unspecified {
            let next = self.next_deadline();
            if self.coordinator.pending_requests() > 0 || next.is_some_and(|next| next <= self.now)
            {
                self.pass(Time::ZERO);
            } else if self.now < end {
                let span = next.map_or(end, |next| next.min(end)) - self.now;
                let drifts =
                    self.in_order().into_iter().filter_map(|id| self.time_to_drift(id, span));
                let delta = drifts.min().unwrap_or(span);
                self.pass(delta);
            } else {
                return;
            }
        }
    }
}
