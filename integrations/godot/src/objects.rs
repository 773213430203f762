//! A level's objects and props, as scripts get them.

use godot::prelude::*;
use vastmap::{Object, Prop, Value};

use crate::images::image_of;
use crate::values::{color, rectangle, vector};

pub(crate) fn dictionary_of(object: &Object) -> VarDictionary {
    let points: PackedVector2Array = object.points.iter().copied().map(vector).collect();
    let image = object.tile.as_ref().and_then(|tile| image_of(&tile.image));
    vdict! {
        "id" => object.id.as_str(),
        "name" => object.name.as_str(),
        "class" => object.class.as_str(),
        "layer" => object.layer.as_str(),
        "shape" => object.shape.to_string(),
        "bounds" => rectangle(object.bounds()),
        "points" => &points,
        "visible" => object.is_visible,
        "image" => &image.to_variant(),
        "properties" => &members_of(&object.properties),
    }
}

pub(crate) fn dictionary_of_prop(prop: &Prop) -> VarDictionary {
    vdict! {
        "id" => prop.id.0.cast_signed(),
        "bounds" => rectangle(prop.bounds.into()),
        "foot" => prop.foot,
        "is_flat" => prop.is_flat,
        "layer" => &*prop.layer,
        "object" => prop.object.as_deref().unwrap_or_default(),
    }
}

fn members_of(properties: &[(String, Value)]) -> VarDictionary {
    let mut members = VarDictionary::new();
    for (name, value) in properties {
        members.set(name.as_str(), &variant_of(value));
    }
    members
}

fn variant_of(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(value) => value.to_variant(),
        Value::Int(value) => value.to_variant(),
        Value::Float(value) => value.to_variant(),
        Value::String(text) | Value::File(text) | Value::Object(text) => text.to_variant(),
        Value::Color(rgba) => color(*rgba).to_variant(),
        Value::Point(point) => vector(*point).to_variant(),
        Value::List(items) => items
            .iter()
            .map(variant_of)
            .collect::<VarArray>()
            .to_variant(),
        Value::Class(members) => members_of(members).to_variant(),
    }
}
