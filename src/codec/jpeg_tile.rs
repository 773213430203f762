//! JPEG tiles. Colour is converted and subsampled here, since that is a quarter of the encoder's own time.

use jpeg_encoder::{
    ChromaSubsamplingMethod, Encoder, EncodingError, ImageBuffer, JpegColorType, SamplingFactor,
    rgb_to_ycbcr,
};

use super::encode::Pixels;
use crate::base::names::Effort;
use crate::base::simd::vectorized;

/// From this quality on, colour keeps its full resolution.
const FULL_CHROMA: u8 = 90;

pub(super) fn encode(
    pixels: Pixels<'_>,
    quality: u8,
    effort: Effort,
    output: &mut Vec<u8>,
) -> Result<(), EncodingError> {
    let (mut encoder, halved) = (Encoder::new(output, quality), quality < FULL_CHROMA);
    encoder.set_sampling_factor(if halved {
        SamplingFactor::R_4_2_0
    } else {
        SamplingFactor::R_4_4_4
    });
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Nearest);
    encoder.set_optimized_huffman_tables(effort == Effort::Best);
    encoder.encode_image(Planes { pixels, halved })
}

/// Where chroma is halved, the encoder samples the top left of each 2×2 block, so that holds the block's mean.
struct Planes<'a> {
    pixels: Pixels<'a>,
    halved: bool,
}

impl ImageBuffer for Planes<'_> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.pixels.size[0] as u16
    }

    fn height(&self) -> u16 {
        self.pixels.size[1] as u16
    }

    fn fill_buffers(&self, y: u16, [luma, blue, red, _]: &mut [Vec<u8>; 4]) {
        let planes = [luma, blue, red].map(|plane| {
            let start = plane.len();
            plane.resize(start + usize::from(self.width()), 0);
            &mut plane[start..]
        });
        vectorized(
            #[inline(always)]
            || {
                if self.pixels.channels == 4 {
                    self.convert::<4>(y, planes)
                } else {
                    self.convert::<3>(y, planes)
                }
            },
        );
    }
}

impl Planes<'_> {
    #[inline(always)]
    fn convert<const N: usize>(&self, y: u16, [luma, blue, red]: [&mut [u8]; 3]) {
        let (width, last) = (usize::from(self.width()), self.height() - 1);
        let row = |y: u16| {
            &self.pixels.bytes.as_chunks::<N>().0[usize::from(y.min(last)) * width..][..width]
        };
        for (luma, pixel) in luma.iter_mut().zip(row(y)) {
            *luma = rgb_to_ycbcr(pixel[0], pixel[1], pixel[2]).0;
        }
        if !self.halved {
            for ((blue, red), pixel) in blue.iter_mut().zip(red).zip(row(y)) {
                (_, *blue, *red) = rgb_to_ycbcr(pixel[0], pixel[1], pixel[2]);
            }
        } else if y.is_multiple_of(2) || y == last {
            // The last row and column are repeated as padding, so they are sampled too.
            let (upper, lower) = (row(y), row(y + 1));
            let blocks = upper
                .as_chunks::<2>()
                .0
                .iter()
                .zip(lower.as_chunks::<2>().0);
            let targets = blue
                .as_chunks_mut::<2>()
                .0
                .iter_mut()
                .zip(red.as_chunks_mut::<2>().0);
            for ((blue, red), (&[a, b], &[c, d])) in targets.zip(blocks) {
                [*blue, *red] = mean_chroma([a, b, c, d]).map(|value| [value; 2]);
            }
            let (end, [a, c]) = (width - 1, [upper[width - 1], lower[width - 1]]);
            if width % 2 == 1 {
                [blue[end], red[end]] = mean_chroma([a, a, c, c]);
            }
        }
    }
}

/// JFIF's Cb and Cr of four pixels' mean, with 16-bit factors.
#[inline(always)]
fn mean_chroma<const N: usize>([a, b, c, d]: [[u8; N]; 4]) -> [u8; 2] {
    let sum = |i: usize| i32::from(a[i]) + i32::from(b[i]) + i32::from(c[i]) + i32::from(d[i]);
    let (r, g, b) = (sum(0), sum(1), sum(2));
    let byte = |scaled: i32| ((scaled + (128 << 18) + (1 << 17) - 1) >> 18) as u8;
    [
        byte(32768 * b - 11059 * r - 21709 * g),
        byte(32768 * r - 27439 * g - 5329 * b),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::{Expect, decode};

    #[test]
    fn a_tile_equals_the_encoders_own_conversion() {
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..60 {
            let (size, channels) = ([random.u32(1..40), random.u32(1..40)], 3 + round % 2);
            let (quality, effort) = (
                [89, 95][round / 2 % 2],
                [Effort::Normal, Effort::Best][round / 4 % 2],
            );
            let ramps = [(); 4].map(|()| [random.u32(..100), random.u32(..3), random.u32(..3)]);
            let pixel = |at: u32| {
                ramps.map(|[start, dx, dy]| {
                    (start + dx * (at % size[0]) + dy * (at / size[0])) as u8
                })
            };
            let bytes: Vec<u8> = (0..size[0] * size[1])
                .flat_map(|at| pixel(at).into_iter().take(channels))
                .collect();

            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            encode(
                Pixels {
                    bytes: &bytes,
                    size,
                    channels,
                },
                quality,
                effort,
                &mut ours,
            )
            .unwrap();
            let mut encoder = Encoder::new(&mut theirs, quality);
            encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
            let color = if channels == 4 {
                jpeg_encoder::ColorType::Rgba
            } else {
                jpeg_encoder::ColorType::Rgb
            };
            encoder
                .encode(&bytes, size[0] as u16, size[1] as u16, color)
                .unwrap();

            let [ours, theirs] = [ours, theirs]
                .map(|file| decode(&file, Expect::Exactly(size), Vec::new()).unwrap());
            let worst = ours
                .pixels()
                .iter()
                .zip(theirs.pixels())
                .map(|(a, b)| a.abs_diff(*b))
                .max();
            assert!(
                worst <= Some(4),
                "{size:?} at quality {quality} differs by {worst:?}"
            );
        }
    }
}
