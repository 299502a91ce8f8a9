//! Queries for a HUD or an AI. None allocates or changes anything.

use serde::Serialize;

use super::World;
use crate::handles::{Entity, InstanceHandle, ItemKey, Lifecycle, Point, Row, SourceId};
use crate::ids::{AbilityId, CooldownGroupId, EffectId, Input, Tag};
use crate::number::Number;
use crate::state::{CastSlot, Cooldown, InstanceSlot, Phase};
use crate::time::{ClockTime, Time};

/// Time that is running out, in the seconds of its own clock. The default is one that is over.
///
/// ```
#[doc = include_str!("../example.txt")]
/// world.use_ability(&Use::new(bolt, mage).on(orc))?;
/// world.advance(Time::from_secs(2))?;
/// let cooldown = world.cooldown(mage, bolt);
/// assert_eq!((cooldown.is_over(), cooldown.fraction_left()), (false, "0.75".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Countdown {
    /// What is left.
    pub remaining: Time,
    /// The full length, as it was last evaluated.
    pub total: Time,
}

impl Countdown {
    pub(super) fn of(cooldown: Cooldown, now: ClockTime) -> Self {
        Self { remaining: cooldown.ends.left_at(now), total: cooldown.span }
    }

    /// Whether no time is left.
    pub fn is_over(self) -> bool {
        self.remaining == Time::ZERO
    }

    /// What is left as a share of the total, from 1 down to 0.
    pub fn fraction_left(self) -> Number {
        Number::ONE.scaled(self.remaining.flicks(), self.total.flicks()).min(Number::ONE)
    }
}

/// One instance of a lasting effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EffectStatus {
    /// The effect.
    pub effect: EffectId,
    /// The instance.
    pub instance: InstanceHandle,
    /// Its stacks.
    pub stacks: u32,
    /// Its time left, or `None` if it is infinite.
    pub duration: Option<Countdown>,
    /// The time until it next loses a stack, or `None` if it is infinite. It is less than `duration`
    /// only where each stack has its own timer.
    pub next_drop: Option<Countdown>,
    /// The time to its next pulse, or `None` if it does not pulse.
    pub next_pulse: Option<Time>,
    /// Who applied it last. The handle may be stale.
    pub source: Option<Entity>,
    /// That entity's stable identity.
    pub source_id: Option<SourceId>,
    /// What its shield can still absorb, if it has one.
    pub shield: Option<Number>,
    /// Whether a `suspended_by` tag has switched it off.
    pub suspended: bool,
    /// The instance that it ends with, and that one's owner.
    pub parent: Option<(Entity, InstanceHandle)>,
    /// The key of the item that gave it. [`World::inputs`] has what was rolled for that.
    pub item: Option<ItemKey>,
    /// Where it was applied, if its effect has `keeps_place`.
    pub place: Option<Point>,
}

/// The part of a use that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CastPhase {
    /// The wait before the ability takes effect.
    Cast,
    /// The pulses after it.
    Channel,
}

/// A cast or channel in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CastStatus {
    /// The ability.
    pub ability: AbilityId,
    /// The use.
    pub lifecycle: Lifecycle,
    /// Who is using it.
    pub caster: Entity,
    /// On whom, if it takes a target.
    pub target: Option<Entity>,
    /// The place that it is aimed at, if it was given one.
    pub place: Option<Point>,
    /// The part that is running.
    pub phase: CastPhase,
    /// That part's time.
    pub progress: Countdown,
    /// Whether the cost, cooldown and charge have been taken.
    pub committed: bool,
    /// The channel's pulses so far.
    pub pulses_done: u32,
    /// The channel's pulses in all.
    pub pulses: u32,
}

