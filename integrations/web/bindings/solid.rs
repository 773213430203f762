//! A level's solid ground.

use js_sys::{Array, Object};
use vastmap::{Body, Outline, Path, PathId};
use wasm_bindgen::prelude::*;

use crate::stage::{Stage, id};
use crate::values::{area, object, rect_of};

fn pairs_of(points: &[[f64; 2]]) -> JsValue {
    Array::from_iter(
        points
            .iter()
            .map(|point| Array::from_iter(point.map(JsValue::from))),
    )
    .into()
}

fn rings_of(rings: &[Vec<[f64; 2]>]) -> JsValue {
    Array::from_iter(rings.iter().map(|ring| pairs_of(ring))).into()
}

pub fn outline_of(outline: &Outline) -> Object {
    let polygons = outline.polygons.iter().map(|polygon| {
        object([
            ("outer", pairs_of(&polygon.outer)),
            ("holes", rings_of(&polygon.holes)),
        ])
    });
    object([
        ("id", (outline.id as f64).into()),
        ("bounds", rect_of(outline.bounds).into()),
        ("chains", rings_of(&outline.chains)),
        ("polygons", Array::from_iter(polygons).into()),
    ])
}

pub fn path_of(path: &Path) -> JsValue {
    let fields = [
        ("points", pairs_of(&path.points)),
        ("length", path.length().into()),
        ("arrives", path.arrives.into()),
        ("startsInWall", path.starts_in_wall.into()),
    ];
    object(fields).into()
}

#[wasm_bindgen(js_class = RawStage)]
impl Stage {
    pub fn set_outlines(&mut self, map: u32, outlines: bool) {
        self.change(map, |settings| settings.outlines = outlines);
    }

    pub fn keep_solid(&mut self, map: u32, region: &[f64]) -> bool {
        self.stage
            .keep_solid(id(map), area(region).unwrap_or_default())
    }

    /// `shape` is a radius, or a width and a height. It gives the centre, and the normal if there is one.
    pub fn slide(&mut self, map: u32, shape: &[f64], x: f64, y: f64, dx: f64, dy: f64) -> Vec<f64> {
        let body = match *shape {
            [width, height] => Body::Box([width, height]),
            _ => Body::Circle(shape.first().copied().unwrap_or_default()),
        };
        let moved = self.stage.slide(id(map), body, [x, y], [dx, dy]);
        [moved.point]
            .into_iter()
            .chain(moved.normal)
            .flatten()
            .collect()
    }

    pub fn sees(
        &mut self,
        map: u32,
        from_x: f64,
        from_y: f64,
        to_x: f64,
        to_y: f64,
    ) -> Option<bool> {
        self.stage.sees(id(map), [from_x, from_y], [to_x, to_y])
    }

    pub fn sight(&mut self, map: u32, x: f64, y: f64, range: f64) -> JsValue {
        pairs_of(&self.stage.sight(id(map), [x, y], range).unwrap_or_default())
    }

    pub fn find_path(
        &mut self,
        map: u32,
        from_x: f64,
        from_y: f64,
        to_x: f64,
        to_y: f64,
        radius: f64,
    ) -> u32 {
        self.stage
            .find_path(id(map), [from_x, from_y], [to_x, to_y], radius)
            .0 as u32
    }

    pub fn drop_path(&mut self, path: u32) {
        self.stage.drop_path(PathId(path.into()));
    }
}
