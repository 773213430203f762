//! The compositor's inner loops. Weights have 15 bits.

use std::ops::Range;

use vastmap_core::base::simd::vectorized;

/// How many texels past the last used one [`Taps::stretch`] may read.
pub(super) const OVERREAD: usize = 8;

#[inline(always)]
fn mix_byte(a: u8, b: u8, weight: i16) -> u8 {
    let step = (i32::from(i16::from(b) - i16::from(a)) * i32::from(weight) + 0x4000) >> 15;
    a.wrapping_add(step as u8)
}

#[inline(always)]
pub(super) fn mix(a: [u8; 4], b: [u8; 4], weight: i16) -> [u8; 4] {
    [0, 1, 2, 3].map(|i| mix_byte(a[i], b[i], weight))
}

#[allow(unsafe_code)]
pub(super) fn mix_rows(upper: &[[u8; 4]], lower: &[[u8; 4]], weight: i16, target: &mut [[u8; 4]]) {
    let done = match () {
        // SAFETY: the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        () if is_x86_feature_detected!("avx2") => unsafe {
            avx2::mix_rows(upper, lower, weight, target)
        },
        () => 0,
    };
    let bytes = target[done..]
        .as_flattened_mut()
        .iter_mut()
        .zip(upper[done..].as_flattened())
        .zip(lower[done..].as_flattened());
    bytes.for_each(|((target, &a), &b)| *target = mix_byte(a, b, weight));
}

#[inline(always)]
pub(super) fn over_pixel(source: [u8; 4], target: [u8; 4]) -> [u8; 4] {
    // Two channels at a time, in the halves of a word.
    const LOW: u32 = 0x00FF_00FF;
    let source = u32::from_le_bytes(source);
    let target = u32::from_le_bytes(target);
    let fade = |pair: u32| {
        let product = (pair & LOW) * (255 - (source >> 24)) + 0x0080_0080;
        (product + (product >> 8 & LOW)) >> 8 & LOW
    };
    source
        .wrapping_add(fade(target) | fade(target >> 8) << 8)
        .to_le_bytes()
}

pub(super) fn over(source: &[[u8; 4]], target: &mut [[u8; 4]]) {
    vectorized(
        #[inline(always)]
        || {
            target
                .iter_mut()
                .zip(source)
                .for_each(|(target, source)| *target = over_pixel(*source, *target))
        },
    );
}

/// For each pixel of a run, the texel at its left and the weight of the next.
#[derive(Default)]
pub(super) struct Taps {
    taps: Vec<(usize, i16)>,
    copies_from: Option<usize>,
    #[cfg(target_arch = "x86_64")]
    groups: Vec<avx2::Group>,
}

impl Taps {
    /// The texels must not fall, and there must be one.
    pub(super) fn set(&mut self, taps: impl Iterator<Item = (usize, i16)>) {
        self.taps.clear();
        self.taps.extend(taps);
        let first = self.taps[0].0;
        self.copies_from = (first..)
            .zip(&self.taps)
            .all(|(index, tap)| *tap == (index, 0))
            .then_some(first);
        #[cfg(target_arch = "x86_64")]
        {
            self.groups.clear();
            self.groups
                .extend(self.taps.as_chunks().0.iter().map_while(avx2::Group::new));
        }
    }

    /// The texels that are read.
    pub(super) fn span(&self) -> Range<usize> {
        self.taps[0].0..self.taps[self.taps.len() - 1].0 + 2
    }

    /// The first texel, if the pixels are plain copies of the texels from there on.
    pub(super) fn copies_from(&self) -> Option<usize> {
        self.copies_from
    }

    #[allow(unsafe_code)]
    pub(super) fn stretch(&self, texels: &[[u8; 4]], target: &mut [[u8; 4]]) {
        let done = match () {
            // SAFETY: the processor has AVX2.
            #[cfg(target_arch = "x86_64")]
            () if is_x86_feature_detected!("avx2") => unsafe {
                avx2::stretch(&self.groups, texels, target)
            },
            () => 0,
        };
        for (pixel, &(index, weight)) in target[done..].iter_mut().zip(&self.taps[done..]) {
            *pixel = mix(texels[index], texels[index + 1], weight);
        }
    }
}

