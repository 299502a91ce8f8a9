//! The images of events.

use std::sync::Arc;

use super::check::check_words;
use super::layout::event;
use super::names::{Name, NameWriter};
use super::words::{BadImage, Field, Key, Record, RecordWriter, Sight, Unit, Word, ensure};
use crate::events::{
    Attachment, CueInputs, Detail, Event, EventId, EventKind, EventRecord, FieldType, FieldValue,
    Origin,
};
use crate::handles::{Entity, InstanceNumber, LifecycleNumber, PayloadNumber, WorldId};
use crate::ids::{Cue, DefinitionId, Input, Label};
use crate::number::Number;
use crate::outcome::{CancelReason, RemovalReason};
use crate::rules::{Catalog, Definitions, Visibility};
use crate::symbols::Symbols;
use crate::time::Time;
use crate::view::View;

/// Whether events of a kind have images. The others are the server's own business, could give a
/// secret away, or follow from the images of entities.
pub(crate) const fn is_portable(kind: EventKind) -> bool {
    use EventKind::*;
    !matches!(
        kind,
        Refused
            | Warning
            | RequestDone
            | Crossed
            | Spawned
            | Despawned
            | AttributeChanged
            | TagChanged
    )
}

const fn unit_of(field: FieldType) -> Unit {
    match field {
        FieldType::Number => Unit::Number,
        FieldType::Count => Unit::Count,
        FieldType::Instance => Unit::Instance,
        FieldType::Lifecycle | FieldType::Payload => Unit::Handle,
        _ => Unit::Id,
    }
}

fn input_fields(place: usize) -> [Field; 2] {
    [Field(0, Unit::Id).nth(2 * place), Field(1, Unit::Number).nth(2 * place)]
}

/// Whether the client may know of an effect on one of an event's parties, without knowing on which.
fn shows_origin(view: View, event: &Event, audiences: [Option<Visibility>; 2]) -> bool {
    let Some(Origin::Effect(effect)) = event.origin() else { return true };
    let needed = view.rules.exposure.effect(effect);
    let [knows_entity, knows_other] = audiences.map(|it| needed <= it.unwrap_or_default());
    let is_held = || {
        let row = view.state.entities.find(event.record.entity);
        row.is_some_and(|row| view.state.instances.count(row, effect) > 0)
    };
    // The events of an instance are about its owner.
    let is_its_own = event.kind().field_names().contains(&"instance");
    knows_entity && (knows_other || event.record.other.is_nobody() || is_its_own || is_held())
}

/// Fills `words` with an event's image, and returns false if the client may not know of the event.
pub(crate) fn capture_event(
    view: View,
    event: &Event,
    mut see: impl FnMut(Entity) -> Option<Sight>,
    words: &mut Vec<Word>,
) -> bool {
    let (rules, exposure) = (view.rules, &view.rules.exposure);
    let sights = [event.entity(), event.other()].map(|party| party.and_then(&mut see));
    let audience = sights[0].map_or(Visibility::Everyone, |sight| sight.audience);
    let shows_origin = shows_origin(view, event, sights.map(|it| it.map(|sight| sight.audience)));
    let shows =
        |attribute: Option<_>| attribute.is_none_or(|id| exposure.attribute(id) <= audience);
    let mut is_shown = match *event.detail() {
        _ if !is_portable(event.kind()) || event.entity().is_some() && sights[0].is_none() => false,
        Detail::Damaged { kind, .. } => shows(rules.damage_plan(kind).attribute),
        Detail::Healed { .. } => shows(rules.lethal.first().copied()),
        Detail::Cue { .. } | Detail::Raised { .. } => shows_origin,
        _ => true,
    };
    let origin = match event.origin().filter(|_| shows_origin) {
        None => 0,
        Some(Origin::Effect(effect)) => 2 * effect.index() + 1,
        Some(Origin::Ability(ability)) => 2 * ability.index() + 2,
    };
    let [entity, other] = sights.map(|it| it.map_or(0, |sight| sight.alias.to_bits()));
    let (mut names, mut place) = (NameWriter::default(), event::DETAIL);
    words.clear();
    let mut record = RecordWriter::new(words, event::PART, 0);
    record
        .put(event::KIND, i64::from(event.kind().code()) + 1)
        .put(event::ORIGIN, origin as i64)
        .put(event::ENTITY, entity)
        .put(event::TIME, event.time().flicks())
        .put(event::OTHER, other);
    event.detail().for_each_field(|_, value| {
        let id = |index: usize| (Unit::Id, index as i64 + 1);
        let (unit, value) = match value {
            FieldValue::Number(number) => (Unit::Number, number.millionths()),
            FieldValue::Count(count) => (Unit::Count, count.into()),
            FieldValue::Instance(it) => (Unit::Instance, view.portable(it.number()) as i64),
            FieldValue::Lifecycle(it) => (Unit::Handle, view.portable(it.number()) as i64),
            FieldValue::Payload(it) => (Unit::Handle, it.number() as i64),
            FieldValue::Flag(flag) => (Unit::Id, flag.into()),
            FieldValue::Effect(effect) => {
                is_shown &= exposure.effect(effect) <= audience;
                id(effect.index())
            }
            FieldValue::Ability(ability) => id(ability.index()),
            FieldValue::DamageKind(kind) => id(kind.index()),
            FieldValue::CustomEvent(event) => id(event.index()),
            FieldValue::CancelReason(reason) => id(reason as usize),
            FieldValue::RemovalReason(reason) => id(reason as usize),
            FieldValue::Cue(cue) => (Unit::Id, names.number(rules, cue.0)),
            // No portable kind has one of these.
            FieldValue::Absent
            | FieldValue::Attribute(_)
            | FieldValue::Tag(_)
            | FieldValue::Ticket(_)
            | FieldValue::Key(_)
            | FieldValue::Template(_)
            | FieldValue::Refusal(_)
            | FieldValue::Warning(_) => (Unit::Id, 0),
        };
        record.put(Field(place, unit), value);
        place += 1;
    });
    let mut record = RecordWriter::new(words, event::PART, event::INPUTS);
    for (place, &(input, value)) in event.inputs().iter().enumerate() {
        let [name, number] = input_fields(place);
        record.put(name, names.number(rules, input.0)).put(number, value.millionths());
    }
    RecordWriter::new(words, event::PART, event::PLACE).put_point(0, event.place());
    let mut record = RecordWriter::new(words, event::PART, event::LABELS);
    for (place, label) in event.labels().iter().enumerate().filter(|_| shows_origin) {
        record.put(event::LABEL.nth(place), names.number(rules, label.0));
    }
    names.finish(view, words);
    is_shown
}

