//! A window on winit and pixels that calls one function for each frame.

use std::collections::HashSet;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use pixels::{Pixels, SurfaceTexture};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

/// The frame's size. The window scales it by whole steps.
pub const SIZE: [u32; 2] = [960, 640];

pub type Outcome = Result<(), Box<dyn Error>>;

#[derive(Default)]
pub struct Input {
    /// Since the last frame.
    pub seconds: f64,
    keys: HashSet<KeyCode>,
}

impl Input {
    pub fn is_down(&self, key: KeyCode) -> bool {
        self.keys.contains(&key)
    }

    /// From the arrows or WASD: −1, 0 or 1 in x and y.
    pub fn direction(&self) -> [f64; 2] {
        use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
        let either = |a, b| f64::from(self.is_down(a) || self.is_down(b));
        [
            either(ArrowRight, KeyD) - either(ArrowLeft, KeyA),
            either(ArrowDown, KeyS) - either(ArrowUp, KeyW),
        ]
    }
}

pub fn run(title: &str, frame: impl FnMut(&Input, &mut [u8]) -> vastmap::Result<()>) -> Outcome {
    let mut app = App {
        title,
        frame,
        input: Input::default(),
        last: Instant::now(),
        screen: None,
        outcome: Ok(()),
    };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

struct App<'a, F> {
    title: &'a str,
    frame: F,
    input: Input,
    last: Instant,
    screen: Option<(Arc<Window>, Pixels<'static>)>,
    outcome: Outcome,
}

impl<F: FnMut(&Input, &mut [u8]) -> vastmap::Result<()>> App<'_, F> {
    fn open(&mut self, events: &ActiveEventLoop) -> Outcome {
        let attributes = Window::default_attributes()
            .with_title(self.title)
            .with_inner_size(LogicalSize::<u32>::from(SIZE));
        let window = Arc::new(events.create_window(attributes)?);
        let surface = SurfaceTexture::new(
            window.inner_size().width,
            window.inner_size().height,
            window.clone(),
        );
        self.screen = Some((window, Pixels::new(SIZE[0], SIZE[1], surface)?));
        Ok(())
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Outcome {
        let Some((window, pixels)) = &mut self.screen else {
            return Ok(());
        };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(size) => {
                pixels.resize_surface(size.width.max(1), size.height.max(1))?
            }
            WindowEvent::KeyboardInput {
                event:
                    KeyEvent {
                        physical_key: PhysicalKey::Code(key),
                        state,
                        ..
                    },
                ..
            } => {
                let _ = if state.is_pressed() {
                    self.input.keys.insert(key)
                } else {
                    self.input.keys.remove(&key)
                };
            }
            WindowEvent::RedrawRequested => {
                self.input.seconds = std::mem::replace(&mut self.last, Instant::now())
                    .elapsed()
                    .as_secs_f64()
                    .min(0.1);
                (self.frame)(&self.input, pixels.frame_mut())?;
                pixels.render()?;
                window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn stop_on_error(&mut self, events: &ActiveEventLoop, outcome: Outcome) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl<F: FnMut(&Input, &mut [u8]) -> vastmap::Result<()>> ApplicationHandler for App<'_, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome = self.open(events);
        self.stop_on_error(events, outcome);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let outcome = self.handle(events, event);
        self.stop_on_error(events, outcome);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}
