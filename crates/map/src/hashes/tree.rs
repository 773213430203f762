//! Where each tile's hash lies in the index. docs/formats.md specifies it.
//!
//! The index is a tree of pages. A page covers 16×16 tiles of one level and the three levels above them, so a view needs few
//! pages, and a patch changes few. It also holds the hashes of the pages below it, so the root vouches for all of them.

use std::ops::Range;

use vastmap_core::grid::{Pyramid, TileId};

const LEVELS_PER_BAND: u8 = 4;
const HASH_BYTES: u64 = 8;
const FOLDER: &str = "hashes";

/// Band 0 has the finest levels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Page {
    band: u8,
    column: u32,
    row: u32,
}

/// The place of one hash.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) page: Page,
    pub(super) index: usize,
}

/// The shape of the index of a stored pyramid.
#[derive(Clone, Copy)]
pub struct Tree {
    /// Of level 0.
    grid: [u32; 2],
    levels: u8,
    /// The first band that has one page. That page takes all further levels.
    root_band: u8,
}

/// One level's tiles, or the pages of the band below, within one page.
struct Section {
    columns: Range<u64>,
    rows: Range<u64>,
    /// How many of the same kind the band's earlier pages have.
    earlier: u64,
}

impl Page {
    /// Its path under the folder of tiles.
    pub fn name(self) -> String {
        format!("{FOLDER}/{}_{}_{}.bin", self.band, self.column, self.row)
    }

    pub(crate) fn is_name(name: &str) -> bool {
        let numbers = name
            .strip_prefix(FOLDER)
            .and_then(|rest| rest.strip_prefix('/')?.strip_suffix(".bin"));
        numbers.is_some_and(|numbers| {
            numbers
                .split('_')
                .map(|number| number.parse::<u32>().is_ok())
                .eq([true; 3])
        })
    }
}

impl Tree {
    pub fn of(stored: Pyramid) -> Self {
        let grid = stored.grid_size(0);
        let halvings = grid[0].max(grid[1]).next_power_of_two().ilog2() as u8;
        Self {
            grid,
            levels: stored.levels(),
            root_band: halvings.saturating_sub(1) / LEVELS_PER_BAND,
        }
    }

    pub(super) fn root(&self) -> Page {
        Page {
            band: self.root_band,
            column: 0,
            row: 0,
        }
    }

    pub(super) fn slot_of_tile(&self, tile: TileId) -> Slot {
        let band = (tile.level / LEVELS_PER_BAND).min(self.root_band);
        let shift = shift(band, tile.level);
        let page = Page {
            band,
            column: tile.column >> shift,
            row: tile.row >> shift,
        };
        self.slot(
            page,
            usize::from(tile.level - band * LEVELS_PER_BAND),
            [tile.column, tile.row],
        )
    }

    /// `None` for the root, whose hashes are in the manifest.
    pub(super) fn slot_of_page(&self, page: Page) -> Option<Slot> {
        let parent = Page {
            band: page.band + 1,
            column: page.column >> LEVELS_PER_BAND,
            row: page.row >> LEVELS_PER_BAND,
        };
        let last = |parent| self.sections(parent).count() - 1;
        (page.band < self.root_band)
            .then(|| self.slot(parent, last(parent), [page.column, page.row]))
    }

    /// The number of hashes in a page.
    pub(super) fn length(&self, page: Page) -> usize {
        self.sections(page)
            .map(|section| section.length())
            .sum::<u64>() as usize
    }

    /// A page's bytes among all pages, when they lie band after band and row after row, as in an archive.
    pub fn place(&self, page: Page) -> Range<u64> {
        let earlier: u64 = self.sections(page).map(|section| section.earlier).sum();
        let start = self
            .bytes_below(page.band)
            .saturating_add(earlier.saturating_mul(HASH_BYTES));
        start..start.saturating_add(self.length(page) as u64 * HASH_BYTES)
    }

    /// The size of all pages but the root.
    pub fn bytes(&self) -> u64 {
        self.bytes_below(self.root_band)
    }

    fn bytes_below(&self, band: u8) -> u64 {
        let levels = (0..band).flat_map(|band| self.section_levels(band));
        let hashes: u64 = levels
            .map(|level| self.grid_at(level).iter().product::<u64>())
            .sum();
        hashes * HASH_BYTES
    }

    fn slot(&self, page: Page, section: usize, [column, row]: [u32; 2]) -> Slot {
        let mut index = 0;
        for (number, Section { columns, rows, .. }) in
            self.sections(page).enumerate().take(section + 1)
        {
            let width = columns.end - columns.start;
            index += if number < section {
                width * (rows.end - rows.start)
            } else {
                width * (u64::from(row) - rows.start) + u64::from(column) - columns.start
            };
        }
        Slot {
            page,
            index: index as usize,
        }
    }

    /// The band's own levels, and then its finest again, whose grid is also that of the pages below.
    fn section_levels(&self, band: u8) -> impl Iterator<Item = u8> + use<> {
        let finest = band * LEVELS_PER_BAND;
        let end = if band == self.root_band {
            self.levels
        } else {
            self.levels.min(finest + LEVELS_PER_BAND)
        };
        (finest..end).chain((band > 0).then_some(finest))
    }

    fn sections(&self, page: Page) -> impl Iterator<Item = Section> {
        self.section_levels(page.band).map(move |level| {
            let [width, height] = self.grid_at(level);
            let span = 1 << shift(page.band, level);
            let [left, top] = [page.column, page.row].map(|index| u64::from(index) * span);
            let rows = top..height.min(top + span);
            Section {
                columns: left..width.min(left + span),
                earlier: top * width + left * (rows.end - top),
                rows,
            }
        })
    }

    fn grid_at(&self, level: u8) -> [u64; 2] {
        self.grid.map(|count| u64::from(count).div_ceil(1 << level))
    }
}

impl Section {
    fn length(&self) -> u64 {
        (self.columns.end - self.columns.start) * (self.rows.end - self.rows.start)
    }
}

/// How often a level's grid is halved to give that of a band's pages.
fn shift(band: u8, level: u8) -> u8 {
    ((band + 1) * LEVELS_PER_BAND).saturating_sub(level)
}
