//! The instances of lasting effects. Each time is on the clock that the definition gives it.

use std::hint::select_unpredictable;
use std::iter::repeat_n;

use super::common::{Holder, Party, PlaceRecord, Timer};
use super::context::{Capture, Install, refill};
use super::links::Link;
use super::mix::{Mix, join};
use super::patch::{Outdated, Patch};
use super::values::{self, LabelledCapture, ModifierRecord};
use crate::gameplay::Change;
use crate::handles::{InstanceNumber, ItemKey, SourceId, Who};
use crate::ids::EffectId;
use crate::number::Number;
use crate::rules::{EffectDef, ExpiryPolicy, Lifetime, Rhythm};
use crate::save::codec::{Map, Name, record};
use crate::save::error::{Flaw, ensure};
use crate::state::{Credit, Debt, Holding, InstanceFlags, InstanceSlot, InstanceState};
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
        13 labelled_captures?: Vec<LabelledCapture>,
        14 vars?: Map<Name, Number>,
        /// Since it was made, if its effect reads that.
        15 elapsed?: Time,
        16 strength?: Option<Number>,
        17 parent?: Option<Link>,
        /// Its parent is an aura that keeps it.
        18 from_aura?: bool,
        /// What its live modifiers read of a source that is another entity, which may be loaded later.
        19 followed?: Map<Name, Number>,
        20 item?: Option<ItemKey>,
        21 place?: Option<PlaceRecord>,
    }

    struct PulseRecord {
        0 period: Time,
        1 next: Time,
        2 done: u32,
        /// Earned before the timing last changed, with the stacks that it still has.
        3 owed?: u32,
        /// Any other pulses that were earned, oldest first. They come before those.
        4 debts?: Vec<DebtRecord>,
        /// How much of the coming period has been paid for. It is negative if the period has shrunk.
        5 prepaid?: Time,
        /// It was a partial pulse that paid.
        6 part_paid?: bool,
    }

    #[derive(Copy)]
    struct DebtRecord {
        0 pulses: u32,
        /// What the instance had when they were earned.
        1 stacks: u32,
        /// How much of the first one's period a partial pulse has paid for.
        2 prepaid?: Time,
    }
}

/// The flags that are state. The others follow from the rest.
const SAVED_FLAGS: InstanceFlags =
    InstanceFlags::HELD_BY_CAST.union(InstanceFlags::AURA_CHILD).union(InstanceFlags::PART_PAID);

/// What an instance gets from the world that it comes into.
pub(super) struct Arrival<'a> {
    pub(super) effect: EffectId,
    pub(super) number: InstanceNumber,
    pub(super) patch: &'a Patch<'a>,
}

impl PulseRecord {
    #[inline]
    fn capture(view: View, slot: InstanceSlot, state: &InstanceState, now: ClockTime) -> Self {
        let instances = &view.state.instances;
        let (debts, owed) = match instances.debts(slot) {
            [earlier @ .., last] if (last.stacks, last.prepaid) == (state.stacks, Time::ZERO) => {
                (earlier, last.pulses)
            }
            all => (all, 0),
        };
        Self {
            period: state.period,
            next: state.next_pulse - now,
            done: state.pulses,
            owed,
            debts: debts
                .iter()
                .map(|&Debt { pulses, stacks, prepaid }| DebtRecord { pulses, stacks, prepaid })
                .collect(),
            prepaid: instances.prepaid(view.rules, slot),
            part_paid: state.flags.contains(InstanceFlags::PART_PAID),
        }
    }

    #[inline]
    fn validate(&self) -> Result<(), Flaw> {
        ensure(self.period >= Time::SHORTEST, "a period must be at least 1ms")?;
        ensure(
            self.debts
                .iter()
                .all(|debt| debt.pulses >= 1 && debt.stacks >= 1 && debt.prepaid >= Time::ZERO),
            "a debt needs a pulse and a stack, and its `prepaid` cannot be negative",
        )
    }