/// Each function does as many whole groups of eight pixels as it can, and returns the number of pixels.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    type Eight = [[u8; 4]; 8];

    /// Four pixels whose texels lie within one vector.
    pub(super) struct Group {
        first: usize,
        /// In each half: two left texels, then their right ones.
        picks: [u32; 8],
        weights: [[i16; 4]; 4],
    }

    impl Group {
        pub(super) fn new(taps: &[(usize, i16); 4]) -> Option<Self> {
            let first = taps[0].0;
            let [a, b, c, d] = taps.map(|(index, _)| (index - taps[0].0) as u32);
            (d < 7).then(|| Self {
                first,
                picks: [a, b, a + 1, b + 1, c, d, c + 1, d + 1],
                weights: taps.map(|(_, weight)| [weight; 4]),
            })
        }
    }

    #[target_feature(enable = "avx2")]
    fn mix(a: __m256i, b: __m256i, weights: __m256i) -> __m256i {
        _mm256_add_epi16(a, _mm256_mulhrs_epi16(_mm256_sub_epi16(b, a), weights))
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn mix_rows(
        upper: &[[u8; 4]],
        lower: &[[u8; 4]],
        weight: i16,
        target: &mut [[u8; 4]],
    ) -> usize {
        let zero = _mm256_setzero_si256();
        let weights = _mm256_set1_epi16(weight);
        let targets = target.as_chunks_mut().0;
        for ((target, a), b) in targets
            .iter_mut()
            .zip(upper.as_chunks().0)
            .zip(lower.as_chunks().0)
        {
            // SAFETY, for every `transmute` here: both sides are 32 bytes for which any value is valid.
            let [a, b] = unsafe {
                [
                    transmute::<Eight, __m256i>(*a),
                    transmute::<Eight, __m256i>(*b),
                ]
            };
            let low = mix(
                _mm256_unpacklo_epi8(a, zero),
                _mm256_unpacklo_epi8(b, zero),
                weights,
            );
            let high = mix(
                _mm256_unpackhi_epi8(a, zero),
                _mm256_unpackhi_epi8(b, zero),
                weights,
            );
            *target = unsafe { transmute::<__m256i, Eight>(_mm256_packus_epi16(low, high)) };
        }
        targets.len() * 8
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn stretch(groups: &[Group], texels: &[[u8; 4]], target: &mut [[u8; 4]]) -> usize {
        let zero = _mm256_setzero_si256();
        let four = |group: &Group| {
            let window: Eight = texels[group.first..]
                .first_chunk()
                .copied()
                .unwrap_or_default();
            // SAFETY, for every `transmute` here: both sides are 32 bytes for which any value is valid.
            let (window, picks) = unsafe {
                (
                    transmute::<Eight, __m256i>(window),
                    transmute::<[u32; 8], __m256i>(group.picks),
                )
            };
            let weights = unsafe { transmute::<[[i16; 4]; 4], __m256i>(group.weights) };
            let pairs = _mm256_permutevar8x32_epi32(window, picks);
            mix(
                _mm256_unpacklo_epi8(pairs, zero),
                _mm256_unpackhi_epi8(pairs, zero),
                weights,
            )
        };
        let pairs = groups.as_chunks().0;
        for (target, [first, second]) in target.as_chunks_mut().0.iter_mut().zip(pairs) {
            let pixels = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(
                four(first),
                four(second),
            ));
            *target = unsafe { transmute::<__m256i, Eight>(pixels) };
        }
        pairs.len() * 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_loops_equal_the_plain_ones() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let [upper, lower] = [(); 2].map(|()| {
                (0..200)
                    .map(|_| random.u32(..).to_le_bytes())
                    .collect::<Vec<_>>()
            });
            let count = random.usize(1..60);
            let weight = random.i16(0..);
            let step = random.f64() * 3.0;
            let mut found = vec![[0; 4]; count];
            mix_rows(&upper[..count], &lower[..count], weight, &mut found);
            assert!((0..count).all(|i| found[i] == mix(upper[i], lower[i], weight)));

            let wanted: Vec<_> = (0..count)
                .map(|i| ((i as f64 * step) as usize, random.i16(0..)))
                .collect();
            let mut taps = Taps::default();
            taps.set(wanted.iter().copied());
            taps.stretch(&upper, &mut found);
            assert!(
                wanted
                    .iter()
                    .zip(found)
                    .all(|(&(i, weight), pixel)| pixel == mix(upper[i], upper[i + 1], weight))
            );
        }
    }
}
