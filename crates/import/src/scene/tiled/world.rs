//! A world: maps at positions that it lists, or that their names give.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

use super::library::{Library, parse};
use super::map::{self, Membership};
use super::model::{Document, Pattern, World};
use super::not_a;
use crate::scene::level::Reading;
use crate::scene::level::figure::Drawing;
use crate::scene::level::files::beside;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};

const MOST_MAPS: usize = 1 << 16;
const MOST_PATTERNS: usize = 256;

pub(super) fn read(
    world: &World,
    file: &Path,
    library: &mut Library,
    reading: &mut Reading<'_>,
) -> Result<Drawing> {
    let listed = world.maps.iter().map(|map| Membership {
        name: map.file_name.clone(),
        position: [map.x.0, map.y.0],
    });
    let mut members: Vec<_> = listed.collect();
    if world.patterns.len() > MOST_PATTERNS {
        return Err(Error::limit(format!(
            "it has over {MOST_PATTERNS} patterns; join some"
        )));
    }
    for pattern in &world.patterns {
        reading.files.sources.add_folder(&file.with_file_name(""));
        members.append(&mut matching(pattern, file)?);
    }
    if members.is_empty() {
        let message = "this world has no map; add one in Tiled, or check that its patterns match the files beside it";
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    if members.len() > MOST_MAPS {
        return Err(Error::limit(format!(
            "it has over {MOST_MAPS} maps; split it"
        )));
    }

    let mut drawing = Drawing::default();
    let last = members.len() - 1;
    for (number, member) in members.into_iter().enumerate() {
        let path = beside(file, &member.name);
        let text = reading.files.text(&path).at(path.display());
        let is_last_hope = number == last && drawing.area.is_empty();
        let text = if is_last_hope {
            Some(text?)
        } else {
            reading
                .files
                .unless_missing(text, "a map of the world is left out")?
        };
        let Some(text) = text else { continue };
        let (Document::Map(map), _) = parse(text, &reading.files).at(path.display())? else {
            return Err(not_a("map")).at(path.display());
        };
        let mut map = map::read(*map, &path, Some(member), library, reading).at(path.display())?;
        drawing.area = drawing.area.joined(map.area);
        drawing.figures.append(&mut map.figures);
    }
    Ok(drawing)
}

/// In the order of their names.
fn matching(pattern: &Pattern, file: &Path) -> Result<Vec<Membership>> {
    let expression = Regex::new(&pattern.regexp)
        .ok()
        .filter(|expression| expression.captures_len() == 3);
    let expression = expression.ok_or_else(|| {
        Error::unsupported("a pattern's regexp must have two groups, for x and y, and no look-around or back-reference")
    })?;
    let factors = [pattern.multiplier_x, pattern.multiplier_y]
        .map(|factor| factor.map_or(1, |factor| factor.0));
    let offset = [pattern.offset_x.0, pattern.offset_y.0];

    let mut members = Vec::new();
    for entry in fs::read_dir(file.with_file_name("."))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let path = beside(file, &name);
        let Some(found) = expression
            .captures(&name)
            .filter(|_| !name.starts_with('.') && path.is_file())
        else {
            continue;
        };
        let number = |axis: usize| found.get(axis + 1)?.as_str().parse::<i32>().ok();
        let place = |axis: usize| {
            i32::try_from(i64::from(number(axis)?) * factors[axis] + offset[axis]).ok()
        };
        let (Some(x), Some(y)) = (place(0), place(1)) else {
            let message =
                "the pattern gives it no usable position; make its two groups match whole numbers";
            return Err(Error::corrupt(message)).at(path.display());
        };
        members.push(Membership {
            position: [x.into(), y.into()],
            name,
        });
    }
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(members)
}