    /// `stacks` are those that the instance was saved with.
    #[inline]
    fn install(&self, into: &mut Install, slot: InstanceSlot, stacks: u32, now: ClockTime) {
        let Self { period, next, done, owed, ref debts, prepaid, part_paid } = *self;
        let (rules, instances) = (into.run.rules, &mut into.run.state.instances);
        let instance = &mut instances[slot];
        (instance.period, instance.next_pulse, instance.pulses) = (period, now.after(next), done);
        for &DebtRecord { pulses, stacks, prepaid } in debts {
            instances.add_debt(slot, Debt { pulses, stacks, prepaid });
        }
        if owed > 0 {
            instances.add_debt(slot, Debt { pulses: owed, stacks, prepaid: Time::ZERO });
        }
        if rules.effects[instances[slot].effect].partial_pulse {
            instances.set_prepaid(rules, slot, prepaid);
            instances[slot].flags.set(InstanceFlags::PART_PAID, part_paid);
        }
    }
}

impl EffectRecord {
    /// `kept` are the instances that the entity's record has.
    #[inline]
    pub(super) fn capture(&mut self, from: &mut Capture, slot: InstanceSlot, kept: &[Holding]) {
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
            labelled_captures,
            vars,
            elapsed,
            strength,
            parent,
            from_aura,
            followed,
            item,
            place,
        } = self;
        let (view, rules) = (from.view, from.view.rules);
        let state = view.state.instances.state(slot);
        let InstanceState {
            effect: id,
            owner,
            credit,
            flags,
            expires,
            next_pulse,
            values: cells,
            stacks: _,
            duration: _,
            period: _,
            pulses: _,
        } = state;
        let (def, plan, [now, period_now]) =
            (&rules.effects[id], rules.effect_plan(id), view.readings(slot));
        let numbers =
            |first: usize| cells[first..].iter().map(|&cell| Number::from_millionths(cell));

        *effect = from.names.of(&rules.effects, rules.effects.id(id));
        *stacks = state.stacks;
        *source = from.party(credit.who, || Party::Nobody);
        *source_id = credit.source_id;
        *duration = (expires != ClockTime::NEVER)
            .then(|| Timer { remaining: expires - now, total: state.duration });
        *pulse = (next_pulse != ClockTime::NEVER)
            .then(|| PulseRecord::capture(view, slot, &state, period_now));
        refill(stack_timers, view.state.instances.timers(slot).iter().map(|&timer| timer - now));
        *held_by_cast = flags.contains(InstanceFlags::HELD_BY_CAST);
        *parent = Link::capture(from, slot, kept);
        *from_aura = flags.contains(InstanceFlags::AURA_CHILD);
        *item = view.state.instances.item(slot);
        *place = view.state.instances.place(rules, slot).map(Into::into);

