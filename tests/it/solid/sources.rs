//! What `--solid` and `--walkable` take from each kind of source.

use serde_json::json;
use vastmap::{Image, Layout, Map, Slicer};

use super::{Walls, slab};
use crate::scenes::{Project, assert_says, drawing, png};
use crate::support::level;

fn solid_of(slicer: Slicer, project: &Project, input: &str) -> Image {
    let sliced = slicer
        .slice(project.path(input), project.path("out"))
        .unwrap();
    level(
        &Map::open(sliced.path).unwrap().solid().unwrap().to_map(),
        0,
    )
}

#[test]
fn a_picture_is_solid_where_it_is_visible_or_if_it_is_opaque_dark() {
    let project = Project::new();
    let walls = Walls::random(&mut fastrand::Rng::with_seed(3));
    let with = |[open, solid]: [[u8; 4]; 2]| {
        Image::from_fn(700, 560, |x, y| {
            if walls.is_solid([x.into(), y.into()]) {
                solid
            } else {
                open
            }
        })
    };
    project.write("ground.png", png(&slab(700, 560)));
    let mask = project.path("mask=a.png").to_string_lossy().into_owned();
    for (colors, is_walkable) in [
        ([[0, 0, 0, 127], [255, 255, 255, 128]], false),
        ([[128, 128, 128, 255], [255, 0, 0, 254]], false),
        ([[0, 0, 0, 255], [0; 4]], true),
        ([[255; 4], [0, 0, 0, 255]], true),
    ] {
        project.write("mask=a.png", png(&with(colors)));
        let slicer = if is_walkable {
            Slicer::new().walkable(&mask)
        } else {
            Slicer::new().solid(&mask)
        };
        assert!(
            solid_of(slicer, &project, "ground.png") == walls.picture(),
            "{colors:?}"
        );
    }
    assert!(level(&Map::open(project.path("out")).unwrap(), 0) == slab(700, 560));
    assert!(solid_of(Slicer::new().tile_size(64), &project, "out") == walls.picture());

    let refusal = Slicer::new()
        .layout(Layout::Xyz)
        .slice(project.path("out"), project.path("xyz"))
        .unwrap_err();
    assert_says(&refusal, &["solid ground", "grid"]);
    let without = Slicer::new()
        .tile_size(64)
        .slice(project.path("ground.png"), project.path("out"))
        .unwrap();
    assert!(without.warnings[0].contains("solid ground (now none)"));
    let ground = project.path("ground.png");
    let all = Slicer::new()
        .solid(ground.to_string_lossy())
        .slice(&ground, project.path("all"))
        .unwrap();
    assert!(all.warnings[0].contains("all of the ground is solid"));
    project.write("small.png", png(&slab(5, 5)));
    assert_says(
        &Slicer::new()
            .solid(&mask)
            .slice(project.path("small.png"), project.path("no"))
            .unwrap_err(),
        &["mask=a.png", "same canvas"],
    );
}

#[test]
fn a_tile_is_its_collision_shapes_flipped_with_it_or_else_its_cell() {
    let project = Project::new();
    project.write(
        "t.png",
        png(&drawing(&["r.......", "........", "........", "........"])),
    );
    let tileset = r#"<tileset firstgid="1" name="t" tilewidth="4" tileheight="4"><image source="t.png"/>
        <tile id="1"><objectgroup><object x="0" y="1" width="1" height="3"/></objectgroup></tile></tileset>"#;
    project.write("a.tmx", format!(r#"<map orientation="orthogonal" width="4" height="1" tilewidth="4" tileheight="4">{tileset}
        <layer name="walls" width="4" height="1" opacity="0.1" visible="0"><data encoding="csv">1,0,2,2147483650</data></layer>
        <layer name="floor" width="4" height="1"><data encoding="csv">1,1,1,1</data></layer>
        <objectgroup name="things"><object id="1" gid="2" x="5" y="4"/><object id="2" x="9" y="0"><polyline points="0,0 3.5,0"/></object></objectgroup></map>"#));
    let both = Slicer::new().solid("walls").solid("things");
    assert_eq!(
        solid_of(both, &project, "a.tmx"),
        drawing(&[
            "wwww.....wwww...",
            "wwww.w..w......w",
            "wwww.w..w......w",
            "wwww.w..w......w"
        ])
    );
    assert_eq!(
        solid_of(Slicer::new().solid("floor"), &project, "a.tmx"),
        drawing(&["wwwwwwwwwwwwwwww"; 4])
    );
    assert_says(
        &Slicer::new()
            .solid("wall")
            .slice(project.path("a.tmx"), project.path("no"))
            .unwrap_err(),
        &["'wall'", "'walls'"],
    );
}

#[test]
fn the_cells_of_every_orientation_leave_no_crack() {
    let project = Project::new();
    project.write("t.png", png(&drawing(&["r"])));
    for (orientation, width, height, share) in [
        ("isometric", 16, 8, 0.5),
        ("isometric", 15, 9, 0.5),
        ("staggered", 16, 8, 0.82),
        ("hexagonal", 14, 12, 0.87),
    ] {
        let cells = ["1"; 64].join(",");
        project.write("a.tmx", format!(r#"<map orientation="{orientation}" staggeraxis="y" staggerindex="odd" hexsidelength="6" width="8" height="8" tilewidth="{width}" tileheight="{height}">
            <tileset firstgid="1" name="t" tilewidth="1" tileheight="1"><image source="t.png"/></tileset>
            <layer name="all" width="8" height="8"><data encoding="csv">{cells}</data></layer></map>"#));
        let solid = solid_of(Slicer::new().solid("all"), &project, "a.tmx");
        let count = solid.pixels().iter().filter(|value| **value > 0).count();
        assert!(
            (count as f64 / solid.pixels().len() as f64 - share).abs() < 0.04,
            "{orientation}: {count} of {}",
            solid.pixels().len()
        );
        let whole = vastmap::Region::new(0, 0, 999, 999);
        let polygons: Vec<_> = Map::open(project.path("out"))
            .unwrap()
            .solid()
            .unwrap()
            .outlines(whole)
            .map(Result::unwrap)
            .collect();
        assert!(
            matches!(&polygons[..], [only] if only.holes.is_empty()),
            "{orientation}"
        );
    }
}

#[test]
fn an_int_grid_is_solid_in_all_its_values_or_in_those_that_are_named() {
    let project = Project::new();
    let layer = json!({"__identifier": "Walls", "__type": "IntGrid", "__cWid": 4, "__cHei": 1, "__gridSize": 1, "__opacity": 0.2, "__pxTotalOffsetX": 0,
        "__pxTotalOffsetY": 0, "layerDefUid": 1, "intGridCsv": [1, 2, 0, 3], "autoLayerTiles": [], "gridTiles": [], "entityInstances": []});
    let level = json!({"identifier": "Room", "worldX": 0, "worldY": 0, "pxWid": 4, "pxHei": 1, "__bgColor": "#000000", "layerInstances": [layer]});
    project.write("a.ldtk", json!({"worldLayout": "Free", "levels": [level], "defs": {"layers": [{"uid": 1}], "tilesets": []}}).to_string());
    assert_eq!(
        solid_of(Slicer::new().solid("Walls"), &project, "a.ldtk"),
        drawing(&["ww.w"])
    );
    assert_eq!(
        solid_of(Slicer::new().solid("Walls=1,3"), &project, "a.ldtk"),
        drawing(&["w..w"])
    );
    assert_eq!(
        solid_of(Slicer::new().walkable("Walls=2"), &project, "a.ldtk"),
        drawing(&["w.ww"])
    );
}
