//! The page's stage. Its world is each map's own pixels, since an engine gives a matrix for each map and camera.

use std::time::Duration;

use js_sys::{Array, Object};
use vastmap::npm::chunk::LEVELS;
use vastmap::{
    Alpha, Camera, CameraId, Filter, MapId, MapSettings, MapSource, PreloadId, StageEvent,
};
use wasm_bindgen::prelude::*;

use crate::blob::Blob;
use crate::level::object_of;
use crate::map::{Map, Url};
use crate::solid::{outline_of, path_of};
use crate::textures::{Textures, numbers_of};
use crate::values::{Result, area, object, stamp_of, stats_of, to_js};

#[wasm_bindgen(js_name = RawStage)]
pub struct Stage {
    pub(crate) stage: vastmap::Stage<u32>,
    textures: Textures,
}

pub fn id(number: u32) -> MapId {
    MapId(number.into())
}

/// A matrix and a viewport.
fn camera([a, b, c, d, x, y, width, height]: [f64; 8]) -> Camera {
    Camera::new(
        [a, b, c, d, x, y],
        [width.ceil() as u32, height.ceil() as u32],
    )
}

fn event_of(event: &StageEvent) -> Option<Object> {
    let (kind, value) = match event {
        StageEvent::Opened(_) => ("opened", JsValue::UNDEFINED),
        StageEvent::Loaded(_) => ("loaded", JsValue::UNDEFINED),
        StageEvent::Failed(_, error) => ("failed", to_js(error)),
        StageEvent::Warning(_, text) => ("warning", text.into()),
        StageEvent::Region(_, read, answer) => {
            let answer = answer
                .as_ref()
                .map_or_else(to_js, |image| stamp_of(image).into());
            (
                "region",
                object([("read", (read.0 as u32).into()), ("answer", answer)]).into(),
            )
        }
        _ => LEVELS.run(|| of_level(event))??,
    };
    Some(object([
        ("kind", kind.into()),
        ("map", (event.map().0 as u32).into()),
        ("value", value),
    ]))
}

fn of_level(event: &StageEvent) -> Option<(&'static str, JsValue)> {
    Some(match event {
        StageEvent::Entered(_, entered) => ("entered", object_of(entered).into()),
        StageEvent::Left(_, left) => ("left", left.id.as_str().into()),
        StageEvent::Found(_, search, answer) => {
            let answer = answer.as_ref().map_or_else(to_js, |found| {
                Array::from_iter(found.iter().map(|one| object_of(one))).into()
            });
            let search = ("search", (search.0 as u32).into());
            ("found", object([search, ("answer", answer)]).into())
        }
        StageEvent::OutlineAdded(_, outline) => ("outlineAdded", outline_of(outline).into()),
        StageEvent::OutlineRemoved(_, outline) => ("outlineRemoved", (outline.id as f64).into()),
        StageEvent::Path(_, search, answer) => {
            let answer = ("answer", answer.as_ref().map_or_else(to_js, path_of));
            (
                "path",
                object([("search", (search.0 as u32).into()), answer]).into(),
            )
        }
        StageEvent::PathCut(_, search) => ("pathCut", (search.0 as u32).into()),
        _ => return None,
    })
}

#[wasm_bindgen(js_class = RawStage)]
impl Stage {
    #[wasm_bindgen(constructor)]
    pub fn new(textures: Textures) -> Self {
        Self {
            stage: vastmap::Stage::builder()
                .alpha(Alpha::Premultiplied)
                .build(),
            textures,
        }
    }

    pub fn add_url(&mut self, folder: String, name: String, headers: Vec<String>) -> u32 {
        let key = format!("{folder}\n{name}\n{}", headers.join("\n"));
        self.stage
            .add(MapSettings::new(MapSource::custom(
                &key,
                Url {
                    folder,
                    name,
                    headers,
                },
            )))
            .0 as u32
    }

    /// Maps with the same `key` share their tiles.
    pub fn add_blob(&mut self, key: u32, blob: Blob) -> u32 {
        self.stage
            .add(MapSettings::new(MapSource::custom(&key.to_string(), blob)))
            .0 as u32
    }

    pub fn add_map(&mut self, map: Map) -> u32 {
        self.stage.add(MapSettings::new(map.0)).0 as u32
    }

    pub fn remove(&mut self, map: u32) {
        self.stage.remove(id(map));
    }

    pub fn reload(&mut self, map: u32) {
        self.stage.reload(id(map));
    }

    pub fn renew(&mut self, map: u32, version: &Map) {
        self.stage.renew(id(map), version.0.clone());
    }

