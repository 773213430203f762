//! A hero among a level's props and objects.

use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy::sprite::Anchor;
use bevy::sprite_render::{AlphaMode2d, Material2d};
use bevy_vastmap::{
    MapMaterial, MapStream, MapTile, ObjectEntered, ObjectLeft, ObjectsFound, VastMap,
    VastMapMaterial,
};
use vastmap::Slicer;

use crate::{Eye, Game, MAP, SIZE, source};

const SHADER: Handle<Shader> = uuid_handle!("0c1d8a52-6b1f-4f0e-9d53-7a4e2b9c6f10");
const WGSL: &str = "#import bevy_sprite::mesh2d_vertex_output::VertexOutput
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var tile: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var tile_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var normals: texture_2d<f32>;
@fragment
fn fragment(mesh: VertexOutput) -> @location(0) vec4f {
    return vec4(textureSample(normals, tile_sampler, mesh.uv).rgb, textureSample(tile, tile_sampler, mesh.uv).a);
}";
const RED: [u8; 4] = [255, 0, 0, 255];
const YELLOW: [u8; 4] = [255, 255, 0, 255];
const LEAVES: [u8; 4] = [30, 110, 60, 255];
/// The map's pixel at the top left of the screen.
const CORNER: UVec2 = UVec2::new((MAP.x - SIZE.x) / 2, (MAP.y - SIZE.y) / 2);

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Normals {
    #[texture(0)]
    #[sampler(1)]
    tile: Handle<Image>,
    #[texture(2)]
    normals: Option<Handle<Image>>,
}

impl Material2d for Normals {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }
}

impl MapMaterial for Normals {
    fn set_tile(&mut self, tile: MapTile) {
        self.normals = tile.channel("normal");
        self.tile = tile.image;
    }
}

#[derive(Component)]
struct Lamp(String);

#[derive(Resource)]
struct Start(Rect);

fn normal(x: u32, y: u32) -> [u8; 4] {
    [(90 + x % 80) as u8, (90 + y % 80) as u8, 240, 255]
}

/// On the screen, the tree covers 260 to 380 across and 30 to 230 down, and the lamp is at (100, 100).
fn add_level(game: &mut Game) -> Entity {
    let folder = game.assets.path();
    let tree = vastmap::Image::from_fn(120, 200, |x, y| {
        if y < 175 || (54..66).contains(&x) {
            LEAVES
        } else {
            [0; 4]
        }
    });
    tree.save_png(folder.join("tree.png")).unwrap();
    vastmap::Image::from_fn(MAP.x, MAP.y, normal)
        .save_png(folder.join("normals.png"))
        .unwrap();
    let (tree, lamp) = (CORNER + UVec2::new(260, 230), CORNER + 100);
    let text = format!(
        r#"<map orientation="orthogonal" width="{}" height="{}" tilewidth="1" tileheight="1">
        <tileset firstgid="1"><tile id="0"><image source="tree.png"/></tile></tileset>
        <imagelayer><image source="source.png"/></imagelayer>
        <objectgroup name="trees"><object id="1" gid="1" x="{}" y="{}"/></objectgroup>
        <objectgroup name="things"><object id="2" x="{}" y="{}"><point/></object>
        <object id="3" name="start" x="4" y="6" width="20" height="10"/></objectgroup></map>"#,
        MAP.x, MAP.y, tree.x, tree.y, lamp.x, lamp.y
    );
    std::fs::write(folder.join("level.tmx"), text).unwrap();
    let slicer = Slicer::new().props("trees").objects("things");
    let slicer = slicer.channel("normal", folder.join("normals.png").to_str().unwrap());
    slicer
        .slice(folder.join("level.tmx"), folder.join("level.pmtiles"))
        .unwrap();

    game.app
        .add_observer(|entered: On<ObjectEntered>, mut commands: Commands| {
            let sprite = Sprite::from_color(Srgba::from_u8_array(YELLOW), Vec2::splat(8.0));
            let place = Transform::from_translation(entered.object.bounds.center().extend(0.1));
            commands.spawn((Lamp(entered.object.id.clone()), sprite, place));
        });
    game.app.add_observer(
        |left: On<ObjectLeft>, lamps: Query<(Entity, &Lamp)>, mut commands: Commands| {
            let (lamp, _) = lamps
                .iter()
                .find(|(_, lamp)| lamp.0 == left.object.id)
                .unwrap();
            commands.entity(lamp).despawn();
        },
    );
    game.app
        .add_observer(|found: On<ObjectsFound>, mut commands: Commands| {
            commands.insert_resource(Start(found.objects.as_ref().unwrap()[0].bounds));
        });
    game.spawn(VastMap::new("level.pmtiles"))
}

