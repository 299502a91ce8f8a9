//! One fighter's look at its rotation: it uses a line, or works out what to sleep until.

use std::ops::ControlFlow::{self, Break, Continue};

use massforge::{Aspects, Attempt, Entity, Lockout, Refusal, TemplateId, Term, Time, World};
use smallvec::SmallVec;

use crate::plan::{Aim, Line, Plans, QueryId};
use crate::pool::holds;
use crate::roster::{Alarm, FighterId, prefetch};
use crate::targeting::{Dice, Field, Search, Waiter};

/// The pace of a line that nothing else paces, and of retries where no change would tell.
const RETRY: Time = Time::from_millis(100);
/// The least time between two uses of a line, even if its cooldown is reset.
const LEAST_GAP: Time = Time::from_millis(1);
/// In a larger fight, a line that depends on both the fighter and a candidate is retried, since
/// waking it for every change would cost a scan of a team each time.
const SKIRMISH: usize = 64;
/// How many lines of a long rotation are skipped together while they are all on cooldown.
const BLOCK: usize = 32;

/// What a fighter remembers of one line.
#[derive(Clone, Copy, Debug, Default)]
struct Memory {
    /// Its ability's cooldown, groups and charges allow no use before this.
    ready_at: Time,
    /// It has just been used, or has missed its chance, and is not tried before this.
    rests_until: Time,
    /// If it could be used at the last look, when the fighter reacts to that. Else zero.
    reacts_at: Time,
    is_queued: bool,
}

/// What a fighter remembers between its turns.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Mind {
    lines: SmallVec<[Memory; 2]>,
    /// Its `enemy`, and the other that it last turned to when that would not do.
    foes: [Option<Entity>; 2],
    extras: Option<Box<Extras>>,
    template: Option<TemplateId>,
    pub(crate) joined_at: Time,
}

/// What few fighters have to remember.
#[derive(Clone, Debug, Default)]
struct Extras {
    /// For each block of a long rotation, a time before which none of its lines can be used.
    blocks: Vec<Time>,
    /// The lines whose rests after a miss follow the fighter's clocks.
    misses: Vec<(usize, Lockout)>,
}

const _: () = assert!(size_of::<Mind>() <= 128);

impl Mind {
    pub(crate) fn new(world: &World, plans: &Plans, entity: Entity) -> Self {
        let template = world.template(entity);
        let lines = template.and_then(|it| plans.of(it)).map_or(0, |plan| plan.lines.len());
        let extras = (lines > BLOCK).then(|| {
            Box::new(Extras { blocks: vec![Time::ZERO; lines.div_ceil(BLOCK)], misses: Vec::new() })
        });
        let lines = SmallVec::from_elem(Memory::default(), lines);
        Self { template, joined_at: world.time(), foes: [None; 2], lines, extras }
    }

    /// Whom its next turn is likely to read.
    pub(crate) fn foes(&self) -> [Option<Entity>; 2] {
        self.foes
    }

    /// Starts loading both of its cache lines.
    pub(crate) fn prefetch(&self) {
        prefetch(Some(self));
        prefetch(Some(&self.foes));
    }

    /// Keeps it from acting at this instant.
    pub(crate) fn hesitate(&mut self, now: Time) {
        self.lines.iter_mut().for_each(|memory| memory.rests_until = now + LEAST_GAP);
    }

    /// Its cooldowns may end sooner than it thought.
    pub(crate) fn forget_deadlines(&mut self, world: &World) {
        self.lines.iter_mut().for_each(|memory| memory.ready_at = Time::ZERO);
        let Some(Extras { blocks, misses }) = self.extras.as_deref_mut() else { return };
        blocks.fill(Time::ZERO);
        for (line, lockout) in misses {
            self.lines[*line].rests_until = world.time() + world.lockout_left(lockout);
        }
    }

    /// Rests a line that has missed its roll, and returns until when.
    fn miss(&mut self, world: &World, line: usize, lockout: Lockout) -> Time {
        let left = world.lockout_left(&lockout);
        self.rest(line, world.time() + if left > Time::ZERO { left.max(LEAST_GAP) } else { RETRY });
        if lockout.is_clocked() {
            self.extras.get_or_insert_default().misses.push((line, lockout));
        }
        self.lines[line].rests_until
    }

    fn rest(&mut self, line: usize, until: Time) {
        self.lines[line].rests_until = until;
        if let Some(extras) = &mut self.extras {
            extras.misses.retain(|&(missed, _)| missed != line);
        }
    }