    pub fn set_budgets(&mut self, map: u32, tiles: Option<f64>, samples: Option<f64>) {
        self.change(map, |settings| {
            settings.budget = tiles.map(|bytes| bytes as u64);
            settings.sampler_budget = samples.map(|bytes| bytes as u64);
        });
    }

    pub fn set_wrap(&mut self, map: u32, x: bool, y: bool) {
        self.change(map, |settings| settings.wrap = [x, y]);
    }

    pub fn set_textures(
        &mut self,
        map: u32,
        device: u32,
        format: &str,
        is_nearest: Option<bool>,
    ) -> Result<()> {
        let format = format.parse()?;
        self.change(map, |settings| {
            settings.device = device;
            settings.format = format;
            settings.filter = is_nearest.map(|is_nearest| {
                if is_nearest {
                    Filter::Nearest
                } else {
                    Filter::Linear
                }
            });
        });
        Ok(())
    }

    /// The part stays where it is on the map. No numbers is no crop.
    pub fn set_crop(&mut self, map: u32, numbers: &[f64]) {
        let crop = area(numbers);
        let corner = crop.unwrap_or_default();
        self.change(map, |settings| {
            settings.framing.crop = crop;
            settings.transform = [1.0, 0.0, 0.0, 1.0, corner.left, corner.top];
        });
    }

    /// For each: its id, its matrix and its viewport.
    pub fn set_cameras(&mut self, map: u32, numbers: &[f64]) {
        let cameras = numbers
            .as_chunks::<9>()
            .0
            .iter()
            .map(|[id, lens @ ..]| (CameraId(*id as u64), camera(*lens)));
        self.stage.set_cameras_of(id(map), cameras);
    }

    pub fn set_stand_in(&mut self, map: u32, lens: &[f64]) {
        if let Ok(lens) = lens.try_into() {
            self.stage.set_stand_in(id(map), camera(lens));
        }
    }

    pub fn set_budget(&mut self, bytes: Option<f64>) {
        self.stage.set_budget(bytes.map(|bytes| bytes as u64));
    }

    pub fn set_allowance(&mut self, milliseconds: f64) {
        self.stage
            .set_upload_time(Duration::from_micros((1000.0 * milliseconds) as u64));
    }

    pub fn preload(&mut self, map: u32, x: f64, y: f64) -> u32 {
        self.stage.preload(Some(id(map)), [x, y]).0 as u32
    }

    pub fn preload_progress(&self, preload: u32) -> f64 {
        self.stage.preload_progress(PreloadId(preload.into()))
    }

    pub fn remove_preload(&mut self, preload: u32) {
        self.stage.remove_preload(PreloadId(preload.into()));
    }

    pub fn clear_textures(&mut self) {
        for texture in self.stage.clear_textures() {
            Textures::release(&self.textures, texture);
        }
    }

    /// Returns the events.
    pub fn update(&mut self) -> Vec<Object> {
        self.stage.update_with(&mut self.textures);
        self.stage
            .take_events()
            .iter()
            .filter_map(event_of)
            .collect()
    }

    pub fn catch_up(&mut self, map: u32) {
        self.stage.catch_up(id(map));
    }

    /// In milliseconds.
    pub fn next_update(&self) -> Option<f64> {
        self.stage
            .next_update()
            .map(|wait| 1000.0 * wait.as_secs_f64())
    }

    pub fn quads(&self, map: u32, camera: u32) -> Vec<f64> {
        numbers_of(self.stage.quads(id(map), CameraId(camera.into())))
    }

    pub fn is_sharp(&self, map: u32, camera: u32) -> bool {
        let status = self.stage.status(id(map), CameraId(camera.into()));
        // A camera that sees nothing, as through an empty mask, has all that it needs.
        status.map_or_else(
            || self.stage.is_loaded(id(map)) && self.stage.error(id(map)).is_none(),
            |status| status.sharp,
        )
    }

    pub fn progress(&self, map: u32) -> f64 {
        self.stage.progress(id(map))
    }

    pub fn expect_loaded(&mut self, map: u32) {
        self.stage.expect_loaded(id(map));
    }

    pub fn map(&self, map: u32) -> Option<Map> {
        self.stage.map(id(map)).cloned().map(Map)
    }

    pub fn texture_format(&self, map: u32) -> Option<String> {
        self.stage
            .texture_format(id(map))
            .map(|format| format.to_string())
    }

    /// Without a map, for all.
    pub fn stats(&self, map: Option<u32>) -> Object {
        stats_of(map.map_or_else(|| self.stage.stats(), |map| self.stage.stats_of(id(map))))
    }

    pub(crate) fn change(&mut self, map: u32, change: impl FnOnce(&mut MapSettings)) {
        if let Some(mut settings) = self.stage.settings(id(map)).cloned() {
            change(&mut settings);
            self.stage.set(id(map), settings);
        }
    }
}
