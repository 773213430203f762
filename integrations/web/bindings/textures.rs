//! The page's textures, which go by numbers, and the quads that draw them.

use vastmap::{Error, ErrorKind, Filter, Quad, Rect, Tile, Uploader};
use wasm_bindgen::prelude::*;

use crate::values::object;

#[wasm_bindgen]
extern "C" {
    pub type Textures;

    #[wasm_bindgen(method, catch)]
    fn create(this: &Textures, data: &[u8], facts: &JsValue, device: u32) -> Result<u32, JsValue>;

    #[wasm_bindgen(method)]
    pub fn release(this: &Textures, texture: u32);

    #[wasm_bindgen(js_name = String)]
    fn describe(value: &JsValue) -> String;
}

impl Uploader<u32> for Textures {
    fn create(&mut self, tile: Tile<'_>) -> vastmap::Result<u32> {
        let facts = object([
            ("size", tile.width().into()),
            ("format", tile.format().to_string().into()),
            ("isOpaque", tile.is_opaque().into()),
            ("isNearest", (tile.filter() == Filter::Nearest).into()),
            ("isData", tile.is_data().into()),
            ("channel", tile.channel().into()),
        ]);
        let made = Textures::create(self, tile.data(), &facts, tile.device());
        made.map_err(|thrown| Error::new(ErrorKind::Unavailable, describe(&thrown)))
    }

    fn release(&mut self, texture: u32) {
        Textures::release(self, texture);
    }
}

pub fn numbers_of<'a>(quads: impl Iterator<Item = Quad<'a, u32>>) -> Vec<f64> {
    let mut numbers = Vec::new();
    for quad in quads {
        push_numbers(&mut numbers, &quad);
    }
    numbers
}

/// Its texture, its level, its source, its place on the map, its corners on the screen, and the count and the textures of its channels.
pub fn push_numbers(numbers: &mut Vec<f64>, quad: &Quad<'_, u32>) {
    let place = |rect: Rect| [rect.left, rect.top, rect.width(), rect.height()];
    numbers.extend([f64::from(*quad.texture), quad.tile.level.into()]);
    numbers.extend(place(quad.source));
    numbers.extend(place(quad.world));
    numbers.extend(quad.screen.as_flattened().iter().map(|at| f64::from(*at)));
    numbers.push(quad.channels.len() as f64);
    numbers.extend(quad.channels.iter().copied().map(f64::from));
}
