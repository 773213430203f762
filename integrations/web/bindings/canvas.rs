use js_sys::{Array, Object};
use vastmap::{Blend, Image, Pyramid};
use wasm_bindgen::prelude::*;

use crate::map::Map;
use crate::values::{Result, object, one_of};

const TILE_SIZE: u32 = 256;
const BLENDS: [(&str, Blend); 3] = [
    ("over", Blend::Over),
    ("erase", Blend::Erase),
    ("replace", Blend::Replace),
];

#[wasm_bindgen(js_name = RawCanvas)]
pub struct Canvas(vastmap::Canvas);

#[wasm_bindgen(js_class = RawCanvas)]
impl Canvas {
    /// `color` is 0xRRGGBBAA.
    pub fn filled(width: f64, height: f64, color: u32) -> Result<Self> {
        let pyramid = Pyramid::new(width as u32, height as u32, TILE_SIZE)?.with_gutter(1)?;
        Ok(Self(vastmap::Canvas::filled(pyramid, color.to_be_bytes())))
    }

    pub fn filled_like(map: &Map, color: u32) -> Self {
        Self(vastmap::Canvas::filled(
            map.0.pyramid(),
            color.to_be_bytes(),
        ))
    }

    pub fn over(map: &Map) -> Self {
        Self(vastmap::Canvas::over(&map.0))
    }

    pub fn named(self, name: &str) -> Self {
        Self(self.0.named(name))
    }

    pub fn map(&self) -> Map {
        Map(self.0.map())
    }

    /// `corner` is an x and a y.
    pub fn draw(
        &mut self,
        pixels: Vec<u8>,
        width: u32,
        height: u32,
        corner: &[f64],
        blend: &str,
        is_solid: bool,
    ) -> Result<()> {
        let stamp = Image::from_pixels(width, height, pixels)?;
        let blend = one_of("blend", blend, &BLENDS)?;
        let draw = if is_solid {
            vastmap::Canvas::draw_solid
        } else {
            vastmap::Canvas::draw
        };
        if let [x, y] = *corner
            && x.is_finite()
            && y.is_finite()
        {
            draw(
                &mut self.0,
                &stamp,
                [x, y].map(|at| at.round() as i64),
                blend,
            );
        }
        Ok(())
    }

    pub fn draw_polygon(&mut self, coordinates: &[f64], color: u32, blend: &str) -> Result<()> {
        Ok(self.0.draw_polygon(
            coordinates.as_chunks().0,
            color.to_be_bytes(),
            one_of("blend", blend, &BLENDS)?,
        )?)
    }

    pub fn set_wrap(&mut self, x: bool, y: bool) {
        self.0.set_wrap([x, y]);
    }

    pub fn copy_changes(&mut self, other: &Self) {
        self.0.copy_changes(&other.0);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn bytes(&self) -> f64 {
        self.0.bytes() as f64
    }

    pub fn save(&self) -> Vec<u8> {
        self.0.snapshot().to_bytes()
    }

    pub fn restore(&mut self, bytes: &[u8]) -> Result<Option<Object>> {
        self.0.restore_bytes(bytes)?;
        Ok(self.0.restored().map(|restored| {
            let shift = restored.shift.map(|pixels| JsValue::from(pixels as f64));
            object([
                (
                    "savedSize",
                    Array::from_iter(restored.saved_size.map(JsValue::from)).into(),
                ),
                ("shift", Array::from_iter(shift).into()),
                ("hasOtherBase", restored.has_other_base.into()),
                ("hasOverhang", restored.has_overhang.into()),
            ])
        }))
    }
}
