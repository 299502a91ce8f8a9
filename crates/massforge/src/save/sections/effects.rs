//! The instances of lasting effects.

use std::hint::select_unpredictable;
use std::iter::repeat_n;

use smallvec::SmallVec;

use super::common::{Holder, Party, Timer};
use super::context::{Capture, Install, refill};
use super::mix::{Mix, join};
use super::patch::{Outdated, Patch};
use crate::gameplay::Change;
use crate::handles::{InstanceNumber, SourceId, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::rules::{
    Definitions, EffectDef, ExpiryPolicy, Lifetime, Operation, Rhythm, TriggerEvent,
};
use crate::save::codec::{
    Field, Map, Name, Names, Undecodable, Unpacker, integers, is_default, pack_uint, record,
};
use crate::save::error::{Flaw, ensure};
use crate::state::{Credit, Debt, Instance, InstanceFlags, InstanceSlot};
use crate::time::{ClockTime, Time};
use crate::view::View;

record! {
    struct EffectRecord {
        0 effect: Name,
        1 stacks: u32,
        2 source: Party,
        3 source_id?: Option<SourceId>,
        /// Until it, or one of its stacks, next runs out. `None` if it is infinite.
        4 duration?: Option<Timer>,
        5 pulse?: Option<PulseRecord>,
        /// One for each of the definition's, in its order.
        6 modifiers?: Vec<ModifierRecord>,
        7 inputs?: Map<Name, Number>,
        8 captures?: Map<Name, Number>,
        /// With `expiry = "each"`, oldest stack first.
        9 stack_timers?: Vec<Time>,
        10 shield?: Option<Number>,
        /// One for each of the definition's, by event, with the cooldown that it has left.
        11 triggers?: Vec<(Name, Time)>,
        12 held_by_cast?: bool,
    }

    #[derive(Copy)]
    struct PulseRecord {
        0 period: Time,
        1 next: Time,
        2 done: u32,
        /// Earned before the timing last changed.
        3 owed?: u32,
    }

    #[derive(Copy)]
    struct ModifierRecord {
        0 attribute: Name,
        1 operation: Operation,
        /// `None` if it is live.
        2 amount?: Option<Number>,
    }
}

/// Each at the place that it is packed as.
const OPERATIONS: [Operation; 5] = [
    Operation::Add,
    Operation::Percent,
    Operation::Multiply,
    Operation::AddFinal,
    Operation::Override,
];

integers! {
    Operation as Operation:
        |operation| operation as u64,
        |bits| OPERATIONS.get(usize::try_from(bits).ok()?).copied(),
        std::convert::identity, std::convert::identity;
}

impl Definitions {
    fn event_name(&self, event: TriggerEvent) -> &str {
        match event {
            TriggerEvent::Custom(event) => self.events.name(event),
            _ => TriggerEvent::BUILT_IN.iter().find(|it| it.1 == event).map_or("", |it| it.0),
        }
    }
}

/// What an instance gets from the world that it comes into.
pub(super) struct Arrival<'a> {
    pub(super) effect: EffectId,
    pub(super) number: InstanceNumber,
    pub(super) patch: &'a Patch<'a>,
}

/// Pairs each wanted item with the first saved one that suits it and is not yet taken.
#[inline]
fn pair_up<W, S>(
    wanted: &[W],
    saved: &[S],
    suits: impl Fn(&W, &S) -> bool,
) -> SmallVec<[Option<usize>; 4]> {
    let alike = wanted.iter().zip(saved).take_while(|(wanted, saved)| suits(wanted, saved)).count();
    let mut taken: SmallVec<_> = (0..alike).map(Some).collect();
    for item in &wanted[alike..] {
        let is_free = |&at: &usize| suits(item, &saved[at]) && !taken[alike..].contains(&Some(at));
        taken.push((alike..saved.len()).find(is_free));
    }
    taken
}