        from.inputs(inputs, &def.inputs, numbers(0));
        values::capture_captures(captures, labelled_captures, from, def, cells);
        values::capture_modifiers(modifiers, from, def, &cells[plan.modifiers..]);
        values::capture_triggers(triggers, from, def, &cells[plan.triggers..], now);
        *shield = def.shield.as_ref().and_then(|_| numbers(plan.shield).next());
        *strength = def.stacking.strength.as_ref().and_then(|_| numbers(plan.strength).next());
        *elapsed = if def.reads_elapsed {
            now - ClockTime::from_flicks(cells[plan.born])
        } else {
            Time::ZERO
        };
        let declared =
            def.vars.iter().map(|var| from.names.of_symbol(&view.state.symbols, var.name));
        refill(vars, declared.zip(numbers(plan.vars)));
        let follows_another = from.holder == Holder::World
            && flags.contains(InstanceFlags::BOUND)
            && credit.who.row != owner;
        let follows = def.follows.iter().take_while(|_| follows_another);
        refill(
            followed,
            follows.map(|&id| from.names.of(&rules.attributes, id)).zip(numbers(plan.followed)),
        );
    }

    #[inline]
    pub(super) fn validate(&self, holder: Holder) -> Result<(), Flaw> {
        let Self { stacks, duration, ref pulse, ref stack_timers, .. } = *self;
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
        pulse.as_ref().map_or(Ok(()), PulseRecord::validate)?;
        ensure(self.elapsed >= Time::ZERO, "`elapsed` cannot be negative")?;
        ensure(!self.from_aura || self.parent.is_some(), "`from_aura` needs a `parent`")?;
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

    /// Whether its stacks, timers and shield all have a place in the definition, which asks for no other
    /// timer, and for no source that a snapshot has left behind.
    pub(in crate::save) fn has_shape_of(&self, def: &EffectDef) -> bool {
        let finite = matches!(def.lifetime, Lifetime::Finite(_));
        self.stacks <= def.stacking.limit
            && self.duration.is_some() == finite
            && self.stack_timers.is_empty() != (finite && def.stacking.expiry == ExpiryPolicy::Each)
            && self.pulse.is_none() == matches!(def.rhythm, Rhythm::None)
            && (self.shield.is_none() || def.shield.is_some())
            && (self.source == Party::Itself || !def.ends_with_source)
    }

    /// Makes the entity's newest instance. Its parent, and a source that is another entity, are left
    /// for the caller to link.
    #[inline]
    pub(super) fn install(
        &self,
        into: &mut Install,
        change: &mut Change,
        arrival: Arrival,
    ) -> Outdated {
        let Self {
            effect: _,
            stacks,
            source,
            source_id,
            duration,
            ref pulse,
            ref modifiers,
            ref inputs,
            ref captures,
            ref stack_timers,
            shield,
            ref triggers,
            held_by_cast,
            ref labelled_captures,
            ref vars,
            elapsed,
            strength,
            parent: _,
            from_aura,
            ref followed,
            item,
            place,
        } = *self;
        let (Arrival { effect, number, patch }, rules, names) =
            (arrival, into.run.rules, into.names);
        let (def, plan) = (&rules.effects[effect], rules.effect_plan(effect));
        let credit = Credit { who: into.who(source, Who::NOBODY), source_id };
        let slot = into.run.state.instances.create(rules, into.row, effect, number);
        let mut outdated = Outdated {
            slot,
            duration: matches!(def.lifetime, Lifetime::Finite(_))
                && (patch.duration || duration.is_none()),
            period: !matches!(def.rhythm, Rhythm::None) && (patch.period || pulse.is_none()),
            shield: def.shield.is_some() && shield.is_none(),
            strength: def.stacking.strength.is_some() && strength.is_none(),
            captures: Vec::new(),
            modifiers: Vec::new(),
        };
        values::install_captures(captures, labelled_captures, into, def, &mut outdated);
        if source == Party::Itself {
            into.run.set_source(slot, credit);
        } else {
            into.run.state.instances.set_credit(slot, credit);
            if !def.follows.is_empty() {
                into.run.follow_source(slot);
            }
        }
        let [now, period_now] = into.run.view().readings(slot);

        let instances = &mut into.run.state.instances;
        instances.set_stacks(slot, stacks.min(def.stacking.limit));
        instances[slot].flags.set(InstanceFlags::HELD_BY_CAST, held_by_cast);
        instances[slot].flags.set(InstanceFlags::AURA_CHILD, from_aura);
        instances.set_item(slot, item);
        if let Some(place) = place {
            instances.set_place(rules, slot, place.into());
        }
        for (at, value) in names.inputs(&def.inputs, inputs).enumerate() {
            instances.set_value(slot, at, value);
        }
        for (at, var) in (plan.vars..).zip(&def.vars) {
            instances.set_value(slot, at, names.value_of(var.name, vars).unwrap_or(var.initial));
        }
        for &(name, value) in followed.iter().filter(|_| matches!(source, Party::Entity(_))) {
            if let Some(index) = def.follows.iter().position(|&id| names.find(name) == Some(id)) {
                instances.set_value(slot, plan.followed + index, value);
            }
        }
        if let (Some(left), Some(_)) = (shield, &def.shield) {
            instances.set_value(slot, plan.shield, left);
        }
        if let (Some(strength), Some(_)) = (strength, &def.stacking.strength) {
            instances.set_value(slot, plan.strength, strength);
        }
        if def.reads_elapsed {
            instances.set_time(slot, plan.born, now.before(elapsed));
        }
        if let (Some(Timer { remaining, total }), Lifetime::Finite(_)) = (duration, &def.lifetime) {
            let last = stack_timers.iter().copied().max().unwrap_or(remaining);
            instances.extras_mut(slot).duration = total;
            instances[slot].expires = now.after(last);
            if def.stacking.expiry == ExpiryPolicy::Each {
                // Under a lower limit, the newest stacks stay.
                let stacks = instances[slot].stacks() as usize;
                let own = &stack_timers[stack_timers.len().saturating_sub(stacks)..];
                let timers = own.iter().copied().chain(repeat_n(last, stacks - own.len()));
                instances.shift_timers(slot, 0, timers.map(|left| now.after(left)));
            }
        }

        if let Some(pulse) = pulse.as_ref().filter(|_| !matches!(def.rhythm, Rhythm::None)) {
            pulse.install(into, slot, stacks, period_now);
        }
        if !def.modifiers.is_empty() {
            values::install_modifiers(
                modifiers,
                into,
                patch,
                stacks > def.stacking.limit,
                &mut outdated,
            );
        }
        if !def.triggers.is_empty() {
            values::install_triggers(triggers, into, slot, now);
        }
        into.run.attach(change, slot);
        outdated
    }
}

