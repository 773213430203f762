//! Sprites -> pages.

mod arrange;
mod cut;
mod files;
mod frames;
mod inputs;
mod reading;
mod resample;
mod room;
mod sprite;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use self::arrange::Arranger;
use self::room::{Room, Tally, each};
use self::sprite::{Art, Ready, Recipe, Sprite};
use super::formats::Listed;
use super::margin::Margin;
use super::{Atlas, Format, RectPacker, names, owners};
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_import::picture::FORMATS;

/// Packs named sprites into an [`Atlas`]. The same sprites and options give the same atlas, in whatever order they are
/// added and on any number of cores.
///
/// Sprites whose names differ only in a final number, as `run_01.png` and `run_02.png` do, make an animation. Its frames
/// stay on one page if they fit one.
#[derive(Clone, Debug)]
pub struct Packer {
    rects: RectPacker,
    extrude: u32,
    trim: bool,
    alias: bool,
    bleed: bool,
    format: Option<Format>,
    pivot: Option<[f32; 2]>,
    scale: f64,
    skipped: Vec<PathBuf>,
    sprites: BTreeMap<String, Sprite>,
    /// Of the sprites that are held.
    bytes: u64,
    /// Those of the atlases and the animated files that were added.
    animations: Vec<Listed>,
    warnings: Vec<String>,
}