impl EffectRecord {
    #[inline]
    pub(super) fn capture(&mut self, from: &mut Capture, slot: InstanceSlot) {
        let Self {
            effect,
            stacks,
            source,
            source_id,
            duration,
            pulse,
            modifiers,
            inputs,
            captures,
            stack_timers,
            shield,
            triggers,
            held_by_cast,
        } = self;
        let (view, rules, now) = (from.view, from.view.rules, ClockTime::of_world(from.view.now()));
        let instances = &view.state.instances;
        let (instance, credit) = (&instances[slot], instances.credit(slot));
        let (def, plan) = (&rules.effects[instance.effect], rules.effect_plan(instance.effect));
        let values = |first: usize| (first..).map(move |at| instances.value(slot, at));

        *effect = from.names.of(&rules.effects, instance.effect);
        *stacks = instance.stacks();
        *source = from.party(credit.who, || Party::Nobody);
        *source_id = credit.source_id;
        *duration = (instance.expires != ClockTime::NEVER).then(|| Timer {
            remaining: instance.expires - now,
            total: instances.extras(slot).duration,
        });
        *pulse = (instance.next_pulse != ClockTime::NEVER).then(|| PulseRecord {
            period: instance.period,
            next: instance.next_pulse - now,
            done: instance.pulses,
            owed: instances.owed(slot),
        });
        refill(
            modifiers,
            def.modifiers.iter().zip(values(plan.modifiers)).map(|(def, amount)| ModifierRecord {
                attribute: from.names.of(&rules.attributes, def.attribute),
                operation: def.operation,
                amount: (!def.live).then_some(amount),
            }),
        );
        from.inputs(inputs, &def.inputs, values(0));
        let captured = def.captures.iter().map(|it| from.names.of(&rules.attributes, it.attribute));
        refill(captures, captured.zip(values(def.inputs.len())));
        refill(stack_timers, instances.timers(slot).iter().map(|&timer| timer - now));
        *shield = view.shield_of(slot);
        refill(
            triggers,
            def.triggers.iter().zip(plan.triggers..).map(|(trigger, at)| {
                (
                    from.names.table.intern(rules.event_name(trigger.event)),
                    instances.time(slot, at).left_at(now),
                )
            }),
        );
        *held_by_cast = instance.flags.contains(InstanceFlags::HELD_BY_CAST);
    }

    #[inline]
    pub(super) fn validate(&self, holder: Holder) -> Result<(), Flaw> {
        let Self { stacks, duration, pulse, ref stack_timers, .. } = *self;
        ensure(stacks >= 1, "`stacks` must be at least 1")?;
        let known = match self.source {
            Party::Nobody | Party::Itself => true,
            Party::Entity(_) => holder == Holder::World,
            Party::Outside(_) => false,
        };
        ensure(known, "this kind of save cannot have that `source`")?;
        ensure(
            duration.is_none_or(|timer| timer.total >= Time::SHORTEST),
            "a duration must be at least 1ms",
        )?;
        ensure(
            pulse.is_none_or(|pulse| pulse.period >= Time::SHORTEST),
            "a period must be at least 1ms",
        )?;
        if let Some(&first) = stack_timers.iter().min() {
            ensure(
                stack_timers.len() == stacks as usize,
                "`stack_timers` must have one timer for each stack",
            )?;
            ensure(
                duration.is_some_and(|timer| timer.remaining == first),
                "the duration's `remaining` must be the shortest of the `stack_timers`",
            )?;
        }
        ensure(self.shield.is_none_or(|left| left >= Number::ZERO), "a shield cannot be negative")?;
        ensure(
            self.triggers.iter().all(|trigger| trigger.1 >= Time::ZERO),
            "a trigger's cooldown cannot be negative",
        )
    }

    /// Whether its stacks, timers and shield all have a place in the definition, which asks for no other timer.
    pub(in crate::save) fn has_shape_of(&self, def: &EffectDef) -> bool {
        let finite = matches!(def.lifetime, Lifetime::Finite(_));
        self.stacks <= def.stacking.limit
            && self.duration.is_some() == finite
            && self.stack_timers.is_empty() != (finite && def.stacking.expiry == ExpiryPolicy::Each)
            && self.pulse.is_none() == matches!(def.rhythm, Rhythm::None)
            && (self.shield.is_none() || def.shield.is_some())
    }

