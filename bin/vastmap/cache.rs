//! Where the command keeps the maps that it slices for itself.

use std::path::PathBuf;

/// A map's folder under `VASTMAP_CACHE`, or else under the user's cache folder.
pub fn folder(name: &str) -> PathBuf {
    let chosen = std::env::var_os("VASTMAP_CACHE")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    chosen
        .unwrap_or_else(|| {
            dirs::cache_dir()
                .unwrap_or_else(std::env::temp_dir)
                .join("vastmap")
        })
        .join(name)
}
