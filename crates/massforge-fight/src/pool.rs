//! The members of one team that answer one query, kept in its order as they change.

use massforge::{Alarms, AttributeId, Entity, Number, Term, Time, World};

use crate::plan::{Order, Query, Ranking, Side};
use crate::roster::{ARMY, Alarm, Life, Seat, SeatId, Team, prefetch};

/// How many changes are fetched together.
const BLOCK: u64 = 32;

/// The lowest goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(Number, Number);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    pub(crate) key: Key,
    pub(crate) seat: SeatId,
}

/// A binary min-heap whose entries can be found, moved and removed by their seats.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranks {
    heap: Vec<Candidate>,
    /// By seat: the place in `heap`, or `ABSENT`.
    places: Vec<u32>,
}

const ABSENT: u32 = u32::MAX;

impl Ranks {
    /// The lowest is first, and the rest are in no order.
    pub(crate) fn as_slice(&self) -> &[Candidate] {
        &self.heap
    }

    fn place(&self, seat: SeatId) -> Option<usize> {
        self.places.get(seat.index()).filter(|&&place| place != ABSENT).map(|&place| place as usize)
    }

    /// Adds or moves a candidate. Returns whether it is new.
    pub(crate) fn set(&mut self, candidate: Candidate) -> bool {
        let former = self.place(candidate.seat);
        let place = former.unwrap_or_else(|| {
            self.places.resize(self.places.len().max(candidate.seat.index() + 1), ABSENT);
            self.heap.push(candidate);
            self.heap.len() - 1
        });
        self.sift(place, candidate);
        former.is_none()
    }

    pub(crate) fn remove(&mut self, seat: SeatId) {
        let Some(place) = self.place(seat) else { return };
        self.places[seat.index()] = ABSENT;
        if let Some(last) = self.heap.pop().filter(|last| last.seat != seat) {
            self.sift(place, last);
        }
    }

    /// Fills a hole with a candidate, moving the hole to where that belongs.
    fn sift(&mut self, mut hole: usize, candidate: Candidate) {
        while hole > 0 && candidate < self.heap[(hole - 1) / 2] {
            self.put(hole, self.heap[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        while let Some(left) = self.heap.get(2 * hole + 1) {
            let is_right = self.heap.get(2 * hole + 2).is_some_and(|right| right < left);
            let child = 2 * hole + 1 + usize::from(is_right);
            if candidate <= self.heap[child] {
                break;
            }
            self.put(hole, self.heap[child]);
            hole = child;
        }
        self.put(hole, candidate);
    }

    fn put(&mut self, place: usize, candidate: Candidate) {
        self.heap[place] = candidate;
        self.places[candidate.seat.index()] = place as u32;
    }
}

/// What a pool needs in order to judge a member.
pub(crate) struct Judge<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) query: &'a Query,
    /// For a pool that applies the query's paired terms too: any of the fighters that it is for.
    pub(crate) actor: Option<Entity>,
    pub(crate) team: &'a mut Team,
    /// The first lethal attribute.
    pub(crate) health: Option<AttributeId>,
    /// For the rechecks of members that time alone may let in.
    pub(crate) alarms: &'a mut Alarms,
}

/// Its members are a superset of those that pass the filter, and their keys are lower bounds, until
/// [`Pool::confirm`] has looked at one. Time alone can raise a key or close a filter, and a member
/// that is never chosen need not be asked again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    pub(crate) ranks: Ranks,
    /// How much of the team's log it has read. `None` before it is first filled.
    read_up_to: Option<u64>,
    /// The members whose keys may be falling, and so have to be read at each instant of a choice.
    falling: Ranks,
    falling_read_at: Time,
    /// How many times a member has come in.
    pub(crate) admissions: u64,
}

impl Pool {
    /// Judges the members that have changed.
    #[inline]
    pub(crate) fn catch_up(&mut self, judge: &mut Judge) {
        let end = judge.team.log.end();
        if self.read_up_to != Some(end) {
            self.read_log(judge, end);
        }
    }

    fn read_log(&mut self, judge: &mut Judge, end: u64) {
        let start = self.read_up_to.replace(end).filter(|&start| judge.team.log.reaches(start));
        let Some(start) = start else {
            return (0..judge.team.seats.len()).for_each(|at| self.review(judge, SeatId::at(at)));
        };
        for position in start..end {
            if (position - start).is_multiple_of(BLOCK) && judge.team.seats.len() >= ARMY {
                (position..end.min(position + BLOCK)).for_each(|it| self.prefetch(judge.team, it));
            }
            let (seat, aspects) = judge.team.log.at(position);
            if aspects.intersects(judge.query.aspects) {
                self.review(judge, seat);
            }
        }
    }

    /// Starts loading what the review of a log's entry will read.
    fn prefetch(&self, team: &Team, position: u64) {
        let seat = team.log.at(position).0;
        prefetch(team.seats.get(seat.index()));
        if let Some(place) = self.ranks.place(seat) {
            for near in [place / 2, place, 2 * place + 1] {
                prefetch(self.ranks.heap.get(near));
            }
        }
    }