fn shoot(game: &mut Game, eye: &Eye, title: &str) -> vastmap::Image {
    let picture = game.picture(eye);
    picture
        .save_png(format!("{}/{title}.png", env!("CARGO_TARGET_TMPDIR")))
        .unwrap();
    picture
}

fn is_near(a: [u8; 4], b: [u8; 4]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1)
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_hero_walks_among_a_levels_props_and_objects() {
    let mut game = Game::new();
    let eye = game.camera(Transform::IDENTITY, 1.0);
    let map = add_level(&mut game);
    game.run_until(map, |stream| stream.progress() == 1.0 && stream.is_sharp());
    game.get::<MapStream>(map)
        .find(vastmap::Query::Name("start".into()));
    game.play_until(|game| game.app.world().contains_resource::<Start>());
    assert_eq!(
        game.app.world().resource::<Start>().0,
        Rect::new(-1520.0, 1000.0, -1500.0, 1010.0)
    );

    let hero = game.spawn((
        Sprite::from_color(Srgba::from_u8_array(RED), Vec2::new(20.0, 40.0)),
        Anchor::BOTTOM_CENTER,
    ));
    for (title, y, at_trunk) in [("before", -31.0, RED), ("behind", -29.0, LEAVES)] {
        let feet = Vec2::new(0.0, y);
        let z = game.get::<MapStream>(map).z_at(feet);
        game.get::<Transform>(hero).translation = feet.extend(z);
        let shot = shoot(&mut game, &eye, title);
        assert!(
            is_near(shot.pixel(320, 220), at_trunk) && is_near(shot.pixel(311, 220), RED),
            "{title}"
        );
        assert!(
            is_near(shot.pixel(100, 100), YELLOW) && is_near(shot.pixel(270, 40), LEAVES),
            "{title}"
        );
    }

    let area = Rect::new(-10.0, -29.0, 10.0, 11.0);
    game.play_until(|game| {
        game.get::<MapStream>(map).fade_props(area, 0.0);
        eye.1.lock().unwrap()[4 * (220 * SIZE.x as usize + 320)..][..4] == RED
    });
    game.play_until(|game| is_near(game.picture(&eye).pixel(320, 220), LEAVES));

    let mut stream = game.get::<MapStream>(map);
    let tree = stream.props_in(area)[0].id;
    stream.remove_prop(tree);
    let save = stream.save_props();
    let ground = source(CORNER.x + 270, CORNER.y + 40);
    for (bytes, color) in [(&[][..], LEAVES), (&save, ground), (&[], LEAVES)] {
        game.get::<MapStream>(map).restore_props(bytes);
        game.run_until(map, MapStream::is_sharp);
        assert!(is_near(game.picture(&eye).pixel(270, 40), color));
    }

    let world = game.app.world_mut();
    world
        .resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(WGSL, "normals"))
        .unwrap();
    let material = world
        .resource_mut::<Assets<Normals>>()
        .add(Normals::default());
    world.entity_mut(map).insert(VastMapMaterial(material));
    let shot = shoot(&mut game, &eye, "normals");
    for [x, y] in [[10, 10], [270, 40], [600, 390]] {
        let stored = LinearRgba::from_u8_array(normal(CORNER.x + x, CORNER.y + y));
        assert!(
            is_near(shot.pixel(x, y), Srgba::from(stored).to_u8_array()),
            "{x}, {y}"
        );
    }

    game.get::<Transform>(eye.0).translation.x = 1400.0;
    game.play_until(|game| {
        let world = game.app.world_mut();
        world.query::<&Lamp>().iter(world).count() == 0
    });
}