    /// Makes the entity's newest instance.
    #[inline]
    pub(super) fn install(
        &self,
        into: &mut Install,
        change: &mut Change,
        arrival: Arrival,
    ) -> Outdated {
        // The rest are installed by the functions below.
        let Self {
            stacks,
            source,
            source_id,
            duration,
            pulse,
            ref inputs,
            shield,
            held_by_cast,
            effect: _,
            modifiers: _,
            captures: _,
            stack_timers: _,
            triggers: _,
        } = *self;
        let (Arrival { effect, number, patch }, rules) = (arrival, into.run.rules);
        let (def, credit) =
            (&rules.effects[effect], Credit { who: into.who(source, Who::NOBODY), source_id });
        let instances = &mut into.run.state.instances;
        let slot = instances.create(rules, into.row, effect, number);
        instances.set_credit(slot, credit);
        instances.set_stacks(slot, stacks.min(def.stacking.limit));
        instances[slot].flags.set(InstanceFlags::HELD_BY_CAST, held_by_cast);
        for (at, value) in into.names.inputs(&def.inputs, inputs).enumerate() {
            instances.set_value(slot, at, value);
        }
        if let Some(left) = shield.filter(|_| def.shield.is_some()) {
            instances.set_value(slot, rules.effect_plan(effect).shield, left);
        }
        let mut outdated = Outdated {
            slot,
            duration: matches!(def.lifetime, Lifetime::Finite(_))
                && (patch.duration || duration.is_none()),
            period: !matches!(def.rhythm, Rhythm::None) && (patch.period || pulse.is_none()),
            shield: def.shield.is_some() && shield.is_none(),
            captures: Vec::new(),
            modifiers: Vec::new(),
        };
        self.install_timing(into, slot, def);
        self.install_captures(into, def, &mut outdated);
        if !def.modifiers.is_empty() {
            self.install_modifiers(into, def, patch, &mut outdated);
        }
        if !def.triggers.is_empty() {
            self.install_triggers(into, slot, def);
        }
        into.run.attach(change, slot);
        outdated
    }

    #[inline]
    fn install_timing(&self, into: &mut Install, slot: InstanceSlot, def: &EffectDef) {
        let (now, instances) = (ClockTime::of_world(into.run.now()), &mut into.run.state.instances);
        if let Some(PulseRecord { period, next, done, owed }) = self.pulse
            && !matches!(def.rhythm, Rhythm::None)
        {
            let instance = &mut instances[slot];
            (instance.period, instance.next_pulse, instance.pulses) =
                (period, now.after(next), done);
            if owed > 0 {
                let stacks = instances[slot].stacks();
                instances.add_debt(slot, Debt { pulses: owed, stacks, prepaid: Time::ZERO });
            }
        }
        let (Some(duration), Lifetime::Finite(_)) = (self.duration, &def.lifetime) else { return };
        let last = self.stack_timers.iter().copied().max().unwrap_or(duration.remaining);
        instances.extras_mut(slot).duration = duration.total;
        instances[slot].expires = now.after(last);
        if def.stacking.expiry == ExpiryPolicy::Each {
            // Under a lower limit, the newest stacks stay.
            let stacks = instances[slot].stacks() as usize;
            let own = &self.stack_timers[self.stack_timers.len().saturating_sub(stacks)..];
            let timers = own.iter().copied().chain(repeat_n(last, stacks - own.len()));
            instances.shift_timers(slot, 0, timers.map(|left| now.after(left)));
        }
    }

    #[inline]
    fn install_captures(&self, into: &mut Install, def: &EffectDef, outdated: &mut Outdated) {
        for (index, attribute) in def.captures.iter().map(|it| it.attribute).enumerate() {
            let found =
                self.captures.iter().find(|(name, _)| into.names.find(*name) == Some(attribute));
            outdated.captures.extend(found.is_none().then_some(index));
            let value =
                found.map_or(into.run.rules.attributes[attribute].default, |&(_, value)| value);
            into.run.state.instances.set_value(outdated.slot, def.inputs.len() + index, value);
        }
    }

