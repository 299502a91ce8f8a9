//! The commonest due work, specialised: one pulse that deals damage to an entity on which nothing
//! else depends. It gives the same state and events as the general path, which takes all the rest.

use super::{Blame, Chain, Run};
use crate::events::{Detail, EventKind, Origin};
use crate::formula::{Environment, Evaluation, Query, Role, Subject, Variable};
use crate::handles::{Row, Who};
use crate::ids::{AttributeId, HostFunctionId};
use crate::number::Number;
use crate::rules::{Definitions, PlainPulse};
use crate::schedule::Entry;
use crate::state::{Instance, InstanceSlot, Marks, State, Traits};

/// All that a plain pulse's formulas can read.
struct Reading<'a> {
    rules: &'a Definitions,
    state: &'a State,
    slot: InstanceSlot,
    owner: Row,
    amount: Number,
}

impl Environment for Reading<'_> {
    #[inline(always)]
    fn attribute(&self, subject: Subject, attribute: AttributeId) -> Number {
        let Self { rules, state, slot, owner, .. } = *self;
        if !matches!(subject, Subject::Role(Role::Source)) {
            return state.attributes.current(owner, attribute);
        }
        match state.entities.find(state.instances[slot].source) {
            Some(source) => state.attributes.current(source, attribute),
            None => rules.attributes[attribute].default,
        }
    }

    #[inline(always)]
    fn amount(&self) -> Number {
        self.amount
    }

    fn variable(&self, variable: Variable) -> Number {
        match variable {
            Variable::Value(at) => self.state.instances.values(self.slot)[usize::from(at.0)],
            _ => self.state.instances[self.slot].stacks.into(),
        }
    }

    fn query(&self, _: Subject, _: Query) -> Number {
        unreachable!("a pulse with a query is not plain")
    }

    fn host(&self, _: HostFunctionId, _: &[Number]) -> Option<Number> {
        unreachable!("a pulse with a host function is not plain")
    }
}

impl Run<'_> {
    /// Runs the leading entries that are plain, and returns how many those were.
    pub(crate) fn plain_pulses(&mut self, due: &[Entry<InstanceSlot>]) -> usize {
        let raised = [EventKind::Pulse, EventKind::Damaged, EventKind::AttributeChanged];
        if raised.iter().any(|&kind| self.events.heard.contains(kind)) {
            return 0;
        }
        let mut done = 0;
        while let Some(entry) = due.get(done)
            && let Some(pulse) = self.rules.plain.pulse(self.state.instances[entry.record].effect)
        {
            let run = self.plain_pulses_of(pulse, &due[done..]);
            if run == 0 {
                break;
            }
            done += run;
        }
        self.scratch.work += done as u64;
        done
    }

    /// Runs leading entries for as long as they are of the first one's effect.
    #[inline]
    fn plain_pulses_of(&mut self, pulse: &PlainPulse, due: &[Entry<InstanceSlot>]) -> usize {
        let Run { rules, state, events, .. } = self;
        let (effect, now) = (state.instances[due[0].record].effect, state.clock.now);
        let mut obstacles = pulse.attribute.obstacles() | Traits::SHIELDS | Traits::TRIGGERS;
        if pulse.reads_volatile {
            obstacles |= Traits::REGENERATES;
        }
        let attribute = pulse.attribute.id;
        let reports_change = events.wants(EventKind::AttributeChanged) && events.watches(attribute);
        let mut evaluation = Evaluation::new(state.random);

        for (done, &entry) in due.iter().enumerate() {
            let slot = entry.record;
            let instance = &state.instances[slot];
            let Instance { owner, source, number: handle, .. } = *instance;
            let (header, next_pulse) =
                (state.entities[owner], instance.next_pulse.after(instance.period));
            let only_one_pulse = next_pulse > now && instance.expires > now;
            let has_triggers = |source| state.entities.has(source, Traits::TRIGGERS);
            if !(state.instances.is_current(entry) && instance.effect == effect && only_one_pulse)
                || instance.marks.intersects(Marks::SUSPENDED | Marks::OWES)
                || header.traits.intersects(obstacles)
                || !source.is_nobody() && state.entities.find(source).is_some_and(has_triggers)
            {
                return done;
            }

            let mut reading = Reading { rules, state, slot, owner, amount: Number::ZERO };
            reading.amount = evaluation.expr(&pulse.amount, &reading).max(Number::ZERO);
            let through = evaluation.expr(&pulse.mitigation, &reading).max(Number::ZERO);
            let written = pulse.attribute.preview(state, owner, |base| base - through);
            let Some((before, after)) = written.filter(|_| !evaluation.divided_by_zero) else {
                return done;
            };

            pulse.attribute.store(state, owner, after);
            let instance = &mut state.instances[slot];
            instance.next_pulse = next_pulse;
            instance.pulses = instance.pulses.saturating_add(1);
            let number = instance.pulses;
            state.instances.reschedule(slot, now);

            let about = (
                Who { row: owner, serial: header.serial },
                Blame { by: source, origin: Some(Origin::Effect(effect)) },
            );
            let instance = handle.in_world(state.world);
            let pulsed = Chain::default().emit(
                (state, events),
                about,
                Detail::Pulse { effect, instance, number },
            );
            let chain = Chain::caused_by(pulsed);
            if reports_change && before != after {
                chain.emit(
                    (state, events),
                    about,
                    Detail::AttributeChanged { attribute, before, after },
                );
            }
            let (kind, amount) = (pulse.kind, before - after);
            let hit = Detail::Damaged {
                kind,
                amount,
                absorbed: Number::ZERO,
                overkill: through - amount,
            };
            chain.emit((state, events), about, hit);
        }
        due.len()
    }
}
