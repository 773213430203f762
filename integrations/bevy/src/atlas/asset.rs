//! Loads an atlas of any format.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::mpsc::{Sender, channel};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext, ReadAssetBytesError};
use bevy::prelude::*;
use bevy::tasks::futures_lite::future::poll_once;
use vastmap::atlas::{Atlas, Frame};
use vastmap::{Alpha, CallbackTransport, Error, ErrorKind, Request, Result, TextureFormat};

use crate::{assets, textures};

/// An atlas in any format that vastmap reads: `server.load::<SpriteAtlas>("sprites.json")`.
#[derive(Asset, TypePath, Debug)]
pub struct SpriteAtlas {
    atlas: Atlas,
    pages: Vec<Handle<Image>>,
    /// By name, the frames that are polygons. Their rectangles may hold parts of other frames.
    cut_out: HashMap<String, Handle<Image>>,
}

impl SpriteAtlas {
    /// Its frames, animations and pixels.
    pub fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    /// A sprite that shows a frame upright and where it was before trimming, and its transform from the frame's pivot. A frame
    /// without a pivot has it in the middle.
    pub fn sprite(&self, frame: &Frame) -> (Sprite, Transform) {
        let source_size = UVec2::from(frame.source_size()).as_vec2();
        let pivot = source_size * frame.pivot().map_or(Vec2::splat(0.5), Vec2::from);
        let scale = 1.0 / self.atlas.scale() as f32;
        let around = |middle: Vec2| {
            let offset = (middle - pivot) * Vec2::new(scale, -scale);
            Transform::from_translation(offset.extend(0.0)).with_scale(Vec3::new(scale, scale, 1.0))
        };
        if let Some(image) = self.cut_out.get(frame.name()) {
            return (Sprite::from_image(image.clone()), around(source_size / 2.0));
        }
        let quad = frame.quad();
        let [top_left, _, bottom_right, _] = quad.positions.map(Vec2::from);
        let rightwards = Vec2::from(quad.uvs[1]) - Vec2::from(quad.uvs[0]);
        let region = frame.region();
        let corner = UVec2::new(region.x, region.y);
        let size = UVec2::new(region.width, region.height);
        let sprite = Sprite {
            image: self.pages.get(frame.page()).cloned().unwrap_or_default(),
            rect: Some(URect::from_corners(corner, corner + size).as_rect()),
            ..default()
        };
        let turn = Quat::from_rotation_z(rightwards.to_angle());
        (
            sprite,
            around(top_left.midpoint(bottom_right)).with_rotation(turn),
        )
    }
}

#[derive(TypePath)]
pub(super) struct Loader;

struct Queue(Sender<Request>);

impl CallbackTransport for Queue {
    fn start(&self, request: Request) {
        // The receiver outlives the opening.
        let _ = self.0.send(request);
    }
}

impl AssetLoader for Loader {
    type Asset = SpriteAtlas;
    type Settings = ();
    type Error = Error;

    async fn load(
        &self,
        _: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<SpriteAtlas> {
        let atlas = open(context).await?;
        atlas
            .warnings()
            .iter()
            .for_each(|warning| warn!("{}: {warning}", context.path()));
        let mut add = |label: String, picture: vastmap::Image| {
            let size = picture.size();
            context.add_labeled_asset(
                label,
                textures::image(picture.into_pixels(), size, TextureFormat::Rgba),
            )
        };
        let mut pages = Vec::new();
        for (index, page) in atlas.pages().iter().enumerate() {
            let mut picture = page.image().cloned().unwrap_or_default();
            if page.is_premultiplied() {
                Alpha::Premultiplied.undo(picture.pixels_mut());
            }
            pages.push(add(format!("page{index}"), picture));
        }
        let mut cut_out = HashMap::new();
        for (index, frame) in atlas.frames().iter().enumerate() {
            if !frame.triangles().is_empty() {
                cut_out.insert(
                    frame.name().to_owned(),
                    add(format!("frame{index}"), atlas.sprite(frame)?),
                );
            }
        }
        Ok(SpriteAtlas {
            atlas,
            pages,
            cut_out,
        })
    }
}

/// Reads through the context, so that a change to any of the files loads the atlas again.
async fn open(context: &mut LoadContext<'_>) -> Result<Atlas> {
    let own = context.path().clone();
    let name = own.path().file_name().unwrap_or_default().to_string_lossy();
    let (sender, requests) = channel();
    let mut opening = pin!(Atlas::from_callbacks(Queue(sender), &name));
    loop {
        if let Some(outcome) = poll_once(&mut opening).await {
            return outcome;
        }
        while let Ok(request) = requests.try_recv() {
            let path = AssetPath::from(own.path().with_file_name(request.name()))
                .with_source(own.source().clone_owned());
            let bytes = context
                .read_asset_bytes(path)
                .await
                .map_err(|error| match error {
                    ReadAssetBytesError::AssetReaderError(error) => assets::explain(error),
                    other => Error::new(ErrorKind::Unavailable, other.to_string()),
                });
            let range = request.range();
            let clip = |at: u64, bytes: &[u8]| at.min(bytes.len() as u64) as usize;
            request.answer(
                bytes.map(|bytes| {
                    bytes[clip(range.start, &bytes)..clip(range.end, &bytes)].to_vec()
                }),
            );
        }
    }
}
