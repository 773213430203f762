//! From stored tiles to pixels.

use std::future::poll_fn;
use std::path::Path;
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::task::Poll;

use super::layout::Edge;
use super::vigil::Vigil;
use super::{Map, TileData, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, ErrorKind, Result, contain};
use vastmap_core::base::image::{Image, Region, repeat_edges};
use vastmap_core::base::task::finish;
use vastmap_core::base::{parallel, text};
use vastmap_core::codec::apart::{self, Fidelity};
use vastmap_core::codec::{self, Expect};
use vastmap_core::grid::TileId;
use vastmap_core::io::Draft;

/// The most that is read into one picture.
const MAX_BYTES: u64 = 2 << 30;

impl Map {
    /// Reads one tile, [`tile_size`](vastmap_core::Pyramid::tile_size) square, with the map's edge repeated where it hangs
    /// over. This blocks; a game uses a `Streamer`.
    ///
    /// # Errors
    /// When the map has no such tile, or the tile is missing, undecodable or of the wrong size.
    pub fn read_tile(&self, tile: TileId) -> Result<Image> {
        let pyramid = self.pyramid();
        if !pyramid.contains(tile) {
            return Err(Error::usage(format!("the map has no tile {tile}")));
        }
        Ok(self
            .load(tile)?
            .unwrap_or_else(|| Image::new(pyramid.tile_size(), pyramid.tile_size())))
    }

