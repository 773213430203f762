//! Code that the npm package downloads when it is first needed.
//!
//! Its build takes out of the WebAssembly all that can be reached only through a [`Chunk`]. Without a [host](super::host) every
//! chunk is there, and these are plain calls.

use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::error::{Error, Result};
use super::host::host;

pub const DECODERS: Chunk<0> = Chunk;
pub const COMPRESSION: Chunk<1> = Chunk;
pub const CANVASES: Chunk<2> = Chunk;
pub const SAMPLERS: Chunk<3> = Chunk;
/// Objects, props and solid ground.
pub const LEVELS: Chunk<4> = Chunk;
pub const PATHS: Chunk<5> = Chunk;
/// Those of other tools.
pub const LAYOUTS: Chunk<6> = Chunk;
pub const DOWNLOADS: Chunk<7> = Chunk;

const NAMES: [&str; 8] = [
    "decoders",
    "compression",
    "canvases",
    "samplers",
    "levels",
    "paths",
    "layouts",
    "downloads",
];

/// The build knows the way into a chunk by its use of this, and reads the chunk's name here.
static CHUNK_MARKS: [[u8; 16]; NAMES.len()] = {
    let mut marks = [[0; 16]; NAMES.len()];
    let mut index = 0;
    while index < NAMES.len() {
        marks[index]
            .split_at_mut(NAMES[index].len())
            .0
            .copy_from_slice(NAMES[index].as_bytes());
        index += 1;
    }
    marks
};

/// A bit for each.
static LOADED: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy)]
pub struct Chunk<const INDEX: usize>;

impl<const INDEX: usize> Chunk<INDEX> {
    pub const fn name(self) -> &'static str {
        NAMES[INDEX]
    }

    #[inline]
    pub fn is_loaded(self) -> bool {
        host().is_none() || LOADED.load(Relaxed) & 1 << INDEX != 0
    }

    /// Does nothing until the chunk is there.
    #[inline]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> Option<T> {
        self.is_loaded().then(|| Self::enter(work))
    }

    /// Does `work` once the chunk is there.
    pub async fn call<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.load().await?;
        Self::enter(work)
    }

    /// The same for work that waits. Its future is boxed within the chunk, so all its code lies there.
    pub async fn wait_for<'a, T, Work: Future<Output = Result<T>> + Send + 'a>(
        self,
        work: impl FnOnce() -> Work,
    ) -> Result<T> {
        self.load().await?;
        // The compiler must not see through the box, and call that code from here.
        Self::enter(|| black_box(Box::pin(work()) as Pin<Box<dyn Future<Output = _> + Send + 'a>>))
            .await
    }

    pub async fn load(self) -> Result<()> {
        match host().filter(|_| !self.is_loaded()) {
            Some(host) => host
                .load(self.name())
                .await
                .unwrap_or_else(|| Err(Error::limit("the page has closed"))),
            None => Ok(()),
        }
    }

    #[cfg_attr(target_os = "unknown", inline(never))]
    #[cfg_attr(not(target_os = "unknown"), inline(always))]
    fn enter<T>(work: impl FnOnce() -> T) -> T {
        if cfg!(target_os = "unknown") {
            black_box(&CHUNK_MARKS[INDEX]);
        }
        work()
    }
}

/// A value that only a chunk's code fills, so that the code that drops it can lie there too. Its default must hold no memory, since
/// that is never dropped.
#[derive(Default)]
pub struct Owned<T: Default, const INDEX: usize>(ManuallyDrop<T>);

pub type OfCanvases<T> = Owned<T, 2>;
pub type OfLevels<T> = Owned<T, 4>;

impl<T: Default, const INDEX: usize> Deref for Owned<T, INDEX> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default, const INDEX: usize> DerefMut for Owned<T, INDEX> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Default, const INDEX: usize> Drop for Owned<T, INDEX> {
    fn drop(&mut self) {
        Chunk::<INDEX>.run(|| drop(std::mem::take(&mut *self.0)));
    }
}

/// For the host to call, once it has put a chunk's code in place.
pub fn note_loaded(name: &str) {
    if let Some(index) = NAMES.iter().position(|known| *known == name) {
        LOADED.fetch_or(1 << index, Relaxed);
    }
}
