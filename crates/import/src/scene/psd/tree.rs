//! From a Photoshop file's flat list of records to its tree of layers.

use super::channel::{Channel, Shape};
use super::cursor::{Cursor, damaged};
use super::document::{Document, Mode};
use super::names;
use super::record::{Record, Role, TRANSPARENCY};
use crate::picture::Depth;
use crate::scene::area::Area;
use crate::scene::blend::Color;
use crate::scene::choice::{DEEPEST_GROUP, too_deep};
use crate::scene::painting::{Content, Layer, Mask, NextRow, Plane, PlaneSource};
use vastmap_core::base::error::Result;

const ALPHA: std::ops::Range<usize> = 3..4;

/// A channel's data, and the parts of a colour that it gives.
type Feed = (Cursor, std::ops::Range<usize>);

/// From the bottom up.
pub(super) fn read(document: &Document) -> Result<Vec<Layer>> {
    let Some(mut data) = document.layers.data.clone() else {
        return Ok(Vec::new());
    };
    let records = (0..document.layers.count).map(|_| Record::read(&mut data));
    let records = records.collect::<Result<Vec<_>>>()?;

    let unbalanced = || damaged("its groups do not close");
    let mut layers = Vec::new();
    let mut outer = Vec::new();
    for record in records {
        let channels = record
            .channels
            .iter()
            .map(|&(id, length)| Ok((id, data.take(length)?)));
        let channels = channels.collect::<Result<Vec<_>>>()?;
        let content = match record.role {
            Role::GroupBottom if outer.len() == DEEPEST_GROUP => return Err(too_deep()),
            Role::GroupBottom => {
                outer.push(std::mem::take(&mut layers));
                continue;
            }
            Role::Group => Content::Group {
                layers: std::mem::replace(&mut layers, outer.pop().ok_or_else(unbalanced)?),
                is_isolated: &record.blend != b"pass" || record.fill < 255,
            },
            Role::Layer => Content::Pixels(pixels(&record, &channels, document)),
        };
        layers.push(layer(record, &channels, content, document.depth));
    }
    if !outer.is_empty() {
        return Err(unbalanced());
    }
    Ok(layers)
}

fn find(channels: &[(i16, Cursor)], wanted: i16) -> Option<Cursor> {
    let found = channels.iter().find(|(id, _)| *id == wanted);
    found.map(|(_, data)| data.clone())
}

fn layer(record: Record, channels: &[(i16, Cursor)], content: Content, depth: Depth) -> Layer {
    let masks = record.masks.into_iter().filter_map(|mask| {
        let feed = (find(channels, mask.channel)?, ALPHA);
        Some(Mask {
            plane: plane(mask.area, depth, vec![feed]),
            outside: f32::from(mask.outside) / 255.0,
        })
    });
    Layer {
        is_visible: record.is_visible,
        opacity: f32::from(record.opacity) / 255.0,
        fill: f32::from(record.fill) / 255.0,
        mode: names::mode(&record.blend),
        is_clipped: record.is_clipped,
        masks: masks.collect(),
        effects: record.effects,
        obstacle: record.obstacle,
        ..Layer::plain(&record.name, content)
    }
}

fn pixels(record: &Record, channels: &[(i16, Cursor)], document: &Document) -> PlaneSource {
    if record.area.is_empty() {
        return PlaneSource::none();
    }
    let parts: &[_] = match document.mode {
        Mode::Rgb => &[(0, 0..1), (1, 1..2), (2, 2..3)],
        _ => &[(0, 0..3)],
    };
    let colors = parts
        .iter()
        .map(|(id, parts)| Some((find(channels, *id)?, parts.clone())));
    let Some(mut feeds) = colors.collect::<Option<Vec<Feed>>>() else {
        return PlaneSource::new(|| Err(damaged("a layer lacks a colour")));
    };
    feeds.extend(find(channels, TRANSPARENCY).map(|data| (data, ALPHA)));
    plane(record.area.clone(), document.depth, feeds)
}

fn plane(area: Area, depth: Depth, feeds: Vec<Feed>) -> PlaneSource {
    let shape = Shape {
        size: area.size().map(|side| side as u32),
        depth,
    };
    let bytes = feeds
        .iter()
        .map(|(data, _)| shape.decoder_bytes(data.left()))
        .sum();
    PlaneSource::new(move || {
        let feeds = feeds.clone();
        Ok(Plane::new(area.clone(), bytes, move || {
            rows_of(&feeds, shape)
        }))
    })
}

fn rows_of(feeds: &[Feed], shape: Shape) -> Result<NextRow> {
    let mut channels = Vec::new();
    for (data, parts) in feeds {
        channels.push((Channel::open(data.clone(), shape, 0, 1)?, parts.clone()));
    }
    Ok(Box::new(move |colors| {
        colors.fill([1.0; 4]);
        for (channel, parts) in &mut channels {
            let row = channel.next()?;
            parts
                .clone()
                .for_each(|part| spread(row, shape.depth, part, colors));
        }
        Ok(())
    }))
}

fn spread(row: &[u8], depth: Depth, part: usize, colors: &mut [Color]) {
    match depth {
        Depth::Eight => {
            for (color, sample) in colors.iter_mut().zip(row) {
                color[part] = f32::from(*sample) / 255.0;
            }
        }
        Depth::Sixteen => {
            for (color, sample) in colors.iter_mut().zip(row.as_chunks().0) {
                color[part] = f32::from(u16::from_be_bytes(*sample)) / 65535.0;
            }
        }
    }
}
