//! The metadata formats. Each file reads one family into a [`Sheet`], and some write it.

mod gdx;
mod json;
mod json_writer;
mod plist;
mod plist_writer;
mod sheet;
mod starling;
mod tags;
mod values;

use self::sheet::USUAL_DURATION;
pub(super) use self::sheet::{Listed, Sheet};
use super::{Frame, Page, Rotation};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::names::named;
use vastmap_core::base::text;

/// The most frames that the tags of one file may list together.
const MAX_TAGGED: usize = 1 << 22;
const MAX_TRIANGLES: usize = 4096;

/// A metadata format. Those that are not marked as written are only read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// cocos plist, format 0.
    Plist0,
    /// cocos plist, format 1.
    Plist1,
    /// cocos plist, format 2. Written.
    Plist2,
    /// cocos plist, format 3. Written.
    Plist3,
    /// TexturePacker JSON with the frames by name. Written.
    JsonHash,
    /// TexturePacker JSON with the frames in a list. Written.
    JsonArray,
    /// Aseprite JSON, in either shape.
    Aseprite,
    /// libGDX, old or new. Written in the old style, which every version reads.
    Gdx,
    /// Starling XML.
    Starling,
    /// Phaser's multi-atlas: TexturePacker JSON with all pages in one file. Written, if no frame is turned.
    Phaser,
}

named!(
    Format,
    "atlas format",
    Plist0 = "plist0",
    Plist1 = "plist1",
    Plist2 = "plist2",
    Plist3 = "plist3",
    JsonHash = "json-hash",
    JsonArray = "json-array",
    Aseprite = "aseprite",
    Gdx = "gdx",
    Starling = "starling",
    Phaser = "phaser"
);

impl Format {
    pub(super) fn is_written(self) -> bool {
        matches!(
            self,
            Self::Plist2
                | Self::Plist3
                | Self::JsonHash
                | Self::JsonArray
                | Self::Gdx
                | Self::Phaser
        )
    }

    /// How it stores a turned sprite.
    pub(super) fn rotation(self) -> Rotation {
        if self == Self::Gdx {
            Rotation::CounterClockwise
        } else {
            Rotation::Clockwise
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<(Format, Sheet)> {
    if bytes.starts_with(b"bplist") {
        return plist::read_binary(bytes);
    }
    if vastmap_core::TileFormat::sniff(bytes).is_some() {
        return Err(Error::unsupported(
            "this is a picture; name the metadata file that goes with it",
        ));
    }
    let text = text::decode(bytes)?;
    let text = text.trim_start();
    // A plist may mention Starling's root in a name, but only escaped.
    match text.as_bytes().first() {
        Some(b'{' | b'[') => json::read(text),
        Some(b'<') if text.contains("<TextureAtlas") => starling::read(text),
        Some(b'<') if text.contains("<plist") || text.contains("<dict") => plist::read_xml(text),
        Some(b'<') => Err(not_an_atlas()),
        None => Err(Error::unsupported(
            "the file is empty; copy or export it again",
        )),
        Some(_) => gdx::read(text),
    }
}

/// The metadata files: one, or one for each page.
pub(super) fn write(format: Format, sheet: &Sheet) -> Result<Vec<Vec<u8>>> {
    match format {
        Format::Plist2 | Format::Plist3 => plist_writer::write(format, sheet),
        Format::JsonHash | Format::JsonArray => Ok(json_writer::write(format, sheet)),
        Format::Phaser => Ok(vec![json_writer::write_multi_atlas(sheet)?]),
        Format::Gdx => Ok(vec![gdx::write(sheet)?]),
        _ => Err(Error::usage(format!(
            "{format} is only read; use plist2, plist3, json-hash, json-array, phaser or gdx"
        ))),
    }
}

fn not_an_atlas() -> Error {
    Error::unsupported(
        "this is not a cocos plist, TexturePacker or Aseprite JSON, libGDX or Starling atlas; check the path",
    )
}

fn bad_frame(name: &str, problem: impl std::fmt::Display) -> Error {
    Error::corrupt(format!(
        "the frame \"{name}\" {problem}; export the atlas again"
    ))
}

fn unwritable(format: Format, name: &str, reason: &str) -> Error {
    Error::unsupported(format!(
        "{format} cannot hold the name {name:?}, which {reason}; rename it, or use json-hash"
    ))
}

fn page(file: &str, size: [f64; 2]) -> Page {
    let size = size.map(|side| side as u32);
    Page {
        file: file.to_owned(),
        size,
        declared_size: size,
        ..Page::default()
    }
}

/// A frame's numbers as a file gives them, before they are checked.
struct Numbers {
    position: [f64; 2],
    /// Upright.
    size: [f64; 2],
    rotation: Rotation,
    offset: [f64; 2],
    /// `None`, or zero, for a sprite that is not trimmed.
    source_size: Option<[f64; 2]>,
}

impl Numbers {
    fn into_frame(self, name: &str) -> Result<Frame> {
        let most = f64::from(Image::MAX_SIDE);
        let source_size = self
            .source_size
            .filter(|size| !size.contains(&0.0))
            .unwrap_or(self.size);
        let unsigned = [self.position, self.size, source_size];
        if !unsigned
            .as_flattened()
            .iter()
            .all(|n| (0.0..=most).contains(n))
            || !self.offset.iter().all(|n| n.abs() <= most)
        {
            return Err(bad_frame(
                name,
                format_args!("has a position or size outside 0 to {most} px"),
            ));
        }
        let [[x, y], size, source_size] = unsigned.map(|pair| pair.map(|n| n.round() as u32));
        let [width, height] = self.rotation.turned(size);
        let offset = self.offset.map(|n| n.floor() as i32);
        let region = Region::new(x, y, width, height);
        Ok(Frame {
            name: name.to_owned(),
            region,
            rotation: self.rotation,
            offset,
            source_size,
            ..Frame::default()
        })
    }
}

/// Triangles from flat lists of coordinates and of corner indices.
fn triangles(name: &str, coordinates: &[f64], indices: &[f64]) -> Result<Vec<[[f32; 2]; 3]>> {
    if indices.len() > 3 * MAX_TRIANGLES {
        return Err(bad_frame(
            name,
            format_args!("has over {MAX_TRIANGLES} triangles"),
        ));
    }
    let corner = |index: f64| {
        coordinates
            .as_chunks::<2>()
            .0
            .get(index as usize)
            .map(|point| point.map(|at| at as f32))
    };
    let triangles: Option<_> = indices
        .as_chunks()
        .0
        .iter()
        .map(|&[a, b, c]| Some([corner(a)?, corner(b)?, corner(c)?]))
        .collect();
    triangles.ok_or_else(|| {
        bad_frame(
            name,
            "has a triangle whose corner is not among its vertices",
        )
    })
}

/// The numbers in text like `{{1, 2}, {3, 4}}`, `1,2` or `1 2`.
fn numbers(text: &str) -> Option<Vec<f64>> {
    let parts = text
        .split(|c: char| matches!(c, '{' | '}' | ',') || c.is_whitespace())
        .filter(|part| !part.is_empty());
    parts
        .map(|part| part.parse().ok().filter(|number: &f64| number.is_finite()))
        .collect()
}

fn exactly<const N: usize>(text: &str) -> Option<[f64; N]> {
    numbers(text)?.try_into().ok()
}
