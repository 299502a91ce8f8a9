//! Taking an entity's image. Every secret that stays on the server is left out here.

use smallvec::SmallVec;

use super::layout::{
    CLOCKS, FIRST_PREDICTED, ability, attribute, carry, cast, flows, group, header, instance, rate,
    tag,
};
use super::names::NameWriter;
use super::words::{Field, RecordWriter, Sight, Word};
use crate::handles::{Entity, Row, SourceId, Who};
use crate::ids::{AbilityId, AttributeId, Tag};
use crate::number::Number;
use crate::rules::{EntityFlags, ExpiryPolicy, FlowFields, Visibility};
use crate::state::{
    AbilityState, Cast, Cooldown, InstanceFlags, InstanceSlot, InstanceState, LocalClock, Phase,
};
use crate::time::ClockTime;
use crate::view::View;

/// The flags of an instance that a client has a use for.
pub(super) const SENT_FLAGS: InstanceFlags = InstanceFlags::SUSPENDED
    .union(InstanceFlags::OWES)
    .union(InstanceFlags::HELD_BY_CAST)
    .union(InstanceFlags::AURA_CHILD)
    .union(InstanceFlags::ITEM)
    .union(InstanceFlags::LENT_CLOCKS);

struct Capture<'a, S> {
    view: View<'a>,
    row: Row,
    own: Sight,
    see: S,
    words: &'a mut Vec<Word>,
    names: NameWriter,
}

/// Fills `words` with the image of an entity that exists, as a client that sees it so may know it.
pub(crate) fn capture(
    view: View,
    row: Row,
    own: Sight,
    see: impl FnMut(Entity) -> Option<Sight>,
    words: &mut Vec<Word>,
) {
    words.clear();
    let mut capture = Capture { view, row, own, see, words, names: NameWriter::default() };
    capture.header();
    capture.attributes();
    capture.regeneration();
    capture.tags();
    for held in view.state.instances.holdings(row) {
        if view.rules.exposure.effect(held.effect) <= own.audience {
            capture.instance(held.slot);
        }
    }
    capture.abilities();
    capture.cast();
    capture.clocks();
    capture.names.finish(view, words);
    if !words.is_sorted_by_key(|word| word.key) {
        words.sort_unstable_by_key(|word| word.key);
    }
}

impl View<'_> {
    /// A handle's number in an image. Only a mirror has numbers that a prediction gave.
    #[inline]
    pub(super) fn portable(self, number: u64) -> u64 {
        if self.state.is_mirror { number } else { number % FIRST_PREDICTED }
    }
}

impl RecordWriter<'_> {
    #[inline(always)]
    fn put_cooldown(&mut self, fields: [Field; 2], cooldown: Cooldown) -> &mut Self {
        self.put(fields[0], cooldown.ends.flicks()).put(fields[1], cooldown.span.flicks())
    }
}

