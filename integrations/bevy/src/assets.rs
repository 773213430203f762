//! Reads a map through Bevy's asset sources.

use std::io::SeekFrom;
use std::ops::Range;
use std::path::Path;

use bevy::asset::io::{AssetReaderError, AssetSourceId};
use bevy::asset::{AssetPath, AssetServer, AsyncReadExt, AsyncSeekExt};
use bevy::log::warn;
use bevy::tasks::block_on;
use bevy::tasks::futures_lite::io;
use vastmap::{Error, ErrorKind, Map, Result, Transport};

struct Source(AssetServer, AssetSourceId<'static>);

/// This blocks.
pub(crate) fn open(server: AssetServer, path: &str) -> Result<Map> {
    let map = find(server, path)?;
    for warning in map.warnings() {
        warn!("{warning}");
    }
    Ok(map)
}

fn find(server: AssetServer, path: &str) -> Result<Map> {
    if path.starts_with("http://") || path.starts_with("https://") || Path::new(path).is_absolute()
    {
        return Map::open(path);
    }
    let parsed = AssetPath::try_parse(path)
        .map_err(|cause| Error::new(ErrorKind::Usage, format!("{path}: {cause}")))?;
    Map::from_transport(
        Source(server, parsed.source().clone_owned()),
        &parsed.path().to_string_lossy(),
    )
}

impl Transport for Source {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let source = self
            .0
            .get_source(self.1.clone())
            .map_err(|cause| Error::new(ErrorKind::Usage, cause.to_string()))?;
        block_on(async {
            let mut reader = source
                .reader()
                .read(Path::new(name))
                .await
                .map_err(|error| match error {
                    AssetReaderError::NotFound(path) => Error::new(
                        ErrorKind::NotFound,
                        format!("there is no {}; check the path", path.display()),
                    ),
                    AssetReaderError::Io(cause) => std::io::Error::new(cause.kind(), cause).into(),
                    other => Error::new(ErrorKind::Unavailable, other.to_string()),
                })?;
            match reader.seekable() {
                Ok(seekable) => seekable.seek(SeekFrom::Start(range.start)).await?,
                Err(_) => io::copy((&mut reader).take(range.start), io::sink()).await?,
            };
            let mut bytes = Vec::new();
            reader
                .take(range.end - range.start)
                .read_to_end(&mut bytes)
                .await?;
            Ok(bytes)
        })
    }
}
