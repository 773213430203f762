//! Errors, objects and choices across the border.

use js_sys::{Object, Reflect};
use vastmap::{Error, ErrorKind, Region};
use wasm_bindgen::JsValue;

/// It is thrown as an `Error` with a `kind`.
pub struct Failure(Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for JsValue {
    fn from(Failure(error): Failure) -> Self {
        to_js(&error)
    }
}

pub fn to_js(error: &Error) -> JsValue {
    let kind = match error.kind() {
        ErrorKind::Usage => "usage",
        ErrorKind::NotFound => "notFound",
        ErrorKind::Corrupt => "corrupt",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Limit => "limit",
        ErrorKind::Refused => "refused",
        ErrorKind::Cancelled => "cancelled",
        ErrorKind::Replaced => "replaced",
        _ => "unavailable",
    };
    let thrown = js_sys::Error::new(&error.to_string());
    Object::assign(&thrown, &object([("kind", kind.into())])).into()
}

pub fn object<const N: usize>(fields: [(&str, JsValue); N]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // A new object takes any property.
        let _ = Reflect::set(&object, &name.into(), &value);
    }
    object
}

pub fn one_of<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|(_, choice)| *choice).ok_or_else(|| {
        let known: Vec<&str> = choices.iter().map(|(known, _)| *known).collect();
        let message = format!(
            "\"{name}\" is not a known {what}; use one of {}",
            known.join(", ")
        );
        Error::new(ErrorKind::Usage, message).into()
    })
}

/// The whole pixels that a rectangle touches, right of and below the origin.
pub fn region(x: f64, y: f64, width: f64, height: f64) -> Region {
    let [left, top] = [x, y].map(|edge| edge as u32);
    let [right, bottom] = [x + width, y + height].map(|edge| edge.ceil() as u32);
    Region::new(
        left,
        top,
        right.saturating_sub(left),
        bottom.saturating_sub(top),
    )
}
