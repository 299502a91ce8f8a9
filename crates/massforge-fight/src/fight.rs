//! A fight, and the loop that interleaves its turns with the world's deadlines.

use massforge::{Entity, Event, EventKind, EventKinds, Number, Time, TimeError, World};

use crate::agenda::{Agenda, LANES};
use crate::dice::Dice;
use crate::line::Aim;
use crate::plan::Plans;
use crate::sides::FighterId;
use crate::targets::Field;
use crate::turn::{Minds, Turn};
use crate::{FightError, Rotations, Sides};

const LIFE: [EventKind; 4] =
    [EventKind::Died, EventKind::Revived, EventKind::Despawned, EventKind::Restored];
/// What may let a fighter act sooner than it expected.
const STIRRING: [EventKind; 3] =
    [EventKind::Completed, EventKind::Cancelled, EventKind::TagChanged];
const HEALTH: [EventKind; 3] = [EventKind::Damaged, EventKind::Healed, EventKind::AttributeChanged];

/// Teams that fight in one [`World`] until at most one has a living member.
///
/// It is no part of the world's state. To roll a fight back, clone it along with the checkpoint.
#[derive(Clone, Debug)]
pub struct Fight {
    field: Field,
    minds: Minds,
    agenda: Agenda,
    /// The kinds of event that it follows the world by.
    followed: EventKinds,
    /// How many of those the world had raised when the fight last knew of them all.
    known: u64,
    /// The events being handed over. It is kept for its capacity.
    events: Vec<Event>,
}

impl Fight {
    /// The most teams that one fight can have.
    pub const MAX_TEAMS: usize = LANES;

    /// Begins a fight at the world's present time. `seed` decides its random choices, and who is
    /// first of those that act together. Stale handles are left out.
    ///
    /// # Errors
    /// If there are too few teams or too many, an entity is listed twice, or the rotations do not suit
    /// the world's rules.
    pub fn new(
        world: &mut World,
        rotations: &Rotations,
        teams: &[impl AsRef<[Entity]>],
        seed: u64,
    ) -> Result<Self, FightError> {
        let (sides, plans) = (Sides::new(world, teams)?, Plans::compile(world, rotations)?);
        let mut dice = Dice::new(seed);
        let mut agenda = Agenda::new(&sides, world.time(), &mut dice);
        sides.fighters().for_each(|fighter| agenda.wake(fighter, world.time()));
        let needs_health = plans.ever_aim_at([Aim::WeakestAlly, Aim::WeakestEnemy]);
        let health = HEALTH.into_iter().filter(|_| needs_health);
        let followed = LIFE.into_iter().chain(STIRRING).chain(health).collect();
        Ok(Self {
            minds: Minds::new(world, &sides, plans, dice),
            field: Field::new(world, sides),
            agenda,
            followed,
            known: raised(world, followed),
            events: Vec::new(),
        })
    }

    /// Takes the place of [`World::advance`] while the fight lasts. It stops at the instant that the
    /// fight is over, and from then on passes no time.
    ///
    /// `delta` is game time, which dilation does not scale. The fight drains the world's events, and
    /// hands those of the kinds that the world records to `on_event`. The listener is left to the host.
    ///
    /// # Errors
    /// If the delta is negative or too long, the world is paused or held, or its budget runs out.
    pub fn advance(
        &mut self,
        world: &mut World,
        delta: Time,
        mut on_event: impl FnMut(Event),
    ) -> Result<(), FightError> {
        if delta < Time::ZERO {
            return Err(TimeError::Negative.into());
        }
        let end = world.time().flicks().checked_add(delta.flicks()).ok_or(TimeError::Overflow)?;
        let (recorded, dilation) = (world.recorded_events(), world.dilation());
        world.set_dilation(Number::ONE)?;
        world.record_events(recorded | self.followed);
        let result = self.run(world, Time::from_flicks(end), &mut |event| {
            if recorded.contains(event.kind()) {
                on_event(event);
            }
        });
        world.record_events(recorded);
        world.set_dilation(dilation)?;
        result
    }