impl Default for Packer {
    fn default() -> Self {
        Self {
            rects: RectPacker::new(),
            extrude: 0,
            trim: true,
            alias: true,
            bleed: true,
            format: None,
            pivot: None,
            scale: 1.0,
            skipped: Vec::new(),
            sprites: BTreeMap::new(),
            bytes: 0,
            animations: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl Packer {
    /// A packer that trims, rotates and aliases, with 2 px of padding on pages of at most 4096².
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how the sprites' rectangles are arranged: algorithm, page size, padding and rotation.
    #[must_use]
    pub fn rects(self, rects: RectPacker) -> Self {
        Self { rects, ..self }
    }

    /// Repeats each sprite's edge pixels this far outwards, at most 64 px. Padding comes on top.
    #[must_use]
    pub fn extrude(self, pixels: u32) -> Self {
        Self {
            extrude: pixels.min(64),
            ..self
        }
    }

    /// Sets whether transparent borders are cut off. While they are, a sprite's is dropped as it is added.
    #[must_use]
    pub fn trim(self, trim: bool) -> Self {
        Self { trim, ..self }
    }

    /// Sets whether sprites with the same pixels share them.
    #[must_use]
    pub fn alias(self, alias: bool) -> Self {
        Self { alias, ..self }
    }

    /// Sets whether the transparent pixels beside a sprite take its colour, so that filtering draws no dark fringe.
    #[must_use]
    pub fn bleed(self, bleed: bool) -> Self {
        Self { bleed, ..self }
    }

    /// Gives this [pivot](super::Frame::pivot) to each sprite that has none from an atlas.
    #[must_use]
    pub fn pivot(self, pivot: [f32; 2]) -> Self {
        Self {
            pivot: Some(pivot),
            ..self
        }
    }

    /// Scales the sprites by a factor from 0.001 to 1000, in linear light. The atlas's [scale](Atlas::scale) is theirs
    /// times this. Theirs is that of their atlas, or `@2x` in their names or their folder's, or else 1.
    #[must_use]
    pub fn scale(self, factor: f64) -> Self {
        Self {
            scale: factor,
            ..self
        }
    }

    /// Packs as the engine that reads this format needs. Phaser draws no turned frame. cocos reads a nine-patch from its
    /// guides, so for a plist it keeps them and its `.9.png`, and has no [borders](super::Frame::borders).
    #[must_use]
    pub fn for_format(self, format: Format) -> Self {
        Self {
            format: Some(format),
            ..self
        }
    }

    /// Makes [`add_folder`](Self::add_folder) and [`add_file`](Self::add_file) pass over the pages of the atlas at
    /// `metadata`, for an output that lies among its sprites.
    #[must_use]
    pub fn skip_atlas(mut self, metadata: impl AsRef<Path>) -> Self {
        self.skipped.extend(
            owners::files_of(metadata.as_ref())
                .iter()
                .filter_map(|file| file.canonicalize().ok()),
        );
        self
    }

    /// Arranges the sprites and draws the pages.
    ///
    /// # Errors
    /// When there is no sprite, one does not fit a page, or the options do not go together.
    pub fn pack(&self) -> Result<Atlas> {
        if self.sprites.is_empty() {
            let message = format!("there is no sprite to pack; add {FORMATS} files");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        if self
            .pivot
            .is_some_and(|pivot| !pivot.iter().all(|share| share.is_finite()))
        {
            return Err(Error::usage("the pivot must be two numbers"));
        }
        let mut warnings = self.warnings.clone();
        let mut sprites = self.prepare()?;
        for sprite in &mut sprites {
            let warning = sprite.warning.take();
            warnings.extend(warning.filter(|_| !self.is_ninth_frame(&sprite.name)));
        }
        self.give_pivots(&mut sprites, &mut warnings);

        let arranger = Arranger {
            rects: self.page_rules()?,
            margin: Margin {
                extrude: self.extrude,
                bleed: if self.bleed {
                    self.rects.padding.div_ceil(2)
                } else {
                    0
                },
            },
            alias: self.alias,
            bleed: self.bleed,
        };
        let mut sheet = arranger.arrange(&sprites, self.animations(&sprites, &mut warnings))?;
        sheet.scale = Some(own_scale(&sprites, &mut warnings) * self.scale);
        sheet.warnings = warnings;
        let mut atlas = Atlas::assemble(None, sheet);
        atlas.margin = arranger.margin;
        Ok(atlas)
    }

    fn page_rules(&self) -> Result<RectPacker> {
        let may_turn = self.rects.rotate && self.format != Some(Format::Phaser);
        self.rects.rotate(may_turn).for_pictures()
    }

    fn recipe(&self) -> Result<Recipe> {
        if !names::is_scale(self.scale) {
            return Err(Error::usage(format!(
                "the scale must be from 0.001 to 1000, not {}",
                self.scale
            )));
        }
        let rects = self.page_rules()?;
        Ok(Recipe {
            room: Room {
                page: rects.limit()?,
                may_turn: rects.rotate,
                extrude: self.extrude,
                scale: self.scale,
            },
            trim: self.trim,
            keeps_guides: matches!(self.format, Some(Format::Plist2 | Format::Plist3)),
        })
    }

    fn prepare(&self) -> Result<Vec<Ready>> {
        let recipe = self.recipe()?;
        for (name, sprite) in &self.sprites {
            if let Art::Unread(path) = &sprite.art {
                reading::check(&reading::open(path)?, &recipe.room, recipe.may_trim(name))?;
            }
        }
        let tally = Tally(0.into());
        let sprites: Vec<_> = self.sprites.iter().collect();
        let ready = each(&sprites, |(name, sprite)| {
            let ready = recipe.prepare(name, sprite)?;
            tally
                .add(ready.cut.bytes())
                .at(format_args!("\"{name}\""))?;
            Ok(ready)
        })?;
        let mut names = HashSet::new();
        match ready.iter().find(|sprite| !names.insert(&sprite.name)) {
            Some(twin) => Err(name_taken(&twin.name)),
            None => Ok(ready),
        }
    }

    /// `walk.9.png` beside `walk.8.png` is not meant as a nine-patch.
    fn is_ninth_frame(&self, name: &str) -> bool {
        name.rsplit_once(".9.").is_some_and(|(stem, extension)| {
            self.sprites.contains_key(&format!("{stem}.8.{extension}"))
        })
    }

    fn give_pivots(&self, sprites: &mut [Ready], warnings: &mut Vec<String>) {
        let Some(pivot) = self.pivot else { return };
        let pivots = sprites
            .iter_mut()
            .map(|sprite| *sprite.traits.pivot.get_or_insert(pivot));
        let others = pivots.filter(|own| *own != pivot).count();
        if others > 0 {
            warnings.push(format!(
                "{others} of the sprites keep the pivots that they had in their atlas"
            ));
        }
    }

    /// Those that came with an atlas, and those that the other sprites' names make.
    fn animations(&self, sprites: &[Ready], warnings: &mut Vec<String>) -> Vec<Listed> {
        let renamed: BTreeMap<_, _> = self
            .sprites
            .keys()
            .zip(sprites.iter().map(|sprite| &sprite.name))
            .collect();
        let mut animations = self.animations.clone();
        for (name, _) in animations
            .iter_mut()
            .flat_map(|animation| &mut animation.frames)
        {
            *name = renamed[&*name].clone();
        }
        let untagged = sprites.iter().filter(|sprite| !sprite.traits.is_tagged);
        let mut runs = names::runs(untagged.map(|sprite| sprite.name.as_str()));
        for animation in &mut animations {
            let run = runs.get(&animation.name);
            if let Some(longer) = run.and_then(|run| continued(animation, run)) {
                runs.remove(&animation.name);
                *animation = longer;
            }
        }
        animations.extend(
            runs.into_iter()
                .filter(|(_, frames)| frames.len() > 1)
                .map(|(name, frames)| Listed::new(&name, frames)),
        );

        let mut taken = HashSet::new();
        for animation in &mut animations {
            let name = names::numbered(&animation.name, 2, |name| taken.contains(name));
            if name != animation.name {
                warnings.push(format!(
                    "two animations are named {:?}, so one is now {name:?}",
                    animation.name
                ));
            }
            taken.insert(name.clone());
            animation.name = name;
        }
        animations
    }
}

/// An atlas's animation with new sprites in their places, if its order is that of its frames' numbers. `coin_1.png` is no frame of `coin.gif`.
fn continued(animation: &Listed, run: &[&str]) -> Option<Listed> {
    let extension = |name: &str| name[names::without_extension(name).len()..].to_lowercase();
    let is_alike = |name: &str| [String::new(), extension(run[0])].contains(&extension(name));
    let by_number = names::runs(animation.names()).remove(&animation.name)?;
    if !animation.names().eq(by_number) || !animation.names().all(is_alike) {
        return None;
    }
    let all = names::runs(animation.names().chain(run.iter().copied())).remove(&animation.name)?;
    Some(Listed::new(&animation.name, all))
}

/// The scale that the sprites were drawn at.
fn own_scale(sprites: &[Ready], warnings: &mut Vec<String>) -> f64 {
    let scale_of = |sprite: &Ready| {
        sprite
            .traits
            .scale
            .or(names::scale_in(&sprite.name))
            .unwrap_or(1.0)
    };
    let first = &sprites[0];
    let Some(other) = sprites
        .iter()
        .find(|sprite| scale_of(sprite) != scale_of(first))
    else {
        return scale_of(first);
    };
    warnings.push(format!(
        "{:?} and {:?} are of different scales, and an atlas has one, so both are taken to be @1x; pack them apart",
        first.name, other.name
    ));
    1.0
}

fn name_taken(name: &str) -> Error {
    Error::usage(format!(
        "two sprites are named \"{name}\"; rename or remove one, or pack the folder above both"
    ))
}
