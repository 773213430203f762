//! A grid of picture files as one picture.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Held, Input, from_bands, picture};
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::image::widen_to_rgba;

/// With more columns than this, each file is decoded whole and closed, since open files are scarce.
const STREAMED_COLUMNS: usize = 16;
/// Each placeholder, its axis, and the sign that makes it count down.
const PLACEHOLDERS: [(&str, usize, i64); 3] = [("{x}", 0, 1), ("{y}", 1, 1), ("{-y}", 1, -1)];

type Place = [Option<i64>; 2];

pub(super) fn is_pattern(path: &Path) -> bool {
    PLACEHOLDERS
        .iter()
        .any(|(placeholder, ..)| path.to_string_lossy().contains(placeholder))
}

pub(super) fn open(pattern: &Path, max_memory: u64) -> Result<Input<'static>> {
    let name = pattern.display().to_string();
    let files = grid_of_files(pattern).at(&name)?;
    let streamed = files[0].len() <= STREAMED_COLUMNS;
    let (mut widths, mut heights, mut most_held) = (Vec::new(), Vec::new(), Held::default());
    let mut warnings = Vec::new();
    // Every header is read first, so that a bad part is named before any work is done.
    for (row, paths) in files.iter().enumerate() {
        for (column, path) in paths.iter().enumerate() {
            let part = open_part(path)?;
            part.check_memory(0, max_memory)?;
            widths.extend((row == 0).then_some(part.size[0]));
            heights.extend((column == 0).then_some(part.size[1]));
            check_size(&part, [widths[column], heights[row]])?;
            most_held = if part.held.bytes > most_held.bytes {
                part.held
            } else {
                most_held
            };
            warnings.extend(part.warnings.take());
        }
    }
    let size = [&widths, &heights].map(|sides| {
        sides
            .iter()
            .fold(0, |sum: u32, side| sum.saturating_add(*side))
    });
    let held = if streamed {
        Held {
            bytes: most_held.bytes.saturating_mul(widths.len() as u64),
            ..most_held
        }
    } else {
        let band = [size[0], heights.iter().copied().max().unwrap_or(0)];
        Held::whole(
            band,
            4,
            "with over 16 columns, a row of files is decoded whole: export fewer or lower files",
        )
        .and(most_held)
    };

    let mut rows_of_files = files.into_iter().zip(heights);
    let (mut parts, mut rows_left, mut strip) = (Vec::new(), 0, Vec::new());
    let rows = from_bands(move || {
        if rows_left == 0 {
            let Some((paths, height)) = rows_of_files.next() else {
                return Ok(Vec::new());
            };
            (parts, rows_left) = (paths.into_iter().map(|path| (path, None)).collect(), height);
        }
        let rows = if streamed {
            rows_left.min(16)
        } else {
            rows_left
        };
        let (mut band, mut left) = (vec![0; size[0] as usize * rows as usize * 4], 0);
        for ((path, open), &width) in parts.iter_mut().zip(&widths) {
            let mut part = match open.take() {
                Some(part) => part,
                None => open_part(path)
                    .and_then(|part| check_size(&part, [width, rows_left]).map(|()| part))?,
            };
            let width = width as usize;
            strip.resize(width * 4, 0);
            for row in band.chunks_mut(size[0] as usize * 4) {
                let channels = part.channels;
                part.read(&mut strip[..width * channels])?;
                widen_to_rgba(&mut strip, width, channels);
                row[left..][..width * 4].copy_from_slice(&strip);
            }
            left += width * 4;
            *open = (rows < rows_left).then_some(part);
        }
        rows_left -= rows;
        Ok(band)
    });
    Ok(Input {
        name,
        size,
        channels: 4,
        warnings: Rc::new(warnings.into()),
        held,
        rows,
    })
}

fn open_part(path: &Path) -> Result<Input<'static>> {
    picture::open(path)?.ok_or_else(|| {
        Error::unsupported("a mosaic is made of pictures, and this is a map").at(path.display())
    })
}

