//! A level's objects and props.

use std::ops::Deref;
use std::sync::Arc;

use bevy::prelude::*;
use vastmap::{MapId, Object, Prop, PropId, Query, TextureFormat};

use crate::stage::{Stage, area, vector};
use crate::{MapStream, textures};

/// An entity or a shape of a level. It gives the fields of its [`Object`], whose places are the map's pixels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapObject {
    /// The upright rectangle around it, in the world.
    pub bounds: Rect,
    object: Arc<Object>,
}

/// An object has come within [the margin](crate::VastMap::object_margin) of a camera's view: spawn it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectEntered {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
    /// It does not come again until it has left.
    pub object: MapObject,
}

/// An object that had entered is far from every camera now, or a patch has changed or removed it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectLeft {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
    /// As it was when it entered.
    pub object: MapObject,
}

/// The answer to [`MapStream::find`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectsFound {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
    /// What was asked for.
    pub query: Query,
    /// In the order of their ids, or why they cannot be read.
    pub objects: vastmap::Result<Vec<MapObject>>,
}

impl MapObject {
    pub(crate) fn new(object: Arc<Object>, stage: &Stage, map: MapId) -> Self {
        let corners = object
            .bounds()
            .corners()
            .map(|corner| vector(stage.to_world(map, corner).unwrap_or(corner)));
        Self {
            bounds: corners
                .into_iter()
                .fold(Rect::EMPTY, |bounds, corner| bounds.union_point(corner)),
            object,
        }
    }

    /// The picture that the editor shows for it, for a sprite.
    pub fn image(&self) -> Option<Image> {
        let picture = &self.object.tile.as_ref()?.image;
        Some(textures::image(
            picture.pixels().to_vec(),
            picture.size(),
            TextureFormat::Rgba,
        ))
    }
}

impl Deref for MapObject {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.object
    }
}

impl MapStream {
    /// The z that puts an actor behind or before each prop, by where its feet are in the world. It is within 1 above the map's.
    pub fn z_at(&self, feet: Vec2) -> f32 {
        self.depths
            .of_upright(self.to_map(feet).map_or(0.0, |pixel| pixel.y.into()))
    }

    /// The objects that have [entered](ObjectEntered) and not left, in no order.
    pub fn objects(&self) -> Vec<MapObject> {
        let (stage, id) = (self.staged.stage.read(), self.staged.id);
        stage
            .objects(id)
            .map(|object| MapObject::new(object.clone(), &stage, id))
            .collect()
    }

    /// Looks for objects anywhere on the map. [`ObjectsFound`] brings them.
    pub fn find(&mut self, query: Query) {
        let search = self
            .staged
            .stage
            .write()
            .find(self.staged.id, query.clone());
        self.searches.push((search, query));
    }

    /// The props around the cameras that have something visible in a part of the world, the topmost first.
    pub fn props_in(&self, part: Rect) -> Vec<Prop> {
        self.staged
            .stage
            .read()
            .props_in(self.staged.id, area(part))
    }

    /// Fades the props that hide an actor, which takes this part of the world. Call it on each frame; they come back by themselves.
    pub fn fade_props(&mut self, actor: Rect, alpha: f32) {
        self.staged
            .stage
            .write()
            .fade_props(self.staged.id, area(actor), alpha);
    }

    /// Takes a prop away for good.
    pub fn remove_prop(&mut self, prop: PropId) {
        self.staged.stage.write().remove_prop(self.staged.id, prop);
    }

    /// Which props were removed.
    pub fn save_props(&self) -> Vec<u8> {
        self.staged.stage.read().save_props(self.staged.id)
    }

    /// Makes just the props of a save be removed, on any version of the map. A refusal comes as [`MapFailed`](crate::MapFailed).
    pub fn restore_props(&mut self, save: &[u8]) {
        self.staged
            .stage
            .write()
            .restore_props(self.staged.id, save);
    }
}
