//! A tile with channels: the picture's file, each channel's file, and then where each of those begins.

use super::Part;
use crate::{Map, TileData};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::halve::Halving;
use vastmap_core::base::image::Image;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::grid::TileId;

pub const MOST_CHANNELS: usize = 7;
/// The channel that engines light by.
pub const NORMAL: &str = "normal";
/// Names that `join` has other uses for.
const RESERVED: [&str; 3] = ["ground", "props", "solid"];

/// What a channel has where its source has nothing.
pub fn neutral(name: &str) -> [u8; 4] {
    if name == NORMAL {
        [128, 128, 255, 255]
    } else {
        [0; 4]
    }
}

pub fn halving(name: &str, filter: Filter) -> Halving {
    match Halving::new(filter, true) {
        Halving::Values if name == NORMAL => Halving::Normals,
        halving => halving,
    }
}

/// A name goes into shaders, so it is an identifier.
pub fn check_names(names: &[String]) -> Result<()> {
    if names.len() > MOST_CHANNELS {
        return Err(Error::usage(format!(
            "a map has at most {MOST_CHANNELS} channels; put several values into the colours of one"
        )));
    }
    for name in names {
        let is_identifier = (1..=32).contains(&name.len())
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_identifier || RESERVED.contains(&name.as_str()) {
            return Err(Error::usage(format!(
                "'{}' cannot name a channel; use up to 32 letters, digits and underscores, with a letter first, and not {}",
                name.escape_debug(),
                RESERVED.join(", ")
            )));
        }
    }
    Ok(())
}

/// Adds the channels' files to the picture's.
pub fn append<'a>(tile: &mut Vec<u8>, channels: impl IntoIterator<Item = &'a [u8]>) {
    let mut starts = Vec::new();
    for channel in channels {
        starts.push(tile.len() as u32);
        tile.extend_from_slice(channel);
    }
    if !starts.is_empty() {
        tile.extend(starts.iter().flat_map(|start| start.to_le_bytes()));
        tile.push(starts.len() as u8);
    }
}

/// One of the files in a tile that has channels. Plane 0 is the picture.
fn plane(tile: &[u8], index: usize) -> Result<&[u8]> {
    let find = || {
        let (count, rest) = tile.split_last()?;
        let (files, starts) =
            rest.split_at_checked(rest.len().checked_sub(4 * usize::from(*count))?)?;
        let starts = starts
            .as_chunks()
            .0
            .iter()
            .map(|start| u32::from_le_bytes(*start) as usize);
        let mut edges = [0]
            .into_iter()
            .chain(starts)
            .chain([files.len()])
            .skip(index);
        files.get(edges.next()?..edges.next()?)
    };
    find().ok_or_else(|| Error::corrupt("the tile lacks its channels; slice the map again, and let no other tool rewrite its tiles"))
}

impl Map {
    /// The file within a stored tile that has this part's picture.
    pub(crate) fn own_file<'a>(&self, tile: &'a [u8]) -> Result<&'a [u8]> {
        match self.0.part {
            Part::Channel(index) => plane(tile, 1 + index),
            _ if self
                .0
                .facts
                .as_ref()
                .is_some_and(|facts| !facts.channels.is_empty()) =>
            {
                plane(tile, 0)
            }
            _ => Ok(tile),
        }
    }

    /// What [`decode`](Self::decode) leaves out.
    #[doc(hidden)]
    pub async fn decode_channels(&self, tile: TileId, data: &TileData) -> Result<Vec<Image>> {
        match data {
            TileData::Encoded(bytes) => {
                let mut channels = Vec::new();
                for index in 1..=self.channels().len() {
                    let file = self.blame(tile, plane(bytes, index))?;
                    channels.push(
                        self.blame(
                            tile,
                            self.decode_file(tile, file, Fidelity::Exact, Vec::new)
                                .await,
                        )?,
                    );
                }
                Ok(channels)
            }
            TileData::Planes(_, channels) => Ok(channels.clone()),
            _ => Ok(Vec::new()),
        }
    }

    /// Those of its [top tile](Self::decoded_top).
    #[doc(hidden)]
    pub fn top_channels(&self) -> &[Image] {
        &self.0.top_channels
    }
}
