//! A Photoshop file's header, its resources, and where its layers and its flattened picture are.

use super::cursor::{Cursor, damaged};
use crate::picture::{Depth, Section};
use vastmap_core::base::error::{Error, Result};

/// Photoshop's own limits.
pub(super) const LONGEST_SIDE: u32 = 300_000;
const MOST_CHANNELS: u16 = 56;

const ALPHA_NAMES: [u16; 2] = [1006, 1045];
const PROFILE: u16 = 1039;
const TRANSPARENT_INDEX: u16 = 1047;
const ALPHA_IDENTIFIERS: u16 = 1053;
const VERSION_INFO: u16 = 1057;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Grey,
    Indexed,
    Rgb,
    Cmyk,
}

pub(super) struct Document {
    pub(super) size: [u32; 2],
    pub(super) channels: usize,
    pub(super) depth: Depth,
    pub(super) mode: Mode,
    /// All the reds, then the greens and the blues.
    pub(super) palette: Cursor,
    pub(super) resources: Resources,
    pub(super) layers: Layers,
    pub(super) flattened: Cursor,
}

#[derive(Default)]
pub(super) struct Resources {
    pub(super) profile: Option<Vec<u8>>,
    pub(super) transparent_index: Option<u16>,
    /// Those of the channels after the colours. Transparency has 0.
    alpha_identifiers: Vec<u32>,
    /// Saved without "Maximize Compatibility", it has a blank one in its place.
    pub(super) lacks_flattened: bool,
    /// Photoshop writes one, and most other editors do not.
    pub(super) has_version: bool,
    has_alpha_names: bool,
}

#[derive(Default)]
pub(super) struct Layers {
    pub(super) count: u16,
    /// Their records, and then their channels.
    pub(super) data: Option<Cursor>,
    has_flattened_alpha: bool,
}

impl Mode {
    pub(super) fn colors(self) -> usize {
        match self {
            Self::Grey | Self::Indexed => 1,
            Self::Rgb => 3,
            Self::Cmyk => 4,
        }
    }
}

fn unreadable(kind: &str, remedy: &str) -> Error {
    Error::unsupported(format!(
        "{kind} Photoshop files are not read; under Image > Mode, choose {remedy}"
    ))
}

impl Document {
    pub(super) fn read(file: Section) -> Result<Self> {
        let mut file = Cursor::new(file);
        file.take(4)?;
        file.is_large = match file.u16()? {
            1 => false,
            2 => true,
            _ => return Err(damaged("its version is unknown")),
        };
        file.take(6)?;
        let channels = file.u16()?;
        let height = file.u32()?;
        let width = file.u32()?;
        let bits = file.u16()?;
        let mode = match file.u16()? {
            0 => return Err(unreadable("bitmap", "Grayscale")),
            1 => Mode::Grey,
            2 => Mode::Indexed,
            3 => Mode::Rgb,
            4 => Mode::Cmyk,
            7 => return Err(unreadable("multichannel", "RGB Color")),
            8 => return Err(unreadable("duotone", "RGB Color")),
            9 => return Err(unreadable("Lab", "RGB Color")),
            _ => return Err(damaged("its colour mode is unknown")),
        };
        let depth = match bits {
            8 => Depth::Eight,
            16 if mode != Mode::Indexed => Depth::Sixteen,
            32 => return Err(unreadable("32-bit", "16 or 8 Bits/Channel")),
            _ => return Err(damaged("its depth is unknown")),
        };
        let has_size = [width, height]
            .iter()
            .all(|side| (1..=LONGEST_SIDE).contains(side));
        if !has_size || !(mode.colors()..=MOST_CHANNELS.into()).contains(&channels.into()) {
            return Err(damaged("its size or its number of channels is impossible"));
        }
        Ok(Self {
            size: [width, height],
            channels: channels.into(),
            depth,
            mode,
            palette: file.section()?,
            resources: Resources::read(file.section()?)?,
            layers: Layers::read(file.wide_section()?)?,
            flattened: file,
        })
    }

    /// Whether neither the layer count nor a name says what an extra channel is. Photoshop names a saved selection.
    pub(super) fn is_alpha_in_doubt(&self) -> bool {
        let is_described =
            self.resources.has_alpha_names || !self.resources.alpha_identifiers.is_empty();
        self.layers.count > 0 && !self.layers.has_flattened_alpha && !is_described
    }

    /// Which channel of the flattened picture is its transparency. Any others are saved selections and spot colours.
    pub(super) fn alpha_channel(&self) -> Option<usize> {
        let first = self.mode.colors();
        let identifiers = &self.resources.alpha_identifiers;
        let channel = if self.layers.has_flattened_alpha || self.is_alpha_in_doubt() {
            first
        } else if self.layers.count > 0 || self.mode == Mode::Indexed {
            return None;
        } else if identifiers.is_empty() {
            first
        } else {
            let place = identifiers.iter().position(|identifier| *identifier == 0)?;
            self.channels.checked_sub(identifiers.len() - place)?
        };
        (first..self.channels).contains(&channel).then_some(channel)
    }
}

impl Resources {
    fn read(mut list: Cursor) -> Result<Self> {
        let mut resources = Self::default();
        while list.left() >= 12 {
            list.take(4)?;
            let id = list.u16()?;
            list.short_string(2)?;
            let mut data = list.section()?;
            list.pad(data.left(), 2);
            match id {
                PROFILE => resources.profile = Some(data.into_bytes()?),
                TRANSPARENT_INDEX => resources.transparent_index = Some(data.u16()?),
                ALPHA_IDENTIFIERS => {
                    let identifiers = std::iter::from_fn(|| data.u32().ok());
                    resources.alpha_identifiers = identifiers.take(MOST_CHANNELS.into()).collect();
                }
                VERSION_INFO => {
                    resources.lacks_flattened = matches!(data.bytes()?, [_, _, _, _, 0]);
                    resources.has_version = true;
                }
                _ if ALPHA_NAMES.contains(&id) => resources.has_alpha_names |= data.left() > 0,
                _ => {}
            }
        }
        Ok(resources)
    }
}

impl Layers {
    fn read(mut section: Cursor) -> Result<Self> {
        let mut layers = Self::default();
        if section.left() == 0 {
            return Ok(layers);
        }
        layers.take_list(section.wide_section()?)?;
        // The global mask, which some writers leave out.
        let mut after_mask = section.clone();
        if after_mask.section().is_ok() {
            section = after_mask;
        }
        while let Some((key, block)) = section.block()? {
            match &key {
                b"Layr" | b"Lr16" => layers.take_list(block)?,
                b"Mtrn" | b"Mt16" => layers.has_flattened_alpha = true,
                _ => {}
            }
        }
        Ok(layers)
    }

    fn take_list(&mut self, mut list: Cursor) -> Result<()> {
        if list.left() >= 2 {
            let count = list.u16()? as i16;
            self.has_flattened_alpha |= count < 0;
            self.count = count.unsigned_abs();
            self.data = Some(list);
        }
        Ok(())
    }
}
