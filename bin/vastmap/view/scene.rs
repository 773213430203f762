//! What the viewer shows, apart from any window.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use vastmap::{
    Alpha, CameraId, Compositor, Filter, Image, Map, Result, Stage, StageEvent, Texture,
};

use super::camera::Camera;
use super::canvas::{Canvas, PANEL, WHITE};
use super::figure::{Figure, SPEED};
use super::input::HELP;
use super::overlay::{GRAPHED_FRAMES, Overlay};
use super::shown::Shown;
use super::stack::Stack;
use super::tour::Tour;
use super::walls::Walls;
use super::{Options, objects, outlines};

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
    figure: Option<Figure>,
    shows_objects: bool,
    shows_walls: bool,
    stage: Stage<Texture>,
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
            figure: None,
            shows_objects: false,
            shows_walls: false,
            stage: Stage::builder()
                .budget(options.budget)
                .alpha(Alpha::Premultiplied)
                .build(),
            options,
            notice: None,
            times: VecDeque::new(),
        }
    }

    /// Shows one of the stack's maps; the camera stays where it is for a new version of the same one.
    pub fn show(&mut self, index: usize, map: &Map) {
        let latency = self.options.latency;
        let map = map.delayed(move |_| latency);
        let sheet = &mut self.stack.sheets[index];
        match &mut sheet.shown {
            Some(shown) => shown.replace(map, &mut self.stage),
            None => sheet.shown = Some(Shown::add(index, map, &mut self.stage)),
        }
        let was_open = std::mem::replace(&mut sheet.is_open, true);
        self.camera.map_size = self.stack.arrange();
        if !was_open {
            self.camera.fit();
        }
    }

    /// Keeps the bottom map alone, until what is at `path` takes its place.
    pub fn replace(&mut self, path: PathBuf) {
        self.tour = None;
        self.figure = None;
        let mut old = std::mem::replace(&mut self.stack, Stack::new(vec![path]));
        self.stack.sheets[0].shown = old.sheets[0].shown.take();
        for shown in old.sheets.into_iter().filter_map(|sheet| sheet.shown) {
            self.stage.remove(shown.id);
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

    /// It appears in the middle, from near enough that props are drawn one by one.
    pub fn toggle_figure(&mut self) {
        if let Some((_, shown)) = self.stack.walled() {
            shown.walls.halt(&mut self.stage);
        }
        if self.figure.take().is_some() {
            return;
        }
        let view = self.camera.view();
        self.tour = None;
        self.camera.jump(view.center(), view.zoom().max(1.0));
        self.figure = Some(Figure {
            feet: view.center(),
        });
    }

    pub fn toggle_objects(&mut self) {
        self.shows_objects ^= true;
        let mut maps = self
            .stack
            .sheets
            .iter()
            .filter_map(|sheet| sheet.shown.as_ref());
        if maps.all(|shown| shown.map.object_count() == 0) {
            self.notify("no objects; `vastmap slice --objects LAYER` stores them".into());
        }
    }

    pub fn toggle_walls(&mut self) {
        self.shows_walls ^= true;
        if self.stack.walled().is_none() {
            self.notify("no solid ground; `vastmap slice --solid SOURCE` stores it".into());
        }
    }

    /// Sends the figure to a point of the screen.
    pub fn click(&mut self, cursor: [f64; 2]) {
        if let Some((figure, (corner, shown))) = self.figure.as_ref().zip(self.stack.walled()) {
            let [from, to] = [figure.feet, self.camera.view().to_map(cursor)]
                .map(|point| moved(point, corner, -1.0));
            shown.walls.send(from, to, shown.id, &mut self.stage);
        }
    }

    pub fn show_next_channel(&mut self) {
        let mut maps = self
            .stack
            .sheets
            .iter_mut()
            .filter_map(|sheet| sheet.shown.as_mut());
        let notice = match maps.find(|shown| !shown.map.channels().is_empty()) {
            Some(shown) => shown
                .show_next_channel(&mut self.stage)
                .map_or("the picture".into(), |name| format!("channel {name}")),
            None => "no channels; `vastmap slice --channel NAME=SOURCE` stores one".into(),
        };
        self.notify(notice);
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
        self.move_figure(seconds);
    }

    fn move_figure(&mut self, seconds: f64) {
        let Some(figure) = &mut self.figure else {
            return;
        };
        let (from, is_steered) = (figure.feet, self.camera.steering != [0.0; 2]);
        figure.walk(self.camera.steering, seconds, self.camera.map_size);
        if let Some((corner, Shown { id, walls, .. })) = self.stack.walled() {
            let [from, to] = [from, figure.feet].map(|point| moved(point, corner, -1.0));
            let feet = if is_steered {
                walls.halt(&mut self.stage);
                Walls::slide(from, to, *id, &mut self.stage)
            } else {
                walls.follow(from, SPEED * seconds)
            };
            figure.feet = moved(feet, corner, 1.0);
        }
        if is_steered {
            self.camera.jump(figure.feet, self.camera.view().zoom());
        }
    }

    pub fn is_moving(&self) -> bool {
        self.tour.is_some()
            || self.camera.is_moving()
            || self
                .stack
                .visible()
                .any(|(_, shown)| shown.walls.is_walking())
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
            self.stage.next_update(),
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

    fn update(&mut self) {
        let view = self.camera.view();
        // A hidden map is streamed too, so that it is there when it is shown.
        for sheet in &self.stack.sheets {
            if let Some(shown) = &sheet.shown {
                self.stage
                    .set_cameras_of(shown.id, [(CameraId::MAIN, sheet.view(view).into())]);
            }
        }
        self.stage.update(Texture::new);
        for event in self.stage.take_events() {
            if let StageEvent::Failed(_, error) = &event {
                complain!("warning: {error}");
            }
            let mut maps = self
                .stack
                .sheets
                .iter_mut()
                .filter_map(|sheet| sheet.shown.as_mut());
            if let Some(notice) = maps
                .find(|shown| shown.id == event.map())
                .and_then(|shown| shown.walls.hear(&event))
            {
                self.notify(notice);
            }
        }
    }

    /// The figure walks on the topmost map that has props, or else over them all.
    fn draw_pictures(&self, canvas: &mut Canvas<'_>) -> Result<()> {
        let view = self.camera.view();
        let walked = self
            .stack
            .visible()
            .filter(|(_, shown)| shown.map.prop_count() > 0)
            .last();
        let walked = walked
            .or(self.stack.visible().last())
            .map(|(_, shown)| shown.id);
        for (sheet, &Shown { id, .. }) in self.stack.visible() {
            let compositor =
                Compositor::new().filter(self.filter.unwrap_or(sheet.own_filter(view.zoom())));
            let ground = self
                .stage
                .layer(id, CameraId::MAIN)
                .into_iter()
                .flat_map(|layer| self.stage.streamer().patches(layer));
            compositor.draw(ground, canvas.pixels.as_flattened_mut())?;

            let figure = self.figure.as_ref().filter(|_| walked == Some(id));
            let feet = figure.map_or(f64::INFINITY, |figure| figure.feet[1] - sheet.corner[1]);
            let props = self.stage.props(id, CameraId::MAIN);
            let (behind, before): (Vec<_>, Vec<_>) =
                props.partition(|prop| prop.is_flat || prop.depth <= feet);
            compositor.draw_props(behind, canvas.pixels.as_flattened_mut())?;
            if let Some(figure) = figure {
                figure.draw(view, canvas);
            }
            compositor.draw_props(before, canvas.pixels.as_flattened_mut())?;
        }
        Ok(())
    }

    fn draw_maps(&mut self, canvas: &mut Canvas<'_>, cursor: Option<[f64; 2]>) -> Result<()> {
        let view = self.camera.view();
        let start = Instant::now();
        self.update();
        let update = start.elapsed();
        self.draw_pictures(canvas)?;
        for (sheet, shown) in self.stack.visible() {
            outlines::draw(&sheet.outlines, sheet.view(view), cursor, canvas);
            if self.shows_walls {
                let feet = self
                    .figure
                    .as_ref()
                    .map(|figure| moved(figure.feet, sheet.corner, -1.0));
                shown.walls.draw(feet, sheet.view(view), canvas);
            }
            if self.shows_objects {
                let near: Vec<_> = self
                    .stage
                    .objects(shown.id)
                    .map(|object| &**object)
                    .collect();
                objects::draw(&near, sheet.view(view), canvas);
            }
        }
        self.times.truncate(GRAPHED_FRAMES - 1);
        self.times.push_front([update, start.elapsed()]);

        let Some((sheet, shown)) = self.stack.visible().next() else {
            return Ok(());
        };
        let view = sheet.view(view);
        if let Some(layer) = self
            .stage
            .layer(shown.id, CameraId::MAIN)
            .filter(|_| self.overlay)
        {
            Overlay {
                streamer: self.stage.streamer(),
                layer,
                pyramid: shown.map.pyramid(),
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

/// By a sheet's corner: from its pixels to the stack's with a `sign` of 1, and back with -1.
fn moved(point: [f64; 2], corner: [f64; 2], sign: f64) -> [f64; 2] {
    [0, 1].map(|axis| point[axis] + sign * corner[axis])
}

pub fn percent(zoom: f64) -> String {
    format!("{:.*}%", if zoom < 0.1 { 2 } else { 0 }, zoom * 100.0)
}
