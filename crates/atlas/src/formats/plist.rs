//! cocos plists, formats 0 to 3.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::time::Duration;

use plist::{Dictionary, Value};
use quick_xml::events::Event;

use super::{
    Format, Frame, Listed, Numbers, Page, Rotation, Sheet, bad_frame, exactly, not_an_atlas,
    numbers, page, triangles,
};
use vastmap_core::base::error::{Error, Result};

/// Our own key, since a plist has one page.
pub(super) const RELATED: &str = "relatedMultiPacks";

/// A binary plist can refer to one value many times over, and so unfold to any size. The parser reads the value again
/// for each reference, so a limit on reading is a limit on that.
struct Rationed<'a> {
    bytes: Cursor<&'a [u8]>,
    left: usize,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.left = self
            .left
            .checked_sub(length)
            .ok_or_else(|| io::Error::other("it repeats its parts too often"))?;
        Ok(length)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

pub(super) fn read_binary(bytes: &[u8]) -> Result<(Format, Sheet)> {
    read(Value::from_reader(Rationed {
        bytes: Cursor::new(bytes),
        left: (bytes.len().saturating_mul(32) + 4096).min(16 << 20),
    }))
}

pub(super) fn read_xml(text: &str) -> Result<(Format, Sheet)> {
    let (format, mut sheet) = read(Value::from_reader_xml(text.as_bytes()))?;
    let hidden = count_frame_keys(text).saturating_sub(sheet.frames.len());
    if hidden > 0 {
        sheet.warnings.push(format!(
            "{hidden} of its frames are left out, since a later one has the same name; cocos reads it the same way"
        ));
    }
    Ok((format, sheet))
}

/// A dictionary keeps one value for a key, so only the text shows that a name is repeated.
fn count_frame_keys(text: &str) -> usize {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut open_dictionaries = 0;
    let mut is_in_frames = false;
    let mut count = 0;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) if tag.name().as_ref() == "dict" => open_dictionaries += 1,
            Ok(Event::End(tag)) if tag.name().as_ref() == "dict" => open_dictionaries -= 1,
            Ok(Event::Start(tag)) if tag.name().as_ref() == "key" => match open_dictionaries {
                1 => {
                    is_in_frames =
                        matches!(reader.read_event(), Ok(Event::Text(key)) if &*key == "frames")
                }
                2 => count += usize::from(is_in_frames),
                _ => {}
            },
            Ok(Event::Eof) | Err(_) => return count,
            Ok(_) => {}
        }
    }
}

/// The parser's own words for a fault are a debug value, so they stay out of the message.
fn damaged(cause: plist::Error) -> Error {
    let fault = match cause.as_io() {
        Some(inner) => inner.to_string(),
        None if cause.is_eof() => "it ends too soon".into(),
        None => "it has something that no plist may".into(),
    };
    Error::damaged("plist", &fault).caused_by(cause)
}

fn read(root: Result<Value, plist::Error>) -> Result<(Format, Sheet)> {
    let root = root.map_err(damaged)?;
    let section = |key| root.as_dictionary()?.get(key)?.as_dictionary();
    let frames = section("frames").ok_or_else(not_an_atlas)?;
    let metadata = Fields(section("metadata"));
    let format = match metadata.number("format").unwrap_or(0.0) {
        0.0 => Format::Plist0,
        1.0 => Format::Plist1,
        2.0 => Format::Plist2,
        3.0 => Format::Plist3,
        other => {
            return Err(Error::unsupported(format!(
                "cocos plist format {other} is not known; export format 3"
            )));
        }
    };
    let file = metadata
        .text("textureFileName")
        .filter(|name| !name.is_empty())
        .or(metadata.text("realTextureFileName"));
    let size = metadata
        .list("size")
        .or(Fields(section("texture")).pair("width", "height"));
    let frames = frames
        .iter()
        .map(|(name, fields)| frame(format, name, Fields(fields.as_dictionary())))
        .collect::<Result<_>>()?;
    let animations = section("animations").into_iter().flatten();
    let listed = animations.map(|(name, fields)| animation(name, Fields(fields.as_dictionary())));
    let pages = vec![Page {
        is_premultiplied: metadata.flag("premultiplyAlpha"),
        ..page(file.unwrap_or_default(), size.unwrap_or_default())
    }];
    Ok((
        format,
        Sheet {
            pages,
            frames,
            listed: listed.collect(),
            related: metadata.texts(RELATED),
            ..Sheet::default()
        },
    ))
}

#[derive(Clone, Copy)]
struct Fields<'a>(Option<&'a Dictionary>);