    fn install_modifiers(
        &self,
        into: &mut Install,
        def: &EffectDef,
        patch: &Patch,
        outdated: &mut Outdated,
    ) {
        let (rules, clipped) = (into.run.rules, self.stacks > def.stacking.limit);
        let pairs = pair_up(&def.modifiers, &self.modifiers, |modifier, saved| {
            (modifier.operation, modifier.live) == (saved.operation, saved.amount.is_none())
                && into.names.find(saved.attribute) == Some(modifier.attribute)
        });
        for (index, (modifier, &at)) in def.modifiers.iter().zip(&pairs).enumerate() {
            if modifier.live {
                continue;
            }
            let stays = |at| {
                patch.was_rolled(at) || !clipped && patch.has_same_amount(rules, def, at, index)
            };
            let old = at.and_then(|at| self.modifiers[at].amount);
            let known = old.filter(|_| at.is_some_and(stays)).or(modifier.amount.as_constant());
            outdated.modifiers.extend(known.is_none().then_some(index));
            let neutral = Number::from(modifier.operation == Operation::Multiply);
            into.run.state.instances.set_modifier(
                rules,
                outdated.slot,
                index,
                known.or(old).unwrap_or(neutral),
            );
        }
    }

    fn install_triggers(&self, into: &mut Install, slot: InstanceSlot, def: &EffectDef) {
        let (rules, now, instances) =
            (into.run.rules, ClockTime::of_world(into.run.now()), &mut into.run.state.instances);
        let pairs = pair_up(&def.triggers, &self.triggers, |trigger, (event, _)| {
            rules.event_name(trigger.event) == &into.names.table[*event]
        });
        for (place, at) in (rules.effect_plan(instances[slot].effect).triggers..).zip(pairs) {
            instances.set_time(
                slot,
                place,
                now.after(at.map_or(Time::ZERO, |at| self.triggers[at].1)),
            );
        }
    }
}

/// An entity's instances count in their order, but the numbers of their handles do not.
///
/// Following each entity's list would miss the cache at every step. So each instance is hashed where
/// it lies, and then paired with the next younger one.
#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    let instances = &view.state.instances;
    let hash =
        |(slot, own): (_, &Instance)| if own.is_retired() { 0 } else { hash_one(view, slot, own) };
    let by_slot = Vec::from_iter(instances.slots().map(hash));
    let mut total = 0_u64;
    for holdings in instances.holdings_by_row() {
        holdings.iter().rev().fold(0_u64, |younger, held| {
            let own = by_slot[held.slot.index()];
            total = total.wrapping_add(own.wrapping_mul(younger.rotate_left(32) | 1));
            own
        });
    }
    total
}

#[inline(always)]
fn hash_one(view: View, slot: InstanceSlot, own: &Instance) -> u64 {
    let (instances, first_trigger) =
        (&view.state.instances, view.rules.effect_plan(own.effect).triggers);
    let held = own.flags.intersection(InstanceFlags::HELD_BY_CAST).bits();
    let what = u32::from(held) << 16 | u32::from(own.effect.0);
    let mut mix = Mix::new(join(what, own.owner.0), join(own.pulses, own.stacks()))
        .times(own.next_pulse.in_world(), own.expires.in_world())
        .times(own.period, instances.extras(slot).duration)
        .two(own.source().to_bits(), instances.credit(slot).source_id.map_or(0, SourceId::to_bits));
    if own.flags.contains(InstanceFlags::OWES) {
        mix = mix.two(instances.owed(slot), u64::MAX);
    }
    let mix = instances
        .timers(slot)
        .iter()
        .fold(mix, |mix, &timer| mix.times(Time::ZERO, timer.in_world()));
    let values = instances.cells(slot).iter().enumerate().map(|(at, &value)| {
        // A trigger is as ready now as one whose cooldown ended long ago.
        value.max(select_unpredictable(at < first_trigger, i64::MIN, view.now().flicks())) as u64
    });
    values.fold(mix, Mix::word).end()
}
