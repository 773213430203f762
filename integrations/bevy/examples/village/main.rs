//! The village in Bevy: `cargo run --release -p bevy_vastmap --example village [FOLDER]`.
//!
//! The arrows walk. Space blasts the rockfall east of the square, which opens the way to the shrine. The level and the saves are kept in
//! the folder.

mod hero;
mod lamps;
#[path = "../../../../examples/common/terrain.rs"]
mod terrain;
#[path = "../../../../examples/common/village/mod.rs"]
mod village;
mod villagers;

use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy::tasks::IoTaskPool;
use bevy::time::common_conditions::on_timer;
use bevy_vastmap::vastmap::Query as Wanted;
use bevy_vastmap::{
    MapCanvas, MapFailed, MapObject, MapStream, VastMap, VastMapMaterial, VastMapPlugin,
};

use self::lamps::Lit;

const MIST: Color = Color::srgba_u8(18, 22, 58, 200);

#[derive(Component)]
struct Level;

#[derive(Component)]
struct Mist;

/// Its place is its feet.
#[derive(Component)]
struct Actor;

/// The file that the canvas beside it is kept in.
#[derive(Component)]
struct Save(PathBuf);

#[derive(Resource)]
struct Folder(PathBuf);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let named = std::env::args_os().nth(1).map(PathBuf::from);
    let folder =
        std::path::absolute(named.unwrap_or_else(|| std::env::temp_dir().join("vastmap-village")))?;
    village::write(&folder)?;
    let assets = AssetPlugin {
        file_path: folder.display().to_string(),
        ..default()
    };
    let window = Window {
        title: "village".into(),
        resolution: (960, 640).into(),
        ..default()
    };
    App::new()
        .add_plugins(DefaultPlugins.set(assets).set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        }))
        .add_plugins((
            VastMapPlugin::default(),
            hero::plugin,
            lamps::plugin,
            villagers::plugin,
        ))
        .insert_resource(Folder(folder))
        .add_systems(Startup, open)
        .add_systems(
            Update,
            (
                look_for_objects,
                sort_actors,
                save.run_if(on_timer(Duration::from_secs(2))),
            ),
        )
        .add_observer(|failed: On<MapFailed>| error!("{}", failed.error))
        .run();
    Ok(())
}

fn open(mut commands: Commands, folder: Res<Folder>, mut materials: ResMut<Assets<Lit>>) -> Result {
    let restored = |mut canvas: MapCanvas, name: &str| -> Result<_> {
        let file = folder.0.join(name);
        if file.exists() {
            canvas.restore(std::fs::read(&file)?);
        }
        Ok((VastMap::new("village.pmtiles"), canvas, Save(file)))
    };
    let material = VastMapMaterial(materials.add(Lit::default()));
    commands.spawn((
        Level,
        restored(MapCanvas::over(), "craters.save")?,
        material,
    ));
    // Over the ground, and under the props and the actors.
    commands.spawn((
        Mist,
        restored(MapCanvas::filled(MIST), "mist.save")?,
        Transform::from_xyz(0.0, 0.0, 0.1),
    ));
    commands.spawn((Camera2d, Msaa::Off));
    Ok(())
}

fn look_for_objects(mut level: Single<&mut MapStream, (With<Level>, Added<MapStream>)>) {
    level.find(Wanted::Name("hero".into()));
    level.find(Wanted::Name("crater".into()));
    level.find(Wanted::Class("lamp".into()));
}

fn actor(object: &MapObject, images: &mut Assets<Image>) -> impl Bundle + use<> {
    let sprite = Sprite::from_image(images.add(object.image().unwrap_or_default()));
    let feet = Transform::from_xyz(object.bounds.center().x, object.bounds.min.y, 0.0);
    (Actor, sprite, Anchor::BOTTOM_CENTER, feet)
}

fn sort_actors(
    level: Single<&MapStream, With<Level>>,
    mut actors: Query<&mut Transform, With<Actor>>,
) {
    for mut actor in &mut actors {
        actor.translation.z = level.z_at(actor.translation.xy());
    }
}

/// A snapshot is taken at once, and written while the game goes on.
fn save(canvases: Query<(&MapCanvas, &Save)>) {
    for (canvas, Save(file)) in &canvases {
        if let Some(state) = canvas.get() {
            let (snapshot, file) = (state.snapshot(), file.clone());
            let write = async move { snapshot.save(file).inspect_err(|error| error!("{error}")) };
            IoTaskPool::get().spawn(write).detach();
        }
    }
}
