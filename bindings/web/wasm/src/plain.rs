//! Plain objects whose keys are our own.

use js_sys::Reflect;
use wasm_bindgen::JsValue;

/// A plain object, without the fields that are `None`.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        let object = wasm_bindgen::JsValue::from(js_sys::Object::new());
        $($crate::plain::set(&object, stringify!($key).trim_start_matches("r#"), $value);)*
        object
    }};
}
pub(crate) use object;

pub fn set(object: &JsValue, key: &str, value: impl Into<JsValue>) {
    let value = value.into();
    if !value.is_undefined() {
        Reflect::set(object, &key.into(), &value).expect("our own objects take any field");
    }
}
