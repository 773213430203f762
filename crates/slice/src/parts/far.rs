//! Draws all props into tiles of their own, for a camera that is too far out to sort them.

use std::ops::Range;
use std::rc::Rc;

use super::collector::Props;
use super::pieces::PieceCache;
use crate::Slicer;
use crate::output::Blobs;
use crate::pipeline::{self, Destination, Plane};
use crate::recipe::Recipe;
use vastmap_core::base::error::Result;
use vastmap_core::base::halve::{Halving, halve};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_import::picture::{Held, Picture, from_bands};
use vastmap_import::scene::sweep::Sweep;
use vastmap_map::Layout;
use vastmap_map::parts::lay_piece;
use vastmap_map::parts::props::{FAR_LEVEL, PIECE_GUTTER, far_pyramid};
use vastmap_map::parts::table::{Key, Kind};

const BAND_ROWS: u32 = 32;
/// Only the spans of this many columns that a prop has touched are halved and cleared.
const SPAN: u32 = 32;

/// Makes one plane's rows at the first far level, a band at a time.
struct Painter<'a> {
    plane: usize,
    neutral: [u8; 4],
    halving: Halving,
    pieces: Sweep<Placed>,
    cache: PieceCache<'a>,
    /// At level 0. It is neutral between bands.
    band: Image,
    rows: Range<u32>,
}

struct Placed {
    place: Region,
    number: u32,
    planes: Option<Rc<[Image]>>,
}

pub(super) fn write(props: &Props, options: &Slicer, recipe: &Recipe, blobs: &Blobs) -> Result<()> {
    let Some(whole) = far_pyramid(recipe.pyramid) else {
        return Ok(());
    };
    let [width, height] = whole.level_size(FAR_LEVEL);
    let mut planes = Vec::new();
    for (plane, (neutral, halving)) in recipe.planes().enumerate() {
        let mut painter = Painter::new(props, whole.size(), plane, neutral, halving);
        let rows = from_bands(move || painter.next_band());
        let picture = Picture {
            name: "the props".into(),
            size: [width, height],
            channels: 4,
            warnings: Vec::new(),
            held: Held::default(),
            rows,
        };
        planes.push(Plane { picture, halving });
    }
    let options = Slicer {
        background: None,
        on_progress: None,
        ..options.clone()
    };
    let put = |tile: TileId, bytes: &[u8], _| {
        blobs.put(
            Key::new(
                Kind::Far,
                TileId {
                    level: tile.level + FAR_LEVEL,
                    ..tile
                },
            ),
            bytes,
        )
    };
    let pyramid = Pyramid::new(width, height, whole.tile_size())?.with_gutter(whole.gutter())?;
    pipeline::run(
        &options,
        &mut planes,
        &Destination {
            pyramid,
            layout: Layout::Grid,
            encoding: recipe.encoding.lossless(),
            is_data: false,
            is_sparse: true,
            put: &put,
        },
    )
    .map(drop)
}

impl<'a> Painter<'a> {
    fn new(
        props: &'a Props,
        [width, height]: [u32; 2],
        plane: usize,
        neutral: [u8; 4],
        halving: Halving,
    ) -> Self {
        let first_frames = props.list.iter().flat_map(|ranked| {
            props.pictures[ranked.prop.picture].frames[0]
                .pieces
                .iter()
                .map(|piece| {
                    let place = piece.within(ranked.prop.bounds);
                    (
                        place.y.into()..place.bottom().into(),
                        Placed {
                            place,
                            number: piece.sheet,
                            planes: None,
                        },
                    )
                })
        });
        Self {
            plane,
            neutral,
            halving,
            pieces: Sweep::new(first_frames),
            cache: PieceCache::new(&props.store),
            band: Image::from_fn(width, BAND_ROWS, |_, _| neutral),
            rows: 0..height,
        }
    }

    fn next_band(&mut self) -> Result<Vec<u8>> {
        let width = self.band.width();
        let area = Region::new(
            0,
            self.rows.start,
            width,
            BAND_ROWS.min(self.rows.end - self.rows.start),
        );
        self.rows.start = area.bottom();
        let mut is_touched = vec![false; width.div_ceil(SPAN) as usize];
        for piece in self.pieces.at(area.y.into()..area.bottom().into()) {
            let planes = match &piece.planes {
                Some(planes) => planes,
                None => piece.planes.insert(self.cache.get(piece.number)?),
            };
            let shape = (self.plane > 0).then(|| &planes[0]);
            lay_piece(
                &planes[self.plane],
                shape,
                [PIECE_GUTTER; 2],
                piece.place,
                &mut self.band,
                area,
            );
            is_touched
                [(piece.place.x / SPAN) as usize..piece.place.right().div_ceil(SPAN) as usize]
                .fill(true);
        }
        let mut far = Image::from_fn(width.div_ceil(4), area.height.div_ceil(4), |_, _| {
            self.neutral
        });
        let mut start = 0;
        for spans in is_touched.chunk_by(|a, b| a == b) {
            let columns = start..width.min(start + spans.len() as u32 * SPAN);
            start = columns.end;
            if spans[0] {
                self.quarter(columns, area.height, &mut far);
            }
        }
        Ok(far.into_pixels())
    }

    /// Halves some columns of the band twice, and clears them.
    fn quarter(&mut self, columns: Range<u32>, height: u32, far: &mut Image) {
        let bytes = |halvings: u32| {
            4 * (columns.start >> halvings) as usize
                ..4 * columns.end.div_ceil(1 << halvings) as usize
        };
        let mut halves = [0, 1].map(|_| vec![0; bytes(1).len()]);
        for y in 0..far.height() {
            for (half, row) in halves.iter_mut().zip([2 * y, 2 * y + 1]) {
                // An odd last row is repeated, at each level.
                let upper = 2 * row.min((height - 1) / 2);
                let [upper, lower] =
                    [upper, (upper + 1).min(height - 1)].map(|row| &self.band.row(row)[bytes(0)]);
                halve(upper, lower, 4, self.halving, half);
            }
            halve(
                &halves[0],
                &halves[1],
                4,
                self.halving,
                &mut far.row_mut(y)[bytes(2)],
            );
        }
        for y in 0..height {
            self.band.row_mut(y)[bytes(0)]
                .as_chunks_mut()
                .0
                .fill(self.neutral);
        }
    }
}
