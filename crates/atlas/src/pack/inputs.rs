//! Adds sprites to a packer: from memory, files, folders and other atlases.

use std::collections::HashSet;
use std::path::Path;

use super::cut::Cut;
use super::files::{self, SpriteFile};
use super::frames::{self, Added};
use super::room::{Tally, each};
use super::sprite::{Art, Sprite, Traits};
use super::{Packer, reading};
use crate::formats::Listed;
use crate::{Atlas, Frame, names, owners};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::Image;
use vastmap_import::picture::animation::Animation;

impl Packer {
    /// Adds a sprite. One whose name ends in `.9.png` is a nine-patch: it loses its guides and the `.9`.
    ///
    /// # Errors
    /// When the name is taken, or a side of the sprite is 0 or above 16,384 px.
    pub fn add(&mut self, name: impl Into<String>, image: Image) -> Result<()> {
        let name = name.into();
        if image
            .size()
            .iter()
            .any(|side| !(1..=Image::MAX_SIDE).contains(side))
        {
            let most = Image::MAX_SIDE;
            return Err(Error::usage(format!(
                "the sprite \"{name}\" must have sides from 1 to {most} px"
            )));
        }
        let art = Art::Held(self.kept(Cut::new(image)));
        let traits = Traits::default();
        self.insert(name, Sprite { art, traits })
    }