    fn block(&mut self, block: usize) -> Option<&mut Time> {
        self.extras.as_mut()?.blocks.get_mut(block)
    }

    pub(crate) fn leave_queue(&mut self, line: usize) {
        // A summon that has taken the waiter's seat may have fewer lines.
        self.lines.get_mut(line).into_iter().for_each(|memory| memory.is_queued = false);
    }

    /// Starts again under the plans of new rules, against the same enemies.
    pub(crate) fn replan(&mut self, world: &World, plans: &Plans, entity: Entity) {
        *self = Self { foes: self.foes, ..Self::new(world, plans, entity) };
    }
}

/// What wakes a fighter that can do nothing now, besides its alarm and the queues that it is in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sleep {
    /// Changes of its own.
    pub(crate) aspects: Aspects,
    /// Any change of any fighter.
    pub(crate) is_restless: bool,
}

/// Why a line was not used, or that it was.
#[derive(Clone, Copy, Debug)]
enum Outcome {
    Used(Option<Entity>),
    /// It can be used, and the fighter has yet to react.
    Noticed,
    /// It missed its roll for this target.
    Missed(Option<Entity>),
    /// Whoever the target, for a reason that no term has.
    Refused(Refusal),
}

/// All that stands in the way of the lines so far.
struct Obstacles<'a> {
    sleep: Sleep,
    until: Option<Time>,
    /// The false terms that time alone may turn, each with its target.
    terms: SmallVec<[(&'a Term, Entity); 2]>,
    /// The lines that found no candidate.
    searches: SmallVec<[(usize, QueryId); 2]>,
}

impl<'a> Obstacles<'a> {
    fn wait_until(&mut self, time: Time) {
        self.until = Some(self.until.map_or(time, |until| until.min(time)));
    }

    fn wait_for(&mut self, term: &'a Term, target: Entity) {
        self.sleep.aspects |= term.reads().aspects;
        if term.reads().time {
            self.terms.push((term, target));
        }
    }
}

pub(crate) struct Look<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) field: &'a mut Field,
    pub(crate) plans: &'a Plans,
    pub(crate) mind: &'a mut Mind,
    pub(crate) fighter: FighterId,
    pub(crate) entity: Entity,
    /// The line that it has just used, which may have put the others on cooldown.
    pub(crate) last_used: Option<usize>,
}

/// What came of a look.
pub(crate) enum Turn {
    Used(usize),
    Sleeps(Sleep),
}

impl<'a> Look<'a> {
    /// Uses the first line that can be used. If there is none, it sets the
    /// fighter's alarm and joins the queues that it needs.
    pub(crate) fn act(mut self) -> Turn {
        let sleep = Sleep { aspects: Aspects::LIFE | Aspects::HASTE, is_restless: false };
        let (entity, now) = (self.entity, self.world.time());
        let plan = self.mind.template.and_then(|template| self.plans.of(template));
        let Some(plan) = plan.filter(|_| self.world.is_alive(entity)) else {
            self.mind.lines.iter_mut().for_each(|memory| memory.reacts_at = Time::ZERO);
            return Turn::Sleeps(Sleep { aspects: Aspects::LIFE, ..sleep });
        };
        let (terms, searches) = Default::default();
        let mut obstacles = Obstacles { sleep, until: None, terms, searches };
        let is_busy = self.world.cast(entity).is_some();
        for (block, lines) in plan.lines.chunks(BLOCK).enumerate() {
            if let Some(time) = self.mind.block(block).copied().filter(|&time| time > now) {
                obstacles.wait_until(time);
                continue;
            }
            let mut earliest = Time::from_flicks(i64::MAX);
            for (place, line) in (block * BLOCK..).zip(lines) {
                let reacts_at = std::mem::take(&mut self.mind.lines[place].reacts_at);
                let mut waits_until = now;
                if is_busy && !line.while_busy {
                    obstacles.sleep.aspects |= Aspects::TIMERS;
                } else if let Some(time) = self.ready_at(place, line, obstacles.until) {
                    obstacles.wait_until(time);
                    waits_until = time;
                } else if reacts_at > now {
                    self.mind.lines[place].reacts_at = reacts_at;
                    obstacles.wait_until(reacts_at);
                } else {
                    let reaction = if reacts_at == Time::ZERO { plan.reaction } else { Time::ZERO };
                    if self.use_line(place, line, reaction, &mut obstacles) {
                        return Turn::Used(place);
                    }
                }
                earliest = earliest.min(waits_until);
            }
            self.mind.block(block).into_iter().for_each(|time| *time = earliest);
        }
        Turn::Sleeps(self.fall_asleep(&mut obstacles))
    }

