//! One format's tiles on the GPU: an array texture, whose layers are pages that each hold tiles of one size.

use std::sync::mpsc::{Receiver, Sender, channel};

use vastmap::{Alpha, Error, ErrorKind, Result, TextureFormat, Tile, TileId};

use crate::formats;
use crate::shape::Shape;

/// A tile's place in a [`Renderer`](crate::Renderer)'s texture, which is free again when this is dropped.
#[derive(Debug)]
pub struct Slot {
    id: usize,
    pub(crate) format: TextureFormat,
    pub(crate) alpha: Alpha,
    freed: Sender<usize>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.freed.send(self.id);
    }
}

#[derive(Clone)]
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) layout: wgpu::BindGroupLayout,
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
    gpu: Gpu,
    pub(crate) format: TextureFormat,
    pub(crate) texture: wgpu::Texture,
    pub(crate) binding: wgpu::BindGroup,
    /// What it may grow to.
    shape: Shape,
    pages: Vec<Page>,
    /// By slot id, so that a tile can move.
    places: Vec<Option<Place>>,
    unused_ids: Vec<usize>,
    freed: (Sender<usize>, std::sync::Mutex<Receiver<usize>>),
    /// The last tile for which there was no room.
    refused: Option<TileId>,
}

impl Gpu {
    /// OpenGL cannot copy compressed textures.
    fn can_copy(&self, format: TextureFormat) -> bool {
        format == TextureFormat::Rgba || self.device.adapter_info().backend != wgpu::Backend::Gl
    }

    fn array(
        &self,
        format: TextureFormat,
        side: u32,
        pages: u32,
    ) -> (wgpu::Texture, wgpu::BindGroup) {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("vastmap tiles"),
            size: wgpu::Extent3d {
                depth_or_array_layers: pages,
                ..square(side)
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: formats::native(format),
            usage: wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::COPY_DST
                | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2Array),
            ..Default::default()
        });
        let binding = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("vastmap tiles"),
            layout: &self.layout,
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(&view),
            }],
        });
        (texture, binding)
    }
}

impl Pool {
    /// It begins with a share of the shape's pages.
    pub(crate) fn new(gpu: &Gpu, format: TextureFormat, shape: Shape, share: f64) -> Self {
        let share = if gpu.can_copy(format) { share } else { 1.0 };
        let pages = shape.pages_from((share * f64::from(shape.pages)).ceil() as u32);
        let (texture, binding) = gpu.array(format, shape.side, pages);
        let (sender, receiver) = channel();
        Self {
            gpu: gpu.clone(),
            format,
            texture,
            binding,
            shape,
            pages: (0..pages).map(|_| Page::default()).collect(),
            places: Vec::new(),
            unused_ids: Vec::new(),
            freed: (sender, receiver.into()),
            refused: None,
        }
    }

    pub(crate) fn insert(&mut self, tile: Tile<'_>) -> Result<Slot> {
        self.take_back();
        let size = tile.width();
        // After a refusal the streamer frees what it can, and asks again.
        let is_insisting = self.refused.take() == Some(tile.id());
        let mut place = self.take_cell(size, None).or_else(|| self.start_page(size));
        if place.is_none() && is_insisting {
            self.grow();
            place = self.start_page(size);
        }
        let Some(place) = place else {
            self.refused = Some(tile.id());
            let message = format!("the GPU has no room for a {size} px tile; use smaller tiles");
            return Err(Error::new(ErrorKind::Limit, message));
        };
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(self.format.bytes(size, 1) as u32),
            ..Default::default()
        };
        self.gpu
            .queue
            .write_texture(self.corner(place), tile.data(), layout, square(size));

        let id = self.unused_ids.pop().unwrap_or(self.places.len());
        self.places.resize(self.places.len().max(id + 1), None);
        self.places[id] = Some(place);
        Ok(Slot {
            id,
            format: self.format,
            alpha: tile.alpha(),
            freed: self.freed.0.clone(),
        })
    }

    /// By a quarter, as far as its shape goes.
    fn grow(&mut self) {
        let before = self.texture.depth_or_array_layers();
        let pages = self.shape.pages_from(before + before.div_ceil(4));
        if pages == before {
            return;
        }
        let (texture, binding) = self.gpu.array(self.format, self.shape.side, pages);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(
            self.texture.as_image_copy(),
            texture.as_image_copy(),
            self.texture.size(),
        );
        self.gpu.queue.submit([encoder.finish()]);
        self.texture = texture;
        self.binding = binding;
        self.pages.resize_with(pages as usize, Page::default);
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
        if !self.gpu.can_copy(self.format) {
            return None;
        }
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
            .gpu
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
        self.gpu.queue.submit([encoder.finish()]);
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
