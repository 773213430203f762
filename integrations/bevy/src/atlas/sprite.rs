//! Plays an atlas's animations.

use std::time::Duration;

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use vastmap::atlas::Frame;

use super::SpriteAtlas;

/// Shows a frame or plays an animation of a [`SpriteAtlas`], with its pivot on this entity. Every field can change at any time.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, Playing)]
#[non_exhaustive]
pub struct AtlasSprite {
    /// Where the frames are.
    pub atlas: Handle<SpriteAtlas>,
    /// A frame's name, or [an animation's](vastmap::atlas::Atlas::animation).
    pub animation: String,
    /// How long it has played. Set it to start again, or to show a certain frame.
    pub elapsed: Duration,
    /// Frames a second, for those whose file gives no duration. The default is 10.
    pub fps: f32,
    /// How fast time passes for it: 0 pauses.
    pub speed: f32,
    /// Whether it starts again at the end, as it does by default. Otherwise the last frame stays.
    pub looping: bool,
    /// What its colours are multiplied by.
    pub tint: Color,
    /// Whether it is mirrored around its pivot.
    pub flip_x: bool,
    is_finished: bool,
}

#[derive(Component, Default)]
pub(super) struct Playing {
    child: Option<Entity>,
    /// The last name that the atlas was found to lack.
    missed: Option<String>,
}

impl AtlasSprite {
    /// Plays an animation in a loop, or shows the frame of that name.
    pub fn new(atlas: Handle<SpriteAtlas>, animation: impl Into<String>) -> Self {
        Self {
            atlas,
            animation: animation.into(),
            elapsed: Duration::ZERO,
            fps: 10.0,
            speed: 1.0,
            looping: true,
            tint: Color::WHITE,
            flip_x: false,
            is_finished: false,
        }
    }

    /// Starts another animation. The one that is playing goes on.
    pub fn play(&mut self, animation: &str) {
        if self.animation != animation {
            self.animation = animation.to_owned();
            self.elapsed = Duration::ZERO;
            self.is_finished = false;
        }
    }

    /// Whether one that does not loop has come to its end.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    fn advance<'a>(&mut self, time: Duration, frames: &[&'a Frame]) -> Option<&'a Frame> {
        let passed = Duration::try_from_secs_f32(time.as_secs_f32() * self.speed);
        self.elapsed = self.elapsed.saturating_add(passed.unwrap_or_default());
        let usual = 1.0 / f64::from(self.fps);
        let seconds_of = |frame: &&Frame| {
            frame
                .duration()
                .map_or(usual, |duration| duration.as_secs_f64())
        };
        let total: f64 = frames.iter().map(seconds_of).sum();
        let mut left = self.elapsed.as_secs_f64();
        self.is_finished = !self.looping && left >= total;
        if self.looping {
            left %= total;
        }
        let current = frames.iter().find(|frame| {
            left -= seconds_of(frame);
            left < 0.0
        });
        current.or(frames.last()).copied()
    }
}

pub(super) fn play(
    mut commands: Commands,
    time: Res<Time>,
    atlases: Res<Assets<SpriteAtlas>>,
    mut sprites: Query<(
        Entity,
        Option<&mut AtlasSprite>,
        &mut Playing,
        Option<&RenderLayers>,
    )>,
) {
    for (entity, options, mut playing, layers) in &mut sprites {
        let shown = options
            .and_then(|mut options| look(&mut options, &mut playing, time.delta(), &atlases));
        match (shown, playing.child) {
            (Some(parts), child) => {
                let child = child.unwrap_or_else(|| commands.spawn(ChildOf(entity)).id());
                commands
                    .entity(child)
                    .try_insert((parts, layers.unwrap_or_default().clone()));
                playing.child = Some(child);
            }
            (None, Some(child)) => {
                commands.entity(child).try_despawn();
                playing.child = None;
            }
            (None, None) => {}
        }
    }
}

fn look(
    options: &mut AtlasSprite,
    playing: &mut Playing,
    time: Duration,
    atlases: &Assets<SpriteAtlas>,
) -> Option<(Sprite, Transform)> {
    let asset = atlases.get(&options.atlas)?;
    let name = &options.animation;
    let is_tag = asset.atlas().tags().any(|tag| tag == name);
    let single = asset.atlas().frame(name).filter(|_| !is_tag);
    let frames = single.map_or_else(|| asset.atlas().animation(name), |frame| vec![frame]);
    if frames.is_empty() && playing.missed.replace(name.clone()).as_ref() != Some(name) {
        warn!(
            "the atlas has no frame or animation \"{name}\"; `vastmap atlas info` lists its names"
        );
    }
    let (mut sprite, mut transform) = asset.sprite(options.advance(time, &frames)?);
    sprite.color = options.tint;
    if options.flip_x {
        transform.translation.x *= -1.0;
        transform.rotation = transform.rotation.inverse();
        transform.scale.x *= -1.0;
    }
    Some((sprite, transform))
}
