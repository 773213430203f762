//! Draws props into tiles: onto the ground for a reader, and into the far levels again where a game has removed one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::pages::PageKey;
use super::props::{FAR_LEVEL, Piece, Prop};
use super::table::{Key, Kind};
use super::{Removed, channels};
use crate::pages::Pages;
use crate::{Map, TileData};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::color::lay_over;
use vastmap_core::base::error::Result;
use vastmap_core::base::halve::{Halving, halved};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::grid::{Rect, TileId};

/// A far tile is mended in squares of this many map pixels, or of one texel where that is more.
const MENDED_SIDE: u32 = 128;
/// A removed prop stays in the levels at which it is under this many texels long, and in those above this one.
const LEAST_TEXELS: u32 = 2;
const LAST_MENDED_LEVEL: u8 = 10;

/// What was last read for drawing.
#[derive(Default)]
pub(crate) struct Cache {
    props: Pages<Prop>,
    /// Each sheet's picture and channels.
    sheets: Pages<Image>,
}

impl Cache {
    pub(super) async fn sheet(
        &self,
        sheets: &Map,
        piece: &Piece,
        cancel: &Cancel,
    ) -> Result<Arc<[Image]>> {
        let (tile, key) = (piece.tile(0), Key::new(Kind::Sheet, piece.tile(0)));
        let read = async {
            sheets
                .planes(
                    tile,
                    TileData::Encoded(sheets.needed_blob(key, cancel).await?),
                )
                .await
        };
        self.sheets.get_or_read(key.hash(), read).await
    }
}

/// Lays a piece of a prop on a picture that shows `area` of the map. The piece begins at `corner` of `source`, and goes to `place`.
///
/// With `shape`, which is the piece's picture, the two are of a channel, whose values are copied wherever that is visible.
pub fn lay_piece(
    source: &Image,
    shape: Option<&Image>,
    corner: [u32; 2],
    place: Region,
    target: &mut Image,
    area: Region,
) {
    let columns = place.x.max(area.x)..place.right().min(area.right());
    if columns.is_empty() {
        return;
    }
    let first = (corner[0] + columns.start - place.x) as usize;
    for y in place.y.max(area.y)..place.bottom().min(area.bottom()) {
        let row = corner[1] + y - place.y;
        let over = &source.row(row).as_chunks::<4>().0[first..][..columns.len()];
        let under = &mut target.row_mut(y - area.y).as_chunks_mut::<4>().0
            [(columns.start - area.x) as usize..];
        let pairs = under.iter_mut().zip(over);
        match shape {
            None => pairs.for_each(|(under, over)| lay_over(*over, under)),
            Some(shape) => {
                for ((under, over), pixel) in pairs.zip(&shape.row(row).as_chunks::<4>().0[first..])
                {
                    if pixel[3] > 0 {
                        *under = *over;
                    }
                }
            }
        }
    }
}

