//! What the viewer shows, apart from any window.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use vastmap::{Alpha, Compositor, Event, Filter, Image, Map, Result, Streamer, Texture};

use super::camera::Camera;
use super::canvas::{Canvas, PANEL, WHITE};
use super::input::HELP;
use super::overlay::{GRAPHED_FRAMES, Overlay};
use super::stack::Stack;
use super::tour::Tour;
use super::{Options, outlines};

const BACKGROUND: [u8; 4] = [30, 32, 38, 255];
const NOTICE_TIME: Duration = Duration::from_secs(4);

pub struct Scene {
    pub camera: Camera,
    pub stack: Stack,
    /// Until one is chosen, each map has its own.
    filter: Option<Filter>,
    pub overlay: bool,
    pub help: bool,
    pub tour: Option<Tour>,
    options: Options,
    streamer: Streamer<Texture>,
    notice: Option<(String, Instant)>,
    times: VecDeque<[Duration; 2]>,
}

impl Scene {
    pub fn new(paths: Vec<PathBuf>, options: Options) -> Self {
        Self {
            camera: Camera::new(options.size),
            stack: Stack::new(paths),
            filter: None,
            overlay: false,
            help: false,
            tour: None,
            streamer: Streamer::builder()
                .budget(options.budget)
                .alpha(Alpha::Premultiplied)
                .build(),
            options,
            notice: None,
            times: VecDeque::new(),
        }
    }

    /// Shows one of the stack's maps; the camera stays where it is for a new version of the same one.
    pub fn show(&mut self, index: usize, map: &Map) -> Result<()> {
        let latency = self.options.latency;
        let map = map.delayed(move |_| latency);
        let sheet = &mut self.stack.sheets[index];
        let layer = match &sheet.shown {
            Some((layer, _)) => self.streamer.reload(*layer, &map).map(|()| *layer)?,
            None => self.streamer.add(&map)?,
        };
        sheet.shown = Some((layer, map));
        let was_open = std::mem::replace(&mut sheet.is_open, true);
        self.camera.map_size = self.stack.arrange();
        if !was_open {
            self.camera.fit();
        }
        Ok(())
    }

    /// Keeps the bottom map alone, until what is at `path` takes its place.
    pub fn replace(&mut self, path: PathBuf) {
        self.tour = None;
        let mut old = std::mem::replace(&mut self.stack, Stack::new(vec![path]));
        self.stack.sheets[0].shown = old.sheets[0].shown.take();
        for (layer, _) in old.sheets.into_iter().filter_map(|sheet| sheet.shown) {
            self.streamer.remove(layer);
        }
    }

    /// Shows or hides one of several maps. With one map, 1 is its actual size.
    pub fn press(&mut self, number: usize, cursor: [f64; 2]) {
        match self.stack.sheets.as_mut_slice() {
            [_] if number == 1 => self.camera.zoom_to(1.0, cursor),
            sheets => sheets
                .iter_mut()
                .skip(number - 1)
                .take(1)
                .for_each(|sheet| sheet.is_visible ^= true),
        }
    }

    pub fn toggle_filter(&mut self) {
        let filter = match self
            .filter
            .unwrap_or(self.stack.sheets[0].own_filter(self.camera.view().zoom()))
        {
            Filter::Nearest => Filter::Linear,
            _ => Filter::Nearest,
        };
        self.filter = Some(filter);
        self.notify(format!("{filter} filtering"));
    }

    /// Sets the first view, once the window's size is known.
    pub fn start(&mut self) {
        self.camera.fit();
        if let Some(center) = self.options.start {
            self.tour = Some(Tour::from(center));
            self.overlay = true;
            self.notify("Drag or turn the wheel to take over. O: overlay. H: help.".into());
        }
    }

    pub fn advance(&mut self, seconds: f64) {
        match &mut self.tour {
            Some(tour) => tour.advance(&mut self.camera, seconds),
            None => self.camera.advance(seconds),
        }
    }

    pub fn is_moving(&self) -> bool {
        self.tour.is_some() || self.camera.is_moving()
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
            self.is_moving().then_some(Duration::ZERO),
            self.streamer.next_update(),
            notice,
        ]
        .into_iter()
        .flatten()
        .min()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, cursor: Option<[f64; 2]>) -> Result<()> {
        canvas.pixels.fill(BACKGROUND);
        self.draw_maps(canvas, cursor)?;
        if self.stack.sheets.len() > 1 {
            canvas.label([0.0; 2], [0.0; 2], &self.stack.legend());
        }
        let [width, height] = canvas.size();
        if let Some(share) = self.stack.slicing() {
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

    fn draw_maps(&mut self, canvas: &mut Canvas<'_>, cursor: Option<[f64; 2]>) -> Result<()> {
        let view = self.camera.view();
        let start = Instant::now();
        let sheets = self.stack.sheets.iter();
        let open = sheets.filter_map(|sheet| Some((sheet, sheet.shown.as_ref()?)));
        // A hidden map is streamed too, so that it is there when it is shown.
        for (sheet, (layer, _)) in open.clone() {
            self.streamer.set_view(*layer, sheet.view(view));
        }
        self.streamer.update(Texture::new);
        let update = start.elapsed();
        let mut visible = open.filter(|(sheet, _)| sheet.is_visible);
        for (sheet, (layer, _)) in visible.clone() {
            let compositor =
                Compositor::new().filter(self.filter.unwrap_or(sheet.own_filter(view.zoom())));
            compositor.draw(
                self.streamer.patches(*layer),
                canvas.pixels.as_flattened_mut(),
            )?;
        }
        for (sheet, _) in visible.clone() {
            outlines::draw(&sheet.outlines, sheet.view(view), cursor, canvas);
        }
        self.times.truncate(GRAPHED_FRAMES - 1);
        self.times.push_front([update, start.elapsed()]);
        for event in self.streamer.events() {
            if let Event::Failed { error, .. } = event {
                complain!("warning: {error}");
            }
        }

        let Some((sheet, (layer, map))) = visible.next() else {
            return Ok(());
        };
        let view = sheet.view(view);
        if self.overlay {
            Overlay {
                streamer: &self.streamer,
                layer: *layer,
                pyramid: map.pyramid(),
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
