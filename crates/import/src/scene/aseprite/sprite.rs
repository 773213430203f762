//! An Aseprite file as an animation, with its tags and slices.

use aseprite_loader::binary::chunks::slice::SliceKey;
use aseprite_loader::binary::chunks::tags::AnimationDirection;

use super::document::TagRecord;
use super::{LARGEST_FILE, frame, read};
use crate::picture::animation::{Animation, Key, Slice, Tag, too_long};
use crate::picture::{Opening, Reader};
use vastmap_core::base::error::Result;

/// The most frames that the tags may list together, and the most that frames times layers may come to.
const MOST_LISTED: usize = 1 << 22;

pub(crate) fn animation(file: Reader) -> Result<Animation> {
    let document = read(file, LARGEST_FILE)?;
    let count = document.frames.len();
    let tagged: usize = document
        .tags
        .iter()
        .map(|tag| tag.frames.len().min(count))
        .sum();
    if tagged > MOST_LISTED || count * document.layers.len() > MOST_LISTED {
        return Err(too_long());
    }
    let slices = document.slices.iter().map(|(name, keys)| Slice {
        name: name.clone(),
        keys: keys.iter().map(key).collect(),
    });
    Ok(Animation {
        size: document.size,
        tags: document
            .tags
            .iter()
            .map(|tag| Tag {
                name: tag.name.clone(),
                frames: played(tag, count),
            })
            .collect(),
        slices: slices.collect(),
        frames: Box::new((0..count).map(move |number| {
            Ok((
                frame(&document, number, Default::default(), Opening::PLAIN)?,
                document.frames[number].duration,
            ))
        })),
    })
}

/// Its frames for one time round.
fn played(tag: &TagRecord, count: usize) -> Vec<usize> {
    let mut frames: Vec<usize> = tag
        .frames
        .clone()
        .map(usize::from)
        .take_while(|frame| *frame < count)
        .collect();
    if matches!(
        tag.direction,
        AnimationDirection::Reverse | AnimationDirection::PingPongReverse
    ) {
        frames.reverse();
    }
    if matches!(
        tag.direction,
        AnimationDirection::PingPong | AnimationDirection::PingPongReverse
    ) && frames.len() > 2
    {
        let turn = frames.len();
        frames.extend_from_within(1..turn - 1);
        frames[turn..].reverse();
    }
    frames
}

fn key(key: &SliceKey) -> Key {
    Key {
        frame: key.frame_number as usize,
        corner: [key.x, key.y],
        size: [key.width, key.height],
        pivot: key.pivot.map(|pivot| [pivot.x, pivot.y]),
        centre: key
            .nine_patch
            .map(|centre| ([centre.x, centre.y], [centre.width, centre.height])),
    }
}
