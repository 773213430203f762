//! What the level editors share: reading their files within the memory limit, objects, and drawing figures on a canvas.

pub(crate) mod affine;
pub(crate) mod backdrop;
mod coverage;
pub(crate) mod figure;
pub(crate) mod files;
pub(crate) mod fill;
pub(crate) mod json;
pub(crate) mod look;
pub(crate) mod object;
pub(crate) mod paint;
pub(crate) mod props;
pub(crate) mod sheet;
pub(crate) mod silhouette;
pub(crate) mod stamp;

use std::path::Path;

use rustc_hash::FxHashMap;

use self::figure::{Drawing, Figure};
use self::files::Files;
use self::json::Subject;
use self::object::Object;
use self::props::Props;
use super::choice::{Choice, Place};
use super::contents::{LayerKind, WorkingFile};
use super::lifted::Lifted;
use super::request::{Request, Scene};
use super::{ldtk, tiled, uvtt};
use crate::picture::{Held, Picture, Treatment};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::location::has_extension;
use vastmap_core::base::text;

/// The files that a level refers to are among them, so that they are refused by name.
const EXTENSIONS: [&str; 13] = [
    "tmx", "tmj", "json", "world", "tsx", "tsj", "tx", "tj", "ldtk", "ldtkl", "dd2vtt", "df2vtt",
    "uvtt",
];
/// That of a square of 524,288 px.
const LARGEST_AREA: i128 = 1 << 38;
const REASON: &str = "a level's cells are held whole, and its pictures while they are drawn: choose fewer layers with --layer";

/// What the files of one level share.
pub(crate) struct Reading<'a> {
    pub(crate) files: Files<'a>,
    pub(crate) choice: Choice<'a>,
    pub(crate) is_data: bool,
    /// Whether tiles are drawn as what a body collides with.
    pub(crate) is_solid: bool,
    /// Whether any props or objects are asked for.
    pub(crate) lifts: bool,
    /// Those that are kept, in the editor's pixels.
    objects: Vec<Object>,
    /// How many each layer has, and how many of all are of no use to the slice.
    counts: FxHashMap<String, usize>,
    left_out: u64,
    pub(crate) props: Props,
}

pub(super) fn recognises(path: &Path, start: &[u8]) -> bool {
    has_extension(&path.to_string_lossy(), &EXTENSIONS)
        || text::root_name(start).is_some_and(|root| root == "map")
}

pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Scene> {
    let name = path.display().to_string();
    if request.opening.treatment == Treatment::Indices {
        return Err(Error::usage(
            "a level has no palette; for its layers' values, use --data",
        ))
        .at(name);
    }
    let mut reading = Reading::new(request, Choice::new(request.selection, LayerKind::Objects));
    let (_, drawing) = reading.read(path).at(&name)?;
    let [left, top] = drawing.area.corner();
    let [x, y] = drawing.origin;
    let size = drawing.area.size().map(|side| side as u32);
    let held = Held {
        bytes: reading.files.bytes_to_draw(&drawing),
        reason: Some(REASON),
    };
    let (canvas, room, file) = (drawing.area.clone(), reading.files.room(), name.clone());
    let (objects, props) = (reading.objects, reading.props);
    let lifted: Lifted = Box::new(move |sink| {
        for mut object in objects {
            object::move_by(&mut object, [-left as f64, -top as f64]);
            sink.object(object)?;
        }
        props.hand_over(&canvas, &file, room, sink)
    });
    let mut rows = drawing.into_rows();
    let picture = Picture {
        name: name.clone(),
        size,
        channels: 4,
        warnings: reading.files.warnings.into_iter().collect(),
        held,
        rows: Box::new(move |pixels| rows(pixels).at(&name)),
    };
    Ok(Scene {
        picture,
        origin: [x - left, y - top],
        lifted: request.selection.lifts().then_some(lifted),
        objects_left_out: reading.left_out,
        has_shapes: if reading.is_solid {
            !reading.choice.draws_pixels()
        } else {
            !reading.counts.is_empty()
        },
    })
}

pub(super) fn survey(path: &Path, request: &Request<'_>) -> Result<WorkingFile> {
    let mut reading = Reading::new(request, Choice::survey());
    let (format, drawing) = reading.read(path).at(path.display())?;
    let mut layers = reading.choice.into_layers();
    for layer in &mut layers {
        layer.objects = reading.counts.get(&layer.path).copied().unwrap_or(0);
    }
    Ok(WorkingFile {
        format,
        size: drawing.area.size().map(|side| side as u32),
        layers,
        warnings: reading.files.warnings.into_iter().collect(),
    })
}

impl<'a> Reading<'a> {
    fn new(request: &Request<'a>, choice: Choice<'a>) -> Self {
        Self {
            files: Files::new(request),
            is_data: request.is_data(),
            is_solid: request.opening.treatment == Treatment::Solid,
            lifts: request.selection.lifts(),
            choice,
            objects: Vec::new(),
            counts: FxHashMap::default(),
            left_out: 0,
            props: Props::new(!request.selection.props.is_empty()),
        }
    }

    /// Returns the format's name too.
    fn read(&mut self, path: &Path) -> Result<(&'static str, Drawing)> {
        let text = self.files.text(path)?;
        let subject = if text.trim_start().starts_with('<') {
            None
        } else {
            Some(Subject::of(&text)?)
        };
        let (format, drawing) = match subject {
            Some(Subject::LdtkProject) => ("LDtk", ldtk::read(text, path, self)?),
            Some(Subject::Vtt) => ("Universal VTT", uvtt::read(text, self)?),
            Some(Subject::LdtkLevel) => {
                return Err(Error::unsupported(
                    "this is one level of an LDtk project; name the project's .ldtk file",
                ));
            }
            _ => ("Tiled", tiled::read(text, path, self)?),
        };
        self.choice.check()?;
        let [width, height] = drawing.area.size();
        if drawing.area.is_empty() {
            return Err(Error::corrupt("it has no area; resize it in its editor"));
        }
        if i128::from(width) * i128::from(height) > LARGEST_AREA || width.max(height) > 1 << 30 {
            return Err(Error::limit(format!(
                "it spans {width}×{height} px, over the limit of 2³⁸ px in all and 2³⁰ a side; \
                 look for a stray tile, offset or map far from the rest"
            )));
        }
        drawing.check_overdraw()?;
        Ok((format, drawing))
    }

    /// Notes that a layer has so many objects. Returns whether they are to be given to [`take_object`](Self::take_object).
    pub(crate) fn meet_objects(&mut self, place: &Place, count: usize) -> bool {
        if count > 0 {
            *self.counts.entry(place.path.clone()).or_default() += count;
        }
        if !(place.gives_objects || place.gives_props || place.is_left_out || self.is_data) {
            self.left_out += count as u64;
        }
        place.gives_objects || (self.is_data && place.is_drawn)
    }

    /// Returns the object's filled shape, if that is drawn.
    pub(crate) fn take_object(&mut self, place: &Place, object: Object) -> Result<Option<Figure>> {
        if place.gives_objects {
            self.files.hold(object.bytes(), "its objects")?;
            self.objects
                .extend((!object.points.is_empty()).then_some(object));
            return Ok(None);
        }
        self.files
            .hold(object::figure_bytes(&object), "its objects")?;
        Ok(fill::shape(&object).filter(|_| object.is_visible))
    }
}
