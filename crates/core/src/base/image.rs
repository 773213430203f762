//! The pixel buffer, and rectangles of whole pixels.

use std::fmt;

use super::error::{Error, Result};

/// A rectangle of whole pixels, counted from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region {
    /// The left column.
    pub x: u32,
    /// The top row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Region {
    /// A region from its top-left pixel and its size.
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    #[doc(hidden)]
    pub fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    #[doc(hidden)]
    pub fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    /// The smallest region around both.
    #[doc(hidden)]
    pub fn joined(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        Self::new(
            x,
            y,
            self.right().max(other.right()) - x,
            self.bottom().max(other.bottom()) - y,
        )
    }

    /// `None` if they have no pixel in common.
    #[doc(hidden)]
    pub fn cut_to(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        );
        (x < right && y < bottom).then(|| Self::new(x, y, right - x, bottom - y))
    }

    #[doc(hidden)]
    pub fn fits(self, [width, height]: [u32; 2]) -> bool {
        let within = |start: u32, length: u32, size: u32| {
            u64::from(start) + u64::from(length) <= u64::from(size)
        };
        within(self.x, self.width, width) && within(self.y, self.height, height)
    }
}

/// A picture in memory: tightly packed RGBA8 rows, the top row first, in sRGB with straight alpha.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<u8>,
}

impl Image {
    /// A transparent picture.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            width,
            height,
            pixels: vec![0; width as usize * height as usize * 4],
        }
    }

    /// A picture whose pixel at (x, y) is `pixel(x, y)`.
    pub fn from_fn(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let mut image = Self::new(width, height);
        for y in 0..height {
            for (x, target) in (0..).zip(image.row_mut(y).as_chunks_mut().0) {
                *target = pixel(x, y);
            }
        }
        image
    }

    /// Wraps RGBA8 bytes.
    ///
    /// # Errors
    /// When there are not exactly `width × height × 4` of them.
    pub fn from_pixels(width: u32, height: u32, pixels: Vec<u8>) -> Result<Self> {
        let needed = u128::from(width) * u128::from(height) * 4;
        if pixels.len() as u128 != needed {
            return Err(Error::usage(format!(
                "{width}×{height} RGBA pixels are {needed} bytes, not {}",
                pixels.len()
            )));
        }
        Ok(Self {
            width,
            height,
            pixels,
        })
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// The bytes.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// The bytes, to change.
    pub fn pixels_mut(&mut self) -> &mut [u8] {
        &mut self.pixels
    }

    /// Takes the bytes.
    pub fn into_pixels(self) -> Vec<u8> {
        self.pixels
    }

    /// The pixel at (x, y).
    ///
    /// # Panics
    /// When that is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.row(y).as_chunks().0[x as usize]
    }

    /// Changes the pixel at (x, y).
    ///
    /// # Panics
    /// When that is outside the picture.
    pub fn set_pixel(&mut self, x: u32, y: u32, pixel: [u8; 4]) {
        self.row_mut(y).as_chunks_mut().0[x as usize] = pixel;
    }

    /// A copy of part of the picture.
    ///
    /// # Panics
    /// When the region reaches outside the picture.
    pub fn crop(&self, region: Region) -> Self {
        let mut part = Self::new(region.width, region.height);
        part.copy_from(self, region, [0, 0]);
        part
    }

    #[doc(hidden)]
    pub fn row(&self, y: u32) -> &[u8] {
        let stride = self.width as usize * 4;
        &self.pixels[y as usize * stride..][..stride]
    }

    #[doc(hidden)]
    pub fn row_mut(&mut self, y: u32) -> &mut [u8] {
        let stride = self.width as usize * 4;
        &mut self.pixels[y as usize * stride..][..stride]
    }

    /// Copies `region` of `source` so that its top-left pixel lands on (x, y).
    #[doc(hidden)]
    pub fn copy_from(&mut self, source: &Self, region: Region, [x, y]: [u32; 2]) {
        let length = region.width as usize * 4;
        for row in 0..region.height {
            let from = &source.row(region.y + row)[region.x as usize * 4..][..length];
            self.row_mut(y + row)[x as usize * 4..][..length].copy_from_slice(from);
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}×{})", self.width, self.height)
    }
}

/// Fills the pixels of `outer` that are not in `inner` with the nearest pixel of `inner`.
pub fn repeat_edges<const N: usize>(pixels: &mut [u8], width: u32, inner: Region, outer: Region) {
    let pixels = pixels.as_chunks_mut::<N>().0;
    let width = width as usize;
    let left = inner.x as usize;
    let right = inner.right() as usize;
    let span = outer.x as usize..outer.right() as usize;
    if span != (left..right) {
        for y in inner.y..inner.bottom() {
            let row = &mut pixels[y as usize * width..][..width];
            let first = row[left];
            let last = row[right - 1];
            row[span.start..left].fill(first);
            row[right..span.end].fill(last);
        }
    }
    for y in (outer.y..inner.y).chain(inner.bottom()..outer.bottom()) {
        let from = y.clamp(inner.y, inner.bottom() - 1) as usize * width;
        pixels.copy_within(
            from + span.start..from + span.end,
            y as usize * width + span.start,
        );
    }
}

/// Widens `count` pixels of `channels` bytes (grey, grey and alpha, RGB or RGBA) at the start of `buffer` to RGBA.
pub fn widen_to_rgba(buffer: &mut [u8], count: usize, channels: usize) {
    fn widen<const N: usize>(buffer: &mut [u8], count: usize, pixel: impl Fn([u8; N]) -> [u8; 4]) {
        // Backwards, so that nothing is overwritten before it is read; in blocks, so that the inner loop vectorises.
        const BLOCK: usize = 256;
        let mut block = [[0; N]; BLOCK];
        for start in (0..count).step_by(BLOCK).rev() {
            let end = count.min(start + BLOCK);
            block[..end - start].copy_from_slice(buffer[start * N..end * N].as_chunks().0);
            let targets = buffer[start * 4..end * 4].as_chunks_mut().0;
            super::simd::vectorized(
                #[inline(always)]
                || {
                    targets
                        .iter_mut()
                        .zip(&block)
                        .for_each(|(target, source)| *target = pixel(*source))
                },
            );
        }
    }
    match channels {
        1 => widen(buffer, count, |[v]| [v, v, v, 255]),
        2 => widen(buffer, count, |[v, a]| [v, v, v, a]),
        3 => widen(buffer, count, |[r, g, b]| [r, g, b, 255]),
        _ => {}
    }
}

/// Drops the alpha of `count` RGBA pixels at the start of `buffer`.
pub fn narrow_to_rgb(buffer: &mut [u8], count: usize) {
    const BLOCK: usize = 256;
    let mut block = [[0; 4]; BLOCK];
    for start in (0..count).step_by(BLOCK) {
        let end = count.min(start + BLOCK);
        block[..end - start].copy_from_slice(buffer[start * 4..end * 4].as_chunks().0);
        let targets = buffer[start * 3..end * 3].as_chunks_mut().0;
        super::simd::vectorized(
            #[inline(always)]
            || {
                targets
                    .iter_mut()
                    .zip(&block)
                    .for_each(|(target, &[r, g, b, _])| *target = [r, g, b])
            },
        );
    }
}
