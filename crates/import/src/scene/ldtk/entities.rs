//! A layer's entities as objects, and their tiles as props.

use serde_json::Value as Json;

use super::level::Levels;
use super::model::{Entity, EntityTile, Layer};
use crate::scene::choice::Place;
use crate::scene::level::affine::Affine;
use crate::scene::level::files::beside;
use crate::scene::level::json::Tint;
use crate::scene::level::look::{Laid, Look};
use crate::scene::level::object::{Object, ObjectTile, Shape, Value, corners, value_of_json};
use crate::scene::level::paint::Paint;
use crate::scene::level::sheet::{self, Piece, Source};
use crate::scene::level::stamp::Stamp;
use vastmap_core::base::error::Result;

impl Levels<'_, '_> {
    /// `corner` is where the layer's (0, 0) lies.
    pub(super) fn entities(
        &mut self,
        mut layer: Layer,
        level: &str,
        corner: [i64; 2],
        place: &Place,
    ) -> Result<()> {
        let entities = std::mem::take(&mut layer.entity_instances);
        let wants_objects = self.reading.meet_objects(place, entities.len());
        for mut entity in entities
            .into_iter()
            .filter(|_| wants_objects || place.gives_props)
        {
            let tile = entity
                .tile
                .take()
                .filter(|_| place.gives_objects || place.gives_props);
            let tile = tile.map(|tile| self.piece_of(&tile)).transpose()?.flatten();
            let pivot = entity.pivot.map(|share| share.0);
            let mut object = object_of(entity, &layer, level, corner, &place.path);
            if let Some((piece, tileset, id)) = tile {
                if place.gives_props {
                    let mode = self
                        .definitions
                        .render_modes
                        .get(&object.class)
                        .map_or("", String::as_str);
                    let stamp = fitted(piece.clone(), &object, pivot, mode);
                    let look = Look::new(
                        vec![(stamp, 0)],
                        object.property("foot").and_then(Value::as_number),
                    );
                    let tile = Laid {
                        look,
                        at: [0, 0],
                        paint: Paint::PLAIN.faded(layer.opacity.0),
                    };
                    self.reading.props.add_object(
                        place,
                        object.id.clone(),
                        tile,
                        &mut self.reading.files,
                    )?;
                }
                let look = Look::new(vec![(Stamp::new(piece, Affine::NONE), 0)], None);
                let image = self
                    .reading
                    .props
                    .picture_of(&look, &mut self.reading.files)?;
                object.tile = image.map(|image| ObjectTile::new(tileset, id, image));
            }
            if wants_objects {
                self.figures
                    .extend(self.reading.take_object(place, object)?);
            }
        }
        Ok(())
    }

    /// With its tileset's name and its number there. `None` for one of LDtk's own icons.
    fn piece_of(&mut self, tile: &EntityTile) -> Result<Option<(Piece, String, u32)>> {
        let tileset = self.definitions.tilesets.get(&tile.tileset_uid.0);
        let Some((tileset, picture)) =
            tileset.and_then(|tileset| Some((tileset, tileset.rel_path.as_ref()?)))
        else {
            return Ok(None);
        };
        let files = &mut self.reading.files;
        let sheet = files.sheet(&Source::plain(sheet::Place::File(beside(
            self.file, picture,
        ))));
        let Some(sheet) = files.unless_missing(sheet, "some entities lack their pictures")? else {
            return Ok(None);
        };
        let [x, y, width, height] = tile
            .src_rect
            .unwrap_or([tile.x, tile.y, tile.w, tile.h])
            .map(|number| number.0);
        let side = tileset.tile_grid_size.0.max(1);
        let id = (y / side)
            .wrapping_mul(sheet.size[0].div_ceil(side))
            .wrapping_add(x / side);
        let piece = Piece::cut(sheet, [x, y], [width, height]);
        Ok((!piece.size.contains(&0)).then(|| (piece, tileset.identifier.clone(), id)))
    }
}

/// A tile in its entity's box.
fn fitted(piece: Piece, object: &Object, pivot: [f64; 2], mode: &str) -> Stamp {
    let (bounds, own) = (object.bounds(), piece.size.map(|side| side as f64));
    let size = [bounds.width(), bounds.height()];
    let stretch = [0, 1].map(|axis| size[axis] / own[axis]);
    let scale = match mode {
        "FitInside" => [stretch[0].min(stretch[1]); 2],
        "FullSizeCropped" | "FullSizeUncropped" => [1.0; 2],
        _ => stretch,
    };
    let corner = [0, 1]
        .map(|axis| bounds.span(axis).0 + pivot[axis] * (size[axis] - own[axis] * scale[axis]));
    Stamp::new(piece, Affine::NONE.scaled(scale).moved(corner))
}

fn object_of(entity: Entity, layer: &Layer, level: &str, corner: [i64; 2], path: &str) -> Object {
    let corner = corner.map(|place| place as f64);
    let middle_of = |cell: [f64; 2]| {
        [0, 1].map(|axis| corner[axis] + (cell[axis] + 0.5) * layer.grid_size.0 as f64)
    };
    let size = [entity.width.0, entity.height.0];
    let [x, y] = entity.px.map(|place| place.0);
    let top_left =
        [0, 1].map(|axis| corner[axis] + [x, y][axis] - entity.pivot[axis].0 * size[axis]);
    let id = entity
        .iid
        .unwrap_or_else(|| format!("{level}/{}@{x},{y}", entity.identifier));
    let mut object = Object::new(
        id,
        path.to_owned(),
        Shape::Rectangle,
        corners(top_left, size),
    );
    let fields = entity.field_instances.into_iter();
    object.properties = fields
        .map(|field| {
            (
                field.identifier,
                value(&field.kind, field.value, &middle_of),
            )
        })
        .collect();
    // An entity has no name of its own.
    let name = object
        .properties
        .iter()
        .find(|(field, _)| field.eq_ignore_ascii_case("name"));
    object.name = name
        .and_then(|(_, name)| name.as_str())
        .unwrap_or_default()
        .to_owned();
    object.class = entity.identifier;
    object
}

fn value(kind: &str, json: Json, middle_of: &impl Fn([f64; 2]) -> [f64; 2]) -> Value {
    let typed = match (kind, &json) {
        (_, Json::Array(items)) => {
            let kind = kind.trim_start_matches("Array<").trim_end_matches('>');
            Some(Value::List(
                items
                    .iter()
                    .map(|item| value(kind, item.clone(), middle_of))
                    .collect(),
            ))
        }
        ("Float", Json::Number(number)) => number.as_f64().map(Value::Float),
        ("Color", Json::String(text)) => {
            Tint::parse(text).and_then(|tint| tint.0).map(Value::Color)
        }
        ("FilePath", Json::String(path)) => Some(Value::File(path.clone())),
        ("EntityRef", _) => json["entityIid"]
            .as_str()
            .map(|id| Value::Object(id.to_owned())),
        ("Point", _) => json["cx"]
            .as_f64()
            .zip(json["cy"].as_f64())
            .map(|cell| Value::Point(middle_of(cell.into()))),
        _ => None,
    };
    typed.unwrap_or_else(|| value_of_json(json))
}
