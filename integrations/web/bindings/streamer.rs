use litemap::LiteMap;
use std::time::Duration;

use js_sys::Object;
use vastmap::{Alpha, Error, ErrorKind, Event, LayerId, View};
use wasm_bindgen::prelude::*;

use crate::map::Map;
use crate::textures::{Textures, numbers_of};
use crate::values::{Result, object, one_of, stats_of, to_js};

const ALPHAS: [(&str, Alpha); 4] = [
    ("straight", Alpha::Straight),
    ("premultiplied", Alpha::Premultiplied),
    ("premultipliedLinear", Alpha::PremultipliedLinear),
    ("spread", Alpha::Spread),
];
const UPLOAD_BYTES: u64 = 8 << 20;

#[wasm_bindgen(js_name = RawStreamer)]
pub struct Streamer {
    streamer: vastmap::Streamer<u32>,
    textures: Textures,
    layers: LiteMap<u32, LayerId>,
    made: u32,
}

/// A centre, a zoom, a rotation and a viewport; or a matrix and a viewport.
fn view(numbers: &[f64]) -> Result<View> {
    match *numbers {
        [x, y, zoom, rotation, width, height] => {
            Ok(View::new([x, y], zoom, [width as u32, height as u32]).with_rotation(rotation))
        }
        [a, b, c, d, x, y, width, height] => Ok(View::from_matrix(
            [a, b, c, d, x, y],
            [width as u32, height as u32],
        )),
        _ => Err(Error::new(
            ErrorKind::Usage,
            "a view has a centre or a matrix, and a viewport",
        )
        .into()),
    }
}

#[wasm_bindgen(js_class = RawStreamer)]
impl Streamer {
    #[wasm_bindgen(constructor)]
    pub fn new(textures: Textures, budget: f64, alpha: &str, milliseconds: f64) -> Result<Self> {
        let allowance = Duration::from_micros((1000.0 * milliseconds) as u64);
        let builder = vastmap::Streamer::builder()
            .budget(budget as u64)
            .alpha(one_of("form of alpha", alpha, &ALPHAS)?);
        Ok(Self {
            streamer: builder.upload_allowance(allowance, UPLOAD_BYTES).build(),
            textures,
            layers: LiteMap::new(),
            made: 0,
        })
    }

    pub fn add(&mut self, map: &Map) -> Result<u32> {
        let layer = self.streamer.add(&map.0)?;
        Ok(self.number(layer))
    }

    pub fn preload(&mut self, layer: u32, numbers: &[f64]) -> Result<u32> {
        let pin = self.streamer.preload(self.layer(layer)?, view(numbers)?);
        Ok(self.number(pin))
    }

    pub fn remove(&mut self, layer: u32) {
        if let Some(layer) = self.layers.remove(&layer) {
            self.streamer.remove(layer);
        }
    }

    pub fn reload(&mut self, layer: u32, map: &Map) -> Result<()> {
        Ok(self.streamer.reload(self.layer(layer)?, &map.0)?)
    }

    pub fn set_view(&mut self, layer: u32, numbers: &[f64]) -> Result<()> {
        self.streamer.set_view(self.layer(layer)?, view(numbers)?);
        Ok(())
    }

    pub fn set_wrap(&mut self, layer: u32, x: bool, y: bool) -> Result<()> {
        self.streamer.set_wrap(self.layer(layer)?, [x, y]);
        Ok(())
    }

    pub fn set_level_bias(&mut self, layer: u32, bias: f64) -> Result<()> {
        self.streamer.set_level_bias(self.layer(layer)?, bias);
        Ok(())
    }

    pub fn set_budget(&mut self, bytes: f64) -> Result<()> {
        Ok(self.streamer.set_budget(bytes as u64)?)
    }

    pub fn trim(&mut self) {
        self.streamer.trim();
    }

    pub fn clear_textures(&mut self) {
        for texture in self.streamer.clear_textures() {
            Textures::release(&self.textures, texture);
        }
    }

    /// Returns the failures.
    pub fn update(&mut self) -> Vec<JsValue> {
        self.streamer.update_with(&mut self.textures);
        let failures = self
            .streamer
            .events()
            .iter()
            .filter_map(|event| match event {
                Event::Failed { error, .. } => Some(to_js(error)),
                _ => None,
            });
        failures.collect()
    }

    pub fn quads(&self, layer: u32) -> Result<Vec<f64>> {
        Ok(numbers_of(self.streamer.quads(self.layer(layer)?)))
    }

    pub fn status(&self, layer: u32) -> Result<Object> {
        let status = self.streamer.status(self.layer(layer)?);
        Ok(object([
            ("level", status.level.into()),
            ("sharp", status.sharp.into()),
            ("blank", status.blank.into()),
            ("progress", status.progress.into()),
            ("coarsened", status.coarsened.into()),
            ("linkLimited", status.link_limited.into()),
        ]))
    }

    pub fn stats(&self) -> Object {
        stats_of(self.streamer.stats())
    }

    fn number(&mut self, layer: LayerId) -> u32 {
        self.made += 1;
        self.layers.insert(self.made, layer);
        self.made
    }

    fn layer(&self, number: u32) -> Result<LayerId> {
        let unknown = || {
            Error::new(
                ErrorKind::Usage,
                "the streamer has no such layer; it may have been removed",
            )
            .into()
        };
        self.layers.get(&number).copied().ok_or_else(unknown)
    }
}
