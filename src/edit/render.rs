//! From paint and ground to tiles, on the workers.
//!
//! A texel of a coarser level that has paint under it is made from the level below, as the slicer would make it. Any
//! other is the ground's own.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::block::{ALPHA, Block, KEPT, Paint, SIDE, UNTOUCHED, on_ground};
use super::ground::Ground;
use super::plane::Plane;
use super::reader::PaintReader;
use super::solid::SolidEdits;
use super::tree::{Node, Place};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::halve::{Halving, halve};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::parallel;
use vastmap_core::base::task::breathe;
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_map::{Map, Overlay, Supplier, Supply, TileData};

const HALF: usize = SIDE / 2;

pub(super) struct Renderer {
    pub(super) pyramid: Pyramid,
    pub(super) ground: Option<Arc<Ground>>,
    pub(super) halving: Halving,
    /// The locks are held only to clone or swap the root, or for a sampler's query.
    pub(super) root: Mutex<Node>,
    pub(super) reader: Mutex<PaintReader>,
    /// For a stage to follow.
    pub(super) solid: Mutex<SolidEdits>,
}

/// A region of a level, in a picture that has the ground there.
struct Target {
    level: u8,
    region: Region,
    image: Image,
    /// Where the region begins in the picture.
    corner: [u32; 2],
    /// For halving: whether each of the picture's pixels has paint.
    touched: Option<Vec<bool>>,
}

impl Supplier for Renderer {
    fn supply<'a>(&'a self, tile: TileId, cancel: &'a Cancel) -> Supply<'a, TileData> {
        Box::pin(self.render(tile, cancel))
    }

    fn most_reads(&self) -> usize {
        match &self.ground {
            Some(ground) => ground.map.parallel_reads(),
            // The game keeps a core, and a tile of level 0 need not wait for a coarse one.
            None => (parallel::cores() - 1).clamp(2, 4),
        }
    }

    fn ground(&self) -> Option<&Map> {
        Some(&self.ground.as_ref()?.map)
    }

    fn overlay(&self) -> Option<&dyn Overlay> {
        Some(self)
    }
}

impl Overlay for Renderer {
    fn apply(&self, region: Region, pixels: &mut [[u8; 4]]) {
        let root = self.root();
        if root.plain() != Some(UNTOUCHED) {
            self.reader()
                .apply(&root, Place::root(self.pyramid.size()), region, pixels);
        }
    }

    fn frozen(&self) -> Arc<dyn Supplier> {
        Arc::new(Self {
            ground: self.ground.clone(),
            root: Mutex::new(self.root().clone()),
            reader: Mutex::default(),
            solid: Mutex::default(),
            ..*self
        })
    }
}

impl Renderer {
    pub(super) fn root(&self) -> MutexGuard<'_, Node> {
        self.root.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn solid(&self) -> MutexGuard<'_, SolidEdits> {
        self.solid.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn reader(&self) -> MutexGuard<'_, PaintReader> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn render(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let root = self.root().clone();
        let place = Place::root(self.pyramid.size());
        let filled = self.pyramid.filled(tile);
        let [left, top] = self.pyramid.origin(tile);
        let region = Region {
            x: (left + i64::from(filled.x)) as u32,
            y: (top + i64::from(filled.y)) as u32,
            ..filled
        };
        let ground = match &self.ground {
            Some(ground) if root.is_all(UNTOUCHED, place, region, tile.level) => {
                return Ok(ground
                    .read(tile, cancel)
                    .await?
                    .map_or(TileData::Empty, |(image, channels)| {
                        TileData::Planes(image, channels)
                    }));
            }
            Some(ground) => ground.tile(tile, cancel).await?,
            None if root.is_all([0; 5], place, region, tile.level) => return Ok(TileData::Empty),
            None => None,
        };
        let side = self.pyramid.tile_size();
        let (image, channels) = ground.map_or_else(
            || (Image::new(side, side), Vec::new()),
            Arc::unwrap_or_clone,
        );
        let mut target = Target {
            level: tile.level,
            region,
            image,
            corner: [filled.x, filled.y],
            touched: None,
        };
        self.lay(&root, place, &mut target, cancel).await?;
        Ok(TileData::Planes(target.image, channels))
    }

    fn lay<'a>(
        &'a self,
        node: &'a Node,
        place: Place,
        target: &'a mut Target,
        cancel: &'a Cancel,
    ) -> Supply<'a, ()> {
        Box::pin(self.lay_node(node, place, target, cancel))
    }

    async fn lay_node(
        &self,
        node: &Node,
        place: Place,
        target: &mut Target,
        cancel: &Cancel,
    ) -> Result<()> {
        let Some(part) = place.part_of(target.region, target.level) else {
            return Ok(());
        };
        match node {
            Node::Plain(paint) => target.fill(part, *paint),
            Node::Leaf(leaf) if target.level == 0 => target.lay(part, &leaf.content, SIDE),
            Node::Branch(branch) if target.level <= place.height => {
                for (quarter, place) in branch.content.iter().zip(place.quarters()) {
                    self.lay(quarter, place, target, cancel).await?;
                }
            }
            Node::Leaf(leaf) => {
                self.lay_halved(node, &leaf.halved, place, part, target, cancel)
                    .await?
            }
            Node::Branch(branch) => {
                self.lay_halved(node, &branch.halved, place, part, target, cancel)
                    .await?
            }
        }
        Ok(())
    }

    async fn lay_halved(
        &self,
        node: &Node,
        kept: &OnceLock<Block>,
        place: Place,
        part: Region,
        target: &mut Target,
        cancel: &Cancel,
    ) -> Result<()> {
        if let Some(block) = kept.get() {
            target.lay(part, block, HALF);
            return Ok(());
        }
        let block = self.halved(node, place, cancel).await?;
        target.lay(part, &block, HALF);
        // Another worker may have been first, with the same.
        let _ = kept.set(block.packed(HALF));
        breathe().await;
        Ok(())
    }

    async fn halved(&self, node: &Node, place: Place, cancel: &Cancel) -> Result<Block> {
        if cancel.is_cancelled() {
            return Err(Error::new(
                ErrorKind::Cancelled,
                "the tile is no longer wanted",
            ));
        }
        let level = place.height;
        let [width, height] = self.pyramid.level_size(level);
        let region = place
            .part_of(Region::new(0, 0, width, height), level)
            .unwrap_or_default();
        let ground = match &self.ground {
            Some(ground) => Some(ground.region(level, region, cancel).await),
            None => None,
        };
        let image = match ground {
            None => Image::new(region.width, region.height),
            Some(Ok(image)) => image,
            Some(Err(error)) if error.is_passing() || error.is_doubtful() => return Err(error),
            Some(Err(error)) if error.kind() == ErrorKind::Replaced => return Err(error),
            // One lost tile must not take the levels above it along. It is reported when it is itself loaded.
            Some(Err(_)) => return Ok(Block::filled(UNTOUCHED)),
        };
        let mut target = Target {
            level,
            region,
            image,
            corner: [0, 0],
            touched: Some(vec![false; (region.width * region.height) as usize]),
        };
        self.lay(node, place, &mut target, cancel).await?;
        Ok(target.halved(self.halving))
    }
}

