//! Reading objects and props at once, for tools. A game asks its stage.

use std::sync::{Arc, Mutex, PoisonError};

use super::cells::Reach;
use super::compose::Cache;
use super::pages::{Page, PageKey};
use super::table::Kind;
use super::{Prop, Query};
use crate::Map;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::parallel;
use vastmap_core::base::task::finish;
use vastmap_core::grid::Rect;
use vastmap_core::object::Object;

/// With more cells than this, it is quicker to walk through those that the table lists.
const MOST_CELLS_TO_ASK: usize = 4096;

impl Map {
    /// The objects whose bounds touch an area of the map, or all of them, in the order of their ids. This blocks.
    ///
    /// # Errors
    /// When they cannot be read.
    pub fn objects(&self, area: Option<Rect>) -> Result<Vec<Object>> {
        let keys = self.pages_in(
            Kind::Objects,
            self.object_facts().map(|facts| &facts.reach),
            area,
        )?;
        self.objects_of(keys, |bounds, _| {
            area.is_none_or(|area| area.touches(bounds))
        })
    }

    /// The objects that a query finds, in the order of their ids. This blocks.
    ///
    /// # Errors
    /// When they cannot be read.
    pub fn find(&self, query: &Query) -> Result<Vec<Object>> {
        let Some(facts) = self.object_facts() else {
            return Ok(Vec::new());
        };
        let bucket = self.load_page(PageKey::of_bucket(query, facts.buckets))?;
        self.objects_of(bucket.pages_for(query), |_, object| query.finds(object))
    }

    /// The props that overlap an area of the map, or all of them, from the bottom up. This blocks.
    ///
    /// # Errors
    /// When they cannot be read.
    pub fn props(&self, area: Option<Rect>) -> Result<Vec<Prop>> {
        let keys = self.pages_in(
            Kind::Props,
            self.prop_facts().map(|facts| &facts.reach),
            area,
        )?;
        let mut props = self.gather(keys, |page| {
            let is_within =
                |prop: &Prop| area.is_none_or(|area| area.overlaps(&prop.bounds.into()));
            page.props.into_iter().filter(is_within).collect()
        })?;
        props.sort_unstable_by(Prop::compare);
        Ok(props)
    }

    /// Returns a function that gives the frames of a prop's picture, with their milliseconds.
    #[doc(hidden)]
    pub fn frame_reader(&self) -> impl Fn(&Prop) -> Result<Vec<(Image, u32)>> + use<> {
        let (sheets, cache) = (self.sheets_part(), Cache::default());
        move |prop| {
            let mut frames = Vec::new();
            for frame in &prop.picture.frames {
                let mut image = Image::new(prop.bounds.width, prop.bounds.height);
                for piece in &frame.pieces {
                    let planes = finish(cache.sheet(&sheets, piece, &Cancel::new()))?;
                    let source = Region {
                        x: piece.corner[0],
                        y: piece.corner[1],
                        ..piece.place
                    };
                    image.copy_from(&planes[0], source, [piece.place.x, piece.place.y]);
                }
                frames.push((image, frame.milliseconds));
            }
            Ok(frames)
        }
    }

    fn pages_in(
        &self,
        kind: Kind,
        reach: Option<&Reach>,
        area: Option<Rect>,
    ) -> Result<Vec<PageKey>> {
        let Some((reach, contents)) = reach.zip(self.contents()) else {
            return Ok(Vec::new());
        };
        let [width, height] = self.pyramid().size();
        let cells = reach.cells(
            area.unwrap_or(Region::new(0, 0, width, height).into()),
            [width, height],
        );
        let mut cells: Vec<_> = cells.take(MOST_CELLS_TO_ASK + 1).collect();
        if cells.len() > MOST_CELLS_TO_ASK {
            cells.clear();
            let (mut walk, cancel) = (contents.table.walk(), Cancel::new());
            while let Some(leaf) = finish(walk.next_leaf(|blob| self.read_blob(blob, &cancel)))? {
                let keys = leaf.into_iter().map(|entry| entry.key);
                cells.extend(
                    keys.filter(|key| key.kind() == Some(kind))
                        .map(|key| key.tile()),
                );
            }
        }
        Ok(cells
            .into_iter()
            .map(|tile| PageKey { kind, tile })
            .collect())
    }

    fn objects_of(
        &self,
        keys: Vec<PageKey>,
        is_wanted: impl Fn(&Rect, &Object) -> bool + Sync,
    ) -> Result<Vec<Object>> {
        let mut objects = self.gather(keys, |page| {
            let wanted = page
                .objects
                .into_iter()
                .filter(|(bounds, object)| is_wanted(bounds, object));
            wanted
                .map(|(_, object)| Arc::unwrap_or_clone(object))
                .collect()
        })?;
        objects.sort_unstable_by(Object::compare_ids);
        Ok(objects)
    }

    fn gather<T: Send>(
        &self,
        keys: Vec<PageKey>,
        pick: impl Fn(Page) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let all = Mutex::new(Vec::new());
        parallel::try_for_each(keys.into_iter(), |key| {
            let mut picked = pick(self.load_page(key)?);
            all.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .append(&mut picked);
            Ok(())
        })?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn load_page(&self, key: PageKey) -> Result<Page> {
        let cancel = Cancel::new();
        finish(async {
            match self.read_page(key, &cancel).await {
                Err(error) => Err(self.diagnose(error, &cancel).await),
                page => page,
            }
        })
    }
}
