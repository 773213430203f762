//! A small game: walk to the portal, which takes you to another shore without a moment of blur. Space blasts the rock ahead.
//!
//! It has an animated hero from an atlas, a following camera, a parallax layer of clouds, a minimap, a preloaded teleport,
//! labels from the runtime allocator, fog of war, footprints and walls. What you change is saved every other second, to the
//! temporary folder or the one that you name: `cargo run --release --example game [FOLDER]`

#[path = "../common/art.rs"]
mod art;
mod hero;
mod land;
mod screen;
mod sprites;
#[path = "../common/terrain.rs"]
mod terrain;
#[path = "../common/window.rs"]
mod window;

use std::path::{Path, PathBuf};
use std::time::Duration;

use vastmap::{Alpha, LayerId, Result, Streamer, Texture, View};
use winit::keyboard::KeyCode;

use self::hero::Hero;
use self::land::Land;
use self::screen::{MINIMAP, Screen};
use self::window::{Input, SIZE};

const WORLD: u32 = 1 << 16;
/// How far right of the hero's arrival each shore's portal stands.
const PORTAL: f64 = 230.0;
const SECONDS_BETWEEN_SAVES: f64 = 2.0;

struct Game {
    streamer: Streamer<Texture>,
    layers: Layers,
    land: Land,
    screen: Screen,
    hero: Hero,
    camera: [f64; 2],
    /// How many shores the hero has been to.
    shore: u32,
    portal: [f64; 2],
    time: f64,
    next_save: f64,
}

struct Layers {
    ground: LayerId,
    rocks: LayerId,
    clouds: LayerId,
    fog: LayerId,
    minimap: [LayerId; 3],
    /// The view behind the portal, kept loaded.
    beyond: [LayerId; 3],
}

fn main() -> window::Outcome {
    let named = std::env::args_os().nth(1).map(PathBuf::from);
    let saves = named.unwrap_or_else(|| std::env::temp_dir().join("vastmap-game"));
    let mut game = Game::new(&saves)?;
    window::run(
        "game: arrows or WASD to walk, Space to blast",
        |input, frame| {
            game.play(input)?;
            game.draw(frame)
        },
    )
}

fn shore(number: u32) -> [f64; 2] {
    let share = |step: f64| 0.1 + 0.8 * (0.4 + f64::from(number) * step).fract();
    terrain::shore(
        [0.37, 0.61].map(|step| share(step) * f64::from(WORLD)),
        WORLD,
    )
}

fn view(center: [f64; 2]) -> View {
    View::new(center.map(f64::round), 1.0, SIZE)
}

impl Layers {
    fn add(streamer: &mut Streamer<Texture>, land: &Land) -> Result<Self> {
        let ground = streamer.add(&land.ground.map())?;
        let rocks = streamer.add(&land.rocks.map())?;
        let fog = streamer.add(&land.fog.map())?;
        let clouds = streamer.add(&art::clouds()?)?;
        streamer.set_wrap(clouds, [true; 2]);
        Ok(Self {
            ground,
            rocks,
            clouds,
            fog,
            // Two layers of one map share its tiles.
            minimap: [
                streamer.add(&land.ground.map())?,
                streamer.add(&land.rocks.map())?,
                streamer.add(&land.fog.map())?,
            ],
            beyond: [ground, rocks, fog].map(|layer| streamer.preload(layer, view(shore(0)))),
        })
    }
}

impl Game {
    fn new(saves: &Path) -> Result<Self> {
        let land = Land::open(&terrain::world(WORLD)?, saves)?;
        let mut streamer = Streamer::builder().alpha(Alpha::Premultiplied).build();
        let mut game = Self {
            layers: Layers::add(&mut streamer, &land)?,
            streamer,
            land,
            screen: Screen::new()?,
            hero: Hero::default(),
            camera: [0.0; 2],
            shore: 0,
            portal: [0.0; 2],
            time: 0.0,
            next_save: 0.0,
        };
        game.teleport()?;
        Ok(game)
    }

    fn teleport(&mut self) -> Result<()> {
        let [x, y] = shore(self.shore);
        self.shore += 1;
        let next = view(shore(self.shore));
        for layer in self.layers.beyond {
            // This returns at once, unless the hero was quicker than the preloading.
            self.streamer
                .wait(layer, Duration::from_secs(60), Texture::new)?;
        }
        for layer in self.layers.beyond {
            self.streamer.set_view(layer, next);
        }
        for step in 0..=10 {
            self.land
                .clear_rocks([x + PORTAL * f64::from(step) / 10.0, y]);
        }
        self.hero.feet = [x, y];
        self.camera = [x, y];
        self.portal = [x + PORTAL, y];
        self.screen
            .name_portal(&format!("to shore {}", self.shore + 1))
    }

    fn play(&mut self, input: &Input) -> Result<()> {
        self.time += input.seconds;
        self.hero.walk(input, &mut self.land);
        if input.is_down(KeyCode::Space) && self.hero.blast(self.time, &mut self.land) {
            println!("a crater");
        }
        let [x, y] = self.hero.feet;
        if (x - self.portal[0]).hypot(y - self.portal[1]) < 30.0 {
            self.teleport()?;
            println!("shore {}", self.shore);
        }
        self.land.look_around(self.hero.feet);
        if self.time >= self.next_save {
            self.next_save = self.time + SECONDS_BETWEEN_SAVES;
            self.land.save()?;
        }
        self.follow_hero(input.seconds);
        self.streamer.update(Texture::new);
        Ok(())
    }

    fn follow_hero(&mut self, seconds: f64) {
        let hero = self.hero.feet;
        let lag = (-6.0 * seconds).exp();
        self.camera = [0, 1].map(|axis| hero[axis] + (self.camera[axis] - hero[axis]) * lag);
        let layers = &self.layers;
        for layer in [layers.ground, layers.rocks, layers.fog] {
            self.streamer.set_view(layer, view(self.camera));
        }
        for layer in layers.minimap {
            self.streamer
                .set_view(layer, View::new(hero, 1.0 / 16.0, MINIMAP));
        }
        // Clouds are nearer to the eye, so they move faster than the ground.
        let [x, y] = self.camera.map(|at| at * 1.5);
        self.streamer
            .set_view(layers.clouds, view([x + self.time * 20.0, y]));
    }

    fn draw(&self, frame: &mut [u8]) -> Result<()> {
        let layers = &self.layers;
        let portal = view(self.camera).to_screen(self.portal);
        let [x, y] = view(self.camera).to_screen(self.hero.feet);
        let hero = [x, y - hero::HALF_HEIGHT];
        let stride = if self.hero.is_walking { self.time } else { 0.0 };

        frame.as_chunks_mut().0.fill([0, 0, 0, 255]);
        screen::draw_layers(&self.streamer, &[layers.ground, layers.rocks], frame)?;
        self.screen.draw_sprite("portal", self.time, portal, frame);
        self.screen.draw_sprite("hero", stride, hero, frame);
        screen::draw_layers(&self.streamer, &[layers.clouds, layers.fog], frame)?;
        self.screen.draw_labels(hero, portal, frame);
        screen::draw_minimap(&self.streamer, &layers.minimap, frame)
    }
}
