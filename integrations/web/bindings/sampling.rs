//! The stage's exact pixels. They cross as 0xRRGGBBAA.

use js_sys::{Function, Object};
use vastmap::WorldCast;
use wasm_bindgen::prelude::*;

use crate::stage::{Stage, id};
use crate::values::{area, stamp_of, to_js};

#[wasm_bindgen(js_class = RawStage)]
impl Stage {
    pub fn keep(&mut self, map: u32, region: &[f64]) -> bool {
        area(region).is_some_and(|area| self.stage.keep(id(map), area))
    }

    pub fn sample(&self, map: u32, x: f64, y: f64) -> Option<u32> {
        self.stage.sample(id(map), [x, y]).map(u32::from_be_bytes)
    }

    pub fn region(&self, map: u32, region: &[f64]) -> Option<Object> {
        Some(stamp_of(&self.stage.region(id(map), area(region)?)?))
    }

    pub fn request_region(&mut self, map: u32, region: &[f64]) -> u32 {
        self.stage
            .request_region(id(map), area(region).unwrap_or_default())
            .0 as u32
    }

    /// Nothing if the ray is clear, a pixel that is not loaded, or a pixel with its colour and the point of entry.
    pub fn cast(
        &self,
        map: u32,
        x0: f64,
        y0: f64,
        x1: f64,
        y1: f64,
        test: &Function,
    ) -> Result<Vec<f64>, JsValue> {
        let mut outcome = Ok(JsValue::FALSE);
        let cast = self.stage.cast(id(map), [x0, y0], [x1, y1], |pixel| {
            outcome = test.call1(&JsValue::NULL, &u32::from_be_bytes(pixel).into());
            outcome.as_ref().map_or(true, JsValue::is_truthy)
        });
        outcome?;
        Ok(match cast {
            WorldCast::Clear => Vec::new(),
            WorldCast::Unloaded { pixel, .. } => pixel.map(f64::from).into(),
            WorldCast::Hit {
                pixel: [x, y],
                color,
                point,
                ..
            } => {
                vec![
                    x.into(),
                    y.into(),
                    u32::from_be_bytes(color).into(),
                    point[0],
                    point[1],
                ]
            }
        })
    }

    pub fn sampler_failure(&self, map: u32) -> JsValue {
        self.stage
            .sampler_failure(id(map))
            .or(self.stage.error(id(map)))
            .map_or(JsValue::UNDEFINED, to_js)
    }
}