    /// Adds a picture file under its file name. It is read as the slicer would: PNG, JPEG, TIFF, WebP,
    /// BMP, TGA, GIF, QOI or Aseprite, upright and in sRGB. One that is larger than a page is read by [`pack`](Self::pack).
    ///
    /// A file of several frames gives a sprite for each, as `coin_0.gif`, and an animation with its durations.
    ///
    /// # Errors
    /// When it cannot be read, or its name is taken.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref().to_owned();
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        self.add_files(vec![SpriteFile { name, path }], None)
    }

    /// Adds every such picture under a folder, named by its relative path. Hidden files are passed over, and so are
    /// pictures of other formats, which the packed atlas's [warnings](Atlas::warnings) name.
    ///
    /// # Errors
    /// When a picture cannot be read, a name is taken, or the sprites take over 4 GiB.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let files = files::find(folder, &mut self.warnings)?;
        let scale = names::scale_in(&folder.file_name().unwrap_or_default().to_string_lossy());
        self.add_files(files, scale)
    }

    /// Adds an atlas's sprites, with their pivots, nine-patches, animations, durations and scale. Each alias becomes a
    /// sprite, and a name that the atlas repeats is numbered.
    ///
    /// # Errors
    /// When its pictures are not loaded, or a name is taken.
    pub fn add_atlas(&mut self, atlas: &Atlas) -> Result<()> {
        self.warnings.extend_from_slice(atlas.warnings());
        self.warnings.extend(atlas.lost_in_packing());
        let given: HashSet<&str> = atlas.frames().iter().map(Frame::name).collect();
        let tally = Tally(self.bytes.into());
        let mut own_names: Vec<String> = Vec::new();
        let mut repeats = 0;
        for (index, frame) in atlas.frames().iter().enumerate() {
            let sprite = self
                .sprite_of(atlas, frame, &tally)
                .at(format_args!("\"{}\"", frame.name))?;
            let is_repeated = index > 0 && atlas.frames()[index - 1].name == frame.name;
            repeats = if is_repeated { repeats + 1 } else { 0 };
            let is_taken = |name: &str| {
                is_repeated && (given.contains(name) || self.sprites.contains_key(name))
            };
            own_names.push(names::numbered(&frame.name, repeats + 1, is_taken));
            for alias in frame
                .aliases
                .iter()
                .filter(|alias| atlas.frame(alias) == Some(frame) && **alias != frame.name)
            {
                self.insert(alias.clone(), sprite.clone())?;
            }
            self.insert(own_names[index].clone(), sprite)?;
        }
        for (tag, indices) in &atlas.tags {
            let frames = indices.iter().map(|index| own_names[*index].as_str());
            self.animations.push(Listed::new(tag, frames));
        }
        Ok(())
    }

    fn sprite_of(&self, atlas: &Atlas, frame: &Frame, tally: &Tally) -> Result<Sprite> {
        let (stored, offset) = frame.stored_part();
        let [width, height] = stored.source_size.map(u64::from);
        tally.add(width * height * 4)?;
        let cut = Cut {
            pixels: atlas.sprite(&stored)?.into(),
            offset,
            source_size: frame.source_size.map(|side| side.max(1)),
        };
        let traits = Traits {
            pivot: frame.pivot,
            duration: frame.duration,
            nine_patch: frame.nine_patch,
            scale: atlas.scale,
            is_tagged: !atlas.tags.is_empty(),
        };
        let art = Art::Held(self.kept(cut));
        Ok(Sprite { art, traits })
    }

    fn add_files(&mut self, mut files: Vec<SpriteFile>, scale: Option<f64>) -> Result<()> {
        files.retain(|file| !self.skips(&file.path));
        let tally = Tally(self.bytes.into());
        let read = each(&files, |file| self.read(file, &tally))?;
        for mut added in read {
            self.warnings.append(&mut added.warnings);
            for (name, mut sprite) in added.sprites {
                sprite.traits.scale = scale;
                self.insert(name, sprite)?;
            }
            self.animations.append(&mut added.animations);
        }
        Ok(())
    }

    fn skips(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|real| self.skipped.contains(&real))
    }

    fn read(&self, file: &SpriteFile, tally: &Tally) -> Result<Added> {
        if file.path.is_file()
            && let Some(animation) = Animation::open(&file.path)?
        {
            let may_trim = self.recipe()?.may_trim(&file.name);
            return frames::read(
                animation,
                &file.name,
                &file.path.display().to_string(),
                may_trim,
                tally,
            );
        }
        let (art, warnings) = self.read_still(file, tally)?;
        let sprite = Sprite {
            art,
            traits: Traits::default(),
        };
        Ok(Added {
            sprites: vec![(file.name.clone(), sprite)],
            animations: Vec::new(),
            warnings,
        })
    }

    fn read_still(&self, file: &SpriteFile, tally: &Tally) -> Result<(Art, Vec<String>)> {
        let mut picture = reading::open(&file.path)?;
        let mut warnings = std::mem::take(&mut picture.warnings);
        warnings.extend(remarks_on(file));
        let recipe = self.recipe()?;
        if !recipe.room.takes(picture.size) {
            return Ok((Art::Unread(file.path.clone()), warnings));
        }
        let cut = reading::read(
            picture,
            &file.path,
            &recipe.room,
            recipe.may_trim(&file.name),
        )?;
        tally.add(cut.bytes()).at(file.path.display())?;
        Ok((Art::Held(cut), warnings))
    }

    fn kept(&self, cut: Cut) -> Cut {
        if self.trim { cut.trimmed() } else { cut }
    }

    fn insert(&mut self, name: String, sprite: Sprite) -> Result<()> {
        if self.sprites.contains_key(&name) {
            return Err(super::name_taken(&name));
        }
        if let Art::Held(cut) = &sprite.art {
            self.bytes += cut.bytes();
        }
        self.sprites.insert(name, sprite);
        Ok(())
    }
}

fn remarks_on(file: &SpriteFile) -> Vec<String> {
    let mut remarks = Vec::new();
    let path = file.path.display();
    if let Some(atlas) = owners::atlas_with_page(&file.path) {
        let atlas = atlas.display();
        remarks.push(format!("{path}: packed as a sprite, but it is a page of the atlas {atlas}; move one of them away"));
    }
    if file.name.contains(char::REPLACEMENT_CHARACTER) && file.path.to_str().is_none() {
        remarks.push(format!(
            "{path}: its name is not UTF-8, so the sprite's has \u{fffd} in it; rename the file"
        ));
    }
    remarks
}
