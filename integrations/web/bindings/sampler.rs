use js_sys::Function;
use vastmap::Cast;
use wasm_bindgen::prelude::*;

use crate::map::Map;
use crate::values::{region, to_js};

#[wasm_bindgen(js_name = RawSampler)]
pub struct Sampler(vastmap::Sampler);

/// Pixels cross as 0xRRGGBBAA.
#[wasm_bindgen(js_class = RawSampler)]
impl Sampler {
    #[wasm_bindgen(constructor)]
    pub fn new(map: &Map, budget: f64) -> Self {
        Self(vastmap::Sampler::new(&map.0, budget as u64))
    }

    pub fn keep(&mut self, x: f64, y: f64, width: f64, height: f64) -> bool {
        self.0.keep(region(x, y, width, height))
    }

    pub fn get(&self, x: f64, y: f64) -> Option<u32> {
        let is_placed = x >= 0.0 && y >= 0.0;
        self.0
            .get(x as u32, y as u32)
            .filter(|_| is_placed)
            .map(u32::from_be_bytes)
    }

    /// Nothing if the ray is clear, a pixel that is not loaded, or a pixel with its colour and the point of entry.
    pub fn cast(
        &self,
        x0: f64,
        y0: f64,
        x1: f64,
        y1: f64,
        test: &Function,
    ) -> Result<Vec<f64>, JsValue> {
        let mut outcome = Ok(JsValue::FALSE);
        let cast = self.0.cast([x0, y0], [x1, y1], |pixel| {
            outcome = test.call1(&JsValue::NULL, &u32::from_be_bytes(pixel).into());
            outcome.as_ref().map_or(true, JsValue::is_truthy)
        });
        outcome?;
        Ok(match cast {
            Cast::Clear => Vec::new(),
            Cast::Unloaded(pixel) => pixel.map(f64::from).into(),
            Cast::Hit {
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

    pub fn failure(&self) -> JsValue {
        self.0.failure().map_or(JsValue::UNDEFINED, to_js)
    }
}
