//! Payloads: applications that are worked out at a launch, and made at each delivery.

use super::admission::{Application, Manner};
use crate::events::{Attachment, Detail, Origin};
use crate::formula::Formula;
use crate::gameplay::execution::frame::{Attribution, Frame};
use crate::gameplay::execution::run::Run;
use crate::handles::{Point, Who};
use crate::outcome::{Outcome, Refusal};
use crate::rules::{Op, Step};
use crate::state::{Launch, PayloadSlot, Payloads};
use crate::time::Time;

const DEFAULT_LIFETIME: Time = Time::from_secs(60);

impl Run<'_> {
    /// Launches a payload at somebody who exists, or at nobody.
    pub(crate) fn launch(
        &mut self,
        step: &Step,
        frame: &Frame,
        target: Who,
    ) -> Result<Outcome, Refusal> {
        let Op::Launch { effect, ref flight, ref lifetime, .. } = step.op else {
            unreachable!("it is a launch")
        };
        if !target.is_nobody() {
            self.view().existing(target)?;
        }
        if self.state.payloads.len() >= Payloads::LIMIT {
            return Err(Refusal::PayloadLimit);
        }
        let application = &mut self.application_of(effect, step, frame, target);
        self.eval_arguments(step, frame, application);
        if application.stacks == 0 {
            return Ok(Outcome::default());
        }
        // Both are evaluated, so that the draws are the same whoever lands it.
        let flight = self.eval_span(flight, Time::ZERO, frame);
        let lifetime = self.eval_span(lifetime, DEFAULT_LIFETIME, frame);
        let slot = self.store_payload(application, flight, lifetime);

        let payload = self.state.payloads[slot].number.in_world(self.state.world);
        let names = self.rules.effects[effect].inputs.iter().map(|&(name, _)| name);
        let inputs = names.zip(application.inputs.iter().copied()).collect();
        self.raise_attached(
            application.by.who,
            Attribution { by: target, origin: frame.origin },
            Detail::Launched { effect, payload },
            Attachment { inputs, place: application.place, ..Attachment::default() },
        );
        Ok(Outcome { payload: Some(payload), ..Outcome::default() })
    }

    /// It is never zero, so that time passes even if each payload launches another.
    fn eval_span(&mut self, span: &Option<Formula>, default: Time, frame: &Frame) -> Time {
        span.as_ref().map_or(default, |span| self.eval_time(span, frame)).max(Time::SHORTEST)
    }

    fn store_payload(&mut self, of: &Application, flight: Time, lifetime: Time) -> PayloadSlot {
        let (now, lands) = (self.now(), self.callbacks.auto_landing);
        let (entities, payloads) = (&self.state.entities, &mut self.state.payloads);
        // A payload from nobody can renew an instance, whose lists still act for its own source.
        let parent = of.payload.filter(|&parent| payloads[parent].source.who == of.by.who);
        let inherited_key = || payloads[parent?].source_key;
        let launch = Launch {
            source_key: entities.key_of(of.by.who).or_else(inherited_key),
            number: payloads.last_number.next(),
            effect: of.effect,
            stacks: of.stacks,
            source: of.by,
            target: of.on,
            place: of.place,
            ends: now + if lands { flight } else { lifetime },
            lands,
        };
        let slot = payloads.begin(launch, &of.inputs, now);
        if let Some(parent) = parent {
            payloads.copy_captures(parent, slot);
        } else if let Some(source) = entities.find(of.by.who) {
            for &attribute in &self.rules.read_of_sources {
                let capture = self.view().capture(source, attribute);
                self.state.payloads.add_capture(slot, &capture);
            }
        }
        slot
    }

    /// Applies a payload's effect, which needs no target if it is instant. A refusal raises its event.
    pub(crate) fn deliver(
        &mut self,
        slot: PayloadSlot,
        target: Who,
        place: Option<Point>,
    ) -> Result<Outcome, Refusal> {
        let Launch { number, effect, stacks, source, .. } = self.recall_source(slot);
        let application = &mut Application {
            stacks,
            inputs: self.state.payloads.inputs(slot).into(),
            payload: Some(slot),
            place: place.or(self.state.payloads[slot].place),
            ..Application::new(self.view(), effect, target, source, Manner::Action)
        };
        let attribution = Attribution { by: source.who, origin: Some(Origin::Effect(effect)) };
        let detail = Detail::Delivered { effect, payload: number.in_world(self.state.world) };
        let attachment = Attachment { place: application.place, ..Attachment::default() };
        let result = self.attempt(|run| {
            if target.is_nobody() && run.rules.effects[effect].is_instant() {
                let delivered = run.raise_attached(target, attribution, detail, attachment);
                run.because(delivered, |run| run.run_instant(application));
                return Ok(Outcome::default());
            }
            let existing = run.view().admit(application)?;
            let delivered = run.raise_attached(target, attribution, detail, attachment);
            run.because(delivered, |run| run.apply(application, existing))
        });
        result.map_err(|reason| self.refuse(reason, target, attribution))
    }

    /// Lands a payload whose time is up, or lets it lapse.
    pub(crate) fn finish_payload(&mut self, slot: PayloadSlot) {
        self.scratch.work += 1;
        let Launch { number, effect, source, target, lands, .. } = self.recall_source(slot);
        if lands {
            _ = self.deliver(slot, target, None);
        } else {
            let attribution = Attribution { by: target, origin: Some(Origin::Effect(effect)) };
            let detail = Detail::Lapsed { effect, payload: number.in_world(self.state.world) };
            self.raise_about(source.who, attribution, detail);
        }
        self.state.payloads.end(slot);
    }

    /// Returns the payload's launch, and lets the events to come name a source that has despawned.
    fn recall_source(&mut self, slot: PayloadSlot) -> Launch {
        let launch @ Launch { source, source_key, .. } = self.state.payloads[slot];
        if self.state.entities.find(source.who).is_none()
            && let Some((entity, key)) = source.who.in_world(self.state.world).zip(source_key)
        {
            self.events.remember_key(entity, key);
        }
        launch
    }
}
