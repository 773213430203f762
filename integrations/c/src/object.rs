//! A level's objects, as C reads them.

use std::any::Any;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

use vastmap::Value;

use crate::canvas::Color;
use crate::error::{Code, guard};
use crate::pointers::{self, null, output};
use crate::report::Rect;

/// The form of an object. A later version may add some.
#[repr(C)]
pub enum Shape {
    /// One point.
    Point = 0,
    /// Its box.
    Rectangle = 1,
    /// The ellipse within its box.
    Ellipse = 2,
    /// A rectangle whose shorter sides are half circles.
    Capsule = 3,
    /// A closed line.
    Polygon = 4,
    /// An open line.
    Polyline = 5,
    /// A picture in its box.
    Tile = 6,
    /// Its words are its property `text`.
    Text = 7,
}

/// Which field of a property has its value. The others are zero, and `text` is "".
#[repr(C)]
pub enum PropertyKind {
    /// None: it is not set.
    Null = 0,
    /// `integer`, as 0 or 1.
    Bool = 1,
    /// `integer`, and `number` too.
    Int = 2,
    /// `number`.
    Float = 3,
    /// `text`.
    String = 4,
    /// `color`.
    Color = 5,
    /// `text` is a path, as the editor has it.
    File = 6,
    /// `text` is another object's id.
    Object = 7,
    /// `point`, in map pixels.
    Point = 8,
    /// `members`, without names.
    List = 9,
    /// `members`.
    Class = 10,
}

/// A named value of an object.
#[repr(C)]
pub struct Property {
    name: *const c_char,
    kind: PropertyKind,
    color: Color,
    integer: i64,
    number: f64,
    text: *const c_char,
    point: [f64; 2],
    members: *const Property,
    member_count: usize,
}

/// An entity or a shape of a level. Its places are map pixels. All of it is valid as long as its event's message.
#[repr(C)]
pub struct Object {
    size: usize,
    /// No other object of the map has it, and it stays the same over a patch.
    id: *const c_char,
    name: *const c_char,
    /// Tiled's class, or LDtk's entity.
    class_name: *const c_char,
    /// Its layer's path.
    layer: *const c_char,
    shape: Shape,
    /// Whether it is switched on in the editor.
    is_visible: bool,
    /// The upright rectangle around its points.
    bounds: Rect,
    /// The x and y of a point, of a polygon's or a line's points, or else of its box's corners, clockwise from the top left.
    points: *const f64,
    point_count: usize,
    /// With those of its template, its tile and its class.
    properties: *const Property,
    property_count: usize,
    /// The picture that the editor shows for it, as tightly packed RGBA8 with straight alpha, or null.
    pixels: *const u8,
    width: u32,
    height: u32,
}

/// Keeps alive what C has pointers into.
#[derive(Default)]
pub(crate) struct Loans(Vec<Box<dyn Any>>);

// The pointers lead only into what it owns, and nothing writes through them.
unsafe impl Send for Loans {}

impl Loans {
    pub(crate) fn text(&mut self, text: &str) -> *const c_char {
        let text = CString::new(text.replace('\0', " ")).unwrap_or_default();
        self.array(text.into_bytes_with_nul()).cast()
    }

    pub(crate) fn object(&mut self, object: &Arc<vastmap::Object>) -> *const Object {
        self.0.push(Box::new(object.clone()));
        let image = object.tile.as_ref().map(|tile| &tile.image);
        let [width, height] = image.map_or([0; 2], |image| image.size());
        let lent = Object {
            size: size_of::<Object>(),
            id: self.text(&object.id),
            name: self.text(&object.name),
            class_name: self.text(&object.class),
            layer: self.text(&object.layer),
            shape: object.shape.into(),
            is_visible: object.is_visible,
            bounds: object.bounds().into(),
            points: object.points.as_flattened().as_ptr(),
            point_count: object.points.len(),
            properties: self.properties(&object.properties),
            property_count: object.properties.len(),
            pixels: image.map_or(std::ptr::null(), |image| image.pixels().as_ptr()),
            width,
            height,
        };
        self.array(vec![lent])
    }

    fn properties(&mut self, properties: &[(String, Value)]) -> *const Property {
        let lent = properties
            .iter()
            .map(|(name, value)| self.property(name, value))
            .collect();
        self.array(lent)
    }

    fn property(&mut self, name: &str, value: &Value) -> Property {
        let mut property = Property {
            name: self.text(name),
            kind: PropertyKind::of(value),
            color: [0; 4].into(),
            integer: 0,
            number: value.as_number().unwrap_or(0.0),
            text: self.text(value.as_str().unwrap_or("")),
            point: [0.0; 2],
            members: std::ptr::null(),
            member_count: 0,
        };
        match value {
            Value::Bool(truth) => property.integer = (*truth).into(),
            Value::Int(integer) => property.integer = *integer,
            Value::Color(color) => property.color = (*color).into(),
            Value::Point(point) => property.point = *point,
            Value::List(items) => {
                let lent = items.iter().map(|item| self.property("", item)).collect();
                (property.members, property.member_count) = (self.array(lent), items.len());
            }
            Value::Class(members) => {
                (property.members, property.member_count) =
                    (self.properties(members), members.len());
            }
            _ => {}
        }
        property
    }

    pub(crate) fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let start = items.as_ptr();
        self.0.push(Box::new(items));
        start
    }
}

impl From<vastmap::Shape> for Shape {
    fn from(shape: vastmap::Shape) -> Self {
        match shape {
            vastmap::Shape::Point => Self::Point,
            vastmap::Shape::Rectangle => Self::Rectangle,
            vastmap::Shape::Ellipse => Self::Ellipse,
            vastmap::Shape::Capsule => Self::Capsule,
            vastmap::Shape::Polygon => Self::Polygon,
            vastmap::Shape::Polyline => Self::Polyline,
            vastmap::Shape::Tile => Self::Tile,
            vastmap::Shape::Text => Self::Text,
        }
    }
}

impl PropertyKind {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Bool,
            Value::Int(_) => Self::Int,
            Value::Float(_) => Self::Float,
            Value::String(_) => Self::String,
            Value::Color(_) => Self::Color,
            Value::File(_) => Self::File,
            Value::Object(_) => Self::Object,
            Value::Point(_) => Self::Point,
            Value::List(_) => Self::List,
            Value::Class(_) => Self::Class,
        }
    }
}

/// Gives an object's property of that name, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_object_property(
    object: Option<&Object>,
    name: *const c_char,
    property: Option<&mut MaybeUninit<*const Property>>,
) -> Code {
    guard(|| {
        let object = object.ok_or_else(|| null("object"))?;
        let name = unsafe { pointers::text(name, "name") }?;
        let all = unsafe { std::slice::from_raw_parts(object.properties, object.property_count) };
        let found = all
            .iter()
            .find(|own| unsafe { CStr::from_ptr(own.name) }.to_bytes() == name.as_bytes());
        output(property, "property")?.write(found.map_or(std::ptr::null(), std::ptr::from_ref));
        Ok(())
    })
}