/// An entity's instances count in their order, but the numbers of their handles do not.
///
/// Following each entity's list would miss the cache at every step. So each instance is hashed where
/// it lies, and then paired with the next younger one.
#[inline(never)]
pub(in crate::save) fn hash(view: View) -> u64 {
    const UNUSUAL: InstanceFlags = InstanceFlags::RETIRED
        .union(InstanceFlags::CLOCKED)
        .union(InstanceFlags::OWES)
        .union(InstanceFlags::ITEM);
    let (instances, now) = (&view.state.instances, ClockTime::of_world(view.now()));
    let by_slot = Vec::from_iter(instances.states().map(|(slot, state)| {
        if state.flags.intersects(UNUSUAL) {
            hash_unusual(view, slot)
        } else {
            mix(view, slot, &state, [ClockTime::ZERO; 2], now).end()
        }
    }));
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

#[inline(never)]
fn hash_unusual(view: View, slot: InstanceSlot) -> u64 {
    let (instances, state) = (&view.state.instances, view.state.instances.state(slot));
    if state.flags.contains(InstanceFlags::RETIRED) {
        return 0;
    }
    let readings = view.readings(slot);
    let debt = |mix: Mix, &Debt { pulses, stacks, prepaid }| {
        mix.two(join(pulses, stacks), prepaid.flicks() as u64)
    };
    let own = mix(view, slot, &state, readings, readings[0]);
    let own = instances.item(slot).map_or(own, |item| own.word(item.0));
    instances.debts(slot).iter().fold(own, debt).end()
}

/// Times count from `origins`, on the clocks of the duration and of the pulses. Only the world's clock
/// reads the same after a load, and so can do without.
#[inline(always)]
fn mix(
    view: View,
    slot: InstanceSlot,
    state: &InstanceState,
    origins: [ClockTime; 2],
    now: ClockTime,
) -> Mix {
    let InstanceState {
        effect,
        owner,
        credit,
        flags,
        stacks,
        expires,
        duration,
        next_pulse,
        period,
        pulses,
        values,
    } = *state;
    let [origin, period_origin] = origins;
    let since = |time: ClockTime, origin: ClockTime| {
        let span = time.flicks().wrapping_sub(origin.flicks());
        select_unpredictable(time == ClockTime::NEVER, time.flicks(), span) as u64
    };
    let what = u32::from(flags.intersection(SAVED_FLAGS).bits()) << 16 | effect.index() as u32;
    let mut mix = Mix::new(join(what, owner.0), join(pulses, stacks))
        .two(since(next_pulse, period_origin), since(expires, origin))
        .times(period, duration)
        .two(credit.who.to_bits(), credit.source_id.map_or(0, SourceId::to_bits));
    for &timer in view.state.instances.timers(slot) {
        mix = mix.two(0_u64, since(timer, origin));
    }
    let plan = view.rules.effect_plan(effect);
    values.iter().enumerate().fold(mix, |mix, (at, &value)| {
        // A trigger is as ready now as one whose cooldown ended long ago.
        let value = value.max(select_unpredictable(at < plan.triggers, i64::MIN, now.flicks()));
        mix.word(value.wrapping_sub(select_unpredictable(at < plan.born, 0, origin.flicks())) as u64)
    })
}
