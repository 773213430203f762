//! Draws on a real adapter (Mesa's lavapipe will do), and compares with the source and the CPU compositor.

use std::time::Duration;

use tempfile::TempDir;
use vastmap::{
    Alpha, Compositor, Filter, Image, LayerId, Map, Region, Slicer, Streamer, Texture,
    TextureFormat, View,
};
use vastmap_wgpu::{Renderer, Slot, Target};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

const SIZE: [u32; 2] = [640, 400];
const LONG: Duration = Duration::from_secs(60);

/// Sharp detail everywhere; with `alpha`, also translucency and a hole of some whole tiles.
fn picture(alpha: bool) -> Image {
    Image::from_fn(1300, 900, |x, y| {
        let hole = (512..768).contains(&x) && (256..512).contains(&y);
        let opacity = if !alpha {
            255
        } else if hole {
            0
        } else {
            (x * 3 + y) as u8
        };
        [
            ((x * x + y * 7) % 251) as u8,
            ((x * y) % 241) as u8,
            (x / 6) as u8,
            opacity,
        ]
    })
}

fn sliced(slicer: Slicer, picture: &Image, name: &str) -> (Map, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    picture.save_png(folder.path().join("source.png")).unwrap();
    slicer
        .slice(folder.path().join("source.png"), folder.path().join(name))
        .unwrap();
    (Map::open(folder.path().join(name)).unwrap(), folder)
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    format: wgpu::TextureFormat,
    renderer: Renderer,
}

impl Gpu {
    fn new(format: wgpu::TextureFormat, required_limits: wgpu::Limits) -> Self {
        let adapter =
            pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))
                .unwrap();
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_limits,
            required_features: vastmap_wgpu::features(&adapter),
            ..Default::default()
        }))
        .unwrap();
        Self {
            renderer: Renderer::new(&device, &queue, Target::new(format)),
            device,
            queue,
            format,
        }
    }

    fn draw(
        &mut self,
        streamer: &mut Streamer<Slot>,
        layer: LayerId,
        view: View,
        filter: Filter,
    ) -> Image {
        streamer.set_view(layer, view);
        self.renderer.wait(streamer, layer, LONG).unwrap();
        let size = wgpu::Extent3d {
            width: SIZE[0],
            height: SIZE[1],
            depth_or_array_layers: 1,
        };
        let target = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let (view, mut encoder) = (
            &target.create_view(&Default::default()),
            self.device.create_command_encoder(&Default::default()),
        );
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        self.renderer.draw(
            &mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments,
                ..Default::default()
            }),
            streamer.patches(layer),
            filter,
        );

        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (SIZE[0] * SIZE[1] * 4).into(),
            usage,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(SIZE[0] * 4),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            },
            size,
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        Image::from_pixels(SIZE[0], SIZE[1], buffer.get_mapped_range(..).to_vec()).unwrap()
    }
}

fn on_the_cpu(map: &Map, view: View, filter: Filter) -> Image {
    let (mut streamer, mut frame) = (Streamer::new(), Image::new(SIZE[0], SIZE[1]));
    let layer = streamer.add(map).unwrap();
    streamer.set_view(layer, view);
    streamer.wait(layer, LONG, Texture::new).unwrap();
    Compositor::new()
        .filter(filter)
        .draw(streamer.patches(layer), frame.pixels_mut())
        .unwrap();
    frame
}

fn difference(a: &Image, b: &Image) -> u8 {
    a.pixels()
        .iter()
        .zip(b.pixels())
        .map(|(a, b)| a.abs_diff(*b))
        .max()
        .unwrap()
}

