//! From frames back to the original sprites.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Atlas, Frame, pages};
use vastmap_core::base::color::Alpha;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::image::Image;
use vastmap_core::base::parallel;
use vastmap_core::base::task::finish;

/// File systems stop at 255 bytes, and a number and an extension may follow.
const LONGEST_NAME: usize = 230;

impl Atlas {
    /// The original sprite: upright, with straight alpha and its trimmed border back, and masked to its polygon if it has one.
    ///
    /// # Errors
    /// When the pictures are not loaded, or the frame is another atlas's and does not lie on them.
    pub fn sprite(&self, frame: &Frame) -> Result<Image> {
        let page = self.image_of(frame.page)?;
        let size = frame.size();
        if !frame.region.fits(page.size()) {
            return Err(Error::usage(format!(
                "the frame \"{}\" is not one of this atlas's",
                frame.name
            )));
        }
        let mut sprite = Image::new(frame.source_size[0].max(1), frame.source_size[1].max(1));
        let everything = [[[-1e6, -1e6], [3e6, -1e6], [-1e6, 3e6]]];
        for triangle in if frame.triangles.is_empty() {
            &everything
        } else {
            frame.triangles.as_slice()
        } {
            let span = |axis: usize| {
                let ends = triangle.map(|corner| corner[axis]);
                let least = ends.into_iter().fold(f32::MAX, f32::min);
                let most = ends.into_iter().fold(f32::MIN, f32::max);
                let end = (frame.offset[axis] + size[axis] as i32).min(sprite.size()[axis] as i32);
                (least as i32).max(frame.offset[axis]).max(0)..(most.ceil() as i32).min(end)
            };
            let columns = span(0);
            let rows = span(1);
            for (x, y) in rows
                .flat_map(|y| columns.clone().map(move |x| (x, y)))
                .filter(|&(x, y)| covers(triangle, x, y))
            {
                let [u, v] = frame.rotation.apply(
                    [(x - frame.offset[0]) as u32, (y - frame.offset[1]) as u32],
                    size,
                );
                sprite.set_pixel(
                    x as u32,
                    y as u32,
                    page.pixel(frame.region.x + u, frame.region.y + v),
                );
            }
        }
        if self.pages[frame.page].is_premultiplied {
            Alpha::Premultiplied.undo(sprite.pixels_mut());
        }
        Ok(sprite)
    }

    /// Writes every frame and alias as a PNG file under `folder`, and returns the files. Names keep their folders, get
    /// `.png` if they lack it, cannot leave `folder`, and are numbered where two would be the same file. Files
    /// of those names are replaced.
    ///
    /// # Errors
    /// When the pictures are not loaded, a sprite would replace one of the atlas's pages, or a file cannot be written.
    pub fn unpack(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let names = self.frames().iter().flat_map(|frame| {
            [&frame.name]
                .into_iter()
                .chain(&frame.aliases)
                .map(move |name| (frame, name))
        });
        let wishes: Vec<_> = names
            .map(|(frame, name)| (frame, safe_name(name)))
            .collect();
        // Without letter case, as on Windows and macOS. A folder's name is taken too.
        let folders = wishes.iter().flat_map(|(_, name)| {
            name.match_indices('/')
                .map(|(end, _)| name[..end].to_lowercase())
        });
        let mut taken: HashSet<_> = folders.collect();
        let is_first: Vec<_> = wishes
            .iter()
            .map(|(_, name)| taken.insert(name.to_lowercase()))
            .collect();
        let mut counters = std::collections::HashMap::new();
        let mut files = Vec::new();
        for ((frame, wish), mut is_free) in wishes.iter().zip(is_first) {
            let mut name = wish.clone();
            while !is_free {
                let number = counters
                    .entry(wish.to_lowercase())
                    .and_modify(|number| *number += 1)
                    .or_insert(2);
                name = format!("{}-{number}.png", &wish[..wish.len() - 4]);
                is_free = taken.insert(name.to_lowercase());
            }
            files.push((frame, folder.as_ref().join(name)));
        }
        if let Some((_, file)) = files.iter().find(|(_, file)| self.would_harm_page(file)) {
            let message = "this is a page of the atlas, and a sprite has its name; unpack into another folder";
            return Err(Error::new(ErrorKind::Refused, message)).at(file.display());
        }
        parallel::try_for_each(files.iter(), |(frame, file)| {
            self.sprite(frame)?.save_png(file)
        })?;
        Ok(files.into_iter().map(|(_, file)| file).collect())
    }

    /// Whether the file at `path` is one of the atlas's pages. That goes by name and pixels, since an atlas need not know
    /// where it came from.
    pub fn has_page(&self, path: impl AsRef<Path>) -> bool {
        self.page_at(path.as_ref()).is_some()
    }

    fn page_at(&self, file: &Path) -> Option<usize> {
        let name = file.file_name()?.to_string_lossy().to_lowercase();
        let image = || Some(finish(pages::read_given(file, &mut Vec::new())).ok()?.image);
        self.pages
            .iter()
            .position(|page| page.file.to_lowercase().ends_with(&name) && image() == page.image)
    }

    /// A page that is one whole sprite loses nothing by being written again.
    fn would_harm_page(&self, file: &Path) -> bool {
        let Some(index) = self.page_at(file) else {
            return false;
        };
        let page = &self.pages[index];
        let is_whole = |frame: &Frame| {
            frame.source_size == page.size
                && frame.size() == page.size
                && frame.rotation.quarter_turns() == 0
        };
        page.is_premultiplied
            || !self
                .frames()
                .iter()
                .filter(|frame| frame.page == index)
                .all(is_whole)
    }
}

/// Whether a pixel's centre is in the triangle or on its edge.
fn covers(triangle: &[[f32; 2]; 3], x: i32, y: i32) -> bool {
    let sides = [0, 1, 2].map(|corner| {
        let [ax, ay] = triangle[corner].map(f64::from);
        let [bx, by] = triangle[(corner + 1) % 3].map(f64::from);
        (bx - ax) * (f64::from(y) + 0.5 - ay) - (by - ay) * (f64::from(x) + 0.5 - ax)
    });
    sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
}

/// A relative path that ends in `.png`.
fn safe_name(name: &str) -> String {
    let parts = name
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "." | ".."))
        .map(|part| {
            let part =
                part[..part.floor_char_boundary(LONGEST_NAME)].replace(char::is_control, "_");
            if cfg!(windows) {
                for_windows(&part)
            } else {
                part
            }
        });
    let path = parts.collect::<Vec<_>>().join("/");
    match path.to_ascii_lowercase().ends_with(".png") {
        true => path,
        false if path.is_empty() => "unnamed.png".into(),
        false => path + ".png",
    }
}

/// Windows forbids some signs, drops final dots and spaces, and takes some names for devices.
fn for_windows(part: &str) -> String {
    let stem = part
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_ascii_lowercase();
    let is_device = matches!(
        stem.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    let start = if is_device { "_" } else { "" };
    let end = if part.ends_with(['.', ' ']) { "_" } else { "" };
    format!(
        "{start}{}{end}",
        part.replace(['<', '>', ':', '"', '|', '?', '*'], "_")
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_gets_no_drive_device_or_hidden_parent() {
        assert_eq!(
            ["C:", "NUL.png", ".. ", "hero.png"].map(super::for_windows),
            ["C_", "_NUL.png", ".. _", "hero.png"]
        );
    }
}
