//! What an Aseprite file holds, with its pixels still compressed.
//!
//! The chunks' fields are read by `aseprite-loader`. The file is walked here, since its own walk drops tilesets, refuses long
//! palettes and follows user data to any depth.

use std::rc::Rc;
use std::time::Duration;

use aseprite_loader::binary::blend_mode::BlendMode;
use aseprite_loader::binary::chunks::cel::{CelContent, parse_cel_chunk};
use aseprite_loader::binary::chunks::color_profile::{ColorProfile, parse_color_profile};
use aseprite_loader::binary::chunks::layer::{LayerType, parse_layer_chunk};
use aseprite_loader::binary::chunks::old_palette::parse_old_palette_chunk;
use aseprite_loader::binary::chunks::palette::parse_palette_entry;
use aseprite_loader::binary::chunks::slice::{SliceKey, parse_slice_chunk};
use aseprite_loader::binary::chunks::tags::{AnimationDirection, parse_tags_chunk};
use aseprite_loader::binary::chunks::tileset::parse_tileset_chunk;
use aseprite_loader::binary::errors::ParseResult;
use aseprite_loader::binary::header::parse_header;
use rustc_hash::FxHashMap;

use crate::scene::choice::{DEEPEST_GROUP, too_deep};
use vastmap_core::base::error::{Error, Result};

const MOST_LAYERS: usize = 1 << 16;

const OLD_PALETTE: u16 = 0x0004;
const LAYER: u16 = 0x2004;
const CEL: u16 = 0x2005;
const PROFILE: u16 = 0x2007;
const TAGS: u16 = 0x2018;
const PALETTE: u16 = 0x2019;
const SLICE: u16 = 0x2022;
const TILESET: u16 = 0x2023;

pub(super) type Palette = [[u8; 4]; 256];

#[derive(Default)]
pub(super) struct Document {
    pub(super) size: [u32; 2],
    /// 4 for RGBA, 2 for grey and alpha, 1 for an index.
    pub(super) pixel_bytes: usize,
    pub(super) flags: u32,
    pub(super) transparent_index: u8,
    pub(super) profile: Option<Vec<u8>>,
    /// From the bottom up, with a group before its layers.
    pub(super) layers: Vec<LayerRecord>,
    pub(super) frames: Vec<Frame>,
    pub(super) tilesets: FxHashMap<u32, Tileset>,
    pub(super) tags: Vec<TagRecord>,
    pub(super) slices: Vec<(String, Vec<SliceKey>)>,
    /// The file's length.
    pub(super) bytes: u64,
}

pub(super) struct LayerRecord {
    pub(super) name: String,
    pub(super) flags: u16,
    pub(super) is_group: bool,
    /// The indices of its groups, from the outermost.
    pub(super) groups: Vec<usize>,
    pub(super) blend: BlendMode,
    pub(super) opacity: u8,
    pub(super) tileset: Option<u32>,
}

pub(super) struct Frame {
    pub(super) duration: Duration,
    /// By their layers.
    pub(super) cels: FxHashMap<usize, Cel>,
    pub(super) palette: Rc<Palette>,
}

#[derive(Clone)]
pub(super) struct Cel {
    pub(super) corner: [i64; 2],
    pub(super) opacity: u8,
    /// How many layers higher it is drawn.
    pub(super) z_index: i16,
    /// In pixels, or in tiles if its layer has a tileset.
    pub(super) size: [u16; 2],
    pub(super) data: Rc<[u8]>,
    pub(super) is_compressed: bool,
}

#[derive(Clone)]
pub(super) struct Tileset {
    pub(super) tile_size: [u16; 2],
    pub(super) count: u32,
    /// The tiles one below the other, compressed.
    pub(super) data: Rc<[u8]>,
}

pub(super) struct TagRecord {
    pub(super) name: String,
    pub(super) frames: std::ops::RangeInclusive<u16>,
    pub(super) direction: AnimationDirection,
}

