//! Opens what the viewer shows, off its thread, and opens it again whenever it changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use vastmap::{Cancel, Effort, Map, Result, Slicer};

const POLL: Duration = Duration::from_millis(400);

pub enum News {
    Slicing(f64),
    Opened(Result<Map>),
}

/// Dropping it stops the work.
pub struct Opener {
    cancel: Cancel,
}

impl Opener {
    /// `tell` gets the news, and the flag that says whether they are still wanted.
    pub fn start(
        path: PathBuf,
        is_open: bool,
        tell: impl Fn(Cancel, News) + Clone + Send + Sync + 'static,
    ) -> Self {
        let cancel = Cancel::new();
        let stop = cancel.clone();
        let mut known = is_open.then(|| stamp(&path));
        thread::spawn(move || {
            while !stop.is_cancelled() {
                let now = stamp(&path);
                // In the middle of a swap there may be nothing; the next look finds the new map.
                if known.is_none_or(|known| known != now && now.is_some()) {
                    known = Some(now);
                    let (progress, flag) = (tell.clone(), stop.clone());
                    let slicer = Slicer::new()
                        .cancel(stop.clone())
                        .on_progress(move |share| progress(flag.clone(), News::Slicing(share)));
                    tell(
                        stop.clone(),
                        News::Opened(if is_picture(&path) {
                            slice(&path, slicer)
                        } else {
                            Map::open(&path)
                        }),
                    );
                }
                thread::sleep(POLL);
            }
        });
        Self { cancel }
    }
}

impl Drop for Opener {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

pub fn is_picture(path: &Path) -> bool {
    let is_map = |extension: &std::ffi::OsStr| {
        ["json", "dzi", "pmtiles"]
            .iter()
            .any(|name| extension.eq_ignore_ascii_case(name))
    };
    path.is_file() && !path.extension().is_some_and(is_map) && Map::open(path).is_err()
}

/// What changes when a file is saved or a map is sliced again.
fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let facts = fs::metadata(path.join("map.json"))
        .or_else(|_| fs::metadata(path))
        .ok()?;
    Some((facts.modified().ok()?, facts.len()))
}

/// Each picture has one folder in the cache, which is used again while the picture is unchanged.
fn slice(picture: &Path, slicer: Slicer) -> Result<Map> {
    let mut hasher = DefaultHasher::new();
    picture
        .canonicalize()
        .unwrap_or_else(|_| picture.to_owned())
        .hash(&mut hasher);
    let folder = crate::cache::folder(&format!("picture-{:016x}", hasher.finish()));
    let (note, version) = (
        folder.join("source.txt"),
        format!("{}\n{:?}\n", picture.display(), stamp(picture)),
    );
    if let Some(map) = fs::read_to_string(&note)
        .ok()
        .filter(|noted| *noted == version)
        .and_then(|_| Map::open(&folder).ok())
    {
        return Ok(map);
    }
    slicer.effort(Effort::Fast).slice(picture, &folder)?;
    // Without the note, the picture is only sliced again next time.
    let _ = fs::write(note, version);
    Map::open(folder)
}
