//! Takes an input's objects and props, and keeps equal pictures once.

use std::io;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pieces::{self, PieceStore};
use crate::Slicer;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Region;
use vastmap_core::base::text;
use vastmap_core::object::Object;
use vastmap_import::scene::lifted::{Cutout, Frames, Sink};
use vastmap_map::parts::props::{Frame, LARGEST_PIECE, Picture, Piece};

/// What a prop takes until it is stored, with a picture of its own.
const PROP_BYTES: u64 = 512;

pub(super) struct Collector<'a> {
    pub(super) objects: Vec<Object>,
    pub(super) props: Props,
    numbers: FxHashMap<Picture, usize>,
    prop_ids: FxHashSet<u64>,
    /// How many objects have come with each id.
    object_ids: FxHashMap<String, u64>,
    bytes: u64,
    options: &'a Slicer,
}

pub(super) struct Props {
    pub(super) list: Vec<RankedProp>,
    /// Until they are packed, their pieces' `sheet` is a number in the store.
    pub(super) pictures: Vec<Picture>,
    pub(super) store: PieceStore,
}

pub(super) struct RankedProp {
    pub(super) prop: Cutout,
    pub(super) rank: u32,
}

impl<'a> Collector<'a> {
    pub(super) fn new(scratch: &Path, options: &'a Slicer) -> io::Result<Self> {
        Ok(Self {
            objects: Vec::new(),
            props: Props {
                list: Vec::new(),
                pictures: Vec::new(),
                store: PieceStore::new(scratch)?,
            },
            numbers: FxHashMap::default(),
            prop_ids: FxHashSet::default(),
            object_ids: FxHashMap::default(),
            bytes: 0,
            options,
        })
    }

    fn hold(&mut self, bytes: u64) -> Result<()> {
        self.options.cancel.check()?;
        self.bytes += bytes;
        if self.bytes <= self.options.max_memory {
            return Ok(());
        }
        Err(Error::limit(format!(
            "{} props and {} objects take over {}; erase stray pixels from the layers of props, or raise --max-memory",
            self.props.list.len(),
            self.objects.len(),
            text::bytes(self.options.max_memory)
        )))
    }
}

impl Sink for Collector<'_> {
    fn picture(&mut self, frames: Frames) -> Result<usize> {
        let [width, height] = frames[0].0.size();
        let mut picture = Picture {
            size: [width, height],
            mask: Default::default(),
            frames: Vec::new(),
        };
        for (image, milliseconds) in frames {
            picture.cover(&image);
            let mut frame = Frame {
                milliseconds,
                pieces: Vec::new(),
            };
            for y in (0..height).step_by(LARGEST_PIECE as usize) {
                for x in (0..width).step_by(LARGEST_PIECE as usize) {
                    let place = Region::new(
                        x,
                        y,
                        LARGEST_PIECE.min(width - x),
                        LARGEST_PIECE.min(height - y),
                    );
                    if let Some(pixels) = pieces::cut(&image, place) {
                        frame.pieces.push(Piece {
                            place,
                            group: 0,
                            sheet: self.props.store.add(&[pixels])?,
                            corner: [0; 2],
                        });
                    }
                }
            }
            picture.frames.push(frame);
        }
        if let Some(number) = self.numbers.get(&picture) {
            return Ok(*number);
        }
        self.numbers
            .insert(picture.clone(), self.props.pictures.len());
        self.props.pictures.push(picture);
        Ok(self.props.pictures.len() - 1)
    }

    fn prop(&mut self, mut prop: Cutout) -> Result<()> {
        self.hold(PROP_BYTES)?;
        while !self.prop_ids.insert(prop.id) {
            prop.id += 1;
        }
        self.props.list.push(RankedProp { prop, rank: 0 });
        Ok(())
    }

    fn object(&mut self, mut object: Object) -> Result<()> {
        let own_picture = object.tile.as_ref().filter(|tile| {
            tile.tileset.is_empty() && std::sync::Arc::strong_count(&tile.image) == 1
        });
        self.hold(object.bytes() + own_picture.map_or(0, |tile| tile.image.pixels().len() as u64))?;
        // Two layers of a painting may have one name.
        while let Some(count) = self.object_ids.get_mut(&object.id) {
            *count += 1;
            object.id = format!("{}~{count}", object.id);
        }
        self.object_ids.insert(object.id.clone(), 1);
        self.objects.push(object);
        Ok(())
    }
}

impl Props {
    /// Each piece of each prop, with its place on the map.
    pub(super) fn placements(&self) -> impl Iterator<Item = (Region, &Piece)> {
        self.list.iter().flat_map(|RankedProp { prop, .. }| {
            self.pictures[prop.picture]
                .pieces()
                .map(|piece| (piece.within(prop.bounds), piece))
        })
    }
}
