//! Putting a checked image into a mirror's state, just as it is: nothing is settled or scheduled.

use super::layout::{
    CLOCKS, ability, attribute, carry, cast, flows, group, header, instance, rate, tag,
};
use super::names::Name;
use super::words::{Field, Record, Word};
use crate::handles::{HostKey, InstanceNumber, ItemKey, LifecycleNumber, Row, SourceId, Who};
use crate::ids::{AttributeId, ClockId, Tag};
use crate::number::Number;
use crate::rules::{
    Definitions, EntityFlags, ExpiryPolicy, FlowFields, Lifetime, Rhythm, Visibility,
};
use crate::state::{
    AbilityState, Cast, Cooldown, Credit, Debt, InstanceFlags, LocalClock, Phase, State,
};
use crate::time::{ClockTime, Time};

/// What an image says that the state has no place for, or none yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shown {
    pub(crate) audience: Visibility,
    pub(crate) summoner: Who,
}

pub(super) fn audience(head: Record) -> Option<Visibility> {
    let all = [Visibility::Everyone, Visibility::Team, Visibility::Owner, Visibility::Server];
    all.into_iter().find(|&audience| audience as i64 == head.get(header::AUDIENCE))
}

pub(super) fn own_clock(rules: &Definitions, id: ClockId, record: Record) -> LocalClock {
    let (clock, usual) =
        (record.clock(0), Number::from_millionths(rules.clock_fields(id).rate.usual));
    LocalClock { rate: clock.rate + usual, earlier_rate: clock.earlier_rate + usual, ..clock }
}

/// The attributes to which an image gives other than the usual values.
pub(crate) fn values_in(rules: &Definitions, image: &[Word]) -> impl Iterator<Item = AttributeId> {
    let keys = Record::all(image).map(Record::key).filter(|key| key.part() == attribute::PART);
    keys.map(|key| rules.attributes.id_at(key.item() as usize))
}

/// Empties a row, if it has an entity. The entity's links to its summoner and summons stay.
pub(crate) fn clear(rules: &Definitions, state: &mut State, row: Row) {
    if state.entities.headers.get(row.index()).is_none_or(|it| it.flags.is_empty()) {
        return;
    }
    while let Some(&held) = state.instances.holdings(row).last() {
        state.instances.retire(rules, held.slot);
        state.lent_clocks.remove(&held.slot.index());
    }
    state.instances.free_retired();
    state.casts.of(row).into_iter().for_each(|slot| _ = state.casts.end(slot));
    state.tags.clear(row);
    state.abilities.clear(row);
    state.entities.destroy(row);
    // The server says which row an entity has.
    state.entities.free.clear();
}

/// Makes `who` the entity of the image, in place of any that has its row.
pub(crate) fn install(rules: &Definitions, state: &mut State, who: Who, image: &[Word]) -> Shown {
    let (row, head) = (who.row, Record::find(image, header::PART, 0));
    let audience = audience(head).unwrap_or_default();
    let template = rules.templates.id_at(head.place(header::TEMPLATE).unwrap_or_default());
    clear(rules, state, row);
    let entities = &mut state.entities;
    entities.make_vacant_rows(entities.headers.len().max(row.index() + 1));
    entities[row].serial = who.serial;
    entities.occupy(rules, row, template);
    entities[row].flags.set(EntityFlags::DEAD, head.get(header::IS_DEAD) != 0);
    if head.get(header::HAS_KEY) != 0 {
        let key = HostKey(head.get(header::KEY) as u64);
        // The image in which its former holder gave it up may be late.
        entities.with_key(key).into_iter().for_each(|former| entities.set_key(former, None));
        entities.set_key(row, Some(key));
    }
    if let Some(id) = SourceId::from_bits(head.get(header::SOURCE_ID) as u64) {
        entities.set_source_id(row, id);
    }
    let regen = &rules.templates[template].regen;
    entities[row].flags.set(EntityFlags::REGENERATES, !regen.is_empty());
    for (place, rule) in regen.iter().enumerate() {
        let rate = FlowFields::of(place, &rule.amount).rate;
        if rules.exposure.attribute(rule.attribute) > audience {
            entities.set(row, rate, 0);
        }
    }

    let mut into = Install { rules, state, row };
    for record in Record::all(image) {
        let item = record.key().item() as usize;
        let flow = || FlowFields::of(item, &regen[item].amount);
        match record.key().part() {
            attribute::PART => {
                let fields = rules.attribute_plan(rules.attributes.id_at(item)).fields();
                for (at, field) in fields.into_iter().enumerate() {
                    into.set_distance(field, record.get(attribute::FIRST.nth(at)));
                }
            }
            flows::PART => into.anchor(record),
            carry::PART => into.set_distance(flow().carry, record.get(carry::CARRY)),
            rate::PART => into.set_distance(flow().rate, record.get(rate::RATE)),
            tag::PART => into.tag(image, record),
            instance::PART => into.instance(record),
            ability::PART => into.ability(record),
            group::PART => {
                let cooldown = record.cooldown(group::COOLDOWN);
                into.state.abilities.set_group(row, rules.groups.id_at(item), cooldown);
            }
            cast::PART => into.cast(record),
            CLOCKS => {
                let id = rules.clocks.id_at(item);
                into.state.entities.set_clock(
                    row,
                    rules.clock_fields(id),
                    own_clock(rules, id, record),
                );
            }
            _ => {}
        }
    }
    Shown { audience, summoner: head.who(header::SUMMONER) }
}