impl<'a> Fields<'a> {
    fn get(self, key: &str) -> Option<&'a Value> {
        self.0?.get(key)
    }

    fn text(self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_string()
    }

    fn texts(self, key: &str) -> Vec<String> {
        self.get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_string)
            .map(str::to_owned)
            .collect()
    }

    fn number(self, key: &str) -> Option<f64> {
        let value = self.get(key)?;
        value
            .as_real()
            .or(value.as_signed_integer().map(|n| n as f64))
            .or_else(|| value.as_string()?.trim().parse().ok())
    }

    fn pair(self, first: &str, second: &str) -> Option<[f64; 2]> {
        Some([self.number(first)?, self.number(second)?])
    }

    fn list<const N: usize>(self, key: &str) -> Option<[f64; N]> {
        exactly(self.text(key)?)
    }

    fn flag(self, key: &str) -> bool {
        self.get(key)
            .and_then(Value::as_boolean)
            .unwrap_or(self.text(key) == Some("true") || self.number(key) == Some(1.0))
    }
}

/// A frame's place as cocos gives it.
struct Placing {
    rect: [f64; 4],
    /// From the original's centre to the trimmed frame's, with y up.
    center_offset: Option<[f64; 2]>,
    source_size: Option<[f64; 2]>,
    is_rotated: bool,
}

impl Placing {
    /// The error is the key that is unusable.
    fn from_numbers(fields: &Fields<'_>) -> Result<Self, &'static str> {
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| fields.number(key).ok_or(key));
        let source_size = fields.pair("originalWidth", "originalHeight");
        Ok(Self {
            rect: [x?, y?, width?, height?],
            center_offset: fields.pair("offsetX", "offsetY"),
            source_size: source_size.map(|size| size.map(f64::abs)),
            is_rotated: false,
        })
    }

    fn from_lists(format: Format, fields: &Fields<'_>) -> Result<Self, &'static str> {
        let [rect, offset, source_size, rotated] = keys(format);
        let [center_offset, source_size] = [offset, source_size].map(|key| match fields.get(key) {
            Some(_) => fields.list(key).map(Some).ok_or(key),
            None => Ok(None),
        });
        Ok(Self {
            rect: fields.list(rect).ok_or(rect)?,
            center_offset: center_offset?,
            source_size: source_size?,
            is_rotated: fields.flag(rotated),
        })
    }

    /// Some tools round the offset and keep the exact corner in `color_rect`; others fill that with nonsense.
    fn into_numbers(self, color_rect: Option<[f64; 4]>) -> Numbers {
        let [x, y, width, height] = self.rect;
        let [right, up] = self.center_offset.unwrap_or_default();
        let stated = self.source_size.filter(|size| !size.contains(&0.0));
        let [source_width, source_height] = stated.unwrap_or([width, height]);
        let left = (source_width - width) / 2.0 + right;
        let top = (source_height - height) / 2.0 - up;
        let exact =
            color_rect.filter(|[x, y, ..]| (x - left).abs() <= 1.0 && (y - top).abs() <= 1.0);
        Numbers {
            position: [x, y],
            size: [width, height],
            rotation: if self.is_rotated {
                Rotation::Clockwise
            } else {
                Rotation::None
            },
            offset: exact.map_or([left, top], |[x, y, ..]| [x, y]),
            source_size: self.source_size,
        }
    }
}

fn frame(format: Format, name: &str, fields: Fields<'_>) -> Result<Frame> {
    let placing = match format {
        Format::Plist0 => Placing::from_numbers(&fields),
        _ => Placing::from_lists(format, &fields),
    };
    let placing = placing.map_err(|key| bad_frame(name, format_args!("has no usable {key}")))?;
    let [vertices, corners] =
        ["vertices", "triangles"].map(|key| fields.text(key).and_then(numbers).unwrap_or_default());
    Ok(Frame {
        aliases: fields.texts("aliases"),
        pivot: fields
            .list("anchor")
            .map(|[x, y]| [x as f32, 1.0 - y as f32]),
        triangles: triangles(name, &vertices, &corners)?,
        ..placing
            .into_numbers(fields.list("sourceColorRect"))
            .into_frame(name)?
    })
}

/// The keys of the rectangle, the offset, the original's size and the rotation.
pub(super) fn keys(format: Format) -> [&'static str; 4] {
    match format {
        Format::Plist3 => [
            "textureRect",
            "spriteOffset",
            "spriteSourceSize",
            "textureRotated",
        ],
        _ => ["frame", "offset", "sourceSize", "rotated"],
    }
}

/// In format 1 an animation has names and one delay, and in format 2 a delay for each frame.
fn animation(name: &str, fields: Fields<'_>) -> Listed {
    let frames = fields
        .get("frames")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let frames = frames.filter_map(|frame| {
        let own = Fields(frame.as_dictionary());
        let name = frame.as_string().or(own.text("spriteframe"))?;
        let unit = fields.number("delayPerUnit").or(fields.number("delay"));
        let seconds = unit.map(|unit| unit * own.number("delayUnits").unwrap_or(1.0));
        Some((
            name.to_owned(),
            seconds.map(|seconds| Duration::from_millis((seconds * 1000.0).round() as u64)),
        ))
    });
    Listed {
        name: name.to_owned(),
        frames: frames.collect(),
    }
}
