//! The viewer's window and event loop.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pixels::{Pixels, SurfaceTexture};
use vastmap::{Cancel, Error, ErrorKind, Map, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::canvas::Canvas;
use super::input::{Command, Input};
use super::opener::{News, Opener};
use super::scene::{Scene, percent};
use super::{Ending, Options};

/// Keeps a display without vertical sync from taking a whole core.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);

/// News of one of the stack's maps, with the flag that says whether they are still wanted.
type Message = (usize, Cancel, News);

struct Viewer {
    scene: Scene,
    input: Input,
    screen: Option<(Arc<Window>, Pixels<'static>)>,
    size: [u32; 2],
    openers: Vec<Opener>,
    proxy: EventLoopProxy<Message>,
    title: String,
    /// When the last frame was drawn, if the camera was moving then.
    moving_since: Option<Instant>,
    ending: Result<Ending>,
}

/// Shows each map, or else whatever its path opens as, until the window is closed.
pub fn show(maps: Vec<(PathBuf, Option<Map>)>, options: Options) -> Result<Ending> {
    let size = options.size;
    let (paths, maps): (_, Vec<_>) = maps.into_iter().unzip();
    let mut scene = Scene::new(paths, options);
    for (index, map) in maps.iter().enumerate() {
        map.iter().for_each(|map| scene.show(index, map));
    }
    let events = match without_panics(|| {
        EventLoop::with_user_event()
            .build()
            .map_err(|error| error.to_string())
    }) {
        Ok(events) => events,
        Err(cause) => {
            return Ok(Ending::NoWindow(format!(
                "there is no display for a window ({})",
                without_source_path(&cause)
            )));
        }
    };
    let mut viewer = Viewer {
        scene,
        input: Input::default(),
        screen: None,
        size,
        openers: Vec::new(),
        proxy: events.create_proxy(),
        title: String::new(),
        moving_since: None,
        ending: Ok(Ending::Closed),
    };
    viewer.watch();
    events
        .run_app(&mut viewer)
        .map_err(|error| failure("the window failed", error))?;
    viewer.ending
}

/// winit panics when a system library, such as libxkbcommon-x11, is missing; wgpu when a driver misbehaves.
fn without_panics<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(hook);
    result.unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(text.unwrap_or("a system library is missing").to_owned())
    })
}

/// winit's errors start with the place in its source that raised them.
fn without_source_path(cause: &str) -> &str {
    cause
        .strip_prefix("os error at ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(cause, |(_, cause)| cause)
        .trim_end_matches('.')
}

fn failure(what: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("{what} ({cause})"))
}

impl Viewer {
    fn watch(&mut self) {
        self.openers.clear();
        for (index, sheet) in self.scene.stack.sheets.iter().enumerate() {
            let proxy = self.proxy.clone();
            let tell = move |cancel, news| drop(proxy.send_event((index, cancel, news)));
            self.openers
                .push(Opener::start(sheet.path.clone(), sheet.is_open, tell));
        }
    }

    fn open_window(
        &self,
        events: &ActiveEventLoop,
    ) -> Result<(Arc<Window>, Pixels<'static>), String> {
        let attributes = Window::default_attributes()
            .with_title("vastmap")
            .with_inner_size(LogicalSize::<u32>::from(self.size));
        let window = Arc::new(
            events
                .create_window(attributes)
                .map_err(|error| without_source_path(&error.to_string()).to_owned())?,
        );
        let [width, height] = <[u32; 2]>::from(window.inner_size()).map(|side| side.max(1));
        let pixels = Pixels::new(
            width,
            height,
            SurfaceTexture::new(width, height, window.clone()),
        );
        Ok((
            window,
            pixels.map_err(|error| format!("{error} Install a Vulkan driver, such as Mesa's"))?,
        ))
    }

