//! The pipeline, and one instance for each patch.

use std::fmt;
use std::time::Duration;

use vastmap::{Alpha, Filter, LayerId, Patch, Rect, Result, Streamer, TextureFormat};
use wgpu::util::DeviceExt;

use crate::formats;
use crate::pool::{Gpu, Pool, Slot};
use crate::pools::Pools;

/// What the render pass draws into.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Target {
    format: wgpu::TextureFormat,
    samples: u32,
    depth: Option<wgpu::TextureFormat>,
}

impl Target {
    /// One colour attachment. An sRGB or floating-point format gets linear light, and any other sRGB values.
    pub fn new(format: wgpu::TextureFormat) -> Self {
        Self {
            format,
            samples: 1,
            depth: None,
        }
    }

    /// Sets the pass's sample count.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Sets the format of the pass's depth or stencil attachment, which the map neither tests nor writes.
    pub fn depth(self, format: wgpu::TextureFormat) -> Self {
        Self {
            depth: Some(format),
            ..self
        }
    }

    fn is_linear(&self) -> bool {
        use wgpu::TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        self.format.is_srgb() || matches!(self.format, Rg11b10Ufloat | Rgba16Float | Rgba32Float)
    }
}

/// Holds one [`Streamer`]'s tiles on the GPU, and draws its layers.
pub struct Renderer {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
    pools: Pools,
}

/// The shader has the same.
const NEAREST: u32 = 1;
const STRAIGHT: u32 = 2;
const PREMULTIPLIED_LIGHT: u32 = 4;
const TRANSPARENT: u32 = u32::MAX;

/// What the shader's `Patch` reads.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Instance {
    corners: [[f32; 2]; 4],
    source: [f32; 4],
    owned_and_flags: [u32; 3],
    block_texels: [[u32; 3]; 3],
    block_layers: [[u32; 3]; 3],
}

impl Renderer {
    /// Makes the pipeline. The texture follows at the first [`update`](Self::update).
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: Target) -> Self {
        let pipeline = pipeline(device, target);
        let gpu = Gpu {
            device: device.clone(),
            queue: queue.clone(),
            layout: pipeline.get_bind_group_layout(0),
        };
        Self {
            device: device.clone(),
            pipeline,
            pools: Pools::new(gpu),
        }
    }

    /// The compressed format that the device has, or else RGBA: what to give `Map::compressed`. The device must have been
    /// asked for the [`features`](crate::features).
    pub fn texture_format(&self) -> TextureFormat {
        formats::best(&self.device)
    }

    /// Updates the streamer, in place of [`Streamer::update`]. Call it before the frame's first [`draw`](Self::draw).
    ///
    /// When the budget or the set of tile sizes and formats has changed, the texture is made anew and the tiles load again. A
    /// budget above what the device's limits hold is lowered to that.
    pub fn update(&mut self, streamer: &mut Streamer<Slot>) {
        self.pools.fit(streamer);
        streamer.update_with(&mut self.pools);
    }

    /// Waits for a layer, in place of [`Streamer::wait`].
    ///
    /// # Errors
    /// As for that.
    pub fn wait(
        &mut self,
        streamer: &mut Streamer<Slot>,
        layer: LayerId,
        timeout: Duration,
    ) -> Result<()> {
        self.pools.fit(streamer);
        streamer.wait_with(layer, timeout, &mut self.pools)
    }

    /// Blends one layer over the pass's viewport, in one draw call. This sets the pass's pipeline, bind group 0 and
    /// vertex buffer 0.
    pub fn draw<'a>(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        patches: impl IntoIterator<Item = Patch<'a, Slot>>,
        filter: Filter,
    ) {
        let (pools, instances): (Vec<&Pool>, Vec<Instance>) = patches
            .into_iter()
            .filter_map(|patch| self.instance(&patch, filter))
            .unzip();
        if instances.is_empty() {
            return;
        }
        let (contents, usage) = (bytemuck::cast_slice(&instances), wgpu::BufferUsages::VERTEX);
        let buffer = self
            .device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("vastmap patches"),
                contents,
                usage,
            });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, buffer.slice(..));
        let mut first = 0;
        for run in pools.chunk_by(|a, b| a.format == b.format) {
            pass.set_bind_group(0, &run[0].binding, &[]);
            pass.draw(0..4, first..first + run.len() as u32);
            first += run.len() as u32;
        }
    }

    /// The array texture that holds the tiles, to inspect. Where formats mix, it is the RGBA one.
    pub fn texture(&self) -> &wgpu::Texture {
        &self.pools.first().texture
    }

    fn instance(&self, patch: &Patch<'_, Slot>, filter: Filter) -> Option<(&Pool, Instance)> {
        let (slot, _) = patch
            .blocks
            .as_flattened()
            .iter()
            .find_map(|block| *block)?;
        let pool = self.pools.of(slot.format)?;
        let locate = |(slot, [x, y]): (&Slot, [u32; 2])| {
            pool.locate(slot)
                .map(|at| ((at.x + x) | (at.y + y) << 16, at.z))
        };
        let blocks = patch
            .blocks
            .map(|row| row.map(|block| block.and_then(locate).unwrap_or((0, TRANSPARENT))));
        let alpha_flag = match slot.alpha {
            Alpha::Premultiplied => 0,
            Alpha::PremultipliedLinear => PREMULTIPLIED_LIGHT,
            _ => STRAIGHT,
        };
        let filter_flag = if filter == Filter::Nearest {
            NEAREST
        } else {
            0
        };
        let seen = seen_part(patch);
        let instance = Instance {
            corners: seen.corners().map(|corner| to_clip(patch, corner)),
            source: texels_of(patch, seen),
            owned_and_flags: [
                patch.owned.width,
                patch.owned.height,
                alpha_flag | filter_flag,
            ],
            block_texels: blocks.map(|row| row.map(|(texel, _)| texel)),
            block_layers: blocks.map(|row| row.map(|(_, layer)| layer)),
        };
        Some((pool, instance))
    }
}