    /// Uses a line that is off cooldown, once `reaction` has passed, or notes why not.
    fn use_line(
        &mut self,
        place: usize,
        line: &'a Line,
        reaction: Time,
        obstacles: &mut Obstacles<'a>,
    ) -> bool {
        let now = self.world.time();
        match self.try_line(place, line, reaction > Time::ZERO, obstacles) {
            Break(Outcome::Used(target)) => {
                self.pace(place, line, target);
                return true;
            }
            Break(Outcome::Noticed) => {
                self.mind.lines[place].reacts_at = now + reaction;
                obstacles.wait_until(now + reaction);
            }
            Break(Outcome::Missed(target)) => {
                let lockout = self.world.lockout(&line.usage(self.entity, target));
                obstacles.wait_until(self.mind.miss(self.world, place, lockout));
            }
            Break(Outcome::Refused(reason)) => self.wait_out(place, line, reason, obstacles),
            Continue(()) => {}
        }
        false
    }

    fn search(&mut self, query: QueryId) -> Search<'a> {
        self.field.ask(self.fighter, query, &self.plans.queries)
    }

    /// The time before which a line cannot be used, unless that has come.
    fn ready_at(&mut self, place: usize, line: &Line, waking: Option<Time>) -> Option<Time> {
        let (entity, now) = (self.entity, self.world.time());
        let memory = &mut self.mind.lines[place];
        // A deadline that has just come needs no second look, since the attempt checks it.
        let may_be_later = self.last_used.is_some_and(|used| used != place)
            && waking.is_none_or(|time| memory.ready_at < time);
        if may_be_later || memory.ready_at < now {
            memory.ready_at = now + self.world.ready_in(entity, line.ability);
        }
        Some(memory.ready_at.max(memory.rests_until)).filter(|&time| time > now)
    }

    fn try_line(
        &mut self,
        place: usize,
        line: &'a Line,
        must_react: bool,
        obstacles: &mut Obstacles<'a>,
    ) -> ControlFlow<Outcome> {
        let caster = self.entity;
        if let Some(term) = line.own.iter().find(|term| !holds(self.world, term, caster, caster)) {
            obstacles.wait_for(term, caster);
            return Continue(());
        }
        let attempt = Attempts { line, caster, must_react };
        let (Aim::Kept(query) | Aim::Fresh(query)) = line.aim else {
            let target = matches!(line.aim, Aim::Itself).then_some(caster);
            attempt.make(self.world, &mut self.field.dice, target)?;
            // One of its required effects would be refused.
            obstacles.sleep.aspects |= Aspects::STATUS;
            obstacles.wait_until(self.world.time() + RETRY);
            return Continue(());
        };
        let search = self.search(query);
        let search = self.field.narrow(self.world, search);
        let is_skirmish = self.field.roster.members.len() <= SKIRMISH;
        let paired = &search.query.paired;
        let mut trial = Trial { attempt, paired, is_skirmish, obstacles, declines: 0 };
        let flow = if matches!(line.aim, Aim::Kept(_)) {
            self.try_foes(search, &mut trial)
        } else {
            self.field.search(self.world, search, |world, dice, it| trial.offer(world, dice, it))
        };
        let declines = trial.declines;
        if !is_skirmish && declines > 0 {
            self.field.note_declines(self.world, search, declines);
        }
        flow?;
        if !is_skirmish && (declines > 0 || search.is_narrow) {
            obstacles.wait_until(self.world.time() + RETRY);
        } else {
            obstacles.sleep.is_restless |= declines > 0;
            obstacles.searches.push((place, query));
        }
        Continue(())
    }

    fn try_foes(&mut self, search: Search, trial: &mut Trial) -> ControlFlow<Outcome> {
        let foes = &mut self.mind.foes;
        if !foes[0].is_some_and(|foe| self.world.is_alive(foe)) {
            *foes = [foes[1].filter(|&foe| self.world.is_alive(foe)), None];
        }
        for foe in foes.iter().flatten().copied() {
            if self.world.is_alive(foe) && search.query.passes(self.world, foe) {
                trial.offer(self.world, &mut self.field.dice, foe)?;
            }
        }
        self.field.search(self.world, search, |world, dice, enemy| {
            let flow = trial.offer(world, dice, enemy);
            if matches!(flow, Break(Outcome::Used(_) | Outcome::Noticed)) {
                foes[usize::from(foes[0].is_some())] = Some(enemy);
            }
            flow
        })
    }

    /// Keeps a line that has just been used from being used again without end.
    fn pace(&mut self, place: usize, line: &Line, target: Option<Entity>) {
        let (entity, now) = (self.entity, self.world.time());
        let wait = self.world.ready_in(entity, line.ability);
        let is_free = wait == Time::ZERO
            && self.world.cast(entity).is_none_or(|cast| cast.ability != line.ability)
            && self.world.can_use(&line.usage(entity, target)) != Err(Refusal::Cost);
        self.mind.lines[place].ready_at = now + wait;
        self.mind.rest(place, now + if is_free { RETRY } else { LEAST_GAP });
    }

    fn wait_out(
        &mut self,
        place: usize,
        line: &'a Line,
        reason: Refusal,
        obstacles: &mut Obstacles<'a>,
    ) {
        let (entity, now) = (self.entity, self.world.time());
        let wait = self.world.ready_in(entity, line.ability);
        self.mind.lines[place].ready_at = now + wait;
        if wait > Time::ZERO {
            return obstacles.wait_until(now + wait);
        }
        if let Some(term) =
            line.required.iter().find(|term| !holds(self.world, term, entity, entity))
        {
            return obstacles.wait_for(term, entity);
        }
        match reason {
            Refusal::NotGranted | Refusal::Blocked => obstacles.sleep.aspects |= Aspects::STATUS,
            // Such as a cost that rolls dice.
            _ => obstacles.wait_until(now + RETRY),
        }
    }

    fn fall_asleep(&mut self, obstacles: &mut Obstacles) -> Sleep {
        let (fighter, entity) = (self.fighter, self.entity);
        if let Some(time) = self.field.alarms.get(Alarm::Turn(fighter).key()) {
            obstacles.wait_until(time);
        }
        let mut until = obstacles.until;
        for &(term, target) in &obstacles.terms {
            until = self.world.next_turn(term, entity, target, until).or(until);
        }
        if let Some(time) = until {
            self.field.wake_by(fighter, time, self.world.time());
        }
        for &(line, query) in &obstacles.searches {
            if !std::mem::replace(&mut self.mind.lines[line].is_queued, true) {
                let search = self.search(query);
                self.field.enqueue(self.world, search, Waiter { fighter, line });
            }
        }
        obstacles.sleep
    }
}

