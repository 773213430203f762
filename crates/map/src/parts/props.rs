//! A page of props, and where their pictures lie.
//!
//! A picture is cut into *pieces* that fit a *sheet*, which is as large as a tile and streams as one. Four sheets halve into one of
//! level 1. From [`FAR_LEVEL`] up, the props are drawn into tiles of their own.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use vastmap_core::base::image::{Image, Region};
use vastmap_core::grid::{Pyramid, Rect, TileId};

pub const FAR_LEVEL: u8 = 2;
pub const SHEET_SIDE: u32 = 256;
/// Around each piece: its neighbours' pixels, or its own edge again. That is one texel at level 1.
pub const PIECE_GUTTER: u32 = 2;
pub const LARGEST_PIECE: u32 = SHEET_SIDE - 2 * PIECE_GUTTER;
/// Sheets go by a group and a number within that, both below this.
pub const MOST_SHEETS: u32 = Pyramid::MAX_SIDE / SHEET_SIDE / 2;
pub const MOST_FRAMES: usize = 256;
const MASK_SIDE: u32 = 16;

/// Names a prop of a map. It stays the same over a patch, and fits a JavaScript number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropId(pub u64);

/// A cut-out that an actor passes behind and before.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prop {
    /// What removes it.
    pub id: PropId,
    /// Its visible pixels lie within these of the map.
    pub bounds: Region,
    /// The y at which it stands. An actor whose feet are above that is behind it.
    pub foot: f64,
    /// Whether it lies on the ground, under every actor, as an animated tile does.
    pub is_flat: bool,
    /// Its layer's path.
    pub layer: Arc<str>,
    /// The id of the editor's object that it shows, if it is one.
    pub object: Option<String>,
    /// How many props of the same foot it covers, one above the other.
    #[doc(hidden)]
    pub rank: u32,
    #[doc(hidden)]
    pub picture: Arc<Picture>,
    /// Its tile of level 0, if all its pieces are on one sheet. A frame's planning then leaves the picture unread.
    only_sheet: Option<TileId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Picture {
    pub size: [u32; 2],
    /// Which parts of a grid over it have something visible: a number for each row, with the left part in the lowest bit.
    pub mask: [u16; MASK_SIDE as usize],
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub milliseconds: u32,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[u32; 8]", into = "[u32; 8]")]
pub struct Piece {
    /// Where it lies in its picture.
    pub place: Region,
    pub group: u32,
    pub sheet: u32,
    /// Where it begins on its sheet, within its gutter.
    pub corner: [u32; 2],
}

#[derive(Default, Serialize, Deserialize)]
pub struct StoredProps {
    pub layers: Vec<String>,
    pub pictures: Vec<Picture>,
    pub props: Vec<StoredProp>,
}

/// Its id, its corner, its foot unless it is flat, its rank, the numbers of its picture and its layer, and its object.
pub type StoredProp = (
    u64,
    [u32; 2],
    Option<f64>,
    u32,
    usize,
    usize,
    Option<String>,
);

pub(super) fn sheet_pyramid() -> Pyramid {
    let whole = Pyramid::new(Pyramid::MAX_SIDE, Pyramid::MAX_SIDE, SHEET_SIDE);
    whole
        .expect("these are within the limits")
        .with_levels(FAR_LEVEL)
}

/// The ground's grid with all its levels. `None` if there are none that far out.
pub fn far_pyramid(ground: Pyramid) -> Option<Pyramid> {
    let whole = ground.with_gutter(ground.gutter()).ok()?;
    (whole.levels() > FAR_LEVEL).then_some(whole)
}

impl Prop {
    /// What to sort it by among actors that go by their feet: just under its foot, so that props of one foot keep the editor's order.
    /// For flat ones it is their order among themselves, from 0.
    pub fn depth(&self) -> f64 {
        if self.is_flat {
            self.rank.into()
        } else {
            self.foot - 0.25 / (f64::from(self.rank) + 1.0)
        }
    }

    /// Shows `visit` the places on the map that it covers, each with a tile of the sheets that that needs at a level.
    #[doc(hidden)]
    pub fn for_each_sheet(&self, level: u8, mut visit: impl FnMut(Rect, TileId)) {
        if let Some(sheet) = self.only_sheet {
            return visit(
                self.bounds.into(),
                TileId::new(level, sheet.column >> (2 * level), sheet.row),
            );
        }
        for piece in self.picture.pieces() {
            visit(piece.within(self.bounds).into(), piece.tile(level));
        }
    }

    /// Whether it has something visible in an area of the map, to within a sixteenth of its size.
    #[doc(hidden)]
    pub fn covers(&self, area: Rect) -> bool {
        let bounds = Rect::from(self.bounds);
        let [columns, rows] = [0, 1].map(|axis| {
            let ((start, end), (low, high)) = (bounds.span(axis), area.span(axis));
            let part = |edge: f64| {
                (((edge - start) / (end - start) * f64::from(MASK_SIDE)) as usize)
                    .min(MASK_SIDE as usize - 1)
            };
            part(low)..=part(high)
        });
        let wanted = columns.fold(0, |bits, column| bits | 1 << column);
        bounds.touches(&area)
            && rows
                .into_iter()
                .any(|row| self.picture.mask[row] & wanted != 0)
    }

    /// From the bottom up.
    #[doc(hidden)]
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        other
            .is_flat
            .cmp(&self.is_flat)
            .then(self.depth().total_cmp(&other.depth()))
            .then(self.id.cmp(&other.id))
    }
}

