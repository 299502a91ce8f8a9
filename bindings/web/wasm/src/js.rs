//! Values on their way in and out. JavaScript may pass anything, so what comes in is checked.

use js_sys::{Array, Reflect};
use massforge::{Entity, Number, Payload, Point, Ticket};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::error::{Exception, Result};
use crate::plain::object;

#[wasm_bindgen(typescript_custom_section)]
const IMPORTS: &str = r#"import type * as t from "../types.js";"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "t.Entity")]
    pub type JsEntity;
    #[wasm_bindgen(typescript_type = "readonly t.Entity[]")]
    pub type JsEntities;
    #[wasm_bindgen(typescript_type = "t.Ticket")]
    pub type JsTicket;
    #[wasm_bindgen(typescript_type = "t.Payload")]
    pub type JsPayload;
    #[wasm_bindgen(typescript_type = "t.Entity | t.Aim")]
    pub type JsAim;
    #[wasm_bindgen(typescript_type = "t.Action")]
    pub type JsAction;
    #[wasm_bindgen(typescript_type = "Record<string, number>")]
    pub type JsNumbers;
    #[wasm_bindgen(typescript_type = "number | bigint")]
    pub type JsInteger;
    #[wasm_bindgen(typescript_type = "t.SpawnOptions")]
    pub type JsSpawnOptions;
    #[wasm_bindgen(typescript_type = "t.LoadOptions")]
    pub type JsLoadOptions;
    #[wasm_bindgen(typescript_type = "t.Project")]
    pub type JsProject;
}

#[wasm_bindgen(raw_module = "../interop.js")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn stringify(value: &JsValue) -> std::result::Result<String, JsValue>;
}

/// An object whose keys are the user's names, which may be `__proto__`.
pub fn record<'a>(fields: impl Iterator<Item = (&'a str, JsValue)>) -> JsValue {
    let entries: Array = fields.map(|(key, value)| Array::of2(&key.into(), &value)).collect();
    js_sys::Object::from_entries(&entries).expect("each entry is a pair").into()
}

/// Going through JSON lets serde refuse unknown keys.
pub fn parse<T: DeserializeOwned>(what: &str, value: &JsValue) -> Result<T> {
    let value: serde_json::Value = serde_json::from_str(&stringify(value)?)?;
    T::deserialize(value).map_err(|cause| Exception::new(format_args!("in {what}: {cause}")))
}

pub fn parse_or_default<T: DeserializeOwned + Default>(
    what: &str,
    value: Option<impl Into<JsValue>>,
) -> Result<T> {
    value.map_or_else(|| Ok(T::default()), |value| parse(what, &value.into()))
}

pub fn array(what: &str, value: &JsValue) -> Result<Array> {
    let array = value.dyn_ref::<Array>().cloned();
    array.ok_or_else(|| Exception::new(format_args!("{what} must be an array")))
}

pub fn entity(value: &JsValue) -> Result<Entity> {
    handle("an entity", value, Entity::from_bits)
}

pub fn optional_entity(value: Option<JsEntity>) -> Result<Option<Entity>> {
    value.map(|value| entity(&value)).transpose()
}

pub fn entities(value: &JsValue) -> Result<Vec<Entity>> {
    array("the entities", value)?.iter().map(|it| entity(&it)).collect()
}

pub fn ticket(value: &JsValue) -> Result<Ticket> {
    handle("a ticket", value, Ticket::from_bits)
}

pub fn payload(value: &JsValue) -> Result<Payload> {
    handle("a payload", value, Payload::from_bits)
}

/// Whom and where something is aimed at.
#[derive(Default)]
pub struct Aim {
    pub entity: Option<Entity>,
    pub place: Option<Point>,
}

/// It takes an entity alone too.
pub fn aim(value: Option<&JsAim>) -> Result<Aim> {
    let Some(value) = value else { return Ok(Aim::default()) };
    if !value.is_object() {
        return Ok(Aim { entity: Some(entity(value)?), place: None });
    }
    let (aimed_at, place) = (field(value, "entity")?, field(value, "place")?);
    let entity = (!aimed_at.is_undefined()).then(|| entity(&aimed_at)).transpose()?;
    let place = place.dyn_ref::<js_sys::Object>();
    let place =
        place.ok_or_else(|| Exception::new("an aim is an entity, or `{ place, entity }`"))?;
    let axis = |name| parse::<Number>("the place", &field(place, name)?);
    let z = if field(place, "z")?.is_undefined() { Number::ZERO } else { axis("z")? };
    Ok(Aim { entity, place: Some(Point::new(axis("x")?, axis("y")?, z)) })
}

pub fn of_point(Point { x, y, z }: Point) -> JsValue {
    object! { x: x.to_f64(), y: y.to_f64(), z: z.to_f64() }
}

fn handle<T>(what: &str, value: &JsValue, from_bits: fn(u128) -> Option<T>) -> Result<T> {
    let bits = value.is_bigint().then(|| u128::try_from(value.clone()).ok()).flatten();
    bits.and_then(from_bits).ok_or_else(|| Exception::new(format_args!("{value:?} is not {what}")))
}

pub fn of_entity(entity: Entity) -> JsValue {
    entity.to_bits().into()
}

/// A `number` that is exact, or a `bigint`.
pub fn integer(what: &str, value: &JsValue) -> Result<u64> {
    let whole = match value.as_f64() {
        Some(number) => {
            (js_sys::Number::is_safe_integer(value) && number >= 0.0).then_some(number as u64)
        }
        None => value.is_bigint().then(|| u64::try_from(value.clone()).ok()).flatten(),
    };
    whole.ok_or_else(|| {
        Exception::new(format_args!(
            "{what} must be a whole number from 0: below 2^53, or as a bigint below 2^64"
        ))
    })
}

pub fn field(object: &JsValue, key: &str) -> Result<JsValue> {
    Ok(Reflect::get(object, &key.into())?)
}
