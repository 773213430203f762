//! The atlas that every format is read into and written from.

use std::collections::HashMap;

use super::formats::{Format, Sheet};
use super::frame::Frame;
use super::margin::Margin;
use super::page::Page;
use super::{names, natural, nine_patch};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;

/// Named sprites on one or more pages.
#[derive(Clone, Debug)]
pub struct Atlas {
    pub(super) format: Option<Format>,
    pub(super) files: Vec<String>,
    pub(super) pages: Vec<Page>,
    pub(super) margin: Margin,
    pub(super) scale: Option<f64>,
    pub(super) unread: Vec<&'static str>,
    pub(super) warnings: Vec<String>,
    frames: Vec<Frame>,
    names: HashMap<String, usize>,
    pub(super) tags: Vec<(String, Vec<usize>)>,
}

impl Page {
    /// A warning, if the picture seems to have been scaled since it was packed. Other sizes are often just declared wrongly.
    fn check_scale(&self, format: Option<Format>) -> Option<String> {
        let [width, height] = self.size.map(u64::from);
        let [declared_width, declared_height] = self.declared_size.map(u64::from);
        let is_declared_otherwise =
            self.declared_size != self.size && !self.declared_size.contains(&0);
        let has_same_shape = (width * declared_height).abs_diff(height * declared_width)
            < declared_width.max(declared_height);
        // libGDX's and Spine's sizes are right, and Unity stretches their pages to powers of two.
        let is_suspect = is_declared_otherwise && (has_same_shape || format == Some(Format::Gdx));
        is_suspect.then(|| {
            format!(
                "the page {} is {width}×{height}, not {declared_width}×{declared_height} as declared; \
                 if it was scaled, the frames are cut from the wrong places, so scale it back",
                self.file
            )
        })
    }
}

/// Sorts the frames naturally, and makes the tags follow.
fn sorted_by_name(frames: Vec<Frame>, tags: &mut [(String, Vec<usize>)]) -> Vec<Frame> {
    let mut sorted: Vec<_> = frames.into_iter().enumerate().collect();
    sorted.sort_by(|a, b| natural::compare(&a.1.name, &b.1.name));
    let mut places = vec![0; sorted.len()];
    for (place, (index, _)) in sorted.iter().enumerate() {
        places[*index] = place;
    }
    for index in tags.iter_mut().flat_map(|(_, indices)| indices) {
        *index = places[*index];
    }
    sorted.into_iter().map(|(_, frame)| frame).collect()
}

/// A name wins over an alias, and otherwise the first frame does.
fn indices_by_name(frames: &[Frame]) -> HashMap<String, usize> {
    let mut indices = HashMap::new();
    for (index, frame) in frames.iter().enumerate() {
        indices.entry(frame.name.clone()).or_insert(index);
    }
    for (index, frame) in frames.iter().enumerate() {
        for alias in &frame.aliases {
            indices.entry(alias.clone()).or_insert(index);
        }
    }
    indices
}

impl Atlas {
    pub(super) fn assemble(format: Option<Format>, mut sheet: Sheet) -> Self {
        sheet.resolve_listed();
        let Sheet {
            mut pages,
            frames,
            mut tags,
            mut warnings,
            scale,
            unread,
            ..
        } = sheet;
        for frame in &frames {
            let size = &mut pages[frame.page].size;
            *size = [
                size[0].max(frame.region.right()),
                size[1].max(frame.region.bottom()),
            ];
        }
        let mut frames = sorted_by_name(frames, &mut tags);
        for frame in &mut frames {
            frame.page_size = pages[frame.page].size;
        }
        warnings.extend(repeated_names(&frames));
        let names = indices_by_name(&frames);
        Self {
            format,
            files: Vec::new(),
            pages,
            margin: Margin::default(),
            scale,
            unread,
            warnings,
            frames,
            names,
            tags,
        }
    }