impl Record<'_> {
    fn span(self, field: Field) -> Time {
        Time::from_flicks(self.get(field))
    }

    fn reading(self, field: Field) -> ClockTime {
        ClockTime::from_flicks(self.get(field))
    }

    fn cooldown(self, fields: [Field; 2]) -> Cooldown {
        Cooldown { ends: self.reading(fields[0]), span: self.span(fields[1]) }
    }
}

struct Install<'a> {
    rules: &'a Definitions,
    state: &'a mut State,
    row: Row,
}

impl Install<'_> {
    fn set_distance(&mut self, field: crate::rules::Field, distance: i64) {
        self.state.entities.set(self.row, field, field.usual.wrapping_add(distance));
    }

    fn anchor(&mut self, record: Record) {
        let (anchor, stop) = (record.span(flows::ANCHOR), record.get(flows::STOP));
        self.state.entities.set(self.row, FlowFields::ANCHOR, anchor.flicks());
        if stop > 0 {
            let wake = anchor.after(Time::from_flicks(stop - 1));
            self.state.entities.set(self.row, FlowFields::WAKE, wake.flicks());
        }
    }

    /// The whole count goes in as the entity's own.
    fn tag(&mut self, image: &[Word], record: Record) {
        let name = Name::read(self.rules, image, record.key().item()).ok();
        if let Some(symbol) = name.and_then(|it| it.intern(self.rules, &mut self.state.symbols)) {
            let own = record.get(tag::COUNT) as u32;
            self.state.tags.change(self.row, Tag(symbol), &self.state.symbols, |it| it.own = own);
        }
    }

    fn instance(&mut self, record: Record) {
        let (rules, instances) = (self.rules, &mut self.state.instances);
        let effect = rules.effects.id_at(record.place(instance::EFFECT).unwrap_or_default());
        let (def, plan) = (&rules.effects[effect], rules.effect_plan(effect));
        let (number, stacks) =
            (InstanceNumber(record.key().item()), record.get(instance::STACKS) as u32);
        let flags = InstanceFlags::from_bits_truncate(record.get(instance::FLAGS) as u16);
        let slot = instances.create(rules, self.row, effect, number);
        instances[slot].flags.insert(flags);
        instances.set_credit(slot, Credit { who: record.who(instance::SOURCE), source_id: None });
        instances.set_stacks(slot, stacks);
        let item = ItemKey(record.get(instance::ITEM) as u64);
        instances.set_item(slot, flags.contains(InstanceFlags::ITEM).then_some(item));
        if matches!(def.lifetime, Lifetime::Finite(_)) {
            instances[slot].expires = record.reading(instance::EXPIRES);
            instances.extras_mut(slot).duration = record.span(instance::DURATION);
            if def.stacking.expiry == ExpiryPolicy::Each {
                let timers =
                    (0..stacks as usize).map(|at| record.reading(instance::TIMERS.nth(at)));
                instances.shift_timers(slot, 0, timers);
            }
        }
        if !matches!(def.rhythm, Rhythm::None) {
            instances[slot].next_pulse = record.reading(instance::NEXT_PULSE);
            instances[slot].period = record.span(instance::PERIOD);
        }
        if flags.contains(InstanceFlags::OWES) {
            instances.add_debt(slot, Debt { pulses: 1, stacks, prepaid: Time::ZERO });
        }
        if flags.contains(InstanceFlags::LENT_CLOCKS) {
            self.state
                .lent_clocks
                .insert(slot.index(), instance::CLOCKS.map(|first| record.clock(first)));
        }
        for at in 0..plan.len.min(instance::MOST_VALUES) {
            let first = if at < plan.born { instance::NUMBERS } else { instance::READINGS };
            instances.set_value(slot, at, Number::from_millionths(record.get(first.nth(at))));
        }
        instances.attach(rules, slot);
        self.state.entities[self.row].flags |= plan.flags;
    }

    fn ability(&mut self, record: Record) {
        let id = self.rules.abilities.id_at(record.key().item() as usize);
        *self.state.abilities.get_mut(self.row, id, ClockTime::ZERO) = AbilityState {
            ability: id,
            granted: record.get(ability::IS_GRANTED) != 0,
            spent: record.get(ability::SPENT) as u32,
            cooldown: record.cooldown(ability::COOLDOWN),
            recharge: record.cooldown(ability::RECHARGE),
        };
    }

    fn cast(&mut self, record: Record) {
        let ability = self.rules.abilities.id_at(record.place(cast::ABILITY).unwrap_or_default());
        let (began, length, channel) =
            (record.reading(cast::BEGAN), record.span(cast::CAST), record.span(cast::CHANNEL));
        let cast_ends = began.after(length + record.span(cast::DELAY));
        let is_channelling = record.get(cast::IS_CHANNELLING) != 0;
        let cast = Cast {
            caster: self.row,
            target: record.who(cast::TARGET),
            ability,
            lifecycle: LifecycleNumber(record.get(cast::LIFECYCLE) as u64),
            ticket: None,
            phase: if is_channelling { Phase::Channelling } else { Phase::Casting },
            committed: record.get(cast::IS_COMMITTED) != 0,
            cast: length,
            channel,
            began,
            cast_ends,
            channel_ends: cast_ends.after(channel - record.span(cast::CUT)),
            pulses: record.get(cast::PULSES) as u32,
            pulses_done: record.get(cast::PULSES_DONE) as u32,
            interrupters: 0,
        };
        let inputs = 0..self.rules.abilities[ability].inputs.len();
        let inputs = inputs.map(|at| Number::from_millionths(record.get(cast::INPUTS.nth(at))));
        self.state.casts.begin(cast, &Vec::from_iter(inputs), record.point(cast::PLACE));
    }
}
