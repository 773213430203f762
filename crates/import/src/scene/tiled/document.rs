//! The values in Tiled's files, with its defaults.

use std::path::{Component, Path, PathBuf};

use crate::scene::xml::Node;
use vastmap_core::base::error::{Error, Result};

const LONGEST_TILE: u32 = 1 << 16;
/// No position, offset or size is larger.
const FARTHEST: f64 = (1u64 << 31) as f64;

impl Node {
    pub(super) fn word(&self, key: &str) -> &str {
        self.element.text(key).unwrap_or_default()
    }

    pub(super) fn whole(&self, key: &str) -> Result<i64> {
        Ok(self.element.optional::<i32>(key)?.unwrap_or(0).into())
    }

    pub(super) fn count(&self, key: &str) -> Result<u32> {
        Ok(self.element.optional(key)?.unwrap_or(0))
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<f64>> {
        match self.element.optional::<f64>(key)? {
            Some(number) if number.is_nan() || number.abs() > FARTHEST => Err(self.unusable(key)),
            number => Ok(number),
        }
    }

    pub(super) fn pair(&self, [x, y]: [&str; 2]) -> Result<[f64; 2]> {
        Ok([
            self.number(x)?.unwrap_or(0.0),
            self.number(y)?.unwrap_or(0.0),
        ])
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>> {
        match self.element.text(key) {
            None => Ok(None),
            Some("1" | "true") => Ok(Some(true)),
            Some("0" | "false") => Ok(Some(false)),
            Some(_) => Err(self.unusable(key)),
        }
    }

    pub(super) fn tile_size(&self) -> Result<[u32; 2]> {
        let [width, height] =
            ["tilewidth", "tileheight"].map(|key| match self.element.required(key)? {
                side @ 1..=LONGEST_TILE => Ok(side),
                _ => Err(self.unusable(key)),
            });
        Ok([width?, height?])
    }

    /// From `#RRGGBB` or `#AARRGGBB`, to RGBA.
    pub(super) fn color(&self, key: &str) -> Result<Option<[u8; 4]>> {
        let digits = self.word(key).trim_start_matches('#');
        match (digits.len(), u32::from_str_radix(digits, 16)) {
            (0, _) => Ok(None),
            (6, Ok(rgb)) => Ok(Some((rgb << 8 | 0xFF).to_be_bytes())),
            (8, Ok(argb)) => Ok(Some(argb.rotate_left(8).to_be_bytes())),
            _ => Err(self.unusable(key)),
        }
    }

    pub(super) fn unusable(&self, key: &str) -> Error {
        self.element.unusable(key)
    }
}

/// The file that `file` calls `name`. Tiled takes `..` to undo the last name, even if that is a link.
pub(super) fn beside(file: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in file.with_file_name("").join(name).components() {
        let ends_in_name = matches!(path.components().next_back(), Some(Component::Normal(_)));
        if part == Component::ParentDir && ends_in_name {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}
