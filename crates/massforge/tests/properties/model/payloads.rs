//! Launching payloads, and landing them.

use massforge::{EventKind, Number, Time};

use super::actions::Parties;
use super::application::Application;
use super::formulas::{Captures, Frame};
use super::{MILLISECOND, Model};
use crate::case::{Id, Launch, Name};
use crate::observed::Reason;

/// A payload, by the order of its launch.
pub type PayloadId = usize;

#[derive(Clone)]
pub struct Payload<'r> {
    pub effect: Name,
    pub stacks: u32,
    input: Option<Number>,
    pub source: Option<Id>,
    pub source_id: Option<Name>,
    /// There are none if it had no source.
    captures: Option<Captures<'r>>,
    pub target: Option<Id>,
    pub arrival: Time,
}

impl<'r> Model<'r> {
    pub(super) fn captured_by(&self, payload: Option<PayloadId>) -> Option<&Captures<'r>> {
        self.payloads[payload?].captures.as_ref()
    }

    pub(super) fn launch(
        &mut self,
        launch: &Launch,
        parties: &Parties<'r>,
        frame: &Frame,
    ) -> Result<(), Reason> {
        let Parties { on, by, source_id, payload, .. } = *parties;
        if on != self.existing(on) {
            return Err("stale");
        }
        let input = launch.inputs.as_ref().map(|inputs| self.evaluate(&inputs.level, frame));
        let flight = self.wait(launch.flight.as_ref(), frame).max(MILLISECOND);
        let inherited = self.captured_by(payload).cloned();
        self.in_flight.insert(self.payloads.len());
        self.payloads.push(Payload {
            effect: launch.launch,
            stacks: launch.stacks.unwrap_or(1),
            input,
            source: by,
            source_id,
            captures: inherited.or_else(|| self.existing(by).map(|_| self.capture(by))),
            target: on,
            arrival: self.now + flight,
        });
        self.raise(EventKind::Launched, by, on, launch.launch);
        Ok(())
    }

    pub(super) fn next_arrival(&self) -> Option<Time> {
        self.in_flight.iter().map(|&it| self.payloads[it].arrival).min()
    }

    /// Lands those that are due, in the order of their arrival and then of their launch.
    pub(super) fn land_payloads(&mut self) {
        let mut due = Vec::from_iter(self.in_flight.iter().copied());
        due.retain(|&it| self.payloads[it].arrival <= self.now);
        due.sort_by_key(|&it| self.payloads[it].arrival);
        for id in due {
            self.step(|model| {
                let result = model.deliver(id);
                _ = model.report(result, model.payloads[id].target);
            });
            self.in_flight.remove(&id);
        }
    }

    fn deliver(&mut self, id: PayloadId) -> Result<(), Reason> {
        let Payload { effect, stacks, input, source: by, source_id, target: on, .. } =
            self.payloads[id];
        let parties = Parties { on, by, source_id, payload: Some(id), ..Parties::default() };
        let application = Application { effect, parties, input, stacks, ..Application::default() };
        if on.is_none() && self.rules.effects[effect].duration.is_none() {
            self.raise(EventKind::Delivered, on, by, effect);
            self.run_instant(&application);
            return Ok(());
        }
        self.admit(&application, &[])?;
        if by != self.existing(by) {
            self.coverage.insert("orphaned_payload");
        }
        self.raise(EventKind::Delivered, on, by, effect);
        self.apply(application)
    }
}
