//! The game's side of a canvas.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::block::{Paint, UNTOUCHED};
use super::brush::{Blend, Stroke};
use super::ground::Ground;
use super::polygon;
use super::render::Renderer;
use super::save::{self, Save};
use super::sheet::Sheet;
use super::snapshot::{Restored, Snapshot};
use super::solid::SolidEdits;
use super::tree::{Node, Place};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::halve::Halving;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::task::finish;
use vastmap_core::grid::Pyramid;
use vastmap_core::io::Store;
use vastmap_map::Map;

/// So many of the blocks that were last drawn on stay unpacked. Each draw packs a few of any more, and all beyond the
/// most.
const WARM_BLOCKS: usize = 256;
const PACKED_AT_ONCE: usize = 2;
const MOST_WARM_BLOCKS: usize = 1024;

/// A map to draw on: fog of war, decals, destructible ground. Its memory follows what is drawn, not its area.
///
/// ```
/// use vastmap::{Blend, Canvas, Image, Pyramid, Streamer};
///
/// let mut fog = Canvas::filled(Pyramid::new(32768, 32768, 256)?.with_gutter(1)?, [0, 0, 0, 255]);
/// let mut streamer = Streamer::new();
/// let layer = streamer.add(&fog.map())?;
///
/// let light = Image::from_fn(64, 64, |_, _| [0, 0, 0, 255]);
/// fog.draw(&light, [1000, 2000], Blend::Erase);
/// streamer.update(|tile| tile.to_image()); // it sees the change by itself
/// # Ok::<(), vastmap::Error>(())
/// ```
pub struct Canvas {
    map: Map,
    renderer: Arc<Renderer>,
    drawn: Save,
    restored: Option<Restored>,
    wrap: [bool; 2],
    /// Whether it lies over a map with solid ground.
    has_solid: bool,
    warm: LruCache<Place, (), FxBuildHasher>,
}

impl Canvas {
    /// A transparent canvas.
    pub fn blank(pyramid: Pyramid) -> Self {
        Self::filled(pyramid, [0; 4])
    }

    /// A canvas of one colour, with straight alpha. A map's own [pyramid](Map::pyramid) brings that map's origin along.
    pub fn filled(pyramid: Pyramid, color: [u8; 4]) -> Self {
        let [r, g, b, alpha] = color;
        let blank = [r, g, b, alpha, 0];
        Self::new(pyramid, None, blank, save::hash_of_fill(blank))
    }

    /// A canvas that shows `map` until it is drawn on, and has its grid. The map itself is not changed, and is taken not to
    /// change.
    pub fn over(map: &Map) -> Self {
        let base = map
            .content_id()
            .map_or(map.top_digest(), save::hash_of_content);
        let mut canvas = Self::new(map.pyramid(), Some(map), UNTOUCHED, base);
        let renderer = canvas.renderer.clone();
        canvas.map = canvas.map.delayed(move |tile| {
            let unread = renderer.ground.as_ref().filter(|ground| !ground.has(tile));
            unread.map_or(Duration::ZERO, |ground| ground.map.delay(tile))
        });
        canvas
    }

