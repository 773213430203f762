//! Gives each prop what the channels have where it lies. Props stay equal only if that is equal too.

use std::collections::VecDeque;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::collector::Props;
use super::pieces::{self, PieceCache, PieceStore};
use crate::Slicer;
use crate::input::Channel;
use vastmap_core::base::error::{At, Result};
use vastmap_core::base::image::{Image, widen_to_rgba};
use vastmap_import::picture::Picture;
use vastmap_map::parts::channels::neutral;
use vastmap_map::parts::props::SHEET_SIDE;

/// The last rows of a channel: as many as a piece spans.
struct Window<'a> {
    picture: Picture<'a>,
    neutral: [u8; 4],
    rows: VecDeque<Vec<u8>>,
    /// The number of rows that have been read.
    end: u32,
}

pub(super) fn cut(
    props: &mut Props,
    channels: &[Channel<'_>],
    scratch: &Path,
    options: &Slicer,
) -> Result<()> {
    if channels.is_empty() {
        return Ok(());
    }
    let open = |channel: &Channel<'_>| {
        Ok(Window {
            picture: channel.open()?,
            neutral: neutral(&channel.name),
            rows: VecDeque::new(),
            end: 0,
        })
    };
    let mut windows = channels.iter().map(open).collect::<Result<Vec<_>>>()?;
    let all = props.list.iter().flat_map(|ranked| {
        props.pictures[ranked.prop.picture]
            .pieces()
            .map(|piece| (ranked.prop.bounds, piece))
    });
    let mut placements: Vec<_> = all.enumerate().collect();
    placements.sort_by_key(|(_, (bounds, piece))| piece.within(*bounds).bottom());

    let mut store = PieceStore::new(scratch).at(scratch.display())?;
    let mut cache = PieceCache::new(&props.store);
    let mut numbers = vec![0; placements.len()];
    for (index, (bounds, piece)) in placements {
        options.cancel.check()?;
        let mut planes = cache.get(piece.sheet)?.to_vec();
        for window in &mut windows {
            // The gutter and the padding reach three rows below the piece.
            window.read_to(piece.within(bounds).bottom() + 3)?;
            let row = |y: u32| &window.row(bounds.y + y)[4 * bounds.x as usize..];
            let mut values = pieces::padded([bounds.width, bounds.height], piece.place, row);
            keep_within(&mut values, &planes[0], window.neutral);
            planes.push(values);
        }
        numbers[index] = store.add(&planes)?;
    }

    let mut numbers = numbers.into_iter();
    let mut distinct = FxHashMap::default();
    let mut pictures = Vec::new();
    for ranked in &mut props.list {
        let mut picture = props.pictures[ranked.prop.picture].clone();
        for (piece, number) in picture
            .frames
            .iter_mut()
            .flat_map(|frame| &mut frame.pieces)
            .zip(&mut numbers)
        {
            piece.sheet = number;
        }
        ranked.prop.picture = *distinct.entry(picture).or_insert_with_key(|picture| {
            pictures.push(picture.clone());
            pictures.len() - 1
        });
    }
    props.pictures = pictures;
    props.store = store;
    Ok(())
}

/// What lies beside a prop belongs to the ground, or to another prop.
fn keep_within(values: &mut Image, shape: &Image, neutral: [u8; 4]) {
    for (value, pixel) in values
        .pixels_mut()
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(shape.pixels().as_chunks::<4>().0)
    {
        if pixel[3] == 0 {
            *value = neutral;
        }
    }
}

impl Window<'_> {
    fn read_to(&mut self, end: u32) -> Result<()> {
        let [width, height] = self.picture.size;
        let (width, channels) = (width as usize, self.picture.channels);
        while self.end < end.min(height) {
            let spare = (self.rows.len() > SHEET_SIDE as usize + 4)
                .then(|| self.rows.pop_front())
                .flatten();
            let mut row = spare.unwrap_or_else(|| vec![0; 4 * width]);
            self.picture.read(&mut row[..width * channels])?;
            widen_to_rgba(&mut row, width, channels);
            self.rows.push_back(row);
            self.end += 1;
        }
        Ok(())
    }

    fn row(&self, y: u32) -> &[u8] {
        &self.rows[self.rows.len() - (self.end - y) as usize]
    }
}