/// So that a much enlarged tile's corners stay within f32's precision.
fn seen_part(patch: &Patch<'_, Slot>) -> Rect {
    let seen = patch.view.bounds();
    Rect {
        left: patch.world.left.max(seen.left),
        top: patch.world.top.max(seen.top),
        right: patch.world.right.min(seen.right),
        bottom: patch.world.bottom.min(seen.bottom),
    }
}

fn to_clip(patch: &Patch<'_, Slot>, point: [f64; 2]) -> [f32; 2] {
    let [width, height] = patch.view.viewport().map(f64::from);
    let [x, y] = patch.view.to_screen(point);
    [
        (2.0 * x / width - 1.0) as f32,
        (1.0 - 2.0 * y / height) as f32,
    ]
}

/// The edges of a part of a patch, counted from the tile's first own texel.
fn texels_of(patch: &Patch<'_, Slot>, part: Rect) -> [f32; 4] {
    let texel = f64::from(1u32 << patch.tile.level);
    let left = patch.source.left - f64::from(patch.owned.x);
    let top = patch.source.top - f64::from(patch.owned.y);
    let [x0, x1] = [part.left, part.right].map(|x| left + (x - patch.world.left) / texel);
    let [y0, y1] = [part.top, part.bottom].map(|y| top + (y - patch.world.top) / texel);
    [x0, y0, x1, y1].map(|edge| edge as f32)
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("texture", &self.texture().size())
            .finish_non_exhaustive()
    }
}

fn pipeline(device: &wgpu::Device, target: Target) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("patch.wgsl"));
    let attributes = &wgpu::vertex_attr_array![
        0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Uint32x3,
        4 => Uint32x3, 5 => Uint32x3, 6 => Uint32x3, 7 => Uint32x3, 8 => Uint32x3, 9 => Uint32x3,
    ];
    let buffers = &[wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes,
    }];
    let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let targets = &[Some(wgpu::ColorTargetState {
        format: target.format,
        blend,
        write_mask: wgpu::ColorWrites::ALL,
    })];
    let entry_point = Some(if target.is_linear() {
        "as_linear"
    } else {
        "as_srgb"
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("vastmap"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("corner"),
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: target.depth.map(|format| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(false),
            depth_compare: Some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: target.samples,
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    })
}
