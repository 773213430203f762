//! Sprites -> pages.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::formats::Sheet;
use super::sprite_files::{self, SpriteFile};
use super::{Atlas, Frame, Page, RectPacker, Rotation, owners, pages};
use crate::base::error::{Error, Result};
use crate::base::image::{Image, Region, repeat_edges};
use crate::picture::FORMATS;

/// Packs named sprites into an [`Atlas`]. The same sprites and options give the same atlas, in whatever order they are
/// added and on any number of cores.
#[derive(Clone, Debug)]
pub struct Packer {
    rects: RectPacker,
    extrude: u32,
    trim: bool,
    alias: bool,
    skipped: Vec<PathBuf>,
    sprites: BTreeMap<String, Image>,
    warnings: Vec<String>,
}

impl Default for Packer {
    fn default() -> Self {
        Self {
            rects: RectPacker::new(),
            extrude: 0,
            trim: true,
            alias: true,
            skipped: Vec::new(),
            sprites: BTreeMap::new(),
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

    /// Sets whether transparent borders are cut off.
    #[must_use]
    pub fn trim(self, trim: bool) -> Self {
        Self { trim, ..self }
    }

    /// Sets whether sprites with the same pixels share them.
    #[must_use]
    pub fn alias(self, alias: bool) -> Self {
        Self { alias, ..self }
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

    /// Adds a sprite.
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
            return Err(Error::usage(format!(
                "the sprite \"{name}\" must have sides from 1 to {} px",
                Image::MAX_SIDE
            )));
        }
        if self.sprites.contains_key(&name) {
            return Err(Error::usage(format!(
                "two sprites are named \"{name}\"; rename one, or pack the folder above both"
            )));
        }
        self.sprites.insert(name, image);
        Ok(())
    }

    /// Adds a picture file under its file name. It is read as the slicer would: PNG, JPEG, TIFF, WebP,
    /// BMP, TGA, GIF or QOI, upright and in sRGB.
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
        self.add_files(vec![SpriteFile { name, path }])
    }