pub(super) fn damaged(cause: &str) -> Error {
    Error::damaged("Aseprite file", cause)
}

fn parsed<T>(result: ParseResult<'_, T>, what: &str) -> Result<T> {
    result
        .map(|(_, value)| value)
        .map_err(|_| damaged(&format!("{what} cannot be read")))
}

/// Takes a frame or a chunk, which starts with its own length and a number, off `bytes`.
fn take_block<'a>(bytes: &mut &'a [u8]) -> Result<(u16, &'a [u8])> {
    let length = bytes
        .first_chunk()
        .map(|length| u32::from_le_bytes(*length) as usize);
    match length.and_then(|length| bytes.split_off(..length)) {
        Some([_, _, _, _, low, high, body @ ..]) => Ok((u16::from_le_bytes([*low, *high]), body)),
        _ => Err(damaged("it ends early")),
    }
}

impl Document {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let (mut rest, header) =
            parse_header(bytes).map_err(|_| damaged("its header cannot be read"))?;
        if header.width == 0 || header.height == 0 || header.frames == 0 {
            return Err(damaged("it has no pixels"));
        }
        let mut document = Self {
            size: [header.width, header.height].map(u32::from),
            pixel_bytes: header
                .color_depth
                .pixel_size()
                .ok_or_else(|| damaged("its depth is unknown"))?,
            flags: header.flags,
            transparent_index: header.transparent_index,
            bytes: bytes.len() as u64,
            ..Self::default()
        };
        for _ in 0..header.frames {
            match take_block(&mut rest)? {
                (0xF1FA, body) => document.read_frame(body)?,
                _ => return Err(damaged("a frame has no signature")),
            }
        }
        Ok(document)
    }

    pub(super) fn is_indexed(&self) -> bool {
        self.pixel_bytes == 1
    }

    fn read_frame(&mut self, body: &[u8]) -> Result<()> {
        let (&[_, _, low, high, ..], mut chunks) = body
            .split_first_chunk::<10>()
            .ok_or_else(|| damaged("it ends early"))?;
        let mut frame = Frame {
            duration: Duration::from_millis(u16::from_le_bytes([low, high]).into()),
            cels: FxHashMap::default(),
            palette: self.frames.last().map_or_else(
                || Rc::new([[0, 0, 0, 255]; 256]),
                |last| last.palette.clone(),
            ),
        };
        let mut has_new_palette = false;
        while !chunks.is_empty() {
            match take_block(&mut chunks)? {
                (LAYER, chunk) => self.read_layer(chunk)?,
                (CEL, chunk) => self.read_cel(chunk, &mut frame)?,
                (PALETTE, chunk) if self.is_indexed() => {
                    has_new_palette = true;
                    read_palette(chunk, Rc::make_mut(&mut frame.palette))?;
                }
                (OLD_PALETTE, chunk) if self.is_indexed() && !has_new_palette => {
                    read_old_palette(chunk, Rc::make_mut(&mut frame.palette))?
                }
                (PROFILE, chunk) => {
                    if let ColorProfile::EmbeddedICC(profile) =
                        parsed(parse_color_profile(chunk), "its colour profile")?.profile
                    {
                        self.profile = Some(profile.to_vec());
                    }
                }
                (TILESET, chunk) => {
                    let tileset = parsed(parse_tileset_chunk(chunk), "a tileset")?;
                    let (tile_size, count) =
                        ([tileset.width, tileset.height], tileset.number_of_tiles);
                    self.tilesets.extend(tileset.tiles.map(|tiles| {
                        (
                            tileset.id,
                            Tileset {
                                tile_size,
                                count,
                                data: tiles.data.into(),
                            },
                        )
                    }));
                }
                (TAGS, chunk) => {
                    let tags = parsed(parse_tags_chunk(chunk), "its tags")?
                        .tags
                        .into_iter();
                    self.tags.extend(tags.map(|tag| TagRecord {
                        name: tag.name.into(),
                        frames: tag.frames,
                        direction: tag.animation_direction,
                    }));
                }
                (SLICE, chunk) => {
                    let slice = parsed(parse_slice_chunk(chunk), "a slice")?;
                    self.slices.push((slice.name.into(), slice.slice_keys));
                }
                _ => {}
            }
        }
        self.frames.push(frame);
        Ok(())
    }

    fn read_layer(&mut self, chunk: &[u8]) -> Result<()> {
        let layer = parsed(parse_layer_chunk(chunk), "a layer")?;
        if usize::from(layer.child_level) > DEEPEST_GROUP {
            return Err(too_deep());
        }
        let mut groups = Vec::new();
        if let Some(last) = self.layers.last() {
            groups.clone_from(&last.groups);
            groups.extend(last.is_group.then_some(self.layers.len() - 1));
        }
        if groups.len() < layer.child_level.into() || self.layers.len() == MOST_LAYERS {
            return Err(damaged("a layer is in no group, or is one too many"));
        }
        groups.truncate(layer.child_level.into());
        self.layers.push(LayerRecord {
            name: layer.name.into(),
            flags: layer.flags.bits(),
            is_group: layer.layer_type == LayerType::Group,
            groups,
            blend: layer.blend_mode,
            opacity: layer.opacity,
            tileset: layer.tileset_index,
        });
        Ok(())
    }

    fn read_cel(&self, chunk: &[u8], frame: &mut Frame) -> Result<()> {
        let cel = parsed(parse_cel_chunk(chunk), "a cel")?;
        let layer = usize::from(cel.layer_index);
        let (size, data, is_compressed) = match cel.content {
            CelContent::Image(image) => (
                [image.width, image.height],
                image.data.into(),
                image.compressed,
            ),
            CelContent::CompressedTilemap {
                width,
                height,
                bits_per_tile: 32,
                data,
                ..
            } => ([width, height], data.into(), true),
            CelContent::LinkedCel { frame_position } => {
                let linked = self
                    .frames
                    .get(usize::from(frame_position))
                    .and_then(|frame| frame.cels.get(&layer));
                let linked = linked.ok_or_else(|| damaged("a cel is linked to none"))?;
                (linked.size, linked.data.clone(), linked.is_compressed)
            }
            _ => {
                return Err(Error::unsupported(
                    "it has a cel of an unknown kind; export it as a PNG",
                ));
            }
        };
        let corner = [cel.x, cel.y].map(i64::from);
        frame.cels.insert(
            layer,
            Cel {
                corner,
                opacity: cel.opacity,
                z_index: cel.z_index,
                size,
                data,
                is_compressed,
            },
        );
        Ok(())
    }
}

/// It has the entries from one index on, which no pixel can name beyond 255.
fn read_palette(chunk: &[u8], palette: &mut Palette) -> Result<()> {
    let (head, mut entries) = chunk
        .split_first_chunk::<20>()
        .ok_or_else(|| damaged("its palette ends early"))?;
    let [_, first, last, ..] =
        [0, 1, 2].map(|word| u32::from_le_bytes(head.as_chunks().0[word]) as usize);
    for color in palette.iter_mut().take(last.saturating_add(1)).skip(first) {
        let (rest, entry) =
            parse_palette_entry(entries).map_err(|_| damaged("its palette ends early"))?;
        *color = [
            entry.color.red,
            entry.color.green,
            entry.color.blue,
            entry.color.alpha,
        ];
        entries = rest;
    }
    Ok(())
}

fn read_old_palette(chunk: &[u8], palette: &mut Palette) -> Result<()> {
    let mut first = 0;
    for packet in parsed(parse_old_palette_chunk(chunk), "its palette")?.packets {
        first += usize::from(packet.entries_to_skip);
        for (color, new) in palette.iter_mut().skip(first).zip(&packet.colors) {
            *color = [new.red, new.green, new.blue, 255];
        }
        first += packet.colors.len();
    }
    Ok(())
}
