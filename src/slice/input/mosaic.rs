//! A grid of picture files as one picture.

use std::path::PathBuf;

use super::pattern::Parts;
use crate::base::error::{At, Error, Result};
use crate::base::image::widen_to_rgba;
use crate::picture::{Held, Picture, from_bands};
use crate::slice::memory;

/// With more columns than this, each file is decoded whole and closed, since open files are scarce.
const STREAMED_COLUMNS: usize = 16;
const STREAMED_ROWS: u32 = 16;

/// What the parts' headers say.
#[derive(Default)]
struct Survey {
    widths: Vec<u32>,
    heights: Vec<u32>,
    most_held: Held,
    warnings: Vec<String>,
}

struct Bands {
    rows_of_files: std::vec::IntoIter<(Vec<PathBuf>, u32)>,
    widths: Vec<u32>,
    /// The row of files that is being read, each with its picture while that is open.
    parts: Vec<(PathBuf, Option<Picture<'static>>)>,
    rows_left: u32,
}

pub(super) fn open(name: String, parts: Parts, max_memory: u64) -> Result<Picture<'static>> {
    let mut survey = Survey::of(&parts.rows, max_memory)?;
    survey.remark_on(&name, &parts);
    let size = [&survey.widths, &survey.heights]
        .map(|sides| sides.iter().copied().fold(0, u32::saturating_add));
    let held = survey.held(size[0]);
    let rows_of_files: Vec<_> = parts.rows.into_iter().zip(survey.heights).collect();
    let mut bands = Bands {
        rows_of_files: rows_of_files.into_iter(),
        widths: survey.widths,
        parts: Vec::new(),
        rows_left: 0,
    };
    Ok(Picture {
        name,
        size,
        channels: 4,
        warnings: survey.warnings,
        held,
        rows: from_bands(move || bands.next(size[0] as usize * 4)),
    })
}

impl Survey {
    /// Every header is read first, so that a bad part is named before any work is done.
    fn of(rows: &[Vec<PathBuf>], max_memory: u64) -> Result<Self> {
        let mut survey = Self::default();
        for (row, paths) in rows.iter().enumerate() {
            for (column, path) in paths.iter().enumerate() {
                let mut part = Picture::open(path)?;
                memory::check(&part, 0, max_memory)?;
                survey.widths.extend((row == 0).then_some(part.size[0]));
                survey.heights.extend((column == 0).then_some(part.size[1]));
                check_size(&part, [survey.widths[column], survey.heights[row]])?;
                if part.held.bytes > survey.most_held.bytes {
                    survey.most_held = part.held;
                }
                survey.warnings.append(&mut part.warnings);
            }
        }
        Ok(survey)
    }

    fn remark_on(&mut self, name: &str, parts: &Parts) {
        let axes = [("x", "columns", &self.widths), ("y", "rows", &self.heights)];
        for ((letter, lines, sides), step) in axes.into_iter().zip(parts.steps) {
            // Numbers that are pixels say that nothing lies between. Any other step could be a line that is lost.
            if step > 1 && !sides.iter().any(|side| i64::from(*side) == step) {
                self.warnings.push(format!(
                    "{name}: {letter} goes in steps of {step}, and those {lines} are taken to lie side by side"
                ));
            }
        }
        for path in &parts.left_out {
            self.warnings.push(format!(
                "{}: left out, since the pattern has another extension",
                path.display()
            ));
        }
    }

    fn held(&self, width: u32) -> Held {
        let columns = self.widths.len();
        if columns <= STREAMED_COLUMNS {
            return Held {
                bytes: self.most_held.bytes.saturating_mul(columns as u64),
                ..self.most_held
            };
        }
        let band = [width, self.heights.iter().copied().max().unwrap_or(0)];
        let reason =
            "with over 16 columns, a row of files is decoded whole: export fewer or lower files";
        Held::whole(band, 4, reason).and(self.most_held)
    }
}

impl Bands {
    fn next(&mut self, stride: usize) -> Result<Vec<u8>> {
        if self.rows_left == 0 {
            let Some((paths, height)) = self.rows_of_files.next() else {
                return Ok(Vec::new());
            };
            self.parts = paths.into_iter().map(|path| (path, None)).collect();
            self.rows_left = height;
        }
        let is_streamed = self.widths.len() <= STREAMED_COLUMNS;
        let rows = if is_streamed {
            self.rows_left.min(STREAMED_ROWS)
        } else {
            self.rows_left
        };
        let mut band = vec![0; stride * rows as usize];
        let mut left = 0;
        for ((path, open), &width) in self.parts.iter_mut().zip(&self.widths) {
            let mut part = match open.take() {
                Some(part) => part,
                None => {
                    let part = Picture::open(path)?;
                    check_size(&part, [width, self.rows_left])?;
                    part
                }
            };
            let width = width as usize;
            let channels = part.channels;
            for row in band.chunks_mut(stride) {
                let pixels = &mut row[left..][..width * 4];
                part.read(&mut pixels[..width * channels])?;
                widen_to_rgba(pixels, width, channels);
            }
            left += width * 4;
            *open = (rows < self.rows_left).then_some(part);
        }
        self.rows_left -= rows;
        Ok(band)
    }
}

fn check_size(part: &Picture<'_>, [w, h]: [u32; 2]) -> Result<()> {
    let [width, height] = part.size;
    if [width, height] == [w, h] {
        return Ok(());
    }
    let message = format!(
        "the part is {width}×{height}, but its column and row are {w}×{h}; export it again"
    );
    Err(Error::corrupt(message)).at(&part.name)
}
