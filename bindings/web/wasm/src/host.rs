//! The game's own areas, functions and actions.
//!
//! An exception must not unwind through the engine. It waits until the world's call has finished.

use std::cell::Cell;

use js_sys::{Array, Function};
use massforge::{ActionContext, Area, Context, Entity, Number};
use wasm_bindgen::JsValue;

use crate::answers;
use crate::error::{Exception, Result};
use crate::js;
use crate::plain::object;

thread_local! {
    static THROWN: Cell<Option<Exception>> = const { Cell::new(None) };
}

/// Makes a call that may reach the game's code, and then throws what that threw first.
pub fn rethrowing<T>(call: impl FnOnce() -> T) -> Result<T> {
    // This may be inside a callback of another world.
    let outer = THROWN.take();
    let value = call();
    THROWN.replace(outer).map_or(Ok(value), Err)
}

fn catching<T: Default>(callback: impl FnOnce() -> Result<T>) -> T {
    callback().unwrap_or_else(|thrown| {
        THROWN.set(THROWN.take().or(Some(thrown)));
        T::default()
    })
}

fn described(context: &Context<'_>) -> JsValue {
    object! {
        owner: context.owner().map(js::of_entity),
        source: context.source().map(js::of_entity),
        target: context.target().map(js::of_entity),
        other: context.other().map(js::of_entity),
        place: context.place().map(js::of_point),
        shape: answers::inputs(context.world(), context.shape()),
    }
}

pub fn area(members: &Function, context: &Context<'_>, area: Area) -> Vec<Entity> {
    let name = context.world().name(area).into();
    catching(|| js::entities(&members.call2(&JsValue::UNDEFINED, &name, &described(context))?))
}

pub fn function(function: &Function, context: &Context<'_>, arguments: &[Number]) -> Number {
    let arguments: Array = arguments.iter().map(|it| JsValue::from(it.to_f64())).collect();
    catching(|| {
        let value = function.call2(&JsValue::UNDEFINED, &described(context), &arguments)?.as_f64();
        let value = value.ok_or_else(|| Exception::new("a host function must return a number"))?;
        Ok(Number::from_f64(value)?)
    })
}

pub fn action(action: &Function, call: &ActionContext<'_>) {
    let context = call.context();
    let inputs = answers::inputs(context.world(), call.inputs());
    catching(|| Ok(action.call2(&JsValue::UNDEFINED, &described(&context), &inputs).map(drop)?));
}
