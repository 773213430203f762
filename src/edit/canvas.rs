//! The game's side of a canvas.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_128;

use super::block::{Paint, UNTOUCHED};
use super::brush::{Blend, Stroke};
use super::ground::Ground;
use super::render::Renderer;
use super::save::{self, Base, Snapshot};
use super::tree::{Node, Place};
use crate::base::error::{At, Result};
use crate::base::halve::Halving;
use crate::base::image::{Image, Region};
use crate::base::task::finish;
use crate::grid::Pyramid;
use crate::io::Store;
use crate::map::Map;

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
/// let mut fog = Canvas::filled(Pyramid::new(32768, 32768, 256)?, [0, 0, 0, 255]);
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
    base: Base,
    /// What it began as.
    initial: Paint,
    root: Node,
    warm: LruCache<Place, (), FxBuildHasher>,
}

impl Canvas {
    /// A transparent canvas.
    pub fn blank(pyramid: Pyramid) -> Self {
        Self::filled(pyramid, [0; 4])
    }

    /// A canvas of one colour, with straight alpha.
    pub fn filled(pyramid: Pyramid, color: [u8; 4]) -> Self {
        let [r, g, b, alpha] = color;
        let digest = xxh3_128(&[&b"fill "[..], &color].concat());
        Self::new(pyramid, None, [r, g, b, alpha, 0], digest)
    }

    /// A canvas that shows `map` until it is drawn on, and has its grid. The map itself is not changed, and is taken not to
    /// change.
    pub fn over(map: &Map) -> Self {
        let digest = match map.content_id() {
            Some(id) => xxh3_128(format!("content {id}").as_bytes()),
            None => map.top_digest(),
        };
        let mut canvas = Self::new(map.pyramid(), Some(map), UNTOUCHED, digest);
        let renderer = canvas.renderer.clone();
        canvas.map = canvas.map.delayed(move |tile| {
            let unread = renderer.ground.as_ref().filter(|ground| !ground.has(tile));
            unread.map_or(Duration::ZERO, |ground| ground.map.delay(tile))
        });
        canvas
    }

    /// Ties its saves to a name of the game's choice, and not to the base map's content, so that they outlive a new slice or
    /// a patch of the map. Only a canvas of that name and size restores them.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.base.digest = xxh3_128(format!("name {name}").as_bytes());
        self
    }

    fn new(pyramid: Pyramid, ground: Option<&Map>, initial: Paint, digest: u128) -> Self {
        let filter = ground.and_then(Map::filter).unwrap_or_default();
        let renderer = Arc::new(Renderer {
            pyramid,
            ground: ground.map(Ground::new),
            halving: Halving::new(filter, ground.is_some_and(Map::is_data)),
            root: Mutex::new(Node::Plain(initial)),
        });
        Self {
            map: Map::from_supplier(pyramid, renderer.clone()),
            renderer,
            base: Base {
                size: pyramid.size(),
                digest,
            },
            initial,
            root: Node::Plain(initial),
            warm: LruCache::unbounded_with_hasher(FxBuildHasher),
        }
    }

    /// The canvas as a map, to stream, sample, read or slice. It is the same map each time, and follows every change.
    pub fn map(&self) -> Map {
        self.map.clone()
    }

    /// Draws a stamp with straight alpha, whose top left pixel goes to `corner`. What falls off the map is left out. This
    /// never waits, whether or not the ground there is loaded.
    pub fn draw(&mut self, stamp: &Image, corner: [i64; 2], blend: Blend) {
        let stroke = Stroke {
            stamp,
            corner,
            blend,
            region: self.clip(corner, stamp.size()),
        };
        let mut changed: Option<Region> = None;
        let painted = self
            .root
            .painted(self.place(), &stroke, &mut |place, region, leaf| {
                changed = Some(changed.map_or(region, |changed| changed.joined(region)));
                match leaf.plain() {
                    Some(_) => self.warm.pop(&place),
                    None => self.warm.put(place, ()),
                };
            });
        if let Some((root, changed)) = painted.zip(changed) {
            self.root = root;
            self.cool();
            self.publish(changed);
        }
    }

    /// Takes back all that was drawn.
    pub fn clear(&mut self) {
        self.replace(Node::Plain(self.initial));
    }

    /// The heap that it holds: what was drawn, the coarser levels of that, and up to 16 MiB of the base map's tiles. Counting
    /// takes time in proportion, so this is not for every frame.
    pub fn bytes(&self) -> u64 {
        self.root.heap_bytes() + self.renderer.ground.as_ref().map_or(0, Ground::bytes)
    }

    /// What is on it now, to be saved on another thread or to bytes.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            base: self.base,
            root: self.root.clone(),
        }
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
    /// # Errors
    /// When the file is missing or damaged, or was made for another base map, fill or size
    /// ([`Refused`](crate::ErrorKind::Refused)). The canvas is then as it was.
    pub fn restore(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (store, name) = Store::around(path.as_ref())?;
        let bytes = finish(store.file(&name, save::LARGEST))?;
        self.restore_bytes(&bytes).at(store.describe(&name))
    }

    /// Like [`restore`](Self::restore), from what [`Snapshot::to_bytes`] gave.
    ///
    /// # Errors
    /// As for [`restore`](Self::restore).
    pub fn restore_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.replace(save::read(bytes, self.base)?);
        Ok(())
    }

    /// Puts another canvas's changes in place of its own, whatever that one's base: to keep them when a map is sliced again.
    ///
    /// # Errors
    /// When their sizes differ.
    pub fn copy_changes(&mut self, other: &Self) -> Result<()> {
        let mut snapshot = other.snapshot();
        snapshot.base.digest = self.base.digest;
        // By way of bytes, since the nodes keep coarser levels that have the other's ground in them.
        self.restore_bytes(&snapshot.to_bytes())
    }

    fn place(&self) -> Place {
        Place::root(self.base.size)
    }

    fn clip(&self, corner: [i64; 2], size: [u32; 2]) -> Region {
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let edges = [corner[axis], corner[axis].saturating_add(size[axis].into())];
            edges.map(|edge| edge.clamp(0, self.base.size[axis].into()) as u32)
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
            self.root = self.root.cooled(self.place(), leaf);
        }
    }

    fn replace(&mut self, root: Node) {
        self.root = root;
        self.warm.clear();
        let [width, height] = self.base.size;
        self.publish(Region::new(0, 0, width, height));
    }

    /// The root goes first, so that a load which the notice starts finds it.
    fn publish(&self, changed: Region) {
        let mut root = self.root.clone();
        std::mem::swap(
            &mut *self
                .renderer
                .root
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
            &mut root,
        );
        self.map.invalidate(changed);
    }
}

impl fmt::Debug for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Canvas")
            .field("pyramid", &self.map.pyramid())
            .finish_non_exhaustive()
    }
}
