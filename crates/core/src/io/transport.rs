//! Where stored bytes come from.

use std::ops::Range;

use crate::base::error::Result;

/// Reads named byte ranges, so that a map opens from a pak file, an APK or an engine's asset system.
///
/// Names are relative and use `/`. The streamer calls it from many threads of its own; a deterministic streamer, and any
/// in a browser, calls it from `update`.
///
/// ```
/// use std::{collections::HashMap, ops::Range};
/// use vastmap::{Error, ErrorKind, Result, Transport};
///
/// struct Pak(HashMap<String, Vec<u8>>);
///
/// impl Transport for Pak {
///     fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
///         let file = self.0.get(name).ok_or_else(|| Error::new(ErrorKind::NotFound, "not in the pak"))?;
///         let clip = |at: u64| at.min(file.len() as u64) as usize;
///         Ok(file[clip(range.start)..clip(range.end)].to_vec())
///     }
/// }
/// ```
pub trait Transport: Send + Sync + 'static {
    /// The bytes of `range` in the file `name`; fewer, or none, where the file ends sooner.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) when there is no such file, and
    /// [`Unavailable`](crate::ErrorKind::Unavailable) when a later try may work.
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>>;

    /// The whole file, or its first `most` bytes. Override it where that is cheaper than a range.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    fn read_all(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        self.read(name, 0..most)
    }

    /// The names in a folder, if this transport can list them. It is used to size a tile folder that has no manifest,
    /// which is otherwise probed tile by tile.
    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let _ = folder;
        None
    }
}

/// One file in memory, under any name.
pub struct Memory<B>(pub B);

impl<B: AsRef<[u8]> + Send + Sync + 'static> Transport for Memory<B> {
    fn read(&self, _: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self.0.as_ref();
        let clip = |at: u64| at.min(bytes.len() as u64) as usize;
        Ok(bytes[clip(range.start)..clip(range.end)].to_vec())
    }
}
