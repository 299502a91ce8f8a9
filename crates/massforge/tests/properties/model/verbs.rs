//! What each verb does to its recipient.

use massforge::{EventKind, Number, Time};

use super::actions::Parties;
use super::damage::Hit;
use super::formulas::{Figures, Frame, product, wide};
use super::triggers::Stimulus;
use super::{Model, saturated, scaled};
use crate::case::{Formula, Id, Name, Verb};
use crate::observed::Answer;

impl<'r> Model<'r> {
    pub(super) fn perform(
        &mut self,
        verb: &'r Verb,
        parties: &Parties<'r>,
        frame: &mut Frame<'r>,
    ) -> Answer {
        let result = self.act(verb, parties, frame);
        if verb.stores() {
            frame.local = result.ok().flatten().unwrap_or_default();
        }
        let refused = if matches!(verb, Verb::Use { .. }) { parties.by } else { parties.on };
        let result = self.report(result, refused);
        self.check_deaths();
        result
    }

    /// An amount that a partial pulse scales.
    fn share_of(&mut self, amount: &Formula, frame: &Frame) -> Number {
        let amount = self.evaluate(amount, frame);
        let share = frame.pulse.and_then(|pulse| pulse.share);
        share.map_or(amount, |(part, whole)| scaled(amount, part.flicks(), whole.flicks()))
    }

    fn hit(&mut self, amount: &Formula, kind: Option<Name>, labels: &[Name], frame: &Frame) -> Hit {
        let own = [labels, kind.as_slice()].concat();
        let all = [&frame.labels[..], &own].concat();
        let amount = self.share_of(amount, &Frame { labels: all.clone(), ..frame.clone() });
        Hit {
            amount: amount.max(Number::ZERO),
            kind,
            labels: labels.to_vec(),
            own_labels: own,
            all_labels: all,
            payload: frame.payload.map(|it| (it, frame.source)),
        }
    }

    fn write_amount(&mut self, id: Id, name: Name, millionths: i128, by: Option<Id>) {
        self.change(id, name, saturated(millionths), by);
        if i64::try_from(millionths).is_err() {
            self.raise(EventKind::Warning, None, None, "overflow");
        }
    }

