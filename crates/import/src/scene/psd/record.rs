//! What a Photoshop file says of one layer, or of the start or the end of a group.

use super::cursor::{Cursor, Key, damaged};
use super::document::LONGEST_SIDE;
use super::{effects, names};
use crate::scene::area::Area;
use crate::scene::blend::Blend;
use crate::scene::painting::Effects;
use vastmap_core::base::error::Result;

pub(super) const TRANSPARENCY: i16 = -1;
const MASK: i16 = -2;
/// The painted mask of a layer that has a vector mask too.
const SECOND_MASK: i16 = -3;
const MOST_CHANNELS: u16 = 64;

const IS_HIDDEN: u8 = 2;
const MASK_IS_OFF: u8 = 2;
const MASK_HAS_PARAMETERS: u8 = 16;
const PATH_IS_OFF: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Layer,
    /// The record below a group's layers, and the group's own above them.
    GroupBottom,
    Group,
}

pub(super) struct Record {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) area: Area,
    /// Each one's number and stored length.
    pub(super) channels: Vec<(i16, u64)>,
    pub(super) blend: Key,
    pub(super) opacity: u8,
    pub(super) fill: u8,
    pub(super) is_clipped: bool,
    pub(super) is_visible: bool,
    pub(super) masks: Vec<MaskRecord>,
    pub(super) effects: Result<Effects, String>,
    pub(super) obstacle: Option<String>,
}

pub(super) struct MaskRecord {
    pub(super) channel: i16,
    pub(super) area: Area,
    pub(super) outside: u8,
}

/// What only matters together with something else.
#[derive(Default)]
struct Traits {
    is_fill: bool,
    has_path: bool,
    has_old_effects: bool,
    has_effects: bool,
    groups_effects: bool,
    masks_effects: bool,
    blends_clipped_apart: bool,
}

impl Record {
    pub(super) fn read(list: &mut Cursor) -> Result<Self> {
        let area = read_area(list)?;
        let count = list.u16()?;
        if count > MOST_CHANNELS {
            return Err(damaged("a layer has too many channels"));
        }
        let channels = (0..count).map(|_| Ok((list.u16()? as i16, list.wide_length()?)));
        let channels = channels.collect::<Result<_>>()?;
        if &list.bytes()? != b"8BIM" {
            return Err(damaged("a layer has no signature"));
        }
        let blend = list.bytes()?;
        let [opacity, clipping, flags, _] = list.bytes()?;
        let mut extra = list.section()?;
        let masks = extra.section()?;
        let ranges = extra.section()?.into_bytes()?;
        let old_name = extra.short_string(4)?.into_bytes()?;
        let mut record = Self {
            name: String::from_utf8_lossy(&old_name).into_owned(),
            role: Role::Layer,
            area,
            channels,
            blend,
            opacity,
            fill: 255,
            is_clipped: clipping != 0,
            is_visible: flags & IS_HIDDEN == 0,
            masks: Vec::new(),
            effects: Ok(Effects::default()),
            obstacle: names::in_ranges(&ranges),
        };
        record.read_masks(masks)?;
        record.read_blocks(extra)?;
        Ok(record)
    }

    fn read_masks(&mut self, mut data: Cursor) -> Result<()> {
        if data.left() == 0 {
            return Ok(());
        }
        let area = read_area(&mut data)?;
        let [outside, flags] = data.bytes()?;
        self.add_mask(MASK, area, outside, flags);
        if self.channels.iter().any(|(id, _)| *id == SECOND_MASK) {
            let [flags, outside] = data.bytes()?;
            self.add_mask(SECOND_MASK, read_area(&mut data)?, outside, flags);
        }
        Ok(())
    }

    fn add_mask(&mut self, channel: i16, area: Area, outside: u8, flags: u8) {
        if flags & MASK_IS_OFF != 0 {
            return;
        }
        if flags & MASK_HAS_PARAMETERS != 0 {
            self.obstacle = Some("a mask with a density or a feather".into());
        }
        self.masks.push(MaskRecord {
            channel,
            area,
            outside,
        });
    }

    fn read_blocks(&mut self, mut list: Cursor) -> Result<()> {
        let mut traits = Traits::default();
        while let Some((key, mut block)) = list.block()? {
            if let Some(obstacle) = names::in_block(&key, block.clone())? {
                self.obstacle = Some(obstacle);
            }
            match &key {
                b"luni" => self.name = read_name(block)?,
                b"lsct" | b"lsdk" => self.read_role(block)?,
                b"iOpa" => self.fill = block.u8()?,
                b"clbl" => traits.blends_clipped_apart = block.u8()? == 0,
                b"SoCo" | b"GdFl" | b"PtFl" | b"vscg" => traits.is_fill = true,
                b"vmsk" | b"vsms" => {
                    block.u32()?;
                    traits.has_path = block.u32()? & PATH_IS_OFF == 0;
                }
                b"lrFX" => traits.has_old_effects = true,
                b"infx" => traits.groups_effects = block.u8()? != 0,
                b"lmgm" => traits.masks_effects = block.u8()? != 0,
                b"lfx2" | b"lmfx" | b"lfxs" => {
                    traits.has_effects = true;
                    self.effects = effects::read(block);
                }
                _ => {}
            }
        }
        match &mut self.effects {
            Ok(_) if traits.has_old_effects && !traits.has_effects => {
                self.effects = Err("an effect of Photoshop 5".into())
            }
            Ok(effects)
                if traits.masks_effects
                    && !self.masks.is_empty()
                    && !effects.strokes.is_empty() =>
            {
                self.effects = Err("a stroke under \"Layer Mask Hides Effects\"".into());
            }
            Ok(effects) => effects.are_grouped = traits.groups_effects,
            Err(_) => {}
        }
        if let Some(obstacle) = self.obstacle_among(&traits) {
            self.obstacle = Some(obstacle.into());
        }
        Ok(())
    }

    fn obstacle_among(&self, traits: &Traits) -> Option<&'static str> {
        let blend = names::mode(&self.blend).unwrap_or_default();
        // A shape's pixels are stored with its path applied. Any other layer's are not.
        if traits.has_path && !traits.is_fill {
            Some("a vector mask")
        } else if traits.is_fill && self.area.is_empty() {
            Some("a fill that is saved without its pixels")
        } else if traits.blends_clipped_apart && blend != Blend::Normal {
            Some("\"Blend Clipped Layers as Group\" switched off")
        } else {
            None
        }
    }

    fn read_role(&mut self, mut block: Cursor) -> Result<()> {
        self.role = match block.u32()? {
            1 | 2 => Role::Group,
            3 => Role::GroupBottom,
            _ => return Ok(()),
        };
        if block.left() >= 8 {
            block.take(4)?;
            self.blend = block.bytes()?;
        }
        Ok(())
    }
}

fn read_area(data: &mut Cursor) -> Result<Area> {
    let mut edges = [0; 4];
    for edge in &mut edges {
        *edge = i64::from(data.u32()? as i32);
    }
    let [top, left, bottom, right] = edges;
    let area = Area {
        columns: left..right,
        rows: top..bottom,
    };
    if area.size().iter().any(|side| *side > LONGEST_SIDE.into()) {
        return Err(damaged("a layer is impossibly large"));
    }
    Ok(area)
}

fn read_name(mut block: Cursor) -> Result<String> {
    let units = block.u32()?;
    let bytes = block.take(2 * u64::from(units))?.into_bytes()?;
    let (name, _) = encoding_rs::UTF_16BE.decode_without_bom_handling(&bytes);
    Ok(name.trim_end_matches('\0').to_owned())
}
