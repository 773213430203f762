//! Every kind of input, as one picture.

mod map;
mod mosaic;
mod pattern;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::location::{url_of, without_password};
use crate::base::text;
use crate::map::{Descriptor, MANIFEST, Map, Vigil};
use crate::picture::{Held, Picture};

const MOSAIC_HINT: &str =
    "name a picture, or a mosaic's files with a pattern like 'parts/map_{x}_{y}.png'";

pub(super) struct Input<'a> {
    pub(super) picture: Picture<'a>,
    /// The picture files that it is read from, which the output must leave alone.
    pub(super) sources: Vec<PathBuf>,
    /// For a map, which may be replaced while it is read.
    pub(super) vigil: Option<Vigil>,
}

impl<'a> Input<'a> {
    pub(super) fn open(path: &Path, max_memory: u64, threads: usize) -> Result<Self> {
        let is_url = url_of(path).is_some();
        if !is_url && !path.exists() {
            if pattern::is_pattern(path) {
                let parts = pattern::find(path).at(path.display())?;
                let sources = parts.rows.concat();
                let picture = mosaic::open(path.display().to_string(), parts, max_memory, threads)?;
                return Ok(Self::of_files(picture, sources));
            }
            if path.to_string_lossy().contains(['*', '{']) {
                return Err(not_found("there is no such file")).at(path.display());
            }
        }
        if !is_url && !path.is_dir() && !describes_map(path) {
            let picture = Picture::open_on(path, threads)?;
            return Ok(Self::of_files(picture, vec![path.to_owned()]));
        }
        match Map::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_dir() => {
                Err(not_found("this folder is not a map")).at(path.display())
            }
            map => Self::of_map(
                &map?,
                without_password(&path.to_string_lossy()).into_owned(),
            ),
        }
    }

    pub(super) fn of_map(map: &Map, name: String) -> Result<Self> {
        Ok(Self {
            vigil: Some(Vigil::begin(map)?),
            picture: map::picture(map, name)?,
            sources: Vec::new(),
        })
    }

    pub(super) fn of_rows(
        size: [u32; 2],
        mut fill: impl FnMut(u32, &mut [u8]) -> Result<()> + 'a,
    ) -> Self {
        let mut next_row = 0;
        let rows = Box::new(move |pixels: &mut [u8]| {
            let first_row = next_row;
            next_row += (pixels.len() / 4 / size[0] as usize) as u32;
            fill(first_row, pixels)
        });
        let picture = Picture {
            name: "the rows".into(),
            size,
            channels: 4,
            warnings: Vec::new(),
            held: Held::default(),
            rows,
        };
        Self::of_files(picture, Vec::new())
    }

    fn of_files(picture: Picture<'a>, sources: Vec<PathBuf>) -> Self {
        Self {
            picture,
            sources,
            vigil: None,
        }
    }
}

fn not_found(cause: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("{cause}; {MOSAIC_HINT}"))
}

fn describes_map(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| file.take(512).read_to_end(&mut start))
            .is_ok();
    let is_text =
        text::decode(&start[..start.len().min(16)]).is_ok_and(|text| !text.contains('\0'));
    is_read
        && (start.starts_with(b"PMTiles")
            || path.ends_with(MANIFEST)
            || (is_text && Descriptor::starts(&start)))
}
