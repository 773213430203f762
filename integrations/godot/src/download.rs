//! The cache of downloads, and a region on its way into it.

use std::sync::Once;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use vastmap::{Download, DownloadCache, Result};

use crate::values::mebibytes;

/// A project setting. Zero is no cache.
const CACHE_SETTING: &str = "vastmap/download_cache_mib";

/// Gives the downloads a place under `user://`, before the first map opens.
pub(crate) fn open_cache() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let mut settings = ProjectSettings::singleton();
        let usual = (DownloadCache::USUAL_BYTES >> 20) as u32;
        if !settings.has_setting(CACHE_SETTING) {
            settings.set_setting(CACHE_SETTING, &usual.to_variant());
        }
        settings.set_initial_value(CACHE_SETTING, &usual.to_variant());
        let size = settings
            .get_setting(CACHE_SETTING)
            .try_to::<u32>()
            .unwrap_or(usual);
        let folder = settings.globalize_path("user://").to_string();
        vastmap::set_download_cache(
            (size > 0).then(|| DownloadCache::new(folder, mebibytes(size))),
        );
    });
}

/// What `VastMap2D.download` gives. It stops when the last reference to it goes, and what has come stays.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub(crate) struct VastMapDownload {
    download: Option<Download>,
    outcome: Option<Result<()>>,
}

#[godot_api]
impl VastMapDownload {
    /// From 0 to 1: the share of its files that are in the cache.
    #[func]
    fn get_progress(&self) -> f64 {
        self.download.as_ref().map_or(0.0, Download::progress)
    }

    /// Whether it has ended, well or not.
    #[func]
    fn is_finished(&mut self) -> bool {
        self.outcome().is_some()
    }

    /// Why it has failed, or an empty string.
    #[func]
    fn get_error(&mut self) -> GString {
        let error = self.outcome().and_then(|outcome| outcome.as_ref().err());
        GString::from(&error.map(ToString::to_string).unwrap_or_default())
    }
}

impl VastMapDownload {
    pub(crate) fn of(download: Result<Download>) -> Gd<Self> {
        let outcome = download.as_ref().err().cloned().map(Err);
        Gd::from_object(Self {
            download: download.ok(),
            outcome,
        })
    }

    fn outcome(&mut self) -> Option<&Result<()>> {
        if self.outcome.is_none() {
            self.outcome = self.download.as_mut()?.take();
        }
        self.outcome.as_ref()
    }
}