    fn act(&mut self, verb: &'r Verb, parties: &Parties<'r>, frame: &mut Frame<'r>) -> Answer {
        let Parties { on, by, .. } = *parties;
        match verb {
            Verb::Let { value, .. } => frame.local = self.evaluate(value, frame),
            Verb::SetAmount { set_amount } => {
                frame.figures.amount = self.evaluate(set_amount, frame).max(Number::ZERO);
            }
            Verb::AddLabel { add_label } => {
                frame.figures.add_label(add_label);
                self.coverage.insert("added_label");
            }
            Verb::Cancel { .. } => frame.figures.cancelled = true,
            Verb::Store { value, .. } => {
                let value = self.evaluate(value, frame);
                self.store(frame, value, by);
            }
            Verb::DrainShield { drain_shield } => {
                let amount = self.evaluate(drain_shield, frame).max(Number::ZERO);
                frame.instance.into_iter().for_each(|it| self.drain_shield(it, amount, by));
            }
            Verb::Do { .. } | Verb::Pick { .. } => {
                let outer = std::mem::replace(&mut frame.target, on);
                match verb {
                    Verb::Do { r#do, together: false } => self.run_all(r#do, frame),
                    Verb::Do { r#do, .. } => self.together(by, |model| model.run_all(r#do, frame)),
                    Verb::Pick { pick, count } => self.pick(pick, count.as_ref(), frame),
                    _ => {}
                }
                frame.target = outer;
            }
            Verb::Cue { .. } => {
                if on != self.existing(on) {
                    return Err("stale");
                }
                self.raise(EventKind::Cue, on, by, "");
            }
            Verb::Damage { damage, kind, labels, .. } => {
                let (id, hit) = (self.living(on)?, self.hit(damage, *kind, labels, frame));
                return self.damage(id, parties, &[hit]).map(Some);
            }
            Verb::Hit { hit, labels, .. } => {
                let id = self.living(on)?;
                let parts = hit.iter().map(|part| {
                    self.hit(&part.amount, part.kind, &[&labels[..], &part.labels].concat(), frame)
                });
                let parts: Vec<Hit> = parts.collect();
                return self.damage(id, parties, &parts).map(Some);
            }
            Verb::Heal { heal, labels, prevents_death, .. } => {
                let id = self.healable(on, *prevents_death)?;
                let hit = self.hit(heal, None, labels, frame);
                return self.heal(id, parties, &hit, *prevents_death).map(Some);
            }
            Verb::Add { add: name, amount }
            | Verb::Set { set: name, amount }
            | Verb::Scale { scale: name, amount } => {
                let id = self.living(on)?;
                let value = match verb {
                    Verb::Add { .. } => {
                        wide(self.base(id, name)) + wide(self.share_of(amount, frame))
                    }
                    Verb::Scale { .. } => {
                        product(self.base(id, name), self.evaluate(amount, frame))
                    }
                    _ => wide(self.evaluate(amount, frame)),
                };
                self.write_amount(id, name, value, by);
            }
            Verb::Apply(apply) => {
                self.admit(&self.outline(apply, parties, frame), &[])?;
                let application = self.application(apply, parties, frame);
                self.apply(application)?;
            }
            Verb::Use { r#use, inputs, triggered } => {
                let input = inputs.as_ref().map(|inputs| self.evaluate(&inputs.level, frame));
                self.use_in_list(r#use, parties, input, *triggered)?;
            }
            Verb::Launch(launch) => self.launch(launch, parties, frame)?,
            Verb::Summon(summon) => self.summon(summon, by, frame)?,
            Verb::Dispel { dispel, stacks, selection } => {
                let id = self.present(on)?;
                let dispel_one = |model: &mut Self, it| model.dispel(it, *stacks, by);
                return Ok(Some(self.for_selected(id, dispel, selection, dispel_one).into()));
            }
            Verb::Transfer { transfer, to, copy, selection } => {
                let (id, to) = (self.present(on)?, self.role(frame, *to));
                if to != on {
                    let to = Parties { on: to, ..parties.clone() };
                    let move_one = |model: &mut Self, it| model.transfer(it, &to, *copy);
                    return Ok(Some(self.for_selected(id, transfer, selection, move_one).into()));
                }
            }
            _ => self.act_on_any(verb, self.present(on)?, by, frame),
        }
        Ok(None)
    }

    /// The actions that the dead take too.
    fn act_on_any(&mut self, verb: &'r Verb, id: Id, by: Option<Id>, frame: &Frame<'r>) {
        match *verb {
            Verb::Revive { ref revive } if !self.entities[id].alive => {
                self.revive(id, by, revive, frame)
            }
            Verb::Remove { remove, stacks, from } => {
                self.remove_stacks(&self.select(id, remove, from, frame), stacks, by);
            }
            Verb::RemoveItem { remove_item } => {
                self.remove_stacks(&self.handles(id, |it| it.item == Some(remove_item)), None, by);
            }
            Verb::Refresh { refresh, from } => {
                self.select(id, refresh, from, frame)
                    .into_iter()
                    .for_each(|it| self.refresh(it, by));
            }
            Verb::Extend { extend, ref amount, from } => {
                let amount = self.seconds(amount, frame);
                self.select(id, extend, from, frame)
                    .into_iter()
                    .for_each(|it| self.extend(it, amount, by));
            }
            Verb::AddTag { add_tag: tag, count } | Verb::RemoveTag { remove_tag: tag, count } => {
                let own = self.entities[id].own_tags.entry(tag).or_default();
                let adds = matches!(verb, Verb::AddTag { .. });
                *own = if adds { *own + count } else { own.saturating_sub(count) };
                self.settle(id, by);
            }
            Verb::Grant { grant } => drop(self.entities[id].grants.insert(grant)),
            Verb::Revoke { revoke } => drop(self.entities[id].grants.remove(revoke)),
            Verb::ReduceCooldown { reduce_cooldown, ref amount } => {
                let amount = self.seconds(amount, frame);
                self.reduce_cooldowns(id, reduce_cooldown, amount);
            }
            Verb::StartCooldown { start_cooldown, ref amount } => {
                let amount = amount.as_ref().map(|amount| self.seconds(amount, frame));
                self.start_cooldowns(id, start_cooldown, amount);
            }
            Verb::DelayCast { ref delay_cast } => {
                let amount = self.wait(Some(delay_cast), frame);
                self.delay_cast(id, amount);
            }
            Verb::FinishCast { .. } => self.finish_cast(id),
            Verb::Interrupt { .. }
                if self.entities[id]
                    .cast
                    .as_ref()
                    .is_some_and(|cast| !cast.def.uninterruptible) =>
            {
                self.cancel(id, "interrupted", by);
            }
            Verb::AdvanceClock { advance_clock, ref amount } => {
                let amount =
                    amount.as_ref().map_or(Time::from_secs(1), |it| self.seconds(it, frame));
                self.advance_clock(id, advance_clock, amount, by);
            }
            Verb::Dismiss { .. } => self.dismiss(id),
            Verb::Raise { raise } => {
                self.raise(EventKind::Raised, Some(id), by, "");
                self.fire(Some(id), &Stimulus::new(raise, by, &[]), Figures::default());
            }
            _ => {}
        }
    }
}