    /// Loads each page's picture through `load`, which gets its [file name](Page::file). The pictures' sizes then
    /// replace the declared ones, which real files get wrong.
    ///
    /// # Errors
    /// What `load` returns, or when a frame reaches outside its picture.
    pub fn with_images(mut self, mut load: impl FnMut(&str) -> Result<Image>) -> Result<Self> {
        for page in &mut self.pages {
            page.size = page.image.insert(load(&page.file)?).size();
            self.warnings.extend(page.check_scale(self.format));
        }
        for frame in &mut self.frames {
            let Page {
                file,
                size: [width, height],
                ..
            } = &self.pages[frame.page];
            frame.page_size = [*width, *height];
            if !frame.region.fits(frame.page_size) {
                let name = &frame.name;
                return Err(Error::corrupt(format!(
                    "the frame \"{name}\" reaches outside the {width}×{height} page {file}; use the picture that was packed with it"
                )));
            }
        }
        Ok(self)
    }

    /// The format that it was read from.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// The names of the metadata files that it was read from: one, or one for each page.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// What was odd about its files, or about the sprites that it was packed from, without stopping the work.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pixels to one unit of the game's: 2 for art that is drawn at twice its size. It is what the metadata says, or
    /// else `@2x` in its file's name, or else 1. Frames are in pixels whatever it is.
    pub fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0)
    }

    /// The pages.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// Every frame, in natural order: `run2` before `run10`.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The frame with this name or alias. A final `.png` may be added or left out, and the name of a sprite's file finds
    /// it too where packing changed that: `button.9.png`, or `run_01` in libGDX.
    pub fn frame(&self, name: &str) -> Option<&Frame> {
        let plain = || self.named(&nine_patch::plain_name(name)?);
        let indexed = || match names::split_index(name) {
            (stem, Some(index)) if self.format == Some(Format::Gdx) => {
                self.named(&format!("{stem}_{index}"))
            }
            _ => None,
        };
        self.named(name).or_else(plain).or_else(indexed)
    }

    fn named(&self, name: &str) -> Option<&Frame> {
        let other = || match name.strip_suffix(".png") {
            Some(stem) => self.names.get(stem),
            None => self.names.get(&format!("{name}.png")),
        };
        self.names
            .get(name)
            .or_else(other)
            .map(|&index| &self.frames[index])
    }

    /// The frames of the tag `name` in playing order, or else those whose names start with `name`, in natural order.
    pub fn animation(&self, name: &str) -> Vec<&Frame> {
        match self.tags.iter().find(|(tag, _)| tag == name) {
            Some((_, indices)) => indices.iter().map(|&index| &self.frames[index]).collect(),
            None => self
                .frames
                .iter()
                .filter(|frame| frame.name.starts_with(name))
                .collect(),
        }
    }

    /// The names of its animations: those that its file lists, or that its sprites' numbered names made.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().map(|(name, _)| name.as_str())
    }

    /// The share of the pages that frames cover, from 0 to 1. Frames that share their pixels count once.
    pub fn occupancy(&self) -> f64 {
        let regions: std::collections::HashSet<_> = self
            .frames
            .iter()
            .map(|frame| (frame.page, frame.region))
            .collect();
        let covered: f64 = regions
            .iter()
            .map(|(_, region)| f64::from(region.width) * f64::from(region.height))
            .sum();
        covered
            / self
                .pages
                .iter()
                .map(|page| f64::from(page.size[0]) * f64::from(page.size[1]))
                .sum::<f64>()
                .max(1.0)
    }

    pub(super) fn image_of(&self, page: usize) -> Result<&Image> {
        let image = self.pages.get(page).and_then(Page::image);
        image.ok_or_else(|| {
            Error::usage("the atlas's pictures are not loaded; use `Atlas::open` or `with_images`")
        })
    }
}

/// `frames` are in the order of their names.
fn repeated_names(frames: &[Frame]) -> Option<String> {
    let mut repeats = frames
        .windows(2)
        .filter(|pair| pair[0].name == pair[1].name);
    let name = &repeats.next()?[0].name;
    let count = 1 + repeats.count();
    Some(format!(
        "{count} of its frames repeat a name, such as \"{name}\"; a name finds the first, and unpacking numbers the others"
    ))
}
