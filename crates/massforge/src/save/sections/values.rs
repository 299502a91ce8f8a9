//! The numbers that an instance keeps: captures, modifier amounts and trigger cooldowns.

use smallvec::SmallVec;

use super::context::{Capture, Install, refill};
use super::patch::{Outdated, Patch};
use crate::ids::{AttributeId, Label};
use crate::number::Number;
use crate::rules::{Definitions, EffectDef, Operation, TriggerEvent};
use crate::save::codec::{
    Field, Map, Name, Names, Undecodable, Unpacker, integers, is_default, pack_uint, record,
};
use crate::state::InstanceSlot;
use crate::time::{ClockTime, Time};

record! {
    #[derive(Copy)]
    struct ModifierRecord {
        0 attribute: Name,
        1 operation: Operation,
        /// `None` if it is live.
        2 amount?: Option<Number>,
    }

    /// One of the source's attributes, as it was read for a set of labels.
    struct LabelledCapture {
        0 attribute: Name,
        /// In the order of their names.
        1 labels: Vec<Name>,
        2 value: Number,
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

#[inline]
pub(super) fn capture_captures(
    plain: &mut Map<Name, Number>,
    labelled: &mut Vec<LabelledCapture>,
    from: &mut Capture,
    def: &EffectDef,
    values: &[i64],
) {
    let (rules, symbols) = (from.view.rules, &from.view.state.symbols);
    plain.clear();
    labelled.clear();
    for (capture, &value) in def.captures.iter().zip(&values[def.inputs.len()..]) {
        let (attribute, value) =
            (from.names.of(&rules.attributes, capture.attribute), Number::from_millionths(value));
        if capture.labels.is_empty() {
            plain.push((attribute, value));
        } else {
            let labels = capture.labels.iter().map(|label| from.names.of_symbol(symbols, label.0));
            labelled.push(LabelledCapture { attribute, labels: labels.collect(), value });
        }
    }
}

/// One that was not saved is outdated. If there is no source to read, the same attribute under other
/// labels is nearer to it than the default is.
#[inline]
pub(super) fn install_captures(
    plain: &[(Name, Number)],
    labelled: &[LabelledCapture],
    into: &mut Install,
    def: &EffectDef,
    outdated: &mut Outdated,
) {
    let names = into.names;
    let of = |attribute: AttributeId| {
        let plain = plain.iter().map(|&(name, value)| (name, &[][..], value));
        let labelled =
            labelled.iter().map(|capture| (capture.attribute, &capture.labels[..], capture.value));
        plain.chain(labelled).filter(move |&(name, ..)| names.find(name) == Some(attribute))
    };
    let are_same = |saved: &[Name], wanted: &[Label]| {
        saved.iter().map(|&name| names.symbol(name)).eq(wanted.iter().map(|label| Some(label.0)))
    };
    for (index, capture) in def.captures.iter().enumerate() {
        let found = of(capture.attribute).find(|(_, labels, _)| are_same(labels, &capture.labels));
        outdated.captures.extend(found.is_none().then_some(index));
        let nearest = found.or_else(|| of(capture.attribute).next());
        let value = nearest
            .map_or(into.run.rules.attributes[capture.attribute].default, |(.., value)| value);
        into.run.state.instances.set_value(outdated.slot, def.inputs.len() + index, value);
    }
}

#[inline]
pub(super) fn capture_modifiers(
    modifiers: &mut Vec<ModifierRecord>,
    from: &mut Capture,
    def: &EffectDef,
    amounts: &[i64],
) {
    let attributes = &from.view.rules.attributes;
    let records = def.modifiers.iter().zip(amounts).map(|(def, &amount)| ModifierRecord {
        attribute: from.names.of(attributes, def.attribute),
        operation: def.operation,
        amount: (!def.live).then_some(Number::from_millionths(amount)),
    });
    refill(modifiers, records);
}

/// `clipped` says that the amounts are of more stacks than the instance now has.
pub(super) fn install_modifiers(
    modifiers: &[ModifierRecord],
    into: &mut Install,
    patch: &Patch,
    clipped: bool,
    outdated: &mut Outdated,
) {
    let rules = into.run.rules;
    let def = &rules.effects[into.run.state.instances[outdated.slot].effect];
    let pairs = pair_up(&def.modifiers, modifiers, |modifier, saved| {
        (modifier.operation, modifier.live) == (saved.operation, saved.amount.is_none())
            && into.names.find(saved.attribute) == Some(modifier.attribute)
    });
    for (index, (modifier, &at)) in def.modifiers.iter().zip(&pairs).enumerate() {
        if modifier.live {
            continue;
        }
        let stays =
            |at| patch.was_rolled(at) || !clipped && patch.has_same_amount(rules, def, at, index);
        let old = at.and_then(|at| modifiers[at].amount);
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

#[inline]
pub(super) fn capture_triggers(
    triggers: &mut Vec<(Name, Time)>,
    from: &mut Capture,
    def: &EffectDef,
    ready: &[i64],
    now: ClockTime,
) {
    let rules = from.view.rules;
    let records = def.triggers.iter().zip(ready).map(|(trigger, &ready)| {
        (
            from.names.table.intern(rules.event_name(trigger.event)),
            ClockTime::from_flicks(ready).left_at(now),
        )
    });
    refill(triggers, records);
}

pub(super) fn install_triggers(
    triggers: &[(Name, Time)],
    into: &mut Install,
    slot: InstanceSlot,
    now: ClockTime,
) {
    let (rules, instances) = (into.run.rules, &mut into.run.state.instances);
    let effect = instances[slot].effect;
    let pairs = pair_up(&rules.effects[effect].triggers, triggers, |trigger, (event, _)| {
        rules.event_name(trigger.event) == &into.names.table[*event]
    });
    for (place, at) in (rules.effect_plan(effect).triggers..).zip(pairs) {
        instances.set_time(slot, place, now.after(at.map_or(Time::ZERO, |at| triggers[at].1)));
    }
}
