//! The cache of downloads.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use vastmap::DownloadCache;

use crate::error::{Code, guard};
use crate::handles::{Exclusive, Table};
use crate::map::Map;
use crate::pointers::{self, output};
use crate::report::Rect;

static DOWNLOADS: Table<Exclusive<(vastmap::Download, Option<vastmap::Result<()>>)>> =
    Table::new("download");

/// A region of a map on its way into the cache.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Download {
    id: u64,
}

/// Keeps up to `bytes` of what maps download, in the folder "vastmap-downloads" within `folder`. A map that has been seen then
/// opens without its server. Several processes may share it. At first there is no cache, and a null folder or 0 bytes goes back
/// to that; do so before you unload the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_set_download_cache(folder: *const c_char, bytes: u64) -> Code {
    guard(|| {
        let folder =
            (!folder.is_null() && bytes > 0).then(|| unsafe { pointers::text(folder, "folder") });
        vastmap::set_download_cache(
            folder
                .transpose()?
                .map(|folder| DownloadCache::new(folder, bytes)),
        );
        Ok(())
    })
}

/// Begins to fetch all that lies in an area of a map's pixels into the cache. For a map that is not on a server there is nothing
/// to do.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_download_begin(
    map: Map,
    area: Rect,
    download: Option<&mut MaybeUninit<Download>>,
) -> Code {
    guard(|| {
        let download = output(download, "download")?;
        download.write(Download {
            id: DOWNLOADS.adopt((map.get()?.download(area.into()), None)),
        });
        Ok(())
    })
}

/// Tells the share of its files that are in the cache, and whether it has ended. Once it has failed, this returns that error.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_download_progress(
    download: Download,
    progress: Option<&mut MaybeUninit<f64>>,
    is_finished: Option<&mut MaybeUninit<bool>>,
) -> Code {
    guard(|| {
        let (progress, is_finished) = (
            output(progress, "progress")?,
            output(is_finished, "is_finished")?,
        );
        DOWNLOADS.with(download.id, |(download, outcome)| {
            *outcome = outcome.take().or_else(|| download.take());
            progress.write(download.progress());
            is_finished.write(outcome.is_some());
            outcome.clone().unwrap_or(Ok(()))
        })
    })
}

/// Stops it. What has come stays.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_download_destroy(download: Download) -> Code {
    guard(|| DOWNLOADS.take(download.id).map(drop))
}