/// One line, being tried on one candidate after another.
struct Trial<'a, 'o> {
    attempt: Attempts<'a>,
    paired: &'a [Term],
    is_skirmish: bool,
    obstacles: &'o mut Obstacles<'a>,
    /// How many were turned down for a reason that their pools do not know of.
    declines: usize,
}

impl Trial<'_, '_> {
    fn offer(
        &mut self,
        world: &mut World,
        dice: &mut Dice,
        target: Entity,
    ) -> ControlFlow<Outcome> {
        let Attempts { line, caster, .. } = self.attempt;
        if target == caster && !line.includes_self {
            return Continue(());
        }
        match self.paired.iter().find(|term| !holds(world, term, caster, target)) {
            None => self.attempt.make(world, dice, Some(target))?,
            Some(term) if self.is_skirmish => self.obstacles.wait_for(term, target),
            Some(_) => {}
        }
        self.declines += 1;
        Continue(())
    }
}

/// A fighter's attempts to use one line, whose terms hold.
#[derive(Clone, Copy)]
struct Attempts<'a> {
    line: &'a Line,
    caster: Entity,
    must_react: bool,
}

impl Attempts<'_> {
    /// It continues if another target might do.
    fn make(
        self,
        world: &mut World,
        dice: &mut Dice,
        target: Option<Entity>,
    ) -> ControlFlow<Outcome> {
        let (line, usage) = (self.line, self.line.usage(self.caster, target));
        // A query foresees the ability's own roll, which must not count until the attempt.
        let is_possible =
            || world.can_use(&usage).err().is_none_or(|it| line.gambles && it == Refusal::Blocked);
        if (self.must_react || line.chance.is_some()) && is_possible() {
            if self.must_react {
                return Break(Outcome::Noticed);
            }
            if line.chance.is_some_and(|chance| !dice.chance(chance)) {
                return Break(Outcome::Missed(target));
            }
        }
        match world.try_use(&usage) {
            Attempt::Used(_) => Break(Outcome::Used(target)),
            Attempt::Unlucky => Break(Outcome::Missed(target)),
            Attempt::Refused(Refusal::RolledBack | Refusal::BadTarget) => Continue(()),
            Attempt::Refused(reason) => Break(Outcome::Refused(reason)),
        }
    }
}
