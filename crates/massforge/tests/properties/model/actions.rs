//! Runs lists of actions, within the limits of a chain.

use massforge::{CancelReason, EventKind, Number, Refusal, Time, Warning};

use super::effects::Application;
use super::formulas::{Figures, Frame};
use super::{Model, scaled};
use crate::case::{Action, Formula, Id, Name, Recipient, Role, Verb};
use crate::observed::Answer;

#[derive(Clone, Default)]
pub struct Chain {
    depth: usize,
    actions: usize,
    warned: bool,
}

/// Who receives an action, and who is credited with it.
#[derive(Clone, Copy)]
pub struct Parties {
    pub on: Option<Id>,
    pub by: Option<Id>,
    pub source_id: Option<Name>,
}

impl<'r> Model<'r> {
    pub(super) fn begin_cause(&mut self) {
        self.chain = Chain::default();
    }

    /// Whether one more list may run. The first no in a chain raises a warning.
    pub(super) fn may_nest(&mut self) -> bool {
        let may = self.chain.depth < self.rules.limits.chain_depth;
        if !may && !std::mem::replace(&mut self.chain.warned, true) {
            self.raise(EventKind::Warning, None, None, Warning::ChainDepth);
        }
        may
    }

    /// Runs `body` one list deeper, unless the chain is cut there.
    pub(super) fn nested(&mut self, body: impl FnOnce(&mut Self)) {
        if self.may_nest() {
            self.chain.depth += 1;
            body(self);
            self.chain.depth -= 1;
        }
    }

    pub(super) fn run_list(&mut self, actions: &'r [Action], mut frame: Frame) {
        if !actions.is_empty() {
            self.nested(|model| actions.iter().for_each(|action| model.run(action, &mut frame)));
        }
    }

    pub(super) fn parties(&self, action: &Action, frame: &Frame) -> Parties {
        let role = action.by.unwrap_or(if frame.in_trigger { Role::Owner } else { Role::Source });
        let on = match action.on {
            Some(Recipient::Role(role)) => frame.role(role),
            _ => frame.target,
        };
        Parties { on, by: frame.role(role), source_id: self.source_id(frame, role) }
    }

    pub(super) fn run(&mut self, action: &'r Action, frame: &mut Frame) {
        let own_target = frame.target;
        let targets = match action.on {
            Some(Recipient::Area) => {
                (0..self.entities.len()).filter(|&id| self.entities[id].alive).map(Some).collect()
            }
            _ => vec![own_target],
        };
        for target in targets {
            self.chain.actions += 1;
            // Which of a runaway chain's actions is the last to run is not promised.
            self.unspecified |= self.chain.actions > self.rules.limits.chain_actions / 2;
            self.follow_instance(frame);
            frame.target = target;
            if !self.unspecified && self.holds(action.when.as_ref(), frame) {
                let _ = self.perform(&action.verb, self.parties(action, frame), frame);
            }
        }
        frame.target = own_target;
    }

    pub(super) fn perform(
        &mut self,
        verb: &'r Verb,
        parties: Parties,
        frame: &mut Frame,
    ) -> Answer {
        let result = self.act(verb, parties, frame);
        if let Verb::Damage { r#as: Some(_), .. } | Verb::Heal { r#as: Some(_), .. } = verb {
            frame.local = result.ok().flatten().unwrap_or_default();
        }
        let result = self.report(result, parties.on);
        self.check_deaths();
        result
    }

    /// An amount that a partial pulse scales.
    fn share_of(&mut self, amount: &Formula, frame: &Frame) -> Number {
        let amount = self.evaluate(amount, frame);
        frame.part.map_or(amount, |(part, whole)| scaled(amount, part.flicks(), whole.flicks()))
    }