    /// Adds every such picture under a folder, named by its relative path. Hidden files are passed over, and so are
    /// pictures of other formats, which the packed atlas's [warnings](Atlas::warnings) name.
    ///
    /// # Errors
    /// When a picture cannot be read, or a name is taken.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let files = sprite_files::find(folder.as_ref(), &mut self.warnings)?;
        self.add_files(files)
    }

    fn add_files(&mut self, mut files: Vec<SpriteFile>) -> Result<()> {
        files.retain(|file| {
            !file
                .path
                .canonicalize()
                .is_ok_and(|real| self.skipped.contains(&real))
        });
        let sprites: Vec<_> = files.par_iter().map(read_sprite).collect();
        for (file, sprite) in files.into_iter().zip(sprites) {
            let (image, mut warnings) = sprite?;
            self.warnings.append(&mut warnings);
            self.add(file.name, image)?;
        }
        Ok(())
    }

    /// Arranges the sprites and draws the pages.
    ///
    /// # Errors
    /// When there is no sprite, one does not fit a page, or the options do not go together.
    pub fn pack(&self) -> Result<Atlas> {
        if self.sprites.is_empty() {
            return Err(Error::new(
                crate::ErrorKind::NotFound,
                format!("there is no sprite to pack; add {FORMATS} files"),
            ));
        }
        let kept = |image: &Image| {
            if self.trim {
                visible(image)
            } else {
                Region::new(0, 0, image.width(), image.height())
            }
        };
        let cuts: Vec<_> = self
            .sprites
            .par_iter()
            .map(|(name, image)| (name, image.size(), kept(image), image.crop(kept(image))))
            .collect();
        let (mut distinct, mut known) = (Vec::new(), HashMap::new());
        let slots: Vec<usize> = (cuts.iter())
            .map(|(name, .., pixels)| {
                let slot = if self.alias {
                    *known.entry(pixels).or_insert(distinct.len())
                } else {
                    distinct.len()
                };
                distinct.extend((slot == distinct.len()).then_some((name, pixels)));
                slot
            })
            .collect();

        let sizes: Vec<_> = distinct
            .iter()
            .map(|(_, pixels)| pixels.size().map(|side| side + 2 * self.extrude))
            .collect();
        let packing = self.rects.for_pictures()?.pack_named(&sizes, |index| {
            format!("the sprite \"{}\"", distinct[index].0)
        })?;
        let mut images: Vec<_> = packing
            .pages
            .iter()
            .map(|&[width, height]| Image::new(width, height))
            .collect();
        let placed: Vec<_> = (packing.placements.iter().zip(&distinct))
            .map(|(place, (_, pixels))| {
                let rotation = if place.rotated {
                    Rotation::Clockwise
                } else {
                    Rotation::None
                };
                (
                    place.page,
                    self.draw(pixels, rotation, &mut images[place.page], place.region),
                    rotation,
                )
            })
            .collect();

        let frames = cuts
            .iter()
            .zip(slots)
            .map(|(&(name, source_size, kept, _), slot)| {
                let ((page, region, rotation), offset) =
                    (placed[slot], [kept.x as i32, kept.y as i32]);
                Frame {
                    name: name.clone(),
                    page,
                    region,
                    rotation,
                    offset,
                    source_size,
                    ..Frame::default()
                }
            });
        let pages = images.into_iter().map(|image| Page {
            size: image.size(),
            image: Some(image),
            ..Page::default()
        });
        let mut atlas = Atlas::assemble(
            None,
            Sheet {
                pages: pages.collect(),
                frames: frames.collect(),
                warnings: self.warnings.clone(),
                ..Sheet::default()
            },
        );
        atlas.extrude = self.extrude;
        Ok(atlas)
    }

    /// Fills `outer` with the sprite and its extruded border, and returns the sprite's part.
    fn draw(&self, sprite: &Image, rotation: Rotation, page: &mut Image, outer: Region) -> Region {
        let [width, height] = rotation.turned(sprite.size());
        let inner = Region::new(
            outer.x + self.extrude,
            outer.y + self.extrude,
            width,
            height,
        );
        for (x, y) in (0..sprite.height()).flat_map(|y| (0..sprite.width()).map(move |x| (x, y))) {
            let [u, v] = rotation.apply([x, y], sprite.size());
            page.set_pixel(inner.x + u, inner.y + v, sprite.pixel(x, y));
        }
        let page_width = page.width();
        repeat_edges::<4>(page.pixels_mut(), page_width, inner, outer);
        inner
    }
}

fn read_sprite(file: &SpriteFile) -> Result<(Image, Vec<String>)> {
    let mut warnings = Vec::new();
    let image = pollster::block_on(pages::read_given(&file.path, &mut warnings))?.image;
    let path = file.path.display();
    if let Some(atlas) = owners::atlas_with_page(&file.path) {
        let atlas = atlas.display();
        warnings.push(format!("{path}: packed as a sprite, but it is a page of the atlas {atlas}; move one of them away"));
    }
    if file.name.contains(char::REPLACEMENT_CHARACTER) && file.path.to_str().is_none() {
        warnings.push(format!(
            "{path}: its name is not UTF-8, so the sprite's has \u{fffd} in it; rename the file"
        ));
    }
    Ok((image, warnings))
}

/// The region around the pixels that are not fully transparent; one pixel if there are none.
fn visible(image: &Image) -> Region {
    let rows = (0..image.height()).filter_map(|y| {
        let alphas = || image.row(y).as_chunks::<4>().0.iter().map(|pixel| pixel[3]);
        let (first, last) = (
            alphas().position(|alpha| alpha > 0)?,
            alphas().rposition(|alpha| alpha > 0)?,
        );
        Some(Region::new(first as u32, y, (last - first + 1) as u32, 1))
    });
    rows.reduce(Region::joined)
        .unwrap_or(Region::new(0, 0, 1, 1))
}
