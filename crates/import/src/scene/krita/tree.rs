//! From a Krita file's description to its tree of layers.

use std::rc::Rc;

use base64::Engine;

use super::space::Space;
use super::tiles::{Index, Rows};
use super::{DOCUMENT, modes};
use crate::picture::{Opening, Picture, Stored, is_srgb_profile};
use crate::scene::area::Area;
use crate::scene::blend::unknown_mode;
use crate::scene::painting::{Content, Effects, Layer, Mask, NextRow, Plane, PlaneSource};
use crate::scene::request::Request;
use crate::scene::xml::Node;
use crate::scene::zipped::{Entry, Zipped, canvas_size};
use vastmap_core::base::error::{Error, Result};

const LARGEST_PROFILE: u64 = 16 << 20;

pub(super) struct Document {
    pub(super) size: [u32; 2],
    /// Or why its layers cannot be composed.
    pub(super) space: Result<Space>,
    pub(super) profile: Option<Vec<u8>>,
    /// From the bottom up.
    pub(super) layers: Vec<Layer>,
    /// The colour of the canvas itself.
    pub(super) background: Option<Layer>,
}

struct Reading<'a> {
    file: &'a mut Zipped,
    /// What goes before the names of the layers' files.
    folder: String,
    canvas: Area,
    /// The frame that an animated layer shows.
    time: i64,
    image_profile: Rc<Option<Vec<u8>>>,
    is_data: bool,
    max_memory: u64,
}

/// The files of a layer's or a mask's pixels.
#[derive(Clone)]
struct Device {
    tiles: Result<Entry>,
    default_pixel: Option<Entry>,
    offset: [i64; 2],
    canvas: Area,
}

impl Document {
    pub(super) fn read(file: &mut Zipped, request: &Request<'_>) -> Result<Self> {
        let root = file.xml(DOCUMENT, request.max_memory)?;
        let image = root
            .child("IMAGE")
            .ok_or_else(|| Error::damaged("file", "it describes no image"))?;
        let size = canvas_size(&image.element, ["width", "height"])?;
        // The folder has the image's name, with some letters replaced.
        let folder = file
            .names()
            .find_map(|name| Some(name.rsplit_once("/layers/")?.0.to_owned()))
            .unwrap_or_default();
        let profile = file.entry(&format!("{folder}/annotations/icc")).ok();
        let profile = profile
            .map(|entry| entry.start(LARGEST_PROFILE))
            .transpose()?;
        let time = image
            .child("animation")
            .and_then(|animation| animation.child("currentTime"));
        let mut reading = Reading {
            file,
            folder: folder + "/layers/",
            canvas: Area::new([0, 0], size.map(i64::from)),
            time: time.map_or(Ok(0), |time| time.whole("value"))?,
            image_profile: Rc::new(profile.clone()),
            is_data: request.is_data(),
            max_memory: request.max_memory,
        };
        let space = Space::named(image.word("colorspacename"));
        Ok(Self {
            size,
            profile,
            layers: reading.layers(image)?,
            background: space
                .as_ref()
                .ok()
                .and_then(|space| background(image, *space, reading.canvas)),
            space,
        })
    }
}

fn background(image: &Node, space: Space, canvas: Area) -> Option<Layer> {
    let pixel = base64::prelude::BASE64_STANDARD
        .decode(image.child("ProjectionBackgroundColor")?.word("ColorData"))
        .ok()?;
    let color = space.color(pixel.get(..space.pixel_bytes())?);
    let fill = move || -> Result<NextRow> {
        Ok(Box::new(move |colors| {
            colors.fill(color);
            Ok(())
        }))
    };
    let plane = PlaneSource::new(move || Ok(Plane::new(canvas.clone(), 0, fill)));
    (color[3] > 0.0).then(|| Layer::plain("", Content::Pixels(plane)))
}

