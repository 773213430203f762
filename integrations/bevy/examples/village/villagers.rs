//! The level's villagers walk from lamp to lamp, or as near as the walls allow.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_vastmap::{MapStream, ObjectEntered, ObjectLeft, PathFound};

use crate::hero::RADIUS;
use crate::lamps::Lamps;
use crate::{Level, actor};

const SPEED: f32 = 70.0;

#[derive(Component)]
struct Villager {
    object_id: String,
    next_lamp: usize,
    /// `None` while it is being looked for.
    route: Option<VecDeque<Vec2>>,
}

pub fn plugin(app: &mut App) {
    app.add_observer(enter)
        .add_observer(leave)
        .add_observer(set_off)
        .add_systems(Update, walk.run_if(resource_exists::<Lamps>));
}

fn enter(entered: On<ObjectEntered>, mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let object = &entered.object;
    if object.class == "villager" {
        let villager = Villager {
            object_id: object.id.clone(),
            next_lamp: object.id.parse().unwrap_or(0),
            route: Some(VecDeque::new()),
        };
        commands.spawn((villager, actor(object, &mut images)));
    }
}

fn leave(left: On<ObjectLeft>, villagers: Query<(Entity, &Villager)>, mut commands: Commands) {
    for (entity, villager) in &villagers {
        if villager.object_id == left.object.id {
            commands.entity(entity).despawn();
        }
    }
}

fn set_off(found: On<PathFound>, mut villagers: Query<&mut Villager>) -> Result {
    villagers.get_mut(found.entity)?.route = Some(found.path.clone()?.points.into());
    Ok(())
}

fn walk(
    time: Res<Time>,
    lamps: Res<Lamps>,
    mut level: Single<&mut MapStream, With<Level>>,
    mut villagers: Query<(Entity, &mut Villager, &mut Transform)>,
) {
    for (entity, mut villager, mut place) in &mut villagers {
        let feet = place.translation.xy();
        let Some(route) = &mut villager.route else {
            continue;
        };
        if let Some(&next) = route.front() {
            place.translation = feet
                .move_towards(next, SPEED * time.delta_secs())
                .extend(place.translation.z);
            if place.translation.xy() == next {
                route.pop_front();
            }
        } else {
            villager.route = None;
            villager.next_lamp = (villager.next_lamp + 1) % lamps.0.len();
            level.find_path(entity, feet, lamps.0[villager.next_lamp], RADIUS);
        }
    }
}
