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

#[test]
fn a_map_that_is_sliced_again_keeps_its_data_flag_filter_and_gutter_unless_told_otherwise() {
    let project = Project::new();
    project.write("ids.png", png(&noise(64, 64, false, 1)));
    let slicer = Slicer::new().tile_size(16);
    let slice = |slicer: Slicer, input, output| {
        let sliced = slicer.slice(project.path(input), project.path(output))?;
        Map::open(sliced.path)
    };
    let first = slice(
        slicer.clone().data(true).filter(Filter::Nearest).gutter(2),
        "ids.png",
        "ids",
    )
    .unwrap();
    for output in ["ids.pmtiles", "ids.dzi"] {
        let again = slice(slicer.clone(), "ids", output).unwrap();
        assert!(
            again.is_data()
                && again.pyramid().gutter() == 2
                && level(&again, 1) == level(&first, 1)
        );
    }
    let canvas = vastmap::Canvas::over(&first);
    let baked = Map::open(
        slicer
            .slice_map(&canvas.map(), project.path("baked"))
            .unwrap()
            .path,
    )
    .unwrap();
    assert!(baked.is_data() && baked.filter() == Some(Filter::Nearest));

    let told = slice(
        slicer.clone().data(false).filter(Filter::Linear).gutter(0),
        "ids",
        "told",
    )
    .unwrap();
    assert!(
        !told.is_data() && told.filter() == Some(Filter::Linear) && told.pyramid().gutter() == 0
    );
    let lossy = slice(slicer.format(TileFormat::Jpeg), "ids", "lossy").unwrap_err();
    super::assert_says(&lossy, &["holds data", "--no-data"]);
}
