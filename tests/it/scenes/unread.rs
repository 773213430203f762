use vastmap::Map;

use super::{Project, assert_says};

#[test]
fn a_format_that_is_not_read_is_named_with_a_remedy() {
    let project = Project::new();
    let svg = format!(
        "<?xml version=\"1.0\"?>\n<!-- {} -->\n<svg/>",
        "Created with an editor. ".repeat(50)
    );
    let files: [(&str, &str, &[u8], [&str; 2]); 6] = [
        (
            "a.mbtiles",
            "a.mbtiles",
            b"SQLite format 3\0",
            ["MBTiles", "pmtiles convert"],
        ),
        ("a.svg", "a.svg", svg.as_bytes(), ["SVG", "rsvg-convert"]),
        ("a.dds", "a.dds", b"DDS |\0\0\0", ["DDS", "magick"]),
        (
            "z/ImageProperties.xml",
            "z",
            b"<IMAGE_PROPERTIES WIDTH=\"9\"/>",
            ["Zoomify", "dezoomify-rs"],
        ),
        (
            "i/info.json",
            "i",
            br#"{"@context": "", "width": 9}"#,
            ["IIIF", "dezoomify-rs"],
        ),
        (
            "j/info.json",
            "j/info.json",
            br#"{"@context": [], "width": 9}"#,
            ["IIIF", "dezoomify-rs"],
        ),
    ];
    for (file, input, bytes, words) in files {
        project.write(file, bytes);
        assert_says(&project.refusal(input, &[]), &words);
    }
    assert_says(
        &Map::open(project.path("a.mbtiles")).unwrap_err(),
        &["pmtiles convert"],
    );
}
