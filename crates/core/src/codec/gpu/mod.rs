//! The block formats that a GPU samples directly.
//!
//! Both keep a block of 4×4 texels in 16 bytes, as points on a line between two colours. So one search finds the lines, and
//! each format says only how finely it stores them, and in which bits.

mod astc;
mod bc7;
mod bits;
mod block;
mod line;
mod search;

use fearless_simd::Level;

use self::block::{Block, Codec, Texels};
use self::search::LANES;
use crate::base::image::Image;
use crate::base::simd::with_vectors;

const SIDE: usize = 4;
const BLOCK_BYTES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub enum BlockFormat {
    Bc7,
    Astc,
}

impl BlockFormat {
    /// The sides must be multiples of 4. Alpha 0 and 255 stay exact, and if the image `is_premultiplied` so does the black
    /// under alpha 0.
    pub fn encode(self, image: &Image, is_premultiplied: bool) -> Vec<u8> {
        self.encode_at(Level::new(), image, is_premultiplied)
    }

    /// For what [`encode`](Self::encode) wrote. It knows no other kinds of block.
    pub fn decode(self, blocks: &[u8], [width, height]: [u32; 2]) -> Image {
        let codec = self.codec();
        let mut image = Image::new(width, height);
        let (pixels, _) = image.pixels_mut().as_chunks_mut::<4>();
        for (index, bytes) in blocks.as_chunks::<BLOCK_BYTES>().0.iter().enumerate() {
            let texels = (codec.unpack)(u128::from_le_bytes(*bytes)).texels(codec);
            for (start, row) in row_starts(index, width)
                .into_iter()
                .zip(texels.chunks(SIDE))
            {
                pixels[start..][..SIDE].copy_from_slice(row);
            }
        }
        image
    }

    fn encode_at(self, level: Level, image: &Image, is_premultiplied: bool) -> Vec<u8> {
        let codec = self.codec();
        let (pixels, _) = image.pixels().as_chunks::<4>();
        let mut output = vec![[0; BLOCK_BYTES]; pixels.len() / (SIDE * SIDE)];
        let last = output.len().saturating_sub(1);
        let mut group = [Texels::default(); LANES];
        let mut places = Vec::with_capacity(LANES);
        for index in 0..output.len() {
            let texels = &mut group[places.len()];
            for (start, row) in row_starts(index, image.width())
                .into_iter()
                .zip(texels.chunks_mut(SIDE))
            {
                row.copy_from_slice(&pixels[start..][..SIDE]);
            }
            if texels[1..] == texels[..15] {
                output[index] = (codec.pack)(Block::Flat(texels[0])).to_le_bytes();
            } else {
                places.push(index);
            }
            if places.len() == LANES || index == last {
                let blocks = with_vectors!(level, simd => search::best(simd, &group, codec, is_premultiplied));
                for (place, block) in places.drain(..).zip(blocks) {
                    output[place] = (codec.pack)(block).to_le_bytes();
                }
            }
        }
        output.into_flattened()
    }

    fn codec(self) -> &'static Codec {
        match self {
            Self::Bc7 => &bc7::CODEC,
            Self::Astc => &astc::CODEC,
        }
    }
}

/// Where each row of a block begins among an image's pixels.
fn row_starts(block: usize, width: u32) -> [usize; SIDE] {
    let width = width as usize;
    let top = block * SIDE / width * SIDE;
    let left = block * SIDE % width;
    std::array::from_fn(|row| (top + row) * width + left)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::simd::every_level;

    #[test]
    fn the_blocks_do_not_depend_on_the_processor() {
        let mut random = fastrand::Rng::with_seed(1);
        let image = Image::from_fn(64, 64, |x, y| {
            let [r, g, b, alpha] = random.u32(..).to_le_bytes();
            [
                r >> (x / 8),
                g >> (y / 8),
                b,
                if x < 32 { 255 } else { alpha },
            ]
        });
        for format in [BlockFormat::Bc7, BlockFormat::Astc] {
            let [best, base] = every_level().map(|level| format.encode_at(level, &image, false));
            assert!(best == base);
        }
    }
}
