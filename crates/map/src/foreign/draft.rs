//! A tile set on its way to being a map: the steps that every layout shares.

use std::sync::Arc;

use crate::facts::Facts;
use crate::folder::{Folder, Foreign, largest_file};
use crate::layout::Layout;
use crate::listing::{EXTENSIONS, Listing};
use crate::order::Order;
use crate::probe::Probe;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::Image;
use vastmap_core::codec::apart::{self, Fidelity};
use vastmap_core::codec::{Expect, TileFormat};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::Store;

/// What tools and engines put beside tiles.
const SIDECARS: [&str; 12] = [
    "aux", "db", "html", "import", "ini", "jgw", "json", "kml", "meta", "pgw", "wld", "xml",
];

pub(super) struct Draft {
    pub(super) folder: Folder,
    warnings: Vec<String>,
}

/// Files that may be tiles and are not part of the map.
#[derive(Default)]
pub(super) struct LeftOut {
    first: Option<String>,
    count: u64,
}

impl LeftOut {
    pub(super) fn note(&mut self, name: String) {
        let file_name = name.rsplit('/').next().unwrap_or_default();
        let (_, extension) = file_name.rsplit_once('.').unwrap_or_default();
        if file_name.starts_with('.')
            || SIDECARS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(extension))
        {
            return;
        }
        self.count += 1;
        if self.first.as_ref().is_none_or(|first| name < *first) {
            self.first = Some(name);
        }
    }
}

impl Draft {
    pub(super) fn new(folder: Folder) -> Self {
        Self {
            folder,
            warnings: Vec::new(),
        }
    }

    /// A set with this many columns and rows, whose tiles are yet to be [measured](Self::measure).
    pub(super) fn of_grid(
        store: &Store,
        prefix: &str,
        layout: Layout,
        grid: [u32; 2],
    ) -> Result<Self> {
        const ANY_SIDE: u32 = 2;
        let size = grid.map(|count| count.saturating_mul(ANY_SIDE));
        Ok(Self::new(Folder {
            store: store.clone(),
            prefix: prefix.to_owned(),
            layout,
            pyramid: Pyramid::stepped(size, ANY_SIDE, 0).at(store.describe(prefix))?,
            deepest: 0,
            extension: String::new(),
            description: None,
            planes: 1,
            hashes: None,
            foreign: Some(Foreign::default()),
        }))
    }

    pub(super) fn foreign(&mut self) -> &mut Foreign {
        self.folder.foreign.get_or_insert_default()
    }

    pub(super) fn warn(&mut self, text: &str) {
        let place = self
            .folder
            .store
            .describe(self.folder.prefix.trim_end_matches('/'));
        self.warnings.push(format!("{place}: {text}"));
    }

    /// Takes the files that were found, of which there is at least one.
    pub(super) fn list(&mut self, files: Vec<(TileId, Arc<str>)>, mut left_out: LeftOut) {
        let (listing, twins) = Listing::new(files);
        for (tile, extension) in twins {
            left_out.note(self.folder.name_with(tile, &extension));
        }
        if let Some(first) = left_out.first {
            let first = self.folder.store.describe(&first);
            self.warn(&match left_out.count - 1 {
                0 => format!("{first} is left out, since it fits no free place among the tiles"),
                more => format!("{first} and {more} more are left out, since they fit no free place among the tiles"),
            });
        }
        let cells = self.folder.pyramid.tile_count();
        if (listing.tiles().len() as u64) < cells {
            let found = listing.tiles().len();
            self.warn(&format!(
                "{found} of its {cells} tiles have a file, and the others are taken to be empty"
            ));
        }
        let first = listing
            .tiles()
            .next()
            .and_then(|tile| listing.extension_of(tile));
        self.folder.extension = first.unwrap_or_default().to_owned();
        self.foreign().listing = Some(Arc::new(listing));
        self.foreign().is_sparse = true;
    }

    /// Without a listing, the grid was found along two of its edges.
    pub(super) fn note_unlisted(&mut self, extension: &str) {
        extension.clone_into(&mut self.folder.extension);
        self.warn(
            "its files cannot be listed, so it is taken to end where its first row and column do",
        );
    }

