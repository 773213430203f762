//! Where a tile can be entered, and which of those places are connected within it. That is all that a route across a map needs, and it
//! depends on no other tile.

use rustc_hash::FxHashMap;
use vastmap_core::base::error::Result;
use vastmap_core::grid::solid_keys;

use crate::bits::{Bits, SIDE, Tile};
use crate::components::{Components, Span};
use crate::packing::{damaged, pack, unpack};

pub use solid_keys::OVERVIEW_SIDE;

const TILES: usize = (OVERVIEW_SIDE * OVERVIEW_SIDE) as usize;
const LARGEST_OVERVIEW: usize = TILES * 4 * (1 + 3 * SIDE / 2);

/// The spans along its left, right, top and bottom.
#[derive(Clone, PartialEq)]
pub struct Borders {
    spans: Vec<Span>,
    starts: [u16; 5],
}

/// The borders of a square of tiles, row by row.
#[derive(PartialEq)]
pub struct Overview(Vec<Borders>);

impl Borders {
    pub fn open() -> Self {
        let whole = Span {
            first: 0,
            last: u8::MAX,
            label: 0,
        };
        Self {
            spans: vec![whole; 4],
            starts: [0, 1, 2, 3, 4],
        }
    }

    /// As they are stored, with labels that fit a byte.
    pub fn of_tile(bits: &Bits, tile: Tile, map_size: [u32; 2]) -> Self {
        let mut closed = bits.clone();
        closed.close_edges(tile, map_size);
        let mut borders = Self::of(&Components::of(&closed));
        let mut labels = FxHashMap::default();
        for span in &mut borders.spans {
            // Any further components count as one. That only makes a route hopeful, and each is checked.
            let next = labels.len().min(u8::MAX.into()) as u16;
            span.label = *labels.entry(span.label).or_insert(next);
        }
        borders
    }

    pub(crate) fn of(components: &Components) -> Self {
        let mut borders = Self {
            spans: Vec::new(),
            starts: [0; 5],
        };
        for (side, x) in [0, u8::MAX].into_iter().enumerate() {
            let mut is_within = false;
            for y in 0..=u8::MAX {
                let label = components.label_at(x, y);
                match (label, borders.spans.last_mut()) {
                    (Some(_), Some(span)) if is_within => span.last = y,
                    (Some(label), _) => borders.spans.push(Span {
                        first: y,
                        last: y,
                        label,
                    }),
                    (None, _) => {}
                }
                is_within = label.is_some();
            }
            borders.starts[side + 1] = borders.spans.len() as u16;
        }
        for (side, y) in [(2, 0), (3, SIDE - 1)] {
            borders.spans.extend(components.row(y));
            borders.starts[side + 1] = borders.spans.len() as u16;
        }
        borders
    }

    pub(crate) fn side(&self, side: usize) -> &[Span] {
        &self.spans[self.starts[side].into()..self.starts[side + 1].into()]
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut borders = Self {
            spans: Vec::new(),
            starts: [0; 5],
        };
        for side in 0..4 {
            let count = usize::from(*bytes.split_off_first()?);
            let spans = bytes.split_off(..3 * count)?.as_chunks().0.iter();
            borders
                .spans
                .extend(spans.map(|&[first, last, label]| Span {
                    first,
                    last,
                    label: label.into(),
                }));
            borders.starts[side + 1] = borders.spans.len() as u16;
            let spans = borders.side(side);
            if spans.iter().any(|span| span.first > span.last)
                || !spans.is_sorted_by(|a, b| a.last < b.first)
            {
                return None;
            }
        }
        Some(borders)
    }
}

impl Default for Overview {
    fn default() -> Self {
        Self(vec![Borders::open(); TILES])
    }
}

impl Overview {
    /// The column and the row of the one that has a tile.
    pub fn of(tile: Tile) -> [u32; 2] {
        tile.map(|index| index / OVERVIEW_SIDE)
    }

    pub fn get(&self, tile: Tile) -> &Borders {
        &self.0[solid_keys::index_in_overview(tile) as usize]
    }

    pub fn set(&mut self, tile: Tile, borders: Borders) {
        self.0[solid_keys::index_in_overview(tile) as usize] = borders;
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        pack(&self.to_unpacked())
    }

    pub fn to_unpacked(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for spans in self
            .0
            .iter()
            .flat_map(|borders| (0..4).map(|side| borders.side(side)))
        {
            bytes.push(spans.len() as u8);
            bytes.extend(
                spans
                    .iter()
                    .flat_map(|span| [span.first, span.last, span.label as u8]),
            );
        }
        bytes
    }

    /// No bytes are tiles that are all open.
    pub fn from_bytes(packed: &[u8]) -> Result<Self> {
        if packed.is_empty() {
            return Ok(Self::default());
        }
        Self::from_unpacked(&unpack(packed, LARGEST_OVERVIEW)?)
    }

    pub fn from_unpacked(mut rest: &[u8]) -> Result<Self> {
        let all: Option<Vec<_>> = (0..TILES).map(|_| Borders::read(&mut rest)).collect();
        all.filter(|_| rest.is_empty())
            .map(Self)
            .ok_or_else(damaged)
    }

    pub fn heap_bytes(&self) -> usize {
        self.0
            .iter()
            .map(|borders| size_of::<Borders>() + size_of::<Span>() * borders.spans.capacity())
            .sum()
    }
}
