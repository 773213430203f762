//! Avian's bodies and an actor's path on solid ground.

use std::time::Duration;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_vastmap::{MapCanvas, MapOutline, MapPath, MapStream, PathCut, PathFound, VastMap};
use vastmap::{Blend, Body, Slicer};

use crate::Game;

#[derive(Component)]
struct Route(MapPath);

/// As in the manual.
fn collide(
    added: On<Add, MapOutline>,
    outlines: Query<&MapOutline>,
    mut commands: Commands,
) -> Result {
    let MapOutline { points, lines, .. } = outlines.get(added.entity)?.clone();
    commands
        .entity(added.entity)
        .insert((RigidBody::Static, Collider::polyline(points, Some(lines))));
    Ok(())
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_ball_rolls_over_tile_borders_and_drops_into_a_crater_and_a_door_cuts_a_path() {
    let mut game = Game::with(|app| {
        app.add_plugins(PhysicsPlugins::default().with_length_unit(50.0))
            .add_observer(collide);
        app.insert_resource(Gravity(Vec2::NEG_Y * 900.0))
            .insert_resource(TimeUpdateStrategy::ManualDuration(
                Duration::from_secs(1) / 64,
            ));
    });
    // Centred, the floor is at y = 0, and tiles meet at x = -244 and 12.
    let walls = game.assets.path().join("walls.png");
    vastmap::Image::from_fn(1000, 400, |_, y| [255 * u8::from(y >= 200); 4])
        .save_png(&walls)
        .unwrap();
    Slicer::new()
        .solid(walls.to_string_lossy())
        .slice(&walls, game.assets.path().join("level.pmtiles"))
        .unwrap();
    game.camera(Transform::default(), 1.0);
    let map = game
        .app
        .world_mut()
        .spawn((
            VastMap::new("level.pmtiles").with_outlines(true),
            MapCanvas::over(),
        ))
        .id();
    game.run_until(map, MapStream::is_loaded);

    let rolling = (
        RigidBody::Dynamic,
        Collider::circle(10.0),
        LinearVelocity(Vec2::X * 300.0),
        AngularVelocity(-30.0),
        SleepingDisabled,
        SpeculativeMargin::ZERO,
    );
    let ball = game
        .app
        .world_mut()
        .spawn((rolling, Transform::from_xyz(-280.0, 10.0, 0.0)))
        .id();
    let place = |game: &Game| game.app.world().get::<Transform>(ball).unwrap().translation;
    for _ in 0..70 {
        game.app.update();
        // Without speculative contacts a body sinks in a little, but it must not hop.
        assert!((9.0..10.3).contains(&place(&game).y), "{}", place(&game));
    }
    assert!(place(&game).x > 30.0);
    let (crater, center) = (
        vastmap::Image::from_fn(200, 120, |_, _| [255; 4]),
        Vec2::new(place(&game).x + 60.0, 0.0),
    );
    game.app
        .world_mut()
        .get_mut::<MapCanvas>(map)
        .unwrap()
        .draw(&crater, center, Blend::Erase);
    // Its spin would take it up the crater's side.
    let at_rest = (LinearVelocity::ZERO, AngularVelocity::ZERO);
    game.app.world_mut().entity_mut(ball).insert(at_rest);
    (0..60).for_each(|_| game.app.update());
    assert!((place(&game).y + 50.0).abs() < 3.0, "{}", place(&game));

    let world = game.app.world_mut();
    let actor = world
        .spawn_empty()
        .observe(|found: On<PathFound>, mut commands: Commands| {
            _ = commands
                .entity(found.entity)
                .insert(Route(found.path.clone().unwrap()))
        })
        .observe(|cut: On<PathCut>, mut commands: Commands| {
            _ = commands.entity(cut.entity).remove::<Route>()
        })
        .id();
    let mut stream = world.get_mut::<MapStream>(map).unwrap();
    let (from, to) = (Vec2::new(-300.0, 50.0), Vec2::new(-100.0, 50.0));
    assert_eq!(
        stream
            .slide(Body::Circle(5.0), from, Vec2::NEG_Y * 99.0)
            .normal,
        Some(Vec2::Y)
    );
    stream.find_path(actor, from, to, 5.0);
    assert!((0..3000).any(|_| {
        game.app.update();
        game.app
            .world()
            .get::<Route>(actor)
            .is_some_and(|route| route.0.points == [from, to])
    }));
    game.app
        .world_mut()
        .get_mut::<MapCanvas>(map)
        .unwrap()
        .draw_solid(&crater, Vec2::new(-200.0, 50.0), Blend::Over);
    game.app.update();
    assert!(game.app.world().get::<Route>(actor).is_none());

    game.app.world_mut().entity_mut(map).remove::<VastMap>();
    game.app.update();
    assert_eq!(
        game.app
            .world_mut()
            .query::<&MapOutline>()
            .iter(game.app.world())
            .count(),
        0
    );
}