impl<S: FnMut(Entity) -> Option<Sight>> Capture<'_, S> {
    /// Zero for one that the client does not see.
    fn alias(&mut self, who: Who) -> i64 {
        if who == self.view.state.entities.who(self.row) {
            return self.own.alias.to_bits();
        }
        let sight = who.in_world(self.view.state.world).and_then(&mut self.see);
        sight.map_or(0, |sight| sight.alias.to_bits())
    }

    fn shows(&self, attribute: AttributeId) -> bool {
        self.view.rules.exposure.attribute(attribute) <= self.own.audience
    }

    fn is_for_owner(&self) -> bool {
        self.own.audience >= Visibility::Owner
    }

    fn header(&mut self) {
        let (row, entities) = (self.row, &self.view.state.entities);
        let summoner = self.view.state.links.summoner(row);
        let summoner = summoner.map_or(0, |summoner| self.alias(entities.who(summoner)));
        RecordWriter::new(self.words, header::PART, 0)
            .put(header::TEMPLATE, entities[row].template().index() as i64 + 1)
            .put(header::AUDIENCE, self.own.audience as i64)
            .put(header::IS_DEAD, entities.has(row, EntityFlags::DEAD).into())
            .put(header::HAS_KEY, entities.key(row).is_some().into())
            .put(header::KEY, entities.key(row).map_or(0, |key| key.0 as i64))
            .put(header::SOURCE_ID, entities.source_id(row).map_or(0, SourceId::to_bits) as i64)
            .put(header::SUMMONER, summoner);
    }

    fn attributes(&mut self) {
        let (rules, cells) = (self.view.rules, self.view.cells(self.row));
        for id in rules.attributes.ids() {
            if !self.shows(id) {
                continue;
            }
            let mut record = RecordWriter::new(self.words, attribute::PART, id.index() as u64);
            for (at, field) in rules.attribute_plan(id).fields().into_iter().enumerate() {
                record.put(attribute::FIRST.nth(at), cells.get(field).wrapping_sub(field.usual));
            }
        }
    }

    fn regeneration(&mut self) {
        let (view, cells) = (self.view, self.view.cells(self.row));
        let (exposure, audience) = (&view.rules.exposure, self.own.audience);
        let shown = view.regeneration(self.row).iter().enumerate();
        let shown = shown.filter(|(_, rule)| exposure.attribute(rule.attribute) <= audience);
        // A pool that is full and stays so reads the same from any anchor.
        let needs_anchor = shown.clone().any(|(place, rule)| {
            let (plan, rate) =
                (view.rules.attribute_plan(rule.attribute), cells.flow(place, rule).rate);
            let is_full = rate > Number::ZERO && cells.values(plan).base >= cells.number(plan.max);
            rule.interval.is_some() || rule.clock.is_some() || !is_full && rate != Number::ZERO
        });
        if needs_anchor {
            let (anchor, wake) = (cells.time(FlowFields::ANCHOR), cells.time(FlowFields::WAKE));
            let stop = if wake < view.now() { (wake - anchor).flicks() + 1 } else { 0 };
            RecordWriter::new(self.words, flows::PART, 0)
                .put(flows::ANCHOR, anchor.flicks())
                .put(flows::STOP, stop);
        }
        for (place, rule) in shown.clone() {
            RecordWriter::new(self.words, carry::PART, place as u64)
                .put(carry::CARRY, cells.flow(place, rule).carry);
        }
        for (place, rule) in shown {
            let field = FlowFields::of(place, &rule.amount).rate;
            RecordWriter::new(self.words, rate::PART, place as u64)
                .put(rate::RATE, cells.get(field).wrapping_sub(field.usual));
        }
    }

    fn tags(&mut self) {
        let (View { rules, state }, first) = (self.view, self.words.len());
        let hidden = self.hidden_holds();
        for count in state.tags.of(self.row) {
            let shown = match rules.exposure.declared(&state.symbols, count.tag) {
                Some(visibility) if visibility > self.own.audience => 0,
                Some(_) => count.direct(),
                None => {
                    let later = &hidden[hidden.partition_point(|&tag| tag < count.tag)..];
                    count.direct() - later.partition_point(|&tag| tag == count.tag) as u64
                }
            };
            if shown > 0 {
                let name = self.names.number(rules, count.tag.0) as u64;
                RecordWriter::new(self.words, tag::PART, name)
                    .put(tag::COUNT, shown.min(u32::MAX.into()) as i64);
            }
        }
        self.words[first..].sort_unstable_by_key(|word| word.key);
    }

    /// Sorted, each tag as often as a secret instance or the threshold of a secret attribute holds it.
    fn hidden_holds(&self) -> SmallVec<[Tag; 4]> {
        let (view, exposure, mut tags) = (self.view, &self.view.rules.exposure, SmallVec::new());
        // A mirror has been told of no others.
        if exposure.narrowest <= self.own.audience || view.state.is_mirror {
            return tags;
        }
        for (_, instance, def) in view.instances(self.row) {
            if instance.is_on() && exposure.effect(instance.effect) > self.own.audience {
                tags.extend_from_slice(&def.tags);
            }
        }
        for (index, threshold) in view.rules.thresholds.iter().enumerate() {
            if !self.shows(threshold.attribute) && view.holds_threshold(self.row, index) {
                tags.extend_from_slice(&threshold.tags);
            }
        }
        tags.sort_unstable();
        tags
    }

    fn instance(&mut self, slot: InstanceSlot) {
        let (view, instances) = (self.view, &self.view.state.instances);
        let InstanceState {
            effect,
            owner: _,
            credit,
            flags,
            stacks,
            expires,
            duration,
            next_pulse,
            period,
            pulses: _,
            values: _,
        } = instances.state(slot);
        let def = &view.rules.effects[effect];
        let mut flags = flags.intersection(SENT_FLAGS);
        if def.clock.of_source || def.period_clock.of_source {
            flags.insert(InstanceFlags::LENT_CLOCKS);
        }
        let deadline = |time: ClockTime| if time == ClockTime::NEVER { 0 } else { time.flicks() };
        let (source, number) = (self.alias(credit.who), view.portable(instances[slot].number.0));
        let mut record = RecordWriter::new(self.words, instance::PART, number);
        record
            .put(instance::EFFECT, effect.index() as i64 + 1)
            .put(instance::FLAGS, flags.bits().into())
            .put(instance::STACKS, stacks.into())
            .put(instance::EXPIRES, deadline(expires))
            .put(instance::DURATION, duration.flicks())
            .put(instance::NEXT_PULSE, deadline(next_pulse))
            .put(instance::PERIOD, period.flicks())
            .put(instance::SOURCE, source);
        if flags.contains(InstanceFlags::LENT_CLOCKS) {
            for (first, clock) in instance::CLOCKS.into_iter().zip(view.instance_clocks(slot)) {
                record.put_clock(first, clock);
            }
        }
        record.put(instance::ITEM, instances.item(slot).map_or(0, |item| item.0 as i64));
        if def.stacking.expiry == ExpiryPolicy::Each {
            for (at, timer) in instances.timers(slot).iter().enumerate() {
                record.put(instance::TIMERS.nth(at), timer.flicks());
            }
        }
        self.instance_values(slot, number);
    }

    /// Those that queries read, and for the owner those that a prediction does.
    fn instance_values(&mut self, slot: InstanceSlot, number: u64) {
        let (View { rules, state }, is_for_owner) = (self.view, self.is_for_owner());
        let (instance, audience) = (&state.instances[slot], self.own.audience);
        let (def, plan) = (&rules.effects[instance.effect], rules.effect_plan(instance.effect));
        let is_own = instance.source() == state.entities.who(self.row);
        let shows_of_source = |attribute| {
            let circle = if is_own { audience } else { Visibility::Everyone };
            rules.exposure.attribute(attribute) <= circle
                && (is_for_owner || def.modifiers.iter().any(|modifier| modifier.live))
        };
        let mut record = RecordWriter::new(self.words, instance::PART, number);
        for (at, &value) in
            state.instances.cells(slot).iter().enumerate().take(instance::MOST_VALUES)
        {
            let is_shown = if at < def.inputs.len() {
                true
            } else if at < plan.modifiers {
                shows_of_source(def.captures[at - def.inputs.len()].attribute)
            } else if at < plan.shield {
                rules.exposure.attribute(def.modifiers[at - plan.modifiers].attribute) <= audience
            } else if at < plan.strength {
                true
            } else if at < plan.followed {
                is_for_owner && at < plan.prepaid || at >= plan.place
            } else if at < plan.born {
                shows_of_source(def.follows[at - plan.followed])
            } else {
                is_for_owner
            };
            if is_shown {
                let first = if at < plan.born { instance::NUMBERS } else { instance::READINGS };
                record.put(first.nth(at), value);
            }
        }
    }

    fn abilities(&mut self) {
        let (view, abilities) = (self.view, &self.view.state.abilities);
        let lent = self.hidden_grants();
        let stored = abilities.of(self.row).iter().copied();
        let unstored = lent.iter().filter(|&&id| abilities.stored(self.row, id).is_none());
        let unstored: SmallVec<[_; 2]> = unstored.map(|&id| AbilityState::unused(id)).collect();
        for AbilityState { ability: id, granted, spent, cooldown, recharge } in
            stored.chain(unstored)
        {
            RecordWriter::new(self.words, ability::PART, id.index() as u64)
                .put(ability::IS_GRANTED, (granted || lent.contains(&id)).into())
                .put(ability::SPENT, spent.into())
                .put_cooldown(ability::COOLDOWN, cooldown)
                .put_cooldown(ability::RECHARGE, recharge);
        }
        for state in view.state.abilities.groups_of(self.row) {
            RecordWriter::new(self.words, group::PART, state.group.index() as u64)
                .put_cooldown(group::COOLDOWN, state.cooldown);
        }
    }

    /// What the server's own effects grant. The owner must know, or it could not ask for a use.
    fn hidden_grants(&self) -> SmallVec<[AbilityId; 2]> {
        let (exposure, mut grants) = (&self.view.rules.exposure, SmallVec::<[AbilityId; 2]>::new());
        if self.is_for_owner() && exposure.narrowest > self.own.audience {
            for (_, instance, def) in self.view.instances(self.row) {
                if instance.is_on() && exposure.effect(instance.effect) > self.own.audience {
                    grants.extend_from_slice(&def.abilities);
                }
            }
            grants.sort_unstable_by_key(|id| id.index());
            grants.dedup();
        }
        grants
    }

    fn cast(&mut self) {
        let casts = &self.view.state.casts;
        let Some(slot) = casts.of(self.row) else { return };
        let Cast {
            caster: _,
            target,
            ability,
            lifecycle,
            ticket: _,
            phase,
            committed,
            cast,
            channel,
            began,
            cast_ends,
            channel_ends,
            pulses,
            pulses_done,
            interrupters: _,
        } = casts[slot];
        let (target, is_for_owner) = (self.alias(target), self.is_for_owner());
        let mut record = RecordWriter::new(self.words, cast::PART, 0);
        let (delay, cut) = (cast_ends - began - cast, channel - (channel_ends - cast_ends));
        record
            .put(cast::ABILITY, ability.index() as i64 + 1)
            .put(cast::IS_CHANNELLING, (phase == Phase::Channelling).into())
            .put(cast::IS_COMMITTED, committed.into())
            .put(cast::LIFECYCLE, self.view.portable(lifecycle.0) as i64)
            .put(cast::TARGET, target)
            .put(cast::BEGAN, began.flicks())
            .put(cast::CAST, cast.flicks())
            .put(cast::CHANNEL, channel.flicks())
            .put(cast::DELAY, delay.flicks())
            .put(cast::CUT, cut.flicks())
            .put(cast::PULSES, pulses.into())
            .put(cast::PULSES_DONE, pulses_done.into())
            .put_point(cast::PLACE, casts.place(slot));
        for (at, input) in casts.inputs(slot).iter().enumerate().filter(|_| is_for_owner) {
            record.put(cast::INPUTS.nth(at), input.millionths());
        }
    }

    fn clocks(&mut self) {
        for id in self.view.rules.clocks.ids() {
            let (clock, fields) =
                (self.view.clock(self.row, Some(id)), self.view.rules.clock_fields(id));
            // Each rate goes as its distance from the usual one, as an attribute does.
            let usual = Number::from_millionths(fields.rate.usual);
            let (rate, earlier_rate) = (clock.rate - usual, clock.earlier_rate - usual);
            RecordWriter::new(self.words, CLOCKS, id.index() as u64)
                .put_clock(0, LocalClock { rate, earlier_rate, ..clock });
        }
    }
}