fn check_size(part: &Input<'_>, [w, h]: [u32; 2]) -> Result<()> {
    let [width, height] = part.size;
    let message = || {
        format!("the part is {width}×{height}, but its column and row are {w}×{h}; export it again")
    };
    if [width, height] == [w, h] {
        Ok(())
    } else {
        Err(Error::corrupt(message()).at(&part.name))
    }
}

/// The files that match, as full rows from the top down.
fn grid_of_files(pattern: &Path) -> Result<Vec<Vec<PathBuf>>> {
    let mut found = vec![(PathBuf::new(), [None; 2])];
    for component in pattern {
        if !is_pattern(component.as_ref()) {
            found.iter_mut().for_each(|(path, _)| path.push(component));
            continue;
        }
        let component = component.to_string_lossy();
        let matching = |(folder, place): (PathBuf, Place)| {
            let names = fs::read_dir(folder.join("."))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            let component = &component;
            names.filter_map(move |name| {
                Some((
                    folder.join(&name),
                    matches(component, name.to_str()?, place)?,
                ))
            })
        };
        found = found.into_iter().flat_map(matching).collect();
    }

    let mut files = BTreeMap::new();
    for (path, [x, y]) in found.into_iter().filter(|(path, _)| path.exists()) {
        if let Some(other) = files.insert((y.unwrap_or(0), x.unwrap_or(0)), path.clone()) {
            return Err(Error::corrupt(format!(
                "{} and {} are the same part; remove one",
                other.display(),
                path.display()
            )));
        }
    }
    let span = |axis: fn(&(i64, i64)) -> i64| {
        Some(files.keys().map(axis).min()?..=files.keys().map(axis).max()?)
    };
    let (Some(rows), Some(columns)) = (span(|place| place.0), span(|place| place.1)) else {
        return Err(Error::new(
            ErrorKind::NotFound,
            "no file matches this pattern; check the path",
        ));
    };
    let name = |(y, x): (i64, i64), digits: usize| {
        PLACEHOLDERS.iter().fold(
            pattern.display().to_string(),
            |name, &(placeholder, axis, sign)| {
                name.replace(placeholder, &format!("{:0digits$}", [x, y][axis] * sign))
            },
        )
    };
    let missing = |place| {
        // It is named with as many leading zeros as the others have.
        let fits = |&digits: &usize| {
            files
                .iter()
                .all(|(&place, path)| Path::new(&name(place, digits)) == path)
        };
        let name = name(place, (1..10).find(fits).unwrap_or(1));
        Error::new(
            ErrorKind::NotFound,
            format!("the part {name} is missing; export it"),
        )
    };
    let part = |y: i64, x: i64| files.get(&(y, x)).cloned().ok_or_else(|| missing((y, x)));
    rows.map(|y| columns.clone().map(|x| part(y, x)).collect())
        .collect()
}

/// Matches one file name, and adds the numbers in it to `place`.
fn matches(mut pattern: &str, mut name: &str, mut place: Place) -> Option<Place> {
    while let Some(first) = pattern.chars().next() {
        let Some(&(placeholder, axis, sign)) = PLACEHOLDERS
            .iter()
            .find(|(placeholder, ..)| pattern.starts_with(placeholder))
        else {
            (pattern, name) = (&pattern[first.len_utf8()..], name.strip_prefix(first)?);
            continue;
        };
        let minus = usize::from(name.starts_with('-'));
        let (digits, rest) =
            name.split_at(minus + name[minus..].bytes().take_while(u8::is_ascii_digit).count());
        let number = i64::from(digits.parse::<i32>().ok()?) * sign;
        if *place[axis].get_or_insert(number) != number {
            return None;
        }
        (pattern, name) = (&pattern[placeholder.len()..], rest);
    }
    name.is_empty().then_some(place)
}
