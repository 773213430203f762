//! An atlas that changes while the game runs.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use guillotiere::{AllocId, Allocation, AtlasAllocator};

use super::Frame;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::{Image, Region};

/// More changes than this on one page are uploaded as one rectangle around them.
const MAX_DIRTY: usize = 64;

/// Names an image in an [`Allocator`]. It is never used for another, so one that was removed finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpriteId(u64);

/// Finds room on pages for images that come and go, such as labels and avatars.
///
/// ```
/// use vastmap::{Image, atlas::Allocator};
///
/// let mut atlas = Allocator::new([512, 512]).padding(1).max_pages(4);
/// let label = atlas.insert(&Image::new(80, 16))?;
/// for (page, region) in atlas.take_dirty() {
///     let pixels = atlas.page(page).crop(region); // upload these
/// #   assert_eq!(pixels.size(), [512, 512]);
/// }
/// let quad = atlas.get(label).map(|frame| frame.quad());
/// atlas.remove(label);
/// assert!(atlas.get(label).is_none());
/// # Ok::<(), vastmap::Error>(())
/// ```
pub struct Allocator {
    page_size: [u32; 2],
    padding: u32,
    max_pages: usize,
    pages: Vec<Sheet>,
    sprites: HashMap<SpriteId, (Frame, AllocId)>,
}

struct Sheet {
    tree: AtlasAllocator,
    image: Image,
    sprites: usize,
    dirty: Vec<Region>,
}

impl Allocator {
    /// An allocator with at most 8 pages of this size and 2 px of padding. Pages are made as they are needed; their
    /// sides are kept within 1 to 16,384 px.
    pub fn new(page_size: [u32; 2]) -> Self {
        let page_size = page_size.map(|side| side.clamp(1, Image::MAX_SIDE));
        Self {
            page_size,
            padding: 2,
            max_pages: 8,
            pages: Vec::new(),
            sprites: HashMap::new(),
        }
    }

    /// Sets the transparent pixels between images, at most 64. It has no effect once there is a page.
    #[must_use]
    pub fn padding(self, padding: u32) -> Self {
        Self {
            padding: if self.pages.is_empty() {
                padding.min(64)
            } else {
                self.padding
            },
            ..self
        }
    }

    /// Sets the most pages.
    #[must_use]
    pub fn max_pages(self, max_pages: usize) -> Self {
        Self { max_pages, ..self }
    }

    /// Copies an image onto a page.
    ///
    /// # Errors
    /// When it is empty or larger than a page ([`Usage`](vastmap_core::ErrorKind::Usage)), or when no page has room and no
    /// more are allowed ([`Limit`](vastmap_core::ErrorKind::Limit)).
    pub fn insert(&mut self, image: &Image) -> Result<SpriteId> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let [width, height] = image.size();
        let [page_width, page_height] = self.page_size;
        let whole = Region::new(0, 0, width, height);
        if width == 0 || height == 0 || !whole.fits(self.page_size) {
            return Err(Error::usage(format!(
                "a {width}×{height} image is empty or larger than the {page_width}×{page_height} pages"
            )));
        }
        let Some((page, place)) = self.find_room(image.size()) else {
            return Err(Error::limit(format!(
                "no page has room for {width}×{height} px; remove images or allow more pages"
            )));
        };
        let region = Region {
            x: place.rectangle.min.x as u32,
            y: place.rectangle.min.y as u32,
            ..whole
        };
        self.pages[page].draw(image, region);
        self.pages[page].sprites += 1;
        let id = SpriteId(MADE.fetch_add(1, Ordering::Relaxed));
        let frame = Frame {
            page,
            page_size: self.page_size,
            region,
            source_size: image.size(),
            ..Frame::default()
        };
        self.sprites.insert(id, (frame, place.id));
        Ok(id)
    }

    /// On the first page that has it, or else on a new one.
    fn find_room(&mut self, size: [u32; 2]) -> Option<(usize, Allocation)> {
        let size = self.padded(size);
        for (page, sheet) in self.pages.iter_mut().enumerate() {
            if let Some(place) = sheet.tree.allocate(size) {
                return Some((page, place));
            }
        }
        if self.pages.len() >= self.max_pages {
            return None;
        }
        let [width, height] = self.page_size;
        let mut tree = AtlasAllocator::new(self.padded(self.page_size));
        let place = tree.allocate(size)?;
        self.pages.push(Sheet {
            tree,
            image: Image::new(width, height),
            sprites: 0,
            dirty: vec![Region::new(0, 0, width, height)],
        });
        Some((self.pages.len() - 1, place))
    }

    /// Padding follows each image, and may hang over the page's edge.
    fn padded(&self, size: [u32; 2]) -> guillotiere::Size {
        size.map(|side| (side + self.padding) as i32).into()
    }

    /// Frees an image's room and clears its pixels. Returns whether it was there.
    pub fn remove(&mut self, id: SpriteId) -> bool {
        let Some((frame, place)) = self.sprites.remove(&id) else {
            return false;
        };
        let sheet = &mut self.pages[frame.page];
        sheet.draw(
            &Image::new(frame.region.width, frame.region.height),
            frame.region,
        );
        sheet.sprites -= 1;
        if sheet.sprites == 0 {
            sheet.tree.clear()
        } else {
            sheet.tree.deallocate(place)
        }
        true
    }

    /// Where an image is, unless it was removed.
    pub fn get(&self, id: SpriteId) -> Option<&Frame> {
        self.sprites.get(&id).map(|(frame, _)| frame)
    }

    /// The number of pages so far.
    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// A page's pixels.
    ///
    /// # Panics
    /// When there is no such page.
    pub fn page(&self, index: usize) -> &Image {
        &self.pages[index].image
    }

    /// Each page and region that has changed since the last call. A new page comes whole.
    pub fn take_dirty(&mut self) -> Vec<(usize, Region)> {
        self.pages
            .iter_mut()
            .enumerate()
            .flat_map(|(page, sheet)| sheet.dirty.drain(..).map(move |region| (page, region)))
            .collect()
    }
}

impl Sheet {
    fn draw(&mut self, image: &Image, region: Region) {
        self.image.copy_from(
            image,
            Region {
                x: 0,
                y: 0,
                ..region
            },
            [region.x, region.y],
        );
        if self.dirty.len() >= MAX_DIRTY {
            self.dirty = vec![self.dirty.iter().copied().fold(region, Region::joined)];
        } else if !self
            .dirty
            .iter()
            .any(|dirty| dirty.joined(region) == *dirty)
        {
            self.dirty.push(region);
        }
    }
}

impl fmt::Debug for Allocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Allocator")
            .field("pages", &self.pages.len())
            .field("sprites", &self.sprites.len())
            .finish_non_exhaustive()
    }
}
