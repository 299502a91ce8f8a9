//! Showing the engine's events to the game: as messages, and to observers.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use massforge::EventKinds;

use crate::batch::Batch;
use crate::events::{Damaged, Died, GameplayEvent, Healed, Shown};
use crate::gameplay::Gameplay;

type Writers = (
    ResMut<'static, Gameplay>,
    MessageWriter<'static, GameplayEvent>,
    MessageWriter<'static, Damaged>,
    MessageWriter<'static, Healed>,
    MessageWriter<'static, Died>,
);

type Trigger = fn(&mut World, &GameplayEvent);

#[derive(Default)]
pub(crate) struct Herald {
    writers: Option<Box<SystemState<Writers>>>,
    /// Copies of the messages, made only if something has ever observed such an event.
    unobserved: Vec<GameplayEvent>,
}

impl Herald {
    /// Moves the surveyed events from the engine straight into messages, since they are large.
    pub(crate) fn write(&mut self, world: &mut World, batch: &Batch, published: EventKinds) {
        let is_observed = triggers(world).next().is_some();
        let writers = self.writers.get_or_insert_with(|| Box::new(SystemState::new(world)));
        let (mut gameplay, mut all, mut damaged, mut healed, mut died) =
            writers.get_mut(world).expect("the plugin adds these resources");
        batch.drain(&mut gameplay, published, |event| {
            write(&mut damaged, &event);
            write(&mut healed, &event);
            write(&mut died, &event);
            if is_observed {
                self.unobserved.push(event.clone());
            }
            all.write(event);
        });
    }

    /// Runs the observers. Their commands wait for the next flush, so their events follow these.
    pub(crate) fn trigger(&mut self, world: &mut World) {
        if self.unobserved.is_empty() {
            return;
        }
        let triggers = triggers(world);
        for event in self.unobserved.drain(..) {
            triggers.clone().for_each(|trigger| trigger(world, &event));
        }
    }
}

#[inline]
fn write<E: Shown>(writer: &mut MessageWriter<E>, event: &GameplayEvent) {
    if let Some(message) = E::from_event(event) {
        writer.write(message);
    }
}

/// How to trigger each event that something has ever observed.
fn triggers(world: &World) -> impl Iterator<Item = Trigger> + Clone + use<> {
    fn of<E: Shown>(world: &World) -> Option<Trigger> {
        world.event_key::<E>()?;
        Some(|world, event| E::from_event(event).into_iter().for_each(|event| world.trigger(event)))
    }
    let all = [of::<GameplayEvent>, of::<Damaged>, of::<Healed>, of::<Died>];
    all.map(|trigger| trigger(world)).into_iter().flatten()
}
