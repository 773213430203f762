//! Writes an atlas's pages and metadata.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::formats::{self, Format, Listed, Sheet};
use super::{Atlas, Frame, Page, names, owners};
use vastmap_core::base::color::Alpha;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::io::Staging;

/// The names of an atlas's files, from that of its first metadata file.
struct Naming<'a> {
    stem: &'a str,
    /// With its dot.
    extension: &'a str,
}

impl<'a> Naming<'a> {
    fn of(path: &'a Path) -> Result<Self> {
        let Some(name) = path.file_name().unwrap_or_default().to_str() else {
            return Err(Error::usage(
                "the metadata names its pages in UTF-8, and this name is not; choose another",
            ));
        };
        if name.is_empty() || name.to_lowercase().ends_with(".png") {
            return Err(Error::usage("name the metadata file, such as sprites.json"));
        }
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        Ok(Self { stem, extension })
    }

    fn page(&self, index: usize) -> String {
        self.numbered(index, ".png")
    }

    fn document(&self, index: usize) -> String {
        self.numbered(index, self.extension)
    }

    fn numbered(&self, index: usize, extension: &str) -> String {
        match index {
            0 => format!("{}{extension}", self.stem),
            _ => format!("{}-{index}{extension}", self.stem),
        }
    }
}

impl Atlas {
    /// Writes the metadata to `path` and the pages beside it as PNG files of the same name, the later ones with `-1`,
    /// `-2`, … A format that holds one page gets a metadata file for each, named likewise. Pages left from an earlier,
    /// larger atlas there are removed. Nothing is replaced until every file is ready. Returns the files.
    ///
    /// `@2x` in the file's name is written as its [scale](Self::scale). Each alias is written as a frame.
    /// [`save_warnings`](Self::save_warnings) names what the format cannot hold.
    ///
    /// # Errors
    /// When the format is only read or cannot hold a frame, a file of one of these names is not the earlier atlas's
    /// alone, that atlas is in a format that is only read, or a file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>, format: Format) -> Result<Vec<PathBuf>> {
        let path = path.as_ref();
        let naming = Naming::of(path).at(path.display())?;
        let (sheet, pages) = self.sheet(&naming, format).at(path.display())?;
        let documents = formats::write(format, &sheet).at(path.display())?;

        // First, so that a swap that was cut off is finished before the files there are judged.
        let staging = Staging::begin(path, |_, _| Ok(()))?;
        let page_names = (0..pages.len()).map(|index| naming.page(index));
        let document_names = (0..documents.len())
            .rev()
            .map(|index| naming.document(index));
        let names = page_names.chain(document_names);
        let files: Vec<PathBuf> = names.map(|name| path.with_file_name(name)).collect();
        let earlier = owners::files_of(path);
        owners::check_replaceable(path, &files, &earlier)?;

        for (page, file) in pages.iter().zip(&files) {
            staging.write(file, |output| page.write_png(output))?;
        }
        for (document, file) in documents.iter().rev().zip(&files[pages.len()..]) {
            staging.write(file, |output| Ok(output.write_all(document)?))?;
        }
        let later_names =
            (1..earlier.len()).flat_map(|index| [naming.page(index), naming.document(index)]);
        for stale in later_names.map(|name| path.with_file_name(name)) {
            if earlier.contains(&stale) && !files.contains(&stale) {
                staging.retire(&stale)?;
            }
        }
        staging.commit().at(path.display())?;
        Ok(files)
    }

    /// What the metadata says, and the pages as that format stores them.
    fn sheet(&self, naming: &Naming<'_>, format: Format) -> Result<(Sheet, Vec<Cow<'_, Image>>)> {
        let mut sheet = Sheet {
            scale: names::scale_in(&naming.document(0)).or(self.scale),
            listed: self.listed(),
            ..Sheet::default()
        };
        let mut pages = Vec::new();
        for index in 0..self.pages.len() {
            let (image, frames) = self.turned_page(index, format)?;
            sheet.files.push(naming.document(index));
            sheet.pages.push(Page {
                file: naming.page(index),
                size: image.size(),
                ..Page::default()
            });
            sheet.frames.extend(frames);
            pages.push(image);
        }
        Ok((sheet, pages))
    }

    /// The tags, by name. One that repeats another's name is numbered.
    fn listed(&self) -> Vec<Listed> {
        let mut taken = HashSet::new();
        let tags = self.tags.iter().filter(|(_, indices)| !indices.is_empty());
        let listed = tags.map(|(tag, indices)| {
            let name = names::numbered(tag, 2, |name| taken.contains(name));
            taken.insert(name.clone());
            let frames = indices.iter().map(|index| &self.frames()[*index]);
            Listed {
                name,
                frames: frames
                    .map(|frame| (frame.name.clone(), frame.duration))
                    .collect(),
            }
        });
        listed.collect()
    }

    /// A page and its frames, with the turned sprites lying the way that the format has them, and straight alpha.
    fn turned_page(&self, page: usize, format: Format) -> Result<(Cow<'_, Image>, Vec<Frame>)> {
        let original = self.image_of(page)?;
        let way = format.rotation();
        let mut image = Cow::Borrowed(original);
        let mut frames = Vec::new();
        for frame in self.frames().iter().filter(|frame| frame.page == page) {
            if !frame.triangles.is_empty() || frame.rotation.quarter_turns() == 2 {
                let name = &frame.name;
                return Err(Error::unsupported(format!(
                    "\"{name}\" is a polygon or upside down; pack the atlas again"
                )));
            }
            let mut frame = frame.clone();
            if frame.rotation.quarter_turns() == 4 - way.quarter_turns() {
                turn_half(original, frame.region, image.to_mut());
                self.margin.draw(image.to_mut(), frame.region);
                frame.rotation = way;
            }
            let aliases = frame.aliases.iter().filter(|alias| {
                self.frame(alias)
                    .is_some_and(|found| found.name == frame.name && found.name != **alias)
            });
            frames.extend(aliases.map(|alias| Frame {
                name: alias.clone(),
                ..frame.clone()
            }));
            frames.push(frame);
        }
        if self.pages[page].is_premultiplied {
            Alpha::Premultiplied.undo(image.to_mut().pixels_mut());
        }
        Ok((image, frames))
    }
}

fn turn_half(original: &Image, region: Region, page: &mut Image) {
    let Region {
        x: left,
        y: top,
        width,
        height,
    } = region;
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        page.set_pixel(
            left + x,
            top + y,
            original.pixel(left + width - 1 - x, top + height - 1 - y),
        );
    }
}
