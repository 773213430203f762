//! A streamed map in a wgpu window, with a camera that drifts, turns and zooms:
//! `cargo run --release -p vastmap-wgpu --example window [MAP]`.

#[path = "../../../examples/common/terrain.rs"]
mod terrain;

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use vastmap::{Alpha, Filter, LayerId, Streamer, View};
use vastmap_wgpu::{Renderer, Slot, Target};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

struct Game {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    streamer: Streamer<Slot>,
    world: LayerId,
    middle: [f64; 2],
    start: Instant,
}

impl Game {
    fn new(events: &ActiveEventLoop) -> Result<Self, Box<dyn Error>> {
        let window = Arc::new(
            events.create_window(Window::default_attributes().with_title("vastmap in wgpu"))?,
        );
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config = surface
            .get_default_config(&adapter, 0, 0)
            .ok_or("the GPU cannot draw to this window")?;

        let (map, renderer) = (
            terrain::from_arguments()?,
            Renderer::new(&device, &queue, Target::new(config.format)),
        );
        let mut streamer = Streamer::builder().alpha(Alpha::Premultiplied).build();
        let (world, middle) = (
            streamer.add(&map)?,
            map.pyramid().size().map(|side| f64::from(side) / 2.0),
        );
        Ok(Self {
            window,
            surface,
            config,
            device,
            queue,
            renderer,
            streamer,
            world,
            middle,
            start: Instant::now(),
        })
    }

    fn draw(&mut self) {
        let (size, time) = (
            <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1)),
            self.start.elapsed().as_secs_f64() / 8.0,
        );
        if size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
        }
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            // So that the next frame configures the surface again.
            self.config.width = 0;
            return;
        };
        let center = [self.middle[0] + 900.0 * time.sin(), self.middle[1]];
        self.streamer.set_view(
            self.world,
            View::new(center, 0.8 + 0.4 * time.cos(), size).with_rotation(time / 4.0),
        );
        self.renderer.update(&mut self.streamer);

        let (view, mut encoder) = (
            &frame.texture.create_view(&Default::default()),
            self.device.create_command_encoder(&Default::default()),
        );
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        self.renderer
            .draw(&mut pass, self.streamer.patches(self.world), Filter::Linear);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        frame.present();
    }
}

struct App(Result<Option<Game>, Box<dyn Error>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Game::new(events).map(Some).inspect_err(|_| events.exit());
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.0) {
            (WindowEvent::RedrawRequested, Ok(Some(game))) => {
                game.draw();
                game.window.request_redraw();
            }
            (WindowEvent::CloseRequested, Ok(game)) => {
                *game = None;
                events.exit();
            }
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut app = App(Ok(None));
    EventLoop::new()?.run_app(&mut app)?;
    app.0.map(drop)
}
