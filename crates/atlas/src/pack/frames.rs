//! The sprites and animations that one file of several frames makes.
//!
//! `hero.aseprite` gives `hero_0.aseprite`, `hero_1.aseprite` and so on, an animation `hero/run` for each tag or else one named
//! `hero`, and a sprite `hero/shield.aseprite` for each slice.

use std::collections::{BTreeMap, HashSet};

use super::cut::Cut;
use super::room::Tally;
use super::sprite::{Art, Sprite, Traits};
use crate::formats::Listed;
use crate::names;
use crate::nine_patch::{Borders, NinePatch};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_import::picture::animation::{Animation, Key, Slice};

/// What a file adds to a packer.
#[derive(Default)]
pub(super) struct Added {
    pub(super) sprites: Vec<(String, Sprite)>,
    pub(super) animations: Vec<Listed>,
    pub(super) warnings: Vec<String>,
}

/// `name` is the file's as a sprite, and `shown` what messages call it.
pub(super) fn read(
    mut animation: Animation,
    name: &str,
    shown: &str,
    may_trim: bool,
    tally: &Tally,
) -> Result<Added> {
    let stem = names::without_extension(name);
    let extension = &name[stem.len()..];
    let slices = std::mem::take(&mut animation.slices);
    let mut keys = keys_by_frame(&slices, stem);
    let mut frames = Vec::new();
    let mut parts = Vec::new();
    let size = animation.size;
    let mut warnings = animation.for_each_frame(shown, |image, duration| {
        for (name, key) in keys.remove(&frames.len()).unwrap_or_default() {
            parts.push((name + extension, part(&image, key, tally).at(shown)?));
        }
        let cut = if may_trim {
            Cut::new(image).trimmed()
        } else {
            Cut::new(image)
        };
        tally.add(cut.bytes()).at(shown)?;
        let traits = Traits {
            duration: Some(duration),
            pivot: pivot_at(&slices, frames.len(), size),
            is_tagged: true,
            ..Traits::default()
        };
        frames.push(Sprite {
            art: Art::Held(cut),
            traits,
        });
        Ok(())
    })?;
    if let [only] = &mut frames[..] {
        // It is as any still picture, which its name may make a frame of an animation.
        only.traits.duration = None;
        only.traits.is_tagged = !animation.tags.is_empty();
    }
    let frame_names: Vec<String> = match frames.len() {
        1 => vec![name.to_owned()],
        count => (0..count)
            .map(|number| format!("{stem}_{number}{extension}"))
            .collect(),
    };
    let mut animations = Vec::new();
    for tag in animation.tags.iter().filter(|tag| !tag.frames.is_empty()) {
        animations.push(Listed::new(
            &format!("{stem}/{}", tag.name),
            tag.frames
                .iter()
                .map(|number| frame_names[*number].as_str()),
        ));
    }
    if animations.is_empty() && frames.len() > 1 {
        animations.push(Listed::new(stem, frame_names.iter().map(String::as_str)));
    }
    if frames.is_empty() {
        warnings.push(format!("{shown}: passed over, since it has no frame"));
    }
    Ok(Added {
        sprites: frame_names.into_iter().zip(frames).chain(parts).collect(),
        animations,
        warnings,
    })
}

/// Each key that has a size, with its sprite's name. That has the frame's number if the slice moves.
fn keys_by_frame<'a>(slices: &'a [Slice], stem: &str) -> BTreeMap<usize, Vec<(String, &'a Key)>> {
    let mut keys: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut taken = HashSet::new();
    for slice in slices {
        for key in slice.keys.iter().filter(|key| !key.size.contains(&0)) {
            let number = if slice.keys.len() > 1 {
                format!("_{}", key.frame)
            } else {
                String::new()
            };
            let name = names::numbered(
                &format!("{stem}/{}{number}", slice.name),
                taken.len() + 1,
                |name| taken.contains(name),
            );
            taken.insert(name.clone());
            keys.entry(key.frame).or_default().push((name, key));
        }
    }
    keys
}

/// That of the first slice that has one in this frame, as a share of the canvas.
fn pivot_at(slices: &[Slice], frame: usize, canvas: [u32; 2]) -> Option<[f32; 2]> {
    slices.iter().find_map(|slice| {
        let key = slice.keys[..slice.keys.partition_point(|key| key.frame <= frame)].last()?;
        let pivot = key.pivot.filter(|_| !key.size.contains(&0))?;
        Some(
            [0, 1].map(|axis| (key.corner[axis] as f32 + pivot[axis] as f32) / canvas[axis] as f32),
        )
    })
}

/// A slice's pixels. What it has off the canvas is transparent.
fn part(frame: &Image, key: &Key, tally: &Tally) -> Result<Sprite> {
    let [width, height] = key.size;
    if width.max(height) > Image::MAX_SIDE {
        return Err(Error::limit(
            "a slice is over 16,384 px a side; make it smaller in Aseprite",
        ));
    }
    tally.add(u64::from(width) * u64::from(height) * 4)?;
    let within = |axis: usize, place: i64| place.clamp(0, frame.size()[axis].into()) as u32;
    let start = [0, 1].map(|axis| within(axis, key.corner[axis].into()));
    let end = [0, 1].map(|axis| {
        within(
            axis,
            i64::from(key.corner[axis]) + i64::from(key.size[axis]),
        )
    });
    let mut image = Image::new(width, height);
    if start[0] < end[0] && start[1] < end[1] {
        let target =
            [0, 1].map(|axis| (i64::from(start[axis]) - i64::from(key.corner[axis])) as u32);
        image.copy_from(
            frame,
            Region::new(start[0], start[1], end[0] - start[0], end[1] - start[1]),
            target,
        );
    }
    let nine_patch = key.centre.map(|(corner, size)| {
        let [left, top] = [0, 1].map(|axis| (corner[axis].max(0) as u32).min(key.size[axis]));
        let [right, bottom] = [
            (width - left).saturating_sub(size[0]),
            (height - top).saturating_sub(size[1]),
        ];
        NinePatch::new(
            Borders {
                left,
                top,
                right,
                bottom,
            },
            None,
        )
    });
    let pivot = key
        .pivot
        .map(|pivot| [0, 1].map(|axis| pivot[axis] as f32 / key.size[axis] as f32));
    Ok(Sprite {
        art: Art::Held(Cut::new(image)),
        traits: Traits {
            pivot,
            nine_patch,
            is_tagged: true,
            ..Traits::default()
        },
    })
}
