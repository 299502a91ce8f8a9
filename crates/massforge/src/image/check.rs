//! Whether an image that came over a network is safe to install, query and play on from.

use super::capture::SENT_FLAGS;
use super::install::{audience, own_clock};
use super::layout::{
    CLOCKS, FIRST_PREDICTED, NAMES, ability, attribute, carry, cast, flows, group, header,
    instance, rate, tag,
};
use super::names::Name;
use super::words::{Alias, BadImage, Key, Record, Unit, Word, ensure};
use crate::number::Number;
use crate::rules::{Definitions, EffectDef, ExpiryPolicy, Lifetime, Rhythm};
use crate::state::{InstanceFlags, LocalClock};
use crate::time::Time;

/// What holds of an entity's image and of an event's alike.
pub(super) fn check_words(image: &[Word]) -> Result<(), BadImage> {
    let place = |word: &Word| (word.key.record(), word.key.field());
    ensure(
        image.is_sorted_by(|one, other| place(one) < place(other)),
        "its words are out of order",
    )?;
    image.iter().try_for_each(|&Word { key, value }| match key.unit() {
        Unit::Id => ensure(u32::try_from(value).is_ok(), "an ID is out of range"),
        Unit::Entity => ensure(Alias::from_bits(value).is_some(), "an alias is out of range"),
        Unit::Instant => ensure(value != i64::MAX, "a time is out of range"),
        _ => Ok(()),
    })
}

pub(crate) fn check(rules: &Definitions, image: &[Word]) -> Result<(), BadImage> {
    check_words(image)?;
    let head = Record::find(image, header::PART, 0);
    let template = head.place(header::TEMPLATE).filter(|&place| place < rules.templates.len());
    let template = rules.templates.id_at(template.ok_or(BadImage("its template is unknown"))?);
    ensure(audience(head).is_some(), "its audience is unknown")?;
    Record::all(image).try_for_each(|record| {
        let item = record.key().item();
        let among = |count: usize| ensure(item < count as u64, "a definition is unknown");
        match record.key().part() {
            header::PART | NAMES | Key::HOST => Ok(()),
            attribute::PART => among(rules.attributes.len()).and_then(|()| {
                let fields = rules.attribute_plan(rules.attributes.id_at(item as usize)).fields();
                let mut fixed = fields.into_iter().enumerate().filter(|(_, it)| it.is_fixed());
                let are_usual = fixed.all(|(at, _)| record.get(attribute::FIRST.nth(at)) == 0);
                ensure(are_usual, "it changes a value that the rules fix")
            }),
            flows::PART => ensure(
                record.get(flows::ANCHOR) >= 0 && record.get(flows::STOP) >= 0,
                "regeneration begins before time does",
            ),
            carry::PART | rate::PART => among(rules.templates[template].regen.len()),
            tag::PART => {
                Name::read(rules, image, item)?;
                ensure(u32::try_from(record.get(tag::COUNT)).is_ok(), "a count is out of range")
            }
            instance::PART => {
                ensure((1..FIRST_PREDICTED).contains(&item), "a handle is out of range")?;
                let effect = record.place(instance::EFFECT).filter(|&it| it < rules.effects.len());
                let effect = rules.effects.id_at(effect.ok_or(BadImage("an effect is unknown"))?);
                check_instance(&rules.effects[effect], record)
            }
            ability::PART => among(rules.abilities.len()).and_then(|()| {
                let (spent, span) = (record.get(ability::SPENT), record.get(ability::RECHARGE[1]));
                ensure(u32::try_from(spent).is_ok(), "a count is out of range")?;
                ensure(spent == 0 || span >= Time::SHORTEST.flicks(), "a recharge is too short")
            }),
            group::PART => among(rules.groups.len()),
            cast::PART => among(1).and_then(|()| check_cast(rules, record)),
            CLOCKS => among(rules.clocks.len()).and_then(|()| {
                check_clock(own_clock(rules, rules.clocks.id_at(item as usize), record))
            }),
            _ => Err(BadImage("it has a part that no entity has")),
        }
    })
}

fn check_instance(def: &EffectDef, record: Record) -> Result<(), BadImage> {
    let flags = u16::try_from(record.get(instance::FLAGS)).ok().and_then(InstanceFlags::from_bits);
    let flags = flags.filter(|&flags| SENT_FLAGS.contains(flags));
    let flags = flags.ok_or(BadImage("an instance has unknown flags"))?;
    let (stacks, shortest) = (record.get(instance::STACKS), Time::SHORTEST.flicks());
    let (is_finite, pulses) =
        (matches!(def.lifetime, Lifetime::Finite(_)), !matches!(def.rhythm, Rhythm::None));
    ensure(!def.is_instant(), "an instant effect has an instance")?;
    ensure((1..=def.stacking.limit.into()).contains(&stacks), "stacks are out of range")?;
    ensure(!is_finite || record.get(instance::DURATION) >= shortest, "a duration is too short")?;
    ensure(!pulses || record.get(instance::PERIOD) >= shortest, "a period is too short")?;
    ensure(pulses || !flags.contains(InstanceFlags::OWES), "an effect with no pulses owes one")?;
    if def.stacking.expiry == ExpiryPolicy::Each {
        ensure(stacks as usize <= instance::MOST_TIMERS, "stacks are out of range")?;
    }
    let is_lent = def.clock.of_source || def.period_clock.of_source;
    ensure(
        is_lent == flags.contains(InstanceFlags::LENT_CLOCKS),
        "an instance has the wrong clocks",
    )?;
    instance::CLOCKS.into_iter().try_for_each(|first| check_clock(record.clock(first)))
}

fn check_cast(rules: &Definitions, record: Record) -> Result<(), BadImage> {
    let is_known = record.place(cast::ABILITY).is_some_and(|place| place < rules.abilities.len());
    ensure(is_known, "an ability is unknown")?;
    let lifecycle = record.get(cast::LIFECYCLE) as u64;
    ensure(lifecycle < FIRST_PREDICTED, "a handle is out of range")?;
    let (pulses, done) = (record.get(cast::PULSES), record.get(cast::PULSES_DONE));
    ensure(0 <= done && done <= pulses && pulses < i64::from(u32::MAX), "a count is out of range")?;
    ensure(
        record.get(cast::CAST) >= 0 && record.get(cast::CHANNEL) >= 0,
        "a cast has a negative length",
    )
}

fn check_clock(clock: LocalClock) -> Result<(), BadImage> {
    // After a load, a fast clock's reading at its last change can be below zero.
    let LocalClock { anchor, base: _, carry, rate, earlier_rate, jump } = clock;
    let rates = Number::ZERO..=Number::from_int(1000);
    ensure(
        anchor >= Time::ZERO
            && jump >= Time::ZERO
            && (0..Number::ONE.millionths()).contains(&carry)
            && rates.contains(&rate)
            && rates.contains(&earlier_rate),
        "a clock is out of range",
    )
}
