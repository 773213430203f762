//! Cuts a picture into props: one for each island of visible pixels, which touch at least by their corners.
//!
//! It goes down the rows once. Only the islands that the current row touches are held, each as runs of its own pixels.

use std::ops::Range;
use std::sync::Arc;

use super::lifted::{Cutout, Sink, prop_id};
use crate::picture::Picture;
use vastmap_core::base::color::alpha_range;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region, widen_to_rgba};
use vastmap_core::base::text;

/// A picture that is to be cut, and where it lies.
pub struct Layer<'a> {
    pub picture: Picture<'a>,
    pub path: Arc<str>,
    /// Its top left corner on the canvas, and where the editor's (0, 0) lies on that.
    pub corner: [u32; 2],
    pub origin: [i64; 2],
}

#[derive(Default)]
struct Island {
    bounds: Region,
    runs: Vec<Region>,
    /// Those of the runs, one after the other.
    pixels: Vec<u8>,
}

/// Each island is a root, or has been merged into another.
#[derive(Default)]
struct Forest {
    parents: Vec<usize>,
    islands: Vec<Island>,
}

pub fn cut(mut layer: Layer<'_>, max_memory: u64, sink: &mut dyn Sink) -> Result<()> {
    let [width, height] = layer.picture.size;
    let channels = layer.picture.channels;
    let room = max_memory.saturating_sub(layer.picture.held.bytes);
    let place = format!(
        "{}: layer '{}'",
        layer.picture.name,
        layer.path.escape_debug()
    );
    let mut row = vec![0; width as usize * 4];
    let mut forest = Forest::default();
    let mut above: Vec<(Range<u32>, usize)> = Vec::new();
    for y in 0..=height {
        if y < height {
            layer.picture.read(&mut row[..width as usize * channels])?;
            widen_to_rgba(&mut row, width as usize, channels);
        } else {
            row.fill(0);
        }
        let mut runs = Vec::new();
        let mut first_above = 0;
        for columns in visible_runs(&row) {
            while above
                .get(first_above)
                .is_some_and(|(other, _)| other.end < columns.start)
            {
                first_above += 1;
            }
            let touched = above[first_above..]
                .iter()
                .take_while(|(other, _)| other.start <= columns.end);
            let island = forest.join(touched.map(|(_, island)| *island));
            forest.islands[island].add(
                &row,
                Region::new(columns.start, y, columns.end - columns.start, 1),
            );
            runs.push((columns, island));
        }
        for island in forest.keep_only(&mut runs) {
            island.hand_over(&layer, sink)?;
        }
        forest.check(room, layer.corner).at(&place)?;
        above = runs;
    }
    Ok(())
}

fn visible_runs(row: &[u8]) -> impl Iterator<Item = Range<u32>> {
    let pixels = if alpha_range(row).1 == 0 {
        &[]
    } else {
        row.as_chunks::<4>().0
    };
    let mut start = 0;
    pixels
        .chunk_by(|a, b| (a[3] > 0) == (b[3] > 0))
        .filter_map(move |run| {
            start += run.len() as u32;
            (run[0][3] > 0).then_some(start - run.len() as u32..start)
        })
}

impl Forest {
    fn root(&mut self, mut island: usize) -> usize {
        while self.parents[island] != island {
            self.parents[island] = self.parents[self.parents[island]];
            island = self.parents[island];
        }
        island
    }

    /// Makes one island of several, or a new one of none.
    fn join(&mut self, mut islands: impl Iterator<Item = usize>) -> usize {
        let Some(first) = islands.next() else {
            self.parents.push(self.islands.len());
            self.islands.push(Island::default());
            return self.islands.len() - 1;
        };
        let mut kept = self.root(first);
        for other in islands {
            let mut other = self.root(other);
            if other == kept {
                continue;
            }
            // The smaller one moves, so that no pixel is moved often.
            if self.islands[other].pixels.len() > self.islands[kept].pixels.len() {
                std::mem::swap(&mut kept, &mut other);
            }
            let mut merged = std::mem::take(&mut self.islands[other]);
            let island = &mut self.islands[kept];
            island.bounds = island.bounds.joined(merged.bounds);
            island.runs.append(&mut merged.runs);
            island.pixels.append(&mut merged.pixels);
            self.parents[other] = kept;
        }
        kept
    }

    /// Renumbers the islands that these runs belong to, and returns the others, which have ended.
    fn keep_only(
        &mut self,
        runs: &mut [(Range<u32>, usize)],
    ) -> impl Iterator<Item = Island> + use<> {
        let mut numbers = vec![None; self.islands.len()];
        let mut kept = Vec::new();
        for (_, island) in runs {
            let root = self.root(*island);
            *island = *numbers[root].get_or_insert_with(|| {
                kept.push(std::mem::take(&mut self.islands[root]));
                kept.len() - 1
            });
        }
        self.parents = (0..kept.len()).collect();
        std::mem::replace(&mut self.islands, kept)
            .into_iter()
            .filter(|island| !island.runs.is_empty())
    }

    fn check(&self, room: u64, corner: [u32; 2]) -> Result<()> {
        let area =
            |island: &Island| u64::from(island.bounds.width) * u64::from(island.bounds.height);
        let Some(largest) = self.islands.iter().max_by_key(|island| area(island)) else {
            return Ok(());
        };
        let held: usize = self
            .islands
            .iter()
            .map(|island| island.pixels.capacity() + size_of_val(&island.runs[..]))
            .sum();
        let longest = self
            .islands
            .iter()
            .find(|island| island.bounds.width.max(island.bounds.height) > Image::MAX_SIDE);
        let (island, limit) = match longest {
            Some(longest) => (longest, "is over 16,384 px long".to_owned()),
            None if held as u64 + 4 * area(largest) > room => (
                largest,
                format!("needs over {} of --max-memory", text::bytes(room)),
            ),
            None => return Ok(()),
        };
        Err(Error::limit(format!(
            "the visible pixels from {},{} on hang together as one prop, which {limit}; erase what joins them, or leave the layer on the ground",
            corner[0] + island.bounds.x,
            corner[1] + island.bounds.y
        )))
    }
}

impl Island {
    fn add(&mut self, row: &[u8], run: Region) {
        self.bounds = if self.runs.is_empty() {
            run
        } else {
            self.bounds.joined(run)
        };
        self.runs.push(run);
        self.pixels
            .extend_from_slice(&row[4 * run.x as usize..4 * run.right() as usize]);
    }

    fn hand_over(self, layer: &Layer<'_>, sink: &mut dyn Sink) -> Result<()> {
        let Self {
            bounds,
            runs,
            pixels,
        } = self;
        let mut image = Image::new(bounds.width, bounds.height);
        let mut rest = &pixels[..];
        for run in runs {
            let own;
            (own, rest) = rest.split_at(4 * run.width as usize);
            image.row_mut(run.y - bounds.y)[4 * (run.x - bounds.x) as usize..][..own.len()]
                .copy_from_slice(own);
        }
        drop(pixels);
        let bounds = Region {
            x: layer.corner[0] + bounds.x,
            y: layer.corner[1] + bounds.y,
            ..bounds
        };
        let picture = sink.picture(vec![(image, 0)])?;
        sink.prop(Cutout {
            id: prop_id(
                &layer.path,
                None,
                [
                    i64::from(bounds.x) - layer.origin[0],
                    i64::from(bounds.bottom()) - layer.origin[1],
                ],
            ),
            layer: layer.path.clone(),
            object: None,
            bounds,
            foot: Some(bounds.bottom().into()),
            picture,
        })
    }
}
