//! The blobs that a game needs within a part of the map.

use super::Contents;
use super::cells::is_cell;
use super::props::far_pyramid;
use super::table::{Blob, Key, Kind};
use crate::Map;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::Result;
use vastmap_core::grid::{Rect, solid_keys};

/// A stage keeps objects, props and solid ground from somewhat beyond its views.
const MARGIN: f64 = 1024.0;

impl Map {
    /// Those that lie in or near an area, and those that have no place: the index, the pictures and the overviews.
    pub(crate) async fn blobs_in(&self, area: Rect, cancel: &Cancel) -> Result<Vec<Blob>> {
        let Some(contents) = self.contents() else {
            return Ok(Vec::new());
        };
        let area = area.grown(MARGIN);
        let mut blobs = Vec::new();
        let mut walk = contents.table.walk();
        while let Some(leaf) = walk
            .next_leaf(|blob| self.read_blob(blob, cancel))
            .await
            .transpose()
        {
            let leaf = leaf.map_err(|error| self.name_damage(error))?;
            let near = leaf.iter().filter(|entry| {
                contents
                    .area_of(entry.key)
                    .is_none_or(|own| own.touches(&area))
            });
            blobs.extend(near.map(|entry| entry.blob));
        }
        Ok(blobs)
    }
}

impl Contents {
    fn area_of(&self, key: Key) -> Option<Rect> {
        let tile = key.tile();
        match key.kind()? {
            Kind::Objects if is_cell(tile) => {
                Some(self.description.objects.as_ref()?.reach.area_of(tile))
            }
            Kind::Props if is_cell(tile) => {
                Some(self.description.props.as_ref()?.reach.area_of(tile))
            }
            Kind::Far => far_pyramid(self.pyramid)
                .filter(|far| far.contains(tile))
                .map(|far| far.bounds(tile)),
            Kind::Solid => solid_keys::tile_area(tile),
            _ => None,
        }
    }
}
