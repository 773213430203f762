//! A grid of picture files as one picture.

use std::path::{Path, PathBuf};

use super::pattern::Parts;
use crate::memory;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::widen_to_rgba;
use vastmap_core::base::parallel;
use vastmap_import::picture::ahead::{self, Fill};
use vastmap_import::picture::{Held, Opening, Picture, from_bands};
use vastmap_import::scene::Request;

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
    threads: usize,
    opening: Opening,
    /// The row of files that is being streamed, and a few rows of each.
    parts: Vec<(Fill<Vec<u8>>, Vec<u8>)>,
    rows_left: u32,
}

pub(super) fn open(name: String, parts: Parts, request: &Request<'_>) -> Result<Picture<'static>> {
    let threads = request.opening.threads;
    let opening = Opening {
        threads: 1,
        ..request.opening
    };
    let mut survey = Survey::of(&parts.rows, opening, request.max_memory)?;
    survey.remark_on(&name, &parts);
    let size = [&survey.widths, &survey.heights]
        .map(|sides| sides.iter().copied().fold(0, u32::saturating_add));
    let held = survey.held(size[0], threads);
    let rows_of_files: Vec<_> = parts.rows.into_iter().zip(survey.heights).collect();
    let mut bands = Bands {
        rows_of_files: rows_of_files.into_iter(),
        widths: survey.widths,
        threads,
        opening,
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
    fn of(rows: &[Vec<PathBuf>], opening: Opening, max_memory: u64) -> Result<Self> {
        let mut survey = Self::default();
        for (row, paths) in rows.iter().enumerate() {
            for (column, path) in paths.iter().enumerate() {
                let mut part = Picture::open_with(path, opening)?;
                memory::check(std::slice::from_ref(&part), 0, max_memory)?;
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

    fn held(&self, width: u32, threads: usize) -> Held {
        let columns = self.widths.len();
        let open_parts = |count: usize| Held {
            bytes: self.most_held.bytes.saturating_mul(count as u64),
            ..self.most_held
        };
        if columns <= STREAMED_COLUMNS {
            return open_parts(columns);
        }
        let band = [width, self.heights.iter().copied().max().unwrap_or(0)];
        let reason =
            "with over 16 columns, a row of files is decoded whole: export fewer or lower files";
        Held::whole(band, 4, reason).and(open_parts(threads.min(columns)))
    }
}

impl Bands {
    fn next(&mut self, stride: usize) -> Result<Vec<u8>> {
        if self.rows_left == 0 {
            self.parts.clear();
            let Some((paths, height)) = self.rows_of_files.next() else {
                return Ok(Vec::new());
            };
            if self.widths.len() > STREAMED_COLUMNS {
                return self.whole_files(&paths, height, stride);
            }
            for (path, &width) in paths.into_iter().zip(&self.widths) {
                let opening = self.opening;
                let open = move || streamed(&path, opening, [width, height]);
                self.parts
                    .push((ahead::start(self.threads > 1, open)?, Vec::new()));
            }
            self.rows_left = height;
        }
        for (fill, rows) in &mut self.parts {
            fill(rows)?;
        }
        let count = self.rows_left.min(STREAMED_ROWS) as usize;
        let mut band = Vec::with_capacity(stride * count);
        for y in 0..count {
            for (_, rows) in &self.parts {
                let part_stride = rows.len() / count;
                band.extend_from_slice(&rows[y * part_stride..][..part_stride]);
            }
        }
        self.rows_left -= count as u32;
        Ok(band)
    }

    fn whole_files(&self, paths: &[PathBuf], height: u32, stride: usize) -> Result<Vec<u8>> {
        let mut band = vec![0; stride * height as usize];
        let mut windows: Vec<Vec<&mut [u8]>> = paths.iter().map(|_| Vec::new()).collect();
        for mut row in band.chunks_mut(stride) {
            for (window, &width) in windows.iter_mut().zip(&self.widths) {
                window.extend(row.split_off_mut(..width as usize * 4));
            }
        }
        let opening = self.opening;
        let parts = paths.iter().zip(&self.widths).zip(windows);
        parallel::try_for_each_on(self.threads, parts, |((path, &width), rows)| {
            let mut part = Picture::open_with(path, opening)?;
            check_size(&part, [width, height])?;
            rows.into_iter()
                .try_for_each(|row| read_rgba(&mut part, row))
        })?;
        Ok(band)
    }
}

/// A part's rows as RGBA, a few at a time.
fn streamed(path: &Path, opening: Opening, size: [u32; 2]) -> Result<Fill<Vec<u8>>> {
    let mut part = Picture::open_with(path, opening)?;
    check_size(&part, size)?;
    let [width, mut rows_left] = size;
    Ok(Box::new(move |rows| {
        let count = rows_left.min(STREAMED_ROWS);
        rows_left -= count;
        rows.resize(count as usize * width as usize * 4, 0);
        if count == 0 {
            return Ok(());
        }
        read_rgba(&mut part, rows)
    }))
}

fn read_rgba(part: &mut Picture<'_>, rows: &mut [u8]) -> Result<()> {
    let count = rows.len() / 4;
    part.read(&mut rows[..count * part.channels])?;
    widen_to_rgba(rows, count, part.channels);
    Ok(())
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
