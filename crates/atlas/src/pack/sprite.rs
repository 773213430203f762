//! A sprite as it was added, and as it is to be stored.

use std::path::PathBuf;
use std::time::Duration;

use super::cut::Cut;
use super::room::Room;
use super::{reading, resample};
use crate::nine_patch::{self, Guides, NinePatch};
use vastmap_core::base::error::{At, Result};
use vastmap_core::base::image::{Image, Region};

#[derive(Clone, Debug)]
pub(super) struct Sprite {
    pub(super) art: Art,
    pub(super) traits: Traits,
}

#[derive(Clone, Debug)]
pub(super) enum Art {
    Held(Cut),
    /// A file that was larger than a page when it was added. The options may change until it is packed.
    Unread(PathBuf),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traits {
    pub(super) pivot: Option<[f32; 2]>,
    pub(super) duration: Option<Duration>,
    pub(super) nine_patch: Option<NinePatch>,
    /// The scale that it was drawn at, where that is known.
    pub(super) scale: Option<f64>,
    /// Whether its atlas had animations, so that its name is not asked for one.
    pub(super) is_tagged: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub(super) room: Room,
    pub(super) trim: bool,
    pub(super) keeps_guides: bool,
}

pub(super) struct Ready {
    pub(super) name: String,
    pub(super) cut: Cut,
    pub(super) traits: Traits,
    /// Engines draw a nine-patch from a plain rectangle.
    pub(super) may_turn: bool,
    pub(super) warning: Option<String>,
}

impl Recipe {
    pub(super) fn may_trim(&self, name: &str) -> bool {
        self.trim && nine_patch::plain_name(name).is_none()
    }

    pub(super) fn prepare(&self, name: &str, sprite: &Sprite) -> Result<Ready> {
        let cut = match &sprite.art {
            Art::Held(cut) => cut.clone(),
            Art::Unread(path) => {
                reading::read(reading::open(path)?, path, &self.room, self.may_trim(name))?
            }
        };
        let mut ready = Ready {
            name: name.to_owned(),
            cut,
            traits: sprite.traits,
            may_turn: true,
            warning: None,
        };
        self.check(&ready).at(format_args!("\"{name}\""))?;
        ready.take_guides();
        let source_size = ready.cut.source_size;
        ready.cut = resample::scaled(ready.cut, self.room.scale);
        let Some(nine_patch) = ready.traits.nine_patch else {
            ready.cut = if self.trim {
                ready.cut.trimmed()
            } else {
                ready.cut.whole()
            };
            return Ok(ready);
        };
        let nine_patch = nine_patch.scaled(source_size, ready.cut.source_size);
        ready.cut = ready.cut.whole();
        ready.may_turn = false;
        ready.traits.nine_patch = Some(nine_patch).filter(|_| !self.keeps_guides);
        if self.keeps_guides {
            ready.name = nine_patch::guided_name(&ready.name);
            ready.cut = Cut::new(nine_patch.with_guides(&ready.cut.pixels));
        }
        Ok(ready)
    }

    /// Comes before anything is made larger.
    fn check(&self, ready: &Ready) -> Result<()> {
        let source_size = ready.cut.source_size;
        let size = match nine_patch::plain_name(&ready.name) {
            Some(_) => source_size.map(|side| side.saturating_sub(2)),
            None if self.trim && ready.traits.nine_patch.is_none() => {
                ready.cut.clone().trimmed().pixels.size()
            }
            None => source_size,
        };
        if !self.room.takes(size) {
            return Err(self.room.refusal(size, "it"));
        }
        let canvas = resample::scaled_size(source_size, self.room.scale);
        vastmap_core::codec::Expect::AtMost(Image::MAX_SIDE).check(canvas)
    }
}

impl Ready {
    fn take_guides(&mut self) {
        let Some(plain_name) =
            nine_patch::plain_name(&self.name).filter(|_| self.traits.nine_patch.is_none())
        else {
            return;
        };
        let name = &self.name;
        let picture = self.cut.clone().whole().pixels;
        let guides = match Guides::read(&picture) {
            Ok(guides) => guides,
            Err(cause) => {
                self.warning = Some(format!(
                    "\"{name}\" is named as a nine-patch, and is packed as a plain sprite, since {cause}"
                ));
                return;
            }
        };
        if guides.has_gaps {
            self.warning = Some(format!(
                "\"{name}\" has several guides along one side, which are taken as one"
            ));
        }
        let [width, height] = picture.size().map(|side| side - 2);
        self.cut = Cut::new(picture.crop(Region::new(1, 1, width, height)));
        self.traits.nine_patch = Some(guides.nine_patch);
        self.name = plain_name;
    }
}