impl Reading<'_> {
    /// The file lists them from the top down.
    fn layers(&mut self, group: &Node) -> Result<Vec<Layer>> {
        let nodes = group.child("layers").map_or(&[][..], |list| &list.children);
        nodes
            .iter()
            .rev()
            .filter(|node| node.name() == "layer")
            .map(|node| self.layer(node))
            .collect()
    }

    fn layer(&mut self, node: &Node) -> Result<Layer> {
        let operation = node.element.text("compositeop").unwrap_or("normal");
        let is_passing = node.word("passthrough") == "1";
        let mut obstacle = modes::reaches_beyond(operation).then(|| unknown_mode(operation));
        let content = match node.word("nodetype") {
            "paintlayer" => Content::Pixels(self.pixels(node)?),
            "grouplayer" => Content::Group {
                layers: self.layers(node)?,
                is_isolated: !is_passing,
            },
            kind => {
                obstacle = Some(describe(kind).into());
                Content::Pixels(PlaneSource::none())
            }
        };
        // A switch for each channel, of which alpha is the last.
        let switches = node.word("channelflags").as_bytes().split_last();
        if switches.is_some_and(|(_, colors)| colors.contains(&b'0')) {
            obstacle = Some("channels that are switched off".into());
        }
        let mut masks = Vec::new();
        let all_masks = node.child("masks").map_or(&[][..], |list| &list.children);
        for mask in all_masks.iter().filter(|mask| mask.word("visible") != "0") {
            match mask.word("nodetype") {
                "transparencymask" => masks.push(self.mask(mask)?),
                "selectionmask" => {}
                kind => obstacle = Some(describe(kind).into()),
            }
        }
        Ok(Layer {
            is_visible: node.word("visible") != "0",
            opacity: f32::from(node.element.optional::<u8>("opacity")?.unwrap_or(255)) / 255.0,
            mode: modes::blend(operation).ok_or_else(|| unknown_mode(operation)),
            inherits_alpha: !is_passing && matches!(switches, Some((b'0', _))),
            effects: node
                .element
                .text("layerstyle")
                .map_or(Ok(Effects::default()), |_| Err("a layer style".into())),
            masks,
            obstacle,
            ..Layer::plain(node.word("name"), content)
        })
    }

    fn pixels(&mut self, node: &Node) -> Result<PlaneSource> {
        let device = self.device(node, "")?;
        let space = Space::named(node.element.text("colorspacename").unwrap_or("RGBA"));
        let profile = self
            .entry(&format!("{}.icc", node.word("filename")))
            .ok()
            .filter(|_| !self.is_data);
        let image_profile = self.image_profile.clone();
        Ok(PlaneSource::new(move || {
            let own = profile
                .as_ref()
                .map(|entry| entry.start(LARGEST_PROFILE))
                .transpose()?;
            let foreign = own.filter(|own| Some(own) != image_profile.as_ref().as_ref());
            if foreign.is_some() && !image_profile.as_deref().is_none_or(is_srgb_profile) {
                return Err(Error::unsupported(
                    "a layer has another colour profile than the image; under Layer > Convert, give it the image's",
                ));
            }
            device.plane(space.clone()?, foreign)
        }))
    }

    fn mask(&mut self, node: &Node) -> Result<Mask> {
        let device = self.device(node, ".pixelselection")?;
        Ok(Mask {
            plane: PlaneSource::new(move || device.plane(Space::MASK, None)),
            outside: 0.0,
        })
    }

    fn entry(&mut self, name: &str) -> Result<Entry> {
        self.file.entry(&format!("{}{name}", self.folder))
    }

    fn device(&mut self, node: &Node, suffix: &str) -> Result<Device> {
        let own = (
            format!("{}{suffix}", node.word("filename")),
            [node.whole("x")?, node.whole("y")?],
        );
        let (name, offset) = self.keyframe(node)?.unwrap_or(own);
        Ok(Device {
            tiles: self.entry(&name),
            default_pixel: self.entry(&format!("{name}.defaultpixel")).ok(),
            offset,
            canvas: self.canvas.clone(),
        })
    }

    /// The file and the offset of the frame that an animated layer shows.
    fn keyframe(&mut self, node: &Node) -> Result<Option<(String, [i64; 2])>> {
        let Some(name) = node.element.text("keyframes") else {
            return Ok(None);
        };
        let root = self
            .file
            .xml(&format!("{}{name}", self.folder), self.max_memory)?;
        let content = root
            .named("channel")
            .filter(|channel| channel.word("name") == "content");
        let mut shown = None;
        for frame in content.flat_map(|channel| channel.named("keyframe")) {
            let time = frame.whole("time")?;
            if time <= self.time && shown.is_none_or(|(latest, _)| time > latest) {
                shown = Some((time, frame));
            }
        }
        let Some((_, frame)) = shown else {
            return Ok(None);
        };
        let offset = frame.child("offset").unwrap_or(node);
        Ok(Some((
            frame.word("frame").to_owned(),
            [offset.whole("x")?, offset.whole("y")?],
        )))
    }
}

fn describe(kind: &str) -> &'static str {
    match kind {
        "shapelayer" => "vector shapes",
        "adjustmentlayer" | "filtermask" => "a filter",
        "generatorlayer" => "a generated fill",
        "clonelayer" => "a clone of another layer",
        "filelayer" => "a link to a file",
        "transformmask" => "a transform mask",
        "colorizemask" => "a colorize mask",
        _ => "content of an unknown kind",
    }
}

impl Device {
    /// With a `profile`, its colours are converted from that to sRGB.
    fn plane(&self, space: Space, profile: Option<Vec<u8>>) -> Result<Plane> {
        let pixel_bytes = space.pixel_bytes();
        let index = Rc::new(Index::read(
            self.tiles.clone()?,
            pixel_bytes,
            self.offset,
            &self.canvas,
        )?);
        let mut background = self
            .default_pixel
            .as_ref()
            .map_or(Ok(Vec::new()), |entry| entry.start(pixel_bytes as u64))?;
        background.resize(pixel_bytes, 0);
        let area = if space.color(&background)[3] > 0.0 {
            self.canvas.clone()
        } else {
            index.area.clone()
        };
        let size = area.size().map(|side| side as u32);
        let bytes = index
            .bytes()
            .saturating_add(2 * u64::from(size[0]) * pixel_bytes as u64);
        Ok(Plane::new(area.clone(), bytes, move || {
            let rows = Rows::new(index.clone(), area.clone(), background.clone())?;
            match &profile {
                Some(profile) => converted(rows, size, space, profile.clone()),
                None => Ok(unconverted(rows, size, space)),
            }
        }))
    }
}

fn unconverted(mut rows: Rows, size: [u32; 2], space: Space) -> NextRow {
    let mut row = vec![0; size[0] as usize * space.pixel_bytes()];
    Box::new(move |colors| {
        rows.read(&mut row)?;
        for (color, pixel) in colors.iter_mut().zip(row.chunks_exact(space.pixel_bytes())) {
            *color = space.color(pixel);
        }
        Ok(())
    })
}

fn converted(mut rows: Rows, size: [u32; 2], space: Space, profile: Vec<u8>) -> Result<NextRow> {
    let read = Box::new(move |row: &mut [u8]| {
        rows.read(row)?;
        row.chunks_exact_mut(space.pixel_bytes())
            .for_each(|pixel| space.reorder(pixel));
        Ok(())
    });
    let stored = Stored {
        depth: space.depth,
        profile: Some(profile),
        ..Stored::plain(size, space.model, read)
    };
    Ok(Plane::rows_of(Picture::from_stored(
        stored,
        "a layer".into(),
        Opening::PLAIN,
    )?))
}
