//! Reads a map through Bevy's asset sources.

use std::io::SeekFrom;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bevy::asset::io::{AssetReaderError, AssetSourceId};
use bevy::asset::{AssetPath, AssetServerMode, AsyncReadExt, AsyncSeekExt};
use bevy::prelude::*;
use bevy::tasks::futures_lite::io;
use vastmap::{Error, ErrorKind, Opener, Opening, Result};

/// The folder of the default source.
#[derive(Resource)]
pub(crate) struct AssetRoot(PathBuf);

/// A map's path among the assets.
struct AssetMap {
    server: AssetServer,
    root: PathBuf,
    path: String,
}

#[derive(Clone)]
struct Source(AssetServer, AssetSourceId<'static>);

impl AssetRoot {
    pub(crate) fn of(app: &App) -> Self {
        let default = AssetPlugin::default();
        let plugin = app.get_added_plugins().first().copied().unwrap_or(&default);
        let folder = match plugin.mode {
            AssetMode::Unprocessed => &plugin.file_path,
            AssetMode::Processed => &plugin.processed_file_path,
        };
        let folder = PathBuf::from(folder);
        #[cfg(not(target_os = "unknown"))]
        let folder = bevy::asset::io::file::FileAssetReader::get_base_path().join(folder);
        Self(folder)
    }

    pub(crate) fn source(&self, server: &AssetServer, path: &str) -> vastmap::MapSource {
        vastmap::MapSource::custom(
            path,
            AssetMap {
                server: server.clone(),
                root: self.0.clone(),
                path: path.to_owned(),
            },
        )
    }
}

impl Opener for AssetMap {
    fn on_disk(&self) -> Option<PathBuf> {
        let has_disk = !cfg!(any(target_os = "unknown", target_os = "android"));
        (has_disk && !self.path.contains("://")).then(|| self.root.join(&self.path))
    }

    fn explain(&self, error: Error) -> Error {
        let absent = self
            .on_disk()
            .filter(|path| error.kind() == ErrorKind::NotFound && !path.exists());
        absent.map_or(error, |path| no_such(&path))
    }

    fn open(&self) -> Result<Opening> {
        let path = &self.path;
        if path.is_empty() {
            let message = "this VastMap's path is empty; name a map in the assets";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if path.starts_with("http://") || path.starts_with("https://") || Path::new(path).has_root()
        {
            return Ok(Opening::new(path));
        }
        let parsed = AssetPath::try_parse(path)
            .map_err(|cause| Error::new(ErrorKind::Usage, format!("{path}: {cause}")))?;
        let source = Source(self.server.clone(), parsed.source().clone_owned());
        Ok(source.open(&self.root, &parsed.path().to_string_lossy()))
    }
}

pub(crate) fn explain(error: AssetReaderError) -> Error {
    match error {
        AssetReaderError::NotFound(path) => no_such(&path),
        AssetReaderError::Io(cause) => std::io::Error::new(cause.kind(), cause).into(),
        other => Error::new(ErrorKind::Unavailable, other.to_string()),
    }
}

fn no_such(path: &Path) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("there is no {}; check the path", path.display()),
    )
}

impl Source {
    #[cfg(not(target_os = "unknown"))]
    fn open(self, _: &Path, name: &str) -> Opening {
        Opening::from_transport(self, name)
    }

    /// Bevy's own reader has no ranges.
    #[cfg(target_os = "unknown")]
    fn open(self, root: &Path, name: &str) -> Opening {
        match self.1 {
            AssetSourceId::Default => {
                Opening::from_transport(vastmap::Http::new(&root.to_string_lossy()), name)
            }
            AssetSourceId::Name(_) => Opening::from_callbacks(self, name),
        }
    }

    fn explain(&self, error: AssetReaderError, name: &str) -> Error {
        match (&error, &self.1) {
            (AssetReaderError::NotFound(_), AssetSourceId::Name(source)) => {
                no_such(Path::new(&format!("{source}://{name}")))
            }
            _ => explain(error),
        }
    }

    async fn bytes(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let source = self.0.get_source(self.1.clone());
        let source = source.map_err(|cause| Error::new(ErrorKind::Usage, cause.to_string()))?;
        let files = match self.0.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source
                .processed_reader()
                .map_err(|cause| Error::new(ErrorKind::Usage, cause.to_string()))?,
        };
        let mut reader = files
            .read(Path::new(name))
            .await
            .map_err(|error| self.explain(error, name))?;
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
    }
}

#[cfg(not(target_os = "unknown"))]
impl vastmap::Transport for Source {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        #[cfg(target_os = "android")]
        if self.1 == AssetSourceId::Default {
            return from_apk(name, range);
        }
        bevy::tasks::block_on(self.bytes(name, range))
    }
}

#[cfg(target_os = "unknown")]
impl vastmap::CallbackTransport for Source {
    fn start(&self, request: vastmap::Request) {
        let source = self.clone();
        let reading = async move {
            let bytes = source.bytes(request.name(), request.range()).await;
            request.answer(bytes);
        };
        bevy::tasks::IoTaskPool::get().spawn(reading).detach();
    }
}

/// Bevy's own reader copies the whole file for each read.
#[cfg(target_os = "android")]
fn from_apk(name: &str, range: Range<u64>) -> Result<Vec<u8>> {
    use std::io::{Read, Seek};

    let app = bevy::android::ANDROID_APP.get();
    let path = std::ffi::CString::new(name).ok();
    let asset = app
        .zip(path)
        .and_then(|(app, path)| app.asset_manager().open(&path));
    let mut asset = asset.ok_or_else(|| no_such(Path::new(name)))?;
    let length = Seek::seek(&mut asset, SeekFrom::End(0))?;
    Seek::seek(&mut asset, SeekFrom::Start(range.start.min(length)))?;
    let mut bytes = Vec::new();
    Read::read_to_end(&mut Read::take(asset, range.end - range.start), &mut bytes)?;
    Ok(bytes)
}
