//! A level's objects and props.

use js_sys::{JSON, Object};
use vastmap::npm::chunk::LEVELS;
use vastmap::{CameraId, Prop, PropId, Query};
use wasm_bindgen::prelude::*;

use crate::stage::{Stage, id};
use crate::textures::push_numbers;
use crate::values::{Result, area, object, one_of, rect_of, stamp_of};

/// What a quad from far away has in place of a prop's id.
const NO_PROP: f64 = -1.0;

type MakeQuery = fn(String) -> Query;

const QUERIES: [(&str, MakeQuery); 3] = [
    ("id", Query::Id),
    ("name", Query::Name),
    ("class", Query::Class),
];

pub fn object_of(source: &vastmap::Object) -> Object {
    let json = serde_json::to_string(source).unwrap_or_default();
    let plain = JSON::parse(&json).map_or_else(|_| Object::new(), Object::from);
    let image = source.tile.as_ref().map(|tile| stamp_of(&tile.image));
    let more = object([
        ("bounds", rect_of(source.bounds()).into()),
        ("image", image.into()),
    ]);
    Object::assign(&plain, &more)
}

fn prop_of(prop: &Prop) -> Object {
    object([
        ("id", (prop.id.0 as f64).into()),
        ("bounds", rect_of(prop.bounds.into()).into()),
        ("foot", prop.foot.into()),
        ("isFlat", prop.is_flat.into()),
        ("layer", (*prop.layer).into()),
        ("object", prop.object.as_deref().into()),
    ])
}

#[wasm_bindgen(js_class = RawStage)]
impl Stage {
    pub fn set_object_margin(&mut self, map: u32, margin: f64) {
        self.change(map, |settings| settings.object_margin = margin);
    }

    /// For each: its id, whether it is flat, its depth, its alpha, and a quad's numbers.
    pub fn props(&self, map: u32, camera: u32) -> Vec<f64> {
        let mut numbers = Vec::new();
        LEVELS.run(|| {
            for prop in self.stage.props(id(map), CameraId(camera.into())) {
                let prop_id = prop.prop.map_or(NO_PROP, |prop| prop.0 as f64);
                numbers.extend([prop_id, prop.is_flat.into(), prop.depth, prop.alpha.into()]);
                push_numbers(&mut numbers, &prop.quad);
            }
        });
        numbers
    }

    pub fn find(&mut self, map: u32, key: &str, value: String) -> Result<u32> {
        let query = one_of("key to find objects by", key, &QUERIES)?(value);
        Ok(self.stage.find(id(map), query).0 as u32)
    }

    pub fn props_in(&self, map: u32, region: &[f64]) -> Vec<Object> {
        let props = self
            .stage
            .props_in(id(map), area(region).unwrap_or_default());
        props.iter().map(prop_of).collect()
    }

    pub fn fade_props(&mut self, map: u32, actor: &[f64], alpha: f32) {
        self.stage
            .fade_props(id(map), area(actor).unwrap_or_default(), alpha);
    }

    pub fn remove_prop(&mut self, map: u32, prop: f64) {
        self.stage.remove_prop(id(map), PropId(prop as u64));
    }

    pub fn save_props(&self, map: u32) -> Vec<u8> {
        self.stage.save_props(id(map))
    }

    pub fn restore_props(&mut self, map: u32, save: &[u8]) {
        self.stage.restore_props(id(map), save);
    }
}
