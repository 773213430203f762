//! Every kind of input, as one picture.

mod map;
mod mosaic;
mod pattern;
mod solid;
mod source;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(super) use self::solid::{Marking, split_values};
pub(super) use self::source::{Channel, Named};
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::location::{url_of, without_password};
use vastmap_core::base::sources::Sources;
use vastmap_import::picture::{Held, Picture};
use vastmap_import::scene::lifted::Lifted;
use vastmap_import::scene::{self, Request};
use vastmap_map::{MANIFEST, Map, Vigil, describes_tiles};

const MOSAIC_HINT: &str =
    "name a picture, or a mosaic's files with a pattern like 'parts/map_{x}_{y}.png'";

pub(super) struct Input<'a> {
    pub(super) picture: Picture<'a>,
    /// Where its editor's (0, 0) lies in it.
    pub(super) origin: [i64; 2],
    pub(super) has_layers: bool,
    /// Whether it has shapes that only `--data` would draw or, as solid ground, nothing but cells and shapes.
    pub(super) has_shapes: bool,
    /// Its props and objects, and how many objects were not asked for.
    pub(super) lifted: Option<Lifted>,
    pub(super) objects_left_out: u64,
    /// The map that it is, whose options carry over.
    pub(super) map: Option<Map>,
    /// For a map, which may be replaced while it is read.
    pub(super) vigil: Option<Vigil>,
}

impl<'a> Input<'a> {
    /// Takes what stands at `path` now. That comes first, so that a watch has something to wait for after any failure.
    pub(super) fn note(path: &Path, sources: &Sources) {
        sources.add(path);
        if path.is_dir() {
            sources.add(&path.join(MANIFEST));
        }
    }

    pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Self> {
        let is_url = url_of(path).is_some();
        if !is_url && !path.exists() {
            if pattern::is_pattern(path) {
                let parts = pattern::find(path, request.sources).at(path.display())?;
                let picture = mosaic::open(path.display().to_string(), parts, request)?;
                return Ok(Self::plain(picture));
            }
            if path.to_string_lossy().contains(['*', '{']) {
                return Err(not_found("there is no such file")).at(path.display());
            }
        }
        let start = start_of(path);
        if !is_url && !path.is_dir() && !describes_tiles(path, &start) {
            return Self::of_file(path, &start, request);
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

    fn of_file(path: &Path, start: &[u8], request: &Request<'_>) -> Result<Self> {
        let Some(scene) = scene::open(path, start, request)? else {
            let picture = Picture::open_with(path, request.opening)?;
            return Ok(Self::plain(picture));
        };
        Ok(Self {
            origin: scene.origin,
            has_layers: true,
            has_shapes: scene.has_shapes,
            lifted: scene.lifted,
            objects_left_out: scene.objects_left_out,
            ..Self::plain(scene.picture)
        })
    }

    pub(super) fn of_map(map: &Map, name: String) -> Result<Self> {
        let vigil = Some(Vigil::begin(map)?);
        Ok(Self {
            vigil,
            map: Some(map.clone()),
            origin: map.origin(),
            lifted: map::lifted(map),
            ..Self::plain(map::picture(map, name)?)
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
        Self::plain(picture)
    }

    fn plain(picture: Picture<'a>) -> Self {
        Self {
            picture,
            origin: [0; 2],
            has_layers: false,
            has_shapes: false,
            lifted: None,
            objects_left_out: 0,
            map: None,
            vigil: None,
        }
    }
}

fn not_found(cause: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("{cause}; {MOSAIC_HINT}"))
}

/// Nothing, unless it is a regular file that can be read. Whatever opens it next says why not.
pub(super) fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    }
    start
}
