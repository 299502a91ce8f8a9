//! Two worlds that are given the same calls, while a property does something more to one of them.

use massforge::{Action, Event, EventKind, EventKinds, Rules, World};

use crate::case::{Call, Case};
use crate::driver::Driver;
use crate::observed::{Answer, Verdict, same, same_lists};

/// A listener that calls back in each way that a host might.
fn react(world: &mut World, event: &Event) {
    let Some(entity) = event.entity() else { return };
    let effect = world.rules().effects().next();
    let _ = match (event.kind(), effect) {
        (EventKind::Died, _) if event.other().is_some() => world.despawn(entity),
        (EventKind::Expired, Some(effect)) => {
            world.queue(Action::apply(effect).on(entity)).map(drop)
        }
        (EventKind::ChannelPulse, _) => world.perform(&Action::damage(2).on(entity)).map(drop),
        (EventKind::Crossed, Some(effect)) => {
            world.perform(&Action::remove(effect).on(entity)).map(drop)
        }
        _ => Ok(()),
    };
}

/// Gives a third of the cases the reacting listener, and also has it hear the `idle` kinds.
pub fn listen(world: &mut World, case: &Case, idle: EventKinds) {
    use EventKind::{ChannelPulse, Crossed, Died, Expired};
    let reacting = Died | Expired | ChannelPulse | Crossed;
    if case.seed.is_multiple_of(3) {
        world.set_listener(reacting | idle, react);
    } else {
        world.set_listener(idle, |_, _| {});
    }
}

pub struct Twins<'c> {
    pub reference: Driver<'c>,
    pub subject: Driver<'c>,
    pub dice: fastrand::Rng,
}

impl<'c> Twins<'c> {
    pub fn new(case: &'c Case, rules: &Rules) -> Self {
        let [reference, subject] = [(); 2].map(|()| {
            let mut driver = Driver::new(case, rules);
            listen(&mut driver.world, case, EventKinds::NONE);
            driver
        });
        Self { reference, subject, dice: fastrand::Rng::with_seed(case.seed) }
    }

    pub fn call(&mut self, call: &Call) -> Verdict {
        let answers: [Answer; 2] = [self.subject.call(call), self.reference.call(call)];
        same("answer", answers[0], answers[1])
    }

    pub fn same_state(&self) -> Verdict {
        same_lists("queries", &self.subject.facts(), &self.reference.facts())?;
        let (found, expected) =
            (self.subject.world.state_hash(), self.reference.world.state_hash());
        same_lists("sections of the hash", &found.differences(&expected).collect::<Vec<_>>(), &[])
    }

    /// Compares the state, and the events down to their numbers, causes and handles.
    pub fn identical(&mut self) -> Verdict {
        let [found, expected] = [&mut self.subject, &mut self.reference].map(|it| {
            it.world.drain_events().map(|event| format!("{event:?}")).collect::<Vec<_>>()
        });
        same_lists("events", &found, &expected)?;
        self.same_state()
    }
}