    /// Reads a rectangle of a level, given in that level's texels. This blocks.
    ///
    /// # Errors
    /// When the rectangle is not within the level, would take more than 2 GiB, or a tile cannot be read.
    pub fn read_region(&self, level: u8, region: Region) -> Result<Image> {
        self.check_region(level, region)?;
        let bytes = (u64::from(region.width) * u64::from(region.height)).saturating_mul(4);
        if bytes > MAX_BYTES {
            let bytes = text::bytes(bytes);
            return Err(Error::limit(format!(
                "that takes {bytes} at once; choose a smaller region or a coarser level"
            )));
        }
        let pyramid = self.pyramid();
        let output = Mutex::new(Image::new(region.width, region.height));
        parallel::try_for_each(pyramid.owners(level, region).iter(), |tile| {
            let Some(image) = self.load(tile)? else {
                return Ok(());
            };
            let (part, corner) = pyramid.share_of(tile, region);
            let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
            output.copy_from(&image, part, corner);
            Ok(())
        })?;
        Ok(output.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Joins a rectangle of a level into one PNG file, holding one row of tiles at a time. The file appears whole or
    /// not at all.
    ///
    /// # Errors
    /// When the rectangle is not within the level, a tile cannot be read, the map is replaced meanwhile, or the file is
    /// part of the map or cannot be written.
    pub fn save_png(&self, level: u8, region: Region, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.check_region(level, region)?;
        if self.is_stored_in(path) {
            let error = Error::refused("this file is part of the map; choose another name");
            return Err(error.at(path.display()));
        }
        let vigil = Vigil::begin(self)?;
        let size = [region.width, region.height];
        let mut bad_tile = None;
        let bands = self
            .bands(level, region)
            .inspect(|band| bad_tile = band.as_ref().err().cloned());
        let draft = Draft::write(path, |file| {
            codec::write_png(file, size, self.is_opaque(), png::Compression::Fast, bands)
        });
        vigil.check()?;
        // A bad tile is not the output's fault, so its error goes without the output's name.
        bad_tile.map_or(draft, Err)?.publish()
    }

    /// The region from the top down, cut where the rows of tiles are.
    #[doc(hidden)]
    pub fn bands(&self, level: u8, region: Region) -> impl Iterator<Item = Result<Image>> + use<> {
        let map = self.clone();
        let mut y = region.y;
        let step = self.pyramid().step();
        let padding = self.pyramid().padding(1) as u32;
        std::iter::from_fn(move || {
            let height = (step - (y + padding) % step).min(region.bottom() - y);
            y += height;
            (height > 0).then(|| {
                map.read_region(
                    level,
                    Region {
                        y: y - height,
                        height,
                        ..region
                    },
                )
            })
        })
    }

    fn check_region(&self, level: u8, region: Region) -> Result<()> {
        let levels = self.pyramid().levels();
        let size = self.pyramid().level_size(level);
        if level >= levels {
            return Err(Error::usage(format!(
                "there is no level {level}; the map has levels 0 to {}",
                levels - 1
            )));
        }
        if !region.fits(size) || region.width == 0 || region.height == 0 {
            let Region {
                x,
                y,
                width,
                height,
            } = region;
            let [w, h] = size;
            return Err(Error::usage(format!(
                "the region {x},{y},{width},{height} is empty or not within level {level}'s {w}×{h}"
            )));
        }
        Ok(())
    }

    pub(super) fn load(&self, tile: TileId) -> Result<Option<Image>> {
        let data = finish(self.fetch(tile, &Cancel::new()))?;
        finish(self.decode(tile, data, Fidelity::Exact, Vec::new))
    }

    /// The part of a load that waits.
    #[doc(hidden)]
    pub async fn fetch(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let mut fetching = pin!(async {
            let outcome = match self.fetch_part(tile, cancel).await {
                Ok(data) => self.look_out(cancel).await.map(|()| data),
                failure => failure,
            };
            match outcome {
                Err(error) => Err(self.settle_offline(self.diagnose(error, cancel).await)),
                data => data,
            }
        });
        poll_fn(|context| {
            let step = || Ok(fetching.as_mut().poll(context));
            contain(format_args!("the source of tile {tile}"), step)
                .unwrap_or_else(|panic| Poll::Ready(Err(panic)))
        })
        .await
    }

    /// A player who has started without the server must not wait for it. The tile is still asked for now and then.
    fn settle_offline(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Unavailable
            || !self.store().is_some_and(|store| store.was_offline)
        {
            return error;
        }
        Error::new(
            ErrorKind::NotFound,
            format!("{error}; it is not in the cache either"),
        )
        .doubted()
    }

    pub(super) async fn fetch_stored(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        match &self.0.tiles {
            Tiles::Folder(folder) => folder.fetch(tile, cancel).await,
            Tiles::Archive(archive) => archive.fetch(tile, cancel).await,
            Tiles::Custom(source) => self.blame(tile, source.supply(tile, cancel).await),
        }
    }

    /// The part of a load that computes. It gives every layout's tiles the same shape; `None` is an empty tile.
    #[doc(hidden)]
    pub async fn decode(
        &self,
        tile: TileId,
        data: TileData,
        fidelity: Fidelity,
        buffer: impl FnOnce() -> Vec<u8>,
    ) -> Result<Option<Image>> {
        let image = match data {
            TileData::Empty | TileData::Page(_) => return Ok(None),
            TileData::Encoded(bytes) => match self.own_file(&bytes) {
                Ok(file) => self.decode_file(tile, file, fidelity, buffer).await,
                Err(error) => Err(error),
            },
            TileData::Pixels(image) | TileData::Planes(image, _) => self
                .expected_size(tile)
                .check(image.size())
                .map(|()| self.padded(tile, image)),
        };
        self.blame(tile, image).map(Some)
    }

    /// The picture with its channels.
    #[doc(hidden)]
    pub async fn decode_planes(
        &self,
        tile: TileId,
        data: TileData,
        fidelity: Fidelity,
    ) -> Result<(Option<Image>, Vec<Image>)> {
        let channels = self.decode_channels(tile, &data).await?;
        Ok((self.decode(tile, data, fidelity, Vec::new).await?, channels))
    }

    pub(super) async fn decode_file(
        &self,
        tile: TileId,
        file: &[u8],
        fidelity: Fidelity,
        buffer: impl FnOnce() -> Vec<u8>,
    ) -> Result<Image> {
        // A browser would show half of a file that is cut short.
        let fidelity = if self.has_hashes() && !self.is_data() {
            fidelity
        } else {
            Fidelity::Exact
        };
        Ok(self.padded(
            tile,
            apart::decode(file, self.expected_size(tile), fidelity, buffer).await?,
        ))
    }

    pub(super) fn has_hashes(&self) -> bool {
        match &self.0.tiles {
            Tiles::Folder(folder) => folder.hashes.is_some(),
            Tiles::Archive(archive) => archive.hashes.is_some(),
            Tiles::Custom(_) => false,
        }
    }

    fn padded(&self, tile: TileId, mut image: Image) -> Image {
        let whole = self.pyramid().whole_tile();
        let mut filled = self.pyramid().filled(tile);
        if image.size() != [whole.width, whole.height] {
            let cropped = std::mem::replace(&mut image, Image::new(whole.width, whole.height));
            filled.width = filled.width.min(cropped.width());
            filled.height = filled.height.min(cropped.height());
            let kept = Region::new(0, 0, filled.width, filled.height);
            image.copy_from(&cropped, kept, [filled.x, filled.y]);
        }
        repeat_edges::<4>(image.pixels_mut(), whole.width, filled, whole);
        image
    }

    fn expected_size(&self, tile: TileId) -> Expect {
        let whole = [self.pyramid().tile_size(); 2];
        let filled = self.pyramid().filled(tile);
        let filled = [filled.width, filled.height];
        let is_foreign = match &self.0.tiles {
            Tiles::Folder(folder) => folder.foreign.is_some(),
            _ => false,
        };
        let is_cropped = self
            .layout()
            .is_some_and(|layout| layout.traits().edge == Edge::Cropped);
        match (is_cropped, is_foreign) {
            (false, false) => Expect::Exactly(whole),
            (true, false) => Expect::Exactly(filled),
            (true, true) => Expect::Between(filled, filled),
            (false, true) => {
                // A tool that crops its edge tiles may round down as it halves.
                let may_round = |side: u32| tile.level > 0 && side < whole[0];
                Expect::Between(filled.map(|side| side - u32::from(may_round(side))), whole)
            }
        }
    }
}
