use js_sys::{Array, Object};
use vastmap::{Filter, Http, Opener, Opening};
use wasm_bindgen::prelude::*;

use crate::blob::Blob;
use crate::values::{Result, object};

#[wasm_bindgen(js_name = RawMap)]
pub struct Map(pub(crate) vastmap::Map);

/// Where a map lies.
pub struct Url {
    pub folder: String,
    pub name: String,
    /// Names and values in turn.
    pub headers: Vec<String>,
}

impl Opener for Url {
    fn open(&self) -> vastmap::Result<Opening> {
        let mut http = Http::new(&self.folder);
        for [name, value] in self.headers.as_chunks().0 {
            http = http.header(name, value);
        }
        Ok(Opening::from_transport(http, &self.name))
    }
}

#[wasm_bindgen(js_class = RawMap)]
impl Map {
    pub async fn open(folder: String, name: String, headers: Vec<String>) -> Result<Self> {
        Ok(Self(
            Url {
                folder,
                name,
                headers,
            }
            .open()?
            .await?,
        ))
    }

    pub async fn from_blob(blob: Blob) -> Result<Self> {
        Ok(Self(blob.open()?.await?))
    }

    #[wasm_bindgen(js_name = clone)]
    pub fn duplicate(&self) -> Self {
        Self(self.0.clone())
    }

    /// Whether it differs from an earlier opening of the same URL, or may do so.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        let (new, old) = (&self.0, &earlier.0);
        old.is_replaced()
            || new.content_id().is_none()
            || new.content_id() != old.content_id()
            || new.origin() != old.origin()
            || new.pyramid().size() != old.pyramid().size()
            || new.filter() != old.filter()
            || new.is_data() != old.is_data()
    }

    pub fn compressed(&self, format: &str) -> Result<Self> {
        Ok(Self(self.0.compressed(format.parse()?)))
    }

    pub fn facts(&self) -> Object {
        let pyramid = self.0.pyramid();
        let origin = self.0.origin().map(|at| JsValue::from(at as f64));
        object([
            ("width", pyramid.width().into()),
            ("height", pyramid.height().into()),
            ("tileSize", pyramid.tile_size().into()),
            ("gutter", pyramid.gutter().into()),
            ("levels", pyramid.levels().into()),
            ("origin", Array::from_iter(origin).into()),
            (
                "isPixelArt",
                (self.0.filter() == Some(Filter::Nearest)).into(),
            ),
            ("isData", self.0.is_data().into()),
            (
                "channels",
                Array::from_iter(self.0.channels().iter().map(JsValue::from)).into(),
            ),
            (
                "objectCount",
                (self.0.bottom().object_count() as f64).into(),
            ),
            ("propCount", (self.0.bottom().prop_count() as f64).into()),
            ("hasSolid", self.0.bottom().has_solid().into()),
            (
                "warnings",
                Array::from_iter(self.0.warnings().iter().map(JsValue::from)).into(),
            ),
        ])
    }
}
