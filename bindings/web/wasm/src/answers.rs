//! Events and other answers of a world, as plain objects with names in place of IDs.

use js_sys::Array;
use massforge::{
    AbilityStatus, Buff, Countdown, Event, EventKind, Explanation, FieldValue, Input, Inspection,
    Label, Misfit, Number, Origin, Outcome, Refusal, TicketStatus, World, WorldView,
};
use wasm_bindgen::JsValue;

use crate::error::Result;
use crate::js;
use crate::plain::{self, object};

pub const HAVE_INPUTS: [EventKind; 3] = [EventKind::Cue, EventKind::Launched, EventKind::Delivered];
pub const HAVE_LABELS: [EventKind; 2] = [EventKind::Damaged, EventKind::Healed];

pub fn event(world: &World, event: &Event) -> JsValue {
    let origin = match event.origin() {
        Some(Origin::Effect(effect)) => Some(object! { effect: world.rules().name(effect) }),
        Some(Origin::Ability(ability)) => Some(object! { ability: world.rules().name(ability) }),
        _ => None,
    };
    let described = object! {
        r#type: event.kind().name(),
        id: event.id().number() as f64,
        time: event.time().as_secs_f64(),
        cause: event.cause().map(|id| id.number() as f64),
        entity: event.entity().map(js::of_entity),
        other: event.other().map(js::of_entity),
        entityKey: event.key().map(|key| key.0),
        otherKey: event.other_key().map(|key| key.0),
        origin: origin,
        place: event.place().map(js::of_point),
    };
    event.detail().for_each_field(|key, value| plain::set(&described, key, field(world, value)));
    if HAVE_INPUTS.contains(&event.kind()) {
        plain::set(&described, "inputs", inputs(world.as_view(), event.inputs()));
    }
    if HAVE_LABELS.contains(&event.kind()) {
        plain::set(&described, "labels", labels(world, event.labels()));
    }
    described
}

pub fn inputs(world: WorldView<'_>, inputs: &[(Input, Number)]) -> JsValue {
    js::record(inputs.iter().map(|&(input, value)| (world.name(input), value.to_f64().into())))
}

fn labels(world: &World, labels: &[Label]) -> Array {
    labels.iter().map(|&label| JsValue::from(world.name(label))).collect()
}

/// `typings::field` has the matching types.
fn field(world: &World, value: FieldValue) -> JsValue {
    let rules = world.rules();
    match value {
        FieldValue::Absent => JsValue::UNDEFINED,
        FieldValue::Number(number) => number.to_f64().into(),
        FieldValue::Count(count) => count.into(),
        FieldValue::Flag(flag) => flag.into(),
        FieldValue::Attribute(id) => rules.name(id).into(),
        FieldValue::Effect(id) => rules.name(id).into(),
        FieldValue::Ability(id) => rules.name(id).into(),
        FieldValue::DamageKind(id) => rules.name(id).into(),
        FieldValue::CustomEvent(id) => rules.name(id).into(),
        FieldValue::Template(id) => rules.name(id).into(),
        FieldValue::Tag(tag) => world.name(tag).into(),
        FieldValue::Cue(cue) => world.name(cue).into(),
        FieldValue::Instance(handle) => handle.to_bits().into(),
        FieldValue::Lifecycle(handle) => handle.to_bits().into(),
        FieldValue::Ticket(handle) => handle.to_bits().into(),
        FieldValue::Payload(handle) => handle.to_bits().into(),
        FieldValue::Key(key) => key.0.into(),
        FieldValue::Refusal(reason) => reason.name().into(),
        FieldValue::CancelReason(reason) => reason.name().into(),
        FieldValue::RemovalReason(reason) => reason.name().into(),
        FieldValue::Warning(warning) => warning.name().into(),
    }
}

pub fn refused(refusal: Refusal) -> JsValue {
    object! { ok: false, refusal: refusal.name() }
}

pub fn performed(outcome: Outcome) -> JsValue {
    object! {
        ok: true,
        amount: outcome.amount.to_f64(),
        instance: outcome.instance.map(|it| it.to_bits()),
        payload: outcome.payload.map(|it| it.to_bits()),
    }
}

pub fn ticket_status(status: TicketStatus) -> JsValue {
    match status {
        TicketStatus::Running(_) => object! { state: "running" },
        TicketStatus::Completed(it) => object! { state: "completed", amount: it.amount.to_f64() },
        TicketStatus::Refused(reason) => object! { state: "refused", reason: reason.name() },
        TicketStatus::Cancelled(reason) => object! { state: "cancelled", reason: reason.name() },
        _ => object! { state: "pending" },
    }
}

pub fn countdown(countdown: Countdown) -> JsValue {
    object! { remaining: countdown.remaining.as_secs_f64(), total: countdown.total.as_secs_f64() }
}

pub fn ability_status(world: &World, status: &AbilityStatus) -> JsValue {
    let costs = status.costs().iter().map(|cost| {
        object! {
            attribute: world.rules().name(cost.attribute),
            amount: cost.amount.to_f64(),
            available: cost.available.to_f64(),
        }
    });
    let blockers =
        status.blockers().iter().map(|it| object! { kind: it.kind(), name: it.name(world) });
    object! {
        ability: world.rules().name(status.ability),
        wait: countdown(status.wait),
        charges: status.charges,
        maxCharges: status.max_charges,
        needsTarget: status.needs_target,
        costs: costs.collect::<Array>(),
        blockers: blockers.collect::<Array>(),
    }
}

pub fn buff(world: &World, buff: &Buff<'_>) -> JsValue {
    let status = &buff.status;
    object! {
        effect: world.rules().name(status.effect),
        instance: status.instance.to_bits(),
        labels: labels(world, buff.labels),
        stacks: status.stacks,
        duration: status.duration.map(countdown),
        source: status.source.map(js::of_entity),
        shield: status.shield.map(Number::to_f64),
        suspended: status.suspended,
    }
}

pub fn explanation(world: &World, explanation: Explanation) -> Result<JsValue> {
    let modifiers = explanation.modifiers.iter().map(|share| {
        Ok(object! {
            effect: world.rules().name(share.effect),
            operation: serde_json::to_value(share.operation)?.as_str(),
            amount: share.amount.to_f64(),
            beaten: share.beaten,
            overridden: share.overridden,
        })
    });
    Ok(object! {
        base: explanation.base.to_f64(),
        modifiers: modifiers.collect::<Result<Array>>()?,
        unclamped: explanation.unclamped.to_f64(),
        min: explanation.min.map(Number::to_f64),
        max: explanation.max.map(Number::to_f64),
        current: explanation.current.to_f64(),
    })
}

pub fn inspection(tree: &Inspection) -> JsValue {
    match tree {
        Inspection::Flag(flag) => (*flag).into(),
        Inspection::Number(number) => number.to_f64().into(),
        Inspection::Time(time) => time.as_secs_f64().into(),
        Inspection::Text(text) => text.into(),
        Inspection::List(items) => items.iter().map(inspection).collect::<Array>().into(),
        Inspection::Map(map) => js::record(map.iter().map(|(key, it)| (&**key, inspection(it)))),
        _ => JsValue::NULL,
    }
}

pub fn misfits<'a>(misfits: impl IntoIterator<Item = &'a Misfit>) -> Vec<String> {
    misfits.into_iter().map(Misfit::to_string).collect()
}
