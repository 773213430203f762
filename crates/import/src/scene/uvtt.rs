//! Universal VTT, which Dungeondraft, DungeonFog and other tabletop editors export: one picture, and its walls, doors and lights.

use std::borrow::Cow;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::area::Area;
use super::contents::LayerKind;
use super::level::Reading;
use super::level::backdrop::Backdrop;
use super::level::figure::Drawing;
use super::level::json::{self, Flag, Number, Point, Tint};
use super::level::object::{Object, Properties, Shape, Value};
use super::level::paint::Paint;
use super::level::sheet::{Place, Source, from_base64};
use vastmap_core::base::error::{Error, Result};

/// Places are in cells of the grid.
#[derive(Deserialize)]
struct Map<'a> {
    resolution: Resolution,
    /// A picture file in Base64.
    #[serde(borrow, default)]
    image: Cow<'a, str>,
    line_of_sight: Option<Vec<Vec<Point>>>,
    objects_line_of_sight: Option<Vec<Vec<Point>>>,
    portals: Option<Vec<Portal>>,
    lights: Option<Vec<Light>>,
}

#[derive(Deserialize)]
struct Resolution {
    /// The place of the picture's top left corner.
    #[serde(default)]
    map_origin: Point,
    map_size: Point,
}

#[derive(Deserialize)]
struct Portal {
    bounds: Vec<Point>,
    #[serde(default)]
    closed: Flag,
    #[serde(default)]
    freestanding: Flag,
}

#[derive(Deserialize)]
struct Light {
    position: Point,
    #[serde(default)]
    range: Number,
    #[serde(default)]
    intensity: Number,
    #[serde(default)]
    color: Tint,
    #[serde(default)]
    shadows: Flag,
}

/// An object before it has its layer, with its points in cells.
type Sketch = (Shape, Vec<Point>, Properties);

pub(super) fn read(text: String, reading: &mut Reading<'_>) -> Result<Drawing> {
    let map: Map<'_> = json::parse(&text, reading.files.room())?;
    let backdrop = picture(&map.image, reading)?;
    let area = Area::new([0, 0], backdrop.size.map(i64::from));
    let cells = map.resolution.map_size.pair();
    if cells.iter().any(|count| *count < 1e-3) {
        return Err(Error::damaged("map", "its map_size is empty"));
    }
    // Some tools shrink the picture and leave `pixels_per_grid` as it was.
    let cell_size = [0, 1].map(|axis| f64::from(backdrop.size[axis]) / cells[axis]);
    let first = map.resolution.map_origin.pair();
    let in_pixels =
        |point: Point| [0, 1].map(|axis| (point.pair()[axis] - first[axis]) * cell_size[axis]);

    let root = reading.choice.root();
    let mut figures = Vec::new();
    let place = reading
        .choice
        .visit(&root, "picture", LayerKind::Pixels, true);
    if place.needs_pixels() {
        let placing = backdrop.at([0.0; 2]);
        let figure = backdrop.figure(placing, Paint::PLAIN, &mut reading.files)?;
        if place.gives_props {
            reading.props.add_picture(&place, area.clone(), figure);
        } else {
            figures.push(figure);
        }
    }
    for (layer, class, sketches) in layers(map, cell_size[0]) {
        let place = reading
            .choice
            .visit(&root, layer, LayerKind::Objects, false);
        if !reading.meet_objects(&place, sketches.len()) {
            continue;
        }
        for (shape, points, properties) in sketches {
            let mut object = Object::new(
                id_of(class, &points),
                layer.into(),
                shape,
                points.into_iter().map(in_pixels).collect(),
            );
            object.class = class.into();
            object.properties = properties;
            figures.extend(reading.take_object(&place, object)?);
        }
    }
    Ok(Drawing {
        area,
        origin: [0, 0],
        figures,
    })
}

/// The format has no ids, and an object's place on the grid outlasts an edit elsewhere.
fn id_of(class: &str, points: &[Point]) -> String {
    let bytes: Vec<u8> = points
        .iter()
        .flat_map(|point| point.pair())
        .flat_map(f64::to_le_bytes)
        .collect();
    format!("{class}-{:012x}", xxh3_64(&bytes) >> 16)
}

fn picture(image: &str, reading: &mut Reading<'_>) -> Result<Backdrop> {
    if image.is_empty() {
        return Err(Error::unsupported(
            "it has no picture; export it again with its image",
        ));
    }
    reading.files.hold(image.len() as u64, "its picture")?;
    // Web editors give a `data:` URL.
    let letters = image.rsplit(',').next().unwrap_or(image);
    Backdrop::open(
        Source::plain(Place::Embedded(from_base64(letters)?.into())),
        &mut reading.files,
    )
}

/// Each layer's name, its objects' class, and those objects.
fn layers(map: Map<'_>, cell_side: f64) -> [(&'static str, &'static str, Vec<Sketch>); 4] {
    let walls = |lines: Option<Vec<Vec<Point>>>| {
        lines
            .into_iter()
            .flatten()
            .map(|points| (Shape::Polyline, points, Vec::new()))
            .collect()
    };
    let portals = map.portals.into_iter().flatten().map(|portal| {
        let properties = [
            ("closed", portal.closed),
            ("freestanding", portal.freestanding),
        ];
        (
            Shape::Polyline,
            portal.bounds,
            properties
                .map(|(name, flag)| (name.to_owned(), Value::Bool(flag.0)))
                .into(),
        )
    });
    let lights = map.lights.into_iter().flatten().map(|light| {
        let properties = [
            ("range", Value::Float(light.range.0 * cell_side)),
            ("intensity", Value::Float(light.intensity.0)),
            ("color", light.color.0.map_or(Value::Null, Value::Color)),
            ("shadows", Value::Bool(light.shadows.0)),
        ];
        (
            Shape::Point,
            vec![light.position],
            properties
                .map(|(name, value)| (name.to_owned(), value))
                .into(),
        )
    });
    [
        ("walls", "wall", walls(map.line_of_sight)),
        ("obstacles", "obstacle", walls(map.objects_line_of_sight)),
        ("portals", "portal", portals.collect()),
        ("lights", "light", lights.collect()),
    ]
}
