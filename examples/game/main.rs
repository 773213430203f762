//! A small game: walk to the portal, which takes you to another shore without a moment of blur.
//!
//! It has an animated hero from an atlas, a following camera, a parallax layer of clouds, a minimap, a preloaded
//! teleport and labels from the runtime allocator. `cargo run --release --example game`

mod art;
mod sprites;
#[path = "../common/terrain.rs"]
mod terrain;
#[path = "../common/window.rs"]
mod window;

use vastmap::atlas::{Allocator, Atlas, SpriteId};
use vastmap::{Alpha, Compositor, Image, LayerId, Result, Streamer, Texture, View};
use window::{Input, SIZE};

const WORLD: u32 = 1 << 16;
const MINIMAP: [u32; 2] = [180, 120];
const SPEED: f64 = 260.0;
/// Where each shore's portal stands, from where the hero arrives.
const PORTAL: [f64; 2] = [230.0, 0.0];

struct Game {
    streamer: Streamer<Texture>,
    ground: LayerId,
    clouds: LayerId,
    minimap: LayerId,
    /// The view behind the portal, kept loaded.
    beyond: LayerId,
    sprites: Atlas,
    labels: Allocator,
    hero_label: SpriteId,
    portal_label: SpriteId,
    shore: u32,
    hero: [f64; 2],
    camera: [f64; 2],
    portal: [f64; 2],
    destination: [f64; 2],
    time: f64,
}

fn main() -> window::Outcome {
    let mut game = Game::new()?;
    window::run("game: arrows or WASD to walk", |input, frame| {
        game.play(input)?;
        game.draw(input, frame)
    })
}

fn shore(number: u32) -> [f64; 2] {
    terrain::shore(
        [0.37, 0.61]
            .map(|step| (0.1 + 0.8 * (0.4 + f64::from(number) * step).fract()) * f64::from(WORLD)),
        WORLD,
    )
}

fn view(center: [f64; 2]) -> View {
    View::new(center.map(f64::round), 1.0, SIZE)
}

impl Game {
    fn new() -> Result<Self> {
        let (world, mut streamer) = (
            terrain::world(WORLD)?,
            Streamer::builder()
                .budget(64 << 20)
                .alpha(Alpha::Premultiplied)
                .build(),
        );
        // Two layers of one map share its tiles.
        let (ground, minimap, clouds) = (
            streamer.add(&world)?,
            streamer.add(&world)?,
            streamer.add(&art::clouds()?)?,
        );
        streamer.set_wrap(clouds, [true; 2]);
        let beyond = streamer.preload(ground, view(shore(0)));

        let mut labels = Allocator::new([256, 128]);
        let (hero_label, portal_label) = (
            labels.insert(&art::label("Wanderer"))?,
            labels.insert(&art::label("portal"))?,
        );
        let (sprites, here) = (art::sprites()?, shore(0));
        let mut game = Self {
            streamer,
            ground,
            clouds,
            minimap,
            beyond,
            sprites,
            labels,
            hero_label,
            portal_label,
            shore: 0,
            hero: here,
            camera: here,
            portal: here,
            destination: here,
            time: 0.0,
        };
        game.teleport()?;
        Ok(game)
    }

    fn teleport(&mut self) -> Result<()> {
        // This returns at once, unless the hero was quicker than the preloading.
        self.streamer.wait(
            self.beyond,
            std::time::Duration::from_secs(30),
            Texture::new,
        )?;
        self.shore += 1;
        (self.hero, self.camera) = (self.destination, self.destination);
        self.portal = [0, 1].map(|axis| self.hero[axis] + PORTAL[axis]);
        self.destination = shore(self.shore);
        self.streamer.set_view(self.beyond, view(self.destination));
        self.labels.remove(self.portal_label);
        self.portal_label = self
            .labels
            .insert(&art::label(&format!("to shore {}", self.shore + 1)))?;
        Ok(())
    }

    fn play(&mut self, input: &Input) -> Result<()> {
        self.time += input.seconds;
        self.hero = [0, 1].map(|axis| {
            (self.hero[axis] + input.direction()[axis] * SPEED * input.seconds)
                .clamp(0.0, WORLD.into())
        });
        self.camera = [0, 1].map(|axis| {
            self.hero[axis] + (self.camera[axis] - self.hero[axis]) * (-6.0 * input.seconds).exp()
        });
        let at_portal = (self.hero[0] - self.portal[0]).hypot(self.hero[1] - self.portal[1]) < 30.0;
        if at_portal {
            self.teleport()?;
            println!("shore {}", self.shore);
        }

        self.streamer.set_view(self.ground, view(self.camera));
        // Clouds are nearer to the eye, so they move faster than the ground.
        self.streamer.set_view(
            self.clouds,
            view([
                self.camera[0] * 1.5 + self.time * 20.0,
                self.camera[1] * 1.5,
            ]),
        );
        self.streamer
            .set_view(self.minimap, View::new(self.hero, 1.0 / 32.0, MINIMAP));
        self.streamer.update(Texture::new);
        Ok(())
    }

    fn draw(&self, input: &Input, frame: &mut [u8]) -> Result<()> {
        frame.as_chunks_mut().0.fill([0, 0, 0, 255]);
        Compositor::new().draw(self.streamer.patches(self.ground), frame)?;
        let [hero, portal] =
            [self.hero, self.portal].map(|point| view(self.camera).to_screen(point));
        for (name, at, moving) in [
            ("portal", portal, true),
            ("hero", hero, input.direction() != [0.0; 2]),
        ] {
            let animation = self.sprites.animation(name);
            let sprite = animation[if moving {
                (self.time * 10.0) as usize % animation.len()
            } else {
                0
            }];
            if let Some(page) = self.sprites.pages()[sprite.page()].image() {
                sprites::draw(frame, sprite, page, at, 3.0);
            }
        }
        Compositor::new().draw(self.streamer.patches(self.clouds), frame)?;
        for (label, [x, y]) in [(self.hero_label, hero), (self.portal_label, portal)] {
            if let Some(label) = self.labels.get(label) {
                sprites::draw(
                    frame,
                    label,
                    self.labels.page(label.page()),
                    [x, y - 48.0],
                    1.0,
                );
            }
        }
        self.draw_minimap(frame)
    }

    fn draw_minimap(&self, frame: &mut [u8]) -> Result<()> {
        let [width, height] = MINIMAP;
        let mut minimap = Image::new(width, height);
        Compositor::new().draw(self.streamer.patches(self.minimap), minimap.pixels_mut())?;
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let is_mark = x.min(y).min(width - 1 - x).min(height - 1 - y) < 2
                || x.abs_diff(width / 2).max(y.abs_diff(height / 2)) < 3;
            let [r, g, b, _] = if is_mark {
                [255; 4]
            } else {
                minimap.pixel(x, y)
            };
            frame.as_chunks_mut().0[((y + 12) * SIZE[0] + SIZE[0] - width - 12 + x) as usize] =
                [r, g, b, 255];
        }
        Ok(())
    }
}
