//! How pixels come out of a decoder, and what it holds meanwhile.

use std::cell::LazyCell;

use vastmap_core::base::error::{Error, Result};

/// Fills a whole number of rows, going on from where the last call ended.
pub type Rows<'a> = Box<dyn FnMut(&mut [u8]) -> Result<()> + 'a>;

/// What a picture keeps in memory while it is read. Nothing of it is allocated before the first row is asked for.
#[derive(Clone, Copy, Default)]
pub struct Held {
    pub bytes: u64,
    /// Why it cannot be streamed, and what can.
    pub reason: Option<&'static str>,
}

impl Held {
    pub fn whole([width, height]: [u32; 2], bytes_per_pixel: usize, reason: &'static str) -> Self {
        Self {
            bytes: (u64::from(width) * u64::from(height)).saturating_mul(bytes_per_pixel as u64),
            reason: Some(reason),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            reason: self.reason.or(other.reason),
        }
    }
}

/// Serves rows out of larger pieces, each of which is made when the last is used up.
pub fn from_bands<'a>(mut next: impl FnMut() -> Result<Vec<u8>> + 'a) -> Rows<'a> {
    let mut band = Vec::new();
    let mut used = 0;
    Box::new(move |mut rows| {
        while !rows.is_empty() {
            if used == band.len() {
                // The old band goes before the new one is made.
                band = Vec::new();
                used = 0;
                band = next()?;
            }
            let length = rows.len().min(band.len() - used);
            let Some(part) = rows.split_off_mut(..length).filter(|_| length > 0) else {
                return Err(Error::damaged("picture", "it has too few rows"));
            };
            part.copy_from_slice(&band[used..][..length]);
            used += length;
        }
        Ok(())
    })
}

/// Puts off opening the rows, with their memory and threads, until one is asked for.
pub(super) fn on_first_use(
    open: impl FnOnce() -> Result<Rows<'static>> + 'static,
) -> Rows<'static> {
    let mut opened = LazyCell::new(open);
    Box::new(move |pixels| match &mut *opened {
        Ok(rows) => rows(pixels),
        Err(error) => Err(error.clone()),
    })
}
