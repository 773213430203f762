//! Shows `assets/world` on a page's canvas, in four viewports: at zoom 1 and 1.37 above, and the same compressed below.

#[cfg(not(target_os = "unknown"))]
fn main() {
    eprintln!("this is for a browser");
}

#[cfg(target_os = "unknown")]
fn main() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::wasm_bindgen::throw_str(&panic.to_string())
    }));
    wasm_bindgen_futures::spawn_local(page::run());
}

#[cfg(target_os = "unknown")]
mod page {
    use vastmap::{Filter, Opening, Streamer, View};
    use vastmap_wgpu::{Renderer, Target};
    use web_sys::js_sys::Promise;
    use web_sys::wasm_bindgen::JsCast;
    use wgpu::rwh::{DisplayHandle, HandleError, HasDisplayHandle};

    /// wgpu makes a canvas's WebGL surface only for an instance that has a display.
    #[derive(Debug)]
    struct Page;

    impl HasDisplayHandle for Page {
        fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
            Ok(DisplayHandle::web())
        }
    }

    pub async fn run() {
        let window = web_sys::window().unwrap();
        let document = window.document().unwrap();
        let canvas = document.create_element("canvas").unwrap();
        document
            .document_element()
            .unwrap()
            .append_child(&canvas)
            .unwrap();
        let with_display = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(Page));
        let instance = wgpu::Instance::new(with_display);
        let surface = instance
            .create_surface(wgpu::SurfaceTarget::Canvas(canvas.unchecked_into()))
            .unwrap();
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.unwrap();
        let wishes = wgpu::DeviceDescriptor {
            required_features: vastmap_wgpu::features(&adapter),
            required_limits: wgpu::Limits::downlevel_webgl2_defaults(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&wishes).await.unwrap();
        let mut config = surface.get_default_config(&adapter, 800, 600).unwrap();
        config.format = wgpu::TextureFormat::Rgba8Unorm;
        surface.configure(&device, &config);

        let mut renderer = Renderer::new(&device, &queue, Target::new(config.format));
        let mut streamer = Streamer::builder().budget(16 << 20).build();
        let plain = Opening::new("assets/world").await.unwrap();
        assert!(plain.read_tile(vastmap::TileId::new(0, 0, 0)).is_err());
        let maps = [plain.clone(), plain.compressed(renderer.texture_format())];
        let layers = [0, 1, 2, 3].map(|index| {
            let layer = streamer.add(&maps[index / 2]).unwrap();
            streamer.set_view(
                layer,
                View::new([8400.0, 600.0], [1.0, 1.37][index % 2], [400, 300]),
            );
            layer
        });
        assert!(
            renderer
                .wait(&mut streamer, layers[0], std::time::Duration::MAX)
                .is_err()
        );
        loop {
            renderer.update(&mut streamer);
            let wgpu::CurrentSurfaceTexture::Success(frame) = surface.get_current_texture() else {
                panic!("the canvas has no texture");
            };
            let view = &frame.texture.create_view(&Default::default());
            let target = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            });
            for (index, layer) in layers.into_iter().enumerate() {
                pass.set_viewport(
                    (index % 2 * 400) as f32,
                    (index / 2 * 300) as f32,
                    400.0,
                    300.0,
                    0.0,
                    1.0,
                );
                renderer.draw(&mut pass, streamer.patches(layer), Filter::Linear);
            }
            drop(pass);
            queue.submit([encoder.finish()]);
            frame.present();
            let next =
                Promise::new(&mut |resolve, _| drop(window.request_animation_frame(&resolve)));
            wasm_bindgen_futures::JsFuture::from(next).await.unwrap();
        }
    }
}
