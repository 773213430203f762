use vastmap::{CameraId, Image, Map, MapSettings, Slicer, Stage, TileFormat, View};

use super::{VIEWPORT, Village};
use crate::scenes::{Project, png};
use crate::support::{FRAME, level, noise, slice};

#[test]
fn every_quad_of_every_frame_has_its_own_channels() {
    let project = Project::new();
    let picture = noise(900, 500, false, 1);
    let values = noise(900, 500, true, 2);
    project.write("a.png", png(&picture));
    project.write("values.png", png(&values));
    let source = |name: &str| project.path(name).to_string_lossy().into_owned();
    let slicer = Slicer::new().tile_size(64);
    let twin = slice(&slicer.clone().data(true), &values, &project.path("twin")).unwrap();
    for (name, format) in [("m", TileFormat::Png), ("m.pmtiles", TileFormat::Jpeg)] {
        let slicer = slicer
            .clone()
            .format(format)
            .channel("same", source("a.png"))
            .channel("values", source("values.png"));
        let map = Map::open(
            slicer
                .slice(project.path("a.png"), project.path(name))
                .unwrap()
                .path,
        )
        .unwrap();
        assert!(map.channels() == ["same", "values"] && map.verify().unwrap().faults.is_empty());
        for number in 0..map.pyramid().levels() {
            assert!(level(&map.channel("values").unwrap(), number) == level(&twin, number));
        }
        assert!(level(&map.channel("same").unwrap(), 0) == picture);

        let mut stage = Stage::builder().deterministic(true).budget(4 << 20).build();
        let id = stage.add(MapSettings::new(map));
        for step in 0..120 {
            let view = View::new(
                [100.0 + 6.0 * f64::from(step), 250.0],
                0.98f64.powi(step),
                VIEWPORT,
            );
            stage.set_camera(CameraId::MAIN, view.into());
            stage.advance(FRAME);
            stage.update(|tile| (tile.id(), tile.channel().map(String::from)));
            assert!(stage.stats().bytes <= 4 << 20);
            for quad in stage.quads(id, CameraId::MAIN) {
                assert_eq!(*quad.texture, (quad.tile, None));
                assert_eq!(
                    quad.channels,
                    ["same", "values"].map(|name| (quad.tile, Some(name.into())))
                );
            }
        }
        assert!(stage.quads(id, CameraId::MAIN).next().is_some());
    }
}

#[test]
fn normals_keep_their_length_when_they_are_halved() {
    let project = Project::new();
    // A ridge, whose sides lean by 53 degrees.
    project.write(
        "n.png",
        png(&Image::from_fn(64, 64, |x, _| {
            [[26, 128, 204, 255], [230, 128, 204, 255]][x as usize % 2]
        })),
    );
    let path = project.path("n.png");
    let slicer = Slicer::new()
        .tile_size(16)
        .channel("normal", path.to_string_lossy())
        .channel("other", path.to_string_lossy());
    let map = Map::open(slicer.slice(&path, project.path("m")).unwrap().path).unwrap();
    assert_eq!(
        level(&map.channel("normal").unwrap(), 1).pixel(5, 5),
        [128, 128, 255, 255]
    );
    assert_eq!(
        level(&map.channel("other").unwrap(), 1).pixel(5, 5),
        [128, 128, 204, 255]
    );
}

#[test]
fn a_prop_has_the_channel_of_its_own_pixels_near_and_far() {
    let (project, village) = (
        Project::new(),
        Village {
            size: [1200, 600],
            trees: vec![(1, 0, [600, 304])],
            markers: Vec::new(),
        },
    );
    let glow = |x: u32, y: u32| [(x / 8) as u8, (y / 8) as u8, 9, 255];
    project.write("glow.png", png(&Image::from_fn(1200, 600, glow)));
    let slicer = Slicer::new()
        .props("trees")
        .channel("glow", project.path("glow.png").to_string_lossy());
    let mut stage = Stage::builder().deterministic(true).build();
    let id = stage.add(MapSettings::new(
        slicer
            .slice(village.save(&project), project.path("m"))
            .unwrap()
            .path,
    ));
    for zoom in [1.0, 0.5, 0.25] {
        stage.set_camera(
            CameraId::MAIN,
            View::new([600.0, 300.0], zoom, VIEWPORT).into(),
        );
        for _ in 0..60 {
            stage.advance(FRAME);
            stage.update(|tile| tile.to_image());
        }
        let [x, y] = [612.5, 316.5];
        let quad = stage
            .props(id, CameraId::MAIN)
            .map(|prop| prop.quad)
            .find(|quad| quad.world.left < x && x < quad.world.right)
            .unwrap();
        let [column, row] = [
            quad.source.left + (x - quad.world.left) * zoom,
            quad.source.top + (y - quad.world.top) * zoom,
        ];
        assert_eq!(
            quad.channels[0].pixel(column as u32, row as u32),
            glow(612, 316),
            "at zoom {zoom}"
        );
    }
}