/// The event of an image. Names that are new go into `symbols`.
pub(crate) fn read_event(
    rules: &Definitions,
    symbols: &mut Arc<Symbols>,
    world: WorldId,
    image: &[Word],
) -> Result<Event, BadImage> {
    check_words(image)?;
    let record = Record::find(image, event::PART, 0);
    let kind = record.place(event::KIND).and_then(|code| EventKind::ALL.get(code).copied());
    let kind =
        kind.filter(|&kind| is_portable(kind)).ok_or(BadImage("an event is of no known kind"))?;
    let origin = record.place(event::ORIGIN).map(|code| match code % 2 {
        0 => at(&rules.effects, code / 2).map(Origin::Effect),
        _ => at(&rules.abilities, code / 2).map(Origin::Ability),
    });
    ensure(origin != Some(None), "an event's origin is unknown")?;
    let mut name =
        |number: i64| Name::read(rules, image, number as u64).ok()?.intern(rules, symbols);

    let mut places = event::DETAIL..;
    let detail = Detail::from_fields(kind, |of_type| {
        let field = Field(places.next()?, unit_of(of_type));
        let (value, place) = (record.get(field), record.place(field));
        Some(match of_type {
            FieldType::Number => FieldValue::Number(Number::from_millionths(value)),
            FieldType::Count => FieldValue::Count(value.try_into().ok()?),
            FieldType::Instance => {
                FieldValue::Instance(InstanceNumber(value as u64).in_world(world))
            }
            FieldType::Lifecycle => {
                FieldValue::Lifecycle(LifecycleNumber(value as u64).in_world(world))
            }
            FieldType::Payload => FieldValue::Payload(PayloadNumber(value as u64).in_world(world)),
            FieldType::Flag => FieldValue::Flag(value != 0),
            _ if value == 0 => FieldValue::Absent,
            FieldType::Effect => FieldValue::Effect(at(&rules.effects, place?)?),
            FieldType::Ability => FieldValue::Ability(at(&rules.abilities, place?)?),
            FieldType::DamageKind => FieldValue::DamageKind(at(&rules.damage_kinds, place?)?),
            FieldType::CustomEvent => FieldValue::CustomEvent(at(&rules.events, place?)?),
            FieldType::CancelReason => FieldValue::CancelReason(*CancelReason::ALL.get(place?)?),
            FieldType::RemovalReason => FieldValue::RemovalReason(*RemovalReason::ALL.get(place?)?),
            FieldType::Cue => FieldValue::Cue(Cue(name(value)?)),
            _ => return None,
        })
    });

    let (listed, mut inputs) = (Record::find(image, event::PART, event::INPUTS), CueInputs::new());
    for [input, value] in (0..listed.0.len().min(usize::from(Key::FIELDS / 2))).map(input_fields) {
        if listed.get(input) != 0 {
            let input = name(listed.get(input)).ok_or(BadImage("an input's name is malformed"))?;
            inputs.push((Input(input), Number::from_millionths(listed.get(value))));
        }
    }
    let labels = Record::find(image, event::PART, event::LABELS).0.iter();
    let labels = labels.map(|word| name(word.value).map(Label)).collect::<Option<_>>();
    let labels = labels.ok_or(BadImage("a label is malformed"))?;
    let place = Record::find(image, event::PART, event::PLACE).point(0);
    let record = EventRecord {
        time: Time::from_flicks(record.get(event::TIME)),
        id: EventId::default(),
        cause_distance: None,
        origin: origin.flatten(),
        entity: record.who(event::ENTITY),
        other: record.who(event::OTHER),
        detail: detail.ok_or(BadImage("an event has a field that is missing or unknown"))?,
    };
    Ok(Event::bare(record, Attachment { inputs, place, labels }.attached(), world))
}

fn at<I: DefinitionId, T>(catalog: &Catalog<I, T>, place: usize) -> Option<I> {
    (place < catalog.len()).then(|| catalog.id_at(place))
}
