//! Draws layers, sprites, labels and the minimap into the frame.

use vastmap::atlas::{Allocator, Atlas, SpriteId};
use vastmap::{Compositor, Image, LayerId, Result, Streamer, Texture};

use crate::window::SIZE;
use crate::{art, sprites};

pub const MINIMAP: [u32; 2] = [180, 120];
const MARGIN: u32 = 12;
const SPRITE_FPS: f64 = 10.0;

pub struct Screen {
    sprites: Atlas,
    labels: Allocator,
    hero_label: SpriteId,
    portal_label: SpriteId,
}

impl Screen {
    pub fn new() -> Result<Self> {
        let mut labels = Allocator::new([256, 128]);
        Ok(Self {
            sprites: art::sprites()?,
            hero_label: labels.insert(&label("Wanderer"))?,
            portal_label: labels.insert(&label("portal"))?,
            labels,
        })
    }

    pub fn name_portal(&mut self, name: &str) -> Result<()> {
        self.labels.remove(self.portal_label);
        self.portal_label = self.labels.insert(&label(name))?;
        Ok(())
    }

    pub fn draw_sprite(&self, animation: &str, time: f64, at: [f64; 2], frame: &mut [u8]) {
        let animation = self.sprites.animation(animation);
        let sprite = animation[(time * SPRITE_FPS) as usize % animation.len()];
        if let Some(page) = self.sprites.pages()[sprite.page()].image() {
            sprites::draw(frame, sprite, page, at, 3.0);
        }
    }

    pub fn draw_labels(&self, hero: [f64; 2], portal: [f64; 2], frame: &mut [u8]) {
        for (label, [x, y]) in [(self.hero_label, hero), (self.portal_label, portal)] {
            if let Some(label) = self.labels.get(label) {
                let page = self.labels.page(label.page());
                sprites::draw(frame, label, page, [x, y - 48.0], 1.0);
            }
        }
    }
}

pub fn draw_layers(
    streamer: &Streamer<Texture>,
    layers: &[LayerId],
    frame: &mut [u8],
) -> Result<()> {
    let mut layers = layers.iter();
    layers.try_for_each(|layer| Compositor::new().draw(streamer.patches(*layer), frame))
}

pub fn draw_minimap(
    streamer: &Streamer<Texture>,
    layers: &[LayerId],
    frame: &mut [u8],
) -> Result<()> {
    let [width, height] = MINIMAP;
    let mut minimap = Image::new(width, height);
    draw_layers(streamer, layers, minimap.pixels_mut())?;
    let left = SIZE[0] - width - MARGIN;
    for y in 0..height {
        for x in 0..width {
            let is_border = x.min(y).min(width - 1 - x).min(height - 1 - y) < 2;
            let is_hero = x.abs_diff(width / 2).max(y.abs_diff(height / 2)) < 2;
            let [r, g, b, _] = if is_border || is_hero {
                [255; 4]
            } else {
                minimap.pixel(x, y)
            };
            let index = (y + MARGIN) * SIZE[0] + left + x;
            frame.as_chunks_mut().0[index as usize] = [r, g, b, 255];
        }
    }
    Ok(())
}

fn label(text: &str) -> Image {
    Image::from_fn(text.len() as u32 * 8 + 6, 14, |x, y| {
        let x = (x as usize).wrapping_sub(3);
        let y = (y as usize).wrapping_sub(3);
        let row = text.as_bytes().get(x / 8).and_then(|&letter| {
            font8x8::legacy::BASIC_LEGACY
                .get(usize::from(letter))?
                .get(y)
        });
        if row.is_some_and(|row| row >> (x % 8) & 1 == 1) {
            [255; 4]
        } else {
            [24, 28, 40, 255]
        }
    })
}
