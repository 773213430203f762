//! The props that a camera draws.

use super::ViewerId;
use super::props::Placed;
use crate::load::FeedId;
use crate::stage::camera::CameraId;
use crate::stage::{MapId, Stage};
use crate::stream::Quad;
use vastmap_core::grid::{Rect, View};
use vastmap_map::PropId;
use vastmap_map::parts::props::{Piece, SHEET_SIDE};

/// A prop to draw, or a piece of a large one.
#[derive(Debug)]
#[non_exhaustive]
pub struct PropQuad<'a, T> {
    /// Which one. From far away a quad has many props, and no id.
    pub prop: Option<PropId>,
    /// Its texture and its place. Props overlap, unlike the ground's quads.
    pub quad: Quad<'a, T>,
    /// Whether it lies on the ground, under every actor. Those come first.
    pub is_flat: bool,
    /// The map's y to sort it by. An actor is drawn after it if its feet are at a greater one. For a flat one it is its order among
    /// those, from 0.
    pub depth: f64,
    /// What to multiply its alpha by, while it is [faded](Stage::fade_props).
    pub alpha: f32,
    pub(crate) view: View,
}

impl<T> Clone for PropQuad<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PropQuad<'_, T> {}

impl<T> Stage<T> {
    /// The props that a camera is to draw over a map's [quads](Self::quads), as of the last update, from the bottom up. Draw each actor
    /// before the first that is not flat and has a greater [depth](PropQuad::depth) than its feet, or let the engine sort them.
    pub fn props(&self, id: MapId, camera: CameraId) -> impl Iterator<Item = PropQuad<'_, T>> {
        let seen = self.nodes.get(&id).and_then(|node| {
            let props = node.level.props()?;
            Some((
                node,
                props,
                props.sights.get(&ViewerId::Camera(camera))?,
                node.views.sights.get(&camera)?,
                props.sheet_feed()?,
            ))
        });
        seen.into_iter()
            .flat_map(move |(node, props, sight, ground, feed)| {
                let (view, changes) = (sight.view, &node.level.changes);
                let far_layer = props.far_layer(camera).filter(|_| sight.is_far);
                let far = far_layer
                    .into_iter()
                    .flat_map(|layer| self.streamer.quads(layer));
                let far = far.map(move |quad| PropQuad {
                    prop: None,
                    quad,
                    is_flat: true,
                    depth: 0.0,
                    alpha: 1.0,
                    view,
                });
                let near = sight
                    .placed
                    .iter()
                    .filter(move |_| far_layer.is_none())
                    .flat_map(move |placed| {
                        let prop = placed.prop();
                        let (frame, _) = prop.picture.frame_at(changes.now);
                        let quads = frame.pieces.iter().filter_map(move |piece| {
                            self.quad_of(placed, piece, sight.level, feed, view)
                        });
                        quads.map(move |quad| PropQuad {
                            prop: Some(prop.id),
                            quad,
                            is_flat: prop.is_flat,
                            depth: placed.depth,
                            alpha: changes.alpha_of(prop.id),
                            view,
                        })
                    });
                far.chain(near).filter_map(|prop| {
                    Some(PropQuad {
                        quad: ground.finish(prop.quad, &node.settings)?,
                        ..prop
                    })
                })
            })
    }

    /// From its sheet of the other level, while that of its own is on its way.
    fn quad_of(
        &self,
        placed: &Placed,
        piece: &Piece,
        level: u8,
        feed: FeedId,
        view: View,
    ) -> Option<Quad<'_, T>> {
        let world = Rect::from(piece.within(placed.prop().bounds)).moved(placed.shift);
        if !world.overlaps(&view.bounds()) {
            return None;
        }
        let levels = if level == 0 { [0, 1] } else { [1, 0] };
        let (level, planes) = levels
            .into_iter()
            .find_map(|level| Some((level, self.streamer.planes_of(feed, piece.tile(level))?)))?;
        let (texture, channels) = planes.split_first()?;
        let source = piece.source(level);
        let uv = source.map(|texel, _| texel / f64::from(SHEET_SIDE));
        Some(Quad {
            tile: piece.tile(level),
            texture,
            channels,
            source,
            uv,
            world,
            screen: Default::default(),
        })
    }
}
