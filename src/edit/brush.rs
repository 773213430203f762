//! What a stamp does to one block.

use super::block::{ALPHA, Block, KEPT, SIDE};
use super::plane::Plane;
use vastmap_core::base::color::{rounded, scale};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::simd::vectorized;

/// How a stamp meets what is on a [`Canvas`](crate::Canvas).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// Lays the stamp on it, mixing sRGB bytes by the stamp's alpha.
    #[default]
    Over,
    /// Takes as much of its alpha away as the stamp has. The stamp's colours do not count.
    Erase,
    /// Puts the stamp's pixels in its place, the transparent ones too.
    Replace,
}

type Values = [u8; SIDE * SIDE];

pub(super) struct Stroke<'a> {
    pub(super) stamp: &'a Image,
    pub(super) corner: [i64; 2],
    pub(super) blend: Blend,
    /// The colour of a pixel that is wholly erased: the blank canvas's own, so that erased blocks come out plain.
    pub(super) erased_color: [u8; 3],
    /// The part of the map that the stamp covers.
    pub(super) region: Region,
}

/// A stamp's pixels within one block.
struct Part<'a> {
    stroke: &'a Stroke<'a>,
    /// On the map.
    region: Region,
}

impl Stroke<'_> {
    /// `region` is the stroke's part of the block. `None` if that changes nothing.
    pub(super) fn apply(&self, block: &Block, region: Region) -> Option<Block> {
        let part = Part {
            stroke: self,
            region,
        };
        let planes = vectorized(
            #[inline(always)]
            || match self.blend {
                Blend::Over => part.lay_over(block),
                Blend::Erase => part.erase(block),
                Blend::Replace => part.replace(block),
            },
        );
        if planes.iter().all(Option::is_none) {
            return None;
        }
        let mut block = block.clone();
        for (old, new) in block.0.iter_mut().zip(planes) {
            if let Some(new) = new {
                *old = new;
            }
        }
        Some(block)
    }
}

/// Each gives the planes that it changes.
impl Part<'_> {
    #[inline(always)]
    fn erase(&self, block: &Block) -> [Option<Plane>; 5] {
        let mut planes = [const { None }; 5];
        let is_clear = [ALPHA, KEPT]
            .iter()
            .all(|channel| block.0[*channel].flat() == Some(0));
        if !is_clear {
            let alphas = self.channel(ALPHA);
            planes[ALPHA] = thinned(&block.0[ALPHA], &alphas);
            planes[KEPT] = thinned(&block.0[KEPT], &alphas);
        }
        for (channel, color) in self.stroke.erased_color.into_iter().enumerate() {
            if block.0[channel].flat() == Some(color) {
                continue;
            }
            let left = planes[ALPHA].as_ref().unwrap_or(&block.0[ALPHA]);
            let plane = changed(&block.0[channel], |values| {
                let alphas = left.values(SIDE);
                for ((value, alpha), taken) in
                    values.iter_mut().zip(&*alphas).zip(self.channel(ALPHA))
                {
                    *value = if *alpha == 0 && taken > 0 {
                        color
                    } else {
                        *value
                    };
                }
            });
            planes[channel] = plane;
        }
        planes
    }

    #[inline(always)]
    fn lay_over(&self, block: &Block) -> [Option<Plane>; 5] {
        let mut planes = [const { None }; 5];
        let alphas = self.channel(ALPHA);
        if alphas == [0; _] {
            return planes;
        }
        // The stamp's share of each new colour.
        let mut shares = [0.0; SIDE * SIDE];
        planes[ALPHA] = changed(
            &block.0[ALPHA],
            #[inline(always)]
            |values| {
                for ((under, over), share) in values.iter_mut().zip(alphas).zip(&mut shares) {
                    let own = f32::from(over) * 255.0;
                    *share = own / (own + f32::from(*under) * f32::from(255 - over)).max(1.0);
                    *under = 255 - thin(255 - *under, over);
                }
            },
        );
        planes[KEPT] = thinned(&block.0[KEPT], &alphas);
        for (channel, plane) in planes[..ALPHA].iter_mut().enumerate() {
            let colors = self.channel(channel);
            *plane = changed(
                &block.0[channel],
                #[inline(always)]
                |values| {
                    for ((under, over), share) in values.iter_mut().zip(colors).zip(&shares) {
                        *under = mix(*under, over, *share);
                    }
                },
            );
        }
        planes
    }

    #[inline(always)]
    fn replace(&self, block: &Block) -> [Option<Plane>; 5] {
        std::array::from_fn(|channel| {
            changed(&block.0[channel], |values| self.copy(channel, values))
        })
    }

    /// Zero where the stamp is not.
    #[inline(always)]
    fn channel(&self, channel: usize) -> Values {
        let mut values = [0; _];
        self.copy(channel, &mut values);
        values
    }

    /// A stamp keeps none of the ground.
    #[inline(always)]
    fn copy(&self, channel: usize, values: &mut Values) {
        let Region {
            x,
            y,
            width,
            height,
        } = self.region;
        let [left, top] = self.stroke.corner;
        let first = (i64::from(x) - left) as usize;
        for y in y..y + height {
            let pixels = &self
                .stroke
                .stamp
                .row((i64::from(y) - top) as u32)
                .as_chunks::<4>()
                .0[first..];
            let row = &mut values[y as usize % SIDE * SIDE + x as usize % SIDE..][..width as usize];
            if channel == KEPT {
                row.fill(0);
                continue;
            }
            for (value, pixel) in row.iter_mut().zip(pixels) {
                *value = (u32::from_le_bytes(*pixel) >> (8 * channel)) as u8;
            }
        }
    }
}

/// What a stamp's alpha leaves of a value. It takes at least one step, or faint strokes would round to nothing short of
/// their end.
#[inline(always)]
fn thin(value: u8, alpha: u8) -> u8 {
    scale(value, 255 - alpha).min(value.saturating_sub(u8::from(alpha > 0)))
}

/// Goes a share of the way from one value to another, and likewise at least one step.
#[inline(always)]
fn mix(under: u8, over: u8, share: f32) -> u8 {
    let distance = under.abs_diff(over);
    let step = rounded(share * f32::from(distance))
        .max(u8::from(share > 0.0))
        .min(distance);
    if over > under {
        under + step
    } else {
        under - step
    }
}

#[inline(always)]
fn thinned(plane: &Plane, alphas: &Values) -> Option<Plane> {
    if plane.flat() == Some(0) {
        return None;
    }
    changed(
        plane,
        #[inline(always)]
        |values| {
            for (value, alpha) in values.iter_mut().zip(alphas) {
                *value = thin(*value, *alpha);
            }
        },
    )
}

#[inline(always)]
fn changed(plane: &Plane, change: impl FnOnce(&mut Values)) -> Option<Plane> {
    let old = plane.values(SIDE);
    let mut values: Values = [0; _];
    values.copy_from_slice(&old);
    change(&mut values);
    (values != *old).then(|| Plane::new(&values))
}
