//! Takes the compression off the archives in an exported zip. Godot could reach a tile there only by inflating all that lies before it.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A zip of an application, whose pack is one file within it, is left as it is.
pub(super) fn store_archives(zip: &Path, project: &Path) -> io::Result<()> {
    let mut old = ZipArchive::new(File::open(zip)?)?;
    let archive_of = |name: &str| {
        Some(project.join(name)).filter(|path| name.ends_with(".pmtiles") && path.is_file())
    };
    let names = (0..old.len())
        .map(|index| Ok(old.by_index_raw(index)?.name()?.to_string()))
        .collect::<io::Result<Vec<_>>>()?;
    if !names.iter().any(|name| archive_of(name).is_some()) {
        return Ok(());
    }
    let draft = zip.with_added_extension("tmp");
    let mut write = || {
        let mut new = ZipWriter::new(BufWriter::new(File::create(&draft)?));
        for (index, name) in names.iter().enumerate() {
            let entry = old.by_index_raw(index)?;
            let Some(archive) = archive_of(name) else {
                new.raw_copy_file(entry)?;
                continue;
            };
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            new.start_file(name, options.large_file(entry.size() >= u32::MAX.into()))?;
            io::copy(&mut File::open(archive)?, &mut new)?;
        }
        new.finish()?.into_inner()?.sync_all()
    };
    let outcome = write();
    // Windows does not replace a file that is open.
    drop(old);
    outcome
        .and_then(|()| fs::rename(&draft, zip))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}