#[test]
#[ignore = "needs a GPU adapter"]
fn frames_equal_the_source_and_the_cpu_compositor() {
    let cases = [
        (Slicer::new(), "m", Rgba8UnormSrgb, false),
        (Slicer::new().tile_size(16), "m", Rgba8Unorm, false),
        (Slicer::new().gutter(1), "m.dzi", Rgba8UnormSrgb, false),
        (Slicer::new().tile_size(128), "m", Rgba8Unorm, true),
    ];
    for (slicer, name, format, alpha) in cases {
        let ((map, _folder), mut gpu) = (
            sliced(slicer, &picture(alpha), name),
            Gpu::new(format, wgpu::Limits::default()),
        );
        let mut streamer = Streamer::builder().budget(32 << 20).build();
        let layer = streamer.add(&map).unwrap();
        let whole = gpu.draw(
            &mut streamer,
            layer,
            View::new([620.0, 400.0], 1.0, SIZE),
            Filter::Linear,
        );
        assert!(
            alpha
                || difference(
                    &whole,
                    &picture(false).crop(Region::new(300, 200, 640, 400))
                ) <= 1,
            "{map:?}"
        );
        assert!(map.pyramid().tile_size() > 16 || streamer.stats().textures > 256);

        let texture = gpu.renderer.texture().clone();
        let turned = View::new([600.3, 440.0], 1.37, SIZE).with_rotation(0.5);
        let views = [0.37, 1.0, 1.37, 4.0]
            .map(|zoom| (View::new([530.3, 270.6], zoom, SIZE), Filter::Linear));
        for (view, filter) in views
            .into_iter()
            .chain([(turned, Filter::Linear), (views[3].0, Filter::Nearest)])
        {
            assert!(
                difference(
                    &gpu.draw(&mut streamer, layer, view, filter),
                    &on_the_cpu(&map, view, filter)
                ) <= 3,
                "{map:?} {view:?}"
            );
        }
        assert_eq!(gpu.renderer.texture(), &texture);
        streamer.set_budget(16 << 20).unwrap();
        assert!(
            gpu.draw(
                &mut streamer,
                layer,
                View::new([620.0, 400.0], 1.0, SIZE),
                Filter::Linear
            ) == whole
        );
        let size = gpu.renderer.texture().size();
        assert!(
            (16 << 20..17 << 20)
                .contains(&(size.width * size.height * size.depth_or_array_layers * 4))
        );
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn maps_of_different_tile_sizes_share_a_small_device() {
    let source = picture(false);
    let maps = [32, 128].map(|tile_size| sliced(Slicer::new().tile_size(tile_size), &source, "m"));
    let mut gpu = Gpu::new(
        Rgba8Unorm,
        wgpu::Limits {
            max_texture_array_layers: 5,
            max_texture_dimension_2d: 640,
            ..Default::default()
        },
    );
    let mut streamer = Streamer::new();
    let layers = maps.each_ref().map(|(map, _)| streamer.add(map).unwrap());
    for step in 0..40 {
        let seen = Region::new(step * 277 % 660, step * 131 % 500, SIZE[0], SIZE[1]);
        let view = View::new(
            [f64::from(seen.x + 320), f64::from(seen.y + 200)],
            1.0,
            SIZE,
        );
        assert!(
            gpu.draw(
                &mut streamer,
                layers[step as usize / 5 % 2],
                view,
                Filter::Linear
            ) == source.crop(seen)
        );
        assert!(streamer.stats().failed == 0 && streamer.stats().budget == 4 * 640 * 640 * 4);
    }
}

fn psnr(a: &Image, b: &Image) -> f64 {
    let errors = a
        .pixels()
        .iter()
        .zip(b.pixels())
        .map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    10.0 * (255.0f64.powi(2) * 0.75 * a.pixels().len() as f64 / errors.sum::<f64>()).log10()
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_compressed_map_is_drawn_as_its_blocks_say_beside_a_plain_one() {
    for (is_translucent, alpha) in [
        (false, Alpha::Straight),
        (true, Alpha::Spread),
        (true, Alpha::Premultiplied),
    ] {
        let (plain, _folder) = sliced(Slicer::new().tile_size(64), &picture(is_translucent), "m");
        let mut gpu = Gpu::new(Rgba8Unorm, wgpu::Limits::default());
        assert_ne!(gpu.renderer.texture_format(), TextureFormat::Rgba);
        let maps = [plain.compressed(gpu.renderer.texture_format()), plain];
        let mut streamer = Streamer::builder().alpha(alpha).budget(8 << 20).build();
        let layers = maps.each_ref().map(|map| streamer.add(map).unwrap());
        // Zoomed out, the compressed map needs more than its share of the budget.
        for (index, zoom) in [(0, 1.37), (1, 1.37), (0, 0.51), (1, 1.0), (0, 1.0)] {
            let view = View::new([630.3, 440.6], zoom, SIZE);
            let shown = gpu.draw(&mut streamer, layers[index], view, Filter::Linear);
            let mut cpu = Streamer::builder().alpha(alpha).build();
            let layer = cpu.add(&maps[index]).unwrap();
            cpu.set_view(layer, view);
            cpu.wait(layer, LONG, Texture::new).unwrap();
            let mut expected = Image::new(SIZE[0], SIZE[1]);
            Compositor::new()
                .draw(cpu.patches(layer), expected.pixels_mut())
                .unwrap();
            assert!(difference(&shown, &expected) <= 3, "{alpha:?} at {zoom}");
            let truth = on_the_cpu(&maps[1], view, Filter::Linear);
            assert!(index == 1 || psnr(&shown, &truth) > psnr(&expected, &truth) - 0.2);
            assert_eq!(streamer.stats().failed, 0);
        }
    }
}
