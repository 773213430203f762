use wasm_bindgen::prelude::*;

use crate::map::Map;
use crate::values::{Result, area};

#[wasm_bindgen(js_name = RawDownload)]
pub struct Download(vastmap::Download);

#[wasm_bindgen(js_class = RawDownload)]
impl Download {
    #[wasm_bindgen(constructor)]
    pub fn new(map: &Map, region: &[f64]) -> Self {
        Self(map.0.download(area(region).unwrap_or_default()))
    }

    pub fn progress(&self) -> f64 {
        self.0.progress()
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.0.take().transpose()?.is_some())
    }
}