impl World {
    /// The entity's lasting instances, oldest first.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.perform(&Action::apply(poison).on(orc).by(mage))?;
    /// world.advance(Time::from_millis(1500))?;
    /// let status = world.effects(orc).next().unwrap();
    /// assert_eq!((status.source, status.next_pulse), (Some(mage), Some(Time::from_millis(500))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn effects(&self, entity: Entity) -> impl Iterator<Item = EffectStatus> {
        let (view, world) = (self.view(), self.state.world);
        view.row(entity).into_iter().flat_map(move |row| view.instances(row)).map(
            move |(slot, instance, _)| {
                let extras = view.state.instances.extras(slot);
                let ([own_now, now], instances) = (view.readings(slot), &view.state.instances);
                let next_pulse = if instances.owed(slot) > 0 { now } else { instance.next_pulse };
                let parent = view.state.links.parent(slot).map(|parent| &instances[parent]);
                EffectStatus {
                    effect: view.rules.effects.id(instance.effect),
                    instance: instance.number.in_world(world),
                    stacks: instance.stacks(),
                    duration: view
                        .time_left(slot)
                        .map(|remaining| Countdown { remaining, total: extras.duration }),
                    next_drop: (instance.expires != ClockTime::NEVER).then(|| {
                        Countdown::of(
                            Cooldown { ends: instance.expires, span: extras.duration },
                            own_now,
                        )
                    }),
                    next_pulse: (next_pulse != ClockTime::NEVER).then(|| next_pulse.left_at(now)),
                    source: instance.source().in_world(world),
                    source_id: view.state.instances.credit(slot).source_id,
                    shield: view.shield_of(slot),
                    suspended: !instance.is_on(),
                    parent: parent.map(|it| (view.entity(it.owner), it.number.in_world(world))),
                    item: instances.item(slot),
                    place: instances.place(view.rules, slot),
                }
            },
        )
    }

    fn instance_slot(&self, entity: Entity, instance: InstanceHandle) -> Option<InstanceSlot> {
        let row = self.view().row(entity).filter(|_| instance.world == self.state.world)?;
        self.state.instances.with_number(row, instance.number)
    }

    /// The inputs of one of the entity's instances, in the order of their definition.
    pub fn inputs(
        &self,
        entity: Entity,
        instance: InstanceHandle,
    ) -> impl Iterator<Item = (Input, Number)> {
        let instances = &self.state.instances;
        self.instance_slot(entity, instance).into_iter().flat_map(move |slot| {
            let declared = self.rules.0.effects[instances[slot].effect].inputs.iter().enumerate();
            declared.map(move |(at, &(name, _))| (name, instances.value(slot, at)))
        })
    }

    /// The vars of one of the entity's instances, by name, in the order of their definition.
    pub fn vars(
        &self,
        entity: Entity,
        instance: InstanceHandle,
    ) -> impl Iterator<Item = (&str, Number)> {
        let (view, instances) = (self.view(), &self.state.instances);
        self.instance_slot(entity, instance).into_iter().flat_map(move |slot| {
            let effect = instances[slot].effect;
            let vars =
                (view.rules.effect_plan(effect).vars..).zip(&view.rules.effects[effect].vars);
            vars.map(move |(at, var)| {
                (view.state.symbols.name(var.name), instances.value(slot, at))
            })
        })
    }

    /// The most stacks that one instance of an effect can have on the entity now.
    pub fn stack_limit(&self, entity: Entity, effect: EffectId) -> u32 {
        let found = self.view().row(entity).zip(self.rules.0.effects.followed(effect));
        found.map_or(0, |(row, def)| self.view().stack_limit(row, def))
    }

    /// The stacks of an effect on the entity, over all its instances.
    pub fn stacks(&self, entity: Entity, effect: EffectId) -> u32 {
        let found = self.view().row(entity).zip(self.rules.0.effects.follow(effect));
        found.map_or(0, |(row, effect)| self.state.instances.total_stacks(row, effect))
    }

    /// What the entity's shields can still absorb.
    pub fn shield(&self, entity: Entity) -> Number {
        self.view().row(entity).map_or(Number::ZERO, |row| self.view().shield(row))
    }

    /// The tags that the entity holds, each with its count apart from its children's, in name order.
    pub fn tags(&self, entity: Entity) -> impl Iterator<Item = (Tag, u32)> {
        let row = self.view().row(entity);
        // The lists are short, and picking the next each time needs no buffer to sort in.
        let after = move |last: Option<Tag>| {
            let counts = self.state.tags.of(row?);
            let later = counts
                .filter(|count| last.is_none_or(|last| self.name(count.tag) > self.name(last)));
            later
                .min_by_key(|count| self.name(count.tag))
                .map(|count| (count.tag, count.own.saturating_add(count.held)))
        };
        std::iter::successors(after(None), move |&(last, _)| after(Some(last)))
    }

    pub(super) fn ability_of(
        &self,
        entity: Entity,
        ability: AbilityId,
    ) -> Option<(Row, AbilityId)> {
        self.view().row(entity).zip(self.rules.0.abilities.follow(ability))
    }

    /// One of an ability's timers, which is over for a stale handle.
    fn countdown(
        &self,
        entity: Entity,
        ability: AbilityId,
        timer: impl Fn(Row, AbilityId) -> Cooldown,
    ) -> Countdown {
        let of = |(row, ability)| {
            Countdown::of(timer(row, ability), self.view().cooldown_reading(row, ability))
        };
        self.ability_of(entity, ability).map(of).unwrap_or_default()
    }

    /// Whether the entity has the ability, from its template, a grant or an effect.
    pub fn is_granted(&self, entity: Entity, ability: AbilityId) -> bool {
        self.ability_of(entity, ability)
            .is_some_and(|(row, ability)| self.view().is_granted(row, ability))
    }

    /// The abilities that the entity has, in the order of the rules.
    pub fn abilities(&self, entity: Entity) -> impl Iterator<Item = AbilityId> {
        self.rules.0.abilities.ids().filter(move |&ability| self.is_granted(entity, ability))
    }

    /// The ability's own cooldown or, while it has no charge left and that takes longer, the wait for one.
    pub fn cooldown(&self, entity: Entity, ability: AbilityId) -> Countdown {
        self.countdown(entity, ability, |row, ability| self.view().own_wait(row, ability))
    }

    /// A shared group's cooldown.
    pub fn group_cooldown(&self, entity: Entity, group: CooldownGroupId) -> Countdown {
        let view = self.view();
        let found = view.row(entity).zip(view.rules.groups.follow(group));
        found
            .map(|(row, group)| {
                Countdown::of(view.group(row, group), view.group_reading(row, group))
            })
            .unwrap_or_default()
    }

    /// How many charges the entity has of an ability when none is spent.
    pub fn max_charges(&self, entity: Entity, ability: AbilityId) -> u32 {
        self.ability_of(entity, ability)
            .map_or(0, |(row, ability)| self.view().max_charges(row, ability))
    }

    /// The charges that are ready. An ability without charges has none.
    pub fn charges(&self, entity: Entity, ability: AbilityId) -> u32 {
        self.ability_of(entity, ability)
            .map_or(0, |(row, ability)| self.view().charges(row, ability))
    }

    /// The return of the next charge. It is over when none is missing.
    pub fn recharge(&self, entity: Entity, ability: AbilityId) -> Countdown {
        self.countdown(entity, ability, |row, ability| self.view().ability(row, ability).recharge)
    }

    /// The entity's cast or channel, if it has one.
    ///
    /// ```
    #[doc = include_str!("../example.txt")]
    /// world.use_ability(&Use::new(bolt, mage).on(orc))?;
    /// world.advance(Time::from_millis(400))?;
    /// assert_eq!(world.cast(mage).unwrap().progress.remaining, Time::from_millis(600));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn cast(&self, entity: Entity) -> Option<CastStatus> {
        self.state.casts.of(self.view().row(entity)?).map(|slot| self.cast_status(slot))
    }

    /// The cast or channel of a use, until it ends.
    pub fn lifecycle(&self, lifecycle: Lifecycle) -> Option<CastStatus> {
        self.running(lifecycle).map(|slot| self.cast_status(slot))
    }

    pub(super) fn running(&self, lifecycle: Lifecycle) -> Option<CastSlot> {
        self.state
            .casts
            .with_lifecycle(lifecycle.number)
            .filter(|_| lifecycle.world == self.state.world)
    }

    fn cast_status(&self, slot: CastSlot) -> CastStatus {
        let cast = &self.state.casts[slot];
        let (phase, span) = match cast.phase {
            Phase::Casting => (CastPhase::Cast, cast.cast),
            Phase::Channelling => (CastPhase::Channel, cast.channel),
        };
        CastStatus {
            ability: cast.ability,
            lifecycle: cast.lifecycle.in_world(self.state.world),
            caster: self.view().entity(cast.caster),
            target: cast.target.in_world(self.state.world),
            place: self.state.casts.place(slot),
            phase,
            progress: Countdown::of(
                Cooldown { ends: cast.phase_ends(), span },
                self.view().cast_reading(cast),
            ),
            committed: cast.committed,
            pulses_done: cast.pulses_done,
            pulses: cast.pulses,
        }
    }
}
