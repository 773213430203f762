//! Puts sprites that are ready on pages.

use std::collections::{BTreeMap, HashMap};

use super::sprite::Ready;
use crate::formats::{Listed, Sheet};
use crate::margin::Margin;
use crate::rects::Wish;
use crate::{Frame, Page, Placement, RectPacker, Rotation};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::spread::spread;

/// How far colour is spread within a sprite: as far as a filter reaches at a quarter of its size.
const SPREAD: u32 = 2;

pub(super) struct Arranger {
    pub(super) rects: RectPacker,
    pub(super) margin: Margin,
    pub(super) alias: bool,
    pub(super) bleed: bool,
}

/// Pixels that are stored once, for one sprite or several.
struct Slot<'a> {
    first: &'a Ready,
    may_turn: bool,
}

impl Arranger {
    pub(super) fn arrange(&self, sprites: &[Ready], animations: Vec<Listed>) -> Result<Sheet> {
        let (slots, slot_of) = self.slots(sprites);
        let wishes = slots.iter().map(|slot| Wish {
            size: slot
                .first
                .cut
                .pixels
                .size()
                .map(|side| side + 2 * self.margin.extrude),
            may_turn: slot.may_turn,
        });
        let by_name: HashMap<&str, usize> = sprites
            .iter()
            .map(|sprite| sprite.name.as_str())
            .zip(slot_of.iter().copied())
            .collect();
        let groups = groups(slots.len(), &animations, &by_name);
        let name = |index: usize| format!("the sprite \"{}\"", slots[index].first.name);
        let packing = self
            .rects
            .pack_wishes(&wishes.collect::<Vec<_>>(), &groups, name)?;

        let mut images: Vec<_> = packing
            .pages
            .iter()
            .map(|&[width, height]| Image::new(width, height))
            .collect();
        let places = packing.placements.iter().zip(&slots);
        let placed: Vec<_> = places
            .map(|(place, slot)| self.draw(&slot.first.cut.pixels, place, &mut images))
            .collect();
        let frames = sprites.iter().zip(slot_of).map(|(sprite, slot)| Frame {
            name: sprite.name.clone(),
            offset: sprite.cut.offset.map(|place| place as i32),
            source_size: sprite.cut.source_size,
            pivot: sprite.traits.pivot,
            duration: sprite.traits.duration,
            nine_patch: sprite.traits.nine_patch,
            ..placed[slot].clone()
        });
        let pages = images.into_iter().map(|image| Page {
            size: image.size(),
            image: Some(image),
            ..Page::default()
        });
        Ok(Sheet {
            pages: pages.collect(),
            frames: frames.collect(),
            listed: animations,
            ..Sheet::default()
        })
    }

    /// Returns each sprite's slot too.
    fn slots<'a>(&self, sprites: &'a [Ready]) -> (Vec<Slot<'a>>, Vec<usize>) {
        let mut slots = Vec::new();
        let mut slot_of = Vec::new();
        let mut known = HashMap::new();
        for sprite in sprites {
            let mut slot = slots.len();
            if self.alias {
                slot = *known.entry(&sprite.cut.pixels).or_insert(slot);
            }
            if slot == slots.len() {
                slots.push(Slot {
                    first: sprite,
                    may_turn: true,
                });
            }
            slots[slot].may_turn &= sprite.may_turn;
            slot_of.push(slot);
        }
        (slots, slot_of)
    }

    /// Returns a frame that has only its place.
    fn draw(&self, sprite: &Image, place: &Placement, pages: &mut [Image]) -> Frame {
        let rotation = if place.rotated {
            Rotation::Clockwise
        } else {
            Rotation::None
        };
        let [width, height] = rotation.turned(sprite.size());
        let mut turned = Image::new(width, height);
        for (x, y) in (0..sprite.height()).flat_map(|y| (0..sprite.width()).map(move |x| (x, y))) {
            let [u, v] = rotation.apply([x, y], sprite.size());
            turned.set_pixel(u, v, sprite.pixel(x, y));
        }
        if self.bleed {
            spread(turned.pixels_mut(), width as usize, SPREAD);
        }
        let [x, y] = [place.region.x, place.region.y].map(|edge| edge + self.margin.extrude);
        let region = Region::new(x, y, width, height);
        let page = &mut pages[place.page];
        page.copy_from(&turned, Region::new(0, 0, width, height), [x, y]);
        self.margin.draw(page, region);
        Frame {
            page: place.page,
            region,
            rotation,
            ..Frame::default()
        }
    }
}

/// The slots that animations tie together. Each slot is in one group.
fn groups(count: usize, animations: &[Listed], slots: &HashMap<&str, usize>) -> Vec<Vec<u32>> {
    let mut leaders: Vec<usize> = (0..count).collect();
    for animation in animations {
        let own: Vec<usize> = animation
            .names()
            .filter_map(|name| slots.get(name).copied())
            .collect();
        for pair in own.windows(2) {
            let [a, b] = [pair[0], pair[1]].map(|slot| leader(&mut leaders, slot));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut groups: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    for slot in 0..count {
        groups
            .entry(leader(&mut leaders, slot))
            .or_default()
            .push(slot as u32);
    }
    groups.into_values().collect()
}

fn leader(leaders: &mut [usize], mut slot: usize) -> usize {
    while leaders[slot] != slot {
        leaders[slot] = leaders[leaders[slot]];
        slot = leaders[slot];
    }
    slot
}
