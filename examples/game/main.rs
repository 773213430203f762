//! The village, on the stage and the CPU compositor: `cargo run --release --example game [FOLDER]`.
//!
//! The arrows or WASD walk. Space blasts the rockfall east of the square, which opens the way to the shrine. The level and the saves
//! are kept in the folder.

mod figures;
mod light;
#[path = "../common/terrain.rs"]
mod terrain;
#[path = "../common/village/mod.rs"]
mod village;
#[path = "../common/window.rs"]
mod window;

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;

use vastmap::{
    Blend, Body, CameraId, CanvasSettings, Compositor, Map, MapId, MapSettings, Query, Stage,
    StageEvent, Texture, View,
};
use winit::keyboard::KeyCode;

use self::figures::{Figure, RADIUS, Villager};
use self::window::{Input, SIZE};

const MIST: [u8; 4] = [30, 36, 72, 165];
const SPEED: f64 = 220.0;
const SIGHT: f64 = 380.0;
const BLAST_REACH: f64 = 150.0;
const SECONDS_BETWEEN_SAVES: f64 = 2.0;

struct Game {
    stage: Stage<Texture>,
    level: MapId,
    mist: MapId,
    normals: MapId,
    hero: Figure,
    /// By their objects' ids.
    villagers: HashMap<String, Villager>,
    lamps: Vec<[f64; 2]>,
    crater: Figure,
    /// The canvases, each with its file.
    saves: [(MapId, PathBuf); 2],
    seconds_unsaved: f64,
}

fn main() -> window::Outcome {
    let named = std::env::args_os().nth(1).map(PathBuf::from);
    let mut game =
        Game::open(named.unwrap_or_else(|| std::env::temp_dir().join("vastmap-village")))?;
    window::run(
        "village: arrows walk, Space blasts the rockfall",
        |input, frame| {
            game.play(input);
            game.stage.set_camera(CameraId::MAIN, game.view().into());
            game.stage.update(Texture::new);
            game.hear();
            game.draw(frame)
        },
    )
}

impl Game {
    fn open(folder: PathBuf) -> Result<Self, Box<dyn Error>> {
        let path = village::write(&folder)?;
        let map = Map::open(&path)?;
        let mut stage = Stage::new();
        let level = stage.add(MapSettings::new(path.clone()).with_canvas(CanvasSettings::over()));
        let mist = stage.add(MapSettings::new(path).with_canvas(CanvasSettings::filled(MIST)));
        let normals = stage.add(MapSettings::new(
            map.channel("normal").ok_or("the level has no normals")?,
        ));

        let saves = [
            (level, folder.join("craters.save")),
            (mist, folder.join("mist.save")),
        ];
        for (canvas, file) in saves.iter().filter(|(_, file)| file.exists()) {
            stage.restore(*canvas, &std::fs::read(file)?);
        }
        let named = |name: &str| -> Result<Figure, Box<dyn Error>> {
            let found = map.find(&Query::Name(name.into()))?;
            Ok(found
                .first()
                .and_then(Figure::of)
                .ok_or(format!("the level has no {name}"))?)
        };
        let lamps = map.find(&Query::Class("lamp".into()))?;
        Ok(Self {
            stage,
            level,
            mist,
            normals,
            hero: named("hero")?,
            villagers: HashMap::new(),
            lamps: lamps.iter().map(|lamp| lamp.points[0]).collect(),
            crater: named("crater")?,
            saves,
            seconds_unsaved: 0.0,
        })
    }

    fn view(&self) -> View {
        View::new(self.hero.feet.map(f64::round), 1.0, SIZE)
    }

    fn play(&mut self, input: &Input) {
        let step = input.direction().map(|part| part * SPEED * input.seconds);
        self.hero.feet = self
            .stage
            .slide(self.level, Body::Circle(RADIUS), self.hero.feet, step)
            .point;
        self.stage.fade_props(self.level, self.hero.bounds(), 0.45);
        if let Some(seen) = self.stage.sight(self.level, self.hero.feet, SIGHT) {
            self.stage
                .draw_polygon(self.mist, &seen, [255; 4], Blend::Erase);
        }
        let rockfall = self.crater.bounds().center();
        if input.is_down(KeyCode::Space)
            && figures::distance(self.hero.feet, rockfall) < BLAST_REACH
        {
            self.stage
                .draw(self.level, &self.crater.picture, rockfall, Blend::Over);
            self.stage
                .draw_solid(self.level, &self.crater.picture, rockfall, Blend::Erase);
        }
        for villager in self.villagers.values_mut() {
            villager.walk(input.seconds, &mut self.stage, self.level, &self.lamps);
        }
        self.seconds_unsaved += input.seconds;
        if self.seconds_unsaved >= SECONDS_BETWEEN_SAVES {
            self.seconds_unsaved = 0.0;
            self.save();
        }
    }

    fn hear(&mut self) {
        for event in self.stage.take_events() {
            match event {
                StageEvent::Entered(_, object) if object.class == "villager" => {
                    self.villagers.extend(
                        Villager::of(&object).map(|villager| (object.id.clone(), villager)),
                    );
                }
                StageEvent::Left(_, object) => drop(self.villagers.remove(&object.id)),
                StageEvent::Path(_, search, Ok(path)) => {
                    self.villagers
                        .values_mut()
                        .for_each(|villager| villager.hear(search, &path));
                    self.stage.drop_path(search);
                }
                StageEvent::Failed(_, error) | StageEvent::Path(_, _, Err(error)) => {
                    eprintln!("{error}")
                }
                _ => {}
            }
        }
    }

    /// A snapshot is taken at once, and written while the game goes on.
    fn save(&self) {
        for (id, file) in self.saves.clone() {
            if let Some(snapshot) = self.stage.canvas(id).map(|canvas| canvas.snapshot()) {
                std::thread::spawn(move || {
                    snapshot
                        .save(file)
                        .inspect_err(|error| eprintln!("{error}"))
                });
            }
        }
    }

    fn draw(&self, frame: &mut [u8]) -> vastmap::Result<()> {
        frame.as_chunks_mut().0.fill([0, 0, 0, 255]);
        self.draw_map(self.level, frame)?;
        self.draw_map(self.mist, frame)?;

        let mut people: Vec<&Figure> = self
            .villagers
            .values()
            .map(|villager| &villager.figure)
            .chain([&self.hero])
            .collect();
        people.sort_by(|one, other| one.feet[1].total_cmp(&other.feet[1]));
        let mut props = self.stage.props(self.level, CameraId::MAIN).peekable();
        for figure in people {
            let behind = std::iter::from_fn(|| {
                props.next_if(|prop| prop.is_flat || prop.depth <= figure.feet[1])
            });
            Compositor::new().draw_props(behind, frame)?;
            figure.draw(&self.view(), frame);
        }
        Compositor::new().draw_props(props, frame)?;

        let mut normals = vec![0; frame.len()];
        self.draw_map(self.normals, &mut normals)?;
        let lamps: Vec<_> = self
            .lamps
            .iter()
            .map(|lamp| self.view().to_screen(*lamp))
            .collect();
        light::shine(&lamps, &normals, frame);
        Ok(())
    }

    fn draw_map(&self, id: MapId, frame: &mut [u8]) -> vastmap::Result<()> {
        match self.stage.layer(id, CameraId::MAIN) {
            Some(layer) => Compositor::new().draw(self.stage.streamer().patches(layer), frame),
            None => Ok(()),
        }
    }
}
