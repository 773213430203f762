//! What the viewer shows, apart from any window.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use vastmap::{Alpha, Compositor, Event, Filter, Image, LayerId, Map, Result, Streamer, Texture};

use super::Options;
use super::camera::Camera;
use super::canvas::{Canvas, PANEL, WHITE};
use super::input::HELP;
use super::overlay::{GRAPHED_FRAMES, Overlay};

const BACKGROUND: [u8; 4] = [30, 32, 38, 255];
const NOTICE_TIME: Duration = Duration::from_secs(4);

pub struct Scene {
    pub camera: Camera,
    pub filter: Filter,
    pub overlay: bool,
    pub help: bool,
    pub slicing: Option<f64>,
    options: Options,
    streamer: Streamer<Texture>,
    shown: Option<(LayerId, Map)>,
    notice: Option<(String, Instant)>,
    times: VecDeque<[Duration; 2]>,
}

impl Scene {
    pub fn new(options: Options) -> Self {
        Self {
            camera: Camera::new(options.size),
            filter: Filter::Linear,
            overlay: false,
            help: false,
            slicing: None,
            streamer: Streamer::builder()
                .budget(options.budget)
                .alpha(Alpha::Premultiplied)
                .build(),
            options,
            shown: None,
            notice: None,
            times: VecDeque::new(),
        }
    }

    pub fn has_map(&self) -> bool {
        self.shown.is_some()
    }

    /// Shows a map; the camera stays where it is for a new version of the same one.
    pub fn show(&mut self, map: &Map, is_new: bool) -> Result<()> {
        let latency = self.options.latency;
        let map = map.delayed(move |_| latency);
        let layer = match &self.shown {
            Some((layer, _)) => self.streamer.reload(*layer, &map).map(|()| *layer)?,
            None => self.streamer.add(&map)?,
        };
        if std::mem::replace(&mut self.camera.map_size, map.pyramid().size())
            != map.pyramid().size()
            || is_new
        {
            self.camera.fit();
        }
        self.shown = Some((layer, map));
        Ok(())
    }

    /// Sets the first view, once the window's size is known.
    pub fn start(&mut self) {
        self.camera.fit();
        if let Some(center) = self.options.start {
            self.camera.jump(center, 1.0);
            self.notify("Drag to pan, wheel to zoom. O: debug overlay. H: help.".into());
        }
    }

    pub fn notify(&mut self, text: String) {
        self.notice = Some((text, Instant::now() + NOTICE_TIME));
    }

    /// How long nothing will change by itself; `None` is for good.
    pub fn rest(&self) -> Option<Duration> {
        let notice = self
            .notice
            .as_ref()
            .map(|(_, until)| until.saturating_duration_since(Instant::now()));
        [
            self.camera.is_moving().then_some(Duration::ZERO),
            self.streamer.next_update(),
            notice,
        ]
        .into_iter()
        .flatten()
        .min()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, cursor: Option<[f64; 2]>) -> Result<()> {
        canvas.pixels.fill(BACKGROUND);
        self.draw_map(canvas, cursor)?;
        let [width, height] = canvas.size();
        if let Some(share) = self.slicing {
            canvas.label(
                [width / 2.0, height / 2.0 - 8.0],
                [0.5, 1.0],
                &[format!("slicing {:3.0}%", share * 100.0)],
            );
            canvas.fill(
                [width / 2.0 - 122.0, height / 2.0 - 2.0, 244.0, 12.0],
                PANEL,
            );
            canvas.fill(
                [width / 2.0 - 120.0, height / 2.0, 240.0 * share, 8.0],
                WHITE,
            );
        }
        if self.help {
            canvas.label([width / 2.0, height / 2.0], [0.5; 2], HELP);
        }
        self.notice.take_if(|(_, until)| *until <= Instant::now());
        if let Some((text, _)) = &self.notice {
            let letters: Vec<char> = text.chars().collect();
            let lines: Vec<String> = letters
                .chunks((width as usize / 8).saturating_sub(4).max(1))
                .map(String::from_iter)
                .collect();
            canvas.label([width / 2.0, height - 32.0], [0.5, 1.0], &lines);
        }
        Ok(())
    }

    fn draw_map(&mut self, canvas: &mut Canvas<'_>, cursor: Option<[f64; 2]>) -> Result<()> {
        let Some((layer, pyramid)) = self
            .shown
            .as_ref()
            .map(|(layer, map)| (*layer, map.pyramid()))
        else {
            return Ok(());
        };
        let (view, start) = (self.camera.view(), Instant::now());
        self.streamer.set_view(layer, view);
        self.streamer.update(Texture::new);
        let update = start.elapsed();
        Compositor::new().filter(self.filter).draw(
            self.streamer.patches(layer),
            canvas.pixels.as_flattened_mut(),
        )?;
        self.times.truncate(GRAPHED_FRAMES - 1);
        self.times.push_front([update, start.elapsed()]);
        for event in self.streamer.events() {
            if let Event::Failed { error, .. } = event {
                complain!("warning: {error}");
            }
        }

        if self.overlay {
            Overlay {
                streamer: &self.streamer,
                layer,
                pyramid,
                view,
                times: &self.times,
            }
            .draw(canvas);
        }
        if let Some([x, y]) = cursor.map(|cursor| view.to_map(cursor).map(f64::floor)) {
            canvas.label(
                [0.0, canvas.size()[1]],
                [0.0, 1.0],
                &[format!("{x}, {y}  {}", percent(view.zoom()))],
            );
        }
        Ok(())
    }

    /// Saves a frame under the first free name in the current folder.
    pub fn save(&mut self, frame: &[u8]) {
        let name = (1..)
            .map(|number| format!("vastmap-{number:03}.png"))
            .find(|name| !Path::new(name).exists())
            .unwrap_or_default();
        let [width, height] = self.camera.viewport;
        match Image::from_pixels(width, height, frame.to_vec())
            .and_then(|picture| picture.save_png(&name))
        {
            Ok(()) => {
                say!("{name}");
                self.notify(format!("saved {name}"));
            }
            Err(error) => self.notify(error.to_string()),
        }
    }
}

pub fn percent(zoom: f64) -> String {
    format!("{:.*}%", if zoom < 0.1 { 2 } else { 0 }, zoom * 100.0)
}
