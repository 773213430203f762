//! What a level has besides its ground: channels, objects, props and solid ground. docs/formats.md specifies how they are stored.
//!
//! - A channel travels in its tile's own file, so it costs no request and cannot be a frame apart.
//! - All else is a *blob*, found by its key in one [table](table). Objects and props lie in pages by the [cells](cells) of a grid, the
//!   props' pictures on [sheets](props), and the props from far away in tiles of their own.
//! - Each of those is loaded as a [`Map`] of its own, a *part* of the level's, so that the streamer's queue, retries and budget serve it.

pub mod cells;
pub mod channels;
mod compose;
mod description;
pub mod objects;
mod pages;
pub mod props;
mod query;
mod region;
#[cfg(feature = "solid")]
pub mod solid;
pub mod table;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub use self::compose::lay_piece;
pub use self::description::{Description, ObjectFacts, PropFacts};
pub use self::objects::Query;
pub use self::pages::{MOST_PICTURE_BYTES, Page, PageKey, pack};
pub use self::props::{Prop, PropId};
use self::table::{Key, Kind, Table};
use super::pages::Pages;
use super::{Map, State, TileData, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::chunk::LEVELS;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::task::finish;
use vastmap_core::codec::TextureFormat;
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::grid::{Pyramid, TileId};

/// What all the parts of one open map share.
pub(crate) struct Contents {
    description: Description,
    table: Table,
    /// That of the ground.
    pyramid: Pyramid,
    /// The objects' pictures that were last read.
    pictures: Pages<Arc<Image>>,
}

/// Which pictures or records a [`Map`] gives of what is stored.
#[derive(Clone, Default)]
pub(crate) enum Part {
    #[default]
    Ground,
    Channel(usize),
    /// The ground with the props on it.
    WithProps(Arc<compose::Cache>),
    /// The props alone, from [`props::FAR_LEVEL`] up, without those that the game has removed.
    Far(Removed),
    Sheets,
    Pages,
}

/// The props that a game has taken away, with their places.
#[derive(Clone, Default)]
pub struct Removed(Arc<Mutex<FxHashMap<PropId, Region>>>);

impl Removed {
    pub fn lock(&self) -> std::sync::MutexGuard<'_, FxHashMap<PropId, Region>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    pub(crate) fn new(description: Description, pyramid: Pyramid) -> Result<Self> {
        description.check()?;
        Ok(Self {
            table: Table::new(&description)?,
            description,
            pyramid,
            pictures: Pages::default(),
        })
    }

    pub(crate) fn description(&self) -> &Description {
        &self.description
    }
}

impl Map {
    /// The names of its channels, in the order that quads have their textures.
    pub fn channels(&self) -> &[String] {
        match self.0.part {
            Part::Channel(_) | Part::WithProps(_) => &[],
            _ => self.picture_facts().map_or(&[], |facts| &facts.channels),
        }
    }

    /// One channel as a map of data, to sample, read or show.
    pub fn channel(&self, name: &str) -> Option<Self> {
        let index = self
            .0
            .facts
            .as_ref()?
            .channels
            .iter()
            .position(|own| own == name)?;
        let mut state = self.state_for(Part::Channel(index), self.pyramid());
        if let Some(facts) = &mut state.facts {
            facts.is_data = true;
        }
        Some(Self(Arc::new(state)))
    }

    /// The picture as its editor shows it, for reading or for a renderer that sorts nothing: the ground with the props on it.
    #[must_use]
    pub fn with_props(&self) -> Self {
        if self.prop_count() == 0 {
            return self.clone();
        }
        let mut state = self.state_for(Part::WithProps(Arc::default()), self.pyramid());
        if let Some(facts) = &mut state.facts {
            facts.opaque = self.is_opaque();
        }
        Self(Arc::new(state))
    }

    /// How many objects it has.
    pub fn object_count(&self) -> u64 {
        self.object_facts().map_or(0, |facts| facts.count)
    }

    /// How many props it has.
    pub fn prop_count(&self) -> u64 {
        self.prop_facts().map_or(0, |facts| facts.count)
    }

    /// Whether it was sliced with solid ground.
    pub fn has_solid(&self) -> bool {
        self.own_description()
            .is_some_and(|description| description.solid)
    }

    #[doc(hidden)]
    pub fn object_facts(&self) -> Option<&ObjectFacts> {
        self.own_description()?.objects.as_ref()
    }

    #[doc(hidden)]
    pub fn prop_facts(&self) -> Option<&PropFacts> {
        self.own_description()?.props.as_ref()
    }

    /// Its tiles are [`Page`]s, by their [keys](PageKey).
    #[doc(hidden)]
    pub fn pages_part(&self) -> Self {
        Self(Arc::new(
            self.state_for(Part::Pages, props::sheet_pyramid()),
        ))
    }

    /// Its tiles are the sheets of the props' pictures.
    #[doc(hidden)]
    pub fn sheets_part(&self) -> Self {
        Self(Arc::new(
            self.state_for(Part::Sheets, props::sheet_pyramid()),
        ))
    }

    /// `None` if the map is too small to have such levels.
    #[doc(hidden)]
    pub fn far_part(&self, removed: &Removed) -> Option<Self> {
        let pyramid = props::far_pyramid(self.pyramid())?;
        Some(Self(Arc::new(
            self.state_for(Part::Far(removed.clone()), pyramid),
        )))
    }

    /// The finest level that it has pictures at.
    #[doc(hidden)]
    pub fn first_level(&self) -> u8 {
        match self.0.part {
            Part::Far(_) => props::FAR_LEVEL,
            _ => 0,
        }
    }

