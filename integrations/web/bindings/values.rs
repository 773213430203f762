//! Errors, objects and choices across the border.

use js_sys::{Object, Reflect, Uint8ClampedArray};
use vastmap::{Error, ErrorKind, Image, Rect, Stats};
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

pub fn stats_of(stats: Stats) -> Object {
    let number = |count: u64| JsValue::from(count as f64);
    object([
        ("budget", number(stats.budget)),
        ("bytes", number(stats.bytes)),
        ("textureBytes", number(stats.texture_bytes)),
        ("textures", stats.textures.into()),
        ("loading", stats.loading.into()),
        ("failed", stats.failed.into()),
        ("tilesLoaded", number(stats.tiles_loaded)),
        ("evictions", number(stats.evictions)),
        ("cancellations", number(stats.cancellations)),
    ])
}

/// From an x, a y, a width and a height.
pub fn area(numbers: &[f64]) -> Option<Rect> {
    let [x, y, width, height] = numbers.try_into().ok()?;
    Some(Rect {
        left: x,
        top: y,
        right: x + width,
        bottom: y + height,
    })
}

pub fn rect_of(rect: Rect) -> Object {
    object([
        ("x", rect.left.into()),
        ("y", rect.top.into()),
        ("width", rect.width().into()),
        ("height", rect.height().into()),
    ])
}

pub fn stamp_of(image: &Image) -> Object {
    object([
        ("width", image.width().into()),
        ("height", image.height().into()),
        ("data", Uint8ClampedArray::from(image.pixels()).into()),
    ])
}
