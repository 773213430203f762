//! The tiles on the GPU: one array texture, whose layers are pages that each hold tiles of one size.

use std::sync::mpsc::{Receiver, Sender, channel};

use vastmap::{Alpha, Error, ErrorKind, Result, Tile, Uploader};

/// A tile's place in a [`Renderer`](crate::Renderer)'s texture, which is free again when this is dropped.
#[derive(Debug)]
pub struct Slot {
    id: usize,
    freed: Sender<usize>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.freed.send(self.id);
    }
}

/// The array texture's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    side: u32,
    pages: u32,
    /// What it is sure to hold, in any mix of the tile sizes.
    pub(crate) budget: u64,
}

impl Shape {
    /// The smallest pages of which the device allows enough; or else as much as it does allow.
    pub(crate) fn new(budget: u64, tile_sizes: &[u32], limits: &wgpu::Limits) -> Self {
        let largest = tile_sizes
            .iter()
            .copied()
            .max()
            .unwrap_or(1)
            .min(limits.max_texture_dimension_2d);
        // Each further tile size can leave a page partly used.
        let spare = tile_sizes.len().saturating_sub(1) as u64;
        let shapes = (1..=limits.max_texture_dimension_2d / largest).map(|across| {
            let side = across * largest;
            let page_bytes = tile_sizes
                .iter()
                .map(|size| 4 * u64::from(side / size * size).pow(2))
                .filter(|&bytes| bytes > 0)
                .min()
                .unwrap_or(4);
            // OpenGL takes a texture of one layer for a plain one, and one of a multiple of six for cube maps.
            let is_array = |pages: &u64| *pages > 1 && !pages.is_multiple_of(6);
            let most = (0..=limits.max_texture_array_layers.into())
                .rev()
                .find(is_array)
                .unwrap_or(1);
            let pages = (budget.div_ceil(page_bytes) + spare..most)
                .find(is_array)
                .unwrap_or(most);
            Self {
                side,
                pages: pages as u32,
                budget: budget.min(pages.saturating_sub(spare) * page_bytes),
            }
        });
        shapes
            .min_by_key(|shape| budget - shape.budget)
            .unwrap_or(Self {
                side: 1,
                pages: 2,
                budget: 0,
            })
    }
}

#[derive(Default)]
struct Page {
    tile_size: u32,
    free_cells: Vec<u32>,
    used: usize,
}

#[derive(Clone, Copy)]
struct Place {
    page: usize,
    cell: u32,
}

pub(crate) struct Pool {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pub(crate) texture: wgpu::Texture,
    pages: Vec<Page>,
    /// By slot id, so that a tile can move.
    places: Vec<Option<Place>>,
    unused_ids: Vec<usize>,
    freed: (Sender<usize>, std::sync::Mutex<Receiver<usize>>),
}

impl Pool {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, shape: Shape) -> Self {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("vastmap tiles"),
            size: wgpu::Extent3d {
                width: shape.side,
                height: shape.side,
                depth_or_array_layers: shape.pages,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::COPY_DST
                | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let (pages, (sender, receiver)) = (
            (0..shape.pages).map(|_| Page::default()).collect(),
            channel(),
        );
        let (device, queue) = (device.clone(), queue.clone());
        Self {
            device,
            queue,
            texture,
            pages,
            places: Vec::new(),
            unused_ids: Vec::new(),
            freed: (sender, receiver.into()),
        }
    }

    /// The texel and the layer at which a tile starts.
    pub(crate) fn locate(&self, slot: &Slot) -> Option<wgpu::Origin3d> {
        self.places
            .get(slot.id)
            .copied()
            .flatten()
            .map(|place| self.corner(place).origin)
    }

