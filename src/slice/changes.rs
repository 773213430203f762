//! Says how a slice's options differ from those of the map that it replaces. Forgetting one is easy, and a lost gutter
//! shows only as seams in the game.

use std::fmt::Display;

use crate::base::names::Filter;
use crate::codec::TileFormat;
use crate::grid::Pyramid;
use crate::map::{Layout, Levels, Map};

pub(super) struct Options {
    pub(super) pyramid: Pyramid,
    pub(super) layout: Layout,
    pub(super) format: TileFormat,
    pub(super) filter: Filter,
    pub(super) is_data: bool,
}

pub(super) fn describe(old: &Map, new: &Options) -> Option<String> {
    let before = old.pyramid();
    let has_levels =
        old.layout() == Some(new.layout) && new.layout.traits().levels == Levels::Chosen;
    let changes = [
        change("layout", old.layout(), new.layout),
        change(
            "tile size",
            Some(before.tile_size()),
            new.pyramid.tile_size(),
        ),
        change("gutter", Some(before.gutter()), new.pyramid.gutter()),
        change("format", old.format(), new.format),
        change("filter", old.filter(), new.filter),
        change("data", Some(old.is_data()), new.is_data),
        change(
            "levels",
            has_levels.then(|| levels(before)),
            levels(new.pyramid),
        ),
    ];
    let changes: Vec<String> = changes.into_iter().flatten().collect();
    (!changes.is_empty()).then(|| {
        format!(
            "the map there was sliced with other options: {}",
            changes.join(", ")
        )
    })
}

fn change<T: PartialEq + Display>(option: &str, old: Option<T>, new: T) -> Option<String> {
    old.filter(|old| *old != new)
        .map(|old| format!("{option} {old} (now {new})"))
}

fn levels(pyramid: Pyramid) -> String {
    pyramid
        .top()
        .map_or_else(|| pyramid.levels().to_string(), |_| "all".into())
}
