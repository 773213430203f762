//! Sprite atlases as assets, and their animations.

mod asset;
mod sprite;

pub use asset::SpriteAtlas;
use bevy::prelude::*;
pub use sprite::AtlasSprite;

pub(crate) fn add_to(app: &mut App) {
    app.init_asset::<SpriteAtlas>()
        .register_asset_loader(asset::Loader)
        .add_systems(PostUpdate, sprite::play.before(TransformSystems::Propagate));
}