    fn own_description(&self) -> Option<&Description> {
        let contents = self
            .contents()
            .filter(|_| matches!(self.0.part, Part::Ground));
        contents.map(Contents::description)
    }

    fn contents(&self) -> Option<&Contents> {
        self.0.facts.as_ref()?.contents.as_deref()
    }

    fn state_for(&self, part: Part, pyramid: Pyramid) -> State {
        let mut state = State {
            part,
            pyramid,
            top: None,
            top_channels: Arc::default(),
            changes: Arc::default(),
            texture_format: TextureFormat::Rgba,
            ..State::clone(&self.0)
        };
        if let Some(facts) = &mut state.facts {
            facts.opaque = false;
        }
        state
    }

    /// The part of a load that waits, for any part.
    pub(crate) async fn fetch_part(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        match &self.0.part {
            Part::Ground | Part::Channel(_) => self.fetch_stored(tile, cancel).await,
            Part::WithProps(cache) => LEVELS.wait_for(|| self.compose(tile, cache, cancel)).await,
            Part::Far(removed) => {
                LEVELS
                    .wait_for(|| self.fetch_far(tile, removed, cancel))
                    .await
            }
            Part::Sheets => {
                let sheet =
                    LEVELS.wait_for(|| self.needed_blob(Key::new(Kind::Sheet, tile), cancel));
                sheet.await.map(TileData::Encoded)
            }
            Part::Pages => {
                let page = LEVELS.wait_for(|| self.read_page(PageKey::of_tile(tile), cancel));
                page.await.map(|page| TileData::Page(page.into()))
            }
        }
    }

    /// `None` if there is none of that key.
    async fn blob(&self, key: Key, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        let Some(contents) = self.contents() else {
            return Ok(None);
        };
        let found = contents
            .table
            .find(key, |blob| self.read_blob(blob, cancel))
            .await;
        match found.map_err(|error| self.name_damage(error))? {
            Some(blob) => self.read_blob(blob, cancel).await.map(Some),
            None => Ok(None),
        }
    }

    async fn needed_blob(&self, key: Key, cancel: &Cancel) -> Result<Vec<u8>> {
        let bytes = self.blob(key, cancel).await?;
        bytes.ok_or_else(|| self.name_damage(damaged("a picture that it refers to is not listed")))
    }

    pub(crate) async fn read_blob(&self, blob: table::Blob, cancel: &Cancel) -> Result<Vec<u8>> {
        match &self.0.tiles {
            Tiles::Folder(folder) => folder.blob(blob, cancel).await,
            Tiles::Archive(archive) => {
                let start = self
                    .contents()
                    .map_or(0, |contents| contents.description.at);
                archive.blob(start, blob, cancel).await
            }
            Tiles::Custom(_) => Err(Error::usage("a map from a TileSource has no parts")),
        }
    }

    /// Names the map in an error that does not name a file of it.
    fn name_damage(&self, error: Error) -> Error {
        let place = self.0.tiles.place().unwrap_or_default();
        if error.to_string().starts_with(&place) {
            error
        } else {
            error.at(place)
        }
    }

    /// Reads and decodes every blob. `report` takes each outcome, and says whether to go on.
    pub(crate) fn check_blobs(
        &self,
        report: impl Fn(TileId, Result<()>) -> Result<bool> + Sync,
    ) -> Result<()> {
        let Some(contents) = self.contents() else {
            return Ok(());
        };
        let cancel = Cancel::new();
        let mut walk = contents.table.walk();
        let mut goes_on = true;
        while goes_on
            && let Some(leaf) =
                finish(walk.next_leaf(|blob| self.read_blob(blob, &cancel))).transpose()
        {
            let entries = match leaf {
                Ok(entries) => entries,
                Err(error) => {
                    goes_on = report(TileId::new(0, 0, 0), Err(self.name_damage(error)))?;
                    continue;
                }
            };
            let outcomes = Mutex::new(Vec::new());
            vastmap_core::base::parallel::try_for_each(entries.iter(), |entry| {
                let outcome = finish(self.check_blob(entry.key, &cancel));
                outcomes
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push((entry.key.tile(), outcome));
                Ok(())
            })?;
            for (tile, outcome) in outcomes
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
            {
                goes_on &= report(tile, outcome)?;
            }
        }
        Ok(())
    }

    async fn check_blob(&self, key: Key, cancel: &Cancel) -> Result<()> {
        let tile = key.tile();
        let part = match key.kind() {
            Some(Kind::Sheet) => self.sheets_part(),
            Some(Kind::Far) => self
                .far_part(&Removed::default())
                .ok_or_else(|| damaged("it lists levels that it cannot have"))?,
            Some(Kind::Picture) => return self.object_picture(key, cancel).await.map(drop),
            Some(kind) => {
                return self
                    .read_page(PageKey { kind, tile }, cancel)
                    .await
                    .map(drop);
            }
            None => return Ok(()),
        };
        if !part.pyramid().contains(tile) {
            return Err(damaged("it lists a tile that it cannot have")).at(self
                .0
                .tiles
                .place()
                .unwrap_or_default());
        }
        let data = part.fetch(tile, cancel).await?;
        part.decode_planes(tile, data, Fidelity::Exact)
            .await
            .map(drop)
    }
}

fn damaged(cause: &str) -> Error {
    Error::corrupt(format!(
        "its objects, props or solid ground are damaged ({cause}); slice the map again"
    ))
}
