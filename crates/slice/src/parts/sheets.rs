//! Packs the pieces onto sheets.
//!
//! A piece that shows in one region of the map only goes onto that region's own sheets. So a view of a painting needs few sheets, and
//! a patch changes only those of its region. The others share group 0.

use std::collections::BTreeMap;

use guillotiere::{SimpleAtlasAllocator, size2};

use super::collector::Props;
use super::pieces::PieceStore;
use crate::Slicer;
use crate::encode::Encoder;
use crate::output::Blobs;
use crate::recipe::Recipe;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::halve::halved;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::parallel;
use vastmap_core::grid::TileId;
use vastmap_map::parts::channels;
use vastmap_map::parts::props::{MOST_SHEETS, PIECE_GUTTER, SHEET_SIDE};
use vastmap_map::parts::table::{Key, Kind};

const REGION_SIDE: u32 = 1024;
/// The regions' numbers repeat after so many, each way.
const REGIONS: u32 = 2047;
const SHARED: u32 = 0;
/// Pieces are sorted by height among so many that came one after the other, which tend to be seen together.
const SORTED_TOGETHER: usize = 512;
/// A piece may go onto any of the last so many sheets.
const OPEN_SHEETS: usize = 16;

/// Where a piece's gutter begins.
#[derive(Clone, Copy, Default)]
struct Seat {
    group: u32,
    sheet: u32,
    corner: [u32; 2],
}

/// Notes in the pictures where their pieces are. Returns the number of sheets.
pub(super) fn write(
    props: &mut Props,
    options: &Slicer,
    recipe: &Recipe,
    blobs: &Blobs,
) -> Result<u64> {
    let mut seats = vec![Seat::default(); props.store.len()];
    let mut count = 0;
    // By the tile of level 1 that four sheets make.
    let mut fours: BTreeMap<[u32; 2], Vec<u32>> = BTreeMap::new();
    for (group, mut numbers) in groups(props) {
        count += pack(group, &mut numbers, &props.store, &mut seats)?;
        for number in numbers {
            fours
                .entry([seats[number as usize].sheet / 4, group])
                .or_default()
                .push(number);
        }
    }
    parallel::try_for_each_on(
        options.threads,
        fours.into_iter(),
        |([column, group], numbers)| {
            options.cancel.check()?;
            let pieces: Vec<_> = numbers
                .into_iter()
                .map(|number| (number, seats[number as usize]))
                .collect();
            draw_four(
                TileId::new(1, column, group),
                &pieces,
                &props.store,
                options,
                recipe,
                blobs,
            )
        },
    )?;
    for piece in props
        .pictures
        .iter_mut()
        .flat_map(|picture| &mut picture.frames)
        .flat_map(|frame| &mut frame.pieces)
    {
        let seat = seats[piece.sheet as usize];
        piece.group = seat.group;
        piece.sheet = seat.sheet;
        piece.corner = seat.corner.map(|edge| edge + PIECE_GUTTER);
    }
    Ok(count)
}

/// Each group's pieces, in the order that they first show.
fn groups(props: &Props) -> BTreeMap<u32, Vec<u32>> {
    let mut homes = vec![None; props.store.len()];
    let mut in_order = Vec::new();
    for (place, piece) in props.placements() {
        let region =
            1 + place.y / REGION_SIDE % REGIONS * REGIONS + place.x / REGION_SIDE % REGIONS;
        match &mut homes[piece.sheet as usize] {
            Some(home) if *home != region => *home = SHARED,
            Some(_) => {}
            unknown => {
                *unknown = Some(region);
                in_order.push(piece.sheet);
            }
        }
    }
    let mut groups: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for number in in_order {
        groups
            .entry(homes[number as usize].unwrap_or(SHARED))
            .or_default()
            .push(number);
    }
    groups
}

/// Returns the number of sheets. All sides are even, so every piece begins on a texel of level 1.
fn pack(group: u32, numbers: &mut [u32], store: &PieceStore, seats: &mut [Seat]) -> Result<u64> {
    for batch in numbers.chunks_mut(SORTED_TOGETHER) {
        batch.sort_by_key(|number| std::cmp::Reverse(store.size(*number)[1]));
    }
    let mut sheets: Vec<SimpleAtlasAllocator> = Vec::new();
    for number in numbers {
        let [width, height] = store.size(*number);
        let mut sheet = sheets.len().saturating_sub(OPEN_SHEETS);
        let place = loop {
            if sheet == sheets.len() {
                sheets.push(SimpleAtlasAllocator::new(size2(
                    SHEET_SIDE as i32,
                    SHEET_SIDE as i32,
                )));
            }
            match sheets[sheet].allocate(size2(width as i32, height as i32)) {
                Some(place) => break place.min,
                None => sheet += 1,
            }
        };
        if sheet >= MOST_SHEETS as usize {
            return Err(Error::limit(
                "its props' pictures take over 2³⁸ px; leave some layers on the ground",
            ));
        }
        seats[*number as usize] = Seat {
            group,
            sheet: sheet as u32,
            corner: [place.x as u32, place.y as u32],
        };
    }
    Ok(sheets.len() as u64)
}

/// Stores up to four sheets, and the tile of level 1 that they halve into.
fn draw_four(
    coarse: TileId,
    pieces: &[(u32, Seat)],
    store: &PieceStore,
    options: &Slicer,
    recipe: &Recipe,
    blobs: &Blobs,
) -> Result<()> {
    let blank = || {
        recipe
            .planes()
            .map(|(neutral, _)| Image::from_fn(SHEET_SIDE, SHEET_SIDE, |_, _| neutral))
            .collect::<Vec<_>>()
    };
    let whole = |image: &Image| Region::new(0, 0, image.width(), image.height());
    let mut encoder = Encoder::new(options.encoding().lossless());
    let mut put = |tile: TileId, planes: &[Image]| {
        let mut files = planes
            .iter()
            .map(|plane| encoder.encode_image(plane))
            .collect::<Result<Vec<_>>>()?;
        let mut bytes = files.remove(0);
        channels::append(&mut bytes, files.iter().map(Vec::as_slice));
        blobs.put(Key::new(Kind::Sheet, tile), &bytes)
    };
    let mut sheets: BTreeMap<u32, Vec<Image>> = BTreeMap::new();
    for (number, seat) in pieces {
        for (plane, piece) in sheets
            .entry(seat.sheet)
            .or_insert_with(blank)
            .iter_mut()
            .zip(store.get(*number)?)
        {
            plane.copy_from(&piece, whole(&piece), seat.corner);
        }
    }
    let mut halves = blank();
    for (sheet, planes) in sheets {
        put(TileId::new(0, sheet, coarse.row), &planes)?;
        for ((target, plane), (_, halving)) in halves.iter_mut().zip(&planes).zip(recipe.planes()) {
            let half = halved(plane, halving);
            target.copy_from(
                &half,
                whole(&half),
                [sheet % 2, sheet / 2 % 2].map(|quarter| quarter * SHEET_SIDE / 2),
            );
        }
    }
    put(coarse, &halves)
}
