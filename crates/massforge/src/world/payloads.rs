//! Payloads: effects that a rule has launched, and that the host delivers when its projectile hits.

use super::World;
use crate::gameplay::Attribution;
use crate::handles::{Entity, Payload, PayloadNumber, Point, SourceId};
use crate::ids::{EffectId, Input};
use crate::number::Number;
use crate::outcome::{Outcome, Refusal};
use crate::save::Command;
use crate::state::{Launch, PayloadSlot};
use crate::time::Time;

/// A payload that is on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PayloadStatus {
    /// The payload.
    pub payload: Payload,
    /// The effect that it applies.
    pub effect: EffectId,
    /// The stacks that it applies.
    pub stacks: u32,
    /// Who launched it. The handle may be stale.
    pub source: Option<Entity>,
    /// That entity's stable identity.
    pub source_id: Option<SourceId>,
    /// Whom it was aimed at. The handle may be stale.
    pub target: Option<Entity>,
    /// The place of the use or delivery that launched it.
    pub place: Option<Point>,
    /// The game time until it lands or lapses.
    pub remaining: Time,
    /// Whether it then [lands](World::set_auto_landing). Otherwise it lapses.
    pub lands: bool,
}

impl World {
    /// Applies a payload's effect, with the source as it was at the launch. The payload stays, so that
    /// it can pierce, until it is [released](Self::release) or its `lifetime` is over.
    ///
    /// The host's callbacks [see](crate::Context::place) `place`, or else the launch's own. An instant
    /// effect needs no target, as for a fireball that hits the ground.
    ///
    /// ```
    /// use massforge::{Action, Number, Rules, World};
    ///
    /// let rules = Rules::from_toml(r#"
    ///     attributes = { health = { default = 500, lethal = true }, power = {} }
    ///     effects.fireball.on_apply = [{ damage = "source.power" }]
    ///     templates = { mage.attributes.power = 200, orc = {} }
    /// "#)?;
    /// let mut world = World::new(&rules, 0);
    /// let (mage, orc) = (world.spawn(rules.template("mage")?)?, world.spawn(rules.template("orc")?)?);
    /// let launched = world.perform(&Action::launch(rules.effect("fireball")?).by(mage))?;
    /// let fireball = launched.payload.unwrap();
    ///
    /// world.despawn(mage)?;
    /// world.deliver(fireball, orc, None)?;
    /// world.release(fireball)?;
    /// assert_eq!(world.attribute(orc, rules.attribute("health")?), Some(Number::from(300)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Refusal::Stale`] if the payload has ended, or else why its application was refused.
    pub fn deliver(
        &mut self,
        payload: Payload,
        target: impl Into<Option<Entity>>,
        place: impl Into<Option<Point>>,
    ) -> Result<Outcome, Refusal> {
        let (target, place) = (target.into(), place.into());
        self.enter(|| Command::Deliver(payload, target, place)).run(|world| {
            let (slot, target) = (world.in_flight(payload), world.view().who(target));
            world.call(|run| match slot {
                Some(slot) => run.deliver(slot, target, place),
                None => Err(run.refuse(Refusal::Stale, target, Attribution::default())),
            })
        })
    }

    /// Ends a payload whose projectile is gone. It raises no event.
    ///
    /// # Errors
    /// [`Refusal::Stale`] if it has ended, or is another world's.
    pub fn release(&mut self, payload: Payload) -> Result<(), Refusal> {
        self.enter(|| Command::Release(payload)).run(|world| {
            let slot = world.in_flight(payload).ok_or(Refusal::Stale)?;
            world.state_mut().payloads.end(slot);
            Ok(())
        })
    }

    /// For a host with no projectiles of its own: each payload that is launched from now on is
    /// delivered to its target after its `flight`, and then ends. Fights and scenarios turn this on.
    ///
    /// Like the callbacks it describes the host, so it is not saved, and a rollback leaves it.
    pub fn set_auto_landing(&mut self, lands: bool) {
        self.enter(|| Command::SetAutoLanding(lands))
            .run(|world| world.callbacks.auto_landing = lands);
    }

    /// Whether new payloads [land by themselves](Self::set_auto_landing). At first they do not.
    pub fn auto_landing(&self) -> bool {
        self.callbacks.auto_landing
    }

    /// A payload, until it ends.
    pub fn payload(&self, payload: Payload) -> Option<PayloadStatus> {
        self.in_flight(payload).map(|slot| self.payload_status(slot))
    }

    /// The payload with this [number](Payload::number), until it ends. A save and a load keep the numbers.
    pub fn payload_numbered(&self, number: u64) -> Option<Payload> {
        let number = PayloadNumber(number);
        self.state.payloads.with_number(number).map(|_| number.in_world(self.state.world))
    }

    /// Every payload that is on its way, oldest first. It allocates, so it suits a load and not a frame.
    pub fn payloads(&self) -> impl Iterator<Item = PayloadStatus> {
        self.state.payloads.by_age().into_iter().map(|slot| self.payload_status(slot))
    }

    /// The inputs that a payload gives its effect, in the order of the effect's definition.
    pub fn payload_inputs(&self, payload: Payload) -> impl Iterator<Item = (Input, Number)> {
        let payloads = &self.state.payloads;
        self.in_flight(payload).into_iter().flat_map(move |slot| {
            let names = self.rules.0.effects[payloads[slot].effect].inputs.iter();
            names.map(|&(name, _)| name).zip(payloads.inputs(slot).iter().copied())
        })
    }

    fn in_flight(&self, payload: Payload) -> Option<PayloadSlot> {
        self.state
            .payloads
            .with_number(payload.number)
            .filter(|_| payload.world == self.state.world)
    }

    fn payload_status(&self, slot: PayloadSlot) -> PayloadStatus {
        let Launch { number, effect, stacks, source, source_key: _, target, place, ends, lands } =
            self.state.payloads[slot];
        let world = self.state.world;
        PayloadStatus {
            payload: number.in_world(world),
            effect,
            stacks,
            source: source.who.in_world(world),
            source_id: source.source_id,
            target: target.in_world(world),
            place,
            remaining: (ends - self.time()).max(Time::ZERO),
            lands,
        }
    }
}
