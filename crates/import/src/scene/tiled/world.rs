//! A world: maps at positions that it lists, or that their names give.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::document::beside;
use super::figure::Drawing;
use super::map::Reading;
use crate::scene::xml::Node;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};

const MOST_MAPS: usize = 1 << 16;
const MOST_PATTERNS: usize = 256;

type Member = (PathBuf, [i64; 2]);

pub(super) fn read(root: &Node, file: &Path, reading: &mut Reading<'_>) -> Result<Drawing> {
    let mut members = Vec::new();
    for member in root.named("member") {
        let name: String = member.element.required("fileName")?;
        members.push((
            beside(file, &name),
            [member.whole("x")?, member.whole("y")?],
        ));
    }
    if root.named("pattern").count() > MOST_PATTERNS {
        return Err(Error::limit(format!(
            "it has over {MOST_PATTERNS} patterns; join some"
        )));
    }
    for pattern in root.named("pattern") {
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

    let mut world = Drawing::default();
    for (path, position) in members {
        let map = reading.files.document(&path).at(path.display())?;
        let mut map = reading.map(map, &path, Some(position)).at(path.display())?;
        world.area = world.area.joined(map.area);
        world.figures.append(&mut map.figures);
    }
    Ok(world)
}

/// In the order of their names.
fn matching(pattern: &Node, file: &Path) -> Result<Vec<Member>> {
    let expression = Regex::new(pattern.word("regexp"))
        .ok()
        .filter(|expression| expression.captures_len() == 3);
    let expression = expression.ok_or_else(|| {
        Error::unsupported("a pattern's regexp must have two groups, for x and y, and no look-around or back-reference")
    })?;
    let factors = ["multiplierX", "multiplierY"].map(|key| pattern.element.optional::<i32>(key));
    let factors =
        [factors[0].clone()?, factors[1].clone()?].map(|factor| i64::from(factor.unwrap_or(1)));
    let offset = [pattern.whole("offsetX")?, pattern.whole("offsetY")?];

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
        members.push((path, [x.into(), y.into()]));
    }
    members.sort();
    Ok(members)
}