    /// Whether at most one team has a living member.
    pub fn is_over(&self) -> bool {
        self.field.standing().nth(1).is_none()
    }

    /// The place, among the teams given to [`new`](Self::new), of the only one with a living member.
    pub fn winner(&self) -> Option<usize> {
        self.field.standing().next().filter(|_| self.is_over())
    }

    /// How many members of a team are alive.
    pub fn living(&self, team: usize) -> usize {
        self.field.teams.get(team).map_or(0, |team| team.living.len())
    }

    /// Who is on which team.
    pub fn sides(&self) -> &Sides {
        &self.field.sides
    }

    /// It stops at each of the world's deadlines, so that a fighter reacts at the instant of an event
    /// and the ends of frames are stops at which nothing happens.
    fn run(
        &mut self,
        world: &mut World,
        end: Time,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(), FightError> {
        let mut stops = 0..world.rules().limits().advance_budget;
        let mut next = world.time();
        loop {
            self.pass(world, next, on_event)?;
            while !self.is_over()
                && let Some(fighter) = self.agenda.take_due(world.time())
            {
                self.take_turns(world, fighter, on_event)?;
            }
            if self.is_over() || world.time() >= end {
                return Ok(());
            }
            stops.next().ok_or(FightError::OutOfBudget)?;
            let deadline = world.idle_for().map(|idle| world.time() + idle);
            next = deadline.into_iter().chain(self.agenda.soonest()).fold(end, Time::min);
        }
    }

    fn pass(
        &mut self,
        world: &mut World,
        until: Time,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(), FightError> {
        if world.is_paused() || world.is_held() {
            return Err(FightError::Stopped);
        }
        let progress = world.advance(until - world.time())?;
        self.follow(world, on_event);
        if progress.out_of_budget { Err(FightError::OutOfBudget) } else { Ok(()) }
    }

    /// Lets one fighter act for as long as it can at this instant.
    fn take_turns(
        &mut self,
        world: &mut World,
        fighter: FighterId,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(), FightError> {
        let until = loop {
            if let Turn::SleepsUntil(time) = self.minds.take_turn(world, &mut self.field, fighter) {
                break time;
            }
            self.follow(world, on_event);
            if self.is_over() {
                break Some(world.time());
            }
        };
        self.agenda.rest(fighter, until);
        match world.idle_for() {
            Some(Time::ZERO) => self.pass(world, world.time(), on_event),
            _ => Ok(()),
        }
    }

    /// Brings the fight up to date with the world.
    fn follow(&mut self, world: &mut World, on_event: &mut dyn FnMut(Event)) {
        let mut events = std::mem::take(&mut self.events);
        events.extend(world.drain_events());
        for event in events.drain(..) {
            if self.followed.contains(event.kind()) {
                self.known += 1;
                if let Some(fighter) = event.entity().and_then(|it| self.field.sides.fighter(it)) {
                    self.hear(world, fighter, event.kind());
                }
            }
            on_event(event);
        }
        self.events = events;
        // Some were lost to a full buffer, or raised by the host between two frames.
        let raised = raised(world, self.followed);
        if std::mem::replace(&mut self.known, raised) != raised {
            self.field.sides.fighters().for_each(|it| self.hear(world, it, EventKind::Restored));
        }
    }

    fn hear(&mut self, world: &World, fighter: FighterId, kind: EventKind) {
        if HEALTH.contains(&kind) {
            return self.field.touch(fighter);
        }
        if LIFE.contains(&kind) {
            self.field.review(world, fighter);
        }
        self.minds.stir(fighter, world.time());
        self.agenda.wake(fighter, world.time());
    }
}

fn raised(world: &World, kinds: EventKinds) -> u64 {
    kinds.iter().map(|kind| world.event_count(kind)).sum()
}
