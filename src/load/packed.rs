//! A tile's exact pixels in the least memory that still answers in constant time.

use rustc_hash::FxHashMap;

use vastmap_core::base::image::Image;

const MOST_VALUES: usize = 256;

pub(crate) enum PackedTile {
    /// One value all over.
    Plain([u8; 4]),
    /// Indices into a palette, of 1, 2, 4 or 8 bits each, so that none straddles two bytes.
    Indexed {
        palette: Box<[[u8; 4]]>,
        bits: usize,
        indices: Box<[u8]>,
    },
    Rgba(Image),
}

impl PackedTile {
    /// `None` is a tile without pixels.
    pub(crate) fn new(image: Option<Image>) -> Self {
        let Some(image) = image else {
            return Self::Plain([0; 4]);
        };
        let Some((palette, indices)) = index_values(image.pixels().as_chunks().0) else {
            return Self::Rgba(image);
        };
        let bits = match palette.len() {
            1 => return Self::Plain(palette[0]),
            2 => 1,
            3..=4 => 2,
            5..=16 => 4,
            _ => 8,
        };
        let pack = |group: &[u8]| {
            group
                .iter()
                .rfold(0u16, |byte, index| byte << bits | u16::from(*index)) as u8
        };
        let packed = Self::Indexed {
            palette: palette.into(),
            bits,
            indices: indices.chunks(8 / bits).map(pack).collect(),
        };
        // A tiny tile's palette can outweigh its pixels.
        if packed.bytes() < image.pixels().len() as u64 {
            packed
        } else {
            Self::Rgba(image)
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        match self {
            Self::Plain(_) => 0,
            Self::Indexed {
                palette, indices, ..
            } => (4 * palette.len() + indices.len()) as u64,
            Self::Rgba(image) => image.pixels().len() as u64,
        }
    }

    /// The texels are counted row by row.
    #[inline]
    pub(crate) fn texel(&self, index: usize) -> [u8; 4] {
        match self {
            Self::Plain(value) => *value,
            Self::Indexed {
                palette,
                bits,
                indices,
            } => {
                let bit = index * bits;
                palette[usize::from(indices[bit / 8] >> (bit % 8)) & ((1 << bits) - 1)]
            }
            Self::Rgba(image) => image.pixels().as_chunks().0[index],
        }
    }
}

/// The distinct values, and each pixel's place among them. `None` if there are too many.
fn index_values(pixels: &[[u8; 4]]) -> Option<(Vec<[u8; 4]>, Vec<u8>)> {
    let mut palette = Vec::new();
    let mut places = FxHashMap::default();
    let mut indices = Vec::with_capacity(pixels.len());
    for run in pixels.chunk_by(|a, b| a == b) {
        let place = *places
            .entry(u32::from_le_bytes(run[0]))
            .or_insert(palette.len());
        if place == MOST_VALUES {
            return None;
        }
        if place == palette.len() {
            palette.push(run[0]);
        }
        indices.resize(indices.len() + run.len(), place as u8);
    }
    Some((palette, indices))
}
