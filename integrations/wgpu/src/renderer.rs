//! The pipeline, and one instance for each patch.

use std::fmt;
use std::time::Duration;

use vastmap::{Filter, LayerId, Patch, Rect, Result, Streamer};
use wgpu::util::DeviceExt;

use crate::pool::{Pool, Shape, Slot};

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
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    pool: Pool,
    tiles: wgpu::BindGroup,
    /// The budget and the tile sizes that the pool was made for.
    made_for: Option<(u64, Vec<u32>)>,
}

/// What the shader's `Patch` reads.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Instance {
    corners: [[f32; 2]; 4],
    source: [f32; 4],
    owned_and_nearest: [u32; 3],
    block_texels: [[u32; 3]; 3],
    block_layers: [[u32; 3]; 3],
}

impl Renderer {
    /// Makes the pipeline. The texture follows at the first [`update`](Self::update).
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: Target) -> Self {
        let pipeline = pipeline(device, target);
        let pool = Pool::new(device, queue, Shape::new(0, &[], &device.limits()));
        Self {
            device: device.clone(),
            queue: queue.clone(),
            tiles: bind(device, &pipeline, &pool),
            pipeline,
            pool,
            made_for: None,
        }
    }

    /// Updates the streamer, in place of [`Streamer::update`]. Call it before the frame's first [`draw`](Self::draw).
    ///
    /// When the budget or the set of tile sizes has changed, the texture is made anew and the tiles load again. A
    /// budget above what the device's limits hold is lowered to that.
    pub fn update(&mut self, streamer: &mut Streamer<Slot>) {
        self.fit(streamer);
        streamer.update_with(&mut self.pool);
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
        self.fit(streamer);
        streamer.wait_with(layer, timeout, &mut self.pool)
    }

    /// Blends one layer over the pass's viewport, in one draw call. This sets the pass's pipeline, bind group 0 and
    /// vertex buffer 0.
    pub fn draw<'a>(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        patches: impl IntoIterator<Item = Patch<'a, Slot>>,
        filter: Filter,
    ) {
        let instances: Vec<_> = patches
            .into_iter()
            .map(|patch| self.instance(&patch, filter))
            .collect();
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
        pass.set_bind_group(0, &self.tiles, &[]);
        pass.set_vertex_buffer(0, buffer.slice(..));
        pass.draw(0..4, 0..instances.len() as u32);
    }

    /// The array texture that holds the tiles, to inspect.
    pub fn texture(&self) -> &wgpu::Texture {
        &self.pool.texture
    }

    fn fit(&mut self, streamer: &mut Streamer<Slot>) {
        let mut sizes: Vec<_> = streamer
            .maps()
            .map(|map| map.pyramid().tile_size())
            .collect();
        sizes.sort_unstable();
        sizes.dedup();
        let budget = streamer.stats().budget;
        if sizes.is_empty()
            || self
                .made_for
                .as_ref()
                .is_some_and(|made_for| made_for.0 == budget && made_for.1 == sizes)
        {
            return;
        }
        let shape = Shape::new(budget, &sizes, &self.device.limits());
        // If even the top tiles do not fit, their uploads fail and are reported.
        let _ = streamer.set_budget(shape.budget);
        streamer.clear_textures();
        self.pool = Pool::new(&self.device, &self.queue, shape);
        self.tiles = bind(&self.device, &self.pipeline, &self.pool);
        self.made_for = Some((streamer.stats().budget, sizes));
    }

    fn instance(&self, patch: &Patch<'_, Slot>, filter: Filter) -> Instance {
        // Cut to the view, so that a much enlarged tile's corners stay within f32's precision.
        let (
            seen,
            Patch {
                world,
                source,
                owned,
                view,
                ..
            },
        ) = (patch.view.bounds(), patch);
        let cut = Rect {
            left: world.left.max(seen.left),
            top: world.top.max(seen.top),
            right: world.right.min(seen.right),
            bottom: world.bottom.min(seen.bottom),
        };
        let [width, height] = view.viewport().map(f64::from);
        let corners = cut
            .corners()
            .map(|corner| view.to_screen(corner))
            .map(|[x, y]| {
                [
                    (2.0 * x / width - 1.0) as f32,
                    (1.0 - 2.0 * y / height) as f32,
                ]
            });
        let texel = f64::from(1u32 << patch.tile.level);
        let column = |x: f64| (source.left + (x - world.left) / texel - f64::from(owned.x)) as f32;
        let row = |y: f64| (source.top + (y - world.top) / texel - f64::from(owned.y)) as f32;
        let locate = |(slot, [x, y]): (&Slot, [u32; 2])| {
            self.pool
                .locate(slot)
                .map(|at| ((at.x + x) | (at.y + y) << 16, at.z))
        };
        let blocks = patch
            .blocks
            .map(|row| row.map(|block| block.and_then(locate).unwrap_or((0, u32::MAX))));
        Instance {
            corners,
            source: [
                column(cut.left),
                row(cut.top),
                column(cut.right),
                row(cut.bottom),
            ],
            owned_and_nearest: [
                owned.width,
                owned.height,
                u32::from(filter == Filter::Nearest),
            ],
            block_texels: blocks.map(|row| row.map(|(texel, _)| texel)),
            block_layers: blocks.map(|row| row.map(|(_, layer)| layer)),
        }
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("texture", &self.pool.texture.size())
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

fn bind(device: &wgpu::Device, pipeline: &wgpu::RenderPipeline, pool: &Pool) -> wgpu::BindGroup {
    let view = pool.texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    });
    let entries = &[wgpu::BindGroupEntry {
        binding: 0,
        resource: wgpu::BindingResource::TextureView(&view),
    }];
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("vastmap tiles"),
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    })
}