impl Target {
    /// Where one row of a part of the region lies among the picture's pixels.
    fn span(&self, part: Region, y: u32) -> std::ops::Range<usize> {
        let row = (y - self.region.y + self.corner[1]) as usize;
        let start =
            row * self.image.width() as usize + (part.x - self.region.x + self.corner[0]) as usize;
        start..start + part.width as usize
    }

    fn fill(&mut self, part: Region, paint: Paint) {
        if paint == UNTOUCHED {
            return;
        }
        for y in part.y..part.bottom() {
            let span = self.span(part, y);
            self.touched
                .iter_mut()
                .for_each(|touched| touched[span.clone()].fill(true));
            self.image.pixels_mut().as_chunks_mut().0[span].fill(on_ground(paint, [0; 4]));
        }
    }

    fn lay(&mut self, part: Region, block: &Block, side: usize) {
        let hides_ground = block.0[KEPT].flat() == Some(0);
        let planes = block.0.each_ref().map(|plane| plane.values(side));
        for y in part.y..part.bottom() {
            let span = self.span(part, y);
            let start = y as usize % side * side + part.x as usize % side;
            let [reds, greens, blues, alphas, kept] =
                planes.each_ref().map(|plane| &plane[start..][..span.len()]);
            if let Some(touched) = &mut self.touched {
                for (is_touched, (alpha, kept)) in touched[span.clone()]
                    .iter_mut()
                    .zip(alphas.iter().zip(kept))
                {
                    *is_touched = (*alpha > 0) | (*kept < 255);
                }
            }
            let pixels = self.image.pixels_mut().as_chunks_mut::<4>().0[span].iter_mut();
            let painted = pixels.zip(reds.iter().zip(greens).zip(blues.iter().zip(alphas)));
            if hides_ground {
                painted.for_each(|(pixel, ((&r, &g), (&b, &alpha)))| *pixel = [r, g, b, alpha]);
                continue;
            }
            for ((pixel, ((&r, &g), (&b, &alpha))), &kept) in painted.zip(kept) {
                *pixel = on_ground([r, g, b, alpha, kept], *pixel);
            }
        }
    }

    /// Paint that replaces each texel of the next level that has a touched one under it.
    fn halved(&self, halving: Halving) -> Block {
        let [width, height] = self.image.size();
        let touched: Vec<&[bool]> = self
            .touched
            .iter()
            .flat_map(|touched| touched.chunks(width as usize))
            .collect();
        let mut planes = UNTOUCHED.map(|value| [value; HALF * HALF]);
        let mut row = vec![[0; 4]; width.div_ceil(2) as usize];
        for y in 0..height.div_ceil(2) {
            let [upper, lower] = [2 * y, (2 * y + 1).min(height - 1)];
            halve(
                self.image.row(upper),
                self.image.row(lower),
                4,
                halving,
                row.as_flattened_mut(),
            );
            let pairs = touched[upper as usize]
                .chunks(2)
                .zip(touched[lower as usize].chunks(2));
            for ((index, pixel), (above, below)) in (y as usize * HALF..).zip(&row).zip(pairs) {
                if above.iter().chain(below).any(|is_touched| *is_touched) {
                    (0..=ALPHA).for_each(|channel| planes[channel][index] = pixel[channel]);
                    planes[KEPT][index] = 0;
                }
            }
        }
        Block(planes.each_ref().map(|values| Plane::new(values)))
    }
}
