//! Notices that a folder of tiles is replaced while it is being read whole, which would give a mixture of two maps.
//!
//! An archive needs none of this: on disk it is held open, and a server says when it changes.

use std::sync::Arc;

use same_file::Handle;

use super::folder::Folder;
use super::manifest::MAX_TEXT;
use super::{Map, Tiles};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::task::finish;
use crate::io::is_being_swapped;

pub(crate) struct Vigil(Option<(Arc<Folder>, Sighting)>);

#[derive(PartialEq)]
struct Sighting {
    /// While this is open, no later folder can be taken for the same one, even if it has the same tiles again.
    folder: Option<Handle>,
    description: Option<Vec<u8>>,
}

impl Vigil {
    /// The tiles may have changed since the map was opened, but not their grid.
    pub(crate) fn begin(map: &Map) -> Result<Self> {
        let Tiles::Folder(folder) = &map.0.tiles else {
            return Ok(Self(None));
        };
        let sighting = Sighting::take(folder)?;
        if let (Some(opened), Some(now)) = (&folder.description, &sighting.description)
            && !lines_of_shape(&opened.bytes).eq(lines_of_shape(now))
        {
            return Err(replaced(folder));
        }
        Ok(Self(Some((folder.clone(), sighting))))
    }

    /// Fails if what has been read since the beginning may be of two maps.
    pub(crate) fn check(&self) -> Result<()> {
        match &self.0 {
            Some((folder, first)) if Sighting::take(folder)? != *first => Err(replaced(folder)),
            _ => Ok(()),
        }
    }
}

impl Sighting {
    fn take(folder: &Folder) -> Result<Self> {
        let handle = folder
            .path()
            .and_then(|path| Handle::from_path(path.join(".")).ok());
        let Some(description) = &folder.description else {
            return Ok(Self {
                folder: handle,
                description: None,
            });
        };
        // Deep Zoom's descriptor and tiles are swapped one after the other.
        if folder
            .store
            .path(&description.name)
            .is_some_and(|path| is_being_swapped(&path))
        {
            return Err(replaced(folder));
        }
        Ok(Self {
            folder: handle,
            description: Some(finish(folder.store.file(&description.name, MAX_TEXT))?),
        })
    }
}

/// All of a description but its content id, which we write on a line of its own.
fn lines_of_shape(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    const KEY: &[u8] = b"content_id";
    let lines = bytes.split(|byte| *byte == b'\n');
    lines.filter(|line| !line.windows(KEY.len()).any(|word| word == KEY))
}

fn replaced(folder: &Folder) -> Error {
    let error = Error::new(
        ErrorKind::Unavailable,
        "the map was replaced while it was being read; open it again",
    );
    error.at(folder.store.describe(folder.prefix.trim_end_matches('/')))
}
