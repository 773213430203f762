//! What the level editors share: reading their files within the memory limit, objects, and drawing figures on a canvas.

pub(crate) mod affine;
pub(crate) mod backdrop;
pub(crate) mod figure;
pub(crate) mod files;
pub(crate) mod fill;
pub(crate) mod json;
pub mod object;
pub(crate) mod paint;
pub(crate) mod sheet;
pub(crate) mod stamp;

use std::path::Path;

use rustc_hash::FxHashMap;

use self::figure::{Drawing, Figure};
use self::files::Files;
use self::json::Subject;
use self::object::Object;
use super::choice::{Choice, Place};
use super::contents::WorkingFile;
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
    /// Those that are kept, in the editor's pixels.
    objects: Vec<Object>,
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
    let mut reading = Reading::new(request, Choice::new(request.layers));
    let (_, drawing) = reading.read(path).at(&name)?;
    let [left, top] = drawing.area.corner();
    let [x, y] = drawing.origin;
    let size = drawing.area.size().map(|side| side as u32);
    let held = Held {
        bytes: reading.files.bytes_to_draw(&drawing),
        reason: Some(REASON),
    };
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
    })
}

pub(super) fn survey(path: &Path, request: &Request<'_>) -> Result<WorkingFile> {
    let mut reading = Reading::new(request, Choice::survey());
    let (format, drawing) = reading.read(path).at(path.display())?;
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for object in &mut reading.objects {
        object.move_by(drawing.area.corner().map(|place| -place as f64));
        *counts.entry(object.layer.clone()).or_default() += 1;
    }
    let mut layers = reading.choice.into_layers();
    for layer in &mut layers {
        layer.objects = counts.get(&layer.path).copied().unwrap_or(0);
    }
    Ok(WorkingFile {
        format,
        size: drawing.area.size().map(|side| side as u32),
        layers,
        warnings: reading.files.warnings.into_iter().collect(),
        objects: reading.objects,
    })
}

impl<'a> Reading<'a> {
    fn new(request: &Request<'a>, choice: Choice<'a>) -> Self {
        Self {
            files: Files::new(request),
            is_data: request.is_data(),
            choice,
            objects: Vec::new(),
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

    /// Whether a layer's objects are to be given to [`take_object`](Self::take_object).
    pub(crate) fn wants_objects(&self, place: &Place) -> bool {
        self.choice.is_survey() || (self.is_data && place.is_drawn)
    }

    /// Returns the object's filled shape, if that is drawn.
    pub(crate) fn take_object(&mut self, object: Object) -> Result<Option<Figure>> {
        self.files.hold(object.bytes(), "its objects")?;
        if self.choice.is_survey() {
            self.objects.push(object);
            return Ok(None);
        }
        Ok(fill::shape(&object).filter(|_| object.is_visible))
    }
}