    fn corner(&self, Place { page, cell }: Place) -> wgpu::TexelCopyTextureInfo<'_> {
        let size = self.pages[page].tile_size;
        let across = self.texture.width() / size;
        wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d {
                x: cell % across * size,
                y: cell / across * size,
                z: page as u32,
            },
            ..self.texture.as_image_copy()
        }
    }

    fn take_back(&mut self) {
        for id in self
            .freed
            .1
            .get_mut()
            .into_iter()
            .flat_map(|freed| freed.try_iter())
        {
            if let Some(Place { page, cell }) = self.places[id].take() {
                self.pages[page].free_cells.push(cell);
                self.pages[page].used -= 1;
                self.unused_ids.push(id);
            }
        }
    }

    /// A cell on a page that is in use for this size, other than `except`.
    fn take_cell(&mut self, tile_size: u32, except: Option<usize>) -> Option<Place> {
        let mut pages = self.pages.iter_mut().enumerate().filter(|(index, page)| {
            page.tile_size == tile_size && page.used > 0 && Some(*index) != except
        });
        pages.find_map(|(index, page)| {
            let cell = page.free_cells.pop()?;
            page.used += 1;
            Some(Place { page: index, cell })
        })
    }

    fn start_page(&mut self, tile_size: u32) -> Option<Place> {
        let cells = Some((self.texture.width() / tile_size).pow(2)).filter(|&cells| cells > 0)?;
        let page = self
            .pages
            .iter()
            .position(|page| page.used == 0)
            .or_else(|| self.vacate_page())?;
        self.pages[page] = Page {
            tile_size,
            free_cells: (1..cells).rev().collect(),
            used: 1,
        };
        Some(Place { page, cell: 0 })
    }

    /// Moves one page's tiles into the gaps on the other pages of their size.
    fn vacate_page(&mut self) -> Option<usize> {
        let gaps = |size: u32| {
            self.pages
                .iter()
                .filter(|page| page.tile_size == size)
                .map(|page| page.free_cells.len())
                .sum::<usize>()
        };
        let movable = self
            .pages
            .iter()
            .enumerate()
            .filter(|(_, page)| gaps(page.tile_size) - page.free_cells.len() >= page.used);
        let (page, size) = movable
            .min_by_key(|(_, page)| page.used)
            .map(|(index, page)| (index, page.tile_size))?;
        let mut encoder = self
            .device
            .create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        for id in 0..self.places.len() {
            if let Some(from) = self.places[id].filter(|place| place.page == page) {
                let to = self.take_cell(size, Some(page))?;
                encoder.copy_texture_to_texture(self.corner(from), self.corner(to), square(size));
                self.places[id] = Some(to);
            }
        }
        // Now, so that the copies come after the writes so far and before the next.
        self.queue.submit([encoder.finish()]);
        Some(page)
    }
}

fn square(side: u32) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: side,
        height: side,
        depth_or_array_layers: 1,
    }
}

impl Uploader<Slot> for Pool {
    fn create(&mut self, tile: Tile<'_>) -> Result<Slot> {
        self.take_back();
        let size = tile.width();
        let full = || {
            Error::new(
                ErrorKind::Limit,
                format!("the GPU has no room for a {size} px tile; use smaller tiles"),
            )
        };
        let place = self
            .take_cell(size, None)
            .or_else(|| self.start_page(size))
            .ok_or_else(full)?;
        let converted = (tile.alpha() != Alpha::Premultiplied && !tile.is_opaque()).then(|| {
            let mut pixels = tile.pixels().to_vec();
            tile.alpha().undo(&mut pixels);
            Alpha::Premultiplied.apply(&mut pixels);
            pixels
        });
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * size),
            ..Default::default()
        };
        self.queue.write_texture(
            self.corner(place),
            converted.as_deref().unwrap_or(tile.pixels()),
            layout,
            square(size),
        );

        let id = self.unused_ids.pop().unwrap_or(self.places.len());
        self.places.resize(self.places.len().max(id + 1), None);
        self.places[id] = Some(place);
        Ok(Slot {
            id,
            freed: self.freed.0.clone(),
        })
    }
}
