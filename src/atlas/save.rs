//! Writes an atlas's pages and metadata.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::formats::{self, Format, Listed, Sheet};
use super::{Atlas, Frame, Page, names, owners};
use crate::base::color::Alpha;
use crate::base::error::{At, Error, Result};
use crate::base::image::{Image, Region};
use crate::io::Draft;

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
        if path.file_name().is_some_and(|name| name.to_str().is_none()) {
            let message =
                "the metadata names its pages in UTF-8, and this name is not; choose another";
            return Err(Error::usage(message)).at(path.display());
        }
        let file_name = path
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|name| !name.to_lowercase().ends_with(".png"));
        let file_name = file_name
            .ok_or_else(|| Error::usage("name the metadata file, such as sprites.json"))
            .at(path.display())?;
        let (stem, extension) = file_name.split_at(file_name.rfind('.').unwrap_or(file_name.len()));
        let name = |page: usize, extension: &str| {
            if page == 0 {
                format!("{stem}{extension}")
            } else {
                format!("{stem}-{page}{extension}")
            }
        };

        let mut sheet = Sheet {
            scale: names::scale_in(file_name).or(self.scale),
            files: (0..self.pages.len())
                .map(|index| name(index, extension))
                .collect(),
            listed: self.listed(),
            ..Sheet::default()
        };
        let pages = (0..self.pages.len()).map(|index| {
            let (image, frames) = self.turned_page(index, format)?;
            sheet.pages.push(Page {
                file: name(index, ".png"),
                size: image.size(),
                ..Page::default()
            });
            sheet.frames.extend(frames);
            Ok(image)
        });
        let pages = pages.collect::<Result<Vec<_>>>().at(path.display())?;
        let documents = formats::write(format, &sheet).at(path.display())?;

        // The first metadata file goes last: it is what a game opens.
        let names = (0..pages.len()).map(|index| name(index, ".png")).chain(
            (0..documents.len())
                .rev()
                .map(|index| name(index, extension)),
        );
        let files: Vec<PathBuf> = names.map(|name| path.with_file_name(name)).collect();
        let earlier = owners::files_of(path);
        owners::check_replaceable(path, &files, &earlier)?;
        let mut drafts = pages
            .iter()
            .zip(&files)
            .map(|(page, file)| page.draft_png(file))
            .collect::<Result<Vec<_>>>()?;
        for (document, file) in documents.iter().rev().zip(&files[pages.len()..]) {
            drafts.push(Draft::write(file, |output| {
                Ok(std::io::Write::write_all(output, document)?)
            })?);
        }
        Draft::publish_all(drafts)?;
        for stale in (1..earlier.len())
            .flat_map(|index| [".png", extension].map(|end| path.with_file_name(name(index, end))))
        {
            if earlier.contains(&stale) && !files.contains(&stale) {
                let _ = fs::remove_file(stale);
            }
        }
        Ok(files)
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
        let (original, way) = (self.image_of(page)?, format.rotation());
        let (mut image, mut frames) = (Cow::Borrowed(original), Vec::new());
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
