//! Opens what the viewer shows, off its thread, and opens it again whenever it changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use vastmap::atlas::{Atlas, Packer, RectPacker};
use vastmap::{Cancel, Effort, Map, MapWatcher, Result, Sliced, Slicer};
use vastmap_core::base::sources::Sources;

use super::content::Content;
use crate::atlas::files::open_noting;
use crate::atlas::{Outline, Spread, naming};
use crate::terminal::warn_of;

/// How often the watcher is asked for its news.
const POLL: Duration = Duration::from_millis(100);
/// In a picture's folder in the cache: which version of it that was sliced from.
const NOTE: &str = "source.txt";

pub enum News {
    Slicing(f64),
    Opened(Result<Map>),
    /// The frames of the atlas that the next map shows.
    Frames(Vec<Outline>),
}

/// Dropping it stops the work.
pub struct Opener {
    cancel: Cancel,
}

#[derive(Clone)]
struct Work {
    path: PathBuf,
    cancel: Cancel,
    tell: Arc<dyn Fn(News) + Send + Sync>,
}

impl Opener {
    /// `tell` gets the news, and the flag that says whether they are still wanted.
    pub fn start(
        path: PathBuf,
        is_open: bool,
        tell: impl Fn(Cancel, News) + Send + Sync + 'static,
    ) -> Self {
        let cancel = Cancel::new();
        let flag = cancel.clone();
        let work = Work {
            path,
            cancel: cancel.clone(),
            tell: Arc::new(move |news| tell(flag.clone(), news)),
        };
        thread::spawn(move || {
            match if is_open {
                Content::Map
            } else {
                Content::of(&work.path)
            } {
                Content::Map => work.follow_map(is_open),
                Content::Picture => work
                    .follow_picture()
                    .unwrap_or_else(|error| (work.tell)(News::Opened(Err(error)))),
                Content::Atlas => work.follow_atlas(open_noting),
                Content::Sprites => work.follow_atlas(|folder, _| pack(folder)),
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

impl Work {
    fn follow_map(&self, is_open: bool) {
        let watcher = MapWatcher::new(&self.path);
        if !is_open {
            (self.tell)(News::Opened(Map::open(&self.path)));
        }
        // A URL is not watched.
        let Ok(watcher) = watcher else { return };
        while !self.cancel.is_cancelled() {
            if let Some(map) = watcher.poll() {
                (self.tell)(News::Opened(map));
            }
            thread::sleep(POLL);
        }
    }

    /// Each picture has one folder in the cache, which is used again while the picture is unchanged.
    fn follow_picture(&self) -> Result<()> {
        let folder = self.folder();
        let saves = Sources::default();
        saves.add(&self.path);
        let mut version = self.version();
        if fs::read_to_string(folder.join(NOTE)).is_ok_and(|noted| noted == version)
            && let Ok(map) = Map::open(&folder)
        {
            (self.tell)(News::Opened(Ok(map)));
            saves.wait_for_save(&self.cancel, None);
            version = self.version();
        }
        let tell = self.tell.clone();
        let slicer = Slicer::new()
            .effort(Effort::Fast)
            .cancel(self.cancel.clone());
        let slicer = slicer.on_progress(move |share| tell(News::Slicing(share)));
        for outcome in slicer.watch(&self.path, &folder)? {
            let map = outcome.and_then(|sliced| open_sliced(&sliced, &version));
            (self.tell)(News::Opened(map));
            // When a later slice began is not known here.
            version.clear();
        }
        Ok(())
    }

    fn follow_atlas(&self, open: impl Fn(&Path, &Sources) -> Result<Atlas>) {
        while !self.cancel.is_cancelled() {
            let saves = Sources::default();
            saves.add_tree(&self.path, usize::MAX);
            let map = open(&self.path, &saves).and_then(|atlas| self.slice_pages(&atlas));
            if map.is_ok() || !saves.have_changed() {
                (self.tell)(News::Opened(map));
            }
            saves.wait_for_save(&self.cancel, None);
        }
    }

    fn slice_pages(&self, atlas: &Atlas) -> Result<Map> {
        warn_of(atlas.warnings());
        let spread = Spread::new(atlas);
        let fill = |first, rows: &mut [u8]| {
            spread.draw_rows(first, rows);
            Ok(())
        };
        let slicer = Slicer::new()
            .effort(Effort::Fast)
            .cancel(self.cancel.clone());
        let map = Map::open(slicer.slice_rows(spread.size, fill, self.folder())?.path)?;
        (self.tell)(News::Frames(spread.outlines()));
        Ok(map)
    }

    fn folder(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        let path = self.path.canonicalize();
        path.as_ref().unwrap_or(&self.path).hash(&mut hasher);
        crate::cache::folder(&format!("picture-{:016x}", hasher.finish()))
    }

    fn version(&self) -> String {
        let facts = fs::metadata(&self.path).ok();
        let stamp = facts.map(|facts| (facts.modified().ok(), facts.len()));
        format!("{}\n{stamp:?}\n", self.path.display())
    }
}

/// With little effort, so that a save shows at once.
fn pack(folder: &Path) -> Result<Atlas> {
    let mut packer = Packer::new().rects(RectPacker::new().effort(Effort::Fast));
    packer.add_folder(folder)?;
    packer.pack().map_err(|error| naming(folder, error))
}

/// A file that refers to others is sliced on every start, since its own version does not tell theirs.
fn open_sliced(sliced: &Sliced, version: &str) -> Result<Map> {
    warn_of(&sliced.warnings);
    let note = if sliced.sources.len() == 1 {
        version
    } else {
        ""
    };
    // Without the note, the picture is only sliced again next time.
    let _ = fs::write(sliced.path.join(NOTE), note);
    Map::open(&sliced.path)
}
