//! Editors' working files. `tests/outside` holds them to Tiled and psd-tools.

mod aseprite;
mod data;
mod krita;
mod ldtk;
mod objects;
mod photoshop;
mod tiled;
mod unread;
mod uvtt;
mod watch;
pub mod zipped;

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use tempfile::TempDir;
use vastmap::{Error, Image, LayerKind, Map, Object, Result, Sliced, Slicer, WorkingFile};

use crate::support::level;

const CLEAR: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const WHITE: [u8; 4] = [255; 4];
const BLUE: [u8; 4] = [0, 0, 255, 255];

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn slice(&self, name: &str, layers: &[&str]) -> Result<Sliced> {
        let slicer = layers.iter().copied().fold(Slicer::new(), Slicer::layer);
        slicer.slice(self.path(name), self.path("out"))
    }

    fn picture(&self, name: &str, layers: &[&str]) -> Image {
        picture_at(&self.slice(name, layers).unwrap().path)
    }

    fn data(&self, name: &str, layers: &[&str]) -> Result<Image> {
        let slicer = layers
            .iter()
            .copied()
            .fold(Slicer::new().data(true), Slicer::layer);
        Ok(picture_at(
            &slicer.slice(self.path(name), self.path("out"))?.path,
        ))
    }

    fn survey(&self, name: &str) -> WorkingFile {
        Slicer::new().survey(self.path(name)).unwrap().unwrap()
    }

    /// Those of all its object layers, as a map stores them.
    fn objects(&self, name: &str) -> Vec<Object> {
        let layers = self.survey(name).layers.into_iter();
        let paths = layers
            .filter(|layer| layer.kind == LayerKind::Objects)
            .map(|layer| layer.path);
        let sliced = paths
            .fold(Slicer::new(), Slicer::objects)
            .slice(self.path(name), self.path("out"));
        Map::open(sliced.unwrap().path)
            .unwrap()
            .objects(None)
            .unwrap()
    }

    fn layer_paths(&self, name: &str) -> Vec<String> {
        self.survey(name)
            .layers
            .into_iter()
            .map(|layer| layer.path)
            .collect()
    }

    fn warnings(&self, name: &str, layers: &[&str]) -> String {
        self.slice(name, layers).unwrap().warnings.join("\n")
    }

    fn refusal(&self, name: &str, layers: &[&str]) -> Error {
        self.slice(name, layers).unwrap_err()
    }
}

fn picture_at(map: &Path) -> Image {
    level(&Map::open(map).unwrap(), 0)
}

pub fn png(picture: &Image) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(picture.pixels())
        .unwrap();
    file
}

/// Rows of letters for red, green, blue and white, with a dot for nothing.
pub fn drawing(rows: &[&str]) -> Image {
    Image::from_fn(rows[0].len() as u32, rows.len() as u32, |x, y| {
        match rows[y as usize].as_bytes()[x as usize] {
            b'r' => RED,
            b'g' => GREEN,
            b'b' => BLUE,
            b'w' => WHITE,
            _ => CLEAR,
        }
    })
}

#[track_caller]
pub fn assert_says(error: &Error, words: &[&str]) {
    let message = error.to_string().replace(MAIN_SEPARATOR, "/");
    for word in words {
        assert!(message.contains(word), "{word} is not in: {message}");
    }
}