impl Map {
    /// A tile of the ground with the props on it.
    pub(super) async fn compose(
        &self,
        tile: TileId,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<TileData> {
        let ground = self.fetch_stored(tile, cancel).await?;
        let mut image = self.planes(tile, ground).await?.remove(0);
        let filled = self.pyramid().filled(tile);
        if tile.level >= FAR_LEVEL {
            if let Some(bytes) = self.blob(Key::new(Kind::Far, tile), cancel).await? {
                let far = self.planes(tile, TileData::Encoded(bytes)).await?.remove(0);
                lay_piece(
                    &far,
                    None,
                    [filled.x, filled.y],
                    filled,
                    &mut image,
                    self.pyramid().whole_tile(),
                );
            }
            return Ok(TileData::Pixels(image));
        }
        let area = self.area_of(tile);
        if tile.level == 0 {
            // Straight onto the ground, so that soft edges round as they do in the editor.
            let mut planes = [image.crop(filled)];
            self.draw_props(&mut planes, area, &Removed::default(), cache, cancel)
                .await?;
            image.copy_from(
                &planes[0],
                Region {
                    x: 0,
                    y: 0,
                    ..filled
                },
                [filled.x, filled.y],
            );
        } else {
            let props = self
                .props_at(tile.level, area, &Removed::default(), cache, cancel)
                .await?;
            lay_piece(
                &props[0],
                None,
                [0; 2],
                filled,
                &mut image,
                self.pyramid().whole_tile(),
            );
        }
        Ok(TileData::Pixels(image))
    }

    pub(super) async fn fetch_far(
        &self,
        tile: TileId,
        removed: &Removed,
        cancel: &Cancel,
    ) -> Result<TileData> {
        let Some(bytes) = self.blob(Key::new(Kind::Far, tile), cancel).await? else {
            return Ok(TileData::Empty);
        };
        let squares = self.squares_to_mend(tile, removed);
        if squares.is_empty() {
            return Ok(TileData::Encoded(bytes));
        }
        let mut planes = self.planes(tile, TileData::Encoded(bytes)).await?;
        let cache = Cache::default();
        let origin = self.pyramid().origin(tile);
        for area in squares {
            let mended = self
                .props_at(tile.level, area, removed, &cache, cancel)
                .await?;
            let corner = [area.x, area.y].map(|edge| i64::from(edge >> tile.level));
            for (plane, part) in planes.iter_mut().zip(mended) {
                plane.copy_from(
                    &part,
                    Region::new(0, 0, part.width(), part.height()),
                    [0, 1].map(|axis| (corner[axis] - origin[axis]) as u32),
                );
            }
        }
        Ok(TileData::Planes(planes.remove(0), planes))
    }

    fn squares_to_mend(&self, tile: TileId, removed: &Removed) -> Vec<Region> {
        if tile.level > LAST_MENDED_LEVEL {
            return Vec::new();
        }
        let area = self.area_of(tile);
        let side = MENDED_SIDE.max(1 << tile.level);
        let mut squares = BTreeSet::new();
        for place in removed
            .lock()
            .values()
            .filter(|place| place.width.max(place.height) >= LEAST_TEXELS << tile.level)
        {
            let Some(part) = place.cut_to(area) else {
                continue;
            };
            for row in part.y / side..part.bottom().div_ceil(side) {
                squares.extend(
                    (part.x / side..part.right().div_ceil(side)).map(|column| (row, column)),
                );
            }
        }
        squares
            .into_iter()
            .filter_map(|(row, column)| {
                Region::new(column * side, row * side, side, side).cut_to(area)
            })
            .collect()
    }

    /// The map's pixels that a tile shows.
    fn area_of(&self, tile: TileId) -> Region {
        let pyramid = self.pyramid();
        let (filled, [left, top]) = (pyramid.filled(tile), pyramid.origin(tile));
        let [x, y] = [left + i64::from(filled.x), top + i64::from(filled.y)]
            .map(|edge| (edge as u32) << tile.level);
        let length = |texels: u32, start: u32, side: u32| {
            (u64::from(texels) << tile.level).min((side - start).into()) as u32
        };
        Region::new(
            x,
            y,
            length(filled.width, x, pyramid.width()),
            length(filled.height, y, pyramid.height()),
        )
    }

    /// A tile's picture, and then its channels.
    async fn planes(&self, tile: TileId, data: TileData) -> Result<Vec<Image>> {
        let (picture, channels) = self.decode_planes(tile, data, Fidelity::Exact).await?;
        let side = self.pyramid().tile_size();
        let picture = picture.unwrap_or_else(|| Image::new(side, side));
        Ok([picture].into_iter().chain(channels).collect())
    }

    /// The props alone in an area whose corner lies on a texel of `level`: their picture, and then this part's channels.
    async fn props_at(
        &self,
        level: u8,
        area: Region,
        removed: &Removed,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Vec<Image>> {
        let filter = self.filter().unwrap_or_default();
        let of_channels = self
            .channels()
            .iter()
            .map(|name| (channels::neutral(name), channels::halving(name, filter)));
        let kinds: Vec<_> = [([0; 4], Halving::new(filter, false))]
            .into_iter()
            .chain(of_channels)
            .collect();
        let mut planes: Vec<_> = kinds
            .iter()
            .map(|(neutral, _)| Image::from_fn(area.width, area.height, |_, _| *neutral))
            .collect();
        self.draw_props(&mut planes, area, removed, cache, cancel)
            .await?;
        for (plane, (_, halving)) in planes.iter_mut().zip(kinds) {
            for _ in 0..level {
                *plane = halved(plane, halving);
            }
        }
        Ok(planes)
    }

    async fn draw_props(
        &self,
        planes: &mut [Image],
        area: Region,
        removed: &Removed,
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<()> {
        let Some((contents, facts)) = self
            .contents()
            .and_then(|contents| Some((contents, contents.description.props.as_ref()?)))
        else {
            return Ok(());
        };
        let mut props = Vec::new();
        for tile in facts
            .reach
            .cells(Rect::from(area), contents.pyramid.size())
            .collect::<Vec<_>>()
        {
            let read = async {
                Ok(self
                    .read_page(
                        PageKey {
                            kind: Kind::Props,
                            tile,
                        },
                        cancel,
                    )
                    .await?
                    .props)
            };
            let page = cache
                .props
                .get_or_read(Key::new(Kind::Props, tile).hash(), read)
                .await?;
            props.extend(
                page.iter()
                    .filter(|prop| {
                        prop.bounds.cut_to(area).is_some() && !removed.lock().contains_key(&prop.id)
                    })
                    .cloned(),
            );
        }
        props.sort_unstable_by(Prop::compare);
        let sheets = self.sheets_part();
        for prop in &props {
            for piece in &prop.picture.frames[0].pieces {
                let place = piece.within(prop.bounds);
                if place.cut_to(area).is_none() {
                    continue;
                }
                let sheet = cache.sheet(&sheets, piece, cancel).await?;
                for (number, (plane, source)) in planes.iter_mut().zip(sheet.iter()).enumerate() {
                    lay_piece(
                        source,
                        (number > 0).then(|| &sheet[0]),
                        piece.corner,
                        place,
                        plane,
                        area,
                    );
                }
            }
        }
        Ok(())
    }
}
