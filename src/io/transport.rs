//! Where stored bytes come from.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::base::error::{At, Error, Result, if_found};
use crate::base::text;

/// Reads named byte ranges, so that a map opens from a pak file, an APK or an engine's asset system.
///
/// Names are relative and use `/`. The streamer calls it from many threads, never from the game's.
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
pub(crate) struct Memory<B>(pub(crate) B);

impl<B: AsRef<[u8]> + Send + Sync + 'static> Transport for Memory<B> {
    fn read(&self, _: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self.0.as_ref();
        let clip = |at: u64| at.min(bytes.len() as u64) as usize;
        Ok(bytes[clip(range.start)..clip(range.end)].to_vec())
    }
}

/// A transport whose reads are bounded and whose errors name the file.
#[derive(Clone)]
pub(crate) struct Store {
    transport: Arc<dyn Transport>,
    /// What goes before a name in a message.
    prefix: String,
}

impl Store {
    pub(crate) fn new(transport: impl Transport, prefix: impl Into<String>) -> Self {
        Self {
            transport: Arc::new(transport),
            prefix: prefix.into(),
        }
    }

    /// The store around a path or URL, and the name of that path or URL in it.
    pub(crate) fn around(location: &Path) -> Result<(Self, String)> {
        if let Some(url) = url_of(location) {
            #[cfg(feature = "http")]
            return super::Http::around(url);
            #[cfg(not(feature = "http"))]
            return Err(Error::unsupported("opening a URL needs vastmap's `http` feature").at(url));
        }
        match location.file_name().and_then(|name| name.to_str()) {
            Some(name) => Ok((
                Self::on_disk(location.parent().unwrap_or(Path::new(""))),
                name.to_owned(),
            )),
            None => Ok((Self::on_disk(location), String::new())),
        }
    }

    pub(crate) fn on_disk(folder: &Path) -> Self {
        Self::new(
            super::Disk(folder.to_owned()),
            folder.join("").display().to_string(),
        )
    }

    /// The same place in messages, read in another way.
    pub(crate) fn through(&self, transport: impl Transport) -> Self {
        Self::new(transport, self.prefix.clone())
    }

    pub(crate) fn describe(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// A whole file of at most `most` bytes.
    pub(crate) fn file(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        match self.transport.read_all(name, most + 1) {
            Ok(bytes) if bytes.len() as u64 <= most => Ok(bytes),
            Ok(_) => Err(Error::limit(format!(
                "the file is over {}, too large for its kind",
                text::bytes(most)
            ))),
            Err(error) => Err(error),
        }
        .map_err(|error| error.at(self.describe(name)))
    }

    pub(crate) fn range(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        self.transport
            .read(name, range)
            .map_err(|error| error.at(self.describe(name)))
    }

    /// The start of a file, from a server without ranges too.
    pub(crate) fn head(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        self.transport.read_all(name, most).at(self.describe(name))
    }

    pub(crate) fn exists(&self, name: &str) -> Result<bool> {
        Ok(if_found(self.head(name, 1))?.is_some())
    }

    pub(crate) fn list(&self, folder: &str) -> Option<Vec<String>> {
        self.transport.list(folder)
    }
}

/// The location as a URL, if it is one.
pub(crate) fn url_of(location: &Path) -> Option<&str> {
    let is_web =
        |scheme: &str| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    location.to_str().filter(|text| {
        text.split_once("://")
            .is_some_and(|(scheme, _)| is_web(scheme))
    })
}
