//! One fighter's look at its rotation.

use massforge::{Entity, Number, Refusal, TemplateId, Time, Use, World};

use crate::dice::Dice;
use crate::plan::{Move, Plans};
use crate::sides::{FighterId, Sides};
use crate::targets::{Chooser, Field};

/// The pause before a line is tried again, when no event would tell that it can be.
const RETRY: Time = Time::from_millis(100);
/// The same, for a fighter that has been unable to act for `QUICK_RETRIES` of those.
const SLOW_RETRY: Time = Time::from_millis(500);
const QUICK_RETRIES: i64 = 20;
/// The least time between two uses of a line, even if its cooldown is reset.
const LEAST_GAP: Time = Time::from_millis(1);

pub(crate) enum Turn {
    Acted,
    /// `None` means until an event.
    SleepsUntil(Option<Time>),
}

#[derive(Clone, Copy, Debug)]
struct Mind {
    template: Option<TemplateId>,
    /// Where its lines start in `not_before`.
    first_line: usize,
    /// When it last acted, or was given a reason to hope that it can.
    stirred: Time,
}

/// What the fighters remember between turns.
#[derive(Clone, Debug)]
pub(crate) struct Minds {
    plans: Plans,
    minds: Vec<Mind>,
    /// For each line of each fighter. It keeps a free ability from being used without end.
    not_before: Vec<Time>,
    dice: Dice,
}

impl Minds {
    pub(crate) fn new(world: &World, sides: &Sides, plans: Plans, dice: Dice) -> Self {
        let mut lines = 0;
        let minds = sides.fighters().map(|fighter| {
            let (template, first_line) = (world.template(sides.entity(fighter)), lines);
            lines += template.map_or(0, |template| plans.of(template).len());
            Mind { template, first_line, stirred: world.time() }
        });
        Self { minds: minds.collect(), not_before: vec![Time::ZERO; lines], plans, dice }
    }

    pub(crate) fn stir(&mut self, fighter: FighterId, now: Time) {
        self.minds[fighter.index()].stirred = now;
    }

    /// Uses the first line that can be used.
    pub(crate) fn take_turn(
        &mut self,
        world: &mut World,
        field: &mut Field,
        id: FighterId,
    ) -> Turn {
        let (entity, now, mind) = (field.sides.entity(id), world.time(), self.minds[id.index()]);
        let Some(template) = mind.template.filter(|_| world.is_alive(entity)) else {
            return Turn::SleepsUntil(None);
        };
        let is_casting = world.cast(entity).is_some();
        let is_stuck = (now - mind.stirred).flicks() >= QUICK_RETRIES * RETRY.flicks();
        let retry = now + if is_stuck { SLOW_RETRY } else { RETRY };
        let mut wake: Option<Time> = None;
        let lines = self.plans.of(template).iter().zip(&mut self.not_before[mind.first_line..]);
        for (line, not_before) in lines {
            if is_casting && world.can_use(&Use::new(line.ability, entity)) == Err(Refusal::Busy) {
                continue;
            }
            let ready = (now + world.ready_in(entity, line.ability)).max(*not_before);
            let again = if ready > now {
                if line.hastened { ready.min(retry) } else { ready }
            } else if line.chance.is_some_and(|chance| !self.dice.chance(chance)) {
                *not_before = now + RETRY;
                *not_before
            } else if let Some(usage) = prepare(world, field, &mut self.dice, (id, line))
                && world.use_ability(&usage).is_ok()
            {
                *not_before = now + if is_free(world, entity, line) { RETRY } else { LEAST_GAP };
                self.minds[id.index()].stirred = now;
                return Turn::Acted;
            } else {
                retry
            };
            wake = Some(wake.map_or(again, |wake| wake.min(again)));
        }
        Turn::SleepsUntil(wake)
    }
}

/// Whether the rules would let a line that has just been used be used again at once.
fn is_free(world: &World, entity: Entity, line: &Move) -> bool {
    world.ready_in(entity, line.ability) == Time::ZERO
        && world.cast(entity).is_none_or(|cast| cast.ability != line.ability)
}

/// The line's use, if it has a target for which its condition holds and the world would accept it.
fn prepare(
    world: &World,
    field: &mut Field,
    dice: &mut Dice,
    (fighter, line): (FighterId, &Move),
) -> Option<Use> {
    let entity = field.sides.entity(fighter);
    let accepted = |target: Option<Entity>| {
        let value = line.when.as_ref().map(|when| world.evaluate(when, Some(entity), target));
        if value.is_some_and(|value| value.unwrap_or_default() == Number::ZERO) {
            return None;
        }
        let inputs = line.inputs.iter().cloned();
        let usage = Use::new(line.ability, entity).on(target);
        let usage = inputs.fold(usage, |usage, (input, value)| usage.input(input, value));
        world.can_use(&usage).is_ok().then_some(usage)
    };
    let Some(aim) = line.aim else { return accepted(None) };
    let chooser = Chooser { world, fighter, includes_self: line.includes_self };
    field.choose(chooser, aim, dice, |target| accepted(Some(target)))
}
