//! A node's canvas, which takes orders before its map is open.

use godot::classes::Image;
use godot::classes::image::Format;
use godot::prelude::*;
use vastmap::{Blend, Canvas, Error, ErrorKind, Map, Result};

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum CanvasMode {
    #[default]
    None,
    Over,
    Filled,
}

/// What a canvas begins as.
#[derive(PartialEq)]
pub(crate) struct Ground {
    pub(crate) base: Map,
    pub(crate) fill: Option<[u8; 4]>,
    pub(crate) name: String,
}

pub(crate) enum Order {
    Draw(vastmap::Image, [i64; 2], Blend),
    Restore(Vec<u8>),
    Clear,
}

#[derive(Default)]
pub(crate) struct Painting {
    open: Option<(Canvas, Ground)>,
    waiting: Vec<Order>,
}

impl Painting {
    pub(crate) fn canvas(&self) -> Option<&Canvas> {
        self.open.as_ref().map(|(canvas, _)| canvas)
    }

    pub(crate) fn waiting_save(&self) -> Option<&[u8]> {
        match self
            .waiting
            .iter()
            .rfind(|order| !matches!(order, Order::Draw(..)))?
        {
            Order::Restore(save) => Some(save),
            _ => None,
        }
    }

    pub(crate) fn order(&mut self, order: Order) -> Result<()> {
        match (&mut self.open, order) {
            (None, order) => self.waiting.push(order),
            (Some((canvas, _)), Order::Draw(stamp, corner, blend)) => {
                canvas.draw(&stamp, corner, blend)
            }
            (Some((canvas, _)), Order::Restore(save)) => canvas.restore_bytes(&save)?,
            (Some((canvas, _)), Order::Clear) => canvas.clear(),
        }
        Ok(())
    }

    /// What was drawn stays when the ground changes. Returns what went wrong.
    pub(crate) fn follow(&mut self, ground: Ground) -> Vec<Error> {
        if self.open.as_ref().is_some_and(|(_, old)| *old == ground) {
            return Vec::new();
        }
        let mut canvas = match ground.fill {
            Some(color) => Canvas::filled(ground.base.pyramid(), color),
            None => Canvas::over(&ground.base),
        };
        if !ground.name.is_empty() {
            canvas = canvas.named(&ground.name);
        }
        if let Some(old) = self.canvas() {
            canvas.copy_changes(old);
        }
        let mut errors = Vec::new();
        self.open = Some((canvas, ground));
        for order in std::mem::take(&mut self.waiting) {
            errors.extend(self.order(order).err());
        }
        errors
    }
}

/// The top level of an image in any format.
pub(crate) fn stamp_of(image: &Gd<Image>) -> Result<vastmap::Image> {
    let mut plain = image.clone();
    if image.get_format() != Format::RGBA8 && !image.is_empty() {
        plain = Image::new_gd();
        plain.copy_from(image);
        if plain.is_compressed() {
            plain.decompress();
        }
        plain.convert(Format::RGBA8);
    }
    if plain.get_format() != Format::RGBA8 || plain.is_empty() {
        let message = "the stamp is empty or cannot be decompressed; give an RGBA8 image";
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let width = plain.get_width() as u32;
    let height = plain.get_height() as u32;
    let mut pixels = plain.get_data().to_vec();
    pixels.truncate(width as usize * height as usize * 4);
    vastmap::Image::from_pixels(width, height, pixels)
}
