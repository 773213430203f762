//! The committed header against the source. The library itself is tested from C, in `tests/outside/c`.

use std::path::Path;

#[test]
fn the_header_is_the_one_that_the_source_gives() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(package.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let generated = String::from_utf8(generated)
        .unwrap()
        .replace("VASTMAP_CODE_", "VASTMAP_");
    // Only a struct that points to its own kind needs a tag.
    let generated = generated
        .replace(
            "struct {\n  const char *name;",
            "struct VastmapProperty {\n  const char *name;",
        )
        .replace(
            "VastmapProperty *members",
            "struct VastmapProperty *members",
        );

    let header = package.join("include/vastmap.h");
    if std::env::var_os("VASTMAP_WRITE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(header).unwrap() == generated;
    assert!(is_current, "run this again with VASTMAP_WRITE_HEADER=1");
}
