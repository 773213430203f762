//! What every part of vastmap stands on: errors, pixels, geometry, tile decoders and transports. A game uses the `vastmap` crate,
//! which exports the items below. The modules are for vastmap's other crates, and change freely.

#[doc(hidden)]
pub mod base;
#[doc(hidden)]
pub mod codec;
#[doc(hidden)]
pub mod grid;
#[doc(hidden)]
pub mod io;
#[doc(hidden)]
pub mod object;

pub use base::cancel::Cancel;
pub use base::color::Alpha;
pub use base::error::{Error, ErrorKind, Result};
pub use base::image::{Image, Region};
pub use base::names::{Effort, Filter};
pub use base::threads::join_threads;
pub use codec::{TextureFormat, TileFormat};
pub use grid::{Pyramid, Rect, TileId, TileRange, View};
#[cfg(any(feature = "http", target_os = "unknown"))]
pub use io::Http;
pub use io::cache::{DownloadCache, set_download_cache};
pub use io::{CallbackTransport, Request, Transport};
pub use object::{Object, ObjectTile, Shape, Value};
