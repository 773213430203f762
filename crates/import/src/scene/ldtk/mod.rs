//! LDtk's projects, with each level at its place in its world.

mod entities;
mod layers;
mod level;
mod model;

use std::path::Path;

use self::level::{Definitions, Levels};
use self::model::{Layout, Level, Project, World};
use super::area::Area;
use super::choice::Place;
use super::contents::LayerKind;
use super::level::figure::Drawing;
use super::level::{Reading, json};
use vastmap_core::base::error::{At, Error, Result};

const MOST_LEVELS: usize = 1 << 16;

/// `text` is that of `file`.
pub(super) fn read(text: String, file: &Path, reading: &mut Reading<'_>) -> Result<Drawing> {
    let project: Project = json::parse(&text, reading.files.room())?;
    drop(text);
    let mut worlds = project.worlds;
    worlds.push(World {
        identifier: "World".into(),
        world_layout: project.world_layout,
        levels: project.levels,
    });
    worlds.retain(|world| !world.levels.is_empty());
    if worlds.iter().map(|world| world.levels.len()).sum::<usize>() > MOST_LEVELS {
        return Err(Error::limit(format!(
            "it has over {MOST_LEVELS} levels; split it"
        )));
    }
    let mut levels = Levels {
        file,
        definitions: Definitions::new(project.defs),
        shows_background: project.export_level_bg != Some(false),
        figures: Vec::new(),
        reading,
    };
    let has_several = worlds.len() > 1;
    let mut canvas = Area::default();
    for world in worlds {
        let mut place = levels.reading.choice.root();
        if has_several {
            place = levels
                .reading
                .choice
                .visit(&place, &world.identifier, LayerKind::Group, true);
        }
        let areas = below(&canvas, areas_of(&world));
        canvas = areas.iter().cloned().fold(canvas, Area::joined);
        read_world(
            world.levels.into_iter().zip(areas).collect(),
            &place,
            &mut levels,
        )?;
    }
    Ok(Drawing {
        area: canvas,
        origin: [0, 0],
        figures: levels.figures,
    })
}

/// A linear layout gives its levels no places, so they lie side by side from the top left.
fn areas_of(world: &World) -> Vec<Area> {
    let mut next = [0, 0];
    let mut areas = Vec::new();
    for level in &world.levels {
        let size = [level.px_wid.0, level.px_hei.0];
        let corner = match world.world_layout {
            Some(Layout::LinearHorizontal) => [next[0], 0],
            Some(Layout::LinearVertical) => [0, next[1]],
            Some(Layout::Free | Layout::GridVania) | None => [level.world_x.0, level.world_y.0],
        };
        next = [next[0] + size[0], next[1] + size[1]];
        areas.push(Area::new(corner, size));
    }
    areas
}

/// Each world has coordinates of its own, so a later one is moved to below those before it.
fn below(canvas: &Area, areas: Vec<Area>) -> Vec<Area> {
    if canvas.is_empty() {
        return areas;
    }
    let [left, top] = areas
        .iter()
        .cloned()
        .fold(Area::default(), Area::joined)
        .corner();
    areas
        .iter()
        .map(|area| area.moved([canvas.columns.start - left, canvas.rows.end - top]))
        .collect()
}

/// Levels at several depths make a group for each.
fn read_world(
    mut placed: Vec<(Level, Area)>,
    world: &Place,
    levels: &mut Levels<'_, '_>,
) -> Result<()> {
    placed.sort_by_key(|(level, _)| level.world_depth.0);
    let depths =
        [placed.first(), placed.last()].map(|end| end.map_or(0, |(level, _)| level.world_depth.0));
    if depths[0] != depths[1] && world.is_drawn {
        levels.reading.files.warnings.insert(format!(
            "{}: its levels lie at several depths, and the higher cover the lower; take one with --layer 'depth {}'",
            levels.file.display(),
            depths[0]
        ));
    }
    for (level, area) in placed {
        let mut group = world.clone();
        if depths[0] != depths[1] {
            group = levels.reading.choice.visit(
                world,
                &format!("depth {}", level.world_depth.0),
                LayerKind::Group,
                true,
            );
        }
        let name = format!("level '{}'", level.identifier.escape_debug());
        levels.read(level, &area, &group).at(name)?;
    }
    Ok(())
}