    fn act(&mut self, verb: &'r Verb, parties: Parties, frame: &mut Frame) -> Answer {
        let Parties { on, by, .. } = parties;
        match verb {
            Verb::Let { value, .. } => frame.local = self.evaluate(value, frame),
            Verb::Cue { .. } => {
                if on != self.existing(on) {
                    return Err(Refusal::Stale);
                }
                self.raise(EventKind::Cue, on, by, "");
            }
            Verb::Damage { damage, kind, labels, .. } => {
                let (id, amount) = (self.living(on)?, self.share_of(damage, frame));
                return Ok(Some(self.damage(id, by, amount, *kind, labels)));
            }
            Verb::Heal { heal, labels, .. } => {
                let (id, amount) = (self.living(on)?, self.share_of(heal, frame));
                return Ok(Some(self.heal(id, by, amount, labels)));
            }
            Verb::Add { add: name, amount }
            | Verb::Set { set: name, amount }
            | Verb::Scale { scale: name, amount } => {
                let id = self.living(on)?;
                let value = match verb {
                    Verb::Add { .. } => self.base(id, name) + self.share_of(amount, frame),
                    Verb::Scale { .. } => self.base(id, name) * self.evaluate(amount, frame),
                    _ => self.evaluate(amount, frame),
                };
                self.change(id, name, value, by);
            }
            Verb::Apply { apply, .. } => {
                self.admit(apply, parties)?;
                let application = self.application(verb, parties, frame);
                self.apply(&application)?;
            }
            _ => self.act_on_any(verb, self.existing(on).ok_or(Refusal::Stale)?, parties, frame),
        }
        Ok(None)
    }

    pub(super) fn application(
        &mut self,
        verb: &Verb,
        parties: Parties,
        frame: &Frame,
    ) -> Application {
        let Verb::Apply { apply, inputs, stacks, .. } = verb else { unreachable!("not an apply") };
        let input = inputs.as_ref().map(|inputs| self.evaluate(&inputs.level, frame));
        Application { effect: apply, parties, input, stacks: stacks.unwrap_or(1) }
    }

    /// The actions that the dead take too.
    fn act_on_any(&mut self, verb: &'r Verb, id: Id, parties: Parties, frame: &Frame) {
        let by = parties.by;
        match *verb {
            Verb::Revive { ref revive } if !self.entities[id].alive => {
                let amount = self.evaluate(revive, frame);
                self.revive(id, by, amount);
            }
            Verb::Remove { remove, stacks, from } => {
                self.remove_stacks(&self.select(id, remove, from, frame), stacks, by);
            }
            Verb::Refresh { refresh, from } => {
                self.select(id, refresh, from, frame)
                    .into_iter()
                    .for_each(|it| self.refresh(it, by));
            }
            Verb::Extend { extend, ref amount, from } => {
                let amount = Time::from_secs_number(self.evaluate(amount, frame));
                self.select(id, extend, from, frame)
                    .into_iter()
                    .for_each(|it| self.extend(it, amount, by));
            }
            Verb::Dispel { dispel, count } => self.dispel(id, dispel, count, by),
            Verb::AddTag { add_tag: tag, count } | Verb::RemoveTag { remove_tag: tag, count } => {
                let own = self.entities[id].own_tags.entry(tag).or_default();
                let adds = matches!(verb, Verb::AddTag { .. });
                *own = if adds { *own + count } else { own.saturating_sub(count) };
                self.settle(id, by);
            }
            Verb::Grant { grant } => drop(self.entities[id].grants.insert(grant)),
            Verb::Revoke { revoke } => drop(self.entities[id].grants.remove(revoke)),
            Verb::ReduceCooldown { reduce_cooldown, ref amount } => {
                let amount = Time::from_secs_number(self.evaluate(amount, frame));
                self.reduce_cooldown(id, reduce_cooldown, amount);
            }
            Verb::Interrupt { .. }
                if self.entities[id]
                    .cast
                    .as_ref()
                    .is_some_and(|cast| !cast.def.uninterruptible) =>
            {
                self.cancel(id, CancelReason::Interrupted, by);
            }
            Verb::Raise { raise } => {
                self.raise(EventKind::Raised, Some(id), by, "");
                self.fire(id, raise, by, &[], Figures::default());
            }
            _ => {}
        }
    }
}
