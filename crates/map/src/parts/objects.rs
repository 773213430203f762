//! A page of objects, and the index that finds them by id, name and class.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::table::Key;
use crate::Map;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;
use vastmap_core::codec::Expect;
use vastmap_core::codec::apart::{self, Fidelity};
use vastmap_core::object::{Object, ObjectTile, Properties, Shape};

/// Which objects to look for, anywhere on a map.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Query {
    /// The one with this id.
    Id(String),
    /// Those with this name.
    Name(String),
    /// Those of this class.
    Class(String),
}

#[derive(Serialize, Deserialize)]
pub struct StoredObject {
    pub id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub class: String,
    pub layer: String,
    pub shape: Shape,
    pub points: Vec<[f64; 2]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Properties,
    /// A tileset, a number in it, and the key of the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<(String, u32, u64)>,
}

/// A query's hash, and a cell with an object that it finds: its grid, its column and its row.
pub type IndexEntry = (u32, u8, u32, u32);

impl Query {
    /// Those that find an object.
    #[doc(hidden)]
    pub fn all_for(object: &Object) -> impl Iterator<Item = Self> {
        let all = [
            Self::Id(object.id.clone()),
            Self::Name(object.name.clone()),
            Self::Class(object.class.clone()),
        ];
        all.into_iter().filter(|query| !query.text().is_empty())
    }

    /// Its page of the index is this modulo their number.
    #[doc(hidden)]
    pub fn hash(&self) -> u32 {
        let seed = match self {
            Self::Id(_) => 0,
            Self::Name(_) => 1,
            Self::Class(_) => 2,
        };
        xxh3_64_with_seed(self.text().as_bytes(), seed) as u32
    }

    #[doc(hidden)]
    pub fn finds(&self, object: &Object) -> bool {
        match self {
            Self::Id(id) => object.id == *id,
            Self::Name(name) => object.name == *name,
            Self::Class(class) => object.class == *class,
        }
    }

    fn text(&self) -> &str {
        let (Self::Id(text) | Self::Name(text) | Self::Class(text)) = self;
        text
    }
}

impl StoredObject {
    /// `picture` is the key of its tile's.
    pub fn new(object: Object, picture: Option<u64>) -> Self {
        Self {
            id: object.id,
            name: object.name,
            class: object.class,
            layer: object.layer,
            shape: object.shape,
            points: object.points,
            hidden: !object.is_visible,
            properties: object.properties,
            tile: object
                .tile
                .zip(picture)
                .map(|(tile, picture)| (tile.tileset, tile.id, picture)),
        }
    }

    pub(super) fn into_object(self, image: Option<Arc<Image>>) -> Object {
        let mut object = Object::new(self.id, self.layer, self.shape, self.points);
        object.name = self.name;
        object.class = self.class;
        object.is_visible = !self.hidden;
        object.properties = self.properties;
        object.tile = self
            .tile
            .zip(image)
            .map(|((tileset, id, _), image)| ObjectTile::new(tileset, id, image));
        object
    }
}

impl Map {
    pub(super) async fn object_picture(&self, key: Key, cancel: &Cancel) -> Result<Arc<Image>> {
        /// A larger one is not kept for the next page.
        const LARGEST_KEPT: usize = 64 << 10;
        let read = async {
            let bytes = self.needed_blob(key, cancel).await?;
            let image = apart::decode(
                &bytes,
                Expect::AtMost(ObjectTile::MAX_SIDE),
                Fidelity::Exact,
                Vec::new,
            )
            .await;
            Ok(vec![Arc::new(
                image.map_err(|error| self.name_damage(error))?,
            )])
        };
        let Some(contents) = self.contents() else {
            return Ok(read.await?.remove(0));
        };
        let image = contents.pictures.get_or_read(key.hash(), read).await?[0].clone();
        if image.pixels().len() > LARGEST_KEPT {
            contents.pictures.forget(key.hash());
        }
        Ok(image)
    }
}
