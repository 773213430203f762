//! Sprites -> pages.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::formats::Sheet;
use super::{Atlas, Frame, Page, RectPacker, Rotation, owners};
use crate::base::error::{At, Error, Result};
use crate::base::image::{Image, Region, repeat_edges};

pub(super) const PICTURES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "qoi"];
const OTHER_PICTURES: [&str; 5] = ["bmp", "gif", "tga", "tif", "tiff"];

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

    /// Makes [`add_folder`](Self::add_folder) pass over the pages of the atlas at `metadata`, for an output that lies
    /// among its sprites.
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

    /// Adds every PNG, JPEG, WebP and QOI file under a folder, named by its relative path. Hidden files, and files that
    /// are not pictures, are passed over.
    ///
    /// # Errors
    /// When a picture cannot be read or is of another format, or a name is taken.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let mut files = Vec::new();
        self.find(folder.as_ref(), "", &mut Vec::new(), &mut files)?;
        files.sort();
        let images: Vec<_> = files
            .par_iter()
            .map(|(_, file)| Image::open(file))
            .collect();
        files
            .into_iter()
            .zip(images)
            .try_for_each(|((name, _), image)| self.add(name, image?))
    }

    /// `above` holds the folders on the way here, so that a link back to one of them ends.
    fn find(
        &self,
        folder: &Path,
        prefix: &str,
        above: &mut Vec<PathBuf>,
        files: &mut Vec<(String, PathBuf)>,
    ) -> Result<()> {
        let real = folder.canonicalize().at(folder.display())?;
        if above.contains(&real) {
            return Ok(());
        }
        above.push(real.clone());
        for entry in fs::read_dir(folder).at(folder.display())? {
            let entry = entry.at(folder.display())?;
            let (path, name) = (
                entry.path(),
                entry.file_name().to_string_lossy().into_owned(),
            );
            let extension = name
                .rsplit_once('.')
                .map(|(_, extension)| extension.to_ascii_lowercase())
                .unwrap_or_default();
            if name.starts_with('.') || self.skipped.contains(&real.join(&name)) {
                continue;
            }
            if path.is_dir() {
                self.find(&path, &format!("{prefix}{name}/"), above, files)?;
            } else if PICTURES
                .iter()
                .chain(&OTHER_PICTURES)
                .any(|known| *known == extension)
            {
                files.push((format!("{prefix}{name}"), path));
            }
        }
        above.pop();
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
                "there is no sprite to pack; add PNG, JPEG, WebP or QOI files",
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
            file: String::new(),
            size: image.size(),
            image: Some(image),
        });
        let mut atlas = Atlas::assemble(
            None,
            Sheet {
                pages: pages.collect(),
                frames: frames.collect(),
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