    /// Gives it a name, which its saves carry. It then refuses a save that carries another, such as another level's.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.drawn.name = Some(save::hash_of_name(name));
        self
    }

    fn new(pyramid: Pyramid, ground: Option<&Map>, blank: Paint, base: u128) -> Self {
        let filter = ground.and_then(Map::filter).unwrap_or_default();
        let renderer = Arc::new(Renderer {
            pyramid,
            ground: ground.map(|map| Arc::new(Ground::new(map))),
            halving: Halving::new(filter, ground.is_some_and(Map::is_data)),
            root: Mutex::new(Node::Plain(blank)),
            reader: Mutex::default(),
            solid: Mutex::default(),
        });
        Self {
            map: Map::from_supplier(pyramid, renderer.clone()),
            renderer,
            drawn: Save {
                name: None,
                base,
                sheet: Sheet {
                    size: pyramid.size(),
                    origin: pyramid.map_origin(),
                    blank,
                    root: Node::Plain(blank),
                },
                overhang: Vec::new(),
                solid: SolidEdits::default(),
            },
            restored: None,
            wrap: [false; 2],
            has_solid: ground.is_some_and(|map| map.bottom().has_solid()),
            warm: LruCache::unbounded_with_hasher(FxBuildHasher),
        }
    }

    /// The canvas as a map, to stream, sample, read or slice. It is the same map each time, and follows every change.
    pub fn map(&self) -> Map {
        self.map.clone()
    }

    /// Makes a stamp that leaves one edge come in at the other, in x and in y, for a map that is shown repeated.
    pub fn set_wrap(&mut self, wrap: [bool; 2]) {
        self.wrap = wrap;
    }

    /// Draws a stamp with straight alpha, whose top left pixel goes to `corner`. What falls off the map is left out, unless the
    /// canvas [wraps](Self::set_wrap). This never waits, whether or not the ground there is loaded.
    ///
    /// Over a map with solid ground, a stamp opens that wherever it takes at least half of the picture away.
    pub fn draw(&mut self, stamp: &Image, [x, y]: [i64; 2], blend: Blend) {
        if self.has_solid && blend != Blend::Over {
            self.change_solid(stamp, [x, y], blend, false);
        }
        let mut changes = Vec::new();
        for top in self.repeats(1, y, stamp.height()) {
            for left in self.repeats(0, x, stamp.width()) {
                changes.extend(self.stamp(stamp, [left, top], blend));
            }
        }
        if !changes.is_empty() {
            self.cool();
            self.publish(&changes);
        }
    }

    /// Lays a polygon of one colour on, or erases with it. It covers the pixels whose centres lie within it.
    ///
    /// # Errors
    /// When it spans over 16,384 px, or the blend is [`Blend::Replace`].
    pub fn draw_polygon(
        &mut self,
        points: &[[f64; 2]],
        color: [u8; 4],
        blend: Blend,
    ) -> Result<()> {
        if blend == Blend::Replace {
            return Err(Error::usage(
                "a polygon is laid over or erases; to replace, erase it first",
            ));
        }
        for (stamp, corner) in polygon::stamps(points, color)? {
            self.draw(&stamp, corner, blend);
        }
        Ok(())
    }

    /// Changes the solid ground of the map under it, and not the picture. Where the stamp's alpha is at least 128, [`Blend::Over`]
    /// closes the ground and [`Blend::Erase`] opens it; [`Blend::Replace`] also opens the rest. A stage that shows the canvas follows.
    pub fn draw_solid(&mut self, stamp: &Image, corner: [i64; 2], blend: Blend) {
        self.change_solid(stamp, corner, blend, true);
    }

    fn change_solid(&mut self, stamp: &Image, [x, y]: [i64; 2], blend: Blend, may_close: bool) {
        for top in self.repeats(1, y, stamp.height()) {
            for left in self.repeats(0, x, stamp.width()) {
                let stroke = self.stroke(stamp, [left, top], blend);
                self.drawn
                    .solid
                    .draw(&stroke, self.drawn.sheet.origin, may_close);
            }
        }
        self.publish_solid();
    }

    /// Along one axis, each place at which a stamp begins that has some of it on the map.
    fn repeats(&self, axis: usize, start: i64, length: u32) -> impl Iterator<Item = i64> + use<> {
        let side = i64::from(self.drawn.sheet.size[axis]);
        let (start, count) = if self.wrap[axis] {
            let start = start.rem_euclid(side);
            (start, (start + i64::from(length) + side - 1) / side)
        } else {
            (start, 1)
        };
        (0..count).map(move |repeat| start - repeat * side)
    }

    fn stroke<'a>(&self, stamp: &'a Image, corner: [i64; 2], blend: Blend) -> Stroke<'a> {
        let [red, green, blue, ..] = self.drawn.sheet.blank;
        Stroke {
            stamp,
            corner,
            blend,
            erased_color: [red, green, blue],
            region: self.clip(corner, stamp.size()),
        }
    }

    /// Returns the region that it has changed.
    fn stamp(&mut self, stamp: &Image, corner: [i64; 2], blend: Blend) -> Option<Region> {
        let stroke = self.stroke(stamp, corner, blend);
        let mut changed: Option<Region> = None;
        let sheet = &mut self.drawn.sheet;
        let painted = sheet
            .root
            .painted(sheet.place(), &stroke, &mut |place, region, leaf| {
                changed = Some(changed.map_or(region, |changed| changed.joined(region)));
                match leaf.plain() {
                    Some(_) => self.warm.pop(&place),
                    None => self.warm.put(place, ()),
                };
            });
        sheet.root = painted?;
        changed
    }

    /// Takes back all that was drawn.
    pub fn clear(&mut self) {
        self.replace([]);
        self.drawn.solid = SolidEdits::default();
        self.publish_solid();
        self.restored = None;
    }

    /// The heap that it holds: what was drawn, the coarser levels of that, and up to 16 MiB of the base map's tiles. Counting
    /// takes time in proportion, so this is not for every frame.
    pub fn bytes(&self) -> u64 {
        let drawn: u64 = self
            .drawn
            .sheets()
            .map(|sheet| sheet.root.heap_bytes())
            .sum();
        let ground = self.renderer.ground.as_deref().map_or(0, Ground::bytes);
        let solid = self
            .drawn
            .solid
            .blocks()
            .map(|(_, block)| size_of_val(block) as u64)
            .sum::<u64>();
        drawn + solid + ground + self.renderer.reader().bytes()
    }

    /// What is on it now, to be saved on another thread or to bytes.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.drawn.clone())
    }

    /// Saves its [snapshot](Snapshot::save), on this thread.
    ///
    /// # Errors
    /// When the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.snapshot().save(path)
    }

    /// Puts a save's changes in place of its own. This blocks while it reads and checks them.
    ///
    /// The save may be of any other version of the map: repainted, larger, smaller, or with another origin.
    /// [`restored`](Self::restored) tells what differed.
    ///
    /// # Errors
    /// When the file is missing or damaged, or it and the canvas have different [names](Self::named)
    /// ([`Refused`](crate::ErrorKind::Refused)). The canvas is then as it was.
    pub fn restore(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.restored = None;
        let (store, name) = Store::around(path.as_ref())?;
        let bytes = finish(store.file(&name, save::LARGEST))?;
        self.restore_bytes(&bytes).at(store.describe(&name))
    }

    /// Like [`restore`](Self::restore), from what [`Snapshot::to_bytes`] gave.
    ///
    /// # Errors
    /// As for [`restore`](Self::restore).
    pub fn restore_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.restored = None;
        let save = Save::from_bytes(bytes, self.drawn.sheet.origin)?;
        if self
            .drawn
            .name
            .zip(save.name)
            .is_some_and(|(own, saved)| own != saved)
        {
            return Err(Error::refused(
                "the save was made on a canvas with another name; restore it on that one, or on one without a name",
            ));
        }
        self.take_over(&save);
        Ok(())
    }

    /// How it differs from the canvas whose changes it last restored or copied. `None` before that, after a restore that
    /// failed, and once it is cleared.
    pub fn restored(&self) -> Option<Restored> {
        self.restored
    }

    /// Puts another canvas's changes in place of its own, as a restore would: to keep them when a map is sliced again.
    pub fn copy_changes(&mut self, other: &Self) {
        self.take_over(&other.drawn);
    }

    fn take_over(&mut self, save: &Save) {
        self.replace(save.sheets());
        self.drawn.solid = save.solid.clone();
        self.publish_solid();
        let origin = self.drawn.sheet.origin;
        self.restored = Some(Restored {
            saved_size: save.sheet.size,
            shift: [0, 1].map(|axis| origin[axis].saturating_sub(save.sheet.origin[axis])),
            has_other_base: save.base != self.drawn.base,
            has_overhang: !self.drawn.overhang.is_empty(),
        });
    }

    fn clip(&self, corner: [i64; 2], size: [u32; 2]) -> Region {
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let edges = [corner[axis], corner[axis].saturating_add(size[axis].into())];
            edges.map(|edge| edge.clamp(0, self.drawn.sheet.size[axis].into()) as u32)
        });
        Region::new(left, top, right - left, bottom - top)
    }

    fn cool(&mut self) {
        let kept = self
            .warm
            .len()
            .saturating_sub(PACKED_AT_ONCE)
            .clamp(WARM_BLOCKS, MOST_WARM_BLOCKS);
        while self.warm.len() > kept
            && let Some((leaf, ())) = self.warm.pop_lru()
        {
            let sheet = &mut self.drawn.sheet;
            sheet.root = sheet.root.cooled(sheet.place(), leaf);
        }
    }

    fn replace<'a>(&mut self, sheets: impl IntoIterator<Item = &'a Sheet>) {
        let own = &mut self.drawn.sheet;
        own.root = Node::Plain(own.blank);
        self.drawn.overhang = sheets
            .into_iter()
            .filter_map(|sheet| own.take_from(sheet))
            .collect();
        self.warm.clear();
        self.publish(&[self.drawn.sheet.region()]);
    }

    fn publish_solid(&self) {
        *self.renderer.solid() = self.drawn.solid.clone();
    }

    /// The notices go out under the lock, so whoever has seen the new root finds them too.
    fn publish(&self, changes: &[Region]) {
        let mut root = self.renderer.root();
        let old = std::mem::replace(&mut *root, self.drawn.sheet.root.clone());
        for region in changes {
            self.map.invalidate(*region);
        }
        drop(root);
        drop(old);
    }
}

impl fmt::Debug for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Canvas")
            .field("pyramid", &self.map.pyramid())
            .finish_non_exhaustive()
    }
}
