use vastmap::{ErrorKind, Filter, Image, Map, Slicer, TileFormat};

use super::{Project, png};
use crate::support::{level, linear_ramp, noise};

#[test]
fn data_keeps_its_values_and_is_halved_by_their_plain_mean() {
    let project = Project::new();
    let picture = noise(32, 32, true, 2);
    project.write("a.png", png(&picture));
    let halved = Image::from_fn(16, 16, |x, y| {
        let block =
            [0, 1, 2, 3].map(|corner| picture.pixel(2 * x + corner % 2, 2 * y + corner / 2));
        [0, 1, 2, 3].map(|channel| {
            (block
                .iter()
                .map(|pixel| f64::from(pixel[channel]))
                .sum::<f64>()
                / 4.0)
                .round() as u8
        })
    });
    for (format, output) in [
        (TileFormat::Png, "a.dzi"),
        (TileFormat::Webp, "a.pmtiles"),
        (TileFormat::Qoi, "a"),
    ] {
        let slicer = Slicer::new().tile_size(16).format(format).data(true);
        let map = Map::open(
            slicer
                .slice(project.path("a.png"), project.path(output))
                .unwrap()
                .path,
        )
        .unwrap();
        assert!(
            map.is_data() && level(&map, 0) == picture && level(&map, 1) == halved,
            "{output}"
        );
    }
    let forgotten = Slicer::new()
        .slice(project.path("a.png"), project.path("a"))
        .unwrap();
    assert!(forgotten.warnings[0].contains("data true (now false)"));
}

#[test]
fn data_ignores_a_profile_and_says_when_it_loses_bits() {
    let project = Project::new();
    project.write("0.png", linear_ramp().0);
    for input in ["0.png", "{x}.png"] {
        let sliced = Slicer::new()
            .data(true)
            .slice(project.path(input), project.path("out"))
            .unwrap();
        assert!(sliced.warnings[0].contains("8 bits"));
        // The middle grey is 21.6% of the light.
        assert_eq!(
            super::picture_at(&sliced.path).pixel(128, 0),
            [55, 55, 55, 128]
        );
    }
}

#[test]
fn options_that_would_change_data_are_refused() {
    for slicer in [
        Slicer::new().format(TileFormat::Jpeg),
        Slicer::new().background([0; 3]),
    ] {
        assert_eq!(
            slicer.data(true).slice("a.png", "out").unwrap_err().kind(),
            ErrorKind::Usage
        );
    }
}

#[test]
fn a_map_says_that_it_is_pixel_art() {
    let project = Project::new();
    for output in ["a", "a.dzi", "a.pmtiles"] {
        let slicer = Slicer::new().filter(Filter::Nearest);
        let map = crate::support::slice(&slicer, &noise(4, 4, false, 1), &project.path(output));
        assert_eq!(map.unwrap().filter(), Some(Filter::Nearest));
    }
}
