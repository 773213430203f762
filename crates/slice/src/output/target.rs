//! Decides whether a path may be replaced by a map.

use std::fs;
use std::path::{Path, PathBuf};

use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::location::{url_of, without_password};
use vastmap_core::base::task::finish;
use vastmap_core::io::Store;
use vastmap_map::{Container, Layout, MANIFEST, Map};

/// What a file manager leaves in a folder that its user sees as empty.
const CLUTTER: [&str; 4] = [".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep"];

pub(super) struct Target {
    /// With links followed, so that the map is replaced and not the link to it.
    pub(super) path: PathBuf,
    pub(super) layout: Layout,
}

fn refused<T>(path: &Path, message: &str) -> Result<T> {
    Err(Error::new(ErrorKind::Refused, message)).at(path.display())
}

/// A Deep Zoom descriptor needs its extension.
pub(crate) fn full_name(given: &Path, layout: Layout) -> PathBuf {
    let has_it = given
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("dzi"));
    if layout.traits().container == Container::Descriptor && !has_it {
        given.with_added_extension("dzi")
    } else {
        given.to_owned()
    }
}

pub(super) fn tiles_of_descriptor(descriptor: &Path) -> PathBuf {
    let mut name = descriptor.with_extension("").into_os_string();
    name.push("_files");
    name.into()
}

impl Target {
    pub(super) fn resolve(given: &Path, layout: Layout) -> Result<Self> {
        if url_of(given).is_some() || given.as_os_str().is_empty() {
            return Err(Error::usage(format!(
                "\"{}\" cannot be written; give a path on disk",
                without_password(&given.to_string_lossy())
            )));
        }
        let mut path: PathBuf = given.components().collect();
        if let Ok(real) = path.canonicalize() {
            if std::env::current_dir()
                .and_then(fs::canonicalize)
                .is_ok_and(|here| here.starts_with(&real))
            {
                return refused(
                    given,
                    "a map's folder is replaced whole, so it cannot be the current one; name a new folder",
                );
            }
            if is_mount_point(&real) {
                return refused(
                    given,
                    "a mount point cannot be replaced; name a folder inside it",
                );
            }
            if path.is_symlink() || path.file_name().is_none() {
                path = real;
            }
        }
        Ok(Self { path, layout })
    }

    /// The folder of tiles, where the layout has one.
    pub(super) fn tiles(&self) -> Option<PathBuf> {
        match self.layout.traits().container {
            Container::Archive => None,
            Container::Descriptor => Some(tiles_of_descriptor(&self.path)),
            Container::Folder => Some(self.path.clone()),
        }
    }

    /// The map that is there, if it opens. Anything but a map, a damaged map or nothing is refused.
    pub(super) fn old_map(&self) -> Result<Option<Map>> {
        let (description, mark): (_, &[u8]) = match self.layout.traits().container {
            Container::Archive => (self.path.clone(), b"PMTiles"),
            Container::Descriptor => (self.path.clone(), b"TileSize"),
            Container::Folder => (self.path.join(MANIFEST), b"\"vastmap\""),
        };
        let start = Store::around(&description)
            .and_then(|(store, name)| finish(store.head(&name, 4096)))
            .unwrap_or_default();
        let marked = start.windows(mark.len()).any(|window| window == mark);
        let paths = [Some(self.path.clone()), self.tiles()];
        let Some(taken) = paths.iter().flatten().find(|path| !self.is_free(path)) else {
            return Ok(None);
        };
        match Map::open(&self.path) {
            Ok(map) if map.has_foreign_order() => refused(
                taken,
                "these tiles are in an order that vastmap does not write; choose another output",
            ),
            Ok(map) if marked => Ok(Some(map)),
            // Another tool's tiles, unless a stranger's map.json would be lost with them.
            Ok(map)
                if map.layout() == Some(self.layout)
                    && (description == self.path || !description.exists()) =>
            {
                Ok(Some(map))
            }
            Err(error)
                if marked && matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Limit) =>
            {
                Ok(None)
            }
            Err(error) if marked => Err(error),
            _ => refused(
                taken,
                &format!(
                    "this is neither empty nor a map in the {} layout; choose another output",
                    self.layout
                ),
            ),
        }
    }

    /// Refuses an output that would replace or delete a picture that it is made from.
    pub(super) fn spare(&self, sources: &[PathBuf], old: Option<&Map>) -> Result<()> {
        let tiles = self.tiles().and_then(|tiles| tiles.canonicalize().ok());
        let is_lost = |source: &&PathBuf| match (old, &tiles) {
            (Some(old), _) => old.is_stored_in(source),
            // Of a damaged map, nobody knows which files are its own.
            (None, Some(tiles)) => source
                .canonicalize()
                .is_ok_and(|source| source.starts_with(tiles)),
            (None, None) => false,
        };
        match sources.iter().find(is_lost) {
            Some(source) => {
                let message = format!(
                    "this would replace the source picture {}; choose another output",
                    source.display()
                );
                refused(&self.path, &message)
            }
            None => Ok(()),
        }
    }

    fn is_free(&self, path: &Path) -> bool {
        let Ok(facts) = path.symlink_metadata() else {
            return true;
        };
        if self.tiles().as_deref() == Some(path) {
            let is_clutter =
                |entry: fs::DirEntry| CLUTTER.iter().any(|name| entry.file_name() == *name);
            fs::read_dir(path)
                .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_clutter)))
        } else {
            facts.is_file() && facts.len() == 0
        }
    }
}

#[cfg(unix)]
fn is_mount_point(path: &Path) -> bool {
    let device = |path: &Path| {
        fs::metadata(path)
            .ok()
            .map(|facts| std::os::unix::fs::MetadataExt::dev(&facts))
    };
    path.is_dir()
        && path
            .parent()
            .is_none_or(|parent| device(parent) != device(path))
}

#[cfg(not(unix))]
fn is_mount_point(path: &Path) -> bool {
    path.parent().is_none()
}
