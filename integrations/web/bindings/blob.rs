//! An archive in a `Blob` or a `File`, which is read in ranges and never held whole.

use js_sys::{Promise, Uint8Array};
use vastmap::{CallbackTransport, Error, ErrorKind, Opener, Opening, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Blob")]
    #[derive(Clone)]
    pub type Blob;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Blob) -> Option<String>;
    #[wasm_bindgen(method)]
    fn slice(this: &Blob, start: f64, end: f64) -> Blob;
    #[wasm_bindgen(method, js_name = arrayBuffer)]
    fn array_buffer(this: &Blob) -> Promise;
}

impl CallbackTransport for Blob {
    fn start(&self, request: Request) {
        let reading = self
            .slice(request.range().start as f64, request.range().end as f64)
            .array_buffer();
        spawn_local(async move {
            let bytes = JsFuture::from(reading)
                .await
                .map(|buffer| Uint8Array::new(&buffer).to_vec());
            request.answer(bytes.map_err(|_| {
                Error::new(
                    ErrorKind::NotFound,
                    "the file has been changed or removed since it was chosen; choose it again",
                )
            }));
        });
    }
}

impl Opener for Blob {
    fn open(&self) -> vastmap::Result<Opening> {
        // Only an archive is a map by itself, and the name has it read as one.
        let name = self.name().unwrap_or_else(|| "blob".into());
        let name = if name.ends_with(".pmtiles") {
            name
        } else {
            format!("{name} as .pmtiles")
        };
        Ok(Opening::from_callbacks(self.clone(), &name))
    }
}