    /// Finds the side of a tile, and the map's size where its last column or row is cropped. `pattern` is the mosaic of
    /// its finest level.
    pub(super) async fn measure(&mut self, pattern: &str) -> Result<()> {
        let [columns, rows] = self.folder.pyramid.grid_size(0);
        let counts_up = self.folder.layout == Layout::Cocos || self.folder.order().is_flipped;
        let last_row = if counts_up { 0 } else { rows - 1 };
        let is_last = |tile: &TileId| [tile.column == columns - 1, tile.row == last_row];
        let tiles = self.samples(last_row);
        let inner = tiles
            .iter()
            .min_by_key(|tile| is_last(tile).iter().filter(|is| **is).count());
        let inner = *inner.expect("a set has a tile at its finest level");

        let [width, height] = self.size_of(inner).await?;
        let side = match is_last(&inner) {
            [false, false] if width != height => 0,
            [false, _] => width,
            [true, false] => height,
            [true, true] => width.max(height),
        };
        if width.max(height) > side {
            let pattern = self.folder.store.describe(pattern);
            let message = format!(
                "the tile is {width}×{height}, and tiles must be square; slice the mosaic '{pattern}'"
            );
            return Err(Error::unsupported(message)).at(self.folder.describe(inner));
        }
        let mut size = [columns, rows].map(|count| count.saturating_mul(side));
        for axis in [0, 1] {
            // A damaged tile is for `verify` to name.
            if let Some(&last) = tiles.iter().find(|tile| is_last(tile)[axis])
                && let Ok(cropped) = self.size_of(last).await
            {
                size[axis] -= side.saturating_sub(cropped[axis]);
            }
        }
        let place = self.folder.store.describe(&self.folder.prefix);
        let whole = Pyramid::stepped(size, side, 0).at(place)?;
        self.folder.pyramid = if counts_up && size[1] % side != 0 {
            whole.anchored_at_bottom()
        } else {
            whole.with_levels(self.folder.pyramid.levels())
        };
        let shift = self.foreign().shift.numbers;
        if shift != [0; 2] {
            let [x, y] = self
                .folder
                .order()
                .swapped(shift)
                .map(|tiles| i64::from(tiles) * i64::from(side));
            let origin = [x, if counts_up { i64::from(size[1]) - y } else { y }];
            self.folder.pyramid = self.folder.pyramid.with_map_origin(origin);
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<(Folder, Facts)> {
        let folder = self.folder;
        let format = folder.extension.parse()?;
        let is_whole = match folder.listing() {
            Some(listing) => {
                listing.has_only(&folder.extension)
                    && listing.tiles().len() as u64 == folder.pyramid.tile_count()
            }
            None => folder
                .foreign
                .as_ref()
                .is_none_or(|foreign| !foreign.is_sparse),
        };
        let facts = Facts {
            opaque: format == TileFormat::Jpeg && is_whole,
            warnings: self.warnings,
            ..Facts::new(folder.layout, format)
        };
        Ok((folder, facts))
    }

    /// Tiles of the finest level that exist, among them one in the last column and one in the last row.
    fn samples(&self, last_row: u32) -> Vec<TileId> {
        if let Some(listing) = self.folder.listing() {
            return listing.tiles().take_while(|tile| tile.level == 0).collect();
        }
        let [columns, rows] = self.folder.pyramid.grid_size(0);
        let first_row = rows - 1 - last_row;
        let places = [[0, first_row], [columns - 1, first_row], [0, last_row]];
        places
            .map(|[column, row]| TileId::new(0, column, row))
            .to_vec()
    }

    async fn size_of(&self, tile: TileId) -> Result<[u32; 2]> {
        Ok(read_picture(&self.folder.store, &self.folder.name(tile))
            .await?
            .size())
    }
}

pub(super) async fn read_picture(store: &Store, name: &str) -> Result<Image> {
    let bytes = store.file(name, largest_file(Pyramid::MAX_TILE)).await?;
    apart::decode(
        &bytes,
        Expect::AtMost(Pyramid::MAX_TILE),
        Fidelity::Exact,
        Vec::new,
    )
    .await
    .at(store.describe(name))
}

/// The first extension under which `stem` exists.
pub(super) async fn find_extension(
    probe: &mut Probe<'_>,
    stem: &str,
) -> Result<Option<&'static str>> {
    for extension in EXTENSIONS {
        if probe.exists(&format!("{stem}.{extension}")).await? {
            return Ok(Some(extension));
        }
    }
    Ok(None)
}

/// The mosaic of one zoom of a `z/a/b` folder.
pub(super) fn zoom_pattern(prefix: &str, zoom: i64, order: Order, extension: &str) -> String {
    format!("{prefix}{zoom}/{order}.{extension}")
}