    /// Makes every key a lower bound as of now.
    #[inline]
    pub(crate) fn read_falling(&mut self, judge: &mut Judge) {
        let now = judge.world.time();
        if std::mem::replace(&mut self.falling_read_at, now) != now {
            for seat in self.falling.as_slice().iter().map(|it| it.seat).collect::<Vec<_>>() {
                self.review(judge, seat);
            }
        }
    }

    /// Whether a candidate is still as the pool has it. If not, the pool is put right.
    pub(crate) fn confirm(&mut self, judge: &mut Judge, candidate: Candidate) -> bool {
        if !judge.passes(candidate.seat) {
            self.expel(candidate.seat);
            return false;
        }
        let seat = &judge.team.seats[candidate.seat.index()];
        let has_moved =
            judge.can_drift(seat.entity) && judge.key_at(seat, judge.world) != candidate.key;
        if has_moved {
            self.review(judge, candidate.seat);
        }
        !has_moved
    }

    fn expel(&mut self, id: SeatId) {
        self.ranks.remove(id);
        self.falling.remove(id);
    }

    fn review(&mut self, judge: &mut Judge, id: SeatId) {
        let life = if judge.query.side == Side::DeadAllies { Life::Dead } else { Life::Alive };
        let is_in = self.ranks.place(id).is_some();
        if judge.team.seats[id.index()].life != life || !(is_in || judge.passes(id)) {
            return self.expel(id);
        }
        let (key, may_fall) = judge.key(id);
        self.admissions += u64::from(self.ranks.set(Candidate { key, seat: id }));
        if may_fall {
            self.falling.set(Candidate { key: Key::default(), seat: id });
        } else {
            self.falling.remove(id);
        }
    }
}

fn terms(query: &Query, actor: Option<Entity>) -> impl Iterator<Item = &Term> {
    query.filter.iter().chain(if actor.is_some() { &query.paired[..] } else { &[] })
}

pub(crate) fn holds(world: &World, term: &Term, actor: Entity, target: Entity) -> bool {
    world.value(term, actor, target) != Number::ZERO
}

impl Ranking {
    pub(crate) fn key(&self, world: &World, actor: Entity, target: Entity) -> Key {
        let value = world.value(&self.term, actor, target);
        Key(if self.highest_first { -value } else { value }, Number::ZERO)
    }
}

impl Judge<'_> {
    /// If time alone may change the answer to yes, it sets the member's recheck.
    fn passes(&mut self, id: SeatId) -> bool {
        let (seat, query) = (&self.team.seats[id.index()], self.query);
        let (actor, key) = (self.actor.unwrap_or(seat.entity), Alarm::Recheck(seat.fighter).key());
        let failed =
            terms(query, self.actor).find(|term| !holds(self.world, term, actor, seat.entity));
        if let Some(term) = failed.filter(|term| term.reads().time)
            && let Some(turn) = self.world.next_turn(term, actor, seat.entity, self.alarms.get(key))
        {
            self.alarms.ring_by(key, turn, self.world.time());
        }
        failed.is_none()
    }

    fn can_drift(&self, entity: Entity) -> bool {
        match &self.query.order {
            Order::Weakest => self.health.is_some_and(|it| self.world.can_regenerate(entity, it)),
            Order::Ranked(ranking) => ranking.term.reads().time,
            Order::Random | Order::Listed | Order::Scored(_) => false,
        }
    }

    /// The member's key, and whether time alone may lower it.
    fn key(&mut self, id: SeatId) -> (Key, bool) {
        let seat = self.team.seats[id.index()];
        let key = self.key_at(&seat, self.world);
        if matches!(self.query.order, Order::Weakest) && key.1 > seat.most_health {
            self.team.seats[id.index()].most_health = key.1;
        }
        if !self.can_drift(seat.entity) {
            return (key, false);
        }
        let (order, health) = (&self.query.order, self.health);
        let may_turn = matches!(order, Order::Ranked(ranking) if !ranking.term.is_monotonic());
        (
            key,
            may_turn || self.world.foresee(None, |world| key_of(world, order, health, &seat)) < key,
        )
    }

    fn key_at(&self, seat: &Seat, world: &World) -> Key {
        key_of(world, &self.query.order, self.health, seat)
    }
}

fn key_of(world: &World, order: &Order, health: Option<AttributeId>, seat: &Seat) -> Key {
    match order {
        Order::Weakest => health.and_then(|it| health_key(world, it, seat)).unwrap_or_default(),
        Order::Ranked(ranking) => ranking.key(world, seat.entity, seat.entity),
        Order::Random | Order::Listed | Order::Scored(_) => Key::default(),
    }
}

/// The share of its health that a member has, and then the amount.
fn health_key(world: &World, health: AttributeId, seat: &Seat) -> Option<Key> {
    let (min, max) = world.bounds(seat.entity, health)?.into_inner();
    let amount = world.attribute(seat.entity, health)? - min;
    let full = if max == Number::MAX { seat.most_health.max(amount) } else { max - min };
    Some(Key(amount / full, amount))
}