impl Picture {
    /// Adds a frame's visible pixels to the mask.
    pub fn cover(&mut self, frame: &Image) {
        let [width, height] = frame.size();
        // A pixel of a small picture spans several parts.
        let parts =
            |at: u32, side: u32| at * MASK_SIDE / side..((at + 1) * MASK_SIDE).div_ceil(side);
        let bits: Vec<u16> = (0..width)
            .map(|x| parts(x, width).fold(0, |bits, part| bits | 1 << part))
            .collect();
        for y in 0..height {
            let pixels = frame.row(y).as_chunks::<4>().0.iter().zip(&bits);
            let visible = pixels.fold(
                0,
                |row, (pixel, bits)| if pixel[3] >= 64 { row | bits } else { row },
            );
            parts(y, height).for_each(|part| self.mask[part as usize] |= visible);
        }
    }

    /// The frame at a time, and how long that stays if there are several.
    pub fn frame_at(&self, time: Duration) -> (&Frame, Option<Duration>) {
        let period: u128 = self
            .frames
            .iter()
            .map(|frame| u128::from(frame.milliseconds))
            .sum();
        if self.frames.len() > 1 && period > 0 {
            let mut passed = time.as_millis() % period;
            for frame in &self.frames {
                let Some(later) = passed.checked_sub(frame.milliseconds.into()) else {
                    return (
                        frame,
                        Some(Duration::from_millis(
                            u64::from(frame.milliseconds) - passed as u64,
                        )),
                    );
                };
                passed = later;
            }
        }
        (&self.frames[0], None)
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.frames.iter().flat_map(|frame| &frame.pieces)
    }

    fn only_sheet(&self) -> Option<TileId> {
        let first = self.pieces().next()?.tile(0);
        self.pieces()
            .all(|piece| piece.tile(0) == first)
            .then_some(first)
    }

    fn is_sound(&self) -> bool {
        let is_sound = |piece: &Piece| {
            let Region { width, height, .. } = piece.place;
            let on_sheet = Region::new(piece.corner[0], piece.corner[1], width, height);
            piece.place.fits(self.size)
                && on_sheet.fits([SHEET_SIDE; 2])
                && width.min(height) > 0
                && piece.group.max(piece.sheet) < MOST_SHEETS
        };
        let has_size = self
            .size
            .iter()
            .all(|side| (1..=Image::MAX_SIDE).contains(side));
        has_size && (1..=MOST_FRAMES).contains(&self.frames.len()) && self.pieces().all(is_sound)
    }
}

impl Piece {
    /// The tile of the sheets that has it at a level.
    pub fn tile(&self, level: u8) -> TileId {
        TileId::new(level, self.sheet >> (2 * level), self.group)
    }

    /// Its texels in that tile.
    pub fn source(&self, level: u8) -> Rect {
        let own = Rect::from(Region::new(
            self.corner[0],
            self.corner[1],
            self.place.width,
            self.place.height,
        ));
        if level == 0 {
            return own;
        }
        let quarter = [self.sheet % 2, self.sheet / 2 % 2];
        own.map(|edge, axis| (edge + f64::from(quarter[axis] * SHEET_SIDE)) / 2.0)
    }

    /// Where it lies on the map.
    pub fn within(&self, bounds: Region) -> Region {
        Region {
            x: bounds.x + self.place.x,
            y: bounds.y + self.place.y,
            ..self.place
        }
    }
}

impl From<[u32; 8]> for Piece {
    fn from([x, y, width, height, group, sheet, left, top]: [u32; 8]) -> Self {
        Self {
            place: Region::new(x, y, width, height),
            group,
            sheet,
            corner: [left, top],
        }
    }
}

impl From<Piece> for [u32; 8] {
    fn from(
        Piece {
            place,
            group,
            sheet,
            corner,
        }: Piece,
    ) -> Self {
        [
            place.x,
            place.y,
            place.width,
            place.height,
            group,
            sheet,
            corner[0],
            corner[1],
        ]
    }
}

impl StoredProps {
    /// `None` if they do not fit their pictures or a map of this size.
    pub(super) fn into_props(self, map_size: [u32; 2]) -> Option<Vec<Prop>> {
        let layers: Vec<Arc<str>> = self.layers.into_iter().map(Arc::from).collect();
        let pictures: Vec<Arc<Picture>> = self
            .pictures
            .into_iter()
            .map(|picture| picture.is_sound().then(|| picture.into()))
            .collect::<Option<_>>()?;
        let sheets: Vec<_> = pictures
            .iter()
            .map(|picture| picture.only_sheet())
            .collect();
        let props =
            self.props
                .into_iter()
                .map(|(id, [x, y], foot, rank, picture, layer, object)| {
                    let (picture, only_sheet) = (pictures.get(picture)?.clone(), sheets[picture]);
                    let bounds = Region::new(x, y, picture.size[0], picture.size[1]);
                    bounds.fits(map_size).then_some(Prop {
                        id: PropId(id),
                        bounds,
                        foot: foot.unwrap_or(bounds.bottom().into()),
                        is_flat: foot.is_none(),
                        layer: layers.get(layer)?.clone(),
                        object,
                        rank,
                        picture,
                        only_sheet,
                    })
                });
        props.collect()
    }
}