    fn redraw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((window, pixels)) = &mut self.screen else {
            return Ok(());
        };
        let (viewport, now): ([u32; 2], _) = (window.inner_size().into(), Instant::now());
        if viewport.contains(&0) {
            events.set_control_flow(ControlFlow::Wait);
            return Ok(());
        }
        if std::mem::replace(&mut self.scene.camera.viewport, viewport) != viewport {
            let resized = pixels
                .resize_surface(viewport[0], viewport[1])
                .and_then(|()| pixels.resize_buffer(viewport[0], viewport[1]));
            resized.map_err(|error| failure("the window is too large for the GPU", error))?;
        }
        self.scene.advance(
            self.moving_since
                .map_or(1.0 / 60.0, |since| (now - since).as_secs_f64().min(0.1)),
        );
        self.moving_since = self.scene.is_moving().then_some(now);
        let scale = window.scale_factor().round().max(1.0);
        self.scene.draw(
            &mut Canvas {
                pixels: pixels.frame_mut().as_chunks_mut().0,
                viewport,
                scale,
            },
            self.input.cursor,
        )?;
        window.pre_present_notify();
        pixels
            .render()
            .map_err(|error| failure("the GPU failed", error))?;

        let name = self.scene.stack.title();
        let title = format!(
            "{name} at {} - vastmap",
            percent(self.scene.camera.view().zoom())
        );
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        events.set_control_flow(self.scene.rest().map_or(ControlFlow::Wait, |rest| {
            ControlFlow::WaitUntil(now + rest.max(SHORTEST_FRAME))
        }));
        Ok(())
    }

    fn obey(&mut self, command: Command, events: &ActiveEventLoop) {
        let scene = &mut self.scene;
        match command {
            Command::Number(number, cursor) => scene.press(number, cursor),
            Command::ToggleFigure => scene.toggle_figure(),
            Command::ToggleObjects => scene.toggle_objects(),
            Command::ToggleWalls => scene.toggle_walls(),
            Command::Click(cursor) => scene.click(cursor),
            Command::NextChannel => scene.show_next_channel(),
            Command::ToggleFilter => scene.toggle_filter(),
            Command::ToggleOverlay => scene.overlay ^= true,
            Command::ToggleHelp => scene.help ^= true,
            Command::Screenshot => self
                .screen
                .iter()
                .for_each(|(_, pixels)| scene.save(pixels.frame())),
            Command::Quit if scene.help => scene.help = false,
            Command::Quit => events.exit(),
        }
    }

    fn request_redraw(&self) {
        self.screen
            .iter()
            .for_each(|(window, _)| window.request_redraw());
    }

    fn end(&mut self, ending: Result<Ending>, events: &ActiveEventLoop) {
        self.ending = ending;
        events.exit();
    }
}

impl ApplicationHandler<Message> for Viewer {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.screen.is_some() {
            return;
        }
        match without_panics(|| self.open_window(events)) {
            Ok((window, pixels)) => {
                self.scene.camera.viewport =
                    <[u32; 2]>::from(window.inner_size()).map(|side| side.max(1));
                self.scene.start();
                self.screen = Some((window, pixels));
                self.request_redraw();
            }
            Err(cause) => self.end(
                Ok(Ending::NoWindow(format!(
                    "no window could be opened ({cause})"
                ))),
                events,
            ),
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let StartCause::ResumeTimeReached { .. } = cause {
            // A hidden window may never be asked to draw.
            events.set_control_flow(ControlFlow::Wait);
            self.request_redraw();
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, (index, cancel, news): Message) {
        match news {
            _ if cancel.is_cancelled() => {}
            News::Slicing(share) => self.scene.stack.sheets[index].slicing = Some(share),
            News::Frames(outlines) => self.scene.stack.sheets[index].outlines = outlines,
            News::Opened(map) => {
                self.scene.stack.sheets[index].slicing = None;
                match map.map(|map| self.scene.show(index, &map)) {
                    Ok(()) => {}
                    Err(error) if self.scene.stack.has_map() => {
                        complain!("warning: {error}");
                        self.scene.notify(error.to_string());
                    }
                    Err(error) => self.end(Err(error), events),
                }
            }
        }
        self.request_redraw();
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => {
                return self
                    .redraw(events)
                    .unwrap_or_else(|error| self.end(Err(error), events));
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::DroppedFile(path) => {
                self.scene.replace(path);
                self.watch();
            }
            event => {
                let before = self.scene.camera.view();
                if let Some(command) = self.input.handle(&event, &mut self.scene.camera) {
                    self.obey(command, events);
                }
                let camera = &self.scene.camera;
                if camera.held || camera.is_moving() || camera.view() != before {
                    self.scene.tour = None;
                }
            }
        }
        self.request_redraw();
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while its display connection is still there.
        self.screen = None;
    }
}
